"""Doctor's checks of the claims, their conclusions and their posts."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from attrs import evolve

from claimcheck.checkup.patient import Inspection, Weakness
from claimcheck.claims.model import Claim
from claimcheck.claims.results import OK
from claimcheck.core.estimates import critical_value
from claimcheck.core.figures import Figures
from claimcheck.core.ranks import RANK
from claimcheck.core.rounding import Kind, tolerance
from claimcheck.core.verdicts import fragility, is_significant
from claimcheck.errors import ClaimcheckError, count, listing

SMALL_SAMPLE = 30
MANY_VERDICTS = 5
_FEWEST_CLUSTERS = 5
_ESTIMATES = (Kind.SCORE, Kind.DIFFERENCE, Kind.RELATIVE, Kind.RATIO)


def readable_claims(inspection: Inspection) -> Iterator[Weakness]:
    if inspection.unreadable:
        detail, _, remedy = inspection.unreadable.rpartition("; ")
        yield Weakness(detail or remedy, remedy if detail else "correct the claims file")


def holding(inspection: Inspection) -> Iterator[Weakness]:
    assert inspection.examination
    if wrong := [check.claim for check in inspection.examination.result.checks if check.status != OK]:
        detail = f"{count(len(wrong), 'check')} failed or could not be made, in {listing(dict.fromkeys(wrong), 5)}"
        yield Weakness(detail, "run 'claimcheck verify'")


def small_sample(inspection: Inspection) -> Iterator[Weakness]:
    sizes: dict[str, dict[str, None]] = {}
    for claim, figures in inspection.figures():
        if figures.units < SMALL_SAMPLE and claim.reading.method != "wilson":
            unit = (
                ("cluster", None)
                if claim.reading.cluster
                else ("trial", None)
                if claim.reading.over == "trials"
                else ("query", "queries")
            )
            sizes.setdefault(count(figures.units, *unit), {})[claim.id] = None
    for size, claims in sizes.items():
        yield Weakness(
            f"{listing(claims, 5)}: only {size}, with which 1.96·SE covers the truth less often than it says",
            'add queries (\'claimcheck power\' says how many), or use "method": "t"',
        )


def _without_one(figures: Figures) -> bool:
    """Whether leaving out some one query changes whether the interval excludes 0."""
    d, n, reading = figures.d - figures.centre, figures.n, figures.reading
    if n < 3 or reading.cluster or reading.average or reading.method not in ("normal", "t") or figures.is_constant:
        return False
    squares = np.maximum(np.square(d).sum() - np.square(d) * n / (n - 1), 0)
    reach = critical_value(reading.level, n - 2 if reading.method == "t" else None) * np.sqrt(
        squares / (n - 2) / (n - 1)
    )
    return bool(((np.abs(figures.centre - d / (n - 1)) > reach + figures.noise) != is_significant(figures)).any())


def _weaknesses(inspection: Inspection, claim: Claim, figures: Figures) -> Iterator[str]:
    if why := fragility(figures):
        yield why
    if _without_one(figures):
        yield "it changes without one query"
    systems = inspection.project.systems(claim)
    labels = dict.fromkeys(label for system in systems for label in system.run.labels)
    for label in labels if is_significant(figures) and not claim.reading.cluster else ():
        with suppress(ClaimcheckError):
            clustered = inspection.project.figures_of(
                systems, claim.about, evolve(claim.reading, cluster=label, method="t")
            )
            if _FEWEST_CLUSTERS <= clustered.units < clustered.n and not is_significant(clustered):
                yield f"it would be inconclusive with the queries clustered by '{label}'"


def fragile(inspection: Inspection) -> Iterator[Weakness]:
    for claim, figures in inspection.figures():
        with suppress(ClaimcheckError):
            if (
                claim.verdict
                and claim.verdict != "equivalent"
                and claim.reading.summary == "mean"
                and (reasons := list(_weaknesses(inspection, claim, figures)))
            ):
                yield Weakness(f"{claim.id}: {'; '.join(reasons)}", "add queries, or word the conclusion as tentative")


def multiple(inspection: Inspection) -> Iterator[Weakness]:
    verdicts = [(claim, systems) for claim, systems in inspection.claims if claim.verdict and claim.family is None]
    tests = {(frozenset(systems), claim.about, claim.reading.where) for claim, systems in verdicts}
    if len(tests) >= MANY_VERDICTS:
        luck = 1 - 0.95 ** len(tests)
        detail = (
            f"{len(tests)} verdicts have no correction: "
            f"were there no real difference, one would seem real {luck:.0%} of the time"
        )
        yield Weakness(detail, 'give the claims one "family"')


def wide(inspection: Inspection) -> Iterator[Weakness]:
    for claim, figures in inspection.figures():
        if not claim.verdict and set(claim.keys) <= {RANK}:  # a rank, a rival or a term prints no size
            continue
        with suppress(ClaimcheckError):
            low, high = figures.interval()
            size = max(map(abs, figures.summaries))
            # A difference that is called inconclusive makes no claim to a size.
            is_claimed_change = (
                figures.paired
                and claim.verdict != "inconclusive"
                and set(claim.keys) & {"diff", "drop", "relative", "relativeDrop"}
            )
            if high - low > size > 0 or (
                is_claimed_change
                and high - low > 2 * abs(figures.centre)
                and not set(claim.keys) & {"low", "margin", "p"}
            ):
                what = claim.id + (f" ({claim.cell.row}, {claim.cell.column})" if claim.cell else "")
                detail = (
                    f"{what}: the interval [{low:.3g}, {high:.3g}] is wider than what it measures, {figures.centre:.3g}"
                )
                yield Weakness(detail, "publish the interval beside the number, or add queries")


def undeciding_row(inspection: Inspection) -> Iterator[Weakness]:
    rows = inspection.project.claims.deciding_rows
    found: dict[str, dict[str, None]] = {}
    for claim, systems in inspection.claims:
        for system in systems if claim.metric else ():
            if not system.decides(rows):
                found.setdefault(system.name, {})[claim.id] = None
    for name, claims in found.items():
        yield Weakness(
            f"{listing(claims, 5)}: published from {name}, a row that does not decide",
            "say in the post that it is a variant",
        )


def coarse(inspection: Inspection) -> Iterator[Weakness]:
    assert inspection.examination
    for finding in inspection.examination.findings:
        quantity, judged = finding.quantity, next((one for _, one in finding.sightings), finding.published)
        if quantity and judged and judged.status == OK and quantity.value and quantity.kind in _ESTIMATES:
            number, reach = judged.number, tolerance(judged.number, quantity)
            # One significant digit, which the author does not call approximate.
            if reach and abs(number.value) < 9.5 * number.step and not (number.bound or number.hedged):
                span = f"{number.value - reach:.3g} to {number.value + reach:.3g}"
                yield Weakness(
                    f"{finding.check.claim}: {number.text} would match anything from {span}", "publish one more digit"
                )


def unread(inspection: Inspection) -> Iterator[Weakness]:
    assert inspection.examination
    if posts := inspection.examination.result.unread:
        yield Weakness(f"not read: {listing(posts)}", "keep a copy beside the claims file, or verify with --post FILE")


def unlisted(inspection: Inspection) -> Iterator[Weakness]:
    assert inspection.examination
    if numbers := inspection.examination.result.unlisted:
        places = listing((f"{one.text} ({one.post}:{one.line})" for one in numbers), 4)
        yield Weakness(
            f"{count(len(numbers), 'number')} that nothing checks: {places}",
            "run 'claimcheck draft POST', or list them under notCovered",
        )
