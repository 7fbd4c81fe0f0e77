"""The post's own table cells as candidates: what its prose and its later tables may repeat or compare."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from claimcheck.core.estimates import Floats
from claimcheck.guess.facts.facts import LABEL, ORIGIN, Coordinate
from claimcheck.guess.match.decision import Verdict, as_operand
from claimcheck.guess.match.features import SCOPES, WEIGHTS
from claimcheck.guess.match.figures import Figure
from claimcheck.guess.match.grids import Board
from claimcheck.guess.match.names import Names, Scope
from claimcheck.guess.match.odds import Library, Odds
from claimcheck.guess.match.slots import Slot


class Cells:
    """A cell is an index into `slots`. Its coordinates are its row, its column and its table."""

    def __init__(self, library: Library, boards: Sequence[Board], verdicts: Mapping[Slot, Verdict]) -> None:
        self.slots = [slot for board in boards for slot in board.slots.values()]
        self.index = {slot: at for at, slot in enumerate(self.slots)}
        known: dict[Coordinate, int] = {}
        places = []
        for number, board in enumerate(boards):
            for at, slot in board.slots.items():
                about = tuple(text for text, weight in slot.scope if weight in (SCOPES.caption, SCOPES.heading))
                own = (
                    Coordinate((number, 0), LABEL, "row", str(at.row), slot.labels[:1]),
                    Coordinate(
                        (number, 1), LABEL, "column", f"{at.column} {at.part}", (f"{slot.labels[1]} {slot.labels[2]}",)
                    ),
                    Coordinate((-1, 0), ORIGIN, "table", str(number), tuple(one for one in about if len(one) < 120)),
                )
                places.append([known.setdefault(one, len(known)) for one in own])
        self.places = np.array(places, np.intp).reshape(-1, 3)
        self.board = np.repeat(np.arange(len(boards)), [len(board.slots) for board in boards])
        sizes: dict[tuple[int, int], int] = defaultdict(int)
        for one in known:
            sizes[one.dimension] += 1
        self.names = Names(list(known), np.array([math.log(sizes[one.dimension]) for one in known]))
        figures = [verdicts[slot].figure for slot in self.slots]
        self.facts = np.array([-1 if not one or one.fact is None else one.fact for one in figures], np.intp)
        self._prior = WEIGHTS.repeat - math.log(max(10, len(self.slots)))
        self.figures = [as_operand(verdicts[slot]) for slot in self.slots]
        self._bold = np.array([WEIGHTS.bold * one.number.is_bold for one in self.slots])
        # The fewer of the facts that tables print, the more it says of one that a table does.
        self._tabled = min(WEIGHTS.tabled, math.log(2 + len(library.facts) / (3 + 3 * len(self.slots))))
        self._headings = [next(iter(board.slots.values())).number.block.headings for board in boards]
        values, columns = np.array([slot.printed.value for slot in self.slots]), self.places[:, 1]
        self._sizes = np.log10(np.abs(values) + 1e-99)
        self._is_least, self._is_greatest = (
            np.array([value == end(values[columns == column]) for value, column in zip(values, columns, strict=True)])
            for end in (np.min, np.max)
        )
        self._lessons = self._taught(library)

    def _taught(self, library: Library) -> dict[int, str]:
        """For each label, the words that all its facts have and its table's others do not."""
        found: dict[int, list[set[str]]] = defaultdict(list)
        for at in np.flatnonzero(self.facts >= 0).tolist():
            words = set(library.words_of(self.facts[at]))
            for place in self.places[at].tolist():
                found[place].append(words)
        common = {place: set.intersection(*own) for place, own in found.items()}
        lessons = {}
        for place, words in common.items():
            dimension = self.names.coordinates[place].dimension
            others = [
                one for at, one in common.items() if at != place and self.names.coordinates[at].dimension == dimension
            ]
            own = {word for word in words if 2 * sum(word in one for one in others) < len(others)}
            if own and dimension[0] >= 0 and (len(found[place]) > 1 or len(own) < 4):
                lessons[place] = " ".join(sorted(own))
        return lessons

    def translated(self, scope: Scope, but: Slot | None = None) -> Scope:
        """The scope, and the files' words for each table label in it, `but` for those of one cell's table."""
        cover = self.names.weigh(scope)[1].copy()
        if but:
            cover[self.places[self.board == self.board[self.index[but]]]] = 0
        return scope + tuple(
            (words, round(float(cover[at]), 2)) for at, words in self._lessons.items() if cover[at] > SCOPES.caption
        )

    def _logits(self, odds: Odds, scope: Scope) -> Floats:
        """The odds of each cell, by the names of its fact, or by its labels if it has none."""
        slot, is_bound = odds.slot, self.facts >= 0
        named = self._prior + self._bold + WEIGHTS.in_prose * self.names.weigh(scope)[0][self.places].sum(axis=1)
        named[is_bound] = odds.raw(self.facts[is_bound]) + self._tabled + self._bold[is_bound]
        is_near = np.array([one == slot.number.block.headings for one in self._headings])[self.board]
        is_end = {"min": self._is_least, "max": self._is_greatest}.get(slot.labels[2].rpartition(" ")[2], 0)
        return np.asarray(named + WEIGHTS.same_section * is_near + WEIGHTS.range_end * is_end)

    def logits_beside(self, odds: Odds, scope: Scope, settled: Sequence[Verdict]) -> Floats:
        """The same, with a gain for those beside a cell that the paragraph repeats. No cell repeats a later one."""
        slot = odds.slot
        if not self.slots:
            return np.zeros(0)
        logits = self._logits(odds, scope)
        shared = np.zeros(len(logits))
        for one in settled:
            if one.figure and (at := self.index.get(one.figure.source or one.slot)) is not None:
                same = (self.places == self.places[at]).sum(axis=1)
                shared = np.maximum(shared, WEIGHTS.beside_repeat * (same == 2) + 0.5 * (same > 0))
        if (own := self.index.get(slot)) is not None:
            logits[self.board >= self.board[own]] = -math.inf
        return logits + shared

    def column_of(self, figure: Figure) -> list[Figure]:
        """The other cells of the column in which a table prints a figure."""
        homes = np.flatnonzero(self.facts == figure.fact).tolist() if figure.fact is not None else []
        at = self.index.get(figure.source, next(iter(homes), None)) if figure.source else next(iter(homes), None)
        return (
            []
            if at is None
            else [self.figures[one] for one in self.siblings(at) if self.places[one, 1] == self.places[at, 1]]
        )

    def alike(self, slot: Slot) -> NDArray[np.bool_]:
        """The cells that have about the slot's digits, whatever their unit."""
        apart = self._sizes - math.log10(abs(slot.printed.value) or 1e-99)
        return np.asarray(np.abs(apart - apart.round()) <= 0.012 + slot.reach / (abs(slot.printed.value) or 1))

    def siblings(self, at: int) -> list[int]:
        """The cells of the same row or column."""
        same = self.places[:, :2] == self.places[at, :2]
        return [int(one) for one in np.flatnonzero(same.any(axis=1) & ~same.all(axis=1))]
