"""A number of the post with the words around it, and the values that it could be a print of."""

import math
import re
from functools import cache, cached_property

from attrs import define, evolve

from claimcheck.core.grammar import Printed
from claimcheck.core.rounding import Kind, Quantity, tolerance
from claimcheck.core.units import PERCENT, POINTS, TIMES, conversion, is_physical, is_time
from claimcheck.guess.facts.summaries import COUNT, FRACTION
from claimcheck.guess.facts.words import words_of
from claimcheck.guess.match.names import Scope
from claimcheck.posts.model import Number

_SCALED = re.compile(r"(?i:\b(?:1 ?[km]|1,?000|millions?|thousands?)\b)|\b[kKM](?:ops|tok|\)|/s)")


@define(eq=False, slots=False)
class Slot:
    number: Number
    # The number with the unit that its header gives it.
    printed: Printed
    scope: Scope
    # Its nearest words: a cell's row and column labels, or its clause.
    labels: tuple[str, ...]
    in_table: bool = False

    @cached_property
    def cues(self) -> frozenset[str]:
        return frozenset(word for label in self.labels for word in words_of(label))

    @cached_property
    def bare(self) -> Printed:
        """The number without its unit, for a figure that has been put in that unit."""
        return evolve(self.printed, unit=None)

    @property
    def is_count(self) -> bool:
        return self.printed.is_whole and not self.printed.unit

    @property
    def is_telling(self) -> bool:
        """Whether it has over two digits, so that values alone may accuse it."""
        return len(re.sub(r"\D", "", self.printed.digits).lstrip("0")) > 2

    @cached_property
    def reach(self) -> float:
        """How far a figure may lie from the number and still round to it."""
        half = tolerance(self.printed, Quantity(0, Kind.RATIO)) or self.printed.step / 2
        return half + 1e-9 * abs(self.printed.value)

    @cached_property
    def span(self) -> tuple[float, float]:
        value, bound = self.printed.value, self.printed.bound
        if bound:
            return (value, math.inf) if ">" in bound else (-math.inf, value)
        return value - self.reach, value + self.reach

    @cached_property
    def luck(self) -> float:
        """The chance that an unrelated figure of about this size rounds to it. Round numbers are commoner."""
        printed = self.printed
        if printed.bound or not printed.value:
            return 0.5
        zeros = len(printed.digits) - len(printed.digits.rstrip("0"))
        return min(0.5, 4 * self.reach / abs(printed.value) * 2.5 ** min(zeros, 3))

    @cached_property
    def _form(self) -> tuple[bool, bool, bool]:
        printed = self.printed
        may_be_percent = not printed.is_money and (self.in_table or not printed.is_whole) and not printed.magnitude
        is_scaled = bool(printed.value) and any(_SCALED.search(text) for text, weight in self.scope if weight > 0.5)
        # Throughput is printed in millions, often with the unit far away.
        return may_be_percent, is_scaled, self.in_table and not printed.is_whole and printed.value > 1

    def factors(self, unit: str) -> tuple[float, ...]:
        """What a figure in `unit` may be multiplied by to be in this number's unit."""
        found = () if unit == COUNT and self.printed.step < 1 else _factors(self.printed.unit, unit, *self._form)
        # In a unit that is large enough, everything is zero.
        return found if self.printed.value or not found else (max(found),)


@cache
def _factors(
    printed: str | None, unit: str, may_be_percent: bool, scaled: bool, may_be_millions: bool
) -> tuple[float, ...]:
    is_plain = unit in ("", FRACTION)
    if printed in (PERCENT, POINTS):
        return {FRACTION: (100.0,), "": (1.0, 100.0), PERCENT: (1.0,), POINTS: (1.0,)}.get(unit, ())
    if printed == TIMES:
        return (1.0,) if is_plain or unit == TIMES else ()
    if is_physical(printed):
        usual = ("s", "ms", "µs", "ns", printed) if is_time(printed) else ("B", "kB", "MB", printed)
        found = [factor for one in (usual if is_plain else [unit]) if (factor := conversion(one, printed))]
        # People write kB and MB for 1,024 as often as for 1,000.
        binary = [] if is_time(printed) else [1024.0 ** round(math.log(factor, 1000)) for factor in found]
        return tuple(dict.fromkeys(found + binary))
    others = {FRACTION: [100.0] * may_be_percent, PERCENT: [0.01], COUNT: []}.get(unit, [1e3, 1e-3] * is_physical(unit))
    others += [1e-6] * (may_be_millions and not unit and not scaled)
    return (1.0, *others, *([1e3, 1e6, 1e-3, 1e-6] * scaled))
