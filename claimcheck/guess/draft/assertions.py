"""Verdicts and statements as what a claims file can say: a subject, and the keys that its numbers are."""

import math
import re
from collections.abc import Iterator, Sequence

from claimcheck.claims.quoting import Assertion, Entry
from claimcheck.core.check import FAIL, OK
from claimcheck.core.figures import STATISTICS
from claimcheck.core.units import PERCENT, POINTS, TIMES, is_physical
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.facts.saved import selection_of
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.companions import CORRECTED
from claimcheck.guess.match.decision import Verdict
from claimcheck.guess.match.findings import describe
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.prose import ORDER, RANK, Statement
from claimcheck.guess.match.sentences import Sentence, is_level
from claimcheck.guess.match.slots import OPERATIONS, Figure, Slot

_INTERVAL = {"low", "high", "margin"}


def subject_of(facts: Facts, figure: Figure) -> tuple[Entry, str] | None:
    """The fields of a claim on a figure, and its key; None if no claim can say it."""
    if figure.fact is not None:
        return selection_of(facts, figure.fact)
    terms = [subject_of(facts, one) for one in figure.operands]
    known = [one for one in terms if one and "formula" not in one[0]]
    if not known or len(known) < len(terms) or figure.operation is None:
        return None
    if figure.operation in STATISTICS and figure.operation != "sum" and (pair := _pair(known)):
        method = {"method": figure.method} if figure.method != "normal" else {}
        return pair | method | (
            {"family": f"{pair.get('metric')} against {pair['a']}"} if figure.note == CORRECTED else {}
        ), figure.operation
    if figure.operation not in OPERATIONS:
        return None
    names = [f"t{at}" for at in range(1, len(known) + 1)]
    formula = OPERATIONS[figure.operation].claimed.format(*names, all=", ".join(names), sum=" + ".join(names))
    own = {
        name: entry | ({"statistic": key} if key != "value" else {})
        for name, (entry, key) in zip(names, known, strict=True)
    }
    return {"formula": formula, "terms": own}, "value"


def _pair(sides: Sequence[tuple[Entry, str]]) -> Entry | None:
    """Two selections as one comparison, if they differ in their run alone."""
    if len(sides) != 2 or any(key != "value" or "run" not in entry for entry, key in sides):
        return None
    a, b = ({key: value for key, value in entry.items() if key != "run"} for entry, _ in sides)
    is_same = {**a, "missing": None} == {**b, "missing": None} and sides[0][0]["run"] != sides[1][0]["run"]
    return {"a": sides[0][0]["run"], "b": sides[1][0]["run"], **a, **b} if is_same else None


def published_text(facts: Facts, slot: Slot, figure: Figure, key: str) -> str:
    """The number as `published` holds it: with the unit that a header, a neighbour or its figure gave it."""
    shown, unit = slot.number.printed, slot.printed.unit
    text = shown.text.split(" ", 1)[1] if shown.bound and not slot.printed.bound else shown.text
    if shown.unit or key == "p":
        return text
    score = figure if figure.fact is not None or key not in ("diff", "drop", "value") else figure.operands[0]
    own = 1 if score.fact is None or not score.value else score.value / facts.value[score.fact]
    unit = unit or (PERCENT if math.isclose((figure.factor_for(slot) or 1) * own, 100) else None)
    if unit == PERCENT and (key in ("diff", "drop") or (key in _INTERVAL and len(figure.operands) == 2)):
        unit = POINTS
    spelled = {POINTS: "pp", TIMES: "×", None: ""}.get(unit, f" {unit}" if is_physical(unit) else unit)
    return f"{text.rstrip('*†‡')}{spelled}"


def assertion_of(facts: Facts, slot: Slot, figure: Figure, is_wrong: bool = False) -> Assertion | None:
    if not (found := subject_of(facts, figure)):
        return None
    subject, key = found
    numbers = {slot.number: (key, published_text(facts, slot, figure, key))}
    return Assertion(
        subject,
        slot.number.block,
        numbers,
        evidence=[f"{slot.printed.text} is {'read as ' * is_wrong}{describe(facts, figure)}"],
        is_wrong=is_wrong,
    )


def _of_verdicts(facts: Facts, verdicts: Sequence[Verdict]) -> list[Assertion]:
    found = (
        assertion_of(facts, one.slot, one.figure, one.status == FAIL)
        for one in verdicts
        if one.status in (OK, FAIL) and one.figure
    )
    return [one for one in found if one]


def _joined(assertions: Sequence[Assertion]) -> list[Assertion]:
    """One for each subject. The scores and the count beside a comparison become its own `a`, `b` and `n`."""
    joined: list[Assertion] = []
    for one in sorted(assertions, key=lambda one: ("a" not in one.subject, one.keys == {"n"})):
        for other in joined:
            if (renamed := _keys_within(other, one)) is not None and other.keys.isdisjoint(renamed.values()):
                other.absorb(one, renamed)
                break
        else:
            joined.append(one)
    return joined


def _keys_within(whole: Assertion, part: Assertion) -> dict[str, str] | None:
    if whole.subject == part.subject:
        return {key: key for key in part.keys}
    rest, own = (
        {key: value for key, value in one.subject.items() if key not in ("run", "a", "b", "method", "family")}
        for one in (whole, part)
    )
    if (
        "a" in part.subject
        and "a" in whole.subject
        and rest == own
        and "method" not in whole.subject
        and "method" not in part.subject
    ):
        is_same = all(part.subject[side] == whole.subject[side] for side in "ab")
        return {key: key for key in part.keys} if is_same else None
    if (
        part.keys == {"n"}
        and "metric" in rest
        and rest.get("where") == own.get("where")
        and "missing" not in rest | own
    ):
        return {"n": "n"}
    side = next((side for side in "ab" if whole.subject.get(side) == part.subject.get("run", "")), None)
    return {"value": side} if side and part.keys == {"value"} and rest == own and "missing" not in rest else None


def _of_statement(facts: Facts, statement: Statement) -> Assertion | None:
    a, b, sentence = statement.a, statement.b, statement.sentence
    if b.fact is None or not (own := subject_of(facts, b)):
        return None
    better, evidence = facts.better(b.fact), [f"'{statement.words}' is claimed too"]
    if statement.kind == RANK:
        runs = [
            found[0].get("run") for one in statement.rivals if (found := subject_of(facts, one)) and _pair([found, own])
        ]
        if len(runs) < len(statement.rivals):
            return None
        direction = {} if better else {"better": "higher" if statement.direction > 0 else "lower"}
        subject = own[0] | direction | {"among": sorted({own[0]["run"], *runs})}
        rank = {"rank": str(len(subject["among"]) if better == -statement.direction else 1)}
        return Assertion(subject, sentence.block, {}, rank, end=statement.end, evidence=evidence, is_wrong=None)
    if not (other := subject_of(facts, a)) or not (pair := _pair([other, own])):
        return None
    if statement.kind == ORDER:
        bound = {"drop" if statement.direction < 0 else "diff": "> 0"}
        return Assertion(pair, sentence.block, {}, bound, end=statement.end, evidence=evidence, is_wrong=None)
    word = {0: "inconclusive", 1: "better", -1: "worse"}[statement.direction * better]
    return (
        Assertion(pair, sentence.block, {}, verdict=word, end=statement.end, evidence=evidence, is_wrong=None)
        if better
        else None
    )


def in_sentence(bound: BoundPost, sentence: Sentence, statements: Sequence[Statement]) -> list[Assertion]:
    facts = bound.index.facts
    found = _of_verdicts(facts, [bound.verdicts[slot] for slot in sentence.slots])
    for statement in statements:
        if said := _of_statement(facts, statement):
            is_said = statement.kind == ORDER and any(
                one.subject == said.subject and said.keys & one.keys for one in found
            )
            found += [] if is_said else [said]
    found = _joined(found)
    levels = [
        one
        for one in bound.post.numbers[sentence.block]
        if sentence.start <= one.printed.start < sentence.end and is_level(one)
    ]
    for level, one in zip(levels, (one for one in found if one.keys & _INTERVAL), strict=False):
        one.numbers[level] = ("level", level.printed.text)
    for one in found:
        _place(bound, one, sentence)
    return found


def _place(bound: BoundPost, assertion: Assertion, sentence: Sentence) -> None:
    """The stretch to quote: all the words that gave the numbers their meaning, so that a change to one is noticed."""
    names, text = bound.index.names, sentence.block.text
    subject = assertion.subject
    wanted = [str(subject[key]) for key in ("run", "a", "b", "metric", "measurement") if key in subject]
    wanted += [str(value) for value in subject.get("where", {}).values()]

    def known(words: str) -> set[str]:
        said = {word for word, strength in names.matched(words).items() if strength == 1}
        return {word for name in wanted for word in names.matched(name) if word in said}

    ends = [sentence.clauses[slot][1] for slot in sentence.slots if slot.number in assertion.numbers]
    start, end = sentence.start, max([assertion.end, *ends, *(one.printed.end for one in assertion.numbers)])
    if assertion.keys <= {"n"}:
        start = min(
            [sentence.clauses[slot][0] for slot in sentence.slots if slot.number in assertion.numbers] or [start]
        )
    elif known(text[start:end]) < known(text[start : sentence.end]):
        end = sentence.end
    if not assertion.keys <= {"n"} and (missing := known(text[:end]) - known(text[start:end])):
        earlier = (
            at for at, _ in reversed(sentence.block.sentences()) if at < start and missing <= known(text[at:end])
        )
        start = next((at for at in earlier if end - at < 600), start)
    headings = (one.text for one in sentence.block.headings[::-1] if known(one.text) - known(text[start:end]))
    assertion.start, assertion.end = start, start + len(re.sub(r"[\s.!?,;:]+$", "", text[start:end]))
    assertion.sentence, assertion.titles = (sentence.start, sentence.end), [*headings][:1]


def in_table(bound: BoundPost, table: SlotTable) -> list[Assertion]:
    by_cell: dict[object, list[Slot]] = {}
    for slot, cell in table.cells.items():
        by_cell.setdefault(cell.block, []).append(slot)
    found = []
    for slots in by_cell.values():
        for one in _joined(_of_verdicts(bound.index.facts, [bound.verdicts[slot] for slot in slots])):
            one.cell, names = table.cells[slots[0]], bound.index.names
            wanted = names.matched(
                " ".join(str(one.subject.get(key, "")) for key in ("run", "b", "metric", "where"))
            ).keys()
            own = names.matched(" ".join(slots[0].labels)).keys()
            around = (
                [
                    *(heading.text for heading in one.block.headings),
                    *(block.text for block in table.grid.captions if table.grid),
                ]
                if table.grid
                else []
            )
            one.titles = [text for text in around if (names.matched(text).keys() & wanted) - own]
            one.evidence = list(_taught_labels(bound, one, slots[0]))
            found.append(one)
    return found


def _taught_labels(bound: BoundPost, one: Assertion, slot: Slot) -> Iterator[str]:
    """What only the values say of a cell, since no word near it does."""
    names = bound.index.names
    said = {word for text, _ in slot.scope for word in names.matched(text)}
    for key in ("run", "metric", "measurement"):
        if key in one.subject and said.isdisjoint(names.matched(one.subject[key])):
            yield f"{one.subject[key]} was bound by its values, as no label names it"


def assertions_of(bound: BoundPost) -> Iterator[tuple[SlotTable | Sentence, list[Assertion]]]:
    for table in bound.tables:
        if table.grid:
            yield table, in_table(bound, table)
    said: dict[Sentence | None, list[Statement]] = {}
    for statement in bound.statements:
        said.setdefault(statement.sentence, []).append(statement)
    for sentence in bound.sentences:
        if sentence.block.tag != "pre" and (sentence.slots or sentence in said):
            yield sentence, in_sentence(bound, sentence, said.get(sentence, ()))
