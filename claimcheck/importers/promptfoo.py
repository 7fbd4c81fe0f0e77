"""promptfoo's results, version 3: a row for each prompt and provider, with repeats as trials."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from claimcheck.core.samples import MetricInfo
from claimcheck.errors import ClaimcheckError, count
from claimcheck.importers.source import Source, Stated, Table, flatten, known_conditions, public_name, table_of
from claimcheck.importers.totals import agrees, is_score, plain_mean, refuse, stand_ins

_REAL_ERROR = 2
_OUTCOMES = ("testPassCount", "testFailCount", "testErrorCount")
_OWN = {"success": MetricInfo("higher"), "score": MetricInfo("higher"), "latency": MetricInfo("lower", "ms")}
# Results, each with the number of its record.
Scored = list[tuple[int, dict[str, Any]]]


def _body(source: Source) -> dict[str, Any]:
    if isinstance(source.document, list):
        return {"results": source.document}
    inner = source.document.get("results")
    return inner if isinstance(inner, dict) else dict(source.document)


def recognises(source: Source) -> bool:
    return "promptIdx" in source.first_record or (
        "results" in source.top_keys and {"results", "stats", "version"} <= _body(source).keys()
    )


def _identity(result: dict[str, Any]) -> str:
    """`--repeat` gives each repeat a new testIdx, so a test is known by what it asks."""
    case = result.get("testCase") or {}
    given = case.get("vars") or result.get("vars") or {}
    variables = {key: value for key, value in given.items() if not key.startswith("__") and key != "sessionId"}
    return json.dumps(
        [case.get("description") or result.get("description"), variables], sort_keys=True, ensure_ascii=False
    )


def _variant(result: dict[str, Any]) -> str:
    """What else tells apart tests that ask the same."""
    case = result.get("testCase") or {}
    affixes = [(case.get("options") or {}).get(key) for key in ("prefix", "suffix", "transform")]
    return json.dumps([case.get("assert"), affixes], sort_keys=True, ensure_ascii=False)


def _without_variables(results: list[dict[str, Any]], repeat: int) -> dict[int, int]:
    """Tests whose variables were stripped look alike. For each testIdx, how many such tests come before its own."""
    alike: dict[tuple[str, str], set[int]] = defaultdict(set)
    for one in results:
        if "vars" not in (one.get("testCase") or {}) and not one.get("vars"):
            alike[_identity(one), _variant(one)].add(one["testIdx"])
    return {index: at // repeat for own in alike.values() for at, index in enumerate(sorted(own))}


def _repeat_of(source: Source) -> int:
    document = source.document if source.top_keys else {}
    options = (document.get("runtimeOptions"), (document.get("config") or {}).get("evaluateOptions"))
    given = (one.get("repeat") for one in options if isinstance(one, dict))
    return next((one for one in given if isinstance(one, int) and one > 0), 1)


def _row_names(results: list[dict[str, Any]]) -> dict[int, str]:
    """A prompt's label is usually its text, and a provider's id may be a path or a URL: neither may reach a run."""
    systems = {one["promptIdx"]: one for one in sorted(results, key=lambda one: one["promptIdx"])}
    prompts = list(dict.fromkeys(one["prompt"].get("label") for one in systems.values()))
    providers = list(
        dict.fromkeys((one["provider"].get("id"), one["provider"].get("label")) for one in systems.values())
    )
    names = {}
    for index, one in systems.items():
        label, provider = one["prompt"].get("label"), (one["provider"].get("id"), one["provider"].get("label"))
        is_name = label != one["prompt"].get("raw") and re.fullmatch(r"[\w-]{1,40}", label or "")
        prompt = label if is_name else f"prompt{prompts.index(label) + 1}"
        shown = (
            public_name(re.sub(r"\s+", "-", provider[1] or "") or provider[0])
            or f"provider{providers.index(provider) + 1}"
        )
        names[index] = shown if len(prompts) == 1 else f"{shown}/{prompt}"
    repeated = Counter(names.values())
    return {index: name if repeated[name] == 1 else f"{name}#{index + 1}" for index, name in names.items()}


def _share_and_weight(result: dict[str, Any], key: str) -> tuple[float, float]:
    """A named score as a mean of its assertions, and their weight. Where no weight is saved, it is their sum."""
    value, grading = result["namedScores"][key], result.get("gradingResult") or {}
    if key in (weights := grading.get("namedScoreWeights") or {}):
        return value, weights[key]
    ran = [one.get("assertion") or {} for one in grading.get("componentResults") or ()]
    asserted = (result.get("testCase") or {}).get("assert") or []
    asserted = [*asserted, *(inner for one in asserted for inner in one.get("assert") or ())]
    times = sum(one.get("metric") == key for one in ran or asserted) or 1
    return value / times, times


def _reconcile(table: Table, column: str, key: str, scored: Scored, totals: list[dict[str, Any]]) -> None:
    """promptfoo's figure is a mean over assertions. That is one over tests only if they weigh alike."""
    by_prompt: dict[int, list[tuple[int, float, float]]] = defaultdict(list)
    for at, result in scored:
        if is_score(table.columns[column][at]):
            by_prompt[result["promptIdx"]].append((at, *_share_and_weight(result, key)))
    for prompt, lines in by_prompt.items():
        own = totals[prompt] if prompt < len(totals) else {}
        divisor = (own.get("namedScoreWeights") or {}).get(key) or (own.get("namedScoresCount") or {}).get(key)
        found = plain_mean(share for _, share, _ in lines)
        if divisor and is_score(total := (own.get("namedScores") or {}).get(key)):
            stated = total / divisor
        else:
            weights = sum(weight for *_, weight in lines)
            stated = sum(share * weight for _, share, weight in lines) / weights if weights else found
        if agrees(found, stated):
            for at, share, _ in lines:
                table.columns[column][at] = share
        elif not agrees(plain_mean(table.columns[column][at] for at, *_ in lines), stated):
            refuse(table, column, f"a mean over assertions, {stated:.6g}, and not one over tests, which is {found:.6g}")


def _records(
    results: list[dict[str, Any]], rows: dict[int, str], file: str, alike: dict[int, int]
) -> tuple[list[dict[str, Any]], list[str], dict[tuple[str, str], Scored]]:
    """A record and a place for each result, and the results that have each named score, by its column and key."""
    variants = Counter(test for test, _ in {(_identity(one), _variant(one)) for one in results})
    records, places = list[dict[str, Any]](), []
    trials, named = Counter[tuple[int, str]](), defaultdict[tuple[str, str], Scored](list)
    for index, result in sorted(enumerate(results), key=lambda one: one[1]["testIdx"]):
        case, test = result.get("testCase") or {}, _identity(result)
        # Tests that ask the same and assert something else are different tests, not repeats.
        test += _variant(result) if variants[test] > 1 else ""
        test += f"#{alike[result['testIdx']]}" if alike.get(result["testIdx"]) else ""
        trials[result["promptIdx"], test] += 1
        record = {"test": test, "system": rows[result["promptIdx"]], "repeat": trials[result["promptIdx"], test]}
        record |= flatten(case.get("vars") or {}, "vars.") | flatten(case.get("metadata") or {}, "metadata.")
        if result.get("failureReason") != _REAL_ERROR:
            # An answer from the cache took no time to make.
            latency = None if (result.get("response") or {}).get("cached") else result.get("latencyMs")
            record |= {"success": result["success"], "score": result["score"], "latency": latency}
            record["cost"], taken = result.get("cost"), {*record, "cost"}
            for key, value in (result.get("namedScores") or {}).items():
                record[column := f"named.{key}" if key in taken else key] = value
                named[column, key].append((len(records), result))
        records.append(record)
        places.append(f"{file}: results[{index}]")
    return records, places, named


def read(source: Source) -> Table:
    body = _body(source)
    results = body["results"]
    if not results or "promptIdx" not in results[0]:
        raise ClaimcheckError(
            f"{source.name}: has no results of version 3; write them with 'promptfoo eval -o FILE.json'"
        )
    rows = _row_names(results)
    alike = _without_variables(results, _repeat_of(source))
    records, places, named = _records(results, rows, source.name, alike)
    table = table_of(
        source.name, records, places, ids=["test"], trial="repeat", row="system" if len(rows) > 1 else None
    )
    table.metrics = [name for name in (*_OWN, *(column for column, _ in named)) if name in table.columns] + (
        ["cost"] if any(table.columns.get("cost", ())) else []
    )
    table.infos = dict(_OWN)
    if any(alike.values()):
        table.notes.append(
            f"{source.name}: some tests have no variables, and are told apart by their order; "
            "they pair only with a file that has the same tests in that order"
        )
    totals = [prompt.get("metrics") or {} for prompt in body.get("prompts") or ()]
    for (column, key), scored in named.items():
        _reconcile(table, column, key, scored, totals)
    if errors := sum("success" not in record for record in records):
        table.notes.append(
            f"{source.name}: {count(errors, 'result')} ended in an error and have no score; "
            "promptfoo counts those as failed"
        )
    table.stated += _stated(totals, rows)
    version = (source.document.get("metadata") or {}).get("promptfooVersion") if source.top_keys else None
    table.conditions = known_conditions(
        model=None if table.row else public_name(results[0]["provider"].get("id")),
        date=str(body.get("timestamp", ""))[:10] or None,
        harness=f"promptfoo {version or ''}".strip(),
    )
    _add_unlisted(table, totals)
    return table


def _stated(totals: list[dict[str, Any]], rows: dict[int, str]) -> Iterator[Stated]:
    for index, total in enumerate(totals):
        for metric, key in (("success", "testPassCount"), ("score", "score")):
            if index in rows and key in total:
                yield Stated(metric, "sum", total[key], rows[index] if len(rows) > 1 else None)


def _add_unlisted(table: Table, totals: list[dict[str, Any]]) -> None:
    counted = max((sum(one.get(key, 0) for key in _OUTCOMES) for one in totals), default=0)
    if counted > (listed := max(Counter(table.columns["system"]).values())):
        tests = set(table.columns["test"])
        table.unlisted = stand_ins(
            table, len(tests) + math.ceil((counted - listed) / max(table.columns["repeat"])), tests
        )
        table.notes.append(f"{table.file}: holds {listed:,} of the {count(counted, 'result')} that it counts")
