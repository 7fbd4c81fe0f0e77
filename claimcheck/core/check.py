"""The check: is this printed number true of that figure? Every ok for a number is given here."""

from enum import Enum, auto

from attrs import frozen

from claimcheck.core.grammar import Printed
from claimcheck.core.rounding import Kind, Quantity, is_too_close, is_too_fine, matches
from claimcheck.core.units import PERCENT, POINTS, TIMES, conversion, is_physical

OK, FAIL, ERROR = "ok", "fail", "error"


class Fault(Enum):
    """Why a number is not ok."""

    NOT_UNDERSTOOD = auto()
    NO_UNIT_KNOWN = auto()  # it is in seconds, and the scores have no unit
    WRONG_UNIT = auto()  # it is in seconds, and the figure is a size
    PERCENT_FOR_POINTS = auto()  # "13%" on a difference, which readers take for a relative change
    TOO_CLOSE = auto()  # it is a bound, and rounded inputs leave open which side the figure is on
    TOO_FINE = auto()  # it has more digits than the recorded figure
    WRONG_VALUE = auto()


@frozen
class Judgement:
    status: str
    number: Printed
    # What the figure was multiplied by to be in the number's unit; None if it cannot be given in that unit.
    factor: float | None = None
    fault: Fault | None = None


def check(number: Printed, quantity: Quantity, percent_means_points: bool = False) -> Judgement:
    """ok if the figure, in the number's unit, rounds to it or keeps its bound. An error if that cannot be told."""
    if number.problem:
        return Judgement(ERROR, number, fault=Fault.NOT_UNDERSTOOD)
    if number.unit == PERCENT and quantity.kind is Kind.DIFFERENCE and not percent_means_points:
        return Judgement(FAIL, number, fault=Fault.PERCENT_FOR_POINTS)
    factor = unit_factor(number.unit, quantity)
    if factor is None and lacks_unit(number.unit, quantity):
        return Judgement(ERROR, number, fault=Fault.NO_UNIT_KNOWN)
    if factor is None:
        return Judgement(FAIL, number, fault=Fault.WRONG_UNIT)
    if matches(number, quantity, factor):
        is_unknown = is_too_fine(number, quantity, factor)
        return Judgement(ERROR, number, factor, Fault.TOO_FINE) if is_unknown else Judgement(OK, number, factor)
    if is_too_close(number, quantity, factor):
        return Judgement(ERROR, number, factor, Fault.TOO_CLOSE)
    return Judgement(FAIL, number, factor, Fault.WRONG_VALUE)


def unit_factor(unit: str | None, quantity: Quantity) -> float | None:
    """What the figure is multiplied by to be in `unit`; None if it cannot be given in that."""
    kind, is_percentage = quantity.kind, quantity.is_formula and quantity.unit == PERCENT
    may_be_multiple = not quantity.unit and (kind in (Kind.RESULT, Kind.TOTAL) or quantity.may_be_multiple)
    if unit is None or (unit == TIMES and not is_percentage and (kind in (Kind.RATIO, Kind.COUNT) or may_be_multiple)):
        return 1.0
    if not kind.has_metric_unit:
        return (1.0 if is_percentage else 100.0) if unit == PERCENT and kind is not Kind.COUNT else None
    if unit == POINTS and quantity.unit in (None, PERCENT, POINTS):
        return 100.0 if quantity.fraction and quantity.unit is None else 1.0
    return conversion(quantity.unit, unit)


def lacks_unit(unit: str | None, quantity: Quantity) -> bool:
    """Whether the figure may well be a time or a size, as `unit` is, but does not say in which unit."""
    return is_physical(unit) and (quantity.kind.has_metric_unit or quantity.is_formula) and quantity.unit is None
