"""Inspect's ways to make one score of a sample's epochs."""

import math
import re
import statistics
from collections.abc import Callable

Reducer = Callable[[list[float]], float]


def _right(scores: list[float]) -> int:
    return sum(score >= 1 for score in scores)


def _share_of_draws(good: int, scores: list[float], k: int) -> float:
    """The chance that k epochs drawn from all are among `good` of them."""
    return math.comb(good, k) / math.comb(len(scores), k) if len(scores) >= k else math.nan


_PLAIN: dict[str, Reducer] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "mode": statistics.mode,
    "max": max,
    "min": min,
}
_WITH_K: dict[str, Callable[[list[float], int], float]] = {
    "at_least": lambda scores, k: float(_right(scores) >= k),
    "pass_at": lambda scores, k: 1 - _share_of_draws(len(scores) - _right(scores), scores, k),
    "pass_k": lambda scores, k: _share_of_draws(_right(scores), scores, k),
}


def _majority(scores: list[float], epochs: int) -> float:
    """The score of over half the epochs, counting those that have none."""
    likeliest = statistics.mode(scores)
    return likeliest if 2 * scores.count(likeliest) > epochs else math.nan


def reducer_named(name: str, epochs: int) -> Reducer | None:
    if name == "majority":
        return lambda scores: _majority(scores, epochs)
    if (found := re.fullmatch(r"(\w+)_([0-9]{1,4})", name)) and found[1] in _WITH_K:
        reduce, k = _WITH_K[found[1]], int(found[2])
        return lambda scores: reduce(scores, k)
    return _PLAIN.get(name)
