"""Means and other summaries, standard errors, and the intervals that follow from them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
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


# The bootstrap and the sign-flip test: seeded, in bounded memory, and the same on every numpy version.
#
# numpy promises a stable stream from its bit generators but not from `Generator` methods, so only raw bits are used.

SEED = 0
EXACT_UNITS = 20
_FEW_RANKS, _MOST_EXACT_RANKS = 13, 50
_BATCH = 1 << 16  # draws at a time: small enough to stay in the processor's cache
# Two tools resample independently, so their results differ by √2 errors; three of those are allowed.
_ALLOWED_ERRORS = 3 * math.sqrt(2)


def _raw(bits: "np.random.PCG64", rows: int, columns: int, kind: str) -> NDArray[Any]:
    words = -(-columns * np.dtype(kind).itemsize // 8)
    return np.asarray(bits.random_raw(rows * words), "<u8").view(kind).reshape(rows, -1)[:, :columns]


def _draws(units: int, resamples: int, seed: int) -> Iterator[NDArray[np.int64]]:
    """Batches of resamples, each a row of `units` positions drawn with replacement."""
    bits, rows = np.random.PCG64(seed), max(1, _BATCH // units)
    for done in range(0, resamples, rows):
        picks = _raw(bits, min(rows, resamples - done), units, "<u4").astype(np.int64)
        picks *= units
        picks >>= 32
        yield picks


def bootstrap(
    columns: Sequence[Floats], summary: str, percentile: str, clusters: Codes | None, resamples: int, seed: int = SEED
) -> list[Floats]:
    """Each column's summary in each resample. All columns get the same queries, or the same whole clusters."""
    totals = [cluster_sums(column, clusters) for column in columns]
    sizes = None if clusters is None else np.bincount(clusters)
    results: list[list[Floats]] = [[] for _ in columns]
    for picks in _draws(len(totals[0]), resamples, seed):
        for column, total, result in zip(columns, totals, results, strict=True):
            if clusters is None or summary == "sum":
                result.append(summarise(total.take(picks), summary, percentile))
            elif summary == "mean" and sizes is not None:
                result.append(total.take(picks).sum(axis=1) / sizes.take(picks).sum(axis=1))
            else:
                repeats = (np.bincount(row, minlength=len(total))[clusters] for row in picks)
                result.append(np.array([summarise(column.repeat(times), summary, percentile) for times in repeats]))
    return [np.concatenate(result) for result in results]


def bootstrap_average(columns: Sequence[Floats], groups: Codes, clusters: Codes | None, resamples: int) -> list[Floats]:
    """Each column's mean of group means in each resample. Each group is resampled by itself, and keeps its size."""
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    totals = np.zeros((len(columns), resamples))
    for group, at in enumerate(members):
        own = None if clusters is None else np.unique(clusters[at], return_inverse=True)[1]
        totals += bootstrap([column[at] for column in columns], "mean", "linear", own, resamples, SEED + group)
    return list(totals / len(members))


def bootstrap_p(draws: Floats) -> float:
    """Twice the share of resampled differences on the far side of 0, counting one more so that it is never 0."""
    beyond = min(int((draws <= 0).sum()), int((draws >= 0).sum()))
    return min(1.0, 2 * (beyond + 1) / (len(draws) + 1))


def _signed_sums(values: Floats) -> Floats:
    """Along the last axis, the sum under every assignment of signs."""
    sums = np.zeros((*values.shape[:-1], 1))
    for index in range(values.shape[-1]):
        value = values[..., index : index + 1]
        sums = np.concatenate([sums + value, sums - value], axis=-1)
    return sums


def exact_sign_flip(d: Floats) -> float | None:
    """The share of all sign assignments whose sum is as far from 0 as the real one; None if there are too many."""
    d = d[d != 0]
    size = np.abs(d)
    if not len(d) or np.ptp(size) <= NOISE * size.max():
        return sign_test(int((d > 0).sum()), int((d < 0).sum()))
    if len(d) > EXACT_UNITS:
        return None
    return float((np.abs(_signed_sums(d)) >= abs(d.sum()) - NOISE * size.sum()).mean())


def sampled_sign_flip(d: Floats, resamples: int) -> float:
    """The same from random assignments, counting the real one. A random byte flips eight signs through a table."""
    d = d[d != 0]
    eights = np.concatenate([d, np.zeros(-len(d) % 8)]).reshape(-1, 8)
    bits, sums = np.random.PCG64(SEED), np.zeros(resamples)
    for first in range(0, len(eights), 128):
        table = _signed_sums(eights[first : first + 128])
        starts, rows = np.arange(len(table)) * 256, _BATCH // len(table)
        for done in range(0, resamples, rows):
            flips = _raw(bits, min(rows, resamples - done), len(table), "u1")
            sums[done : done + rows] += table.take(flips + starts).sum(axis=1)
    extreme = int((np.abs(sums) >= abs(d.sum()) - NOISE * np.abs(d).sum()).sum())
    return (extreme + 1) / (resamples + 1)


def signed_rank_test(d: Floats) -> tuple[float, float]:
    """Wilcoxon's two-sided p, and the sum of the signed ranks, which says who is ahead.

    It is SciPy's default since 1.15. That has changed between versions, and a verdict must not.
    """
    _, places, ties = np.unique(np.abs(d[d != 0]), return_inverse=True, return_counts=True)
    ranks = np.sign(d[d != 0]) * (np.cumsum(ties) - (ties - 1) / 2)[places]
    total = float(ranks.sum())
    if len(d) <= _FEW_RANKS or not len(ranks):
        return exact_sign_flip(ranks) or 1.0, total
    if len(ties) == len(d) <= _MOST_EXACT_RANKS:
        # How many choices of signs give each sum of the positive ranks.
        ways = reduce(np.convolve, (np.r_[1.0, np.zeros(rank - 1), 1.0] for rank in range(1, len(d) + 1)))
        lesser = round((np.abs(ranks).sum() - abs(total)) / 2)
        return min(1.0, 2 * float(ways[: lesser + 1].sum() / ways.sum())), total
    return max(two_sided_p(total / math.sqrt((ranks**2).sum())), math.ulp(0)), total


def share_error(share: float, resamples: int) -> float:
    """How far another tool's resampled share may lie from ours."""
    return _ALLOWED_ERRORS * math.sqrt(share * (1 - share) / resamples)


def quantile_range(draws: Floats, share: float) -> tuple[float, float]:
    """Where another tool's estimate of a quantile may lie."""
    error = share_error(share, len(draws))
    low, high = np.quantile(draws, [max(0.0, share - error), min(1.0, share + error)])
    return float(low), float(high)


def deviation_error(deviation: float, resamples: int) -> float:
    return _ALLOWED_ERRORS * deviation / math.sqrt(2 * resamples)


# Summaries of very many groups at once.


class Column:
    """One metric's scores, with what is the same for every grouping."""

    def __init__(self, values: Floats) -> None:
        self.values, self.known = values, 1.0 - np.isnan(values)
        self.filled = np.where(self.known, values, 0)
        self.kinds = {"", "graded" * bool((self.filled != (self.filled > 0)).any()), "gaps" * (not self.known.all())}

    @cached_property
    def order(self) -> Codes:
        return np.argsort(self.values, kind="stable")[: int(self.known.sum())]


class Grouped:
    """One metric's scores under one grouping."""

    def __init__(self, column: Column, codes: Codes) -> None:
        self.column, self.codes, self.n = column, codes, np.asarray(np.bincount(codes, column.known), np.float64)
        self.sum = np.where(self.n, np.bincount(codes, column.filled), np.nan)
        self.mean = self.sum / self.n

    @cached_property
    def squares(self) -> Floats:
        residuals = np.where(self.column.known, self.column.filled - self.mean[self.codes], 0)
        return np.where(self.n > 1, np.bincount(self.codes, residuals**2), np.nan)

    @cached_property
    def _sorted(self) -> tuple[Floats, Codes]:
        """The scores by group and size, and where each group starts. One with none starts at a NaN."""
        order, starts = self.column.order, np.where(self.n, self.n.cumsum() - self.n, -1).astype(np.intp)
        by_group = self.codes[order].astype(np.uint16).argsort(kind="stable")
        return np.append(self.column.values[order[by_group]], np.nan), starts

    def at(self, position: Floats) -> Floats:
        """The score at a position among each group's sorted ones, interpolated."""
        (scores, starts), (part, whole) = self._sorted, np.modf(np.maximum(np.minimum(position, self.n - 1), 0))
        low = scores[places := starts + whole.astype(np.intp)]
        return low + (scores[places + (part > 0)] - low) * part if part.any() else low
