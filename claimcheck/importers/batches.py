"""What `import` is given, to batches of scores: as files of queries, or else as summaries."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from claimcheck.errors import ClaimcheckError
from claimcheck.importers.formats import SUMMARY, Stored, without_companions
from claimcheck.importers.implying import add_implied
from claimcheck.importers.importing import (
    ImportOptions,
    ReadOptions,
    Understood,
    check_options,
    choices_of,
    expand_wildcards,
    format_of,
    read_as,
    source_from,
    source_of,
    to_batches,
)
from claimcheck.importers.summaries import is_summary, read_figures, tables_of, to_measurements
from claimcheck.importers.table import Progress, Source, Table
from claimcheck.runs.saving import Batch, check_name

IMPLIED = ("match", "rank")
# The options that speak of queries, and so do not go with a summary.
_OF_QUERIES = ("row", "ids", "id_by_position", "labels", "cluster", "trial", "trial_by_position", "words", "path")
Files = Sequence[str | Stored]


class Read(NamedTuple):
    files: tuple[Understood, ...]
    batches: list[Batch]
    notes: tuple[str, ...]


def read_batches(data: Any, name: str, options: ImportOptions, progress: Progress | None = None) -> Read:
    """`data` is a path, paths, files that are read already, a table, a DataFrame or mappings."""
    check_name(name)
    items = [data] if isinstance(data, str | os.PathLike) else data if hasattr(data, "columns") else list(data)
    files = _files_among(items)
    of_queries = [key for key in (*_OF_QUERIES, *IMPLIED) if options.get(key)]
    if options.get("format") == SUMMARY:
        if of_queries or not files:
            remedy = f"leave out the option '{of_queries[0]}'" if of_queries else "save it as CSV, and import that"
            raise ClaimcheckError(f"a summary is a file of figures with no queries; {remedy}")
        return _summaries([_source(one, options) for one in files], name, options)
    try:
        check_options(options)
        tables = _tables_of(files, options, progress) if files else [("records", _as_table(items))]
        for _, table in tables:
            add_implied(table, choices_of(options), options.get("match"), options.get("rank"))
        return Read(*to_batches(tables, name, choices_of(options), progress))
    except ClaimcheckError:
        may_be_summary = files and not of_queries and not options.get("format") and "-" not in files
        if not may_be_summary or not (sources := _plain_summaries(files, options)):
            raise
        return _summaries(sources, name, options)


def _files_among(items: Any) -> Files:
    if not isinstance(items, list) or not all(isinstance(item, str | os.PathLike | Stored) for item in items):
        return []
    if any(isinstance(item, Stored) for item in items):
        return items
    return without_companions([os.fspath(one) for one in expand_wildcards(items)])


def _as_table(items: Any) -> Table:
    from claimcheck.importers.frames import read_frame

    return items if isinstance(items, Table) else read_frame(items)


def _source(file: str | Stored, options: ReadOptions) -> Source:
    return source_from(file, options) if isinstance(file, Stored) else source_of(file, options)


def _tables_of(files: Files, options: ReadOptions, progress: Progress | None) -> list[tuple[str, Table]]:
    """Each file as a table, with its format's name."""
    tables = []
    for done, file in enumerate(files):

        def within(part: int, parts: int, done: int = done) -> None:
            if progress:
                progress(60 * (done * parts + part) // (parts * len(files)), 100)

        within(0, 1)
        source = _source(file, options)
        source.progress = within
        kind = format_of(source, options)
        tables.append((kind, read_as(source, kind)))
    return tables


def _plain_summaries(files: Files, options: ReadOptions) -> list[Source]:
    """The files, if each is plainly a summary and no harness's file of queries."""
    try:
        sources = [_source(file, options) for file in files]
        are_tables = all(
            format_of(one, options) in ("json", "csv", "parquet") or {"results", "n-shot"} <= one.top_keys
            for one in sources
        )
        return sources if are_tables and all(is_summary(tables_of(one)) for one in sources) else []
    except ClaimcheckError:
        return []


def _summaries(sources: Sequence[Source], name: str, options: ReadOptions) -> Read:
    check_options({**options, "format": None})
    choices, notes = choices_of(options), list[str]()
    read = [(source, read_figures(source, choices, notes)) for source in sources]
    files = tuple(Understood(source.name, SUMMARY, len(figures), (), {}) for source, figures in read)
    return Read(files, to_measurements(read, name, choices), tuple(notes))
