"""An audit as a `Page`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from claimcheck.claims.results import CONSISTENT, ERROR, FAIL, OK, RECOMPUTED, RECORDED, Check
from claimcheck.commands.audit import Audit
from claimcheck.errors import ClaimcheckError, count
from claimcheck.guess.match.findings import Finding
from claimcheck.io.folders import exists, is_audit_page
from claimcheck.io.reading import read_bytes
from claimcheck.io.writing import write_files
from claimcheck.posts.model import Number, Post
from claimcheck.render.text import figure
from claimcheck.render.view import DOUBTFUL, NO_DATA, Candidate, Fact, Lead, Mark, Page, Problem, Source

At = tuple[str | None, int | None, int | None]


def check_output(output: str) -> None:
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise ClaimcheckError(f"{output}: audit writes a page; end the name in .html, or use --json")
    # The posts are found later, and any page may be one of them.
    if exists(output) and (old := read_bytes(output)) and not is_audit_page(old.decode("latin-1")):
        raise ClaimcheckError(f"{output}: this file exists, and is no audit page; write to another, or remove it")


def write_page(result: Audit, posts: Sequence[Post], output: str) -> None:
    from claimcheck.render.html import page_html

    write_files({Path(output): page_html(_page(result, posts)).encode("utf-8", "backslashreplace")})


def _checked(number: Number, checks: Sequence[Check]) -> Mark:
    worst = min(checks, key=lambda one: one.status == OK)
    panel = [Fact("Held against", text) for text in worst.settings]
    panel += [Fact("Value", figure(worst.computed))] if isinstance(worst.computed, float) else []
    return Mark(number, worst.status, worst.basis, worst.detail, worst.hints, panel)


def _marks(result: Audit, posts: Sequence[Post]) -> Iterator[tuple[At, Mark]]:
    checks: dict[At, list[Check]] = defaultdict(list)
    for check in result.checks:
        checks[check.post, check.line, check.column].append(check)
    doubts = {(one.post, one.line, one.column): one for one in result.doubts}
    unlisted = {(one.post, one.line, one.column) for one in result.unlisted}
    for number in (one for post in posts for one in post.every_number()):
        if (at := (number.file, number.line, number.column)) in checks:
            yield at, _checked(number, checks[at])
        elif doubt := doubts.get(at):
            candidates = [Candidate(one.value, one.basis, one.about, one.fits) for one in doubt.candidates]
            yield at, Mark(number, DOUBTFUL, message=doubt.reason, candidates=candidates)
        elif at in unlisted:
            yield at, Mark(number, NO_DATA)


def _problem(finding: Finding, marks: dict[At, Mark]) -> Problem:
    places = ((one.post, one.line, one.column) for one in finding.places)
    own = [marks[at] for at in places if at in marks]
    # Several numbers are listed each with its own message, and their panels have the evidence.
    details = finding.evidence if len(own) < 2 else ()
    return Problem(finding.summary, finding.post, finding.line, own, details, [finding.cause] if finding.cause else [])


def _page(result: Audit, posts: Sequence[Post]) -> Page:
    marked, counts = list(_marks(result, posts)), result.counts
    marks = dict(marked)
    leads = [
        Lead(one.a, one.b, one.metric, one.diff, one.low, one.high, one.verdict, [mark] if mark else [])
        for one in result.leads
        for mark in [marks.get((one.post, one.line, one.column))]
    ]
    return Page(
        posts,
        [mark for _, mark in marked],
        counts={RECOMPUTED: counts.recomputed, RECORDED: counts.recorded, CONSISTENT: counts.consistent}
        | {FAIL: counts.fail, DOUBTFUL: len(result.doubts), NO_DATA: counts.unlisted - len(result.doubts)},
        problems=[
            *(_problem(one, marks) for one in result.findings),
            *(Problem(one, status=ERROR) for one in result.errors),
        ],
        ok=result.ok,
        is_guessed=True,
        leads=leads,
        not_checked=[*(f"Not read: {one}" for one in result.passed_over), *result.notes],
        sources=[Source(one.file, f"{one.format}, {count(one.records, 'record')}") for one in result.files],
    )
