"""The one decision: from a number's candidates, weighed without its value, to ok, FAIL, doubtful or no data."""

import math
import re
from collections.abc import Iterable, Sequence

from attrs import evolve, frozen

from claimcheck.claims.results import CONSISTENT, RECOMPUTED
from claimcheck.core.check import FAIL, OK
from claimcheck.core.units import PERCENT, TIMES
from claimcheck.guess.match.features import THRESHOLDS
from claimcheck.guess.match.slots import Figure, Slot, as_printed, combined

DOUBTFUL, NO_DATA = "doubtful", "no data"
FROM_ROUNDED = "computed from the rounded numbers"


@frozen(eq=False)
class Contender:
    figure: Figure
    # Its share of the odds, before the number's value is looked at.
    share: float
    fits: bool

    def luck(self, slot: Slot) -> float:
        """The chance that it would fit if it were unrelated, which the rounding of its inputs raises."""
        slack = self.figure.slack * (self.figure.factor_for(slot) or 0) if self.figure.operation else 0
        if any(abs(one.value - self.figure.value) <= slot.reach for one in self.figure.operands):
            return 0.5  # taking away nothing proves nothing
        return min(0.5, slot.luck * (1 + min(3, slack / slot.reach)))


@frozen(eq=False)
class Verdict:
    slot: Slot
    status: str
    figure: Figure | None = None
    # The likeliest candidates of a doubtful number.
    candidates: tuple[Figure, ...] = ()
    # Why it is doubtful, or the likely cause of a FAIL; and the figure that a wrong number is instead.
    reason: str = ""
    rival: Figure | None = None
    share: float = 0.0
    # Whether it is doubtful although something speaks against it, so that nothing may be confirmed by it.
    is_disputed: bool = False


def disputed(slot: Slot, figures: Iterable[Figure | None], reason: str) -> Verdict:
    """A FAIL that is taken back."""
    return Verdict(slot, DOUBTFUL, candidates=tuple(filter(None, figures)), reason=reason, is_disputed=True)


def as_operand(verdict: Verdict) -> Figure:
    """A number of the post as others build on it: in its printed unit, and as the files give it where they do."""
    printed, figure = as_printed(verdict.slot), verdict.figure
    if figure is None or figure.basis == CONSISTENT or not (factor := figure.factor_for(verdict.slot)):
        return printed
    value, slack = figure.value * factor, figure.slack * factor
    return evolve(figure, value=value, unit=printed.unit, slack=slack, skew=figure.skew * factor, source=verdict.slot)


def derived_candidate(slot: Slot, operation: str, operands: Sequence[Verdict]) -> Contender | None:
    """Arithmetic on other numbers of the post. Authors do it on the rounded ones as often as on the exact."""
    figure = combined(operation, [as_operand(one) for one in operands])
    if figure is None or not slot.factors(figure.unit):
        return None
    if figure.fits(slot):
        return Contender(figure, 1, True)
    if figure.basis != CONSISTENT and all(one.status != FAIL for one in operands):
        rounded = combined(operation, [as_printed(one.slot) for one in operands])
        if rounded and evolve(rounded, slack=0).fits(slot):
            return Contender(evolve(figure, value=rounded.value, unit=rounded.unit, note=FROM_ROUNDED), 1, True)
        figure = evolve(figure, leeway=rounded.slack if rounded else 0)
    if any(re.search("[↑↓▲▼]", one.slot.printed.text) for one in operands):
        # An arrow in a cell marks a high or a low score as often as it is a sign.
        return Contender(evolve(figure, leeway=math.inf), 1, False)
    if slot.printed.unit == TIMES or (slot.in_table and not any(one.slot.labels[2] for one in operands)):
        # A whole number may be a rounded mean as well as a count.
        blurred = combined(operation, [evolve(as_printed(one.slot), slack=one.slot.reach) for one in operands])
        is_known = all(one.status == OK for one in operands) and figure.basis != CONSISTENT
        if blurred and not is_known and operation != "sum":
            figure = evolve(figure, leeway=max(figure.leeway, blurred.slack))
    return Contender(figure, 1, False)


def judged(slot: Slot, figures: Sequence[Figure], is_sure: bool) -> Verdict:
    """A number against the one figure that words have chosen, by each convention that may have given it."""
    fitting = next((one for one in figures if one.fits(slot)), None)
    if fitting and not slot.printed.problem:
        return Verdict(slot, OK, fitting)
    reason = slot.printed.problem or _excuse(slot, figures[0])
    reason = reason or (
        "" if is_sure else "it differs from the figure that it seems to be about, but may be about another"
    )
    return Verdict(slot, DOUBTFUL, None, tuple(figures[:1]), reason) if reason else Verdict(slot, FAIL, figures[0])


def decide(slot: Slot, candidates: Sequence[Contender], luck: float) -> Verdict:
    """A cell against the figures that its labels and its neighbours leave."""
    ranked = sorted(candidates, key=lambda one: -one.share)
    fitting, missing = ([one for one in ranked if one.fits is side] for side in (True, False))
    for_it, against = sum(one.share for one in fitting), _agreeing(slot, missing)
    needed = min(THRESHOLDS.enough, max(THRESHOLDS.few, THRESHOLDS.over_luck * luck))
    by_worth = sorted(ranked, key=lambda one: -one.share / (luck if one.fits else 1))[:9]
    likeliest = tuple(
        {
            (one.figure.operation, *one.figure.facts) if one.figure.facts else one: one.figure for one in by_worth
        }.values()
    )[:3]
    if slot.printed.problem:
        return Verdict(slot, DOUBTFUL, candidates=likeliest, reason=slot.printed.problem)
    # A likelier figure that is only a slip away is what a wrong number looks like.
    is_outweighed = against > THRESHOLDS.outweighs * for_it and missing[0].figure.is_near(slot)
    if for_it >= needed and against < THRESHOLDS.settled and not is_outweighed:
        # Items outrank a summary, and a summary the post.
        strong = [one for one in fitting if one.share >= fitting[0].share / 20]
        best = next((one for one in strong if one.figure.basis == RECOMPUTED), fitting[0])
        return Verdict(slot, OK, best.figure, share=for_it)
    if against >= THRESHOLDS.settled / 2:
        # Its neighbours may leave a few readings open, of which none gives the number.
        against = max(against, sum(one.share for one in missing[:3]))
    if against >= THRESHOLDS.settled and for_it < max(luck, 0.002):
        figure = missing[0].figure
        if reason := _excuse(slot, figure) or _too_loose(slot, figure):
            return Verdict(slot, DOUBTFUL, candidates=(figure,), reason=reason)
        return Verdict(slot, FAIL, figure, share=against)
    if for_it >= luck / 2 or sum(one.share for one in ranked) >= THRESHOLDS.doubtful:
        is_matched = any(one.fits(slot) for one in likeliest)
        reason = (
            "a figure matches, but it may not be the one meant" if is_matched else "it is not clear which figure it is"
        )
        is_disputed = is_matched and (is_outweighed or against >= THRESHOLDS.settled)
        return Verdict(slot, DOUBTFUL, candidates=likeliest, reason=reason, share=for_it, is_disputed=is_disputed)
    return Verdict(slot, NO_DATA)


def _too_loose(slot: Slot, figure: Figure) -> str | None:
    """Why values alone cannot accuse a number. Its labels still may."""
    if slot.cues & {"ci", "low", "high"}:
        return "it may come from resampling"
    is_ratio = figure.operation in ("ratio", "speedup") and figure.value
    if is_ratio and evolve(figure, value=1 / figure.value).times_apart(slot) < figure.times_apart(slot):
        return "it may be the ratio the other way round"
    return None if slot.is_telling else "it has too few digits to be sure what it is"


def _agreeing(slot: Slot, candidates: Sequence[Contender]) -> float:
    """The share of the likeliest candidate, with that of those which would print the same."""
    values = [one.figure.value * (one.figure.factor_for(slot) or 0) for one in candidates]
    near = 3 * slot.reach + 0.01 * abs(values[0]) if values else 0
    return sum(one.share for one, value in zip(candidates, values, strict=True) if abs(value - values[0]) <= near)


def _excuse(slot: Slot, figure: Figure) -> str | None:
    """Why a number that its settled figure does not give may be true all the same."""
    if (factor := figure.factor_for(slot)) is None:
        return "its unit is not that of the figure that it seems to be about"
    gap = abs(figure.value * factor - slot.printed.value)
    if slot.printed.bound:
        return "a bound may be a setting, as in 'at 50% or more'"
    if gap <= slot.reach + (figure.slack + abs(figure.skew)) * factor * 0.99:
        return "it has more digits than the file that would confirm it"
    if gap <= slot.reach + figure.leeway * factor:
        return "it is near, and may come from another method or from resampling"
    if not slot.printed.value and slot.printed.is_whole and not slot.printed.unit:
        return "a bare 0 may stand for a setting, or for none"
    is_share = slot.printed.unit == PERCENT and abs(slot.printed.value) <= 100
    if is_share and abs(figure.value * factor) > max(100, 20 * abs(slot.printed.value) * bool(figure.operation)):
        return "it is a percentage, and the figure that it seems to be about is not"
    if slot.printed.hedged and not 0.25 < gap / (abs(slot.printed.value) + slot.reach) < 5:
        return "it is given as approximate"
    return None
