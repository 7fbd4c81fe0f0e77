"""`show`: the runs in a folder, or one run's conditions and means."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, overload

from attrs import evolve, field, fields_dict, frozen

from claimcheck.claims.named_runs import open_runs
from claimcheck.core.figures import Figures
from claimcheck.core.rows import Record, Result, as_list, as_record, read_only
from claimcheck.core.samples import Reading, as_where
from claimcheck.core.units import find_metric
from claimcheck.core.verdicts import range_warning, scored_trials
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.io.files import PathLike
from claimcheck.runs.catalog import Catalog, split_reference
from claimcheck.runs.run import Measurement, System, stale_figures
from claimcheck.runs.sampling import Queries, take_sample


@frozen
class Estimate:
    n: int
    value: float | None
    se: float | None
    low: float | None
    high: float | None
    missing: int
    unit: str | None
    better: str | None


@frozen(repr=False)
class RunSummary(Result):
    name: str
    sha256: str
    queries: int
    conditions: Mapping[str, Any] = field(converter=read_only)
    rows: Mapping[str, Mapping[str, Estimate]] = field(converter=read_only)
    row_conditions: Mapping[str, Mapping[str, Any]] = field(converter=read_only)
    row_notes: Mapping[str, str] = field(converter=read_only)
    # How many distinct values each label has.
    labels: Mapping[str, int] = field(converter=read_only)
    measurements: Mapping[str, Measurement] = field(converter=read_only)
    level: float
    settings: tuple[str, ...]
    notes: tuple[str, ...]

    def records(self) -> list[Record]:
        """A row for each row's metric, and for each recorded figure."""
        rows = [(row, name, one) for row, estimates in self.rows.items() for name, one in estimates.items()]
        records = [as_record(one, run=self.name, row=row, metric=name) for row, name, one in rows]
        blank = dict.fromkeys(["run", "row", "metric", *fields_dict(Estimate)])
        return records + [
            blank | {"run": self.name, "metric": name, "value": one.value, "unit": one.unit}
            for name, one in self.measurements.items()
        ]


@frozen
class ListedRun:
    name: str
    sha256: str
    queries: int
    rows: tuple[str, ...]
    metrics: tuple[str, ...]


@frozen(repr=False)
class RunList(Result):
    runs: tuple[ListedRun, ...]
    unreadable: tuple[str, ...]

    def records(self) -> list[Record]:
        """A row for each run."""
        return [as_record(one) | {"rows": list(one.rows), "metrics": list(one.metrics)} for one in self.runs]


@overload
def show(run: None = None, *, runs: PathLike | None = None) -> RunList: ...
@overload
def show(
    run: PathLike,
    *,
    metrics: Sequence[str] = ...,
    where: Mapping[str, Any] | None = ...,
    method: str = ...,
    level: float = ...,
    cluster: str | None = ...,
    summary: str = ...,
    percentile: str = ...,
    missing: str = ...,
    over: str = ...,
    resamples: int = ...,
    runs: PathLike | None = ...,
    average: str | None = ...,
    reduce: str = ...,
) -> RunSummary: ...
def show(
    run: PathLike | None = None,
    *,
    metrics: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    method: str = "normal",
    level: float = 0.95,
    cluster: str | None = None,
    summary: str = "mean",
    percentile: str = "linear",
    missing: str = "skip",
    over: str = "queries",
    resamples: int = 10_000,
    runs: PathLike | None = None,
    average: str | None = None,
    reduce: str = "mean",
) -> RunList | RunSummary:
    """List the runs, or give one run's conditions and its means with their intervals.

    Example:
        claimcheck.show("bm25").rows["core"]["recall@5"].value
    """
    catalog = open_runs(runs)
    reading = Reading(
        as_where(where), missing, False, summary, percentile, over, method, level, cluster, "diff", resamples
    )
    reading = evolve(reading, average=average, reduce=reduce)
    if run is None:
        if metrics or reading != Reading(missing="skip"):
            raise ClaimcheckError("these options apply to one run; name it, as in 'claimcheck show RUN'")
        return _list(catalog)
    name, row = split_reference(os.fspath(run))
    found = catalog.run(name)
    systems = [found.pick(one) for one in (found.rows if row is None else [row])]
    known = list(dict.fromkeys(metric for system in systems for metric in system.scores))
    for wanted in as_list(metrics):
        if not any(find_metric(wanted, system.scores) for system in systems):
            raise ClaimcheckError(f"run '{found.name}' has no metric '{wanted}'; {suggest(wanted, known)}")
    notes = [f"{found.file}: {stale.detail}" for stale in stale_figures(found)]
    notes += ["ids are by position"] if found.ids.by_position else []
    rows = {system.row: read_only(estimate_row(system, as_list(metrics), reading, notes)) for system in systems}
    return RunSummary(
        name=found.name,
        sha256=found.sha256,
        queries=len(found.queries),
        conditions=found.conditions,
        rows=rows,
        row_conditions={one: found.rows[one].conditions for one in rows if found.rows[one].conditions},
        row_notes={one: note for one in rows if (note := found.rows[one].note)},
        labels={label: len(set(values.tolist()) - {None}) for label, values in found.labels.items()},
        measurements=found.measurements,
        level=level,
        settings=tuple(reading.departures(missing="skip")),
        notes=tuple(notes),
    )


def estimate_row(system: System, metrics: list[str], reading: Reading, notes: list[str]) -> dict[str, Estimate]:
    if not system.scores:
        return {}
    chosen = Queries([system]).select(reading.where)
    estimates = {}
    for wanted in metrics or system.scores:
        if (name := find_metric(wanted, system.scores)) is None:
            continue
        column = system.scores[name][chosen]
        if (column != column).all():
            info = system.run.info(name)
            estimates[wanted] = Estimate(0, None, None, None, None, len(column), info.unit, info.better)
            continue
        try:
            figures = Figures(take_sample([system], name, reading), reading)
        except ClaimcheckError as error:
            # Such as a cost beside a pass rate, under pass@K.
            if metrics or reading.reduce == "mean" or not system.run.rows[system.row].trials:
                raise
            notes.append(f"{name} is not shown: {error}")
            continue
        if reading.method == "wilson" and not figures.is_binary:
            notes.append(f"{system.name}, {name}: Wilson's interval needs scores of 0 or 1")
        value, se, low, high = (figures.get(key) for key in ("value", "se", "low", "high"))
        sample = figures.sample
        estimates[wanted] = Estimate(figures.n, value, se, low, high, sample.lacking, sample.unit, sample.better)
        notes += [f"{system.name}, {name}: {one}" for one in (range_warning(figures), scored_trials(sample)) if one]
    return estimates


def _list(catalog: Catalog) -> RunList:
    if not catalog.names():
        raise ClaimcheckError(f"no runs in {catalog.place}; make one with 'claimcheck import', or use --runs")
    listed, unreadable = [], []
    for name in catalog.names():
        try:
            run = catalog.run(name)
        except ClaimcheckError as error:
            unreadable.append(error.problems[0])
            continue
        metrics = dict.fromkeys(metric for row in run.rows.values() for metric in row.scores or run.measurements)
        listed.append(ListedRun(name, run.sha256, len(run.queries), tuple(run.rows), tuple(metrics)))
    return RunList(tuple(listed), tuple(unreadable))
