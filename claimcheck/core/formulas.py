"""Arithmetic on figures, through which their rounding and units carry. A formula is parsed, and never executed."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from claimcheck import limits
from claimcheck.core.estimates import NOISE, Floats
from claimcheck.core.grammar import Printed
from claimcheck.core.rounding import INSIDE, Kind, Quantity, tolerance
from claimcheck.core.units import PERCENT, POINTS, TIMES, conversion
from claimcheck.errors import ClaimcheckError, shorten

CALLS = ("min", "max", "mean", "abs")
_ALLOWED = f"use numbers, terms, brackets, + - * / ** and {', '.join(CALLS)}"
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.UAdd, ast.USub)
_BOXES = 4096


class Change(NamedTuple):
    """A way to say how b differs from a."""

    kind: Kind
    # With {0} for a and {1} for b.
    formula: str
    compute: Callable[[Any, Any], Any]
    # Which of a and b it divides by.
    divisor: int | None = None


CHANGES = {
    "diff": Change(Kind.DIFFERENCE, "{1} − {0}", lambda a, b: b - a),
    "drop": Change(Kind.DIFFERENCE, "{0} − {1}", lambda a, b: a - b),
    "relative": Change(Kind.RELATIVE, "{1} / {0} − 1", lambda a, b: b / a - 1, divisor=0),
    "relativeDrop": Change(Kind.RELATIVE, "1 − {1} / {0}", lambda a, b: 1 - b / a, divisor=0),
    "ratio": Change(Kind.RATIO, "{1} / {0}", lambda a, b: b / a, divisor=0),
    "speedup": Change(Kind.RATIO, "{0} / {1}", lambda a, b: a / b, divisor=1),
}


def span_of(compute: Callable[..., float], values: Sequence[float], slacks: Sequence[float]) -> tuple[float, float]:
    """The least and the most that a result may be, if each value may be off by its slack and moves it one way only."""
    plain, steps = compute(*values), []
    for at, slack in enumerate(slacks):
        rises = not slack or compute(*values[:at], values[at] + slack, *values[at + 1 :]) >= plain
        steps.append(slack if rises else -slack)
    least, most = (compute(*(one + way * step for one, step in zip(values, steps, strict=True))) for way in (-1, 1))
    return least, most


@frozen(eq=False)
class Formula:
    text: str
    tree: ast.expr
    # How often each term is used.
    uses: Mapping[str, int]


class _Range(NamedTuple):
    """Where a value may lie, for each of several boxes that the terms may lie in."""

    low: Floats
    high: Floats
    unit: str | None = None
    is_constant: bool = False

    def to(self, unit: str | None, factor: float = 1.0) -> "_Range":
        return _Range(self.low * factor, self.high * factor, unit, self.is_constant)

    @property
    def holds_zero(self) -> np.typing.NDArray[np.bool_]:
        return (self.low <= 0) & (self.high >= 0)


def parse_formula(text: str) -> Formula:
    if len(text) > limits.FORMULA_CHARACTERS:
        raise ClaimcheckError(f"the formula is longer than {limits.FORMULA_CHARACTERS:,} characters; shorten it")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Python would take the rest of the formula after a # for a comment.
            tree = ast.parse(re.sub(r"\s+", " ", text).strip().replace("#", "?"), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ClaimcheckError(f"the formula '{shorten(text)}' cannot be read; {_ALLOWED}") from None
    uses, level = Counter[str](), [tree]
    for _ in range(limits.NESTING):
        uses.update(node.id for node in level if isinstance(node, ast.Name))
        level = [operand for node in level for operand in _operands(node)]
    if level:
        raise ClaimcheckError(f"the formula is more than {limits.NESTING} steps deep; write long sums with mean()")
    return Formula(text, tree, uses)


def _operands(node: ast.expr) -> list[ast.expr]:
    """What a node works on, if it is one that is allowed."""
    match node:
        case ast.Name():
            return []
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            if limits.is_too_large(value):
                raise ClaimcheckError(f"the formula has a number past {limits.SCORE_SIZE:g}; correct it")
            return []
        case ast.BinOp(left, operator, right) if isinstance(operator, _OPERATORS):
            return [left, right]
        case ast.UnaryOp(sign, operand) if isinstance(sign, _OPERATORS):
            return [operand]
        case ast.Call(ast.Name(name), arguments, []) if name in CALLS:
            if not arguments or (name == "abs" and len(arguments) > 1):
                raise ClaimcheckError(
                    f"{name}() takes {'one value' if name == 'abs' else 'values'}; correct the formula"
                )
            return arguments
    shown = node.func if isinstance(node, ast.Call) else node
    what = f"the call {shown.id}()" if shown is not node and isinstance(shown, ast.Name) else "that kind of expression"
    raise ClaimcheckError(f"a formula does not allow {what}; {_ALLOWED}")


def as_term(number: Printed) -> Quantity:
    """A number that has no data behind it. It stands for anything that rounds to it."""
    if number.bound:
        raise ClaimcheckError(f"{number.text} is a bound, which cannot be computed with; give the number itself")
    unit = {POINTS: PERCENT, TIMES: None}.get(number.unit or "", number.unit)
    slack = tolerance(number, Quantity(number.value, Kind.RESULT, unit)) * INSIDE
    bare = Kind.TOTAL if number.is_whole and not unit else Kind.SCORE
    kind = {POINTS: Kind.DIFFERENCE, TIMES: Kind.RATIO}.get(number.unit or "", Kind.RESULT if number.sign else bare)
    return Quantity(number.value, kind, unit, abs(number.value) <= 1 or number.is_whole, slack=slack)


def evaluate(formula: Formula, terms: Mapping[str, Quantity]) -> Quantity:
    """The formula's value, with how far it may be off because its terms were rounded."""
    units = {name: one.unit if one.kind.has_metric_unit else None for name, one in terms.items()}

    def span(ends: Mapping[str, tuple[float, float]]) -> tuple[float, float, str | None]:
        with np.errstate(all="ignore"):
            found = _range_of(formula.tree, _boxes(formula, ends, units))
        if not (np.isfinite(found.low).all() and np.isfinite(found.high).all()):
            raise ClaimcheckError("the formula's result is too large, or no real number; check its terms")
        return float(found.low.min()), float(found.high.max()), found.unit

    value, _, unit = span({name: (one.value, one.value) for name, one in terms.items()})
    least, most, _ = span({name: (one.value - one.noise, one.value + one.noise) for name, one in terms.items()})
    low, high, _ = span({name: one.span for name, one in terms.items()})
    points = _boxes(formula, {name: (one.value, one.value) for name, one in terms.items()}, units)
    with np.errstate(all="ignore"):
        shape = _shape_of(formula.tree, terms, lambda node: float(_range_of(node, points).low[0]))
    kinds = (Kind.DIFFERENCE,) if unit else (Kind.DIFFERENCE, Kind.RATIO, Kind.RELATIVE)
    is_of_fractions = all(one.fraction or not one.kind.has_metric_unit for one in terms.values())
    is_of_fractions &= bool(terms) or _is_of_fractions(formula.tree)
    return Quantity(
        value,
        next((one for one in kinds if one is shape.kind), Kind.RESULT),
        PERCENT if unit is None and _is_times_100(formula.tree) else unit,
        fraction=shape.is_fraction if shape.kind is Kind.DIFFERENCE else is_of_fractions,
        is_formula=True,
        noise=max(value - least, most - value) + NOISE * abs(value),
        slack=(high - low) / 2,
        skew=(high + low) / 2 - value,
    )


def _boxes(
    formula: Formula, ends: Mapping[str, tuple[float, float]], units: Mapping[str, str | None]
) -> dict[str, _Range]:
    """Ranges are exact where each term is used once. One that is used again is cut up, so that its uses agree."""
    again = [name for name, (low, high) in ends.items() if formula.uses[name] > 1 and low < high]
    pieces = int(_BOXES ** (1 / len(again))) if again else 1
    boxes = np.array(list(product(range(pieces), repeat=len(again))), dtype=np.intp)
    ranges = {name: _Range(np.array([low]), np.array([high]), units[name]) for name, (low, high) in ends.items()}
    for at, name in enumerate(again):
        cuts = np.asarray(np.linspace(*ends[name], pieces + 1), np.float64)
        ranges[name] = _Range(cuts[boxes[:, at]], cuts[boxes[:, at] + 1], units[name])
    return ranges


def _range_of(node: ast.expr, terms: Mapping[str, _Range]) -> _Range:
    parts = [_range_of(operand, terms) for operand in _operands(node)]
    match node:
        case ast.Name(name):
            return terms[name]
        case ast.Constant(int() | float() as value):
            return _Range(np.array([float(value)]), np.array([float(value)]), None, True)
        case ast.UnaryOp(op=ast.USub()):
            return _negated(parts[0])
        case ast.UnaryOp():
            return parts[0]
        case ast.BinOp(op=ast.Add()):
            return _combined("sum", parts)
        case ast.BinOp(op=ast.Sub()):
            return _combined("sum", [parts[0], _negated(parts[1])])
        case ast.BinOp(op=ast.Pow()):
            return _power(*parts)
        case ast.BinOp(_, operator, right):
            if isinstance(operator, ast.Div) and parts[1].holds_zero.any():
                raise ClaimcheckError(
                    f"the formula divides by '{shorten(ast.unparse(right))}', which is or may be 0; check that term"
                )
            return _product(parts[0], parts[1], isinstance(operator, ast.Div))
        case ast.Call(ast.Name("abs")):
            size = _combined("max", [parts[0], _negated(parts[0])])
            return size._replace(low=np.maximum(size.low, 0))
    assert isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    return _combined(node.func.id, parts)


def _negated(part: _Range) -> _Range:
    return part._replace(low=-part.high, high=-part.low)


def _combined(how: str, parts: Sequence[_Range]) -> _Range:
    """The sum, mean, min or max, in the first unit that any part has. A constant is taken to be in that unit."""
    unit, converted = next((one.unit for one in parts if one.unit), None), []
    for one in parts:
        factor = 1.0 if one.is_constant else conversion(one.unit, unit)
        if factor is None and one.unit:
            raise ClaimcheckError(f"the formula adds or compares {unit} and {one.unit}; check its terms")
        converted.append(one.to(unit, factor or 1))
    low, high = (
        getattr(np, how)(np.broadcast_arrays(*ends), axis=0) for ends in list(zip(*converted, strict=True))[:2]
    )
    return _Range(low, high, unit, all(one.is_constant for one in parts))


def _as_fraction(part: _Range) -> _Range:
    return part.to(None, 0.01) if part.unit == PERCENT else part


def _product(left: _Range, right: _Range, divides: bool) -> _Range:
    # Half of 62% is 31%, but 62% of 200 queries is 124.
    if not right.is_constant and (divides or not left.is_constant):
        left, right = _as_fraction(left), _as_fraction(right)
    unit = left.unit if not right.unit else None if divides or left.unit else right.unit
    if divides:
        right = right.to(None, (conversion(right.unit, left.unit) or 1) if left.unit else 1)
    operation = np.divide if divides else np.multiply
    corners = [operation(one, other) for one in left[:2] for other in right[:2]]
    return _Range(np.min(corners, axis=0), np.max(corners, axis=0), unit, left.is_constant and right.is_constant)


def _power(base: _Range, exponent: _Range) -> _Range:
    base, exponent = _as_fraction(base), _as_fraction(exponent)
    nearest_zero = np.where(base.holds_zero, 0.0, base.low)
    corners = [one**other for one in (base.low, base.high, nearest_zero) for other in exponent[:2]]
    return _Range(np.min(corners, axis=0), np.max(corners, axis=0), None, base.is_constant and exponent.is_constant)


def _is_of_fractions(tree: ast.expr) -> bool:
    """Of a formula with no terms: 41/80 − 30/80 and 0.75 − 0.62 are fractions, and 75 − 62 is in points."""
    nodes = list(ast.walk(tree))
    sizes = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, int | float))
    return any(isinstance(node, ast.Div) for node in nodes) or max(sizes) <= 1


def _is_times_100(node: ast.expr) -> bool:
    """Whether the whole is multiplied by 100, which is how a percentage is written."""
    match node:
        case ast.BinOp(left, ast.Mult(), right):
            return _is_times_100(left) or _is_times_100(right)
        case ast.BinOp(left, ast.Div()):
            return _is_times_100(left)
    return isinstance(node, ast.Constant) and node.value == 100


# A figure's place among others.

# The one key that is no figure of a sample.
RANK = "rank"
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def in_digits(rank: str) -> str:
    """2 for "second", "2nd" and "#2"."""
    word = rank.strip().casefold()
    return str(ORDINALS.index(word) + 1) if word in ORDINALS else re.sub(r"^#|(?<=\d)(?:st|nd|rd|th)$", "", word)


def lead(own: Quantity, other: Quantity, name: str) -> float:
    """How far `other` lies above `own`, in the unit of `own`; 0 if they are equal."""
    factor = conversion(other.unit, own.unit)
    unitless = other if other.unit is None else own
    if factor is None or (None in (own.unit, other.unit) and factor != 1 and not unitless.fraction):
        units = " and ".join(one.unit or "no unit" for one in (own, other))
        raise ClaimcheckError(f"figures in {units} cannot be ranked (see '{name}'); give them one unit with --unit")
    gap = other.value * factor - own.value
    if abs(gap) <= own.noise + other.noise * factor:
        return 0.0
    if abs(gap) < own.slack + other.slack * factor:
        raise ClaimcheckError(f"the figures are rounded too far to tell the order beside '{name}'; import more digits")
    return gap


def rank_of(own: Quantity, others: Mapping[str, Quantity], direction: int) -> Quantity:
    """One more than the number of figures that are better, so that equal ones share a rank: 1, 2, 2, 4."""
    return Quantity(1 + sum(direction * lead(own, one, name) > 0 for name, one in others.items()), Kind.COUNT)


# What kind of figure a formula gives, so that points never pass as percent, nor percent as points.

SCORE, DIFFERENCE, RATIO, RELATIVE = Kind.SCORE, Kind.DIFFERENCE, Kind.RATIO, Kind.RELATIVE
# One amount over another may be a rate, which is a score, or a ratio.
AMOUNT, QUOTIENT, UNKNOWN = Kind.TOTAL, Kind.SHARE, Kind.RESULT


class Shape(NamedTuple):
    """A part of a formula. A constant has no kind."""

    kind: Kind | None
    value: float
    # Whether it is on a scale that ends at 1, so that a point is a hundredth.
    is_fraction: bool


def _shape_of(node: ast.expr, terms: Mapping[str, Quantity], value_of: Callable[[ast.expr], float]) -> Shape:
    value = value_of(node)
    match node:
        case ast.Name(name):
            kind = {Kind.COUNT: AMOUNT, Kind.SHARE: SCORE, Kind.SPREAD: UNKNOWN}.get(terms[name].kind, terms[name].kind)
            return Shape(kind, value, terms[name].fraction or not terms[name].kind.has_metric_unit)
        case ast.UnaryOp(_, operand):
            return _shape_of(operand, terms, value_of)._replace(value=value)
        case ast.Call(_, arguments):
            parts = [_shape_of(one, terms, value_of) for one in arguments]
            kinds = {one.kind for one in parts} - {None}
            kind_of_all = SCORE if kinds == {SCORE, QUOTIENT} else _common(kinds)
            return Shape(kind_of_all, value, all(one.is_fraction for one in parts))
        case ast.BinOp(first, operator, second):
            left, right = _shape_of(first, terms, value_of), _shape_of(second, terms, value_of)
            if isinstance(operator, ast.Add | ast.Sub):
                kind_of_sum = _difference(left, right) if isinstance(operator, ast.Sub) else _sum(left, right)
                return Shape(kind_of_sum, value, left.is_fraction and right.is_fraction)
            if isinstance(operator, ast.Pow):
                return Shape(left.kind if left.kind in (None, RATIO) else UNKNOWN, value, abs(value) <= 1)
            return (
                _quotient(left, right, value)
                if isinstance(operator, ast.Div)
                else _shape_of_product(left, right, value)
            )
    return Shape(None, value, abs(value) <= 1)


def _difference(left: Shape, right: Shape) -> Kind | None:
    for whole, part in ((left, right), (right, left)):
        if whole.kind is None and whole.value in (1, 100):
            # What is left of the whole: an error rate, or a saving.
            return {RATIO: RELATIVE, QUOTIENT: RELATIVE if whole is right else QUOTIENT}.get(
                part.kind or SCORE, part.kind or SCORE
            )
    kinds = {left.kind, right.kind}
    if kinds == {SCORE, DIFFERENCE}:
        return SCORE
    if kinds <= {SCORE, QUOTIENT, DIFFERENCE, None}:
        return DIFFERENCE
    return AMOUNT if kinds <= {AMOUNT, None} else UNKNOWN


def _sum(left: Shape, right: Shape) -> Kind | None:
    kinds = {left.kind, right.kind} - {None}
    if kinds == {RELATIVE} and None in (left.kind, right.kind):
        return RATIO
    return SCORE if SCORE in kinds and kinds <= {SCORE, DIFFERENCE, QUOTIENT} else _common(kinds)


def _shape_of_product(left: Shape, right: Shape, value: float) -> Shape:
    for constant, other in ((left, right), (right, left)):
        if constant.kind is None:
            return Shape(other.kind, value, other.is_fraction and abs(constant.value) < 100)
    kind = (
        AMOUNT if {left.kind, right.kind} == {SCORE, AMOUNT} else RATIO if left.kind is right.kind is RATIO else UNKNOWN
    )
    return Shape(kind, value, abs(value) <= 1)


def _quotient(left: Shape, right: Shape, value: float) -> Shape:
    if left.kind in (AMOUNT, None) and right.kind in (AMOUNT, None):
        return Shape(QUOTIENT, value, abs(value) <= 1)
    if right.kind is None:
        return Shape(left.kind, value, left.is_fraction or (right.value == 100 and abs(value) <= 1))
    is_of_scores = right.kind in (SCORE, QUOTIENT)
    kind = {DIFFERENCE: RELATIVE, SCORE: RATIO, QUOTIENT: RATIO}.get(left.kind or UNKNOWN) if is_of_scores else None
    return Shape(kind or UNKNOWN, value, abs(value) <= 1)


def _common(kinds: set[Kind | None]) -> Kind | None:
    return UNKNOWN if len(kinds) > 1 else next(iter(kinds), None)
