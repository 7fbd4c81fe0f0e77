"""From a claim to the figures that its numbers are checked against, and to what a reader must know of them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from attrs import evolve

from claimcheck import limits
from claimcheck.claims.claim import Claim, Term
from claimcheck.claims.project import Project
from claimcheck.claims.results import CONSISTENT, ERROR, QUERIED, RECOMPUTED, RECORDED, Check
from claimcheck.core.estimates import NOISE
from claimcheck.core.formulas import RANK, as_term, evaluate, rank_of
from claimcheck.core.grammar import Printed, parse_number
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.units import PERCENT, POINTS, TIMES, conversion, standard_unit
from claimcheck.core.verdicts import scored_trials
from claimcheck.errors import ClaimcheckError, count, listing, shorten
from claimcheck.posts.loading import OpenPost
from claimcheck.runs.sampling import other_scoring

if TYPE_CHECKING:
    from claimcheck.data.entries import Answer

# A claim's query to the figures that its numbers are checked against.

_QUOTED = r"""'[^']*'|"[^"]*"|--[^\n]*|(?s:/\*.*?\*/)"""
INTEGER_DIVISION = "the query divides whole numbers, which drops the remainder: write 1.0 * a / b"
_MOST_FILES = 6


def _answer_of(project: Project, claim: Claim) -> Answer:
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
    return f" for {' and '.join(settings)}" if (settings := _bindings_of(claim)) else ""


def _bindings_of(claim: Claim) -> list[str]:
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
    answer, unit = _answer_of(project, claim), standard_unit(claim.unit_of(key))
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
    value = _value(_answer_of(project, claim), claim, None)
    if value not in (0, 1):
        raise ClaimcheckError(
            f"a quote with no slot is a statement, whose query gives 1 or 0, and not {value:.6g}; "
            "compare in the query, or put {value} where the number stands"
        )
    return bool(value)


def _sources_of(answer: Answer) -> tuple[str, ...]:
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
    answer = _answer_of(project, claim)
    with suppress(ClaimcheckError):
        real = _value(evolve(answer, rows=answer.undivided), claim, key) if answer.undivided else None
        return real if real != _value(answer, claim, key) else None
    return None


# What a claim's key stands for, where that takes more than one sample: a formula, a rank, or a corrected p.


def quantity_of(project: Project, claim: Claim, key: str) -> Quantity:
    """The figure that a number under `key` is checked against."""
    if claim.query:
        return queried(project, claim, key)
    if key == RANK:
        figures = standings(project, claim)
        return rank_of(next(iter(figures.values())), figures, direction_of(project, claim))
    if claim.formula:
        if key != "value":
            raise ClaimcheckError(f"a formula has no '{key}'; its result is 'value'")
        return in_unit(evaluate(claim.formula, _term_quantities(project, claim)), claim.unit_of(key))
    quantity = project.figures(claim).quantity(key)
    return _corrected(quantity, project.corrected_p[claim]) if key == "p" and claim.family is not None else quantity


def direction_of(project: Project, claim: Claim) -> int:
    """1 where a higher value is better, −1 where a lower one is."""
    if not claim.formula and not claim.query:
        return project.figures(claim).direction()
    if claim.reading.better is None:
        what = "query" if claim.query else "formula"
        raise ClaimcheckError(f'it is not known which way the {what} is better; say "better": "higher" or "lower"')
    return 1 if claim.reading.better == "higher" else -1


def basis_of(claim: Claim) -> str:
    """That of the weakest figure that it rests on."""
    if any(term.printed for term in claim.terms.values()) or (claim.formula and not claim.terms):
        return CONSISTENT
    return RECORDED if any(one.measurement for one in claim.selections) else RECOMPUTED


def printed_term(project: Project, term: Term) -> Printed:
    assert term.printed
    return parse_number(term.printed.text, "." if term.printed.is_json_number else project.claims.decimal)


def _term_quantities(project: Project, claim: Claim) -> dict[str, Quantity]:
    found = {}
    for name, term in claim.terms.items():
        try:
            found[name] = (
                project.figures(term.selection).quantity(term.statistic)
                if term.selection
                else as_term(printed_term(project, term))
            )
        except ClaimcheckError as error:
            raise ClaimcheckError(f"the term '{name}': {error}") from None
    return found


def _stray_terms(project: Project, claim: Claim) -> Iterator[str]:
    """Warnings for printed terms that the post does not print, as after its table was brought up to date."""
    posts = [opened.post for name in claim.post if isinstance(opened := project.post(name), OpenPost)]
    for name, term in claim.terms.items():
        if posts and term.printed:
            size = abs(printed_term(project, term).value)
            if not any(abs(number.printed.value) == size for post in posts for number in post.every_number()):
                yield f"the term '{name}' is {term.printed.text}, which the post does not print; correct the term"


def _runs_read(claim: Claim) -> tuple[str, ...]:
    return tuple(name for term in claim.terms.values() if term.selection for name in term.selection.references)


def standings(project: Project, claim: Claim) -> dict[str, Quantity]:
    """The value of the claim's own run, and then that of each other run in `among`, by name."""
    if not claim.rivals:
        raise ClaimcheckError("a rank needs one 'run', and 'among' with the runs that it is ranked in; add them")
    figures, (own,) = dict[str, Quantity](), project.systems(claim)
    for one in (claim, *claim.rivals):
        (system,) = project.systems(one)
        if claim.reading.same_judgments and not claim.measurement and (condition := other_scoring(own, system)):
            raise ClaimcheckError(
                f"'{own.name}' and '{system.name}' were scored against different judgments (see '{condition}'); "
                'score both alike, or say "sameJudgments": false'
            )
        figures.setdefault(system.name, quantity_of(project, one, "value"))
    if claim.formula and len({_runs_read(one) for one in (claim, *claim.rivals)}) == 1 < len(figures):
        raise ClaimcheckError("the formula is the same for every run in 'among'; leave 'run' out of a term")
    if len(figures) < 2:
        raise ClaimcheckError(f"'among' names no run but '{own.name}'; add those that it is ranked against")
    return figures


def _corrected(p: Quantity, corrected: float) -> Quantity:
    scale = corrected / p.value if p.value else 1
    resampled = p.resampled and (p.resampled[0] * scale, p.resampled[1] * scale)
    return evolve(p, value=corrected, noise=p.noise * scale, resampled=resampled)


# What a reader must know beside a check: whose scores it rests on, how many, and how they were read.


def blank_check(claim: Claim) -> Check:
    """What the claim itself says. It is an error until something has been checked."""
    base = Check(claim.id, None, ERROR, metric=claim.about, runs=tuple(claim.references), settings=_settings(claim))
    return evolve(base, basis=QUERIED, query=claim.query, note=claim.note) if claim.query else base


def with_sources(project: Project, base: Check, claim: Claim) -> Check:
    return (_of_query if claim.query else _of_formula if claim.formula else _of_scores)(project, base, claim)


def _settings(claim: Claim) -> tuple[str, ...]:
    own = {"within": claim.within, "family": claim.family, "percentMeansPoints": claim.percent_means_points or None}
    given = [name if value is True else f"{name}={value}" for name, value in own.items() if value is not None]
    return (*(() if claim.query else claim.reading.departures()), *given, *([] if claim.confirmed else ["unconfirmed"]))


def _of_query(project: Project, base: Check, claim: Claim) -> Check:
    """With what it read, and what it may have left out."""
    answer = _answer_of(project, claim)
    return evolve(
        base,
        settings=(*_bindings_of(claim), *base.settings, *answer.evidence.nulls),
        warnings=answer.evidence.notes[:5],
        derivations=answer.evidence.derivations,
        files=_sources_of(answer),
    )


def _of_formula(project: Project, base: Check, claim: Claim) -> Check:
    """With each term's value, and what a reader must know of its scores."""
    settings, warnings = list(base.settings), list(_stray_terms(project, claim))
    for name, quantity in _term_quantities(project, claim).items():
        term, remarks = claim.terms[name], list[str]()
        if term.selection:
            own = _of_scores(project, evolve(base, settings=_settings(term.selection)), term.selection)
            remarks = [one for one in own.settings if one not in base.settings]
            warnings += (f"the term '{name}': {one}" for one in own.warnings)
        value = term.printed.text if term.printed else f"{quantity.value:.6g}"
        settings.append(f"{name}={value}" + (f" [{', '.join(remarks)}]" if remarks else ""))
    return evolve(base, basis=basis_of(claim), settings=tuple(settings), warnings=tuple(warnings))


def with_rivals(project: Project, base: Check, claim: Claim) -> Check:
    """With the field that it is ranked in, and a warning if that was not scored on the same queries."""
    figures = standings(project, claim)
    values = ", ".join(
        f"{name} {one.value:.6g}" for name, one in sorted(figures.items(), key=lambda x: -x[1].value)[:8]
    )
    warnings = list(base.warnings)
    for rival in claim.rivals if base.n is not None else ():
        if (other := _of_scores(project, base, rival)).n != base.n:
            warnings.append(f"it is ranked on {base.n:,} scores, and {other.runs[0]} on {other.n:,}")
        elif (shared := _shared_queries(project, claim, rival)) is not None and shared < (base.n or 0):
            warnings.append(f"it is ranked against {other.runs[0]}, which has {shared:,} of its {base.n:,} queries")
        warnings += (f"{other.runs[0]}: {one}" for one in other.warnings if other.runs != base.runs)
    among = f"among {len(figures):,}: {values}{', …' if len(figures) > 8 else ''}"
    return evolve(base, settings=(*base.settings, among), warnings=tuple(warnings))


def _shared_queries(project: Project, claim: Claim, rival: Claim) -> int | None:
    own, other = (project.figures(one).sample.ids for one in (claim, rival))
    if own is None or other is None:
        return None
    return len(own) if np.array_equal(own, other) else len(np.intersect1d(own, other))


def _of_scores(project: Project, base: Check, claim: Claim) -> Check:
    """With what a reader must know of the scores: whose they are, how many, and how many are missing."""
    figures = project.figures(claim)
    sample, systems = figures.sample, project.systems(claim)
    trials = scored_trials(sample)
    remarks = [
        f"{sample.selected - sample.lacking:,} of {sample.selected:,} have a score" if sample.lacking else None,
        trials,
        "ids by position" if figures.paired and systems[0].run.ids.by_position else None,
    ]
    unsaid = f'only {trials}, and the others are left out; say "missing": "skip", or "zero" if they failed'
    return evolve(
        base,
        runs=tuple(system.run.name if sample.recorded else system.name for system in systems),
        n=None if sample.recorded else figures.n,
        basis=basis_of(claim),
        settings=(*base.settings, *filter(None, remarks)),
        warnings=(unsaid,) if trials and claim.reading.missing is None else (),
    )
