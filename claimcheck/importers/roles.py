"""What a column is for, by its name and its values, and what to advise when an id repeats."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from attrs import field, frozen

from claimcheck.core.estimates import Floats
from claimcheck.core.rows import as_list
from claimcheck.core.units import metric_key
from claimcheck.errors import ClaimcheckError, count, listing, shorten
from claimcheck.importers.cells import CellReader, Scores, texts
from claimcheck.importers.delimited import UNNAMED_INDEX
from claimcheck.importers.formats import ReadOptions
from claimcheck.importers.source import Table, id_column, plain_name

_TRIALS = r"(trial|repeat|rep|repetition|epoch|seed|attempt|iteration|fold)s?(id|no|index|idx|number)?"
_SYSTEM = "system|model|arm|method|name|run|variant|config|retriever|provider|agent|approach|engine"
_SYSTEMS = rf"({_SYSTEM})s?(name|id)?"
GOLD = re.compile(r"(?i)gold|true|truth|target|expected|reference|actual|label|answer")
PREDICTED = re.compile(r"(?i)pred|guess|output|response|generated|model|extract|hyp|parsed")
ITEM = re.compile(r"(?i)(?:^|[\W_])(?:q?id|idx|index|question|query|filename|file|prompt|problem|task)$")
CORPUS = re.compile(r"(?i)corpus|data_?set|collection|benchmark")
# What else than systems the lines of a summary may be.
PARTS = (
    r"(?i)(?<![a-z])(?:(?:task|dataset|split|subset|group|label|lang|language|domain|type|metric|measure)s?"
    r"|categor\w+|class(?:es)?|by|per)(?![a-z])"
)
PART_NAMES = r"(?i)train|dev|val|valid|validation|test|overall|all|total|(?:macro|micro|weighted)[ _]avg"
_QUESTIONS = ("question", "query", "input")
_FEW_SYSTEMS = 200
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_NO_SCORE = (
    rf"index|idx|row|no|nr|#|column\d+|timestamp|date|year|response|reference|groundtruth|target|prediction|{_TRIALS}"
    "|tstamp|answer|pred|gold|expected|output|turn|(git)?(commit|sha|rev|revision)(sha|hash)?|hash"
)


@frozen
class Choices:
    """What the user said about the files."""

    row: str | None = None
    ids: Sequence[str] = ()
    id_by_position: bool = False
    metrics: Sequence[str] = ()
    labels: Sequence[str] = ()
    cluster: str | None = None
    split: str | None = None
    trial: str | None = None
    trial_by_position: bool = False
    matrix: str | None = None
    rename: Mapping[str, str] = field(factory=dict)
    words: Mapping[str, float | None] = field(factory=dict)
    decimal: str | None = None

    def original(self, name: str) -> str:
        """A flag may name a column as the file does, or as --rename does."""
        return next((old for old, new in self.rename.items() if new == name), name)


def find_ids(table: Table, choices: Choices) -> list[str]:
    if choices.id_by_position:
        return []
    if choices.ids:
        return [table.find(name) or table.column(choices.original(name), "--id") for name in choices.ids]
    taken = {table.find(name) for name in (choices.split, choices.trial, choices.cluster) if name}
    free = [name for name in table.columns if name not in taken]
    renamed = {choices.rename.get(name, name): name for name in free}
    if table.ids or (found := id_column(renamed)):
        return table.ids or [_lasting_id(table, renamed[str(found)], free)]
    if guessed := _likely_id(table, free):
        return [guessed]
    unique = [name for name in free if _is_text(table, name) and len(set(texts(table.columns[name]))) == len(table)]
    raise ClaimcheckError(
        f"{table.file}: no id column among {listing(table.columns)}; "
        f"name one with --id {shlex.quote(unique[0]) if unique else 'COL'}, "
        "or use --id-by-position if every file has the queries in the same order"
        + ("; if its lines are systems, use --from summary" if len(table) <= _FEW_SYSTEMS else "")
    )


def _lasting_id(table: Table, found: str, free: Sequence[str]) -> str:
    """An `id` that is drawn anew for each attempt pairs with nothing, where the `task_id` beside it does."""
    task = next((name for name in free if plain_name(name) == "taskid"), None)
    is_drawn = all(re.fullmatch(_UUID, one) for one in texts(table.columns[found][:20]))
    # With more lines for each task than there are tasks, a task is a group of queries.
    is_query = found == "id" and is_drawn and task and len(set(texts(table.columns[task]))) ** 2 >= len(table)
    return task if task and is_query else found


def _names_an_id(name: str) -> bool:
    return bool(re.search(r"(?:(?i:[\s_.-]id|^id)|[a-z]Id)$", name))


def names_systems(name: str) -> bool:
    return bool(re.fullmatch(_SYSTEMS, plain_name(name.rpartition(".")[2])))


@lru_cache(maxsize=4096)
def may_name_systems(name: str) -> bool:
    """Enough for a guess, which also weighs the column's values."""
    return bool(re.search(f"{_SYSTEM}|strategy", name.casefold()))


@lru_cache(maxsize=4096)
def is_bookkeeping(name: str) -> bool:
    return _names_an_id(name) or bool(re.fullmatch(_NO_SCORE, plain_name(name)))


def _is_text(table: Table, name: str) -> bool:
    return any(re.search(r"[^\d\s.,eE+%-]", value) for value in texts(table.columns[name][:200]))


def long_columns(table: Table) -> tuple[str, str] | None:
    """In a long table, the column that names the metric and the one that holds its value."""
    by_plain = {plain_name(name): name for name in table.columns}
    measure = next(
        (by_plain[name] for name in ("measure", "metric", "metricname", "variable") if name in by_plain), None
    )
    value = next((by_plain[name] for name in ("value", "score", "metricvalue") if name in by_plain), None)
    return (measure, value) if measure and value and table.metrics is None and _is_text(table, measure) else None


def _likely_id(table: Table, free: list[str]) -> str | None:
    for name in free:
        values = texts(table.columns[name][:200])
        if plain_name(name) in ("query", "topic", "question", "q", "item", "sample", "example") and " " not in "".join(
            values
        ):
            return name
        if name == UNNAMED_INDEX and not any(value.isdigit() for value in values):
            return name
    if len(named := [name for name in free if _names_an_id(name)]) == 1 and not re.fullmatch(
        f"{_SYSTEMS}|{_TRIALS}", plain_name(named[0])
    ):
        return named[0]
    return None


def _flag_for(table: Table, name: str, distinct_ids: int) -> str | None:
    """The flag that suits a column, if its values can be groups of lines."""
    values, last_word = texts(table.columns[name]), plain_name(name.rpartition(".")[2])
    size, is_text, known = len(set(values)), _is_text(table, name), re.fullmatch(f"{_TRIALS}|{_SYSTEMS}", last_word)
    is_few_words = is_text and not isinstance(table.columns[name][0], list) and size <= max(2, len(table) // 2)
    if not (known or is_few_words or plain_name(name) == "turn") or plain_name(name) in _QUESTIONS:
        return None
    if size < 2 or "" in values or {"true", "false"} >= set(map(str.lower, values[:200])):
        return None
    if re.fullmatch(_TRIALS, last_word) or (plain_name(name) == "run" and not is_text):
        return "--trial"
    is_task = re.search(r"^turn$|task|dataset|subset|subject|split|category|lang|domain|suite", name.lower())
    return "--split" if known or (size * distinct_ids <= 2 * len(table) and not is_task) else "--id"


def _separating_flags(table: Table, used: Sequence[str], ids: Sequence[str]) -> list[tuple[str, str]]:
    """The flags, each with its column, that would tell a table's repeated ids apart."""
    keys = list(zip(*(texts(table.columns[name]) for name in used), strict=True))
    distinct_ids = len(set(zip(*(texts(table.columns[name]) for name in ids), strict=True)))
    options = {
        (flag, name): texts(table.columns[name])
        for name in table.columns
        if name not in used and (flag := _flag_for(table, name, distinct_ids))
    }
    ranked = sorted(options, key=lambda option: (option[0] == "--id", len(set(options[option]))))[:12]
    pairs = ([x, y] for x, y in combinations(ranked, 2) if x[0] != y[0])
    for combination in (*([one] for one in ranked), *pairs):
        if len(set(zip(keys, *(options[one] for one in combination), strict=True))) == len(table):
            return combination
    return []


def repeated_id(
    table: Table, first: int, second: int, value: str, used: Sequence[str], ids: Sequence[str]
) -> ClaimcheckError:
    meanings = {"--trial": "repeats of each query", "--split": "a run for each system", "--id": "ids that restart"}
    flags = _separating_flags(table, used, ids)
    typed = [("--id", name) for name in ids if any(flag == "--id" for flag, _ in flags)] + flags
    advice = (
        f"use {' '.join(f'{flag} {shlex.quote(name)}' for flag, name in typed)} "
        f"({' and '.join(meanings[flag] for flag, _ in flags)})"
    )
    fallback = (
        "no column tells them apart, so remove the repeat, or use --id-by-position if every line is its own query"
    )
    for name in table.columns:
        if plain_name(name) in ("id", *_QUESTIONS) and len(set(texts(table.columns[name]))) == len(table):
            fallback = f"use --id {shlex.quote(name)} if every line is its own query"
    sizes = set(Counter(zip(*(texts(table.columns[name]) for name in used), strict=True)).values())
    if len(sizes) == 1:
        fallback = (
            f"each id is there {min(sizes):,} times: use --trial-by-position if those are repeats; if not, {fallback}"
        )
    return ClaimcheckError(
        f"{table.place(second)}: the id '{shorten(value, 40)}' repeats (first at {table.place(first)}); "
        f"{advice if flags else fallback}"
    )


# Scores that a file only implies: from a prediction and a gold answer, from a rank, or from an outcome in words.

OUTCOMES = dict.fromkeys(("correct", "pass", "passed", "resolved", "solved", "success", "yes"), 1.0)
OUTCOMES |= dict.fromkeys(("wrong", "incorrect", "fail", "failed", "failure", "unresolved", "unsolved", "no"), 0.0)
CUTS = (1, 3, 5, 10)


def as_answer(text: str) -> str:
    """An answer as it is compared: without case or padding, and with 1.0 the same as 1."""
    return text.strip().casefold().removesuffix(".0")


def agreement(predicted: list[str], gold: list[str]) -> Floats:
    """1 where the two are the same answer. A blank prediction is wrong, and without a gold answer there is no score."""
    pairs = zip(map(as_answer, predicted), map(as_answer, gold), strict=True)
    return np.array([float(one == other) if other else np.nan for one, other in pairs])


def cuts_in(text: str) -> list[int]:
    """The values of k for which hit@k is worth computing from a rank."""
    said = {int(k) for k in re.findall(r"(?i)(?:@\s?|top[- ])([1-9]\d{0,3})\b", text)}
    return sorted({*CUTS, *sorted(said)[:12]})


def rank_scores(ranks: Floats, cuts: Iterable[int] = CUTS) -> dict[str, Floats]:
    """MRR and hit@k. A blank, or a rank under 1, means that nothing was found, and scores 0."""
    found = np.where(ranks >= 1, ranks, np.inf)
    return {"mrr": 1 / found} | {f"hit@{k}": (found <= k).astype(np.float64) for k in cuts}


# `--match` and `--rank`: the scores that a table implies, added to it as columns.


def add_implied(table: Table, choices: Choices, match: Sequence[str] | None, rank: str | None) -> None:
    if match:
        if isinstance(match, str) or len(match) != 2:
            raise ClaimcheckError("--match compares two columns; give the prediction's, and then the gold answer's")
        predicted, gold = (table.column(name, "--match") for name in match)
        if predicted == gold:
            raise ClaimcheckError(f"{table.file}: --match names '{gold}' twice; give the prediction's column first")
        for name in (predicted, gold):
            if any(isinstance(cell, list | dict) for cell in table.columns[name]):
                raise ClaimcheckError(f"{table.file}: '{name}' holds lists; --match needs one answer in each cell")
        scores = agreement(texts(table.columns[predicted]), texts(table.columns[gold]))
        _add(table, {"accuracy": scores}, [predicted, gold], "--match")
    if rank:
        column = table.column(rank, "--rank")
        ranks = CellReader(table, choices.words, choices.decimal).scores(column, required=True)
        assert isinstance(ranks, Scores)  # or it has raised
        asked = (re.fullmatch(r"success@(\d+)", metric_key(name)) for name in choices.metrics)
        _add(
            table,
            rank_scores(ranks.values, sorted({*CUTS, *(int(one[1]) for one in asked if one)})),
            [column],
            "--rank",
        )
        if zeros := int((ranks.values == 0).sum()):
            table.notes.append(
                f"{table.file}: '{column}' is 0 in {count(zeros, 'record')}, which is read as not found; "
                "if ranks count from 0, add 1 to them"
            )


def _add(table: Table, scores: dict[str, Floats], sources: list[str], flag: str) -> None:
    for name, values in scores.items():
        for own in [one for one in table.columns if metric_key(one) == metric_key(name) and one not in sources]:
            table.notes.append(f"{table.file}: its own '{own}' is left out, as {flag} gives {name}")
            del table.columns[own]
        table.columns[name] = values.tolist()
        table.metrics = table.metrics and [*table.metrics, name]
    table.left_out |= {name: f"read by {flag}" for name in sources if name not in scores}


def choices_of(options: ReadOptions) -> Choices:
    given: dict[str, Any] = {
        key: value for key, value in options.items() if hasattr(Choices, key) and value is not None
    }
    given |= {key: as_list(given.get(key, ())) for key in ("ids", "metrics", "labels")}
    choices = Choices(**given)
    if choices.ids and choices.id_by_position:
        raise ClaimcheckError("--id and --id-by-position exclude each other; keep one")
    if choices.trial_by_position and (choices.trial or choices.id_by_position):
        raise ClaimcheckError("--trial-by-position goes with neither --trial nor --id-by-position; keep one")
    return choices
