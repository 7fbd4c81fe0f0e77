"""The numbers of sentences. Each is what its words name, or repeats a cell, or is a sum on its neighbours."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from claimcheck.core.check import FAIL, OK
from claimcheck.core.units import PERCENT, is_physical
from claimcheck.guess.facts.summaries import COUNT
from claimcheck.guess.match.cells import PostCells
from claimcheck.guess.match.companions import companions
from claimcheck.guess.match.decision import DOUBTFUL, NO_DATA, Verdict, judged
from claimcheck.guess.match.figures import Figure, figure_of
from claimcheck.guess.match.lookup import Lookup, Named, fact_named
from claimcheck.guess.match.parsing import Parse, parse
from claimcheck.guess.match.readings import SentenceMeaning
from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.sums import summed
from claimcheck.guess.match.vocabulary import PLACE, Vocabulary
from claimcheck.guess.match.wording import direction_of, says


class Prose:
    def __init__(self, vocabulary: Vocabulary, cells: PostCells, verdicts: dict[Slot, Verdict]) -> None:
        self._vocabulary, self._index, self._cells, self._verdicts = vocabulary, vocabulary.index, cells, verdicts
        self._parses: dict[Sentence, Parse] = {}

    def bind(self, sentences: Sequence[Sentence]) -> list[SentenceMeaning]:
        """Gives each number its verdict, and returns what was understood."""
        slots = [
            *self._cells.slots,
            *(
                slot
                for one in sentences
                for slot in one.slots
                if not direction_of(" ".join(one.beside(slot, 3)))[0] and not one.before(slot).endswith(("by ", "("))
            ),
        ]
        prints_percent = any(slot.printed.unit == PERCENT and not slot.printed.sign for slot in slots)
        readings: list[SentenceMeaning] = []
        for at, sentence in enumerate(sentences):
            self._verdicts |= {slot: Verdict(slot, NO_DATA) for slot in sentence.slots}
            if (own := self._parse(sentence)).clause_end(sentence.start) is not None and self._is_of_the_files(
                sentence
            ):
                earlier = [one for one in sentences[max(0, at - 2) : at] if one.block is sentence.block][::-1]
                last = next((one for one in readings[::-1][:2] if one.compares), None)
                last = last if last and last.parse.sentence.block.headings == sentence.block.headings else None
                reading = SentenceMeaning(
                    self._index, own, partial(self._named, sentence, earlier, last), prints_percent
                )
                if last:
                    is_near = last.parse.sentence in earlier[:1]
                    reading.baseline = last.baseline
                    reading.pair = last.pair and (
                        last.pair[0],
                        Named(last.pair[1].figures, last.pair[1].is_sure and is_near),
                    )
                reading.read()
                readings += [reading] if self._judge(reading) else []
            self._bind_the_rest(sentence)
        return readings

    def _parse(self, sentence: Sentence) -> Parse:
        if sentence not in self._parses:
            self._parses[sentence] = parse(sentence, self._vocabulary)
        return self._parses[sentence]

    def _is_of_the_files(self, sentence: Sentence) -> bool:
        """Not if it is quoted, or if what leads to it may speak of another experiment."""
        block, before = sentence.block, sentence.block.text[: sentence.start]
        is_quoted = any(one.tag == "blockquote" for one in block.within) or len(re.findall('["“”„«»]', before)) % 2
        if is_quoted or (sentence.lead and not self._parse(sentence.lead).is_whole):
            return False
        return not says("elsewhere", before) and not self._vocabulary.is_elsewhere(one.text for one in block.headings)

    def _named(
        self, sentence: Sentence, earlier: Sequence[Sentence], last: SentenceMeaning | None, question: Lookup
    ) -> Named | None:
        """A sentence's names with those of its lead-in and headings; and with the sentences before, if need be."""
        around = [
            *([sentence.lead.words] if sentence.lead else []),
            *(one.text for one in sentence.block.headings[::-1]),
        ]
        clear = [text for text in around if not any(map(self._vocabulary.is_unknown, re.findall(r"\w+", text)))]
        if clear != around and (found := self._look_up(question._replace(texts=[*question.texts, *around]))):
            # A name in a heading that is not understood may be a part of another name.
            plain = self._look_up(question._replace(texts=[*question.texts, *clear]))
            if not (plain and plain.figures[0].is_same(found.figures[0])):
                return Named(found.figures, False)
        parses = [*map(self._parse, earlier), *([last.parse] if last else [])]
        before = [one.names(0, one.sentence.end) if one.is_whole else one.sentence.words for one in parses]
        alone, leaning = (
            self._look_up(question._replace(texts=[*question.texts, *own, *around])) for own in ([], before)
        )
        if not leaning or (alone and alone.figures[0].is_same(leaning.figures[0])):
            return alone
        if alone and not re.search(r"(?i)\bits?\b", sentence.words):
            return None
        nearest = self._look_up(question._replace(texts=[*question.texts, *before[:1], *around]))
        is_clear = earlier and parses[0].is_whole and nearest and nearest.figures[0].is_same(leaning.figures[0])
        return Named(leaning.figures, leaning.is_sure and bool(is_clear))

    def _look_up(self, question: Lookup) -> Named | None:
        fact, cell = fact_named(self._index, question), self._cells.named(question)
        if (found := fact or cell) and is_physical(question.unit) and not self._may_be_timed(found.figures[0]):
            return None
        if fact and cell and not fact.figures[0].agrees_with(cell.figures[0]):
            return Named(fact.figures, False)
        return fact or cell

    def _may_be_timed(self, figure: Figure) -> bool:
        words = {word for fact in figure.facts for word in self._index.words_of(fact)}
        return is_physical(figure.unit) or bool(words & {"latency", "time"})

    def _judge(self, reading: SentenceMeaning) -> bool:
        """A count that is not the figure's own, as in "on 20 queries", makes the sentence one about something else."""
        presumed = self._vocabulary.presumed
        is_bare = not re.search(r"[^\W\d]", reading.parse.masked)
        if (is_bare and not reading.parse.mentions) or (presumed and presumed in reading.parse.sentence.words):
            reading.figures = {slot: Named(one.figures, False) for slot, one in reading.figures.items()}
        found = {slot: judged(slot, *one) for slot, one in reading.figures.items()}
        understood = (
            one for one in reading.parse.sentence.slots if reading.parse.clause_end(one.printed.start) is not None
        )
        if any(one.is_count and (one not in found or found[one].status == DOUBTFUL) for one in understood):
            return False
        self._verdicts |= found
        for slot, figures in reading.candidates.items():
            self._verdicts[slot] = Verdict(
                slot, DOUBTFUL, None, tuple(figures), "the words do not settle what it compares"
            )
        return True

    def _bind_the_rest(self, sentence: Sentence) -> None:
        """Twice, since a number that repeats a cell vouches for one that repeats the cell beside it."""
        verdicts = self._verdicts
        for turn, step in enumerate((self._repeat, self._repeat, self._sum)):
            if turn == 1 and all(verdicts[slot].status not in (OK, FAIL) for slot in sentence.slots):
                continue
            for slot in sentence.slots:
                if verdicts[slot].status not in (OK, FAIL) and not slot.printed.problem and not sentence.denies(slot):
                    found = step(slot, sentence)
                    if found and (found.status != DOUBTFUL or verdicts[slot].status == NO_DATA):
                        verdicts[slot] = found
        for slot in sentence.slots:
            if verdicts[slot].status == NO_DATA and (slot.printed.problem or self._is_about_the_files(slot)):
                reason = slot.printed.problem or "its words are not all understood, or name no one figure"
                verdicts[slot] = Verdict(slot, DOUBTFUL, reason=reason)

    def _is_about_the_files(self, slot: Slot) -> bool:
        return not slot.is_count and any(self._index.names.named(text) for text, _ in slot.scope[:3])

    def _sum(self, slot: Slot, sentence: Sentence) -> Verdict | None:
        return summed(slot, sentence, self._verdicts)

    def _repeat(self, slot: Slot, sentence: Sentence) -> Verdict | None:
        if slot.is_count and (size := self._size(slot, sentence)):
            return Verdict(slot, OK, size)
        if any(map(self._vocabulary.is_unknown, PLACE.findall(slot.labels[0]))):
            return None
        figures = (self._verdicts[one].figure for one in sentence.slots if one is not slot)
        beside = [one.source for one in figures if one and one.source and one.source.in_table]
        return self._cells.repeated(slot, beside)

    def _size(self, slot: Slot, sentence: Sentence) -> Figure | None:
        """ "200 queries" repeats how many items a table's cells are of."""
        is_counted = "n" in slot.labels[2].split() or says("items", " ".join(sentence.after(slot).split()[:3]))
        is_counted = is_counted or re.search(r"(?i)\bn\s?=\s?$", sentence.before(slot))
        return (
            self._sizes.get(slot.printed.value)
            if is_counted and slot.printed.value >= 10 and not slot.printed.bound
            else None
        )

    @cached_property
    def _sizes(self) -> dict[float, Figure]:
        return {one.value: one for one in list(self._counts())[::-1]}

    def _counts(self) -> Iterator[Figure]:
        facts = self._index.facts
        printed = np.array(list(self._cells.facts), np.intp)
        for fact in printed[np.unique(facts.group[printed], return_index=True)[1]].tolist():
            yield from (
                one for *_, one in companions(self._index, figure_of(facts, fact), frozenset("n")) if one.unit == COUNT
            )
