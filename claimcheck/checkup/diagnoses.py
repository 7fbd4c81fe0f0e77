"""What would disappoint a careful reader. Doctor's checks are declared in `CHECKS`."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from claimcheck.checkup.inspection import Inspection, Weakness
from claimcheck.claims.claim import Claim
from claimcheck.claims.results import FAIL, OK
from claimcheck.core.estimates import critical_value
from claimcheck.core.figures import Figures
from claimcheck.core.formulas import RANK
from claimcheck.core.rounding import Kind, tolerance
from claimcheck.core.rows import Record, Result, as_record
from claimcheck.core.units import PERCENT, is_physical, is_rate
from claimcheck.core.verdicts import fragility, is_significant
from claimcheck.errors import ClaimcheckError, count, count_queries, listing
from claimcheck.retrieval.fixtures import SMALL_CORPUS
from claimcheck.runs.run import Ids, Run, hash_ids, stale_figures
from claimcheck.runs.sampling import Queries, check_ids_pair, other_scoring

# Doctor's checks of the claims, their conclusions and their posts.

SMALL_SAMPLE = 30
MANY_VERDICTS = 5
_FEWEST_CLUSTERS = 5
_ESTIMATES = (Kind.SCORE, Kind.DIFFERENCE, Kind.RELATIVE, Kind.RATIO)


def _readable_claims(inspection: Inspection) -> Iterator[Weakness]:
    if inspection.unreadable:
        detail, _, remedy = inspection.unreadable.rpartition("; ")
        yield Weakness(detail or remedy, remedy if detail else "correct the claims file")


def holding(inspection: Inspection) -> Iterator[Weakness]:
    assert inspection.examination
    if wrong := [check.claim for check in inspection.examination.result.checks if check.status != OK]:
        detail = f"{count(len(wrong), 'check')} failed or could not be made, in {listing(dict.fromkeys(wrong), 5)}"
        yield Weakness(detail, "run 'claimcheck verify'")


def _small_sample(inspection: Inspection) -> Iterator[Weakness]:
    sizes: dict[str, dict[str, None]] = {}
    for claim, figures in inspection.figures():
        if figures.units < SMALL_SAMPLE and claim.reading.method != "wilson":
            unit = (
                ("cluster", None)
                if claim.reading.cluster
                else ("trial", None)
                if claim.reading.over == "trials"
                else ("query", "queries")
            )
            sizes.setdefault(count(figures.units, *unit), {})[claim.id] = None
    for size, claims in sizes.items():
        yield Weakness(
            f"{listing(claims, 5)}: only {size}, with which 1.96·SE covers the truth less often than it says",
            'add queries (\'claimcheck power\' says how many), or use "method": "t"',
        )


def _without_one(figures: Figures) -> bool:
    """Whether leaving out some one query changes whether the interval excludes 0."""
    d, n, reading = figures.d - figures.centre, figures.n, figures.reading
    if n < 3 or reading.cluster or reading.average or reading.method not in ("normal", "t") or figures.is_constant:
        return False
    squares = np.maximum(np.square(d).sum() - np.square(d) * n / (n - 1), 0)
    reach = critical_value(reading.level, n - 2 if reading.method == "t" else None) * np.sqrt(
        squares / (n - 2) / (n - 1)
    )
    return bool(((np.abs(figures.centre - d / (n - 1)) > reach + figures.noise) != is_significant(figures)).any())


def _weaknesses(inspection: Inspection, claim: Claim, figures: Figures) -> Iterator[str]:
    if why := fragility(figures):
        yield why
    if _without_one(figures):
        yield "it changes without one query"
    systems = inspection.project.systems(claim)
    labels = dict.fromkeys(label for system in systems for label in system.run.labels)
    for label in labels if is_significant(figures) and not claim.reading.cluster else ():
        with suppress(ClaimcheckError):
            clustered = inspection.project.figures_of(
                systems, claim.about, evolve(claim.reading, cluster=label, method="t")
            )
            if _FEWEST_CLUSTERS <= clustered.units < clustered.n and not is_significant(clustered):
                yield f"it would be inconclusive with the queries clustered by '{label}'"


def fragile(inspection: Inspection) -> Iterator[Weakness]:
    for claim, figures in inspection.figures():
        with suppress(ClaimcheckError):
            if (
                claim.verdict
                and claim.verdict != "equivalent"
                and claim.reading.summary == "mean"
                and (reasons := list(_weaknesses(inspection, claim, figures)))
            ):
                yield Weakness(f"{claim.id}: {'; '.join(reasons)}", "add queries, or word the conclusion as tentative")


def multiple(inspection: Inspection) -> Iterator[Weakness]:
    verdicts = [(claim, systems) for claim, systems in inspection.claims if claim.verdict and claim.family is None]
    tests = {(frozenset(systems), claim.about, claim.reading.where) for claim, systems in verdicts}
    if len(tests) >= MANY_VERDICTS:
        luck = 1 - 0.95 ** len(tests)
        detail = (
            f"{len(tests)} verdicts have no correction: "
            f"were there no real difference, one would seem real {luck:.0%} of the time"
        )
        yield Weakness(detail, 'give the claims one "family"')


def wide(inspection: Inspection) -> Iterator[Weakness]:
    for claim, figures in inspection.figures():
        if not claim.verdict and set(claim.keys) <= {RANK}:  # a rank, a rival or a term prints no size
            continue
        with suppress(ClaimcheckError):
            low, high = figures.interval()
            size = max(map(abs, figures.summaries))
            # A difference that is called inconclusive makes no claim to a size.
            is_claimed_change = (
                figures.paired
                and claim.verdict != "inconclusive"
                and set(claim.keys) & {"diff", "drop", "relative", "relativeDrop"}
            )
            if high - low > size > 0 or (
                is_claimed_change
                and high - low > 2 * abs(figures.centre)
                and not set(claim.keys) & {"low", "margin", "p"}
            ):
                what = claim.id + (f" ({claim.cell.row}, {claim.cell.column})" if claim.cell else "")
                detail = (
                    f"{what}: the interval [{low:.3g}, {high:.3g}] is wider than what it measures, {figures.centre:.3g}"
                )
                yield Weakness(detail, "publish the interval beside the number, or add queries")


def _undeciding_row(inspection: Inspection) -> Iterator[Weakness]:
    rows = inspection.project.claims.deciding_rows
    found: dict[str, dict[str, None]] = {}
    for claim, systems in inspection.claims:
        for system in systems if claim.metric else ():
            if not system.decides(rows):
                found.setdefault(system.name, {})[claim.id] = None
    for name, claims in found.items():
        yield Weakness(
            f"{listing(claims, 5)}: published from {name}, a row that does not decide",
            "say in the post that it is a variant",
        )


def coarse(inspection: Inspection) -> Iterator[Weakness]:
    assert inspection.examination
    for finding in inspection.examination.findings:
        quantity, judged = finding.quantity, next((one for _, one in finding.sightings), finding.published)
        if quantity and judged and judged.status == OK and quantity.value and quantity.kind in _ESTIMATES:
            number, reach = judged.number, tolerance(judged.number, quantity)
            # One significant digit, which the author does not call approximate.
            if reach and abs(number.value) < 9.5 * number.step and not (number.bound or number.hedged):
                span = f"{number.value - reach:.3g} to {number.value + reach:.3g}"
                yield Weakness(
                    f"{finding.check.claim}: {number.text} would match anything from {span}", "publish one more digit"
                )


def unread(inspection: Inspection) -> Iterator[Weakness]:
    assert inspection.examination
    if posts := inspection.examination.result.unread:
        yield Weakness(f"not read: {listing(posts)}", "keep a copy beside the claims file, or verify with --post FILE")


def unlisted(inspection: Inspection) -> Iterator[Weakness]:
    assert inspection.examination
    if numbers := inspection.examination.result.unlisted:
        places = listing((f"{one.text} ({one.post}:{one.line})" for one in numbers), 4)
        yield Weakness(
            f"{count(len(numbers), 'number')} that nothing checks: {places}",
            "run 'claimcheck draft POST', or list them under notCovered",
        )


# Doctor's checks of the runs themselves.

_CONDITIONS = {
    "date": ("date",),
    "corpus": ("corpus", "commit", "task", "dataset", "fixture", "judgments"),
    "model": ("model", "method"),
    "machine": ("machine", "processor", "cpu", "gpu", "hardware"),
}
_ID_PATTERNS = [
    prefix + digits
    for prefix in (
        "",
        "q",
        "Q",
        "q-",
        "q_",
        "query",
        "query-",
        "query_",
        "test-",
        "test_",
        "id-",
        "id_",
        "task-",
        "task_",
    )
    for digits in ("{}", "{:02}", "{:03}", "{:04}", "{:05}")
]
_PRIVATE = {
    "an email address": r"(?<![\w.+-])[\w.+-]{1,64}@[A-Za-z][\w-]*\.[A-Za-z]{2,}",
    "a web or network address": r"://|\b(?:\d{1,3}\.){3}\d{1,3}\b",
    "a home path": r"(?i)/home/\w|/Users/\w|/root/|\\+Users\\|~/",
    "long text": r"(?:\S{1,40} ){19}\S|^(?![0-9a-f ]+$).{200}",
}


def _readable_runs(inspection: Inspection) -> Iterator[Weakness]:
    for name in inspection.run_names:
        try:
            inspection.project.catalog.run(name)
        except ClaimcheckError as error:
            detail, _, remedy = error.problems[0].rpartition("; ")
            yield Weakness(detail or remedy, remedy if detail else "restore the file, or import it again")
    if not inspection.run_names and not inspection.project.claims.data:
        yield Weakness(f"there are no runs in {inspection.project.catalog.place}", "make one with 'claimcheck import'")


def means(inspection: Inspection) -> Iterator[Weakness]:
    for run in inspection.runs:
        for stale in stale_figures(run)[:3]:
            yield Weakness(f"{run.name}: {stale.detail}", "restore the run, or import it again with --force")


def pinned(inspection: Inspection) -> Iterator[Weakness]:
    pins = {name: sha256.lower() for name, sha256 in inspection.project.claims.pins.items()}
    loose = [
        run.name
        for run in inspection.saved(inspection.used_runs)
        if run.name not in pins and run.sha256 not in pins.values()
    ]
    if loose:
        yield Weakness(f"not pinned, so a change would go unseen: {listing(loose)}", "run 'claimcheck pin'")
    if changed := [run.name for run in inspection.runs if pins.get(run.name, run.sha256) != run.sha256]:
        yield Weakness(
            f"changed since they were pinned: {listing(changed)}", "check the post, then run 'claimcheck pin'"
        )


def unused(inspection: Inspection) -> Iterator[Weakness]:
    if names := [run.name for run in inspection.runs if run not in inspection.used_runs]:
        yield Weakness(f"no claim uses {listing(names)}", "say in the post what else you tried, or remove them")


def conditions(inspection: Inspection) -> Iterator[Weakness]:
    lacking: dict[str, list[str]] = {}
    for run in inspection.saved(inspection.runs):
        keys = {key.lower() for own in (run.conditions, *(row.conditions for row in run.rows.values())) for key in own}
        if absent := [what for what, names in _CONDITIONS.items() if keys.isdisjoint(names)]:
            lacking.setdefault(", ".join(absent), []).append(run.name)
    for kinds, names in lacking.items():
        flags = " ".join(f"--set {what}=…" for what in kinds.split(", "))
        yield Weakness(f"{listing(names)}: no {kinds}", f"make the run again with {flags} --force")


def _pair_conditions(inspection: Inspection) -> Iterator[Weakness]:
    for a, b in inspection.pairs:
        first, second = a.conditions, b.conditions
        keys = [key for key in _CONDITIONS["corpus"] if key in first and key in second and first[key] != second[key]]
        keys += [*filter(None, [other_scoring(a, b)]), *(["key"] if a.run.ids.key != b.run.ids.key else [])]
        if keys:
            yield Weakness(
                f"{a.name} and {b.name} differ in {listing(dict.fromkeys(keys))}",
                "make both runs under the same conditions, or say in the post how they differ",
            )


def _pair_queries(inspection: Inspection) -> Iterator[Weakness]:
    for a, b in inspection.pairs:
        sizes = len(a.run.queries), len(b.run.queries)
        try:
            check_ids_pair(a, b)
            shared = sum(sizes) - len(Queries([a, b]).ids)
        except ClaimcheckError:
            shared = 0
        if shared < max(sizes):
            detail = f"{a.name} has {sizes[0]:,} queries and {b.name} {sizes[1]:,}; they share {shared:,}"
            yield Weakness(detail, "run both on the same queries")
        elif a.run.ids.by_position:
            yield Weakness(f"{a.name} and {b.name} are paired by position", "import both with --id")


def missing(inspection: Inspection) -> Iterator[Weakness]:
    for run in inspection.runs:
        for name, row in run.rows.items():
            alike: dict[bytes, list[str]] = {}
            for metric, column in row.scores.items():
                if np.isnan(column).any():
                    alike.setdefault(np.isnan(column).tobytes(), []).append(metric)
            for pattern, metrics in alike.items():
                gaps = np.frombuffer(pattern, bool)
                yield Weakness(
                    f"{run.pick(name).name}: {int(gaps.sum()):,} of {len(gaps):,} queries have no {listing(metrics, 4)}"
                    + _gathering(run, gaps),
                    "score them, or say in the post which queries each mean is over",
                )


def _gathering(run: Run, gaps: np.typing.NDArray[np.bool_]) -> str:
    """The groups that hold most of the missing scores, and far more than their share."""
    for label, column in run.labels.items():
        lacking, sizes = Counter(column[gaps].tolist()), Counter(column.tolist())
        elsewhere = {value: (gaps.sum() - lack) / max(1, len(gaps) - sizes[value]) for value, lack in lacking.items()}
        worst = [
            one
            for one, lack in lacking.items()
            if one and lack > 1 and (lack == sizes[one] or lack / sizes[one] >= 3 * elsewhere[one])
        ]
        inside = sum(lacking[one] for one in worst)
        if 0 < len(worst) <= 3 and len(worst) < len(sizes) and 2 * inside > gaps.sum():
            return f"; {inside:,} of them gather in {label}={'|'.join(sorted(worst))}"
    return ""


def _score_range(inspection: Inspection) -> Iterator[Weakness]:
    for run in inspection.runs:
        for name, row in run.rows.items():
            for metric, column in row.scores.items():
                unit = run.info(metric).unit
                top = np.inf if is_physical(unit) else 100 if unit == PERCENT else 1 if is_rate(metric) else None
                if top and (outside := int(((column < 0) | (column > top * (1 + 1e-6))).sum())):
                    span = "below 0" if top == np.inf else f"outside 0 to {top}"
                    yield Weakness(
                        f"{run.pick(name).name}: {count(outside, 'score')} of {metric} {span}",
                        f"correct them; for scores from 0 to 100, import with --unit {metric}=%",
                    )


def direction(inspection: Inspection) -> Iterator[Weakness]:
    claimed = {figures.sample.metric for _, figures in inspection.figures() if figures.sample.better}
    names = (
        name for run in inspection.runs for row in run.rows.values() for name in row.scores if not run.info(name).better
    )
    if unknown := [name for name in dict.fromkeys(names) if name not in claimed]:
        yield Weakness(
            f"it is not known which way is better for {listing(unknown)}",
            "import with --higher METRIC or --lower METRIC",
        )


def _largest(run: Run, key: str) -> float | None:
    values = (str(run.pick(row).conditions.get(key, "")) for row in run.rows)
    return max((int(value) for value in values if re.fullmatch(r"[0-9]{1,15}", value)), default=None)


def unresolved(inspection: Inspection) -> Iterator[Weakness]:
    for run in inspection.runs:
        ids, tasks = (int(_largest(run, key) or 0) for key in ("unresolved", "dropped"))
        if ids or tasks:
            detail = (
                f"{run.name}: {count(ids, 'judged document')} no longer existed, and {count(tasks, 'task')} dropped out"
            )
            yield Weakness(detail, "bring the fixture up to date with the corpus, and run again")


def _small_corpus(inspection: Inspection) -> Iterator[Weakness]:
    for run in inspection.runs:
        if (documents := _largest(run, "documents")) is not None and documents < SMALL_CORPUS:
            detail = (
                f"{run.name}: {count(int(documents), 'document')}; "
                f"under about {SMALL_CORPUS} an index is hardly exercised"
            )
            yield Weakness(detail, "measure on a larger corpus, such as one from 'claimcheck fixture synth'")


@cache
def _guesses(length: int) -> tuple[list[str], Ids]:
    texts = list(
        dict.fromkeys([*map(str, range(100_000)), *(one.format(n) for one in _ID_PATTERNS for n in range(1001))])
    )
    return texts, hash_ids(texts, None, length)


def guessable(inspection: Inspection) -> Iterator[Weakness]:
    found: dict[str, list[str]] = {}
    for run in inspection.saved(inspection.runs):
        if len(run.queries) and not run.ids.key and not run.ids.by_position:
            texts, hashes = _guesses(run.ids.length)
            nearest = run.queries[np.minimum(np.searchsorted(run.queries, hashes), len(run.queries) - 1)]
            if (hits := np.flatnonzero(nearest == hashes)).size:
                example = f"{hashes[hits[0]].decode()} is '{texts[hits[0]]}'"
                found.setdefault(
                    f"{len(hits):,} of {count_queries(len(run.queries))} had their id reversed: {example}", []
                ).append(run.name)
    for detail, names in found.items():
        yield Weakness(
            f"{listing(names)}: {detail}", "if the ids are private, make the runs with CLAIMCHECK_KEY or --key-file"
        )


def _private_text(inspection: Inspection) -> Iterator[Weakness]:
    for run in inspection.saved(inspection.runs):
        places = {
            f"the condition '{key}'": [value] for row in run.rows for key, value in run.pick(row).conditions.items()
        }
        places |= {f"the label '{label}'": list(set(values.tolist())) for label, values in run.labels.items()}
        places["a measurement's name"] = list(run.measurements)
        places["a row's name or note"] = [*run.rows, *(row.note for row in run.rows.values())]
        for place, values in places.items():
            texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
            # The text itself is not repeated: this report may be published too.
            if kinds := [
                kind for kind, pattern in _PRIVATE.items() if any(re.search(pattern, text[:2000]) for text in texts)
            ]:
                yield Weakness(
                    f"{run.name}: {place} holds {' and '.join(kinds)}",
                    "if it is private, make the run again without it",
                )


# Each check is declared here, once.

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
    "claims.readable": Rule(FAIL, "", "the claims file can be read", _readable_claims),
    "claims.hold": Rule(FAIL, "claims", "every claim holds", holding),
    "runs.readable": Rule(FAIL, "", "every run can be read", _readable_runs),
    "runs.means": Rule(FAIL, "runs", "stored means agree with the scores", means),
    "runs.pinned": Rule(WARN, "claims", "every run that a claim uses is pinned, and unchanged", pinned),
    "runs.unused": Rule(WARN, "claims", "every run is used by a claim", unused),
    "runs.conditions": Rule(WARN, "runs", "every run gives its date, corpus, model and machine", conditions),
    "pair.conditions": Rule(WARN, "comparisons", "compared runs share corpus, judgments and key", _pair_conditions),
    "pair.queries": Rule(WARN, "comparisons", "compared runs have the same queries, paired by id", _pair_queries),
    "scores.missing": Rule(WARN, "runs", "no score is missing", missing),
    "scores.range": Rule(WARN, "runs", "scores lie in their metric's range", _score_range),
    "metric.direction": Rule(WARN, "runs", "every metric has a known direction", direction),
    "fixture.unresolved": Rule(WARN, "runs", "no run records a judged document that was gone", unresolved),
    "corpus.small": Rule(WARN, "runs", f"no run records under {SMALL_CORPUS} documents", _small_corpus),
    "sample.small": Rule(
        WARN,
        "claims",
        f"every claim rests on at least {SMALL_SAMPLE} queries or clusters",
        _small_sample,
    ),
    "verdict.fragile": Rule(
        WARN, "verdicts", "verdicts survive t, an exact test, clustering and the loss of one query", fragile
    ),
    "verdict.multiple": Rule(WARN, "verdicts", f"fewer than {MANY_VERDICTS} verdicts lack a family", multiple),
    "interval.wide": Rule(WARN, "claims", "no interval is wider than the thing measured", wide),
    "claim.row": Rule(WARN, "claims", "every number comes from a row that decides", _undeciding_row),
    "claim.coarse": Rule(WARN, "claims", "scores and changes have at least two significant digits", coarse),
    "ids.guessable": Rule(WARN, "runs", "no query id is a small integer or a common pattern, unkeyed", guessable),
    "privacy.text": Rule(WARN, "runs", "no run holds an address, a home path or long text", _private_text),
    "post.unread": Rule(WARN, "posts", "every post was read", unread),
    "post.unlisted": Rule(WARN, "posts", "every number in the posts is accounted for", unlisted),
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
