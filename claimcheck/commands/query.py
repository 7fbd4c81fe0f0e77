"""`query`: the rows of a query on a project's tables, or what those tables hold."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from attrs import frozen

from claimcheck import limits
from claimcheck.claims.project import open_project
from claimcheck.core.rows import Record, Result, as_record
from claimcheck.data.entries import DataEntry, DescribedTable, parse_entries
from claimcheck.data.sandbox import Tables
from claimcheck.errors import ClaimcheckError
from claimcheck.importers.formats import Stored
from claimcheck.io.files import PathLike, input_name, read_input
from claimcheck.io.folders import CLAIMS_FILE, Folder, exists
from claimcheck.runs.catalog import Catalog


@frozen(repr=False)
class Queried(Result):
    """With a query, its `columns` and `rows`, and the `files` that it read. Without one, the `tables`."""

    columns: tuple[str, ...] = ()
    rows: tuple[tuple[Any, ...], ...] = ()
    files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    tables: tuple[DescribedTable, ...] = ()

    def records(self) -> list[Record]:
        """The query's rows, or else a row for each column of each table."""
        described = [as_record(column, table=table.name) for table in self.tables for column in table.columns]
        return described or [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def query(
    sql: str | None = None,
    *,
    file: PathLike | Sequence[PathLike] | None = None,
    format: str | None = None,
    claims: PathLike = ".",
    runs: PathLike | None = None,
    root: PathLike | None = None,
) -> Queried:
    """Run SQL on the tables under `data` in the claims file. With no SQL, or only a table's name, describe them.

    `file` is a path, a glob or a list of those, and needs no claims file: it is the table `file`.

    Example:
        claimcheck.query("select model, avg(correct) from file group by model", file="scores.csv").records()
    """
    if format is not None and file is None:
        raise ClaimcheckError("--from says how to read --file; add that, or leave it out")
    with closing(_of_file(file, format) if file is not None else _of_project(claims, runs, root)) as tables:
        named = [one for one in tables.entries if sql is None or one.name.lower() == sql.strip().lower()]
        if named:
            return Queried(tables=tuple(_described(tables, named)))
        answer = tables.answer(sql or "", {}, limits.ANSWER_ROWS + 1)
    if len(answer.rows) > limits.ANSWER_ROWS:
        raise ClaimcheckError(f"the query gives more than the limit of {limits.ANSWER_ROWS:,} rows; add a LIMIT")
    rows = tuple(tuple(one.hex() if isinstance(one, bytes) else one for one in row) for row in answer.rows)
    return Queried(answer.columns, rows, answer.evidence.files, (*answer.evidence.nulls, *answer.evidence.notes))


def _of_project(claims: PathLike, runs: PathLike | None, root: PathLike | None) -> Tables:
    project = open_project(claims, {"runs": runs, "root": root}) if claims != "." or exists(CLAIMS_FILE) else None
    if not project or not project.claims.data:
        name = project.claims.name if project else CLAIMS_FILE
        raise ClaimcheckError(f"{name}: no tables are declared; add some under 'data', or look at a file with --file")
    return project.tables


def _of_file(file: PathLike | Sequence[PathLike], format: str | None) -> Tables:
    from claimcheck.importers.formats import expand_wildcards

    def read(patterns: Sequence[str], for_import: bool) -> list[Stored]:
        return [Stored(input_name(one), read_input(one), {}) for one in expand_wildcards(patterns)]

    files = [file] if isinstance(file, str | os.PathLike) else file
    entry = {"files": [os.fspath(one) for one in files]} | ({"format": format} if format else {})
    return Tables(parse_entries({"file": entry}), read, Catalog(Folder(), "", named=()))


def _described(tables: Tables, entries: Sequence[DataEntry]) -> Iterator[DescribedTable]:
    for entry in entries:
        try:
            yield tables.describe(entry)
        except ClaimcheckError as error:
            if not entries[1:]:
                raise
            yield DescribedTable(entry.name, problem=error.problems[0])
