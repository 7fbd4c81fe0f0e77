"""`draft`, `audit` and `fix` as text."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from claimcheck.claims.results import FAIL
from claimcheck.errors import count
from claimcheck.render.checks import NEXT_STEP, check_lines
from claimcheck.render.text import Text, aligned

if TYPE_CHECKING:
    from claimcheck.commands.fix import Fixed
    from claimcheck.guess.draft.drafts import Choice, Draft, Proposal, Unplaced


def _proposals(text: Text, proposals: Sequence[Proposal]) -> None:
    for one in proposals:
        claim = one.claim
        text.gap()
        text.add(f"claim {claim['id']}: " + (f'"{claim["quote"]}"' if "table" not in claim else "a table"))
        text.add(*(f"  {line}" for line in one.evidence))
        check_lines(text, one.checks)


def choice_line(one: Choice) -> str:
    return f"{one.about} = {one.value:.4g}" + ("" if one.fits else "  (does not fit)")


def _unplaced(text: Text, numbers: Sequence[Unplaced]) -> None:
    rows = [["unplaced", f"{one.post}:{one.line}", f"{one.text}  ({one.reason})  {one.id}"] for one in numbers]
    text.gap()
    for line, one in zip(aligned(rows), numbers, strict=True):
        text.add_status(line)
        text.add(*(f"  {own.id}  {choice_line(own)}" for own in one.choices[:3]))
    text.gap()


def draft_text(text: Text, result: Draft, is_brief: bool = False) -> None:
    for line in () if is_brief else result.diff.splitlines():
        text.add_verbatim(line)
    text.gap()
    text.add(*aligned([[one.kind, f"{one.about}: {one.detail}"] for one in result.changes]))
    _proposals(text, [one for one in result.proposals if not is_brief or any(own.status == FAIL for own in one.checks)])
    text.gap()
    check_lines(text, result.remaining)
    for one in result.requotes:
        text.add(f'claim {one.claim} was reworded at {one.post}:{one.line}: "{one.quote}"')
    _unplaced(text, result.unplaced)
    checks = [check for one in result.proposals for check in one.checks]
    failing = sum(check.status == FAIL for check in checks)
    known = f", {result.known:,} known already" if result.known else ""
    known += f"; {count(len(result.remaining), 'other check')} not passing" if result.remaining else ""
    text.add(
        f"{count(len(result.proposals), 'new claim')} ({count(len(checks), 'check')}, {failing:,} FAIL), "
        f"{count(len(result.unplaced), 'number')} unplaced{known}"
    )
    if result.written:
        text.add(f"wrote {result.file}")
    text.note(result.notes)
    unsaved = "makes these changes" if result.diff else f"adds the claims to {result.file}"
    for is_due, note in (
        ((result.proposals or result.diff) and not result.written, f"nothing was written; --write {unsaved}"),
        (result.requotes, "'claimcheck draft --update --write' follows the reworded sentences"),
        (
            any(one.status == FAIL for one in result.remaining),
            "where the runs are right, 'claimcheck fix' mends digits",
        ),
        (result.unplaced, "settle the unplaced numbers with --interactive, or with --only ID... [--reason TEXT]"),
        (result.unplaced, NEXT_STEP),
    ):
        text.note([note] if is_due else [])


def fix_text(text: Text, result: Fixed, is_terminal: bool) -> None:
    for edit in result.edits:
        for line in edit.diff.removesuffix("\n").split("\n"):
            text.add_verbatim(line.removesuffix("\r") if is_terminal else line)
    text.gap()
    rows = [
        [
            f"{one.post}:{one.line}" if one.line else one.post or "",
            f"claim '{one.claim}' needs its author: {one.reason}",
        ]
        for one in result.needs_author
    ]
    for line in aligned([["FAIL", *row] for row in rows]):
        text.add_status(line)
    check_lines(text, [check for check in result.remaining if check.statistic != "pin"])
    text.gap()
    changes = ", ".join(f"{count(edit.numbers, 'number')} in {edit.file}" for edit in result.edits if edit.numbers)
    text.add(f"{'changed' if result.written else 'would change'} {changes}" if changes else "no number to change")
    _fix_notes(text, result)
    if any(check.statistic == "pin" for check in result.remaining):
        text.note(["a pinned run has changed; when the post is right again, run 'claimcheck pin'"])


def _fix_notes(text: Text, result: Fixed) -> None:
    text.note(["nothing was written; --write makes these edits"] if result.edits and not result.written else [])
    text.note(result.warnings, "warning")
    done = "confirmed" if result.written else "would confirm"
    text.note([f"{done} claims in {edit.file}" for edit in result.edits if not edit.numbers])
    if guesses := dict.fromkeys(one.claim for one in result.needs_author if not one.confirmed):
        command = shlex.join(["claimcheck", "fix", "--write", *(f"--accept={one}" for one in guesses)])
        text.note([f"correct each claim that misreads its post; where it is the number that is wrong, run: {command}"])
    if any(one.confirmed for one in result.needs_author):
        text.note(["rewrite each such sentence, delete its claim, and run 'claimcheck draft POST --write'"])
