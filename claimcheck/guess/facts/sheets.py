"""Records to sheets of facts: the numbers as the files state them, and those that follow for each group."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from attrs import define, field

from claimcheck.claims.results import RECOMPUTED, RECORDED
from claimcheck.core.estimates import Codes, Floats
from claimcheck.guess.facts.axes import Axis, grouping_axes, groupings, identifying_axes, partition
from claimcheck.guess.facts.records import ORIGINS, Label, Records, is_repeat
from claimcheck.guess.facts.summaries import (
    COUNT,
    Asked,
    Grouped,
    MetricScores,
    of_classes,
    of_repeats,
    ratios_for,
    sizes_of,
    summaries_for,
)
from claimcheck.guess.facts.words import telling_words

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


def sheets_of(records: Records, spoken: frozenset[str], most_facts: int) -> Iterator[FactSheet]:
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
