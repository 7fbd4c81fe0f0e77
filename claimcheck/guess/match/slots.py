"""A number of the post, and what it may be: a fact, another number, or arithmetic on those."""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from attrs import define, evolve, frozen

from claimcheck.claims.results import CONSISTENT, RECOMPUTED, RECORDED
from claimcheck.core.check import OK, check
from claimcheck.core.formulas import CHANGES, span_of
from claimcheck.core.grammar import Printed
from claimcheck.core.rounding import Kind, Quantity, tolerance
from claimcheck.core.units import PERCENT, POINTS, TIMES, conversion, is_physical, is_time, usual_direction
from claimcheck.guess.facts.aggregates import COUNT, FRACTION
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.facts.words import words_of
from claimcheck.guess.match.features import Scope
from claimcheck.posts.post import Number
from claimcheck.posts.tables import label_unit

# A number of the post with the words around it, and the values that it could be a print of.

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
        if not self.printed.value and not self.printed.unit and unit == FRACTION and self.printed.step < 0.01:
            return (1.0,)  # nobody prints a bare percentage as 0.000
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


# What a number may be: a fact, another number of the post, or arithmetic on those.


@frozen(eq=False)
class Figure:
    value: float
    unit: str
    basis: str
    # How far the true figure may lie from `value`, because its inputs were rounded.
    slack: float = 0.0
    fact: int | None = None
    # The place in the post that prints it.
    source: Slot | None = None
    operation: str | None = None
    operands: tuple["Figure", ...] = ()
    # How far another method's result may lie from it. A number within that is doubtful, and no FAIL.
    leeway: float = 0.0
    method: str = "normal"
    note: str = ""
    # How far the middle of the slack lies from `value`: a quotient's range is lopsided.
    skew: float = 0.0

    @property
    def facts(self) -> list[int]:
        return [self.fact] if self.fact is not None else [fact for one in self.operands for fact in one.facts]

    @property
    def sources(self) -> list[Slot]:
        return [self.source] if self.source else [slot for one in self.operands for slot in one.sources]

    def is_same(self, other: "Figure") -> bool:
        return self.fact == other.fact if self.fact is not None else self.source is other.source

    def agrees_with(self, other: "Figure") -> bool:
        """Whether two are one number but for their rounding, in whatever power of ten."""
        scales = (1, 100, 0.01, 1e3, 1e-3)
        return self.is_same(other) or any(
            math.isclose(self.value, other.value * by, abs_tol=self.slack + other.slack * by) for by in scales
        )

    def as_fact(self, facts: Facts) -> "Figure":
        """In the files' unit, where a cell has put it in its own."""
        return self if self.fact is None else figure_of(facts, self.fact)

    def is_near(self, slot: Slot) -> bool:
        """Whether the number is a slip away: a few of its last digit, or a tenth of it."""
        value, printed = self.value * (self.factor_for(slot) or 0), slot.printed
        return slot.luck < 0.2 and abs(value - printed.value) <= max(
            0.12 * abs(value), min(10 * printed.step, 0.35 * abs(value))
        )

    def factor_for(self, slot: Slot) -> float | None:
        """The factor to the slot's unit that brings this figure nearest to its number."""
        factors = slot.factors(self.unit)
        return min(factors, key=lambda one: self._apart(slot, one)) if len(factors) > 1 else next(iter(factors), None)

    def _apart(self, slot: Slot, factor: float) -> float:
        return abs(math.log((abs(self.value) * factor + slot.reach) / (abs(slot.printed.value) + slot.reach)))

    def times_apart(self, slot: Slot) -> float:
        """How many times the larger of this figure and the number is the smaller."""
        return math.exp(min(99, self._apart(slot, self.factor_for(slot) or 0)))

    def fits(self, slot: Slot) -> bool:
        """The check that `verify` makes. A bare number may be in any unit that the slot allows."""
        low, high = slot.span
        for factor in slot.factors(self.unit)[: 1 if slot.printed.bound else None]:
            # Only arithmetic has slack, and inputs so coarse that they allow several last digits confirm none.
            value, most = self.value * factor, 3 * slot.reach * bool(self.operation and self.slack)
            below, above = (min((self.slack + side * self.skew) * factor, most) for side in (-1, 1))
            if low - above <= value <= high + below:
                slack, skew = (above + below) / 2, (above - below) / 2
                quantity = Quantity(value, Kind.RATIO, noise=1e-9 * abs(value), slack=slack, skew=skew)
                if check(slot.bare, quantity).status == OK:
                    return True
        return False


def figure_of(facts: Facts, fact: int) -> Figure:
    measure = facts.measures[facts.measure[fact]]
    unit = facts.units[facts.unit_of_measure[facts.measure[fact]]]
    return Figure(float(facts.value[fact]), unit, facts.sheet(fact).basis, measure.step / 2, fact)


def better_of(facts: Facts, figure: Figure) -> int:
    """1 where higher is better, −1 where lower is, and 0 where that is not known."""
    for fact in figure.facts[:1]:
        return facts.better(fact)
    labels = (label_unit(label)[0] for slot in figure.sources[:1] for label in slot.labels[1::-1])
    return {"higher": 1, "lower": -1}.get(next(filter(None, map(usual_direction, labels)), ""), 0)


def as_printed(slot: Slot) -> Figure:
    printed = slot.printed
    unit = printed.unit or (FRACTION if abs(printed.value) <= 1 and not printed.is_whole else "")
    is_count = printed.is_whole and not (printed.unit or printed.hedged)
    return Figure(printed.value, unit, CONSISTENT, 0 if is_count else slot.reach, source=slot)


class Operation(NamedTuple):
    # In words, and as the formula of a claim.
    formula: str
    claimed: str
    compute: Callable[..., float]
    # The unit of the result; None for that of the operands.
    unit: str | None
    # The words by which a table's label suggests it.
    cues: str = ""


def _change(key: str, cues: str = "") -> Operation:
    change = CHANGES[key]
    unit = {Kind.RELATIVE: FRACTION, Kind.RATIO: ""}.get(change.kind)
    return Operation(change.formula, change.formula.replace("−", "-"), change.compute, unit, cues)


OPERATIONS = {
    "diff": _change("diff", "delta gain improvement lift vs pp point"),
    "drop": _change("drop"),
    "relative": _change("relative", "delta gain improvement relative percent"),
    "relativeDrop": _change("relativeDrop", "delta reduction saving saved percent"),
    "ratio": _change("ratio", "ratio speedup multiplier relative per percent rate x vs"),
    "speedup": _change("speedup"),
    "share": Operation(
        "{0} / the total", "{0} / ({sum})", lambda a, *rest: a / (a + sum(rest)), FRACTION, "percent share rate"
    ),
    "sum": Operation("the total of {all}", "{sum}", lambda *parts: sum(parts), None, "sum all"),
    "mean": Operation(
        "the mean of {all}", "mean({all})", lambda *parts: sum(parts) / len(parts), None, "mean all macro"
    ),
}
_WEAKEST_FIRST = (CONSISTENT, RECORDED, RECOMPUTED)


def _in_unit(figure: Figure, unit: str) -> Figure | None:
    shares = {FRACTION: 1.0, PERCENT: 0.01, POINTS: 0.01}
    if figure.unit == unit or {figure.unit, unit} == {"", FRACTION}:
        return figure
    factor = shares[figure.unit] / shares[unit] if {figure.unit, unit} <= shares.keys() else None
    factor = factor or conversion(figure.unit, unit)
    return evolve(figure, value=figure.value * factor, slack=figure.slack * factor) if factor else None


def combined(name: str, operands: Sequence[Figure]) -> Figure | None:
    """Arithmetic that carries the rounding of each input through. None where it has no meaning."""
    operation, unit = OPERATIONS[name], operands[0].unit
    alike = [own for one in operands if (own := _in_unit(one, unit))]
    if len(alike) < len(operands) and name not in ("ratio", "speedup"):
        return None
    alike = alike if len(alike) == len(operands) else list(operands)
    values = [one.value for one in alike]
    try:
        value = operation.compute(*values)
        least, most = span_of(operation.compute, values, [one.slack for one in alike])
    except ZeroDivisionError:
        return None
    if operation.unit is not None:
        unit = operation.unit or (FRACTION if abs(value) <= 1 else "")
    elif unit == FRACTION and any(one.unit == "" for one in operands):
        unit = ""
    basis = min((one.basis for one in operands), key=_WEAKEST_FIRST.index)
    slack, skew = 1.02 * (most - least) / 2, (most + least) / 2 - value
    return Figure(value, unit, basis, slack, operation=name, operands=tuple(operands), skew=skew)
