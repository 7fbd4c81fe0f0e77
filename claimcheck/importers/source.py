"""What every format is read into: columns of cells, and what the format itself knows about them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from attrs import define, field, frozen

from claimcheck.core.rows import read_only
from claimcheck.core.samples import MetricInfo
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.io.files import decode
from claimcheck.io.jsontext import json_lines, parse_json

Progress = Callable[[int, int], None]
_ID_NAMES = (
    *("queryid", "qid", "questionid", "instanceid", "sampleid", "exampleid", "itemid", "testid", "caseid"),
    *("problemid", "topicid", "id", "taskid", "uid", "docid"),
)


@define(slots=False)
class Source:
    """One file, decoded and parsed only as far as a format asks."""

    name: str
    data: bytes
    # The files beside it that belong to it, by name.
    beside: Mapping[str, bytes] = field(factory=dict)
    record_path: str | None = None
    denominator: str = "submitted"
    # The format that the user named.
    format: str | None = None
    progress: Progress = lambda done, total: None
    sha256: str = ""
    # Whether the user said that it is JSON Lines, whatever its lines hold.
    is_lines: bool = False

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.name)

    @property
    def is_parquet(self) -> bool:
        return self.data.startswith(b"PAR1")

    @cached_property
    def is_json(self) -> bool:
        if self.is_parquet or self.data.startswith(b"PK\x03\x04"):
            return False
        # JSON that starts with a comment or a code fence should get JSON's message, and not that of a table.
        is_wrapped = ".json" in self.name.lower() and re.match(r"\s*(//|/\*|#|```)", self.text)
        return bool(is_wrapped or re.match(r'\s*(\{|\[\s*([\[{"\]\d]|$))', self.text))

    @cached_property
    def lines(self) -> list[tuple[int, Any]] | None:
        """The records of a JSON Lines file, each with its line; None if the file is one JSON value."""
        several = re.match(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]+\s*\S", self.text)
        one_record = ".jsonl" in self.name.lower() and re.fullmatch(r"\s*\{[^\r\n]*\s*", self.text)
        return list(json_lines(self.text, self.name)) if several or one_record else None

    @cached_property
    def document(self) -> Any:
        return (
            parse_json(self.text, self.name, allow_nan=True) if self.lines is None else [one for _, one in self.lines]
        )

    @property
    def first_record(self) -> dict[str, Any]:
        first = self.document[0] if self.is_json and isinstance(self.document, list) and self.document else None
        return first if isinstance(first, dict) else {}

    @property
    def top_keys(self) -> set[str]:
        return set(self.document) if self.is_json and isinstance(self.document, dict) else set()

    @property
    def is_run(self) -> bool:
        if {"format", "queries", "rows"} <= self.top_keys:
            return True
        # A run of recorded figures has keys that a home-made file may have too, so its shape must bear them out.
        stated = self.document["measurements"] if {"format", "measurements"} <= self.top_keys else None
        if not (isinstance(stated, dict) and stated and self.document["format"] == 1):
            return False
        return all(isinstance(one, dict) and "value" in one for one in stated.values())

    def places(self) -> list[str]:
        if self.lines is not None:
            return [f"{self.name}:{line}" for line, _ in self.lines]
        return [f"{self.name}: [{index}]" for index in range(len(self.document))]


@frozen
class Stated:
    """A figure that the harness gives for a metric: its mean, se, n, or sum over all trials."""

    metric: str
    kind: str
    value: float
    row: str | None = None
    tolerance: float = 1e-6
    source: str = "the file"
    # The decimals that it is printed to, where the file has rounded it.
    decimals: int | None = None


@define
class Table:
    file: str
    columns: dict[str, list[Any]]
    place: Callable[[int], str]
    # Whether the text around the cells suggests a decimal comma.
    semicolons: bool = False
    ids: list[str] = field(factory=list)
    trial: str | None = None
    row: str | None = None
    labels: list[str] = field(factory=list)
    # The columns that hold scores, where the format says so.
    metrics: list[str] | None = None
    infos: dict[str, MetricInfo] = field(factory=dict)
    conditions: dict[str, Any] = field(factory=dict)
    stated: list[Stated] = field(factory=list)
    # Columns and metrics that are no scores, with the reason; `refused` ones cannot be asked for either.
    left_out: dict[str, str] = field(factory=dict)
    refused: dict[str, str] = field(factory=dict)
    notes: list[str] = field(factory=list)
    # The ids of queries that the file counts but has no line for. They have no score, but in `zero_if_unlisted`.
    unlisted: list[str] = field(factory=list)
    zero_if_unlisted: list[str] = field(factory=list)
    # Metrics that are one score for all trials of a query.
    reduced: list[str] = field(factory=list)
    # The line on which each record starts, and in JSON that is kept as it is nested, each record as a whole.
    lines: Sequence[int] = ()
    records: Sequence[Any] | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def find(self, wanted: str) -> str | None:
        if wanted in self.columns:
            return wanted
        found = [name for name in self.columns if plain_name(name) == plain_name(wanted)]
        found = found or [name for name in self.columns if name.endswith(f".{wanted}")]
        return found[0] if len(found) == 1 else None

    def column(self, wanted: str, flag: str) -> str:
        if (found := self.find(wanted)) is None:
            raise ClaimcheckError(f"{self.file}: no column '{wanted}' for {flag}; {suggest(wanted, self.columns)}")
        return found

    def keep(self, indexes: Sequence[int]) -> None:
        place = self.place
        self.columns = {name: [cells[at] for at in indexes] for name, cells in self.columns.items()}
        self.place = lambda at: place(indexes[at])
        self.lines = self.lines and [self.lines[at] for at in indexes]


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def id_column(names: Iterable[str]) -> str | None:
    by_plain = {plain_name(name): name for name in names}
    return next((by_plain[name] for name in _ID_NAMES if name in by_plain), None)


def flatten(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            # `scores.f1` is known as `f1`.
            is_wrapper = (
                not prefix and key in ("scores", "metrics") and not value.keys() & (record.keys() | flat.keys())
            )
            flat |= flatten(value, "" if is_wrapper else f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def fields_of(records: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record))


def columns_of(records: Sequence[Mapping[str, Any]], names: Iterable[str]) -> dict[str, list[Any]]:
    return {name: [record.get(name) for record in records] for name in names}


def table_of(file: str, records: Sequence[Mapping[str, Any]], places: Sequence[str], **known: Any) -> Table:
    names = fields_of(records)
    if len(names) * len(records) > max(10_000_000, 50 * sum(map(len, records))):
        raise ClaimcheckError(
            f"{file}: its records share hardly any fields; give --path, with {{id}} for keys that are ids"
        )
    return Table(file, columns_of(records, names), places.__getitem__, **known)


def public_name(name: object) -> str | None:
    """A model's or a task's name, without the folder or server that it was loaded from."""
    if (
        not isinstance(name, str)
        or "://" in name
        or re.search(r"[?=\s]|\w\.\w+:\d{2,5}\b|^(?:python|exec|file|golang):", name)
    ):
        return None
    if re.search(r"^[/.~]|//|\\|^[A-Za-z]:/|/(home|Users)/", name) or name.count("/") > 2:
        return re.split(r"[/\\]", name.rstrip("/\\"))[-1] or None
    return name or None


def known_conditions(**conditions: Any) -> dict[str, Any]:
    return {key: value for key, value in conditions.items() if value is not None}


@frozen
class Understood:
    """What was made of one file."""

    file: str
    format: str
    records: int
    ids: tuple[str, ...]
    left_out: Mapping[str, str] = field(converter=read_only)


class Found(NamedTuple):
    path: str
    # Whether the user named it, or only a folder that holds it.
    is_named: bool


@define
class FilesRead:
    """What was made of the files."""

    read: list[Understood] = field(factory=list)
    unreadable: list[tuple[Found, str]] = field(factory=list)
    notes: list[str] = field(factory=list)
    # The files that were left out for a limit, wholly or in part.
    past_limits: set[str] = field(factory=set)
    has_searched: bool = False

    def leave_out(self, files: Sequence[str], note: str) -> None:
        self.past_limits.update(files)
        self.notes += [note] if files else []


_FRAME = "the data"


def read_frame(data: Any) -> Table:
    """A pandas or polars DataFrame, or any iterable of mappings. Neither library is imported."""
    if hasattr(data, "to_dicts"):
        data = data.to_dicts()
    elif hasattr(data, "reset_index"):
        if data.columns.has_duplicates:
            raise ClaimcheckError(f"{_FRAME}: a column appears twice; rename or remove one")
        is_position = data.index.names == [None] and data.index.dtype.kind in "iu"
        data = data.reset_index(drop=is_position or set(data.index.names) <= set(data.columns)).astype(object)
        data = data.where(data.notna(), None).to_dict("records")
    records = list(data)
    for index, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise ClaimcheckError(f"{_FRAME}: record {index} is no mapping; give file names, a DataFrame, or dicts")
    return table_of(_FRAME, [flatten(one) for one in records], [f"{_FRAME}: record {at}" for at in range(len(records))])
