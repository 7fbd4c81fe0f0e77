"""An audit as text: what is wrong, what is doubtful, what holds, and the counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from claimcheck.claims.results import OK
from claimcheck.core.verdicts import INCONCLUSIVE
from claimcheck.errors import count, listing
from claimcheck.render.checks import NEXT_STEP
from claimcheck.render.text import Text, aligned, figure

if TYPE_CHECKING:
    from claimcheck.commands.audit import Audit
    from claimcheck.guess.match.findings import Doubt
    from claimcheck.guess.match.leads import Lead

_MOST_EVIDENCE, _MOST_DOUBTS, _MOST_LEADS, _MOST_PASSED_OVER = 6, 10, 10, 5
_BASES = {"recomputed": "recomputed", "recorded": "recorded", "consistent": "only consistent with the post"}


def audit_text(text: Text, result: Audit, verbose: bool = False) -> None:
    for finding in result.findings:
        shown = finding.evidence if verbose else finding.evidence[:_MOST_EVIDENCE]
        rest = [f"and {len(finding.evidence) - len(shown):,} more"] if len(shown) < len(finding.evidence) else []
        cause = [f"likely cause: {finding.cause}"] if finding.cause else []
        text.add_status(f"FAIL  {finding.post}:{finding.line}  {finding.summary}")
        text.add(*(f"      {line}" for line in (*shown, *rest, *cause)))
        text.gap()
    _doubts(text, result.doubts, verbose)
    _confirmed(text, result, verbose)
    _leads(text, result.leads, verbose)
    if verbose:
        _rest(text, result)
    text.add(_tally(result))
    _notes(text, result, verbose)


def _doubts(text: Text, doubts: Sequence[Doubt], verbose: bool) -> None:
    lines = [
        list(same) for _, same in groupby(doubts, lambda one: (one.post, one.line, one.reason, verbose and one.column))
    ]
    shown = lines if verbose else lines[:_MOST_DOUBTS]
    rows = [
        ["doubtful", f"{same[0].post}:{same[0].line}", f"{listing(one.text for one in same)}: {same[0].reason}"]
        for same in shown
    ]
    for line, same in zip(aligned(rows), shown, strict=True):
        text.add_status(line)
        for one in same[0].candidates if verbose else ():
            text.add(f"          {'fits' if one.fits else 'not'} {one.value:.6g}: {one.about}")
    if left := sum(map(len, lines[len(shown) :])):
        text.add(f"          and {count(left, 'more number')}")
    text.gap()


def _leads(text: Text, leads: Sequence[Lead], verbose: bool) -> None:
    ranked = sorted(leads, key=lambda one: one.verdict != INCONCLUSIVE)
    for one in ranked if verbose else ranked[:_MOST_LEADS]:
        shown = "in bold" if one.shown == "bold" else f"as '{one.shown}'"
        finding = f"{one.b} is {one.verdict} than {one.a} on {one.metric} by more than noise"
        if one.verdict == INCONCLUSIVE:
            finding = f"may be noise: the data cannot tell {one.b} from {one.a} on {one.metric}"
        diff, low, high = (figure(value, True, max(-one.low, one.high)) for value in (one.diff, one.low, one.high))
        text.add(f"lead  {one.post}:{one.line}  {finding}")
        text.add(f"      shown {shown}; the difference is {diff}, 95% interval {low} to {high} (n={one.n:,})")
    if rest := [] if verbose else ranked[_MOST_LEADS:]:
        noise = sum(one.verdict == INCONCLUSIVE for one in rest)
        text.add(f"      and {count(len(rest), 'more lead')}, of which {noise or 'none'} may be noise")
    text.gap()


def _confirmed(text: Text, result: Audit, verbose: bool) -> None:
    rows = []
    for table in result.tables:
        if table.ok:
            bases = " or ".join(_BASES[one] for one in table.bases)
            source = f" from {listing(table.files, 2)}" if table.files else ""
            rows.append(
                [
                    "ok",
                    f"{table.post}:{table.line}",
                    f"table: {table.ok:,} of {count(table.numbers, 'number')}, {bases}{source}",
                ]
            )
    for post, fine in Counter(one.post for one in result.checks if one.status == OK).items():
        if in_prose := fine - sum(table.ok for table in result.tables if table.post == post):
            rows.append(["ok", str(post), f"prose: {count(in_prose, 'number')}"])
    for one in result.checks if verbose else ():
        if one.status == OK:
            rows.append(["ok", f"{one.post}:{one.line}", f"{one.published}  {_BASES[one.basis]}: {one.settings[0]}"])
    for line in aligned(rows):
        text.add_status(line)
    text.gap()


def _rest(text: Text, result: Audit) -> None:
    doubtful = {(one.post, one.line, one.text) for one in result.doubts}
    unknown = (one for one in result.unlisted if (one.post, one.line, one.text) not in doubtful)
    rows = [
        ["no data", f"{post}:{line}", listing((one.text for one in same), 20)]
        for (post, line), same in groupby(unknown, lambda one: (one.post, one.line))
    ]
    text.add(*aligned(rows))
    text.gap()
    text.add(*aligned([["read", one.file, f"{one.format}, {count(one.records, 'record')}"] for one in result.files]))
    text.gap()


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
    text.note(result.notes)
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
