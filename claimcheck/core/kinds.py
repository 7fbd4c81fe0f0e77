"""What kind of figure a formula gives, so that points never pass as percent, nor percent as points."""

import ast
from collections.abc import Callable, Mapping
from typing import NamedTuple

from claimcheck.core.rounding import Kind, Quantity

SCORE, DIFFERENCE, RATIO, RELATIVE = Kind.SCORE, Kind.DIFFERENCE, Kind.RATIO, Kind.RELATIVE
# One amount over another may be a rate, which is a score, or a ratio.
AMOUNT, QUOTIENT, UNKNOWN = Kind.TOTAL, Kind.SHARE, Kind.RESULT


class Shape(NamedTuple):
    """A part of a formula. A constant has no kind."""

    kind: Kind | None
    value: float
    # Whether it is on a scale that ends at 1, so that a point is a hundredth.
    is_fraction: bool


def shape_of(node: ast.expr, terms: Mapping[str, Quantity], value_of: Callable[[ast.expr], float]) -> Shape:
    value = value_of(node)
    match node:
        case ast.Name(name):
            kind = {Kind.COUNT: AMOUNT, Kind.SHARE: SCORE, Kind.SPREAD: UNKNOWN}.get(terms[name].kind, terms[name].kind)
            return Shape(kind, value, terms[name].fraction or not terms[name].kind.has_metric_unit)
        case ast.UnaryOp(_, operand):
            return shape_of(operand, terms, value_of)._replace(value=value)
        case ast.Call(_, arguments):
            parts = [shape_of(one, terms, value_of) for one in arguments]
            kinds = {one.kind for one in parts} - {None}
            kind_of_all = SCORE if kinds == {SCORE, QUOTIENT} else _common(kinds)
            return Shape(kind_of_all, value, all(one.is_fraction for one in parts))
        case ast.BinOp(first, operator, second):
            left, right = shape_of(first, terms, value_of), shape_of(second, terms, value_of)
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
