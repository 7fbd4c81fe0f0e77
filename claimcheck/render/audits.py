"""An audit as text and as a `Page`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from attrs import asdict, evolve

from claimcheck.claims.results import CONSISTENT, ERROR, FAIL, OK, RECOMPUTED, RECORDED, Check, Doubt, Lead, Problem
from claimcheck.commands.audit import Audit
from claimcheck.errors import ClaimcheckError, count, listing
from claimcheck.importers.source import Understood
from claimcheck.io.files import read_bytes, write_files
from claimcheck.io.folders import exists, is_audit_page
from claimcheck.posts.post import Number, Post
from claimcheck.render.checks import NEXT_STEP, context_line, place_of, under_headings
from claimcheck.render.text import Remark, Text, figure
from claimcheck.render.view import DOUBTFUL, HELD_AGAINST, NO_DATA, Fact, ListedFile, Mark, MarkedProblem, Page

# An audit as text: what is wrong, what is doubtful, what holds, and the counts.

_MOST_EVIDENCE, _MOST_DOUBTS, _MOST_LEADS, _MOST_PASSED_OVER = 6, 5, 10, 5
_BASES = {"recomputed": "recomputed", "recorded": "recorded", "consistent": "only consistent with the post"}


def audit_text(text: Text, result: Audit, verbose: bool = False) -> None:
    for heading, finding in under_headings(result.findings):
        text.add(*([f"{heading}:"] if heading else []))
        shown = finding.evidence if verbose else finding.evidence[:_MOST_EVIDENCE]
        rest = [f"and {len(finding.evidence) - len(shown):,} more"] if len(shown) < len(finding.evidence) else []
        cause = [f"likely cause: {finding.cause}"] if finding.cause else []
        below = [*context_line(finding.context), *shown, *rest, *cause]
        text.remarks([Remark(["FAIL", place_of(finding), finding.summary], below)])
        text.gap()
    _doubts(text, result.doubts, verbose)
    _confirmed(text, result, verbose)
    _leads(text, result.leads, verbose)
    if verbose:
        _rest(text, result)
    text.add(_tally(result))
    _notes(text, result, verbose)


def near_misses(doubts: Sequence[Doubt]) -> list[Doubt]:
    """The few doubts that are worth a look, the nearest first. A number that is repeated is shown once."""
    near = sorted((one for one in doubts if one.off_by is not None), key=lambda one: one.off_by or 0)
    first: dict[tuple[str, str], Doubt] = {}
    for one in near:
        first.setdefault((one.text, one.candidates[0].about), one)
    return list(first.values())[:_MOST_DOUBTS]


def _rival_of(doubt: Doubt) -> str:
    return f"the post says {doubt.text}, and the figure that it may be is {doubt.candidates[0].text}"


def _doubts(text: Text, doubts: Sequence[Doubt], verbose: bool) -> None:
    shown = doubts if verbose else near_misses(doubts)
    for one in shown:
        said = f"{one.text}: {one.reason}" if verbose else _rival_of(one)
        others = [f"{'matches' if own.fits else 'not'} {own.text}: {own.about}" for own in one.candidates]
        below = [*context_line(one.context), *(others if verbose else [one.candidates[0].about])]
        text.remarks([Remark(["doubtful", place_of(one), said], below)])
    if shown and (left := len(doubts) - len(shown)):
        text.add(f"          and {count(left, 'more doubtful number')}")
    text.gap()


def _in_order_of_doubt(leads: Sequence[Lead]) -> list[Lead]:
    return sorted(leads, key=lambda one: (not one.warning, not one.is_noise))


def _leads(text: Text, leads: Sequence[Lead], verbose: bool) -> None:
    ranked = _in_order_of_doubt(leads)
    for one in ranked if verbose else ranked[:_MOST_LEADS]:
        shown = "in bold" if one.shown == "bold" else f"as '{one.shown}'"
        finding = f"{one.b} is {one.verdict} than {one.a} on {one.metric} by more than noise"
        if one.is_noise:
            finding = f"may be noise: the data cannot tell {one.b} from {one.a} on {one.metric}"
        diff, low, high = (figure(value, True, max(-one.low, one.high)) for value in (one.diff, one.low, one.high))
        below = f"shown {shown}; the difference is {diff}, 95% interval {low} to {high} (n={one.n:,})"
        text.remarks([Remark(["lead", place_of(one), finding], [below])])
    if rest := [] if verbose else ranked[_MOST_LEADS:]:
        noise = sum(one.is_noise for one in rest)
        text.add(f"      and {count(len(rest), 'more lead')}, of which {noise or 'none'} may be noise")
    text.gap()


def _confirmed(text: Text, result: Audit, verbose: bool) -> None:
    rows = []
    for table in result.tables:
        if table.ok:
            bases = " or ".join(_BASES[one] for one in table.bases)
            source = f" from {listing(table.files, 2)}" if table.files else ""
            found = f"table: {table.ok:,} of {count(table.numbers, 'number')}, {bases}{source}"
            rows.append(["ok", place_of(table), found])
    for post, fine in Counter(one.post for one in result.checks if one.status == OK).items():
        if in_prose := fine - sum(table.ok for table in result.tables if table.post == post):
            rows.append(["ok", str(post), f"prose: {count(in_prose, 'number')}"])
    for one in result.checks if verbose else ():
        if one.status == OK:
            rows.append(["ok", place_of(one), f"{one.published}  {_BASES[one.basis]}: {one.settings[0]}"])
    text.remarks(map(Remark, rows))
    text.gap()


def _rest(text: Text, result: Audit) -> None:
    doubtful = {(one.post, one.line, one.text) for one in result.doubts}
    unknown = (one for one in result.unlisted if (one.post, one.line, one.text) not in doubtful)
    rows = [
        ["no data", f"{post}:{line}", listing((one.text for one in same), 20)]
        for (post, line), same in groupby(unknown, lambda one: (one.post, one.line))
    ]
    text.remarks(map(Remark, rows))
    text.gap()
    text.remarks(Remark(["read", one.file, _contents(one)]) for one in result.files)
    text.gap()


def _contents(file: Understood) -> str:
    return f"{file.format}, {count(file.records, 'record')}"


def _tally(result: Audit) -> str:
    counts, bases = result.counts, result.bases
    by_basis = f"{bases.recomputed:,} recomputed, {bases.recorded:,} recorded, {bases.consistent:,} only consistent"
    unchecked = f"{len(result.doubts):,} doubtful, {counts.unlisted - len(result.doubts):,} with no data"
    posts = f", in {len(result.posts)} posts" if len(result.posts) > 1 else ""
    return f"{counts.ok:,} ok ({by_basis}), {counts.fail:,} FAIL, {unchecked}{posts}"


def _notes(text: Text, result: Audit, verbose: bool) -> None:
    text.note(result.errors, "error")
    shown = result.passed_over if verbose else result.passed_over[:_MOST_PASSED_OVER]
    text.note(f"not read: {problem}" for problem in shown)
    if len(shown) < len(result.passed_over):
        text.note([f"{count(len(result.passed_over) - len(shown), 'more file')} could not be read"])
    text.note((f"{place_of(one)}: {one.warning}" for one in result.leads if one.warning), "warning")
    text.note(result.notes)
    text.note([f"no lead was tested, since {result.no_leads}"] if result.no_leads and result.checks else [])
    if result.findings:
        text.note(["each binding is a guess: read its evidence before you call a number wrong"])
    if not (result.files or result.errors or result.passed_over) and result.checks:
        text.note(["no result file was read, so this shows only whether the post agrees with itself"])
    if not verbose and (result.checks or result.doubts):
        text.note(["--verbose shows what each number was held against, or may be"])
    text.note([NEXT_STEP] if result.unlisted else [])
    if result.exit_code == 2 and not result.errors:
        remedy = (
            "check that they are this post's results, or see --verbose"
            if result.files
            else "name the result files, or their folder"
        )
        text.note([f"no number could be bound{' to the files' * bool(result.files)}; {remedy}"], "error")


# An audit as a `Page`.

_MOST_UNREAD = 10
At = tuple[str | None, int | None, int | None]


def check_output(output: str) -> None:
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise ClaimcheckError(f"{output}: audit writes a page; end the name in .html, or use --json")
    # The posts are found later, and any page may be one of them.
    if exists(output) and (old := read_bytes(output)) and not is_audit_page(old.decode("latin-1")):
        raise ClaimcheckError(f"{output}: this file exists, and is no audit page; write to another, or remove it")


def write_page(result: Audit, posts: Sequence[Post], output: str) -> None:
    from claimcheck.render.pages import page_html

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
    leads = [(one, marks.get((one.post, one.line, one.column))) for one in _in_order_of_doubt(result.leads)]
    used = {file for one in result.checks for file in one.files}
    sources = [ListedFile(one.file, _contents(one)) for one in result.files if one.file in used]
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
