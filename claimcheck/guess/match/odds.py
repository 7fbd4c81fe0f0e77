"""The odds of each fact for one slot, from its names alone."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from claimcheck.core.estimates import Codes, Floats
from claimcheck.core.units import is_physical
from claimcheck.guess.facts.aggregates import MOST_AXES
from claimcheck.guess.facts.facts import LABEL, METRIC, ORIGIN, SUMMARY, Coordinate, Facts
from claimcheck.guess.facts.words import FILLER, KIN, SUMMARY_CUES, words_of
from claimcheck.guess.match.features import WEIGHTS, Scope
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


# How well the words around a number name each coordinate.

_ABBREVIATED, _COMMON, _MOST_WORDS, _MOST_RIVALS = 0.7, 0.15, 3, 150
# The share of a name that is left without a prefix which all its rivals have too.
_WHOLE = 0.85
# The share of a name that names it, where no rival has more of the words.
_NAMED = 0.72


class Names:
    def __init__(
        self, coordinates: Sequence[Coordinate], costs: Floats, aliases: Mapping[str, str] | None = None
    ) -> None:
        """`costs` is what it takes to pick each coordinate among its rivals, which its name pays back.

        `aliases` are the author's own names, each with the words of the files that it stands for.
        """
        self._aliases = {
            f" {' '.join(words_of(name))} ": words_of(meaning) for name, meaning in (aliases or {}).items()
        }
        self.coordinates = coordinates
        sizes = Counter(one.dimension for one in coordinates)
        uses = Counter((one.dimension, word) for one in coordinates for word in self.words(one))
        entries: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
        self._joined: dict[str, set[str]] = defaultdict(set)
        owners, worths, spelled = list[int](), [], []
        for at, one in enumerate(coordinates):
            for text in one.texts:
                words = words_of(text)
                rarity = {word: _rarity(word, uses[one.dimension, word], sizes[one.dimension]) for word in words}
                total = sum(rarity.values())
                for word, own in rarity.items():
                    entries[word].append((len(owners), own / total, own * (one.role != SUMMARY)))
                for run in _runs(words):
                    self._joined["".join(run)].update(run)
                owners.append(at)
                spelled.append(frozenset(words) - FILLER if one.role in (ORIGIN, LABEL) else frozenset[str]())
                worths.append(max(rarity.values(), default=0) * (costs[at] + getattr(WEIGHTS, one.role)))
        self._entries = {word: np.array(own).T for word, own in entries.items()}
        self._vocabulary = sorted(entries)
        self._owners, self._worths = np.array(owners, np.intp), np.array(worths)
        self._most_words = np.array([_MOST_WORDS - (coordinates[at].role == ORIGIN) for at in owners])
        self._least_said = np.array([_least_said(coordinates[at]) for at in owners])
        numbers = {dimension: at for at, dimension in enumerate(sizes)}
        self._dimensions = np.array([numbers[coordinates[at].dimension] for at in owners], np.intp)
        self._longer = _longer_names(spelled, self._dimensions.tolist(), owners)
        self.weigh = lru_cache(maxsize=256)(self._weigh)
        self.named = lru_cache(maxsize=None)(self._named)
        self._loosely = lru_cache(maxsize=None)(self._kin_or_cut_short)
        self.matched = lru_cache(maxsize=None)(self._matched)

    @staticmethod
    @lru_cache(maxsize=1 << 16)
    def words(coordinate: Coordinate) -> set[str]:
        return {word for text in coordinate.texts for word in words_of(text)}

    def _matched(self, text: str) -> dict[str, float]:
        """The coordinates' words that a text has: as they are, run together or apart, or cut short."""
        words, found = words_of(text), dict[str, float]()
        for name, meaning in self._aliases.items():
            found |= {word: 1.0 for word in meaning if word in self._entries} if name in f" {' '.join(words)} " else {}
        found = {one: _ABBREVIATED for word in words for one in self._loosely(word)} | found
        for word in _alone_and_joined(words):
            if word in self._joined:
                found |= dict.fromkeys(self._joined[word], 1.0)
            if word in self._entries:
                found[word] = 1.0
        return found

    def _kin_or_cut_short(self, word: str) -> list[str]:
        kin = [one for one in KIN.get(word, ()) if one in self._entries]
        if len(word) < 4 or not word.isalpha() or word in FILLER:
            return kin
        stem = re.sub(r"(?<=\w{5})(?:ing|e[dr]|ion)$", "", word)
        at = bisect_left(self._vocabulary, stem)
        longer = [one for one in self._vocabulary[at : at + 5] if one.startswith(stem)]
        return kin + longer + [word[:size] for size in range(4, len(word)) if word[:size] in self._entries]

    def known(self, text: str) -> set[str]:
        """The words of a text that some coordinate has, or that are the author's own name for one."""
        words = words_of(text)
        runs = (
            run
            for run in (*((word,) for word in words), *_runs(words))
            if "".join(run) in self._entries or "".join(run) in self._joined
        )
        own = (name.split() for name in self._aliases if set(name.split()) & set(words))
        return {word for found in (*runs, *own) for word in found}

    def _named(self, text: str) -> dict[tuple[int, int], list[int]]:
        """For each dimension, the coordinates whose names the text has in full, unless as a part of a longer one."""
        cover, said = self.weigh(((text, 1.0),))[1], self.matched(text).keys()
        found: dict[tuple[int, int], dict[int, set[str]]] = defaultdict(dict)
        for at in np.flatnonzero(cover > _NAMED).tolist():
            one = self.coordinates[at]
            # Rivals may share a word of a system's name, but each word of a metric's changes what it is.
            left = self.words(one) - said - FILLER
            # Nor does 64 alone name "passing 64".
            is_by_digits = not re.search(r"[^\d.]", "".join(self.words(one) & said)) and any(word[1:] for word in left)
            if one.role != SUMMARY and not (one.role == METRIC and left) and not is_by_digits:
                found[one.dimension][at] = self.words(one) & said
        return {
            dimension: [
                at
                for at, words in own.items()
                if not any(
                    words < theirs or (words == theirs and cover[at] < cover[one]) for one, theirs in own.items()
                )
            ]
            if len(own) <= _MOST_RIVALS
            else list(own)
            for dimension, own in found.items()
        }

    def unexplained(self, text: str, coordinates: Iterable[int]) -> set[str]:
        """The words of a text that none of these coordinates has."""
        known = {word for at in coordinates for word in self.words(self.coordinates[at])}
        words = words_of(text)
        explained = {word for word in words if known & self.matched(word).keys()}
        explained |= {word for run in _runs(words) if "".join(run) in known for word in run}
        explained |= {
            word
            for name, meaning in self._aliases.items()
            if name in f" {' '.join(words)} " and known >= set(meaning)
            for word in name.split()
        }
        return set(words) - explained - known - FILLER

    def _weigh(self, scope: Scope) -> tuple[Floats, Floats]:
        """For each coordinate: what the scope adds to its odds, and how much of its name the scope has."""
        strengths: dict[str, float] = {}
        for text, weight in scope:
            for word, strength in self.matched(text).items():
                if strengths.get(word, 0) < weight * strength:
                    strengths[word] = weight * strength
        found = [self._entries[word] for word in sorted(strengths)] or [np.zeros((3, 0))]
        texts, shares, rarities = np.concatenate(found, axis=1)
        weights = np.repeat([strengths[word] for word in sorted(strengths)] or [0], [one.shape[1] for one in found])
        covers, counts = (
            np.bincount(texts.astype(np.intp), weights * one, len(self._owners)) for one in (shares, rarities)
        )
        said = np.bincount(texts.astype(np.intp), shares, len(self._owners))
        hit = np.flatnonzero((covers > 0) & (said >= self._least_said))
        gain, cover = np.zeros(len(self.coordinates)), np.zeros(len(self.coordinates))
        own = covers[hit] * self._worths[hit] + WEIGHTS.word * np.minimum(counts[hit], self._most_words[hit])
        # "BM25" names bm25, and so says little for bm25-rerank.
        whole, dimensions = said[hit] > _WHOLE, self._dimensions[hit]
        fullest = np.zeros(self._dimensions.max(initial=0) + 1)
        np.maximum.at(fullest, dimensions[whole], counts[hit][whole])
        own[~whole & (counts[hit] <= fullest[dimensions] + 0.05)] *= WEIGHTS.part_of_name
        # Of two rivals that are both named, the nearer takes most.
        nearest = np.zeros_like(fullest)
        np.maximum.at(nearest, dimensions[whole], covers[hit][whole])
        own[whole] *= (covers[hit][whole] / nearest[dimensions[whole]]) ** WEIGHTS.nearer
        # "BM25 with expansion" names bm25-expansion, and not bm25 as well.
        named = {text: at for at, text in enumerate(hit.tolist()) if whole[at]} if self._longer else {}
        for name, at in named.items():
            if any(one in named and covers[one] > covers[name] - 0.05 for one in self._longer.get(name, ())):
                own[at] *= WEIGHTS.part_of_name / 2
        np.maximum.at(gain, self._owners[hit], own)
        np.maximum.at(cover, self._owners[hit], covers[hit])
        return gain, cover


def _longer_names(
    spelled: Sequence[frozenset[str]], dimensions: Sequence[int], owners: Sequence[int]
) -> dict[int, list[int]]:
    """For each name, those of its rivals that have all its words and more."""
    rivals: dict[int, list[int]] = defaultdict(list)
    for at, dimension in enumerate(dimensions):
        rivals[dimension] += [at] if spelled[at] else []
    found = (
        (at, [one for one in own if spelled[at] < spelled[one] and owners[at] != owners[one]])
        for own in rivals.values()
        if len(own) <= _MOST_RIVALS
        for at in own
    )
    return {at: longer for at, longer in found if longer}


def _least_said(coordinate: Coordinate) -> float:
    """The share of a name that must be said: the 10 of "nDCG@10" is neither the query 10 nor Task/10."""
    if not (coordinate.is_id and re.search(r"(?<!\d)\d{1,3}$", coordinate.value)):
        return 0
    return math.inf if coordinate.value.isdigit() else 0.999


def _runs(words: Sequence[str]) -> list[Sequence[str]]:
    """Each two or three words in a row, which a name may have run together."""
    stretches = [tuple(own) for is_word, own in groupby(words, lambda word: not word[0].isdigit()) if is_word]
    return [own[at : at + size] for size in (2, 3) for own in stretches for at in range(len(own) - size + 1)]


@lru_cache(maxsize=1 << 12)
def _alone_and_joined(words: tuple[str, ...]) -> tuple[str, ...]:
    return (*words, *map("".join, _runs(words)))


def _rarity(word: str, uses: int, rivals: int) -> float:
    """1 for a word that only one value of a dimension has, and little for one that all have."""
    rarity = 0.7 if rivals == 1 else 1 - (1 - _COMMON) * math.log(uses) / math.log(rivals)
    # A lone letter, or "on" against "off", may be all that tells two values apart.
    return rarity * ((0.5 if len(word) <= 2 and rivals > 1 else 0.1) if word in FILLER else 1)
