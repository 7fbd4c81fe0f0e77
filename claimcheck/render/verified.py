"""A verification as a `Page`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from claimcheck.checkup.diagnoses import diagnose
from claimcheck.checkup.inspection import Inspection
from claimcheck.claims.checking import Finding
from claimcheck.claims.claim import Claim
from claimcheck.claims.results import (
    CONSISTENT,
    ERROR,
    FAIL,
    NOT_COVERED,
    OK,
    QUERIED,
    RECOMPUTED,
    RECORDED,
    STATEMENT,
    UNLISTED,
    Check,
)
from claimcheck.claims.verification import Examination
from claimcheck.core.check import Judgement
from claimcheck.core.formulas import RANK
from claimcheck.errors import count, count_queries, shorten
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Number, Post
from claimcheck.render.checks import in_order, place_of, quantity_of
from claimcheck.render.checkups import cautions_of
from claimcheck.render.comparisons import condition_text
from claimcheck.render.evidence import carried_of, contrasts_of, figures_of, panel_of, query_panel, title_of
from claimcheck.render.view import (
    BASES,
    UNREAD,
    Carried,
    Conclusion,
    Fact,
    ListedFile,
    Mark,
    MarkedProblem,
    Page,
    plain_basis,
)
from claimcheck.runs.catalog import split_reference
from claimcheck.runs.run import Run


def _seen_at(number: Number, finding: Finding) -> tuple[Check, Judgement | None]:
    """The check with this place's own status and message: a right number is not wrong because its repeat is."""
    check = finding.check
    for place, (sighting, judgement) in zip(check.places, finding.sightings, strict=False):
        if sighting.number is number:
            hints = check.hints if place.detail == check.detail else ()
            return evolve(check, status=place.status or check.status, detail=place.detail, hints=hints), judgement
    return check, None


class _Marks:
    def __init__(self, examination: Examination, carried: Carried) -> None:
        self._examination, self._carried = examination, {one.title for one in carried.recomputations}
        self._index = {id(one): at for at, one in enumerate(examination.findings)}
        self.of_finding: dict[int, list[Mark]] = defaultdict(list)

    def _titles(self, claim: Claim, check: Check) -> Iterator[str]:
        project = self._examination.project
        for one in (claim if check.statistic == RANK else evolve(claim, rivals=())).selections:
            if (figures := figures_of(project, one)) and (title := title_of(project, one, figures)) in self._carried:
                yield title

    def _mark(self, at: Number | Conclusion, findings: Sequence[Finding]) -> Mark:
        examination, project = self._examination, self._examination.project
        seen = [_seen_at(at, one) if isinstance(at, Number) else (one.check, None) for one in findings]
        panel, rests_on, messages = list[Fact](), list[str](), list[str]()
        for finding, (check, judgement) in zip(findings, seen, strict=True):
            if check.detail and (check.status != OK or isinstance(at, Number)):
                messages.append(_plain_detail(examination, finding.claim, check.detail))
            if check.query and check.statistic != "bold":
                panel += query_panel(check, judgement, finding.claim)
            elif finding.claim and check.computed is not None and check.statistic != "bold":
                panel += panel_of(project, finding.claim, check, judgement)
                rests_on += self._titles(finding.claim, check)
        claim, checks = findings[0].claim, [check for check, _ in seen]
        cell = (claim.cell.row, claim.cell.column) if claim and claim.cell else ()
        mark = Mark(
            at,
            min((one.status for one in checks), key=(FAIL, ERROR, OK).index),
            min((plain_basis(one.basis) for one in checks), key=BASES.index),
            "; ".join(dict.fromkeys(messages)),
            [hint for one in checks for hint in one.hints],
            panel,
            name=(checks[0].claim, *cell, str(checks[0].statistic)),
            rests_on=list(dict.fromkeys(rests_on)),
        )
        for finding in findings:
            self.of_finding[self._index[id(finding)]].append(mark)
        return mark

    def of(self, posts: Sequence[Post]) -> Iterator[Mark]:
        account, located = self._examination.account, self._examination.located
        for number in (one for post in posts for one in post.every_number()):
            if number in account.checked:
                yield self._mark(number, account.checked[number])
            elif number in account.reasons:
                yield Mark(number, NOT_COVERED, message=f"The author's reason: {account.reasons[number]}")
            elif account.is_open(number):
                yield Mark(number, UNLISTED)
        for finding in self._examination.findings:
            check = finding.check
            if (
                finding.claim
                and finding.claim in located
                and check.statistic in ("verdict", RANK, STATEMENT)
                and not finding.sightings
            ):
                text = STATEMENT if finding.claim.is_statement else f"{check.statistic}: {check.published}"
                for *_, match in located[finding.claim].matches:
                    yield self._mark(Conclusion(match.block, match.end, text), [finding])


def _source(run: Run, is_pinned: bool) -> ListedFile:
    facts = [Fact(key, condition_text(value)) for key, value in run.conditions.items()]
    for name, row in run.rows.items():
        conditions = (f"{key}: {condition_text(value)}" for key, value in row.conditions.items())
        facts.append(Fact(f"row {name}", "; ".join(filter(None, [", ".join(row.scores), row.note, *conditions]))))
    size = count_queries(len(run.queries)) if len(run.queries) else "recorded figures only"
    return ListedFile(run.name, size + (", pinned" if is_pinned else ""), run.sha256, facts)


def _not_checked(examination: Examination, marks: Sequence[Mark]) -> list[str]:
    """What has no mark in a post."""
    result = examination.result
    marked = {(one.at.file, one.at.line, one.text) for one in marks if isinstance(one.at, Number)}
    lines = [
        f"Not covered: {one.what or one.post}. Reason: {one.reason}" for one in result.not_covered if not one.places
    ]
    lines += [
        f"Unlisted: {one.text} at {place_of(one)}"
        for one in result.unlisted
        if (one.post, one.line, one.text) not in marked
    ]
    return [*lines, *(f"Unread: {post}" for post in result.unread), *result.warnings]


def page_of(examination: Examination) -> Page:
    project, result = examination.project, examination.result
    posts = [one.post for name in project.claims.posts if isinstance(one := project.post(name), OpenPost)]
    inspection, carried = Inspection(project, examination), carried_of(project)
    marker, counts = _Marks(examination, carried), result.counts
    marks, pins = list(marker.of(posts)), {sha256.lower() for sha256 in project.claims.pins.values()}
    return Page(
        posts,
        marks,
        counts={RECOMPUTED: counts.recomputed, RECORDED: counts.recorded, CONSISTENT: counts.consistent}
        | {FAIL: counts.fail, NOT_COVERED: counts.not_covered, UNLISTED: counts.unlisted}
        | {
            kind: number
            for kind, number in ((QUERIED, counts.queried), (ERROR, counts.error), (UNREAD, counts.unread))
            if number
        },
        problems=_problems_of(examination, marker.of_finding),
        ok=result.ok,
        contrasts=contrasts_of(project),
        carried=carried,
        not_checked=_not_checked(examination, marks),
        set_aside=result.set_aside,
        cautions=cautions_of(diagnose(inspection).checks),
        sources=[_source(run, run.sha256 in pins) for run in inspection.used_runs],
        checks=[
            evolve(one.check, detail=_plain_detail(examination, one.claim, one.check.detail))
            for one in examination.findings
        ],
    )


# The checks that are not ok, as one problem for each cause.

_GONE, _UNCHECKABLE, _RUN, _ROW, _FIGURE = range(5)
_RUN_FAULTS = {
    "pin": "changed after the author locked it",
    "means": "holds averages that its scores lack",
    "stale": "was saved from files that have changed since",
}


def _plain_detail(examination: Examination, claim: Claim | None, detail: str) -> str:
    """A message without the claim's name, and with the claim's own numbers in the slots of its quote."""
    if not claim:
        return detail
    if claim.quote and detail in _absences(examination, claim):
        texts = {key: one.text for key, one in claim.published.items()}
        filled = re.sub(r"\{(\w*)\}", lambda slot: texts.get(slot[1], "…"), claim.quote)
        return detail.replace(f'"{shorten(claim.quote, 100)}"', f'"{claim.quote}"').replace(claim.quote, filled)
    return detail.removeprefix(f"{examination.project.claims.name}: claim '{claim.id}': ")


def _absences(examination: Examination, claim: Claim | None) -> list[str]:
    return [one.detail for one in examination.located[claim].absences] if claim in examination.located else []


def _runs(claim: Claim) -> list[str]:
    return [split_reference(one)[0] for part in claim.selections for one in part.references]


def _causes(examination: Examination, wrong: Sequence[Finding]) -> Iterator[tuple[object, ...]]:
    changed = [one.check.claim for one in wrong if not one.claim and one.check.statistic in ("pin", "means", "stale")]
    rows = Counter((one.claim.id, one.claim.cell.row) for one in wrong if one.claim and one.claim.cell)
    rivals = defaultdict[str, list[str]](list)
    for member in examination.project.claims.good:
        rivals[member.id] += _runs(member)
    for finding in wrong:
        check, claim = finding.check, finding.claim
        detail = _plain_detail(examination, claim, check.detail)
        runs = _runs(claim) if claim else [check.claim]
        if claim and check.statistic == "bold":  # which any of its rivals may have taken from it
            runs += rivals[claim.id]
        if check.detail in _absences(examination, claim):
            yield _GONE, check.post, check.line, detail
        elif check.status == ERROR:
            yield _UNCHECKABLE, detail
        elif run := next((one for one in changed if one in runs), None):
            yield _RUN, run
        elif claim and claim.cell and rows[claim.id, claim.cell.row] > 2:
            yield _ROW, claim.id, claim.cell.row
        elif claim and claim.query:
            yield _FIGURE, claim.query, check.statistic, check.settings
        elif check.statistic == "n" and check.context:  # which claims on any metric may count
            yield _FIGURE, check.post, check.line, check.column
        elif claim and check.statistic in ("value", "a", "b"):
            yield _FIGURE, quantity_of(check), check.computed
        else:
            yield _FIGURE, check.metric, check.runs, check.statistic, check.settings, check.computed


def _summary(examination: Examination, cause: object, first: Finding, size: int) -> tuple[str, list[str]]:
    """What happened, and the lines under it."""
    check, claim = first.check, first.claim
    detail = _plain_detail(examination, claim, check.detail)
    if cause == _GONE and claim:
        what = "A table" if claim.cell and not examination.located[claim].cells else "A passage"
        lost = count(size, "check")
        return f"{what} is not in the post as the author's claims describe it, which fails {lost}.", [detail]
    if cause == _UNCHECKABLE:
        return f"{count(size, 'check')} could not be made.", [detail]
    if cause == _RUN:
        return f"The run {check.claim} {_RUN_FAULTS[str(check.statistic)]}.", [detail]
    if cause == _ROW and claim and claim.cell:
        return f"The row '{claim.cell.row}' fails {count(size, 'check')}.", []
    if check.metric == "query":
        return f"{detail[:1].upper()}{detail[1:]}.", []
    return f"{re.sub('^the ', 'The ', quantity_of(check))}: {detail}.", []


def _problems_of(examination: Examination, marks: Mapping[int, Sequence[Mark]]) -> list[MarkedProblem]:
    """`marks` has the marks of each finding, by its place among the examination's."""
    wrong = {at: one for at, one in enumerate(examination.findings) if one.check.status != OK}
    groups: dict[tuple[object, ...], list[int]] = {}
    for at, cause in zip(wrong, _causes(examination, list(wrong.values())), strict=True):
        groups.setdefault(cause, []).append(at)
    problems = []
    for (kind, *_), group in groups.items():
        first = next((wrong[at] for at in group if not wrong[at].claim), wrong[group[0]])
        summary, details = _summary(examination, kind, first, len(group))
        own = {at: [mark for mark in marks.get(at, ()) if mark.status != OK] for at in group}
        if kind not in (_GONE, _UNCHECKABLE):
            unmarked = [wrong[at].check for at in group if not own[at] and wrong[at] is not first]
            details += [f"{quantity_of(one)}: {one.detail}" if one.runs else one.detail for one in unmarked]
        # A hint at how to write a cell's quote is for the author, and holds a template.
        is_cell = kind == _GONE and first.claim and examination.located[first.claim].cells
        hinted = [first] if kind == _RUN else [] if is_cell else [wrong[at] for at in group]
        problems.append(
            MarkedProblem(
                first.check.post,
                first.check.line,
                summary,
                marks=list(dict.fromkeys(mark for some in own.values() for mark in some)),
                evidence=tuple(details),
                hints=list(dict.fromkeys(hint for one in hinted for hint in one.check.hints)),
                status=first.check.status,
                context=first.check.context
                if kind == _FIGURE and len({wrong[at].check.context for at in group}) == 1
                else None,
                off_by=0 if first.check.status == ERROR else _largest([wrong[at].check for at in group]),
                slip=all(wrong[at].check.slip for at in group),
            )
        )
    return in_order(problems)


def _largest(checks: Sequence[Check]) -> float | None:
    sizes = [one.off_by for one in checks if one.off_by is not None]
    return max(sizes) if len(sizes) == len(checks) else None
