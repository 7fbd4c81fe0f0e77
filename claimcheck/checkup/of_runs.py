"""Doctor's checks of the runs themselves."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np

from claimcheck.checkup.patient import Inspection, Weakness
from claimcheck.core.metrics import is_rate
from claimcheck.core.units import PERCENT, is_physical
from claimcheck.errors import ClaimcheckError, count, count_queries, listing
from claimcheck.retrieval.making import SMALL_CORPUS
from claimcheck.runs.ids import Ids, hash_ids
from claimcheck.runs.integrity import stale_figures
from claimcheck.runs.model import Run
from claimcheck.runs.sampling import Queries, check_ids_pair, other_scoring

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


def readable_runs(inspection: Inspection) -> Iterator[Weakness]:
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


def pair_conditions(inspection: Inspection) -> Iterator[Weakness]:
    for a, b in inspection.pairs:
        first, second = a.conditions, b.conditions
        keys = [key for key in _CONDITIONS["corpus"] if key in first and key in second and first[key] != second[key]]
        keys += [*filter(None, [other_scoring(a, b)]), *(["key"] if a.run.ids.key != b.run.ids.key else [])]
        if keys:
            yield Weakness(
                f"{a.name} and {b.name} differ in {listing(dict.fromkeys(keys))}",
                "make both runs under the same conditions, or say in the post how they differ",
            )


def pair_queries(inspection: Inspection) -> Iterator[Weakness]:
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


def score_range(inspection: Inspection) -> Iterator[Weakness]:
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


def small_corpus(inspection: Inspection) -> Iterator[Weakness]:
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


def private_text(inspection: Inspection) -> Iterator[Weakness]:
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
