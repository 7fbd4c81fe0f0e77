"""Files and rows to columns that have one type each."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
from attrs import define, evolve, field

from claimcheck.data.entries import DataEntry
from claimcheck.errors import ClaimcheckError, listing, shorten, suggest
from claimcheck.importers.cells import CellReader, Scores, Stray, texts
from claimcheck.importers.formats import SUMMARY, Nesting, ReadOptions, Stored, format_of, read_tables, source_of
from claimcheck.importers.source import Table, id_column
from claimcheck.importers.totals import drop_totals

REAL, TEXT = "REAL", "TEXT"
FILE, LINE, JSON = "_file", "_line", "_json"
_SUFFIXES = {"csv": "csv", "tsv": "csv", "json": "json", "jsonl": "json", "ndjson": "json", "parquet": "parquet"}
_SAMPLE = 1000


@define
class Column:
    name: str
    type: str
    cells: Sequence[Any]
    nulls: int = 0
    # The unit that its cells were written with.
    unit: str | None = None
    # Why a query may not read it.
    problem: str | None = None
    # Whether it holds words, which SQLite would add up as 0.
    has_words: bool = False
    # How many cells it had, once they are in the database.
    rows: int = 0


@define
class Rows:
    """Cells as they were found, and the columns that say where."""

    table: Table
    origins: dict[str, Sequence[Any]] = field(factory=dict)
    # Columns that are text whatever they hold.
    text: Sequence[str] = ()


def rows_of_files(files: Sequence[Stored], entry: DataEntry) -> Rows:
    parts = [_rows_of(stored, entry) for stored in files]
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.origins[FILE]) for part in parts)])

    def place(at: int) -> str:
        index = int(np.searchsorted(starts, at, side="right")) - 1
        return parts[index].table.place(at - int(starts[index]))

    def joined(columns: Sequence[Mapping[str, Sequence[Any]]]) -> dict[str, Any]:
        # SQL does not tell "Model" in one file from "model" in another.
        whole: dict[str, list[Any]] = {}
        spellings: dict[str, str] = {}
        for own, start in zip(columns, starts.tolist(), strict=False):
            for name, cells in zip(distinct_names(own), own.values(), strict=True):
                column = whole.setdefault(spellings.setdefault(name.lower(), name), [])
                column += [*[None] * (start - len(column)), *cells]
        return {name: cells + [None] * (int(starts[-1]) - len(cells)) for name, cells in whole.items()}

    table = Table(entry.name, joined([part.table.columns for part in parts]), place)
    table.semicolons = any(part.table.semicolons for part in parts)
    table.notes = [note for part in parts for note in part.table.notes]
    return Rows(table, joined([part.origins for part in parts]), [name for part in parts for name in part.text])


def _rows_of(stored: Stored, entry: DataEntry) -> Rows:
    options: ReadOptions = {**(entry.importing or {})}  # type: ignore[typeddict-item]
    source = source_of(stored, options)
    suffix = entry.format or stored.name.lower().removesuffix(".gz").rpartition(".")[2]
    kind, source.is_lines = _SUFFIXES.get(suffix), suffix in ("jsonl", "ndjson")
    if source.format == SUMMARY:
        source.record_path = None
    elif entry.importing is not None:
        # Such a file is read as `import` reads it, a harness's log too.
        found = format_of(source)
        kind = kind if kind and found in _SUFFIXES and not source.record_path else found
    if kind is None:
        lines: list[Any] = re.split(r"\r\n?|\n", source.text)
        table = Table(source.name, {"text": lines if lines[-1] else lines[:-1]}, lambda at: f"{source.name}:{at + 1}")
    else:
        _, (table,) = read_tables(source, Nesting.KEPT, kind)
    if kind == "csv" and (ids := id_column(table.columns)) and len(table):
        drop_totals(table, [ids], None, is_one_system=False)
    size = len(table if table.records is None else table.records)
    origins: dict[str, Sequence[Any]] = {FILE: [table.file] * size, LINE: table.lines or range(1, size + 1)}
    origins |= {} if table.records is None else {JSON: list(map(_as_json, table.records))}
    return Rows(table if kind in (None, "csv") else _with_json_text(table), origins, [] if kind else ["text"])


_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


def _with_json_text(table: Table) -> Table:
    """Nested values as JSON text, and dates and the like as plain text."""

    def plain(cell: Any) -> Any:
        if isinstance(cell, dict | list | tuple):
            return _as_json(cell)
        return cell if cell is None or isinstance(cell, str | int | float | Decimal) else str(cell)

    for name, cells in table.columns.items():
        if not {str, int, float, bool, type(None)}.issuperset(map(type, cells)):
            table.columns[name] = list(map(plain, cells))
    return table


def distinct_names(names: Iterable[str], taken: Iterable[str] = ()) -> Iterator[str]:
    """As SQLite names a column that it cannot tell from an earlier one: `acc:1`."""
    used = set(taken)
    for name in names:
        name = name.replace("\0", " ").encode("utf-8", "replace").decode()
        free = next(one for at in range(len(used) + 1) if (one := f"{name}:{at}" if at else name).lower() not in used)
        used.add(free.lower())
        yield free


def typed_columns(rows: Rows, entry: DataEntry) -> list[Column]:
    table = rows.table
    for name in entry.text:
        if name not in table.columns:
            raise ClaimcheckError(f"there is no column '{name}' for 'text'; {suggest(name, table.columns)}")
    words = (entry.importing or {}).get("words", {}) | dict.fromkeys(entry.null)
    reader = CellReader(table, words, entry.decimal)
    columns = []
    for own, name in zip(table.columns, distinct_names(table.columns, rows.origins), strict=True):
        cells = table.columns[own]
        if own in rows.text and {str, type(None)}.issuperset(map(type, cells)):
            columns.append(Column(name, TEXT, cells, cells.count(None), has_words=any(map(_is_word, cells[:_SAMPLE]))))
        else:
            column = _text(own, cells, entry) if own in entry.text else _typed(own, cells, reader, entry)
            columns.append(evolve(column, name=name))
    return columns + [Column(name, "INTEGER" if name == LINE else TEXT, cells) for name, cells in rows.origins.items()]


def _typed(name: str, cells: list[Any], reader: CellReader, entry: DataEntry) -> Column:
    # A look at some cells spares reading a million ids as numbers.
    with suppress(ClaimcheckError):
        if len(cells) > _SAMPLE:
            sample = list(range(0, len(cells), len(cells) // _SAMPLE))
            if isinstance(reader.scores(name, required=False, rows=sample), str):
                return _text(name, cells, entry)
    if _has_altered_numeral(cells) or _are_versions(cells[:_SAMPLE]):
        return _text(name, cells, entry)
    try:
        scores = reader.scores(name, required=False)
    except ClaimcheckError as error:
        problem = _stray_problem(error, name) if isinstance(error, Stray) else error.problems[0]
        return evolve(_text(name, cells, entry), problem=problem)
    nulls = int(np.isnan(scores.values).sum()) if isinstance(scores, Scores) else len(cells)
    if not isinstance(scores, Scores) or nulls == len(cells):
        return _text(name, cells, entry)
    return Column(name, REAL, scores.values.tolist(), nulls, scores.unit)  # SQLite stores NaN as NULL


def _has_altered_numeral(cells: list[Any]) -> bool:
    """Whether a cell would not come back from REAL as it is, such as 007 or an id of twenty digits."""
    try:
        joined = "\n".join(cells)
    except TypeError:
        joined = "\n".join([str(cell) for cell in cells if type(cell) in (str, int)])
    numerals = re.finditer(r'\n[ \t]*(?:="|\')?[-+]?(0\d+|\d{16,})"?[ \t]*(?=\n)', f"\n{joined}\n")
    return any(one[1][0] == "0" or len(one[1]) > 40 or int(one[1]) != float(one[1]) for one in numerals)


def _are_versions(cells: list[Any]) -> bool:
    """3.1 and 3.10 in one column are two names."""
    numerals = {cell for cell in cells if isinstance(cell, str) and re.fullmatch(r"[1-9]\d*\.[1-9]0?", cell)}
    return len(set(map(float, numerals))) < len(numerals)


def _text(name: str, cells: list[Any], entry: DataEntry) -> Column:
    blank = dict.fromkeys(("", "NaN", *entry.null))
    if float in set(map(type, cells)):
        cells = [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells]
    values: list[Any] = texts(cells)
    is_full = blank.keys().isdisjoint(values)
    values = values if is_full else [blank.get(text, text) for text in values]
    return Column(name, TEXT, values, 0 if is_full else values.count(None), has_words=any(map(_is_word, values)))


def _is_word(cell: str | None) -> bool:
    return cell is not None and not re.fullmatch(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", cell)


def _stray_problem(stray: Stray, name: str) -> str:
    if stray.is_ambiguous:
        return f"""{stray.place}: '{stray.cells[0]}' in '{name}' can be read two ways; say "decimal": "," or ".\""""
    words = Counter(shorten(cell, 30) for cell in stray.cells)
    found = listing((f"'{word}' ({times:,})" for word, times in words.most_common()), 5)
    return (
        f"{stray.place}: the column '{name}' holds numbers, but also {found}; "
        f'list words that mean no value under "null" in its table\'s entry, or the column under "text"'
    )
