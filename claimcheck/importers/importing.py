"""Result files, DataFrames or records to tables, and tables to batches of scores."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any, NamedTuple

from attrs import frozen

from claimcheck.core.rows import Record, Result
from claimcheck.core.units import usual_direction
from claimcheck.errors import ClaimcheckError
from claimcheck.importers.cells import texts
from claimcheck.importers.formats import (
    SUMMARY,
    ReadOptions,
    Stored,
    check_options,
    expand_wildcards,
    format_of,
    read_tables,
    source_of,
    without_companions,
)
from claimcheck.importers.roles import Choices, add_implied, choices_of
from claimcheck.importers.slices import Slice, assemble, check_all_found, disagreements, slice_table, with_unlisted
from claimcheck.importers.source import Progress, Source, Table, Understood, read_frame
from claimcheck.importers.summaries import is_summary, looks_like_systems, read_figures, summary_tables, to_measurements
from claimcheck.io.files import PathLike
from claimcheck.runs.run import KEY_VARIABLE, Run, fingerprint, hash_ids, read_key
from claimcheck.runs.saving import Batch, Saved, SaveOptions, check_name


class ImportOptions(ReadOptions, SaveOptions, total=False):
    match: Sequence[str] | None
    rank: str | None


@frozen(repr=False)
class Imported(Result):
    files: tuple[Understood, ...]
    runs: tuple[Saved, ...]
    notes: tuple[str, ...]

    def records(self) -> list[Record]:
        """Those of each run."""
        return [record for run in self.runs for record in run.records()]


def _to_batches(
    tables: Sequence[tuple[str, Table]], name: str, choices: Choices, progress: Progress | None = None
) -> tuple[tuple[Understood, ...], list[Batch], tuple[str, ...]]:
    files, slices = [], list[Slice]()
    for done, (format_name, table) in enumerate(tables):
        if progress:
            progress(60 + 20 * done // len(tables), 100)
        sliced = slice_table(table, choices)
        slices += sliced.slices
        if (
            format_name in ("csv", "json", "parquet")
            and not choices.split
            and looks_like_systems(table, sliced.id_columns)
        ):
            table.notes.append(
                f"{table.file}: its lines were read as queries, but look like systems or metrics; "
                "--from summary saves them as recorded figures"
            )
        files.append(
            Understood(table.file, format_name, len(table), tuple(sliced.id_columns), table.left_out | table.refused)
        )
    check_all_found([table for _, table in tables], slices, choices)
    if progress:
        progress(80, 100)
    notes = [note for _, table in tables for note in (*table.notes, *disagreements(table, slices, choices))]
    batches = assemble(name, [with_unlisted(one, choices) for one in slices], choices)
    return tuple(files), batches, tuple(dict.fromkeys([*notes, *_advice(batches, choices)]))


def _advice(batches: list[Batch], choices: Choices) -> Iterator[str]:
    for batch in batches:
        for row in batch.rows.values():
            stems = {re.sub(r"[\W_]*(\d+|(?<=[\W_])[a-z])$", "", name.lower()) for name in row.scores}
            if (
                len(row.scores) > 2
                and len(stems) == 1
                and not choices.matrix
                and not any(map(usual_direction, row.scores))
            ):
                yield "the columns look like systems; --matrix METRIC makes a run of each"
            for metric, trials in row.trials.items():
                gaps = (trials != trials).sum(axis=0)
                if partial := int(((gaps > 0) & (gaps < len(trials))).sum()):
                    yield (
                        f"{batch.name}: {partial:,} of {len(gaps):,} queries lack some trials "
                        f'of {metric}; each is the mean of those it has, unless a claim says "missing": "zero"'
                    )


# What `import` is given, to batches of scores: as files of queries, or else as summaries.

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
        return _summaries([source_of(one, options) for one in files], name, options)
    try:
        check_options(options)
        tables = _tables_of(files, options, progress) if files else [("records", _as_table(items))]
        for _, table in tables:
            add_implied(table, choices_of(options), options.get("match"), options.get("rank"))
        return Read(*_to_batches(tables, name, choices_of(options), progress))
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
    return items if isinstance(items, Table) else read_frame(items)


def _tables_of(files: Files, options: ReadOptions, progress: Progress | None) -> list[tuple[str, Table]]:
    """Each file as a table, with its format's name."""
    tables = []
    for done, file in enumerate(files):

        def within(part: int, parts: int, done: int = done) -> None:
            if progress:
                progress(60 * (done * parts + part) // (parts * len(files)), 100)

        within(0, 1)
        source = source_of(file, options)
        source.progress = within
        kind, (table,) = read_tables(source)
        tables.append((kind, table))
    return tables


def _plain_summaries(files: Files, options: ReadOptions) -> list[Source]:
    """The files, if each is plainly a summary and no harness's file of queries."""
    try:
        sources = [source_of(file, options) for file in files]
        are_tables = all(
            format_of(one) in ("json", "csv", "parquet") or {"results", "n-shot"} <= one.top_keys for one in sources
        )
        return sources if are_tables and all(is_summary(summary_tables(one)) for one in sources) else []
    except ClaimcheckError:
        return []


def _summaries(sources: Sequence[Source], name: str, options: ReadOptions) -> Read:
    check_options({**options, "format": None})
    choices, notes = choices_of(options), list[str]()
    read = [(source, read_figures(source, choices, notes)) for source in sources]
    files = tuple(Understood(source.name, SUMMARY, len(figures), (), {}) for source, figures in read)
    return Read(files, to_measurements(read, name, choices), tuple(notes))


# The author's own query ids, found again in a file that has them. A run keeps only their hashes.

# Ids that were joined from several columns are looked for among this many.
_JOINED_COLUMNS = 6


def original_ids(paths: Iterable[PathLike], run: Run, key_file: PathLike | None) -> dict[str, str]:
    """The original of each hash. A text is an id if its hash is one of the run's, so no column need be named."""
    key = read_key(key_file) if run.ids.key else None
    if fingerprint(key) != run.ids.key:
        raise ClaimcheckError(
            f"the ids of '{run.name}' were made with {'another' if key else 'a'} key; "
            f"give that with --key-file or ${KEY_VARIABLE}"
        )
    if run.ids.by_position:
        positions = [str(at) for at in range(len(run.queries) + 1)]
        return dict(zip(hash_ids(positions, key, run.ids.length).astype(str).tolist(), positions, strict=True))
    wanted, found = set(run.queries.astype(str).tolist()), dict[str, str]()
    for path in expand_wildcards(paths):
        source, own = source_of(path, {}), dict[str, str]()
        for candidates in _candidates(source):
            distinct = list(set(candidates))
            hashes = hash_ids(distinct, key, run.ids.length).astype(str).tolist()
            own |= {one: text for one, text in zip(hashes, distinct, strict=True) if one in wanted}
            if len(own) == len(wanted):
                break
        if not own:
            raise ClaimcheckError(
                f"{source.name}: has no query id of '{run.name}'; give the file that it was made from"
            )
        found |= own
    return found


def _candidates(source: Source) -> Iterator[Sequence[str]]:
    """Texts that may be ids, the likeliest first."""
    with suppress(ClaimcheckError):  # judgments, rankings and fixtures are no tables
        _, (table,) = read_tables(source)
        columns = {name: texts(cells) for name, cells in table.columns.items()}
        yield from [list(map("/".join, zip(*(columns[name] for name in table.ids), strict=True)))] if table.ids else []
        yield from columns.values()
        keys = [one for one in columns.values() if not any(re.fullmatch(r"-?\d*\.\d+", text) for text in one[:100])]
        for size in (2, 3):
            for parts in permutations(keys[:_JOINED_COLUMNS], size):
                yield list(map("/".join, zip(*parts, strict=True)))
    if not source.data.startswith(b"PK") and not source.is_parquet:
        yield re.findall(r"(?m)^\S+", source.text)
        yield re.findall(r"""[^\s,"'{}\[\]]+""", source.text)
