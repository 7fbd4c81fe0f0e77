"""A post and its facts to a verdict for each number."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from attrs import frozen

from claimcheck.claims.model import ClaimsFile
from claimcheck.claims.project import Project
from claimcheck.claims.results import CONSISTENT
from claimcheck.core.check import FAIL, OK
from claimcheck.errors import ClaimcheckError
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.facts.records import Records
from claimcheck.guess.facts.saved import records_of_run
from claimcheck.guess.facts.words import words_of
from claimcheck.guess.match.cells import Cells
from claimcheck.guess.match.decision import Verdict
from claimcheck.guess.match.derived import derive
from claimcheck.guess.match.doubts import subject_of
from claimcheck.guess.match.grids import Board, boards_of
from claimcheck.guess.match.odds import Library
from claimcheck.guess.match.prose import Prose
from claimcheck.guess.match.sentences import Sentence, sentences_of
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.stale import stale_cells
from claimcheck.guess.match.statements import Reader, Statement, bold_cells
from claimcheck.guess.match.tables import solve
from claimcheck.importers.implied import CUTS
from claimcheck.posts.model import Number, Post
from claimcheck.posts.opened import OpenPost

# A table of more cells is not solved again for the sake of a few.
_LARGE = 60
# What a post's marks stand for: an interval in brackets, a spread, and a range.
_MARKS = {r"\d\W{0,3}[(\[]\W?[\d.]+\W{1,4}\d|\n\[": ["ci"], r"\+/-": ["spread"], r"\.\d+%?[–-]\d+\.": ["min", "max"]}


@frozen(eq=False, slots=False)
class Bound:
    post: Post
    library: Library
    boards: list[Board]
    sentences: list[Sentence]
    verdicts: dict[Slot, Verdict]
    statements: list[Statement]

    @cached_property
    def by_number(self) -> dict[Number, Verdict]:
        return {slot.number: verdict for slot, verdict in self.verdicts.items()}

    @cached_property
    def sentence_of(self) -> dict[Slot, Sentence]:
        return {slot: sentence for sentence in self.sentences for slot in sentence.slots}


def text_of(opened: OpenPost) -> str:
    return "\n".join(block.text for block in opened.post.blocks)


def cuts_in(text: str) -> list[int]:
    """The values of k for which hit@k is worth computing from a rank."""
    said = {int(one) for one in re.findall(r"(?i)(?:@\s?|top[- ])([1-9]\d{0,3})\b", text)}
    return sorted({*CUTS, *sorted(said)[:12]})


def library_for(
    posts: Sequence[OpenPost], records: Sequence[Records], aliases: Mapping[str, str] | None = None
) -> Library:
    """Only summaries that the posts could be printing are computed, and groups that they speak of come first."""
    spoken = {word for opened in posts for block in opened.post.blocks for word in words_of(block.text)}
    text = "\n".join(map(text_of, posts))
    spoken |= {word for pattern, words in _MARKS.items() if re.search(pattern, text) for word in words}
    return Library(Facts(records, frozenset(spoken)), aliases or {})


def bind(opened: OpenPost, library: Library, progress: Callable[[int, int], None] = lambda done, total: None) -> Bound:
    boards = boards_of(opened.post, opened.grids)
    verdicts = bind_tables(library, boards, progress)
    sentences = list(sentences_of(opened.post, {slot.number for slot in verdicts}))
    cells = Cells(library, boards, verdicts)
    prose = Prose(library, cells, verdicts, sentences, subject_of(opened.post, library, sentences))
    for board in boards:
        _bind_leftovers(board, prose, verdicts)
    prose.bind()
    statements = [
        *Reader(library, cells, prose.relations, verdicts).statements(sentences),
        *bold_cells(library.facts, prose.relations, opened.post, boards, verdicts),
    ]
    return Bound(opened.post, library, boards, sentences, verdicts, statements)


def bind_to_runs(project: Project, name: str) -> Bound:
    """One of a project's posts against its runs."""
    catalog = project.catalog
    if not (runs := catalog.readable()) and not project.claims.data:
        for run in catalog.names():
            catalog.run(run)
        raise ClaimcheckError(f"no runs in {catalog.place}; make one with 'claimcheck import', or use --runs")
    opened = project.opened(name)
    cuts = cuts_in(text_of(opened))
    records = [one for run in runs for one in records_of_run(run, cuts)]
    return bind(opened, library_for([opened], records, aliases_of(project.claims)))


def aliases_of(claims: ClaimsFile) -> dict[str, str]:
    """The author's own words for runs and metrics: those under `names`, and the labels of claimed tables."""
    meanings: dict[str, list[set[str]]] = defaultdict(list)
    for claim in claims.good:
        for label in (claim.cell.row, claim.cell.column) if claim.cell else ():
            groups = (value for _, values in claim.reading.where for value in values)
            meanings[label].append({*filter(None, (claim.run or claim.b, claim.metric, claim.measurement)), *groups})
    found = {label: " ".join(sorted(set.intersection(*own))) for label, own in meanings.items() if len(own) > 1}
    for name, fields in claims.names.items():
        values = (one for value in fields.values() for one in (value.values() if isinstance(value, dict) else [value]))
        found[name] = " ".join(map(str, values))
    return {name: meaning for name, meaning in found.items() if meaning and words_of(name)}


def bind_tables(library: Library, boards: Sequence[Board], progress: Callable[[int, int], None]) -> dict[Slot, Verdict]:
    verdicts: dict[Slot, Verdict] = {}
    for done, board in enumerate(boards):
        progress(done, len(boards))
        verdicts |= solve(library, board, {})
        derive(library, board, verdicts)
    cells = Cells(library, boards, verdicts)
    for board in boards:
        _solve_again(library, board, cells, verdicts)
    for board in boards:
        verdicts |= stale_cells(library, board, verdicts)
    return verdicts


def _solve_again(library: Library, board: Board, cells: Cells, verdicts: dict[Slot, Verdict]) -> None:
    """A table with open cells, with what the labels of all the tables have taught."""
    slots = board.slots.values()
    left = [slot for slot in slots if not (one := verdicts[slot].figure) or one.basis == CONSISTENT]
    if len(slots) > _LARGE and 5 * len(left) < len(slots):
        return
    known = {slot: cells.translated(slot.scope[:3], but=slot)[3:] for slot in (slots if left else ())}
    if any(known[slot] for slot in left):
        found = solve(library, board, known)
        if settled := {slot: found[slot] for slot in left if found[slot].status in (OK, FAIL)}:
            verdicts |= settled
            derive(library, board, verdicts)


def _bind_leftovers(board: Board, prose: Prose, verdicts: dict[Slot, Verdict]) -> None:
    """Cells that repeat an earlier table. One that differs is wrong only where nearly all the others agree."""
    left = [slot for slot in board.slots.values() if verdicts[slot].status not in (OK, FAIL)]
    found = {slot: prose.verdict(slot, None, ()) for slot in left}
    agreeing, differing = (sum(one.status == status for one in found.values()) for status in (OK, FAIL))
    for slot, verdict in found.items():
        if (verdict.status == OK and 2 * agreeing > differing) or (
            verdict.status == FAIL and agreeing >= 4 * differing
        ):
            verdicts[slot] = verdict
