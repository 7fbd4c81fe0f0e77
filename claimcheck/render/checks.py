"""A verification as text, and as annotations for GitHub."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Protocol, TypeVar

from claimcheck.claims.results import ERROR, FAIL, OK, Check, Counts, Place, Unlisted, Verification
from claimcheck.errors import count, shorten
from claimcheck.io.folders import exists
from claimcheck.render.text import Remark, Text, figure, inert, probability

STATUS_WORDS = {OK: "ok", FAIL: "FAIL", ERROR: "error"}
_NOT_OF_CLAIMS = ("pin", "data", "post", "stale")
_SENTENCE_WIDTH, _WIDEST_FORMULA = 120, 20
NEXT_STEP = "to check the numbers that are left, have your coding agent run 'claimcheck skill' and write their claims"


class Placed(Protocol):
    @property
    def post(self) -> str | None: ...

    @property
    def line(self) -> int | None: ...


def place_of(found: Placed) -> str:
    if found.post is None:
        return found.claim if isinstance(found, Check) else ""
    return f"{found.post}:{found.line}" if found.line else found.post


def computed_text(check: Check) -> str:
    if isinstance(check.computed, str):
        return check.computed
    if isinstance(check.computed, int):
        return f"{check.computed:,}"
    return probability(check.computed) if check.statistic == "p" else figure(check.computed)


def outcome_of(check: Check) -> str:
    """What was found, then in brackets the figure, its n and whatever the claim sets away from the default."""
    if check.status == ERROR or check.metric is None:
        return check.detail
    is_verdict = check.statistic == "verdict" or check.published == "true"
    facts = [] if is_verdict else [computed_text(check)]
    facts += [check.detail] if check.status == OK and check.detail else []
    facts += [f"n={check.n:,}"] if check.n is not None and check.statistic != "n" else []
    facts += [*check.settings, *([check.basis] if check.basis != "recomputed" else [])]
    shown = check.places[0].text if check.places else check.published
    return f"{shown if check.status == OK else check.detail}  ({', '.join(facts)})"


def query_lines(check: Check) -> list[str]:
    files = [f"from: {', '.join(check.files)}"] if check.files else []
    return [f"query: {' '.join(check.query.split())}", *files] if check.query else []


def _other_faults(check: Check) -> list[Place]:
    """The places that are not ok, but for the one that the check itself speaks of."""
    wrong = [one for one in check.places if one.status != OK and one.detail]
    if check.status == ERROR:
        return [one for one in wrong if one.detail != check.detail]
    return [one for one in wrong if (one.post, one.line, one.column) != (check.post, check.line, check.column)]


def _is_formula(check: Check) -> bool:
    return bool(re.search(r"\s[-+*/]|[-+*/]\s|^(?:mean|min|max|abs)\(|\w[+*/][\w(]", check.metric or ""))


def _problem(check: Check) -> str:
    """With its file, its line and its claim, each once."""
    file, _, rest = check.detail.partition(": ")
    has_claim = check.status != ERROR or check.statistic in _NOT_OF_CLAIMS or f"'{check.claim}'" in check.detail
    claim = "" if has_claim or check.claim.startswith("claims[") else f"claim '{check.claim}': "
    if check.line and not check.post:
        return f"{file}:{check.line}: {claim}{rest}"
    return (f"{place_of(check)}: " if check.line else "") + claim + check.detail


def _reason(check: Check) -> object:
    """Wrong numbers on different lines are each to be mended, even if they are wrong alike."""
    return id(check) if check.status == OK else (check.claim, check.detail, check.status == FAIL and check.line)


def check_lines(text: Text, checks: Sequence[Check], extras: Sequence[Sequence[str]] = ()) -> None:
    """A line for each check. Checks that went wrong for one reason share a line."""
    remarks, shown = [], set[tuple[str, str | None]]()
    paired = zip(checks, extras or [()] * len(checks), strict=True)
    for _, group in groupby(paired, key=lambda one: _reason(one[0])):
        same = list(group)
        check, extra = same[0][0], same[-1][1]
        status, more = STATUS_WORDS[check.status], (f"  ({len(same)} checks)" if len(same) > 1 else "")
        is_long = len(check.metric or "") > _WIDEST_FORMULA and not check.query and _is_formula(check)
        if check.status == ERROR or check.metric is None:
            cells = [status, _problem(check) + more]
        else:
            what, statistic = "formula" if is_long else check.metric, "" if more else check.statistic or ""
            outcome = check.detail + more if more else outcome_of(check)
            cells = [status, place_of(check), what, " → ".join(check.runs), statistic, outcome]
        others = [f"also at {place_of(one)}: {one.detail}" for one in _other_faults(check)]
        # The cells of a table share their queries, each of which is shown once, and again with what is wrong.
        is_new = check.query and (check.status != OK or (check.claim, check.query) not in shown)
        shown.add((check.claim, check.query))
        formula = [f"formula: {check.metric}"] * (is_long and check.status != ERROR)
        context = context_line(check.context) if check.status == FAIL and not more else []
        query = query_lines(check) if is_new else []
        remarks.append(Remark(cells, [*context, *others[:10], *check.hints, *formula, *query, *extra]))
    text.remarks(remarks)
    _warnings(text, checks)


def _warnings(text: Text, checks: Sequence[Check]) -> None:
    warnings = (f"{place_of(check)}: {check.metric}: {warning}" for check in checks for warning in check.warnings)
    text.note(warnings, "warning")


def tally(counts: Counts) -> str:
    parts = [f"{counts.ok:,} ok", f"{counts.fail:,} FAIL", *([count(counts.error, "error")] if counts.error else [])]
    parts += [f"{counts.not_covered:,} not covered", f"{counts.unlisted:,} unlisted"]
    line = ", ".join(parts + ([f"{count(counts.unread, 'post')} unread"] if counts.unread else []))
    if counts.recomputed == counts.ok:
        return line
    bases = f"{counts.recomputed:,} recomputed, " + (f"{counts.queried:,} queried, " if counts.queried else "")
    bases += f"{counts.recorded:,} recorded, {counts.consistent:,} only consistent"
    return f"{line}; of the ok, {bases}"


def _unlisted_text(number: Place) -> str:
    text = number.text + (f"  ({number.note})" if number.note else "")
    if not isinstance(number, Unlisted) or not number.sentence:
        return text
    if number.cell:
        return f"{text}  row '{number.cell['row']}', column '{number.cell['column']}'"
    start = max(0, (number.offset or 0) - _SENTENCE_WIDTH * 2 // 3) if len(number.sentence) > _SENTENCE_WIDTH else 0
    return f'{text}  "{"…" * bool(start)}{shorten(number.sentence[start:], _SENTENCE_WIDTH)}"'


def verification_text(text: Text, result: Verification, verbose: bool = False, quiet: bool = False) -> None:
    fine, failed, errors = ([one for one in result.checks if one.status == own] for own in (OK, FAIL, ERROR))
    failed = in_order(failed)
    check_lines(text, [*([] if quiet else fine), *(one for one in failed if not one.slip), *errors])
    if slips := [one for one in failed if one.slip]:
        text.gap()
        text.add(f"{SLIPS}:")
        check_lines(text, slips)
    _warnings(text, result.checks if quiet else ())
    rows = []
    for entry in () if quiet else result.not_covered:
        where = place_of(entry.places[0]) if entry.places else entry.post or ""
        numbers = f" ({len(entry.places)} numbers)" if len(entry.places) > 1 else ""
        rows.append(["not covered", where, f"{shorten(entry.what, 80)}{numbers}: {entry.reason}".removeprefix(": ")])
    rows += [["unlisted", place_of(one), _unlisted_text(one)] for one in result.unlisted]
    broken = {check.post for check in result.checks if check.statistic == "post"}
    rows += [
        ["unread", post, "check its text with --post FILE or --fetch-posts"]
        for post in result.unread
        if post not in broken
    ]
    rows += [["set aside", place_of(one), f"{one.text}  ({one.note})"] for one in result.set_aside] if verbose else []
    text.gap()
    text.remarks(map(Remark, rows))
    text.gap()
    text.add(tally(result.counts))
    text.note(result.warnings, "warning")
    if result.strict and result.counts.unlisted:
        text.note(["under strict, an unlisted number exits 2: claim it, or put it under notCovered"])
    if result.strict and result.counts.unread:
        text.note(["under strict, an unread post exits 2"])


def github_text(text: Text, result: Verification) -> None:
    """Workflow commands, which GitHub shows on the lines of a pull request."""

    def annotate(level: str, post: str | None, line: int | None, message: str) -> None:
        inside = posixpath.normpath(posixpath.join(posixpath.dirname(result.file), post or ""))
        file = result.file if not post else inside if exists(inside) else post
        escaped = inert(file).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
        body = "%0A".join(inert(one).replace("%", "%25") for one in message.split("\0"))
        text.add(f"::{level} file={escaped}{f',line={line}' if line else ''},title=claimcheck::{body}")

    for check in result.checks:
        if check.status != OK:
            lines = [f"{check.claim}: {outcome_of(check)}", *check.hints, *query_lines(check)]
            annotate("error", check.post, check.line, "\0".join(map(inert, lines)))
            for place in _other_faults(check):
                annotate("error", place.post, place.line, inert(f"{check.claim}: {place.detail}"))
        for warning in check.warnings:
            annotate("warning", check.post, check.line, inert(warning))
    level = "error" if result.strict else "warning"
    for place in result.unlisted:
        annotate(level, place.post, place.line, inert(f"{place.text} is unlisted: no claim checks it"))
    for post in result.unread:
        annotate(level, None, None, inert(f"{post} was not read"))
    for warning in result.warnings:
        annotate("warning", None, None, inert(warning))
    text.add(tally(result.counts))


# How a finding is told, for the terminal, Markdown and the page alike.

SLIPS = "Slips of the last digit, which rounding twice or cutting off explains"
# What each key of a claim is called. One that is not here is a score, and goes by its metric alone.
_QUANTITIES = {
    "n": "the number of queries",
    "share": "the share of queries",
    "sum": "the total",
    "sd": "the standard deviation",
    "se": "the standard error",
    "margin": "the interval's half-width",
    "low": "the interval's lower end",
    "high": "the interval's upper end",
    "level": "the interval's level",
    "p": "the p-value",
    "diff": "the difference",
    "drop": "the drop",
    "relative": "the relative change",
    "relativeDrop": "the relative drop",
    "ratio": "the ratio",
    "speedup": "the speed-up",
    "wins": "the number of wins",
    "losses": "the number of losses",
    "ties": "the number of ties",
    "rank": "the rank",
    "verdict": "the verdict",
    "bold": "the bold mark",
}


class Sized(Protocol):
    @property
    def slip(self) -> bool: ...

    @property
    def off_by(self) -> float | None: ...


T = TypeVar("T", bound=Sized)


def in_order(findings: Sequence[T]) -> list[T]:
    """The large errors first, and the slips last. What has no size, such as a false verdict, counts as large."""
    return sorted(findings, key=lambda one: (one.slip, -(1 if one.off_by is None else min(1, one.off_by))))


def under_headings(findings: Sequence[T]) -> Iterator[tuple[str | None, T]]:
    """Each finding in order, the first slip with their heading."""
    ordered = in_order(findings)
    first = next((one for one in ordered if one.slip), None)
    return ((SLIPS if one is first else None, one) for one in ordered)


def quantity_of(check: Check) -> str:
    """Which quantity a check is of, and whose."""
    key = check.statistic or ""
    if not check.runs or check.query:
        return str(check.metric)
    whose = check.runs[key == "b"] if key in ("a", "b") else " against ".join(reversed(check.runs))
    if key == "n":
        return f"{_QUANTITIES[key]} of {' and '.join(check.runs)}"
    return f"{_QUANTITIES[key]} of {whose} on {check.metric}" if key in _QUANTITIES else f"{check.metric} of {whose}"


def context_line(context: str | None) -> list[str]:
    return [f"in {context}"] if context else []
