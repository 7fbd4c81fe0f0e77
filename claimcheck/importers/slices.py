"""Tables to slices, which each belong to one run and one row, and slices to a batch for each run."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from attrs import define, evolve, frozen
from numpy.typing import NDArray

from claimcheck import limits
from claimcheck.core.estimates import Floats, standard_error
from claimcheck.core.samples import MetricInfo
from claimcheck.core.units import find_metric, metric_key, usual_direction
from claimcheck.errors import ClaimcheckError, shorten, suggest
from claimcheck.importers.cells import CellReader, Scores, texts
from claimcheck.importers.roles import Choices, find_ids, is_bookkeeping, long_columns, repeated_id
from claimcheck.importers.source import Stated, Table
from claimcheck.importers.totals import drop_totals
from claimcheck.runs.run import CORE, Rounded, Row, Texts, first_repeat, mean_of_scored, mean_of_trials
from claimcheck.runs.saving import Batch

# A table to slices: the scores that belong to one run and one row, each with its query and trial.

_MANY_KEYS = 10
Item = TypeVar("Item")
# The scores of some lines, given their measure if the table is long. None where that measure is left out.
Scorer = Callable[[str | None, list[int] | None], dict[str, Scores] | None]


@frozen
class Slice:
    table: Table
    split: str | None
    row: str
    ids: list[str]
    trials: list[str] | None
    scores: dict[str, Scores]
    labels: dict[str, list[str]]


@define
class Sliced:
    id_columns: list[str]
    slices: list[Slice]


def _taken(values: list[Item], rows: list[int] | None) -> list[Item]:
    return values if rows is None else [values[at] for at in rows]


def slice_table(table: Table, choices: Choices) -> Sliced:
    if not len(table):
        raise ClaimcheckError(f"{table.file}: has no records; it should have one for each query")
    id_columns, long = find_ids(table, choices), long_columns(table)
    split, row, trial = _dividing_columns(table, choices)
    if table.metrics is None:
        drop_totals(table, id_columns, long, is_one_system=not split)
    label_columns = _label_columns(table, choices)
    labels = {name: texts(table.columns[found]) for name, found in label_columns.items()}
    dividing = split, row, long[0] if long else None
    keys = {name: _keys(table, name) for name in filter(None, [*id_columns, split, row, trial, dividing[2]])}
    scores_of = _scorer(table, choices, long, [*keys, *label_columns.values()])
    parts = [keys[name] for name in id_columns]
    ids = parts[0] if len(parts) == 1 else list(map("/".join, zip(*parts, strict=True)))
    slices = []
    for (run, system, measure), rows in _groups(len(table), [keys.get(name or "") for name in dividing]).items():
        trials = _taken(keys[trial], rows) if trial else None
        own = _taken(ids, rows) if id_columns else _positions(len(rows or table), trials)
        if choices.trial_by_position:
            trials = _positions(len(own), own)
        if repeat := first_repeat(own if trials is None else list(zip(own, trials, strict=True))):
            first, second = ((rows or range(len(table)))[at] for at in repeat)
            raise repeated_id(table, first, second, own[repeat[0]], list(keys), id_columns)
        if (scores := scores_of(measure, rows)) is not None:
            labelled = {name: _taken(values, rows) for name, values in labels.items()}
            piece = Slice(table, run, system or choices.row or CORE, own, trials, scores, labelled)
            slices += _as_named(piece, choices)
    return Sliced(id_columns, slices)


def _dividing_columns(table: Table, choices: Choices) -> tuple[str | None, str | None, str | None]:
    """Those that tell runs, rows and trials apart."""
    split, trial = (
        name and (table.find(name) or table.column(choices.original(name), flag))
        for name, flag in ((choices.split, "--split"), (choices.trial, "--trial"))
    )
    row = table.row if table.row != split else None
    if row and choices.row:
        raise ClaimcheckError(f"{table.file}: has a row for each system already; leave out --row")
    return split, row, trial or table.trial


def _label_columns(table: Table, choices: Choices) -> dict[str, str]:
    return {
        choices.rename.get(name, name): found
        for name in (*table.labels, *choices.labels, *filter(None, [choices.cluster]))
        if (found := table.find(name) or table.find(choices.original(name)))
    }


def _scorer(table: Table, choices: Choices, long: tuple[str, str] | None, used: list[str]) -> Scorer:
    reader = CellReader(table, choices.words, choices.decimal)
    if not long:
        wide = _score_columns(table, choices, reader, used)
        return lambda _, rows: {
            name: one if rows is None else evolve(one, values=one.values[rows]) for name, one in wide.items()
        }
    table.left_out |= {name: "not the value of a long table" for name in table.columns if name not in (*used, long[1])}

    def of_measure(measure: str | None, rows: list[int] | None) -> dict[str, Scores] | None:
        if measure is None or measure in table.refused:
            return None
        if not _is_wanted(measure, choices) or measure in table.left_out:
            table.left_out.setdefault(measure, "not named by --metric")
            return None
        values = reader.scores(long[1], required=True, rows=rows)
        return {measure: values} if isinstance(values, Scores) else {}

    return of_measure


def _as_named(piece: Slice, choices: Choices) -> list[Slice]:
    """A slice with its metrics renamed. In a matrix, each column is a run of its own."""
    renamed = {_new_name(name, choices): one for name, one in piece.scores.items()}
    if len(renamed) < len(piece.scores):
        raise ClaimcheckError(f"{piece.table.file}: --rename gives two columns one name; leave one out with --metric")
    if not choices.matrix:
        return [evolve(piece, scores=renamed)]
    return [
        evolve(piece, split="-".join(filter(None, [piece.split, name])), scores={choices.matrix: one})
        for name, one in renamed.items()
    ]


def _keys(table: Table, name: str) -> list[str]:
    values = texts(table.columns[name])
    if "" in values:
        raise ClaimcheckError(f"{table.place(values.index(''))}: '{name}' is empty; fill it in, or remove the line")
    return values


def _groups(size: int, columns: Sequence[list[str] | None]) -> dict[tuple[str | None, ...], list[int] | None]:
    if not any(columns):
        return {(None,) * len(columns): None}
    groups: dict[tuple[str | None, ...], list[int]] = defaultdict(list)
    nothing: Sequence[str | None] = [None] * size
    for at, key in enumerate(zip(*(column or nothing for column in columns), strict=True)):
        groups[key].append(at)
    return dict(groups)


def _positions(size: int, keys: list[str] | None) -> list[str]:
    """Each line's place among those with its key."""
    seen: dict[str, int] = defaultdict(int)
    positions = []
    for key in keys or [""] * size:
        seen[key] += 1
        positions.append(str(seen[key]))
    return positions


def with_unlisted(piece: Slice, choices: Choices) -> Slice:
    """The slice with the queries that its file counts but has no line for, so that no mean loses them silently."""
    table, more = piece.table, len(piece.table.unlisted)
    if not more:
        return piece
    # Where the user chose other ids, the file's own mean nothing.
    is_own = not choices.id_by_position and [table.find(name) for name in choices.ids] in ([], table.ids)
    ids = table.unlisted if is_own else [f"unlisted-{one}" for one in table.unlisted]
    zeros = {_new_name(name, choices) for name in table.zero_if_unlisted}
    return evolve(
        piece,
        ids=piece.ids + ids,
        trials=piece.trials and piece.trials + piece.trials[:1] * more,
        scores={
            name: evolve(one, values=np.append(one.values, np.full(more, 0.0 if name in zeros else np.nan)))
            for name, one in piece.scores.items()
        },
        labels={
            name: values + [values[0] if choices.original(name) in table.labels else ""] * more
            for name, values in piece.labels.items()
        },
    )


def _is_wanted(name: str, choices: Choices) -> bool:
    return not choices.metrics or any(
        find_metric(one, [name]) or one == choices.rename.get(name) for one in choices.metrics
    )


def _score_columns(table: Table, choices: Choices, reader: CellReader, used: list[str]) -> dict[str, Scores]:
    names = [name for name in table.columns if name not in used and name not in table.refused]
    asked = [table.find(one) or find_metric(one, names) or table.find(choices.original(one)) for one in choices.metrics]
    found = {}
    for name in names:
        if name in asked:
            table.left_out.pop(name, None)
        elif table.metrics is not None and name not in table.metrics:
            continue
        elif choices.metrics or is_bookkeeping(name):
            table.left_out.setdefault(
                name, "not named by --metric" if choices.metrics else "a number or name, but no score"
            )
        if name not in table.left_out:
            scores = reader.scores(name, required=name in asked)
            if isinstance(scores, str) or (name not in asked and np.isnan(scores.values).all()):
                table.left_out[name] = scores if isinstance(scores, str) else "empty"
            else:
                found[name] = scores
    for name in _private_keys(len(table), {name: one for name, one in found.items() if name not in asked}):
        table.left_out[name] = "a key that few records have, which may be private; --metric keeps one"
        del found[name]
    return found


def _private_keys(size: int, columns: dict[str, Scores]) -> list[str]:
    """Where each record has keys of its own, they are documents or questions, and no metrics."""
    rare = [name for name, one in columns.items() if (one.values == one.values).sum() <= max(1, size // 10)]
    if size > 2 and len(rare) >= min(size, _MANY_KEYS):
        return rare
    return [name for name in rare if "." in name and size >= _MANY_KEYS and not usual_direction(name)]


def _new_name(name: str, choices: Choices) -> str:
    return choices.rename.get(find_metric(name, choices.rename) or "", name)


def _names_in(tables: Sequence[Table]) -> list[str]:
    """Their columns, and the measures of those that are long."""
    columns = (name for table in tables for name in (*table.columns, *table.left_out))
    measures = (texts(table.columns[long[0]]) for table in tables if (long := long_columns(table)))
    return list(dict.fromkeys(chain(columns, *measures)))


def check_all_found(tables: Sequence[Table], slices: Sequence[Slice], choices: Choices) -> None:
    """That each name the user gave is in at least one of the files."""
    files = ", ".join(table.file for table in tables[:3])
    refused, known = {name: why for table in tables for name, why in table.refused.items()}, _names_in(tables)
    flags = {
        "--metric": choices.metrics,
        "--label": choices.labels,
        "--rename": list(choices.rename),
        "--cluster": [choices.cluster] if choices.cluster else [],
    }
    for flag, names in flags.items():
        for name in names:
            variants = (why for one, why in refused.items() if name == one.partition(",")[0])
            why = refused.get(find_metric(name, refused) or "") or next(variants, None)
            if why and not any(name in one.scores for one in slices):
                raise ClaimcheckError(f"{files}: '{name}' is {why}; put its numbers under notCovered")
            if not any(
                find_metric(one, known) or any(table.find(one) for table in tables)
                for one in (name, choices.original(name))
            ):
                raise ClaimcheckError(f"{files}: no column '{name}' for {flag}; {suggest(name, known)}")
    if not any(one.scores or (one.labels and choices.labels) for one in slices):
        raise ClaimcheckError(
            f"{files}: no column holds scores ({_why_no_scores(tables)}); "
            + ("put those numbers under notCovered" if refused else "name one with --metric")
        )


def _why_no_scores(tables: Sequence[Table]) -> str:
    every = [f"{name}: {why}" for table in tables for name, why in (table.left_out | table.refused).items()]
    return "; ".join(sorted(every, key=lambda one: "--map" not in one)[:8]) or "there is only an id"


# Slices from one or more files to one batch for each run, and a check against what the files state themselves.


def assemble(name: str, slices: Sequence[Slice], choices: Choices) -> list[Batch]:
    by_split: dict[str | None, list[Slice]] = defaultdict(list)
    for one in slices:
        by_split[one.split].append(one)
    names: dict[str, str | None] = {}
    return [
        _batch(run_name(name, split, names, parts[0].table.file), parts, choices) for split, parts in by_split.items()
    ]


def run_name(name: str, split: str | None, taken: dict[str, str | None], file: str) -> str:
    """NAME-VALUE, which is added to the names that are `taken`."""
    run = name if split is None else "-".join(filter(None, [name, re.sub(r"[^\w.+@=-]+", "-", split).strip("-.")]))
    if taken.setdefault(run.casefold(), split) != split:
        raise ClaimcheckError(
            f"{file}: '{split}' and '{taken[run.casefold()]}' would both be the run '{run}'; rename one in the file"
        )
    return run


def _natural(text: str) -> tuple[int, str]:
    return (len(text), text) if text.isdigit() else (limits.DIGITS, text)


def _numbered(slices: Sequence[Slice]) -> tuple[list[str], list[NDArray[np.intp]]]:
    """All ids, and where each slice's are among them."""
    if len(slices) == 1 and slices[0].trials is None:
        return slices[0].ids, [np.arange(len(slices[0].ids))]
    codes: dict[str, int] = {}
    positions = [np.array([codes.setdefault(one, len(codes)) for one in part.ids], dtype=np.intp) for part in slices]
    return list(codes), positions


def _grid(parts: list[tuple[Slice, NDArray[np.intp]]], metric: str, ids: list[str]) -> Floats:
    """One metric's scores, a line for each trial."""
    names = sorted({trial for part, _ in parts for trial in set(part.trials or [""])}, key=_natural)
    if len(names) > limits.TRIALS:
        raise ClaimcheckError(
            f"{parts[0][0].table.file}: has more than {limits.TRIALS:,} trials; --trial should number the repeats"
        )
    line_of = {trial: line for line, trial in enumerate(names)}
    grid = np.full((len(names), len(ids)), np.nan)
    for part, positions in parts:
        lines = (
            np.array([line_of[trial] for trial in part.trials]) if part.trials else np.full(len(positions), line_of[""])
        )
        values = part.scores[metric].values
        if part is not parts[0][0]:
            if (again := np.flatnonzero(~np.isnan(grid[lines, positions]) & ~np.isnan(values))).size:
                raise ClaimcheckError(
                    f"{part.table.file}: "
                    f"the id '{shorten(part.ids[again[0]], 40)}' has '{metric}' in an earlier file too; "
                    "import each file under its own --name or --row"
                )
            values = np.where(np.isnan(values), grid[lines, positions], values)
        grid[lines, positions] = values
    return grid


def _labels(located: list[tuple[Slice, NDArray[np.intp]]], size: int) -> dict[str, Texts]:
    labels: dict[str, Texts] = {}
    for part, positions in located:
        for name, cells in part.labels.items():
            column, values = labels.setdefault(name, np.full(size, None, dtype=object)), np.array(cells, dtype=object)
            given = np.flatnonzero(values != "")
            empty = given[np.equal(column[positions[given]], np.array(None))]
            column[positions[empty]] = values[empty]
            if (clash := given[column[positions[given]] != values[given]]).size:
                raise ClaimcheckError(
                    f"{part.table.file}: the id '{shorten(part.ids[clash[0]], 40)}' has two values of '{name}', "
                    "but a label belongs to a query; leave it out, or use it with --split or --trial"
                )
    return labels


def _has_decimals(grid: Floats, decimals: int) -> bool:
    """Whether no score has more than so many. A look at the first few settles it for most long columns."""
    return all(
        bool(np.allclose(scaled := part * 10.0**decimals, np.round(scaled), 1e-14, 1e-9, equal_nan=True))
        for part in (grid[:, :100], grid)
    )


def _rounding(grid: Floats, stated: Stated | None) -> Rounded | None:
    """Scores are taken for rounded if they stop at the fourth decimal, or if only that explains the file's own mean."""
    if stated and stated.decimals and 2 <= stated.decimals <= 15 and _has_decimals(grid, stated.decimals):
        rounded = Rounded(stated.decimals, stated.value)
        gap = abs((mean_of_scored(grid) or 0) - stated.value) / rounded.half_step
        if 1 + 1e-6 < gap <= 2 + 1e-6:
            return rounded
    return Rounded(4) if _has_decimals(grid, 4) and not _has_decimals(grid, 3) else None


def _row(metrics: Mapping[str, list[tuple[Slice, NDArray[np.intp]]]], ids: list[str], choices: Choices) -> Row:
    scores, trials, rounded = {}, {}, {}
    for metric, parts in metrics.items():
        grid, table = _grid(parts, metric, ids), parts[0][0].table
        scores[metric] = mean_of_trials(grid) if len(grid) > 1 else grid[0]
        if len(grid) > 1 and not any(_new_name(name, choices) == metric for name in table.reduced):
            trials[metric] = grid
        means = (one for one in table.stated if one.kind == "mean" and _new_name(one.metric, choices) == metric)
        if found := _rounding(grid, next(means, None) if len(parts) == 1 else None):
            rounded[metric] = found
    return Row(scores, trials=trials, rounded=rounded)


def _batch(name: str, slices: list[Slice], choices: Choices) -> Batch:
    ids, positions = _numbered(slices)
    located = list(zip(slices, positions, strict=True))
    sources: dict[str, dict[str, list[tuple[Slice, NDArray[np.intp]]]]] = defaultdict(lambda: defaultdict(list))
    infos, spellings = {}, dict[str, str]()
    for part, at in located:
        # Two files may spell one metric differently. Two columns of one file are two metrics, whatever their names.
        names = {metric: spellings.setdefault(metric_key(metric), metric) for metric in part.scores}
        if len(set(names.values())) == len(names) and part.table is not slices[0].table:
            part = evolve(part, scores={names[metric]: one for metric, one in part.scores.items()})
        declared = {_new_name(metric, choices): info for metric, info in part.table.infos.items()}
        for metric, scores in part.scores.items():
            sources[part.row][metric].append((part, at))
            if scores.unit or metric in declared:
                infos[metric] = declared.get(metric) or MetricInfo(unit=scores.unit)
    rows = {row: _row(metrics, ids, choices) for row, metrics in sources.items()}
    clusters = [choices.rename.get(choices.cluster, choices.cluster)] if choices.cluster else []
    conditions = _conditions([part.table for part in slices])
    refused = {_new_name(metric, choices) for part in slices for metric in part.table.refused}
    return Batch(
        name,
        ids,
        rows,
        _labels(located, len(ids)),
        clusters,
        conditions,
        infos,
        by_position=choices.id_by_position,
        outdated={row: sorted(refused - one.scores.keys()) for row, one in rows.items()},
    )


def _conditions(tables: list[Table]) -> dict[str, Any]:
    found: dict[str, list[Any]] = defaultdict(list)
    for table in tables:
        for key, value in table.conditions.items():
            found[key] += [value] if value not in found[key] else []
    return {
        key: (" " if key == "source" else ", ").join(sorted(map(str, values))) if len(values) > 1 else values[0]
        for key, values in found.items()
    }


def disagreements(table: Table, slices: Sequence[Slice], choices: Choices) -> Iterator[str]:
    """Where a file's scores do not give the figures that its harness states: real files are often trimmed."""
    for stated in table.stated:
        metric = _new_name(stated.metric, choices)
        parts = [one for one in slices if one.table is table and metric in one.scores and stated.row in (None, one.row)]
        # A mean over unlisted queries is not one of these lines, and its reader has reproduced it.
        if len(parts) != 1 or stated.metric in table.zero_if_unlisted:
            continue
        ids, positions = _numbered(parts)
        grid = _grid([(parts[0], positions[0])], metric, ids)
        means = mean_of_trials(grid)
        means = means[~np.isnan(means)]
        figures = {"n": len(means), "sum": np.nansum(grid), "mean": means.mean() if len(means) else None}
        found = standard_error(means) if stated.kind == "se" and len(means) > 1 else figures.get(stated.kind)
        if found is not None and abs(found - stated.value) > stated.tolerance * max(1, abs(stated.value) * 1e-3):
            what = metric if stated.row is None else f"{metric} in row {stated.row}"
            if stated.kind == "n":
                yield (
                    f"{table.file}: holds {len(means):,} of the {stated.value:,.0f} queries that {stated.source} counts"
                )
            else:
                yield (
                    f"{table.file}: the {stated.kind.replace('se', 'standard error')} of {what} is "
                    f"{found:.6g}, but {stated.source} states {stated.value:.6g}"
                )
