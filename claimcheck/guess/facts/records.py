"""A table's columns by what they are good for: names to group by, scores, and the scores that they only imply."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from attrs import define, field, frozen

from claimcheck.core.estimates import Codes, Floats
from claimcheck.core.units import conversion, find_metric, standard_unit, unit_in_name, usual_direction
from claimcheck.errors import ClaimcheckError
from claimcheck.importers.cells import CellReader, Scores, texts
from claimcheck.importers.delimited import UNNAMED_INDEX
from claimcheck.importers.json_records import KEY, NAME_LENGTH
from claimcheck.importers.roles import (
    CORPUS,
    CUTS,
    GOLD,
    ITEM,
    OUTCOMES,
    PREDICTED,
    Choices,
    agreement,
    as_answer,
    is_bookkeeping,
    long_columns,
    may_name_systems,
    rank_scores,
)
from claimcheck.importers.source import Table, id_column, plain_name
from claimcheck.importers.totals import drop_totals

FOLDER, FILE, REPEAT, PLACE = ORIGINS = ("(folder)", "(file)", "(repeat)", "(place)")
SYSTEM = "system"
_REPEAT = re.compile(r"(?i)(?<![a-z])(?:seed|run|trial|rep(?:eat)?|fold)[-_=]?\d+")
_LIKE_A_SCORE = re.compile(r"(?i)\W{0,3}\d|true$|false$")
_MOST_COLUMNS = 250
_FEW_VALUES, _FEW_OUTCOMES, _MOST_CLASSES = 12, 6, 200


@frozen
class Label:
    """A column of names. Code 0 is no name."""

    codes: Codes
    values: list[str]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Label":
        known = {"": 0}
        return cls(np.array([known.setdefault(cell, len(known)) for cell in cells], np.intp), list(known))

    def cells(self) -> list[str]:
        return [self.values[code] for code in self.codes.tolist()]


@define
class Records:
    """The records of one table, or of several that have the same fields."""

    size: int
    # Where each record is from: its file, and the parts of that file's name.
    files: Label
    labels: dict[str, Label] = field(factory=dict)
    scores: dict[str, Floats] = field(factory=dict)
    units: dict[str, str] = field(factory=dict)
    better: dict[str, str] = field(factory=dict)
    ids: Label | None = None
    id_columns: set[str] = field(factory=set)
    # For each column of predictions: the gold classes and the predicted ones, one after the other.
    classes: dict[str, Label] = field(factory=dict)
    # Labels that no mean may be taken across, such as the measure in a long table.
    kept_apart: set[str] = field(factory=set)
    # Columns that are both labels and scores, and scores that the file does not hold as such.
    settings: set[str] = field(factory=set)
    implied: set[str] = field(factory=set)
    has_items: bool = False
    # Whether they are those of saved runs, and the fields by which a claim reaches each score that those only imply.
    is_saved: bool = False
    claimed_as: dict[str, dict[str, str]] = field(factory=dict)
    # The data sets that the files say they are about.
    corpus: set[str] = field(factory=set)

    @property
    def fields(self) -> set[str]:
        return {name for name in (*self.labels, *self.scores) if name not in ORIGINS and name not in self.implied}


@frozen
class Instructions:
    """What the user said of the files, and what the post asks of them."""

    choices: Choices = field(factory=Choices)
    name: str | None = None
    units: Mapping[str, str] = field(factory=dict)
    better: Mapping[str, str] = field(factory=dict)
    cuts: Sequence[int] = CUTS


def constant(text: str, size: int) -> Label:
    return Label(np.full(size, int(bool(text)), np.intp), ["", text] if text else [""])


def origins(file: str, place: str, name: str | None, size: int) -> dict[str, Label]:
    path = PurePosixPath(_REPEAT.sub("", file.replace("\\", "/")))
    stem = re.sub(r"(?i)(?:\.(?:csv|tsv|jsonl?|txt|eval|gz))+$", "", path.name)
    parts = ("/".join(path.parent.parts[-4:]), name or stem, " ".join(_REPEAT.findall(file)), place.strip("[]."))
    return {origin: constant(text, size) for origin, text in zip(ORIGINS, parts, strict=True)}


def corpora(columns: Mapping[str, Sequence[str]]) -> set[str]:
    return {text for name, values in columns.items() if CORPUS.fullmatch(name) for text in values if text}


def records_of(table: Table, instructions: Instructions) -> Iterator[Records]:
    for records in _of_table(table, instructions):
        for metric in records.scores:
            unit = instructions.units.get(find_metric(metric, instructions.units) or "") or records.units.get(metric)
            better = instructions.better.get(find_metric(metric, instructions.better) or "") or records.better.get(
                metric
            )
            records.units[metric] = standard_unit(unit) or unit_in_name(metric.rpartition(".")[2]) or ""
            records.better[metric] = better or usual_direction(metric.rpartition(".")[2]) or ""
        if records.scores or records.has_items:
            yield records


def _of_table(table: Table, instructions: Instructions) -> Iterator[Records]:
    choices = instructions.choices
    if (found := id_column(table.columns)) and table.metrics is None and "place" not in table.conditions:
        drop_totals(table, [found], long_columns(table), is_one_system=False)
    _add_unlisted(table)
    if len(table) > 1 and len(table.columns) > _MOST_COLUMNS and not choices.matrix:
        # So many columns are the keys of data, such as the ids of documents. Results are in the fullest.
        fullest = set(sorted(table.columns, key=lambda name: table.columns[name].count(None))[:_MOST_COLUMNS])
        table.columns = {name: cells for name, cells in table.columns.items() if name in fullest}
    if not (size := len(table)):
        return
    parts = origins(table.file, str(table.conditions.get("place", "")), instructions.name, size)
    records = Records(size, constant(table.file, size), parts)
    named = {key: table.conditions[key] for key in ("model", "task") if key in table.conditions}
    records.labels |= {key: constant(str(text), size) for key, text in (named | {"row": choices.row or ""}).items()}
    words = _add_columns(records, table, choices)
    _bind_time_unit(records)
    _add_ids(records, table, choices)
    records.corpus = corpora({name: one.values for name, one in records.labels.items()})
    if table.metrics is None and not choices.metrics:
        _add_implied(records, words, instructions.cuts)
    if long := long_columns(table):
        records.kept_apart.add(long[0])
    records.kept_apart |= {found for name in (choices.split, table.row) if name and (found := table.find(name))}
    if not choices.matrix:
        yield records
        return
    for system, scores in records.scores.items():
        labels = records.labels | {SYSTEM: constant(system, size)}
        yield Records(size, records.files, labels, {choices.matrix: scores}, ids=records.ids, has_items=True)


def _add_unlisted(table: Table) -> None:
    """Queries that a harness counts and does not list have no score, or 0 where its own mean shows that."""
    for name, cells in table.columns.items() if table.unlisted and not long_columns(table) else ():
        rest = [0 if name in table.zero_if_unlisted else None] * len(table.unlisted)
        table.columns[name] = cells + (table.unlisted if name in table.ids else rest)


def _add_columns(records: Records, table: Table, choices: Choices) -> dict[str, list[str]]:
    """Sorts the columns into labels and scores. Returns those that may hold answers, as text."""
    reader, words = CellReader(table, choices.words, choices.decimal), {}
    forced = {table.find(one) for one in (*choices.labels, *choices.ids, choices.split, choices.trial) if one}
    wanted = {table.find(choices.original(one)) or find_metric(one, table.columns) for one in choices.metrics}
    for column, cells in table.columns.items():
        name = choices.rename.get(column, column)
        scores = None if column in forced or column in table.refused else _numbers(reader, table, column, choices)
        is_score = column in wanted if choices.metrics else column in (table.metrics or [column])
        if scores is not None and is_score and (choices.metrics or not is_bookkeeping(column)):
            records.scores[name] = scores.values
            info = table.infos.get(column)
            records.units[name] = scores.unit or (info and info.unit) or ""
            records.better[name] = (info and info.better) or ""
        if scores is None or is_bookkeeping(column) or _has_few_values(scores.values[:2000]):
            held = texts([None if isinstance(one, list | dict) else one for one in cells])
            if 0 < max(map(len, held)) <= NAME_LENGTH or column in forced:
                records.labels[name], words[name] = Label.of(_spelled_alike(held)), held
                records.settings |= {name} if scores is not None else set()
            elif scores is None and 0 < len(held[0]) <= NAME_LENGTH:
                words[name] = held
    return words


def _has_few_values(scores: Floats) -> bool:
    return len(scores) <= _FEW_VALUES or len(np.unique(scores)) <= _FEW_VALUES


def _bind_time_unit(records: Records) -> None:
    """Google Benchmark states each record's unit. Files are joined, so all take the one that it uses by default."""
    if stated := records.labels.get("time_unit"):
        factors = np.array([conversion(standard_unit(one), "ns") or np.nan for one in stated.values])[stated.codes]
        for name in (one for one in records.scores if one.endswith("_time") and not np.isnan(factors).all()):
            records.scores[name], records.units[name] = records.scores[name] * factors, "ns"


def _spelled_alike(cells: list[str]) -> list[str]:
    """A system whose name is typed in two ways is one system, or some of its items would leave its mean."""
    if len(names := dict.fromkeys(cells)) > _FEW_VALUES:
        return cells
    first: dict[str, str] = {}
    usual = {one: first.setdefault(unicodedata.normalize("NFKC", one).casefold().rstrip("."), one) for one in names}
    return [usual[one] for one in cells]


def _numbers(reader: CellReader, table: Table, column: str, choices: Choices) -> Scores | None:
    cells = table.columns[column]
    some = [one for one in cells[:: max(1, len(cells) // 12)] if one is not None and one != ""]
    # A sample spares the reading of every date and id of a long file.
    is_text = all(isinstance(one, str) and not (_LIKE_A_SCORE.match(one) and reader.may_be_score(one)) for one in some)
    if some and not choices.words and (is_text or any(isinstance(one, list | dict) for one in some)):
        return None
    try:
        scores = reader.scores(column, required=False)
    except ClaimcheckError:
        # A word such as "skipped" among the numbers is a missing score, and is counted as one.
        strays: dict[str, Any] = {one: None for one in set(texts(cells)) if not _LIKE_A_SCORE.match(one)}
        try:
            scores = CellReader(table, strays | dict(choices.words), choices.decimal).scores(column, required=False)
        except ClaimcheckError:
            return None
    return None if isinstance(scores, str) or np.isnan(scores.values).all() else scores


def _add_ids(records: Records, table: Table, choices: Choices) -> None:
    columns = [found for one in choices.ids if (found := table.find(one))] or table.ids
    if not columns and not choices.id_by_position:
        by_name = [id_column(table.columns), *(name for name in table.columns if ITEM.search(name))]
        by_name += [name for name in table.columns if name.startswith("key ") and len(table) > 100]
        by_name = [name for name in by_name if name != UNNAMED_INDEX or len(table) > 30]
        sizes = {name: len(set(texts(table.columns[name]))) for name in by_name if name}
        columns = [name for name, size in sizes.items() if size >= min(max(sizes.values()), 30) and size > 5][:1]
    columns = columns or ([] if choices.id_by_position else _numbered(records))
    if columns:
        records.id_columns = set(columns)
        records.ids = Label.of(list(map("/".join, zip(*(texts(table.columns[one]) for one in columns), strict=True))))
    # Without ids, many records of few systems are items. A summary has about as many names as lines.
    names = [one for name, one in records.labels.items() if name not in records.scores]
    systems = len(set(zip(*(one.codes.tolist() for one in names), strict=True)))
    is_binary = records.size >= 30 and any({*one.tolist()} == {0, 1} for one in records.scores.values())
    is_long = records.size > 300 or (records.size >= 8 and 3 * systems <= records.size) or is_binary
    records.has_items = bool(columns or id_column(table.columns) or choices.id_by_position) or is_long


def _numbered(records: Records) -> list[str]:
    """An id under any name: a column that tells many records apart by numbers, and is not called a system."""
    return [
        name
        for name, label in records.labels.items()
        if len(label.values) > records.size >= 30 and name not in records.scores and not is_system(name)
        if all(re.search(r"\d", value) for value in label.values[1:])
    ][:1]


def is_repeat(column: str) -> bool:
    return column == REPEAT or bool(_REPEAT.fullmatch(f"{column}0"))


def is_system(column: str) -> bool:
    return column in (FILE, FOLDER) or column.startswith(f"{KEY} ") or may_name_systems(column)


def _add_implied(records: Records, words: dict[str, list[str]], cuts: Sequence[int]) -> None:
    implied: dict[str, Floats] = {}
    for name, scores in records.scores.items() if records.has_items or records.size >= 20 else ():
        known = scores[~np.isnan(scores)]
        if re.search(r"(?i)(?<![a-z])(?:rank|position)(?![a-z])", name) and (known == known.round()).all():
            implied |= {f"{name}.{metric}": one for metric, one in rank_scores(scores, cuts).items()}
        elif usual_direction(name) and re.search(r"(?i)rr$|recip", name) and _are_reciprocals(known):
            ranks = np.round(1 / np.where(scores > 0, scores, np.nan))
            implied |= {f"{name}.{metric}": one for metric, one in rank_scores(ranks, cuts).items() if metric != "mrr"}
    for gold, predicted in _predictions(words) if records.size >= 4 else ():
        implied[f"{predicted}.accuracy"] = agreement(words[predicted], words[gold])
        classes = Label.of([as_answer(one) for one in words[gold] + words[predicted]])
        if len(set(classes.codes[: records.size].tolist())) <= min(_MOST_CLASSES, records.size // 2):
            records.classes[predicted] = classes
        records.has_items = True
    for name, label in records.labels.items():
        if name not in records.scores and name not in ORIGINS and (records.has_items or _are_outcomes(label)):
            implied |= _outcomes(name, label)
    records.scores |= implied
    records.implied |= implied.keys()


def _are_reciprocals(scores: Floats) -> bool:
    ranks = 1 / scores[scores > 0]
    return len(scores) > 10 and bool(np.allclose(ranks, ranks.round(), atol=0.05))


def _are_outcomes(label: Label) -> bool:
    return any(value.casefold() in OUTCOMES for value in label.values[:_FEW_OUTCOMES])


def _outcomes(name: str, label: Label) -> dict[str, Floats]:
    """The rate of each of a column's few words, and of its good ones under the column's own name."""
    if not (2 < len(label.values) <= _FEW_OUTCOMES + 1 or _are_outcomes(label)) or len(label.values) > _FEW_VALUES:
        return {}
    found = {f"{name}={value}": (label.codes == code) * 1.0 for code, value in enumerate(label.values) if code}
    if _are_outcomes(label):
        good = np.array([OUTCOMES.get(value.casefold(), 0.0) if value else np.nan for value in label.values])
        found[name] = good[label.codes]
    return found


def _predictions(words: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Pairs of a gold column and a column that often says the same."""
    golds = [name for name in words if GOLD.search(name) and not PREDICTED.search(name)]
    golds.sort(key=lambda name: plain_name(name) in ("label", "answer"))
    step = max(1, len(next(iter(words.values()), ())) // 200)
    answers = {
        name: np.array([as_answer(one) for one in cells[::step]], object) for name, cells in words.items() if golds
    }
    for name, own in answers.items():
        for gold in golds[: min(3, golds.index(name)) if name in golds else 3]:
            same = ((own == answers[gold]) & (own != "")).mean()
            if same >= (0.02 if PREDICTED.search(name) else 0.5) and len(set(words[gold][::step])) > 1:
                yield gold, name
                break


def merged(tables: Sequence[Records]) -> list[Records]:
    """Tables with the same fields as one, in which each record keeps its file."""
    families: dict[tuple[bool, frozenset[str]], list[Records]] = {}
    first: dict[tuple[str, int], str] = {}
    for one in tables:
        # The same records saved as CSV and as JSON must not be pooled, or each would count twice.
        file = one.files.values[-1]
        is_copy = first.setdefault((file.rpartition(".")[0], one.size), file) != file
        own = frozenset(["(run)", f"(items {one.has_items})"] if one.is_saved else one.fields)
        alike = (key for key in families if key[0] == is_copy and 5 * len(key[1] & own) >= 3 * len(key[1] | own))
        families.setdefault((is_copy, own) if (is_copy, own) in families else next(alike, (is_copy, own)), []).append(
            one
        )
    return [members[0] if len(members) == 1 else _joined(members) for members in families.values()]


def _joined_label(parts: Sequence[tuple[Label | None, int]]) -> Label:
    known, codes = {"": 0}, []
    for label, size in parts:
        own = np.array([known.setdefault(value, len(known)) for value in label.values] if label else [0], np.intp)
        codes.append(own[label.codes] if label else np.zeros(size, np.intp))
    return Label(np.concatenate(codes), list(known))


def _joined(members: list[Records]) -> Records:
    whole = Records(sum(one.size for one in members), _joined_label([(one.files, one.size) for one in members]))
    for name in dict.fromkeys(name for one in members for name in one.labels):
        if not any(name in one.scores and name not in one.labels for one in members):
            whole.labels[name] = _joined_label([(one.labels.get(name), one.size) for one in members])
    for name in dict.fromkeys(name for one in members for name in one.scores):
        whole.scores[name] = np.concatenate([one.scores.get(name, np.full(one.size, np.nan)) for one in members])
    for name in dict.fromkeys(name for one in members for name in one.classes):
        halves = [
            (Label(np.split(own.codes, 2)[half], own.values) if (own := one.classes.get(name)) else None, one.size)
            for half in (0, 1)
            for one in members
        ]
        whole.classes[name] = _joined_label(halves)
    if any(one.ids for one in members):
        whole.ids = _joined_label([(one.ids, one.size) for one in members])
    for one in members:
        whole.units |= one.units
        whole.better |= one.better
        whole.kept_apart |= one.kept_apart
        whole.settings |= one.settings
        whole.id_columns |= one.id_columns
        whole.claimed_as |= one.claimed_as
        whole.is_saved |= one.is_saved
        whole.corpus |= one.corpus
        whole.implied |= one.implied
        whole.has_items |= one.has_items
    return whole
