"""Making runs from scores, and adding them to the runs on disk."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypedDict

import numpy as np
from attrs import evolve, field, fields_dict, frozen

from claimcheck import limits
from claimcheck.core.metrics import find_metric
from claimcheck.core.results import Record, Result, as_record
from claimcheck.core.units import standard_unit
from claimcheck.errors import ClaimcheckError, count_queries, shorten, suggest
from claimcheck.io.folders import exists
from claimcheck.io.reading import PathLike, is_url, read_bytes
from claimcheck.io.writing import locked, write_files
from claimcheck.runs.catalog import RUNS_FOLDER
from claimcheck.runs.formatting import format_run
from claimcheck.runs.ids import ID_LENGTH, fingerprint, hash_ids, read_key, sort_order
from claimcheck.runs.merging import merge, without_metrics
from claimcheck.runs.model import IdScheme, Measurement, MetricInfo, Row, Run, Texts, mean_of_scored
from claimcheck.runs.parsing import parse_run, run_sha256


class SaveOptions(TypedDict, total=False):
    """The keyword arguments that `record`, `import_results`, `score` and `bench` share. docs/runs.md describes them."""

    runs: PathLike | None
    conditions: Mapping[str, Any]
    lower: Sequence[str]
    higher: Sequence[str]
    units: Mapping[str, str]
    note: str | None
    force: bool
    key_file: PathLike | None
    id_length: int


@frozen
class Batch:
    """Scores on their way to a run, still under their original ids."""

    name: str
    originals: Sequence[str]
    rows: Mapping[str, Row]
    labels: Mapping[str, Texts] = field(factory=dict)
    # Labels whose values are hashed like ids.
    clusters: Sequence[str] = ()
    conditions: Mapping[str, Any] = field(factory=dict)
    metrics: Mapping[str, MetricInfo] = field(factory=dict)
    measurements: Mapping[str, Measurement] = field(factory=dict)
    by_position: bool = False
    # For each row, the metrics that are no longer true of it and have no successor here. `force` removes them.
    outdated: Mapping[str, Sequence[str]] = field(factory=dict)


@frozen
class SavedMetric:
    row: str
    metric: str
    n: int
    missing: int
    mean: float | None
    trials: int


@frozen(repr=False)
class Saved(Result):
    """What was written to one run."""

    name: str
    path: str
    sha256: str
    queries: int
    metrics: tuple[SavedMetric, ...]
    labels: tuple[str, ...]
    notes: tuple[str, ...]
    measurements: Mapping[str, Measurement] = field(factory=dict)

    def records(self) -> list[Record]:
        """A row for each row's metric, and for each recorded figure."""
        blank = dict.fromkeys(["run", *fields_dict(SavedMetric)])
        return [as_record(one, run=self.name) for one in self.metrics] + [
            blank | {"run": self.name, "metric": name, "mean": one.value} for name, one in self.measurements.items()
        ]


def check_name(name: str) -> None:
    if not re.fullmatch(r'(?![.@\s-])[^:/\\<>"|?*\x00-\x1f\ud800-\udfff]{1,200}(?<![. ])(?<!\.json)', name):
        raise ClaimcheckError(f"'{shorten(name)}' cannot name a run; use letters, digits, '-' and '_', without '.json'")


def as_list(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _declared(batch: Batch, options: SaveOptions) -> dict[str, MetricInfo]:
    metrics = dict(batch.metrics)
    names = list(dict.fromkeys(metric for row in batch.rows.values() for metric in row.scores))
    names += batch.measurements
    lower, higher = as_list(options.get("lower", ())), as_list(options.get("higher", ()))
    changes = [(name, "better", "lower") for name in lower] + [(name, "better", "higher") for name in higher]
    changes += [(name, "unit", standard_unit(unit) or "") for name, unit in options.get("units", {}).items()]
    for wanted, what, value in changes:
        metric = find_metric(wanted, names)
        if metric is None:
            raise ClaimcheckError(f"there is no metric '{wanted}' to describe; {suggest(wanted, names)}")
        if value == "lower" and find_metric(metric, higher):
            raise ClaimcheckError(f"'{metric}' is named by both --lower and --higher; keep one")
        metrics[metric] = evolve(metrics.get(metric, MetricInfo()), **{what: value})
    return metrics


def _hashed(values: Texts, key: bytes | None, length: int) -> Texts:
    distinct = [value for value in dict.fromkeys(values.tolist()) if value is not None]
    hashes = dict(zip(distinct, hash_ids(distinct, key, length).astype(str).tolist(), strict=True))
    return np.array([hashes.get(value) for value in values.tolist()], dtype=object)


def build_run(batch: Batch, options: SaveOptions, key: bytes | None) -> Run:
    check_name(batch.name)
    if unknown := options.keys() - SaveOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    length = options.get("id_length", ID_LENGTH)
    if not ID_LENGTH <= length <= 64:
        raise ClaimcheckError(f"an id cannot have {length} characters; give --id-length from {ID_LENGTH} to 64")
    is_summary = batch.measurements and not batch.rows
    if not (0 if is_summary else 1) <= len(batch.originals) <= limits.QUERIES:
        raise ClaimcheckError(f"'{batch.name}' has {len(batch.originals):,} queries; give from 1 to {limits.QUERIES:,}")
    if "" in batch.rows:
        raise ClaimcheckError(f"a row of '{batch.name}' has an empty name; give it one")
    hashes = hash_ids(batch.originals, key, length)
    order = sort_order(hashes)
    ids = hashes[order]
    if (same := np.flatnonzero(ids[1:] == ids[:-1])).size:
        first, second = (shorten(batch.originals[index]) for index in order[same[0] : same[0] + 2])
        raise ClaimcheckError(f"the ids '{first}' and '{second}' have the same hash; use --id-length {length + 4}")
    stated = dict(options.get("conditions") or {})
    try:
        stated = json.loads(json.dumps(stated, allow_nan=False, default=_plain))
    except (TypeError, ValueError) as error:
        raise ClaimcheckError(f"conditions must be text, finite numbers, true or false ({error})") from None
    rows = {
        name: Row(
            scores={metric: column[order] for metric, column in row.scores.items()},
            trials={metric: lines[:, order] for metric, lines in row.trials.items()},
            conditions={key: value for key, value in row.conditions.items() if key not in stated},
            note=options.get("note") or row.note,
            rounded=row.rounded,
        )
        for name, row in batch.rows.items()
    }
    labels = {
        label: (_hashed(values, key, length) if label in batch.clusters else values)[order]
        for label, values in batch.labels.items()
    }
    scheme = IdScheme(length, fingerprint(key), batch.by_position)
    conditions = {**batch.conditions, **stated}
    return Run(batch.name, ids, rows, conditions, _declared(batch, options), labels, scheme, batch.measurements)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"found {type(value).__name__}")


def _folder(options: SaveOptions) -> Path:
    where = os.fspath(options.get("runs") or RUNS_FOLDER)
    if is_url(where):
        raise ClaimcheckError(f"{where}: runs are saved on disk; give --runs a folder")
    return Path(where)


def saved_run(name: str, options: SaveOptions) -> Run | None:
    """The run that saving under this name would add to."""
    check_name(name)
    path = _folder(options) / f"{name}.json"
    return parse_run(read_bytes(path), name, path.as_posix()) if exists(path) else None


def _combined(run: Run, batch: Batch, options: SaveOptions) -> tuple[Path, Run, list[str]]:
    path = _folder(options) / f"{run.name}.json"
    if old := saved_run(run.name, options):
        force = options.get("force", False)
        return path, *merge(without_metrics(old, batch.outdated) if force else old, run, force)
    if not run.rows and not run.measurements:
        raise ClaimcheckError(f"{path.as_posix()}: no such run to add labels to; import its scores first")
    return path, run, []


def check_savable(batch: Batch, options: SaveOptions) -> None:
    """Raise what saving would, before slow work is done in vain."""
    _combined(build_run(batch, options, read_key(options.get("key_file"))), batch, options)


def save_batches(batches: Sequence[Batch], options: SaveOptions) -> tuple[Saved, ...]:
    """Add each batch to its run, or change nothing."""
    key = read_key(options.get("key_file"))
    runs = [build_run(batch, options, key) for batch in batches]
    files, saved = {}, []
    with locked(_folder(options)):
        for run, batch in zip(runs, batches, strict=True):
            path, whole, notes = _combined(run, batch, options)
            files[path] = format_run(whole)
            if run.ids.by_position:
                notes.append(f"'{run.name}' has ids by position: it pairs only with runs in the same order")
            if len(whole.queries) > len(run.queries) > 0:
                notes.append(
                    f"'{run.name}' also holds {count_queries(len(whole.queries) - len(run.queries))} from before"
                )
            saved.append(summary_of(run, path, files[path], notes))
        write_files(files)
    return tuple(saved)


def summary_of(run: Run, path: Path, data: bytes, notes: Sequence[str]) -> Saved:
    labels, recorded = tuple(run.labels), MappingProxyType(dict(run.measurements))
    return Saved(
        run.name, path.as_posix(), run_sha256(data), len(run.queries), _metrics(run), labels, tuple(notes), recorded
    )


def _metrics(run: Run) -> tuple[SavedMetric, ...]:
    found = []
    for name, row in run.rows.items():
        for metric, column in row.scores.items():
            missing, trials = int(np.isnan(column).sum()), len(row.trials.get(metric, [None]))
            found.append(SavedMetric(name, metric, len(column) - missing, missing, mean_of_scored(column), trials))
    return tuple(found)
