"""What a post shows to be ahead, in bold or as a stated gain, and whether that lead is more than noise."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from claimcheck.claims.results import Lead
from claimcheck.core.check import FAIL, OK
from claimcheck.core.estimates import NOISE
from claimcheck.core.figures import Figures
from claimcheck.core.formulas import CHANGES, winner_over
from claimcheck.core.samples import Reading
from claimcheck.core.units import usual_direction
from claimcheck.core.verdicts import verdict_of
from claimcheck.guess.facts.aggregates import COUNT
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.companions import sample_of
from claimcheck.guess.match.decision import as_operand
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.prose import are_alike
from claimcheck.guess.match.slots import Figure, Slot, better_of
from claimcheck.posts.post import BOLD, Post
from claimcheck.posts.tables import Line, label_unit

_BEST = r"\bbold\w*\b[^.]{0,40}\b(?:best|winner)|\b(?:best|winner)\b[^.]{0,60}\bbold"
_SIGNIFICANT = r"bold[^.]{0,60}signific|signific[^.]{0,60}bold"


def _legend_says(post: Post, meaning: str) -> bool:
    return any(re.search(meaning, block.text, re.IGNORECASE) for block in post.blocks if block.tag != "pre")


def may_mean_best(bound: BoundPost, table: SlotTable) -> bool:
    """Whether a score is bold for no other reason. A whole line in bold, label and all, means "ours" or a total."""
    scores = {
        table.cells[slot]: slot.number.is_bold
        for at, slot in table.slots.items()
        if not at.part and slot in table.cells and bound.verdicts[slot].status in (OK, FAIL)
    }
    with_plain = {line for cell, is_bold in scores.items() if not is_bold for line in (cell.row, cell.column)}

    def is_marked(line: Line) -> bool:
        return line not in with_plain and all(label.styles[0] & BOLD for label in line.labels[:1])

    stands_out = any(is_bold and not (is_marked(one.row) or is_marked(one.column)) for one, is_bold in scores.items())
    return stands_out and not _legend_says(bound.post, _SIGNIFICANT)


class Contest(NamedTuple):
    """A bold cell, and the figures of the plain cells of its row or its column."""

    slot: Slot
    own: Figure
    rivals: list[Figure]


def _contests(bound: BoundPost, table: SlotTable, is_row: bool) -> Iterator[Contest]:
    for line in table.lines(is_row).values():
        if bold := [slot for slot in line.values() if slot.number.is_bold]:
            plain = [as_operand(bound.verdicts[slot]) for slot in line.values() if not slot.number.is_bold]
            yield from (Contest(slot, as_operand(bound.verdicts[slot]), plain) for slot in bold)


def _winner(facts: Facts, contest: Contest) -> Figure | None:
    (slot, own, rivals), direction = contest, better_of(facts, contest.own)
    reach = slot.reach if own.source else NOISE
    return winner_over(own, rivals, lambda one: direction * one.value, lambda one: abs(one.value - own.value) <= reach)


def misplaced_bold(bound: BoundPost) -> Iterator[tuple[Contest, Figure]]:
    """Where the post says that bold is best: each cell that is alone in bold, with the rival that beats it."""
    facts, post = bound.index.facts, bound.post
    for table in bound.tables if _legend_says(post, _BEST) and not _legend_says(post, _SIGNIFICANT) else ():
        in_row, in_column = ({one.slot: one for one in _contests(bound, table, is_row)} for is_row in (True, False))
        for slot in _alone_in_bold(table):
            row, column = (label_unit(one)[0] for one in slot.labels[:2])
            # Where the label of the row is the metric, the systems stand side by side.
            _, own, rivals = in_row[slot] if usual_direction(row) else in_column[slot]
            contest = Contest(slot, own, [one for one in rivals if one.unit == own.unit])
            is_one_measure = all(are_alike(facts, own, one) for one in contest.rivals if one.facts and own.facts)
            is_known = own.fact is not None or usual_direction(row) or usual_direction(column)
            if is_one_measure and is_known and (winner := _winner(facts, contest)):
                yield contest, winner


def _alone_in_bold(table: SlotTable) -> Iterator[Slot]:
    """The only bold cell of each column. A row that is all bold may be the authors' own system."""
    rows = table.lines(is_row=True)
    for (_, part), column in table.lines(is_row=False).items():
        bold = [row for row, slot in column.items() if slot.number.is_bold]
        if not part and len(column) > len(bold) == 1:
            row = rows[bold[0], 0].values()
            if len(row) == 1 or not all(slot.number.is_bold for slot in row):
                yield column[bold[0]]


class _Shown(NamedTuple):
    post: str
    line: int
    column: int
    words: str
    a: Figure
    b: Figure


def _at(slot: Slot, words: str, a: Figure, b: Figure) -> _Shown:
    return _Shown(slot.number.file, slot.number.line, slot.number.column, words, a, b)


def _shown(bound: BoundPost) -> Iterator[_Shown]:
    for slot, verdict in bound.verdicts.items():
        if verdict.status == OK and (one := verdict.figure) and len(one.operands) == 2 and one.operation in CHANGES:
            yield _at(slot, slot.printed.text, *one.operands)
    for said in bound.statements:
        if said.direction:
            offset = said.sentence.block.offsets[said.sentence.start]
            file = bound.post.file_at(offset)
            yield _Shown(file.name, file.line_at(offset), file.column_at(offset), said.words, said.a, said.b)
    for table in bound.tables:
        # Systems run down or across, and not both: two data sets may number their items alike.
        yield from max((list(_bold(bound, table, is_row)) for is_row in (False, True)), key=len)


def _bold(bound: BoundPost, table: SlotTable, is_row: bool) -> Iterator[_Shown]:
    """Each bold cell against the plain one that beats it most, or else against the nearest of its line."""
    facts = bound.index.facts
    for slot, own, plain in _contests(bound, table, is_row):
        if own.fact is None:
            continue
        own, rivals = own.as_fact(facts), [one.as_fact(facts) for one in plain if one.fact is not None]
        rivals = [one for one in rivals if are_alike(facts, own, one)]
        if winner := _winner(facts, Contest(slot, own, rivals)):
            yield _at(slot, "bold", winner, own)
        elif len({own.value > one.value for one in rivals if own.value != one.value}) == 1:
            yield _at(slot, "bold", min(rivals, key=lambda one: abs(one.value - own.value)), own)


def leads_of(bound: BoundPost) -> list[Lead]:
    facts, found = bound.index.facts, dict[frozenset[int], Lead]()
    # Within a line, a number comes before words that say the same.
    for post, line, column, shown, a, b in sorted(_shown(bound), key=lambda one: one[:2]):
        if a.fact is None or b.fact is None or frozenset((a.fact, b.fact)) in found or not are_alike(facts, a, b):
            continue
        if sample := sample_of(facts, a.fact, b.fact):
            figures, metric = Figures(sample, Reading()), facts.measures[facts.measure[b.fact]].asked.metric
            found[frozenset((a.fact, b.fact))] = Lead(
                post, line, *_names(facts, a.fact, b.fact), metric or COUNT, figures.centre,
                *figures.interval(), verdict_of(figures), figures.n, shown, column,
            )  # fmt: skip
    return list(found.values())


def _names(facts: Facts, a: int, b: int) -> tuple[str, str]:
    """What tells the two apart."""
    first, second = facts.coordinates_of(a).tolist(), facts.coordinates_of(b).tolist()
    one, other = (
        " ".join(facts.coordinates[at].value for at in own if at and at not in rest) or "all"
        for own, rest in ((first, second), (second, first))
    )
    return one, other


def why_no_leads(posts: Sequence[BoundPost]) -> str:
    if not any(sheet.records.has_items and sheet.records.ids for one in posts for sheet in one.index.facts.sheets):
        return "the files have no scores for each item under an id, which a test of two systems needs"
    if not any(next(_shown(one), None) for one in posts):
        return "no cell in bold, and no gain or comparison in words, was found in the files"
    return "the figures that the post compares are not means over the same items"
