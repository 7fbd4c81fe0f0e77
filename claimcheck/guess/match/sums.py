"""A sentence's sums on its own numbers: "41 of 80 (51%)", and "from 0.62 to 0.75 (+13 points)"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from claimcheck.core.check import FAIL, OK
from claimcheck.core.units import PERCENT, POINTS, TIMES
from claimcheck.guess.match.decision import Contender, Verdict, derived_candidate, judged
from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.wording import direction_of, says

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
