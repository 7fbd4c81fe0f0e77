"""SWE-bench reports: lists of instance ids."""

import math
from typing import Any

from claimcheck.errors import ClaimcheckError
from claimcheck.importers.source import Source, Stated, Table
from claimcheck.importers.totals import stand_ins

# `unresolved_ids` leaves out errors and empty patches, so it alone would overstate the rate.
_SUBMITTED = ("submitted_ids", "resolved_ids", "unresolved_ids", "error_ids", "empty_patch_ids", "completed_ids")


_OLDER_NAMES = {"resolved": "resolved_ids", "generated": "submitted_ids", "no_generation": "incomplete_ids"}


def recognises(source: Source) -> bool:
    # terminal-bench has these lists too, beside a record for each attempt, and a task may be in both.
    is_report = "resolved_ids" in source.top_keys and not isinstance(source.document.get("results"), list)
    return is_report or {"resolved", "no_generation"} <= source.top_keys


def _run_of(submitted: list[str], report: dict[str, Any], file: str) -> list[str]:
    """With --instance_ids, `submitted_ids` also lists the predictions that were never run."""
    run = {one for key in _SUBMITTED[1:] for one in report.get(key, ())}
    if len(run.union(report.get("incomplete_ids", ()))) != report["total_instances"]:
        raise ClaimcheckError(
            f"{file}: lists more than its {report['total_instances']:,} instances, and not which of them were run; "
            "import the harness's whole report"
        )
    return [one for one in submitted if one in run]


def read(source: Source) -> Table:
    report = {_OLDER_NAMES.get(key, key): value for key, value in source.document.items()}
    every = source.denominator == "all"
    if both := set(report["resolved_ids"]).intersection(report.get("unresolved_ids", ())):
        raise ClaimcheckError(
            f"{source.name}: '{min(both)}' is both resolved and unresolved; "
            "import a file with a record for each attempt"
        )
    submitted = list(
        dict.fromkeys(report.get("submitted_ids") or [one for key in _SUBMITTED for one in report.get(key, ())])
    )
    is_narrowed = len({*submitted, *report.get("incomplete_ids", ())}) > report.get("total_instances", math.inf)
    predictions, submitted = len(submitted), _run_of(submitted, report, source.name) if is_narrowed else submitted
    whole = list(dict.fromkeys([*submitted, *report.get("incomplete_ids", ())]))
    counted_by = "total_instances" if every else "submitted_instances"
    if report.keys().isdisjoint(set(_SUBMITTED) - {"resolved_ids"}) or (
        every and report.get(counted_by, 0) > len(whole)
    ):
        raise ClaimcheckError(
            f"{source.name}: does not list the instances that were not resolved; import the harness's whole report"
        )
    ids, resolved = whole if every else submitted, set(report["resolved_ids"])
    columns = {
        "instance_id": ids,
        "resolved": [one in resolved for one in ids],
        "repo": [one.rpartition("-")[0] for one in ids],
    }
    table = Table(
        source.name, columns, lambda at: f"{source.name}: {ids[at]}", ids=["instance_id"], metrics=["resolved"]
    )
    table.conditions = {"harness": "SWE-bench", "denominator": source.denominator}
    if is_narrowed:
        report["submitted_instances"] = len(submitted)
        table.notes.append(f"{source.name}: counts the {len(submitted):,} of {predictions:,} predictions that were run")
    table.unlisted = stand_ins(table, report.get(counted_by, 0), ids)
    for kind, key in (("sum", "resolved_instances"), ("n", counted_by)):
        table.stated += [Stated("resolved", kind, report[key])] if key in report else []
    if len(whole) > len(submitted):
        counted = f"counts all {len(whole):,} instances, of which {len(submitted):,} were submitted"
        other = (
            f"counts the {len(submitted):,} submitted instances, of {len(whole):,} in all; "
            "--denominator all counts every one"
        )
        table.notes.append(f"{source.name}: {counted if every else other}")
    return table
