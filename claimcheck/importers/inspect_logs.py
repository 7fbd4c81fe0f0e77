"""Inspect logs: `.json`, or `.eval`, which is a zip."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from claimcheck import limits
from claimcheck.core.samples import MetricInfo
from claimcheck.errors import ClaimcheckError, count
from claimcheck.importers.source import Source, Stated, Table, flatten, known_conditions, public_name, table_of
from claimcheck.importers.totals import agrees, is_score, no_mean, plain_mean, refuse, stand_ins
from claimcheck.io.files import decode
from claimcheck.io.jsontext import parse_json

_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0, "yes": 1, "no": 0}
Sample = tuple[str, dict[str, Any]]


def recognises(source: Source) -> bool:
    return source.data.startswith(b"PK\x03\x04") or (
        "eval" in source.top_keys and bool({"plan", "samples", "status"} & source.top_keys)
    )


def _from_zip(source: Source) -> tuple[dict[str, Any], Iterator[Sample]]:
    from claimcheck.io.folders import Archive

    archive = Archive(source.data, source.name)

    def member(name: str) -> Any:
        return parse_json(decode(archive.read(name), source.name), f"{source.name}/{name}", allow_nan=True)

    def samples() -> Iterator[Sample]:
        names = [name for name in archive.members if name.startswith("samples/") and name.endswith(".json")]
        size = sum(archive.members[name].file_size for name in names)
        if "summaries.json" in archive.members and not 0 < size < limits.UNPACKED_BYTES / 2:
            yield from (
                (f"{source.name}/summaries.json: [{at}]", one) for at, one in enumerate(member("summaries.json"))
            )
            return
        for done, name in enumerate(names):
            source.progress(done, len(names))
            yield f"{source.name}/{name}", member(name)

    header = next((name for name in ("header.json", "_journal/start.json") if name in archive.members), None)
    if header is None:
        raise ClaimcheckError(f"{source.name}: this zip is no Inspect log; unpack it and import the files in it")
    return member(header), samples()


def read(source: Source) -> Table:
    if source.data.startswith(b"PK\x03\x04"):
        log, samples = _from_zip(source)
    else:
        log = source.document
        samples = ((f"{source.name}: samples[{at}]", one) for at, one in enumerate(log.get("samples") or ()))
    table, metrics = _table(source, samples)
    about = log["eval"]
    if log.get("status") != "success":
        table.notes.append(
            f"{source.name}: the log's status is '{log.get('status', 'started')}', so it may lack samples"
        )
    total = (log.get("results") or {}).get("total_samples")
    if isinstance(total, int) and total != len(table):
        table.notes.append(f"{source.name}: holds {len(table):,} of the {count(total, 'sample')} that it counts")
    packages = about.get("packages") or {}
    table.conditions = known_conditions(
        model=public_name(about.get("model")),
        task=public_name(about.get("task")),
        date=str(about.get("created", ""))[:10] or None,
        harness=next(
            (f"{name} {packages[name]}" for name in ("inspect_ai", "vitals") if name in packages), "inspect_ai"
        ),
    )
    is_whole = log.get("status") == "success" and not (isinstance(total, int) and total > len(table))
    if not is_whole:
        _add_unlisted(table, about, total)
    _add_results(table, log, metrics, is_whole)
    return table


def _table(source: Source, samples: Iterator[Sample]) -> tuple[Table, dict[tuple[str, str], str]]:
    """With the column of each scorer's keys."""
    found: dict[tuple[str, Any], tuple[str, dict[Any, Any]]] = {}
    scored: dict[tuple[str, str], bool] = {}
    for place, sample in samples:
        record: dict[Any, Any] = {
            "id": sample["id"],
            "epoch": sample.get("epoch", 1),
            **flatten(sample.get("metadata") or {}, "metadata."),
        }
        record |= {key: sample[key] for key in ("total_time", "working_time") if key in sample}
        for scorer, key, value in _scores(sample):
            is_word = isinstance(value, str)
            record[scorer, key] = _GRADES.get(value, _GRADES.get(value.lower(), value)) if is_word else value
            scored[scorer, key] = scored.get((scorer, key), False) or value in ("C", "P", "I")
        found[str(record["id"]), record["epoch"]] = place, record
    # A key that two scorers use gets each one's name, so that no name depends on their order.
    uses = Counter([*(key for _, key in scored), "id", "epoch"])
    metrics = {(scorer, key): key if uses[key] == 1 else f"{scorer}.{key}" for scorer, key in scored}
    graded = [metrics[one] for one, is_grade in scored.items() if is_grade]
    if not metrics:
        raise ClaimcheckError(f"{source.name}: the log has no scores; add them with 'inspect score', then import it")
    places, records = zip(*found.values(), strict=True)
    named = [{metrics.get(key, key): value for key, value in record.items()} for record in records]
    table = table_of(source.name, named, places, ids=["id"], trial="epoch", metrics=list(metrics.values()))
    table.infos = dict.fromkeys(graded, MetricInfo("higher")) | dict.fromkeys(
        ("total_time", "working_time"), MetricInfo("lower", "s")
    )
    return table, metrics


def _scores(sample: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    older = {"score": sample["score"]} if sample.get("score") else {}
    for scorer, score in (sample.get("scores") or older).items():
        values = score["value"] if isinstance(score["value"], dict) else {scorer: score["value"]}
        yield from ((scorer, key, value) for key, value in values.items())


def _add_unlisted(table: Table, about: dict[str, Any], total: Any) -> None:
    listed = set(map(str, table.columns["id"]))
    if planned := (about.get("dataset") or {}).get("sample_ids"):
        table.unlisted = [one for one in dict.fromkeys(map(str, planned)) if one not in listed]
    elif isinstance(total, int):
        epochs = (about.get("config") or {}).get("epochs") or len(set(table.columns["epoch"]))
        table.unlisted = stand_ins(table, total // epochs, listed)


def _add_results(table: Table, log: dict[str, Any], metrics: dict[tuple[str, str], str], is_whole: bool) -> None:
    """A metric is what the log's reducer makes of the epochs. With several reducers, the others are `NAME,REDUCER`."""
    reported: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for result in (log.get("results") or {}).get("scores") or ():
        if name := metrics.get((result.get("scorer", result["name"]), result["name"])):
            figures = {key: one.get("value") for key, one in result.get("metrics", {}).items()}
            reported[name].setdefault(result.get("reducer") or "mean", {}).update(figures)
    planned = (log["eval"].get("config") or {}).get("epochs_reducer") or ["mean"]
    for name in metrics.values():
        by_reducer, epochs = reported[name] or {one: {} for one in planned}, table.columns[name]
        first = "mean" if "mean" in by_reducer else next(iter(by_reducer))
        if any("accuracy" in figures for figures in by_reducer.values()):
            table.infos[name] = MetricInfo("higher")
        has_epochs = len(set(table.columns["id"])) < len(table)
        for reducer, figures in (({"mean": {}} if has_epochs else {}) | by_reducer).items():
            column = name if reducer == first else f"{name},{reducer}"
            if column != name:
                table.metrics = [*(table.metrics or ()), column]
                table.infos |= {column: table.infos[name]} if name in table.infos else {}
            table.columns[column] = epochs
            _reduce(table, column, reducer, figures, is_whole)
        if first != "mean" and has_epochs:
            table.notes.append(
                f"{table.file}: '{name}' is reduced by {first}, as in the log; '{name},mean' has the epochs"
            )


def _reduce(table: Table, column: str, reducer: str, figures: dict[str, Any], is_whole: bool) -> None:
    cells, ids = table.columns[column], list(map(str, table.columns["id"]))
    reduce = _reducer_named(reducer, len(set(table.columns["epoch"])))
    has_words = any(isinstance(cell, str | list) for cell in cells)
    if reduce is None or (has_words and reducer != "mean"):
        refuse(table, column, f"reduced over its epochs by '{reducer}', which cannot be reproduced")
        return
    epochs: dict[str, list[float]] = defaultdict(list)
    for sample, cell in zip(ids, cells, strict=True):
        epochs[sample] += [float(cell)] if is_score(cell) else []
    scores = {sample: reduce(values) for sample, values in epochs.items() if values}
    if reducer != "mean":
        table.columns[column] = [scores.get(sample) for sample in ids]
        table.reduced.append(column)
    found = plain_mean(scores.values())
    for key, kind in (("accuracy", "mean"), ("mean", "mean"), ("stderr", "se")):
        if is_score(stated := figures.get(key)):
            # Some versions of R's vitals give accuracy from 0 to 100.
            stated /= 100 if key == "accuracy" and stated > 1 and all(one <= 1 for one in scores.values()) else 1
            table.stated.append(Stated(column, kind, stated, tolerance=1e-4))
            if kind == "mean" and is_whole and scores and not has_words and not agrees(found, stated, 1e-4):
                refuse(table, column, no_mean(found, stated, "the log"))


# Inspect's ways to make one score of a sample's epochs.

Reducer = Callable[[list[float]], float]


def _right(scores: list[float]) -> int:
    return sum(score >= 1 for score in scores)


def _share_of_draws(good: int, scores: list[float], k: int) -> float:
    """The chance that k epochs drawn from all are among `good` of them."""
    return math.comb(good, k) / math.comb(len(scores), k) if len(scores) >= k else math.nan


_PLAIN: dict[str, Reducer] = {
    "mean": statistics.fmean,
    "median": statistics.median,
    "mode": statistics.mode,
    "max": max,
    "min": min,
}
_WITH_K: dict[str, Callable[[list[float], int], float]] = {
    "at_least": lambda scores, k: float(_right(scores) >= k),
    "pass_at": lambda scores, k: 1 - _share_of_draws(len(scores) - _right(scores), scores, k),
    "pass_k": lambda scores, k: _share_of_draws(_right(scores), scores, k),
}


def _majority(scores: list[float], epochs: int) -> float:
    """The score of over half the epochs, counting those that have none."""
    likeliest = statistics.mode(scores)
    return likeliest if 2 * scores.count(likeliest) > epochs else math.nan


def _reducer_named(name: str, epochs: int) -> Reducer | None:
    if name == "majority":
        return lambda scores: _majority(scores, epochs)
    if (found := re.fullmatch(r"(\w+)_([0-9]{1,4})", name)) and found[1] in _WITH_K:
        reduce, k = _WITH_K[found[1]], int(found[2])
        return lambda scores: reduce(scores, k)
    return _PLAIN.get(name)
