"""The one decision: a number against the figure that was chosen for it is ok, a FAIL, or doubtful."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from attrs import evolve, frozen

from claimcheck.claims.results import CONSISTENT, FAIL, OK
from claimcheck.core.units import PERCENT
from claimcheck.guess.facts.facts import Fact
from claimcheck.guess.match.figures import OPERATIONS, Figure, combined, items_of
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
    gap, slack = abs(value - printed.value) - slot.reach, (figure.slack + abs(figure.skew)) * factor
    zeros = printed.is_whole and printed.unit != PERCENT and re.search(r"(?<=\d[1-9])00+$", f"{printed.value:.0f}")
    is_turned = figure.operation and value < 0 < printed.value
    is_no_share = printed.unit == PERCENT and abs(printed.value) <= 100 < abs(value)
    parts = [one.value for one in figure.operands if figure.operation == "total"]
    excuses = {
        "a bound may be a setting, as in 'at 50% or more'": printed.bound,
        "it has more digits than the file that would confirm it": gap <= slack * 0.99,
        "it may come from another method or from resampling": gap <= _leeway(figure) * factor,
        "a bare 0 may stand for a setting, or for none": slot.is_count and not printed.value,
        "it is a percentage, and the figure that it seems to be about is not": is_no_share,
        "its zeros may stand for digits that were left out": zeros and gap < 10 ** len(zeros[0]) / 2,
        "a table may print a gap without its sign": is_turned and slot.in_table and not printed.sign,
        "its + may mean better": is_turned and printed.sign and figure.better < (0 if "delta" in slot.cues else 1),
        "one of its rows may be no part of it": any(abs(value - one - printed.value) <= slot.reach for one in parts),
        "it is given as approximate": printed.hedged and not 0.25 < gap / (abs(printed.value) + slot.reach) < 5,
    }
    return next((excuse for excuse, holds in excuses.items() if holds), None)


def _leeway(figure: Figure) -> float:
    """How far another method's result may lie from a figure."""
    name, slots = figure.operation or "", [one.source for one in figure.operands if one.source]
    if name in ("low", "high") and (items := items_of(*(one.fact for one in figure.operands))):
        return items.se()
    if name not in OPERATIONS:  # authors use other tests and spreads than these, and count items in other ways
        return 0 if name in ("", "wins", "losses", "ties") else math.inf
    # They often do arithmetic on their rounded numbers. One of those that is wrong excuses nothing.
    if sum(one.fits(one.source) for one in figure.operands if one.source) < len(figure.operands):
        return 0
    # A whole number may be a rounded mean as well as a count, and an arrow may be a sign or mark a high score.
    is_count, printed = name == "total" or any(slot.mark for slot in slots), map(Figure.printed_at, slots)
    blurred = [one if is_count else evolve(one, slack=slot.reach) for one, slot in zip(printed, slots, strict=True)]
    has_arrow = any(re.search("[↑↓▲▼]", slot.printed.text) for slot in slots)
    return rounded.slack if (rounded := combined(name, blurred)) and not has_arrow else math.inf
