"""What an understood sentence says: which figure each number is, and which of two systems is ahead."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from attrs import define, field

from claimcheck.core.units import PERCENT, POINTS, TIMES
from claimcheck.guess.facts.facts import FRACTION
from claimcheck.guess.match.figures import MEANT_BY, Figure, meant_by, statistic, worked_out
from claimcheck.guess.match.lookup import FactIndex, Lookup, Named
from claimcheck.guess.match.sentences import NAME, NUMBER, Mention, Sentence, Span
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.vocabulary import EXTREMES, MOVES, NOISE, any_of, direction_of, says

Pair = tuple[Named, Named]
SCORE, CHANGE = "score", "change"
ORDER, RANK, VERDICT = "order", "rank", "verdict"
_TALLIES = ("wins", "losses", "ties")
_TURNED = {"diff": "drop", "relative": "relativeDrop"}
_BEFORE_CHANGE = rf"(?i)(?:\bby|{any_of(MOVES)}(?:\s(?:of|is|was))?)\s(?:only\s|just\s)?\Z"
_AFTER_CHANGE = rf"(?i)\s(?:relative|absolute|{any_of(f'{MOVES} ahead behind')}(?!\s(?:by|from)|(?<=[ds])\sto))"
_BEFORE_SCORE = rf"(?i)(?:^|[,:(=→]|['’]s|{any_of('having baseline')}|and|but|while)(?:\s|only|just|an?\b|{NAME})*\Z"
_BEFORE_TALLY = rf"(?i)({any_of('wins losses ties')})(?:\s(?:than\s{NAME}+\s)?(?:on|in))?\s\Z"
_TRAILING = re.compile(rf"(?:\s?\(?(?:for|with|on|in|of)?\s?{NAME}+\)?)*")
_JOINED = re.compile(rf"(?i)\s*(?:,|,?\s*and|vs\.?|versus|against|to|→|->|/)\s*(?={NUMBER})")


class Statement(NamedTuple):
    """What words say of b against a: that it is ahead, or the best of its rivals, or differs significantly."""

    kind: str
    a: Figure
    b: Figure
    # 1 if b is said to be above a, −1 if below; for a verdict, 0 if no difference is said to be shown.
    direction: int
    words: str
    end: int
    rivals: Sequence[Figure] = ()

    @property
    def holds(self) -> bool:
        """Authors choose their own test of a verdict, and the best may be a tie."""
        lead = self.direction * (self.b.value - self.a.value_beside(self.b))
        return self.kind == VERDICT or lead > (0 if self.kind == ORDER else -self.b.slack - 1e-12)


def changes(slot: Slot, words: str, in_percent: bool, falls: bool) -> list[str]:
    """The operations that a change may be. Where scores are in percent, "4.7%" may be said of their difference."""
    if slot.printed.unit == TIMES:
        return ["speedup" if falls and abs(slot.printed.value) >= 1 else "ratio"]
    is_absolute = slot.printed.unit != PERCENT or says("absolute", words)
    found = ["diff"] if is_absolute else ["relative", *["diff"] * (in_percent and not says("relative", words))]
    if not falls or slot.printed.sign:
        return found
    inverse = ["inverseDrop"] if not is_absolute and says("two-sided", words) else []
    return [_TURNED[name] for name in found] + inverse


@define(eq=False)
class SentenceMeaning:
    """`ask` looks names up, with what the text around the sentence adds to them."""

    index: FactIndex
    sentence: Sentence
    ask: Callable[[Lookup], Named | None]
    prints_percent: bool
    # The baseline's names and the comparison, from the sentence before until this one `compares` by itself.
    baseline: str = ""
    pair: Pair | None = None
    compares: bool = False
    figures: dict[Slot, Named] = field(factory=dict)
    statements: list[Statement] = field(factory=list)
    # For each number that is understood, the stretch whose names are its own.
    spans: dict[Slot, Span] = field(factory=dict)

    def read(self) -> None:
        sentence, masked, end = self.sentence, self.sentence.masked, 0
        for slot, (start, stop) in sentence.slots.items():
            trailing = NUMBER in masked[slot.printed.end : stop] and _TRAILING.match(masked, slot.printed.end)
            if sentence.statement_end(slot.printed.start) is not None:
                self.spans[slot] = max(start, end), (end := trailing.end() if trailing else stop)
        self.baseline = sentence.names(0, sentence.end, baseline=True) or self.baseline
        kinds = {slot: self._kind(slot) for slot in self.spans}
        for last, slot in pairwise(kinds):
            # A lone number right after a change is the score reached, or the change in another unit.
            between = masked[last.printed.end : slot.printed.start].strip(" ([,:=")
            if (kinds[last], kinds[slot]) == (CHANGE, SCORE) and not _JOINED.match(masked, slot.printed.end):
                kinds |= dict.fromkeys({"": [slot], "and": [last, slot]}.get(between, ()), "")
        self._read_scores([slot for slot, kind in kinds.items() if kind == SCORE])
        scores, anchor = list(self.figures), None
        for slot, kind in kinds.items():
            found = self._companion(slot, kind, anchor) if kind in MEANT_BY else kind == CHANGE and self._change(slot)
            self.figures |= {slot: found} if found else {}
            anchor = anchor if kind in MEANT_BY else self.figures.get(slot)
        self.statements += [*self._order(scores), *self._rank(scores), *self._verdict()]

    def _kind(self, slot: Slot) -> str:
        printed, (start, end), masked = slot.printed, self.spans[slot], self.sentence.masked
        before, after = masked[start : printed.start], self.sentence.block.text[printed.end : end]
        # What the slowest query takes, or the best subset gains, is no mean.
        if re.match(r"(?i)up to", printed.text) or (printed.bound and says("whole items", self.sentence.words)):
            return ""
        if slot.is_count and (tally := re.search(_BEFORE_TALLY, masked[: printed.start])):
            return next(kind for kind in _TALLIES if says(kind, tally[1]))
        if slot.mark:
            return {"ci low": "low", "ci high": "high", "sum n": "sum"}.get(slot.mark, slot.mark)
        if slot.is_count:
            return "n" if says("items", after[:14]) or re.search(r"(?i)\bn\s?=\s?$", before) else ""
        is_end = re.search(r"(?i)(?:\b(?:from|to|at)|→|->)\s*$", masked[: printed.start])
        is_marked = printed.unit in (POINTS, TIMES) or re.search(_BEFORE_CHANGE, before)
        later = re.sub(rf"^(?:\s{NAME}+)+", "", masked[printed.end : end])
        if is_marked or (not is_end and (printed.sign or any(re.match(_AFTER_CHANGE, one) for one in (after, later)))):
            return CHANGE
        is_of_change = says(f"{MOVES} wins", before) and re.search(r"\b(?:is|was|of)\s$", before)
        is_other = is_of_change or (not is_end and later.startswith(f" over {NAME}"))
        return SCORE if re.search(_BEFORE_SCORE, before) and not is_other else ""

    def _named(self, span: Span, unit: str | None = None, first: str = "", but: Sequence[Mention] = ()) -> Named | None:
        """The figure of a stretch's own names, and then of those before it and after it. `first` outranks them."""
        sentence, stop = self.sentence, self.sentence.statement_end(span[1]) or span[1]

        def clauses(start: int, end: int) -> list[str]:
            # Names that no number stands between count together, so that "A and B" is no one system.
            mentions = (mention for mention in sentence.within(start, end) if mention not in but)
            found = groupby(mentions, lambda mention: sentence.masked.count(NUMBER, 0, mention.start))
            return [" ".join(mention.text for mention in own) for _, own in found]

        own, said = " ".join(clauses(*span)), [mention.text for mention in sentence.mentions if mention.start < stop]
        texts = list(filter(None, [first, own, *clauses(0, span[0])[::-1]]))
        lookup = Lookup(texts, first if first and not but else f"{first} {own}", said, unit)
        later = clauses(span[1], stop)
        alone = self.ask(lookup)
        whole = self.ask(lookup._replace(texts=texts + later)) if later else alone
        # What follows may be said of it too, or only of the next number.
        return alone.sure_if(not whole or alone.is_same(whole)) if alone else whole

    def _read_scores(self, slots: Sequence[Slot]) -> None:
        runs: list[list[Slot]] = []
        for slot in slots:
            joint = runs and _JOINED.match(self.sentence.masked, runs[-1][-1].printed.end)
            runs += [[*runs.pop(), slot] if joint and joint.end() == slot.printed.start else [slot]]
        for run in runs:
            found = self._in_turn(run) or list(map(self._score, run))
            self.figures |= {slot: named.sure_if(all(found)) for slot, named in zip(run, found, strict=True) if named}
        for first, second in pairwise(slots):
            self._read_sides(first, second)

    def _score(self, slot: Slot) -> Named | None:
        # In "A (0.5) beats B (0.4)" the second is B's. In "A beats B (0.5)" it may be either's.
        masked, span, printed = self.sentence.masked, self.spans[slot], slot.printed
        for mention in self.sentence.within(span[0] - 1, printed.start, baseline=True)[-1:]:
            if re.fullmatch(rf"(?:['’]s)?[\s({NAME}]*(?:of\s|[=:]\s?)?", masked[mention.end : printed.start]):
                is_its_own = NUMBER in masked[: printed.start] or masked.startswith(" to ", printed.end)
                return self._named(span, printed.unit, mention.text, [mention]) if is_its_own else None
        return self._named(span, printed.unit)

    def _in_turn(self, run: Sequence[Slot]) -> list[Named | None]:
        """Numbers in a row take the rivals before them in turn: "A and B get 1 and 2", "A beats B, 1 to 2"."""
        sentence, start, span = self.sentence, run[0].printed.start, (self.spans[run[0]][0], self.spans[run[-1]][1])
        near = [one for one in sentence.mentions if sentence.masked.rfind(NUMBER, 0, start) < one.start < span[1]]
        sorts = {mention: set(self.index.names.named(mention.text)) for mention in near}
        rivals = [one for one in near if any(sorts[one] & sorts[other] for other in near if other != one)]
        if len(run) < 2 or len(rivals) != len(run) or rivals[-1].start > start:
            return []
        is_ordered, is_against = sentence.is_ordered(*run[:2]), rivals[0].is_baseline != rivals[1].is_baseline
        # A baseline is X in "from X to Y" and Y in "X vs Y"; but without "from", some keep the order of the names.
        turned = sorted(rivals, key=lambda mention: is_against and mention.is_baseline != is_ordered)
        is_sure = turned == rivals or sentence.before(run[0]).endswith("from ")
        turns = zip(run, turned, strict=True) if is_against or not is_ordered else ()
        found = (self._named(span, slot.printed.unit, mention.text, rivals) for slot, mention in turns)
        return [named and named.sure_if(is_sure) for named in found]

    def _read_sides(self, first: Slot, second: Slot) -> None:
        """Two scores cannot be one figure. In "from X to Y" the subject is Y, and X is its only rival's, if any."""
        sentence, a, b = self.sentence, self.figures.get(first), self.figures.get(second)
        is_ordered, start = sentence.is_ordered(first, second), first.printed.start
        if b and b.is_same(a):
            others = self.index.rivals_of(b.figure) if is_ordered else []
            is_cause = re.search(rf"(?i){NAME}\s(?:{any_of(MOVES)}|takes)\s{NAME}", sentence.masked[:start])
            self.figures[first] = self.figures[second] = b = b.sure_if(len(others) == 1 and is_cause)
            self.figures[first] = a = Named(others, b.is_sure) if len(others) == 1 else b
            if is_ordered and a is b:
                del self.figures[first]
        if is_ordered and a and b and a is not b:
            self.pair, self.compares = (a, b), True
            self.statements += _ahead([(a, b)], sentence.text[sentence.slots[first][0] : start], second.printed.end)

    def _compared(self, start: int, end: int, unit: str | None = None) -> list[Pair]:
        """What a stretch compares: its subject against the baseline that is named, or else against each rival."""
        sentence, stop = self.sentence, self.sentence.statement_end(end) or end
        baseline = sentence.names(start, stop, baseline=True)
        is_unnamed = not (sentence.names(start, end) or baseline)
        if self.pair and is_unnamed and (self.compares or not sentence.within(0, stop)):
            return [self.pair]
        if not (b := self._named((start, end), unit)):
            return []
        if self.pair and self.compares and not baseline and b.is_same(self.pair[1]):
            return [self.pair]
        if baseline or self.baseline:
            a, is_said = self._named((start, end), unit, baseline or self.baseline), sentence.within(0, stop, True)
            return [(a.sure_if(is_said), b)] if a and not a.is_same(b) else []
        is_saved = all(fact.records.is_saved for fact in b.figure.facts)
        return [(Named([rival], is_saved), b) for rival in self.index.rivals_of(b.figure)]

    def _change(self, slot: Slot) -> Named | None:
        sentence, masked, printed, (start, end) = self.sentence, self.sentence.masked, slot.printed, self.spans[slot]
        # What it is compared with stands after "than" or "against", which end a clause.
        following = re.compile(rf"(?i)\s?(?:than|against|vs\.?|versus)\s[^,;({NUMBER}]*").match(masked, end)
        is_first, end = NUMBER not in masked[: printed.start], following.end() if following else end
        start, text = sentence.start if is_first else start, sentence.block.text
        if not is_first and sentence.within(start, printed.start) and not says(f"baseline {MOVES}", text[start:end]):
            return None  # "A beats B by 1 and C by 2"
        pairs, found = self._compared(start, end, printed.unit), []
        wider = text[sentence.start : end] * (printed.unit != TIMES)
        for a, b in ((one.figure, other.figure) for one, other in pairs):
            way = direction_of(text[start:end], b.better)[0] or direction_of(wider, b.better)[0]
            in_percent = b.unit == PERCENT or (self.prints_percent and b.unit in (FRACTION, ""))
            names = changes(slot, text[start:end], in_percent, way < 0 if way else b.value < a.value_beside(b))
            found += worked_out(slot, names, [a, b])
        if len(pairs) != 1 or not found:
            # Where its baseline is left open, no value may choose one.
            return Named(found, False) if found and not any(figure.fits(slot) for figure in found) else None
        self.pair, self.compares = pairs[0], True
        # In "A (−3%) trails B (+5%)", each is against a third system. Among negative scores, a sign is no change.
        is_direct = len(re.findall(rf"{NAME}\s?\({NUMBER}+\)", masked)) < 2 or masked[printed.start - 1] != "("
        return Named(found, is_direct and all(side.is_sure and side.figure.value >= 0 for side in pairs[0]))

    def _companion(self, slot: Slot, kind: str, anchor: Named | None) -> Named | None:
        """A spread, an interval, a test or a count: of the score or the change before it, or of the comparison."""
        sides: Sequence[Named] = [anchor] if anchor else []
        if kind in _TALLIES or (not anchor and kind in ("pvalue", "n")):
            pairs = self._compared(self.spans[slot][0] if self.compares else self.sentence.start, self.spans[slot][1])
            self.pair, self.compares = (pairs[0], True) if len(pairs) == 1 else (self.pair, self.compares)
            sides = pairs[0] if len(pairs) == 1 else []
        elif anchor and self.pair and self.compares and (anchor.figure.operands or kind == "pvalue"):
            sides = self.pair
        figures = [side.figure for side in (sides[-1:] if kind in ("n", "sum") else sides)]
        keys = meant_by({kind, *(slot.cues & {"sd", "se", "ci"} if kind == "spread" else ())})
        found = [figure for key in keys if figures and (figure := statistic(key, figures))]
        is_plain = len(figures) == 2 and (slot.printed.unit != PERCENT or self.prints_percent)
        return Named(found, is_plain and all(side.is_sure for side in sides)) if found else None

    def _order(self, scores: list[Slot]) -> list[Statement]:
        """ "A beats B", or "A wins with X against Y"."""
        sentence, pairs = self.sentence, []
        if self.statements or list(sentence.slots) != scores or not sentence.is_understood:
            return []
        if sentence.within(0, sentence.end, baseline=True):
            pairs = self._compared(sentence.start, sentence.end)
        elif len(scores) == 2 and says("baseline", sentence.before(scores[1])[-20:]):
            pairs = [(self.figures[scores[1]], self.figures[scores[0]])]
        return _ahead(pairs, sentence.words, sentence.end)

    def _rank(self, scores: list[Slot]) -> Iterator[Statement]:
        """ "A has the best MRR, X", where the word stands by the metric of the sentence's one score."""
        sentence, word = self.sentence, says(EXTREMES, self.sentence.words)
        if word and len(scores) == 1 and sentence.is_understood and self.figures[scores[0]].is_sure:
            beside = re.compile(rf"(?:\w+\s)?{NAME}+").match(sentence.masked, sentence.start + word.start())
            own, named = self.figures[scores[0]].figure, beside and self._named(beside.span())
            kind = next(kind for kind in EXTREMES.split() if says(kind, word[0]))
            direction = {"best": own.better, "worst": -own.better, "highest": 1, "lowest": -1}[kind]
            if named and named.figure.is_same(own) and direction and (rivals := self.index.rivals_of(own)):
                best = max(rivals, key=lambda rival: direction * rival.value)
                yield Statement(RANK, best, own, direction, word[0], sentence.end, rivals)

    def _verdict(self) -> Iterator[Statement]:
        sentence, word = self.sentence, says(NOISE, self.sentence.words)
        if not word or (end := sentence.statement_end(at := sentence.start + word.end())) is None:
            return
        rest = re.split(r"[,;.(]", sentence.text[at:end])[0]
        start = max(sentence.start, *(sentence.text.rfind(joint, 0, at) for joint in (",", " but ", " and ")))
        if len(pairs := self._compared(start if self.compares else sentence.start, end)) == 1:
            a, b = (side.figure for side in pairs[0])
            way = direction_of(rest, b.better)[0] or direction_of(sentence.words[: word.start()], b.better)[0]
            is_denied = says("noise", word[0]) or word[0].lower().startswith("no")
            direction = 0 if is_denied else way or (1 if b.value > a.value_beside(b) else -1)
            yield Statement(VERDICT, a, b, direction, word[0], at + len(rest.rstrip()))


def _ahead(pairs: Sequence[Pair], words: str, end: int) -> list[Statement]:
    if len(pairs) != 1 or not all(side.is_sure for side in pairs[0]):
        return []
    a, b = (side.figure for side in pairs[0])
    direction, word = direction_of(words, b.better)
    is_plain = not direction_of(words.replace(word, "", 1))[1] and not says("significant", words)
    return [Statement(ORDER, a, b, direction, word, end)] if direction and is_plain and a.is_rival(b) else []
