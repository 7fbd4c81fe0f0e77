"""`record`: a run from a benchmark script's own dicts."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, shorten
from claimcheck.runs.run import CORE, Row, mean_of_trials
from claimcheck.runs.saving import Batch, Saved, SaveOptions, save_batches

if TYPE_CHECKING:
    from typing_extensions import Unpack


def record(
    name: str,
    scores: Mapping[Any, Mapping[str, float | Sequence[float | None] | None]],
    *,
    row: str = CORE,
    labels: Mapping[Any, Mapping[str, str]] | None = None,
    **options: Unpack[SaveOptions],
) -> Saved:
    """Save `{query: {metric: score}}` as a row of `runs/NAME.json`. None or NaN is no score; a list holds trials.

    Example:
        scores = {"q1": {"recall@5": 1.0}, "q2": {"recall@5": 0.5}}
        claimcheck.record("bm25", scores, labels={"q1": {"type": "multi-hop"}}, conditions={"corpus": "notes"})
    """
    by_id = _by_id(scores, "scores")
    labelled = _by_id(labels or {}, "labels")
    if stray := labelled.keys() - by_id.keys():
        raise ClaimcheckError(f"labels: the query '{shorten(min(stray))}' has no scores; key labels by query")
    columns, trials = {}, {}
    for metric in dict.fromkeys(metric for one in by_id.values() for metric in one):
        if not isinstance(metric, str) or not metric:
            raise ClaimcheckError(f"scores: {metric!r} cannot name a metric; give {{query: {{metric: score}}}}")
        repeats = [_trials(one.get(metric), query, metric) for query, one in by_id.items()]
        depth = max(1, *map(len, repeats))
        lines = np.array([values + [np.nan] * (depth - len(values)) for values in repeats]).T
        columns[metric] = mean_of_trials(lines)
        if depth > 1:
            trials[metric] = lines
    if not columns:
        raise ClaimcheckError(f"scores: nothing to record for '{name}'; give {{query: {{metric: score}}}}")
    texts = {}
    for label in dict.fromkeys(label for one in labelled.values() for label in one):
        values = (labelled.get(query, {}).get(label) for query in by_id)
        texts[str(label)] = np.array([None if value is None else str(value) for value in values], dtype=object)
    return save_batches([Batch(name, list(by_id), {row: Row(columns, trials=trials)}, texts)], options)[0]


def _by_id(given: Mapping[Any, Any], what: str) -> dict[str, Mapping[str, Any]]:
    if not isinstance(given, Mapping):
        raise ClaimcheckError(f"{what}: give a dict by query; for records or a DataFrame use import_results")
    by_id = {}
    for query, fields in given.items():
        if not isinstance(fields, Mapping):
            raise ClaimcheckError(
                f"{what}[{query!r}]: found {shorten(repr(fields), 30)}; give a dict of names to values"
            )
        if str(query) in by_id:
            raise ClaimcheckError(f"{what}: the id '{query}' appears twice, since ids are text; keep one")
        by_id[str(query)] = fields
    return by_id


def _trials(given: Any, query: str, metric: str) -> list[float]:
    values = list(given) if isinstance(given, list | tuple) or np.ndim(given) == 1 else [given]
    for value in values:
        if value is not None and (not isinstance(value, numbers.Real | np.bool_) or limits.is_too_large(value)):
            raise ClaimcheckError(
                f"scores[{query!r}][{metric!r}]: found {shorten(repr(value), 30)}; give a finite number, or None"
            )
    return [np.nan if value is None else float(value) for value in values]
