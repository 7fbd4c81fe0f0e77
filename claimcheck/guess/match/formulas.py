"""The arithmetic by which one line of a table may follow from others."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, permutations
from typing import NamedTuple

from claimcheck.core.metrics import usual_direction
from claimcheck.core.units import PERCENT, TIMES
from claimcheck.guess.facts.words import telling_words
from claimcheck.guess.match.figures import OPERATIONS
from claimcheck.guess.match.slots import Slot

# A line's place and which number of its cells it is; and its slots by where they cross it.
Key = tuple[int, int]
Line = Mapping[int, Slot]
# For each slot of a line, the slots that it is computed from.
Operands = dict[Slot, Sequence[Slot]]
_MOST_BASELINES, _LONGEST_BLOCK, _SCREENED = 12, 8, 6


class LineFormula(NamedTuple):
    operation: str
    operands: Operands
    # Whether it is what a reader would try first: the two lines before, the first row as the baseline, or all lines.
    is_usual: bool = False


def crossing(line: Line, *others: Line) -> Operands:
    return {slot: [one[at] for one in others] for at, slot in line.items() if all(at in one for one in others)}


def _changes(line: Line, cues: frozenset[str], scores: Line) -> list[str]:
    """The operations that a line's unit and label allow. "4.7%" may be a difference only of percentages."""
    units = {one.printed.unit for one in line.values()}
    if units == {TIMES}:
        return ["ratio"]
    if PERCENT not in units:
        return ["diff", "ratio", "relative", "relativeDrop", "share"]
    if "absolute" in cues:
        return ["diff"]
    in_percent = any(one.printed.unit == PERCENT or abs(one.printed.value) > 1 for one in scores.values())
    return ["relative", "relativeDrop", "ratio", "share", *["diff"] * (in_percent and "relative" not in cues)]


def formulas_for(
    key: Key, line: Line, others: Mapping[Key, Line], cues: frozenset[str], cued: set[str]
) -> Iterator[LineFormula]:
    scores = [
        at for at, own in others.items() if at < key and not at[1] and not any(one.printed.sign for one in own.values())
    ]
    is_unsigned = not any(one.printed.sign for one in line.values())
    for first, second in permutations(others, 2):
        for rank, operation in enumerate(_changes(line, cues, others[first])):
            # Without a cue, a line follows only from those before it: else a gain would explain its own baseline.
            if (operation in cued or max(first, second) < key) and (
                operands := crossing(line, others[first], others[second])
            ):
                is_usual = (
                    sorted([first, second]) == scores[-2:]
                    and (_rises(operands) if is_unsigned and operation == "diff" else first < second or is_unsigned)
                    and (not rank or operation == "diff")
                    and _are_alike(operands)
                )
                yield LineFormula(operation, operands, is_usual)
    for at, other in others.items():
        for rank, operation in enumerate(_changes(line, cues, other)):
            if operation == "share":
                yield from _shares(line, other)
            elif operation in cued:
                is_usual = at in (scores[:1] + scores[-1:]) and (not rank or operation == "diff")
                for operands, is_first in _against_baselines(line, other, _MOST_BASELINES):
                    yield LineFormula(operation, operands, is_usual and is_first)
                    yield LineFormula(operation, {slot: pair[::-1] for slot, pair in operands.items()})
    yield from _totals(key, line, others, cued)


def _rises(operands: Operands) -> bool:
    """A gap without a sign is the larger less the smaller."""
    return sum(b.printed.value - a.printed.value for a, b in operands.values()) >= 0


def _are_alike(operands: Operands) -> bool:
    """Whether two lines may be one metric of two systems: not if their labels are two metrics."""
    pairs = next(iter(operands.values()))
    return not any(
        a != b and usual_direction(a) and usual_direction(b)
        for a, b in zip(*(one.labels[:2] for one in pairs), strict=True)
    )


def _totals(key: Key, line: Line, others: Mapping[Key, Line], cued: set[str]) -> Iterator[LineFormula]:
    main = [at for at in others if at[1] == key[1]]
    for operation in ("sum", "mean"):
        for side in ([at for at in main if at < key], [at for at in main if at > key] * (operation in cued)):
            for start, end in combinations(range(len(side) + 1), 2):
                run = [others[at] for at in side[start:end]]
                parts = ((slot, [one[at] for one in run if at in one]) for at, slot in line.items())
                if operands := {slot: own for slot, own in parts if len(own) > 1}:
                    yield LineFormula(operation, dict(operands), end - start == len(side) and side[0] < key)


def _shares(line: Line, other: Line) -> Iterator[LineFormula]:
    """A cell of another line against that line's total, with its last cell or without."""
    places = sorted(other)
    for parts in (places, places[:-1]):
        if own := {line[at]: [other[at], *(other[one] for one in parts if one != at)] for at in parts if at in line}:
            yield LineFormula("share", dict(own))


def _against_baselines(line: Line, other: Line, most: int) -> Iterator[tuple[Operands, bool]]:
    """Each cell of another line after a baseline in it, and whether that is the one to expect.

    That is the row that the label names, or the one that this line leaves empty, or else the first.
    """
    places, said = (
        sorted(other),
        frozenset.intersection(*(telling_words(" ".join(one.labels[:2])) for one in line.values())),
    )
    named = [
        at
        for at in places
        if any(
            (own := telling_words(label)) and own <= said
            for label in set(other[at].labels[:2]) - set.intersection(*({*one.labels[:2]} for one in other.values()))
        )
    ]
    named = [at for at in named if at not in line or len(line) > 1]
    expected = next(iter(named or [at for at in places if at not in line or not line[at].printed.value] or places))
    baselines = [dict.fromkeys(places, one) for one in dict.fromkeys([expected, *places[: most - 1]])]
    baselines.append(dict(zip(places[1:], places, strict=False)))
    for size in range(2, min(_LONGEST_BLOCK, len(places) // 2) + 1):
        baselines.append({at: places[index // size * size] for index, at in enumerate(places)})
    for index, baseline in enumerate(baselines):
        if pairs := {line[at]: [other[base], other[at]] for at, base in baseline.items() if at in line}:
            yield dict(pairs), not index


def comparisons(line: Line, scores: Sequence[Line]) -> list[Operands]:
    """The pairs of scores that a line of tests may be about."""
    across = [crossing(line, *pair) for pair in permutations(scores, 2)]
    return across + [operands for own in scores for operands, _ in _against_baselines(line, own, 2)]


def may_hold(formula: LineFormula) -> bool:
    """A quick look at the printed numbers, since most formulas are far off."""
    tried = list(islice(formula.operands.items(), _SCREENED))
    misses = (slot for slot, operands in tried if not _is_near(slot, formula.operation, operands))
    return next(islice(misses, len(tried) // 2, None), None) is None


def _is_near(slot: Slot, operation: str, operands: Sequence[Slot]) -> bool:
    try:
        value = OPERATIONS[operation].compute(*[one.printed.value for one in operands])
    except ZeroDivisionError:
        return False
    printed = slot.printed.value
    reach = slot.reach + 0.05 * abs(printed) + 2 * operands[0].reach * (operation == "diff")
    if min(abs(value - printed), abs(value * 100 - printed), abs(value / 100 - printed)) <= reach:
        return True
    return len({one.printed.unit for one in operands} - {None, PERCENT}) > 1
