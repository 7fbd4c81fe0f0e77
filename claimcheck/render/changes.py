"""What a command wrote or would write, as text."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from claimcheck.claims.results import FAIL
from claimcheck.errors import count, count_queries, listing
from claimcheck.importers.formats import SUMMARY
from claimcheck.render.checks import NEXT_STEP, check_lines, place_of
from claimcheck.render.text import Remark, Text, aligned, figure, stated

if TYPE_CHECKING:
    from claimcheck.claims.results import Choice, Draft, Proposal, Unplaced
    from claimcheck.commands.bench import Benched
    from claimcheck.commands.fix import Fixed
    from claimcheck.commands.pin import Pinned
    from claimcheck.commands.score import Scored
    from claimcheck.importers.importing import Imported
    from claimcheck.importers.source import Understood
    from claimcheck.retrieval.fixtures import MadeFixture
    from claimcheck.runs.saving import Saved

# `draft`, `audit` and `fix` as text.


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
    remarks = (
        Remark(
            ["unplaced", place_of(one), f"{one.text}  ({one.reason})  {one.id}"],
            [f"{own.id}  {choice_line(own)}" for own in one.choices[:3]],
        )
        for one in numbers
    )
    text.gap()
    text.remarks(remarks, indent=2)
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
    text.remarks(
        Remark(["FAIL", place_of(one), f"claim '{one.claim}' needs its author: {one.reason}"])
        for one in result.needs_author
    )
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


# What `import`, `score`, `bench`, `fixture` and `pin` did, as text.

_SHOWN_FIGURES = 12


def _saved(text: Text, runs: Sequence[Saved]) -> None:
    rows = [
        [
            run.name,
            one.row,
            one.metric,
            f"{one.n:,}",
            f"{one.missing:,}",
            figure(one.mean),
            (f"{one.trials} trials" if one.trials > 1 else ""),
        ]
        for run in runs
        for one in run.metrics
    ]
    text.gap()
    text.table(["run", "row", "metric", "n", "missing", "mean", ""], rows, (3, 4, 5))
    recorded = [
        [run.name, name, stated(one), one.unit or ""]
        for run in runs
        for name, one in list(run.measurements.items())[:_SHOWN_FIGURES]
    ]
    text.table(["run", "measurement", "value", ""], recorded, (2,))
    text.gap()
    for run in runs:
        more = f" ('claimcheck show {run.name}' lists them)" if len(run.measurements) > _SHOWN_FIGURES else ""
        held = count_queries(run.queries) if run.queries else count(len(run.measurements), "recorded figure") + more
        text.add(f"wrote {run.path}: {held}" + (f", labelled by {listing(run.labels)}" if run.labels else ""))
    text.note(note for run in runs for note in run.notes)


def _understood_text(text: Text, files: Sequence[Understood]) -> None:
    for file in files:
        if file.format == SUMMARY:
            text.add(f"{file.file}: a summary of {count(file.records, 'figure')}, with no per-query scores")
            continue
        ids = f"ids from {' + '.join(file.ids)}" if file.ids else "ids by position"
        text.add(f"{file.file}: {file.format}, {count(file.records, 'record')}, {ids}")
        by_reason = defaultdict(list)
        for column, reason in file.left_out.items():
            by_reason[reason].append(column)
        for reason, columns in by_reason.items():
            remedy = "; --label keeps one" if reason == "text" else ""
            text.add(f"  left out: {listing(columns, 12)} ({reason}{remedy})")


def imported_text(text: Text, result: Imported) -> None:
    _understood_text(text, result.files)
    _saved(text, result.runs)
    text.note(result.notes)


def _rot(text: Text, unresolved: Mapping[str, Sequence[str]], dropped: Sequence[str]) -> None:
    rows = [
        ["unresolved", query, f"not in --docs, and left out of the judgments: {', '.join(ids)}"]
        for query, ids in unresolved.items()
    ]
    rows += [["dropped", query, "no relevant document is left"] for query in dropped]
    text.gap()
    text.add(*aligned(rows))


def scored_text(text: Text, result: Scored) -> None:
    _rot(text, result.unresolved, result.dropped)
    _saved(text, [result.run])
    text.note(result.notes)


def benched_text(text: Text, result: Benched) -> None:
    from claimcheck.render.comparisons import comparison_text, estimates_text

    estimates_text(text, result.summary)
    text.gap()
    text.table(
        ["latency (ms)", "p50", "p95", "p99"],
        [[row, *map(figure, times.values())] for row, times in result.latency.items()],
        (1, 2, 3),
    )
    for comparison in result.comparisons:
        comparison_text(text, comparison)
    _rot(text, result.unresolved, result.dropped)
    text.gap()
    text.remarks(Remark(["error", one.row, one.query, f"no score: {one.reason}"]) for one in result.failed)
    text.gap()
    counts = {"dropped": len(result.dropped), "failed": len(result.failed)}
    text.add(
        f"wrote {result.run.path}: "
        + ", ".join([count_queries(result.run.queries), *(f"{n:,} {what}" for what, n in counts.items() if n)])
    )
    text.note((*result.notes, *result.run.notes))


def fixture_text(text: Text, result: MadeFixture) -> None:
    text.add(
        f"wrote {', '.join(result.files)}: {count_queries(result.queries)} over {count(result.documents, 'document')}"
    )
    text.note(result.notes, "warning")


def pinned_text(text: Text, result: Pinned) -> None:
    rows = [
        [
            "pinned" if not one.previous else "unchanged" if one.previous == one.sha256 else "changed",
            one.run,
            one.sha256,
        ]
        for one in result.pins
    ]
    text.add(*aligned(rows + [["removed", name, "no claim uses it"] for name in result.removed]))
    text.add("", f"{result.file} pins {count(len(result.pins), 'run')}")
