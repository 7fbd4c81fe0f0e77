"""Finding a run by its name, its path or a prefix of its SHA-256. Each file is read once."""

import os
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from claimcheck.errors import ClaimcheckError, listing, suggest
from claimcheck.io.files import PathLike, decode, is_url, read_bytes
from claimcheck.io.folders import CLAIMS_FILE, DiskFolder, Folder, exists
from claimcheck.io.jsontext import parse_json
from claimcheck.io.repositories import open_folder
from claimcheck.runs.file import parse_run
from claimcheck.runs.run import Run, System

RUNS_FOLDER = "runs"


def split_reference(reference: str) -> tuple[str, str | None]:
    """`NAME:ROW` as its two parts. The colon of a drive letter or a URL does not count."""
    parts = re.fullmatch(
        r"((?:[A-Za-z]:\\|[A-Za-z]:/(?=.*\.json)|https?://[^/]*)?[^:]*)(?::(.*))?", reference, re.DOTALL
    )
    assert parts  # the pattern matches any text
    return parts[1], parts[2]


def is_path(name: str) -> bool:
    return name.lower().endswith(".json") or "/" in name or "\\" in name


class Catalog:
    """The runs in `subfolder` of a folder.

    `project` is where a reference that is a path starts from and must stay. Without one, references come from the
    user, and may name any file. `named` stands in for a listing where a folder has none.
    """

    def __init__(
        self, folder: Folder, subfolder: str, project: Folder | None = None, named: Iterable[str] | None = None
    ) -> None:
        self._folder, self._subfolder, self._project = folder, subfolder, project
        self._named = named
        self._read: dict[str, Run | ClaimcheckError] = {}
        self._names: list[str] | None = None

    @property
    def place(self) -> str:
        return self._folder.shown(self._subfolder)

    def names(self) -> list[str]:
        if self._names is None:
            files = self._folder.names(self._subfolder)
            if files is None:
                self._names = sorted(set(self._named if self._named is not None else self._names_in_claims()))
            else:
                self._names = [file[:-5] for file in files if file.endswith(".json") and not file.startswith(".")]
        return self._names

    def _names_in_claims(self) -> list[str]:
        shown = self._folder.shown(CLAIMS_FILE)
        return runs_named_in(parse_json(decode(self._folder.read(CLAIMS_FILE), shown), shown))

    def readable(self) -> list[Run]:
        runs = []
        for name in self.names():
            with suppress(ClaimcheckError):
                runs.append(self.run(name))
        return runs

    def system(self, reference: str, row: str | None = None) -> System:
        """The row that `NAME:ROW` names, or else `row`, or else the default one."""
        name, own_row = split_reference(reference)
        return self.run(name).pick(row if own_row is None else own_row)

    def run(self, name: str) -> Run:
        if name not in self._read:
            try:
                self._read[name] = self._find(name)
            except ClaimcheckError as error:
                self._read[name] = error
        found = self._read[name]
        if isinstance(found, ClaimcheckError):
            raise ClaimcheckError(*found.problems)
        return found

    def _find(self, name: str) -> Run:
        if name.startswith("@"):
            return self._by_prefix(name[1:].lower())
        if is_path(name):
            return self._by_path(name)
        if self._folder.names(self._subfolder) is not None and name not in self.names():
            remedy = suggest(name, self.names()) if self.names() else "make one with 'claimcheck import', or use --runs"
            raise ClaimcheckError(f"no run '{name}' in {self.place}; {remedy}")
        path = posixpath.join(self._subfolder, f"{name}.json")
        return parse_run(self._folder.read(path), name, self._folder.shown(path))

    def _by_path(self, path: str) -> Run:
        stem = re.sub(r"(?is).*[/\\]|\.json$", "", path)
        if self._project:
            if self._project is self._folder and posixpath.normpath(path) == f"{self._subfolder}/{stem}.json":
                return self.run(stem)
            return parse_run(self._project.read(path), path, self._project.shown(path))
        if is_url(path):
            from claimcheck.io.web import fetch_typed

            return parse_run(fetch_typed(path), stem, path)
        if not exists(path) and path == f"{stem}.json" and stem in self.names():
            return self.run(stem)
        return parse_run(read_bytes(path), stem, path)

    def _by_prefix(self, prefix: str) -> Run:
        if len(prefix) < 4:
            raise ClaimcheckError(f"'@{prefix}' is too short; give at least 4 characters of the run's SHA-256")
        found = {run.sha256: run for run in self.readable() if run.sha256.startswith(prefix)}
        if len(found) > 1:
            names = listing(run.name for run in found.values())
            raise ClaimcheckError(f"'@{prefix}' fits {names}; give more characters")
        if not found:
            raise ClaimcheckError(
                f"no run in {self.place} has a SHA-256 that starts with {prefix}; see 'claimcheck show'"
            )
        return next(iter(found.values()))


def runs_named_in(node: object) -> list[str]:
    """The plain run names that a claims file mentions: all that is known of a folder that cannot be listed."""
    if isinstance(node, list):
        return [name for member in node for name in runs_named_in(member)]
    if not isinstance(node, dict):
        return []
    names = [split_reference(node[key])[0] for key in ("run", "a", "b") if isinstance(node.get(key), str)]
    names += list(node["runs"]) if isinstance(node.get("runs"), dict) else []
    names += runs_named_in([member for key, member in node.items() if key != "published"])
    return [name for name in names if not is_path(name) and not name.startswith("@")]


def open_catalog(runs: PathLike | None, project: Folder | None = None) -> Catalog:
    """The runs that the user points at: a folder of runs, or a project as a folder, a claims file, a zip or a URL."""
    where = RUNS_FOLDER if runs is None else os.fspath(runs)
    path = Path(where)
    if is_url(where):
        return Catalog(open_folder(where.rstrip("/").removesuffix(f"/{RUNS_FOLDER}"))[0], RUNS_FOLDER, project)
    if exists(path) and (path.is_file() or exists(path / RUNS_FOLDER)):
        return Catalog(open_folder(path)[0], RUNS_FOLDER, project)
    return Catalog(DiskFolder(path), ".", project)
