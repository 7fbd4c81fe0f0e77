"""The likely causes of a claim's wrong number. Each is found by computing it."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from attrs import evolve

from claimcheck.claims.checking import Finding
from claimcheck.claims.claim import Claim
from claimcheck.claims.computing import INTEGER_DIVISION, undivided
from claimcheck.claims.explaining import (
    CONFUSED,
    LUCK,
    MOST_RIVALS,
    Cause,
    Hint,
    confused_change,
    fitting_rivals,
    last_digit_slip,
    off_by,
    slipped_unit,
    swapped_digits,
)
from claimcheck.claims.project import Project
from claimcheck.core.check import FAIL, OK, Fault, Judgement, check, unit_factor
from claimcheck.core.estimates import two_sided_p
from claimcheck.core.figures import Figures
from claimcheck.core.formulas import CHANGES, RANK
from claimcheck.core.grammar import Printed, reprint
from claimcheck.core.rounding import Kind, Quantity, tolerance
from claimcheck.core.samples import PERCENTILES, Reading
from claimcheck.core.units import PERCENT, POINTS, is_physical
from claimcheck.errors import ClaimcheckError
from claimcheck.runs.run import System
from claimcheck.runs.sampling import Queries

# Hints recompute a lot, and past this many failures nobody reads them.
_HINTED_FAILURES = 200
_SPREADS = {"se": "the standard error", "sd": "the standard deviation", "margin": "the interval's half-width"}
_NEIGHBOURS = {"ratio": ["relative"], "wins": ["ties"], "losses": ["ties"], "low": ["high"], "high": ["low"]}
_OTHER_INTERVAL = {"normal": ("t", "the t interval, not 1.96·SE"), "t": ("normal", "1.96·SE, not t")}
_Rival = tuple[str, Sequence[System], str, Reading]


def explained(project: Project, findings: Sequence[Finding]) -> Iterator[Finding]:
    """Each wrong number with its size and its likely causes. No status changes."""
    failures = 0
    for finding in findings:
        if (culprit := finding.culprit) and culprit.status == FAIL:
            assert finding.claim and finding.quantity
            hints = Hints(project, finding.claim, str(finding.check.statistic), finding.quantity, culprit)
            failures += 1
            yield _sized(finding, culprit).hinted(*hints.likely() if failures <= _HINTED_FAILURES else ())
        else:
            yield finding


def _sized(finding: Finding, judgement: Judgement) -> Finding:
    """A FAIL with where it stands, and how large it is. It is a slip only if all its places are."""
    assert finding.quantity and finding.claim
    quantity, cell = finding.quantity, finding.claim.cell
    wrong = [one for _, one in finding.sightings if one and one.status == FAIL] or [judgement]
    values = [(one.number, quantity.value * one.factor) for one in wrong if one.factor is not None]
    is_sized = len(values) == len(wrong) and all(one.fault is Fault.WRONG_VALUE for one in wrong)
    number = next((sighting.number for sighting, one in finding.sightings if one is judgement), None)
    check = evolve(
        finding.check,
        context=cell.name if cell else number.quoted if number else None,
        off_by=max(off_by(*one) for one in values) if is_sized else None,
        slip=is_sized and quantity.kind is not Kind.COUNT and all(last_digit_slip(*one) for one in values),
    )
    return evolve(finding, check=check)


class Hints:
    def __init__(self, project: Project, claim: Claim, key: str, quantity: Quantity, judgement: Judgement) -> None:
        self._project, self._claim, self._key, self._quantity = project, claim, key, quantity
        self._number, self._factor = judgement.number, judgement.factor
        size = max(abs(self._number.value), abs(quantity.value * (self._factor or 0)))
        # The chance that one unrelated figure of about this size prints as the number does.
        self._chance = max(self._number.step, 2 * tolerance(self._number, quantity)) / size if size else 1

    @property
    def _figures(self) -> Figures:
        """A formula has none, and so gets only the hints that need none."""
        return self._project.figures(self._claim)

    @property
    def _systems(self) -> list[System]:
        return self._project.systems(self._claim)

    def likely(self) -> tuple[Hint, ...]:
        if self._claim.query and (own := list(self._of_query())):
            return tuple(own)
        if self._number.bound or self._key == RANK:
            return ()
        self._key = "value" if self._claim.query else self._key
        is_telling = self._factor is not None and self._chance <= 2.5 * LUCK
        has_side = self._factor is not None and self._quantity.kind is Kind.DIFFERENCE
        finders: list[tuple[Cause, Callable[[], Iterator[str]], bool]] = [
            (Cause.UNIT, self._unit, True),
            (Cause.UNIT, self._slipped_unit, self._factor is not None),
            (Cause.SWAPPED, self._swapped, is_telling or has_side),
            (Cause.OTHER_STATISTIC, self._other_statistic, is_telling),
            (Cause.ROUNDING, self._last_digit, self._factor is not None),
            (Cause.ROUNDING, self._rounding, is_telling),
            (Cause.OTHER_READING, self._other_reading, is_telling),
            (Cause.OTHER_READING, self._other_test, is_telling and self._key == "p"),
            (Cause.OTHER_READING, self._other_mean, is_telling),
            (Cause.OTHER_SCORES, self._elsewhere, is_telling and not self._claim.formula and not self._claim.query),
            (Cause.TYPING, self._swapped_digits, self._factor is not None),
        ]
        hints: list[Hint] = []
        for cause, finder, applies in finders:
            with suppress(ClaimcheckError):
                hints += (Hint(cause, text) for text in islice(finder(), 3 - len(hints) if applies else 0))
        return tuple(hints)

    def _of_query(self) -> Iterator[Hint]:
        number, quantity = self._number, self._quantity
        real = undivided(self._project, self._claim, self._key)
        if real is not None and self._fits(evolve(quantity, value=real)):
            yield Hint(Cause.OTHER_READING, INTEGER_DIVISION)
        if number.text.lower().startswith("over") and self._fits(quantity, evolve(number, bound=None)):
            yield Hint(
                Cause.OTHER_READING, f'"{number.text}" is read as a bound: where it means across, name the slot {{n}}'
            )
        if number.bound or not number.value or self._factor is None or is_physical(number.unit):
            return
        in_hundredths = '"unit": "points"' if number.unit == POINTS else '"unit": "%"'
        for scale, remedy in (
            (100, "if the query gives a fraction, multiply it by 100" + ', or drop "unit"' * (number.unit == PERCENT)),
            (
                0.01,
                f"if the query gives hundredths, say {in_hundredths}"
                if not quantity.unit and number.unit
                else "check the query's scale",
            ),
        ):
            if self._fits(evolve(quantity, value=quantity.value * scale)):
                yield Hint(Cause.OTHER_READING, f"{number.text} is off by a factor of 100: {remedy}")

    def _fits(self, quantity: Quantity, number: Printed | None = None) -> bool:
        return check(number or self._number, quantity, percent_means_points=True).status == OK

    def _gives(self, systems: Sequence[System], about: str, reading: Reading, key: str | None = None) -> bool:
        try:
            figures = self._project.figures_of(systems, about, reading, self._claim.measurement is not None)
            return self._fits(figures.quantity(key or self._key))
        except ClaimcheckError:
            return False

    def _unit(self) -> Iterator[str]:
        number, quantity, text = self._number, self._quantity, self._number.text
        if (
            self._factor is None
            and quantity.kind is Kind.DIFFERENCE
            and number.unit == PERCENT
            and self._fits(quantity)
        ):
            yield f"{text} is the difference in points, taken for percent: write points, or pp"
        if self._chance > 2.5 * LUCK:
            return
        if self._key in CONFUSED and number.unit in (PERCENT, POINTS):
            other = self._figures.quantity(CONFUSED[self._key])
            if self._fits(other, evolve(number, unit=PERCENT)):
                in_points = evolve(number, unit=POINTS)
                if other.kind is Kind.RELATIVE and unit_factor(POINTS, quantity):
                    right = reprint(in_points, quantity.value * (unit_factor(POINTS, quantity) or 1))
                    yield f"{text} is the relative change in percent; the difference is {right.replace('%', ' points')}"
                elif other.kind is not Kind.RELATIVE:
                    yield confused_change(number, CONFUSED[self._key])
        elif number.unit is None and self._fits(quantity, evolve(number, unit=PERCENT)):
            yield f"{text} is this figure times 100: give it its unit, such as % or points"
        elif self._claim.formula or self._claim.query:
            return
        elif number.unit == PERCENT and not quantity.fraction and self._fits(quantity, evolve(number, unit=None)):
            yield 'the scores seem to run from 0 to 100: give the metric "unit": "%" in the run'

    def _slipped_unit(self) -> Iterator[str]:
        number, quantity = self._number, self._quantity
        is_share = quantity.kind is Kind.RELATIVE or (quantity.fraction and not quantity.unit)
        if number.unit in (PERCENT, POINTS) and is_share and number.step <= LUCK * abs(number.value):
            if self._fits(quantity, evolve(number, unit=None)):
                yield f"{number.text} has a unit slip: its digits are the fraction, which was not multiplied by 100"
        elif (is_physical(number.unit) or not number.unit) and (unit := slipped_unit(number, quantity)):
            if unit.endswith("iB") and number.unit and unit[0] == number.unit[0].upper():
                if self._chance <= 2.5 * LUCK:
                    yield f"{number.text} is the size in {unit}"
            elif number.value:
                slip = f", not {number.unit}" if number.unit else ""
                yield f"{number.text} has a unit slip: its digits are right in {unit}{slip}"

    def _last_digit(self) -> Iterator[str]:
        slip = last_digit_slip(self._number, self._quantity.value * (self._factor or 1))
        if slip and self._quantity.kind is not Kind.COUNT:
            yield slip + ": round once, at the end" * ("twice" in slip)

    def _swapped_digits(self) -> Iterator[str]:
        yield from filter(None, [swapped_digits(self._number, self._quantity.value * (self._factor or 1))])

    def _swapped(self) -> Iterator[str]:
        if self._figures.paired and self._gives(self._systems[::-1], self._claim.about, self._claim.reading):
            a, b = (system.name for system in self._systems)
            own = {"a": f"what {b} gives", "b": f"what {a} gives"}.get(self._key, f"what {b} → {a} gives")
            yield f"{self._number.text} is {own}: the runs may be swapped"

    def _other_statistic(self) -> Iterator[str]:
        others = (
            [key for key in _SPREADS if key != self._key] if self._key in _SPREADS else _NEIGHBOURS.get(self._key, [])
        )
        for key in others:
            if self._gives(self._systems, self._claim.about, self._claim.reading, key):
                named, meant = (_SPREADS.get(one, f"'{one}'") for one in (key, self._key))
                yield f"{self._number.text} is {named}, not {meant}"
        if self._key == "p" and self._claim.family and self._fits(self._figures.quantity("p")):
            yield f"{self._number.text} is p before Holm's correction over the family '{self._claim.family}'"

    def _rounding(self) -> Iterator[str]:
        number, factor = self._number, self._factor or 1
        if self._key in CHANGES:
            is_difference = self._quantity.kind is Kind.DIFFERENCE
            for step in (
                [number.step / factor] if is_difference else [0.01, 0.001] if self._quantity.fraction else [1, 0.1]
            ):
                a, b = (round(side / step) * step for side in self._figures.summaries)
                value = self._figures.change_between(self._key, a, b)
                # Only a slip of the last digit or two is explained by rounding.
                if abs(value - self._quantity.value) * factor <= 3 * number.step and self._fits(
                    evolve(self._quantity, value=value)
                ):
                    how = "is the difference of" if is_difference else "is computed from"
                    yield f"{number.text} {how} the rounded means, {a:.6g} and {b:.6g}: round once, at the end"
                    return

    def _readings(self) -> Iterator[tuple[str, Reading]]:
        """Other ways to read the claim's scores, each in words."""
        reading, key, figures = self._claim.reading, self._key, self._figures
        if figures.sample.lacking or figures.sample.lacking_trials:
            what = "queries" if figures.sample.lacking else "trials"
            missing, how = ("skip", "left out") if reading.missing == "zero" else ("zero", "counted as zero")
            yield f"what results when missing {what} are {how}", evolve(reading, missing=missing)
        if key in ("low", "high", "margin", "p") and reading.method in _OTHER_INTERVAL:
            method, words = _OTHER_INTERVAL[reading.method]
            yield f'from {words}: say "method": "{method}" if that is meant', evolve(reading, method=method)
        if key in ("low", "high") and not figures.paired and figures.is_binary and self._is_plain:
            yield 'from Wilson\'s interval: say "method": "wilson" if that is meant', evolve(reading, method="wilson")
        has_trials = any(system.run.rows[system.row].trials for system in self._systems)
        if has_trials and (reading.over, reading.reduce) == ("queries", "mean"):
            for over in ("trials", "observations"):
                yield f'the figure with "over": "{over}"', evolve(reading, over=over)
        other = {"mean": "median", "median": "mean"}.get(reading.summary)
        if other and key in ("value", "a", "b") and not reading.average and self._chance <= LUCK / 2:
            yield f"the {other}, not the {reading.summary}", evolve(reading, summary=other)

    def _other_reading(self) -> Iterator[str]:
        reading = self._claim.reading
        for words, one in self._readings():
            if self._gives(self._systems, self._claim.about, one):
                yield f"{self._number.text} is {words}"
        if reading.summary[0] == "p" or (reading.summary == "median" and self._figures.n % 2 == 0):
            for name in PERCENTILES:
                if self._gives(self._systems, self._claim.about, evolve(reading, percentile=name)):
                    yield f'{self._number.text} follows another percentile convention: "percentile": "{name}"'
                    return

    @property
    def _is_plain(self) -> bool:
        return not (self._claim.reading.cluster or self._claim.reading.average)

    def _other_test(self) -> Iterator[str]:
        claim, figures, text = self._claim, self._figures, self._number.text

        def is_p(p: float) -> bool:
            return self._fits(Quantity(p, Kind.SHARE))

        claiming = {
            (*one.references, one.about, one.reading)
            for one in self._project.claims.good
            if "p" in one.keys and not one.query
        }
        size = len(self._project.families[claim.family] if claim.family else claiming)
        if size > 1 and is_p(min(1.0, size * figures.p)):
            remedy = (
                "a family is corrected by Holm's method"
                if claim.family
                else 'give the claims one "family", for Holm\'s'
            )
            yield f"{text} is p times {size}, Bonferroni's correction: {remedy}"
        if not figures.paired or not self._is_plain or not figures.d.any():
            return
        lead, changed = abs(float(figures.d.sum())), int((figures.d != 0).sum())
        for less, form in ((1, "with"), (0, "without")) if figures.is_binary else ():
            if is_p(two_sided_p((lead - less) / math.sqrt(changed))):
                yield (
                    f"{text} is from the chi-square form of McNemar's test, {form} continuity correction: "
                    f'"method": "mcnemar" is the exact test'
                )
                return
        method = "mcnemar" if figures.is_binary else "wilcoxon"
        if self._gives(self._systems, claim.about, evolve(claim.reading, method=method)) and not claim.family:
            yield f'{text} is from another test: say "method": "{method}" if that is meant'

    def _other_mean(self) -> Iterator[str]:
        """A mean of group means for a pooled one or the reverse, and other ways to make one score of several trials."""
        reading, sample, system = self._claim.reading, self._figures.sample, self._systems[0]
        if sample.recorded or reading.summary != "mean" or self._key not in ("value", "a", "b", *CONFUSED):
            return
        changes: list[dict[str, Any]] = [{"average": label} for label in (None, *system.run.labels)]
        if (trials := system.run.rows[system.row].trials.get(sample.metric)) is not None:
            ways = ("mean", "max", "min", *(f"pass@{k}" for k in (2, 3, 5, 10) if k < len(trials)))
            changes += [{"reduce": way} for way in ways]
        changes = [one for one in changes if any(getattr(reading, name) != value for name, value in one.items())]
        for change in changes if len(changes) * self._chance <= 2.5 * LUCK else ():
            ((name, value),) = change.items()
            with suppress(ClaimcheckError):
                if self._gives(self._systems, self._claim.about, evolve(reading, **change)):
                    how = f'with "{name}": "{value}"' if value else 'of all queries pooled, without "average"'
                    yield f"{self._number.text} is the figure {how}"
                    return

    def _elsewhere(self) -> Iterator[str]:
        kinds = (self._other_rows(), self._other_runs(), self._other_metrics(), self._other_groups())
        for words, *_ in fitting_rivals(kinds, self._chance, lambda rival: self._gives(*rival[1:])):
            yield f"{self._number.text} is what {words}"

    def _sides(self) -> list[int]:
        return {"a": [0], "b": [1]}.get(self._key, list(range(len(self._systems))))

    def _replaced(self, side: int, system: System) -> list[System]:
        return [system if index == side else one for index, one in enumerate(self._systems)]

    def _other_rows(self) -> Iterator[_Rival]:
        question = self._claim.about, self._claim.reading
        for row in dict.fromkeys(row for side in self._sides() for row in self._systems[side].run.rows):
            moved = [one.run.pick(row) if row in one.run.rows else one for one in self._systems]
            single = [self._replaced(side, moved[side]) for side in self._sides()]
            for systems in dict.fromkeys(map(tuple, [moved, *single] if len(single) > 1 else single)):
                if list(systems) != self._systems and len(set(systems)) == len(systems):
                    decides = all(one.decides(self._project.claims.deciding_rows) for one in systems)
                    yield f"row {row} gives" + ("; only core decides" if not decides else ""), systems, *question

    def _other_runs(self) -> Iterator[_Rival]:
        used = [system.run.sha256 for system in self._systems]
        for name in self._project.catalog.names()[:MOST_RIVALS]:
            with suppress(ClaimcheckError):
                run = self._project.catalog.run(name)
                for side in self._sides() if run.sha256 not in used or not run.sha256 else ():
                    row = self._systems[side].row
                    systems = self._replaced(side, run.pick(row if row in run.rows else None))
                    who = (
                        f"run {systems[side].name}"
                        if len(self._sides()) == 1
                        else " → ".join(one.name for one in systems)
                    )
                    if systems != self._systems and len(set(systems)) == len(systems):
                        yield f"{who} gives", systems, self._claim.about, self._claim.reading

    def _other_metrics(self) -> Iterator[_Rival]:
        system, sample = self._systems[0], self._figures.sample
        for metric in system.scores if self._claim.metric else ():
            if metric != sample.metric and system.run.info(metric).unit == sample.unit:
                yield f"the metric {metric} gives", self._systems, metric, self._claim.reading

    def _other_groups(self) -> Iterator[_Rival]:
        reading = self._claim.reading
        if reading.where:
            yield "all queries give", self._systems, self._claim.about, evolve(reading, where=())
        for label in self._systems[0].run.labels if self._claim.metric else ():
            values = sorted(set(Queries(self._systems[:1]).label(label).tolist()) - {None})
            for value in values if len(values) <= 20 else ():
                where = tuple(sorted((dict(reading.where) | {label: (value,)}).items()))
                if where != reading.where:
                    yield (
                        f"the group {label}={value} gives",
                        self._systems,
                        self._claim.about,
                        evolve(reading, where=where),
                    )
