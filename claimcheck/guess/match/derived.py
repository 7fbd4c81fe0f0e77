"""Rows and columns that follow from others of their table: changes, totals, counts, spreads and paired tests."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

import numpy as np
from attrs import evolve

from claimcheck.claims.results import CONSISTENT
from claimcheck.core.check import FAIL, OK
from claimcheck.core.estimates import holm
from claimcheck.core.units import PERCENT, POINTS, TIMES, usual_direction
from claimcheck.guess.facts.words import FILLER, telling_words
from claimcheck.guess.match.companions import ASKED_BY, CORRECTED, MEANT_BY, companions, paired_figures
from claimcheck.guess.match.decision import NO_DATA, Contender, Verdict, decide, derived_candidate, disputed
from claimcheck.guess.match.features import THRESHOLDS, WEIGHTS
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.odds import FactIndex
from claimcheck.guess.match.slots import OPERATIONS, Figure, Slot
from claimcheck.guess.match.vocabulary import says

# The arithmetic by which one line of a table may follow from others.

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


def _formulas_for(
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


def _may_hold(formula: LineFormula) -> bool:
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


# Rows and columns that follow from others of their table: changes, totals, counts, spreads and paired tests.

_MOST_LINES, _LAST_ROWS = 14, 3
_CUES = {cue for one in OPERATIONS.values() for cue in one.cues.split()} | ASKED_BY.keys() | MEANT_BY.keys()
_VAGUE = {"percent", "rate", "per", "x"}
# One way in which a line may follow: its odds before any value is looked at, and each slot's candidate.
Way = tuple[float, dict[Slot, Contender]]


def derive(index: FactIndex, table: SlotTable, verdicts: dict[Slot, Verdict]) -> None:
    """Settles the cells that the files left open, where their line follows from others."""
    # Totals and changes are labelled, or stand at a table's foot.
    rows = table.lines(is_row=True)
    rows_tried = {*sorted({row for row, _ in rows})[-_LAST_ROWS:], *_labelled(rows)}
    for is_row in (False, True):
        lines = dict(sorted(table.lines(is_row).items()))
        # Intervals and tests come last, since they are of a change that must be settled first.
        for key, line in sorted(
            lines.items(), key=lambda one: bool(_cues(one[1]) & (ASKED_BY.keys() | MEANT_BY.keys()))
        ):
            left, cues = sum(not _is_confirmed(verdicts[slot]) for slot in line.values()), _cues(line)
            # A line that is mostly the files' follows from no others, unless its label says so.
            if not left or (2 * left <= len(line) and not cues & _CUES) or (is_row and key[0] not in rows_tried):
                continue
            nearest = sorted((one for one in lines if one != key), key=lambda one: abs(one[0] - key[0]))[:_MOST_LINES]
            others = {one: lines[one] for one in sorted(nearest)}
            ways = [*_arithmetic(key, line, others, cues, verdicts), *_tests(index, line, others, cues, verdicts)]
            ways += _companions(index, key, line, others, cues, verdicts)
            for slot, verdict in _decided(line, ways, bool(cues & _CUES - _VAGUE)).items():
                old = verdicts[slot]
                is_explained = not _is_confirmed(old) and verdict.status == OK and bool(cues & _CUES)
                says_more = verdict.status in (OK, FAIL) or verdict.is_disputed or old.status == NO_DATA
                if is_explained or (old.status not in (OK, FAIL) and says_more):
                    verdicts[slot] = verdict


def _labelled(rows: Mapping[Key, Line]) -> list[int]:
    own = (row for (row, _), line in rows.items() if _cues(line) & _CUES)
    return list(own)[-_MOST_LINES:]


def _is_confirmed(verdict: Verdict) -> bool:
    return verdict.status == OK and verdict.figure is not None and verdict.figure.basis != CONSISTENT


def _cues(line: Line) -> frozenset[str]:
    """The words that all of a line's slots have, and those that their signs and units stand for."""
    slots = list(line.values())
    cues, units = frozenset.intersection(*(one.cues for one in slots)), {one.printed.unit for one in slots}
    implied = {
        "delta": 2 * sum(bool(one.printed.sign) for one in slots) >= len(slots) or POINTS in units,
        "x": TIMES in units,
        "pvalue": "p" in cues,
        "percent": PERCENT in units and any(one.labels[2] for one in slots),
    } | {
        kind: all(says(kind, " ".join(one.labels[:2])) for one in slots)
        for kind in ("wins", "losses", "ties", "absolute")
    }
    if all(re.search(r"\bn\s*=\s*\d", " ".join(one.labels[:2])) for one in slots):
        cues -= {"n"}
    # "Total" adds up other lines; "Total chunks in the full set" is a name.
    if len(cues - FILLER - _CUES) > 2:
        cues -= {"sum", "all", "mean"}
    return cues | {cue for cue, holds in implied.items() if holds}


def _arithmetic(
    key: Key, line: Line, others: Mapping[Key, Line], cues: frozenset[str], verdicts: Mapping[Slot, Verdict]
) -> Iterator[Way]:
    if cues & {"low", "high", "sd", "spread", "pvalue"}:
        return
    cued = {name for name, one in OPERATIONS.items() if cues & set(one.cues.split())}
    formulas = list(_formulas_for(key, line, others, cues, cued))
    kinds = Counter((one.operation, one.is_usual) for one in formulas)
    is_total = "sum" in cues and all(
        one.printed.unit != PERCENT and abs(one.printed.value) > 1 for one in line.values()
    )
    for formula in formulas:
        name, is_usual = formula.operation, formula.is_usual and formula.operation in cued
        if not is_usual and not _may_hold(formula):
            continue
        prior = WEIGHTS.usual_formula if is_usual else WEIGHTS.cued_formula if name in cued else WEIGHTS.uncued_formula
        prior = WEIGHTS.total if is_usual and is_total and name == "sum" else prior
        found = {
            slot: derived_candidate(slot, name, [verdicts[one] for one in own])
            for slot, own in formula.operands.items()
        }
        yield prior - math.log(kinds[name, formula.is_usual]), {slot: one for slot, one in found.items() if one}


def _tests(
    index: FactIndex, line: Line, others: Mapping[Key, Line], cues: frozenset[str], verdicts: Mapping[Slot, Verdict]
) -> Iterator[Way]:
    """A p-value, an interval or the wins of the change in its row, or else of two of the table's means."""
    if not (asked := sorted(cues & ASKED_BY.keys())):
        return
    figures = {slot: verdicts[slot].figure for own in others.values() for slot in own.values()}
    changes = (
        {slot: one.operands for slot, (other,) in crossing(line, own).items() if (one := figures[other])}
        for own in others.values()
    )
    pairings: Sequence[Mapping[Slot, Sequence[Figure | None]]] = [
        own for own in changes if own and all(len(one) == 2 for one in own.values())
    ][:1]
    if not pairings:
        bound = [
            own
            for own in others.values()
            if any((one := figures[slot]) and one.fact is not None for slot in own.values())
        ]
        pairings = [
            {slot: [figures[one] for one in pair] for slot, pair in own.items()} for own in comparisons(line, bound[:4])
        ]
    for cue, pairing in product(asked, pairings):
        kinds: dict[tuple[str | None, ...], dict[Slot, Figure]] = defaultdict(dict)
        for slot, (a, b) in pairing.items():
            for figure in paired_figures(index.facts, a, b, cue) if a and b and a.fact != b.fact else ():
                kinds[figure.operation, figure.method][slot] = figure
        for kind, own in list(kinds.items()) if cue == "pvalue" and len(pairing) > 1 else ():
            corrected = (*kind, CORRECTED)
            kinds[corrected] = _corrected(index, own)
        for kind, own in kinds.items():
            unusual = (kind[1] != "normal") + (
                (CORRECTED in kind) != bool(cues & {"holm", "corrected", "adjusted"}) and cue == "pvalue"
            )
            prior = WEIGHTS.total - math.log(len(pairings)) - WEIGHTS.other_method * unusual
            yield prior, {slot: Contender(one, 1, one.fits(slot)) for slot, one in own.items()}


def _corrected(index: FactIndex, tests: Mapping[Slot, Figure]) -> dict[Slot, Figure]:
    """Holm's correction over the tests of each metric, as `diff` makes it."""
    families: dict[int, list[Slot]] = defaultdict(list)
    for slot, one in tests.items():
        families[int(index.facts.measure[one.facts[0]])].append(slot)
    return {
        slot: evolve(tests[slot], value=p, note=CORRECTED)
        for family in families.values()
        for slot, p in holm({one: tests[one].value for one in family}).items()
    }


def _companions(
    index: FactIndex,
    key: Key,
    line: Line,
    others: Mapping[Key, Line],
    cues: frozenset[str],
    verdicts: Mapping[Slot, Verdict],
) -> Iterator[Way]:
    """A count or a spread of the score in its own cell, or else of one in its row."""
    scores = (
        {at: own for at, own in others.items() if not _cues(own) & MEANT_BY.keys()} if cues & MEANT_BY.keys() else {}
    )
    nearest = [at for at in scores if at[0] == key[0]] or sorted(scores, key=lambda at: abs(at[0] - key[0] + 0.1))[:3]
    for rank, at in enumerate(nearest):
        ways: dict[str, Way] = {}
        for slot, (other,) in crossing(line, scores[at]).items():
            for odds, kind, figure in companions(index, score, cues) if (score := verdicts[other].figure) else ():
                prior = (WEIGHTS.total if at[0] == key[0] else WEIGHTS.cued_formula - rank) + odds
                ways.setdefault(kind, (prior, {}))[1][slot] = Contender(figure, 1, figure.fits(slot))
        yield from ways.values()


def _decided(line: Line, ways: Sequence[Way], is_cued: bool) -> dict[Slot, Verdict]:
    if not ways:
        return {}
    slots = list(line.values())
    support = np.zeros((len(ways), len(slots)))
    # Where a line's values lie close together, a formula that gives one of them nearly gives all.
    width = np.ptp([one.printed.value for one in slots]) if len(slots) > 2 else math.inf
    for row, (_, own) in enumerate(ways):
        seen = set()
        for at, slot in enumerate(slots):
            if (one := own.get(slot)) and not (one.fits and slot.printed.value in seen):
                luck = max(one.luck(slot), 4 * slot.reach / (width + 8 * slot.reach))
                support[row, at] = -math.log(luck) if one.fits else math.log(THRESHOLDS.wrong)
            seen.add(slot.printed.value)
    evidence, found = np.array([prior for prior, _ in ways]) + support.sum(axis=1), {}
    for at, slot in enumerate(slots):
        logits = evidence - support[:, at]
        weights = np.exp(logits - np.logaddexp.reduce([0, *logits]))
        shared = ((own.get(slot), weight) for (_, own), weight in zip(ways, weights, strict=True))
        found[slot] = decide(
            slot, [Contender(one.figure, weight, one.fits) for one, weight in shared if one], slot.luck
        )
    fine = [(slot, one.figure) for slot, one in found.items() if one.status == OK and one.figure]
    held = sum(Contender(figure, 1, True).luck(slot) < 0.4 for slot, figure in fine)
    if not (is_cued or held):
        return {}
    wrong = {slot: one for slot, one in found.items() if one.status == FAIL}
    for slot, verdict in wrong.items():
        # "Average" and "rate" are also the names of metrics, so such a line must mostly hold.
        least = 2 * len(wrong) if _is_pooling(verdict) else 1
        if _is_far(verdict) and not held:
            found[slot] = Verdict(slot, NO_DATA)
        elif not is_cued or (held < least and len(slots) > 1):
            found[slot] = disputed(slot, [verdict.figure], "its line may follow from others, and it does not")
    return found if is_cued else {slot: one for slot, one in found.items() if one.status == OK or one.is_disputed}


def _is_pooling(verdict: Verdict) -> bool:
    return bool(verdict.figure and verdict.figure.operation in ("mean", "ratio", "share"))


def _is_far(verdict: Verdict) -> bool:
    figure = verdict.figure
    return bool(figure and figure.times_apart(verdict.slot) > (1.3 if figure.operation in ("sum", "mean", None) else 5))
