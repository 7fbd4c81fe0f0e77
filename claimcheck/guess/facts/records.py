"""A table's or a run's columns by their use: names to group by, scores, and the scores that they only imply."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import define, evolve, field, frozen

from claimcheck.core.estimates import Floats, pass_at
from claimcheck.core.samples import MetricInfo
from claimcheck.core.units import conversion, find_metric, standard_unit, unit_in_name, usual_direction
from claimcheck.errors import ClaimcheckError
from claimcheck.importers import roles
from claimcheck.importers.cells import CellReader, Scores, texts
from claimcheck.importers.delimited import UNNAMED_INDEX
from claimcheck.importers.json_records import KEY, NAME_LENGTH
from claimcheck.importers.source import Table, id_column, plain_name
from claimcheck.importers.totals import drop_totals

if TYPE_CHECKING:
    from claimcheck.runs.run import Run, System

# Labels that every record has: the parts of its file's path, and its place in that file.
FOLDER, FILE, REPEAT, PLACE = ORIGINS = ("(folder)", "(file)", "(repeat)", "(place)")
PATH, ITEM = "(path)", "(item)"
_REPEAT = re.compile(r"(?i)(?<![a-z])(?:seed|run|trial|rep(?:eat)?|fold)[-_=]?\d+")
_LIKE_A_SCORE = re.compile(r"(?i)\W{0,3}\d|true$|false$")
_MOST_COLUMNS, _FEW_VALUES, _FEW_OUTCOMES, _MANY_RECORDS = 250, 12, 6, 30


@frozen
class Metric:
    unit: str = ""
    better: str = ""
    is_implied: bool = False
    # The fields by which a claim reaches a score that a run only implies.
    claimed_as: Mapping[str, str] = field(factory=dict)


@define(eq=False)
class Records:
    """The records of one table, or of several that have the same fields. A setting is both a label and a score."""

    size: int
    labels: dict[str, list[str]]
    scores: dict[str, Floats] = field(factory=dict)
    metrics: dict[str, Metric] = field(factory=dict)
    # For each column of predicted classes: each record's gold class and its predicted one.
    answers: dict[str, list[tuple[str, str]]] = field(factory=dict)
    # Labels that no mean may be taken across, such as the measure in a long table.
    kept_apart: set[str] = field(factory=set)
    # The data sets that the files say they are about.
    corpus: set[str] = field(factory=set)
    has_items: bool = False
    is_saved: bool = False

    @property
    def fields(self) -> frozenset[str]:
        own = (name for name, metric in self.metrics.items() if not metric.is_implied)
        return frozenset({*self.labels, *own} - {*ORIGINS, PATH})

    def add(self, name: str, scores: Floats, metric: Metric) -> None:
        self.scores[name], self.metrics[name] = scores, metric


@frozen
class Instructions:
    """What the user said of the files, and what the post asks of them."""

    choices: roles.Choices
    name: str | None
    units: Mapping[str, str]
    better: Mapping[str, str]
    cuts: Sequence[int]

    def metric(self, name: str, unit: str | None = None, better: str | None = None, is_implied: bool = False) -> Metric:
        own = name.rpartition(".")[2]
        unit = standard_unit(self.units.get(find_metric(name, self.units) or "", unit)) or unit_in_name(own)
        better = self.better.get(find_metric(name, self.better) or "", better) or usual_direction(own)
        return Metric(unit or "", better or "", is_implied)


def _empty_records(size: int, file: str, place: str, name: str | None) -> Records:
    path = PurePosixPath(_REPEAT.sub("", file.replace("\\", "/")))
    stem = re.sub(r"(?i)(?:\.(?:csv|tsv|jsonl?|txt|eval|gz))+$", "", path.name)
    parts = ("/".join(path.parent.parts[-4:]), name or stem, " ".join(_REPEAT.findall(file)), place.strip("[]."), file)
    return Records(size, {origin: [text] * size for origin, text in zip((*ORIGINS, PATH), parts, strict=True)})


def _corpora(columns: Mapping[str, Sequence[str]]) -> set[str]:
    return {text for name, cells in columns.items() if roles.CORPUS.fullmatch(name) for text in cells if text}


def is_repeat(column: str) -> bool:
    return column == REPEAT or bool(_REPEAT.fullmatch(f"{column}0"))


def is_system(column: str) -> bool:
    return column in (FILE, FOLDER) or column.startswith(f"{KEY} ") or roles.may_name_systems(column)


def records_of(table: Table, instructions: Instructions) -> Iterator[Records]:
    choices, long = instructions.choices, roles.long_columns(table)
    _tidy(table, choices)
    if not (size := len(table)):
        return
    records = _empty_records(size, table.file, str(table.conditions.get("place", "")), instructions.name)
    named = {key: table.conditions[key] for key in ("model", "task") if key in table.conditions}
    records.labels |= {key: [str(text)] * size for key, text in (named | {"row": choices.row or ""}).items()}
    words = _add_columns(records, table, instructions)
    _bind_time_unit(records)
    records.corpus = _corpora(records.labels)
    _find_items(records, table, choices)
    if table.metrics is None and not choices.metrics:
        for name, scores in list(_implied(records, words, instructions.cuts)):
            records.add(name, scores, instructions.metric(name, is_implied=True))
        # Nobody reports by a model's answer, and such groups would fit any number. A seed may agree by chance.
        for name in (name for name in records.answers if np.nanmean(records.scores[f"{name}.accuracy"]) > 0.6):
            records.labels.pop(name, None)
    records.kept_apart = {table.find(name) or "" for name in (choices.split, table.row, long and long[0]) if name}
    if metric := choices.matrix:
        for system, scores in records.scores.items():
            labels = records.labels | {"system": [system] * size}
            yield Records(size, labels, {metric: scores}, {metric: instructions.metric(metric)}, has_items=True)
    elif records.scores or records.has_items:
        yield records


def _tidy(table: Table, choices: roles.Choices) -> None:
    if (found := id_column(table.columns)) and table.metrics is None and "place" not in table.conditions:
        drop_totals(table, [found], roles.long_columns(table), is_one_system=False)
    # Queries that a harness counts and does not list have no score, or 0 where its own mean shows that.
    for name, cells in table.columns.items() if table.unlisted and not roles.long_columns(table) else ():
        rest = [0 if name in table.zero_if_unlisted else None] * len(table.unlisted)
        table.columns[name] = cells + (table.unlisted if name in table.ids else rest)
    if len(table) > 1 and len(table.columns) > _MOST_COLUMNS and not choices.matrix:
        # So many columns are the keys of data, such as the ids of documents. Results are in the fullest.
        fullest = set(sorted(table.columns, key=lambda name: table.columns[name].count(None))[:_MOST_COLUMNS])
        table.columns = {name: cells for name, cells in table.columns.items() if name in fullest}


def _add_columns(records: Records, table: Table, instructions: Instructions) -> dict[str, list[str]]:
    """Sorts the columns into labels and scores. Returns those that may hold answers, as text."""
    choices, words = instructions.choices, {}
    reader = CellReader(table, choices.words, choices.decimal)
    forced = {table.find(name) for name in (*choices.labels, *choices.ids, choices.split, choices.trial) if name}
    wanted = {table.find(choices.original(name)) or find_metric(name, table.columns) for name in choices.metrics}
    for column, cells in table.columns.items():
        name, is_bookkeeping = choices.rename.get(column, column), roles.is_bookkeeping(column)
        scores = None if column in forced or column in table.refused else _numbers(reader, table, column, choices)
        is_score = column in wanted if choices.metrics else column in (table.metrics or [column]) and not is_bookkeeping
        if scores is not None and is_score:
            info = table.infos.get(column, MetricInfo())
            records.add(name, scores.values, instructions.metric(name, scores.unit or info.unit, info.better))
        if scores is None or is_bookkeeping or len(set(np.fmax(scores.values[:2000], -np.inf).tolist())) <= _FEW_VALUES:
            held = texts([None if isinstance(cell, list | dict) else cell for cell in cells])
            if 0 < max(map(len, held)) <= NAME_LENGTH or column in forced:
                records.labels[name] = _spelled_alike(held)
            if name in records.labels or 0 < len(held[0]) <= NAME_LENGTH:
                words[name] = held
    return words


def _numbers(reader: CellReader, table: Table, column: str, choices: roles.Choices) -> Scores | None:
    cells = table.columns[column]
    # A sample spares the reading of every date and id of a long file.
    some = [cell for cell in cells[:: max(1, len(cells) // 12)] if cell is not None and cell != ""]
    is_text = all(isinstance(one, str) and not (_LIKE_A_SCORE.match(one) and reader.may_be_score(one)) for one in some)
    if some and not choices.words and (is_text or any(isinstance(cell, list | dict) for cell in some)):
        return None
    try:
        scores = reader.scores(column, required=False)
    except ClaimcheckError:
        # A word such as "skipped" among the numbers is a missing score, and is counted as one.
        strays: dict[str, Any] = {word: None for word in set(texts(cells)) if not _LIKE_A_SCORE.match(word)}
        try:
            scores = CellReader(table, strays | dict(choices.words), choices.decimal).scores(column, required=False)
        except ClaimcheckError:
            return None
    return None if isinstance(scores, str) or np.isnan(scores.values).all() else scores


def _spelled_alike(cells: list[str]) -> list[str]:
    """A system whose name is typed in two ways is one system, or some of its items would leave its mean."""
    if len(names := dict.fromkeys(cells)) > _FEW_VALUES:
        return cells
    first: dict[str, str] = {}
    usual = {name: first.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name) for name in names}
    return [usual[cell] for cell in cells]


def _bind_time_unit(records: Records) -> None:
    """Google Benchmark states each record's unit. Files are joined, so all take the one that it uses by default."""
    units = map(standard_unit, records.labels.get("time_unit", ()))
    factors = np.array([conversion(unit, "ns") or np.nan for unit in units])
    for name, scores in records.scores.items() if not np.isnan(factors).all() else ():
        if name.endswith("_time"):
            records.add(name, scores * factors, Metric("ns", records.metrics[name].better))


def _find_items(records: Records, table: Table, choices: roles.Choices) -> None:
    columns = [found for name in choices.ids if (found := table.find(name))] or table.ids
    if columns := columns or ([] if choices.id_by_position else _likely_ids(records, table)[:1]):
        records.labels = {name: cells for name, cells in records.labels.items() if [name] != columns}
        records.labels[ITEM] = list(map("/".join, zip(*(texts(table.columns[name]) for name in columns), strict=True)))
    # Without ids, many records of few systems are items. A summary has about as many names as lines.
    systems = len(set(zip(*(own for name, own in records.labels.items() if name not in records.scores), strict=True)))
    is_binary = records.size >= _MANY_RECORDS and any({*own.tolist()} == {0, 1} for own in records.scores.values())
    is_long = records.size > 300 or (records.size >= 8 and 3 * systems <= records.size) or is_binary
    records.has_items = bool(columns or id_column(table.columns) or choices.id_by_position) or is_long


def _likely_ids(records: Records, table: Table) -> list[str]:
    """By its name; or under any name, a column that tells many records apart by numbers and is not called a system."""
    named = [id_column(table.columns), *filter(roles.ITEM.search, table.columns)]
    named += [name for name in table.columns if name.startswith(f"{KEY} ") and len(table) > 100]
    named = [name for name in named if name != UNNAMED_INDEX or len(table) > _MANY_RECORDS]
    sizes = {name: len(set(texts(table.columns[name]))) for name in named if name}
    found = [name for name, size in sizes.items() if size >= min(max(sizes.values()), _MANY_RECORDS) and size > 5]
    for name, cells in records.labels.items() if records.size >= _MANY_RECORDS and not found else ():
        is_unique = name not in records.scores and not is_system(name) and len(set(cells)) == records.size
        found += [name] if is_unique and all(re.search(r"\d", cell) for cell in cells) else []
    return found


def _implied(records: Records, words: dict[str, list[str]], cuts: Sequence[int]) -> Iterator[tuple[str, Floats]]:
    """Hit@k from a rank, accuracy from a prediction, and the rate of each outcome."""
    for name, scores in records.scores.items() if records.has_items or records.size >= 20 else ():
        known = scores[~np.isnan(scores)]
        if re.search(r"(?i)(?<![a-z])(?:rank|position)(?![a-z])", name) and (known == known.round()).all():
            yield from ((f"{name}.{metric}", own) for metric, own in roles.rank_scores(scores, cuts).items())
    for gold, predicted in _predictions(words) if records.size >= 4 else ():
        yield f"{predicted}.accuracy", roles.agreement(words[predicted], words[gold])
        pairs = zip(map(roles.as_answer, words[gold]), map(roles.as_answer, words[predicted]), strict=True)
        records.answers[predicted], records.has_items = list(pairs), True
    for name, cells in records.labels.items():
        values = [value for value in dict.fromkeys(cells) if value]
        if name in records.scores or name in (*ORIGINS, PATH) or len(values) > _FEW_VALUES:
            continue
        if are_outcomes := any(value.casefold() in roles.OUTCOMES for value in values):
            yield name, np.array([roles.OUTCOMES.get(cell.casefold(), 0.0) if cell else np.nan for cell in cells])
        are_words = 1 < len(values) <= _FEW_OUTCOMES and not is_system(name) and not _LIKE_A_SCORE.match(values[0])
        if are_outcomes or (records.has_items and are_words):
            yield from ((f"{name}={value}", np.array([cell == value for cell in cells], float)) for value in values)


def _predictions(words: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Pairs of a gold column and a column that often says the same."""
    golds = [name for name in words if roles.GOLD.search(name) and not roles.PREDICTED.search(name)]
    golds.sort(key=lambda name: plain_name(name) in ("label", "answer"))
    sampled = {name: cells[:: max(1, len(cells) // 200)] for name, cells in words.items() if golds}
    for name, cells in sampled.items():
        for gold in golds[: min(3, golds.index(name)) if name in golds else 3]:
            same = np.nan_to_num(roles.agreement(cells, sampled[gold])).mean()
            if same >= (0.02 if roles.PREDICTED.search(name) else 0.5) and len(set(sampled[gold])) > 1:
                yield gold, name
                break


def merged(tables: Sequence[Records]) -> list[Records]:
    """Tables with much the same fields as one, in which each record keeps its file. A summary joins no items."""
    families: dict[tuple[object, frozenset[str]], list[Records]] = {}
    first: dict[tuple[str, int], str] = {}
    for records in tables:
        # The same records saved as CSV and as JSON must not be pooled, or each would count twice.
        file = records.labels[PATH][0]
        kind = first.setdefault((file.rpartition(".")[0], records.size), file) != file, records.has_items
        own = frozenset(["(runs)"]) if records.is_saved else records.fields
        alike = (key for key in families if key[0] == kind and 5 * len(key[1] & own) >= 3 * len(key[1] | own))
        key = (kind, own) if (kind, own) in families else next(alike, (kind, own))
        families.setdefault(key, []).append(records)
    return list(map(_joined, families.values()))


def _joined(members: list[Records]) -> Records:
    whole = Records(sum(one.size for one in members), {}, has_items=members[0].has_items, is_saved=members[0].is_saved)
    # A column that has too many values for a setting in one file is none in the others.
    unlike = {name for part in members for name in part.scores if name not in part.labels}
    for name in dict.fromkeys(name for part in members for name in part.labels if name not in unlike):
        whole.labels[name] = [*chain(*(part.labels.get(name, [""] * part.size) for part in members))]
    for name in dict.fromkeys(name for part in members for name in part.answers):
        whole.answers[name] = [*chain(*(part.answers.get(name, [("", "")] * part.size) for part in members))]
    for name, metric in {name: metric for part in members for name, metric in part.metrics.items()}.items():
        whole.add(name, np.concatenate([part.scores.get(name, np.full(part.size, np.nan)) for part in members]), metric)
    for part in members:
        whole.kept_apart |= part.kept_apart
        whole.corpus |= part.corpus
    return whole


def records_of_run(run: Run, cuts: Sequence[int]) -> Iterator[Records]:
    for row in run.rows if len(run.queries) else ():
        system, trials = run.pick(row), run.rows[row].trials
        records = _of_system(system, "", dict(system.scores))
        records.labels |= {name: [one or "" for one in values.tolist()] for name, values in run.labels.items()}
        records.labels[ITEM] = run.queries.astype(str).tolist()
        for (metric, lines), k in product(trials.items(), cuts):
            if k <= len(lines) and np.isin(np.nan_to_num(lines), (0, 1)).all():
                chances = pass_at((~np.isnan(lines)).sum(axis=0) * 1.0, np.nansum(lines, axis=0), k)
                claimed_as = {"metric": metric, "reduce": f"pass@{k}"}
                records.add(f"{metric}.pass@{k}", chances, evolve(records.metrics[metric], claimed_as=claimed_as))
        yield records
        # The spread of a table's "mean ± deviation" is mostly that of the trials' means.
        means = {name: np.nanmean(lines, axis=1) for name, lines in trials.items() if not np.isnan(lines).all(1).any()}
        if len(set(map(len, means.values()))) == 1:
            yield _of_system(system, "trials", means)
    if run.measurements:
        records = evolve(_empty_records(1, "", "", run.name), is_saved=True)
        records.labels[PATH] = [run.file]
        for name, measurement in run.measurements.items():
            records.add(name, np.array([measurement.value]), Metric(measurement.unit or ""))
        yield records


def _of_system(system: System, over: str, scores: dict[str, Floats]) -> Records:
    run, size = system.run, len(next(iter(scores.values()), system.run.queries))
    records = evolve(_empty_records(size, "", over, system.name), has_items=True, is_saved=True)
    records.labels[PATH], records.kept_apart = [run.file] * size, {FILE, PLACE}
    for name, own in scores.items():
        records.add(name, own, Metric(run.info(name).unit or "", run.info(name).better or ""))
    records.corpus = _corpora({key: [str(text)] for key, text in system.conditions.items()})
    if isinstance(model := system.conditions.get("model"), str):
        records.labels["(model)"] = [model] * size
    return records
