"""`score`: judgments and a ranking to a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from claimcheck.core.rows import Record, Result, read_only
from claimcheck.errors import ClaimcheckError, count_queries, listing
from claimcheck.io.files import PathLike
from claimcheck.retrieval.judgments import Flags, read_documents, read_judgments
from claimcheck.retrieval.rankings import visit_rankings
from claimcheck.retrieval.scorer import Refresh, Scorer
from claimcheck.runs.run import CORE, Row
from claimcheck.runs.saving import Batch, Saved, SaveOptions, check_name, save_batches

if TYPE_CHECKING:
    from typing_extensions import Unpack


@frozen(repr=False)
class Scored(Result):
    run: Saved
    unanswered: tuple[str, ...]
    unjudged: int
    unresolved: Mapping[str, tuple[str, ...]] = field(converter=read_only)
    dropped: tuple[str, ...]
    notes: tuple[str, ...]

    def records(self) -> list[Record]:
        """Those of the run."""
        return self.run.records()


def score(
    judgments: PathLike | Mapping[Any, Any],
    ranking: PathLike | Mapping[Any, Any],
    name: str,
    *,
    row: str = CORE,
    metrics: Sequence[str] = (),
    min_grade: float = 1,
    docs: PathLike | None = None,
    flags: Flags | None = None,
    **options: Unpack[SaveOptions],
) -> Scored:
    """Score a ranking as `trec_eval -c` does, and save it as a run. Both inputs are files or dicts by query.

    Example:
        claimcheck.score({"q1": {"d7": 1}}, {"q1": ["d2", "d7"]}, "bm25", metrics=["mrr"])
    """
    check_name(name)
    notes: list[str] = []
    given = read_judgments(judgments, notes)
    refresh = Refresh(name, [row], options)
    scorer = Scorer(given, metrics, min_grade, read_documents(docs, flags or {}, notes), flags or {}, refresh.cuts)
    found = visit_rankings(
        ranking, lambda query, *rest: scorer.scores(query, *rest) if query in scorer.judgments else []
    )
    queries = list(scorer.judgments)
    unanswered, unjudged = [query for query in queries if query not in found], len(found.keys() - given.keys())
    if len(unanswered) == len(queries):
        files = [
            f"{one}" if not isinstance(one, Mapping) else what
            for one, what in ((judgments, "the judgments"), (ranking, "the ranking"))
        ]
        raise ClaimcheckError(
            f"no query id is in both files: {files[0]} has '{queries[0]}' and {files[1]} has "
            f"'{next(iter(found), '')}'; use the same ids in both"
        )
    if unanswered:
        notes.append(
            f"{count_queries(len(unanswered))} unanswered, with judgments but no results, and scored 0: "
            f"{listing(unanswered)}"
        )
    if unjudged:
        notes.append(f"{count_queries(unjudged)} left out, with results but no judgments")
    lines = [found.get(query) or scorer.scores_of_list(query, []) for query in queries]
    batch = Batch(name, queries, {row: Row(scorer.columns(lines))}, conditions=scorer.conditions())
    return Scored(
        save_batches([refresh.applied(batch, scorer.named, notes)], options)[0],
        tuple(unanswered),
        unjudged,
        scorer.unresolved,
        tuple(scorer.dropped),
        tuple(notes),
    )
