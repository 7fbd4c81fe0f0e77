"""`bench`: search tools over a fixture, to a run. A tool is a black box: only its output and its files are seen."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve, field, frozen

from claimcheck.commands.diff import Comparison, diff
from claimcheck.commands.show import RunSummary, show
from claimcheck.core.estimates import summarise
from claimcheck.core.rows import Record, Result, as_list, read_only
from claimcheck.core.samples import MetricInfo
from claimcheck.errors import ClaimcheckError, count, count_queries, shorten
from claimcheck.io.files import PathLike
from claimcheck.retrieval.costs import Costs, corpus_conditions, machine_conditions
from claimcheck.retrieval.fixtures import Task, read_fixture
from claimcheck.retrieval.judgments import Documents, Flags, Judged, read_documents, read_judgments
from claimcheck.retrieval.scorer import Refresh, Scorer
from claimcheck.retrieval.searchers import Command, EachTime, Failure, Function, KeptAlive, Search, Searcher, ranked_ids
from claimcheck.runs.catalog import RUNS_FOLDER
from claimcheck.runs.run import Measurement, Row
from claimcheck.runs.saving import Batch, Saved, SaveOptions, check_savable, save_batches, saved_run

if TYPE_CHECKING:
    from typing_extensions import Unpack

LATENCY = "latency"


@frozen
class Failed:
    row: str
    query: str
    reason: str


@frozen(repr=False)
class Benched(Result):
    run: Saved
    summary: RunSummary
    # For each row, p50, p95 and p99 in ms.
    latency: Mapping[str, Mapping[str, float]] = field(converter=read_only)
    comparisons: tuple[Comparison, ...]
    unresolved: Mapping[str, tuple[str, ...]] = field(converter=read_only)
    dropped: tuple[str, ...]
    failed: tuple[Failed, ...]
    notes: tuple[str, ...]

    def records(self) -> list[Record]:
        """Those of the summary."""
        return self.summary.records()


def bench(
    fixture: PathLike,
    name: str,
    rows: Mapping[str, Command | Search],
    *,
    persistent: bool | Sequence[str] = False,
    judgments: PathLike | None = None,
    metrics: Sequence[str] = (),
    min_grade: float = 1,
    labels: Sequence[str] = (),
    docs: PathLike | None = None,
    flags: Flags | None = None,
    corpus: PathLike | None = None,
    timeout: float = 30,
    timed: Mapping[str, Command] | None = None,
    before: Mapping[str, Command] | None = None,
    sizes: Mapping[str, PathLike] | None = None,
    repeats: int = 3,
    progress: Callable[[int, int], None] | None = None,
    **options: Unpack[SaveOptions],
) -> Benched:
    """Run each row, a command or a function from a query to document ids, over a fixture, and save the run.

    `persistent` names the rows whose command stays alive and exchanges JSON lines; True means all.

    Example:
        claimcheck.bench("fixture.yaml", "search", {"scan": "./search --scan {query}", "core": index.search})
    """
    if not rows or not 0 < timeout < math.inf:
        raise ClaimcheckError("give at least one --row NAME COMMAND, and a --timeout above 0")
    notes: list[str] = []
    read = read_fixture(fixture, as_list(labels), notes)
    tasks, judged = (
        (read.tasks, read.judgments) if judgments is None else _judged(read.tasks, fixture, judgments, notes)
    )
    documents, refresh = read_documents(docs, flags or {}, notes), Refresh(name, rows, options)
    measures = [one for one in as_list(metrics) if one != LATENCY]
    scorer = Scorer(judged, measures, min_grade, documents, flags or {}, refresh.cuts)
    dropped = set(scorer.dropped)
    tasks = [task for task in tasks if task.id not in dropped]
    searchers = _searchers(rows, persistent, timeout)
    costs = Costs(timed or {}, before or {}, sizes or {}, repeats)
    folder = Path(corpus) if corpus is not None else Path(docs or fixture).parent
    runs = Path(options.get("runs") or RUNS_FOLDER)
    conditions = (
        machine_conditions() | corpus_conditions(folder, runs, read.commit, os.fspath(fixture)) | scorer.conditions()
    )
    planned = _planned(name, tasks, list(rows), scorer, costs, conditions | {"fixture": read.sha256})
    check_savable(refresh.applied(planned, scorer.named, []), options)
    measurements = costs.measure()
    scores, failed = _search_all(tasks, searchers, scorer, documents, notes, progress)
    if len(failed) == len(tasks) * len(rows) and (old := saved_run(name, options)):
        reasons = [f"row {one.row}, query {one.query}: {one.reason}" for one in failed[:5]]
        raise ClaimcheckError(*reasons, f"every query failed, so {old.file} is left as it was; mend the command")
    batch = refresh.applied(evolve(planned, rows=scores, measurements=measurements), scorer.named, notes)
    saved = save_batches([batch], options)[0]
    return Benched(
        saved,
        show(saved.path),
        _latencies(scores),
        _comparisons(saved, list(rows), notes),
        scorer.unresolved,
        tuple(scorer.dropped),
        tuple(failed),
        tuple(notes),
    )


def _searchers(
    rows: Mapping[str, Command | Search], persistent: bool | Sequence[str], timeout: float
) -> dict[str, Searcher]:
    alive = list(rows) if persistent is True else as_list(persistent or ())
    return {
        row: Function(one) if callable(one) else (KeptAlive if row in alive else EachTime)(one, timeout)
        for row, one in rows.items()
    }


def _planned(
    name: str, tasks: Sequence[Task], rows: list[str], scorer: Scorer, costs: Costs, conditions: dict[str, Any]
) -> Batch:
    """The run with zeros for its scores, to find out before the slow work whether it can be saved."""
    label_names = dict.fromkeys(label for task in tasks for label in task.labels)
    return Batch(
        name,
        [task.id for task in tasks],
        dict.fromkeys(rows, Row(dict.fromkeys([*(cut.name for cut in scorer.cuts), LATENCY], np.zeros(len(tasks))))),
        labels={label: np.array([task.labels.get(label) for task in tasks], dtype=object) for label in label_names},
        conditions=conditions,
        metrics={LATENCY: MetricInfo("lower", "ms")},
        measurements=dict.fromkeys(costs.names(), Measurement(0)),
    )


def _judged(
    tasks: list[Task], fixture: PathLike, judgments: PathLike, notes: list[str]
) -> tuple[list[Task], dict[str, Judged]]:
    """The tasks that a separate file judges, and its judgments of them."""
    every = read_judgments(judgments, notes)
    if not (kept := [task for task in tasks if task.id in every]):
        raise ClaimcheckError(
            "no query id is in both files: "
            f"{fixture} has '{tasks[0].id}' and {judgments} has '{min(every)}'; use the same ids"
        )
    if len(kept) < len(tasks):
        notes.append(f"{count_queries(len(tasks) - len(kept))} left out, with no judgments")
    return kept, {task.id: every[task.id] for task in kept}


def _search_all(
    tasks: list[Task],
    searchers: Mapping[str, Searcher],
    scorer: Scorer,
    documents: Documents | None,
    notes: list[str],
    progress: Callable[[int, int], None] | None,
) -> tuple[dict[str, Row], list[Failed]]:
    names, failed = list(searchers), []
    lines = {row: np.full((len(tasks), len(scorer.cuts) + 1), np.nan) for row in names}
    strangers: dict[str, set[str]] = {row: set() for row in names}
    # For each row that has returned no judged document yet, one id that it did return.
    unmatched: dict[str, str | None] = {}
    warm_up = tasks[0].query
    with ExitStack() as cleanup:
        for searcher in searchers.values():
            cleanup.callback(searcher.close)
            with suppress(Failure):
                searcher.prepare(warm_up)
                searcher.search(warm_up)
        for index, task in enumerate(tasks):
            # Rows take turns to go first, so that none always finds the caches warm.
            for row in names[index % len(names) :] + names[: index % len(names)]:
                try:
                    searchers[row].prepare(task.query)
                    start = time.perf_counter()
                    output = searchers[row].search(task.query)
                    elapsed, ids = time.perf_counter() - start, ranked_ids(output)
                except Failure as failure:
                    failed.append(Failed(row, task.id, str(failure)))
                    continue
                lines[row][index] = [*scorer.scores_of_list(task.id, ids), elapsed * 1000]
                judged = scorer.judgments.get(task.id)
                if ids and judged and (row not in unmatched or not judged.grades.keys().isdisjoint(ids)):
                    unmatched[row] = ids[0] if judged.grades.keys().isdisjoint(ids) else None
                strangers[row] |= set(ids) - documents.ids if documents else set()
            if progress:
                progress(index + 1, len(tasks))
    notes += [
        f"row {row} returned {count(len(ids), 'id')} not in --docs, such as '{min(ids)}'"
        for row, ids in strangers.items()
        if ids
    ]
    notes += [
        f"row {row} returned no judged document at all; check that '{shorten(one)}' is a document's id"
        for row, one in unmatched.items()
        if one
    ]
    return {
        row: Row(scorer.columns(grid[:, :-1].tolist()) | {LATENCY: grid[:, -1]}) for row, grid in lines.items()
    }, failed


def _latencies(rows: Mapping[str, Row]) -> dict[str, Mapping[str, float]]:
    timings = {name: row.scores[LATENCY][~np.isnan(row.scores[LATENCY])] for name, row in rows.items()}
    return {
        name: read_only({key: float(summarise(times, key)) for key in ("p50", "p95", "p99")})
        for name, times in timings.items()
        if len(times)
    }


def _comparisons(saved: Saved, rows: list[str], notes: list[str]) -> tuple[Comparison, ...]:
    comparisons = []
    for row in rows[1:]:
        try:
            comparisons.append(diff(f"{saved.path}:{rows[0]}", f"{saved.path}:{row}"))
        except ClaimcheckError as error:
            notes.append(f"row {row} is not compared with {rows[0]}: {error}")
    return tuple(comparisons)
