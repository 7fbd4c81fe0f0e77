"""Means, standard errors and the intervals that follow from them."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Test = TypeVar("Test")

# Floating-point error, as a share of the scores' size. A difference this small is no difference.
NOISE = 1e-12


def differences(a: Floats, b: Floats) -> Floats:
    """b − a for each query."""
    d = b - a
    d[np.abs(d) <= NOISE * np.maximum(np.abs(a), np.abs(b))] = 0
    return d


def summarise(values: Floats, summary: str, percentile: str = "linear") -> Floats:
    """The mean, sum, min, max, median or a percentile such as `p95`, along the last axis."""
    if summary in ("mean", "sum", "min", "max"):
        return cast(Floats, getattr(values, summary)(axis=-1))
    rank = 50.0 if summary == "median" else float(summary[1:])
    if percentile == "closest_observation":  # numpy took the odd one of two before 2.0.1
        return np.asarray(np.sort(values)[..., max(1, round(rank / 100 * values.shape[-1])) - 1])
    return cast(Floats, np.percentile(values, rank, axis=-1, method=cast(Any, percentile)))


def rounding_slack(values: Floats, half_step: float, summary: str) -> float:
    """How far a summary may have moved when each score was rounded by up to `half_step`. Whole numbers are exact.

    In a mean the errors mostly cancel. Each is uniform, and equal scores share theirs. The slack is four deviations of
    their sum, and never more than if all went one way.
    """
    repeats = np.unique(values[values != np.round(values)], return_counts=True)[1].astype(np.float64)
    if summary not in ("mean", "sum"):
        return half_step if len(repeats) else 0.0
    total = half_step * min(float(repeats.sum()), 4 * math.sqrt(float(np.square(repeats).sum()) / 3))
    return total / len(values) if summary == "mean" else total


def cluster_sums(values: Floats, clusters: Codes | None) -> Floats:
    """One total for each independent unit: a cluster (numbered from 0, without gaps) or else a query."""
    return values if clusters is None else cast(Floats, np.bincount(clusters, weights=values))


def standard_error(values: Floats, clusters: Codes | None = None) -> float:
    """√(G/(G−1) · Σ over clusters of (Σ residuals)²) / n.

    With each query its own cluster, G = n and this is the sample deviation (n − 1) / √n.
    """
    residuals = cluster_sums(values - values.mean(), clusters)
    units = len(residuals)
    return math.sqrt(units / (units - 1) * float(np.square(residuals).sum())) / len(values)


def group_means(values: Floats, groups: Codes) -> Floats:
    return np.asarray(np.bincount(groups, weights=values) / np.bincount(groups))


def homes_of(groups: Codes, clusters: Codes | None) -> Codes:
    """The group of each independent unit."""
    return groups if clusters is None else groups[np.unique(clusters, return_index=True)[1]]


def average_error(values: Floats, groups: Codes, clusters: Codes | None = None) -> tuple[float, float]:
    """The SE of a mean of K group means, √(Σ of their squared SEs) / K, and Satterthwaite's degrees of freedom."""
    residuals, homes = cluster_sums(values - group_means(values, groups)[groups], clusters), homes_of(groups, clusters)
    units = np.bincount(homes)
    variances = units / (units - 1) * np.bincount(homes, np.square(residuals)) / np.square(np.bincount(groups))
    total = float(variances.sum())
    freedom = 1 / float((np.square(variances / total) / (units - 1)).sum()) if total else len(homes) - len(units)
    return math.sqrt(total) / len(units), freedom


def pass_at(tries: Floats, passes: Floats, k: int) -> Floats:
    """The unbiased chance that one of k passes, 1 − C(tries − passes, k) / C(tries, k); NaN with under k tries."""
    all_fail = np.ones(len(tries))
    for drawn in range(k):
        all_fail *= np.maximum(tries - passes - drawn, 0) / np.maximum(tries - drawn, 1)
    return np.where(tries >= k, 1 - all_fail, np.nan)


def wilson_interval(successes: int, n: int, level: float) -> tuple[float, float]:
    from scipy.stats import binomtest

    low, high = binomtest(successes, n).proportion_ci(level, "wilson")
    return float(low), float(high)


def normal_quantile(share: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(share)


def critical_value(level: float, freedom: float | None = None) -> float:
    """How many standard errors an interval reaches to each side: normal, or Student's t given degrees of freedom."""
    if freedom is not None:
        from scipy.special import stdtrit

        return float(stdtrit(freedom, (1 + level) / 2))
    return 1.96 if level == 0.95 else normal_quantile((1 + level) / 2)


def two_sided_p(z: float, freedom: float | None = None) -> float:
    if freedom is not None:
        from scipy.special import stdtr

        return 2 * float(stdtr(freedom, -abs(z)))
    return math.erfc(abs(z) / math.sqrt(2))


def sign_test(up: int, down: int) -> float:
    """Exact two-sided p for `up` rises against `down` falls. On 0/1 scores this is McNemar's exact test."""
    from scipy.special import bdtr

    return min(1.0, max(2 * float(bdtr(min(up, down), up + down, 0.5)), math.ulp(0)))


def holm(p_values: Mapping[Test, float]) -> dict[Test, float]:
    """The k-th smallest of m p-values times (m − k + 1), never below the one before it."""
    corrected, floor, m = dict(p_values), 0.0, len(p_values)
    for k, test in enumerate(sorted(p_values, key=p_values.__getitem__), 1):
        floor = corrected[test] = max(floor, min(1.0, (m - k + 1) * p_values[test]))
    return corrected
