"""The model to a run's file: a line for each column, and the same bytes for the same input."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import asdict

from claimcheck.core.estimates import Floats
from claimcheck.io.schemas import FORMAT
from claimcheck.runs.model import IdScheme, Measurement, Row, Run, mean_of_scored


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
