"""A claims file together with the runs and posts that it can reach."""

import os
import re
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from attrs import evolve

from claimcheck import limits
from claimcheck.claims.claim import BadClaim, Claim, ClaimsFile, OpenTable
from claimcheck.claims.locating import Absence, find_tables, lines_of, short_label
from claimcheck.claims.parsing import cell_claim, parse_claims, table_claim
from claimcheck.core.estimates import holm
from claimcheck.core.figures import Figures
from claimcheck.core.formulas import RANK, in_digits
from claimcheck.core.samples import Reading
from claimcheck.core.verdicts import Family
from claimcheck.errors import ClaimcheckError, listing, suggest
from claimcheck.io.files import PathLike, decode_exactly, is_url, read_bytes
from claimcheck.io.folders import DiskFolder, Folder, exists, is_pattern
from claimcheck.io.repositories import open_folder
from claimcheck.posts.loading import OpenPost, parse_post
from claimcheck.posts.tables import Cell, Grid
from claimcheck.runs.catalog import RUNS_FOLDER, Catalog, is_path, open_catalog, runs_named_in, split_reference
from claimcheck.runs.run import System
from claimcheck.runs.sampling import take_measurement, take_sample

if TYPE_CHECKING:
    from claimcheck.data.sandbox import Tables

_CACHED_SCORES = 2_000_000


class ProjectOptions(TypedDict, total=False):
    """The keyword arguments that `verify`, `doctor` and `report` share. docs/readers.md describes them."""

    runs: PathLike | None
    root: PathLike | None
    post: PathLike | Mapping[str, PathLike] | None
    fetch_posts: bool


class Project:
    def __init__(self, claims: ClaimsFile, folder: Folder, saved: Catalog, options: ProjectOptions) -> None:
        self._declared, self.folder, self._saved, self._options = claims, folder, saved, options
        self.posts: dict[str, OpenPost | ClaimcheckError | None] = {}
        self.copies = _saved_copies(options.get("post"), claims.posts, folder)
        self._figures: OrderedDict[object, Figures] = OrderedDict()
        self._cached_scores = 0

    def with_claims(self, claims: ClaimsFile) -> "Project":
        """Other claims over the same runs, tables and posts, none of which is read again."""
        other = Project(claims, self.folder, self._saved, self._options)
        other.posts = self.posts if claims.decimal == self._declared.decimal else {}
        if claims.data and claims.data == self._declared.data:
            other.tables = self.tables
        return other

    @cached_property
    def claims(self) -> ClaimsFile:
        """With a claim for each cell of the tables whose numbers are only in their posts."""
        if not self._declared.open_tables:
            return self._declared

        claims = list(self._declared.claims)
        for table in self._declared.open_tables:
            for post in table.post:
                claims += _cell_claims(table, post, opened if isinstance(opened := self.post(post), OpenPost) else None)
        return evolve(self._declared, claims=tuple(sorted(claims, key=lambda one: one.index)), open_tables=())

    @cached_property
    def tables(self) -> "Tables":
        from claimcheck.data.entries import DataFiles
        from claimcheck.data.sandbox import Tables

        return Tables(self._declared.data, DataFiles(self.folder, self._own_files).read, self._saved)

    @cached_property
    def catalog(self) -> Catalog:
        return self.tables.catalog() if self.tracks_files else self._saved

    @property
    def tracks_files(self) -> bool:
        return any(entry.importing is not None for entry in self._declared.data)

    def close(self) -> None:
        """Ends the process that holds the tables. A later query starts another."""
        if "tables" in vars(self):
            self.tables.close()

    def _own_files(self) -> list[str]:
        """The claims file and its posts, with the files that those include."""
        papers = (self.post(name) for name in self._declared.posts if name.lower().endswith("tex"))
        included = [file.name for one in papers if isinstance(one, OpenPost) for file in one.post.files]
        return [self._declared.name.rpartition("/")[2], *self._declared.posts, *included]

    def post(self, name: str) -> OpenPost | ClaimcheckError | None:
        """The post, or why it cannot be read, or None for a URL that was not to be fetched."""
        if name not in self.posts:
            try:
                first = self.known_as(name)
                self.posts[name] = self._open_post(name) if first == name or name in self.copies else self.post(first)
            except ClaimcheckError as error:
                self.posts[name] = error
        return self.posts[name]

    def known_as(self, name: str) -> str:
        """The first name that the claims have for a post, which a symbolic link may give several."""
        return self._first_names.get(self._real(name), name)

    @cached_property
    def _first_names(self) -> dict[str, str]:
        return {self._real(name): name for name in self._declared.posts[::-1]}

    def _real(self, name: str) -> str:
        with suppress(ClaimcheckError):
            return name if is_url(name) else self.folder.real(name)
        return name

    def opened(self, name: str) -> OpenPost:
        if not isinstance(opened := self.post(name), OpenPost):
            raise opened or ClaimcheckError(f"{name}: a post is read from a file; save the page, and name the copy")
        return opened

    def _open_post(self, name: str) -> OpenPost | None:
        if name in self.copies:
            copy = Path(self.copies[name])
            data, beside = read_bytes(copy, os.fspath(self.copies[name]), limits.POST_BYTES), DiskFolder(copy.parent)

            def read(path: str) -> bytes:
                return beside.read(os.path.relpath(path, copy.parent), limits.POST_BYTES)

            return OpenPost(parse_post(data, os.fspath(self.copies[name]), self._declared.decimal, read))
        if is_url(name) and not self._options.get("fetch_posts"):
            return None
        return OpenPost(parse_post(self.read_post(name), name, self._declared.decimal, self.read_post))

    def read_post(self, name: str) -> bytes:
        """The bytes of a post, or of a file that it includes."""
        if not is_url(name):
            return self.folder.read(name, limits.POST_BYTES)
        from claimcheck.io.web import fetch

        return fetch(name, getattr(self.folder, "origin", None), limits.POST_BYTES)

    def systems(self, claim: Claim) -> list[System]:
        if all(one.measurement for one in claim.selections):  # which belongs to the run, whatever rows it has
            runs = [self.catalog.run(split_reference(one)[0]) for one in claim.references]
            return [run.pick(run.default_row or next(iter(run.rows))) for run in runs]
        return [self.catalog.system(reference, claim.row) for reference in claim.references]

    def figures(self, claim: Claim) -> Figures:
        if claim.formula or claim.query:
            raise ClaimcheckError("a formula has no scores of its own; its result is 'value'")
        return self.figures_of(self.systems(claim), claim.about, claim.reading, claim.measurement is not None)

    def figures_of(self, systems: Sequence[System], about: str, reading: Reading, recorded: bool = False) -> Figures:
        key = (*systems, about, reading, recorded)
        if key not in self._figures:
            self._figures[key] = Figures(
                (take_measurement if recorded else take_sample)(systems, about, reading), reading
            )
            self._cached_scores += self._figures[key].n
            while self._cached_scores > _CACHED_SCORES and len(self._figures) > 1:
                self._cached_scores -= self._figures.popitem(last=False)[1].n
        return self._figures[key]

    @cached_property
    def families(self) -> dict[str, dict[object, tuple[float, list[Claim]]]]:
        """Each family's tests, with their p and their claims. A comparison that is claimed twice counts once."""
        families: dict[str, dict[object, tuple[float, list[Claim]]]] = {}
        for claim in self.claims.good:
            if claim.family is not None:
                try:
                    figures = self.figures(claim)
                    reading = evolve(claim.reading, of="diff", level=0.95, complement=False, better=None)
                    key, p = (frozenset(self.systems(claim)), figures.sample.metric, reading), figures.p
                except ClaimcheckError:  # it is reported by itself, and still makes the family larger
                    key, p = (frozenset(), f"{claim.index}", claim.reading), 1.0
                families.setdefault(claim.family, {}).setdefault(key, (p, []))[1].append(claim)
        return families

    @cached_property
    def corrected_p(self) -> dict[Claim, float]:
        """Holm's correction for each claim in a family."""
        return {
            claim: corrected
            for tests in self.families.values()
            for test, corrected in holm({test: p for test, (p, _) in tests.items()}).items()
            for claim in tests[test][1]
        }

    def family_of(self, claim: Claim) -> Family | None:
        if claim.family is None:
            return None
        return Family(claim.family, len(self.families[claim.family]), self.corrected_p[claim])

    def used_runs(self) -> list[str]:
        """The runs that claims name, as they name them, and those that their queries read."""
        names = [split_reference(one)[0] for one in self.claims.references]
        for claim in self.claims.good if any(entry.runs for entry in self.claims.data) else ():
            with suppress(ClaimcheckError):
                names += self.tables.answer(claim.query, claim.bindings).evidence.runs if claim.query else ()
        return list(dict.fromkeys(names))


def _sources_of(copy: PathLike, posts: Sequence[str], folder: Folder) -> list[str]:
    """The posts of which the copy has most of the wording."""

    def phrases(data: bytes, name: str) -> set[tuple[str, str]]:
        blocks = parse_post(data, name).blocks
        return {pair for block in blocks for pair in pairwise(re.findall(r"[^\W\d]+", block.text))}

    shown = phrases(read_bytes(copy, limit=limits.POST_BYTES), os.fspath(copy))
    own = {post: phrases(folder.read(post, limits.POST_BYTES), post) for post in posts}
    return [post for post in posts if 2 * len(own[post] & shown) > len(own[post])]


def _saved_copies(
    given: PathLike | Mapping[str, PathLike] | None, posts: Sequence[str], folder: Folder
) -> Mapping[str, PathLike]:
    if not given:
        return {}
    if not posts:
        raise ClaimcheckError("--post is for a copy of a post that the claims name, and they name none; leave it out")
    if not isinstance(given, Mapping):
        meant: Sequence[str] = [post for post in posts if is_url(post)]
        meant = meant or (len(posts) > 1 and _sources_of(given, posts, folder)) or posts
        if len(meant) > 1:
            raise ClaimcheckError(
                f"the claims name several posts ({listing(meant)}); say which this is, as --post {meant[0]}={given}"
            )
        return {meant[0]: given}
    for post in given.keys() - set(posts):
        raise ClaimcheckError(f"no claim names the post {post}; {suggest(post, posts)}")
    return given


def read_claims_text(folder: Folder, name: str) -> tuple[str, str]:
    if isinstance(folder, DiskFolder) and not exists(folder.path / name):
        raise ClaimcheckError(
            f"{folder.shown(name)}: no such file; name the folder that holds the claims, "
            "or start a claims file with 'claimcheck draft POST --write'"
        )
    return decode_exactly(folder.read(name), folder.shown(name))


def project_in(folder: Folder, claims: ClaimsFile, options: ProjectOptions) -> Project:
    if unknown := options.keys() - ProjectOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    if options.get("runs") is not None:
        return Project(claims, folder, open_catalog(options.get("runs"), folder), options)
    names = [*claims.pins, *(split_reference(one)[0] for one in claims.references)]
    names += [name for table in claims.open_tables for name in runs_named_in(table.entry)]
    names += [split_reference(name)[0] for entry in claims.data for name in entry.runs if not is_pattern(name)]
    named = [name for name in names if not is_path(name) and not name.startswith("@")]
    return Project(claims, folder, Catalog(folder, RUNS_FOLDER, folder, named), options)


def open_project(where: PathLike, options: ProjectOptions) -> Project:
    folder, name = open_folder(where, options.get("root"))
    text = read_claims_text(folder, name)[0].lstrip("\ufeff")
    return project_in(folder, parse_claims(text, folder.shown(name)), options)


# A table's claim that has no `published`, to a claim for each cell that its post fills.


def _cell_claims(table: OpenTable, post: str, opened: OpenPost | None) -> Iterator[Claim | BadClaim]:
    entry: dict[str, Any] = {**table.entry, "post": post}

    def bad(problem: str, line: int | None = None) -> BadClaim:
        return BadClaim(entry["id"], table.index, (post,), (f"claim '{entry['id']}': {problem}",), line)

    if opened is None:
        yield bad(f"its numbers are those of {post}, which was not read; give a copy with --post")
        return
    found = find_tables(opened, table_claim(entry), entry.get("section"))
    if "rows" not in entry["table"] and not isinstance(found, Absence):
        found = [one for one in found if not one[1]] or found
        if found[1:]:
            lines = [opened.post.line_of(grid.first_cell) for grid, _ in found if grid.first_cell]
            problem = f"the tables at lines {listing(lines)} of {post} all have its columns"
            yield bad(f"{problem}; choose one by 'section', 'caption' or 'rows'", lines[0])
            return
        entry["table"] = entry["table"] | {"rows": _every_row(*found[0])}
    whole, rows, columns = table_claim(entry), entry["table"].get("rows", {"": {}}), entry["table"]["columns"]
    claims = [
        claim
        for row in rows
        for column in columns
        for claim in [cell_claim(entry, table.index, whole, row, column, rows[row], None)]
        if isinstance(found, Absence) or _is_filled(opened, found, row, column, claim)
    ]
    yield from claims or [bad("its table has no number in these rows and columns; correct them, or remove the claim")]


def _every_row(grid: Grid, is_turned: bool) -> Mapping[str, Any]:
    lines = {short_label(grid, line): line for line in (grid.columns if is_turned else grid.rows) if line.labels}
    return {label: {"is": label} if label in line.texts else {} for label, line in lines.items()}


def _is_filled(
    opened: OpenPost, found: list[tuple[Grid, bool]], row: str, column: str, claim: Claim | BadClaim
) -> bool:
    """A dash or "n/a" claims nothing. For a verdict or a statement, any word does."""

    def holds_something(cell: Cell) -> bool:
        if isinstance(claim, Claim) and not claim.keys:
            return bool(cell.block.text.strip("-–— "))
        if isinstance(claim, Claim) and claim.keys == (RANK,) and in_digits(cell.block.text).isdecimal():
            return True
        numbers = opened.post.numbers.get(cell.block, ())
        return any(not one.aside or one.printed.text == cell.block.text for one in numbers)

    return any(
        holds_something(grid.cell(first, second))
        for grid, is_turned in found
        for first in lines_of(grid, row, not is_turned)
        for second in lines_of(grid, column, is_turned)
    )
