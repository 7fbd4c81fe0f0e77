"""The numbers of sentences. Each is what its words name, or repeats a cell, or is a sum on its neighbours."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise, product

from claimcheck import limits
from claimcheck.core.check import OK
from claimcheck.core.units import PERCENT, POINTS, TIMES, is_physical
from claimcheck.guess.facts.facts import METRIC
from claimcheck.guess.match.figures import Figure, statistic, worked_out
from claimcheck.guess.match.lookup import Lookup, Named
from claimcheck.guess.match.readings import SentenceMeaning, Statement, changes
from claimcheck.guess.match.repeats import PostCells
from claimcheck.guess.match.sentences import NUMBER, Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.verdicts import DOUBTFUL, NO_DATA, Verdict, doubtful, judged
from claimcheck.guess.match.vocabulary import EXTREMES, MOVES, PLACE, Vocabulary, says

_TOO_LONG = "its sentence has too many numbers to be guessed"
_NOT_UNDERSTOOD = "its words are not all understood, or name no one figure"
# Between a pair of numbers and what is said of them, if nothing else can be meant; and the most that may stand there.
_TIED, _NEAR = r"(?i)\s*(?:[a-z]+\s*)?[(=,:（]\s*(?:an?\s|by\s)?", 60


class Prose:
    def __init__(self, vocabulary: Vocabulary, cells: PostCells, verdicts: dict[Slot, Verdict]) -> None:
        self._vocabulary, self._index, self._cells, self._verdicts = vocabulary, vocabulary.index, cells, verdicts

    def bind(self, sentences: Sequence[Sentence]) -> dict[Sentence, list[Statement]]:
        """Gives each number its verdict, and returns what each sentence states in words."""
        slots = (slot for sentence in sentences for slot in sentence.slots if sentence.before(slot)[-1:] != "(")
        scores = (*self._cells.slots, *(slot for slot in slots if not says(f"ahead behind {MOVES}", slot.labels[0])))
        prints_percent = any(slot.printed.unit == PERCENT and not slot.printed.sign for slot in scores)
        meanings: list[SentenceMeaning] = []
        for at, sentence in enumerate(sentences):
            if len(sentence.slots) > limits.SENTENCE_NUMBERS:  # each would be tried against all the others
                self._verdicts |= {slot: doubtful(slot, (), _TOO_LONG) for slot in sentence.slots}
                continue
            self._verdicts |= {slot: Verdict(slot, NO_DATA) for slot in sentence.slots}
            if sentence.statement_end(sentence.start) is not None and self._is_of_the_files(sentence):
                earlier = [other for other in sentences[max(0, at - 2) : at] if other.block is sentence.block][::-1]
                near = (one for one in meanings[:-3:-1] if one.sentence.block.headings == sentence.block.headings)
                last = next((meaning for meaning in near if meaning.compares), None)
                ask = partial(self._named, sentence, [*earlier, last.sentence] if last else earlier)
                meaning = SentenceMeaning(self._index, sentence, ask, prints_percent, last.baseline if last else "")
                if last and last.pair:
                    meaning.pair = last.pair[0], last.pair[1].sure_if(last.sentence in earlier[:1])
                meaning.read()
                meanings += [meaning] if self._judge(meaning) else []
            self._bind_the_rest(sentence)
        return {meaning.sentence: meaning.statements for meaning in meanings}

    def _is_of_the_files(self, sentence: Sentence) -> bool:
        """Not if it is quoted, or if what leads to it may speak of another experiment."""
        block, before = sentence.block, sentence.block.text[: sentence.start]
        is_quoted = any(outer.tag == "blockquote" for outer in block.within) or len(re.findall('["“”„«»]', before)) % 2
        if is_quoted or (sentence.lead and not sentence.lead.is_understood) or says("elsewhere", before):
            return False
        return not self._vocabulary.is_elsewhere(heading.text for heading in block.headings)

    def _look_up(self, lookup: Lookup, *texts: str) -> Named | None:
        lookup = lookup._replace(texts=[*lookup.texts, *texts])
        fact, cell = self._index.named(lookup), self._cells.named(lookup)
        if (found := fact or cell) and is_physical(lookup.unit) and not is_physical(found.figure.unit):
            return found if any(own.words & {"latency", "time"} for own in found.figure.facts) else None
        if fact and not cell and self._index.has_many_experiments:  # then a sentence must name its system and metric
            own, cover = fact.figure.facts[0], self._index.names.cover(*lookup.said)
            return fact.sure_if(own.picked and all(cover[name.number] for name in (own.names[METRIC], *own.picked)))
        return fact.sure_if(not cell or fact.figure.agrees_with(cell.figure)) if fact else cell

    def _named(self, sentence: Sentence, earlier: Sequence[Sentence], lookup: Lookup) -> Named | None:
        """A sentence's names with those of its lead-in and headings; and with the sentences before, if need be."""
        around = [heading.text for heading in sentence.block.headings[::-1]]
        around = [sentence.lead.words, *around] if sentence.lead else around
        before = [other.names(0, other.end) if other.is_understood else other.words for other in earlier]
        alone, leaning = self._look_up(lookup, *around), before and self._look_up(lookup, *before, *around)
        if not leaning or leaning.is_same(alone):
            # A name in a heading that is not understood may be a part of another name.
            clear = [text for text in around if not any(map(self._vocabulary.is_unknown, re.findall(r"\w+", text)))]
            return alone and alone.sure_if(clear == around or alone.is_same(self._look_up(lookup, *clear)))
        # Names that it takes over from other sentences may confirm a number, and accuse none.
        return None if alone and not re.search(r"(?i)\bits?\b", sentence.words) else leaning.sure_if(False)

    def _judge(self, meaning: SentenceMeaning) -> bool:
        """A count that is not the figure's own, as in "on 20 queries", makes the sentence one about something else."""
        sentence, presumed = meaning.sentence, self._vocabulary.presumed
        is_worded = sentence.mentions or re.search(r"[^\W\d]", sentence.masked)
        is_own = is_worded and not (presumed and presumed in sentence.words)
        figures = {slot: named for slot, named in meaning.figures.items() if self._is_its_own(sentence, slot, named)}
        found = {slot: judged(slot, *named.sure_if(is_own)) for slot, named in figures.items()}
        is_counted = all(slot in found and found[slot].status != DOUBTFUL for slot in meaning.spans if slot.is_count)
        is_extreme = says(EXTREMES, sentence.text[sentence.start : len(sentence.masked)])
        if is_read := is_counted and (not is_extreme or any(statement.rivals for statement in meaning.statements)):
            self._verdicts |= found
        return is_read

    def _is_its_own(self, sentence: Sentence, slot: Slot, named: Named) -> bool:
        """ "Overall" takes over no subgroup from elsewhere, nor "our method" a system; and the files are of now."""
        since, facts = sentence.masked.rfind(NUMBER, 0, slot.printed.start) + 1, named.figure.facts[-1:]
        near, cover = sentence.text[since or sentence.start : sentence.slots[slot][1]], self._index.names.cover
        is_named = facts and all(cover(near)[name.number] for name in facts[0].systems)
        is_whole = all(cover(*slot.labels)[one.number] for own in facts for one in own.picked if one not in own.systems)
        is_someone = says("someone", sentence.masked[since : slot.printed.start])
        is_past = re.search(r"\b(?:was|were|had)\b", near) and " now " in sentence.after(slot)
        return bool(is_named or not is_someone) and (is_whole or not says("whole", near)) and not is_past

    def _bind_the_rest(self, sentence: Sentence) -> None:
        verdicts, clause_start = self._verdicts, r"(?i)[;:—(]|\b(?:but|yet|so)\b"
        clauses = {slot: re.split(clause_start, sentence.before(slot))[-1] for slot in sentence.slots}
        slots = [slot for slot, clause in clauses.items() if not says("negation", clause)]
        for step, slot in product((self._repeat, self._sum), slots):
            found = None if verdicts[slot].is_settled or slot.printed.problem else step(slot, sentence)
            verdicts |= {slot: found} if found and (found.is_settled or verdicts[slot].status == NO_DATA) else {}
        for slot in (slot for slot in sentence.slots if verdicts[slot].status == NO_DATA):
            if slot.printed.problem or (not slot.is_count and self._index.names.named(slot.labels[0])):
                is_score = not (slot.printed.problem or slot.printed.sign or slot.mark or says(MOVES, slot.labels[0]))
                found = self._index.suspected(slot, slot.labels, _NOT_UNDERSTOOD) if is_score else None
                verdicts[slot] = found or doubtful(slot, (), slot.printed.problem or _NOT_UNDERSTOOD)

    def _repeat(self, slot: Slot, sentence: Sentence) -> Verdict | None:
        if slot.is_count and not slot.printed.bound and (size := self._sizes.get(slot.printed.value)):
            is_counted = "n" in slot.mark.split() or re.search(r"(?i)\bn\s?=\s?$", sentence.before(slot))
            if is_counted or says("items", " ".join(sentence.after(slot).split()[:3])):
                return Verdict(slot, OK, size)
        is_elsewhere = any(map(self._vocabulary.is_unknown, PLACE.findall(slot.labels[0])))
        return None if is_elsewhere else self._cells.repeated(slot)

    @cached_property
    def _sizes(self) -> dict[float, Figure]:
        """ "200 queries" repeats how many items a table's cells are of."""
        printed = filter(None, (self._verdicts[slot].fact for slot in self._cells.slots[::-1]))
        facts = {fact.n: fact for fact in printed if fact.asked.summary == "mean" and len(fact.rows) >= 10}
        return {size.value: size for fact in facts.values() if (size := statistic("n", [Figure.of(fact)]))}

    def _sum(self, slot: Slot, sentence: Sentence) -> Verdict | None:
        """Only a number that the words tie to a pair can FAIL. One that stands near a pair can be confirmed by it."""
        text, start, found = sentence.block.text, slot.printed.start, list[Verdict]()
        others = (other for other in sentence.slots if other is not slot and other.mark in ("", "n", "sum n"))
        for first, second in pairwise(other for other in others if abs(other.printed.start - start) < 3 * _NEAR):
            is_after = start > second.printed.start
            gap = text[second.printed.end : start] if is_after else text[slot.printed.end : first.printed.start]
            is_tied = is_after and re.fullmatch(_TIED, gap) and re.match(r"\s*(?:[),.;）]|$)", sentence.after(slot))
            for operations, pair, is_pair in _sums(slot, sentence, first, second) if len(gap) < _NEAR else ():
                figures = worked_out(slot, operations, [self._verdicts[other].operand for other in pair])
                if figures and is_tied and is_pair:
                    return judged(slot, figures, figures[0].times_apart(slot) < (1.25 if first.mark else 5))
                found += [judged(slot, figures, False)] if figures and figures[0].luck_at(slot) < 0.25 else []
        return next((verdict for verdict in found if verdict.status == OK), None)


def _sums(slot: Slot, sentence: Sentence, first: Slot, second: Slot) -> Iterator[tuple[list[str], list[Slot], bool]]:
    """What a number may be of two others, and whether the words make those a pair: "41 of 80", "from 0.62 to 0.75"."""
    printed, one, other, words = slot.printed, first.printed, second.printed, slot.labels[0]
    if printed.unit == PERCENT and not (printed.sign or one.unit or other.unit):
        joint = re.fullmatch(r"(?i)\s*(?:\w+\s)?(?:/|of|out of)\s*(?:the\s)?", sentence.text[one.end : other.start])
        if (is_of := bool(joint) and one.value <= other.value) or (one.is_whole and other.is_whole):
            yield ["ratio"], sorted((first, second), key=lambda own: -own.printed.value), is_of
    is_marked, is_ordered = bool(printed.sign) or printed.unit in (POINTS, TIMES), sentence.is_ordered(first, second)
    is_alike = one.is_money == other.is_money and (bool(one.unit) == bool(other.unit) or other.start - one.end < 8)
    if is_alike and (is_marked or says(MOVES, words) or sentence.before(slot).endswith(" by ")):
        # Authors write "+12%" for points as well, and that is for a claim to hold against them.
        is_plain = is_marked if printed.unit != PERCENT else is_physical(one.unit) or one.is_money or one.value > 100
        for a, b in [(first, second)] if is_ordered else [(second, first), (first, second)]:
            falls = b.printed.value < Figure.printed_at(a).value_beside(Figure.printed_at(b))
            yield changes(slot, words, other.unit == PERCENT, falls), [a, b], is_ordered and is_plain
