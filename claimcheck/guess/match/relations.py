"""What a number may say of others: a change between two, a test of them, or the other side of a comparison."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from attrs import evolve

from claimcheck.core.check import FAIL, OK
from claimcheck.core.grammar import Printed
from claimcheck.core.metrics import usual_direction
from claimcheck.core.units import PERCENT
from claimcheck.guess.facts.axes import MOST_AXES
from claimcheck.guess.facts.summaries import COUNT
from claimcheck.guess.facts.words import words_of
from claimcheck.guess.match.cells import Cells
from claimcheck.guess.match.changes import (
    Manner,
    Operand,
    are_opposed,
    changes_between,
    manner_of,
    pairs_beside,
    share_beside,
)
from claimcheck.guess.match.companions import companions
from claimcheck.guess.match.decision import NO_DATA, Candidate, Verdict, as_operand
from claimcheck.guess.match.doubts import other_metrics, other_system
from claimcheck.guess.match.features import SCOPES, THRESHOLDS, WEIGHTS
from claimcheck.guess.match.figures import Figure, figure_of
from claimcheck.guess.match.names import Scope
from claimcheck.guess.match.odds import Library, Odds
from claimcheck.guess.match.paired import paired_figures
from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.wording import CLAUSE_END, each, says
from claimcheck.posts.model import Number
from claimcheck.posts.tables import label_unit

Weighed = tuple[float, Candidate]
Pair = tuple[float, Operand, Operand]
_BASES, _RIVALS, _PAIRS = 6, 5, 30


class Relations:
    def __init__(
        self, library: Library, cells: Cells, verdicts: Mapping[Slot, Verdict], sentences: Sequence[Sentence]
    ) -> None:
        self._library, self._facts, self._cells, self._verdicts = library, library.facts, cells, verdicts
        self.manners = {slot: manner_of(slot, sentence) for sentence in sentences for slot in sentence.slots}
        scores = [*cells.slots, *(slot for slot, manner in self.manners.items() if manner.change < 0)]
        self._prints_percent = any(slot.printed.unit == PERCENT and not slot.printed.sign for slot in scores)

    def beside(
        self, slot: Slot, manner: Manner, sentence: Sentence | None, settled: Sequence[Verdict]
    ) -> Iterator[Weighed]:
        """What the slot may say of the scores in its own sentence, or of the comparison that was last made."""
        if sentence is None:
            return
        near = sorted(
            (one for one in sentence.slots if one is not slot),
            key=lambda one: abs(one.printed.start - slot.printed.start),
        )[:8]
        scores = [
            self._verdicts.get(one) or Verdict(one, NO_DATA)
            for one in sentence.slots
            if one in near and self.manners[one].change < 0 and not one.labels[2].startswith(("ci", "spread", "pv"))
        ]
        yield from share_beside(slot, sentence, scores)
        yield from self._companions(slot, sentence.after(slot)[:30], scores)
        if manner.change < 0 and not slot.labels[2]:
            yield from self._counterparts(slot, sentence, scores)
        if manner.change >= 0 or _test_asked(slot, sentence):
            yield from self.related(
                slot, manner, sentence, [*pairs_beside(slot, sentence, scores), *self._compared(slot, settled)]
            )
        elif slot.printed.unit == PERCENT:
            yield from self.related(slot, manner, sentence, list(pairs_beside(slot, sentence, scores)))

    def _compared(self, slot: Slot, settled: Sequence[Verdict]) -> Iterator[Pair]:
        """The comparison that the nearest settled number is about, unless the slot's words name another."""
        earlier_first = sorted(settled, key=lambda one: one.slot.number.offset > slot.number.offset)
        figure = next((one.figure for one in earlier_first if one.figure and len(one.figure.operands) == 2), None)
        others = (find(self._library, figure, slot.labels[0]) for find in (other_metrics, other_system) if figure)
        if figure and not (figure.facts and any(others)):
            yield WEIGHTS.same_comparison, figure.operands[0], figure.operands[1]

    def _counterparts(self, slot: Slot, sentence: Sentence, scores: Sequence[Verdict]) -> Iterator[Weighed]:
        """In "from X to Y" or "X vs Y", each is the other's measure, of another system or group."""
        facts, names = self._facts, self._library.names
        partners = (one for one in scores if one.status in (OK, FAIL) and are_opposed(sentence, slot, one.slot))
        partner = next((one.figure for one in partners if one.figure and one.figure.fact is not None), None)
        if not partner or partner.fact is None:
            return
        own, gain = facts.coordinates_of(partner.fact), names.weigh(slot.scope)[0]
        rivals = {
            one: gain[theirs] - WEIGHTS.other_metric * (at >= MOST_AXES)
            for at in np.flatnonzero(own[:-1]).tolist()
            for one in facts.alike(partner.fact, [at]).tolist()
            if one != partner.fact and (theirs := facts.coordinates_of(one)[at])
        }
        total = np.logaddexp.reduce([*rivals.values()] or [0])
        for fact, logit in rivals.items():
            figure, theirs = figure_of(facts, fact), facts.coordinates_of(fact)
            others = names.unexplained(slot.labels[0], theirs.tolist()) & names.matched(slot.labels[0]).keys()
            yield (
                WEIGHTS.counterpart * (1 if slot.labels[0] else 2.5)
                + logit
                - total
                - 2 * WEIGHTS.other_metric * len(others),
                Candidate(figure, 0, figure.fits(slot)),
            )

    def _companions(self, slot: Slot, sentence_words: str, scores: Sequence[Verdict]) -> Iterator[Weighed]:
        """After ± or in brackets, or in "41 of 80": what goes with the score beside it."""
        cues = frozenset(slot.labels[2].split()) | (
            frozenset(words_of(sentence_words)) & {"ci", "sd", "se"} if slot.labels[2] == "spread" else set()
        )
        beside = [one for one in scores if one.figure and one.figure.unit != COUNT and not one.slot.labels[2]]
        nearest = min(beside, key=lambda one: abs(one.slot.printed.start - slot.printed.start), default=None)
        if nearest and nearest.figure and abs(nearest.slot.printed.start - slot.printed.start) < 30:
            for odds, _, figure in companions(self._library, nearest.figure, cues):
                yield WEIGHTS.companion + odds, Candidate(figure, 0, figure.fits(slot))

    def related(
        self, slot: Slot, manner: Manner, sentence: Sentence | None, pairs: Iterable[Pair]
    ) -> Iterator[Weighed]:
        test, ranked = _test_asked(slot, sentence), sorted(pairs, key=lambda one: -one[0])
        for logit, a, b in ranked[:_PAIRS] if not test else ():
            for share, one in changes_between(
                slot, manner, a, b, self.better_of(as_operand(b) if isinstance(b, Verdict) else b), self._prints_percent
            ):
                yield logit + share + min(0, manner.change), one
        for logit, a, b in ranked[:3] if test else ():
            sides = [as_operand(one) if isinstance(one, Verdict) else one for one in (a, b)]
            for figure in paired_figures(self._facts, sides[0], sides[1], str(test)):
                if slot.factors(figure.unit):
                    yield (
                        logit - WEIGHTS.other_method * (figure.method != "normal"),
                        Candidate(figure, 0, figure.fits(slot)),
                    )

    def named_pairs(
        self, slot: Slot, sentence: Sentence | None, taught: Scope, settled: Sequence[Verdict], manner: Manner
    ) -> Iterator[Pair]:
        """The likeliest subjects of the words, each against what differs from it in one name."""
        if manner.change < 0 and not _test_asked(slot, sentence):
            return
        cells, facts = self._cells, self._facts
        subject, baseline = (cells.translated(one) for one in _sides(slot, sentence))
        odds = Odds(self._library, evolve(slot, scope=subject), taught, any_unit=True)
        of_baseline = Odds(self._library, evolve(slot, scope=baseline), any_unit=True)
        bases = odds.likeliest[:_BASES]
        for fact, logit in zip(bases.tolist(), odds.raw(bases).tolist(), strict=True):
            own = facts.coordinates_of(fact)
            rivals = {
                int(one): at
                for at in np.flatnonzero(own[:-1]).tolist()
                if facts.has_rivals[own[at]]
                for one in facts.alike(fact, [at])
                if one != fact
            }
            gains = {
                one: of_baseline.gain[theirs] - WEIGHTS.other_metric * (at >= len(own) - 4)
                for one, at in rivals.items()
                if (theirs := facts.coordinates_of(one)[at])
            }
            for one in sorted(gains, key=lambda one: -gains[one])[:_RIVALS]:
                yield (
                    logit + WEIGHTS.in_prose * gains[one] - math.log(len(gains)),
                    figure_of(facts, one),
                    figure_of(facts, fact),
                )
        logits = cells.logits_beside(odds, subject, settled)
        of_rivals = cells.names.weigh(baseline)[0]
        for at in np.argsort(-logits, kind="stable")[:_BASES].tolist():
            kind = cells.slots[at].printed
            rivals = {one: int(cells.places[one, 0] == cells.places[at, 0]) for one in cells.siblings(at)}
            gains = {
                one: of_rivals[cells.places[one, side]] + 0.5 * (one < at)
                for one, side in rivals.items()
                if (cells.slots[one].printed.unit, cells.slots[one].printed.step) == (kind.unit, kind.step) or not side
            }
            for one in (
                sorted(gains, key=lambda one: -gains[one])[: 2 * _RIVALS]
                if logits[at] > -math.inf and not kind.sign
                else ()
            ):
                yield (
                    logits[at] + WEIGHTS.in_prose * gains[one] - math.log(len(gains)),
                    self._verdicts[cells.slots[one]],
                    self._verdicts[cells.slots[at]],
                )

    def better_of(self, figure: Figure) -> int:
        """1 where higher is better, −1 where lower is, and 0 where that is not known."""
        for fact in figure.facts[:1]:
            return self._facts.better(fact)
        labels = (label_unit(label)[0] for slot in figure.sources[:1] for label in slot.labels[1::-1])
        return {"higher": 1, "lower": -1}.get(next(filter(None, map(usual_direction, labels)), ""), 0)

    def is_baseline(self, sentence: Sentence, slot: Slot, own: Figure, other: Figure) -> bool:
        """Whether a score is of what its sentence compares with, as BM25's is in "hybrid beats BM25"."""
        subject, baseline = (
            self._library.names.weigh(one)[0]
            for one in _sides(evolve(slot, scope=((sentence.words, 1.0),), labels=("", "", "")), sentence)
        )
        odds = [
            sum((baseline - subject)[self._facts.coordinates_of(fact)].sum() for fact in one.facts)
            for one in (own, other)
        ]
        return bool(odds[0] > odds[1] + 1)

    def compared_in(self, sentence: Sentence) -> tuple[Figure, Figure] | None:
        """The two facts that a sentence with no number compares, if its names settle that."""
        number = Number(Printed("", 0, 1, start=sentence.start, end=sentence.start), sentence.block, 0, None)
        slot = Slot(
            number, number.printed, ((sentence.words, SCOPES.label), *sentence.around), (sentence.words, "", "")
        )
        cover, odds = self._library.names.weigh(slot.scope)[1], dict[tuple[int, ...], float]()
        for logit, *sides in self.named_pairs(slot, sentence, (), (), Manner(0, 0)):
            pair = tuple(fact for one in sides for fact in (as_operand(one) if isinstance(one, Verdict) else one).facts)
            if len(pair) == 2 and all(self._library.is_named(fact, cover, THRESHOLDS.doubtful) for fact in pair):
                odds[pair] = max(logit, odds.get(pair, logit))
        ranked = sorted(odds, key=lambda pair: -odds[pair])
        if not ranked or (len(ranked) > 1 and odds[ranked[0]] < odds[ranked[1]] + 1):
            return None
        return figure_of(self._facts, ranked[0][0]), figure_of(self._facts, ranked[0][1])


def _test_asked(slot: Slot, sentence: Sentence | None) -> str | None:
    """The kind of paired figure that a number's marks and words ask for."""
    if kind := next((one for one in ("pvalue", "low", "high", "spread") if one in slot.labels[2].split()), None):
        return kind
    if sentence and slot.printed.is_whole and not slot.printed.unit and slot.labels[2] != "n":
        before, after = sentence.beside(slot, 2)
        if re.search(r"\bon\s$", sentence.before(slot)):
            before = re.split(r"\d\s|[,;]", sentence.before(slot).rstrip("on "))[-1]
        return next(
            (kind for kind in ("wins", "losses", "ties") if says(kind, f"{before} {after.partition(' ')[0]}")), None
        )
    return "pvalue" if {"p", "pvalue"} & slot.cues and slot.in_table else None


def _sides(slot: Slot, sentence: Sentence | None) -> tuple[Scope, Scope]:
    """The scopes of what is compared, and of what it is compared with: the words after "over", "than" or "vs"."""
    text = sentence.words[:1000] if sentence else " | ".join(slot.labels)
    spans = []
    for marker in each("baseline", text):
        end = re.compile(rf"{CLAUSE_END.pattern}|[(:]|['’]s\b|\s(?:to|by|from|on|in)\s|\s\W?0").search(
            text, marker.end()
        )
        spans.append((marker.end(), end.start() if end else len(text)))
    against = [text[start:end] for start, end in spans if re.search(r"[^\W\d]{2}|[A-Z]", text[start:end])]

    def without(words: str) -> str:
        for one in against:
            words = words.replace(one.strip(), " ")
        return words

    if not against:
        return slot.scope, tuple((words, min(weight, SCOPES.cell)) for words, weight in slot.scope)
    subject = tuple((without(words), weight) for words, weight in slot.scope)
    own = [one for one in against if one.strip() in slot.labels[0]] or against
    return subject, tuple((one, SCOPES.label if one in own else SCOPES.neighbour) for one in against)
