"""Every figure that can be claimed of a sample, declared once in `STATISTICS`."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple, TypeVar, cast

import numpy as np

from claimcheck.core import estimates
from claimcheck.core.estimates import NOISE, Floats
from claimcheck.core.formulas import CHANGES, RANK, span_of
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.samples import Reading, Sample
from claimcheck.core.units import may_be_multiple
from claimcheck.errors import ClaimcheckError

Value = TypeVar("Value", float, Floats)
_DIVISORS = {key: one.divisor for key, one in CHANGES.items() if one.divisor is not None}


class Undefined(ClaimcheckError):
    """This sample has no such figure. A claim on it is an error; `diff` and `show` give null."""


class Figures:
    """The figures of one sample under one reading, each computed when it is first asked for."""

    def __init__(self, sample: Sample, reading: Reading) -> None:
        self.sample, self.reading = sample, reading
        self.paired, self.n = len(sample.columns) == 2, len(sample.columns[0])
        self.of = reading.of if self.paired else "value"
        self.size = max(float(np.abs(column).max()) for column in sample.columns)
        self.noise = NOISE * self.size * (self.n if reading.summary == "sum" else 1)
        if not self.paired and reading.of != "diff":
            raise ClaimcheckError("'of' needs two runs; give 'a' and 'b', or drop it")
        if not self.paired and reading.gives_only_p:
            raise ClaimcheckError(f"the method '{reading.method}' compares two runs; use normal, t or bootstrap")
        if self.paired and reading.method == "wilson":
            raise ClaimcheckError("Wilson's interval is for one run ('run', or 'show'); for two, use 'mcnemar'")
        if reading.method == "mcnemar" and not self.is_binary:
            raise Undefined(f"McNemar's test needs scores of 0 or 1, unlike '{sample.metric}'; use 'permutation'")

    @cached_property
    def is_binary(self) -> bool:
        return all(np.isin(column, (0, 1)).all() for column in self.sample.columns)

    @cached_property
    def d(self) -> Floats:
        """What the interval is about: b − a for each query, or one run's scores."""
        return estimates.differences(*self.sample.columns) if self.paired else self.sample.columns[0]

    @cached_property
    def units(self) -> int:
        """How many independent units there are: clusters, or else queries."""
        return self.n if self.sample.clusters is None else int(self.sample.clusters.max()) + 1

    @cached_property
    def summaries(self) -> list[float]:
        summary, percentile = self.reading.summary, self.reading.percentile
        if (groups := self.sample.groups) is not None:
            return [float(estimates.group_means(column, groups).mean()) for column in self.sample.columns]
        return [float(estimates.summarise(column, summary, percentile)) for column in self.sample.columns]

    @cached_property
    def centre(self) -> float:
        """b − a, or one run's value."""
        if not self.paired:
            return self.summaries[0]
        change = self.summaries[1] - self.summaries[0]
        return 0.0 if abs(change) <= self.noise else change

    def _change(self, key: str, centre: Value, sides: list[Value]) -> Value:
        if key not in _DIVISORS:
            return 0 - centre if key == "drop" else centre
        self._need_divisor(key, sides[_DIVISORS[key]], self.noise)
        a, b = sides
        # A difference that was only floating-point noise stays none.
        return cast(Value, CHANGES[key].compute(a, np.where(centre == 0, a, b)[()]))

    def _need_divisor(self, key: str, divisor: Value, doubt: float) -> None:
        if np.any(np.abs(divisor) <= doubt):
            raise Undefined(f"'{key}' divides by {'ab'[_DIVISORS[key]]}, which is or may be 0; claim 'diff'")
        if CHANGES[key].kind is Kind.RELATIVE and np.any(np.less(divisor, 0)):
            raise Undefined(f"'{key}' has no meaning where a is negative; claim 'diff'")

    def change(self, key: str) -> float:
        return float(self._change(key, self.centre, self.summaries))

    def change_between(self, key: str, a: float, b: float) -> float:
        return float(self._change(key, b - a, [a, b]))

    @cached_property
    def _has_lone_unit(self) -> bool:
        groups = self.sample.groups
        return groups is not None and bool(np.bincount(estimates.homes_of(groups, self.sample.clusters)).min() < 2)

    def _need_spread(self) -> None:
        if self.units < 2:
            what = "cluster" if self.n > 1 else "pair" if self.paired else "score"
            raise Undefined(f"one {what} gives no interval and no verdict; claim only the value or the difference")
        if self._has_lone_unit:
            raise Undefined(
                f"a group of '{self.reading.average}' has only one {'cluster' if self.reading.cluster else 'score'}, "
                "so the average has no interval and no verdict; claim only the value or the difference"
            )
        if self.reading.summary != "mean" and self.reading.method != "bootstrap":
            raise Undefined(f'the {self.reading.summary} has an interval or a verdict only with "method": "bootstrap"')

    @cached_property
    def _resampled(self) -> tuple[Floats, list[Floats]]:
        reading, is_linear = self.reading, self.reading.summary in ("mean", "sum") and self.of not in _DIVISORS
        columns = [self.d] if is_linear else self.sample.columns
        groups, clusters = self.sample.groups, self.sample.clusters
        if groups is None:
            sides = estimates.bootstrap(columns, reading.summary, reading.percentile, clusters, reading.resamples)
        else:
            sides = estimates.bootstrap_average(columns, groups, clusters, reading.resamples)
        centres = sides[0] if len(sides) == 1 else sides[1] - sides[0]
        return np.where(np.abs(centres) <= self.noise, 0, centres), sides

    def _draws(self, of: str) -> Floats:
        return self._change(of, *self._resampled)

    def se(self, of: str = "diff") -> float:
        self._need_spread()
        if self.reading.method == "bootstrap":
            error = float(self._draws(of).std(ddof=1))
        elif of in _DIVISORS:
            self.change(of)
            below, columns = _DIVISORS[of], self.sample.columns
            # The delta method for R = top / bottom: the SE of (top − R · bottom) / the mean of bottom.
            base = self.summaries[below]
            error = self._error_of((columns[1 - below] - self.summaries[1 - below] / base * columns[below]) / base)[0]
        else:
            error = self._plain_error[0]
        return 0.0 if error <= (NOISE if of in _DIVISORS else self.noise) else error

    def _error_of(self, values: Floats) -> tuple[float, float]:
        """The standard error of their mean or average, and its degrees of freedom."""
        if self.sample.groups is None:
            return estimates.standard_error(values, self.sample.clusters), self.units - 1
        return estimates.average_error(values, self.sample.groups, self.sample.clusters)

    @cached_property
    def _plain_error(self) -> tuple[float, float]:
        return self._error_of(self.d)

    @property
    def freedom(self) -> float:
        return self._plain_error[1]

    @property
    def _freedom(self) -> float | None:
        return self.freedom if self.reading.method == "t" else None

    def interval(self, of: str = "diff", level: float | None = None) -> tuple[float, float]:
        self._need_spread()
        level = self.reading.level if level is None else level
        if self.reading.gives_only_p:
            raise Undefined(
                f"the method '{self.reading.method}' gives only p; for an interval use normal, t or bootstrap"
            )
        if self.reading.method == "wilson":
            if not self.is_binary:
                raise Undefined(f"Wilson's interval needs scores of 0 or 1, unlike '{self.sample.metric}'; use 't'")
            return estimates.wilson_interval(int(self.d.sum()), self.n, level)
        if self.reading.method == "bootstrap":
            low, high = np.quantile(self._draws(of), [(1 - level) / 2, (1 + level) / 2])
            return float(low), float(high)
        margin = estimates.critical_value(level, self._freedom) * self.se(of)
        return self.change(of) - margin, self.change(of) + margin

    @cached_property
    def unit_sums(self) -> Floats:
        groups = self.sample.groups
        # In an average, a query of a small group weighs more.
        weighted = self.d if groups is None else self.d / np.bincount(groups)[groups] * self.n / (groups.max() + 1)
        sums = estimates.cluster_sums(weighted, self.sample.clusters)
        return np.where(np.abs(sums) <= self.noise, 0, sums) if self.sample.clusters is not None else sums

    @cached_property
    def exact_p(self) -> float | None:
        return estimates.exact_sign_flip(self.unit_sums)

    @cached_property
    def is_constant(self) -> bool:
        """Whether there is no spread to measure, so that the sign test decides."""
        self._need_spread()
        if self.reading.summary == "mean":
            return self._plain_error[0] <= self.noise
        return float(np.ptp(self.d)) <= self.noise or self.se() == 0

    @cached_property
    def signed_ranks(self) -> tuple[float, float]:
        return estimates.signed_rank_test(self.d)

    @cached_property
    def p(self) -> float:
        self._need_spread()
        if self.reading.method == "wilson":
            raise Undefined("Wilson's interval has no p; claim 'low' and 'high'")
        if self.reading.method == "wilcoxon":
            return self.signed_ranks[0]
        if self.reading.method == "permutation":
            return self.exact_p or estimates.sampled_sign_flip(self.unit_sums, self.reading.resamples)
        if self.reading.method == "mcnemar" or (self.is_constant and self.centre):
            return estimates.sign_test(int((self.unit_sums > 0).sum()), int((self.unit_sums < 0).sum()))
        if self.is_constant:
            return 1.0
        if self.reading.method == "bootstrap":
            return estimates.bootstrap_p(self._draws("diff"))
        return estimates.two_sided_p(self.centre / self.se(), self._freedom)

    def sd(self) -> float:
        if self.n < 2:
            raise Undefined("one score has no deviation; claim only the value")
        return float(self.pooled("sd").std(ddof=1))

    def pooled(self, key: str) -> Floats:
        """The scores, for a figure that weighs them all alike."""
        if self.sample.groups is not None:
            label = self.reading.average
            raise Undefined(f'an average has no \'{key}\'; for that of the groups\' means, add "cluster": "{label}"')
        return self.d

    def direction(self) -> int:
        """1 where higher is better, −1 where lower is."""
        if self.sample.better is None:
            raise Undefined(
                f"it is not known whether higher or lower '{self.sample.metric}' is better; "
                'say "better": "higher" or "lower" in the claim, or import with --higher or --lower'
            )
        return 1 if self.sample.better == "higher" else -1

    def resampled_range(self, key: str, value: float) -> tuple[float, float] | None:
        """Where another tool's resampled figure may lie; None for a figure that involves no chance."""
        method, resamples, tail = self.reading.method, self.reading.resamples, (1 - self.reading.level) / 2
        if key == "p" and (
            self.exact_p is None if method == "permutation" else method == "bootstrap" and not self.is_constant
        ):
            sides = 2 if method == "bootstrap" else 1
            error = sides * estimates.share_error(value / sides, resamples)
            # Resampling cannot show a p below one in `resamples`, whichever tool did it.
            return max(value - error, 1 / (resamples + 1)), value + error
        if method != "bootstrap" or key not in ("se", "low", "high", "margin"):
            return None
        if key == "se":
            error = estimates.deviation_error(value, resamples)
            return value - error, value + error
        low, high = (estimates.quantile_range(self._draws(self.of), share) for share in (tail, 1 - tail))
        return {"low": low, "high": high, "margin": ((high[0] - low[1]) / 2, (high[1] - low[0]) / 2)}[key]

    def _slack(self, key: str) -> tuple[float, float]:
        """The `slack` and `skew` that the rounding of the scores gives a figure. Counts and p are taken as they are."""
        slacks = self.sample.slacks
        if not any(slacks) or STATISTICS[key].kind in (Kind.COUNT, Kind.SHARE):
            return 0.0, 0.0
        if key in ("value", "a", "b"):
            return slacks[key == "b"], 0.0
        if key == "sum":
            return slacks[0] * (1 if self.reading.summary == "sum" else self.n), 0.0
        if not (self.sample.recorded or self.d.any()):
            return 0.0, 0.0
        change, slack, skew = self.of if key in ("se", "margin", "low", "high") else key, sum(slacks), 0.0
        if (below := _DIVISORS.get(change)) is not None:
            self._need_divisor(change, self.summaries[below], slacks[below])
            least, most = span_of(CHANGES[change].compute, self.summaries, slacks)
            slack, skew = (most - least) / 2, (most + least) / 2 - self.change(change)
        # A standard error moves √n times less than the mean, and a margin is about two of them.
        of_se = slack / self.n**0.5
        moved = {"se": of_se, "margin": 2 * of_se, "low": slack + 2 * of_se, "high": slack + 2 * of_se}
        return (moved[key], 0.0) if key in moved else (slack, skew)

    def quantity(self, key: str) -> Quantity:
        statistic = STATISTICS[key]
        if len(self.sample.columns) not in statistic.runs:
            remedy = "use 'a' or 'b', or a claim with 'run'" if self.paired else "give 'a' and 'b' in place of 'run'"
            raise ClaimcheckError(f"'{key}' needs {'one run' if self.paired else 'two runs'}; {remedy}")
        if self.sample.recorded and statistic.kind not in (Kind.SCORE, Kind.DIFFERENCE, Kind.RELATIVE, Kind.RATIO):
            raise ClaimcheckError(
                f"a measurement has no per-query data, and so no '{key}'; claim its value or a change"
            )
        value, kind = statistic.compute(self), statistic.kind
        if key in ("se", "margin", "low", "high") and self.of in _DIVISORS:
            kind = STATISTICS[self.of].kind
        elif kind is Kind.SCORE and self.reading.summary == "sum":
            kind = Kind.TOTAL
        noise = {
            Kind.COUNT: 0.0,
            Kind.SHARE: 1e-10 * value,
            Kind.RELATIVE: NOISE * max(1, abs(value)),
            Kind.RATIO: NOISE * abs(value),
            Kind.TOTAL: NOISE * self.size * self.n,
        }.get(kind, self.noise)
        if not np.isfinite(value):
            raise Undefined(f"'{key}' is too large to compute; check the scores")
        exact = key == "level" and round(value, 3) == value
        is_fraction, resampled = self.size <= 1 + NOISE, self.resampled_range(key, value)
        stated = self.sample.recorded and kind is Kind.SCORE
        slack, skew = self._slack(key)
        return Quantity(
            value, kind, self.sample.unit, is_fraction, noise, resampled, exact, slack, skew, stated,
            may_be_multiple=kind in (Kind.SCORE, Kind.SPREAD) and may_be_multiple(self.sample.metric, is_fraction),
        )  # fmt: skip

    def get(self, key: str) -> float | None:
        try:
            return STATISTICS[key].compute(self)
        except Undefined:
            return None


class Statistic(NamedTuple):
    runs: tuple[int, ...]
    kind: Kind
    formula: str
    compute: Callable[[Figures], float]


def _margin(figures: Figures) -> float:
    low, high = figures.interval(figures.of)
    return (high - low) / 2


def _of_change(key: str) -> Statistic:
    formula = CHANGES[key].formula.format("a", "b").replace(" / ", "/")
    return Statistic((2,), CHANGES[key].kind, formula, partial(Figures.change, key=key))


STATISTICS = {
    "value": Statistic((1,), Kind.SCORE, "the summary of the scores", lambda f: f.summaries[0]),
    "a": Statistic((2,), Kind.SCORE, "the summary of a, over the paired queries", lambda f: f.summaries[0]),
    "b": Statistic((2,), Kind.SCORE, "the summary of b, over the paired queries", lambda f: f.summaries[1]),
    "n": Statistic((1, 2), Kind.COUNT, "the queries counted", lambda f: f.n),
    "share": Statistic((1, 2), Kind.SHARE, "the queries counted / all queries", lambda f: f.sample.share),
    "sum": Statistic((1,), Kind.TOTAL, "the total of the scores", lambda f: float(f.pooled("sum").sum())),
    "sd": Statistic((1, 2), Kind.SPREAD, "the sample deviation (n − 1)", Figures.sd),
    **{key: _of_change(key) for key in CHANGES},
    "se": Statistic((1, 2), Kind.SPREAD, "the standard error", lambda f: f.se(f.of)),
    "margin": Statistic((1, 2), Kind.SPREAD, "half the interval's width", _margin),
    "low": Statistic((1, 2), Kind.SPREAD, "the interval's lower end", lambda f: f.interval(f.of)[0]),
    "high": Statistic((1, 2), Kind.SPREAD, "the interval's upper end", lambda f: f.interval(f.of)[1]),
    "p": Statistic((1, 2), Kind.SHARE, "the two-sided p-value", lambda f: f.p),
    "level": Statistic((1, 2), Kind.SHARE, "the claim's level", lambda f: f.reading.level),
    "wins": Statistic((2,), Kind.COUNT, "queries where b is better", lambda f: int((f.d * f.direction() > 0).sum())),
    "losses": Statistic((2,), Kind.COUNT, "queries where b is worse", lambda f: int((f.d * f.direction() < 0).sum())),
    "ties": Statistic((2,), Kind.COUNT, "queries where a and b are equal", lambda f: int((f.d == 0).sum())),
}
KEYS = (*STATISTICS, RANK)
