"""A query's rows, and what tables hold, as text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from claimcheck.errors import count, listing, shorten
from claimcheck.render.text import Text, aligned

if TYPE_CHECKING:
    from claimcheck.commands.query import Queried
    from claimcheck.data.results import DescribedColumn, DescribedTable

_MOST_ROWS, _MOST_COLUMNS, _WIDEST_CELL = 200, 60, 200


def _cell(value: Any) -> str:
    return "NULL" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def queried_text(text: Text, result: Queried) -> None:
    for table in result.tables:
        _table(text, table)
    rows = [[shorten(_cell(one), _WIDEST_CELL * 20 // len(row)) for one in row] for row in result.rows[:_MOST_ROWS]]
    text.add(*aligned([result.columns, *rows]) if result.columns else ())
    if result.columns and len(rows) != len(result.rows or [None]):
        text.note([f"{count(len(result.rows), 'row')}" + (f"; {len(rows)} are shown, and --json has all" * bool(rows))])
    text.note(result.notes)


def _table(text: Text, table: DescribedTable) -> None:
    text.gap()
    if table.problem:
        text.note([table.problem], "error")
        return
    files = f"{len(table.files):,} files: {listing(table.files, 2)}" if table.files[3:] else listing(table.files)
    text.add(f"{table.name}: {count(table.rows, 'row')}" + (f" from {files}" if files else ""))
    # A nested value is told by its paths, and one file by the line above.
    own = [one for one in table.columns if not (one.name == "_file" and len(table.files) == 1)]
    lines = [[one.name, one.type, f"{one.nulls:,} NULL" if one.nulls else "", _holds(one, table)] for one in own]
    text.add(*(f"  {line}" for line in aligned(lines[:_MOST_COLUMNS])))
    text.add(*[f"  and {count(len(lines) - _MOST_COLUMNS, 'more column')}"] if lines[_MOST_COLUMNS:] else ())
    for column in dict.fromkeys(one.column for one in table.paths):
        text.add(f"  in {column}, where [] is each element and * each of several members that are alike:")
        text.add(*(f"    {line}" for line in aligned([[x.path, x.holds] for x in table.paths if x.column == column])))
    text.note((one.problem for one in table.columns if one.problem), "warning")


def _holds(column: DescribedColumn, table: DescribedTable) -> str:
    if column.example is None or column.name in ("_line", "_json") or (column.type == "JSON" and table.paths):
        return ""
    values = [repr(one) if isinstance(one, str) else _cell(one) for one in column.values or [column.example]]
    is_listed = bool(column.values) and sum(map(len, values)) <= 2 * _WIDEST_CELL
    return (", ".join(values) if is_listed else f"such as {values[0]}") + (
        f" (in {column.unit})" if column.unit else ""
    )
