"""Rankings to scores, for `score`, `bench` and `audit` alike."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from attrs import evolve

from claimcheck.core.estimates import Floats
from claimcheck.core.rows import as_list
from claimcheck.core.units import is_ranking_measure
from claimcheck.errors import ClaimcheckError, listing
from claimcheck.importers.source import Table
from claimcheck.retrieval.judgments import Documents, Flags, Judged, judgments_sha256, read_judgments, resolve
from claimcheck.retrieval.measures import DEFAULT_MEASURES, MEASURES, Cut, outcome_of, parse_measure
from claimcheck.retrieval.rankings import Ranking, as_bytes, visit_rankings
from claimcheck.runs.saving import Batch, SaveOptions, saved_run

_UNJUDGED = Judged({}, frozenset())


class Scorer:
    def __init__(
        self,
        judgments: Mapping[str, Judged],
        metrics: Sequence[str],
        min_grade: float,
        documents: Documents | None,
        flags: Flags,
        also: Sequence[Cut] = (),
    ) -> None:
        """`also` are computed too, as far as the inputs allow."""
        if not 0 < min_grade < math.inf:
            raise ClaimcheckError(f"--min-grade {min_grade} would make irrelevant documents relevant; give 1 or more")
        self.judgments, self.unresolved, self.dropped = resolve(judgments, documents, min_grade)
        defaults = [*(DEFAULT_MEASURES if judgments else ()), *(["contamination@10"] if flags else [])]
        self.named = list(dict.fromkeys(map(parse_measure, as_list(metrics) or defaults)))
        for cut in self.named:
            if not (judgments if cut.needs_judgments else flags):
                remedy = (
                    "judgments: give the tasks 'relevant', or use --judgments"
                    if cut.needs_judgments
                    else "--docs FILE and --flag KEY=VALUE"
                )
                raise ClaimcheckError(f"{cut.name} needs {remedy}")
        possible = [cut for cut in also if (judgments if cut.needs_judgments else flags)]
        self.cuts = list(dict.fromkeys([*self.named, *possible]))
        self._min_grade = int(min_grade) if min_grade == int(min_grade) else min_grade
        self._documents, self._flags = documents, flags
        self._flagged = set(map(as_bytes, documents.flagged)) if documents else set()

    def scores(self, query: str, ranking: Ranking, present: set[bytes]) -> list[float]:
        judged = self.judgments.get(query, _UNJUDGED)
        names = {as_bytes(doc): doc for doc in (*judged.grades, *judged.noise)}
        flagged = present & self._flagged
        ranks = ranking.ranks(present.intersection(names) | flagged)
        known = {names[doc]: rank for doc, rank in ranks.items() if doc in names}
        outcome = outcome_of(
            len(ranking.docs), known, judged.grades, judged.noise, [ranks[doc] for doc in flagged], self._min_grade
        )
        return [
            math.nan if cut.needs_judgments and judged is _UNJUDGED else MEASURES[cut.measure].compute(outcome, cut.k)
            for cut in self.cuts
        ]

    def scores_of_list(self, query: str, docs: Sequence[str]) -> list[float]:
        ids = list(map(as_bytes, docs))
        return self.scores(query, Ranking(ids, -np.arange(len(ids), dtype=np.float64)), set(ids))

    def columns(self, lines: Sequence[Sequence[float]]) -> dict[str, Floats]:
        grid = np.array(lines, dtype=np.float64).reshape(len(lines), len(self.cuts))
        return {cut.name: grid[:, at] for at, cut in enumerate(self.cuts)}

    def conditions(self) -> dict[str, Any]:
        conditions: dict[str, Any] = {}
        if self.judgments:
            conditions |= {"judgments": judgments_sha256(self.judgments), "minGrade": self._min_grade}
        if self._documents:
            unresolved = sum(map(len, self.unresolved.values()))
            conditions |= {
                "documents": len(self._documents.ids),
                "unresolved": unresolved,
                "dropped": len(self.dropped),
            }
            if self._flags:
                flags = (f"{key}={value}" for key, values in sorted(self._flags.items()) for value in as_list(values))
                conditions |= {"flag": ", ".join(flags), "flagged": len(self._documents.flagged)}
        return conditions


# `--force` puts another ranking in a row, so no measure of the old ranking may stay in it.


class Refresh:
    """The ranking measures that the rows about to be replaced hold."""

    def __init__(self, name: str, rows: Iterable[str], options: SaveOptions) -> None:
        old = saved_run(name, options) if options.get("force") else None
        self._held = {
            row: {metric: _cut(metric) for metric in old.rows[row].scores} for row in rows if old and row in old.rows
        }

    @property
    def cuts(self) -> list[Cut]:
        return [cut for held in self._held.values() for cut in held.values() if cut]

    def applied(self, batch: Batch, named: Sequence[Cut], notes: list[str]) -> Batch:
        """Each row with the measures that were named and those that it held. The rest of the old ones are outdated."""
        rows, outdated = {}, dict[str, list[str]]()
        for name, row in batch.rows.items():
            held: Mapping[str, Cut | None] = self._held.get(name, {})
            of_others = {cut.name for cut in self.cuts if cut not in named and cut not in held.values()}
            rows[name] = evolve(row, scores={key: one for key, one in row.scores.items() if key not in of_others})
            left = [metric for metric, cut in held.items() if (cut.name if cut else metric) not in row.scores]
            outdated[name] = [metric for metric in left if held[metric] or is_ranking_measure(metric)]
            kept = [metric for metric in left if metric not in outdated[name]]
            for metrics, what in (
                (
                    outdated[name],
                    "removed, since they were of the old ranking and cannot be computed from these inputs",
                ),
                (kept, "kept as they were, since they are no ranking measures"),
            ):
                notes += [f"row {name}: {what}: {listing(metrics)}"] if metrics else []
        return evolve(batch, rows=rows, outdated=outdated)


def _cut(metric: str) -> Cut | None:
    try:
        return parse_measure(metric)
    except ClaimcheckError:
        return None


_USUAL = ("ndcg@10", "mrr", "mrr@10", "map", "precision@10", "recall@10", "recall@100")


def scored_ranking(path: str, judgments: Sequence[str], text: str) -> Table:
    """By the first judgments that have its queries, with the usual measures and those that a text names."""
    measures = _measures(text)
    for file in judgments:
        if table := _scored(path, file, measures):
            return table
    raise ClaimcheckError(f"{path}: this is a ranking, and no judgments of its queries were found; name their file too")


def _measures(text: str) -> list[str]:
    names = list(_USUAL)
    for said in dict.fromkeys(re.findall(r"[A-Za-z]{1,9} ?@ ?\d{1,4}", text)):
        with suppress(ClaimcheckError):
            cut = parse_measure(said)
            names += [cut.name] if cut.measure not in ("noise", "contamination") else []
    return names


def _scored(path: str, file: str, measures: list[str]) -> Table | None:
    judged = read_judgments(file, [])
    # With graded judgments, posts count either 1 or 2 as the lowest relevant grade.
    is_graded = any(grade >= 2 for one in judged.values() for grade in one.grades.values())
    scorers = {"": Scorer(judged, measures, 1, None, {})}
    if is_graded:
        scorers[" (grade 2)"] = Scorer(judged, [one for one in measures if "ndcg" not in one], 2, None, {})
    found = visit_rankings(
        path, lambda query, *rest: [one.scores(query, *rest) for one in scorers.values()] if query in judged else []
    )
    if found.keys().isdisjoint(judged):
        return None
    queries, columns = list(judged), dict[str, list[float]]()
    for at, (suffix, scorer) in enumerate(scorers.items()):
        lines = [found[query][at] if query in found else scorer.scores_of_list(query, []) for query in queries]
        columns |= {name + suffix: scores.tolist() for name, scores in scorer.columns(lines).items()}
    return Table(path, {"query": queries, **columns}, lambda at: path, ids=["query"], metrics=list(columns))
