"""Every figure of every sheet as a fact with names, to be looked up by those or by its value."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from attrs import frozen

from claimcheck.claims.results import RECOMPUTED, RECORDED
from claimcheck.core.estimates import Codes, Floats
from claimcheck.core.units import unit_in_name
from claimcheck.errors import shorten
from claimcheck.guess.facts.names import Name, Words, words_in
from claimcheck.guess.facts.records import FILE, ITEM, ORIGINS, PATH, PLACE, Records, is_repeat, is_system, merged
from claimcheck.guess.facts.sheets import AVERAGE, COUNT, DISTINCT, MOST_AXES, STATED, Asked, Axis, Sheet, sheets_of

# A fact has a name on each dimension: its sheet's axes, then three parts of its metric, its summary, and its sheet.
OUTER, INNER, METRIC, SUMMARY, SHEET = range(MOST_AXES, MOST_AXES + 5)
# The unit of a measure that has none, and whose values lie between −1 and 1.
FRACTION = "fraction"
_PHRASES = {STATED: "{0}", COUNT: "the count of {0}", DISTINCT: "the number of distinct {0}"}
_PHRASES[AVERAGE] = "the mean over {2} of the mean {0}"
_MOST_FACTS, _LEAST_FACTS, _ALL_FACTS, _CROWD = 150_000, 4_000, 1_200_000, 24


class Measure(NamedTuple):
    asked: Asked
    unit: str
    # The worth of the last digit that the file gives; 0 for what is recomputed.
    step: float


@frozen(eq=False, slots=False)
class Fact:
    sheet: Sheet
    records: Records
    measure: Measure
    asked: Asked
    names: tuple[Name, ...]
    value: float

    @property
    def basis(self) -> str:
        return RECOMPUTED if self.records.has_items and not self.sheet.is_stated else RECORDED

    @cached_property
    def group(self) -> dict[Axis, Name]:
        """The axes that it selects by."""
        return {axis: name for axis, name in zip(self.sheet.axes, self.names, strict=False) if name.value}

    @cached_property
    def words(self) -> Words:
        return words_in(self.names)

    @cached_property
    def picked(self) -> dict[Name, str]:
        """Its names that have rivals, each with its axis."""
        return {name: axis.name for axis, name in self.group.items() if axis.varies}

    @property
    def systems(self) -> list[Name]:
        return [name for name, axis in self.picked.items() if is_system(axis)]

    @property
    def subgroups(self) -> list[Name]:
        """The names that pick a part of a system's records, such as a seed. The test split goes without saying."""
        parts = (name for name, axis in self.picked.items() if is_repeat(axis) or (name.cost and not is_system(axis)))
        return [name for name in parts if name.value != "test"]

    @property
    def rare_names(self) -> list[Name]:
        """What nobody means without saying so: a subgroup or its share, an extreme, a stated figure, one of a crowd."""
        is_rare = {SUMMARY: self.asked.summary in ("min", "max"), METRIC: "=" in self.asked.metric}
        rare = [self.names[at] for at, holds in (is_rare | {SHEET: self.basis == RECORDED}).items() if holds]
        return [*self.subgroups, *rare, *(name for axis, name in self.group.items() if len(axis.values) > _CROWD)]

    @cached_property
    def rows(self) -> Codes:
        """Which of its sheet's records it is about."""
        matches = (axis.codes == axis.values.index(name.value) for axis, name in self.group.items())
        return np.flatnonzero(np.all([np.ones(self.records.size, bool), *matches], axis=0))

    @cached_property
    def files(self) -> list[str]:
        return list(dict.fromkeys(self.records.labels[PATH][row] for row in self.rows.tolist()))

    @cached_property
    def pooled(self) -> set[str]:
        """The labels in which its records differ."""
        return {axis.name for axis in self.sheet.axes if axis.name != ITEM and np.ptp(axis.codes[self.rows])}

    @property
    def scores(self) -> Floats:
        scores = self.records.scores.get(self.asked.metric)
        return np.zeros(len(self.rows)) if scores is None else scores[self.rows]

    @property
    def n(self) -> int | None:
        return None if self.sheet.is_stated else int((~np.isnan(self.scores)).sum())

    @property
    def system(self) -> str:
        """The labels that select it, or else its file's name."""
        labels = [name.value for axis, name in self.group.items() if axis.name not in ORIGINS]
        return " ".join(labels) or self.names[ORIGINS.index(FILE)].value or "all"

    def described(self) -> str:
        (metric, summary, detail), n = self.asked, self.n
        what = _PHRASES.get(summary, "the {1} of {0}" + " ({2})" * bool(detail))
        own = {axis.name: name.value for axis, name in self.group.items()}
        where = [re.sub(r"^key .*?=|[()](?=\w*\)?=)", "", f"{key}={own[key]}") for key in own if key not in ORIGINS]
        labels = ", ".join(map(shorten, [*where, *([f"at {own[PLACE]}"] if PLACE in own else [])]))
        missing = f", and {len(self.rows) - n:,} with no score" if n and n < len(self.rows) else ""
        counted = "" if n is None else f" (n={n:,}{missing})"
        return what.format(metric or "items", summary, detail) + f" for {labels}" * bool(labels) + counted


class Facts:
    """`table` has a row for each fact, with the numbers of its names. Name 0 fills the axes that a sheet lacks."""

    def __init__(self, tables: Sequence[Records], spoken: Words) -> None:
        families = merged(tables)
        most = min(_MOST_FACTS, max(_LEAST_FACTS, _ALL_FACTS // max(1, len(families))))
        self.names, self.measures = [Name(0, (None, 0), "", ())], list[tuple[Sheet, Measure]]()
        self._numbers: dict[object, int] = {}
        sheets = [sheet for records in families for sheet in sheets_of(records, spoken, most)]
        ends = [0, *accumulate(sum(int(np.isfinite(values).sum()) for *_, values in sheet.parts) for sheet in sheets)]
        self.rows = {sheet: range(*span) for sheet, span in zip(sheets, pairwise(ends), strict=True)}
        # By columns, since facts are searched by one name after another. The last is each fact's measure.
        self._columns, self.values = np.zeros((SHEET + 2, ends[-1]), np.int32), np.zeros(ends[-1])
        for sheet in sheets:
            self._add(sheet)
        self.table, self.measure_of, self.fact = self._columns[:-1].T, self._columns[-1], cache(self._fact)

    def _name(self, sheet: Sheet, at: int, value: str, texts: Iterable[str] = (), cost: float = 0.0) -> int:
        number = self._numbers.setdefault((sheet, at, value), len(self.names))
        if number == len(self.names):
            self.names.append(Name(number, (None if at == SHEET else sheet, at), value, tuple(texts), cost))
        return number

    def _add(self, sheet: Sheet) -> None:
        largest: dict[Asked, float] = {}
        for _, questions, values in sheet.parts:
            for asked, size in zip(questions, np.fmax.reduce(np.abs(values), 1, initial=0).tolist(), strict=True):
                largest[asked] = max(size, largest.get(asked, 0))
        ends = {asked: [*self._names_of(sheet, asked), at] for at, asked in enumerate(largest, len(self.measures))}
        self.measures += ((sheet, _measure(sheet.records, asked, size)) for asked, size in largest.items())
        numbers, end = [np.array(self._names_on(sheet, at)) for at in range(len(sheet.axes))], self.rows[sheet].start
        for groups, questions, values in sheet.parts:
            sizes = (known := np.isfinite(values)).sum(axis=1)
            span, group = slice(end, end := end + int(sizes.sum())), known.nonzero()[1]
            for at, own in enumerate(numbers):
                self._columns[at, span] = own[groups[:, at]][group] if groups[:, at].any() else own[0]
            self._columns[OUTER:, span] = np.array([ends[asked] for asked in questions], np.int32).T.repeat(sizes, 1)
            self.values[span] = values[known]

    def _names_on(self, sheet: Sheet, at: int) -> list[int]:
        """A post seldom pools files, and more often takes all groups together than picks one."""
        axis = sheet.axes[at]
        is_picked = axis.name not in ORIGINS and not sheet.is_stated
        cost = is_picked * (math.log(len(axis.values)) + (3 if axis.name in sheet.records.scores else 1))
        pooling = 0 if is_picked or not axis.codes.all() else 1.5 if axis.varies else math.inf
        own = (self._name(sheet, at, *pair, cost) for pair in zip(axis.values[1:], axis.texts[1:], strict=True))
        return [self._name(sheet, at, "", (), pooling), *own]

    def _names_of(self, sheet: Sheet, asked: Asked) -> Iterator[int]:
        *outer, last = re.split(r"\.(?!(?<=\d\.)\d)|(?<=\w)=", asked.metric or COUNT)
        for at, part in ((OUTER, "".join(outer[:1])), (INNER, ".".join(outer[1:])), (METRIC, last)):
            yield self._name(sheet, at, part, [part] * bool(part), 2 * ("=" in asked.metric))
        texts, cost = {AVERAGE: ("mean|macro mean", 2.0), DISTINCT: ("n", 2.0)}.get(asked.summary, ("", 0.0))
        if asked.metric and (summary := sheet.summaries.get((asked.summary, asked.detail))):
            texts, cost = summary.texts, summary.cost
        yield self._name(sheet, SUMMARY, f"{asked.summary} {asked.detail}", filter(None, texts.split("|")), cost)
        # Posts seldom quote one item, or average a summary's lines.
        yield self._name(sheet, SHEET, "", (), 3 * (sheet.is_stated == sheet.records.has_items) + sheet.is_stated)

    def _fact(self, row: int) -> Fact:
        sheet, measure = self.measures[self.measure_of[row]]
        names = tuple(self.names[number] for number in self.table[row].tolist())
        return Fact(sheet, sheet.records, measure, measure.asked, names, float(self.values[row]))

    def having(self, sheet: Sheet, names: Iterable[Name | None]) -> Codes:
        span, kept = slice(self.rows[sheet].start, self.rows[sheet].stop), np.ones(len(self.rows[sheet]), bool)
        for name in (name for name in names if name and name.number):
            kept &= self.table[span, name.dimension[1]] == name.number
        return np.asarray(np.flatnonzero(kept) + span.start)

    def like(self, fact: Fact, changes: Mapping[int, Name | None]) -> list[Fact]:
        """The facts with this one's names but for these changes. None stands for any name."""
        names = (changes.get(at, fact.names[at]) for at in range(SHEET))
        return list(map(self.fact, self.having(fact.sheet, names).tolist()))

    @cached_property
    def by_value(self) -> dict[str, tuple[Floats, Codes]]:
        """For each unit, its facts' values in order, and those facts' rows."""
        order, units = np.argsort(self.values), np.array([measure.unit for _, measure in self.measures])
        kept = {unit: order[(units == unit)[self.measure_of[order]]] for unit in sorted(set(units.tolist()))}
        return {unit: (self.values[rows], rows) for unit, rows in kept.items()}


def _measure(records: Records, asked: Asked, largest: float) -> Measure:
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", asked.metric.rpartition(".")[2])
    unit = (asked.metric in records.metrics and records.metrics[asked.metric].unit) or unit_in_name(words) or ""
    scores = records.scores[asked.metric] if asked.summary in (STATED, "sum") else np.zeros(0)
    known = set(scores[np.isfinite(scores)][:500].tolist())
    if asked.summary in (COUNT, DISTINCT) or (asked.summary == "sum" and known <= {0, 1}):
        unit = COUNT
    elif not unit and asked.summary != "sum" and largest <= 1:
        unit = FRACTION
    places = next((places for places in range(9) if all(round(score, places) == score for score in known)), 0)
    return Measure(asked, unit, 10.0**-places if places and asked.summary == STATED else 0.0)
