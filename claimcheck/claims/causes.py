"""How a number comes to be wrong. `verify` and `audit` try these causes, and give none that luck could explain."""

import math
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import TypeVar

from attrs import frozen

from claimcheck.core.grammar import Printed
from claimcheck.core.rounding import reprint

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
    finer, printed = round(abs(value) / number.step * 10), round(abs(number.value) / number.step)
    if finer % 10 == 5 and (finer + 5) // 10 == printed:
        between = reprint(number, value, len(number.digits.partition(number.decimal)[2]) + 1)
        return f"{number.text} is {value:.6g} rounded twice, by way of {between}"
    # 0.5 for 0.59 is no slip of a last digit: it has no other.
    is_cut = printed >= 10 and math.trunc(abs(value) / number.step) == printed < abs(value) / number.step - 0.5
    return f"{number.text} is {value:.6g} cut off instead of rounded" if is_cut else None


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
