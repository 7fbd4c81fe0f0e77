"""What would disappoint a careful reader. Doctor's checks are declared here, once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from attrs import frozen

from claimcheck.checkup import of_claims, of_runs
from claimcheck.checkup.patient import Inspection, Weakness
from claimcheck.claims.results import FAIL, OK
from claimcheck.core.results import Record, Result, as_record
from claimcheck.retrieval.making import SMALL_CORPUS

WARN, SKIP = "warn", "skip"
_MOST_ROWS = 10
# What a check needs before it can say anything.
_NEEDS: dict[str, Callable[[Inspection], object]] = {
    "": lambda inspection: True,
    "runs": lambda inspection: inspection.runs,
    "claims": lambda inspection: inspection.examination,
    "comparisons": lambda inspection: inspection.pairs,
    "verdicts": lambda inspection: any(claim.verdict for claim, _ in inspection.claims),
    "posts": lambda inspection: inspection.examination and inspection.project.claims.posts,
}


class Rule(NamedTuple):
    severity: str
    needs: str
    # What holds when the check finds nothing.
    healthy: str
    find: Callable[[Inspection], Iterator[Weakness]]


CHECKS = {
    "claims.readable": Rule(FAIL, "", "the claims file can be read", of_claims.readable_claims),
    "claims.hold": Rule(FAIL, "claims", "every claim holds", of_claims.holding),
    "runs.readable": Rule(FAIL, "", "every run can be read", of_runs.readable_runs),
    "runs.means": Rule(FAIL, "runs", "stored means agree with the scores", of_runs.means),
    "runs.pinned": Rule(WARN, "claims", "every run that a claim uses is pinned, and unchanged", of_runs.pinned),
    "runs.unused": Rule(WARN, "claims", "every run is used by a claim", of_runs.unused),
    "runs.conditions": Rule(WARN, "runs", "every run gives its date, corpus, model and machine", of_runs.conditions),
    "pair.conditions": Rule(
        WARN, "comparisons", "compared runs share corpus, judgments and key", of_runs.pair_conditions
    ),
    "pair.queries": Rule(
        WARN, "comparisons", "compared runs have the same queries, paired by id", of_runs.pair_queries
    ),
    "scores.missing": Rule(WARN, "runs", "no score is missing", of_runs.missing),
    "scores.range": Rule(WARN, "runs", "scores lie in their metric's range", of_runs.score_range),
    "metric.direction": Rule(WARN, "runs", "every metric has a known direction", of_runs.direction),
    "fixture.unresolved": Rule(WARN, "runs", "no run records a judged document that was gone", of_runs.unresolved),
    "corpus.small": Rule(WARN, "runs", f"no run records under {SMALL_CORPUS} documents", of_runs.small_corpus),
    "sample.small": Rule(
        WARN,
        "claims",
        f"every claim rests on at least {of_claims.SMALL_SAMPLE} queries or clusters",
        of_claims.small_sample,
    ),
    "verdict.fragile": Rule(
        WARN, "verdicts", "verdicts survive t, an exact test, clustering and the loss of one query", of_claims.fragile
    ),
    "verdict.multiple": Rule(
        WARN, "verdicts", f"fewer than {of_claims.MANY_VERDICTS} verdicts lack a family", of_claims.multiple
    ),
    "interval.wide": Rule(WARN, "claims", "no interval is wider than the thing measured", of_claims.wide),
    "claim.row": Rule(WARN, "claims", "every number comes from a row that decides", of_claims.undeciding_row),
    "claim.coarse": Rule(WARN, "claims", "scores and changes have at least two significant digits", of_claims.coarse),
    "ids.guessable": Rule(
        WARN, "runs", "no query id is a small integer or a common pattern, unkeyed", of_runs.guessable
    ),
    "privacy.text": Rule(WARN, "runs", "no run holds an address, a home path or long text", of_runs.private_text),
    "post.unread": Rule(WARN, "posts", "every post was read", of_claims.unread),
    "post.unlisted": Rule(WARN, "posts", "every number in the posts is accounted for", of_claims.unlisted),
}


@frozen
class Diagnosis:
    code: str
    severity: str
    detail: str
    remedy: str | None = None


@frozen(repr=False)
class Checkup(Result):
    checks: tuple[Diagnosis, ...]

    def records(self) -> list[Record]:
        """A row for each finding."""
        return [as_record(one) for one in self.checks]


def diagnose(inspection: Inspection) -> Checkup:
    rows = []
    for code, rule in CHECKS.items():
        if not _NEEDS[rule.needs](inspection):
            rows.append(Diagnosis(code, SKIP, f"there are no {rule.needs} to look at"))
            continue
        problems = list(dict.fromkeys(rule.find(inspection)))
        if len(problems) > _MOST_ROWS:
            problems[_MOST_ROWS - 1 :] = [Weakness(f"and {len(problems) - _MOST_ROWS + 1:,} more", problems[-1].remedy)]
        rows += [Diagnosis(code, rule.severity, *problem) for problem in problems] or [
            Diagnosis(code, OK, rule.healthy)
        ]
    return Checkup(tuple(rows))
