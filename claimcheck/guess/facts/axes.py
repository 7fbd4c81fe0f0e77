"""The ways in which records are told apart and grouped."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from attrs import define

from claimcheck.core.estimates import Codes
from claimcheck.core.metrics import usual_direction
from claimcheck.guess.facts.records import FILE, FOLDER, ORIGINS, PLACE, REPEAT, Label, Records
from claimcheck.guess.facts.words import telling_words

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
