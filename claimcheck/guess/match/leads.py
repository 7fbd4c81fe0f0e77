"""What a post shows to be ahead, in bold or as a stated gain, and whether that lead is more than noise."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from claimcheck.claims.results import OK, Lead
from claimcheck.core.formulas import CHANGES
from claimcheck.core.units import conversion, is_physical, usual_direction
from claimcheck.core.verdicts import verdict_of
from claimcheck.guess.facts.facts import Fact
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.figures import Figure, items_of
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.slots import Slot
from claimcheck.posts.post import BOLD
from claimcheck.posts.tables import label_unit

_BEST = r"(?i)\bbold\w*\b[^.\n]{0,40}\b(?:best|winner)|\b(?:best|winner)\b[^.\n]{0,60}\bbold"
_SIGNIFICANT = r"(?i)bold[^.\n]{0,60}signific|signific[^.\n]{0,60}bold"


class Contest(NamedTuple):
    """A bold cell, and the same measure in the plain cells of its row or its column."""

    slot: Slot
    own: Figure
    rivals: list[Figure]

    @property
    def winner(self) -> Figure | None:
        """The rival that beats it by more than its last digit."""
        lead = {one: self.own.better * (one.value_beside(self.own) - self.own.value) for one in self.rivals}
        return max((one for one in lead if lead[one] > self.slot.reach), key=lead.__getitem__, default=None)


def _contests(bound: BoundPost, table: SlotTable, is_row: bool) -> Iterator[Contest]:
    for line in (line.values() for line in table.lines(is_row).values()):
        for slot in (slot for slot in line if slot.number.is_bold):
            own, is_measure = bound.verdicts[slot].operand, usual_direction(label_unit(slot.labels[not is_row])[0])
            plain = [bound.verdicts[other].operand for other in line if not other.number.is_bold]
            is_plain = not is_physical(own.unit)
            rivals = [one for one in plain if conversion(one.unit, own.unit) or (is_plain and own.is_rival(one))]
            if rivals := [one for one in rivals if (own.is_rival(one) if own.fact and one.fact else is_measure)]:
                yield Contest(slot, own, rivals)


def contests_of(bound: BoundPost, table: SlotTable) -> list[Contest]:
    """Systems run down a table or across it, and not both: two data sets may number their items alike."""
    ways = (list(_contests(bound, table, is_row)) for is_row in (False, True))
    return max(ways, key=lambda contests: (len(contests), sum(not contest.winner for contest in contests)))


def best_in_bold(bound: BoundPost, table: SlotTable) -> list[Contest]:
    """A cell whose row or column has its label in bold, and no plain cell, may be marked as "ours" or as a total."""
    lines = {slot: (cell.row, cell.column) for slot, cell in table.cells.items()}
    marked = {line for own in lines.values() for line in own if line.labels and line.labels[0].styles[0] & BOLD}
    marked -= {line for slot, own in lines.items() if not slot.number.is_bold for line in own}
    found = [contest for contest in contests_of(bound, table) if marked.isdisjoint(lines.get(contest.slot, ()))]
    return found if found and not re.search(_SIGNIFICANT, bound.post.text) else []


def misplaced_bold(bound: BoundPost) -> Iterator[tuple[Slot, Figure, Figure]]:
    """Where the post says that bold is best: each cell that is alone in bold, with the rival that beats it."""
    # A caption speaks of its own table alone.
    saying = {block for block in bound.post.blocks if re.search(_BEST, block.text)}
    general = saying.difference(grid.table.caption for grid in bound.opened.grids)
    tables = [table for table in bound.tables if general or (table.grid and table.grid.table.caption in saying)]
    for contests in (best_in_bold(bound, table) for table in tables):
        alone = (one for one in contests if sum(other.rivals == one.rivals for other in contests) == 1)
        yield from ((one.slot, one.own, winner) for one in alone if (winner := one.winner))


def shown_ahead(bound: BoundPost) -> Iterator[tuple[int, str, Figure, Figure]]:
    """Where in the post b is shown to be ahead of a, and by which words."""
    for slot, verdict in bound.verdicts.items():
        if verdict.status == OK and (figure := verdict.figure) and figure.operation in CHANGES:
            yield slot.number.offset, slot.printed.text, figure.operands[0], figure.operands[1]
    for sentence, statements in bound.statements.items():
        offset = sentence.block.offsets[sentence.start]
        yield from ((offset, said.words, said.a, said.b) for said in statements if said.direction)
    for contest in (contest for table in bound.tables for contest in contests_of(bound, table) if contest.own.fact):
        (slot, own, rivals), winner = contest, contest.winner
        gaps = {one: one.value_beside(own) - own.value for one in rivals}
        if winner or len({gap > 0 for gap in gaps.values() if gap}) == 1:
            yield slot.number.offset, "bold", winner or min(gaps, key=lambda one: abs(gaps[one])), own


def leads_of(bound: BoundPost) -> list[Lead]:
    def name(own: Fact, other: Fact) -> str:
        return " ".join(name.value for name in own.group.values() if name not in other.names) or "all"

    found: dict[frozenset[Fact], Lead] = {}
    # Within a line, a number comes before words that say the same.
    for offset, shown, a, b in sorted(shown_ahead(bound), key=lambda one: bound.post.source.count("\n", 0, one[0])):
        if a.fact and b.fact and a.is_rival(b) and (items := items_of(a.fact, b.fact)):
            file, about = bound.post.file_at(offset), (name(a.fact, b.fact), name(b.fact, a.fact), b.fact.asked.metric)
            place, told = (file.name, file.line_at(offset)), (shown, file.column_at(offset))
            lead = Lead(*place, *about, items.centre, *items.interval(), verdict_of(items), items.n, *told)
            found.setdefault(frozenset((a.fact, b.fact)), lead)
    return list(found.values())
