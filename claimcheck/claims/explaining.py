"""Words for a number that did not pass. They are found after the check, and change nothing about it."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import TypeVar

from attrs import evolve, frozen

from claimcheck.claims.locating import Located, Sighting
from claimcheck.core.check import ERROR, OK, Fault, Judgement, check, unit_factor
from claimcheck.core.grammar import Printed, reprint
from claimcheck.core.rounding import Kind, Quantity, matches
from claimcheck.core.units import PERCENT, SPELLINGS, TIMES, conversion, is_physical

# The units that people choose among, rising. A size stays in its own family, decimal or binary.
_LADDERS = (("ns", "µs", "ms", "s", "min", "h"), ("B", "kB", "MB", "GB", "TB"), ("B", "KiB", "MiB", "GiB", "TiB"))


def explain(judgement: Judgement, quantity: Quantity, who: str = "the post", of_query: bool = False) -> str:
    """What is wrong, with the true value. Empty for a number that is ok, unless it is so only by the slack."""
    number = judgement.number
    if judgement.status == OK:
        is_plain = not quantity.slack or matches(number, evolve(quantity, slack=0.0, skew=0.0), judgement.factor or 1)
        return "" if is_plain else f"within the rounding of the {'terms' if quantity.is_formula else 'scores'}"
    if of_query and (problem := _of_query(judgement, quantity, who)):
        return problem
    if judgement.fault is Fault.WRONG_VALUE:
        source = "the formula gives" if quantity.is_formula else "the runs give"
        return f"{who} says {number.text}, {source} {true_value(judgement, quantity)}"
    problem = problem_of(judgement, quantity)
    return problem if judgement.status == ERROR else f"{who} says {number.text}, but {problem}"


def _of_query(judgement: Judgement, quantity: Quantity, who: str) -> str | None:
    number, is_points = judgement.number, quantity.kind is Kind.DIFFERENCE
    if judgement.fault is Fault.WRONG_VALUE:
        return f"{who} says {number.text}, the query gives {true_value(judgement, quantity)}"
    if judgement.fault is Fault.NO_UNIT_KNOWN:
        return f'the number is in {number.unit}; say what the query\'s result is in, such as "unit": "{number.unit}"'
    if judgement.fault in (Fault.WRONG_UNIT, Fault.PERCENT_FOR_POINTS):
        unit = "points" if is_points else quantity.unit or "times"
        why = ", and % reads as a relative change" if is_points and number.unit == PERCENT else ""
        return f"{who} says {number.text}, the query gives {quantity.value:.4g} {unit}{why}"
    return None


def problem_of(judgement: Judgement, quantity: Quantity) -> str:
    """Why the number and the figure could not be compared."""
    number, kind = judgement.number, quantity.kind
    if judgement.fault is Fault.NOT_UNDERSTOOD:
        return str(number.problem)
    if judgement.fault is Fault.TOO_CLOSE:
        return (
            f"the runs give {true_value(judgement, quantity)}, and their scores are rounded too far to tell whether "
            f"that is {number.text}; import them with more digits, or claim the value"
        )
    if judgement.fault is Fault.TOO_FINE:
        return (
            f"the run records {quantity.value:.12g}, which has too few digits to confirm {number.text}; "
            "print fewer, or import the figure with more"
        )
    if judgement.fault is Fault.PERCENT_FOR_POINTS:
        return "% on a difference reads as a relative change"
    if judgement.fault is Fault.NO_UNIT_KNOWN:
        of_formula = f'; or say what the formula gives, as "unit": "{number.unit}"' * quantity.is_formula
        return (
            f"the number is in {number.unit}, but the run gives this metric no unit; add one under 'metrics' in the "
            f"run, or import it again with --unit METRIC=UNIT{of_formula}"
        )
    inside = f" in {quantity.unit}" if quantity.unit and kind in (Kind.SCORE, Kind.DIFFERENCE, Kind.SPREAD) else ""
    return f"this is {kind.value}{inside}, which cannot be given in {'×' if number.unit == TIMES else number.unit}"


def true_value(judgement: Judgement, quantity: Quantity) -> str:
    """The figure as the number would print it; where that would hide it, with more digits or in another unit."""
    number = judgement.number
    value = quantity.value * (judgement.factor or 1)
    if value and not 1 / 20 < abs(value) / (abs(number.value) or number.step) < 200:
        if unit := _fitting_unit(value, number.unit):
            return f"{_three_digits(value * (conversion(number.unit, unit) or 1))} {unit}"
        if number.magnitude and abs(value) < 10.0**number.magnitude:
            return f"{_three_digits(value)} {number.unit or ''}".strip()
    if number.exponent:
        is_alike = number.bound or reprint(number, value) == reprint(number, number.value)
        return reprint(number, value, 3 if is_alike else None)
    if 0 < abs(value) < 1e-6 * min(1, number.step * 1e3):
        return f"{value:.2e} {number.unit or ''}".strip()
    return reprint(number, value, _places(value, number, quantity))


def _places(value: float, number: Printed, quantity: Quantity) -> int:
    """The number's own decimals, and more until the figure has two digits and differs visibly from the number."""
    scale = 10.0**number.magnitude
    places = len(number.digits.partition(number.decimal)[2])
    if quantity.kind is Kind.COUNT and scale == 1:
        return places
    if value and abs(value) < 9.5 * number.step:
        places = max(places, 1 - math.floor(math.log10(abs(value) / scale)))
    if number.bound or quantity.exact or reprint(number, value, places) == reprint(number, number.value, places):
        if math.isclose(value, number.value):
            return max(places, 3)
        gap = abs(value - number.value) / scale
        places = max(places, 1, 1 - math.floor(math.log10(gap)), 1 - math.floor(math.log10(number.step or 1)))
    return min(places, 20)


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def _ladder(unit: str | None) -> tuple[str, ...]:
    return next((ladder for ladder in _LADDERS if unit in ladder), _LADDERS[0] if unit == "days" else ())


def _fitting_unit(value: float, unit: str | None) -> str | None:
    """The largest unit in which the value is at least 1, if that is not `unit` itself."""
    ladder = _ladder(unit)
    fitting = [one for one in ladder if abs(value) * (conversion(unit, one) or 1) >= 1] or ladder[:1]
    return fitting[-1] if fitting and fitting[-1] != unit else None


def assumed_unit(sighting: Sighting, meant: Printed, quantity: Quantity, located: Located) -> str | None:
    """Says which unit a bare number was given, if a word follows it that the quote does not: that may be its unit."""
    number, printed = sighting.number, sighting.number.printed
    unit = meant.unit or (quantity.unit if quantity.kind.has_metric_unit else None)
    if printed.unit or printed.problem or not unit:
        return None
    word = re.compile(r"[\s-]?([^\W\d_][\w/]{0,30})").match(number.block.text, printed.end)
    if not word or word[1] == unit:
        return None
    if any(one.block is number.block and one.start <= word.start(1) < one.end for *_, one in located.matches):
        return None
    return f'"{printed.text} {word[1]}" is taken to be in {"×" if unit == TIMES else unit}'


def slipped_unit(number: Printed, quantity: Quantity) -> str | None:
    """Another unit of time or size in which the same digits would be right."""
    others = [unit for unit in dict.fromkeys(SPELLINGS.values()) if is_physical(unit) and unit != number.unit]
    # The scores' own unit comes first: it is the likeliest to have been copied.
    for unit in sorted(others, key=lambda one: one != quantity.unit):
        if unit_factor(unit, quantity) and check(evolve(number, unit=unit), quantity).status == OK:
            return unit
    return None


# How a number comes to be wrong. `verify` and `audit` try these causes, and give none that luck could explain.

# The chance, summed over all the other rows, runs, metrics and groups tried, that one fits a random wrong number.
LUCK = 0.1
MOST_RIVALS = 60
# Each change, and the one that it is mistaken for.
CONFUSED = {"diff": "relative", "drop": "relativeDrop", "relative": "diff", "relativeDrop": "drop"}
Rival = TypeVar("Rival")


class Cause(Enum):
    UNIT = auto()
    SWAPPED = auto()
    OTHER_STATISTIC = auto()
    ROUNDING = auto()
    TYPING = auto()
    OTHER_READING = auto()
    OTHER_SCORES = auto()  # another run, row, metric or group
    WORDING = auto()


@frozen
class Hint:
    """A likely cause of a FAIL. Programs branch on `cause`; `Check.hints` has the texts."""

    cause: Cause
    text: str


def fitting_rivals(kinds: Iterable[Iterable[Rival]], chance: float, fits: Callable[[Rival], bool]) -> Iterator[Rival]:
    """Of each kind of rival, such as the other rows, the only one that fits. Each may fit by luck, with `chance`."""
    budget = LUCK
    for kind in kinds:
        affordable = min(MOST_RIVALS, int(budget / chance) if chance else MOST_RIVALS)
        if len(rivals := list(islice(kind, affordable + 1))) <= affordable:
            budget -= len(rivals) * chance
            fitting = list(filter(fits, rivals))
            yield from fitting if len(fitting) == 1 else ()


def confused_change(number: Printed, printed: str) -> str:
    """`printed` is the key of the change that the number is, in place of the one that was meant."""
    points, percent = "the difference in points", "the relative change in percent"
    found, meant = (percent, points) if printed.startswith("relative") else (points, percent)
    return f"{number.text} is {found}, not {meant}"


def last_digit_slip(number: Printed, value: float) -> str | None:
    """How rounding twice, or cutting off, gives the number from `value`, which is in its unit."""
    if number.bound or number.exponent or abs(value - number.value) > number.step or value * number.value <= 0:
        return None
    # In floating point 0.7522 / 0.0001 is just under 7522, and cutting that off would excuse 0.7521.
    steps, printed = round(abs(value) / number.step, 6), round(abs(number.value) / number.step)
    finer, said = round(steps * 10), f"{number.text} is {value:.{max(6, len(str(printed)) + 2)}g}"
    if finer % 10 == 5 and (finer + 5) // 10 == printed:
        between = reprint(number, value, len(number.digits.partition(number.decimal)[2]) + 1)
        return f"{said} rounded twice, by way of {between}"
    # 0.5 for 0.59 is no slip of a last digit: it has no other.
    is_cut = printed >= 10 and math.trunc(steps) == printed < steps - 0.5
    return f"{said} cut off instead of rounded" if is_cut else None


def swapped_digits(number: Printed, value: float) -> str | None:
    right = reprint(number, value)
    typed, true = ([one for one in text if one.isdigit()] for text in (reprint(number, number.value), right))
    differing = [at for at, (one, other) in enumerate(zip(typed, true, strict=False)) if one != other]
    if number.bound or len(typed) != len(true) or len(differing) != 2 or value * number.value <= 0:
        return None
    first, second = differing
    is_swapped = second == first + 1 and (typed[first], typed[second]) == (true[second], true[first])
    return f"{number.text} is {right} with two digits swapped" if is_swapped else None


def off_by(number: Printed, value: float) -> float:
    """How far apart the two are, as a share of the larger: 1 or more where one is 0 or has the other sign."""
    return abs(value - number.value) / (max(abs(value), abs(number.value)) or 1)


def in_full(number: Printed, value: float) -> str:
    """`value` in the number's unit and spelling, with up to two more decimals where it has them."""
    places = len(number.digits.partition(number.decimal)[2])
    if number.is_word or number.exponent:
        return f"{value:.4g}" if number.is_word else reprint(number, value, places + 2)
    if 0 < abs(value) < number.step / 20:
        return f"{value:.2g} {number.unit or ''}".strip()
    amount, most = value / 10**number.magnitude, places + (1 if places > 2 else 2)
    exact = (one for one in range(places, most) if math.isclose(round(amount, one), amount, rel_tol=1e-9))
    return reprint(number, value, next(exact, most))
