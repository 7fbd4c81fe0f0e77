"""What is printed beside a score and goes with it: its count, its sum, its spread or its interval."""

from collections.abc import Iterator

import numpy as np

from claimcheck.guess.facts.summaries import COUNT
from claimcheck.guess.match.figures import Figure, figure_of
from claimcheck.guess.match.odds import FactIndex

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
