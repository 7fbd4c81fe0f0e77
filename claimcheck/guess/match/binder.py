"""A post and its facts to a verdict for each number."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from attrs import evolve, frozen

from claimcheck import limits
from claimcheck.claims.model import ClaimsFile
from claimcheck.claims.project import Project
from claimcheck.core.check import FAIL, OK
from claimcheck.errors import ClaimcheckError, shorten
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.facts.records import Records
from claimcheck.guess.facts.saved import records_of_run
from claimcheck.guess.facts.words import words_of
from claimcheck.guess.match.cells import PostCells
from claimcheck.guess.match.decision import DOUBTFUL, Verdict
from claimcheck.guess.match.derived import derive
from claimcheck.guess.match.doubts import doubted
from claimcheck.guess.match.grids import SlotTable, tables_of
from claimcheck.guess.match.labels import labelled_cells
from claimcheck.guess.match.odds import FactIndex
from claimcheck.guess.match.prose import Prose
from claimcheck.guess.match.sentences import Sentence, sentences_of
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.statements import Statement, bold_cells, statements_of
from claimcheck.guess.match.tables import solve
from claimcheck.guess.match.vocabulary import Vocabulary
from claimcheck.importers.implied import CUTS
from claimcheck.posts.model import Number, Post
from claimcheck.posts.opened import OpenPost

_TOO_LARGE = "its table is too large to be guessed in full"
# What a post's marks stand for: an interval in brackets, a spread, and a range.
_MARKS = {r"\d\W{0,3}[(\[]\W?[\d.]+\W{1,4}\d|\n\[": ["ci"], r"\+/-": ["spread"], r"\.\d+%?[–-]\d+\.": ["min", "max"]}


@frozen(eq=False, slots=False)
class BoundPost:
    post: Post
    index: FactIndex
    tables: list[SlotTable]
    sentences: list[Sentence]
    verdicts: dict[Slot, Verdict]
    statements: list[Statement]

    @cached_property
    def by_number(self) -> dict[Number, Verdict]:
        return {slot.number: verdict for slot, verdict in self.verdicts.items()}

    def omissions(self) -> Iterator[str]:
        """What was not read, or not tried."""
        for one in self.post.omissions:
            file = self.post.file_at(one.offset)
            yield f"{file.name}:{file.line_at(one.offset)}: '{shorten(one.text)}' is not checked, since {one.reason}"
        for table in self.tables:
            for slot in list(table.slots.values())[limits.GUESSED_NUMBERS :][:1]:
                yield (
                    f"{slot.number.file}:{slot.number.line}: only the first {limits.GUESSED_NUMBERS:,} numbers of a "
                    "table are guessed, so those from here on are doubtful; a table's claim checks any number of them"
                )


def text_of(opened: OpenPost) -> str:
    return "\n".join(block.text for block in opened.post.blocks)


def cuts_in(text: str) -> list[int]:
    """The values of k for which hit@k is worth computing from a rank."""
    said = {int(one) for one in re.findall(r"(?i)(?:@\s?|top[- ])([1-9]\d{0,3})\b", text)}
    return sorted({*CUTS, *sorted(said)[:12]})


def index_for(
    posts: Sequence[OpenPost], records: Sequence[Records], aliases: Mapping[str, str] | None = None
) -> FactIndex:
    """Only summaries that the posts could be printing are computed, and groups that they speak of come first."""
    spoken = {word for opened in posts for block in opened.post.blocks for word in words_of(block.text)}
    text = "\n".join(map(text_of, posts))
    spoken |= {word for pattern, words in _MARKS.items() if re.search(pattern, text) for word in words}
    return FactIndex(Facts(records, frozenset(spoken)), aliases or {})


def bind(
    opened: OpenPost,
    index: FactIndex,
    progress: Callable[[int, int], None] = lambda done, total: None,
    reads_tables: bool = True,
) -> BoundPost:
    tables = tables_of(opened.post, opened.grids)
    vocabulary = Vocabulary(index, opened.post)
    verdicts = {slot: Verdict(slot, DOUBTFUL, reason=_TOO_LARGE) for one in tables for slot in one.slots.values()}
    heads = [evolve(one, slots=dict(islice(one.slots.items(), limits.GUESSED_NUMBERS))) for one in tables]
    heads = heads if reads_tables else []
    for done, table in enumerate(heads):
        progress(done, len(heads))
        verdicts |= solve(index, table)
        derive(index, table, verdicts)
    for table in heads:
        verdicts |= labelled_cells(vocabulary, table, verdicts)
    verdicts |= doubted(index, heads, verdicts)
    vocabulary.learn(label for slot in verdicts for label in slot.labels[:2])
    sentences = list(sentences_of(opened.post, {slot.number for slot in verdicts}))
    cells = PostCells(tables, verdicts)
    for table in heads[1:]:
        verdicts |= _repeats(table, cells, verdicts)
    readings = Prose(vocabulary, cells, verdicts).bind(sentences)
    verdicts |= doubted(index, (), {slot: one for slot, one in verdicts.items() if not slot.in_table})
    statements = [one for reading in readings for one in statements_of(reading, cells)]
    statements += bold_cells(index.facts, opened.post, tables, verdicts)
    return BoundPost(opened.post, index, tables, sentences, verdicts, statements)


def bind_to_runs(project: Project, name: str, reads_tables: bool = True) -> BoundPost:
    """One of a project's posts against its runs."""
    catalog = project.catalog
    if not (runs := catalog.readable()) and not project.claims.data:
        for run in catalog.names():
            catalog.run(run)
        raise ClaimcheckError(f"no runs in {catalog.place}; make one with 'claimcheck import', or use --runs")
    opened = project.opened(name)
    cuts = cuts_in(text_of(opened))
    records = [one for run in runs for one in records_of_run(run, cuts)]
    # A lone run's main system goes by its row's name too.
    rows = {run.default_row: run.name for run in runs if len(runs) == 1 and run.default_row}
    return bind(opened, index_for([opened], records, rows | aliases_of(project.claims)), reads_tables=reads_tables)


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


def _repeats(table: SlotTable, cells: PostCells, verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    """Cells that repeat an earlier table's."""
    found = (cells.repeated(slot) for slot in table.slots.values() if verdicts[slot].status not in (OK, FAIL))
    return {one.slot: one for one in found if one and one.status in (OK, FAIL)}
