"""The tables of one claims file. Each is loaded when a query first names it."""

import os
import pickle
import re
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from types import MappingProxyType
from typing import Any

from claimcheck import limits
from claimcheck.core.rows import read_only
from claimcheck.data.entries import Answer, DataEntry, DescribedTable, NotLoaded
from claimcheck.data.tracking import Tracked, TrackedCatalog
from claimcheck.errors import ClaimcheckError, shorten, suggest
from claimcheck.importers.formats import Stored
from claimcheck.io.folders import is_pattern
from claimcheck.runs.catalog import Catalog, split_reference

_KEYWORDS = {"id": "ids", "metric": "metrics", "label": "labels", "map": "words", "from": "format", "unit": "units"}
ReadFiles = Callable[[Sequence[str], bool], list[Stored]]


class Tables:
    def __init__(self, entries: Sequence[DataEntry], read: ReadFiles, saved: Catalog) -> None:
        self.entries, self._read, self._saved, self._sandbox = entries, read, saved, Sandbox()
        self._answers: dict[tuple[object, ...], Answer] = {}
        # Entries and queries that are not tried again, with why.
        self._broken: dict[str, ClaimcheckError] = {}
        self._too_costly: dict[str, ClaimcheckError] = {}
        self._tracked = {
            entry.name: Tracked(entry, self._importer(entry), saved) for entry in entries if entry.importing is not None
        }

    def close(self) -> None:
        """Frees the tables. What was answered is remembered."""
        self._sandbox.close()

    def catalog(self, before: DataEntry | None = None) -> TrackedCatalog:
        """The saved runs, and those that entries make."""
        entries = self.entries if before is None else self._earlier(before)
        return TrackedCatalog(self._saved, [self._tracked[one.name] for one in entries if one.name in self._tracked])

    def answer(self, query: str, values: Mapping[str, Any], most: int = 2) -> Answer:
        key = (query, most, *((name, type(value), value) for name, value in values.items()))
        if query in self._too_costly:
            raise self._too_costly[query]
        if key not in self._answers:
            try:
                self._answers[key] = self._call(self.entries, limits.QUERY_SECONDS, "answer", query, values, most)
            except OverLimit as error:
                # The other cells of its table would each take as long.
                self._too_costly[query] = error
                raise
        return self._answers[key]

    def describe(self, entry: DataEntry) -> DescribedTable:
        self._load(entry)
        described: DescribedTable = self._sandbox.call(limits.TABLE_SECONDS, "describe", entry.name)
        return described

    def _earlier(self, entry: DataEntry) -> Sequence[DataEntry]:
        return self.entries[: self.entries.index(entry)]

    def _call(self, usable: Sequence[DataEntry], seconds: float, method: str, *arguments: Any) -> Any:
        """Calls again, with one more table loaded, for as long as the query names one that is not."""
        while True:
            try:
                return self._sandbox.call(seconds, method, *arguments)
            except NotLoaded as error:
                name = error.problems[0]
            entry = next((one for one in usable if one.name.lower() == name.lower()), None)
            if entry is None or self._sandbox.call(seconds, "holds", entry.name):
                raise _no_table(name, usable, self.entries)
            self._load(entry)

    def _load(self, entry: DataEntry) -> None:
        if entry.name in self._broken:
            raise self._broken[entry.name]
        if entry.problems:
            raise ClaimcheckError(*entry.problems)
        seconds = limits.TABLE_SECONDS
        try:
            if self._sandbox.call(seconds, "holds", entry.name):
                return
            if entry.query:
                earlier = self._earlier(entry)
                self._call(earlier, limits.QUERY_SECONDS, "add_derived", entry, [one.name for one in earlier])
            elif entry.runs:
                self._sandbox.call(seconds, "add_runs", entry, *_columns_of_runs(self.catalog(entry), entry.runs))
            else:
                self._sandbox.call(seconds, "add_files", entry, self._read(entry.files, entry.importing is not None))
        except ClaimcheckError as error:
            self._broken[entry.name] = _in_entry(entry, error)
            raise self._broken[entry.name] from None

    def _importer(self, entry: DataEntry) -> Callable[[], Any]:
        def read() -> Any:
            if entry.problems or entry.query:
                self._load(entry)
            try:
                if entry.query:
                    return self._sandbox.call(limits.TABLE_SECONDS, "import_table", entry)
                return self._sandbox.call(limits.TABLE_SECONDS, "import_files", entry, self._read(entry.files, True))
            except ClaimcheckError as error:
                raise _in_entry(entry, error) from None

        return read


def _in_entry(entry: DataEntry, error: ClaimcheckError) -> ClaimcheckError:
    """With each flag of `import` that a remedy names as the keyword that it is here."""

    def keyword(flag: re.Match[str]) -> str:
        return f'"{_KEYWORDS.get(flag[1], flag[1].replace("-", "_"))}"'

    problems = (
        re.sub(r"(?<= )--(?!root)([a-z][a-z-]+)", keyword, one) if entry.importing is not None else one
        for one in error.problems
    )
    return type(error)(*(f"the table '{entry.name}': {problem}" for problem in problems))


def _no_table(name: str, usable: Sequence[DataEntry], entries: Sequence[DataEntry]) -> ClaimcheckError:
    if any(one.name.lower() == name.lower() for one in entries if one not in usable):
        return ClaimcheckError(f"a table may read only those before it under 'data'; move '{name}' up")
    remedy = suggest(name, (one.name for one in usable)) if usable else "declare it under 'data'"
    return ClaimcheckError(f"there is no table '{shorten(name)}'; {remedy}")


def _columns_of_runs(catalog: Catalog, patterns: Sequence[str]) -> tuple[dict[str, list[Any]], tuple[str, ...]]:
    """A row for each query of each row of each run; and the runs' names."""
    systems = []
    for pattern, row in map(split_reference, patterns):
        names = [one for one in catalog.names() if fnmatchcase(one, pattern)] if is_pattern(pattern) else [pattern]
        if not names:
            raise ClaimcheckError(f"no run fits '{pattern}'; {suggest(pattern, catalog.names())}")
        systems += [run.pick(one) for run in map(catalog.run, names) for one in (run.rows if row is None else [row])]
    columns: dict[str, list[Any]] = {}
    size = 0
    for system in dict.fromkeys(systems):
        run, ids = system.run, system.run.queries.astype(str).tolist()
        own = {"run": [run.name] * len(ids), "row": [system.row] * len(ids), "id": ids}
        for name, cells in (*run.labels.items(), *system.scores.items()):
            own[f"{name}:1" if name in own else name] = cells.tolist()
        for name, values in own.items():
            column = columns.setdefault(name, [])
            column += [None] * (size - len(column)) + values
        size += len(ids)
    if not size:
        raise ClaimcheckError("these runs have only recorded figures; claim those with 'measurement'")
    padded = {name: cells + [None] * (size - len(cells)) for name, cells in columns.items()}
    return padded, tuple(dict.fromkeys(system.run.name for system in systems))


# The process in which a stranger's files are parsed and their queries run, ended on time or on memory.
#
# SQLite's own limits do not bound a query: one LIKE runs on past an interrupt, and a function in Python is outside its
# heap. A process can always be ended.

_START = "import sys; sys.path[:] = sys.argv[2:]; from claimcheck.data.sandbox import serve; serve(int(sys.argv[1]))"
# Threads and arenas reserve address space that they never use, which would count against the limit.
_FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}


class OverLimit(ClaimcheckError):
    pass


class Sandbox:
    """Calls the methods of a `Database`. After an `OverLimit`, the next call finds an empty one."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._spent = 0.0

    def call(self, seconds: float, method: str, *arguments: Any) -> Any:
        out_of_time = OverLimit(
            f"the tables and queries have together taken the {limits.DATA_SECONDS} seconds that a claims file may; "
            "compute what several claims share once, in a derived table"
        )
        if (allowed := min(seconds, limits.DATA_SECONDS - self._spent)) <= 0:
            raise out_of_time
        child, start = self._child or self._started(), time.monotonic()
        assert child.stdin and child.stdout
        try:
            pickle.dump((allowed, method, arguments), child.stdin)
            child.stdin.flush()
            outcome = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            outcome = MemoryError()
        except BaseException:  # after Ctrl-C, its answer would be taken for that of the next call
            self.close()
            raise
        self._spent += (taken := time.monotonic() - start)
        if isinstance(outcome, MemoryError):
            self.close()
            if taken < allowed:
                most = limits.DATA_MEMORY_BYTES // limits.MIB
                raise OverLimit(f"it needs more than the limit of {most:,} MiB of memory; read or join fewer rows")
            if allowed < seconds:
                raise out_of_time
            raise OverLimit(f"it takes more than the limit of {seconds:g} seconds; read or join fewer rows")
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _started(self) -> "subprocess.Popen[bytes]":
        # The working folder may be a stranger's, with an apsw.py in it.
        home, here = Path(__file__).resolve().parents[2], Path.cwd().resolve()
        paths = [one for one in sys.path if (real := Path(one).resolve()) != here or real == home]
        self._child = subprocess.Popen(
            [sys.executable, "-I", "-c", _START, str(limits.DATA_MEMORY_BYTES), *paths, str(home)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _FRUGAL,
        )
        self._stop = weakref.finalize(self, _end, self._child)
        return self._child

    def close(self) -> None:
        if self._child:
            self._stop()
            self._child = None


def _end(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), child:
        child.kill()


def serve(memory: int) -> None:
    import copyreg
    import faulthandler
    import gc
    import traceback

    gc.set_threshold(1_000_000)  # rows hold no cycles
    with suppress(ImportError, ValueError, OSError):  # Windows and macOS have only SQLite's limit
        import resource

        present = resource.getrlimit(resource.RLIMIT_AS)[0]
        resource.setrlimit(resource.RLIMIT_AS, (memory if present < 0 else min(memory, present),) * 2)
    copyreg.pickle(MappingProxyType, lambda members: (read_only, (dict(members),)))  # type: ignore[arg-type, return-value]
    database, calls, replies = None, os.fdopen(0, "rb"), os.fdopen(1, "wb")
    while True:
        seconds, method, arguments = pickle.load(calls)
        try:
            import apsw

            from claimcheck.data.database import Database

            apsw.hard_heap_limit(memory // 2)
            database = database or Database()
            # A thread that needs no lock ends the process, whatever it is doing, and also if its parent is gone.
            faulthandler.dump_traceback_later(seconds, exit=True)
            reply = pickle.dumps(getattr(database, method)(*arguments))
        except (ClaimcheckError, MemoryError) as error:
            reply = pickle.dumps(error.with_traceback(None))
        except ImportError as error:
            reply = pickle.dumps(ClaimcheckError(f"a library does not load ({error}); install claimcheck again"))
        except Exception:
            reply = pickle.dumps(RuntimeError(traceback.format_exc()))
        faulthandler.cancel_dump_traceback_later()
        replies.write(reply)
        replies.flush()
