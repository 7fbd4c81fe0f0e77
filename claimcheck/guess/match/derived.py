"""Rows and columns whose labels say that they follow from others: changes, totals, counts, spreads and paired tests."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, product

from attrs import evolve

from claimcheck.claims.results import CONSISTENT, OK
from claimcheck.core.estimates import holm
from claimcheck.core.units import PERCENT, POINTS, TIMES, is_physical
from claimcheck.guess.facts.names import FILLER, metrics_in, telling_words
from claimcheck.guess.match.figures import MEANT_BY, OPERATIONS, SCALES, Figure, meant_by, statistic, worked_out
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.verdicts import Verdict, doubtful, judged
from claimcheck.guess.match.vocabulary import any_of, direction_of, says

CORRECTED = "with Holm's correction"
# For each cue of a label, the operations that it may mean, the likeliest first.
_CUED: dict[str, Sequence[str]] = {
    **dict.fromkeys(("delta", "gain", "improvement", "lift", "vs"), ("diff", "relative", "ratio")),
    **dict.fromkeys(("reduction", "saving", "saved", "drop"), ("drop", "relativeDrop")),
    **dict.fromkeys(("ratio", "speedup", "per", "rate", "share", "percent"), ("ratio",)),
    **{"relative": ("relative", "ratio"), "sum": ("total",), "mean": ("mean",), "all": ("mean", "total")},
    "absolute": ("diff",),
}
# These are in the names of metrics too.
_VAGUE = {"percent", "rate", "per"}
_ABSOLUTE, _RELATIVE = ("diff", "drop"), ("relative", "relativeDrop", "ratio")
_MOST_LINES, _MOST_BASELINES, _SCREENED = 8, 8, 4
# A line's slots by where they cross it; for each of its slots, those that it follows from; and what that gives.
Line = dict[int, Slot]
Operands = Mapping[Slot, Sequence[Slot]]
Way = dict[Slot, Figure]
Known = Mapping[Slot, Verdict]


def derive(table: SlotTable, verdicts: dict[Slot, Verdict]) -> None:
    """Settles the cells that the files left open."""
    for lines in (table.lines(is_row=False), table.lines(is_row=True)):
        cues = {key: _cues(lines[key]) for key in sorted(lines)}
        # Intervals and tests come last, since they are of a change that must be settled first.
        for key in sorted(filter(cues.get, cues), key=lambda key: bool(cues[key] & MEANT_BY.keys())):
            if all(verdicts[slot].status == OK and verdicts[slot].fact for slot in lines[key].values()):
                continue
            # The numbers of its own cell come first, then the lines before it, the nearest first.
            order = sorted(cues.keys() - {key}, key=lambda other: (other[0] > key[0], abs(other[0] - key[0]), other[1]))
            scores = [lines[other] for other in order if not cues[other] & {"delta", "low", "high", "pvalue"}]
            parts = [lines[other] for other in order if other[1] == key[1] and other < key]
            ways = list(_arithmetic(lines[key], cues[key], scores[:_MOST_LINES], parts, verdicts))
            named = {word for line in scores for slot in line.values() for word in slot.cues} - FILLER - cues[key]
            ways = [{slot: own for slot, own in way.items() if _is_as_said(slot, own, named)} for way in ways]
            ways += _statistics(lines[key], cues[key], [lines[other] for other in order[:_MOST_LINES]], verdicts)
            for new in _decided(lines[key], ways, is_vague=cues[key] <= _VAGUE):
                old = verdicts[new.slot]
                is_confirmed = old.status == OK and old.figure and old.figure.basis != CONSISTENT
                verdicts[new.slot] = new if not old.is_settled or (new.status == OK and not is_confirmed) else old


def _cues(line: Line) -> set[str]:
    """The known words that all of a line's slots have, and those that their signs and units stand for."""
    slots, labels = list(line.values()), [" ".join(slot.labels) for slot in line.values()]
    words, units = set(frozenset.intersection(*(slot.cues for slot in slots))), [slot.printed.unit for slot in slots]
    implied = {kind: all(says(kind, text) for text in labels) for kind in ("wins", "losses", "ties")}
    implied["delta"] = 2 * sum(bool(slot.printed.sign) for slot in slots) >= len(slots) or POINTS in units
    implied |= {"ratio": 2 * units.count(TIMES) >= len(units), "pvalue": "p" in words, "percent": {*units} == {PERCENT}}
    # "Total" adds up other lines; "Total chunks in the full set" is a name, and "(n=32)" a remark.
    words -= {"sum", "all", "mean"} if len(words - FILLER - _CUED.keys()) > 2 else set()
    words -= {"n"} if all(re.search(r"\bn\s*=\s*\d", text) for text in labels) else set()
    found = words & {*_CUED, *MEANT_BY} | {cue for cue, holds in implied.items() if holds}
    goes_both_ways = {direction_of(slot.mark, 1)[0] for slot in slots if slot.mark and not slot.printed.sign} >= {1, -1}
    return set() if goes_both_ways else found - _VAGUE or found


def _crossing(line: Line, *others: Line) -> Operands:
    return {slot: [other[at] for other in others] for at, slot in line.items() if all(at in other for other in others)}


def _pairs(line: Line, others: Sequence[Line]) -> Iterator[Operands]:
    """The two scores that each cell may compare: those of two other lines, or a baseline and another in one line."""
    for later, earlier in sorted(combinations(range(len(others)), 2), key=max):
        yield from (_crossing(line, others[a], others[b]) for a, b in ((earlier, later), (later, earlier)))
    for other in others:
        # A baseline's own row is mostly left empty, or has a change of 0 or a ratio of 1.
        baselines = sorted(other, key=lambda at: at in line and line[at].printed.value not in (0, 1))
        for base, turn in product(baselines[:_MOST_BASELINES], (1, -1)):
            yield {slot: [other[base], other[at]][::turn] for at, slot in line.items() if at in other}


def _runs(line: Line, before: Sequence[Line]) -> Iterator[Operands]:
    """What a total may be of: all the lines before it, or only the nearest."""
    for size in range(len(before), max(1, len(before) - _MOST_LINES), -1):
        parts = {slot: [part[at] for part in before[:size][::-1] if at in part] for at, slot in line.items()}
        yield {slot: own for slot, own in parts.items() if len(own) > 1}


def _arithmetic(line: Line, cues: set[str], scores: list[Line], before: list[Line], verdicts: Known) -> Iterator[Way]:
    units = {slot.printed.unit for slot in line.values()}
    allowed = _ABSOLUTE if "absolute" in cues or POINTS in units else _RELATIVE if "relative" in cues else OPERATIONS
    names = dict.fromkeys(name for cue, own in _CUED.items() if cue in cues for name in own if name in allowed)
    for name in sorted(names, key=lambda name: units == {PERCENT} and name in _ABSOLUTE):
        choices = _runs(line, before) if name in ("total", "mean") else _pairs(line, scores)
        for at, operands in enumerate(filter(None, choices)):
            near = [_is_near(slot, name, own) for slot, own in islice(operands.items(), _SCREENED)]
            is_near = not at or 2 * sum(near) >= len(near)
            tried = ((slot, [verdicts[other].operand for other in own]) for slot, own in operands.items() if is_near)
            yield {slot: one for slot, own in tried for one in worked_out(slot, [name], own) if _may_be(slot, one)}


def _is_near(slot: Slot, name: str, operands: Sequence[Slot]) -> bool:
    """A quick look at the printed numbers, since most formulas are far off."""
    value: float = OPERATIONS[name].compute(*(operand.printed.value or 1e-12 for operand in operands))
    reach = slot.reach + 0.05 * abs(slot.printed.value) + 2 * operands[0].reach * (name in _ABSOLUTE)
    return min(abs(value * scale - slot.printed.value) for scale in SCALES) <= reach


def _may_be(slot: Slot, figure: Figure) -> bool:
    """ "4.7%" may be a difference only of percentages, and neither a time nor "+4.7%" is a quotient."""
    if figure.operation in _ABSOLUTE:
        return slot.printed.unit != PERCENT or figure.operands[0].unit == PERCENT or abs(figure.operands[0].value) > 1
    is_change = figure.operation == "ratio" and slot.printed.sign and slot.printed.unit == PERCENT
    return figure.operation in ("total", "mean") or not (is_change or is_physical(slot.printed.unit))


def _is_as_said(slot: Slot, figure: Figure, named: set[str]) -> bool:
    """Whether a change is of the lines that its labels name, and starts from the one that follows "vs"."""
    if figure.operation in ("total", "mean") or len(sides := [own.cues for own in figure.sources]) != 2:
        return True
    _, *against = re.split(f"(?i){any_of('baseline')}", max(slot.labels, key=lambda one: bool(says("baseline", one))))
    first, second = (telling_words(" ".join(against[-1:])) & named <= own for own in sides)
    # A ratio may be turned either way, unless it is a speed-up: that of a time has its baseline on top.
    way = 1 if figure.operation != "ratio" else figure.better * ("speedup" in slot.cues)
    # A signed change starts from another row than its own, though a fall of what should be low may be given as a gain.
    rows = [own.labels[0] == slot.labels[0] for own in figure.sources]
    first &= not (slot.printed.sign and rows == [True, False] and figure.better >= 0)
    is_turned = figure.operation == "ratio" and way and rows == [way > 0, way < 0]
    # "1.8x slower" in a row is said of that row's score.
    said, (a, b) = direction_of(slot.mark, figure.better)[0], figure.operands
    is_turned = is_turned or said * (rows[1] - rows[0]) * (b.value_beside(a) - a.value) < 0
    is_beside_a_score = slot.printed.sign and slot.number.block.text[:1].isdigit()
    is_from = {1: first, -1: second, 0: first or second}[way] and (any(rows) or not is_beside_a_score)
    return is_from and not is_turned and metrics_in(slot.cues & named) <= metrics_in(sides[0] | sides[1])


def _statistics(line: Line, cues: set[str], others: Sequence[Line], verdicts: Known) -> Iterator[Way]:
    """A count, a spread, an interval or a test: of a change beside it, or of a mean, or of two means."""
    keys = meant_by(cues)
    scores = [other for other in others if keys and any(verdicts[slot].figure for slot in other.values())]
    subjects = [*(_crossing(line, other) for other in scores), *_pairs(line, [] if "n" in keys else scores[:2])]
    for operands, key in product(subjects, keys):
        sides = {slot: [verdicts[one].figure or verdicts[one].operand for one in own] for slot, own in operands.items()}
        sides |= {slot: list(own[0].operands) for slot, own in sides.items() if len(own) == 1 < len(own[0].operands)}
        if way := {slot: figure for slot, own in sides.items() if (figure := statistic(key, own))}:
            yield way
        if key == "p" and len(way) > 1:
            corrected = holm({slot: figure.value for slot, figure in way.items()})
            yield {slot: evolve(figure, value=corrected[slot], note=CORRECTED) for slot, figure in way.items()}


def _decided(line: Line, ways: Sequence[Way], is_vague: bool) -> Iterator[Verdict]:
    """By the way that fits best, if luck would not. Only a line that mostly fits accuses, or a lone total of counts."""
    fitting = {at: [slot for slot, figure in way.items() if figure.fits(slot)] for at, way in enumerate(ways) if way}

    def evidence(at: int) -> float:
        lucks = {slot.printed.value: ways[at][slot].luck_at(slot) for slot in fitting[at]}
        return -sum(map(math.log, lucks.values())) - (len(line) - len(fitting[at])) - math.log(1 + at)

    if not fitting:
        return
    best = max(fitting, key=evidence)
    # Against a baseline of 100, a difference and a relative change are the same. The other cells tell them apart.
    best = next((at for at, slots in fitting.items() if len(slots) == len(line) > len(fitting[best]) > 1), best)
    is_likely = evidence(best) > (2 if is_vague else -0.5)
    is_shown = len(fitting[best]) >= max(2, 2 * len(line) / 3) and evidence(best) > 2
    for slot, figure in ways[best].items():
        is_total = len(line) == 1 and not best and figure.operation == "total" and slot.is_count
        # A total time is often measured by itself.
        is_timed = figure.operation == "total" and is_physical(slot.printed.unit)
        is_held = is_total or (is_shown and not is_vague and not is_timed)
        verdict = judged(slot, [figure], is_held and slot.is_telling and figure.times_apart(slot) < 1.3)
        if is_total or is_likely:
            reason = "its line may follow from others, and it does not"
            yield verdict if verdict.is_settled else doubtful(slot, [figure], reason, bool(fitting[best]))
