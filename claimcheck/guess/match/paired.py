"""Intervals, p-values and wins of two facts whose items pair, computed as `verify` computes them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from claimcheck.claims.results import RECOMPUTED
from claimcheck.core.estimates import Floats
from claimcheck.core.figures import Figures
from claimcheck.core.reading import Reading
from claimcheck.core.samples import Sample
from claimcheck.errors import ClaimcheckError
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.facts.summaries import COUNT, FRACTION
from claimcheck.guess.match.figures import Figure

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
