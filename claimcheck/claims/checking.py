"""One claim to its checks: each published number against the runs, and so each place where a post prints it."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve, frozen

from claimcheck.claims import querying
from claimcheck.claims.causes import Cause, Hint, in_full, last_digit_slip, off_by
from claimcheck.claims.deriving import basis_of, quantity_of, standings, stray_terms, term_quantities
from claimcheck.claims.explaining import explain
from claimcheck.claims.judging import as_claimed, as_count, as_meant, assumed_unit
from claimcheck.claims.locating import Absence, Located, Locator, Sighting
from claimcheck.claims.model import Claim
from claimcheck.claims.project import Project
from claimcheck.claims.results import QUERIED, STATEMENT, Check, Place
from claimcheck.core.check import ERROR, FAIL, OK, Fault, Judgement
from claimcheck.core.check import check as check_number
from claimcheck.core.figures import KEYS, STATISTICS
from claimcheck.core.grammar import parse_number
from claimcheck.core.ranks import RANK, in_digits
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.units import SPELLINGS, is_physical
from claimcheck.core.verdicts import (
    equivalence_interval,
    fragility,
    is_equivalent,
    is_significant,
    range_warning,
    scored_trials,
    verdict_of,
)
from claimcheck.errors import ClaimcheckError, shorten, suggest
from claimcheck.posts.opened import OpenPost
from claimcheck.posts.quotes import parse_quote

# Hints recompute a lot, and past this many failures nobody reads them.
_HINTED_FAILURES = 200


@frozen
class Finding:
    """A check with its evidence, for `fix`, `doctor` and `report`."""

    check: Check
    claim: Claim | None = None
    quantity: Quantity | None = None
    published: Judgement | None = None
    sightings: tuple[tuple[Sighting, Judgement | None], ...] = ()
    hints: tuple[Hint, ...] = ()

    def hinted(self, *hints: Hint) -> "Finding":
        return evolve(self, check=evolve(self.check, hints=tuple(hint.text for hint in hints)), hints=hints)

    def absent(self, absence: Absence) -> "Finding":
        check = evolve(self.check, status=FAIL, post=absence.post, line=absence.line, column=None)
        hints = [Hint(Cause.WORDING, absence.hint)] if absence.hint else []
        return evolve(self, check=evolve(check, detail=absence.detail)).hinted(*hints)


class Checker:
    def __init__(self, project: Project) -> None:
        self._project, self._locator, self._hinted = project, Locator(), 0
        self.located: dict[Claim, Located] = {}

    def check(self, claim: Claim) -> Iterator[Finding]:
        project, located = self._project, Located()
        keys = [*claim.keys, *(["verdict"] if claim.verdict else [STATEMENT] if claim.is_statement else [])]
        base = Check(claim.id, None, ERROR, metric=claim.about, runs=tuple(claim.references), settings=_settings(claim))
        base = evolve(base, basis=QUERIED, query=claim.query, note=claim.note) if claim.query else base
        try:
            slots = parse_quote(claim.quote, bool(claim.query)).slots if claim.quote is not None else []
            for key in (key for key in claim.keys if key not in KEYS and not claim.query):
                what = (
                    f"the quote has an unknown slot {{{key}}}" if key in slots else f"'{key}' is no key of 'published'"
                )
                raise ClaimcheckError(f"{what}; {suggest(key, KEYS)}")
            if claim.cell and slots and (absent := [key for key in claim.keys if key not in slots]):
                raise ClaimcheckError(f"the cell's quote has no slot {{{absent[0]}}}; add it")
            posts = [opened for name in claim.post if isinstance(opened := project.post(name), OpenPost)]
            located = self.located[claim] = self._locator.locate(claim, posts)
            if claim.cell and not claim.published and not located.cells and located.absences:
                gone = (Finding(evolve(base, statistic=key), claim) for key in keys)
                yield from (finding.absent(located.absences[0]) for finding in gone)
                return
            base = (self._of_query if claim.query else self._of_formula if claim.formula else self._described)(
                base, claim
            )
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

    def _of_query(self, base: Check, claim: Claim) -> Check:
        """With what it read, and what it may have left out."""
        answer = querying.answer_of(self._project, claim)
        return evolve(
            base,
            settings=(*querying.bindings_of(claim), *base.settings, *answer.evidence.nulls),
            warnings=answer.evidence.notes[:5],
            derivations=answer.evidence.derivations,
            files=querying.sources_of(answer),
        )

    def _statement(self, claim: Claim, base: Check, located: Located) -> Finding:
        is_true = querying.is_true(self._project, claim)
        finding = Finding(_at(evolve(base, status=OK, published="true", computed=int(is_true)), located, []), claim)
        if absences := located.absences or (is_true and located.negations):
            return finding.absent(absences[0])
        is_by_division = querying.undivided(self._project, claim, None) is not None
        if is_true and is_by_division:
            raise ClaimcheckError(querying.INTEGER_DIVISION)
        if is_true:
            return finding
        said = f'the post says "{shorten(claim.quote, 100)}", which' if claim.quote else "the statement"
        failed = Finding(evolve(finding.check, status=FAIL, detail=f"{said} is false by the query"), claim)
        return failed.hinted(Hint(Cause.OTHER_READING, querying.INTEGER_DIVISION)) if is_by_division else failed

    def _of_formula(self, base: Check, claim: Claim) -> Check:
        """With each term's value, and what a reader must know of its scores."""
        settings, warnings = list(base.settings), list(stray_terms(self._project, claim))
        for name, quantity in term_quantities(self._project, claim).items():
            term, remarks = claim.terms[name], list[str]()
            if term.selection:
                own = self._described(evolve(base, settings=_settings(term.selection)), term.selection)
                remarks = [one for one in own.settings if one not in base.settings]
                warnings += (f"the term '{name}': {one}" for one in own.warnings)
            value = term.printed.text if term.printed else f"{quantity.value:.6g}"
            settings.append(f"{name}={value}" + (f" [{', '.join(remarks)}]" if remarks else ""))
        return evolve(base, basis=basis_of(claim), settings=tuple(settings), warnings=tuple(warnings))

    def _of_rank(self, base: Check, claim: Claim) -> Check:
        """With the field that it is ranked in, and a warning if that was not scored on the same queries."""
        figures = standings(self._project, claim)
        values = ", ".join(
            f"{name} {one.value:.6g}" for name, one in sorted(figures.items(), key=lambda x: -x[1].value)[:8]
        )
        warnings = list(base.warnings)
        for rival in claim.rivals if base.n is not None else ():
            if (other := self._described(base, rival)).n != base.n:
                warnings.append(f"it is ranked on {base.n:,} scores, and {other.runs[0]} on {other.n:,}")
            elif (shared := self._shared_queries(claim, rival)) is not None and shared < (base.n or 0):
                warnings.append(f"it is ranked against {other.runs[0]}, which has {shared:,} of its {base.n:,} queries")
            warnings += (f"{other.runs[0]}: {one}" for one in other.warnings if other.runs != base.runs)
        among = f"among {len(figures):,}: {values}{', …' if len(figures) > 8 else ''}"
        return evolve(base, settings=(*base.settings, among), warnings=tuple(warnings))

    def _shared_queries(self, claim: Claim, rival: Claim) -> int | None:
        own, other = (self._project.figures(one).sample.ids for one in (claim, rival))
        if own is None or other is None:
            return None
        return len(own) if np.array_equal(own, other) else len(np.intersect1d(own, other))

    def _described(self, base: Check, claim: Claim) -> Check:
        """With what a reader must know of the scores: whose they are, how many, and how many are missing."""
        figures = self._project.figures(claim)
        sample, systems = figures.sample, self._project.systems(claim)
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
        figures = self._project.figures(claim)
        excludes_zero = number.value == 0 and (key, number.bound) in (("low", ">"), ("high", "<"))
        if excludes_zero and figures.paired and figures.is_constant and not is_significant(figures):
            return f"all differences are equal, so the sign test decides: p={figures.p:.3g}"
        return self._undeciding(claim) or self._uncorrected(claim, key, judgement)

    def _uncorrected(self, claim: Claim, key: str, judgement: Judgement) -> str | None:
        """Why a bound that keeps the interval away from some value does not hold for the claim's whole family."""
        number, figures = judgement.number, self._project.figures(claim)
        if claim.family is None or (key, (number.bound or "")[0]) not in (("low", ">"), ("high", "<")):
            return None
        no_change = (judgement.factor or 1) if STATISTICS[figures.of].kind is Kind.RATIO else 0
        size = len(self._project.families[claim.family])
        if number.value == no_change and size > 1:
            corrected = self._project.corrected_p[claim]
            holds = is_significant(figures, corrected) or (figures.is_constant and "=" in (number.bound or ""))
            return None if holds else f"Holm's correction over the family '{claim.family}' gives p={corrected:.3g}"
        # Holm's steps are about "no change". Any other bound is held against an interval that is wide enough for all.
        level = 1 - (1 - figures.reading.level) / size
        end = figures.interval(figures.of, level)[key == "high"]
        if check_number(number, evolve(figures.quantity(key), value=end), claim.percent_means_points).status == OK:
            return None
        return (
            f"corrected for the {size} tests of the family '{claim.family}', the {level:.2%} interval ends at {end:.4g}"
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
        judgement = check_number(as_claimed(typed, _role(claim, key)), quantity, claim.percent_means_points)
        # A cell that was copied as it stands is in the unit of its header.
        cell = next((one for one in sightings if one.header_unit), None)
        if cell and judgement.status != OK and not typed.unit:
            in_header_unit = evolve(typed, unit=as_meant(cell, _role(claim, key), quantity, None).unit)
            copied = check_number(in_header_unit, quantity, claim.percent_means_points)
            return copied if copied.status == OK or typed.value == cell.number.printed.value else judgement
        return judgement

    def _number(self, claim: Claim, base: Check, located: Located) -> Finding:
        key, project = str(base.statistic), self._project
        quantity, sightings = quantity_of(project, claim, key), located.sightings.get(key, [])
        is_rank = key == RANK and not claim.query
        base = self._of_rank(base, claim) if is_rank else base
        published, message = None, ""
        if key in claim.published:
            file = project.claims.name.rpartition("/")[2]
            judgement = self._published(claim, key, quantity, sightings)
            published, message = self._outcome(claim, key, judgement, quantity, file)
        elif not sightings and not located.absences:
            raise ClaimcheckError(
                f"{{{key}}} is in the quote but not in 'published', and the post was not read; add it"
            )
        judged, places, is_untyped = [], [], not claim.published and not claim.unit_of(key)
        for one in sightings:
            number = as_meant(one, _role(claim, key), quantity, published.number if published else None, is_untyped)
            number = as_count(number, one, quantity) if claim.query and is_untyped else number
            judgement = check_number(number, quantity, claim.percent_means_points)
            judgement, detail = self._outcome(claim, key, judgement, quantity, "the post")
            assumed = assumed_unit(one, number, quantity, located)
            judged.append((one, judgement))
            places.append(self._place(one, judgement.status, "; ".join(filter(None, [detail, assumed]))))
        is_bound = any(one and one.number.bound for one in (published, *(one for _, one in judged)))
        if key in ("low", "high") and claim.family is not None and is_bound:
            base = evolve(base, settings=(*base.settings, f"corrected p={project.corrected_p[claim]:.3g}"))
        if claim.query or claim.formula:
            numbers = (one.number for one in (published, *(one for _, one in judged)) if one)
            warnings = [querying.own_number_warning(claim, one, base.derivations) for one in numbers]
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
        if claim.query and finding.check.status == OK and querying.undivided(project, claim, key) is not None:
            raise ClaimcheckError(f"{querying.INTEGER_DIVISION}, or cast it as integer")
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
                    return self._with_hints(evolve(finding, check=_at(check, located, [place])), judgement)
            if located.absences:
                return finding.absent(located.absences[0])
            if finding.published and finding.published.status == status:
                check = _at(evolve(check, status=status, detail=published_detail), located, places)
                return self._with_hints(evolve(finding, check=check), finding.published)
        return evolve(finding, check=_at(check, located, places)) if places else finding

    def _with_hints(self, finding: Finding, judgement: Judgement) -> Finding:
        self._hinted += 1
        finding = _sized(finding, judgement) if judgement.status == FAIL else finding
        if judgement.status != FAIL or self._hinted > _HINTED_FAILURES:
            return finding
        from claimcheck.claims.hints import Hints

        assert finding.claim and finding.quantity
        key = str(finding.check.statistic)
        return finding.hinted(*Hints(self._project, finding.claim, key, finding.quantity, judgement).likely())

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


def _sized(finding: Finding, judgement: Judgement) -> Finding:
    """A FAIL with where it stands, and how large it is. It is a slip only if all its places are."""
    assert finding.quantity and finding.claim
    quantity, cell = finding.quantity, finding.claim.cell
    wrong = [one for _, one in finding.sightings if one and one.status == FAIL] or [judgement]
    values = [(one.number, quantity.value * one.factor) for one in wrong if one.factor is not None]
    is_sized = len(values) == len(wrong) and all(one.fault is Fault.WRONG_VALUE for one in wrong)
    number = next((sighting.number for sighting, one in finding.sightings if one is judgement), None)
    check = evolve(
        finding.check,
        context=cell.name if cell else number.quoted if number else None,
        off_by=max(off_by(*one) for one in values) if is_sized else None,
        slip=is_sized and quantity.kind is not Kind.COUNT and all(last_digit_slip(*one) for one in values),
    )
    return evolve(finding, check=check)


def _role(claim: Claim, key: str) -> str:
    """The key by which a number's surroundings are read. A query may give a change, so its arrow is a sign."""
    return "diff" if claim.query and (key == "value" or key not in KEYS) else key


def _said(claim: Claim, located: Located) -> str | None:
    if claim.cell:
        return claim.cell.name
    return next((f'"{one.block.words_around(one.end, one.end, 120)}"' for *_, one in located.matches), None)


def _settings(claim: Claim) -> tuple[str, ...]:
    own = {"within": claim.within, "family": claim.family, "percentMeansPoints": claim.percent_means_points or None}
    given = [name if value is True else f"{name}={value}" for name, value in own.items() if value is not None]
    return (*(() if claim.query else claim.reading.departures()), *given, *([] if claim.confirmed else ["unconfirmed"]))


def _at(check: Check, located: Located, places: Sequence[Place]) -> Check:
    """The check, placed at the first of `places` or else at its quote."""
    if places:
        return evolve(check, post=places[0].post, line=places[0].line, column=places[0].column)
    if located.matches:
        return evolve(check, post=located.matches[0][0], line=located.matches[0][1])
    return check
