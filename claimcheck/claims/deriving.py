"""What a claim's key stands for, where that takes more than one sample: a formula, a rank, or a corrected p."""

from collections.abc import Iterator

from attrs import evolve

from claimcheck.claims.model import Claim, Term
from claimcheck.claims.project import Project
from claimcheck.claims.querying import in_unit, queried
from claimcheck.claims.results import CONSISTENT, RECOMPUTED, RECORDED
from claimcheck.core.formulas import as_term, evaluate
from claimcheck.core.grammar import Printed, parse_number
from claimcheck.core.ranks import RANK, rank_of
from claimcheck.core.rounding import Quantity
from claimcheck.errors import ClaimcheckError
from claimcheck.posts.opened import OpenPost
from claimcheck.runs.sampling import other_scoring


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
        return in_unit(evaluate(claim.formula, term_quantities(project, claim)), claim.unit_of(key))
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


def term_quantities(project: Project, claim: Claim) -> dict[str, Quantity]:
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


def stray_terms(project: Project, claim: Claim) -> Iterator[str]:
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
