"""Verdicts as a reader is told them: a check for each number, and one finding for each cause."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from claimcheck.claims.explaining import (
    CONFUSED,
    LUCK,
    confused_change,
    fitting_rivals,
    in_full,
    last_digit_slip,
    off_by,
    swapped_digits,
    true_value,
)
from claimcheck.claims.results import (
    CONSISTENT,
    RECOMPUTED,
    Candidate,
    Check,
    Doubt,
    Lead,
    Place,
    Problem,
    TableSummary,
)
from claimcheck.core.check import FAIL, OK, Judgement
from claimcheck.core.figures import Figures
from claimcheck.core.formulas import CHANGES
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.samples import Reading
from claimcheck.core.verdicts import verdict_of
from claimcheck.errors import count, listing, shorten
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.companions import sample_of
from claimcheck.guess.match.decision import DOUBTFUL, Verdict
from claimcheck.guess.match.describing import about, describe
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.prose import BOLD, VERDICT, Statement, are_alike
from claimcheck.guess.match.slots import Figure, Slot, combined, figure_of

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
        self._causes = {one.slot: _cause_of(self._facts, one) for one in self.verdicts if one.status == FAIL}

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


# The leads that a post shows, in bold or as a stated gain, tested against the noise in their own items.


class _Shown(NamedTuple):
    post: str
    line: int
    column: int
    words: str
    a: Figure
    b: Figure


def _at(slot: Slot, words: str, a: Figure, b: Figure) -> _Shown:
    return _Shown(slot.number.file, slot.number.line, slot.number.column, words, a, b)


def _shown(bound: BoundPost) -> Iterator[_Shown]:
    for slot, verdict in bound.verdicts.items():
        if verdict.status == OK and (one := verdict.figure) and len(one.operands) == 2 and one.operation in CHANGES:
            yield _at(slot, slot.printed.text, *one.operands)
    for said in bound.statements:
        if said.sentence and said.direction and said.kind != BOLD:
            offset = said.sentence.block.offsets[said.sentence.start]
            file = bound.post.file_at(offset)
            yield _Shown(file.name, file.line_at(offset), file.column_at(offset), said.words, said.a, said.b)
    for table in bound.tables:
        # Systems run down or across, and not both: two data sets may number their items alike.
        yield from max((list(_bold(bound, table, is_row)) for is_row in (False, True)), key=len)


def _bold(bound: BoundPost, table: SlotTable, is_row: bool) -> Iterator[_Shown]:
    """Each bold cell against the plain one that beats it most, or else against the nearest of its line."""
    facts = bound.index.facts
    for line in table.lines(is_row).values():
        known = {slot: one for slot in line.values() if (one := bound.verdicts[slot].figure) and one.fact is not None}
        plain = [one for slot, one in known.items() if not slot.number.is_bold]
        for slot, own in known.items():
            rivals = [one for one in plain if are_alike(facts, own, one)] if slot.number.is_bold else []
            better = facts.better(own.facts[0])
            if ahead := [one for one in rivals if better * (one.value - own.value) > 0]:
                yield _at(slot, "bold", max(ahead, key=lambda one: better * one.value), own)
            elif len({own.value > one.value for one in rivals if own.value != one.value}) == 1:
                yield _at(slot, "bold", min(rivals, key=lambda one: abs(one.value - own.value)), own)


def leads_of(bound: BoundPost) -> list[Lead]:
    facts, found = bound.index.facts, dict[frozenset[int], Lead]()
    # Within a line, a number comes before words that say the same.
    for post, line, column, shown, a, b in sorted(_shown(bound), key=lambda one: one[:2]):
        if a.fact is None or b.fact is None or frozenset((a.fact, b.fact)) in found or not are_alike(facts, a, b):
            continue
        if sample := sample_of(facts, a.fact, b.fact):
            figures = Figures(sample, Reading())
            found[frozenset((a.fact, b.fact))] = Lead(
                post, line, *_names(facts, a.fact, b.fact), about(facts, b.fact).metric, figures.centre,
                *figures.interval(), verdict_of(figures), figures.n, shown, column,
            )  # fmt: skip
    return list(found.values())


def _names(facts: Facts, a: int, b: int) -> tuple[str, str]:
    """What tells the two apart."""
    first, second = facts.coordinates_of(a).tolist(), facts.coordinates_of(b).tolist()
    one, other = (
        " ".join(facts.coordinates[at].value for at in own if at and at not in rest) or "all"
        for own, rest in ((first, second), (second, first))
    )
    return one, other


def why_no_leads(posts: Sequence[BoundPost]) -> str:
    if not any(sheet.records.has_items and sheet.records.ids for one in posts for sheet in one.index.facts.sheets):
        return "the files have no scores for each item under an id, which a test of two systems needs"
    if not any(next(_shown(one), None) for one in posts):
        return "no cell in bold, and no gain or comparison in words, was found in the files"
    return "the figures that the post compares are not means over the same items"


# The likely cause of a FAIL, found by computing it.


def _cause_of(facts: Facts, verdict: Verdict) -> str | None:
    slot, figure = verdict.slot, verdict.figure
    assert figure
    if verdict.reason:
        return verdict.reason + (f": {describe(facts, verdict.rival)}" if verdict.rival else "")
    rival = verdict.rival or _best_rival(facts, slot, figure)
    found = _last_digit(slot, figure) or _other_change(slot, figure) or _without_zeros(facts, slot, figure)
    if rival and (verdict.rival or not found):
        return f"{slot.printed.text} is {describe(facts, rival, with_file=False)}"
    return found


def _last_digit(slot: Slot, figure: Figure) -> str | None:
    printed, exact = slot.printed, figure.value * (figure.factor_for(slot) or 0)
    if printed.bound or slot.luck > 0.2:
        return None
    if math.isclose(exact, -printed.value, abs_tol=slot.reach):
        return "its sign is turned round"
    return last_digit_slip(printed, exact) or swapped_digits(printed, exact)


def _other_change(slot: Slot, figure: Figure) -> str | None:
    key = CONFUSED.get(figure.operation or "")
    other = combined(key, figure.operands) if key else None
    return confused_change(slot.printed, key) if key and other and other.fits(slot) else None


def _without_zeros(facts: Facts, slot: Slot, figure: Figure) -> str | None:
    if (
        figure.fact is None
        or figure.source
        or (asked := facts.measures[facts.measure[figure.fact]].asked).summary != "mean"
    ):
        return None
    scores = facts.sheet(figure.fact).records.scores.get(asked.metric)
    kept = [] if scores is None else [one for one in scores[facts.rows_of(figure.fact)].tolist() if one and one == one]
    if kept and slot.luck < LUCK and Figure(float(np.mean(kept)), figure.unit, figure.basis).fits(slot):
        return f"{slot.printed.text} is the mean without the {(about(facts, figure.fact).n or 0) - len(kept):,} zeros"
    return None


def _best_rival(facts: Facts, slot: Slot, figure: Figure) -> Figure | None:
    """The one fact that fits and differs in one coordinate, if so few were tried that it is no luck."""
    if figure.fact is None:
        return None
    alike = (facts.alike(figure.fact, [at]) for at in np.flatnonzero(facts.coordinates_of(figure.fact)).tolist())
    kinds = ((figure_of(facts, one) for one in own.tolist() if one != figure.fact) for own in sorted(alike, key=len))
    return next(fitting_rivals(kinds, slot.luck, lambda one: one.fits(slot)), None)
