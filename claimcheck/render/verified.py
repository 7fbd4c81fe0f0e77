"""A verification as a `Page`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import evolve

from claimcheck.checkup.examining import diagnose
from claimcheck.checkup.patient import Inspection
from claimcheck.claims.checking import Finding
from claimcheck.claims.model import Claim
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
from claimcheck.core.ranks import RANK
from claimcheck.errors import count_queries
from claimcheck.posts.model import Number, Post
from claimcheck.posts.opened import OpenPost
from claimcheck.render.cautions import cautions_of
from claimcheck.render.checks import place_of
from claimcheck.render.comparisons import condition_text
from claimcheck.render.evidence import carried_of, contrasts_of, figures_of, title_of
from claimcheck.render.panels import panel_of, query_panel
from claimcheck.render.problems import plain_detail, problems_of
from claimcheck.render.view import BASES, UNREAD, Carried, Conclusion, Fact, ListedFile, Mark, Page, plain_basis
from claimcheck.runs.model import Run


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
                messages.append(plain_detail(examination, finding.claim, check.detail))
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
        problems=problems_of(examination, marker.of_finding),
        ok=result.ok,
        contrasts=contrasts_of(project),
        carried=carried,
        not_checked=_not_checked(examination, marks),
        set_aside=result.set_aside,
        cautions=cautions_of(diagnose(inspection).checks),
        sources=[_source(run, run.sha256 in pins) for run in inspection.used_runs],
        checks=[
            evolve(one.check, detail=plain_detail(examination, one.claim, one.check.detail))
            for one in examination.findings
        ],
    )
