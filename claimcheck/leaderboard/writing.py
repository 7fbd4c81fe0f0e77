"""A table into its post and its claims into the claims file: both, and only if the claims hold, or neither."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from claimcheck.claims.editing import Editable
from claimcheck.claims.model import Claim
from claimcheck.claims.parsing import parse_claims
from claimcheck.claims.project import Project
from claimcheck.claims.results import OK, Verification
from claimcheck.claims.verification import examine
from claimcheck.errors import ClaimcheckError, count, listing
from claimcheck.io.jsonedit import replace_items
from claimcheck.io.reading import PathLike
from claimcheck.io.writing import write_files
from claimcheck.leaderboard.claiming import Entry, SheetClaims, is_part
from claimcheck.leaderboard.layout import Sheet, lay_out
from claimcheck.leaderboard.markup import LONGEST_FLOAT, Latex, as_label
from claimcheck.leaderboard.placing import find_spot, markup_of, placed
from claimcheck.leaderboard.ranking import Standings
from claimcheck.posts.opened import OpenPost
from claimcheck.posts.tables import label_unit
from claimcheck.runs.sampling import other_scoring


@frozen
class Written:
    """Where `table` put its table. `checks` counts the numbers and verdicts in it that are claimed."""

    post: str
    line: int
    name: str
    renewed: bool
    claims: str
    checks: int


def write_into(
    file: Editable, post: PathLike, ranking: Standings, digits: int | None, name: str | None, notes: list[str]
) -> Written:
    project = file.project
    real = Path(os.path.relpath(os.path.realpath(post), os.path.realpath(file.folder.path))).as_posix()
    post_name = project.known_as(real)
    markup = markup_of(os.fspath(post))
    if not isinstance(opened := project.post(post_name), OpenPost):
        raise opened or ClaimcheckError(f"{post}: only a post on disk can be changed; name a file")
    first, *others = ranking.question.systems.values()
    if unlike := next((one for one in others if other_scoring(first, one)), None):
        raise ClaimcheckError(
            f"'{first.name}' and '{unlike.name}' were scored against different judgments, "
            "so their order cannot be claimed; score both alike"
        )
    sheet, own_name = lay_out(ranking, digits, project.claims.decimal, name), name or ranking.question.subject
    table_id = f"{post_name}: {own_name}"
    spot = find_spot(opened.post, markup, own_name, any(is_part(one.id, table_id) for one in project.claims.claims))
    if spot.is_renewal and not name:
        _check_same_systems(project, table_id, ranking, own_name)
    source, line = placed(spot, markup, own_name, markup.lines(sheet))
    data = _encoded(source, spot.file.encoding, spot.file.name)

    def read(path: str) -> bytes:
        return data if path == spot.file.name else project.read_post(path)

    renewed = OpenPost(read(post_name), post_name, project.claims.decimal, read)
    claimer = SheetClaims(ranking, sheet, markup, post_name, table_id)
    if uncovered := list(claimer.uncovered()):
        notes.append(f"{count(len(uncovered), 'rank')} not covered: the scores are rounded too far to tell the order")
    text = _with_entries(file.text, table_id, list(claimer.entries()), uncovered)
    result = _verified(project, text, post_name, renewed)
    own = [one for one in result.checks if is_part(one.claim, table_id)]
    if wrong := [one for one in own if one.status != OK]:
        raise ClaimcheckError(
            *dict.fromkeys(f"{post_name}: the table would not verify: {one.detail}" for one in wrong[:2]),
            f"nothing was written; {_remedy(sheet)}",
        )
    write_files({file.folder.locate(spot.file.name): data, file.path: file.encoded(text)})
    notes += _what_is_left(result, post_name, os.fspath(post))
    if isinstance(markup, Latex) and len(sheet.lines) > LONGEST_FLOAT and "{longtable}" not in opened.post.source:
        notes.append("the table is too long for one page, and needs \\usepackage{longtable}")
    shown = file.folder.shown(spot.file.name)
    return Written(shown, line, own_name, spot.is_renewal, project.claims.name, len(own))


def _remedy(sheet: Sheet) -> str:
    for name in (name for line in sheet.lines for name in line.names):
        if unit := label_unit(as_label(name)[0])[1]:
            return f"'{name}' reads as if its row were in {unit}, so give it another name"
    return "if the post has another table with this title, tell them apart with --name"


def _check_same_systems(project: Project, table_id: str, ranking: Standings, name: str) -> None:
    """A table of quite other runs may be meant as a second one."""
    old = {run for claim in project.claims.good if is_part(claim.id, table_id) for run in claim.references}
    if old and old.isdisjoint(one.name for one in ranking.question.systems.values()) and old <= _present(project, old):
        raise ClaimcheckError(
            f"the post's table '{name}' is of other runs ({listing(sorted(old), 4)}); "
            "add this one beside it with --name NAME, or remove that one first"
        )


def _present(project: Project, references: set[str]) -> set[str]:
    return {one for one in references if one.partition(":")[0] in project.catalog.names()}


def _encoded(source: str, encoding: str, name: str) -> bytes:
    try:
        return source.encode(encoding)
    except UnicodeEncodeError as error:
        raise ClaimcheckError(
            f"{name}: its encoding, {encoding}, has no '{error.object[error.start]}'; save the post as UTF-8"
        ) from None


def _with_entries(text: str, table_id: str, claims: Sequence[Entry], uncovered: Sequence[Entry]) -> str:
    document = json.loads(text.lstrip("\ufeff"))
    for key, entries in (("claims", claims), ("notCovered", uncovered)):
        listed: list[Any] = document.get(key, [])
        old = [at for at, one in enumerate(listed) if isinstance(one, dict) and is_part(one.get("id"), table_id)]
        text = replace_items(text, key, old, entries)
    return text


def _verified(project: Project, text: str, post_name: str, post: OpenPost) -> Verification:
    """The verification of this one post, as it would be."""
    claims = parse_claims(text.lstrip("\ufeff"), project.claims.name)
    families = {one.family for one in claims.good if post_name in one.post} - {None}
    kept = [
        one for one in claims.claims if post_name in one.post or (isinstance(one, Claim) and one.family in families)
    ]
    after = project.with_claims(evolve(claims, claims=tuple(kept), listed_posts=()))
    after.posts = {**after.posts, post_name: post}
    return examine(after).result


def _what_is_left(result: Verification, post_name: str, typed: str) -> list[str]:
    """What else keeps the post from a strict pass."""
    wrong = [one for one in result.checks if one.status != OK]
    pins = [one.claim for one in wrong if one.statistic == "pin"]
    notes = [f"changed since they were pinned: {listing(pins)}; if that is meant, run 'claimcheck pin'"] if pins else []
    if others := len(wrong) - len(pins):
        notes.append(f"outside this table, {count(others, 'check')} of {typed} did not pass; see 'claimcheck verify'")
    if unlisted := [one for one in result.unlisted if one.post == post_name]:
        notes.append(f"{typed} has {count(len(unlisted), 'unlisted number')}; see 'claimcheck draft {typed}'")
    return notes
