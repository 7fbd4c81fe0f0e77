"""Verdicts as a reader is told them: a check for each number, and one finding for each cause."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from attrs import evolve

from claimcheck.claims.causes import in_full, last_digit_slip, off_by
from claimcheck.claims.explaining import true_value
from claimcheck.claims.results import CONSISTENT, RECOMPUTED, Candidate, Check, Doubt, Place, Problem, TableSummary
from claimcheck.core.check import FAIL, OK, Judgement
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.errors import count, listing, shorten
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.causes import cause_of
from claimcheck.guess.match.decision import DOUBTFUL, Verdict
from claimcheck.guess.match.describing import about, describe
from claimcheck.guess.match.figures import Figure
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.statements import BOLD, VERDICT, Statement

_STALE_CELLS, _NEAR = 3, 0.06


def _in_unit(slot: Slot, figure: Figure) -> float:
    return figure.value * (figure.factor_for(slot) or 1)


def _context(slot: Slot) -> str:
    if not slot.in_table:
        return slot.number.quoted
    named = zip(("row", "column"), slot.labels, strict=False)
    return ", ".join(f"{kind} '{shorten(label, 40)}'" for kind, label in named if label) or "a table"


def _near_miss(verdict: Verdict) -> float | None:
    slot, figures, printed = verdict.slot, verdict.candidates, verdict.slot.printed
    if not figures or printed.bound or printed.hedged or printed.problem or any(one.fits(slot) for one in figures):
        return None
    gap, digits = off_by(printed, _in_unit(slot, figures[0])), re.sub(r"\D", "", printed.digits).strip("0")
    return gap if gap < _NEAR and len(digits) > 1 and figures[0].factor_for(slot) else None


class PostFindings:
    def __init__(self, bound: BoundPost) -> None:
        self._bound, self._facts = bound, bound.index.facts
        self.verdicts = sorted(bound.verdicts.values(), key=lambda one: one.slot.number.offset)
        self._causes = {one.slot: cause_of(self._facts, one) for one in self.verdicts if one.status == FAIL}

    def place(self, slot: Slot, status: str, detail: str = "") -> Place:
        number = slot.number
        return Place(number.file, number.line, number.printed.text, status, number.column, status, detail)

    def _given(self, slot: Slot, figure: Figure) -> str:
        return true_value(Judgement(FAIL, slot.printed, figure.factor_for(slot)), Quantity(figure.value, Kind.RATIO))

    def _says(self, verdict: Verdict) -> str:
        assert verdict.figure
        who = "its own numbers give" if verdict.figure.basis == CONSISTENT else "the files give"
        return f"the post says {verdict.slot.printed.text}, {who} {self._given(verdict.slot, verdict.figure)}"

    def checks(self) -> Iterator[Check]:
        yield from self._number_checks()
        for one in self._false_statements():
            yield Check(
                f"line-{one.line}-words", "words", FAIL, post=one.post, line=one.line, detail=one.summary,
                settings=one.evidence,
            )  # fmt: skip

    def _false_statements(self) -> Iterator[Problem]:
        """Comparisons in words, and bold, that the figures contradict. Authors choose their own test of a verdict."""
        for one in self._bound.statements:
            if one.kind == VERDICT or one.holds or self._rests_on_a_fail(one):
                continue
            if one.sentence:
                post, line = self._bound.post.place_of(one.sentence.block, one.sentence.start)
            else:
                assert one.slot
                post, line = one.slot.number.file, one.slot.number.line
            said = f"{one.slot.printed.text} is in bold, for the best" if one.kind == BOLD and one.slot else ""
            summary = f"{said or f'the post says {one.words!r}'}, but {one.b.value:.6g} is not "
            summary += f"{'above' if one.direction > 0 else 'below'} {one.a.value:.6g}"
            evidence = tuple(f"{side.value:.6g} is {describe(self._facts, side)}" for side in (one.b, one.a))
            context = f'"{one.sentence.block.words_around(one.end, one.end, 120)}"' if one.sentence else None
            yield Problem(
                post, line, summary, evidence, None, context=context or (_context(one.slot) if one.slot else None)
            )

    def _rests_on_a_fail(self, statement: Statement) -> bool:
        slots = statement.sentence.slots if statement.sentence else [statement.slot]
        return any(slot in self._causes for slot in slots)

    def _number_checks(self) -> Iterator[Check]:
        for verdict in self.verdicts:
            if verdict.status not in (OK, FAIL) or not (figure := verdict.figure):
                continue
            slot, named = verdict.slot, [about(self._facts, fact) for fact in figure.facts[:2]]
            detail = self._says(verdict) if verdict.status == FAIL else ""
            place = self.place(slot, verdict.status, detail)
            yield Check(
                claim=f"line-{place.line}-{place.column}",
                statistic=figure.operation or "value",
                status=verdict.status,
                published=slot.printed.text,
                computed=figure.value,
                basis=figure.basis,
                post=place.post,
                line=place.line,
                column=place.column,
                hints=tuple(filter(None, [self._causes.get(slot)])),
                detail=detail,
                given=in_full(slot.printed, _in_unit(slot, figure)),
                metric=named[0].metric if named else slot.labels[1] or "the post",
                runs=tuple(one.name for one in named),
                n=named[0].n if named else None,
                settings=(describe(self._facts, figure),),
                places=(place,),
                files=tuple(self._files([verdict])),
                **(self._told([verdict]) if verdict.status == FAIL else {}),
            )

    def _told(self, verdicts: Sequence[Verdict], has_labels: bool = False) -> dict[str, Any]:
        values = [(one.slot.printed, _in_unit(one.slot, one.figure)) for one in verdicts if one.figure]
        is_slip = all(last_digit_slip(*one) for one in values) and not any(one.rival for one in verdicts)
        context = None if has_labels else _context(verdicts[0].slot)
        return {"context": context, "off_by": max(off_by(*one) for one in values), "slip": is_slip}

    def gaps(self) -> Iterator[str]:
        """A mean that leaves items out may flatter its system."""
        for verdict in self.verdicts:
            if verdict.status == OK and (one := verdict.figure) and one.fact is not None and one.basis == RECOMPUTED:
                own, place = about(self._facts, one.fact), self.place(verdict.slot, OK)
                if own.n and own.missing:
                    share = f"{own.n:,} of {own.n + own.missing:,} items"
                    yield f"{place.post}:{place.line}: {place.text} is of {share}; the others have no score"

    def doubts(self) -> Iterator[Doubt]:
        for verdict in self.verdicts:
            if verdict.status == DOUBTFUL:
                slot, place = verdict.slot, self.place(verdict.slot, DOUBTFUL)
                readings = tuple(
                    Candidate(
                        value, one.basis, describe(self._facts, one), one.fits(slot), in_full(slot.printed, value)
                    )
                    for one in verdict.candidates
                    for value in [_in_unit(slot, one)]
                )
                at = place.post, place.line, place.column or 1
                yield Doubt(*at, place.text, DOUBTFUL, verdict.reason, readings, _context(slot), _near_miss(verdict))

    def _files(self, verdicts: Sequence[Verdict]) -> list[str]:
        facts = (fact for one in verdicts if one.figure for fact in one.figure.facts)
        return list(dict.fromkeys(file for fact in facts for file in about(self._facts, fact).files))

    def tables(self) -> Iterator[TableSummary]:
        for table in self._bound.tables:
            own = [self._bound.verdicts[slot] for slot in table.slots.values()]
            statuses, fine = Counter(one.status for one in own), [one for one in own if one.status == OK]
            bases = tuple(sorted({one.figure.basis for one in fine if one.figure}))
            post = self.place(own[0].slot, OK).post
            yield TableSummary(
                post, table.line, len(own), statuses[OK], statuses[FAIL], bases, tuple(self._files(fine))
            )

    def findings(self) -> list[Problem]:
        """A number with its repeats is one finding, and so are the cells that are wrong for one reason."""
        wrong = {one.slot: one for one in self.verdicts if one.status == FAIL}
        groups: dict[object, list[Verdict]] = defaultdict(list)
        homes = {slot: home for table in self._bound.tables for slot, home in self._homes(table, wrong)}
        for slot, verdict in wrong.items():
            assert verdict.figure
            inputs = [one for one in verdict.figure.sources if one in wrong]
            source = inputs[0] if inputs and slot not in homes else slot
            figure = wrong[source].figure
            groups[homes.get(source) or (figure and figure.fact is not None and (figure.fact,)) or source].append(
                verdict
            )
        found = (
            evolve(
                self._finding(own, key),
                places=tuple(self.place(one.slot, FAIL, self._says(one)) for one in own),
                **self._told(own, has_labels=any(one.slot.in_table for one in own)),
            )
            for key, own in groups.items()
        )
        return sorted([*found, *self._false_statements()], key=lambda one: one.line or 0)

    def _homes(self, table: SlotTable, wrong: dict[Slot, Verdict]) -> Iterator[tuple[Slot, str]]:
        own = [slot for slot in table.slots.values() if slot in wrong]
        stale = [slot for slot in own if not wrong[slot].rival]
        if len(stale) >= _STALE_CELLS:
            yield from ((slot, f"stale {table.line}") for slot in stale)
        for side in (1, 0):
            labels = Counter(slot.labels[side] for slot in own if wrong[slot].rival)
            yield from (
                (slot, f"label {table.line} {side}")
                for slot in own
                if wrong[slot].rival and labels[slot.labels[side]] > 1
            )

    def _finding(self, verdicts: list[Verdict], key: object) -> Problem:
        first = next((one for one in verdicts if one.slot.in_table), verdicts[0])
        place, cause = self.place(first.slot, FAIL), self._causes[first.slot]
        assert first.figure
        if not isinstance(key, str):
            repeats = [
                f"also at line {one.slot.number.line}: {self._says(one)}" for one in verdicts if one is not first
            ]
            return Problem(
                place.post, place.line, self._labelled(first), (describe(self._facts, first.figure), *repeats), cause
            )
        cells = [one.slot for one in verdicts if one.slot.in_table]
        shared = [
            f"'{shorten(labels[0])}'"
            for side in (1, 0)
            if len(labels := list({one.labels[side] for one in cells})) == 1 and labels[0]
        ]
        files = listing(self._files(verdicts), 3) or "the post's other numbers"
        summary = f"{count(len(cells), 'cell')} of {shared[0] if shared else 'this table'} differ from {files}"
        evidence = [
            f"line {one.slot.number.line}: {self._labelled(one)}  ({describe(self._facts, one.figure, False)})"
            for one in verdicts
            if one.figure
        ]
        causes = [found for one in verdicts if (found := self._causes[one.slot])]
        is_stale = key.startswith("stale") and 2 * len(causes) < len(cells)
        return Problem(
            place.post,
            place.line,
            summary,
            tuple(evidence),
            "the table may be from another run than the files" if is_stale else causes[0],
        )

    def _labelled(self, verdict: Verdict) -> str:
        labels = " / ".join(shorten(one, 40) for one in verdict.slot.labels[:2] if one) if verdict.slot.in_table else ""
        return f"{labels}: {self._says(verdict)}" if labels else self._says(verdict)
