"""From figures to a conclusion, and what should make a reader doubt it."""

import math
from contextlib import suppress
from typing import NamedTuple

from attrs import evolve

from claimcheck.core.check import OK, Judgement, check
from claimcheck.core.estimates import critical_value, two_sided_p
from claimcheck.core.figures import STATISTICS, Figures, Undefined
from claimcheck.core.grammar import Printed
from claimcheck.core.rounding import Kind
from claimcheck.core.samples import Sample
from claimcheck.core.units import PERCENT, is_physical, is_rate

INCONCLUSIVE = "inconclusive"


def is_significant(figures: Figures, corrected_p: float | None = None) -> bool:
    """Whether the interval of b − a excludes 0. With only p, a corrected p or no spread: whether p < 1 − level."""
    alpha = round(1 - figures.reading.level, 12)
    if corrected_p is not None:
        return corrected_p < alpha
    if figures.reading.gives_only_p or figures.is_constant:
        return figures.p < alpha
    low, high = figures.interval()
    return low > figures.noise or high < -figures.noise


def verdict_of(figures: Figures, corrected_p: float | None = None) -> str:
    """better, worse or inconclusive; higher or lower where the metric's direction is not known."""
    if not is_significant(figures, corrected_p) or not figures.centre:
        return INCONCLUSIVE
    if figures.reading.method == "wilcoxon" and figures.signed_ranks[1] * figures.centre <= 0:
        return INCONCLUSIVE  # the ranks favour one run, and the mean the other
    moved = "higher" if figures.centre > 0 else "lower"
    if figures.sample.better is None:
        return moved
    return "better" if moved == figures.sample.better else "worse"


class Family(NamedTuple):
    """Tests that are corrected together, with the corrected p of one of them."""

    name: str
    size: int
    p: float


def no_spread(figures: Figures, key: str, bound: Printed) -> str | None:
    """Why an interval's end that is beyond 0 shows nothing: the interval has no width."""
    excludes_zero = bound.value == 0 and (key, bound.bound) in (("low", ">"), ("high", "<"))
    if excludes_zero and figures.paired and figures.is_constant and not is_significant(figures):
        return f"all differences are equal, so the sign test decides: p={figures.p:.3g}"
    return None


def uncorrected(figures: Figures, key: str, judgement: Judgement, family: Family, as_points: bool) -> str | None:
    """Why a bound that keeps the interval away from some value does not hold for the whole family."""
    number, (name, size, p) = judgement.number, family
    if (key, (number.bound or "")[0]) not in (("low", ">"), ("high", "<")):
        return None
    no_change = (judgement.factor or 1) if STATISTICS[figures.of].kind is Kind.RATIO else 0
    if number.value == no_change and size > 1:
        holds = is_significant(figures, p) or (figures.is_constant and "=" in (number.bound or ""))
        return None if holds else f"Holm's correction over the family '{name}' gives p={p:.3g}"
    # Holm's steps are about "no change". Any other bound is held against an interval that is wide enough for all.
    level = 1 - (1 - figures.reading.level) / size
    end = figures.interval(figures.of, level)[key == "high"]
    if check(number, evolve(figures.quantity(key), value=end), as_points).status == OK:
        return None
    return f"corrected for the {size} tests of the family '{name}', the {level:.2%} interval ends at {end:.4g}"


def equivalence_interval(figures: Figures) -> tuple[float, float]:
    """The 1 − 2α interval. Where it lies inside a margin, both one-sided tests at α reject."""
    return figures.interval(level=round(2 * figures.reading.level - 1, 12))


def is_equivalent(figures: Figures, within: float) -> bool:
    low, high = equivalence_interval(figures)
    return max(-low, high) <= within + figures.noise


def fragility(figures: Figures) -> str | None:
    """The stricter test, if any, under which a significant difference of means would not be significant."""
    reading = figures.reading
    if reading.summary != "mean" or figures.reading.gives_only_p or figures.is_constant or not is_significant(figures):
        return None
    t, z, freedom = figures.centre / figures.se(), critical_value(reading.level), max(1, round(figures.freedom))
    # A result that is far from the edge under any t need not wait for SciPy to load.
    is_near = freedom < 30 or abs(t) < z * (1 + z * z / freedom)
    if reading.method != "t" and is_near and (p := two_sided_p(t, freedom)) >= 1 - reading.level:
        return f"this would be inconclusive under t (p = {p:.3f})"
    # An exact test on thousands of changed queries is slow, and agrees with t.
    if (figures.unit_sums != 0).sum() <= 2000 and (figures.exact_p or 0) >= round(1 - reading.level, 12):
        return f"this would be inconclusive under the exact sign-flip test (p = {figures.exact_p:.3f})"
    return None


def scored_trials(sample: Sample) -> str | None:
    """How many trials have a score, where some lack one. A reader must see it beside the result."""
    if not sample.lacking_trials:
        return None
    return f"{sample.trials - sample.lacking_trials:,} of {sample.trials:,} trials have a score"


def range_warning(figures: Figures) -> str | None:
    """Says when an interval holds values that the metric cannot take: a sign that the normal curve does not fit."""
    sample = figures.sample
    top = 100 if sample.unit == PERCENT else math.inf if is_physical(sample.unit) else 1
    bounded = (
        sample.unit is not None or is_rate(sample.metric) or all(((c == 0) | (c == 1)).all() for c in sample.columns)
    )
    if (
        not bounded
        or figures.reading.summary == "sum"
        or figures.size > top
        or min(c.min() for c in sample.columns) < 0
    ):
        return None
    bottom = -top if figures.paired else 0
    with suppress(Undefined):
        low, high = figures.interval()
        if low < bottom - figures.noise or high > top + figures.noise:
            return f"the interval [{low:.3g}, {high:.3g}] leaves the metric's range, so it is only a rough guide"
    return None
