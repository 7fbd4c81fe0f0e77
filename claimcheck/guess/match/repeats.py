"""The post's own table cells as figures: what its prose and its later tables may name or repeat."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from claimcheck.core.check import FAIL
from claimcheck.core.units import POINTS, is_physical
from claimcheck.guess.facts.names import SAID, Name, Names, metrics_in, summaries_in, words_in, words_of
from claimcheck.guess.match.figures import Figure
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.lookup import Lookup, Named
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.verdicts import Verdict, doubtful, judged

# What each of a cell's labels that is mentioned near a number does to luck.
_LABELLED, _MOST_LUCK = 0.1, 0.2


class PostCells:
    """Each cell has three names: its row's, its column's and its table's."""

    def __init__(self, tables: Sequence[SlotTable], verdicts: Mapping[Slot, Verdict]) -> None:
        self._verdicts, self._cells, known = verdicts, dict[Slot, list[Name]](), dict[object, Name]()
        for table, at, slot in ((own, *item) for own in tables for item in own.slots.items()):
            texts = slot.labels[:1], slot.labels[1:], tuple(title for title in table.titles if len(title) < 120)
            for side, place in enumerate((at.row, at.column, 0)):
                name = known.setdefault((table, side, place), Name(len(known), (table, side), "line", texts[side]))
                self._cells.setdefault(slot, []).append(name)
        self._first = {(row, column): slot for slot, (row, column, _) in list(self._cells.items())[::-1]}
        self.slots, self._names = list(self._cells), Names(list(known.values()), {})
        self._magnitudes = np.log10(np.abs([slot.printed.value for slot in self.slots]) + 1e-99)

    def named(self, lookup: Lookup) -> Named | None:
        """The cell whose row and column the words name."""
        named = {dimension: own for text in lookup.texts[::-1] for dimension, own in self._names.named(text).items()}
        lines = ((*rows, *named.get((table, 1), ())) for (table, side), rows in named.items() if not side)
        found = [slot for line in lines if len(line) == 2 and (slot := self._first.get((line[0], line[1])))]
        rivals = words_in(name for text in lookup.said for own in self._names.named(text).values() for name in own)
        found = [slot for slot in found if not self._names.unexplained(lookup.own, words_in(self._cells[slot]))]
        figures, said = [self._verdicts[slot].operand for slot in found], " ".join(lookup.said)
        if not found or self._names.unexplained(said, rivals | words_in(self._cells[found[0]])):
            return None
        is_change = found[0].printed.sign == "+" or found[0].printed.unit == POINTS
        is_sure = all(self._names.cover(said)[name.number] for name in self._cells[found[0]][:2]) and not is_change
        return Named(figures[:1], is_sure) if all(map(figures[0].agrees_with, figures)) else None

    def repeated(self, slot: Slot) -> Verdict | None:
        # The end of a range says more than a cell does: that no other lies beyond it.
        if slot.luck >= 0.5 or "min" in slot.mark or "max" in slot.mark:
            return None
        apart = self._magnitudes - math.log10(size := abs(slot.printed.value))
        alike = (self.slots[at] for at in np.flatnonzero(np.abs(apart - apart.round()) <= 0.004 + slot.reach / size))
        if not (fitting := [cell for cell in alike if self._may_repeat(slot, cell)]):
            return None
        # Only cells of about its size could be mistaken for it.
        rivals = float((np.abs(np.abs(apart) - 2 * (np.abs(apart) > 1.5)) < 0.7).sum()) ** 0.75
        cover = self._names.cover(*(text for text, weight in slot.scope if weight > 0.3))
        labels = {cell: sum(cover[name.number] > SAID for name in self._cells[cell][:2]) for cell in fitting}
        cell = min(fitting, key=lambda cell: _LABELLED ** labels[cell] * (1 if self._verdicts[cell].fact else 3))
        figure, luck = self._verdicts[cell].operand, slot.luck * rivals * _LABELLED ** labels[cell]
        # Of two systems that tie it may be either's, so it is held against the post alone.
        tied = (self._verdicts[other].operand for other in fitting if labels[other] == labels[cell])
        figure = Figure.printed_at(cell) if any(map(figure.is_rival, tied)) else figure
        # Digits alone accuse nothing. They confirm if they are several, and need no unit that the cell lacks.
        is_wrong, is_measured = self._verdicts[cell].status == FAIL, is_physical(slot.printed.unit)
        is_evident = slot.is_telling and not is_wrong and (is_physical(cell.printed.unit) or not is_measured)
        if labels[cell] < (2 if slot.in_table else 0 if is_evident else 1) or luck > _MOST_LUCK:
            return doubtful(slot, [figure], "a table has the same digits, perhaps by luck", is_disputed=is_wrong)
        verdict = judged(slot, [figure], slot.is_telling and is_wrong)
        reason = f"it repeats line {cell.number.line}, which is wrong"
        return Verdict(slot, FAIL, figure, (), reason) if verdict.status == FAIL else verdict

    def _may_repeat(self, slot: Slot, cell: Slot) -> bool:
        """Not if the number's own words name another row, column, metric or summary, and not the cell's."""
        is_later = self._cells[cell][2] in self._cells.get(slot, ()) or cell.number.offset > slot.number.offset
        kinds = [(own.printed.is_money, "spread" in own.mark) for own in (slot, cell)]
        if (slot.in_table and is_later) or cell.printed.bound or kinds[0] != kinds[1]:
            return False
        if not (Figure.printed_at(cell).fits(slot) or self._verdicts[cell].operand.fits(slot)):
            return False
        # In prose, its sentence speaks where its clause names no row or no column.
        texts = ["" if slot.in_table else slot.around[0][0], " ".join(slot.labels)]
        for name in self._cells[cell][:2]:
            text = next((text for text in texts[::-1] if name.dimension in self._names.named(text)), "")
            named = self._names.named(text).get(name.dimension, [name])
            is_part = any(name.words < other.words for other in named)
            if name not in named and (is_part or self._names.cover(text)[name.number] < SAID):
                return False
        around = words_of(" ".join(text for text, _ in cell.scope))
        said = (metrics_in(slot.cues), metrics_in(around)), (summaries_in(slot.cues), summaries_in(cell.cues))
        return not any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in said)
