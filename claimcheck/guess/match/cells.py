"""The post's own table cells as figures: what its prose and its later tables may name or repeat."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from claimcheck.core.check import FAIL, OK
from claimcheck.core.units import POINTS
from claimcheck.guess.facts.facts import LABEL, ORIGIN, Coordinate
from claimcheck.guess.facts.words import KNOWN_METRICS, SUMMARY_CUES, telling_words
from claimcheck.guess.match.decision import DOUBTFUL, Verdict, as_operand
from claimcheck.guess.match.features import SCOPES, THRESHOLDS, WEIGHTS
from claimcheck.guess.match.figures import Figure, as_printed
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.lookup import Lookup, Named
from claimcheck.guess.match.names import Names
from claimcheck.guess.match.slots import Slot


class PostCells:
    """A cell is an index into `slots`. Its coordinates are its row, its column and its table."""

    def __init__(self, tables: Sequence[SlotTable], verdicts: Mapping[Slot, Verdict]) -> None:
        self.slots, self._verdicts = [slot for table in tables for slot in table.slots.values()], verdicts
        known: dict[Coordinate, int] = {}
        places = []
        for number, table in enumerate(tables):
            for at, slot in table.slots.items():
                about = tuple(text for text, weight in slot.scope if weight in (SCOPES.caption, SCOPES.heading))
                own = (
                    Coordinate((number, 0), LABEL, "row", str(at.row), slot.labels[:1]),
                    Coordinate((number, 1), LABEL, "column", str(at.column), slot.labels[1:2]),
                    Coordinate((-1, 0), ORIGIN, "table", str(number), tuple(one for one in about if len(one) < 120)),
                )
                places.append([known.setdefault(one, len(known)) for one in own])
        self._places = np.array(places, np.intp).reshape(-1, 3)
        self._table = np.repeat(np.arange(len(tables)), [len(table.slots) for table in tables])
        self._is_first = np.array([not at.part for table in tables for at in table.slots], bool)
        self._index = {slot: at for at, slot in enumerate(self.slots)}
        self._sizes = Counter(one.dimension for one in known)
        self.names = Names(list(known), np.array([math.log(self._sizes[one.dimension]) for one in known]))
        self._figures: dict[Verdict, tuple[Figure, Figure]] = {}
        self._digits = np.log10(np.abs([slot.printed.value for slot in self.slots]) + 1e-99)

    def figure(self, at: int) -> Figure:
        return self._exact_and_printed(at)[0]

    def _exact_and_printed(self, at: int) -> tuple[Figure, Figure]:
        if (verdict := self._verdicts[self.slots[at]]) not in self._figures:
            self._figures[verdict] = as_operand(verdict), as_printed(verdict.slot)
        return self._figures[verdict]

    @cached_property
    def facts(self) -> dict[int, int]:
        """The facts that tables print, each with a cell that does."""
        found = ((self._verdicts[slot].figure, at) for at, slot in enumerate(self.slots))
        return {one.fact: at for one, at in found if one and one.fact is not None}

    def named(self, question: Lookup, slot: Slot | None = None) -> Named | None:
        """The cell whose row and column the words name. A cell is held only against earlier tables."""
        named, found = [self.names.named(text) for text in question.texts], []
        last = self._table[self._index[slot]] if slot in self._index else math.inf
        for number in sorted({table for one in named for table, _ in one if 0 <= table < last}):
            kept = (self._table == number) & self._is_first
            for side in (0, 1):
                wanted = next((one[number, side] for one in named if (number, side) in one), [])
                kept &= self._places[:, side] == wanted[0] if len(wanted) == 1 else self._sizes[number, side] == 1
            rivals = [
                at
                for text in question.said.split("\n")
                for (table, _), own in self.names.named(text).items()
                for at in own
                if table == number
            ]
            for at in np.flatnonzero(kept).tolist():
                own = self._places[at].tolist()
                left = self.names.unexplained(question.own, own) | self.names.unexplained(question.said, own + rivals)
                found += [] if left - {"mean"} else [at]
        if not found or not all(self.figure(found[0]).agrees_with(self.figure(at)) for at in found):
            return None
        said = self.names.weigh(((question.said, 1.0),))[1]
        is_change = self.slots[found[0]].printed.sign == "+" or self.slots[found[0]].printed.unit == POINTS
        return Named([self.figure(found[0])], bool(said[self._places[found[0], :2]].all()) and not is_change)

    def column_of(self, figure: Figure) -> list[Figure]:
        """The other cells of the column in which a table prints a figure."""
        at = self._index.get(figure.source) if figure.source else self.facts.get(figure.facts[0])
        same = (self._places[:, 1] == self._places[at, 1]) & self._is_first if at is not None else []
        return [self.figure(one) for one in np.flatnonzero(same).tolist() if one != at]

    def repeated(self, slot: Slot, beside: Sequence[Slot] = ()) -> Verdict | None:
        """The cell that a number repeats, if its digits and the labels near it make luck unlikely.

        `beside` are the cells that the other numbers of its sentence repeat.
        """
        apart = self._digits - math.log10(abs(slot.printed.value) or 1e-99)
        is_earlier = self._table < self._table[self._index[slot]] if slot.in_table else True
        alike = (np.abs(apart - apart.round()) <= 0.012 + slot.reach / (abs(slot.printed.value) or 1)) & is_earlier
        # The fewer its digits, the more of the cell's labels must stand near it.
        least = 2 if slot.luck >= 0.5 or slot.in_table else 0 if slot.is_telling else 1
        fitting = [at for at in np.flatnonzero(alike).tolist() if self._is_printed_by(slot, at)]
        if not (fitting := [at for at in fitting if not self._is_of_another(slot, at)]):
            return None
        gain, cover = self.names.weigh(slot.scope)
        labelled = (cover[self._places[:, :2]] > THRESHOLDS.doubtful).sum(axis=1)
        if labelled[alike].max() < least:
            return None
        logits = WEIGHTS.in_prose * gain[self._places].sum(axis=1)
        for one in beside:
            same = (self._places == self._places[self._index[one]]).sum(axis=1)
            logits += WEIGHTS.beside_repeat * (same == 2)
        # Only cells of about its size could be mistaken for it.
        like = np.abs(np.abs(apart) - 2 * (np.abs(apart) > 1.5)) < 0.7
        shares = np.exp(logits - np.logaddexp.reduce([*logits[like & is_earlier], *logits[fitting], WEIGHTS.no_cell]))
        best = max(fitting, key=lambda at: shares[at] * (3 if self.figure(at).facts else 1))
        needed = min(THRESHOLDS.enough, THRESHOLDS.over_repeat * slot.luck)
        if shares[fitting].sum() < needed or labelled[best] < least:
            return Verdict(
                slot, DOUBTFUL, candidates=(self.figure(best),), reason="a table has the same digits, perhaps by luck"
            )
        if (figure := self.figure(best)).fits(slot) or self._verdicts[self.slots[best]].status != FAIL:
            return Verdict(slot, OK, figure) if figure.fits(slot) else None
        reason = f"it repeats line {self.slots[best].number.line}, which is wrong"
        return (
            Verdict(slot, FAIL, figure, reason=reason)
            if slot.is_telling
            else Verdict(slot, DOUBTFUL, None, (figure,), reason)
        )

    def _is_printed_by(self, slot: Slot, at: int) -> bool:
        cell, printed = self.slots[at].printed, slot.printed
        if "min" in slot.labels[2] or "max" in slot.labels[2]:
            column = self._digits[self._places[:, 1] == self._places[at, 1]]
            if self._digits[at] not in (column.min(), column.max()):
                return False
        is_like = not cell.bound and not printed.bound and cell.is_money == printed.is_money
        return is_like and any(one.fits(slot) for one in self._exact_and_printed(at))

    def _is_of_another(self, slot: Slot, at: int) -> bool:
        """Whether the number's own words name another row, column, metric or summary, and not the cell's."""
        text, own = " ".join(slot.labels[:2]), self._places[at, :2].tolist()
        cover, named = self.names.weigh(((text, 1.0),))[1], self.names.named(text)
        if any(self.names.coordinates[one].dimension in named and cover[one] < THRESHOLDS.doubtful for one in own):
            return True
        said, theirs = telling_words(text), telling_words(" ".join(text for text, _ in self.slots[at].scope))
        metrics = [{KNOWN_METRICS[word] for word in words if word in KNOWN_METRICS} for words in (said, theirs)]
        labelled = telling_words(" ".join(self.slots[at].labels[:2]))
        summaries = [set(filter(SUMMARY_CUES.fullmatch, words)) - {"min", "max"} for words in (said, labelled)]
        return any(ours and others and not ours & others for ours, others in (metrics, summaries))
