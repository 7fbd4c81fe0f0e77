"""A run's file, read and written."""

import hashlib
import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np
from attrs import asdict

from claimcheck import limits
from claimcheck.core.estimates import Floats
from claimcheck.core.samples import MetricInfo
from claimcheck.errors import ClaimcheckError, shorten
from claimcheck.io.files import decode
from claimcheck.io.jsontext import json_path, parse_json
from claimcheck.io.schemas import FORMAT, check_format, check_schema, converter
from claimcheck.runs.run import (
    CORE,
    ID_LENGTH,
    Ids,
    IdScheme,
    Measurement,
    Rounded,
    Row,
    Run,
    Texts,
    mean_of_scored,
    sort_order,
)

# A run's file to the model. The schema checks the outline; numpy checks the columns, which can be long.

_HEX = b"0123456789abcdef"
_BETWEEN_IDS = b'", "'
_FIRST_ID = re.compile(rb'"queries": *\[[ \t\r\n]*"(?P<id>[0-9a-f]{1,64})(?P<between>",[ \t\r\n]*")')


def run_sha256(data: bytes) -> str:
    """What `sha256sum` prints, also after Git or an editor gave the file CRLF or a byte-order mark."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    return hashlib.sha256(data.replace(b"\r\n", b"\n") if b"\r" in data else data).hexdigest()


def parse_run(data: bytes, name: str, file: str) -> Run:
    document = _document(data, file)
    check_format(document, file)
    if not isinstance(document, dict) or not {"queries", "rows", "measurements"} & document.keys():
        raise ClaimcheckError(f"{file}: this is not a run; make one from a result file with 'claimcheck import'")
    check_schema(_outline(document), "run", file)
    scheme = document.get("ids", {})
    reader = _Columns(file, document.pop("queries", None), scheme.get("length"))
    # In memory even a run of measurements has a row, so that it can be picked like any other.
    rows = {row: reader.row(row, fields) for row, fields in document.get("rows", {}).items()} or {CORE: Row({})}
    return Run(
        name=name,
        queries=reader.ids,
        rows=rows,
        conditions=_finite(document.get("conditions", {}), file, "conditions"),
        metrics=converter.structure(document.get("metrics", {}), dict[str, MetricInfo]),
        labels={label: reader.texts(values, "labels", label) for label, values in document.get("labels", {}).items()},
        ids=converter.structure(scheme | {"length": reader.ids.itemsize}, IdScheme),
        measurements={key: _measurement(value) for key, value in document.get("measurements", {}).items()},
        sha256=run_sha256(data),
        file=file,
    )


def _document(data: bytes, file: str) -> Any:
    """The file's JSON. Ids that are evenly spaced, as programs write them, come as an array with no string for each."""
    if first := _FIRST_ID.search(data):
        start, end = first.start("id"), data.rfind(b'"', 0, data.find(b"]", first.end()))
        ids = _split_ids(data[start:end] + first["between"], len(first["id"]), first["between"])
        if ids is not None:
            # No file can foresee the marker, so where it turns up is where the ids were.
            marker = os.urandom(16).hex()
            with suppress(ClaimcheckError):  # the whole file gives the error its true place
                document = parse_json(decode(data[:start] + marker.encode() + data[end:], file), file)
                if isinstance(document, dict) and document.get("queries") == [marker]:
                    return document | {"queries": ids}
    return parse_json(decode(data, file), file)


def _split_ids(joined: bytes, length: int, between: bytes = _BETWEEN_IDS) -> Ids | None:
    """The ids, if `joined` is nothing but ids of this length, each followed by `between`."""
    stride = length + len(between)
    count, rest = divmod(len(joined), stride)
    if rest or length < 1 or joined.translate(None, _HEX) != between * count:
        return None
    if not joined[length::stride] == joined[stride - 1 :: stride] == b'"' * count:
        return None
    return np.frombuffer(joined, f"S{stride}").astype(f"S{length}")


def _finite(value: Any, file: str, place: str) -> Any:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        raise ClaimcheckError(f"{file}: {place}: holds a number that is too large; write it as text") from None
    return value


def _measurement(value: Any) -> Measurement:
    return converter.structure(value if isinstance(value, dict) else {"value": value}, Measurement)


def _outline(node: Any, key: str = "") -> Any:
    """The document with its columns emptied."""
    if isinstance(node, dict):
        return node if key == "measurements" else {name: _outline(member, key or name) for name, member in node.items()}
    return [] if isinstance(node, list | np.ndarray) else node


class _Columns:
    """Checks columns, and puts them in the order of the sorted ids."""

    def __init__(self, file: str, queries: list[Any] | Ids | None, length: int | None) -> None:
        self._file = file
        if queries is not None and not 0 < len(queries) <= limits.QUERIES:
            self._refuse(["queries"], f"holds {len(queries):,} ids; a run needs from 1 to {limits.QUERIES:,}")
        ids = np.array([], f"S{ID_LENGTH}") if queries is None else self._ids(queries, int(length or ID_LENGTH))
        self._order = None if (ids[1:] > ids[:-1]).all() else sort_order(ids)
        self.ids = ids if self._order is None else ids[self._order]
        if self._order is not None and (same := np.flatnonzero(self.ids[1:] == self.ids[:-1])).size:
            first, second = sorted(map(int, self._order[same[0] : same[0] + 2]))
            twice = ids[first].decode()
            self._refuse(["queries", second], f"the id {twice} appears twice, first at [{first}]; keep one")

    def _refuse(self, path: Sequence[str | int], problem: str) -> NoReturn:
        raise ClaimcheckError(f"{self._file}: {json_path(path)}: {problem}")

    def _ids(self, queries: list[Any] | Ids, length: int) -> Ids:
        if not isinstance(queries, list):
            return queries if queries.itemsize == length else self._ids([queries[0].decode()], length)
        with suppress(TypeError):
            ids = _split_ids(_BETWEEN_IDS.decode().join([*queries, ""]).encode("ascii", "replace"), length)
            if ids is not None and len(ids) == len(queries):
                return ids
        index, found = next(
            (index, one)
            for index, one in enumerate(queries)
            if not (isinstance(one, str) and len(one) == length and not one.strip(_HEX.decode()))
        )
        self._refuse(
            ["queries", index],
            f"{shorten(json.dumps(found), 30)} is not {length} lower-case hex characters; "
            "let 'claimcheck import' or claimcheck.record hash the ids",
        )

    def _check(self, values: Any, path: Sequence[str | int], allowed: set[type], remedy: str) -> None:
        if not isinstance(values, list) or len(values) != len(self.ids):
            found = f"{len(values):,} values" if isinstance(values, list) else "no list"
            self._refuse(path, f"has {found} for {len(self.ids):,} queries; give each query a value, or null")
        if not allowed.issuperset(map(type, values)):
            index = next(index for index, value in enumerate(values) if type(value) not in allowed)
            self._refuse([*path, index], f"found {shorten(json.dumps(values[index]), 30)}; {remedy}")

    def texts(self, values: Any, *path: str) -> Texts:
        self._check(values, path, {str, type(None)}, "write a label's value as text, in quotes")
        column = np.array(values, dtype=object)
        return column if self._order is None else column[self._order]

    def scores(self, values: Any, *path: str | int) -> Floats:
        self._check(values, path, {int, float, type(None)}, "a score is a number without quotes, or null")
        try:
            column = np.fromiter(values, np.float64, len(values))
        except OverflowError:
            column = np.array([np.inf])
        if (np.abs(column) > limits.SCORE_SIZE).any():
            index = next(index for index, value in enumerate(values) if abs(value or 0) > limits.SCORE_SIZE)
            self._refuse([*path, index], f"a score may be at most {limits.SCORE_SIZE:g} in size; correct it")
        return column if self._order is None else column[self._order]

    def row(self, name: str, fields: dict[str, Any]) -> Row:
        scores = {key: self.scores(values, "rows", name, "scores", key) for key, values in fields["scores"].items()}
        trials = {}
        for metric, columns in fields.get("trials", {}).items():
            path = ("rows", name, "trials", metric)
            if metric not in scores or not columns:
                self._refuse(path, "trials need a column for each repeat, and their means under 'scores'; add them")
            trials[metric] = np.array([self.scores(values, *path, index) for index, values in enumerate(columns)])
        conditions = _finite(fields.get("conditions", {}), self._file, f"rows.{name}.conditions")
        rounded = converter.structure(fields.get("rounded", {}), dict[str, Rounded])
        return Row(scores, fields.get("means", {}), trials, conditions, fields.get("note"), rounded)


# The model to a run's file: a line for each column, and the same bytes for the same input.


class _Spelled(str):
    """JSON text that is ready."""


def format_run(run: Run) -> bytes:
    scheme = {"length": run.ids.length, "key": run.ids.key, "byPosition": run.ids.by_position}
    quoted = np.full((len(run.queries), run.ids.length + 4), list(b'"' + b" " * run.ids.length + b'", '), np.uint8)
    quoted[:, 1:-3] = np.ascontiguousarray(run.queries).view(np.uint8).reshape(len(quoted), run.ids.length)
    document = {
        "format": FORMAT,
        "conditions": _sorted(run.conditions),
        "ids": _given(scheme) if run.ids != IdScheme() else {},
        "metrics": _given(_sorted({name: _given(asdict(info)) for name, info in run.metrics.items()})),
        "measurements": _sorted({name: _measurement_entry(one) for name, one in run.measurements.items()}),
        "queries": _Spelled(f"[{quoted.tobytes()[:-2].decode()}]"),
        "labels": _sorted({name: values.tolist() for name, values in run.labels.items()}),
        "rows": _sorted({name: _row(row) for name, row in run.rows.items()}),
    }
    if not len(run.queries):
        document |= {"ids": {}, "queries": None, "rows": {}}
    pieces: list[str] = []
    _write(_given(document), "\n", pieces)
    return "".join([*pieces, "\n"]).encode("utf-8", "backslashreplace")


def _measurement_entry(one: Measurement) -> dict[str, Any]:
    return _given(asdict(one)) | {"value": one.value} | ({} if one.decimals is None else {"decimals": one.decimals})


def _row(row: Row) -> dict[str, Any]:
    trials = {name: _Spelled(f"[{', '.join(map(_column, lines))}]") for name, lines in row.trials.items()}
    return _given(
        {
            "note": row.note,
            "conditions": _sorted(row.conditions),
            "means": _sorted({name: mean_of_scored(column) for name, column in row.scores.items()}),
            "rounded": _sorted(
                {
                    name: _Spelled(json.dumps(asdict(one, filter=lambda _, value: value is not None)))
                    for name, one in row.rounded.items()
                }
            ),
            "scores": _sorted({name: _column(column) for name, column in row.scores.items()}),
            "trials": _sorted(trials),
        }
    )


def _number(value: float) -> str:
    if math.isnan(value):
        return "null"
    return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)


def _column(column: Floats) -> _Spelled:
    # Spelling floats is the slow part of saving, and most metrics take few distinct values.
    if len(np.unique(column[:20_000])) < 0.9 * min(len(column), 20_000):
        distinct, positions = np.unique(column, return_inverse=True)
        texts = np.array(list(map(_number, distinct.tolist())), dtype=object)[positions].tolist()
    else:
        texts = list(map(repr, column.tolist()))
        for index in np.flatnonzero(~(column != np.floor(column)) | np.isnan(column)).tolist():
            texts[index] = _number(float(column[index]))
    return _Spelled(f"[{', '.join(texts)}]")


def _given(members: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value}


def _sorted(members: Mapping[str, Any]) -> dict[str, Any]:
    return dict(sorted(members.items()))


def _write(value: Any, newline: str, pieces: list[str]) -> None:
    if isinstance(value, dict) and value:
        for index, (key, member) in enumerate(value.items()):
            pieces.append(f"{',' if index else '{'}{newline}  {json.dumps(key, ensure_ascii=False)}: ")
            _write(member, newline + "  ", pieces)
        pieces.append(newline + "}")
    else:
        pieces.append(value if isinstance(value, _Spelled) else json.dumps(value, ensure_ascii=False))
