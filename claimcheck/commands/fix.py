"""`fix`: bring the digits in posts and claims up to date with the runs. Words, bounds, verdicts and pins stay."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from attrs import frozen

from claimcheck.claims.checking import Finding
from claimcheck.claims.claim import Claim
from claimcheck.claims.editing import Editable, editing
from claimcheck.claims.explaining import Cause
from claimcheck.claims.fixes import Failing, objections, respelled
from claimcheck.claims.parsing import parse_claims
from claimcheck.claims.project import Project
from claimcheck.claims.results import ERROR, FAIL, OK, Check
from claimcheck.claims.verification import Examination, examine, require_claims
from claimcheck.core.rows import Record, Result, as_record
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.io.files import PathLike, write_files
from claimcheck.io.jsontext import Steps, apply_edits, removal, value_spans
from claimcheck.posts.loading import OpenPost, parse_post
from claimcheck.posts.post import File


@frozen
class FileEdit:
    file: str
    numbers: int
    diff: str


@frozen
class NeedsAuthor:
    claim: str
    post: str | None
    line: int | None
    reason: str
    column: int | None = None
    status: str = FAIL
    # False where the claim is only a guess of `draft`'s, which `accept` confirms.
    confirmed: bool = True


@frozen(repr=False)
class Fixed(Result):
    edits: tuple[FileEdit, ...]
    needs_author: tuple[NeedsAuthor, ...]
    # What `verify` finds wrong after the edits, apart from the claims that need their author.
    remaining: tuple[Check, ...]
    # Where a number that is changed fits another run, row, metric or group, so that the claim may be what is wrong.
    warnings: tuple[str, ...]
    written: bool
    exit_code: int

    def records(self) -> list[Record]:
        """A row for each file that is edited."""
        return [as_record(one) for one in self.edits]


def fix(
    where: PathLike = ".",
    *,
    write: bool = False,
    accept: str | Iterable[str] = (),
    runs: PathLike | None = None,
    root: PathLike | None = None,
) -> Fixed:
    """The edits that make each checked number what the runs give, at its own precision; with `write`, make them.

    `accept` has the ids of unconfirmed claims that do name the run and metric that the post means.

    Example:
        for edit in claimcheck.fix().edits:
            print(edit.diff)
    """
    with editing(where, {"runs": runs, "root": root}, writes=write) as file:
        accepted = _known_ids(file.project, [accept] if isinstance(accept, str) else list(accept))
        before = examine(require_claims(file.project))
        by_claim = _by_claim(before)
        failing = {claim: own for claim, own in by_claim.items() if any(map(_is_wrong, own))}
        unconfirmed = _unconfirmed(failing, accepted)
        left = objections(failing, before, unconfirmed)
        changed = [one for claim, own in failing.items() if claim not in left for one in own]
        texts, counts = respelled(file, changed)
        data = _encoded_posts(file.project, texts)
        after = _examined_again(file, texts.get("", file.text), data) if texts else before
        if (confirmed := _confirmed(texts.get("", file.text), after, accepted)) != file.text:
            texts[""] = confirmed
        if write:
            claims = {file.path: file.encoded(texts[""])} if "" in texts else {}
            write_files({file.folder.locate(name): content for name, content in data.items()} | claims)
    edits = tuple(_edit(file, name, text, counts.get(name, 0)) for name, text in texts.items())
    remaining = _remaining(after, left)
    exit_code = 1 if left or (counts and not write) else _exit_code(remaining)
    needs_author = tuple(
        _needs_author(claim, why, by_claim[claim], why == unconfirmed.get(claim)) for claim, why in left.items()
    )
    return Fixed(edits, needs_author, remaining, _warnings(changed), write and bool(edits), exit_code)


def _encoded_posts(project: Project, texts: dict[str, str]) -> dict[str, bytes]:
    try:
        return {name: texts[name].encode(one.encoding) for name, one in _files(project).items() if name in texts}
    except UnicodeEncodeError as error:
        raise ClaimcheckError(f"a post's encoding has no {error.object[error.start]!a}; save it as UTF-8") from None


def _edit(file: Editable, name: str, text: str, numbers: int) -> FileEdit:
    """Of a post's file, or under "" of the claims file."""
    shown = file.folder.shown(name) if name else file.project.claims.name
    old = _files(file.project)[name].source if name else file.text
    return FileEdit(shown, numbers, _unified(old, text, shown))


def _remaining(after: Examination, left: Iterable[Claim]) -> tuple[Check, ...]:
    keys = set(map(_key, left))
    others = (one.check for one in after.findings if not (one.claim and _key(one.claim) in keys))
    return tuple(check for check in others if check.status != OK)


def _exit_code(remaining: Sequence[Check]) -> int:
    """A pin that is out of date is to be expected after a rerun."""
    statuses = {check.status for check in remaining if check.statistic != "pin" or check.status == ERROR}
    return 1 if FAIL in statuses else 2 if statuses else 0


def _known_ids(project: Project, given: list[str]) -> list[str]:
    ids = dict.fromkeys(claim.id for claim in project.claims.claims)
    for one in given:
        if one not in ids:
            raise ClaimcheckError(f"{project.claims.name}: there is no claim '{one}' to accept; {suggest(one, ids)}")
    return given


def _is_wrong(finding: Finding) -> bool:
    return finding.check.status == FAIL and finding.check.statistic != "bold"


def _by_claim(examination: Examination) -> dict[Claim, list[Finding]]:
    by_claim: dict[Claim, list[Finding]] = defaultdict(list)
    for finding in examination.findings:
        if finding.claim:
            by_claim[finding.claim].append(finding)
    return by_claim


def _unconfirmed(failing: Failing, accepted: Collection[str]) -> dict[Claim, str]:
    """Each claim that has never passed, and so may be what is wrong."""
    return {
        claim: f"it has never passed, and may misread the post: {wrong.check.detail}"
        + "".join(f" ({hint.text})" for hint in wrong.hints[:1])
        for claim, own in failing.items()
        if not claim.confirmed and claim.id not in accepted
        for wrong in filter(_is_wrong, own[::-1])
        if not _is_slip(wrong)
    }


def _is_slip(finding: Finding) -> bool:
    """Whether the number is that very figure, misprinted in a known way. Two digits may be so by luck."""
    printed = {one.number.text for _, one in finding.sightings if one and one.status == FAIL}
    causes = {hint.cause for hint in finding.hints}
    if len(printed) != 1 or finding.check.query or not causes or not causes <= {Cause.UNIT, Cause.ROUNDING}:
        return False
    return Cause.UNIT in causes or len(re.sub(r"\D", "", min(printed)).lstrip("0")) > 2


def _confirmed(text: str, after: Examination, accepted: Collection[str]) -> str:
    """The claims file without `"confirmed": false` on each claim, row and column that passes or is accepted."""
    claims = after.project.claims
    malformed = {one.index for one in claims.claims if not isinstance(one, Claim)}
    marks, still_open = set[Steps](), set[Steps]()
    for finding in after.findings:
        if (claim := finding.claim) and not claim.confirmed and finding.check.statistic != "bold":
            lines = [("table", "rows", claim.cell.row), ("table", "columns", claim.cell.column)] if claim.cell else []
            own: set[Steps] = {("claims", claim.index, *line, "confirmed") for line in ((), *lines)}
            is_open = claim.id not in accepted and (finding.check.status != OK or claim.index in malformed)
            (still_open if is_open else marks).update(own)
    spans = value_spans(text) if marks else {}
    settled = (spans[path] for path in marks - still_open if path in spans)
    return apply_edits(text, [removal(text, span) for span in settled if text[slice(*span)] == "false"])


def _needs_author(claim: Claim, reason: str, own: Sequence[Finding], is_guess: bool) -> NeedsAuthor:
    check = next(filter(_is_wrong, own), own[0]).check
    return NeedsAuthor(claim.id, check.post, check.line, reason, check.column, check.status, not is_guess)


def _warnings(changed: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(
        f"claim '{one.check.claim}': {hint.text}; check that the claim names the right one"
        for one in changed
        for hint in one.hints
        if hint.cause in (Cause.OTHER_SCORES, Cause.SWAPPED)
    )


def _files(project: Project) -> dict[str, File]:
    return {file.name: file for one in project.posts.values() if isinstance(one, OpenPost) for file in one.post.files}


def _key(claim: Claim) -> tuple[object, ...]:
    return (claim.index, claim.cell.row, claim.cell.column) if claim.cell else (claim.index,)


def _examined_again(file: Editable, text: str, posts: dict[str, bytes]) -> Examination:
    claims = parse_claims(text.lstrip("\ufeff"), file.project.claims.name)
    project = file.project.with_claims(claims)

    def read(name: str) -> bytes:
        return posts[name] if name in posts else project.read_post(name)

    renewed: dict[object, OpenPost] = {
        one: OpenPost(parse_post(read(one.post.name), one.post.name, claims.decimal, read))
        for one in set(project.posts.values())
        if isinstance(one, OpenPost) and any(file.name in posts for file in one.post.files)
    }
    project.posts = {name: renewed.get(one, one) for name, one in project.posts.items()}
    return examine(project)


def _unified(old: str, new: str, name: str) -> str:
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}", n=1)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
