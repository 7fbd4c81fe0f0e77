"""lm-evaluation-harness: `samples_TASK_TIME.jsonl`, with `results_TIME.json` beside it."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timezone
from itertools import count, islice
from typing import Any

from claimcheck.core.samples import MetricInfo
from claimcheck.errors import ClaimcheckError
from claimcheck.importers.source import Source, Stated, Table, flatten, known_conditions, public_name, table_of
from claimcheck.importers.totals import agrees, count_unlisted, is_score, no_mean, plain_mean, refuse
from claimcheck.io.files import decode
from claimcheck.io.jsontext import parse_json

_CORPUS = {"bleu", "chrf", "ter", "mcc", "perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte", "median"}
_CORPUS |= {"weighted_perplexity", "matthews_corrcoef"}


def recognises(source: Source) -> bool:
    is_sample = "doc_id" in source.first_record and bool(
        {"resps", "filtered_resps", "doc_hash", "filter"} & source.first_record.keys()
    )
    return is_sample or {"results", "configs"} <= source.top_keys


def _results_beside(source: Source) -> tuple[str, dict[str, Any]]:
    """`results_TIME.json`, or with `--output_path NAME.json`, `NAME_TIME.json`."""
    others = (name for name in source.beside if not name.startswith("samples_"))
    for name in sorted(others, key=lambda one: (not one.startswith("results_"), one)):
        shown = re.sub(r"[^/\\]*$", "", source.name) + name
        document = parse_json(decode(source.beside[name], shown), shown, allow_nan=True)
        if isinstance(document, dict) and "results" in document:
            return name, document
    return "", {}


def _reconcile(table: Table, name: str, stated: Any, aggregation: Any, results_file: str) -> None:
    """Keep a metric only if its mean is what the harness reports, as far as that can be told."""
    cells, is_custom = table.columns[name], aggregation not in (None, "mean", "nanmean")
    # RULER names a metric for each length of context, and gives −1 to a document of another length.
    if (is_custom or name.partition(",")[0].isdigit()) and -1 in cells:
        others = [None if cell == -1 else cell for cell in cells]
        if not is_score(stated) or not agrees(plain_mean(cells), stated):
            cells = table.columns[name] = others
    found = plain_mean(cells)
    if is_score(stated) and not table.unlisted and found == found:
        if not agrees(found, stated):
            refuse(table, name, no_mean(found, stated, results_file))
    elif is_custom and (table.unlisted or found == found):
        refuse(table, name, "aggregated by the task's own function, and not shown to be a mean of its lines")


def read(source: Source) -> Table:
    _require_lines(source)
    file = re.sub(r"(?s).*[/\\]", "", source.name)
    named = re.fullmatch(r"samples_(.+?)(?:_(\d{4}-\d\d-\d\dT[\d:.-]*\d))?\.jsonl?(?:\.gz)?", file)
    task, time = named.groups() if named else ("task", None)
    results_file, results = _results_beside(source)
    figures = results.get("results", {}).get(task, {})
    aggregations = _aggregations(results.get("configs", {}).get(task, {}))
    records: dict[Any, dict[str, Any]] = {}
    places, metrics, refused = {}, {}, {}
    for line, place, variant in zip(source.document, source.places(), _filters(source, figures), strict=True):
        doc = line["doc_id"]
        fields = flatten(line["doc"], "doc.") if isinstance(line.get("doc"), dict) else {}
        record, places[doc] = records.setdefault(doc, {"task": task, "doc_id": doc, **fields}), place
        for metric in line.get("metrics") or _metric_keys(line):
            name = metric if variant == "none" else f"{metric},{variant}"
            if name in record:
                raise ClaimcheckError(f"{place}: document {doc} has '{name}' twice; import one harness run at a time")
            if isinstance(line.get(metric), list | dict) or (aggregations.get(metric) or metric) in _CORPUS:
                refused[name] = "a corpus metric, which is no mean of per-document scores"
            else:
                record[name], metrics[name] = line.get(metric), (metric, variant)
    table = table_of(
        source.name, list(records.values()), list(places.values()), ids=["task", "doc_id"], labels=["task"]
    )
    table.metrics, table.refused = [name for name in metrics if name not in refused], refused
    if not named:
        table.notes.append(
            f"{source.name}: the task's name is only in the harness's file name, so ids use 'task' for it"
        )
    counted = results.get("n-samples", {}).get(task, {}).get("effective")
    # Documents are numbered from 0, so those that a trimmed file lacks have their own ids.
    absent = (f"{task}/{doc}" for doc in count() if doc not in records)
    table.unlisted = list(islice(absent, count_unlisted(table, counted or 0, len(records))))
    for name, (metric, variant) in metrics.items():
        _reconcile(table, name, figures.get(f"{metric},{variant}"), aggregations.get(metric), results_file)
        stated = {"mean": figures.get(f"{metric},{variant}"), "se": figures.get(f"{metric}_stderr,{variant}")}
        stated["n"] = counted if table.unlisted else None
        table.stated += [
            Stated(name, kind, value, source=results_file)
            for kind, value in stated.items()
            if isinstance(value, int | float)
        ]
        if isinstance(higher := results.get("higher_is_better", {}).get(task, {}).get(metric), bool):
            table.infos[name] = MetricInfo("higher" if higher else "lower")
    table.conditions = _conditions(results, task if named else None, time)
    return table


def _require_lines(source: Source) -> None:
    if "samples" in source.top_keys:
        raise ClaimcheckError(
            f"{source.name}: holds its samples inside; import them with --path 'samples.{{task}}[]' "
            "--id task --id doc_id --label task, and name each score with --metric"
        )
    if isinstance(source.document, dict):
        raise ClaimcheckError(
            f"{source.name}: holds only the means; import the samples_*.jsonl beside it, "
            "which lm_eval --log_samples writes"
        )


def _conditions(results: dict[str, Any], task: str | None, time: str | None) -> dict[str, Any]:
    date = time and time[:10]
    if date is None and isinstance(results.get("date"), float):
        date = datetime.fromtimestamp(results["date"], timezone.utc).date().isoformat()
    return known_conditions(
        model=public_name(results.get("model_name")),
        task=task,
        date=date,
        harness=f"lm-eval {results.get('lm_eval_version') or ''}".strip(),
    )


def _aggregations(config: dict[str, Any]) -> dict[str, Any]:
    return {
        str(one["metric"]): one.get("aggregation")
        for one in config.get("metric_list", ())
        if isinstance(one.get("metric"), str | int)
    }


def _filters(source: Source, figures: dict[str, Any]) -> Iterator[str]:
    """Each line's filter. Before December 2024 none was named, and a document's lines came in the filters' order."""
    named = list(dict.fromkeys(key.partition(",")[2] for key in figures if "," in key))
    repeats, seen = Counter(line["doc_id"] for line in source.document if "filter" not in line), Counter[Any]()
    several = max(repeats.values(), default=0) > 1
    for line in source.document:
        if line.get("filter") is not None:
            yield line["filter"]
            continue
        doc = line["doc_id"]
        yield named[seen[doc]] if len(named) == repeats[doc] else f"filter{seen[doc] + 1}" if several else "none"
        seen[doc] += 1


def _metric_keys(line: dict[str, Any]) -> list[str]:
    known = ("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "metrics")
    return [key for key, value in line.items() if key not in known and isinstance(value, int | float | list)]
