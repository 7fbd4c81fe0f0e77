"""Result files, DataFrames or records to tables, and tables to batches of scores."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from attrs import field, frozen

from claimcheck import limits
from claimcheck.core.rows import Record, Result, read_only
from claimcheck.core.units import usual_direction
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.importers.cells import texts
from claimcheck.importers.formats import (
    FORMATS,
    SUMMARY,
    Stored,
    companions_of,
    format_of,
    read_tables,
    without_companions,
)
from claimcheck.importers.roles import Choices, add_implied
from claimcheck.importers.slices import Slice, assemble, check_all_found, disagreements, slice_table, with_unlisted
from claimcheck.importers.source import Progress, Source, Table, flatten, table_of
from claimcheck.importers.summaries import is_summary, looks_like_systems, read_figures, summary_tables, to_measurements
from claimcheck.io.files import PathLike, input_name, read_input, unpack
from claimcheck.runs.run import KEY_VARIABLE, Run, fingerprint, hash_ids, read_key
from claimcheck.runs.saving import Batch, Saved, SaveOptions, as_list, check_name


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that `import_results` and `audit` share. docs/runs.md describes them."""

    row: str | None
    ids: Sequence[str]
    id_by_position: bool
    metrics: Sequence[str]
    labels: Sequence[str]
    cluster: str | None
    split: str | None
    trial: str | None
    trial_by_position: bool
    matrix: str | None
    rename: Mapping[str, str]
    words: Mapping[str, float | None]
    decimal: str | None
    format: str | None
    path: str | None
    denominator: str


class ImportOptions(ReadOptions, SaveOptions, total=False):
    match: Sequence[str] | None
    rank: str | None


@frozen
class Understood:
    """What was made of one file."""

    file: str
    format: str
    records: int
    ids: tuple[str, ...]
    left_out: Mapping[str, str] = field(converter=read_only)


@frozen(repr=False)
class Imported(Result):
    files: tuple[Understood, ...]
    runs: tuple[Saved, ...]
    notes: tuple[str, ...]

    def records(self) -> list[Record]:
        """Those of each run."""
        return [record for run in self.runs for record in run.records()]


def choices_of(options: ReadOptions) -> Choices:
    given: dict[str, Any] = {
        key: value for key, value in options.items() if hasattr(Choices, key) and value is not None
    }
    given |= {key: as_list(given.get(key, ())) for key in ("ids", "metrics", "labels")}
    choices = Choices(**given)
    if choices.ids and choices.id_by_position:
        raise ClaimcheckError("--id and --id-by-position exclude each other; keep one")
    if choices.trial_by_position and (choices.trial or choices.id_by_position):
        raise ClaimcheckError("--trial-by-position goes with neither --trial nor --id-by-position; keep one")
    return choices


def check_options(options: ReadOptions) -> None:
    for key, allowed in (("format", FORMATS), ("denominator", ("submitted", "all")), ("decimal", (".", ","))):
        if (value := options.get(key)) is not None and value not in allowed:
            raise ClaimcheckError(f"'{value}' is no {key}; {suggest(str(value), allowed)}")


def expand_wildcards(paths: Iterable[PathLike]) -> list[PathLike]:
    """cmd.exe and PowerShell hand `*` and `?` over as they were typed. A pattern that fits nothing stays."""
    expanded: list[PathLike] = []
    for path in paths:
        typed = os.fspath(path)
        is_pattern = re.search(r"[*?]", typed) and "\0" not in typed and not os.path.lexists(typed)
        found = glob.glob(typed.replace("[", "[[]"), recursive=True) if is_pattern else []  # noqa: PTH207
        expanded += sorted(found) or [path]
    return expanded


def _stored(path: PathLike) -> Stored:
    pattern = companions_of(Path(path).name)
    beside = (one for one in Path(path).parent.glob(pattern) if one.is_file()) if pattern else ()
    return Stored(input_name(path), read_input(path), {one.name: read_input(one) for one in beside})


def source_of(file: PathLike | Stored, options: ReadOptions, unpacked: int | None = None) -> Source:
    stored = file if isinstance(file, Stored) else _stored(file)
    name, data = stored.name, unpack(stored.data, stored.name)
    if unpacked and len(data) > unpacked:
        raise limits.too_large(f"{name}, unpacked", unpacked, "name the file to have it read")
    is_office = data.startswith(b"PK\x03\x04") and re.search(rb"xl/|\[Content_Types\]|opendocument|Index/", data[:4000])
    if is_office or data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ClaimcheckError(f"{name}: this is a spreadsheet file; save it as CSV, and import that")
    denominator, sha256 = options.get("denominator") or "submitted", hashlib.sha256(stored.data).hexdigest()
    return Source(name, data, stored.beside, options.get("path"), denominator, options.get("format"), sha256=sha256)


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


# A pandas or polars DataFrame, or any iterable of mappings. Neither library is imported.

NAME = "the data"


def read_frame(data: Any) -> Table:
    if hasattr(data, "to_dicts"):
        data = data.to_dicts()
    elif hasattr(data, "reset_index"):
        if data.columns.has_duplicates:
            raise ClaimcheckError(f"{NAME}: a column appears twice; rename or remove one")
        is_position = data.index.names == [None] and data.index.dtype.kind in "iu"
        data = data.reset_index(drop=is_position or set(data.index.names) <= set(data.columns)).astype(object)
        data = data.where(data.notna(), None).to_dict("records")
    records = list(data)
    for index, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise ClaimcheckError(f"{NAME}: record {index} is no mapping; give file names, a DataFrame, or dicts")
    return table_of(NAME, [flatten(one) for one in records], [f"{NAME}: record {at}" for at in range(len(records))])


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
