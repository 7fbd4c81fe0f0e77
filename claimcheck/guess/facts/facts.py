"""Every fact of every sheet in flat arrays, to be looked up by its value or by its coordinates."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from attrs import define, field, frozen
from numpy.typing import NDArray

from claimcheck.claims.results import RECOMPUTED, RECORDED
from claimcheck.core.estimates import Codes, Floats
from claimcheck.core.units import unit_in_name
from claimcheck.guess.facts.aggregates import (
    COUNT,
    FRACTION,
    ITEM,
    MOST_AXES,
    OTHERS,
    Asked,
    Axis,
    Grouped,
    MetricScores,
    grouping_axes,
    groupings,
    identifying_axes,
    of_classes,
    of_repeats,
    partition,
    ratios_for,
    sizes_of,
    summaries_for,
)
from claimcheck.guess.facts.records import FILE, ORIGINS, PLACE, Label, Records, is_repeat, merged
from claimcheck.guess.facts.words import telling_words
from claimcheck.guess.match.features import WEIGHTS

# Records to sheets of facts: the numbers as the files state them, and those that follow for each group.

STATED = "stated"
_MOST_STATED_RECORDS, _MOST_METRICS, _MOST_GROUPS, _MOST_GROUPINGS = 5000, 100, 3000, 32
# Scores times groupings. Past it, only the likeliest groupings are tried, so that time grows in step with the files.
_WORK, _LEAST_GROUPINGS = 6_000_000, 10


@define(eq=False)
class FactSheet:
    """Groups of records against what is asked of them. A group is a code on each axis, 0 where it takes them all."""

    records: Records
    axes: list[Axis]
    basis: str
    is_stated: bool = False
    groups: list[Codes] = field(factory=list)
    # For each question, the groups that have an answer, and the answers.
    answers: dict[Asked, list[tuple[Codes, Floats]]] = field(factory=lambda: defaultdict(list))
    size: int = 0
    # The scores that are all 0 or 1, whose sum is a count.
    binary: set[str] = field(factory=set)

    def add(self, groups: Codes, answers: dict[Asked, Floats], kept: np.typing.NDArray[np.bool_]) -> None:
        numbers = sum(map(len, self.groups)) + np.cumsum(kept) - 1
        self.groups.append(groups[kept])
        values = np.array(list(answers.values()), np.float64).reshape(len(answers), len(kept))
        known = kept & np.isfinite(values)
        ends = np.cumsum(known.sum(axis=1)).tolist()
        homes, values = numbers[np.nonzero(known)[1]], values[known]
        for asked, start, end in zip(answers, [0, *ends], ends, strict=False):
            if start < end:
                self.answers[asked].append((homes[start:end], values[start:end]))
        self.size += len(values)


def _sheets_of(records: Records, spoken: frozenset[str], most_facts: int) -> Iterator[FactSheet]:
    names = sorted(records.scores, key=lambda name: (not telling_words(name) & spoken, name in records.implied))
    with np.errstate(all="ignore"):
        # The queries of a run have no names that a post could use.
        is_quotable = records.size <= _MOST_STATED_RECORDS and not (records.is_saved and records.has_items)
        stated = _stated(records, names, spoken, most_facts) if is_quotable else None
        grouped = (
            _grouped(records, names[:_MOST_METRICS], spoken, most_facts)
            if records.size > 1 or records.has_items
            else None
        )
    return (sheet for sheet in (stated, grouped) if sheet and sheet.size)


def _stated(records: Records, names: list[str], spoken: frozenset[str], most_facts: int) -> FactSheet:
    sheet = FactSheet(records, identifying_axes(records), RECORDED, is_stated=True)
    own = [name for name in names if name not in records.implied][: most_facts // records.size]
    answers = {Asked(name, STATED): records.scores[name] for name in own}
    if not records.has_items and records.size * 40 < most_facts:
        scores = {name: MetricScores(records.scores[name]) for name in own[:30]}
        for top, bottom in ratios_for(records, scores, spoken):
            if telling_words(bottom) & {"n", "sum"} and scores[top].is_whole:
                answers[Asked(top, "ratio", bottom)] = records.scores[top] / records.scores[bottom]
    sheet.add(np.stack([axis.label.codes for axis in sheet.axes], 1), answers, np.ones(records.size, bool))
    return sheet


def _grouped(records: Records, names: list[str], spoken: frozenset[str], most_facts: int) -> FactSheet:
    sheet = FactSheet(records, grouping_axes(records, spoken), RECOMPUTED if records.has_items else RECORDED)
    summariser = _Summariser(records, names, spoken)
    sheet.binary = {name for name, one in summariser.scores.items() if one.is_binary}
    affordable = max(_LEAST_GROUPINGS, _WORK // (records.size * (len(names) + 2)))
    seen: set[bytes] = set()
    for tried, grouping in enumerate(groupings(sheet.axes, records)):
        if sheet.size > most_facts or len(seen) >= min(affordable, _MOST_GROUPINGS) or tried > 3 * affordable:
            break
        codes, first = partition([sheet.axes[at].label for at in grouping], records.size)
        if (same := first[codes].tobytes()) in seen or len(first) > min(
            _MOST_GROUPS, records.size - (not records.is_saved)
        ):
            continue
        seen.add(same)
        groups = np.zeros((len(first), len(sheet.axes)), np.intp)
        groups[:, grouping] = np.stack([sheet.axes[at].label.codes[first] for at in grouping], 1)
        is_plain = not any(sheet.axes[at].name in records.scores.keys() | records.classes.keys() for at in grouping)
        others = [axis for at, axis in enumerate(sheet.axes) if at not in grouping and axis.name not in records.scores]
        answers = summariser.answers(codes, [axis for axis in others if axis.varies][:4] if is_plain else None)
        own = tuple(f"{sheet.axes[at].name}=" for at in grouping)
        answers = {one: values for one, values in answers.items() if not f"{one.metric}=".startswith(own)}
        named = (groups[:, [at for at in grouping if at >= len(ORIGINS)]] > 0).all(axis=1)
        sheet.add(groups, answers, named & (np.bincount(codes) > (0 if records.has_items else 1)))
    return sheet


class _Summariser:
    def __init__(self, records: Records, names: list[str], spoken: frozenset[str]) -> None:
        self._records, self._spoken = records, spoken
        self.scores = {name: MetricScores(records.scores[name]) for name in names}
        self._summaries = summaries_for(spoken)
        self._ratios = ratios_for(records, self.scores, spoken) if records.has_items else []

    def answers(self, codes: Codes, others: list[Axis] | None) -> dict[Asked, Floats]:
        """`others` are the axes that a mean of means may be taken over; None for groups picked by their scores."""
        sizes = sizes_of(codes)
        grouped = {name: Grouped(scores, codes, sizes) for name, scores in self.scores.items()}
        found = {Asked("", COUNT): sizes}
        for (summary, detail), way in self._summaries.items():
            if others is not None or way.cost < 2:
                found |= {
                    Asked(name, summary, detail): way.compute(one)
                    for name, one in grouped.items()
                    if way.applies(one.scores) and not (way.cost > 2 and "=" in name)
                }
        if others is None:
            return found
        for top, bottom in self._ratios:
            found[Asked(top, "ratio", bottom)] = np.where(
                grouped[top].n == grouped[bottom].n, grouped[top].sum / grouped[bottom].sum, np.nan
            )
        for name, classes in self._records.classes.items():
            found |= {Asked(f"{name}.{one}", "mean"): values for one, values in of_classes(classes, codes, len(sizes))}
        for axis in others:
            found |= self._of_means(grouped, codes, axis)
        return found | self._of_items(grouped, codes)

    def _of_means(self, grouped: dict[str, Grouped], codes: Codes, axis: Axis) -> dict[Asked, Floats]:
        finer, first = partition([Label(codes, []), axis.label], len(codes))
        homes, found = codes[first], {}
        if len(first) == codes.max() + 1:
            return {}
        sizes, parts = sizes_of(finer), sizes_of(homes)
        found[Asked(axis.name, "distinct")] = np.where(parts > 1, parts, np.nan)
        for name, one in grouped.items() if len(first) < len(codes) else ():
            if "=" not in name and (len(grouped) < 12 or telling_words(name) & self._spoken):
                means = Grouped(MetricScores(Grouped(one.scores, finer, sizes).mean), homes, parts)
                differs = np.abs(means.mean - one.mean) > 1e-12 * np.abs(one.mean)
                if differs.any():
                    found[Asked(name, "average", axis.name)] = means.mean
                if self._spoken & {"sd", "spread"}:
                    found[Asked(name, "sd of means", axis.name)] = np.sqrt(means.squares / (means.n - 1))
                    found[Asked(name, "sd of means", f"{axis.name}, population")] = np.sqrt(means.squares / means.n)
        # Unlike a mean, an F1 of pooled seeds is not the mean of the seeds' own.
        for name, classes in self._records.classes.items() if is_repeat(axis.name) else ():
            for metric, values in of_classes(classes, finer, len(sizes)):
                found[Asked(f"{name}.{metric}", "average", axis.name)] = Grouped(
                    MetricScores(values), homes, parts
                ).mean
        return found

    def _of_items(self, grouped: dict[str, Grouped], codes: Codes) -> dict[Asked, Floats]:
        if not (ids := self._records.ids):
            return {}
        pairs, first = partition([Label(codes, []), ids], len(codes))
        if len(first) == len(codes):
            return {}
        found = {Asked("", "distinct"): sizes_of(codes[first])}
        for name, one in grouped.items():
            if one.scores.is_binary and "=" not in name:
                found |= {Asked(name, summary): values for summary, values in of_repeats(one, pairs, first)}
        return found


# Every fact of every sheet in flat arrays, to be looked up by its value or by its coordinates.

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
        self.sheets = [sheet for records in families for sheet in _sheets_of(records, spoken, most)]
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
