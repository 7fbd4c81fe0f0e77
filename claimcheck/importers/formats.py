"""The one way from a file to its tables, for `import`, `audit` and `data`.

The formats are tried in order. Each module has `recognises(source)` and `read(source)`, and is loaded only when its
turn comes.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.io.files import PathLike, input_name, read_input, unpack

if TYPE_CHECKING:
    from claimcheck.importers.source import Source, Table


class Format(NamedTuple):
    module: str
    description: str


# No format of per-query scores, but the other way to read a CSV or JSON file: see summaries.py.
SUMMARY = "summary"
FORMATS = {
    "parquet": Format("parquet", "Parquet, with the extra of that name"),
    "inspect": Format("inspect_logs", "Inspect logs, .eval or .json"),
    "promptfoo": Format("promptfoo", "promptfoo results"),
    "swe-bench": Format("swe_bench", "SWE-bench reports"),
    "lm-eval": Format("lm_eval", "lm-evaluation-harness samples"),
    "json": Format("json_records", "JSON and JSON Lines: records or nested maps"),
    "trec_eval": Format("trec_eval", "the output of trec_eval -q and ir_measures -q"),
    "csv": Format("delimited", "CSV and TSV: wide, long, or a matrix of systems"),
}


class Nesting(Enum):
    """What becomes of the values that are nested in home-made JSON."""

    # One table, of the records that a path leads to. Their nested fields are columns. Runs are made of this.
    FOLLOWED = auto()
    # A table for each kind of record. Summaries and guesses take every figure that a file has.
    SPLIT = auto()
    # One table, with a row for each element at the top, in Parquet too. A query reaches into the cells itself.
    KEPT = auto()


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


def format_of(source: Source) -> str:
    if chosen := source.format or ("json" if source.record_path else None):
        return chosen
    for kind in FORMATS:
        with _reader(source, kind) as module:
            if module.recognises(source):
                return kind
    raise AssertionError("the last format accepts any file")


def read_tables(
    source: Source, nesting: Nesting = Nesting.FOLLOWED, kind: str | None = None
) -> tuple[str, list[Table]]:
    """The file's format, and its tables. A path, or a harness's own layout, says more than `nesting` does."""
    kind, nesting = kind or format_of(source), Nesting.FOLLOWED if source.record_path else nesting
    if nesting is Nesting.SPLIT and source.is_json and kind != "json" and not source.format:
        # A harness's file that holds only its means is a summary like any other, and SWE-bench's has totals too.
        with suppress(ClaimcheckError):
            stated = read_tables(source, nesting, "json")[1] if kind == "swe-bench" else []
            return kind, [*read_tables(source, kind=kind)[1], *stated]
        kind = "json"
    with _reader(source, kind) as module:
        if nesting is Nesting.SPLIT and kind == "json":
            return kind, module.read_split(source)
        is_kept = nesting is Nesting.KEPT and kind in ("json", "parquet")
        table = module.read_kept(source) if is_kept else module.read(source)
    table.conditions["source"] = source.sha256
    return kind, [table]


class Stored(NamedTuple):
    """A file's bytes, and by name those of the files beside it that belong to it."""

    name: str
    data: bytes
    beside: Mapping[str, bytes]


def companions_of(name: str) -> str | None:
    """The pattern of the results file that lm-evaluation-harness writes beside a file of samples."""
    found = re.fullmatch(r"samples_.+(_\d{4}-\d\d-\d\dT[\d:.-]*\d)\.jsonl?(?:\.gz)?", name)
    return f"*{found[1]}.json" if found else None


def without_companions(paths: Sequence[str]) -> list[str]:
    """`folder/*` also catches that results file, which is read with the samples."""
    names = [re.split(r"[/\\]", path)[-1] for path in paths]
    patterns = set(filter(None, map(companions_of, names)))
    return [
        path
        for path, name in zip(paths, names, strict=True)
        if companions_of(name) or not any(fnmatchcase(name, pattern) for pattern in patterns)
    ]


# A file as the user names it, to a source.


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
    import hashlib

    from claimcheck.importers.source import Source

    stored = file if isinstance(file, Stored) else _stored(file)
    name, data = stored.name, unpack(stored.data, stored.name)
    if unpacked and len(data) > unpacked:
        raise limits.too_large(f"{name}, unpacked", unpacked, "name the file to have it read")
    is_office = data.startswith(b"PK\x03\x04") and re.search(rb"xl/|\[Content_Types\]|opendocument|Index/", data[:4000])
    if is_office or data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ClaimcheckError(f"{name}: this is a spreadsheet file; save it as CSV, and import that")
    denominator, sha256 = options.get("denominator") or "submitted", hashlib.sha256(stored.data).hexdigest()
    return Source(name, data, stored.beside, options.get("path"), denominator, options.get("format"), sha256=sha256)
