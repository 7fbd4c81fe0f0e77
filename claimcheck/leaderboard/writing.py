"""A table into its post and its claims into the claims file: both, and only if the claims hold, or neither."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from attrs import evolve, fields, frozen

from claimcheck.claims.claim import Claim
from claimcheck.claims.editing import Editable
from claimcheck.claims.parsing import parse_claims
from claimcheck.claims.project import Project
from claimcheck.claims.quoting import Entry
from claimcheck.claims.results import OK, Verification
from claimcheck.claims.tabling import ClaimedCell, arranged, placed_at
from claimcheck.claims.verification import examine
from claimcheck.core.samples import Reading
from claimcheck.errors import ClaimcheckError, count, listing
from claimcheck.io.files import PathLike, write_files
from claimcheck.io.jsontext import replace_items
from claimcheck.leaderboard.layout import (
    LONGEST_FLOAT,
    Latex,
    Markdown,
    Markup,
    Mdx,
    PrintedCell,
    PrintedColumn,
    PrintedRow,
    Role,
    Sheet,
    as_label,
    lay_out,
)
from claimcheck.leaderboard.ranking import BEST, Contest, Standings
from claimcheck.posts.loading import OpenPost, parse_post
from claimcheck.posts.post import File, Post
from claimcheck.posts.tables import label_unit
from claimcheck.runs.sampling import other_scoring

# Where a table goes in a post: between two comments that name it, so that it is found again.

_START, _END = "claimcheck table", "end of claimcheck table"
_MARKUPS: dict[str, type[Markup]] = {"mdx": Mdx} | dict.fromkeys(["tex", "ltx", "latex"], Latex)
_MARKUPS |= dict.fromkeys(["md", "markdown", "mkd", "qmd", "rmd"], Markdown)
_BACK_MATTER = (
    r"(?m)^[ \t]*\\(?:appendix\b|bibliography|printbibliography|begin ?\{thebibliography\})"
    r"|^[^%\n]*?(\\end ?\{document\})"
)


def _markup_of(post: str) -> Markup:
    if (markup := _MARKUPS.get(post.rpartition(".")[2].lower())) is None:
        raise ClaimcheckError(f"{post}: a table can be put into Markdown (.md, .mdx) or LaTeX (.tex); name such a post")
    return markup()


@frozen
class Stretch:
    """The stretch of a file that the table takes, with its comments."""

    file: File
    start: int
    end: int
    is_renewal: bool = False


def _comments(post: Post, markup: Markup) -> Iterator[tuple[File, re.Match[str]]]:
    opening, closing = (re.escape(one.strip()) for one in markup.comment)
    pattern = rf"(?m)(?:^|(?<=\ufeff))[ \t]*{opening} *({_END}|{_START}(?:: [^\r\n]*?)?) *{closing}[ \t]*(?=\r?$)"
    code = [(one.offsets[0], one.offsets[-1]) for one in post.blocks if one.tag == "pre" and one.offsets]
    for file in post.files:
        for found in re.finditer(pattern, file.source):
            if not any(start <= file.start + found.start(1) <= end for start, end in code):
                yield file, found


def _opening(name: str, is_lossy: bool = False) -> str:
    """Nothing in a name may end the comment. Earlier releases put _ for each such character, and so mixed names up."""

    def escaped(found: re.Match[str]) -> str:
        return "_" if is_lossy else "".join(f"%{byte:02X}" for byte in found[0].encode(errors="replace"))

    return f"{_START}: " + re.sub(r"-(?=-)|[^\w@=,.:|+ -]", escaped, " ".join(name.split()))


def _refuse_parts(post: Post, openings: list[str], name: str) -> None:
    """The claims of a table have ids that go on from its name after a slash."""
    for is_lossy, other in product((False, True), openings):
        own, slash = _opening(name, is_lossy), " _ " if is_lossy else " %2F "
        if other.startswith(own + slash) or (other != _START and own.startswith(other + slash)):
            raise ClaimcheckError(
                f"{post.name}: the name '{name}' and that of the table '{unquote(other.partition(': ')[2])}' differ "
                "only after ' / ', which would mix their claims up; give one another name with --name"
            )


def _find_spot(post: Post, markup: Markup, name: str, is_claimed: bool) -> Stretch:
    """The table of this name; or else a comment that asks for a table; or else the end of the text."""
    comments = list(_comments(post, markup))
    _refuse_parts(post, [found[1] for _, found in comments], name)
    opening = _opening(name, is_lossy=is_claimed and all(found[1] != _opening(name) for _, found in comments))
    own = [at for at, (_, found) in enumerate(comments) if found[1] == opening]
    if own:
        (file, start), following = comments[own[-1]], comments[own[-1] + 1 :]
        place = f"{file.name}:{file.line_at(file.start + start.start())}"
        if len(own) > 1:
            raise ClaimcheckError(f"{place}: the table '{name}' is in the post twice; remove one")
        if not following or following[0][0] is not file or following[0][1][1] != _END:
            raise ClaimcheckError(
                f"{place}: this table has lost its last line; put '{_END.join(markup.comment)}' back after it"
            )
        return Stretch(file, start.start(), following[0][1].end(), is_renewal=True)
    if asking := next(((file, found) for file, found in comments if found[1] == _START), None):
        return Stretch(asking[0], *asking[1].span())
    main = post.files[0]
    body = max(0, main.source.find("\\begin{document}"))
    back = re.compile(_BACK_MATTER).search(main.source, body) if isinstance(markup, Latex) else None
    at = max(back.start(), back.start(1)) if back else len(main.source)
    return Stretch(main, at, at)


def placed(spot: Stretch, markup: Markup, name: str, lines: list[str]) -> tuple[str, int]:
    """The file's text with the table in it, and the line where that starts."""
    source = spot.file.source
    newline = "\r\n" if "\r\n" in source else "\n"
    gap = [] if isinstance(markup, Latex) else [""]
    block = newline.join([_opening(name).join(markup.comment), *gap, *lines, *gap, _END.join(markup.comment)])
    before, after = source[: spot.start], source[spot.end :]
    if spot.start == spot.end:
        blank = before[len(before.rstrip()) :].count("\n") if before.strip("\ufeff \t\r\n") else 2
        before, after = before + newline * max(0, 2 - blank), newline * (2 if after else 1) + after
    return before + block + after, before.count("\n") + 1


# The claims of a sheet: those on the cells of each group, and one for the level.

_NOTE = "Written by 'claimcheck table --into', which also renews it."


def is_part(entry_id: object, table_id: str) -> bool:
    return isinstance(entry_id, str) and (entry_id == table_id or entry_id.startswith(f"{table_id} / "))


class SheetClaims:
    def __init__(self, ranking: Standings, sheet: Sheet, markup: Markup, post: str, table_id: str) -> None:
        self._ranking, self._sheet, self._markup, self._post, self._id = ranking, sheet, markup, post, table_id

    def entries(self) -> Iterator[Entry]:
        for group in self._ranking.groups:
            lines = [line for line in self._sheet.lines if line.group == group]
            name = self._id if group is None else f"{self._id} / {self._sheet.by}={group}"
            rows = {self._label(line): {"run": self._run(line.system)} for line in lines}
            for at, (entry, _) in enumerate(arranged(rows, self._cells(group, lines))):
                own = {"id": f"{name} / {at + 1}"} if at else {"id": name, "note": _NOTE}
                yield own | {"post": self._post} | placed_at(entry, None, self._markup.seen(self._sheet.title))
        if self._sheet.level:
            sentence, level = self._sheet.level
            contest = next(one for one in self._ranking.contests if not one.is_recorded)
            yield {
                "id": f"{self._id} / level",
                "post": self._post,
                "run": self._run(contest.top.system),
                **self._selection(contest, self._ranking.question.own_reading),
                "quote": sentence.removesuffix("."),
                "published": {"level": level},
            }

    def uncovered(self) -> Iterator[Entry]:
        """A rank that rounded scores leave open is printed as computed, and counted as not covered."""
        for line in self._sheet.lines:
            if line.cells[0].numbers and not self._is_claimed(line, 0):
                yield {
                    "id": f"{self._id} / rank of {self._label(line)}",
                    "post": self._post,
                    "row": self._label(line),
                    "column": self._markup.seen(self._sheet.columns[0].header),
                    "reason": "the scores are rounded too far to tell this rank from the next",
                }

    def _is_claimed(self, line: PrintedRow, at: int) -> bool:
        cell, column = line.cells[at], self._sheet.columns[at]
        is_open = column.role is Role.RANK and any(
            line.system in one.open_ranks for one in self._ranking.in_group(line.group) if one.metric == column.metric
        )
        return bool(cell.numbers or cell.verdict) and not is_open

    def _run(self, name: str) -> str:
        return self._ranking.question.systems[name].name

    def _label(self, line: PrintedRow) -> str:
        return " / ".join(self._markup.seen(as_label(one)) for one in line.names)

    def _cells(self, group: str | None, lines: list[PrintedRow]) -> Iterator[ClaimedCell]:
        contests = {one.metric: one for one in self._ranking.in_group(group)}
        has_bold = any(cell.is_bold for line in lines for cell in line.cells)
        for line, (at, column) in product(lines, enumerate(self._sheet.columns)):
            cell, contest = line.cells[at], contests.get(column.metric)
            if not contest or line.system not in contest.standings:
                continue
            if self._is_claimed(line, at):
                own, published, is_ranked = self._column(column, contest, cell), _published(cell), has_bold
            elif column.role in (Role.VS_BEST, Role.VS_BASELINE):
                (own, published), is_ranked = self._word(contest, line.system, cell.text), False
            else:
                continue
            yield ClaimedCell(self._label(line), self._markup.seen(column.header), own, published, is_ranked)

    def _word(self, contest: Contest, system: str, word: str) -> tuple[Entry, Entry]:
        """A cell of verdicts that holds another word, such as "best", is claimed as a rank or an n."""
        own = self._selection(contest, self._counting)
        if word == BEST and system not in contest.open_ranks and len(contest.standings) > 1:
            return own | {"among": sorted(map(self._run, contest.standings))}, {"rank": "1", "quote": word}
        return own, {"n": str(contest.standings[system].n), "quote": word}

    @property
    def _counting(self) -> Reading:
        """The table's reading, without what only an interval needs."""
        own = self._ranking.question.reading
        cluster = own.cluster if own.cluster == own.average else None
        return evolve(own, method="normal", level=Reading().level, resamples=Reading().resamples, cluster=cluster)

    def _column(self, column: PrintedColumn, contest: Contest, cell: PrintedCell) -> Entry:
        question, role = self._ranking.question, column.role
        if role in (Role.VS_BEST, Role.VS_BASELINE):
            reference, kind = (contest.top.system, "best") if role is Role.VS_BEST else (question.against, "baseline")
            family = f"{self._id} / {contest.metric} vs {kind}"
            return self._selection(contest, question.test_reading) | {"a": self._run(str(reference)), "family": family}
        own = self._selection(contest, question.change_reading if role is Role.CHANGE else question.own_reading)
        own |= {"a": self._run(str(question.against))} if role is Role.CHANGE else {}
        key = next(iter(cell.numbers))
        if "low" in cell.numbers:
            return own | {"quote": f"{{{key}}} {self._sheet.interval}"}
        own |= {} if key == "value" else {"statistic": key}
        return own | ({"among": sorted(map(self._run, contest.standings))} if role is Role.RANK else {})

    def _selection(self, contest: Contest, reading: Reading) -> Entry:
        """The fields that make a claim read the scores as the table did."""
        reading = self._ranking.reading_in(reading, contest)
        entry: Entry = {"measurement" if contest.is_recorded else "metric": contest.metric}
        for option in fields(Reading):
            if option.name != "same_judgments" and (value := getattr(reading, option.name)) != option.default:
                entry[option.name] = value
        if reading.where:
            entry["where"] = {label: one[0] if len(one) == 1 else list(one) for label, one in reading.where}
        # Unsaid, a score that a rerun loses is an error, and does not leave the mean quietly.
        if reading.missing == "skip" and not contest.has_gaps:
            del entry["missing"]
        return entry | ({} if contest.is_direction_shared else {"better": contest.better})


def _published(cell: PrintedCell) -> object:
    if cell.verdict:
        return {"verdict": cell.verdict, "quote": cell.text}
    return dict(cell.numbers) if len(cell.numbers) > 1 else cell.text


# A table into its post and its claims into the claims file: both, and only if the claims hold, or neither.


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
    markup = _markup_of(os.fspath(post))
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
    spot = _find_spot(opened.post, markup, own_name, any(is_part(one.id, table_id) for one in project.claims.claims))
    if spot.is_renewal and not name:
        _check_same_systems(project, table_id, ranking, own_name)
    source, line = placed(spot, markup, own_name, markup.lines(sheet))
    data = _encoded(source, spot.file.encoding, spot.file.name)

    def read(path: str) -> bytes:
        return data if path == spot.file.name else project.read_post(path)

    renewed = OpenPost(parse_post(read(post_name), post_name, project.claims.decimal, read))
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
