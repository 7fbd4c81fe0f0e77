"""`diff`: runs against a baseline, paired by query."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from claimcheck.claims.named_runs import open_runs
from claimcheck.core.estimates import holm
from claimcheck.core.figures import Figures
from claimcheck.core.rows import Record, Result, as_list, as_record, read_only
from claimcheck.core.samples import Reading, as_where
from claimcheck.core.units import find_metric
from claimcheck.core.verdicts import INCONCLUSIVE, fragility, is_equivalent, range_warning, scored_trials, verdict_of
from claimcheck.errors import ClaimcheckError, count_queries, listing, suggest
from claimcheck.io.files import PathLike
from claimcheck.runs.catalog import Catalog, split_reference
from claimcheck.runs.run import System, stale_figures
from claimcheck.runs.sampling import Queries, other_scoring, take_sample


@frozen
class QueryChange:
    id: str
    a: float
    b: float
    diff: float
    # The id before it was hashed, where `diff` was given a file that has it.
    original: str | None = None


@frozen(repr=False)
class Difference(Result):
    """One metric, b against a. `se`, `low` and `high` describe `estimate`: `diff`, unless `of` says otherwise."""

    n: int
    a: float
    b: float
    diff: float
    se: float | None
    low: float | None
    high: float | None
    p: float | None
    wins: int | None
    losses: int | None
    ties: int
    verdict: str | None
    estimate: float | None
    selected: int
    missing: int
    unit: str | None
    better: str | None
    corrected_p: float | None
    warnings: tuple[str, ...]
    gained: tuple[QueryChange, ...]
    lost: tuple[QueryChange, ...]
    _figures: Figures = field(eq=False, alias="figures")
    _originals: Mapping[str, str] = field(eq=False, alias="originals")

    def per_query(self) -> tuple[QueryChange, ...]:
        """Every paired query, in the order of the hashed ids."""
        return _changes(self._figures, range(self.n), self._originals)

    def _gist(self) -> Iterable[str]:
        interval = "" if self.low is None else f" [{self.low:.4g}, {self.high:.4g}]"
        return (
            f"{self.a:.4g} → {self.b:.4g}",
            f"{self.diff:+.4g}{interval}",
            self.verdict or "no verdict",
            f"n={self.n}",
        )


@frozen(repr=False)
class Comparison(Result):
    """The result of `diff`. With several runs or `by`, `others` holds the comparisons after the first.

    Example:
        result = claimcheck.diff("bm25", "hybrid").metrics["recall@5"]
        print(result.diff, result.low, result.high, result.verdict)
    """

    a: str
    b: str
    metrics: Mapping[str, Difference] = field(converter=read_only)
    group: str | None
    decides: bool
    of: str
    level: float
    settings: tuple[str, ...]
    # The conditions that differ, each with a's value and b's.
    conditions: Mapping[str, tuple[Any, Any]] = field(converter=read_only)
    notes: tuple[str, ...]
    others: tuple["Comparison", ...] = ()

    def _rows(self) -> list[tuple[Record, Difference]]:
        return [
            ({"baseline": one.a, "run": one.b, "group": one.group, "metric": metric}, difference)
            for one in (self, *self.others)
            for metric, difference in one.metrics.items()
        ]

    def records(self) -> list[Record]:
        """A row for each run, group and metric, those of `others` too."""
        return [as_record(difference, **whose) for whose, difference in self._rows()]

    def differences(self, metric: str | None = None) -> list[Record]:
        """A row for each query of each row of `records`, or only of one metric's."""
        rows = self._rows()
        known = dict.fromkeys(whose["metric"] for whose, _ in rows)
        if metric is not None and (found := find_metric(metric, known)) is None:
            raise ClaimcheckError(f"'{metric}' was not compared; {suggest(metric, known)}")
        return [
            as_record(change, **whose)
            for whose, difference in rows
            if metric is None or whose["metric"] == found
            for change in difference.per_query()
        ]

    def _gist(self) -> Iterable[str]:
        yield f"{self.a} → {self.b}" + (f" ({self.group})" if self.group else "")
        yield from [f"and {len(self.others):,} more"] if self.others else []
        yield from (f"{name} {one.diff:+.4g} {one.verdict or ''}".strip() for name, one in self.metrics.items())


@frozen
class _Pair:
    a: System
    b: System
    group: str | None
    figures: dict[str, Figures]
    notes: list[str]


def diff(
    a: PathLike,
    b: PathLike,
    *more: PathLike,
    row: str | None = None,
    metrics: Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    by: str | None = None,
    method: str = "normal",
    level: float = 0.95,
    cluster: str | None = None,
    summary: str = "mean",
    percentile: str = "linear",
    missing: str = "skip",
    over: str = "queries",
    of: str = "diff",
    within: float | None = None,
    resamples: int = 10_000,
    top: int = 0,
    runs: PathLike | None = None,
    average: str | None = None,
    reduce: str = "mean",
    ids_from: PathLike | Sequence[PathLike] = (),
    key_file: PathLike | None = None,
) -> Comparison:
    """Compare b with a, query by query. Differences are b − a.

    A third argument is a row of both runs, or a further run. Several runs, or the groups of the label `by`, are
    corrected together for each metric (Holm). `ids_from` names files that hold the queries' original ids.

    Example:
        claimcheck.diff("bm25", "hybrid", metrics=["ndcg@10"], method="t").metrics["ndcg@10"].verdict
    """
    if within is not None and not 0 < within < np.inf:
        raise ClaimcheckError(f"--within {within} is no margin; give a positive one, in the metric's unit")
    reading = Reading(as_where(where), missing, False, summary, percentile, over, method, level, cluster, of, resamples)
    reading = evolve(reading, average=average, reduce=reduce)
    catalog = open_runs(runs)
    if len(more) == 1 and row is None and _names_row(os.fspath(more[0]), [a, b], catalog):
        row, more = os.fspath(more[0]), ()
    baseline = catalog.system(os.fspath(a), row)
    pairs = [
        pair
        for other in (b, *more)
        for pair in _pairs(baseline, catalog.system(os.fspath(other), row), as_list(metrics), reading, by)
    ]
    originals = _originals(ids_from, baseline, key_file)
    corrected = _corrected(pairs) if len(pairs) > 1 else {}
    settings = reading.departures(missing="skip")
    settings += ([f"within={within:g}"] if within is not None else []) + (["Holm-corrected"] if corrected else [])
    first, *others = (
        Comparison(
            a=pair.a.name,
            b=pair.b.name,
            metrics={
                name: _difference(one, corrected.get(one), within, top, originals) for name, one in pair.figures.items()
            },
            group=pair.group,
            decides=pair.a.decides() and pair.b.decides(),
            of=of,
            level=level,
            settings=tuple(settings),
            conditions=differing_conditions(pair.a, pair.b),
            notes=tuple(_notes(pair.a, pair.b) + pair.notes),
        )
        for pair in pairs
    )
    return evolve(first, others=tuple(others))


def _originals(files: PathLike | Sequence[PathLike], baseline: System, key_file: PathLike | None) -> dict[str, str]:
    if not files:
        return {}
    from claimcheck.importers.importing import original_ids

    return original_ids([files] if isinstance(files, str | os.PathLike) else files, baseline.run, key_file)


def _names_row(word: str, references: Sequence[PathLike], catalog: Catalog) -> bool:
    """Whether a third word is a row of the two runs, and not a third run."""
    rows = [row for one in references for row in catalog.run(split_reference(os.fspath(one))[0]).rows]
    is_run = word in catalog.names()
    if word in rows and is_run:
        raise ClaimcheckError(f"'{word}' is both a row and a run; write --row {word}, or {word}:ROW for the run")
    if word not in rows and not is_run and not re.search(r"[:/\\@]|\.json$", word):
        raise ClaimcheckError(f"'{word}' is neither a row nor a run; {suggest(word, [*rows, *catalog.names()])}")
    return word in rows


def _shared_metrics(a: System, b: System, metrics: list[str]) -> tuple[list[str], list[str]]:
    """With a note on those that are left out."""
    shared = [name for name in a.scores if find_metric(name, b.scores)]
    if recorded := [one.name for one in (a, b) if not one.scores]:
        raise ClaimcheckError(
            f"'{recorded[0]}' has only recorded figures, and no queries to pair; see them with 'claimcheck show', "
            "and compare them in a claim with 'measurement', 'a' and 'b'"
        )
    if not metrics and not shared:
        raise ClaimcheckError(
            f"'{a.name}' ({listing(a.scores)}) and '{b.name}' ({listing(b.scores)}) share no metric; "
            "give them one name with 'claimcheck import --rename'"
        )
    for name in metrics:
        a.metric(name), b.metric(name)
    alone = [name for one, other in ((a, b), (b, a)) for name in one.scores if not find_metric(name, other.scores)]
    return shared, [f"in only one of the runs, and not compared: {listing(alone)}"] if alone and not metrics else []


def _pairs(a: System, b: System, metrics: list[str], reading: Reading, by: str | None) -> list[_Pair]:
    reading = evolve(reading, same_judgments=False)
    shared, notes = _shared_metrics(a, b, metrics)
    queries = Queries([a, b])
    chosen = queries.select(reading.where)
    readings: dict[str | None, Reading] = {None: reading}
    if by:
        values = queries.label(by)[chosen].tolist()
        groups = sorted(set(values) - {None})
        readings = {f"{by}={value}": evolve(reading, where=(*reading.where, (by, (value,)))) for value in groups}
        notes += [f"in no group: {count_queries(values.count(None))} without '{by}'"] if None in values else []
    pairs, failures = [], []
    for group, grouped in readings.items():
        figures, skipped = {}, []
        for name in metrics or shared:
            try:
                figures[name] = Figures(take_sample([a, b], name, grouped), grouped)
            except ClaimcheckError as error:
                if metrics and not by:
                    raise
                failures.append(error)
                skipped.append(f"{name} is not compared{f' for {group}' if group else ''}: {error}")
        pairs.append(_Pair(a, b, group, figures, notes + skipped))
    if not any(pair.figures for pair in pairs):
        raise failures[0] if failures else ClaimcheckError(f"no selected query has a '{by}'; check --by")
    return pairs


def _corrected(pairs: list[_Pair]) -> dict[Figures, float]:
    corrected: dict[Figures, float] = {}
    for name in dict.fromkeys(name for pair in pairs for name in pair.figures):
        family = [one for pair in pairs if (one := pair.figures.get(name)) and one.get("p") is not None]
        corrected |= holm({one: one.p for one in family})
    return corrected


def _difference(
    figures: Figures, corrected_p: float | None, within: float | None, top: int, originals: Mapping[str, str]
) -> Difference:
    sample, get = figures.sample, figures.get
    verdict = None if get("p") is None else verdict_of(figures, corrected_p)
    warnings = [range_warning(figures), fragility(figures) if verdict not in (None, INCONCLUSIVE) else None]
    warnings.append(scored_trials(sample))
    if verdict == INCONCLUSIVE and within is not None and is_equivalent(figures, within):
        verdict = "equivalent"
    wins, losses, known = get("wins"), get("losses"), sample.better is not None
    gains = figures.d * (-1 if sample.better == "lower" else 1)
    return Difference(
        n=figures.n,
        a=figures.summaries[0],
        b=figures.summaries[1],
        diff=figures.centre,
        se=get("se"),
        low=get("low"),
        high=get("high"),
        p=get("p"),
        wins=int(wins or 0) if known else None,
        losses=int(losses or 0) if known else None,
        ties=int(get("ties") or 0),
        verdict=verdict,
        estimate=get(figures.of),
        selected=sample.selected,
        missing=sample.lacking,
        unit=sample.unit,
        better=sample.better,
        corrected_p=corrected_p,
        warnings=tuple(filter(None, warnings)),
        gained=_largest(figures, gains, top, originals),
        lost=_largest(figures, -gains, top, originals),
        figures=figures,
        originals=originals,
    )


def _largest(figures: Figures, gains: Any, top: int, originals: Mapping[str, str]) -> tuple[QueryChange, ...]:
    if top <= 0 or figures.sample.ids is None:
        return ()
    order = [index for index in np.argsort(-gains, kind="stable")[:top] if gains[index] > 0]
    return _changes(figures, order, originals)


def _changes(figures: Figures, positions: Iterable[Any], originals: Mapping[str, str]) -> tuple[QueryChange, ...]:
    ids, (a, b) = figures.sample.ids, figures.sample.columns
    if ids is None:
        raise ClaimcheckError("this comparison is of trials or groups, not of queries; leave out 'over' or 'cluster'")
    return tuple(
        QueryChange(query := ids[at].decode(), float(a[at]), float(b[at]), float(figures.d[at]), originals.get(query))
        for at in positions
    )


def differing_conditions(a: System, b: System) -> dict[str, tuple[Any, Any]]:
    first, second = a.conditions, b.conditions
    keys = sorted((first.keys() | second.keys()) - {"source"})
    return {key: (first.get(key), second.get(key)) for key in keys if first.get(key) != second.get(key)}


def _notes(a: System, b: System) -> list[str]:
    notes = [f"{run.file}: {one.detail}" for run in dict.fromkeys([a.run, b.run]) for one in stale_figures(run)]
    sizes = len(a.run.queries), len(b.run.queries)
    shared = sum(sizes) - len(Queries([a, b]).ids)
    if shared < max(sizes):
        notes.append(
            f"'{a.name}' has {sizes[0]:,} queries and '{b.name}' {sizes[1]:,}; only the {shared:,} shared are paired"
        )
    if condition := other_scoring(a, b):
        notes.append(f"'{a.name}' and '{b.name}' were scored against different judgments (see '{condition}')")
    if a.run.ids.by_position:
        notes.append("ids are by position: the pairs are right only if both files had the queries in the same order")
    return notes
