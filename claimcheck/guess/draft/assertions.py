"""Verdicts and statements as what a claims file can say: a subject, and the keys that its numbers are."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import PurePosixPath

import numpy as np

from claimcheck.claims.quoting import Assertion, Entry, prose_entry
from claimcheck.claims.tabling import table_entries
from claimcheck.core.check import FAIL
from claimcheck.core.figures import STATISTICS
from claimcheck.core.samples import PERCENTILES
from claimcheck.core.units import PERCENT, POINTS, TIMES, is_physical, usual_direction
from claimcheck.guess.facts.facts import Fact
from claimcheck.guess.facts.records import FILE, ORIGINS, PLACE
from claimcheck.guess.facts.sheets import AVERAGE, COUNT, DISTINCT, STATED
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.derived import CORRECTED
from claimcheck.guess.match.figures import OPERATIONS, Figure
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.leads import best_in_bold
from claimcheck.guess.match.readings import ORDER, RANK, Statement
from claimcheck.guess.match.sentences import Sentence, is_level
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.vocabulary import says
from claimcheck.posts.tables import Cell, Grid, Line, label_unit

_INTERVAL = {"low", "high", "margin"}
_RANKS = ("rank", "place", "position", "#")
_NO = dict.fromkeys(("no", "ns", "❌", "✗"), "inconclusive")
Drafted = tuple[Entry, list[Assertion]]
# A table, or None for a sentence, with all that it asserts.
Part = tuple[SlotTable | None, list[Assertion]]


def parts_of(bound: BoundPost) -> list[Part]:
    parts: list[Part] = [(table, _in_table(bound, table, table.grid)) for table in bound.tables if table.grid]
    parts += [(None, list(_levels(bound, cells))) for _, cells in parts]
    parts += [(None, _in_sentence(bound, sentence)) for sentence in bound.sentences]
    placed = [(own[0].block.offsets[0] + own[0].start, table, own) for table, own in parts if own]
    return [(table, own) for _, table, own in sorted(placed, key=itemgetter(0))]


def entries_of(bound: BoundPost, parts: Sequence[Part], is_wanted: Callable[[Assertion], bool]) -> Iterator[Drafted]:
    seen: set[object] = set()
    for table, wanted in ((table, list(filter(is_wanted, assertions))) for table, assertions in parts):
        if table and table.grid:
            ranked = set(_with_a_direction(bound, wanted) if best_in_bold(bound, table) else ())
            yield from table_entries(bound.opened, table.grid, wanted, ranked)
        for own in () if table else wanted:
            # One claim checks every repeat of its sentence, so its quote need not be looked for again.
            repeat = (own.block.text[own.start : own.end], own.block.headings, repr(own.subject), repr(own.published))
            if repeat not in seen and (entry := prose_entry(bound.opened, own)) and repr(entry) not in seen:
                seen |= {repeat, repr(entry)}
                yield entry, [own]


def _subject_of(figure: Figure) -> tuple[Entry, str] | None:
    """The fields of a claim on a figure, and its key; None if no claim can say it."""
    if figure.fact:
        return _selection_of(figure.fact)
    terms = [term for term in map(_subject_of, figure.operands) if term and "formula" not in term[0]]
    if not (operation := figure.operation) or len(terms) < len(figure.operands):
        return None
    if operation in STATISTICS and (subject := terms[0][0] if len(terms) == 1 else _pair(*figure.operands)):
        family = {"family": f"{subject.get('metric')} against {subject['a']}"} if figure.note == CORRECTED else {}
        return subject | family, operation
    own = {f"t{at}": entry | ({"statistic": key} if key != "value" else {}) for at, (entry, key) in enumerate(terms, 1)}
    formula = {"total": " + ".join(own), "mean": f"mean({', '.join(own)})"}.get(operation)
    formula = formula or (OPERATIONS[operation].formula.format(*own) if operation in OPERATIONS else None)
    return ({"formula": formula.replace("−", "-"), "terms": own}, "value") if formula else None


def _selection_of(fact: Fact) -> tuple[Entry, str] | None:
    """The fields of a claim on a fact, and its key. For a file that is no run, they are those of its import."""
    records, (metric, summary, detail) = fact.records, fact.asked
    own = {axis.name: name.value for axis, name in fact.group.items()}
    if FILE not in own or len(fact.files) > 1 or fact.sheet.is_stated == records.has_items:
        return None
    run = own[FILE] if records.is_saved else re.sub(r"[^\w.+-]+", "-", PurePosixPath(own[FILE]).name).strip("-.")
    where = {axis: value for axis, value in own.items() if axis not in ORIGINS}
    if summary == STATED:
        return {"run": "-".join([run, *where.values()]), "measurement": metric}, "value"
    metric = metric or next((name for name, one in records.scores.items() if not np.isnan(one[fact.rows]).any()), "")
    if metric not in records.scores or "(model)" in where:
        return None
    entry: Entry = {"run": run, "metric": metric, **records.metrics[metric].claimed_as}
    entry |= {"where": where} if where else {}
    entry |= {"missing": "skip"} if np.isnan(fact.scores).any() else {}
    entry |= {"over": own[PLACE]} if records.is_saved and PLACE in own else {}
    if summary in ("mean", AVERAGE):
        return entry | ({"average": detail} if summary == AVERAGE else {"missing": "zero"} if detail else {}), "value"
    if summary in ("sum", "sd", "se", COUNT):
        return None if detail else (entry, summary)
    entry |= {"summary": summary} | ({"percentile": detail} if detail else {})
    return (entry, "value") if summary != DISTINCT and detail in ("", *PERCENTILES) else None


def _pair(*sides: Figure) -> Entry | None:
    """Two figures as one comparison, if they differ in their run alone."""
    found = [dict(own[0]) for own in map(_subject_of, sides) if own and own[1] == "value" and "run" in own[0]]
    runs = [entry.pop("run") for entry in found]
    is_pair = len(set(runs)) == 2 and found[0] | {"missing": None} == found[1] | {"missing": None}
    return {"a": runs[0], "b": runs[1], **found[0], **found[1]} if is_pair else None


def _published(slot: Slot, figure: Figure, key: str) -> str:
    """The number as `published` holds it: with the unit that a header, a neighbour or its figure gave it."""
    shown = slot.number.printed
    text = shown.text.split(" ", 1)[1] if shown.bound and not slot.printed.bound else shown.text
    if shown.unit or key == "p":
        return text
    score = figure if figure.fact or key not in ("diff", "drop", "value") else figure.operands[0]
    scale = score.value / score.fact.value if score.fact and score.value else 1
    unit = slot.printed.unit or (PERCENT if math.isclose((figure.factor_for(slot) or 1) * scale, 100) else "")
    if unit == PERCENT and (key in ("diff", "drop") or (key in _INTERVAL and len(figure.operands) == 2)):
        unit = POINTS
    return text.rstrip("*†‡") + " " * is_physical(unit) + {POINTS: "pp", TIMES: "×"}.get(unit, unit)


def assertion_of(slot: Slot, figure: Figure, is_wrong: bool = False) -> Assertion | None:
    if not (found := _subject_of(figure)):
        return None
    numbers = {slot.number: (found[1], _published(slot, figure, found[1]))}
    evidence = [f"{slot.printed.text} is {'read as ' * is_wrong}{figure.described()}"]
    return Assertion(found[0], slot.number.block, numbers, evidence=evidence, is_wrong=is_wrong)


def _joined(bound: BoundPost, slots: Iterable[Slot], said: Iterable[Assertion | None] = ()) -> list[Assertion]:
    """One for each subject. The scores and the count beside a comparison become its own `a`, `b` and `n`."""
    verdicts, joined = (bound.verdicts[slot] for slot in slots), list[Assertion]()
    found = [own for one in verdicts if one.figure and (own := assertion_of(one.slot, one.figure, one.status == FAIL))]
    for own in filter(None, said):
        found += [] if any(one.subject == own.subject and one.keys & own.keys for one in found) else [own]
    for part in sorted(found, key=lambda own: ("a" not in own.subject, own.keys == {"n"})):
        for whole in joined:
            if (keys := _keys_within(whole, part)) is not None and whole.keys.isdisjoint(keys.values()):
                whole.absorb(part, keys)
                break
        else:
            joined.append(part)
    return joined


def _keys_within(whole: Assertion, part: Assertion) -> dict[str, str] | None:
    if whole.subject | {"family": None} == part.subject | {"family": None}:
        return {key: key for key in part.keys}
    rest, own = (one.subject | dict.fromkeys(("run", "a", "b", "family")) for one in (whole, part))
    is_alike = rest.get("where") == own.get("where") and "missing" not in rest | own
    if part.keys == {"n"} and "metric" in rest and is_alike:
        return {"n": "n"}
    side = next((side for side in "ab" if whole.subject.get(side) == part.subject.get("run", "")), None)
    return {"value": side} if side and part.keys == {"value"} and rest == own and "missing" not in own else None


def _of_statement(sentence: Sentence, said: Statement) -> Assertion | None:
    pairs, better = [pair for rival in said.rivals or [said.a] if (pair := _pair(rival, said.b))], said.b.better
    if len(pairs) < max(1, len(said.rivals)) or not (better or said.kind == ORDER):
        return None
    found = Assertion(pairs[0], sentence.block, {}, end=said.end, is_wrong=None)
    found.evidence = [f"'{said.words}' is claimed too"]
    if said.kind == RANK:
        found.subject = {"run": pairs[0]["b"]} | {key: value for key, value in pairs[0].items() if key not in "ab"}
        found.subject["among"] = sorted({pair[side] for pair in pairs for side in "ab"})
        found.implied = {"rank": str(len(pairs) + 1 if better == -said.direction else 1)}
    elif said.kind == ORDER:
        found.implied = {"drop" if said.direction < 0 else "diff": "> 0"}
    else:
        found.verdict = {0: "inconclusive", 1: "better", -1: "worse"}[said.direction * better]
    return found


def _names_in(bound: BoundPost, assertion: Assertion, text: str) -> set[str]:
    """The words of a text that name an assertion's runs, its metric or its group."""
    subjects = assertion.subject.get("terms", {"": assertion.subject}).values()
    own = (subject.get(key, "") for subject in subjects for key in ("run", "a", "b", "metric", "measurement"))
    wanted = " , ".join([*own, *(group for subject in subjects for group in subject.get("where", {}).values())])
    return bound.index.names.matched(text).keys() & bound.index.names.matched(wanted)


def _in_sentence(bound: BoundPost, sentence: Sentence) -> list[Assertion]:
    found = _joined(bound, sentence.slots, (_of_statement(sentence, one) for one in bound.statements.get(sentence, ())))
    for level, interval in zip(sentence.levels, (own for own in found if own.keys & _INTERVAL), strict=False):
        interval.numbers[level] = ("level", level.printed.text)
    for assertion in found:
        _place(bound, assertion, sentence)
    return found


def _place(bound: BoundPost, assertion: Assertion, sentence: Sentence) -> None:
    """The stretch to quote: all the words that gave the numbers their meaning, so that a change to one is noticed."""
    block, names = sentence.block, partial(_names_in, bound, assertion)
    clauses = [span for slot, span in sentence.slots.items() if slot.number in assertion.numbers]
    end = max([assertion.end, *(end for _, end in clauses), *(number.printed.end for number in assertion.numbers)])
    start = min(clauses)[0] if assertion.keys == {"n"} else sentence.start
    if assertion.keys != {"n"}:
        end = sentence.end if names(block.text[start:end]) < names(block.text[start : sentence.end]) else end
        earlier, wanted = (at for at, _ in block.sentences()[::-1] if end - 600 < at <= start), names(block.text[:end])
        start = next((at for at in earlier if names(block.text[at:end]) == wanted), start)
    headings = [heading.text for heading in block.headings[::-1] if names(heading.text) - names(block.text[start:end])]
    assertion.start, assertion.end = start, start + len(block.text[start:end].rstrip(" \n.!?,;:"))
    assertion.sentence, assertion.titles = (sentence.start, sentence.end), headings[:1]


def _in_table(bound: BoundPost, table: SlotTable, grid: Grid) -> list[Assertion]:
    found: list[Assertion] = []
    for cell, slots in ((cell, list(own)) for cell, own in groupby(table.cells, table.cells.__getitem__)):
        titles = [*(heading.text for heading in cell.block.headings), *(block.text for block in grid.captions)]
        for own in _joined(bound, slots):
            names, near = partial(_names_in, bound, own), " ".join(text for text, _ in slots[0].scope)
            own.cell, own.titles = cell, [title for title in titles if names(title) - names(" ".join(slots[0].labels))]
            used = (own.subject[key] for key in ("run", "metric", "measurement") if key in own.subject)
            unsaid = (name for name in used if names(near).isdisjoint(names(name)))
            own.evidence = [f"{name} was bound by its values, as no label names it" for name in unsaid]
            found.append(own)
    rows = groupby((own for own in found if "a" in own.subject), lambda own: own.cell and own.cell.row)
    verdicts = [own for row, compared in rows if row for own in _verdicts(bound, grid.across(row), list(compared))]
    return [*found, *verdicts, *_ranks(bound, grid, found)]


def _ranks(bound: BoundPost, grid: Grid, cells: Sequence[Assertion]) -> Iterator[Assertion]:
    """A Rank column, by the first column of scores whose runs all differ."""
    head = grid.table.grid[grid.table.header_rows - 1]
    at = next((at for at, label in enumerate(head) if label.text.strip().casefold() in _RANKS), -1)
    scores = [(own, own.cell) for own in cells if own.cell and "value" in own.keys and "run" in own.subject]
    columns = ([(own, cell.row) for own, cell in scores if cell.column is line] for line in grid.columns if at >= 0)
    ranked = next((own for own in columns if len({one.subject["run"] for one, _ in own}) == len(grid.rows)), [])
    line = next((line for line in grid.columns if line.index == at), Line((head[0],), 0, False))
    among = {"among": [own.subject["run"] for own, _ in ranked]}
    for own, row in ranked:
        subject, block = own.subject | among, grid.table.grid[row.index][at]
        for number in bound.post.numbers.get(block, [])[:1]:
            rank = {number: ("rank", number.printed.text)}
            yield Assertion(subject, block, rank, cell=Cell(block, row, line), is_wrong=None)


def _levels(bound: BoundPost, cells: Sequence[Assertion]) -> Iterator[Assertion]:
    """The 95% in the label of a row or a column of intervals."""
    intervals = ((own, own.cell) for own in cells[::-1] if own.cell and own.keys & _INTERVAL)
    labels = {label: own for own, cell in intervals for label in (*cell.column.labels, *cell.row.labels)}
    for label, number in ((one, number) for one in labels for number in filter(is_level, bound.post.numbers[one])):
        level, size = {number: ("level", number.printed.text)}, len(label.text)
        yield Assertion(dict(labels[label].subject), label, level, end=size, sentence=(0, size))


def _verdicts(bound: BoundPost, row: Iterable[Cell], compared: Sequence[Assertion]) -> Iterator[Assertion]:
    """Cells such as "n.s." or "better", and "yes" under "Significant?", in a row that makes one comparison."""
    first = min(compared, key=lambda own: "p" not in own.keys)
    figures = (bound.by_number[number].operand for number in first.numbers)
    change = next((figure for figure in figures if len(figure.facts) == 2), None)
    if not change or len({(own.subject["a"], own.subject["b"], own.subject.get("metric")) for own in compared}) > 1:
        return
    gain = {1: "better", -1: "worse"}.get(change.better * (1 if change.facts[1].value > change.facts[0].value else -1))
    for cell in row:
        text, header = cell.block.text.strip().casefold(), " ".join(cell.column.texts).casefold()
        answers = {"significant": gain, "not significant": "inconclusive", "better": "better", "worse": "worse"}
        answers |= _NO | dict.fromkeys(("yes", "✅", "✓"), gain) if re.search(r"\bsig(?:\b|nific)", header) else {}
        verdict = "inconclusive" if says("noise", text) else answers.get(text)
        is_corrected = re.search(r"holm|bonferroni|correct|adjust", header) and "family" not in first.subject
        if verdict and re.search(r"\bsig|verdict|^result|^$", header) and not is_corrected:
            alpha = re.search(r"[<=]\s*(0?\.\d+)", header)
            level = {"level": 1 - float(alpha[1])} if alpha and float(alpha[1]) != 0.05 else {}
            yield Assertion(first.subject | level, cell.block, {}, verdict=verdict, cell=cell, is_wrong=None)


def _with_a_direction(bound: BoundPost, cells: Sequence[Assertion]) -> Iterator[Assertion]:
    """The cells among which one can be the best."""
    scores = (own for own in cells if own.keys - {"rank"} and "formula" not in own.subject)
    for own, cell in ((own, own.cell) for own in scores if own.cell):
        labels = (label_unit(text)[0] for text in (*cell.column.texts, *cell.row.texts))
        if any((figure := bound.by_number[number].figure) and figure.better for number in own.numbers):
            yield own
        elif own.keys == {"value"} and (better := next(filter(None, map(usual_direction, labels)), None)):
            # The label knows a direction that the run does not, as "Accuracy" does of accuracy_mean.
            own.subject = own.subject | {"better": better}
            yield own
