"""Verdicts as a reader is told them: a check for each number, and one finding for each cause."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from claimcheck.claims import explaining
from claimcheck.claims.results import CONSISTENT, RECOMPUTED, Candidate, Check, Doubt, Place, Problem, TableSummary
from claimcheck.core.check import FAIL, OK, Judgement
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.errors import count, listing, shorten
from claimcheck.guess.facts.facts import SHEET, Facts
from claimcheck.guess.match.binder import NO_FAIL, STALE_CELLS, BoundPost
from claimcheck.guess.match.figures import Figure, combined, files_of
from claimcheck.guess.match.leads import misplaced_bold
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.verdicts import DOUBTFUL, Verdict

_NEAR = 0.06


class PostFindings:
    def __init__(self, bound: BoundPost) -> None:
        self.bound, self.verdicts = bound, sorted(bound.verdicts.values(), key=lambda one: one.slot.number.offset)
        self._wrong = {one.slot: one.figure for one in self.verdicts if one.status == FAIL and one.figure}
        self._causes = {slot: _cause(bound.index.facts, bound.verdicts[slot], own) for slot, own in self._wrong.items()}
        self._bold = [bold for bold in misplaced_bold(bound) if bold[0] not in self._wrong]
        self._statements = list(self._false_statements())
        self.checks = [self._check(verdict, verdict.figure) for verdict in self.verdicts if verdict.figure]
        for problem in self._statements:
            told: dict[str, Any] = {"post": problem.post, "line": problem.line, "settings": problem.evidence}
            self.checks.append(Check(f"line-{problem.line}-words", "words", FAIL, detail=problem.summary, **told))

    def _check(self, verdict: Verdict, figure: Figure) -> Check:
        slot, facts, place = verdict.slot, figure.facts[:2], self._place(verdict.slot)
        return Check(
            claim=f"line-{place.line}-{place.column}",
            statistic={None: "value", "total": "sum"}.get(figure.operation, figure.operation or ""),
            status=verdict.status,
            published=slot.printed.text,
            computed=figure.value,
            basis=figure.basis,
            post=place.post,
            line=place.line,
            column=place.column,
            hints=tuple(filter(None, [self._causes.get(slot)])),
            detail=self._says(slot),
            given=explaining.in_full(slot.printed, figure.value_for(slot)),
            metric=(facts[0].asked.metric or "n") if facts else (slot.in_table and slot.labels[1]) or "the post",
            runs=tuple(fact.system for fact in facts),
            n=facts[0].n if facts else None,
            settings=(figure.described(),),
            places=(place,),
            files=tuple(files_of([figure])),
            **(self._told([slot], _context(slot)) if slot in self._wrong else {}),
        )

    def _place(self, slot: Slot) -> Place:
        number, status = slot.number, self.bound.verdicts[slot].status
        return Place(number.file, number.line, number.printed.text, status, number.column, status, self._says(slot))

    def _says(self, slot: Slot, with_labels: bool = False) -> str:
        if not (figure := self._wrong.get(slot)):
            return ""
        judgement, quantity = Judgement(FAIL, slot.printed, figure.factor_for(slot)), Quantity(figure.value, Kind.RATIO)
        who = "its own numbers" if figure.basis == CONSISTENT else "the files"
        labels = " / ".join(shorten(label, 40) for label in slot.labels if label and slot.in_table and with_labels)
        given = explaining.true_value(judgement, quantity)
        return f"{labels}: " * bool(labels) + f"the post says {slot.printed.text}, {who} give {given}"

    def _told(self, slots: Sequence[Slot], context: str | None) -> dict[str, Any]:
        values = [(slot.printed, self._wrong[slot].value_for(slot)) for slot in slots]
        is_other = any(self.bound.verdicts[slot].rival for slot in slots)
        is_slip = not is_other and all(explaining.last_digit_slip(*pair) for pair in values)
        return {"context": context, "off_by": max(explaining.off_by(*pair) for pair in values), "slip": is_slip}

    def _false_statements(self) -> Iterator[Problem]:
        """Comparisons in words, and bold, that the figures contradict."""
        for sentence, statements in self.bound.statements.items():
            for said in (one for one in statements if not one.holds and self._wrong.keys().isdisjoint(sentence.slots)):
                place, words = self.bound.post.place_of(sentence.block, sentence.start), f"the post says {said.words!r}"
                context = f'"{sentence.block.words_around(said.end, said.end, 120)}"'
                yield Problem(*place, *_not_ahead(words, said.b, said.a, said.direction), context=context)
        for slot, own, winner in () if self.bound.caution else self._bold:
            told = _not_ahead(f"{slot.printed.text} is in bold, for the best", own, winner, own.better)
            yield Problem(slot.number.file, slot.number.line, *told, context=_context(slot))

    def spared_bold(self) -> Iterator[str]:
        for slot, *_ in self._bold if self.bound.caution else ():
            yield f"{slot.number.file}:{slot.number.line}: {slot.printed.text} is in bold and not the best, {NO_FAIL}"

    def gaps(self) -> Iterator[str]:
        """A mean that leaves items out may flatter its system."""
        for number, fact in ((one.slot.number, one.fact) for one in self.verdicts if one.status == OK and one.fact):
            if fact.basis == RECOMPUTED and fact.n and fact.n < len(fact.rows):
                share = f"{fact.n:,} of {len(fact.rows):,} items"
                yield f"{number.file}:{number.line}: {number.printed.text} is of {share}; the others have no score"

    def doubts(self) -> Iterator[Doubt]:
        for slot, verdict in ((one.slot, one) for one in self.verdicts if one.status == DOUBTFUL):
            printed, place = slot.printed, (slot.number.file, slot.number.line, slot.number.column or 1)
            readings = tuple(
                Candidate(value, one.basis, one.described(), one.fits(slot), explaining.in_full(printed, value))
                for one, value in ((figure, figure.value_for(slot)) for figure in verdict.candidates)
            )
            is_loose = printed.hedged or printed.problem or slot.luck >= 0.5 or any(one.fits for one in readings)
            gap = explaining.off_by(printed, readings[0].value) if readings and not is_loose else math.inf
            near = gap if gap < _NEAR else None
            yield Doubt(*place, slot.number.printed.text, DOUBTFUL, verdict.reason, readings, _context(slot), near)

    def tables(self) -> Iterator[TableSummary]:
        for table in self.bound.tables:
            own = [self.bound.verdicts[slot] for slot in table.slots.values()]
            fine = [verdict.figure for verdict in own if verdict.status == OK and verdict.figure]
            counts = len(own), len(fine), sum(verdict.status == FAIL for verdict in own)
            bases = tuple(sorted({figure.basis for figure in fine}))
            yield TableSummary(own[0].slot.number.file, table.line, *counts, bases, tuple(files_of(fine)))

    def findings(self) -> list[Problem]:
        """A number with its repeats is one finding, and so are a table's cells that are wrong for one reason."""
        homes: dict[Slot, object] = {slot: figure.fact or slot for slot, figure in self._wrong.items()}
        for table in self.bound.tables:
            kinds = {slot: bool(self.bound.verdicts[slot].rival) for slot in table.slots.values() if slot in homes}
            if Counter(kinds.values())[False] >= STALE_CELLS:  # then another figure fits by luck, unless in a swap
                kinds = {slot: kind and bool(self.bound.verdicts[slot].reason) for slot, kind in kinds.items()}
            sizes = Counter(kinds.values())
            homes |= {slot: (table, kind) for slot, kind in kinds.items() if sizes[kind] >= STALE_CELLS - kind}
        groups: dict[object, list[Slot]] = defaultdict(list)
        for slot in sorted(homes, key=lambda slot: not slot.in_table):
            inputs = [source for source in self._wrong[slot].sources if source in homes]
            groups[homes[slot if isinstance(homes[slot], tuple) or not inputs else inputs[0]]].append(slot)
        found = (self._finding(slots, is_table=isinstance(home, tuple)) for home, slots in groups.items())
        return sorted([*found, *self._statements], key=lambda problem: problem.line or 0)

    def _finding(self, slots: list[Slot], is_table: bool) -> Problem:
        first, cells, wrong = slots[0], [slot for slot in slots if slot.in_table], self._wrong
        repeats = (f"also at line {slot.number.line}: {self._says(slot)}" for slot in slots[1:])
        summary, evidence, cause = self._says(first, True), [wrong[first].described(), *repeats], self._causes[first]
        if is_table:
            shared = [labels.pop() for side in (1, 0) if len(labels := {cell.labels[side] for cell in cells}) == 1]
            what = next((f"'{shorten(label)}'" for label in shared if label), "this table")
            files = listing(files_of([wrong[slot] for slot in slots]), 3) or "the post's other numbers"
            summary = f"{count(len(cells), 'cell')} of {what} differ from {files}"
            lines = ((slot.number.line, self._says(slot, True), wrong[slot].described(False)) for slot in slots)
            evidence = [f"line {line}: {said}  ({source})" for line, said, source in lines]
            causes = [found for cell in cells if (found := self._causes[cell])]
            cause = causes[0] if 2 * len(causes) >= len(cells) else "the table may be from another run than the files"
        places = tuple(map(self._place, sorted(slots, key=lambda slot: slot.number.offset)))
        told = self._told(slots, None if cells else _context(first))
        return Problem(first.number.file, first.number.line, summary, tuple(evidence), cause, places, **told)


def _context(slot: Slot) -> str:
    named = zip(("row", "column"), slot.labels, strict=False)
    labels = ", ".join(f"{kind} '{shorten(label, 40)}'" for kind, label in named if label)
    return (labels or "a table") if slot.in_table else slot.number.quoted


def _not_ahead(said: str, own: Figure, rival: Figure, direction: int) -> tuple[str, tuple[str, ...]]:
    ours, theirs = f"{own.value:.6g}", f"{rival.value_beside(own):.6g}"
    summary = f"{said}, but {ours} is not {'above' if direction > 0 else 'below'} {theirs}"
    return summary, (f"{ours} is {own.described()}", f"{theirs} is {rival.described()}")


def _cause(facts: Facts, verdict: Verdict, figure: Figure) -> str | None:
    """The likely cause of a FAIL, found by computing it."""
    slot, printed, value = verdict.slot, verdict.slot.printed, figure.value_for(verdict.slot)
    if verdict.reason:
        return verdict.reason + (f": {verdict.rival.described()}" if verdict.rival else "")
    key = explaining.CONFUSED.get(figure.operation or "")
    if key and (other := combined(key, figure.operands)) and other.fits(slot):
        return explaining.confused_change(printed, key)
    slip = explaining.last_digit_slip(printed, value) or explaining.swapped_digits(printed, value)
    slip = "its sign is turned round" if math.isclose(value, -printed.value, abs_tol=slot.reach) else slip
    if slip and slot.luck < 0.2 and not verdict.rival:
        return slip
    # The one fact that fits and differs in one name, if so few were tried that it is no luck.
    alike = sorted((facts.like(figure.fact, {at: None}) for at in range(SHEET) if figure.fact), key=len)
    kinds = (map(Figure.of, own) for own in alike if len(own) > 1)
    rival = verdict.rival or next(explaining.fitting_rivals(kinds, slot.luck, lambda other: other.fits(slot)), None)
    return f"{printed.text} is {rival.described(files_of([rival]) != files_of([figure]))}" if rival else None
