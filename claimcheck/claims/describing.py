"""What a reader must know beside a check: whose scores it rests on, how many, and how they were read."""

import numpy as np
from attrs import evolve

from claimcheck.claims import querying
from claimcheck.claims.deriving import basis_of, standings, stray_terms, term_quantities
from claimcheck.claims.model import Claim
from claimcheck.claims.project import Project
from claimcheck.claims.results import ERROR, QUERIED, Check
from claimcheck.core.verdicts import scored_trials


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
    answer = querying.answer_of(project, claim)
    return evolve(
        base,
        settings=(*querying.bindings_of(claim), *base.settings, *answer.evidence.nulls),
        warnings=answer.evidence.notes[:5],
        derivations=answer.evidence.derivations,
        files=querying.sources_of(answer),
    )


def _of_formula(project: Project, base: Check, claim: Claim) -> Check:
    """With each term's value, and what a reader must know of its scores."""
    settings, warnings = list(base.settings), list(stray_terms(project, claim))
    for name, quantity in term_quantities(project, claim).items():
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
