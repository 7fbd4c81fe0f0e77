"""Saved runs as records, and a fact back to the fields of a claim that selects it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from claimcheck.core.estimates import Floats, pass_at
from claimcheck.core.samples import PERCENTILES
from claimcheck.guess.facts.aggregates import COUNT, MOST_AXES
from claimcheck.guess.facts.facts import STATED, Facts
from claimcheck.guess.facts.records import FILE, ORIGINS, PLACE, Label, Records, constant, corpora, origins
from claimcheck.runs.run import Run, System

Entry = dict[str, Any]
# For each summary of a fact: its key in `published`, and what else its claim says.
_CLAIMED: dict[tuple[str, str], tuple[str, Entry]] = {
    **{(key, ""): (key, {}) for key in ("sum", "sd", "se", "margin", "low", "high", COUNT)},
    **{(key, ""): ("value", {"summary": key}) for key in ("median", "min", "max")},
    **{(key, "wilson"): (key, {"method": "wilson"}) for key in ("low", "high")},
    **{("median", way): ("value", {"summary": "median", "percentile": way}) for way in ("lower", "higher")},
    **{(key, "complement"): (own, {"complement": True}) for key, own in (("mean", "value"), ("sum", "sum"))},
    ("mean", ""): ("value", {}),
    ("mean", "missing as zero"): ("value", {"missing": "zero"}),
    ("any", ""): ("value", {"reduce": "max"}),
    ("every", ""): ("value", {"reduce": "min"}),
}


def records_of_run(run: Run, cuts: Sequence[int]) -> Iterator[Records]:
    for row in run.rows if len(run.queries) else ():
        system, trials = run.pick(row), run.rows[row].trials
        labels = {name: Label.of([one or "" for one in values.tolist()]) for name, values in run.labels.items()}
        records = _records(system, "queries" * bool(trials), dict(system.scores), labels)
        records.ids = Label.of(run.queries.astype(str).tolist())
        for metric, lines in trials.items():
            _add_passes(records, metric, lines, cuts)
        yield records
        if trials:
            means = {
                metric: np.nanmean(lines, axis=1)
                for metric, lines in trials.items()
                if not np.isnan(lines).all(1).any()
            }
            for over, scores in (
                ("trials", means),
                ("observations", {name: one.ravel() for name, one in trials.items()}),
            ):
                size = len(next(iter(scores.values()), ()))
                if alike := {name: one for name, one in scores.items() if len(one) == size}:
                    yield _records(system, over, alike, {})
    if run.measurements:
        scores = {name: np.array([one.value]) for name, one in run.measurements.items()}
        units = {name: one.unit or "" for name, one in run.measurements.items()}
        yield Records(
            1, constant(run.file, 1), origins("", "", run.name, 1), scores, units, is_saved=True, kept_apart={FILE}
        )


def _records(system: System, over: str, scores: dict[str, Floats], labels: dict[str, Label]) -> Records:
    run, size = system.run, len(next(iter(scores.values()), ()))
    records = Records(size, constant(run.file, size), origins("", over, system.name, size) | labels, scores)
    records.has_items, records.is_saved, records.kept_apart = True, True, {FILE, PLACE}
    records.units = {metric: run.info(metric).unit or "" for metric in scores}
    records.better = {metric: run.info(metric).better or "" for metric in scores}
    records.corpus = corpora({key: [str(text)] for key, text in system.conditions.items()})
    if isinstance(model := system.conditions.get("model"), str):
        records.labels["(model)"] = constant(model, size)
    return records


def _add_passes(records: Records, metric: str, lines: Floats, cuts: Sequence[int]) -> None:
    """Of trials that pass or fail: whether any or every one passed, and the chance that one of k does."""
    known = ~np.isnan(lines)
    if not np.isin(lines[known], (0, 1)).all():
        return
    tries, passes = known.sum(axis=0) * 1.0, np.nansum(lines, axis=0)
    found = {
        "max": ("any", np.where(tries > 0, passes > 0, np.nan)),
        "min": ("every", np.where(tries > 0, passes == tries, np.nan)),
    }
    found |= {f"pass@{k}": (f"pass@{k}", pass_at(tries, passes, k)) for k in cuts if 1 < k <= len(lines)}
    for reduce, (word, scores) in found.items():
        name = f"{metric}.{word}"
        records.scores[name], records.better[name] = scores, records.better[metric]
        records.claimed_as[name] = {"metric": metric, "reduce": reduce}
        records.implied.add(name)


def selection_of(facts: Facts, fact: int) -> tuple[Entry, str] | None:
    """The fields of a claim on a fact, and its key. For a file that is no run, they are those of its import."""
    sheet, asked = facts.sheet(fact), facts.measures[facts.measure[fact]].asked
    records, rows = sheet.records, facts.rows_of(fact)
    own = {
        one.axis: one.value for at in facts.coordinates_of(fact)[:MOST_AXES] if at and (one := facts.coordinates[at])
    }
    if FILE not in own or np.ptp(records.files.codes[rows]) or (sheet.is_stated and records.has_items):
        return None
    run = own[FILE] if records.is_saved else re.sub(r"[^\w.+-]+", "-", PurePosixPath(own[FILE]).name).strip("-.")
    where = {axis: value for axis, value in own.items() if axis not in ORIGINS}
    if asked.summary == STATED:
        return {"run": "-".join([run, *where.values()]), "measurement": asked.metric}, "value"
    metrics = (
        [asked.metric]
        if asked.metric
        else [name for name, one in records.scores.items() if not np.isnan(one[rows]).any()]
    )
    if not metrics or metrics[0] not in records.scores or not records.has_items or "(model)" in where:
        return None
    entry: Entry = {"run": run, "metric": metrics[0], **records.claimed_as.get(metrics[0], {})}
    entry |= {"where": where} if where else {}
    entry |= {"missing": "skip"} if np.isnan(records.scores[metrics[0]][rows]).any() else {}
    if records.is_saved and own.get(PLACE, "queries") != "queries" and asked.summary != "mean":
        entry["over"] = own[PLACE]
    if asked.summary == "ratio":
        terms = {
            "top": {"metric": entry.pop("metric"), "statistic": "sum"},
            "bottom": {"metric": asked.detail, "statistic": "sum"},
        }
        return entry | {"formula": "top / bottom", "terms": terms}, "value"
    if asked.summary == "average":
        return entry | {"average": asked.detail}, "value"
    if re.fullmatch(r"p[\d.]+", asked.summary) and asked.detail in ("", *PERCENTILES):
        return entry | {"summary": asked.summary} | ({"percentile": asked.detail} if asked.detail else {}), "value"
    key, rest = _CLAIMED.get((asked.summary, asked.detail), ("", {}))
    return (entry | rest, key) if key else None
