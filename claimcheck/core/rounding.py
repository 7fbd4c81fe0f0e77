"""The rounding rule: when a printed number is true of a computed one."""

import math
from enum import Enum

from attrs import evolve, frozen

from claimcheck.core.grammar import Printed
from claimcheck.core.units import PERCENT

# A number stands for what lies inside its rounding, and not on the edge: else 0.75 would confirm 0.76.
INSIDE = 1 - 1e-4


class Kind(Enum):
    """What a figure is, which decides the units that it can be printed in. The value is its name in messages."""

    SCORE = "a score"
    DIFFERENCE = "a difference"
    SPREAD = "an interval or a spread"
    TOTAL = "a total"
    COUNT = "a count"
    SHARE = "a share or a probability"
    RELATIVE = "a relative change"
    RATIO = "a ratio"
    RESULT = "a formula's result"

    @property
    def has_metric_unit(self) -> bool:
        return self in (Kind.SCORE, Kind.DIFFERENCE, Kind.SPREAD, Kind.TOTAL, Kind.RESULT)


@frozen
class Quantity:
    """A computed figure."""

    value: float
    kind: Kind
    # The metric's unit, and whether its scores lie between −1 and 1, so that a point is a hundredth.
    unit: str | None = None
    fraction: bool = True
    # Its floating-point error, and for a resampled figure the range where another tool's result may lie.
    noise: float = 0.0
    resampled: tuple[float, float] | None = None
    # Whether it was chosen and not measured, as a level is, so that no rounding is expected.
    exact: bool = False
    # How far the true figure may lie from `value`, to either side, because its inputs were rounded.
    slack: float = 0.0
    # How far the middle of that range lies from `value`: a quotient's is lopsided.
    skew: float = 0.0
    # Whether it is a number that a file states, to the digits that `slack` stands for.
    stated: bool = False
    is_formula: bool = False
    # Whether it is a score that may be a ratio or a number of times.
    may_be_multiple: bool = False

    @property
    def span(self) -> tuple[float, float]:
        """The least and the most that the true figure may be."""
        low, high = self.resampled or (self.value, self.value)
        return low + self.skew - self.slack, high + self.skew + self.slack


def tolerance(number: Printed, quantity: Quantity) -> float:
    """How far the figure may lie from the number, in the printed unit: as a rule, half of the last digit."""
    if quantity.exact:
        return 0.0
    if (
        number.hedged
        and number.is_whole
        and not number.unit
        and abs(number.value) <= 1
        and _says_exactly(number, quantity)
    ):
        return 0.1 if number.value else 0.05  # "about 1" is not 0.6
    if number.hedged:
        # "about 30": trailing zeros may be rounding, up to 10%.
        digits = str(round(number.value / number.step)) if number.decimal not in number.digits else ""
        zeros = len(digits) - len(digits.rstrip("0"))
        return max(number.step / 2, min(number.step * 10.0**zeros / 2, abs(number.value) / 10))
    return 0.0 if number.is_whole and _says_exactly(number, quantity) else number.step / 2


def _says_exactly(number: Printed, quantity: Quantity) -> bool:
    """Whether a whole number is a count, or says "none" or "all": nobody reads those as rounded."""
    if quantity.kind is Kind.TOTAL:
        return quantity.fraction and quantity.unit is None
    if number.unit == PERCENT or (number.unit is None and quantity.unit == PERCENT):
        return number.value in (0, 100) and quantity.kind in (Kind.SCORE, Kind.SHARE, Kind.RESULT)
    in_own_unit = quantity.kind is Kind.RATIO or (quantity.unit is not None and quantity.kind is not Kind.SHARE)
    return number.unit is None and abs(number.value) in (0, 1) and not in_own_unit


def matches(number: Printed, quantity: Quantity, factor: float = 1.0) -> bool:
    """Whether the figure rounds to the number, or keeps its bound. At an exact half both neighbours match."""
    noise = quantity.noise * factor + 4 * math.ulp(number.value)
    if number.bound:
        excess = (quantity.value * factor - number.value) * (1 if ">" in number.bound else -1)
        return excess >= -noise if "=" in number.bound else excess > noise
    low, high = quantity.resampled or (quantity.value, quantity.value)
    reach = tolerance(number, quantity)
    if not reach:
        low = high = quantity.value
    reach += quantity.slack * factor + noise
    return (low + quantity.skew) * factor - reach <= number.value <= (high + quantity.skew) * factor + reach


def is_too_close(number: Printed, quantity: Quantity, factor: float = 1.0) -> bool:
    """Whether the number is a bound that lies within what the rounding of the inputs leaves open."""
    middle = quantity.value + quantity.skew
    return bool(number.bound) and abs(middle * factor - number.value) < quantity.slack * factor


def is_too_fine(number: Printed, quantity: Quantity, factor: float = 1.0) -> bool:
    """Whether a number that matches does so only by digits that the file which states the figure does not have."""
    is_finer = quantity.stated and number.step < quantity.slack * factor
    return is_finer and not matches(number, evolve(quantity, slack=0.0), factor)
