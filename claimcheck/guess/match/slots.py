"""A number of the post with the words around it, and the values that it could be a print of."""

import math
import re
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise

from attrs import define

from claimcheck.core.grammar import Printed
from claimcheck.core.rounding import Kind, Quantity, tolerance
from claimcheck.core.units import PERCENT, POINTS, TIMES, conversion, is_physical, is_time
from claimcheck.guess.facts.facts import FRACTION
from claimcheck.guess.facts.names import Scope, words_of
from claimcheck.guess.facts.sheets import COUNT
from claimcheck.posts.post import Number


@define(eq=False, slots=False)
class Slot:
    number: Number
    # The number with the unit that its header gives it.
    printed: Printed
    # Its nearest words: its row's and its column's labels, or its clause.
    labels: tuple[str, ...]
    # The cues of its place among other numbers, and in a table the words of its own cell.
    mark: str
    # The words that stand further off, such as headings.
    around: Scope
    in_table: bool = False

    @cached_property
    def scope(self) -> Scope:
        return (*((text, 1.0) for text in (*self.labels, self.mark)), *self.around)

    @cached_property
    def cues(self) -> frozenset[str]:
        return frozenset(word for text in (*self.labels, self.mark) for word in words_of(text))

    @property
    def is_count(self) -> bool:
        return self.printed.is_whole and not self.printed.unit

    @property
    def is_telling(self) -> bool:
        """Whether it has over two digits, so that values alone may accuse it."""
        return len(re.sub(r"\D", "", self.printed.digits).lstrip("0")) > 2 and self.luck < 0.1

    @cached_property
    def reach(self) -> float:
        """How far a figure may lie from the number and still round to it."""
        half = tolerance(self.printed, Quantity(0, Kind.RATIO)) or self.printed.step / 2
        return half + 1e-9 * abs(self.printed.value)

    @cached_property
    def luck(self) -> float:
        """The chance that an unrelated figure of about this size rounds to it. Round numbers are commoner."""
        printed = self.printed
        if printed.bound or not printed.value:
            return 0.5
        zeros = len(printed.digits) - len(printed.digits.rstrip("0"))
        return min(0.5, 4 * self.reach / abs(printed.value) * 2.5 ** min(zeros, 3))

    def factors(self, unit: str) -> tuple[float, ...]:
        """What a figure in `unit` may be multiplied by to be in this number's unit."""
        printed = self.printed
        if unit == COUNT and printed.step < 1:
            return ()
        # Nobody prints a bare percentage as 0.000.
        may_be_percent = (self.in_table or not printed.is_whole) and bool(printed.value or printed.step >= 0.01)
        found = _factors(printed.unit, unit, may_be_percent and not printed.is_money and not printed.magnitude)
        # In a unit that is large enough, everything is zero.
        return found if printed.value or not found else (max(found),)


@cache
def _factors(printed: str | None, unit: str, may_be_percent: bool) -> tuple[float, ...]:
    is_plain = unit in ("", FRACTION)
    if printed in (PERCENT, POINTS):
        return {FRACTION: (100.0,), "": (1.0, 100.0), PERCENT: (1.0,), POINTS: (1.0,)}.get(unit, ())
    if printed == TIMES:
        return (1.0,) if is_plain or unit == TIMES else ()
    if is_physical(printed):
        usual = ("s", "ms", "µs", "ns", printed) if is_time(printed) else ("B", "kB", "MB", printed)
        found = [factor for source in (usual if is_plain else [unit]) if (factor := conversion(source, printed))]
        # People write kB and MB for 1,024 as often as for 1,000.
        binary = [] if is_time(printed) else [1024.0 ** round(math.log(factor, 1000)) for factor in found]
        return tuple(dict.fromkeys(found + binary))
    return 1.0, *{FRACTION: [100.0] * may_be_percent, PERCENT: [0.01]}.get(unit, [1e3, 1e-3] * is_physical(unit))


def mark_of(text: str, numbers: Sequence[Printed], at: int) -> str:
    """The cue that a number's place among others gives it: after ±, at an end of an interval, or in "41/80"."""
    before = text[numbers[at - 1].end if at else 0 : numbers[at].start]
    if re.search(r"(?:±|\+/?-)\s*$", before):
        return "spread"
    slashes = sum("/" in text[left.end : right.start] for left, right in pairwise(numbers[max(0, at - 2) : at + 3]))
    for first in (first for first in (at, at - 1) if 0 <= first < len(numbers) - 1):
        left, right = numbers[first : first + 2]
        opening, between = text[numbers[first - 1].end if first else 0 : left.start], text[left.end : right.start]
        if re.fullmatch(r"\s*(?:/|of|out of)\s*", between) and left.is_whole and right.is_whole and slashes < 2:
            return "sum n" if first == at else "n"
        if is_time(right.unit) and (left.unit or left.problem) and not between.strip():
            return "part"  # "1 min 30 s"
        is_bracketed = re.search(r"[(\[]\s*$", opening) and re.match(r"\s*[)\]]", text[right.end :])
        is_opened = is_bracketed or re.search(r"CI:?\s*$", opening)
        if left.value <= right.value and is_opened and between.strip() in (",", ";", "to", "-", "–", "—"):
            return "ci low" if first == at else "ci high"
        if between.strip() in ("-", "–") or (between.strip() == "to" and re.search(r"(?i)rang\w+ from\s*$", opening)):
            return "ci low min" if first == at else "ci high max"
    return "pvalue" if re.search(r"(?i)\bp\s*=?\s*$", before) else ""
