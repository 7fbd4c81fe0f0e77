"""The one decision: a number against the figure that was chosen for it is ok, a FAIL, or doubtful."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, partial

from attrs import evolve, frozen

from claimcheck.claims.results import CONSISTENT
from claimcheck.core.check import FAIL, OK
from claimcheck.core.units import PERCENT
from claimcheck.guess.facts.facts import Fact
from claimcheck.guess.match.figures import Figure, combined
from claimcheck.guess.match.slots import Slot

DOUBTFUL, NO_DATA = "doubtful", "no data"


@frozen(eq=False, slots=False)
class Verdict:
    slot: Slot
    status: str
    figure: Figure | None = None
    # The likeliest figures of a doubtful number.
    candidates: tuple[Figure, ...] = ()
    # Why it is doubtful, or the likely cause of a FAIL; and the figure that a wrong number is instead.
    reason: str = ""
    rival: Figure | None = None
    # Whether it is doubtful although something speaks against it, so that nothing may be confirmed by it.
    is_disputed: bool = False

    @property
    def is_settled(self) -> bool:
        return self.status in (OK, FAIL)

    @property
    def fact(self) -> Fact | None:
        return self.figure.fact if self.figure else None

    @cached_property
    def operand(self) -> Figure:
        """The number as others build on it: in its printed unit, and as the files give it where they do."""
        printed, figure = Figure.printed_at(self.slot), self.figure
        if figure is None or figure.basis == CONSISTENT or not (factor := figure.factor_for(self.slot)):
            return printed
        value, slack, skew = (amount * factor for amount in (figure.value, figure.slack, figure.skew))
        return evolve(figure, value=value, unit=printed.unit, slack=slack, skew=skew, source=self.slot)


def doubtful(slot: Slot, figures: Iterable[Figure | None], reason: str, is_disputed: bool = False) -> Verdict:
    return Verdict(slot, DOUBTFUL, None, tuple(filter(None, figures)), reason, is_disputed=is_disputed)


def judged(slot: Slot, figures: Sequence[Figure], is_sure: bool) -> Verdict:
    """`figures` are one figure by each convention that may have given it. `is_sure` says that it is the one meant."""
    if not slot.printed.problem and (fitting := next((figure for figure in figures if figure.fits(slot)), None)):
        return Verdict(slot, OK, fitting)
    reason = slot.printed.problem or _excuse(slot, figures[0])
    if is_sure and not reason:
        return Verdict(slot, FAIL, figures[0])
    unsure = "it differs from the figure that it seems to be about, but may be about another"
    return doubtful(slot, figures[:1], reason or unsure, is_disputed=not reason)


def _excuse(slot: Slot, figure: Figure) -> str | None:
    """Why a number that its figure does not give may be true all the same."""
    if (factor := figure.factor_for(slot)) is None:
        return "its unit is not that of the figure that it seems to be about"
    printed, value = slot.printed, figure.value * factor
    gap = abs(value - printed.value) - slot.reach
    excuses = {
        "a bound may be a setting, as in 'at 50% or more'": printed.bound,
        "it has more digits than the file that would confirm it": gap
        <= (figure.slack + abs(figure.skew)) * factor * 0.99,
        "it may come from another method or from resampling": gap <= figure.leeway() * factor,
        "a bare 0 may stand for a setting, or for none": slot.is_count and not printed.value,
        "it is a percentage, and the figure that it seems to be about is not": printed.unit == PERCENT
        and abs(printed.value) <= 100 < abs(value),
        "it is given as approximate": printed.hedged and not 0.25 < gap / (abs(printed.value) + slot.reach) < 5,
    }
    return next((excuse for excuse, holds in excuses.items() if holds), None)


def worked_out(slot: Slot, operation: str, operands: Sequence[Verdict]) -> Figure | None:
    """Arithmetic on other numbers of the post. Authors often do it on the rounded ones, which is no FAIL."""
    figure = combined(operation, [one.operand for one in operands], partial(_rounding_of, operation, operands))
    return figure if figure and slot.factors(figure.unit) else None


def _rounding_of(operation: str, operands: Sequence[Verdict]) -> float:
    printed = [Figure.printed_at(verdict.slot) for verdict in operands]
    if any(verdict.status == FAIL for verdict in operands) or not (rounded := combined(operation, printed)):
        return 0.0
    # A whole number may be a rounded mean as well as a count, and an arrow may be a sign or mark a high score.
    blurred = combined(operation, [evolve(Figure.printed_at(one.slot), slack=one.slot.reach) for one in operands])
    has_arrow = any(re.search("[↑↓▲▼]", verdict.slot.printed.text) for verdict in operands)
    is_count = operation == "total" or any(verdict.slot.mark for verdict in operands)
    return math.inf if has_arrow or not blurred else (rounded if is_count else blurred).slack
