"""The retrieval measures, declared once. Their conventions are those of `trec_eval -c`."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from claimcheck.core.units import metric_key
from claimcheck.errors import ClaimcheckError, suggest

DEFAULT_MEASURES = ("recall@1", "recall@5", "recall@10", "precision@5", "mrr", "ndcg@10")


class Outcome(NamedTuple):
    """All that the measures need of one query. Ranks start at 1, and the lists of them are sorted."""

    returned: int
    relevant: Sequence[int]
    all_relevant: int
    gains: Sequence[tuple[int, float]]
    ideal_gains: Sequence[float]
    noise: Sequence[int]
    flagged: Sequence[int]


def _within(ranks: Sequence[int], k: float) -> int:
    return sum(rank <= k for rank in ranks)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _ndcg(outcome: Outcome, k: float) -> float:
    def dcg(gains: Sequence[tuple[int, float]]) -> float:
        return sum(gain / math.log2(rank + 1) for rank, gain in gains if rank <= k)

    return _share(dcg(outcome.gains), dcg(list(enumerate(outcome.ideal_gains, 1))))


def _average_precision(outcome: Outcome, k: float) -> float:
    return _share(
        sum(found / rank for found, rank in enumerate(outcome.relevant, 1) if rank <= k), outcome.all_relevant
    )


class RetrievalMeasure(NamedTuple):
    spellings: tuple[str, ...]
    description: str
    compute: Callable[[Outcome, float], float]


MEASURES = {
    "recall": RetrievalMeasure(
        ("recall@k",),
        "relevant in the top k / all relevant",
        lambda o, k: _share(_within(o.relevant, k), o.all_relevant),
    ),
    "precision": RetrievalMeasure(
        ("precision@k",), "relevant in the top k / k", lambda o, k: _within(o.relevant, k) / k
    ),
    "success": RetrievalMeasure(
        ("success@k",), "1 if the top k holds a relevant document", lambda o, k: float(_within(o.relevant[:1], k))
    ),
    "mrr": RetrievalMeasure(
        ("mrr", "mrr@k"),
        "1 / the rank of the first relevant document",
        lambda o, k: _share(_within(o.relevant[:1], k), sum(o.relevant[:1])),
    ),
    "ndcg": RetrievalMeasure(("ndcg", "ndcg@k"), "Σ grade / log2(rank + 1), over the same for the ideal order", _ndcg),
    "map": RetrievalMeasure(
        ("map", "map@k"), "Σ precision at each relevant document / all relevant", _average_precision
    ),
    "rprecision": RetrievalMeasure(
        ("r-precision",),
        "precision at the number of relevant documents",
        lambda o, _: _share(_within(o.relevant, o.all_relevant), o.all_relevant),
    ),
    "noise": RetrievalMeasure(
        ("noise@k",), "documents marked as noise in the top k / k", lambda o, k: _within(o.noise, k) / k
    ),
    "contamination": RetrievalMeasure(
        ("contamination@k",),
        "flagged documents in the top k / results in the top k",
        lambda o, k: _within(o.flagged, k) / min(k, o.returned) if o.returned else math.nan,
    ),
}
SPELLINGS = [spelling for measure in MEASURES.values() for spelling in measure.spellings]


class Cut(NamedTuple):
    """A measure at its k, which is infinite for the whole ranking."""

    name: str
    measure: str
    k: float

    @property
    def needs_judgments(self) -> bool:
        return self.measure != "contamination"


def parse_measure(text: str) -> Cut:
    base, _, k = metric_key(text).partition("@")
    spelling = next(
        (one for one in (MEASURES[base].spellings if base in MEASURES else ()) if one.endswith("@k") == bool(k)), None
    )
    if spelling is None or not re.fullmatch(r"([1-9][0-9]{0,8})?", k):
        raise ClaimcheckError(
            f"'{text}' is no measure; "
            f"{suggest(text, [one.replace('@k', f'@{k if k.isdigit() and int(k[:9]) else 10}') for one in SPELLINGS])}"
        )
    return Cut(spelling.replace("@k", f"@{k}"), base, int(k) if k else math.inf)


def outcome_of(
    returned: int,
    ranks: Mapping[str, int],
    grades: Mapping[str, float],
    noise: frozenset[str],
    flagged: Sequence[int],
    min_grade: float,
) -> Outcome:
    """`ranks` needs to hold only the documents that are judged or marked as noise."""
    graded = sorted((rank, grades[doc]) for doc, rank in ranks.items() if doc in grades)
    return Outcome(
        returned=returned,
        relevant=[rank for rank, grade in graded if grade >= min_grade],
        all_relevant=sum(grade >= min_grade for grade in grades.values()),
        gains=[(rank, grade) for rank, grade in graded if grade > 0],
        ideal_gains=sorted((grade for grade in grades.values() if grade > 0), reverse=True),
        noise=[rank for doc, rank in ranks.items() if doc in noise],
        flagged=flagged,
    )
