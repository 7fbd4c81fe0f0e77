"""What a post says without digits: that one system beats another, is the best, or differs significantly."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from attrs import frozen

from claimcheck.core.check import FAIL, OK
from claimcheck.core.metrics import usual_direction
from claimcheck.guess.facts.axes import MOST_AXES
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.facts.words import telling_words
from claimcheck.guess.match.cells import Cells
from claimcheck.guess.match.changes import direction_of, is_ordered, resolved
from claimcheck.guess.match.decision import Verdict, as_operand
from claimcheck.guess.match.figures import Figure, figure_of
from claimcheck.guess.match.grids import Board
from claimcheck.guess.match.odds import Library
from claimcheck.guess.match.relations import Relations
from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.wording import CLAUSE_END, each, says
from claimcheck.posts.model import Post
from claimcheck.posts.tables import label_unit

ORDER, RANK, VERDICT, BOLD = "order", "rank", "verdict", "bold"
_BOLD_IS_BEST = re.compile(r"(?i)\bbold\w*\b[^.]{0,40}\b(?:best|winner)|\b(?:best|winner)\b[^.]{0,60}\bbold")


@frozen(eq=False)
class Statement:
    kind: str
    # What it is said of, and against what: the other side, or the best of the rivals. A verdict may have neither.
    b: Figure | None
    a: Figure | None
    # 1 if b is said to be above a, −1 if below; for a verdict, 0 if no difference is said to be shown.
    direction: int
    words: str
    sentence: Sentence | None = None
    end: int = 0
    slot: Slot | None = None
    rivals: tuple[Figure, ...] = ()
    # For "doubles" or "halves": how many times, as `published` would say it.
    times: str = ""

    @property
    def holds(self) -> bool:
        """Whether the figures are in the order that it says. Those that print alike are a tie."""
        assert self.a and self.b
        reach = self.slot.reach if self.slot and self.b.source else 0
        return (
            self.direction * (self.b.value - self.a.value) > -reach - 1e-12
            if self.kind != ORDER
            else self.direction * (self.b.value - self.a.value) > 0
        )


def are_alike(facts: Facts, a: Figure, b: Figure) -> bool:
    """Whether two figures are the same measure of different things."""
    if a.fact is not None and b.fact is not None:
        return a.fact != b.fact and facts.measure[a.fact] == facts.measure[b.fact]
    return bool(a.source and b.source and a.source is not b.source and a.source.labels[1] == b.source.labels[1])


class Reader:
    def __init__(self, library: Library, cells: Cells, relations: Relations, verdicts: Mapping[Slot, Verdict]) -> None:
        self._library, self._facts, self._cells = library, library.facts, cells
        self._relations, self._verdicts = relations, verdicts

    def statements(self, sentences: Sequence[Sentence]) -> Iterator[Statement]:
        last: tuple[Sentence, Figure, Figure] | None = None
        for sentence in sentences:
            pair = self._comparison(sentence)
            last = (sentence, *pair) if pair else last if last and last[0].block is sentence.block else None
            if not says("negation", sentence.words):
                yield from self._order(sentence)
                yield from self._rank(sentence)
            yield from self._verdict(sentence, last[1:] if last else None)

    def _figures(self, sentence: Sentence) -> list[tuple[Slot, Figure]]:
        found = ((slot, self._verdicts[slot]) for slot in sentence.slots)
        return [(slot, one.figure) for slot, one in found if one.status in (OK, FAIL) and one.figure]

    def _scores(self, sentence: Sentence) -> list[tuple[Slot, Figure]]:
        return [
            (slot, one)
            for slot, one in self._figures(sentence)
            if not one.operation and not slot.labels[2] and one.unit != "n"
        ]

    def _sides(self, sentence: Sentence) -> tuple[Slot, Slot] | None:
        """A sentence's two scores of one measure: the baseline's, then the subject's."""
        scores = self._scores(sentence)
        if len(scores) != 2 or not are_alike(self._facts, scores[0][1], scores[1][1]):
            return None
        (first, one), (second, other) = scores
        if is_ordered(sentence, first, second):
            return first, second
        return (first, second) if self._relations.is_baseline(sentence, first, one, other) else (second, first)

    def _comparison(self, sentence: Sentence) -> tuple[Figure, Figure] | None:
        changes = [one for _, one in self._figures(sentence) if len(one.operands) == 2]
        if len({tuple(one.facts) for one in changes}) == 1:
            return changes[0].operands[0], changes[0].operands[1]
        sides = None if changes else self._sides(sentence)
        return sides and (as_operand(self._verdicts[sides[0]]), as_operand(self._verdicts[sides[1]]))

    def _order(self, sentence: Sentence) -> Iterator[Statement]:
        if not (sides := self._sides(sentence)):
            yield from self._order_in_words(sentence)
            return
        a, b = (as_operand(self._verdicts[one]) for one in sides)
        text, end = sentence.text, max(one.printed.end for one in sides)
        is_move = is_ordered(sentence, *sides)
        first = min(one.printed.start for one in sides)
        start = (
            sentence.clauses[sides[0]][0]
            if is_move
            else max(sentence.start, *(text.rfind(one, 0, first) for one in ":;"))
        )
        way, word = direction_of(text[start : sides[0].printed.start if is_move else end], comparing=not is_move)
        if multiple := says("multiple", text[sentence.start : end]):
            direction, times = {"doubl": (1, 2), "tripl": (1, 3), "halv": (-1, 2)}[multiple[2].lower()]
            yield Statement(
                ORDER, b, a, direction, multiple[0], sentence, end, times=f"{'> ' if multiple[1] else '~'}{times}×"
            )
        elif (direction := resolved(way, self._relations.better_of(b))) and a.unit == b.unit:
            yield Statement(ORDER, b, a, direction, word, sentence, end)

    def _order_in_words(self, sentence: Sentence) -> Iterator[Statement]:
        """As in "A beats B on MRR". With no number to show what it is about, only runs are held against it."""
        word = says("ahead", sentence.words) or says("behind", sentence.words)
        is_hedged = any(says(kind, sentence.words) for kind in ("significant", "unreal", "other", "excluding"))
        if not word or sentence.slots or is_hedged or len(sentence.words.split()) > 8:
            return
        if (pair := self._relations.compared_in(sentence)) and self._facts.sheet(pair[1].facts[0]).records.is_saved:
            way = direction_of(sentence.words, comparing=True)[0]
            if direction := resolved(way, self._relations.better_of(pair[1])):
                yield Statement(ORDER, pair[1], pair[0], direction, word[0], sentence, sentence.end)

    def _rank(self, sentence: Sentence) -> Iterator[Statement]:
        scores = self._scores(sentence)
        for kind, way in (("best", 2), ("worst", -2), ("highest", 1), ("lowest", -1)):
            for word in each(kind, sentence.words)[:1] if len(scores) == 1 else ():
                slot, figure = scores[0]
                after = sentence.words[word.end() :]
                named = self._names_measure(figure, " ".join([word[0], *after.split()[:2]]))
                is_plain = named or re.match(
                    r"(?i)\s*(?:of all\b|overall\b|\W*$|other\b|(?:system|model)\s(?:with|at)\b)", after
                )
                better = self._relations.better_of(figure)
                is_overall = abs(way) == 2 and better > 0 and after.startswith(",")
                direction = resolved(way, better)
                if (
                    (is_plain or is_overall)
                    and direction
                    and not says("other", sentence.words)
                    and (rivals := self._rivals(figure))
                ):
                    best = max(rivals, key=lambda one: direction * one.value)
                    own = figure_of(self._facts, figure.fact) if figure.fact is not None else figure
                    end = max(sentence.start + word.end(), slot.printed.end)
                    yield Statement(RANK, own, best, direction, word[0], sentence, end, slot, tuple(rivals))

    def _names_measure(self, figure: Figure, text: str) -> bool:
        cover = self._library.names.weigh(((text, 1.0),))[1]
        is_in_label = any(telling_words(text) & telling_words(slot.labels[1]) for slot in figure.sources)
        return is_in_label or any(cover[self._facts.coordinates_of(fact)[-2]] > 0.6 for fact in figure.facts)

    def _rivals(self, figure: Figure) -> list[Figure]:
        """The other systems: those of its column, or else of the one dimension on which it has rivals."""
        facts, column = self._facts, self._cells.column_of(figure)
        if figure.fact is None:
            return column
        if own := [
            figure_of(facts, one.fact) for one in column if one.fact is not None and are_alike(facts, one, figure)
        ]:
            return own
        coordinates = facts.coordinates_of(figure.fact)[:MOST_AXES]
        varied = [at for at in np.flatnonzero(coordinates).tolist() if facts.has_rivals[coordinates[at]]]
        others = facts.alike(figure.fact, varied).tolist() if len(varied) == 1 else []
        return [figure_of(facts, one) for one in others if one != figure.fact and facts.coordinates_of(one)[varied[0]]]

    def _verdict(self, sentence: Sentence, pair: tuple[Figure, Figure] | None) -> Iterator[Statement]:
        for word in [*each("noise", sentence.words), *each("significant", sentence.words)][:1]:
            clause = CLAUSE_END.split(sentence.words[: word.start()])[-1]
            rest = re.split(r"[,;.]", sentence.words[word.end() :])[0]
            is_denied = bool(
                says("noise", word[0]) or says("negation", f"{clause} ") or re.search(r"(?i)\bno\s+(\w+\s+)?$", clause)
            )
            way, _ = direction_of(" ".join(rest.split()[:1]), comparing=True)
            # "Significantly slower" and "a significant amount" are about something else than the comparison before.
            is_plain = not re.match(r"\s*\w", rest) or re.match(
                r"(?i)\s*(?:at|under|by|after|differen\w+|gain|improvement)\b", rest
            )
            own = (
                pair if is_plain or (way and sentence.slots and not re.match(r"\s*(?:slow|fast|cheap)", rest)) else None
            )
            own = own or (self._relations.compared_in(sentence) if way and not sentence.slots else None)
            if not own or says("unreal", sentence.words):
                yield Statement(VERDICT, None, None, 0, word[0], sentence)
                continue
            a, b = own
            way = way or direction_of(sentence.words[: word.start()], comparing=False)[0]
            direction = (
                0 if is_denied else resolved(way, self._relations.better_of(b)) or (1 if b.value > a.value else -1)
            )
            yield Statement(
                VERDICT, b, a, direction, word[0], sentence, sentence.start + word.end() + len(rest.rstrip())
            )


def bold_cells(
    facts: Facts, relations: Relations, post: Post, boards: Sequence[Board], verdicts: Mapping[Slot, Verdict]
) -> Iterator[Statement]:
    """Where the post says that bold is best: each cell that is the one in bold of its column."""
    if not any(_BOLD_IS_BEST.search(block.text) for block in post.blocks if block.tag != "pre"):
        return
    for board in boards:
        lines = [
            [list(one.values()) for key, one in board.lines(is_row).items() if not key[1]] for is_row in (False, True)
        ]
        rows = {slot: line for line in lines[1] for slot in line}
        for column in lines[0]:
            bold = [slot for slot in column if slot.number.is_bold]
            if (
                len(bold) != 1
                or len(column) < 2
                or sum(one.number.is_bold for one in rows[bold[0]]) == len(rows[bold[0]]) > 1
            ):
                continue
            own = as_operand(verdicts[bold[0]])
            # Where the label of the row is the metric, the systems stand side by side.
            rivals = rows[bold[0]] if usual_direction(label_unit(bold[0].labels[0])[0]) else column
            others = [
                one for slot in rivals if slot is not bold[0] and (one := as_operand(verdicts[slot])).unit == own.unit
            ]
            facts_alike = all(
                are_alike(facts, own, one) for one in others if one.fact is not None and own.fact is not None
            )
            if (
                (direction := relations.better_of(own))
                and others
                and facts_alike
                and (own.fact is not None or usual_direction(label_unit(bold[0].labels[rivals is column])[0]))
            ):
                yield Statement(
                    BOLD, own, max(others, key=lambda one: direction * one.value), direction, "bold", slot=bold[0]
                )
