"""Facts, looked up by a value or by words. Where words name one, no value has a say."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from claimcheck.claims.results import RECOMPUTED
from claimcheck.core.estimates import Codes, Floats
from claimcheck.core.units import conversion, is_physical
from claimcheck.guess.facts.facts import INNER, METRIC, OUTER, SUMMARY, Fact, Facts
from claimcheck.guess.facts.names import FILLER, SUMMARY_CUES, Name, Names, words_in, words_of
from claimcheck.guess.facts.records import ORIGINS, PLACE, REPEAT, Records, is_system
from claimcheck.guess.facts.sheets import Sheet
from claimcheck.guess.match.figures import SCALES, Figure
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.verdicts import Verdict, doubtful

# As logarithms of odds: what a line and a cell of it need, and what each miss and each name that varies cost.
_LINE, _CELL, _MISS, _VARYING = 2.5, 1.0, 0.7, 0.8
_MOST_FITTING, _CANDIDATES, _SEEDING_CELLS, _SEEDS = 20_000, 120, 4, 10


class Lookup(NamedTuple):
    # Names, the nearest first. Each dimension is filled by the first text that names it.
    texts: Sequence[str]
    # The names that must all be the figure's, and those that must be its own or a rival's.
    own: str
    said: Sequence[str] = ()
    # A time or a size chooses among the metrics.
    unit: str | None = None


class Named(NamedTuple):
    """One figure, by each convention that may have given it, and whether a number that differs is wrong."""

    figures: list[Figure]
    is_sure: bool

    @property
    def figure(self) -> Figure:
        return self.figures[0]

    def is_same(self, other: "Named | None") -> bool:
        return bool(other and self.figure.is_same(other.figure))

    def sure_if(self, condition: object) -> "Named":
        return Named(self.figures, self.is_sure and bool(condition))


class FactIndex:
    def __init__(self, text: str, records: Sequence[Records], aliases: Mapping[str, str]) -> None:
        """Only summaries that the text could be printing are computed, and groups that it speaks of come first."""
        facts = Facts(records, frozenset(words_of(text.replace("+/-", "±"))))
        self.facts, self.names = facts, Names(facts.names, aliases)
        # Runs are saved for the post. A repository's files may be of all that was ever tried.
        self.has_many_experiments = len({sheet.records for sheet in facts.rows if not sheet.records.is_saved}) > 1
        self._has_one_metric = len({metric for sheet in facts.rows for metric in sheet.records.scores}) == 1
        self.words = words_in(name for name in facts.names if name.dimension[1] != SUMMARY)
        self._is_blank = np.array([not name.value for name in facts.names])
        self._has_word = cache(lambda word: np.array([word in name.words for name in facts.names]))
        # Words name neither one item nor the mean of a summary's lines.
        names: dict[object, list[Name]] = defaultdict(list)
        for name in facts.names:
            names[name.dimension[0]].append(name)
        self._words = {one: words_in(names[one]) for one in facts.rows if one.is_stated != one.records.has_items}

    def fitting(self, slot: Slot) -> Codes:
        """The rows of the facts that round to a number, in any unit that it may be in."""
        found: list[Codes] = [np.zeros(0, np.intp)]
        for unit, (values, rows) in self.facts.by_value.items():
            for factor in () if slot.printed.bound or slot.printed.problem else slot.factors(unit):
                low, high = ((slot.printed.value + side * slot.reach) / factor for side in (-1, 1))
                found.append(rows[values.searchsorted(low) : values.searchsorted(high, "right")])
        return np.sort(np.concatenate(found))

    def said_in(self, text: str, sheet: Sheet, dimension: int) -> list[Name]:
        """Rivals may share a word of a system's name, but each word of a metric's changes what it is."""
        found = self.names.named(text).get((sheet, dimension), [])
        return [name for name in found if dimension < OUTER or name.words - FILLER <= self.names.matched(text).keys()]

    def named(self, lookup: Lookup) -> Named | None:
        """The one figure that the words name. Items outrank a summary, and other files that disagree name none."""
        found: dict[int, list[list[Figure]]] = {}
        spoken = {sheet for text in lookup.texts for sheet, at in self.names.named(text) if at != SUMMARY}
        summary = self._summary(lookup.texts)
        for sheet, words in (item for item in self._words.items() if item[0] in spoken):
            facts = [] if self.names.unexplained(lookup.own, words) else self._in_sheet(sheet, lookup, summary)
            if facts and self._is_all_said(facts[0], lookup):
                left = sum(len(self.names.unexplained(text, facts[0].words)) for text in lookup.texts)
                found.setdefault(left, []).append(list(map(Figure.of, facts)))
        if not found:
            return None
        best, *others = sorted(found[min(found)], key=lambda figures: figures[0].basis != RECOMPUTED)
        (fact,), differing = best[0].facts, {other[0].basis for other in others if not best[0].agrees_with(other[0])}
        texts, own = self._with("mean", lookup.texts), fact.names[METRIC]
        is_said = any(own in self.said_in(text, fact.sheet, METRIC) and not own.cost for text in texts)
        is_sure = (is_said or is_physical(lookup.unit) or self._has_one_metric) and self._is_whole(fact, lookup.texts)
        return None if fact.basis in differing else Named(best, is_sure and not differing)

    def _is_whole(self, fact: Fact, texts: Sequence[str]) -> bool:
        """Whether it is of something that the texts name, or else of all that there is."""
        cover = self.names.cover(*texts)
        unsaid = {axis for name, axis in fact.picked.items() if name.words - FILLER and not cover[name.number]}
        return unsaid <= set(ORIGINS) and PLACE not in fact.pooled and (bool(fact.picked) or fact.pooled <= {REPEAT})

    def suspected(self, slot: Slot, texts: Sequence[str], reason: str) -> Verdict | None:
        """Doubtful, where the texts name a figure and also say what that one does not explain."""
        if not (named := self.named(Lookup(texts, ""))) or not named.is_sure or not slot.factors(named.figure.unit):
            return None
        if named.figure.fits(slot):
            return doubtful(slot, [named.figure], "a figure matches, but it may not be the one meant")
        return doubtful(slot, [named.figure], reason, is_disputed=slot.in_table and named.figure.times_apart(slot) < 2)

    def _summary(self, texts: Sequence[str]) -> str:
        """A summary goes with the metric that it stands beside, or with any if none does."""
        for text in texts:
            if said := [word for word in words_of(text) if SUMMARY_CUES.fullmatch(word)]:
                return said[-1]
            if any(OUTER <= at <= METRIC for _, at in self.names.named(text)):
                break
        return "mean"

    def _with(self, summary: str, texts: Sequence[str]) -> Sequence[str]:
        """A file's column may have its summary in its name, as "latency_mean" has."""
        return [f"{text} {summary}" for text in texts] if summary in self.words else texts

    def _in_sheet(self, sheet: Sheet, lookup: Lookup, summary: str) -> list[Fact]:
        facts, texts = self.facts, self._with(summary, lookup.texts)
        dimensions = (*range(len(sheet.axes)), METRIC, OUTER, INNER)
        places = ((text, at) for text in texts[::-1] for own, at in self.names.named(text) if own is sheet)
        found = [(at, own) for text, at in places if at in dimensions and (own := self.said_in(text, sheet, at))]
        # Beside a metric, a label's value picks a group, and is not the share of that group.
        plain = [(at, kept) for at, own in found if (kept := [name for name in own if at < OUTER or not name.cost])]
        said = dict(plain if METRIC in dict(plain) else found)
        # A word that names the metric does not also name a group, or the outer part of "accuracy.pass@2".
        metric = words_in(said.get(METRIC, ()))
        said = {at: names for at, names in said.items() if at == METRIC or not words_in(names) <= metric}
        if not said or any(len(names) > 1 for names in said.values()):
            return []
        rows = facts.having(sheet, (names[0] for names in said.values()))
        rows = rows if sheet.is_stated else rows[self._has_word(summary)[facts.table[rows, SUMMARY]]]
        unit = lookup.unit if METRIC not in said and is_physical(lookup.unit) else None
        if unit and any(conversion(own, unit) for own in facts.by_value):
            is_in_unit = np.array([bool(conversion(measure.unit, unit)) for _, measure in facts.measures])
            rows = rows[is_in_unit[facts.measure_of[rows]]]
        for at in (at for at in dimensions if at not in said):
            # What is not said is all of them, or else the only one.
            if len(rows) > 1 and ((present := facts.table[rows, at]) != present[0]).any():
                rows = rows[self._is_blank[present]]
        left = (fact for fact in map(facts.fact, rows.tolist()) if summary in _summaries_of(fact))
        return sorted(left, key=lambda fact: fact.names[SUMMARY].cost)

    def _is_all_said(self, fact: Fact, lookup: Lookup) -> bool:
        found = (item for text in lookup.said for item in self.names.named(text).items())
        rivals = words_in(name for (sheet, _), names in found if sheet is fact.sheet for name in names)
        left = self.names.unexplained(" ".join(lookup.said), fact.words | rivals)
        is_said = all(map(SUMMARY_CUES.fullmatch, left)) and not self.names.unexplained(lookup.own, fact.words)
        return is_said and not any(map(is_system, fact.pooled))

    def other_runs(self, fact: Fact, text: str) -> set[object]:
        """The sheets that have a metric of the text, but for a copy or a summary that gives the value to its digits."""
        facts, steps = self.facts, np.array([measure.step for _, measure in self.facts.measures])
        said = [(sheet, name) for sheet in facts.rows for name in self.names.named(text).get((sheet, METRIC), ())]
        agreeing = {fact.records}
        for sheet, rows in ((sheet, facts.having(sheet, [name])) for sheet, name in said):
            values, slack = np.outer(SCALES, facts.values[rows]), np.outer(SCALES, steps[facts.measure_of[rows]] / 2)
            agreeing |= {sheet.records} if np.isclose(values, fact.value, rtol=0.001, atol=slack).any() else set()
        return {sheet for sheet, _ in said if sheet.records not in agreeing}

    def rivals_of(self, figure: Figure) -> list[Figure]:
        """The same figure of each other system."""
        if not (own := figure.fact) or len(varied := own.systems or list(own.picked)) != 1:
            return []
        at = varied[0].dimension[1]
        return [Figure.of(one) for one in self.facts.like(own, {at: None}) if one is not own and one.names[at].value]


def _summaries_of(fact: Fact) -> set[str]:
    """One that a file states is a mean, unless its name says otherwise."""
    return set(fact.names[SUMMARY].words or filter(SUMMARY_CUES.fullmatch, fact.words)) or {"mean"}


class _Candidates(NamedTuple):
    """The facts that fit a cell, the likeliest first, with the odds of each of their names and of the fit itself."""

    rows: Codes
    odds: Floats
    worth: float


def fitted_lines(index: FactIndex, lines: Sequence[Sequence[Slot]]) -> dict[Slot, Fact]:
    """By their values. Where a cell's row and column differ, it takes the fact that is more like the rest of a line."""
    candidates, found = {slot: _candidates(index, slot) for slot in dict.fromkeys(chain(*lines))}, []
    for line in lines:
        if cells := {slot: own for slot in line if (own := candidates[slot])}:
            evidence, fitted = _fit_line(index, cells)
            found += fitted if evidence - _MISS * (len(line) - len(cells)) > _LINE else []
    return {slot: fact for _, slot, fact in sorted(found, key=lambda fit: fit[0])}


def _candidates(index: FactIndex, slot: Slot) -> _Candidates | None:
    if not 0 < len(rows := index.fitting(slot)) <= _MOST_FITTING:
        return None
    odds = index.names.odds(slot.scope)[index.facts.table[rows]]
    best = np.argsort(-odds.sum(axis=1), kind="stable")[:_CANDIDATES]
    luck = max(slot.luck, len(rows) / max(200, len(index.facts.values)))
    return _Candidates(rows[best], odds[best], -math.log(min(0.5, luck)))


def _fit_line(index: FactIndex, cells: dict[Slot, _Candidates]) -> tuple[float, list[tuple[float, Slot, Fact]]]:
    """The facts of a line are like one of them, its seed. Each pays for the names in which it differs."""
    slots, sizes = list(cells), [len(own.rows) for own in cells.values()]
    starts, owners = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(cells)), sizes)
    rows = np.concatenate([own.rows for own in cells.values()])
    odds = np.concatenate([own.odds for own in cells.values()])
    worth, names = np.array([own.worth for own in cells.values()]), index.facts.table[rows]
    telling = np.argsort(-worth, kind="stable")[:_SEEDING_CELLS]
    seeds = np.concatenate([starts[cell] + np.arange(min(sizes[cell], _SEEDS)) for cell in telling])
    support = worth[owners] + np.einsum("sfd,fd->sf", names[seeds][:, None] != names, odds - _VARYING)
    # A value that a line repeats is evidence once.
    distinct = np.unique([slot.printed.value for slot in slots], return_index=True)[1]
    each = np.maximum.reduceat(support, starts, axis=1)[:, distinct]
    evidence = odds[seeds].sum(axis=1) + np.where(each > _CELL, each, -_MISS).sum(axis=1)
    support, found = support[evidence.argmax()], dict[Slot, tuple[float, Slot, Fact]]()
    for at in np.argsort(-support, kind="stable")[: (support > _CELL).sum()].tolist():
        # One digit fits too much to find its fact, unless it is the 7 of "7/10".
        if (slot := slots[owners[at]]) not in found and (slot.luck < 0.5 or "sum" in slot.mark):
            fact = index.facts.fact(int(rows[at]))
            is_free = all(fact is not taken for *_, taken in found.values())
            found |= {slot: (support[at], slot, fact)} if is_free and Figure.of(fact).fits(slot) else {}
    return float(evidence.max()), list(found.values())
