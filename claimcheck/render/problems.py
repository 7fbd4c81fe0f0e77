"""The checks that are not ok, as one problem for each cause."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from claimcheck.claims.checking import Finding
from claimcheck.claims.model import Claim
from claimcheck.claims.results import ERROR, OK, Check
from claimcheck.claims.verification import Examination
from claimcheck.errors import count, shorten
from claimcheck.render.findings import in_order, quantity_of
from claimcheck.render.view import Mark, MarkedProblem
from claimcheck.runs.catalog import split_reference

_GONE, _UNCHECKABLE, _RUN, _ROW, _FIGURE = range(5)
_RUN_FAULTS = {
    "pin": "changed after the author locked it",
    "means": "holds averages that its scores lack",
    "stale": "was saved from files that have changed since",
}


def plain_detail(examination: Examination, claim: Claim | None, detail: str) -> str:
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
        detail = plain_detail(examination, claim, check.detail)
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
    detail = plain_detail(examination, claim, check.detail)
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


def problems_of(examination: Examination, marks: Mapping[int, Sequence[Mark]]) -> list[MarkedProblem]:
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
