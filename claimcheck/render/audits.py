"""An audit as text: what is wrong, what is doubtful, what holds, and the counts."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from claimcheck.claims.results import OK, Doubt, Lead
from claimcheck.commands.audit import Audit
from claimcheck.errors import count, listing
from claimcheck.importers.source import Understood
from claimcheck.render.checks import NEXT_STEP, context_line, place_of, under_headings
from claimcheck.render.text import Remark, Text, figure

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


def in_order_of_doubt(leads: Sequence[Lead]) -> list[Lead]:
    return sorted(leads, key=lambda one: (not one.warning, not one.is_noise))


def _leads(text: Text, leads: Sequence[Lead], verbose: bool) -> None:
    ranked = in_order_of_doubt(leads)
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
    text.remarks(Remark(["read", one.file, contents_of(one)]) for one in result.files)
    text.gap()


def contents_of(file: Understood) -> str:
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
