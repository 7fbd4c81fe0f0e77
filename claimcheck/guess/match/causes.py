"""The likely cause of a FAIL, found by computing it."""

import math

import numpy as np

from claimcheck.claims.causes import CONFUSED, LUCK, confused_change, fitting_rivals, last_digit_slip, swapped_digits
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.decision import Verdict
from claimcheck.guess.match.describing import about, describe
from claimcheck.guess.match.figures import Figure, combined, figure_of
from claimcheck.guess.match.slots import Slot


def cause_of(facts: Facts, verdict: Verdict) -> str | None:
    slot, figure = verdict.slot, verdict.figure
    assert figure
    if verdict.reason:
        return verdict.reason + (f": {describe(facts, verdict.rival)}" if verdict.rival else "")
    rival = verdict.rival or _best_rival(facts, slot, figure)
    found = _last_digit(slot, figure) or _other_change(slot, figure) or _without_zeros(facts, slot, figure)
    if rival and (verdict.rival or not found):
        return f"{slot.printed.text} is {describe(facts, rival, with_file=False)}"
    return found


def _last_digit(slot: Slot, figure: Figure) -> str | None:
    printed, exact = slot.printed, figure.value * (figure.factor_for(slot) or 0)
    if printed.bound or slot.luck > 0.2:
        return None
    if math.isclose(exact, -printed.value, abs_tol=slot.reach):
        return "its sign is turned round"
    return last_digit_slip(printed, exact) or swapped_digits(printed, exact)


def _other_change(slot: Slot, figure: Figure) -> str | None:
    key = CONFUSED.get(figure.operation or "")
    other = combined(key, figure.operands) if key else None
    return confused_change(slot.printed, key) if key and other and other.fits(slot) else None


def _without_zeros(facts: Facts, slot: Slot, figure: Figure) -> str | None:
    if (
        figure.fact is None
        or figure.source
        or (asked := facts.measures[facts.measure[figure.fact]].asked).summary != "mean"
    ):
        return None
    scores = facts.sheet(figure.fact).records.scores.get(asked.metric)
    kept = [] if scores is None else [one for one in scores[facts.rows_of(figure.fact)].tolist() if one and one == one]
    if kept and slot.luck < LUCK and Figure(float(np.mean(kept)), figure.unit, figure.basis).fits(slot):
        return f"{slot.printed.text} is the mean without the {(about(facts, figure.fact).n or 0) - len(kept):,} zeros"
    return None


def _best_rival(facts: Facts, slot: Slot, figure: Figure) -> Figure | None:
    """The one fact that fits and differs in one coordinate, if so few were tried that it is no luck."""
    if figure.fact is None:
        return None
    alike = (facts.alike(figure.fact, [at]) for at in np.flatnonzero(facts.coordinates_of(figure.fact)).tolist())
    kinds = ((figure_of(facts, one) for one in own.tolist() if one != figure.fact) for own in sorted(alike, key=len))
    return next(fitting_rivals(kinds, slot.luck, lambda one: one.fits(slot)), None)
