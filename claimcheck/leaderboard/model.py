"""What a leaderboard is asked, and what it holds."""

from collections.abc import Mapping, Sequence

from attrs import define, evolve, field, frozen

from claimcheck.core.metrics import metric_key
from claimcheck.core.reading import Reading
from claimcheck.runs.model import System

BEST, BASELINE, UNDECIDING = "best", "baseline", "does not decide"


@frozen
class Standing:
    """One system on one metric in one group. `gap` is it less the best, `diff` it less the baseline. p is Holm's."""

    system: str
    group: str | None
    metric: str
    value: float
    rank: int | None = None
    n: int | None = None
    low: float | None = None
    high: float | None = None
    gap: float | None = None
    gap_low: float | None = None
    gap_high: float | None = None
    p_best: float | None = None
    vs_best: str | None = None
    diff: float | None = None
    diff_low: float | None = None
    diff_high: float | None = None
    p: float | None = None
    verdict: str | None = None
    missing: int = 0
    unit: str | None = None
    better: str | None = None
    basis: str = "recomputed"


@define
class Contest:
    """One metric in one group: the standings by system, the best first."""

    metric: str
    group: str | None
    is_recorded: bool
    standings: dict[str, Standing] = field(factory=dict)
    better: str | None = None
    # False where only some of the runs say which way is better, so that a claim must say it for the others.
    is_direction_shared: bool = True
    # Whether a query or a trial is left out anywhere, which a claim must then say.
    has_gaps: bool = False
    # The systems whose rank the rounding of the scores leaves open.
    open_ranks: frozenset[str] = frozenset()
    # For a recorded figure, the decimals that each system's file gave.
    decimals: dict[str, int] = field(factory=dict)

    @property
    def top(self) -> Standing:
        return next(iter(self.standings.values()))


@frozen
class Question:
    """What is ranked, and how."""

    systems: Mapping[str, System]
    metrics: Sequence[str]
    against: str | None
    by: str | None
    reading: Reading
    deciding_rows: tuple[str, ...] | None = None

    @property
    def settings(self) -> list[str]:
        return self.reading.departures(missing="skip", same_judgments=self.reading.same_judgments)

    @property
    def subject(self) -> str:
        """What makes it the same table again, whichever systems, digits and test it has."""
        reading = self.reading
        chosen = Reading(reading.where, summary=reading.summary, average=reading.average, reduce=reading.reduce)
        metrics = ", ".join(map(metric_key, self.metrics)) or "all metrics"
        parts = [metrics, self.by and f"by {self.by}", self.against and f"against {self.against}", *chosen.departures()]
        return " ".join(filter(None, parts))

    @property
    def own_reading(self) -> Reading:
        """For one system's interval, which a method that gives only p leaves to the default."""
        return evolve(self.reading, method="normal") if self.reading.gives_only_p else self.reading

    @property
    def test_reading(self) -> Reading:
        return evolve(self.reading, method="normal") if self.reading.method == "wilson" else self.reading

    @property
    def change_reading(self) -> Reading:
        return self.own_reading if self.reading.gives_only_p else self.test_reading
