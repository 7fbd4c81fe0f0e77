"""What a number may be: a fact, another number of the post, arithmetic on those, or a statistic of a fact's items."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np
from attrs import evolve, frozen

from claimcheck.claims.results import CONSISTENT, RECOMPUTED, RECORDED
from claimcheck.core.check import OK, check
from claimcheck.core.figures import STATISTICS, Figures
from claimcheck.core.formulas import CHANGES, Change, span_of
from claimcheck.core.rounding import Kind, Quantity
from claimcheck.core.samples import Reading, Sample
from claimcheck.core.units import PERCENT, POINTS, conversion, is_time, usual_direction
from claimcheck.errors import ClaimcheckError, listing, shorten
from claimcheck.guess.facts.facts import FRACTION, Fact
from claimcheck.guess.facts.records import ITEM, Metric
from claimcheck.guess.facts.sheets import COUNT
from claimcheck.guess.match.slots import Slot
from claimcheck.posts.tables import label_unit

SCALES = (1, 100, 0.01, 1e3, 1e-3)


@frozen(eq=False)
class Figure:
    value: float
    unit: str
    basis: str
    # How far the true figure may lie from `value`, because its inputs were rounded.
    slack: float = 0.0
    fact: Fact | None = None
    # The place in the post that prints it.
    source: Slot | None = None
    operation: str | None = None
    operands: tuple["Figure", ...] = ()
    # How far the middle of the slack lies from `value`: a quotient's range is lopsided.
    skew: float = 0.0
    note: str = ""

    @classmethod
    def of(cls, fact: Fact) -> "Figure":
        return cls(fact.value, fact.measure.unit, fact.basis, fact.measure.step / 2, fact)

    @classmethod
    def printed_at(cls, slot: Slot) -> "Figure":
        printed = slot.printed
        unit = printed.unit or (FRACTION if abs(printed.value) <= 1 and not printed.is_whole else "")
        is_exact = slot.is_count and not printed.hedged
        return cls(printed.value, unit, CONSISTENT, 0 if is_exact else slot.reach, source=slot)

    @property
    def facts(self) -> list[Fact]:
        return [self.fact] if self.fact else [fact for operand in self.operands for fact in operand.facts]

    @property
    def sources(self) -> list[Slot]:
        return [self.source] if self.source else [slot for operand in self.operands for slot in operand.sources]

    @property
    def better(self) -> int:
        """1 where higher is better, −1 where lower is, and 0 where that is not known."""
        labels = (usual_direction(label_unit(label)[0]) for slot in self.sources[:1] for label in slot.labels[::-1])
        known = (fact.records.metrics.get(fact.asked.metric, Metric()).better for fact in self.facts[:1])
        # Where nothing says, a rate should be high and a time low.
        usual = 1 if any("throughput" in fact.words for fact in self.facts[:1]) else -is_time(self.unit)
        return {"higher": 1, "lower": -1}.get(next(filter(None, known if self.facts else labels), ""), usual)

    def described(self, with_files: bool = True) -> str:
        files = listing(files_of([self]), 2) if with_files else ""
        if self.fact:
            return self.fact.described() + f" in {files}" * bool(files)
        if self.source and not self.operation:
            labels = shorten(" / ".join(filter(None, self.source.labels))) if self.source.in_table else ""
            return f"{self.source.printed.text} at line {self.source.number.line}" + f" ({labels})" * bool(labels)
        names = [f"{one.value:.6g} ({one._in_short()})" for one in self.operands]
        if self.operation in OPERATIONS:
            formula = OPERATIONS[self.operation].formula.format(*names, all=listing(names, 6))
        else:
            sides = f"with b = {names[-1]} and a = {names[0]}" if len(names) > 1 else f"for {names[0]}"
            formula = f"{STATISTICS[self.operation or ''].formula}, {sides}"
        return ", ".join(filter(None, (formula, self.note, files and f"from {files}")))

    def _in_short(self) -> str:
        if self.fact:
            return f"{self.fact.asked.metric or COUNT} of {shorten(self.fact.system, 40)}"
        return f"line {self.source.number.line}" if self.source else self.described()

    def is_same(self, other: "Figure") -> bool:
        return self.fact is other.fact if self.fact else self.source is other.source

    def is_rival(self, other: "Figure") -> bool:
        """Whether the two are the same measure of different things."""
        if self.fact and other.fact:
            return self.fact is not other.fact and self.fact.measure is other.fact.measure
        a, b = self.source, other.source
        return bool(a and b and a is not b and a.labels[-1] == b.labels[-1])

    def value_beside(self, other: "Figure") -> float:
        """In the other's unit, since a post may mix ms with s, and print a file's fractions as percentages."""
        if self.fact and other.fact and other.fact.value and not conversion(self.unit, other.unit):
            return self.fact.value / other.fact.value * other.value
        return self.value * (_factor(self.unit, other.unit) or 1)

    def agrees_with(self, other: "Figure") -> bool:
        """Whether two are one number but for their rounding, in whatever power of ten."""
        return any(math.isclose(self.value, other.value * by, abs_tol=self.slack + other.slack * by) for by in SCALES)

    def factor_for(self, slot: Slot) -> float | None:
        """The factor to the slot's unit that brings this figure nearest to its number."""
        return min(slot.factors(self.unit), key=lambda factor: self.times_apart(slot, factor), default=None)

    def value_for(self, slot: Slot) -> float:
        return self.value * (self.factor_for(slot) or 1)

    def times_apart(self, slot: Slot, factor: float | None = None) -> float:
        """How many times the larger of this figure and the number is the smaller."""
        sizes = abs(self.value * factor if factor else self.value_for(slot)), abs(slot.printed.value)
        return (max(sizes) + slot.reach) / (min(sizes) + slot.reach)

    def luck_at(self, slot: Slot) -> float:
        """The chance that it would fit if it were unrelated, which the rounding of its inputs raises."""
        if len(self.operands) == 2 and self.operands[0].source is self.operands[1].source is not None:
            return 1.0  # a baseline against itself
        if any(abs(operand.value - self.value) <= slot.reach for operand in self.operands):
            return 0.5  # taking away nothing proves nothing
        return min(0.5, slot.luck * (1 + min(3, self.slack * (self.factor_for(slot) or 0) / slot.reach)))

    def fits(self, slot: Slot) -> bool:
        """The check that `verify` makes. A bare number may be in any unit that the slot allows."""
        printed = slot.printed
        for factor in slot.factors(self.unit)[: 1 if printed.bound else None]:
            # Only arithmetic has slack, and inputs so coarse that they allow several last digits confirm none.
            value, most = self.value * factor, 3 * slot.reach * bool(self.operation and self.slack)
            below, above = (min((self.slack + side * self.skew) * factor, most) for side in (-1, 1))
            if printed.bound or -above - slot.reach <= value - printed.value <= below + slot.reach:
                slack, skew = (above + below) / 2, (above - below) / 2
                quantity = Quantity(value, Kind.RATIO, noise=1e-9 * abs(value), slack=slack, skew=skew)
                if check(evolve(printed, unit=None), quantity).status == OK:
                    return True
        return False


def files_of(figures: Sequence[Figure]) -> list[str]:
    return list(dict.fromkeys(file for figure in figures for fact in figure.facts for file in fact.files))


OPERATIONS = CHANGES | {
    "total": Change(Kind.TOTAL, "the total of {all}", lambda *parts: sum(parts)),
    # A fall as a share of what is left: 20% less time is 25% more speed.
    "inverseDrop": Change(Kind.RELATIVE, "{0} / {1} − 1", lambda a, b: a / b - 1, divisor=1),
    "mean": Change(Kind.SCORE, "the mean of {all}", lambda *parts: sum(parts) / len(parts)),
}


def _factor(source: str, target: str) -> float | None:
    units = ({FRACTION: None, POINTS: PERCENT}.get(unit, unit) for unit in (source, target))
    return 1.0 if {source, target} <= {"", FRACTION, COUNT} else conversion(*units)


def combined(name: str, operands: Sequence[Figure]) -> Figure | None:
    """Arithmetic that carries the rounding of each input through. None where it has no meaning."""
    operation, unit = OPERATIONS[name], operands[0].unit
    factors = [_factor(operand.unit, unit) for operand in operands]
    is_negative = operation.divisor is not None and operands[operation.divisor].value < 0
    if is_negative or (not all(factors) and operation.kind is not Kind.RATIO):
        return None
    values = [operand.value * (factor or 1) for operand, factor in zip(operands, factors, strict=True)]
    slacks = [operand.slack * (factor or 1) for operand, factor in zip(operands, factors, strict=True)]
    try:
        value, (least, most) = operation.compute(*values), span_of(operation.compute, values, slacks)
    except ZeroDivisionError:
        return None
    if operation.divisor is not None:
        unit = FRACTION if operation.kind is Kind.RELATIVE or abs(value) <= 1 else ""
    elif (unit, name) == (COUNT, "mean") or (unit in (FRACTION, COUNT) and not all(one.unit for one in operands)):
        unit = ""
    basis = min((operand.basis for operand in operands), key=[CONSISTENT, RECORDED, RECOMPUTED].index)
    slack, skew = 1.02 * (most - least) / 2, (most + least) / 2 - value
    return Figure(value, unit, basis, slack, operation=name, operands=tuple(operands), skew=skew)


def worked_out(slot: Slot, names: Iterable[str], operands: Sequence[Figure]) -> list[Figure]:
    """What these operations give, where a number could be in the result's unit."""
    return [figure for name in names if (figure := combined(name, operands)) and slot.factors(figure.unit)]


# For each cue, the statistics that it may mean, the likeliest first. Of several cues, the first counts.
MEANT_BY = {"pvalue": ["p"]} | {key: [key] for key in ("wins", "losses", "ties", "low", "high", "se", "sd", "sum")}
MEANT_BY |= {"ci": ["margin"], "spread": ["sd", "se", "margin"], "n": ["n", "sum"]}


def meant_by(cues: Collection[str]) -> list[str]:
    return next((keys for cue, keys in MEANT_BY.items() if cue in cues), [])


def _by_item(fact: Fact) -> dict[str, float]:
    """Repeats of an item are averaged."""
    ids, found = fact.records.labels.get(ITEM), dict[str, list[float]]()
    for row, score in zip(fact.rows.tolist(), fact.scores.tolist(), strict=True):
        if ids and ids[row] and score == score:
            found.setdefault(ids[row], []).append(score)
    return {item: sum(scores) / len(scores) for item, scores in found.items()}


@lru_cache(maxsize=256)
def items_of(*facts: Fact | None) -> Figures | None:
    """The scores behind a mean, or those of two means lined up by item, for the figures that `verify` computes."""
    means = [fact for fact in facts if fact and fact.asked[1:] == ("mean", "")]
    if len(set(means)) < len(facts) or not all(fact.asked.metric in fact.records.scores for fact in means):
        return None
    columns = [means[0].scores[~np.isnan(means[0].scores)]]
    if len(means) == 2:
        a, b = map(_by_item, means)
        columns = [np.array([side[item] for item in a] if a.keys() == b.keys() else []) for side in (a, b)]
    metric, size = means[-1].asked.metric, len(columns[0])
    sample = Sample(metric, tuple(columns), selected=size, better=means[-1].records.metrics[metric].better or None)
    return Figures(sample, Reading(better=sample.better)) if size > 1 else None


def statistic(key: str, operands: Sequence[Figure]) -> Figure | None:
    """A count, a spread, an interval or a test: of one mean's items, or of the second's against the first's."""
    items = len(operands) in STATISTICS[key].runs and items_of(*(operand.fact for operand in operands))
    if not items or not (last := operands[-1].fact):
        return None
    try:
        value = items.quantity(key).value
    except ClaimcheckError:
        return None
    is_count = STATISTICS[key].kind is Kind.COUNT or (key == "sum" and items.is_binary)
    unit = FRACTION if key == "p" else COUNT if is_count else "" if key == "sum" else last.measure.unit
    return Figure(value, unit, last.basis, operation=key, operands=tuple(operands))
