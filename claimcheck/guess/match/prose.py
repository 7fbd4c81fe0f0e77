"""Numbers that no template holds: those in sentences, and cells that repeat or compare what stands elsewhere."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from attrs import evolve

from claimcheck.core.check import FAIL, OK
from claimcheck.core.units import POINTS, TIMES
from claimcheck.guess.facts.axes import MOST_AXES
from claimcheck.guess.facts.words import words_of
from claimcheck.guess.match.cells import Cells
from claimcheck.guess.match.changes import (
    manner_of,
)
from claimcheck.guess.match.decision import DOUBTFUL, Candidate, Verdict, as_operand, decide
from claimcheck.guess.match.doubts import doubted
from claimcheck.guess.match.features import SCOPES, THRESHOLDS, WEIGHTS
from claimcheck.guess.match.figures import Figure, as_printed, figure_of
from claimcheck.guess.match.names import Names, Scope
from claimcheck.guess.match.odds import Library, Odds
from claimcheck.guess.match.relations import Relations, Weighed
from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.wording import says

_CELLS, _NAMED = 12, 30


class Prose:
    def __init__(
        self,
        library: Library,
        cells: Cells,
        verdicts: dict[Slot, Verdict],
        sentences: Sequence[Sentence],
        subject: Collection[str],
    ) -> None:
        """`subject` are the words that the whole post is about."""
        self._library, self._facts, self._cells, self._verdicts = library, library.facts, cells, verdicts
        labels = {word for slot in cells.slots for label in slot.labels[:2] for word in words_of(label)}
        self._subject, self._slots = (
            {*subject, *labels},
            [(slot, sentence) for sentence in sentences for slot in sentence.slots],
        )
        self.relations = Relations(library, cells, verdicts, sentences)
        self._mentioned: dict[int, set[Slot]] = defaultdict(set)

    def bind(self) -> None:
        """An open number is bound again when it has more to go by. "From X" has no words of its own, so it waits."""
        seen: dict[int, object] = {}
        for again in (False, True, True):
            for at, (slot, _) in sorted(enumerate(self._slots), key=lambda one: not one[1][0].labels[0]):
                nearby = [(one.status, one.figure and one.figure.facts) for one in self._verdicts_near(at)]
                if not again or (nearby != seen[at] and not _is_final(self._verdicts[slot])):
                    seen[at] = nearby
                    self.bind_at(at)

    def _nearby(self, at: int) -> list[Slot]:
        slot = self._slots[at][0]
        near = (one for one, _ in self._slots[max(0, at - 8) : at + 8] if one is not slot)
        return [
            one
            for one in near
            if one.number.block is slot.number.block or one.number.block.tag == slot.number.block.tag == "li"
        ]

    def _verdicts_near(self, at: int) -> list[Verdict]:
        return [one for slot in self._nearby(at) if (one := self._verdicts.get(slot)) and one.status in (OK, FAIL)]

    def bind_at(self, at: int) -> Verdict:
        slot, sentence = self._slots[at]
        found = self.verdict(slot, sentence, self._nearby(at))
        verdict = self._verdicts[slot] = doubted(self._library, found, sentence, self._subject)
        if verdict.status == OK and verdict.figure and verdict.figure.fact is not None:
            self._mentioned[verdict.figure.fact].add(slot)
        return verdict

    def verdict(self, slot: Slot, sentence: Sentence | None, nearby: Sequence[Slot]) -> Verdict:
        """`nearby` are the other numbers of its paragraph, or of its row. What they are is a clue to what it is."""
        settled = [
            one for other in nearby if other is not slot and (one := self._verdicts.get(other)) and one.status == OK
        ]
        settled = sorted(settled, key=lambda one: abs(one.slot.number.offset - slot.number.offset))[:4]
        manner, scope = self.relations.manners.get(slot) or manner_of(slot, None), self._cells.translated(slot.scope)
        odds = Odds(self._library, slot, scope[len(slot.scope) :] + self._lessons(settled, sentence))
        # A change may be a number that the files or a table hold as such.
        weighed = [
            (logit - max(0, manner.change) * (not self._is_change(one.figure)), one)
            for logit, one in self._scores(odds, scope, settled)
        ]
        listed = [one.figure.fact for _, one in weighed if one.figure.fact is not None and not one.figure.source]
        rest = odds.total_outside(listed) - max(0, manner.change) - WEIGHTS.unlisted
        weighed += self.relations.related(
            slot, manner, sentence, self.relations.named_pairs(slot, sentence, odds.taught, settled, manner)
        )
        weighed = [(logit - _unlikeness(slot, one.figure), one) for logit, one in weighed]
        total = np.logaddexp.reduce([WEIGHTS.no_fact_in_prose, rest, *(logit for logit, _ in weighed)])
        # What the sentence itself compares stands against all that names suggest, however much that is.
        weighed += [
            (total + logit - _unlikeness(slot, one.figure) / 2, one)
            for logit, one in self.relations.beside(slot, manner, sentence, settled)
        ]
        total = np.logaddexp.reduce([WEIGHTS.no_fact_in_prose, rest, *(logit for logit, _ in weighed)])
        candidates = [
            Candidate(one.figure, math.exp(logit - total), one.fits) for logit, one in weighed if logit > total - 10
        ]
        verdict = decide(slot, candidates, odds.luck, slips=True)
        if verdict.status != OK and sentence and (by_name := self._by_name(odds, candidates)):
            verdict = by_name
        return self._as_repeat(verdict, candidates)

    def _as_repeat(self, verdict: Verdict, candidates: Sequence[Candidate]) -> Verdict:
        """A repeat of a wrong cell is wrong."""
        slot, best = verdict.slot, max((one for one in candidates if one.fits), key=lambda one: one.share, default=None)
        source = best and (verdict.figure if verdict.status == OK and verdict.figure else best.figure).source
        if not (best and source) or self._verdicts[source].status != FAIL:
            return verdict
        if (figure := as_operand(self._verdicts[source])).fits(slot):
            return verdict
        status = FAIL if slot.luck < 0.1 and max(verdict.share, best.share) > THRESHOLDS.doubtful / 8 else DOUBTFUL
        reason = f"it repeats line {source.number.line}, which is wrong"
        return Verdict(slot, status, figure if status == FAIL else None, (figure,), reason)

    def _by_name(self, odds: Odds, candidates: Sequence[Candidate]) -> Verdict | None:
        """Where the words name all of the likeliest figure, only what they name, and what fits, stands against it."""
        ranked = sorted(candidates, key=lambda one: -one.share)
        named = [
            one
            for one in ranked[:_NAMED]
            if one.figure.facts
            and all(self._library.is_named(fact, odds.cover, THRESHOLDS.doubtful) for fact in one.figure.facts)
        ]
        if not named or named[0] is not ranked[0] or named[0].share < THRESHOLDS.doubtful / 2:
            return None
        rivals = [one for one in ranked if one.fits or one in named]
        total = sum(one.share for one in rivals) / (1 - THRESHOLDS.wrong)
        verdict = decide(odds.slot, [evolve(one, share=one.share / total) for one in rivals], odds.luck, slips=True)
        return verdict if verdict.status == FAIL or (verdict.status == OK and named[0].fits) else None

    def _lessons(self, settled: Sequence[Verdict], sentence: Sentence | None) -> Scope:
        facts = [fact for one in settled if one.figure and one.slot.luck < 0.1 for fact in one.figure.facts]
        words = {
            word
            for fact in facts
            for at in self._facts.coordinates_of(fact)
            for word in Names.words(self._facts.coordinates[at])
        }
        lessons = tuple((word, SCOPES.paragraph) for word in sorted(words))
        earlier = [
            one.figure
            for one in settled
            if one.figure and sentence and one.slot.printed.start < sentence.start and one.figure.facts
        ]
        if sentence and earlier and re.match(r"(?i)\W*(?:its?|this)\b", sentence.words):
            # "It" is what the sentence before was about.
            subject = self._facts.coordinates_of(earlier[0].facts[-1])[:MOST_AXES].tolist()
            lessons += tuple((text, SCOPES.label) for at in subject for text in self._facts.coordinates[at].texts[:1])
        return lessons

    def _scores(self, odds: Odds, scope: Scope, settled: Sequence[Verdict]) -> Iterator[Weighed]:
        """The facts and the cells that the slot may be."""
        slot, cells = odds.slot, self._cells
        others = [
            one
            for one in settled
            if one.figure
            and one.slot.printed.value != slot.printed.value
            and one.slot.number.line >= slot.number.line - 1
        ]
        taken = {
            own
            for one in others
            if one.figure and not one.figure.fits(slot)
            for own in (one.figure.fact, one.figure.source)
            if own is not None
        }
        named = np.union1d(odds.likeliest, odds.fitting) if not slot.in_table else np.zeros(0, np.intp)
        for fact, logit in zip(named.tolist(), odds.raw(named).tolist(), strict=True):
            figure = figure_of(self._facts, fact)
            logit += WEIGHTS.mentioned * bool(self._mentioned.get(fact, set()) - {slot})
            yield logit - WEIGHTS.taken * (fact in taken), Candidate(figure, 0, figure.fits(slot))
        logits = cells.logits_beside(odds, scope, settled)
        order = np.argsort(-logits, kind="stable")
        for at in np.union1d(order[:_CELLS], order[cells.alike(slot)[order]][:_CELLS]).tolist():
            cell, figure = cells.slots[at], cells.figures[at]
            if logits[at] > -math.inf and slot.factors(figure.unit) and not cell.printed.bound:
                against = WEIGHTS.taken * bool({cell, figure.fact} & taken)
                against += WEIGHTS.unit * (
                    (cell.printed.unit, cell.printed.is_money) != (slot.printed.unit, slot.printed.is_money)
                )
                yield logits[at] - against, Candidate(figure, 0, figure.fits(slot) or as_printed(cell).fits(slot))

    def _is_change(self, figure: Figure) -> bool:
        if figure.source:
            return bool(figure.source.printed.sign) or figure.source.printed.unit in (TIMES, POINTS)
        assert figure.fact is not None
        metric = " ".join(words_of(self._facts.measures[self._facts.measure[figure.fact]].asked.metric))
        return figure.value < 0 or any(says(kind, metric) for kind in ("change", "rise", "fall", "good"))


def _is_final(verdict: Verdict) -> bool:
    """Arithmetic on a number that was still open may yet become arithmetic on its fact."""
    operands = verdict.figure.operands if verdict.figure else ()
    return verdict.share > THRESHOLDS.settled and all(one.facts for one in operands)


def _unlikeness(slot: Slot, figure: Figure) -> float:
    """What it costs a candidate to be of another order of magnitude. The number's digits play no part."""
    return (
        0.0
        if slot.printed.bound
        else min(2 * WEIGHTS.magnitude, WEIGHTS.unlike * math.log(max(1, figure.times_apart(slot) / 1.5)))
    )
