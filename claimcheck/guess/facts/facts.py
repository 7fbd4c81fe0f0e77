"""Every fact of every sheet in flat arrays, to be looked up by its value or by its coordinates."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from claimcheck.core.estimates import Codes, Floats
from claimcheck.core.metrics import unit_in_name
from claimcheck.guess.facts.axes import ITEM, MOST_AXES
from claimcheck.guess.facts.records import FILE, ORIGINS, PLACE, Records, merged
from claimcheck.guess.facts.sheets import STATED, FactSheet, sheets_of
from claimcheck.guess.facts.summaries import COUNT, FRACTION, OTHERS, Asked, summaries_for
from claimcheck.guess.match.features import WEIGHTS

METRIC, SUMMARY, LABEL, ORIGIN = "metric", "summary", "label", "origin"
# A fact's coordinates are its group's, then these many of its measure: three parts of the metric's name, the summary.
MEASURE_PARTS = 4
_MOST_FACTS, _LEAST_FACTS, _ALL_FACTS = 150_000, 4_000, 1_200_000


@frozen(cache_hash=True)
class Coordinate:
    """One value on one dimension of one sheet."""

    dimension: tuple[int, int]
    role: str
    axis: str
    value: str
    texts: tuple[str, ...]
    code: int = 0
    is_id: bool = False


@frozen(eq=False)
class Measure:
    asked: Asked
    unit: str
    # The worth of the last digit that the file gives; 0 for what is recomputed.
    step: float
    # The least and the greatest size of its values.
    sizes: tuple[float, float]


def _step(values: Floats) -> float:
    known = values[np.isfinite(values)][:500]
    places = next((places for places in range(1, 9) if (np.round(known, places) == known).all()), None)
    return 0.0 if places is None or (known == known.round()).all() else 10.0**-places


def _measure(asked: Asked, sheet: FactSheet) -> Measure:
    records = sheet.records
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", asked.metric.rpartition(".")[2])
    unit = records.units.get(asked.metric) or unit_in_name(words) or ""
    if asked.summary in (COUNT, "distinct") or (asked.summary == "sum" and asked.metric in sheet.binary):
        unit = COUNT
    elif asked.summary == "ratio" and records.units.get(asked.detail):
        unit = ""
    sizes = np.abs(np.concatenate([values for _, values in sheet.answers[asked]]))
    if not unit and asked.summary != "sum" and sizes.max() <= 1:
        unit = FRACTION
    step = _step(records.scores[asked.metric]) if asked.summary == STATED else 0.0
    return Measure(asked, unit, step, (float(sizes.min()), float(sizes.max())))


def _metric_parts(asked: Asked) -> tuple[str, str, str]:
    *outer, last = re.split(r"\.(?!(?<=\d\.)\d)|(?<=\w)=", asked.metric) if asked.metric else [COUNT]
    if asked.summary == "ratio":
        return " ".join(outer), asked.detail, last
    return "".join(outer[:1]), ".".join(outer[1:]), last


class Facts:
    """A fact is an index into `value`, `group` and `measure`. Coordinate 0 stands for none."""

    def __init__(self, tables: Sequence[Records], spoken: frozenset[str]) -> None:
        families = merged(tables)
        most = min(_MOST_FACTS, max(_LEAST_FACTS, _ALL_FACTS // max(1, len(families))))
        self.sheets = [sheet for records in families for sheet in sheets_of(records, spoken, most)]
        self.coordinates = [Coordinate((-1, -1), "", "", "", ())]
        self.measures: list[Measure] = []
        self._ways = summaries_for(spoken)
        groups, costs = list[Codes]([np.zeros((0, MOST_AXES), np.intp)]), list[Floats]([np.zeros(0)])
        measures, facts = [], []
        self.group_starts, self.measure_starts = [0], [0]
        for number, sheet in enumerate(self.sheets):
            groups.append(self._groups(number, sheet))
            measures += self._measures(number, sheet)
            for at, parts in enumerate(sheet.answers.values(), self.measure_starts[-1]):
                facts += [(own + self.group_starts[-1], np.full(len(own), at), values) for own, values in parts]
            self.group_starts.append(self.group_starts[-1] + len(groups[-1]))
            self.measure_starts.append(len(self.measures))
            costs.append(np.array([self._cost(asked, sheet) for asked in sheet.answers]))
            sheet.answers.clear()
        self.group_coordinates: Codes = np.concatenate(groups)
        self.measure_coordinates: Codes = np.array(measures, np.intp).reshape(-1, MEASURE_PARTS)
        self.summary_cost: Floats = np.concatenate(costs)
        self.sheet_of_measure: Codes = np.repeat(np.arange(len(self.sheets)), np.diff(self.measure_starts))
        columns = [np.concatenate(one) for one in zip(*facts, strict=True)] or [np.zeros(0, np.intp)] * 3
        order = np.argsort(columns[0] * len(self.measures) + columns[1])
        self.group: Codes = columns[0][order]
        self.measure: Codes = columns[1][order]
        self.value: Floats = columns[2][order].astype(np.float64)
        self.units = sorted({measure.unit for measure in self.measures})
        self.unit_of_measure: Codes = np.array([self.units.index(one.unit) for one in self.measures], np.intp)
        self._keys = self.group * len(self.measures) + self.measure

    def _groups(self, number: int, sheet: FactSheet) -> Codes:
        codes = np.concatenate(sheet.groups)
        groups = np.zeros((len(codes), MOST_AXES), np.intp)
        for at, axis in enumerate(sheet.axes):
            role, known = (
                ORIGIN if axis.name in ORIGINS and not (axis.name == FILE and sheet.records.is_saved) else LABEL,
                np.zeros(len(axis.texts), np.intp),
            )
            for code in np.unique(codes[codes[:, at] > 0, at]).tolist():
                known[code] = len(self.coordinates)
                texts = () if axis.name == ITEM and not sheet.records.ids else tuple(axis.texts[code])
                is_id, value = axis.name in sheet.records.id_columns, axis.label.values[code]
                self.coordinates.append(Coordinate((number, at), role, axis.name, value, texts, code, is_id))
            groups[:, at] = known[codes[:, at]]
        return groups

    def _measures(self, number: int, sheet: FactSheet) -> list[list[int]]:
        known: dict[tuple[int, str], int] = {}

        def coordinate(part: int, value: str, texts: Sequence[str]) -> int:
            if value and (part, value) not in known:
                known[part, value] = len(self.coordinates)
                role = SUMMARY if part == MEASURE_PARTS - 1 else METRIC
                self.coordinates.append(Coordinate((number, MOST_AXES + part), role, role, value, tuple(texts)))
            return known.get((part, value), 0)

        found = []
        for asked in sheet.answers:
            self.measures.append(_measure(asked, sheet))
            parts = [coordinate(at, part, [part]) for at, part in enumerate(_metric_parts(asked))]
            way = self._ways.get((asked.summary, asked.detail)) or OTHERS.get(asked.summary)
            summary = "" if asked.summary == STATED else f"{asked.summary} {asked.detail * (asked.summary != 'ratio')}"
            found.append([*parts, coordinate(3, summary.strip(), way[0].split("|") if way and asked.metric else [])])
        return found

    def _cost(self, asked: Asked, sheet: FactSheet) -> float:
        way = self._ways.get((asked.summary, asked.detail)) or OTHERS.get(asked.summary)
        is_word_rate = "=" in asked.metric and asked.metric in sheet.records.implied
        return (way[1] if way and asked.metric else 0.0) + WEIGHTS.word_rate * is_word_rate

    def __len__(self) -> int:
        return len(self.value)

    def sheet(self, fact: int) -> FactSheet:
        return self.sheets[int(self.sheet_of_measure[self.measure[fact]])]

    def coordinates_of(self, facts: Codes | int) -> Codes:
        parts = self.group_coordinates[self.group[facts]], self.measure_coordinates[self.measure[facts]]
        return np.concatenate(parts, axis=-1)

    def crossing(self, groups: Codes, measures: Codes) -> Codes:
        """The facts that these groups have of these measures."""
        keys = (groups[:, None] * len(self.measures) + measures).ravel()
        found = np.minimum(np.searchsorted(self._keys, keys), len(self) - 1)
        return np.asarray(found[self._keys[found] == keys])

    def alike(self, fact: int, varied: Sequence[int]) -> Codes:
        """The facts that differ from this one on no dimension but these."""
        number, sides = self.sheet_of_measure[self.measure[fact]], []
        for every, starts, own, first in (
            (self.group_coordinates, self.group_starts, self.group[fact], 0),
            (self.measure_coordinates, self.measure_starts, self.measure[fact], MOST_AXES),
        ):
            fixed = [at for at in range(every.shape[1]) if first + at not in varied]
            same = np.arange(starts[number], starts[number + 1]) if len(fixed) < every.shape[1] else np.array([own])
            for at in sorted(fixed, key=lambda at: -every[own, at]) if len(same) > 1 else ():
                same = same[every[same, at] == every[own, at]]
            sides.append(same)
        return self.crossing(*sides)

    @cached_property
    def has_rivals(self) -> list[bool]:
        """For each coordinate, whether a fact of its sheet can be without it."""
        sizes = Counter(one.dimension for one in self.coordinates)
        return [sizes[one.dimension] > 1 or (one.role == LABEL and one.axis != FILE) for one in self.coordinates]

    @cached_property
    def needs_name(self) -> NDArray[np.bool_]:
        """The same, but for how the trials of a run are taken, which no post says."""
        is_saved = [one.axis == PLACE and self.sheets[one.dimension[0]].records.is_saved for one in self.coordinates]
        return np.array([rivals and not own for rivals, own in zip(self.has_rivals, is_saved, strict=True)])

    @cached_property
    def by_value(self) -> dict[str, tuple[Floats, Codes]]:
        """For each unit, its facts' values in order, and those facts."""
        order = np.argsort(self.value, kind="stable")
        units = self.unit_of_measure[self.measure[order]]
        return {unit: (self.value[own := order[units == at]], own) for at, unit in enumerate(self.units)}

    def better(self, fact: int) -> int:
        """1 where a higher value is better, −1 where a lower one is, and 0 where that is not known."""
        asked = self.measures[self.measure[fact]].asked
        known = {"higher": 1, "lower": -1}.get(self.sheet(fact).records.better.get(asked.metric, ""), 0)
        return -known if asked.detail == "complement" else known

    def rows_of(self, fact: int) -> NDArray[np.bool_]:
        """Which of its sheet's records a fact is about."""
        sheet = self.sheet(fact)
        rows = np.ones(sheet.records.size, bool)
        for axis, at in zip(sheet.axes, self.group_coordinates[self.group[fact]].tolist(), strict=False):
            if at:
                rows &= axis.label.codes == self.coordinates[at].code
        return rows

    def sheet_cost(self, sheet: FactSheet) -> float:
        """How much less likely a sheet is than others: posts seldom quote one item, or average a summary's lines."""
        unusual = sheet.is_stated == sheet.records.has_items
        return WEIGHTS.unusual_sheet * unusual - WEIGHTS.files * math.log(len(sheet.records.files.values) - 1)
