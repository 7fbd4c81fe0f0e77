"""`power`: what a number of queries can show, and how many a question needs."""

import math
import os
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from claimcheck.claims.explaining import problem_of
from claimcheck.claims.named_runs import open_runs
from claimcheck.core.check import ERROR, check
from claimcheck.core.estimates import critical_value, normal_quantile
from claimcheck.core.figures import Figures
from claimcheck.core.grammar import parse_number
from claimcheck.core.rows import Result
from claimcheck.core.samples import Reading, as_where
from claimcheck.errors import ClaimcheckError, listing
from claimcheck.io.files import PathLike
from claimcheck.runs.sampling import take_sample


@frozen(repr=False)
class Power(Result):
    """`sd` is the deviation that plain independent queries would need to give the observed standard error."""

    a: str
    b: str | None
    metric: str
    unit: str | None
    n: int
    selected: int
    observed: float
    sd: float
    level: float
    power: float
    current_width: float
    detectable: float | None
    detect: float | None
    queries_to_detect: int | None
    width: float | None
    queries_for_width: int | None
    notes: tuple[str, ...]


def power(
    a: PathLike,
    b: PathLike | None = None,
    *,
    metric: str | None = None,
    detect: float | str | None = None,
    width: float | str | None = None,
    power: float = 0.8,
    level: float = 0.95,
    row: str | None = None,
    where: Mapping[str, Any] | None = None,
    cluster: str | None = None,
    runs: PathLike | None = None,
) -> Power:
    """The smallest difference these runs can detect, and the queries needed to `detect` one or for a full `width`.

    With z for the level, the detectable difference is (z + z_power) · SE, and an interval is 2 · z · SE wide.

    Example:
        claimcheck.power("bm25", "hybrid", metric="ndcg@10", detect=0.01).queries_to_detect
    """
    if not 0.5 <= power < 1:
        raise ClaimcheckError(f"the power {power} must be from 0.5 to under 1; write 80% as 0.8")
    if b is None and detect is not None:
        raise ClaimcheckError("--detect is about a difference; name two runs, or use --width for one")
    catalog = open_runs(runs)
    systems = [catalog.system(os.fspath(one), row) for one in (a, b) if one is not None]
    if not systems[0].scores:
        raise ClaimcheckError(f"'{systems[0].name}' has only recorded figures; import its per-query scores")
    if metric is None and len(systems[0].scores) > 1:
        raise ClaimcheckError(f"name a metric with --metric: {listing(systems[0].scores)}")
    reading = Reading(as_where(where), "skip", level=level, cluster=cluster, same_judgments=False)
    figures = Figures(take_sample(systems, metric or next(iter(systems[0].scores)), reading), reading)
    if not figures.se():
        raise ClaimcheckError(f"'{figures.sample.metric}' does not vary here, so nothing can be planned; add queries")
    z, sd = critical_value(level), figures.se() * math.sqrt(figures.n)
    reach = z + normal_quantile(power)
    target, span = _amount(detect, figures, "--detect"), _amount(width, figures, "--width")
    few = f"the deviation comes from only {figures.units} {'clusters' if cluster else 'queries'}, so this is rough"
    return Power(
        a=systems[0].name,
        b=systems[1].name if figures.paired else None,
        metric=figures.sample.metric,
        unit=figures.sample.unit,
        n=figures.n,
        selected=figures.sample.selected,
        observed=figures.centre,
        sd=sd,
        level=level,
        power=power,
        current_width=2 * z * figures.se(),
        detectable=reach * figures.se() if figures.paired else None,
        detect=target,
        queries_to_detect=None if target is None else max(2, math.ceil((reach * sd / target) ** 2)),
        width=span,
        queries_for_width=None if span is None else max(2, math.ceil((2 * z * sd / span) ** 2)),
        notes=(few,) if figures.units < 30 else (),
    )


def _amount(given: float | str | None, figures: Figures, flag: str) -> float | None:
    """A size in the metric's unit, from a number or from text such as `2 points`."""
    if given is None:
        return None
    if isinstance(given, str):
        number, quantity = parse_number(given), figures.quantity("diff" if figures.paired else "se")
        judgement = check(number, quantity)
        if judgement.factor is None:
            remedy = "" if judgement.status == ERROR else "; give points, or the metric's unit"
            raise ClaimcheckError(f"{flag} {number.text}: {problem_of(judgement, quantity)}{remedy}")
        given = number.value / judgement.factor
    if not figures.noise < abs(given) < math.inf:
        raise ClaimcheckError(f"{flag} {given} has no answer; give a size above 0")
    if abs(given) > 1 and figures.size <= 1 and not figures.sample.unit:
        raise ClaimcheckError(f"{flag} {given:g} is more than any score here; for points, write {given:g}pp")
    return abs(given)
