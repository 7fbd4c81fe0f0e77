"""The numbers of sentences. Each is what its words name, or repeats a cell, or is a sum on its neighbours."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from attrs import frozen

from claimcheck import limits
from claimcheck.core.check import FAIL, OK
from claimcheck.core.units import PERCENT, is_physical
from claimcheck.guess.facts.aggregates import COUNT
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.companions import companions
from claimcheck.guess.match.decision import DOUBTFUL, NO_DATA, Verdict, judged
from claimcheck.guess.match.lookup import Lookup, Named, PostCells, fact_named, rivals_of
from claimcheck.guess.match.readings import Pair, SentenceMeaning, summed
from claimcheck.guess.match.sentences import NAME, Parse, Sentence, parse
from claimcheck.guess.match.slots import Figure, Slot, better_of, figure_of
from claimcheck.guess.match.vocabulary import PLACE, Vocabulary, direction_of, each, resolved, says

_TOO_LONG = "its sentence has too many numbers to be guessed"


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
            if len(sentence.slots) > limits.SENTENCE_NUMBERS:  # each would be tried against all the others
                self._verdicts |= {slot: Verdict(slot, DOUBTFUL, reason=_TOO_LONG) for slot in sentence.slots}
                continue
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


# What a post says without digits: that one system beats another, is the best, or differs significantly.

ORDER, RANK, VERDICT = "order", "rank", "verdict"
_EXTREMES = {"best": 2, "worst": -2, "highest": 1, "lowest": -1}


@frozen(eq=False)
class Statement:
    kind: str
    # What it is said of, and against what: the other side, or the best of the rivals.
    b: Figure
    a: Figure
    # 1 if b is said to be above a, −1 if below; for a verdict, 0 if no difference is said to be shown.
    direction: int
    words: str
    sentence: Sentence
    end: int
    slot: Slot | None = None
    rivals: tuple[Figure, ...] = ()

    @property
    def holds(self) -> bool:
        """Whether the figures are in the order that it says. For the best, those that print alike are a tie."""
        lead = self.direction * (self.b.value - self.a.value)
        reach = self.slot.reach if self.slot and self.b.source else 0
        return lead > 0 if self.kind == ORDER else lead > -reach - 1e-12


def are_alike(facts: Facts, a: Figure, b: Figure) -> bool:
    """Whether two figures are the same measure of different things."""
    if a.fact is not None and b.fact is not None:
        return a.fact != b.fact and facts.measure[a.fact] == facts.measure[b.fact]
    return bool(a.source and b.source and a.source is not b.source and a.source.labels[1] == b.source.labels[1])


def statements_of(reading: SentenceMeaning, cells: PostCells) -> Iterator[Statement]:
    yield from _order(reading)
    yield from _rank(reading, cells)
    yield from _verdict(reading)


def _sides(reading: SentenceMeaning, pairs: Sequence[Pair]) -> tuple[Figure, Figure] | None:
    if len(pairs) != 1 or not all(one.is_sure for one in pairs[0]):
        return None
    a, b = (one.figures[0] for one in pairs[0])
    return (a, b) if are_alike(reading.index.facts, a, b) else None


def _order(reading: SentenceMeaning) -> Iterator[Statement]:
    """ "A lifts it from X to Y", "A beats B", or "A wins with X against Y"."""
    parse, sentence = reading.parse, reading.parse.sentence
    if reading.moved:
        first, second = reading.moved
        pairs, end = [(reading.figures[first], reading.figures[second])], second.printed.end
        words = sentence.text[sentence.clauses[first][0] : first.printed.start]
    elif parse.is_whole and parse.within(0, sentence.end, baseline=True) and sentence.slots == reading.scores:
        pairs, end, words = reading.compared(sentence.start, sentence.end), sentence.end, sentence.words
    elif len(scores := reading.scores) == 2 and says("baseline", sentence.before(scores[1])[-20:]):
        pairs, end = [(reading.figures[scores[1]], reading.figures[scores[0]])], scores[1].printed.end
        words = sentence.before(scores[0]) if sentence.slots == scores else ""
    else:
        return
    way, word = direction_of(words)
    is_plain = way and not direction_of(words.replace(word, "", 1))[0] and not says("significant", words)
    if is_plain and (sides := _sides(reading, pairs)):
        a, b = sides
        if direction := resolved(way, better_of(reading.index.facts, b)):
            yield Statement(ORDER, b, a, direction, word, sentence, end)


def _rank(reading: SentenceMeaning, cells: PostCells) -> Iterator[Statement]:
    """ "A has the best MRR, X", where the word stands by the metric of the sentence's one score."""
    parse, sentence, facts = reading.parse, reading.parse.sentence, reading.index.facts
    if len(reading.scores) != 1 or not parse.is_whole or not reading.figures[slot := reading.scores[0]].is_sure:
        return
    own = reading.figures[slot].figures[0]
    for word, way in ((word, way) for kind, way in _EXTREMES.items() for word in each(kind, sentence.words)):
        start, end = sentence.start + word.start(), sentence.start + word.end()
        beside = re.compile(rf"{NAME}+|\w+\s{NAME}+|\w+(?=\sof all\W*$|\W*$)").match(parse.masked, start)
        named = beside and reading.named(beside.span())
        rivals = [one for one in cells.column_of(own) if are_alike(facts, own, one)] or list(
            rivals_of(reading.index, own)
        )
        if named and named.figures[0].is_same(own) and rivals and (direction := resolved(way, better_of(facts, own))):
            rivals = [one.as_fact(facts) for one in rivals]
            best = max(rivals, key=lambda one: direction * one.value)
            yield Statement(
                RANK,
                own.as_fact(facts),
                best,
                direction,
                word[0],
                sentence,
                max(end, slot.printed.end),
                slot,
                tuple(rivals),
            )


def _verdict(reading: SentenceMeaning) -> Iterator[Statement]:
    parse, sentence = reading.parse, reading.parse.sentence
    for word in [*each("noise", sentence.words), *each("significant", sentence.words)][:1]:
        at = sentence.start + word.end()
        if (end := parse.clause_end(at)) is None:
            return
        rest = re.split(r"[,;.(]", sentence.text[at:end])[0]
        start = max(sentence.start, *(sentence.text.rfind(one, 0, at) for one in (",", " but ", " and ")))
        pairs = reading.compared(start if reading.compares else sentence.start, end)
        if len(pairs) == 1:
            a, b = (one.figures[0] for one in pairs[0])
            way = direction_of(rest)[0] or direction_of(sentence.words[: word.start()])[0]
            is_denied = says("noise", word[0]) or word[0].lower().startswith("no")
            direction = resolved(way, better_of(reading.index.facts, b)) or (1 if b.value > a.value else -1)
            yield Statement(VERDICT, b, a, 0 if is_denied else direction, word[0], sentence, at + len(rest.rstrip()))
