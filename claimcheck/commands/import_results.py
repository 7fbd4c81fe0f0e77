"""`import`: other tools' result files, saved as runs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from claimcheck.errors import ClaimcheckError
from claimcheck.importers.formats import SUMMARY
from claimcheck.importers.implying import add_implied
from claimcheck.importers.importing import (
    Imported,
    ImportOptions,
    ReadOptions,
    Understood,
    check_options,
    choices_of,
    expand_wildcards,
    format_of,
    read_tables,
    source_of,
    to_batches,
)
from claimcheck.importers.summaries import is_summary, read_figures, tables_of, to_measurements
from claimcheck.importers.table import Progress, Source
from claimcheck.io.reading import PathLike
from claimcheck.runs.saving import Batch, check_name, save_batches

if TYPE_CHECKING:
    from typing_extensions import Unpack

# The options that speak of queries, and so do not go with a summary.
_OF_QUERIES = ("row", "ids", "id_by_position", "labels", "cluster", "trial", "trial_by_position", "words", "path")
_IMPLIED = ("match", "rank")


def import_results(
    data: PathLike | Iterable[PathLike] | Iterable[Mapping[str, Any]] | Any,
    name: str,
    *,
    progress: Progress | None = None,
    **options: Unpack[ImportOptions],
) -> Imported:
    """Save result files, a pandas or polars DataFrame, or an iterable of mappings, as `runs/NAME.json`.

    Example:
        claimcheck.import_results("per_query.csv", "study", split="arm", labels=["type"])
    """
    check_name(name)
    saving: Any = {key: value for key, value in options.items() if key not in (*ReadOptions.__annotations__, *_IMPLIED)}
    items: Any = [data] if isinstance(data, str | os.PathLike) else data if hasattr(data, "columns") else list(data)
    are_files = isinstance(items, list) and items and all(isinstance(item, str | os.PathLike) for item in items)
    of_queries = [key for key in (*_OF_QUERIES, *_IMPLIED) if options.get(key)]
    if options.get("format") == SUMMARY:
        if of_queries or not are_files:
            remedy = f"leave out the option '{of_queries[0]}'" if of_queries else "save it as CSV, and import that"
            raise ClaimcheckError(f"a summary is a file of figures with no queries; {remedy}")
        files, batches, notes = _summaries([source_of(one, options) for one in expand_wildcards(items)], name, options)
        return Imported(files, save_batches(batches, saving), notes)
    try:
        tables = read_tables(items, options, progress)
        for _, table in tables:
            add_implied(table, choices_of(options), options.get("match"), options.get("rank"))
        files, batches, notes = to_batches(tables, name, choices_of(options), progress)
    except ClaimcheckError:
        may_be_summary = are_files and not of_queries and not options.get("format") and "-" not in items
        if not may_be_summary or not (sources := _plain_summaries(items, options)):
            raise
        files, batches, notes = _summaries(sources, name, options)
    return Imported(files, save_batches(batches, saving), notes)


def _plain_summaries(paths: Iterable[PathLike], options: ReadOptions) -> list[Source]:
    """The files, if each is plainly a summary and no harness's file of queries."""
    try:
        sources = [source_of(path, options) for path in expand_wildcards(paths)]
        are_tables = all(
            format_of(one, options) in ("json", "csv", "parquet") or {"results", "n-shot"} <= one.top_keys
            for one in sources
        )
        return sources if are_tables and all(is_summary(tables_of(one)) for one in sources) else []
    except ClaimcheckError:
        return []


def _summaries(
    sources: Sequence[Source], name: str, options: ReadOptions
) -> tuple[tuple[Understood, ...], list[Batch], tuple[str, ...]]:
    check_options({**options, "format": None})
    choices, notes = choices_of(options), list[str]()
    read = [(source, read_figures(source, choices, notes)) for source in sources]
    files = tuple(Understood(source.name, SUMMARY, len(figures), (), {}) for source, figures in read)
    return files, to_measurements(read, name, choices), tuple(notes)
