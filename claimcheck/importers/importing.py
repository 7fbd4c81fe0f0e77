"""Result files, DataFrames or records to tables, and tables to batches of scores."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, TypedDict

from attrs import field, frozen

from claimcheck import limits
from claimcheck.core.metrics import usual_direction
from claimcheck.core.results import Record, Result, read_only
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.importers.assembling import assemble, disagreements
from claimcheck.importers.formats import FORMATS, Stored, companions_of
from claimcheck.importers.roles import Choices
from claimcheck.importers.slicing import Slice, check_all_found, slice_table, with_unlisted
from claimcheck.importers.summaries import looks_like_systems
from claimcheck.importers.table import Progress, Source, Table
from claimcheck.io.reading import PathLike, input_name, read_input, unpack
from claimcheck.runs.saving import Batch, Saved, SaveOptions, as_list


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


def source_of(path: PathLike, options: ReadOptions, unpacked: int | None = None) -> Source:
    pattern = companions_of(Path(path).name)
    beside = (one for one in Path(path).parent.glob(pattern) if one.is_file()) if pattern else ()
    stored = Stored(input_name(path), read_input(path), {one.name: read_input(one) for one in beside})
    return source_from(stored, options, unpacked)


def source_from(stored: Stored, options: ReadOptions, unpacked: int | None = None) -> Source:
    name, data = stored.name, unpack(stored.data, stored.name)
    if unpacked and len(data) > unpacked:
        raise limits.too_large(f"{name}, unpacked", unpacked, "name the file to have it read")
    is_office = data.startswith(b"PK\x03\x04") and re.search(rb"xl/|\[Content_Types\]|opendocument|Index/", data[:4000])
    if is_office or data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ClaimcheckError(f"{name}: this is a spreadsheet file; save it as CSV, and import that")
    denominator, sha256 = options.get("denominator") or "submitted", hashlib.sha256(stored.data).hexdigest()
    return Source(name, data, stored.beside, options.get("path"), denominator, sha256=sha256)


@contextmanager
def _reader(source: Source, kind: str) -> Iterator[Any]:
    """The readers take another tool's layout on trust. This is where a file that lacks it is refused."""
    try:
        yield import_module(f"claimcheck.importers.{FORMATS[kind].module}")
    except (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError) as error:
        what = f"it lacks {error}" if isinstance(error, KeyError) else "a field has the wrong shape"
        raise ClaimcheckError(
            f"{source.name}: cannot be read as {kind}: {what}; check the file, or name its format with --from"
        ) from None


def format_of(source: Source, options: ReadOptions) -> str:
    if chosen := options.get("format") or ("json" if options.get("path") else None):
        return chosen
    for kind in FORMATS:
        with _reader(source, kind) as module:
            if module.recognises(source):
                return kind
    raise AssertionError("the last format accepts any file")


def read_as(source: Source, kind: str) -> Table:
    with _reader(source, kind) as module:
        table: Table = module.read(source)
    table.conditions["source"] = source.sha256
    return table


def to_batches(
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
