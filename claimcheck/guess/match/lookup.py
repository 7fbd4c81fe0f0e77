"""Words to the figure that they name, among the facts and the post's own cells. No value has a say."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from claimcheck.claims.results import RECOMPUTED
from claimcheck.core.check import FAIL, OK
from claimcheck.core.estimates import Codes
from claimcheck.core.units import POINTS, conversion, is_physical
from claimcheck.guess.facts.aggregates import MOST_AXES
from claimcheck.guess.facts.facts import LABEL, ORIGIN, SUMMARY, Coordinate
from claimcheck.guess.facts.records import PLACE, REPEAT, is_system
from claimcheck.guess.facts.words import KNOWN_METRICS, SUMMARY_CUES, telling_words, words_of
from claimcheck.guess.match.decision import DOUBTFUL, Verdict, as_operand
from claimcheck.guess.match.features import SCOPES, THRESHOLDS, WEIGHTS
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.odds import FactIndex, Names
from claimcheck.guess.match.slots import Figure, Slot, as_printed, figure_of


class Lookup(NamedTuple):
    # Names, the nearest first. Each dimension is filled by the first text that names it.
    texts: Sequence[str]
    # The names that must all be the figure's, and those that must be its own or a rival's.
    own: str
    said: str
    # A time or a size chooses among the metrics.
    unit: str | None = None


class Named(NamedTuple):
    """One figure, by each convention that may have given it, and whether a number that differs is wrong."""

    figures: list[Figure]
    is_sure: bool


def fact_named(index: FactIndex, question: Lookup) -> Named | None:
    """The one figure that the words name. Files that disagree on it name none."""
    facts, names, summary = index.facts, index.names, _summary(index, question.texts)
    named = [names.named(f"{text} {summary}") for text in question.texts]
    found = [
        (sum(len(names.unexplained(text, own)) for text in question.texts), facts.sheet(own_facts[0]), own_facts)
        for number in sorted({sheet for one in named for sheet, _ in one})
        if (own_facts := _in_sheet(index, number, named, summary, question))
        if _is_all_said(index, own := facts.coordinates_of(own_facts[0]).tolist(), number, question)
    ]
    least = min((left for left, *_ in found), default=0)
    best = sorted((one for one in found if one[0] == least), key=lambda one: one[1].basis != RECOMPUTED)
    figures = [[figure_of(facts, fact) for fact in own] for *_, own in best]
    if not figures or not all(figures[0][0].agrees_with(one[0]) for one in figures):
        return None
    return Named(figures[0], _is_sure(index, best[0][2][0], named, question))


def _summary(index: FactIndex, texts: Sequence[str]) -> str:
    """A summary goes with the metric that it stands beside, or with any if none does."""
    for text in texts:
        if said := [word for word in words_of(text) if SUMMARY_CUES.fullmatch(word)]:
            return said[-1]
        if any(at >= MOST_AXES for _, at in index.names.named(text)):
            break
    return "mean"


def _in_sheet(
    index: FactIndex, number: int, named: Sequence[dict[tuple[int, int], list[int]]], summary: str, question: Lookup
) -> list[int]:
    facts, sheet = index.facts, index.facts.sheets[number]
    if sheet.is_stated == sheet.records.has_items:
        return []
    groups: Codes = np.arange(*facts.group_starts[number : number + 2])
    measures: Codes = np.arange(*facts.measure_starts[number : number + 2])
    if is_physical(question.unit) and any(fit := [bool(conversion(one, question.unit)) for one in facts.units]):
        measures = measures[np.array(fit)[facts.unit_of_measure[measures]]]
    for at in range(len(sheet.axes)):
        own, wanted = (
            facts.group_coordinates[groups, at],
            next((one[number, at] for one in named if (number, at) in one), []),
        )
        if len(wanted) > 1:
            return []
        groups = groups[own == wanted[0] if wanted else ~facts.needs_name[own]]
    measures = np.unique(facts.measure[facts.crossing(groups, measures)])
    for at in (2, 0, 1):
        own = facts.measure_coordinates[measures, at]
        said = (set(one.get((number, MOST_AXES + at), ())).intersection(own.tolist()) for one in named)
        if len(meant := next(filter(None, said), set())) > 1:
            return []
        measures = measures[own == min(meant) if meant else (own == 0) | (len(set(own.tolist())) == 1)]
    found = [fact for fact in facts.crossing(groups, measures).tolist() if _is_summary(index, fact, summary)]
    return sorted(found, key=lambda fact: facts.summary_cost[facts.measure[fact]])


def _is_summary(index: FactIndex, fact: int, summary: str) -> bool:
    own = index.facts.coordinates[index.facts.coordinates_of(fact)[-1]]
    if own.role == SUMMARY:
        return summary in index.names.words(own)
    stated = {word for word in index.words_of(fact) if SUMMARY_CUES.fullmatch(word)}
    return summary in stated or (summary == "mean" and not stated)


def _is_all_said(index: FactIndex, own: list[int], number: int, question: Lookup) -> bool:
    names, facts = index.names, index.facts
    rivals = [
        at
        for text in question.said.split("\n")
        for (sheet, _), found in names.named(text).items()
        for at in found
        if sheet == number
    ]
    is_pooled = any(axis.varies for axis in facts.sheets[number].axes) and not facts.needs_name[own[:MOST_AXES]].any()
    left = names.unexplained(question.own, own) | {
        word for word in names.unexplained(question.said, own + rivals) if not SUMMARY_CUES.fullmatch(word)
    }
    return not left - {"mean"} and not (is_pooled and _has_systems(index, number))


def _has_systems(index: FactIndex, number: int) -> bool:
    return any(axis.varies and is_system(axis.name) for axis in index.facts.sheets[number].axes)


def _is_sure(index: FactIndex, fact: int, named: Sequence[dict[tuple[int, int], list[int]]], question: Lookup) -> bool:
    """Its metric is said, and it takes no systems together. Runs are saved for the post, and pool nothing else."""
    facts, sheet = index.facts, index.facts.sheet(fact)
    own = facts.coordinates_of(fact).tolist()
    is_said = any(own[-2] in found for one in named for found in one.values()) or is_physical(question.unit)
    rows = facts.rows_of(fact)
    pooled = [axis for axis in sheet.axes if np.ptp(axis.label.codes[rows]) and axis.name != REPEAT]
    is_plain = all(not (is_system(axis.name) or axis.name == PLACE) for axis in pooled)
    is_only = len({one.asked.metric for one in facts.measures} - {""}) == 1
    return (is_said or is_only) and is_plain and (not pooled or facts.needs_name[own[:MOST_AXES]].any())


def rivals_of(index: FactIndex, figure: Figure) -> Iterator[Figure]:
    """The same figure of each other system."""
    facts = index.facts
    own = facts.coordinates_of(figure.fact)[:MOST_AXES].tolist() if figure.fact is not None else []
    varied = [at for at, one in enumerate(own) if facts.needs_name[one]]
    varied = [at for at in varied if is_system(facts.coordinates[own[at]].axis)] or varied
    for fact in facts.alike(figure.facts[0], varied).tolist() if len(varied) == 1 else ():
        if fact != figure.fact and facts.coordinates_of(fact)[varied[0]]:
            yield figure_of(facts, fact)


# The post's own table cells as figures: what its prose and its later tables may name or repeat.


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
        if at is None:
            return []
        same = (self._places[:, 1] == self._places[at, 1]) & self._is_first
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
