"""Tables in SQLite, and a stranger's queries on them. All of this runs in the process that sandbox.py starts."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import apsw
from attrs import astuple, evolve, frozen

from claimcheck import limits
from claimcheck.data import functions
from claimcheck.data.columns import FILE, JSON, LINE, TEXT, Column, Rows, distinct_names, rows_of_files, typed_columns
from claimcheck.data.entries import Answer, DataEntry, DescribedColumn, DescribedTable, Evidence, JsonPath, NotLoaded
from claimcheck.data.functions import in_real_numbers, misuses
from claimcheck.errors import ClaimcheckError, count, listing, shorten, suggest
from claimcheck.importers.formats import Stored
from claimcheck.importers.importing import Read, read_batches
from claimcheck.importers.source import Table

_TABLE_FUNCTIONS = ("json_each", "json_tree")
_ONLY_READS = "a query is one SELECT, which reads the tables under 'data' and nothing else"
_NAME = r'(?:\w+\.)?(?:(\w+)|"([^"]+)")'
# An index pays where each cell of a table picks its rows from many.
_INDEXED_ROWS, _MOST_INDEXES = 10_000, 4
_VALUES_AT_ONCE = 1000
_FEW_VALUES, _SAMPLED_ROWS, _MOST_PATHS = 12, 200, 80


@frozen
class _Loaded:
    name: str
    rows: int
    columns: Sequence[Column]
    evidence: Evidence


@frozen
class _Plan:
    columns: Sequence[str]
    # The columns of the result that come straight from a column of text.
    text: Sequence[str]
    # The tables that it reads, each with the columns that it reads there.
    reads: Mapping[str, Sequence[Column]]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self) -> None:
        # The outline has the tables with no rows and no indexes, so that its plans show just what a query reads.
        self._data, self._outline = _connect(), _connect()
        self._tables: dict[str, _Loaded] = {}
        self._plans: dict[str, _Plan] = {}
        self._indexes: dict[str, set[tuple[str, ...]]] = defaultdict(set)

    def holds(self, name: str) -> bool:
        return name in self._tables

    def add_files(self, entry: DataEntry, files: Sequence[Stored]) -> None:
        rows = rows_of_files(files, entry)
        self._add(entry, rows, Evidence(tuple(one.name for one in files), notes=tuple(rows.table.notes)))

    def add_runs(self, entry: DataEntry, columns: dict[str, list[Any]], runs: tuple[str, ...]) -> None:
        table = Table(entry.name, columns, lambda at: f"the run '{columns['run'][at]}'")
        self._add(entry, Rows(table, text=("run", "row", "id")), Evidence(runs=runs))

    def add_derived(self, entry: DataEntry, earlier: Collection[str]) -> None:
        assert entry.query
        plan = self._plan(entry.query, earlier)
        with self._guard(self._data):
            found = list(self._data.execute(entry.query))
        notes = (
            (f"the table '{entry.name}' drops the remainder of a division",)
            if self._undivided(entry.query, {}, found)
            else ()
        )
        cells = list(zip(*found, strict=True)) or [()] * len(plan.columns)
        del found
        if any(bytes in set(map(type, column)) for column in cells):
            raise ClaimcheckError("the query gives a BLOB; cast it as text")
        columns = dict(zip(distinct_names(plan.columns), map(list, cells), strict=True))
        origins = {name: columns.pop(name) for name in (FILE, LINE, JSON) if name in columns and len(columns) > 1}
        rows = Rows(Table(entry.name, columns, lambda at: f"row {at + 1}"), {**origins}, plan.text)
        own = Evidence(notes=notes, derivations=(f"{entry.name} = {entry.query}",))
        # A column that is handed on with its NULLs is spoken of when a query reads it there.
        handed_on = tuple(f".{name} is NULL in " for name, cells in columns.items() if None in cells)
        read = self._evidence(plan)
        nulls = tuple(one for one in read.nulls if not any(name in one for name in handed_on))
        self._add(entry, rows, _joined([evolve(read, nulls=nulls), own]))

    def _add(self, entry: DataEntry, rows: Rows, evidence: Evidence) -> None:
        columns, name = typed_columns(rows, entry), _quoted(entry.name)
        del rows.table.columns  # the cells as they were found are most of the memory in use
        create = f"create table {name} ({', '.join(f'{_quoted(one.name)} {one.type}' for one in columns)})"
        self._data.execute(create)
        _insert(self._data, name, [one.cells for one in columns])
        self._outline.execute(create)
        outline = [evolve(one, cells=(), rows=len(one.cells)) for one in columns]
        self._tables[entry.name] = _Loaded(entry.name, len(columns[0].cells), outline, evidence)

    def answer(self, query: str, values: Mapping[str, Any], most: int) -> Answer:
        """The query's first rows, `most` at the most. `values` are those of $row and $column."""
        plan = self._plan(query, None, values)
        if values:
            self._index(query, plan)
        with self._guard(self._data):
            rows = list(islice(self._data.execute(query, values), most))
        if sum(len(cell) for row in rows for cell in row if isinstance(cell, str | bytes)) > limits.ANSWER_BYTES:
            raise limits.too_large("the query's result", limits.ANSWER_BYTES, "select less")
        return Answer(tuple(plan.columns), rows, self._evidence(plan), self._undivided(query, values, rows))

    def _undivided(self, query: str, values: Mapping[str, Any], rows: list[Any]) -> list[Any] | None:
        """A few rows again with no remainder dropped, if they are then others."""
        if (real := in_real_numbers(query)) != query and len(rows) <= _INDEXED_ROWS:
            with suppress(ClaimcheckError), self._guard(self._data):
                again = list(islice(self._data.execute(real, values), len(rows) + 1))
                return again if len(again) == len(rows) and again != rows else None
        return None

    def _plan(self, query: str, earlier: Collection[str] | None, values: Mapping[str, Any] | None = None) -> _Plan:
        if query not in self._plans:
            self._plans[query] = self._planned(query, values or {})
        plan = self._plans[query]
        for name, columns in plan.reads.items():
            if earlier is not None and name not in earlier:
                raise NotLoaded(name)
            for column in (one for one in columns if one.problem):
                raise ClaimcheckError(str(column.problem))
        return plan

    def _planned(self, query: str, values: Mapping[str, Any]) -> _Plan:
        """The authorizer is not told of the columns in USING, so what is read comes from the compiled program."""
        from apsw.ext import query_info

        with self._guard(self._outline):
            info = query_info(self._outline, query, values, explain=True)
        rest = re.sub(r"(?s)--[^\n]*|/\*.*?(?:\*/|\Z)|[\s;]", "", info.query_remaining or "")
        if rest or info.is_explain or not info.is_readonly or not info.description:
            raise ClaimcheckError(f"{_ONLY_READS}; remove the rest")
        pages = dict(self._outline.execute("select rootpage, name from sqlite_schema"))
        program, cursors = info.explain or [], dict[Any, _Loaded]()
        for step in (one for one in program if one.opcode == "OpenRead"):
            if step.p3 or step.p2 not in pages:
                raise ClaimcheckError(f"{_ONLY_READS}; 'claimcheck query' lists them")
            cursors[step.p1] = self._tables[pages[step.p2]]
        reads = {table.name: dict[int, Column]() for table in cursors.values()}
        for step in (one for one in program if one.opcode == "Column" and one.p1 in cursors):
            reads[cursors[step.p1].name][step.p2 or 0] = cursors[step.p1].columns[step.p2 or 0]
        for misuse in misuses(query, [column for own in reads.values() for column in own.values()]):
            raise ClaimcheckError(misuse)
        text = [name for name, declared in info.description if declared == TEXT]
        return _Plan([name for name, _ in info.description], text, {k: [*one.values()] for k, one in reads.items()})

    def _evidence(self, plan: _Plan) -> Evidence:
        nulls = [
            f"{name}.{column.name} is NULL in {column.nulls:,} of {self._tables[name].rows:,} rows"
            for name, columns in plan.reads.items()
            for column in columns
            if column.nulls
        ]
        units = tuple(column.unit for columns in plan.reads.values() for column in columns if column.unit)
        return _joined(
            [Evidence(nulls=tuple(nulls), units=units), *(self._tables[name].evidence for name in plan.reads)]
        )

    def _index(self, query: str, plan: _Plan) -> None:
        filters = {(bare or quoted).lower() for bare, quoted in re.findall(rf"\b{_NAME}\s*==?\s*[$']", query)}
        for name, columns in plan.reads.items():
            key, made = tuple(sorted(one.name for one in columns if one.name.lower() in filters)), self._indexes[name]
            if key and key not in made and len(made) < _MOST_INDEXES and self._tables[name].rows > _INDEXED_ROWS:
                made.add(key)
                index = _quoted(f"json_index {len(made)} of {name}")  # no table's name starts so
                self._data.execute(f"create index {index} on {_quoted(name)} ({', '.join(map(_quoted, key))})")

    @contextmanager
    def _guard(self, connection: apsw.Connection) -> Iterator[None]:
        """Inside, the connection only reads. What SQLite objects to becomes a message."""
        refusals: list[str] = []

        def authorize(action: int, first: str | None, second: str | None, *_: Any) -> int:
            if action == apsw.SQLITE_FUNCTION and str(second).lower() not in functions.ALLOWED:
                refusals.append(f"a query may not call {second}(); use functions that give the same result anywhere")
            elif action == apsw.SQLITE_READ and str(first).lower().startswith(("sqlite_", "pragma_")):
                refusals.append(f"{_ONLY_READS}; 'claimcheck query' lists them")
            elif action not in (apsw.SQLITE_SELECT, apsw.SQLITE_READ, apsw.SQLITE_FUNCTION, apsw.SQLITE_RECURSIVE):
                refusals.append(f"{_ONLY_READS}; remove the rest")
            return apsw.SQLITE_DENY if refusals else apsw.SQLITE_OK

        connection.authorizer = authorize
        try:
            yield
        except apsw.NoMemError:
            raise MemoryError from None
        except KeyError as error:
            raise ClaimcheckError(
                f"${error.args[0]} has no value here; $row and $column belong to a claim on a table"
            ) from None
        except (apsw.Error, ValueError, TypeError, OverflowError) as error:
            raise (ClaimcheckError(refusals[0]) if refusals else self._explained(str(error))) from None
        finally:
            connection.authorizer = None

    def _explained(self, message: str) -> ClaimcheckError:
        kind, _, name = message.partition(": ")
        if kind == "no such table":
            return NotLoaded(name.removeprefix("main."))
        if kind == "no such function":
            return ClaimcheckError(
                f"there is no function {shorten(name)}(); {suggest(name, sorted(functions.ALLOWED))}"
            )
        if kind == "no such column":
            name, is_quoted, _ = name.partition(" - should this be")
            known = (one.name for table in reversed(self._tables.values()) for one in table.columns)
            remedy = "text goes in single quotes; as a column, " * bool(is_quoted)
            return ClaimcheckError(f"no column {shorten(name)}; {remedy}{suggest(name.strip(chr(34)), known)}")
        return ClaimcheckError(f"the query fails: {shorten(message, 200)}; correct it")

    def describe(self, name: str) -> DescribedTable:
        table, columns, paths = self._tables[name], [], list[JsonPath]()
        has_json = any(one.name == JSON for one in table.columns)
        for column in table.columns:
            own = f"{_quoted(column.name)} from {_quoted(name)} where {_quoted(column.name)} is not null"
            values = [one for (one,) in self._data.execute(f"select distinct {own} limit {_FEW_VALUES + 1}")]
            is_json = bool(values) and isinstance(values[0], str) and values[0].startswith(("{", "["))
            if is_json and (column.name == JSON or not has_json):
                spread = f"select {own} and rowid % {table.rows // _SAMPLED_ROWS + 1} = 0"
                with suppress(ValueError, RecursionError):
                    nodes = [json.loads(one) for (one,) in self._data.execute(spread)]
                    paths += (JsonPath(column.name, *one) for one in _paths_in(nodes, "$", column.name == JSON))
            shown = [shorten(one, 80) if isinstance(one, str) and column.name != FILE else one for one in values]
            are_few = len(values) <= _FEW_VALUES and not any(isinstance(one, float) and one % 1 for one in values[3:])
            few = tuple(shown) if are_few and not is_json and column.name != LINE else ()
            kind = "JSON" if is_json else column.type
            example = shown[0] if shown else None
            columns.append(DescribedColumn(column.name, kind, column.nulls, example, few, column.unit, column.problem))
        files = table.evidence.files + tuple(f"run {one}" for one in table.evidence.runs)
        return DescribedTable(name, table.rows, files, tuple(columns), tuple(paths[:_MOST_PATHS]))

    def import_table(self, entry: DataEntry) -> Read:
        """Runs of a derived table. REAL has made 5.0 of the id 5, which would pair with nothing."""
        table = self._tables[entry.name]
        if not table.evidence.files and not table.evidence.runs:
            raise ClaimcheckError("it reads no file, so its scores come from nowhere; select them from a table")
        for column in (one for one in table.columns if one.problem):
            raise ClaimcheckError(str(column.problem))
        cells = zip(*self._data.execute(f"select * from {_quoted(entry.name)}"), strict=True)
        columns = {
            column.name: [int(one) if isinstance(one, float) and one.is_integer() else one for one in own]
            for column, own in zip(table.columns, cells, strict=False)
        }
        rows = Table(f"the table '{entry.name}'", columns, lambda at: f"row {at + 1}")
        rows.left_out = dict.fromkeys(columns.keys() & {LINE}, "a place in a file")
        return read_batches(rows, entry.name, _import_options(entry))

    def import_files(self, entry: DataEntry, files: Sequence[Stored]) -> Read:
        return read_batches(files, entry.name, _import_options(entry))


def _import_options(entry: DataEntry) -> Any:
    options = dict(entry.importing or {})
    return options | {"words": options.get("words", {}) | dict.fromkeys(entry.null), "decimal": entry.decimal}


def _connect() -> apsw.Connection:
    # The authorizer is not called for a statement that is cached.
    connection = apsw.Connection(":memory:", statementcachesize=0)
    for name, value in (
        ("temp_store", "memory"),
        ("journal_mode", "off"),
        ("page_size", 16384),
        ("cache_size", -65536),
    ):
        connection.pragma(name, value)
    connection.config(apsw.SQLITE_DBCONFIG_DQS_DML, 0)
    connection.config(apsw.SQLITE_DBCONFIG_DEFENSIVE, 1)
    connection.limit(apsw.SQLITE_LIMIT_ATTACHED, 0)
    connection.limit(apsw.SQLITE_LIMIT_SQL_LENGTH, limits.MIB)
    connection.drop_modules(_TABLE_FUNCTIONS)
    for name in _TABLE_FUNCTIONS:  # the first use declares one, which the authorizer would take for a write
        connection.execute(f"select * from {name}('0')").fetchall()
    for name, (arguments, scalar) in functions.SCALARS.items():
        connection.create_scalar_function(name, scalar, arguments, deterministic=True)
    for name, (arguments, result) in functions.AGGREGATES.items():
        connection.create_aggregate_function(name, partial(functions.Moments, result), arguments)
    return connection


def _insert(connection: apsw.Connection, table: str, columns: Sequence[Sequence[Any]]) -> None:
    """Many rows to a statement, which is three times as fast as one."""
    size, width = len(columns[0]), len(columns)
    step, row = max(1, _VALUES_AT_ONCE // width), f"({','.join('?' * width)})"

    def chunks(starts: Iterable[int], rows: int) -> Iterator[list[Any]]:
        for start in starts:
            values: list[Any] = [None] * (rows * width)
            for at, cells in enumerate(columns):
                values[at::width] = cells[start : start + rows]
            yield values

    whole = size - size % step
    try:
        for starts, rows in ((range(0, whole, step), step), (range(whole, size), 1)):
            connection.executemany(f"insert into {table} values {','.join([row] * rows)}", chunks(starts, rows))
    except (apsw.NoMemError, apsw.TooBigError):
        raise MemoryError from None
    except UnicodeEncodeError:  # JSON may hold half a character
        connection.execute(f"delete from {table}")
        _insert(connection, table, [list(map(_whole, cells)) for cells in columns])


def _joined(parts: Iterable[Evidence]) -> Evidence:
    fields = zip(*(astuple(part, recurse=False) for part in parts), strict=True)
    return Evidence(*(tuple(dict.fromkeys(one for own in field for one in own)) for field in fields))


def _whole(cell: Any) -> Any:
    return cell.encode("utf-8", "replace").decode() if isinstance(cell, str) else cell


# The shape of nested JSON in a few lines: what repeats is said once.

_MOST_NODES, _MOST_MEMBERS = 2000, 40


def _paths_in(nodes: Sequence[Any], path: str = "$", has_columns: bool = False) -> Iterator[tuple[str, str]]:
    """Each path with what it holds, for values that all stand at `path`. Plain members may be columns already."""
    nodes = nodes[:: -(-len(nodes) // _MOST_NODES) or 1]
    plain = [node for node in nodes if not isinstance(node, dict | list) and node is not None]
    if plain and not has_columns:
        yield path, listing(map(_example, dict.fromkeys(plain)), 3)
    if arrays := [node for node in nodes if isinstance(node, list)]:
        least, most = min(map(len, arrays)), max(map(len, arrays))
        size = (f"{least:,} to " if least < most else "") + count(most, "element")
        inner = list(_paths_in([item for array in arrays for item in array], f"{path}[]"))
        own = inner.pop(0)[1] if inner and inner[0][0] == f"{path}[]" else None
        yield f"{path}[]", f"{size}: {own}" if own else size
        yield from inner
    if objects := [node for node in nodes if isinstance(node, dict)]:
        yield from _members(objects, path, has_columns)


def _members(objects: Sequence[dict[str, Any]], path: str, has_columns: bool) -> Iterator[tuple[str, str]]:
    members: dict[str, list[Any]] = defaultdict(list)
    for key, value in (member for node in objects for member in node.items() if member[1] is not None):
        members[key].append(value)
    plain = {key: own[0] for key, own in members.items() if all(map(_is_plain, own))}
    nested = {key: own for key, own in members.items() if key not in plain}
    if plain and not has_columns:
        yield path, _listed(plain)
    if alike := _alike({key: _outline(own[0]) for key, own in nested.items()}):
        yield f"{path}.*", f"{count(len(alike), 'key')}: {listing(alike, 12)}"
        yield from _paths_in([value for key in alike for value in nested.pop(key)], f"{path}.*")
    for key, own in nested.items():
        yield from _paths_in(own, f"{path}.{key if re.fullmatch(r'[A-Za-z0-9_@-]+', key) else _example(key, 200)}")


def _is_plain(value: Any) -> bool:
    """A pair of numbers, such as an interval, is shown as it is."""
    is_pair = isinstance(value, list) and len(value) == 2 and all(isinstance(one, int | float) for one in value)
    return is_pair or not isinstance(value, dict | list)


def _outline(node: Any, depth: int = 2) -> set[tuple[str, ...]]:
    """The keys of a value, and the keys under those. Ids that differ only by their digits are one key."""
    if isinstance(node, list):
        return {("[]", *rest) for rest in _outline(node[0], depth)} if node else set()
    if not isinstance(node, dict) or not depth:
        return {()}
    return {(_stem(key), *rest) for key, one in islice(node.items(), 50) for rest in _outline(one, depth - 1)}


def _alike(outlines: Mapping[str, set[tuple[str, ...]]]) -> list[str]:
    """The most members that share over half of their outline with one of the first few."""
    groups = (
        [key for key, own in outlines.items() if 2 * len(own & model) > len(own | model)]
        for model in islice(outlines.values(), 20)
    )
    largest = max(groups, key=len, default=[])
    return largest if len(largest) >= min(3, max(2, len(outlines))) else []


def _stem(key: str) -> str:
    return re.sub(r"\d+", "0", key)


def _listed(members: Mapping[str, Any]) -> str:
    """Of many, one for all that differ only by their digits, such as ndcg_at_1 and ndcg_at_10."""
    shown = (
        list(members)
        if len(members) <= _MOST_MEMBERS
        else list({_stem(key): key for key in reversed(list(members))}.values())[::-1]
    )
    shown = shown[:_MOST_MEMBERS]
    more = f", and {len(members) - len(shown):,} more such" if len(shown) < len(members) else ""
    return ", ".join(f"{shorten(key)}={_example(members[key])}" for key in shown) + more


def _example(value: Any, width: int = 30) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_example, value))}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    return json.dumps(shorten(value, width) if isinstance(value, str) else value, ensure_ascii=False)
