"""A figure in words: what it is, and which file it is from."""

from functools import lru_cache

import numpy as np
from attrs import frozen

from claimcheck.core.figures import STATISTICS
from claimcheck.errors import listing, shorten
from claimcheck.guess.facts.aggregates import COUNT, MOST_AXES, Asked
from claimcheck.guess.facts.facts import STATED, Facts
from claimcheck.guess.facts.records import FILE, ORIGINS, PLACE
from claimcheck.guess.match.slots import OPERATIONS, Figure

_PHRASES = {
    STATED: "{metric}",
    COUNT: "the count of {metric}",
    "distinct": "the number of distinct {metric}",
    "ratio": "{metric} / {detail}",
    "average": "the mean over {detail} of the mean {metric}",
    "sd of means": "the deviation over {detail} of the mean {metric}",
    "any": "the share of items with {metric} in any try",
    "every": "the share of items with {metric} in every try",
    "low": "the lower end of the interval of {metric}",
    "high": "the upper end of the interval of {metric}",
}


@frozen
class About:
    files: tuple[str, ...]
    # The system or group: the labels that select it, or else its file's name.
    name: str
    where: str
    metric: str
    what: str
    n: int | None
    missing: int


def _phrase(asked: Asked) -> str:
    if asked.summary in _PHRASES and (asked.summary in ("ratio", "average", "sd of means") or not asked.detail):
        return _PHRASES[asked.summary].format(metric=asked.metric or "items", detail=asked.detail)
    return f"the {asked.summary} of {asked.metric}" + (f" ({asked.detail})" if asked.detail else "")


@lru_cache(maxsize=4096)
def about(facts: Facts, fact: int) -> About:
    sheet, rows, asked = facts.sheet(fact), facts.rows_of(fact), facts.measures[facts.measure[fact]].asked
    records = sheet.records
    own = [facts.coordinates[at] for at in facts.coordinates_of(fact)[:MOST_AXES] if at]
    labels = [one for one in own if one.axis not in ORIGINS]
    files = tuple(records.files.values[code] for code in np.unique(records.files.codes[rows]).tolist())
    where = [one.value if one.axis.startswith("key ") else f"{one.axis.strip('()')}={one.value}" for one in labels]
    place = [f"at {one.value}" for one in own if one.axis == PLACE]
    stem = [one.value for one in own if one.axis == FILE]
    missing = int(np.isnan(records.scores[asked.metric][rows]).sum()) if asked.metric in records.scores else 0
    return About(
        files,
        " ".join([one.value for one in labels] or stem or ["all"]),
        ", ".join(map(shorten, [*where, *place])),
        asked.metric or COUNT,
        _phrase(asked),
        None if sheet.is_stated else int(rows.sum()) - missing,
        missing,
    )


def describe(facts: Facts, figure: Figure, with_file: bool = True) -> str:
    if figure.operation:
        names = [_operand(facts, one) for one in figure.operands]
        if figure.operation not in OPERATIONS:
            method = "" if figure.method == "normal" else f", by {figure.method}"
            return f"{STATISTICS[figure.operation].formula}{method}, with b = {names[1]} and a = {names[0]}"
        formula = OPERATIONS[figure.operation].formula.format(*names, all=listing(names, 6))
        files = listing(dict.fromkeys(file for fact in figure.facts for file in about(facts, fact).files), 2)
        return (
            formula + (f", {figure.note}" if figure.note else "") + (f", from {files}" if files and with_file else "")
        )
    if figure.fact is None:
        assert figure.source  # a figure is a fact, arithmetic, or a number of the post
        labels = " / ".join(filter(None, figure.source.labels[:2])) if figure.source.in_table else ""
        return f"{figure.source.printed.text} at line {figure.source.number.line}" + (
            f" ({shorten(labels)})" if labels else ""
        )
    own = about(facts, figure.fact)
    counted = (
        "" if own.n is None else f" (n={own.n:,}" + (f", and {own.missing:,} with no score)" if own.missing else ")")
    )
    return (
        own.what
        + (f" for {own.where}" if own.where else "")
        + counted
        + (f" in {listing(own.files, 2)}" if with_file else "")
    )


def _operand(facts: Facts, figure: Figure) -> str:
    if figure.source and figure.fact is None:
        return f"{figure.value:.6g} (line {figure.source.number.line})"
    if figure.fact is not None:
        own = about(facts, figure.fact)
        return f"{figure.value:.6g} ({own.metric} of {shorten(own.name, 40)})"
    return f"{figure.value:.6g} ({describe(facts, figure)})"
