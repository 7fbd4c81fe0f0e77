"""A ranking, scored against the judgments that lie nearest to it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from claimcheck.errors import ClaimcheckError
from claimcheck.importers.table import Source, Table
from claimcheck.retrieval.judgments import read_judgments
from claimcheck.retrieval.measures import parse_measure
from claimcheck.retrieval.rankings import visit_rankings
from claimcheck.retrieval.scorer import Scorer

_USUAL = ("ndcg@10", "mrr", "mrr@10", "map", "precision@10", "recall@10", "recall@100")
_MOST_JUDGMENTS = 5


def is_ranking(source: Source, judgments: Sequence[str]) -> bool:
    """Whether a file that does not say so in its lines looks like a ranking: MS MARCO's, or BEIR's."""
    if not judgments or source.is_parquet or source.data.startswith(b"PK"):
        return False
    if not source.is_json:
        return bool(re.match(r"(\S+)\t\S+\t1\r?\n\1\t\S+\t2\r?\n", source.text))
    maps = list(source.document.values())[:2] if source.top_keys else []
    is_scores = all(isinstance(one, dict) and all(isinstance(x, int | float) for x in one.values()) for one in maps)
    return len(maps) == 2 and is_scores and maps[0].keys() != maps[1].keys()


def _measures(post_text: str) -> list[str]:
    names = list(_USUAL)
    for said in dict.fromkeys(re.findall(r"[A-Za-z]{1,9} ?@ ?\d{1,4}", post_text)):
        with suppress(ClaimcheckError):
            cut = parse_measure(said)
            names += [cut.name] if cut.measure not in ("noise", "contamination") else []
    return names


def scored_ranking(path: str, judgments: Sequence[str], post_text: str) -> list[Table]:
    beside = [str(one) for one in sorted(Path(path).parent.glob("*qrel*")) if one.is_file() and not one.is_symlink()]
    nearest = sorted(dict.fromkeys([*judgments, *beside]), key=lambda one: _steps_between(path, one))
    for file in nearest[:_MOST_JUDGMENTS]:
        if table := _scored(path, file, _measures(post_text)):
            return [table]
    raise ClaimcheckError(f"{path}: this is a ranking, and no judgments of its queries were found; name their file too")


def _steps_between(path: str, other: str) -> int:
    return len(Path(os.path.relpath(other, Path(path).parent)).parts)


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
