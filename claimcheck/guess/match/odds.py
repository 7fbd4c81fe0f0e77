"""The odds of each fact for one slot, from its names alone."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from claimcheck.core.estimates import Codes, Floats
from claimcheck.core.units import is_physical
from claimcheck.guess.facts.axes import MOST_AXES
from claimcheck.guess.facts.facts import LABEL, SUMMARY, Facts
from claimcheck.guess.facts.words import SUMMARY_CUES
from claimcheck.guess.match.features import WEIGHTS
from claimcheck.guess.match.names import Names, Scope
from claimcheck.guess.match.slots import Slot

_LIKELIEST, _RULED_OUT = 12, 30.0


class FactIndex:
    """The facts, their names, and their odds before any word of the post is read."""

    def __init__(self, facts: Facts, aliases: Mapping[str, str]) -> None:
        self.facts, coordinates = facts, facts.coordinates
        sizes = Counter(one.dimension for one in coordinates)
        costs = np.array([math.log(sizes[one.dimension]) for one in coordinates])
        costs += [
            WEIGHTS.selecting * (one.role == LABEL and not facts.sheets[one.dimension[0]].is_stated)
            for one in coordinates
        ]
        is_summary = np.array([one.role == SUMMARY for one in coordinates])
        costs[is_summary] = 0
        measure_costs = costs[facts.measure_coordinates].sum(axis=1) + facts.summary_cost
        group_costs = costs[facts.group_coordinates].sum(axis=1)
        costs[facts.measure_coordinates[:, -1]] = facts.summary_cost
        costs[0] = 0
        self.names = Names(coordinates, costs, aliases)
        self.group_odds, self.measure_odds = -group_costs, -measure_costs
        for number, sheet in enumerate(facts.sheets):
            groups, measures = (slice(*one[number : number + 2]) for one in (facts.group_starts, facts.measure_starts))
            for at, axis in enumerate(sheet.axes):
                is_absent = facts.group_coordinates[groups, at] == 0
                if at < 4 and sizes[number, at] > 1:
                    self.group_odds[groups] -= is_absent * (math.log(sizes[number, at]) + WEIGHTS.pooling)
                elif axis.name in sheet.records.scores.keys() | sheet.records.classes.keys() and not sheet.is_stated:
                    self.group_odds[groups] -= ~is_absent * WEIGHTS.by_score
            self.group_odds[groups] -= np.logaddexp.reduce(self.group_odds[groups])
            self.measure_odds[measures] -= np.logaddexp.reduce(self.measure_odds[measures]) + facts.sheet_cost(sheet)
        self.measure_odds -= np.logaddexp.reduce([-facts.sheet_cost(one) for one in facts.sheets] or [0])
        self._used_axes = [np.ascontiguousarray(one) for one in facts.group_coordinates.T[:MOST_AXES] if one.any()]
        self._sizes = np.array([one.sizes for one in facts.measures]).reshape(-1, 2)
        self._unit_odds: dict[Slot, Floats] = {}
        self.summaries: dict[str, list[int]] = {}
        for at in np.flatnonzero(is_summary).tolist():
            for word in filter(SUMMARY_CUES.fullmatch, Names.words(coordinates[at]) - {"mean"}):
                self.summaries.setdefault(word, []).append(at)
        self._fitting: dict[Slot, Codes] = {}
        # Runs are saved for the post. A repository's files may be of all that was ever tried.
        self.has_many_experiments = len({id(one.records) for one in facts.sheets if not one.records.is_saved}) > 1

    def words_of(self, fact: int) -> frozenset[str]:
        coordinates = self.facts.coordinates
        return frozenset(
            word for at in self.facts.coordinates_of(fact).tolist() for word in Names.words(coordinates[at])
        )

    def group_gains(self, gain: Floats) -> Floats:
        return sum((gain[axis] for axis in self._used_axes), np.zeros(len(self.group_odds)))

    def fitting(self, slot: Slot) -> Codes:
        """The facts that round to a slot's number, in any unit that it may be in."""
        if slot not in self._fitting:
            found = list[Codes]([np.zeros(0, np.intp)])
            for unit, (values, facts) in self.facts.by_value.items():
                for factor in slot.factors(unit):
                    low, high = (end / factor for end in slot.span)
                    found.append(facts[np.searchsorted(values, low) : np.searchsorted(values, high, "right")])
            self._fitting[slot] = np.sort(np.concatenate(found))
        return self._fitting[slot]

    def fits(self, slot: Slot, facts: Codes) -> NDArray[np.bool_]:
        fitting = self.fitting(slot)
        if not len(fitting):
            return np.zeros(len(facts), bool)
        return np.asarray(fitting[np.minimum(np.searchsorted(fitting, facts), len(fitting) - 1)] == facts)

    def unit_odds(self, slot: Slot) -> Floats:
        """For each measure, how well its unit and its order of magnitude suit the slot."""
        if slot not in self._unit_odds:
            printed, odds = slot.printed, np.full(len(self.facts.measures), -_RULED_OUT)
            size = abs(printed.value) + slot.reach
            for at, unit in enumerate(self.facts.units):
                if factors := slot.factors(unit):
                    own = self.facts.unit_of_measure == at
                    low, high = self._sizes[own].T
                    is_like = np.any(
                        [(low * one < 5 * size) & (abs(printed.value) <= 5 * high * one) for one in factors], axis=0
                    )
                    in_unit = WEIGHTS.unit * is_physical(printed.unit) * (1 if is_physical(unit) else -1)
                    odds[own] = in_unit - WEIGHTS.magnitude * ~(is_like | bool(printed.bound))
            self._unit_odds[slot] = odds
        return self._unit_odds[slot]


class Odds:
    """`taught` are words that only its neighbours give a slot, and `groups` those that its neighbours are about."""

    def __init__(self, index: FactIndex, slot: Slot, taught: Scope = (), groups: Sequence[int] = ()) -> None:
        self.index, self.slot, self.taught, facts = index, slot, taught, index.facts
        self.gain, self.cover = index.names.weigh(slot.scope + taught)
        said = index.names.weigh(slot.scope)[0] if taught else self.gain
        gain = said + WEIGHTS.hearsay * (self.gain - said)
        for word in slot.cues & index.summaries.keys():
            gain[index.summaries[word]] += WEIGHTS.said_summary
        self._groups = index.group_odds + index.group_gains(gain)
        self.groups = list(groups)
        self._groups[self.groups] += WEIGHTS.same_group
        self._measures = index.measure_odds + gain[facts.measure_coordinates].sum(axis=1)
        self._measures += index.unit_odds(slot)
        self._sheets = np.zeros(0)
        if facts.sheets:
            self._sheets = np.log(np.add.reduceat(np.exp(self._groups), facts.group_starts[:-1]))
            self._sheets += np.log(np.add.reduceat(np.exp(self._measures), facts.measure_starts[:-1]))
        self._total = np.logaddexp.reduce([*self._sheets, WEIGHTS.no_fact])

    def of(self, facts: Codes | int) -> Floats:
        """The logarithm of each fact's share. What the shares leave is for "none of these files"."""
        known = self.index.facts
        return np.asarray(self._groups[known.group[facts]] + self._measures[known.measure[facts]] - self._total)

    def best(self, facts: Codes, most: int) -> Codes:
        return facts[np.argsort(-self.of(facts), kind="stable")[:most]]

    @cached_property
    def likeliest(self) -> Codes:
        facts, found = self.index.facts, list[Codes]([np.zeros(0, np.intp)])
        for number in np.argsort(-self._sheets, kind="stable")[:4]:
            sides = []
            for odds, starts in ((self._groups, facts.group_starts), (self._measures, facts.measure_starts)):
                own = odds[starts[number] : starts[number + 1]]
                sides.append(starts[number] + np.argsort(-own, kind="stable")[:_LIKELIEST])
            found.append(facts.crossing(*sides))
        return self.best(np.concatenate(found), 3 * _LIKELIEST)

    @cached_property
    def fitting(self) -> Codes:
        """The likeliest of the facts that fit."""
        return self.best(self.index.fitting(self.slot), 40)

    @cached_property
    def luck(self) -> float:
        """The chance that an unrelated fact fits: by the number's digits, or by how many facts do."""
        return min(0.5, max(self.slot.luck, len(self.index.fitting(self.slot)) / max(200, len(self.index.facts))))
