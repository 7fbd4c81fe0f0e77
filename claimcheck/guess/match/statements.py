"""What a post says without digits: that one system beats another, is the best, or differs significantly."""

import re
from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from claimcheck.core.metrics import usual_direction
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.cells import PostCells
from claimcheck.guess.match.decision import Verdict, as_operand
from claimcheck.guess.match.figures import Figure, better_of
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.lookup import rivals_of
from claimcheck.guess.match.parsing import NAME
from claimcheck.guess.match.readings import Pair, SentenceMeaning
from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.wording import direction_of, each, resolved, says
from claimcheck.posts.model import Post
from claimcheck.posts.tables import label_unit

ORDER, RANK, VERDICT, BOLD = "order", "rank", "verdict", "bold"
_BOLD_IS_BEST = re.compile(r"(?i)\bbold\w*\b[^.]{0,40}\b(?:best|winner)|\b(?:best|winner)\b[^.]{0,60}\bbold")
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
    sentence: Sentence | None = None
    end: int = 0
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


def bold_cells(
    facts: Facts, post: Post, tables: Sequence[SlotTable], verdicts: Mapping[Slot, Verdict]
) -> Iterator[Statement]:
    """Where the post says that bold is best: each cell that is the one in bold of its column."""
    if not any(_BOLD_IS_BEST.search(block.text) for block in post.blocks if block.tag != "pre"):
        return
    for table in tables:
        columns, rows = (
            [[*one.values()] for key, one in table.lines(is_row).items() if not key[1]] for is_row in (False, True)
        )
        row_of = {slot: line for line in rows for slot in line}
        for column in columns:
            bold = [slot for slot in column if slot.number.is_bold]
            if len(bold) != 1 or sum(one.number.is_bold for one in row_of[bold[0]]) == len(row_of[bold[0]]) > 1:
                continue
            own, labels = as_operand(verdicts[bold[0]]), [label_unit(one)[0] for one in bold[0].labels[:2]]
            # Where the label of the row is the metric, the systems stand side by side.
            rivals = row_of[bold[0]] if usual_direction(labels[0]) else column
            others = [
                one for slot in rivals if slot is not bold[0] and (one := as_operand(verdicts[slot])).unit == own.unit
            ]
            is_one_measure = all(are_alike(facts, own, one) for one in others if one.facts and own.facts)
            is_known = own.fact is not None or usual_direction(labels[rivals is column])
            if (direction := better_of(facts, own)) and others and len(column) > 1 and is_one_measure and is_known:
                best = max(others, key=lambda one: direction * one.value)
                yield Statement(BOLD, own, best, direction, "bold", slot=bold[0])
