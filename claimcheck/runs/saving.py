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
from numpy.typing import NDArray

from claimcheck import limits
from claimcheck.core.estimates import Floats
from claimcheck.core.rows import Record, Result, as_list, as_record
from claimcheck.core.samples import MetricInfo
from claimcheck.core.units import find_metric, metric_key, standard_unit
from claimcheck.errors import ClaimcheckError, count, count_queries, listing, shorten, suggest
from claimcheck.io.files import PathLike, is_url, locked, read_bytes, write_files
from claimcheck.io.folders import exists
from claimcheck.runs.catalog import RUNS_FOLDER
from claimcheck.runs.file import format_run, parse_run, run_sha256
from claimcheck.runs.run import (
    ID_LENGTH,
    IdScheme,
    Measurement,
    Rounded,
    Row,
    Run,
    Texts,
    fingerprint,
    hash_ids,
    mean_of_scored,
    read_key,
    sort_order,
    spread,
    stale_figures,
    unite,
)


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
        return path, *merge(_without_metrics(old, batch.outdated) if force else old, run, force)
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


# Adding rows, metrics, labels and queries to a run that exists. Nothing is replaced without `force`.

# Conditions that change every score, and so cannot differ within a row.
SCORING_CONDITIONS = ("judgments", "minGrade", "denominator")


def merge(old: Run, new: Run, force: bool) -> tuple[Run, list[str]]:
    """The combined run, and notes for the user."""
    new = _respelled(new, old)
    if not len(old.queries) or not len(new.queries):
        return _with_figures(old, new, force), _kept_figures(old, new) if force else []
    if force and not old.measurements and all(_replaces(new, old, row) for row in old.rows) and old.ids != new.ids:
        return new, []
    if old.ids != new.ids:
        raise ClaimcheckError(
            f"{old.file}: {_id_difference(old, new)}; make the ids the same way, or use another --name"
        )
    _check_unedited(old, force)
    queries, old_at, new_at = unite(old.queries, new.queries)
    fresh = len(queries) - len(old.queries)
    before, added = _spread_run(old, old_at, len(queries)), _spread_run(new, new_at, len(queries))
    rows = dict(before.rows)
    for name, row in added.rows.items():
        place = f"{old.file}: row '{name}'"
        rows[name] = _merge_row(rows[name], row, new_at, force, place) if name in rows else row
    conditions, rows = _merge_conditions(old, new, rows)
    merged = evolve(
        old,
        queries=queries,
        rows=rows,
        conditions=conditions,
        metrics=_merge_metrics(old, new, force),
        labels=_merge_labels(before, added, force),
        measurements=_merge_measurements(old, new, force),
    )
    if force and new_at is not None:
        return _without_abandoned(merged, new_at), []
    notes = [f"{count_queries(fresh)} were new to '{old.name}'; its other columns have no score for them"]
    return merged, notes if fresh else []


def _check_unedited(old: Run, force: bool) -> None:
    """Saving recomputes the means, which would hide that someone edited the scores."""
    if not force and (stale := stale_figures(old)):
        raise ClaimcheckError(f"{old.file}: {stale[0].detail}; restore the file, or accept its scores with --force")


def _with_figures(old: Run, new: Run, force: bool) -> Run:
    """Where one of the two has only measurements, the other's queries stay as they are."""
    _check_unedited(old, force)
    return evolve(
        new if len(new.queries) else old,
        conditions={**old.conditions, **new.conditions},
        metrics=_merge_metrics(old, new, force),
        measurements=_merge_measurements(old, new, force),
    )


def _kept_figures(old: Run, new: Run) -> list[str]:
    """They may be another file's, which must not be lost, or those of a line that this file no longer has."""
    kept = [name for name in old.measurements if name not in new.measurements] if new.measurements else []
    note = (
        f"'{old.name}' keeps {count(len(kept), 'figure')} from before, which these files do not give: {listing(kept)}; "
        f"if they are out of date, delete {old.file} and import again, or import with --track"
    )
    return [note] if kept else []


def _merge_measurements(old: Run, new: Run, force: bool) -> dict[str, Measurement]:
    again = [name for name, one in new.measurements.items() if old.measurements.get(name, one) != one]
    if again and not force:
        raise ClaimcheckError(f"{old.file}: already has the measurement '{min(again)}'; use --force to replace it")
    return {**old.measurements, **new.measurements}


def _without_metrics(run: Run, outdated: Mapping[str, Sequence[str]]) -> Run:
    """The run without the named metrics of the named rows."""
    rows = dict(run.rows)
    for name in outdated.keys() & rows.keys():
        parts: dict[str, Any] = {
            part: {metric: one for metric, one in getattr(rows[name], part).items() if metric not in outdated[name]}
            for part in ("scores", "means", "trials", "rounded")
        }
        rows[name] = evolve(rows[name], **parts)
    return evolve(run, rows=rows)


def _replaces(new: Run, old: Run, row: str) -> bool:
    return row in new.rows and old.rows[row].scores.keys() <= new.rows[row].scores.keys()


def _id_difference(old: Run, new: Run) -> str:
    if old.ids.key != new.ids.key:
        return (
            f"its ids were made with {'another' if old.ids.key and new.ids.key else 'a' if old.ids.key else 'no'} key"
        )
    if old.ids.length != new.ids.length:
        return f"its ids have {old.ids.length} characters (--id-length)"
    return f"its ids are {'' if old.ids.by_position else 'not '}by position"


def _respelled(new: Run, old: Run) -> Run:
    """`new`, with the metrics that `old` has too under the names they have there."""
    present = [metric for row in old.rows.values() for metric in row.scores]
    known = {metric_key(metric): metric for metric in present}
    own = {metric for row in new.rows.values() for metric in row.scores}

    def renamed(members: Any) -> Any:
        names = {key: known.get(metric_key(key), key) for key in members}
        return {key if key in present or names[key] in own else names[key]: one for key, one in members.items()}

    rows = {
        name: evolve(row, scores=renamed(row.scores), trials=renamed(row.trials), rounded=renamed(row.rounded))
        for name, row in new.rows.items()
    }
    return evolve(new, rows=rows, metrics=renamed(new.metrics))


def _each_column(run: Run, change: Any) -> Run:
    def each(columns: Any) -> Any:
        return {name: change(column) for name, column in columns.items()}

    rows = {name: evolve(row, scores=each(row.scores), trials=each(row.trials)) for name, row in run.rows.items()}
    return evolve(run, rows=rows, labels=each(run.labels))


def _spread_run(run: Run, positions: NDArray[np.intp] | None, size: int) -> Run:
    return _each_column(run, lambda column: spread(column, positions, size))


def _without_abandoned(run: Run, kept: NDArray[np.intp]) -> Run:
    """The run without the queries whose only scores were just replaced."""
    keep = np.any([~np.isnan(column) for row in run.rows.values() for column in row.scores.values()], axis=0)
    keep[kept] = True
    return evolve(_each_column(run, lambda column: column[..., keep]), queries=run.queries[keep])


def _is_known(old: Row, new: Row, metric: str, listed: NDArray[np.intp] | None) -> bool:
    """Whether the row has these very scores and trials, and lacks the same ones, for the queries that `new` lists."""
    at = slice(None) if listed is None else listed
    before, given = (row.trials.get(metric, row.scores.get(metric)) for row in (old, new))
    return before is not None and given is not None and np.array_equal(before[..., at], given[..., at], equal_nan=True)


def _merge_row(old: Row, new: Row, listed: NDArray[np.intp] | None, force: bool, place: str) -> Row:
    scores, trials, rounded = dict(old.scores), dict(old.trials), dict(old.rounded)
    for metric, column in new.scores.items():
        if not force and _is_known(old, new, metric, listed):
            continue
        lines, before = new.trials.get(metric), rounded.pop(metric, None)
        rounded |= {metric: new.rounded[metric]} if metric in new.rounded else {}
        if metric in scores and not force:
            if overlap := int((~np.isnan(column) & ~np.isnan(scores[metric])).sum()):
                raise ClaimcheckError(
                    f"{place} already has '{metric}' for {count_queries(overlap)}; "
                    "use --force to replace the scores, or another --row or --name"
                )
            if np.shape(lines) != np.shape(trials.get(metric)):  # type: ignore[arg-type]
                raise ClaimcheckError(f"{place} has another number of trials for '{metric}'; import the files together")
            lines = None if lines is None else _filled(lines, trials[metric])
            column = _filled(column, scores[metric])
            if parts := [one.decimals for one in (before, rounded.get(metric)) if one]:
                rounded[metric] = Rounded(min(parts))  # neither part's mean is that of the whole
        scores[metric] = column
        trials.pop(metric, None)
        if lines is not None:
            trials[metric] = lines
    return Row(scores, {}, trials, old.conditions, new.note or old.note, rounded)


def _filled(column: Floats, filler: Floats) -> Floats:
    return np.where(np.isnan(column), filler, column)


def _merge_conditions(old: Run, new: Run, rows: dict[str, Row]) -> tuple[dict[str, Any], dict[str, Row]]:
    """A condition stands once in the run, and again in each row where it is different."""
    effective = {name: {**old.conditions, **row.conditions} for name, row in old.rows.items()}
    for name, row in new.rows.items():
        before, given = effective.get(name, {}), {**new.conditions, **row.conditions}
        kept = name in old.rows and any(
            metric not in row.scores
            or np.isnan(rows[name].scores[metric]).sum()
            < len(rows[name].scores[metric]) - (~np.isnan(row.scores[metric])).sum()
            for metric in old.rows[name].scores
        )
        for key in SCORING_CONDITIONS:
            if kept and key in before and given.get(key, before[key]) != before[key]:
                raise ClaimcheckError(
                    f"{old.file}: row '{name}' was scored with other '{key}'; use another --row or --name"
                )
        if kept and "source" in before and "source" in given:
            given["source"] = " ".join(dict.fromkeys(f"{before['source']} {given['source']}".split()))
        effective[name] = before | given
    shared = {**new.conditions, **old.conditions}
    for key in shared:
        values = [conditions[key] for conditions in effective.values() if key in conditions]
        if values and shared[key] not in values:
            shared[key] = values[0]
    own = {
        name: {key: value for key, value in conditions.items() if key not in shared or shared[key] != value}
        for name, conditions in effective.items()
    }
    return shared, {name: evolve(row, conditions=own[name]) for name, row in rows.items()}


def _merge_metrics(old: Run, new: Run, force: bool) -> dict[str, MetricInfo]:
    metrics = dict(old.metrics)
    for metric, info in new.metrics.items():
        before = metrics.get(metric, MetricInfo())
        for was, given in ((before.better, info.better), (before.unit, info.unit)):
            if was and given and was != given and not force:
                raise ClaimcheckError(f"{old.file}: has '{metric}' as '{was}', not '{given}'; use --force to change it")
        metrics[metric] = MetricInfo(info.better or before.better, info.unit or before.unit)
    return metrics


def _merge_labels(old: Run, new: Run, force: bool) -> dict[str, Any]:
    labels = dict(old.labels)
    for label, values in new.labels.items():
        before = labels.get(label, values)
        given = np.not_equal(values, np.array(None))
        if not force and (changed := int((given & np.not_equal(before, np.array(None)) & (values != before)).sum())):
            raise ClaimcheckError(
                f"{old.file}: gives {count_queries(changed)} another '{label}'; check the ids, or use --force"
            )
        labels[label] = np.where(given, values, before)
    return labels
