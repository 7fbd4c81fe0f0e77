"""Records to sheets of figures: the numbers as the files state them, and their summaries for each group."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np
from attrs import define, field

from claimcheck.core.estimates import Codes, Column, Floats, Grouped
from claimcheck.core.units import usual_direction
from claimcheck.guess.facts.names import Words, telling_words
from claimcheck.guess.facts.records import FILE, FOLDER, ITEM, ORIGINS, PATH, PLACE, REPEAT, Records, is_repeat

STATED, COUNT, DISTINCT, AVERAGE = "stated", "n", "distinct", "average"
MOST_AXES, _FEW_METRICS, _FEW_CLASSES, _MOST_CLASSES, _FEW_SCORES = 12, 8, 12, 200, 10


class Asked(NamedTuple):
    """What is summarised, and how. `detail` is a convention, or the label that is averaged over."""

    metric: str
    summary: str
    detail: str = ""


class Summary(NamedTuple):
    # Its names, and how much less likely than a mean it is, as a logarithm.
    texts: str
    cost: float
    # The words of which the post must have one, and the kind of column that has such a summary.
    asked_by: str
    kind: str
    compute: Callable[[Grouped], Floats]


_SUMMARIES = {
    ("mean", ""): Summary("mean", 0, "", "", lambda g: g.mean),
    ("mean", "missing as zero"): Summary("mean", 2.5, "", "gaps", lambda g: g.sum / np.bincount(g.codes)),
    ("sum", ""): Summary("sum|n", 1.5, "", "", lambda g: g.sum),
    (COUNT, ""): Summary("n", 3, "", "gaps", lambda g: np.where(g.n > 0, g.n, np.nan)),
    ("min", ""): Summary("min", 3.5, "min", "graded", lambda g: g.at(0 * g.n)),
    ("max", ""): Summary("max", 3.5, "max", "graded", lambda g: g.at(g.n - 1)),
    ("sd", ""): Summary("sd|spread", 3, "sd spread", "", lambda g: np.sqrt(g.squares / (g.n - 1))),
    ("sd", "population"): Summary("sd|spread", 3.5, "sd spread", "", lambda g: np.sqrt(g.squares / g.n)),
    ("se", ""): Summary("se|spread", 3.5, "se spread", "", lambda g: np.sqrt(g.squares / (g.n - 1) / g.n)),
}
# The conventions for a percentile: its position among n sorted scores.
_POSITIONS: dict[str, Callable[[Floats, float], Floats]] = {
    "": lambda n, share: (n - 1) * share,
    "inverted_cdf": lambda n, share: np.ceil(n * share - 1e-9) - 1,
    "lower": lambda n, share: np.floor((n - 1) * share),
    "higher": lambda n, share: np.ceil((n - 1) * share),
    "nearest": lambda n, share: np.round((n - 1) * share),
    "index": lambda n, share: np.floor(n * share + 1e-9),
}


def _percentile(name: str, convention: str) -> Summary:
    position, share = _POSITIONS[convention], 0.5 if name == "median" else float(name[1:]) / 100
    # Of a few scores, some percentile by some convention is each one of them.
    least, cost = _FEW_SCORES * bool(convention or share != 0.5), 4 if convention else 2.5
    return Summary(name, cost, "", "graded", lambda g: np.where(g.n < least, np.nan, g.at(position(g.n, share))))


def _summaries_for(spoken: Words) -> dict[tuple[str, str], Summary]:
    found = {key: one for key, one in _SUMMARIES.items() if not one.asked_by or spoken & set(one.asked_by.split())}
    percentiles = sorted(filter(re.compile(r"median|p\d\d(?:\.\d+)?").fullmatch, spoken))
    return found | {(name, way): _percentile(name, way) for name in percentiles for way in _POSITIONS}


def _partition(labels: Sequence[Codes]) -> tuple[Codes, Codes]:
    """Each record's group, and each group's first record."""
    key = np.zeros(len(labels[0]), np.uint64)
    for codes in labels:
        key = key * np.uint64(1_000_003) + codes.astype(np.uint64)
    _, first, groups = np.unique(key, return_index=True, return_inverse=True)
    return groups, first


class _Summariser:
    def __init__(self, records: Records, names: list[str], spoken: frozenset[str]) -> None:
        self._columns = {name: Column(records.scores[name]) for name in names}
        self.summaries, self._has_items = _summaries_for(spoken), records.has_items
        # Of many metrics, only those that the post has a word of get the rarer summaries.
        own = [name for name in names if "=" not in name]
        self._spoken_of = {name for name in own if len(own) <= _FEW_METRICS or telling_words(name) & spoken}
        # As objects, since an array of text gives every answer the room of the longest.
        answers = {name: np.array(pairs, object) for name, pairs in records.answers.items()}
        self._classes = {name: np.unique(pairs, return_inverse=True) for name, pairs in answers.items()}

    def answers(self, codes: Codes, others: dict[str, Codes]) -> Iterator[tuple[Asked, Floats]]:
        """`others` are the labels that a mean of means may be taken over."""
        yield Asked("", COUNT), np.bincount(codes).astype(np.float64)
        groups = {name: Grouped(column, codes) for name, column in self._columns.items()}
        for (name, grouped), (key, summary) in product(groups.items(), self.summaries.items()):
            if summary.kind in grouped.column.kinds and (summary.cost < 2 or name in self._spoken_of):
                yield Asked(name, *key), summary.compute(grouped)
        yield from ((Asked(name, "mean"), values) for name, values in self._of_classes(codes))
        for label, own in others.items() if self._has_items else ():
            finer, first = _partition([codes, own])
            yield Asked(label, DISTINCT), np.where((parts := np.bincount(codes[first])) > 1, parts, np.nan)
            # Only groups of unequal size have another mean of means. An F1 always has.
            averaged = () if label == ITEM or not np.ptp(np.bincount(finer)) else self._spoken_of
            means = {name: Grouped(self._columns[name], finer).mean for name in groups if name in averaged}
            for name, values in (means | dict(self._of_classes(finer) if is_repeat(label) else ())).items():
                yield Asked(name, AVERAGE, label), Grouped(Column(values), codes[first]).mean

    def _of_classes(self, codes: Codes) -> Iterator[tuple[str, Floats]]:
        """Precision, recall and F1 of each column of predictions: averaged, and of each class if they are few."""
        for column, (classes, answers) in self._classes.items():
            if (width := len(classes)) > min(_MOST_CLASSES, len(codes) // 2 + 1):
                continue
            (gold, said), size = answers.reshape(-1, 2).T, (codes.max() + 1) * width
            counted, homes = (classes != "")[gold], codes * width
            tallies = ((gold, counted & (gold == said)), (gold, counted), (said, counted))
            right, true, given = (np.bincount(homes + own, kept, size).reshape(-1, width) for own, kept in tallies)
            metrics = {"precision": right / given, "recall": right / true, "f1": 2 * right / (given + true)}
            for name, shares in metrics.items():
                shares = np.where(true > 0, np.nan_to_num(shares), np.nan)
                yield f"{column}.macro.{name}", np.nansum(shares, axis=1) / (true > 0).sum(axis=1)
                yield f"{column}.weighted.{name}", np.nansum(shares * true, axis=1) / true.sum(axis=1)
                for at in range(width) if width <= _FEW_CLASSES else ():
                    yield f"{column}.{classes[at]}.{name}", shares[:, at]


_MOST_STATED, _MOST_METRICS, _MOST_VALUES, _MOST_GROUPS, _MOST_ALIASES = 5000, 100, 300, 3000, 8
# Scores times groupings. Past it, only the likeliest groupings are tried, so that time grows in step with the files.
_WORK, _LEAST_GROUPINGS, _MOST_GROUPINGS = 6_000_000, 10, 20
_POOLS: tuple[set[str], ...] = (set(), {REPEAT}, {REPEAT, FILE}, {REPEAT, FOLDER}, {REPEAT, FILE, FOLDER}, {PLACE})


class Axis:
    """A label that tells records apart. Code 0 is no value, and each value has the texts that it goes by."""

    def __init__(self, name: str, cells: Sequence[str]) -> None:
        known = {value: code for code, value in enumerate(dict.fromkeys(["", *cells]))}
        self.name, self.values, self.codes = name, list(known), np.fromiter(map(known.__getitem__, cells), np.intp)
        self.varies = bool(np.ptp(self.codes))
        self.is_setting = all(re.fullmatch(r"(?i)[-+\d.e]*|true|false", value) for value in self.values)

    @cached_property
    def texts(self) -> list[list[str]]:
        if self.name == ITEM:  # the 10 of "nDCG@10" is neither the query 10 nor Task/10
            return [[] if re.search(r"(?<!\d)\d{1,3}$", value) else [value] for value in self.values]
        # "Rerank" picks the records where that is true, but "accuracy" does not.
        spelled = {"true": "true" if usual_direction(self.name) else self.name, "false": "false no without off"}
        return [[spelled.get(value.lower(), f"{self.name} " * self.is_setting + value)] for value in self.values]


@define(eq=False)
class Sheet:
    """Groups of records against what is asked of them. A group is a code on each axis, 0 where it takes them all."""

    records: Records
    axes: list[Axis]
    is_stated: bool
    summaries: dict[tuple[str, str], Summary] = field(factory=dict)
    # Groups, what is asked, and the answers: a row for each question, and a column for each group.
    parts: list[tuple[Codes, list[Asked], Floats]] = field(factory=list)

    def add(self, groups: Codes, answers: dict[Asked, Floats]) -> None:
        self.parts += [(groups, list(answers), np.array(list(answers.values()), np.float64))] if answers else []


def sheets_of(records: Records, spoken: Words, most: int) -> list[Sheet]:
    """Each has about `most` figures at most. The metrics and the groups that the post speaks of come first."""
    implied, sheets = {name for name, metric in records.metrics.items() if metric.is_implied}, []
    names = sorted(records.scores, key=lambda name: (not telling_words(name) & spoken, name in implied))
    # The queries of a run have no names that a post could use.
    if records.size <= _MOST_STATED and not (records.is_saved and records.has_items):
        sheets.append(sheet := Sheet(records, _identifying_axes(records), is_stated=True))
        own = [name for name in names if name not in implied][: most // records.size]
        groups = np.stack([axis.codes for axis in sheet.axes], 1)
        sheet.add(groups, {Asked(name, STATED): records.scores[name] for name in own})
    if records.has_items or (records.size > 1 and not records.is_saved):
        with np.errstate(all="ignore"):
            sheets.append(_grouped(records, names[:_MOST_METRICS], spoken, most))
    return [sheet for sheet in sheets if sheet.parts]


def _axes(records: Records) -> tuple[list[Axis], list[Axis]]:
    """Those of the files' paths, and the others."""
    axes = [Axis(name, cells) for name, cells in records.labels.items() if name != PATH]
    return axes[: len(ORIGINS)], axes[len(ORIGINS) :]


def _lends_its_names(axes: list[Axis], label: Axis) -> bool:
    """A label that follows from an axis is another name for its values. Returns whether it says no more than that."""
    for axis in sorted(axes, key=lambda axis: (axis.name != FILE, len(axis.values))):
        own = np.zeros(len(axis.values), np.intp)
        own[axis.codes] = label.codes
        if (own[axis.codes] == label.codes).all() and not own[0]:
            for texts, code in zip(axis.texts, own.tolist(), strict=True):
                texts += [label.values[code]] if code and len(texts) < _MOST_ALIASES else []
            return len(set(own[1:].tolist())) in (1, len(own) - 1)
    return False


def _identifying_axes(records: Records) -> list[Axis]:
    """As few axes as tell each record from the others."""
    axes, labels = _axes(records)
    labels.sort(key=lambda axis: (axis.is_setting, axis.name in records.scores, bool(usual_direction(axis.name))))
    groups = len(_partition([axis.codes for axis in axes])[1])
    for label in [*labels, position := Axis(ITEM, [str(at + 1) for at in range(records.size)])]:
        more = len(_partition([axis.codes for axis in (*axes, label)])[1]) if groups < records.size else groups
        if more > groups and (len(axes) < MOST_AXES - 1 or label is position):
            axes, groups = [*axes, label], more
        elif not label.is_setting:
            _lends_its_names(axes, label)
    return axes


def _grouping_axes(records: Records, spoken: Words) -> list[Axis]:
    axes, labels = _axes(records)
    for label in labels:
        most = 0 if label.name == ITEM and records.is_saved else min(_MOST_VALUES, records.size / 2)
        is_result = label.name in records.scores and not records.has_items and usual_direction(label.name)
        if len(label.values) - 1 <= most or label.name in records.kept_apart:
            is_idle = is_result or not label.varies if label.is_setting else _lends_its_names(axes, label)
            axes += [label] if label.name in records.kept_apart or not is_idle else []

    def interest(axis: Axis) -> float:
        words = [telling_words(value) for value in axis.values[1:]]
        said = sum(len(own & spoken) / len(own) for own in words if own) / max(1, len(words))
        return said - 0.3 * axis.is_setting - 0.4 * (axis.name in records.scores) + (axis.name in records.kept_apart)

    return [*axes[: len(ORIGINS)], *sorted(axes[len(ORIGINS) :], key=interest, reverse=True)][:MOST_AXES]


def _groupings(axes: list[Axis], kept_apart: set[str]) -> Iterator[tuple[int, ...]]:
    """Sets of axes to group by, the likeliest first. Each keeps the files apart, or says which of them it pools."""
    whole = [at for at, axis in enumerate(axes) if axis.name in (*ORIGINS, *kept_apart)]
    free, poolable = [at for at in range(len(axes)) if at not in whole], {one.name for one in axes if one.varies}
    bases = (tuple(at for at in whole if axes[at].name not in (pool & poolable) - kept_apart) for pool in _POOLS)
    found = [
        (len(chosen) + 1.5 * pooled + 0.4 * sum(map(free.index, chosen)), (*base, *chosen))
        for pooled, base in enumerate(dict.fromkeys(bases))
        for size in range(4)
        for chosen in combinations(free, size)
    ]
    return (grouping for _, grouping in sorted(found))


def _grouped(records: Records, names: list[str], spoken: Words, most: int) -> Sheet:
    summariser, seen = _Summariser(records, names, spoken), set[bytes]()
    sheet = Sheet(records, axes := _grouping_axes(records, spoken), is_stated=False, summaries=summariser.summaries)
    affordable = min(_MOST_GROUPINGS, max(_LEAST_GROUPINGS, _WORK // (records.size * (len(names) + 2))))
    for grouping in islice(_groupings(axes, records.kept_apart), 3 * affordable):
        if sum(values.size for *_, values in sheet.parts) > most or len(seen) >= affordable:
            break
        codes, first = _partition([axes[at].codes for at in grouping])
        if first[codes].tobytes() in seen or len(first) > min(_MOST_GROUPS, records.size - (not records.is_saved)):
            continue
        seen.add(first[codes].tobytes())
        groups = np.zeros((len(first), len(axes)), np.intp)
        groups[:, grouping] = np.stack([axes[at].codes[first] for at in grouping], 1)
        kept = (groups[:, [at for at in grouping if at >= len(ORIGINS)]] > 0).all(axis=1)
        kept &= np.bincount(codes) > (0 if records.has_items else 1)
        others = [axis for at, axis in enumerate(axes) if at not in grouping and axis.varies and axis.name not in names]
        answers = summariser.answers(codes, {axis.name: axis.codes for axis in others[:4]})
        own = tuple(f"{axes[at].name}=" for at in grouping)
        sheet.add(groups[kept], {asked: one[kept] for asked, one in answers if not f"{asked.metric}=".startswith(own)})
    return sheet
