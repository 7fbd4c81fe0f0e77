"""A summary file to measurements: each figure as the file states it, in a run for each system that it names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from attrs import evolve, frozen

from claimcheck.core.units import find_metric, unit_in_name, usual_direction
from claimcheck.errors import ClaimcheckError, count, listing, shorten, suggest
from claimcheck.importers import delimited
from claimcheck.importers.cells import CellReader, Scores, texts
from claimcheck.importers.formats import Nesting, read_tables
from claimcheck.importers.json_records import KEY, NAME_LENGTH
from claimcheck.importers.roles import PART_NAMES, PARTS, Choices, is_bookkeeping, long_columns, names_systems
from claimcheck.importers.slices import run_name
from claimcheck.importers.source import Source, Table, id_column, plain_name, public_name
from claimcheck.importers.totals import is_total
from claimcheck.runs.run import Measurement
from claimcheck.runs.saving import Batch

# Past these many lines, a table is read as a summary only on request, and then not at all.
_FEW_LINES, _MOST_LINES = 40, 5000
_FULL_PRECISION = 10
# With maybe a unit and a spread. A version such as 1.0.2 is none.
_NUMBER = re.compile(
    r"\s*[-+−$€£]{0,2}(?:\d+(?:[.,\s]\d{3})*(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?\s?(?:%|[mµn]?s|[kMG]i?B)?\s*(?:±.*)?"
)
_MARKS = dict.fromkeys(map(ord, "*†‡§"))
_STATISTICS = (
    r"(?i)(?<![a-z])(?:mean|avg|median|std|stdev|sd|se|stderr|min|max|low|high|ci|value|score|count|n)(?![a-z])"
)
# How a run was set up, which is no result and may be private.
_SETUP = r"(?i)(?:^|\.)(?:configs?|args|(?:hyper)?param(?:eter)?s|settings|versions|n-shot|env|environment|context)\."


@frozen
class StatedFigure:
    system: str | None
    # Where it stands, and then what it is: ("test", "f1").
    path: tuple[str, ...]
    measurement: Measurement
    is_json_number: bool


def summary_tables(source: Source) -> list[Table]:
    """A harness's file is read as any other JSON is."""
    kind = "json" if source.is_json else "parquet" if source.is_parquet else "csv"
    return read_tables(source, Nesting.SPLIT, kind)[1]


def _unmarked(cell: str) -> str:
    """Without bold, and without the marks of significance and of footnotes."""
    return re.sub(r"\\textbf\{([^{}]*)\}", r"\1", cell).replace("+/-", "±").translate(_MARKS).strip()


def _is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_NUMBER.fullmatch(_unmarked(cell)))
    return isinstance(cell, int | float) and not isinstance(cell, bool) and cell == cell


def _figure_columns(table: Table) -> list[str]:
    def holds_figures(cells: list[Any]) -> bool:
        words = [one for one in texts(cells) if re.search(r"\w", one) and one.casefold() not in ("nan", "n/a", "none")]
        return 2 * sum(map(_is_number, cells)) >= max(1, len(words))

    return [name for name, cells in table.columns.items() if holds_figures(cells)]


def _naming_columns(table: Table, split: str | None) -> list[str] | None:
    """The fewest columns, likeliest first, that tell the lines apart; None if none do."""
    figures, cells = _figure_columns(table), {name: texts(one) for name, one in table.columns.items()}
    keys = [name for name in cells if name.startswith(f"{KEY} ")]
    words = [name for name in cells if name not in figures and max(map(len, cells[name])) <= NAME_LENGTH]
    words.sort(key=lambda name: (not names_systems(name), name == delimited.UNNAMED_INDEX))
    # A setting such as k or a seed stands before the results.
    settings = [name for name in figures[:-1][:3] if not usual_direction(name) and len(max(cells[name], key=len)) < 7]
    settings = [name for name in settings if name != delimited.UNNAMED_INDEX]
    chosen, distinct = list[str](), 1
    for name in dict.fromkeys([*filter(None, [split]), *keys, *words, *settings]):
        more = len(set(zip(*(cells[one] for one in (*chosen, name)), strict=True)))
        if more > distinct or name == split or name in keys:
            chosen, distinct = [*chosen, name], more
    return chosen if distinct == len(table) else None


def _are_metrics(names: Sequence[str]) -> bool:
    return 2 * sum(bool(usual_direction(name) or unit_in_name(name)) for name in set(names)) >= len(set(names))


def _system_column(table: Table, naming: list[str]) -> str | None:
    for name in naming:
        values = texts(table.columns[name])
        about = " ".join([table.conditions.get("place", ""), name, *(values if name.startswith(f"{KEY} ") else ())][:3])
        is_part = re.search(PARTS, about) or any(re.fullmatch(PART_NAMES, one) for one in values)
        if names_systems(name) and not _are_metrics(values):
            return name
        if not is_part and not _are_metrics(values) and not all(map(_is_number, values)):
            return name
    return None


def _are_numbered(names: Sequence[str]) -> bool:
    """As the ids of queries are: q1, q2."""
    return len({re.sub(r"\d+", "", one) for one in names}) == 1 or all(
        re.fullmatch(r"\d+|[\da-f-]{6,}", one) for one in names
    )


def is_summary(tables: Sequence[Table]) -> bool:
    """Whether a file is plainly a summary: one record, or a few lines that are named as systems or tasks are."""

    def is_plain(table: Table) -> bool:
        naming = _naming_columns(table, None) if len(table) <= _FEW_LINES else None
        if not naming:
            return naming is not None
        # Names that may be the ids of queries are saved only on request.
        keys = [
            name for name in naming if not names_systems(name) and (name == naming[0] or name.startswith(f"{KEY} "))
        ]
        values = [sorted(set(texts(table.columns[name]))) for name in keys]
        first = naming[0]
        is_named = (
            names_systems(first) or first.startswith((f"{KEY} ", delimited.UNNAMED_INDEX)) or re.search(PARTS, first)
        )
        return bool(is_named) and not any(len(one) > 1 and _are_numbered(one) for one in values)

    holding = [table for table in tables if len(table) and _figure_columns(table)]
    return bool(holding) and not any(id_column(table.columns) for table in tables) and all(map(is_plain, holding))


def looks_like_systems(table: Table, id_columns: Sequence[str]) -> bool:
    """Whether the lines of a file that was read as queries are more likely systems, or metrics."""
    if len(id_columns) != 1 or table.metrics is not None or len(table) > _FEW_LINES:
        return False
    name, ids = id_columns[0], texts(table.columns[id_columns[0]])
    has_fractions = any(
        re.search(r"\d[.,]\d\d", one) for key in _figure_columns(table) for one in texts(table.columns[key])
    )
    is_unnamed = plain_name(name) in ("id", delimited.UNNAMED_INDEX) and all(1 < len(one) <= 40 for one in ids)
    return names_systems(name) or (is_unnamed and has_fractions and not _are_numbered(ids))


def _decimals(cell: Any) -> int | None:
    """None for a plain whole number, which is a count."""
    found = re.search(r"(\d*)(?:[.,](\d+))?(?:[eE]([-+]?\d+))?\s*([^\d\s]*)$", str(cell).strip())
    if not found or not any(found.groups()[1:]):
        return None
    return len(found[2] or "") - int(found[3] or 0) + 2 * (found[4] == "%")


def _with_spreads(table: Table) -> Table:
    """`0.85 ± 0.02` as two columns, and each figure without its marks."""
    columns: dict[str, list[Any]] = {}
    for name, given in table.columns.items():
        cells = [_unmarked(one) if isinstance(one, str) and _is_number(one) else one for one in given]
        if any(isinstance(one, str) and "±" in one and _is_number(one) for one in cells):
            columns[name], columns[f"{name} ±"] = map(list, zip(*map(_halves, texts(cells)), strict=True))
        else:
            columns[name] = cells
    return evolve(table, columns=columns)


def _halves(cell: str) -> tuple[str, str]:
    """A unit after the spread is the value's too: 74.5 ± 1.0%."""
    value, _, spread = (one.strip() for one in cell.partition("±"))
    unit = re.search(r"(?<=\d)\s?(?:%|[mµn]?s|[kMG]i?B)$", spread)
    return value + (unit[0] if unit and value[-1:].isdigit() else ""), spread


def _measurement(reader: CellReader, table: Table, column: str, at: int) -> Measurement | None:
    cell = table.columns[column][at]
    read = reader.scores(column, required=True, rows=[at]) if _is_number(cell) else None
    if not isinstance(read, Scores):
        return None
    value, decimals = float(read.values[0]), _decimals(cell)
    # 1,234 has a thousands mark, and no decimals.
    is_grouped = isinstance(cell, str) and value >= 1000 and value.is_integer() and decimals == 3
    return Measurement(value, read.unit, decimals=None if is_grouped else decimals)


def _are_systems(columns: Sequence[str], lines: Sequence[Sequence[str]]) -> bool:
    """Whether the columns of a table are systems: its lines are metrics, and they are not such as mean and std."""
    are_other = any(re.search(_STATISTICS, one) or re.fullmatch(PART_NAMES, one) for one in columns)
    return len(columns) > 1 and not are_other and not _are_metrics(columns) and any(map(_are_metrics, lines))


def _figures(
    table: Table, naming: list[str], choices: Choices, is_one_system: bool, notes: list[str]
) -> Iterator[StatedFigure]:
    table, place = _with_spreads(table), table.conditions.get("place", "")
    reader, long = CellReader(table, {}, choices.decimal), long_columns(table)
    columns = [name for name in _figure_columns(table) if name not in naming and not is_bookkeeping(name)]
    columns = [name for name in columns if not re.search(_SETUP, f"{place}.{name}")]
    split = choices.split and table.find(choices.split)
    system = split or (None if is_one_system or choices.matrix else _system_column(table, naming))
    names = {name: texts(table.columns[name]) for name in naming}
    is_turned = bool(choices.matrix) or (not system and not long and _are_systems(columns, list(names.values())))
    # The key that holds the systems says nothing of a figure.
    outer = place.split(".")[1:] if system and len(place) else place.split(".")
    totals = [at for at, one in enumerate(names[system]) if is_total(one)] if system and len(table) > 2 else []
    if system and totals:
        left = listing(repr(names[system][at]) for at in totals)
        notes.append(f"{table.place(totals[0])}: left out {left}, which is a total and no system")
    unread = list[tuple[int, str]]()
    for at in (at for at in range(len(table)) if at not in totals):
        keys = [
            f"{name}={one[at]}" if _is_number(one[at]) else one[at] for name, one in names.items() if name != system
        ]
        for column in columns:
            if measurement := _measurement(reader, table, column, at):
                what = choices.matrix if is_turned else None if long and column == long[1] else column
                path = tuple(one for one in (*outer, *keys, what) if one and one != "[]")
                owner = column if is_turned else names[system][at] if system else None
                yield StatedFigure(owner, path, measurement, not isinstance(table.columns[column][at], str))
            elif isinstance(cell := table.columns[column][at], str) and cell.strip():
                unread.append(
                    (at, f"'{shorten(cell, 30)}' ({' '.join([*(one[at] for one in names.values()), column])})")
                )
        if system and not any(_is_number(table.columns[column][at]) for column in columns):
            notes.append(f"{table.place(at)}: left out '{names[system][at]}', which has no figure")
    if unread:
        what = f"{count(len(unread), 'cell')} with no plain number"
        notes.append(f"{table.place(unread[0][0])}: left out {what}: {listing(text for _, text in unread)}")


def read_figures(source: Source, choices: Choices, notes: list[str]) -> list[StatedFigure]:
    figures, tables = list[StatedFigure](), [table for table in summary_tables(source) if len(table)]
    if choices.split and not any(table.find(choices.split) for table in tables):
        known = [name for table in tables for name in table.columns]
        raise ClaimcheckError(
            f"{source.name}: no column '{choices.split}' for --split; {suggest(choices.split, known)}"
        )
    # lm-evaluation-harness keys its results by task.
    is_one_system = {"results", "n-shot"} <= source.top_keys
    for table in tables:
        place = table.conditions.get("place", "")
        if not _figure_columns(table) or re.search(_SETUP, f"{place}."):
            continue
        are_items = len(tables) > 1 and (
            len(table) > 5 * _FEW_LINES or (id_column(table.columns) and len(table) > _FEW_LINES)
        )
        fits = len(table) <= _MOST_LINES and not are_items
        if (naming := _naming_columns(table, table.find(choices.split or "")) if fits else None) is not None:
            figures += _figures(table, naming, choices, is_one_system, notes)
        else:
            where = f" under '{place}'" if place else ""
            notes.append(
                f"{source.name}: left out {count(len(table), 'record')}{where}, which are not named as systems are"
            )
    if not figures:
        raise ClaimcheckError(
            f"{source.name}: holds no figures that a name tells apart; a summary has one line for each system"
        )
    return _to_shared_digits(figures)


def _to_shared_digits(figures: list[StatedFigure]) -> list[StatedFigure]:
    """Programs drop trailing zeros: 0.5 above 0.523 is 0.500, and so is a JSON fraction beside one."""

    def kinds(one: StatedFigure) -> list[object]:
        is_fraction = one.is_json_number and abs(one.measurement.value) <= 1 and one.measurement.decimals
        return [(one.path[-1:], one.measurement.unit), *(["fraction"] if is_fraction else [])]

    most: dict[object, int] = {}
    for one in figures:
        for kind in kinds(one) if (own := one.measurement.decimals) is not None else ():
            most[kind] = max(most.get(kind, own or 0), own or 0)
    shared = []
    for one in figures:
        decimals = max((most[kind] for kind in kinds(one) if kind in most), default=None)
        is_exact = decimals is None or not -_FULL_PRECISION < decimals < _FULL_PRECISION
        shared.append(evolve(one, measurement=evolve(one.measurement, decimals=None if is_exact else decimals)))
    return shared


def _file_names(sources: Sequence[Source]) -> list[str]:
    """What tells several files apart: the parts of their paths that differ."""
    paths = [
        (*PurePath(one.name).parts[:-1], re.sub(r"(\.\w{2,5})?(\.gz)?$", "", PurePath(one.name).name))
        for one in sources
    ]
    shared = set.intersection(*map(set, paths))
    return ["-".join(part for part in path if part not in shared) for path in paths]


def to_measurements(read: Sequence[tuple[Source, list[StatedFigure]]], name: str, choices: Choices) -> list[Batch]:
    """A batch for each system. Of several files, one that names no system is named by its path."""
    found: dict[str | None, dict[str, Measurement]] = defaultdict(dict)
    digests: dict[str | None, dict[str, None]] = defaultdict(dict)
    every = {
        one: None for _, figures in read for figure in figures for one in (".".join(figure.path), *figure.path[-1:])
    }
    for flag, wanted in (("--metric", choices.metrics), ("--rename", choices.rename)):
        for one in wanted:
            if not find_metric(choices.original(one), every):
                raise ClaimcheckError(f"{read[0][0].name}: no figure '{one}' for {flag}; {suggest(one, every)}")
    kept = {find_metric(choices.original(one), every) for one in choices.metrics}
    for (source, figures), file in zip(read, _file_names([one for one, _ in read]), strict=True):
        for figure in figures:
            if kept and kept.isdisjoint({".".join(figure.path), *figure.path[-1:]}):
                continue
            system = (public_name(figure.system) or figure.system) if figure.system else file or None
            path = [*filter(None, [figure.system and file]), *(choices.rename.get(one, one) for one in figure.path)]
            key = choices.rename.get(".".join(path), ".".join(path)) or "value"
            if found[system].setdefault(key, figure.measurement).value != figure.measurement.value:
                raise ClaimcheckError(
                    f"{source.name}: has two figures for '{key}'; name the column of systems with --split, "
                    "or keep others with --metric"
                )
            digests[system][source.sha256] = None
    taken: dict[str, str | None] = {}
    return [
        Batch(
            run_name(name, system, taken, listing(one.name for one, _ in read)),
            [],
            {},
            conditions={"summary": " ".join(digests[system])},
            measurements=own,
        )
        for system, own in found.items()
    ]
