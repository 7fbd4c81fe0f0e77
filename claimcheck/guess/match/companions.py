"""What is printed beside a score or a comparison and goes with it: a count, a spread, an interval, a p-value."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from claimcheck.claims.results import RECOMPUTED
from claimcheck.core.estimates import Floats
from claimcheck.core.figures import Figures
from claimcheck.core.samples import Reading, Sample
from claimcheck.errors import ClaimcheckError
from claimcheck.guess.facts.aggregates import COUNT, FRACTION
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.odds import FactIndex
from claimcheck.guess.match.slots import Figure, figure_of

# What is printed beside a score and goes with it: its count, its sum, its spread or its interval.

# For each cue, the summaries that it may mean.
MEANT_BY = {
    "sum": ("sum",),
    "n": (COUNT, "distinct", "sum"),
    "se": ("se",),
    "sd": ("sd", "sd of means"),
    "spread": ("sd", "se", "margin", "sd of means"),
    "low": ("low",),
    "high": ("high",),
}


def companions(index: FactIndex, score: Figure, cues: frozenset[str]) -> Iterator[tuple[float, str, Figure]]:
    """Each figure of the score's own items that the cues may mean: its odds, its kind, and the figure."""
    facts, cue = index.facts, next((one for one in MEANT_BY if one in cues), None)
    if score.fact is None or cue is None or facts.sheet(score.fact).is_stated:
        return
    number, metric = (
        facts.sheet_of_measure[facts.measure[score.fact]],
        facts.measures[facts.measure[score.fact]].asked.metric,
    )
    meant = ("margin",) if cue == "spread" and "ci" in cues else MEANT_BY[cue]
    measures = [
        at
        for at in range(*facts.measure_starts[number : number + 2])
        if (asked := facts.measures[at].asked).summary in meant and asked.metric in (metric, "")
    ]
    for fact in facts.crossing(facts.group[[score.fact]], np.array(measures, np.intp)).tolist():
        asked = facts.measures[facts.measure[fact]].asked
        odds = -0.7 * meant.index(asked.summary) - 1.5 * bool(asked.detail)
        yield odds, f"{asked.summary} {asked.detail} {bool(asked.metric)}", figure_of(facts, fact)


# Intervals, p-values and wins of two facts whose items pair, computed as `verify` computes them.

CORRECTED = "with Holm's correction"
# For each cue of a slot, the keys that it may be and the methods that may have given them.
ASKED_BY = {
    "pvalue": (("p",), ("normal", "t", "mcnemar", "wilcoxon")),
    "low": (("low",), ("normal", "t")),
    "high": (("high",), ("normal", "t")),
    "spread": (("margin", "se", "sd"), ("normal",)),
} | {key: ((key,), ("normal",)) for key in ("wins", "losses", "ties")}


def _by_item(facts: Facts, fact: int) -> dict[str, float] | None:
    records, asked = facts.sheet(fact).records, facts.measures[facts.measure[fact]].asked
    if asked.summary != "mean" or asked.detail or asked.metric not in records.scores or not records.ids:
        return None
    scores = records.scores[asked.metric]
    rows = facts.rows_of(fact) & ~np.isnan(scores) & (records.ids.codes > 0)
    tries, sums = (np.bincount(records.ids.codes[rows], weights) for weights in (None, scores[rows]))
    return {records.ids.values[code]: sums[code] / tries[code] for code in np.flatnonzero(tries).tolist()}


@lru_cache(maxsize=256)
def sample_of(facts: Facts, a: int, b: int) -> Sample | None:
    """Two means' scores lined up by item, if they have the same items. Repeats of an item are averaged."""
    first, second = _by_item(facts, a), _by_item(facts, b)
    if not first or not second or first.keys() != second.keys() or len(first) < 2:
        return None
    columns: tuple[Floats, ...] = tuple(np.array([side[one] for one in first]) for side in (first, second))
    measure = facts.measures[facts.measure[b]]
    better = facts.sheet(b).records.better.get(measure.asked.metric) or None
    return Sample(measure.asked.metric, columns, selected=len(first), better=better)


def paired_figures(facts: Facts, a: Figure, b: Figure, cue: str) -> Iterator[Figure]:
    """Each figure of b against a that the cue may mean."""
    if a.fact is None or b.fact is None or not (sample := sample_of(facts, a.fact, b.fact)):
        return
    keys, methods = ASKED_BY[cue]
    unit = facts.units[facts.unit_of_measure[facts.measure[b.fact]]]
    for key in keys:
        for method in methods:
            with suppress(ClaimcheckError):
                figures = Figures(sample, Reading(method=method, better=sample.better))
                value = figures.quantity(key).value
                # Authors use other tests and intervals than these, and correct for other comparisons.
                leeway = {"p": 1.0, "low": figures.se(), "high": figures.se()}.get(key, 0.0)
                own = FRACTION if key == "p" else COUNT if cue in ("wins", "losses", "ties") else unit
                yield Figure(value, own, RECOMPUTED, operation=key, operands=(a, b), leeway=leeway, method=method)
