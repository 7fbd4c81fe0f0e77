"""What a number in a post means: the unit, sign and bound that its surroundings give it before it is checked."""

import math
import re

from attrs import evolve, frozen

from claimcheck.core.check import OK, Judgement, check, lacks_unit, unit_factor
from claimcheck.core.grammar import ARROWS, Printed
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.units import PERCENT, POINTS

_BOUND_WORDS = (
    r"(?i)(?P<no>(?:\bnot?|\bnever|n['’]t)\s)?\b(?:(?P<up>exceed(?:s|ed|ing)?|surpass(?:es|ed)?|(?:higher|larger|longer)\sthan"
    r"|in\sexcess\sof|upwards\sof|north\sof)|(?:lower|smaller|shorter)\sthan|within)\s\Z"
)
_RELATIVE = r"\s*(?:relative|gain|increase|improve|lift|more|higher|better|faster|slower|speed)"


@frozen
class Setting:
    """What stands around a number in its post."""

    before: str = ""
    after: str = ""
    header_unit: str | None = None
    # Whether the claim's quote takes in a word such as "over" before it.
    prefix_quoted: bool = False
    # For a spread or an end of an interval: the unit of the figure before it, as in "+13 points (9.1 to 16.9)".
    estimate_unit: str | None = None


@frozen
class Claimed:
    """One figure of a claim. Each number that is said to print it is given its meaning, and then checked."""

    key: str
    quantity: Quantity
    percent_means_points: bool = False
    is_queried: bool = False
    # Whether the claim has no `published` at all, where a unit could have been given.
    is_untyped: bool = False

    def check_published(self, typed: Printed, cell: tuple[Printed, Setting] | None) -> Judgement:
        """The number in the claims file. If it was copied from `cell` as it stands, it is in its header's unit."""
        judgement = check(_with_sign(typed, self.key), self.quantity, self.percent_means_points)
        if not cell or judgement.status == OK or typed.unit:
            return judgement
        copied = check(evolve(typed, unit=self._meant(*cell, None).unit), self.quantity, self.percent_means_points)
        return copied if copied.status == OK or typed.value == cell[0].value else judgement

    def check_in_post(self, printed: Printed, setting: Setting, published: Printed | None) -> Judgement:
        number = self._meant(printed, setting, published)
        if self.is_queried and self.is_untyped:
            number = _as_count(number, printed, setting, self.quantity)
        return check(number, self.quantity, self.percent_means_points)

    def _meant(self, printed: Printed, setting: Setting, published: Printed | None) -> Printed:
        key, quantity = self.key, self.quantity
        number = _with_bound(_with_sign(printed, key), setting, key, published)
        if quantity.kind is Kind.RATIO and number.unit == PERCENT and re.match(_RELATIVE, setting.after):
            problem = f"{number.text} reads as a relative change here; claim 'relative', not '{key}'"
            return evolve(number, problem=problem)
        if number.unit or quantity.kind is Kind.COUNT:
            return number
        return evolve(number, unit=self._unit_of_bare(number, setting, published))

    def _unit_of_bare(self, number: Printed, setting: Setting, published: Printed | None) -> str | None:
        """The first that applies: its header's, that of a number after it, the claim's, or that of its estimate."""
        quantity = self.quantity
        if self.key != "p" and _can_be_in(setting.header_unit, quantity):
            return setting.header_unit
        # "$55" is no 55%.
        if published and (_restates(number, published) or (number.is_money and published.unit in (PERCENT, POINTS))):
            return None
        # "CI 9.1 to 16.9 points". Where the claim has this very number, it knows the unit better.
        reach = number.step / 2 if quantity.kind is Kind.SCORE else 0
        is_as_claimed = published and abs(number.value - published.value) <= reach
        if self.key != "p" and not is_as_claimed and _can_be_in(number.implied_unit, quantity):
            return number.implied_unit
        if published:
            return published.unit
        return setting.estimate_unit if self.is_untyped and _can_be_in(setting.estimate_unit, quantity) else None


def _with_sign(number: Printed, key: str) -> Printed:
    """An arrow is the sign of b − a. On a drop it says the opposite, and beside a score it is no sign at all."""
    if number.sign.strip() not in ARROWS or key in ("diff", "relative"):
        return number
    return evolve(number, sign="", value=-number.value if key in ("drop", "relativeDrop") else abs(number.value))


def _as_count(meant: Printed, printed: Printed, setting: Setting, result: Quantity) -> Printed:
    """A query does not say that it counts. In "14, 35%" the 14 is no percentage, if the query gives just 14."""
    is_count = printed.is_whole and printed.value == result.value and (result.value > 1 or not setting.header_unit)
    return evolve(meant, unit=None) if is_count and not printed.unit and meant.unit in (PERCENT, POINTS) else meant


def _with_bound(number: Printed, setting: Setting, key: str, published: Printed | None) -> Printed:
    claimed = published.bound if published else None
    # "over 200 queries" usually means "across". It is a bound only where the claim says so too.
    is_across = key == "n" and number.text.lower().startswith("over")
    if (is_across or (setting.prefix_quoted and key in ("a", "b"))) and not claimed:
        return evolve(number, bound=None)
    if claimed and not number.bound and (bound := bound_in_words(setting)) and bound[0] == claimed[0]:
        return evolve(number, bound=bound, text=f"{bound} {number.text}")
    return number


def bound_in_words(setting: Setting) -> str | None:
    """Such words may also compare, as in "0.75 exceeds 0.62". So they give a bound only where the claim has one too."""
    if not (found := re.search(_BOUND_WORDS, setting.before)):
        return None
    if found["no"]:
        return "<=" if found["up"] else ">="
    return ">" if found["up"] else "<=" if "within" in found[0].lower() else "<"


def _can_be_in(unit: str | None, quantity: Quantity) -> bool:
    return bool(unit) and (unit_factor(unit, quantity) is not None or lacks_unit(unit, quantity))


def _restates(bare: Printed, published: Printed) -> bool:
    """Whether a bare 0.62 is exactly the claim's 62%. Anything looser would let 0.1 pass for 9.1 points."""
    return math.isclose(bare.value * 100, published.value, rel_tol=1e-12) and published.unit in (PERCENT, POINTS)
