"""The candidates of a number that compares two others: a gain, a ratio, an interval, a p-value or a count of wins."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from attrs import frozen

from claimcheck.core.units import PERCENT, POINTS, TIMES
from claimcheck.guess.facts.summaries import FRACTION
from claimcheck.guess.match.decision import Candidate, Verdict, derived_candidate
from claimcheck.guess.match.features import WEIGHTS
from claimcheck.guess.match.figures import Figure, combined
from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.wording import each, says

Operand = Verdict | Figure


@frozen
class Manner:
    """What a number's sign, unit and nearest words say of it."""

    # The odds that it is a change and no score, as a logarithm.
    change: float
    # Which way its words say that b lies from a, as `direction_of` gives it; 0 if only its size is given.
    direction: int
    absolute: bool = False
    relative: bool = False


def direction_of(text: str, comparing: bool) -> tuple[int, str]:
    """What the last word of direction in a text says, and that word: up or down (±1), or better or worse (±2)."""
    kinds = {"rise": 1, "fall": -1, "good": 2, "bad": -2, "ahead": 2, "behind": -2}
    found = [(one.start(), way, one[0]) for kind, way in kinds.items() for one in each(kind, text)]
    # Between two scores, only a word that compares gives their order.
    found = [
        one
        for one in found
        if not comparing
        or re.match(r"(?i)\w+er\b|above|below|less|more", one[2])
        or says("ahead", one[2])
        or says("behind", one[2])
        or len(text.split()) == 1
    ]
    # In "drops more", it is the verb that gives the direction.
    found = [one for one in found if one[2].lower() not in ("more", "less")] or found
    at, way, word = max(found, default=(0, 0, ""))
    is_passive = re.match(r"\w+(?:ed|en) by\s[^\W\d]", text[at:]) and (says("ahead", word) or says("behind", word))
    return -way if is_passive else way, word


def resolved(direction: int, better: int) -> int:
    """Up or down, given which is better; 0 if that takes knowing which is, and it is not known."""
    return direction // 2 * better if abs(direction) == 2 else direction


def is_ordered(sentence: Sentence, first: Slot, second: Slot) -> bool:
    """Whether two numbers are "from X to Y" or "X → Y"."""
    between = sentence.block.text[first.printed.end : second.printed.start]
    is_from = re.search(r"(?i)(?:\bfrom|从)\W*$", sentence.before(first)) and re.fullmatch(
        r"[^,;]{0,30}?(?:\bto\b|到|至)\W*", between
    )
    return first.printed.start < second.printed.start and bool(
        is_from or re.fullmatch(r"[^,;]{0,30}?(?:→|->)[^,;]{0,20}", between)
    )


def are_opposed(sentence: Sentence, one: Slot, other: Slot) -> bool:
    first, second = sorted((one, other), key=lambda slot: slot.printed.start)
    between = sentence.block.text[first.printed.end : second.printed.start]
    is_versus = re.fullmatch(r"(?i)[^,;\d]{0,20}?\b(?:vs|versus|against|to)\b\W*|\W*(?:up|down) from\W*", between)
    return first.printed.unit in (None, second.printed.unit) and bool(is_versus or is_ordered(sentence, first, second))


def manner_of(slot: Slot, sentence: Sentence | None) -> Manner:
    printed = slot.printed
    if sentence is None:
        near = whole = " ".join(slot.labels)
    else:
        before, after = sentence.beside(slot, 2)
        is_score = re.search(r"(?i)\b(?:from|to|at)\W*$", sentence.before(slot)) or slot.labels[2]
        near, whole = "" if is_score else f"{before} {after}", f"{sentence.before(slot)} {after}"
    is_marked = bool(printed.sign) or printed.unit in (POINTS, TIMES)
    is_cued = any(says(kind, near) for kind in ("rise", "fall", "good", "bad", "change", "ahead", "behind"))
    is_cued = is_cued or bool(near and re.search(r"(?i)\b(?:gap|difference)\b\D*\bbetween\b", whole))
    change = WEIGHTS.marked_change if is_marked else WEIGHTS.cued_change if is_cued else WEIGHTS.uncued_change
    direction = 1 if printed.sign else direction_of(whole, comparing=False)[0]
    return Manner(change, direction, bool(says("absolute", near)), bool(says("relative", near)))


def _operations(slot: Slot, manner: Manner, in_percent: bool) -> list[str]:
    """`in_percent`: the scores are printed as percentages, so that "4.7%" may be said of their difference."""
    unit = slot.printed.unit
    if unit == TIMES:
        return ["ratio"]
    if unit != PERCENT or manner.absolute:
        return ["diff"]
    return ["relative", *["diff"] * (in_percent and not manner.relative)]


def _candidate(slot: Slot, operation: str, a: Operand, b: Operand) -> Candidate | None:
    if isinstance(a, Verdict) and isinstance(b, Verdict):
        return derived_candidate(slot, operation, [a, b])
    assert isinstance(a, Figure) and isinstance(b, Figure)
    figure = combined(operation, [a, b])
    return Candidate(figure, 1, figure.fits(slot)) if figure and slot.factors(figure.unit) else None


def _value(one: Operand) -> float:
    return one.slot.printed.value if isinstance(one, Verdict) else one.value


def changes_between(
    slot: Slot, manner: Manner, a: Operand, b: Operand, better: int, prints_percent: bool
) -> Iterator[tuple[float, Candidate]]:
    """What the slot may say of b against a, each with the logarithm of its share."""
    in_percent = (
        b.slot.printed.unit == PERCENT
        if isinstance(b, Verdict)
        else prints_percent and b.unit in (FRACTION, PERCENT, "")
    )
    operations, direction = _operations(slot, manner, in_percent), resolved(manner.direction, better)
    is_small = slot.printed.unit == TIMES and abs(slot.printed.value) < 1
    falls = direction < 0 if direction else _value(b) < _value(a)
    for operation in operations:
        turned = {"diff": "drop", "relative": "relativeDrop", "ratio": "speedup"}[operation]
        if found := _candidate(slot, turned if falls and not is_small else operation, a, b):
            yield -math.log(len(operations)), found


def pairs_beside(slot: Slot, sentence: Sentence, others: Sequence[Verdict]) -> Iterator[tuple[float, Verdict, Verdict]]:
    """Pairs of the scores that are printed near a change, as (odds, a, b)."""
    text = sentence.block.text
    nearest = sorted(others, key=lambda one: abs(one.slot.printed.start - slot.printed.start))[:6]
    ordered = sorted(nearest, key=lambda one: one.slot.printed.start)
    for first, second in pairwise(ordered):
        one, other = first.slot.printed, second.slot.printed
        between = text[one.end : other.start]
        if (bool(one.unit) != bool(other.unit) and len(between) > 6) or one.is_money != other.is_money:
            continue
        if one.unit == other.unit and not 0.02 < one.step / other.step < 50:
            continue
        distance = min(abs(slot.printed.start - other.end), abs(one.start - slot.printed.end))
        odds = WEIGHTS.pair_beside - math.log1p(distance / 30)
        if is_ordered(sentence, first.slot, second.slot):
            yield odds + WEIGHTS.ordered_pair, first, second
        else:
            odds -= math.log1p(len(between) / 15)
            yield from ((odds, second, first), (odds - 0.5, first, second))


def share_beside(slot: Slot, sentence: Sentence, others: Sequence[Verdict]) -> Iterator[tuple[float, Candidate]]:
    """ "41 of 80" for the percentage next to it."""
    text = sentence.block.text
    for part, whole in pairwise(others) if slot.printed.unit == PERCENT and not slot.printed.sign else ():
        one, other = part.slot.printed, whole.slot.printed
        gap = (
            text[other.end : slot.printed.start]
            if slot.printed.start > other.end
            else text[slot.printed.end : one.start]
        )
        if one.unit or other.unit or len(gap) > 40 or re.search(r"\d", gap):
            continue
        is_of = re.fullmatch(r"(?i)\s*(?:\w+\s)?(?:/|of|out of)\s*(?:the\s)?", text[one.end : other.start])
        small, large = (part, whole) if one.value <= other.value else (whole, part)
        if found := derived_candidate(slot, "ratio", [large, small]):
            is_adjacent = is_of and re.fullmatch(r"\s*(?:\w+\s*)?[(=,]\s*", gap)
            yield WEIGHTS.share_beside if is_adjacent else WEIGHTS.pair_beside - 3, found
