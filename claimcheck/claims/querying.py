"""A claim's query to the figures that its numbers are checked against."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from attrs import evolve

from claimcheck import limits
from claimcheck.claims.model import Claim
from claimcheck.claims.project import Project
from claimcheck.core.estimates import NOISE
from claimcheck.core.grammar import Printed
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.units import PERCENT, POINTS, TIMES, conversion, standard_unit
from claimcheck.errors import ClaimcheckError, count, listing, shorten

if TYPE_CHECKING:
    from claimcheck.data.results import Answer

_QUOTED = r"""'[^']*'|"[^"]*"|--[^\n]*|(?s:/\*.*?\*/)"""
INTEGER_DIVISION = "the query divides whole numbers, which drops the remainder: write 1.0 * a / b"
_MOST_FILES = 6


def answer_of(project: Project, claim: Claim) -> Answer:
    """The one row of the claim's query."""
    answer = project.tables.answer(claim.query or "", claim.bindings)
    if not answer.evidence.files and not answer.evidence.runs:
        raise ClaimcheckError("the query reads no file and no run; for a sum on the post's own numbers, use 'formula'")
    if len(answer.rows) != 1:
        remedy = "narrow it, or sum them up" if answer.rows else "see the data with 'claimcheck query'"
        remedy += "".join(f" ({note})" for note in answer.evidence.notes[:1])
        raise ClaimcheckError(f"the query gives {'several rows' if answer.rows else 'no row'}{_for(claim)}; {remedy}")
    return answer


def _for(claim: Claim) -> str:
    return f" for {' and '.join(settings)}" if (settings := bindings_of(claim)) else ""


def bindings_of(claim: Claim) -> list[str]:
    return [f"${name}={value!r}" for name, value in claim.bindings.items()]


def _value(answer: Answer, claim: Claim, key: str | None) -> float:
    names = [name.lower() for name in answer.columns]
    if len(names) == 1 and len(claim.keys) <= 1:
        at = 0
    elif key and names.count(key.lower()) == 1:
        at = names.index(key.lower())
    else:
        wanted = f"name one '{key}', as its slot is named" if key else "a statement needs one, with 1 or 0"
        raise ClaimcheckError(f"the query gives {count(len(names), 'column')} ({listing(answer.columns)}); {wanted}")
    value = answer.rows[0][at]
    what = f"the query gives {{}}{f' as {answer.columns[at]}' if names[1:] else ''}{_for(claim)}"
    if value is None:
        raise ClaimcheckError(
            f"{what.replace('{}', 'NULL', 1)}: no row has a value; see the data with 'claimcheck query'"
        )
    if not isinstance(value, int | float):
        raise ClaimcheckError(
            f"{what.replace('{}', f'the text {shorten(str(value))!r}', 1)}; select a number (->> does)"
        )
    if limits.is_too_large(value):
        raise ClaimcheckError(f"{what.replace('{}', str(value), 1)}, which is too large; correct it")
    return value


def queried(project: Project, claim: Claim, key: str) -> Quantity:
    answer, unit = answer_of(project, claim), standard_unit(claim.unit_of(key))
    value, written = _value(answer, claim, key), [one for one in answer.evidence.units if conversion(one, unit)]
    is_scaled = re.search(r"[*/]\s*[\d.(]|\d\s*\*", " ".join([claim.query or "", *answer.evidence.derivations]))
    if written and unit not in written and not is_scaled:
        raise ClaimcheckError(f'the cells that the query reads are in {written[0]}; say "unit": "{written[0]}"')
    return in_unit(Quantity(value, Kind.RESULT, noise=10 * NOISE * abs(value)), claim.unit_of(key))


def in_unit(result: Quantity, spelled: str | None) -> Quantity:
    """A result in the unit that its claim gives it."""
    if not (unit := standard_unit(spelled)):
        return result
    kind, own = {POINTS: (Kind.DIFFERENCE, PERCENT), TIMES: (Kind.RATIO, None)}.get(unit, (result.kind, unit))
    kind = Kind.RESULT if own and not kind.has_metric_unit and unit != PERCENT else kind
    if result.unit not in (None, own):
        raise ClaimcheckError(f"the result is in {result.unit} already, and not in {unit}; remove 'unit'")
    return evolve(result, kind=kind, unit=own)


def is_true(project: Project, claim: Claim) -> bool:
    value = _value(answer_of(project, claim), claim, None)
    if value not in (0, 1):
        raise ClaimcheckError(
            f"a quote with no slot is a statement, whose query gives 1 or 0, and not {value:.6g}; "
            "compare in the query, or put {value} where the number stands"
        )
    return bool(value)


def sources_of(answer: Answer) -> tuple[str, ...]:
    """The files and runs that were read. Of many files, the rest is a count."""
    files, runs = answer.evidence.files, answer.evidence.runs
    more = [f"{count(len(files) - _MOST_FILES + 1, 'more file')}"] if len(files) > _MOST_FILES else []
    return (*(files[: _MOST_FILES - 1] if more else files), *more, *(f"run {name}" for name in runs))


def own_number_warning(claim: Claim, number: Printed, derivations: tuple[str, ...] = ()) -> str | None:
    """A query or a formula that holds the printed digits may only be repeating them."""

    digits, text = re.sub(r"\D", "", number.digits).lstrip("0"), "\n".join([claim.query or claim.about, *derivations])
    is_long = len(digits) >= 3 and digits.rstrip("0") != "1"  # 100 and 1,000 change units
    literals = (
        re.findall(r"(?<![\w.])\d*\.?\d+(?:[eE][-+]?\d+)?(?![\w.])", text) if is_long and not number.bound else ()
    )
    sizes = [abs(number.value) * scale for scale in (1, 0.01, 100, 0.001, 1000)]
    # In another unit 200 may be 2, which a query has many uses for.
    sizes = sizes if len(digits.rstrip("0")) > 1 else sizes[:1]
    if any(abs(float(one) - size) <= NOISE * size for one in literals for size in sizes):
        return f"the {'query' if claim.query else 'formula'} holds {number.text} itself, and may only repeat it"
    return None


def with_values(claim: Claim) -> str:
    """The query on one line, with the values of $row and $column written in."""

    def written(found: re.Match[str]) -> str:
        if found[1] not in claim.bindings:
            return " " if found[0].isspace() or found[0].startswith(("--", "/*")) else found[0]
        value = claim.bindings[found[1]]
        return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else f"({value + 0})"

    return re.sub(rf"{_QUOTED}|\s+|\$(\w+)", written, claim.query or "").strip()


def undivided(project: Project, claim: Claim, key: str | None) -> float | None:
    """What the query would give if no remainder were dropped, where that is another figure."""
    answer = answer_of(project, claim)
    with suppress(ClaimcheckError):
        real = _value(evolve(answer, rows=answer.undivided), claim, key) if answer.undivided else None
        return real if real != _value(answer, claim, key) else None
    return None
