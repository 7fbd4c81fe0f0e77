"""One claim to its checks: each published number against the runs, and so each place where a post prints it."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from claimcheck.claims import computing
from claimcheck.claims.claim import Claim
from claimcheck.claims.computing import blank_check, quantity_of, with_rivals, with_sources
from claimcheck.claims.explaining import Cause, Hint, assumed_unit, explain, in_full
from claimcheck.claims.locating import Absence, Located, Sighting
from claimcheck.claims.project import Project
from claimcheck.claims.results import STATEMENT, Check, Place
from claimcheck.core.check import ERROR, FAIL, OK, Judgement
from claimcheck.core.figures import KEYS
from claimcheck.core.formulas import RANK, in_digits
from claimcheck.core.grammar import parse_number
from claimcheck.core.meaning import Claimed
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.units import SPELLINGS, is_physical
from claimcheck.core.verdicts import (
    equivalence_interval,
    fragility,
    is_equivalent,
    no_spread,
    range_warning,
    uncorrected,
    verdict_of,
)
from claimcheck.errors import ClaimcheckError, shorten


@frozen
class Finding:
    """A check with its evidence, for `fix`, `doctor` and `report`."""

    check: Check
    claim: Claim | None = None
    quantity: Quantity | None = None
    published: Judgement | None = None
    sightings: tuple[tuple[Sighting, Judgement | None], ...] = ()
    hints: tuple[Hint, ...] = ()
    # The number that made it a FAIL, which is what is to be explained.
    culprit: Judgement | None = None

    def hinted(self, *hints: Hint) -> "Finding":
        return evolve(self, check=evolve(self.check, hints=tuple(hint.text for hint in hints)), hints=hints)

    def absent(self, absence: Absence) -> "Finding":
        check = evolve(self.check, status=FAIL, post=absence.post, line=absence.line, column=None)
        hints = [Hint(Cause.WORDING, absence.hint)] if absence.hint else []
        return evolve(self, check=evolve(check, detail=absence.detail), culprit=None).hinted(*hints)


class Checker:
    def __init__(self, project: Project) -> None:
        self._project = project

    def check(self, claim: Claim, located: Located) -> Iterator[Finding]:
        keys = [*claim.keys, *(["verdict"] if claim.verdict else [STATEMENT] if claim.is_statement else [])]
        base = blank_check(claim)
        if claim.cell and not claim.published and not located.cells and located.absences:
            yield from (Finding(evolve(base, statistic=key), claim).absent(located.absences[0]) for key in keys)
            return
        try:
            if located.error:
                raise located.error
            base = with_sources(self._project, base, claim)
        except ClaimcheckError as error:
            yield from (self._error(claim, key, base, located, error) for key in keys)
            return
        for key in keys:
            judge = self._number if key in claim.keys else self._verdict if claim.verdict else self._statement
            try:
                finding = judge(claim, evolve(base, statistic=key), located)
            except ClaimcheckError as error:
                finding = self._error(claim, key, base, located, error)
            yield finding

    def _statement(self, claim: Claim, base: Check, located: Located) -> Finding:
        is_true = computing.is_true(self._project, claim)
        finding = Finding(_at(evolve(base, status=OK, published="true", computed=int(is_true)), located, []), claim)
        if absences := located.absences or (is_true and located.negations):
            return finding.absent(absences[0])
        is_by_division = computing.undivided(self._project, claim, None) is not None
        if is_true and is_by_division:
            raise ClaimcheckError(computing.INTEGER_DIVISION)
        if is_true:
            return finding
        said = f'the post says "{shorten(claim.quote, 100)}", which' if claim.quote else "the statement"
        failed = Finding(evolve(finding.check, status=FAIL, detail=f"{said} is false by the query"), claim)
        return failed.hinted(Hint(Cause.OTHER_READING, computing.INTEGER_DIVISION)) if is_by_division else failed

    def _error(self, claim: Claim, key: str, base: Check, located: Located, error: ClaimcheckError) -> Finding:
        sightings = located.sightings.get(key, [])
        text = claim.published[key].text if key in claim.published else claim.verdict if key == "verdict" else None
        detail = f"{self._project.claims.name}: claim '{claim.id}': {'; '.join(error.problems[:3])}"
        places = tuple(self._place(one, ERROR, detail) for one in sightings)
        check = evolve(base, statistic=key, published=text, detail=detail, places=places)
        return Finding(_at(check, located, places), claim, sightings=tuple((one, None) for one in sightings))

    def _place(self, sighting: Sighting, status: str, detail: str) -> Place:
        number = sighting.number
        return Place(sighting.post, number.line, number.printed.text, status, number.column, status, detail)

    def _undeciding(self, claim: Claim) -> str | None:
        rows = self._project.claims.deciding_rows
        for system in self._project.systems(claim):
            if not system.decides(rows):
                rule = "only decidingRows do" if rows else "only core decides"
                return f"row {system.row} of {system.run.name} does not decide: {rule}"
        return None

    def _overruled(self, claim: Claim, key: str, judgement: Judgement) -> str | None:
        """A true bound on p or on an end of the interval is a verdict: why this claim may not give one."""
        number = judgement.number
        if claim.query or not number.bound or key not in ("p", "low", "high") or judgement.status != OK:
            return None
        figures, family = self._project.figures(claim), self._project.family_of(claim)
        return (
            no_spread(figures, key, number)
            or self._undeciding(claim)
            or (family and uncorrected(figures, key, judgement, family, claim.percent_means_points))
        )

    def _outcome(
        self, claim: Claim, key: str, judgement: Judgement, quantity: Quantity, who: str
    ) -> tuple[Judgement, str]:
        if why := self._overruled(claim, key, judgement):
            detail = f"{who} says {judgement.number.text}, but that is a verdict, and {why}"
            return Judgement(FAIL, judgement.number), detail
        return judgement, explain(judgement, quantity, who, bool(claim.query))

    def _published(self, claim: Claim, key: str, quantity: Quantity, sightings: list[Sighting]) -> Judgement:
        entry = claim.published[key]
        # A unit that only the run knows, as in "120 tokens".
        own_unit = "" if is_physical(quantity.unit) or quantity.unit in SPELLINGS else quantity.unit
        text = entry.text.removesuffix(f" {own_unit}") if own_unit and quantity.kind is not Kind.COUNT else entry.text
        typed = parse_number(
            in_digits(text) if key == RANK else text, "." if entry.is_json_number else self._project.claims.decimal
        )
        cell = next(((one.number.printed, one.setting) for one in sightings if one.header_unit), None)
        return _claimed(claim, key, quantity).check_published(typed, cell)

    def _number(self, claim: Claim, base: Check, located: Located) -> Finding:
        key, project = str(base.statistic), self._project
        quantity, sightings = quantity_of(project, claim, key), located.sightings.get(key, [])
        is_rank = key == RANK and not claim.query
        base = with_rivals(project, base, claim) if is_rank else base
        published, message = None, ""
        if key in claim.published:
            file = project.claims.name.rpartition("/")[2]
            judgement = self._published(claim, key, quantity, sightings)
            published, message = self._outcome(claim, key, judgement, quantity, file)
        elif not sightings and not located.absences:
            raise ClaimcheckError(
                f"{{{key}}} is in the quote but not in 'published', and the post was not read; add it"
            )
        judged, places, claimed = [], [], _claimed(claim, key, quantity)
        for one in sightings:
            judgement = claimed.check_in_post(one.number.printed, one.setting, published.number if published else None)
            judgement, detail = self._outcome(claim, key, judgement, quantity, "the post")
            assumed = assumed_unit(one, judgement.number, quantity, located)
            judged.append((one, judgement))
            places.append(self._place(one, judgement.status, "; ".join(filter(None, [detail, assumed]))))
        is_bound = any(one and one.number.bound for one in (published, *(one for _, one in judged)))
        if key in ("low", "high") and claim.family is not None and is_bound:
            base = evolve(base, settings=(*base.settings, f"corrected p={project.corrected_p[claim]:.3g}"))
        if claim.query or claim.formula:
            numbers = (one.number for one in (published, *(one for _, one in judged)) if one)
            warnings = [computing.own_number_warning(claim, one, base.derivations) for one in numbers]
        else:
            warnings = [range_warning(project.figures(claim)) if key in ("low", "high", "margin") else None]
        shown = judged[0][1] if judged else published
        check = evolve(
            base,
            status=OK,
            published=claim.published[key].text if published else judged[0][1].number.text if judged else None,
            computed=quantity.value,
            given=in_full(shown.number, quantity.value * shown.factor) if shown and shown.factor else None,
            detail=next((one.detail for one in places if one.detail), message),
            basis="approximate" if quantity.resampled else base.basis,
            places=tuple(places),
            warnings=(*base.warnings, *dict.fromkeys(filter(None, warnings))),
        )
        finding = self._concluded(Finding(check, claim, quantity, published, tuple(judged)), message, located)
        if claim.query and finding.check.status == OK and computing.undivided(project, claim, key) is not None:
            raise ClaimcheckError(f"{computing.INTEGER_DIVISION}, or cast it as integer")
        if not (is_rank or claim.cell) or sightings or located.absences:
            return finding
        # A rank in words, such as "the best", stands where its quote does. New digits in the claim would not mend it.
        finding = evolve(finding, check=_at(finding.check, located, []), published=None if claim.quote else published)
        return finding.absent(located.negations[0]) if located.negations else finding

    def _concluded(self, finding: Finding, published_detail: str, located: Located) -> Finding:
        """The check takes on the worst that was found. A quote that is gone ranks right after a FAIL in a post."""
        check, places = finding.check, finding.check.places
        for status in (FAIL, ERROR):
            for place, (_, judgement) in zip(places, finding.sightings, strict=True):
                if judgement and judgement.status == status:
                    check = evolve(check, status=status, published=judgement.number.text, detail=place.detail)
                    return evolve(finding, check=_at(check, located, [place]), culprit=judgement)
            if located.absences:
                return finding.absent(located.absences[0])
            if finding.published and finding.published.status == status:
                check = _at(evolve(check, status=status, detail=published_detail), located, places)
                return evolve(finding, check=check, culprit=finding.published)
        return evolve(finding, check=_at(check, located, places)) if places else finding

    def _verdict(self, claim: Claim, base: Check, located: Located) -> Finding:
        figures = self._project.figures(claim)
        figures.direction()
        corrected = self._project.corrected_p[claim] if claim.family is not None else None
        computed = verdict_of(figures, corrected)
        if claim.within is not None:
            low, high = equivalence_interval(figures)
            computed = "equivalent" if is_equivalent(figures, claim.within) else computed
            evidence = f"{2 * figures.reading.level - 1:.0%} interval [{low:.4g}, {high:.4g}]"
        elif corrected is not None or figures.reading.gives_only_p or figures.is_constant:
            evidence = (
                f"{figures.centre:+.4g}, {'' if corrected is None else 'corrected '}p={corrected or figures.p:.3g}"
            )
        else:
            evidence = "{:+.4g} [{:.4g}, {:.4g}]".format(figures.centre, *figures.interval())
        warnings = [fragility(figures) if computed in ("better", "worse") else None, range_warning(figures)]
        check = evolve(
            base,
            status=OK,
            published=claim.verdict,
            computed=computed,
            detail=evidence,
            warnings=(*base.warnings, *filter(None, warnings)),
        )
        check = _at(check, located, [])
        if computed != claim.verdict:
            check = evolve(check, context=_said(claim, located))
            detail = f"the claim says {claim.verdict}, the runs give {computed}: {evidence}"
            failed = Finding(evolve(check, status=FAIL, detail=detail), claim)
            swap = f"a verdict is b ({base.runs[1]}) against a ({base.runs[0]}): the runs may be swapped"
            is_swapped = {computed, claim.verdict} == {"better", "worse"}
            return failed.hinted(Hint(Cause.SWAPPED, swap)) if is_swapped else failed
        if why := self._undeciding(claim):
            return Finding(evolve(check, status=FAIL, detail=f"the claim says {claim.verdict}, but {why}"), claim)
        absences = located.absences + located.negations
        return Finding(check, claim).absent(absences[0]) if absences else Finding(check, claim)


def _claimed(claim: Claim, key: str, quantity: Quantity) -> Claimed:
    # A query may give a change, so its arrow is a sign.
    role = "diff" if claim.query and (key == "value" or key not in KEYS) else key
    is_untyped = not claim.published and not claim.unit_of(key)
    return Claimed(role, quantity, claim.percent_means_points, bool(claim.query), is_untyped)


def _said(claim: Claim, located: Located) -> str | None:
    if claim.cell:
        return claim.cell.name
    return next((f'"{one.block.words_around(one.end, one.end, 120)}"' for *_, one in located.matches), None)


def _at(check: Check, located: Located, places: Sequence[Place]) -> Check:
    """The check, placed at the first of `places` or else at its quote."""
    if places:
        return evolve(check, post=places[0].post, line=places[0].line, column=places[0].column)
    if located.matches:
        return evolve(check, post=located.matches[0][0], line=located.matches[0][1])
    return check
