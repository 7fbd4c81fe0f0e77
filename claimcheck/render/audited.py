"""An audit as a `Page`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from attrs import asdict, evolve

from claimcheck.claims.results import CONSISTENT, ERROR, FAIL, OK, RECOMPUTED, RECORDED, Check, Problem
from claimcheck.commands.audit import Audit
from claimcheck.errors import ClaimcheckError, count
from claimcheck.io.files import read_bytes, write_files
from claimcheck.io.folders import exists, is_audit_page
from claimcheck.posts.post import Number, Post
from claimcheck.render.audits import contents_of, in_order_of_doubt, near_misses
from claimcheck.render.pages import page_html
from claimcheck.render.view import DOUBTFUL, HELD_AGAINST, NO_DATA, Fact, ListedFile, Mark, MarkedProblem, Page

_MOST_UNREAD = 10
At = tuple[str | None, int | None, int | None]


def check_output(output: str) -> None:
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise ClaimcheckError(f"{output}: audit writes a page; end the name in .html, or use --json")
    # The posts are found later, and any page may be one of them.
    if exists(output) and (old := read_bytes(output)) and not is_audit_page(old.decode("latin-1")):
        raise ClaimcheckError(f"{output}: this file exists, and is no audit page; write to another, or remove it")


def write_page(result: Audit, posts: Sequence[Post], output: str) -> None:
    write_files({Path(output): page_html(_page(result, posts)).encode("utf-8", "backslashreplace")})


def _checked(number: Number, checks: Sequence[Check]) -> Mark:
    worst = min(checks, key=lambda one: one.status == OK)
    panel = [Fact(HELD_AGAINST, text) for text in worst.settings]
    panel += [Fact("Value", worst.given)] if worst.given else []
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
            yield at, Mark(number, DOUBTFUL, message=doubt.reason, candidates=doubt.candidates)
        elif at in unlisted:
            yield at, Mark(number, NO_DATA)


def _problem(finding: Problem, marks: dict[At, Mark]) -> MarkedProblem:
    places = ((one.post, one.line, one.column) for one in finding.places)
    own = [marks[at] for at in places if at in marks]
    against = list(dict.fromkeys(one.text for mark in own for one in mark.panel if one.label == HELD_AGAINST))
    # Numbers that were held against several figures are listed each with its own.
    evidence = finding.evidence if not own else (f"{HELD_AGAINST} {against[0]}",) if len(against) == 1 else ()
    hints = [finding.cause] if finding.cause else []
    return MarkedProblem(**asdict(evolve(finding, evidence=evidence), recurse=False), marks=own, hints=hints)


def _page(result: Audit, posts: Sequence[Post]) -> Page:
    marked, counts = list(_marks(result, posts)), result.counts
    marks = dict(marked)
    leads = [(one, marks.get((one.post, one.line, one.column))) for one in in_order_of_doubt(result.leads)]
    used = {file for one in result.checks for file in one.files}
    sources = [ListedFile(one.file, contents_of(one)) for one in result.files if one.file in used]
    unread = [f"Not read: {one}" for one in result.passed_over[:_MOST_UNREAD]]
    unread += [f"Not read: {count(len(rest), 'more file')}"] if (rest := result.passed_over[_MOST_UNREAD:]) else []
    near = ((one.post, one.line, one.column) for one in near_misses(result.doubts))
    return Page(
        posts,
        [mark for _, mark in marked],
        counts={RECOMPUTED: counts.recomputed, RECORDED: counts.recorded, CONSISTENT: counts.consistent}
        | {FAIL: counts.fail, DOUBTFUL: len(result.doubts), NO_DATA: counts.unlisted - len(result.doubts)},
        problems=[
            *(_problem(one, marks) for one in result.findings),
            *(MarkedProblem(None, None, one, status=ERROR) for one in result.errors),
        ],
        ok=result.ok,
        is_guessed=True,
        leads=leads,
        not_checked=[*unread, *result.notes],
        sources=sources,
        near_misses=[marks[at] for at in near if at in marks],
        no_leads=result.no_leads,
        unread_files=result.unread_files,
        unused_files=len(result.files) - len(sources),
    )
