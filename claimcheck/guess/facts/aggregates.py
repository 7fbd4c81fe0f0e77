"""The summaries of scores for many groups at once. Each is declared once, with the words that ask for it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
from attrs import define

from claimcheck.core.estimates import Codes, Floats, critical_value
from claimcheck.core.units import usual_direction
from claimcheck.guess.facts.records import FILE, FOLDER, ORIGINS, PLACE, REPEAT, Label, Records
from claimcheck.guess.facts.words import telling_words

COUNT = "n"
# The unit of a measure that has none, and whose values lie between −1 and 1.
FRACTION = "fraction"
_MOST_RATIOS, _FEW_CLASSES = 40, 12


class Asked(NamedTuple):
    """What is summarised, and how. `detail` is a convention, a denominator or the label that is averaged over."""

    metric: str
    summary: str
    detail: str = ""


class MetricScores:
    """One metric's scores, with what is the same for every grouping."""

    def __init__(self, values: Floats) -> None:
        self.known = ~np.isnan(values)
        self.filled = np.where(self.known, values, 0)
        self.values = values
        self.is_binary = bool(((self.filled == 0) | (self.filled == 1)).all())
        self.is_whole = bool((self.filled == self.filled.round()).all())

    @cached_property
    def order(self) -> Codes:
        return np.argsort(self.values, kind="stable")[: int(self.known.sum())]


class Grouped:
    """One metric's scores under one grouping."""

    def __init__(self, scores: MetricScores, codes: Codes, sizes: Floats) -> None:
        self.scores, self.codes, self.sizes = scores, codes, sizes
        self.n = sizes if scores.known.all() else self.total(scores.known * 1.0)
        self.sum = np.where(self.n > 0, self.total(scores.filled), np.nan)
        self.mean = self.sum / self.n

    def total(self, values: Floats) -> Floats:
        return np.bincount(self.codes, values, len(self.sizes)).astype(np.float64)

    @cached_property
    def squares(self) -> Floats:
        residuals = np.where(self.scores.known, self.scores.filled - self.mean[self.codes], 0)
        return np.where(self.n > 1, self.total(residuals**2), np.nan)

    @cached_property
    def se(self) -> Floats:
        return np.sqrt(self.squares / (self.n - 1) / self.n)

    @cached_property
    def _sorted(self) -> Floats:
        order = self.scores.order
        by_group = np.argsort(self.codes[order].astype(np.uint16), kind="stable")
        return np.append(self.scores.values[order[by_group]], np.nan)

    def at(self, position: Floats) -> Floats:
        """The score at a position among each group's sorted ones, interpolated."""
        starts, position = np.cumsum(self.n) - self.n, np.clip(position, 0, np.maximum(self.n - 1, 0))
        low, high = (self._sorted[(starts + end(position)).astype(np.intp)] for end in (np.floor, np.ceil))
        return np.where(self.n > 0, low + (high - low) * (position % 1), np.nan)

    def wilson(self, side: int) -> Floats:
        z = critical_value(0.95)
        reach = z * np.sqrt(self.mean * (1 - self.mean) / self.n + z * z / (4 * self.n**2))
        return np.asarray((self.mean + z * z / (2 * self.n) + side * reach) / (1 + z * z / self.n))


class Summary(NamedTuple):
    words: str
    # How much less likely than a mean it is, as a logarithm, and the words of which the post must have one.
    cost: float
    asked_by: str
    compute: Callable[[Grouped], Floats]
    applies: Callable[[MetricScores], bool] = lambda scores: True


def _graded(scores: MetricScores) -> bool:
    return not scores.is_binary


def _binary(scores: MetricScores) -> bool:
    return scores.is_binary


def _has_gaps(scores: MetricScores) -> bool:
    return not scores.known.all()


_Z = critical_value(0.95)
SUMMARIES = {
    ("mean", ""): Summary("mean", 0, "", lambda g: g.mean),
    ("mean", "missing as zero"): Summary("mean", 2.5, "", lambda g: g.sum / g.sizes, _has_gaps),
    ("mean", "complement"): Summary("error|fail|wrong|miss", 3, "", lambda g: 1 - g.mean, _binary),
    ("sum", ""): Summary("sum|n", 1.5, "", lambda g: g.sum),
    ("sum", "complement"): Summary("error|fail|wrong|miss", 3.5, "", lambda g: g.n - g.sum, _binary),
    (COUNT, ""): Summary("n", 3, "", lambda g: np.where(g.n > 0, g.n, np.nan), _has_gaps),
    ("median", ""): Summary("median", 2.5, "", lambda g: g.at((g.n - 1) / 2), _graded),
    ("median", "higher"): Summary("median", 4, "median", lambda g: g.at(g.n // 2), _graded),
    ("median", "lower"): Summary("median", 5, "median", lambda g: g.at((g.n - 1) // 2), _graded),
    ("min", ""): Summary("min", 3.5, "min best worst range", lambda g: g.at(0 * g.n), _graded),
    ("max", ""): Summary("max", 3.5, "max best worst range", lambda g: g.at(g.n - 1), _graded),
    ("sd", ""): Summary("sd|spread", 3, "sd spread", lambda g: np.sqrt(g.squares / (g.n - 1))),
    ("sd", "population"): Summary("sd|spread", 3.5, "sd spread", lambda g: np.sqrt(g.squares / g.n)),
    ("se", ""): Summary("se|spread", 3.5, "se spread", lambda g: g.se),
    ("margin", ""): Summary("ci|spread", 3.5, "ci spread", lambda g: _Z * g.se),
    ("low", ""): Summary("ci low", 4, "ci", lambda g: g.mean - _Z * g.se),
    ("high", ""): Summary("ci high", 4, "ci", lambda g: g.mean + _Z * g.se),
    ("low", "wilson"): Summary("ci low|wilson low", 4, "ci wilson", lambda g: g.wilson(-1), _binary),
    ("high", "wilson"): Summary("ci high|wilson high", 4, "ci wilson", lambda g: g.wilson(1), _binary),
}
# Those that need more than one metric's scores, or than one grouping: their words and their cost.
OTHERS = {
    "ratio": ("per", 5.0),
    "average": ("mean|macro mean", 2.0),
    "sd of means": ("sd|spread", 3.5),
    "any": ("any|pass|best|union", 3.0),
    "every": ("every|pass|consistent", 4.0),
    "distinct": ("n", 1.0),
}
_POSITIONS: dict[str, Callable[[Floats, float], Floats]] = {
    "": lambda n, share: (n - 1) * share,
    "inverted_cdf": lambda n, share: np.ceil(n * share - 1e-9) - 1,
    "lower": lambda n, share: np.floor((n - 1) * share),
    "higher": lambda n, share: np.ceil((n - 1) * share),
    "nearest": lambda n, share: np.round((n - 1) * share),
    "index": lambda n, share: np.floor(n * share + 1e-9),
}


def _percentile(name: str, convention: str) -> Summary:
    position, share = _POSITIONS[convention], float(name[1:]) / 100
    return Summary(name, 4 if convention else 3, "", lambda g: g.at(position(g.n, share)), _graded)


def sizes_of(codes: Codes, groups: int = 0) -> Floats:
    return np.bincount(codes, minlength=groups).astype(np.float64)


def summaries_for(spoken: frozenset[str]) -> dict[tuple[str, str], Summary]:
    found = {key: one for key, one in SUMMARIES.items() if not one.asked_by or spoken & set(one.asked_by.split())}
    percentiles = sorted(word for word in spoken if re.fullmatch(r"p\d\d(?:\.\d+)?", word))
    return found | {(name, way): _percentile(name, way) for name in percentiles for way in _POSITIONS}


def ratios_for(records: Records, scores: dict[str, MetricScores], spoken: frozenset[str]) -> list[tuple[str, str]]:
    """Pairs of columns whose sums may be divided: anything by a count or a time, as in errors for each word."""
    amounts = [name for name, one in scores.items() if one.filled.min() >= 0 and one.filled.any()]
    pairs = [
        (top, bottom)
        for top, bottom in permutations(amounts[:30], 2)
        if (scores[bottom].is_whole or records.units.get(bottom)) and top not in records.implied and "=" not in bottom
    ]
    pairs.sort(key=lambda pair: -sum(bool(telling_words(name) & spoken) + scores[name].is_whole for name in pair))
    return pairs[:_MOST_RATIOS]


def of_repeats(grouped: Grouped, pairs: Codes, first: Codes) -> Iterator[tuple[str, Floats]]:
    """Where a group has each item several times: the share of its items that succeed once, and every time."""
    tries, wins = (np.bincount(pairs, one) for one in (grouped.scores.known * 1.0, grouped.scores.filled))
    homes, size = grouped.codes[first], len(grouped.sizes)
    items = np.bincount(homes, tries > 0, size)
    for name, holds in (("any", wins > 0), ("every", (wins == tries) & (tries > 0))):
        yield name, np.where(items < grouped.n, np.bincount(homes, holds, size) / items, np.nan)


def of_classes(classes: Label, codes: Codes, size: int) -> Iterator[tuple[str, Floats]]:
    """Precision, recall and F1: averaged over the classes, and of each one if they are few."""
    gold, predicted = np.split(classes.codes, 2)
    width = len(classes.values)
    if size * width > 1_000_000:
        return

    def tally(values: Codes, kept: np.typing.NDArray[np.bool_]) -> Floats:
        return sizes_of((codes * width + values)[kept], size * width).reshape(size, width)

    right, truly, said = (
        tally(gold, (gold == predicted) & (gold > 0)),
        tally(gold, gold > 0),
        tally(predicted, gold > 0),
    )
    for metric, shares in (("precision", right / said), ("recall", right / truly), ("f1", 2 * right / (said + truly))):
        shares = np.nan_to_num(shares)
        yield f"macro.{metric}", (shares * (truly > 0)).sum(axis=1) / (truly > 0).sum(axis=1)
        yield f"weighted.{metric}", (shares * truly).sum(axis=1) / truly.sum(axis=1)
        if (said[truly == 0] > 0).any():
            yield f"macro with stray answers.{metric}", shares.sum(axis=1) / (said + truly > 0).sum(axis=1)
        for code in np.flatnonzero(truly.any(axis=0)) if truly.any(axis=0).sum() <= _FEW_CLASSES else ():
            yield f"{classes.values[code]}.{metric}", np.where(truly[:, code] > 0, shares[:, code], np.nan)


# The ways in which records are told apart and grouped.

ITEM = "(item)"
MOST_AXES = 12
_MOST_GROUPS, _MOST_ALIASES = 300, 8


@define(eq=False)
class Axis:
    """A label, and for each of its values the texts that it goes by."""

    name: str
    label: Label
    texts: list[list[str]]
    is_setting: bool = False

    @property
    def varies(self) -> bool:
        return bool((self.label.codes != self.label.codes[0]).any())


def partition(labels: Sequence[Label], size: int) -> tuple[Codes, Codes]:
    """Each record's group, and each group's first record."""
    key = np.zeros(size, np.uint64)
    for label in labels:
        key = key * np.uint64(1_000_003) + label.codes.astype(np.uint64)
    _, first, codes = np.unique(key, return_index=True, return_inverse=True)
    return codes, first


def _axis(name: str, label: Label, records: Records) -> Axis:
    is_setting = name in records.settings
    spelled = {"true": name, "false": "false no without off"}
    texts = [[spelled.get(one.lower()) or (f"{name} {one}" if is_setting else one)] for one in label.values]
    return Axis(name, label, texts, is_setting)


def _lends_its_names(axes: list[Axis], label: Label) -> bool:
    """A label that follows from an axis is another name for its values. Returns whether it says no more than that."""
    for axis in sorted(axes, key=lambda one: (one.name != FILE, len(one.label.values))):
        own = np.zeros(len(axis.label.values), np.intp)
        own[axis.label.codes] = label.codes
        if (own[axis.label.codes] == label.codes).all() and not own[0]:
            for texts, code in zip(axis.texts, own.tolist(), strict=True):
                texts += [label.values[code]] if code and len(texts) < _MOST_ALIASES else []
            return len(set(own[1:].tolist())) in (1, len(own) - 1)
    return False


def _origin_axes(records: Records) -> list[Axis]:
    return [_axis(name, records.labels[name], records) for name in ORIGINS]


def identifying_axes(records: Records) -> list[Axis]:
    """As few axes as tell each record from the others."""
    axes = _origin_axes(records)
    names = [name for name in records.labels if name not in ORIGINS]
    names.sort(key=lambda name: (name in records.settings, name in records.scores, bool(usual_direction(name))))
    position = Label.of([str(at + 1) for at in range(records.size)])
    rest = [(ITEM, records.ids)] if records.ids else []
    groups = len(partition([one.label for one in axes], records.size)[1])
    for name, label in [*((name, records.labels[name]) for name in names), *rest, (ITEM, position)]:
        more = len(partition([*(one.label for one in axes), label], records.size)[1])
        if more > groups and (len(axes) < MOST_AXES - 1 or label is position):
            axes.append(_axis(name, label, records))
            groups = more
        elif name not in records.settings and name != ITEM:
            _lends_its_names(axes, label)
    return axes


def grouping_axes(records: Records, spoken: frozenset[str]) -> list[Axis]:
    """The axes that sort records into groups, those first whose values the post speaks of."""
    axes = _origin_axes(records)
    for name, label in records.labels.items():
        values = len(label.values) - 1
        if name in ORIGINS or (values > min(_MOST_GROUPS, records.size / 2) and name not in records.kept_apart):
            continue
        is_setting = name in records.settings
        if is_setting and (values < 2 or (not records.has_items and name in records.scores and usual_direction(name))):
            continue
        if is_setting or not _lends_its_names(axes, label) or name in records.kept_apart:
            axes.append(_axis(name, label, records))

    def interest(axis: Axis) -> float:
        said = [_share_spoken(texts, spoken) for texts in axis.texts[1:]]
        return (
            float(np.mean(said))
            - axis.is_setting * (0.6 if axis.name in records.scores else 0.2)
            + (axis.name in records.kept_apart)
        )

    return [*axes[: len(ORIGINS)], *sorted(axes[len(ORIGINS) :], key=interest, reverse=True)][:MOST_AXES]


def _share_spoken(texts: list[str], spoken: frozenset[str]) -> float:
    return max(len(words & spoken) / len(words) if (words := telling_words(text)) else 0.0 for text in texts)


def groupings(axes: list[Axis], records: Records) -> Iterator[tuple[int, ...]]:
    """Sets of axes to group by, the likeliest first. Each keeps the files apart, or says which of them it pools."""
    at = {axis.name: index for index, axis in enumerate(axes)}
    whole = [at[name] for name in ORIGINS] + [
        at[name] for name in sorted(records.kept_apart - set(ORIGINS)) if name in at
    ]
    free = [index for index in range(len(axes)) if index not in whole]
    pools: list[tuple[str, ...]] = [(), (REPEAT,), (REPEAT, FILE), (REPEAT, FOLDER), (REPEAT, FILE, FOLDER), (PLACE,)]
    bases = dict.fromkeys(
        tuple(one for one in whole if axes[one].name not in set(pool) - records.kept_apart or not axes[one].varies)
        for pool in pools
    )
    found = [
        (len(chosen) + 1.5 * pooled + 0.4 * sum(map(free.index, chosen)), (*base, *chosen))
        for pooled, base in enumerate(bases)
        for size in range(5)
        for chosen in combinations(free, size)
    ]
    return (grouping for _, grouping in sorted(found))
