"""What the numbers of an understood sentence are said to be: scores, changes, and what goes with those."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

from attrs import define, field

from claimcheck.core.check import FAIL, OK
from claimcheck.core.units import PERCENT, POINTS, TIMES
from claimcheck.guess.facts.aggregates import FRACTION
from claimcheck.guess.match.companions import companions, paired_figures
from claimcheck.guess.match.decision import Contender, Verdict, derived_candidate, judged
from claimcheck.guess.match.lookup import Lookup, Named, rivals_of
from claimcheck.guess.match.odds import FactIndex
from claimcheck.guess.match.sentences import NAME, NUMBER, Mention, Parse, Sentence
from claimcheck.guess.match.slots import Figure, Slot, better_of, combined
from claimcheck.guess.match.vocabulary import any_of, direction_of, resolved, says

Pair = tuple[Named, Named]
_MOVES = any_of("rise fall good bad change")
_CHANGE_BEFORE = re.compile(rf"(?i)(?:\bby|{_MOVES}(?:\s(?:of|is|was))?)\s(?:only\s|just\s)?\Z")
_CHANGE_AFTER = re.compile(rf"(?i)\s(?:{any_of('relative absolute')}|{_MOVES}(?!\s(?:by|from)))")
_SCORE_BEFORE = re.compile(
    rf"(?i)(?:^|[,:(=→]|['’]s|{any_of('having baseline')}|\b(?:and|but|while))(?:\s|only|just|an?\b|{NAME})*\Z"
)
_TRAILING = re.compile(rf"(?:\s?\(?(?:for|with|on|in|of)?\s?{NAME}+\)?)*")
_JOINS = re.compile(r"(?i)\s*(?:,|,?\s*and|vs\.?|versus|against|to|→|->|/)\s*")
_TALLY = re.compile(rf"(?i)({any_of('wins losses ties')})(?:\s(?:than\s{NAME}+\s)?(?:on|in))?\s\Z")
_MOST_CANDIDATES = 3


@define(eq=False)
class SentenceMeaning:
    """One sentence. `ask` looks names up, with what the text around the sentence adds to them."""

    index: FactIndex
    parse: Parse
    ask: Callable[[Lookup], Named | None]
    prints_percent: bool
    # The baseline's names and the comparison, from the sentence before until this one has its own.
    baseline: str = ""
    pair: Pair | None = None
    compares: bool = False
    figures: dict[Slot, Named] = field(factory=dict)
    # What a change may be, where its baseline is left open.
    candidates: dict[Slot, list[Figure]] = field(factory=dict)
    scores: list[Slot] = field(factory=list)
    moved: tuple[Slot, Slot] | None = None
    _own: dict[Slot, tuple[int, int]] = field(factory=dict)

    def read(self) -> None:
        sentence, masked = self.parse.sentence, self.parse.masked
        slots, end = [one for one in sentence.slots if self.parse.clause_end(one.printed.start) is not None], 0
        for slot in slots:
            (start, stop), following = sentence.clauses[slot], masked.find(NUMBER, slot.printed.end)
            trailing = _TRAILING.match(masked, slot.printed.end)
            self._own[slot] = max(start, end), (end := trailing.end() if trailing and 0 <= following < stop else stop)
        self.baseline = self.parse.names(0, sentence.end, baseline=True) or self.baseline
        kinds = {slot: self._kind(slot) for slot in slots}
        for last, slot, after in zip(slots, slots[1:], [*slots[2:], None], strict=False):
            # A lone number right after a change is the score reached, or the change in another unit.
            is_beside = not masked[last.printed.end : slot.printed.start].strip(" ([,:=")
            is_paired = after and kinds[after] == "score" and _JOINS.match(masked, slot.printed.end)
            if (kinds[last], kinds[slot]) == ("change", "score") and is_beside and not is_paired:
                kinds[slot] = ""
        self._read_scores([slot for slot in slots if kinds[slot] == "score"])
        anchor = None
        for slot, kind in kinds.items():
            if kind == "change":
                self._read_change(slot)
            if kind in ("score", "change", ""):
                anchor = self.figures.get(slot)
            elif found := self._companion(slot, kind, anchor):
                self.figures[slot] = found

    def _kind(self, slot: Slot) -> str:
        printed, (start, end), text = slot.printed, self._own[slot], self.parse.sentence.block.text
        before, after = self.parse.masked[start : printed.start], text[printed.end : end]
        is_count = printed.is_whole and not printed.unit
        if is_count and (tally := _TALLY.search(self.parse.masked, 0, printed.start)):
            return next(kind for kind in ("wins", "losses", "ties") if says(kind, tally[1]))
        if mark := slot.labels[2]:
            return {"ci low": "low", "ci high": "high", "sum n": "sum"}.get(mark, "" if " " in mark else mark)
        if is_count:
            return "n" if says("items", after[:14]) or re.search(r"(?i)\bn\s?=\s?$", before) else ""
        is_end = re.search(r"(?i)(?:\b(?:from|to|at)|→|->)\s*$", self.parse.masked[: printed.start])
        is_marked = (printed.sign and not is_end) or printed.unit in (POINTS, TIMES)
        if is_marked or _CHANGE_BEFORE.search(before) or (not is_end and _CHANGE_AFTER.match(after)):
            return "change"
        is_of_change = re.search(rf"(?i){_MOVES}.*\b(?:is|was|of)\s$", before)
        return "score" if _SCORE_BEFORE.search(before) and not is_of_change else ""

    def named(
        self,
        span: tuple[int, int],
        first: str = "",
        but: Sequence[Mention] = (),
        unit: str | None = None,
        is_baseline: bool = False,
    ) -> Named | None:
        """The figure of a stretch's own names, and then of those before it and after it. `first` outranks them."""
        parse, (start, end) = self.parse, span
        stop = parse.clause_end(end) or end
        own = [one for one in parse.within(start, end) if one not in but]
        earlier, later = parse.within(0, start), parse.within(end, stop)
        near = [one for one in (first, " ".join(one.text for one in own)) if one]
        texts = [*near, *self._clauses([one for one in earlier if one not in but])[::-1]]
        said = "\n".join(one.text for one in parse.mentions if one.start < stop)
        question = Lookup(texts, first if is_baseline else " ".join(near), said, unit)
        alone = self.ask(question)
        whole = self.ask(question._replace(texts=[*texts, *self._clauses(later)])) if later else alone
        # What follows may be said of it too, or only of the next number.
        return (
            Named(alone.figures, False)
            if alone and whole and not alone.figures[0].is_same(whole.figures[0])
            else alone or whole
        )

    def _clauses(self, mentions: Sequence[Mention]) -> list[str]:
        """Names that no number stands between count together, so that "A and B" is no one system."""
        found: dict[int, str] = {}
        for one in mentions:
            key = self.parse.masked.count(NUMBER, 0, one.start)
            found[key] = f"{found.get(key, '')} {one.text}".strip()
        return list(found.values())

    def _read_scores(self, slots: Sequence[Slot]) -> None:
        runs = [[slot] for slot in slots[:1]]
        for last, slot in pairwise(slots):
            if _JOINS.fullmatch(self.parse.masked, last.printed.end, slot.printed.start):
                runs[-1].append(slot)
            else:
                runs.append([slot])
        for run in runs:
            for slot, found in zip(run, self._in_turn(run) or [self._score(one) for one in run], strict=True):
                if found:
                    self.figures[slot] = found
                    self.scores.append(slot)
        for first, second in pairwise(slots):
            self._read_sides(first, second)

    def _score(self, slot: Slot) -> Named | None:
        # In "A (0.5) beats B (0.4)" the second is B's. In "A beats B (0.5)" it may be either's.
        for one in self.parse.within(self._own[slot][0] - 1, slot.printed.start, baseline=True)[-1:]:
            between = self.parse.masked[one.end : slot.printed.start]
            if re.fullmatch(rf"(?:['’]s)?[\s({NAME}]*(?:of\s|[=:]\s?)?", between):
                return self.named(self._own[slot], one.text, unit=slot.printed.unit) if self.scores else None
        return self.named(self._own[slot], unit=slot.printed.unit)

    def _in_turn(self, run: Sequence[Slot]) -> list[Named | None]:
        """Numbers in a row take the rivals before them in turn: "A and B get 1 and 2", "A beats B, 1 to 2"."""
        start, names = run[0].printed.start, self.index.names
        before = [one for one in self.parse.mentions if self.parse.masked.rfind(NUMBER, 0, start) < one.start < start]
        after = self.parse.within(run[-1].printed.end, self._own[run[-1]][1])
        sorts = {one: set(names.named(one.text)) for one in (*before, *after)}
        rivals = [one for one in sorts if any(sorts[one] & sorts[other] for other in sorts if other != one)]
        if len(run) < 2 or len(rivals) != len(run) or rivals[-1] in after:
            return []
        is_ordered = self.parse.sentence.is_ordered(*run[:2])
        if len(rivals) == 2 and rivals[0].is_baseline != rivals[1].is_baseline:
            # Wherever it is named, a baseline is X in "from X to Y", and Y in "X vs Y".
            rivals.sort(key=lambda one: one.is_baseline != is_ordered)
        elif is_ordered:
            return []
        last = max(one.end for one in rivals)
        if not is_ordered and re.fullmatch(r"['’]s\s", self.parse.masked[last:start]):
            return []
        span = self._own[run[0]][0], self._own[run[-1]][1]
        return [self.named(span, one.text, rivals, slot.printed.unit) for one, slot in zip(rivals, run, strict=False)]

    def _read_sides(self, first: Slot, second: Slot) -> None:
        """Two scores cannot be one figure. In "from X to Y" the subject is Y, and in "X vs Y" it is X."""
        sentence, (a, b) = self.parse.sentence, (self.figures.get(one) for one in (first, second))
        is_ordered = sentence.is_ordered(first, second)
        is_unnamed = not self.parse.within(*self._own[second]) or is_ordered
        is_same = a and b and a.figures[0].is_same(b.figures[0])
        if b and is_same and not is_unnamed:
            self.figures[first] = self.figures[second] = Named(b.figures, False)
        elif b and is_same:
            others = list(rivals_of(self.index, b.figures[0]))
            is_cause = re.search(rf"(?i){NAME}\s(?:{_MOVES}|takes)\s{NAME}", self.parse.masked[: first.printed.start])
            is_pair = len(others) == 1 and (
                is_ordered or re.search(r"(?i)vs|versus|against", sentence.before(second)[-10:])
            )
            self.figures[first] = self.figures[second] = Named(b.figures, b.is_sure and bool(is_pair and is_cause))
            other = first if is_ordered else second
            if not is_pair:
                del self.figures[other]
                self.scores.remove(other)
                return
            self.figures[other] = Named(others, self.figures[other].is_sure)
        if is_ordered and first in self.figures and second in self.figures:
            self.moved, self.pair, self.compares = (first, second), (self.figures[first], self.figures[second]), True

    def compared(self, start: int, end: int, unit: str | None = None) -> list[Pair]:
        """What a stretch compares: its subject against the baseline that is named, or else against each rival."""
        stop = self.parse.clause_end(end) or end
        own, baseline = self.parse.names(start, end), self.parse.names(start, stop, baseline=True)
        if self.pair and not (own or baseline) and (self.compares or not self.parse.within(0, stop)):
            return [self.pair]
        if not (b := self.named((start, end), unit=unit)):
            return []
        if self.pair and self.compares and not baseline and self.pair[1].figures[0].is_same(b.figures[0]):
            return [self.pair]
        earlier = self.parse.within(0, start, baseline=True)[-1:] if self.compares else []
        if baseline := baseline or "".join(one.text for one in earlier) or self.baseline:
            a = self.named((start, end), baseline, unit=unit, is_baseline=True)
            is_sure = bool(self.parse.within(0, stop, baseline=True))
            return (
                [(Named(a.figures, a.is_sure and is_sure), b)] if a and not a.figures[0].is_same(b.figures[0]) else []
            )
        is_saved = all(self.index.facts.sheet(fact).records.is_saved for fact in b.figures[0].facts)
        return [(Named([one], is_saved), b) for one in rivals_of(self.index, b.figures[0])]

    def _read_change(self, slot: Slot) -> None:
        text, masked, printed = self.parse.sentence.block.text, self.parse.masked, slot.printed
        start, end = self._own[slot]
        # What it is compared with stands after "than" or "against", which end a clause.
        following = re.compile(rf"(?i)\s?(?:than|against|vs\.?|versus)\s[^,;({NUMBER}]*").match(masked, end)
        end, last = following.end() if following else end, masked.rfind(NUMBER, 0, printed.start)
        start = start if last >= 0 else self.parse.sentence.start
        if (
            last >= 0
            and self.parse.within(start, printed.start)
            and not re.search(rf"(?i){any_of('baseline')}|{_MOVES}", text[start:end])
        ):
            return  # "A beats B by 1 and C by 2"
        pairs, words = self.compared(start, end, printed.unit), text[start:end]
        way = 1 if printed.sign else direction_of(words)[0] or direction_of(text[self.parse.sentence.start : end])[0]
        found = [self._changed(slot, words, way, a.figures[0], b.figures[0]) for a, b in pairs]
        if len(pairs) == 1 and found[0]:
            self.pair, self.compares = pairs[0], True
            # In "A (−3%) trails B (+5%)", each is against a third system.
            is_direct = len(re.findall(rf"{NAME}\s?\({NUMBER}+\)", masked)) < 2 or masked[printed.start - 1] != "("
            self.figures[slot] = Named(found[0], is_direct and all(one.is_sure for one in pairs[0]))
        else:
            self.candidates[slot] = [one[0] for one in found[:_MOST_CANDIDATES] if one]

    def _changed(self, slot: Slot, words: str, way: int, a: Figure, b: Figure) -> list[Figure]:
        direction = resolved(way, better_of(self.index.facts, b))
        in_percent = b.unit == PERCENT or (self.prints_percent and b.unit in (FRACTION, ""))
        operations = changes(slot, words, in_percent, direction < 0 if direction else b.value < a.value)
        return [one for name in operations if (one := combined(name, [a, b])) and slot.factors(one.unit)]

    def _companion(self, slot: Slot, kind: str, anchor: Named | None) -> Named | None:
        """A spread, an interval, a test or a count: of the score or the change before it, or of the comparison."""
        is_tally = kind in ("wins", "losses", "ties")
        if is_tally or (not anchor and kind in ("pvalue", "n")):
            pairs = self.compared(
                self.parse.sentence.start if is_tally and not self.compares else self._own[slot][0], self._own[slot][1]
            )
            sides = list(pairs[0]) if len(pairs) == 1 else []
            self.pair, self.compares = (pairs[0], True) if sides else (self.pair, self.compares)
        else:
            is_paired = anchor and self.pair and self.compares and (anchor.figures[0].operands or kind == "pvalue")
            sides = list(self.pair) if self.pair and is_paired else [anchor] if anchor else []
        figures, cues = [one.figures[0] for one in sides], {kind, *slot.cues & {"sd", "se", "ci"}}
        if kind in ("n", "sum") or (len(figures) == 1 and not is_tally):
            found = [
                one
                for side in figures[-1:]
                for *_, one in sorted(companions(self.index, side, frozenset(cues)), key=lambda one: -one[0])
            ]
            return Named(found, False) if found else None
        found = list(paired_figures(self.index.facts, figures[0], figures[1], kind)) if len(figures) == 2 else []
        is_plain = slot.printed.unit != PERCENT or self.prints_percent
        return Named(found, is_plain and all(one.is_sure for one in sides)) if found else None


# A sentence's sums on its own numbers: "41 of 80 (51%)", and "from 0.62 to 0.75 (+13 points)".

_TURNED = {"diff": "drop", "relative": "relativeDrop", "ratio": "speedup"}
_OF = re.compile(r"(?i)\s*(?:\w+\s)?(?:/|of|out of)\s*(?:the\s)?")
# Between a pair of numbers and what is said of them, if nothing else can be meant.
_TIED = re.compile(r"(?i)\s*(?:[a-z]+\s*)?[(=,:（]\s*(?:an?\s|by\s)?")
_NEAR, _FAR = 60, 5


def changes(slot: Slot, words: str, in_percent: bool, falls: bool) -> list[str]:
    """The operations that a change may be. Where scores are in percent, "4.7%" may be said of their difference."""
    if slot.printed.unit == TIMES:
        return ["speedup" if falls and abs(slot.printed.value) >= 1 else "ratio"]
    if slot.printed.unit != PERCENT or says("absolute", words):
        found = ["diff"]
    else:
        found = ["relative", *["diff"] * (in_percent and not says("relative", words))]
    return [_TURNED[one] if falls and not slot.printed.sign else one for one in found]


def summed(slot: Slot, sentence: Sentence, verdicts: Mapping[Slot, Verdict]) -> Verdict | None:
    """Only a number that the words tie to a pair can FAIL. One that stands near a pair can be confirmed by it."""
    text, printed = sentence.block.text, slot.printed
    others = [one for one in sentence.slots if one is not slot and one.labels[2] in ("", "n", "sum n")]
    found = []
    for first, second in pairwise(one for one in others if abs(one.printed.start - printed.start) < 3 * _NEAR):
        is_after = printed.start > second.printed.start
        gap = text[second.printed.end : printed.start] if is_after else text[printed.end : first.printed.start]
        pair = [verdicts[first], verdicts[second]]
        for candidates, is_pair in (*_share(slot, sentence, pair), *_change(slot, sentence, pair)):
            is_tied = is_pair and is_after and bool(_TIED.fullmatch(gap)) and _ends_its_clause(slot, sentence)
            if candidates and len(gap) < _NEAR and (is_tied or min(one.luck(slot) for one in candidates) < 0.25):
                is_sure = is_tied and candidates[0].figure.times_apart(slot) < _FAR
                found.append(judged(slot, [one.figure for one in candidates], is_sure))
    return next((one for status in (OK, FAIL) for one in found if one.status == status), None)


def _ends_its_clause(slot: Slot, sentence: Sentence) -> bool:
    return bool(re.match(r"\s*(?:[),.;）]|$)", sentence.after(slot)))


def _share(slot: Slot, sentence: Sentence, pair: Sequence[Verdict]) -> Iterator[tuple[list[Contender], bool]]:
    part, whole = (one.slot.printed for one in pair)
    if slot.printed.unit == PERCENT and not (slot.printed.sign or part.unit or whole.unit):
        small, large = sorted(pair, key=lambda one: one.slot.printed.value)
        is_of = bool(_OF.fullmatch(sentence.block.text, part.end, whole.start)) and part.value <= whole.value
        if (is_of or (part.is_whole and whole.is_whole)) and (
            found := derived_candidate(slot, "ratio", [large, small])
        ):
            yield [found], is_of


def _change(slot: Slot, sentence: Sentence, pair: Sequence[Verdict]) -> Iterator[tuple[list[Contender], bool]]:
    first, second = (one.slot for one in pair)
    one, other, words = first.printed, second.printed, " ".join(sentence.beside(slot, 3))
    is_marked = bool(slot.printed.sign) or slot.printed.unit in (POINTS, TIMES)
    is_alike = one.is_money == other.is_money and (
        one.unit == other.unit or other.start - one.end < 8 or bool(one.unit and other.unit)
    )
    is_change = is_marked or direction_of(words)[0] or says("change", words) or sentence.before(slot).endswith(" by ")
    if not (is_alike and is_change):
        return
    is_ordered = sentence.is_ordered(first, second)
    for a, b in [pair] if is_ordered else [pair[::-1], pair]:
        falls = b.slot.printed.value < a.slot.printed.value
        operations = changes(slot, words, True, falls)
        found = (derived_candidate(slot, operation, [a, b]) for operation in operations)
        # Authors write "+12%" for points as well, and that is for a claim to hold against them.
        yield (
            [
                own
                for own in found
                if own
                and (
                    own.figure.operation not in ("diff", "drop")
                    or slot.printed.unit != PERCENT
                    or other.unit == PERCENT
                )
            ],
            is_ordered and (is_marked if slot.printed.unit != PERCENT else other.unit != PERCENT and other.value > 1),
        )
