"""Verdicts as a reader is told them: a check for each number, and one finding for each cause."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import evolve, frozen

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
    Place,
    Problem,
    TableSummary,
)
from claimcheck.core.check import FAIL, OK, Judgement
from claimcheck.core.figures import STATISTICS
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.errors import count, listing, shorten
from claimcheck.guess.facts.aggregates import COUNT, MOST_AXES, Asked
from claimcheck.guess.facts.facts import STATED, Facts
from claimcheck.guess.facts.records import FILE, ORIGINS, PLACE
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.decision import DOUBTFUL, Verdict
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.leads import misplaced_bold
from claimcheck.guess.match.prose import VERDICT
from claimcheck.guess.match.slots import OPERATIONS, Figure, Slot, better_of, combined, figure_of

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
            if one.kind != VERDICT and not one.holds and self._causes.keys().isdisjoint(one.sentence.slots):
                place = self._bound.post.place_of(one.sentence.block, one.sentence.start)
                context = f'"{one.sentence.block.words_around(one.end, one.end, 120)}"'
                yield self._not_ahead(place, f"the post says {one.words!r}", one.b, one.a, one.direction, context)
        for (slot, own, _), winner in misplaced_bold(self._bound):
            if slot not in self._causes:
                said, place = f"{slot.printed.text} is in bold, for the best", (slot.number.file, slot.number.line)
                yield self._not_ahead(place, said, own, winner, better_of(self._facts, own), _context(slot))

    def _not_ahead(
        self, place: tuple[str, int], said: str, own: Figure, rival: Figure, direction: int, context: str
    ) -> Problem:
        summary = f"{said}, but {own.value:.6g} is not {'above' if direction > 0 else 'below'} {rival.value:.6g}"
        evidence = tuple(f"{side.value:.6g} is {describe(self._facts, side)}" for side in (own, rival))
        return Problem(*place, summary, evidence, context=context)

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


# A figure in words: what it is, and which file it is from.

_PHRASES = {
    STATED: "{metric}",
    COUNT: "the count of {metric}",
    "distinct": "the number of distinct {metric}",
    "ratio": "{metric} / {detail}",
    "average": "the mean over {detail} of the mean {metric}",
    "sd of means": "the deviation over {detail} of the mean {metric}",
    "any": "the share of items with {metric} in any try",
    "every": "the share of items with {metric} in every try",
    "low": "the lower end of the interval of {metric}",
    "high": "the upper end of the interval of {metric}",
}


@frozen
class About:
    files: tuple[str, ...]
    # The system or group: the labels that select it, or else its file's name.
    name: str
    where: str
    metric: str
    what: str
    n: int | None
    missing: int


def _phrase(asked: Asked) -> str:
    if asked.summary in _PHRASES and (asked.summary in ("ratio", "average", "sd of means") or not asked.detail):
        return _PHRASES[asked.summary].format(metric=asked.metric or "items", detail=asked.detail)
    return f"the {asked.summary} of {asked.metric}" + (f" ({asked.detail})" if asked.detail else "")


@lru_cache(maxsize=4096)
def about(facts: Facts, fact: int) -> About:
    sheet, rows, asked = facts.sheet(fact), facts.rows_of(fact), facts.measures[facts.measure[fact]].asked
    records = sheet.records
    own = [facts.coordinates[at] for at in facts.coordinates_of(fact)[:MOST_AXES] if at]
    labels = [one for one in own if one.axis not in ORIGINS]
    files = tuple(records.files.values[code] for code in np.unique(records.files.codes[rows]).tolist())
    where = [one.value if one.axis.startswith("key ") else f"{one.axis.strip('()')}={one.value}" for one in labels]
    place = [f"at {one.value}" for one in own if one.axis == PLACE]
    stem = [one.value for one in own if one.axis == FILE]
    missing = int(np.isnan(records.scores[asked.metric][rows]).sum()) if asked.metric in records.scores else 0
    return About(
        files,
        " ".join([one.value for one in labels] or stem or ["all"]),
        ", ".join(map(shorten, [*where, *place])),
        asked.metric or COUNT,
        _phrase(asked),
        None if sheet.is_stated else int(rows.sum()) - missing,
        missing,
    )


def describe(facts: Facts, figure: Figure, with_file: bool = True) -> str:
    if figure.operation:
        names = [_operand(facts, one) for one in figure.operands]
        if figure.operation not in OPERATIONS:
            method = "" if figure.method == "normal" else f", by {figure.method}"
            return f"{STATISTICS[figure.operation].formula}{method}, with b = {names[1]} and a = {names[0]}"
        formula = OPERATIONS[figure.operation].formula.format(*names, all=listing(names, 6))
        files = listing(dict.fromkeys(file for fact in figure.facts for file in about(facts, fact).files), 2)
        return (
            formula + (f", {figure.note}" if figure.note else "") + (f", from {files}" if files and with_file else "")
        )
    if figure.fact is None:
        assert figure.source  # a figure is a fact, arithmetic, or a number of the post
        labels = " / ".join(filter(None, figure.source.labels[:2])) if figure.source.in_table else ""
        return f"{figure.source.printed.text} at line {figure.source.number.line}" + (
            f" ({shorten(labels)})" if labels else ""
        )
    own = about(facts, figure.fact)
    counted = (
        "" if own.n is None else f" (n={own.n:,}" + (f", and {own.missing:,} with no score)" if own.missing else ")")
    )
    return (
        own.what
        + (f" for {own.where}" if own.where else "")
        + counted
        + (f" in {listing(own.files, 2)}" if with_file else "")
    )


def _operand(facts: Facts, figure: Figure) -> str:
    if figure.source and figure.fact is None:
        return f"{figure.value:.6g} (line {figure.source.number.line})"
    if figure.fact is not None:
        own = about(facts, figure.fact)
        return f"{figure.value:.6g} ({own.metric} of {shorten(own.name, 40)})"
    return f"{figure.value:.6g} ({describe(facts, figure)})"
