"""`diff`, `show`, `power` and `query` as text."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from claimcheck.commands.diff import Comparison, Difference
from claimcheck.commands.power import Power
from claimcheck.commands.show import RunList, RunSummary
from claimcheck.errors import count, count_queries, listing, shorten
from claimcheck.posts.escaping import escaped
from claimcheck.render.text import Text, aligned, figure, markdown_of, percent, probability, stated, with_unit

if TYPE_CHECKING:
    from claimcheck.commands.query import Queried
    from claimcheck.data.entries import DescribedColumn, DescribedTable

# `diff`, `show` and `power` as text.


def condition_text(value: Any) -> str:
    return value if isinstance(value, str) else "–" if value is None else json.dumps(value, ensure_ascii=False)


def _interval(low: float | None, high: float | None, signed: bool, like: float | None) -> str:
    return "–" if low is None else f"[{figure(low, signed, like)}, {figure(high, signed, like)}]"


def _counted(n: int, missing: int, selected: int) -> str:
    return (
        f"{n:,}"
        if not missing
        else f"{n:,} of {selected:,}"
        if n + missing == selected
        else f"{n:,} ({missing:,} missing)"
    )


def _difference_row(metric: str, one: Difference, result: Comparison) -> list[str]:
    like, own_scale = max(abs(one.a), abs(one.b)), result.of not in ("diff", "drop")
    verdict = (one.verdict or "–") + (" (does not decide)" if not result.decides and one.verdict is not None else "")
    return [
        with_unit(metric, one.unit),
        _counted(one.n, one.missing, one.selected),
        figure(one.a, like=like),
        figure(one.b, like=like),
        figure(one.diff, True, like),
        *([figure(one.estimate, like=None if own_scale else like)] if result.of != "diff" else []),
        _interval(one.low, one.high, not own_scale, None if own_scale else like),
        probability(one.p if one.corrected_p is None else one.corrected_p),
        f"{one.wins:,}/{one.losses:,}/{one.ties:,}"
        if one.wins is not None and one.losses is not None
        else f"–/–/{one.ties:,}",
        verdict,
    ]


def comparison_text(text: Text, first: Comparison, as_markdown: bool = False) -> None:
    """One table, however many runs and groups there are."""
    results = (first, *first.others)
    runs = list(dict.fromkeys(one.b for one in results))
    is_single = len(results) == 1 and first.group is None
    subject = f"{first.b} against" if len(runs) == 1 else "Against"
    title = f"{first.a} → {first.b}" if is_single else f"{subject} the baseline {first.a}"
    title += f"  ({', '.join(first.settings)})" if first.settings else ""
    labels = ["run"] * (len(runs) > 1) + ["group"] * (first.group is not None)
    headers = [
        *labels,
        "metric",
        "n",
        *([first.a, first.b] if is_single else ["baseline mean", "run mean"]),
        "diff",
        *([first.of] if first.of != "diff" else []),
        f"{percent(first.level)} CI",
        "p (Holm)" if first.others else "p",
        "wins/losses/ties",
        "verdict",
    ]
    if summary := next((one for one in first.settings if re.fullmatch(r"median|sum|min|max|p[\d.]+", one)), None):
        headers = [f"{one[:-4]}{summary}" if one in ("baseline mean", "run mean") else one for one in headers]
    rows = [
        [*({"run": result.b, "group": result.group or ""}[label] for label in labels), *row]
        for metric in dict.fromkeys(name for result in results for name in result.metrics)
        for result in results
        if metric in result.metrics and (row := _difference_row(metric, result.metrics[metric], result))
    ]
    numeric = range(len(labels) + 1, len(headers) - 1)
    text.gap()
    if as_markdown:
        text.add(escaped(title), "", *markdown_of(headers, rows, numeric))
    else:
        text.add(title)
        text.table(headers, rows, numeric)
        for result in results:
            _largest_changes(text, result)
        for result in {one.b: one for one in results}.values():
            _differing(text, result, f" for {result.b}" if len(runs) > 1 else "")
    for result in results:
        _remarks(text, result)


def _remarks(text: Text, result: Comparison) -> None:
    text.note(result.notes)
    text.note(["in a run that has a row named core, only that row may carry a verdict"] if not result.decides else [])
    whose = ", ".join(filter(None, [f"{result.a} → {result.b}", result.group]))
    text.note(
        (f"{whose}, {name}: {one}" for name, found in result.metrics.items() for one in found.warnings), "warning"
    )
    if unknown := [name for name, one in result.metrics.items() if one.better is None]:
        text.note([f"it is not known which way is better for {listing(unknown)}; import with --higher or --lower"])


def _largest_changes(text: Text, result: Comparison) -> None:
    group = f", {result.group}" if result.group else ""
    for metric, one in result.metrics.items():
        for title, changes in (
            ("gained" if one.better else "rose", one.gained),
            ("lost" if one.better else "fell", one.lost),
        ):
            if changes:
                text.gap()
                rows = [
                    [
                        shorten(change.original or change.id, 80),
                        figure(change.a),
                        figure(change.b),
                        figure(change.diff, True),
                    ]
                    for change in changes
                ]
                text.table([f"{metric}{group}: {title} most", result.a, result.b, "diff"], rows, (1, 2, 3))


def _differing(text: Text, result: Comparison, whose: str) -> None:
    if result.conditions:
        text.gap()
        text.add(f"conditions that differ{whose}")
        text.add(
            *aligned(
                [
                    [f"  {key}", " → ".join(shorten(condition_text(one), 50) for one in pair)]
                    for key, pair in result.conditions.items()
                ]
            )
        )


def _conditions(text: Text, conditions: Mapping[str, Any]) -> None:
    text.add(*aligned([[f"  {key}", condition_text(value)] for key, value in conditions.items()]))


def estimates_text(text: Text, result: RunSummary) -> None:
    rows = [
        [
            row,
            with_unit(metric, one.unit),
            _counted(one.n, one.missing, one.n + one.missing),
            figure(one.value),
            figure(one.se, like=one.value),
            _interval(one.low, one.high, False, one.value),
        ]
        for row, metrics in result.rows.items()
        for metric, one in metrics.items()
    ]
    text.gap()
    text.table(
        ["row", "metric", "n", "value" if result.settings else "mean", "se", f"{percent(result.level)} CI"],
        rows,
        (2, 3, 4, 5),
    )
    if result.measurements:
        text.gap()
        recorded = [
            [
                name,
                stated(one),
                one.unit or "",
                (f"median of {len(one.repeats)}" if one.repeats else ""),
            ]
            for name, one in result.measurements.items()
        ]
        text.table(["recorded", "value", "unit", ""], recorded, (1,))
    text.note(result.notes)


def summary_text(text: Text, result: RunSummary | RunList) -> None:
    if isinstance(result, RunList):
        rows = [
            [one.name, f"@{one.sha256[:12]}", f"{one.queries:,}", listing(one.rows, 4), listing(one.metrics, 6)]
            for one in result.runs
        ]
        text.table(["run", "sha256", "queries", "rows", "metrics"], rows, (2,))
        text.note(result.unreadable, "error")
        return
    text.add(
        f"{result.name}: {count_queries(result.queries) if result.queries else 'only recorded figures'}"
        + (f"  ({', '.join(result.settings)})" if result.settings else "")
    )
    labels = ", ".join(f"{label} ({count(size, 'value')})" for label, size in result.labels.items())
    _conditions(text, {**result.conditions, **({"labels": labels} if labels else {}), "sha256": result.sha256})
    for row in result.rows:
        if row in result.row_notes or row in result.row_conditions:
            text.add(f"row {row}" + (f": {result.row_notes[row]}" if row in result.row_notes else ""))
            _conditions(text, result.row_conditions.get(row, {}))
    estimates_text(text, result)


def power_text(text: Text, result: Power) -> None:
    unit, level = (f" {result.unit}" if result.unit else ""), percent(result.level)
    counted = _counted(result.n, result.selected - result.n, result.selected)
    text.add(
        f"{result.metric}, {' → '.join(filter(None, [result.a, result.b]))}: "
        f"{figure(result.observed, bool(result.b))}{unit} (sd {figure(result.sd)}, n={counted})"
    )
    rows = [
        [f"the {level} interval is", f"{figure(result.current_width)}{unit} wide (±{figure(result.current_width / 2)})"]
    ]
    if result.detectable is not None:
        rows.append(
            [
                "the smallest detectable difference is",
                f"{figure(result.detectable)}{unit}, at {percent(result.power)} power",
            ]
        )
    if result.queries_to_detect is not None:
        rows.append([f"to detect {result.detect:g}{unit} takes", count_queries(result.queries_to_detect)])
    if result.queries_for_width is not None:
        rows.append([f"an interval {result.width:g}{unit} wide takes", count_queries(result.queries_for_width)])
    text.add(*(f"  {line}" for line in aligned(rows)))
    text.note(result.notes)


# A query's rows, and what tables hold, as text.

_MOST_ROWS, _MOST_COLUMNS, _WIDEST_CELL = 200, 60, 200


def _cell(value: Any) -> str:
    return "NULL" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def queried_text(text: Text, result: Queried) -> None:
    for table in result.tables:
        _table(text, table)
    rows = [[shorten(_cell(one), _WIDEST_CELL * 20 // len(row)) for one in row] for row in result.rows[:_MOST_ROWS]]
    text.add(*aligned([result.columns, *rows]) if result.columns else ())
    if result.columns and len(rows) != len(result.rows or [None]):
        text.note([f"{count(len(result.rows), 'row')}" + (f"; {len(rows)} are shown, and --json has all" * bool(rows))])
    text.note(result.notes)


def _table(text: Text, table: DescribedTable) -> None:
    text.gap()
    if table.problem:
        text.note([table.problem], "error")
        return
    files = f"{len(table.files):,} files: {listing(table.files, 2)}" if table.files[3:] else listing(table.files)
    text.add(f"{table.name}: {count(table.rows, 'row')}" + (f" from {files}" if files else ""))
    # A nested value is told by its paths, and one file by the line above.
    own = [one for one in table.columns if not (one.name == "_file" and len(table.files) == 1)]
    lines = [[one.name, one.type, f"{one.nulls:,} NULL" if one.nulls else "", _holds(one, table)] for one in own]
    text.add(*(f"  {line}" for line in aligned(lines[:_MOST_COLUMNS])))
    text.add(*[f"  and {count(len(lines) - _MOST_COLUMNS, 'more column')}"] if lines[_MOST_COLUMNS:] else ())
    for column in dict.fromkeys(one.column for one in table.paths):
        text.add(f"  in {column}, where [] is each element and * each of several members that are alike:")
        text.add(*(f"    {line}" for line in aligned([[x.path, x.holds] for x in table.paths if x.column == column])))
    text.note((one.problem for one in table.columns if one.problem), "warning")


def _holds(column: DescribedColumn, table: DescribedTable) -> str:
    if column.example is None or column.name in ("_line", "_json") or (column.type == "JSON" and table.paths):
        return ""
    values = [repr(one) if isinstance(one, str) else _cell(one) for one in column.values or [column.example]]
    is_listed = bool(column.values) and sum(map(len, values)) <= 2 * _WIDEST_CELL
    return (", ".join(values) if is_listed else f"such as {values[0]}") + (
        f" (in {column.unit})" if column.unit else ""
    )
