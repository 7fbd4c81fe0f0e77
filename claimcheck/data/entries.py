"""The entries under `data` in a claims file, their files, and what a query on them gives."""

import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from attrs import frozen

from claimcheck import limits
from claimcheck.errors import Absent, ClaimcheckError
from claimcheck.importers.formats import Stored, companions_of, without_companions
from claimcheck.io.folders import Folder, glob, is_pattern
from claimcheck.io.jsontext import json_path
from claimcheck.io.schemas import schema_problems

# The entries under `data` in a claims file.

_SOURCES = ("files", "query", "runs")


@frozen
class DataEntry:
    """One table: of files, of a query on earlier tables, or of runs."""

    name: str
    files: tuple[str, ...] = ()
    format: str | None = None
    query: str | None = None
    runs: tuple[str, ...] = ()
    # Words that stand for no value, columns that stay text, and the decimal mark.
    null: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    decimal: str | None = None
    # The keywords of `import_results` that make runs of it.
    importing: Mapping[str, Any] | None = None
    # What is wrong with the entry. It stops only the claims that need it.
    problems: tuple[str, ...] = ()


def parse_entries(data: Mapping[str, Any]) -> tuple[DataEntry, ...]:
    spellings: dict[str, str] = {}
    return tuple(_entry(name, given, spellings.setdefault(name.lower(), name)) for name, given in data.items())


def _entry(name: str, given: Any, first_spelling: str) -> DataEntry:
    fields = given if isinstance(given, dict) else {"files": given}
    problems = schema_problems(given, "claims", "data", ("data", name))
    problems = problems or [f"{json_path(('data', name))}: {one}" for one in _conflicts(name, fields, first_spelling)]
    if problems:
        return DataEntry(name, importing={} if "import" in fields else None, problems=tuple(problems[:5]))

    def listed(key: str) -> tuple[str, ...]:
        value = fields.get(key, ())
        return (value,) if isinstance(value, str) else tuple(map(str, value))

    return DataEntry(
        name,
        files=listed("files"),
        format=fields.get("format"),
        query="\n".join(listed("query")) or None,
        runs=listed("runs"),
        null=listed("null"),
        text=listed("text"),
        decimal=fields.get("decimal", fields.get("import", {}).get("decimal")),
        importing=fields.get("import"),
    )


def _conflicts(name: str, fields: Mapping[str, Any], first_spelling: str) -> list[str]:
    is_reserved = not name or "\0" in name or name.lower().startswith(("sqlite_", "json_", "jsonb_", "pragma_"))
    rules = (
        (is_reserved, "SQLite does not allow this name; rename the table"),
        (first_spelling != name, f"SQL cannot tell this name from '{first_spelling}'; rename one"),
        (len(fields.keys() & _SOURCES) != 1, "give one of 'files', 'query' and 'runs'"),
        ("format" in fields and "files" not in fields, "'format' goes with 'files'; remove it"),
        ("import" in fields and "runs" in fields, "these are runs already; remove 'import', or put it on a query"),
        (
            "import" in fields and fields.get("format") == "text",
            "lines of text hold no scores; take them out with a query, and put 'import' on that",
        ),
    )
    return [problem for is_broken, problem in rules if is_broken]


# The files of a `data` entry: found inside the project, in one order on every machine, and read within a limit.


class DataFiles:
    def __init__(self, folder: Folder, own_files: Callable[[], Collection[str]]) -> None:
        """`own_files` gives the claims file and the posts: a number that is read from those would confirm itself."""
        self._folder, self._own_files = folder, own_files
        self._sizes: dict[str, int] = {}

    def read(self, patterns: Sequence[str], for_import: bool) -> list[Stored]:
        """Raises `Absent` if there is none of them, as where the data are private."""
        own, paths, absent = set[str](), dict[str, str](), list[Absent]()
        for name in self._own_files():
            with suppress(ClaimcheckError):  # a post on the web, or outside the folder
                own.add(self._folder.real(name))
        for pattern in patterns:
            try:
                for path in self._matches(posixpath.normpath(pattern.replace("\\", "/")), own):
                    paths.setdefault(self._folder.real(path), path)
            except Absent as error:
                absent.append(error)
        files = []
        for path in without_companions(list(paths.values())) if for_import else paths.values():
            try:
                files.append(Stored(path, self._bytes(path), self._beside(path, own) if for_import else {}))
            except Absent as error:
                absent.append(error)
        if absent:
            raise (ClaimcheckError if files else Absent)(*absent[0].problems)
        return files

    def _matches(self, pattern: str, own: Collection[str]) -> list[str]:
        if _is_hidden(pattern) or (not is_pattern(pattern) and self._refusal(pattern, own)):
            raise ClaimcheckError(f"{pattern}: {self._refusal(pattern, own)}")
        if not is_pattern(pattern):
            return [pattern]
        if found := [path for path in glob(self._folder, pattern) if not self._refusal(path, own)]:
            return found
        raise Absent(f"{self._folder.shown(pattern)}: no file fits this; check the pattern and the folder")

    def _refusal(self, path: str, own: Collection[str]) -> str | None:
        if _is_hidden(path) or _is_hidden(real := self._folder.real(path)):
            return "a hidden file is never read as data; copy it to a name that does not start with a dot"
        return "the claims file and its posts are no data; name a result file" if real in own else None

    def _bytes(self, path: str) -> bytes:
        others = sum(self._sizes.values()) - self._sizes.get(path, 0)
        data = self._folder.read(path, limits.DATA_BYTES)
        if others + len(data) > limits.DATA_BYTES:
            raise limits.too_large(f"{path}, with the other data", limits.DATA_BYTES, "name fewer or smaller files")
        self._sizes[path] = len(data)
        return data

    def _beside(self, path: str, own: Collection[str]) -> dict[str, bytes]:
        folder, name = posixpath.split(path)
        if not (pattern := companions_of(name)):
            return {}
        found = (one for one in glob(self._folder, posixpath.join(folder, pattern)) if not self._refusal(one, own))
        return {posixpath.basename(one): self._bytes(one) for one in found}


def _is_hidden(path: str) -> bool:
    return any(part.startswith(".") and part not in (".", "..") for part in path.split("/"))


# What comes back from the database.


class NotLoaded(ClaimcheckError):
    """A query names a table that the database does not hold, or not for it. `problems[0]` is the name."""


@frozen
class Evidence:
    """What a query or a table rests on, also through derived tables."""

    files: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    # For each column that was read and has NULLs: how many.
    nulls: tuple[str, ...] = ()
    # What the readers passed over.
    notes: tuple[str, ...] = ()
    # The query of each derived table, as `name = query`.
    derivations: tuple[str, ...] = ()
    # The units that the cells which were read are written in.
    units: tuple[str, ...] = ()


@frozen
class Answer:
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    evidence: Evidence
    # The rows if whole numbers divided with their remainder, where those are others.
    undivided: list[tuple[Any, ...]] | None = None


@frozen
class DescribedColumn:
    name: str
    type: str
    nulls: int
    example: Any
    # All its values, where they are few.
    values: tuple[Any, ...] = ()
    unit: str | None = None
    problem: str | None = None


@frozen
class JsonPath:
    """In a path, `[]` is each element of an array, and `*` each member of an object whose members are alike."""

    column: str
    path: str
    # For an object, its plain members with an example of each; for `*`, its keys; else an example.
    holds: str


@frozen
class DescribedTable:
    name: str
    rows: int = 0
    files: tuple[str, ...] = ()
    columns: tuple[DescribedColumn, ...] = ()
    paths: tuple[JsonPath, ...] = ()
    # Why it could not be loaded.
    problem: str | None = None
