"""The scores behind a figure, and how they are to be read."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import fields, frozen
from numpy.typing import NDArray

from claimcheck import limits
from claimcheck.core.estimates import Codes, Floats
from claimcheck.errors import ClaimcheckError, suggest

# The scores behind a figure.


@frozen(eq=False)
class Sample:
    """One column of scores for one run; for two, a's and b's, lined up."""

    metric: str
    columns: tuple[Floats, ...]
    clusters: Codes | None = None
    # How many there would be without missing scores, how many lacked one, and the share of all that was counted.
    selected: int = 0
    lacking: int = 0
    share: float = 1.0
    unit: str | None = None
    better: str | None = None
    recorded: bool = False
    ids: NDArray[np.bytes_] | None = None
    # Where a counted query has a score for only some of its trials: how many trials there are, and how many lack one.
    trials: int = 0
    lacking_trials: int = 0
    # For each column, how far its true summary may lie from the computed one because the scores were rounded.
    slacks: tuple[float, ...] = ()
    # For a mean of group means: each score's group, numbered from 0 without gaps. No cluster is in two groups.
    groups: Codes | None = None


# How scores are to be read: the options that claims, `diff`, `show` and the library share.

METHODS = ("normal", "t", "bootstrap", "permutation", "mcnemar", "wilcoxon", "wilson")
# The methods that take each query as it is, with no clusters or groups.
_PLAIN_METHODS = {"mcnemar": "McNemar's test", "wilcoxon": "Wilcoxon's test", "wilson": "Wilson's interval"}
PERCENTILES = (
    *("linear", "nearest", "lower", "higher", "midpoint", "inverted_cdf", "averaged_inverted_cdf"),
    *("closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased", "normal_unbiased"),
)
CHOICES = {
    "method": METHODS,
    "percentile": PERCENTILES,
    "missing": ("skip", "zero"),
    "over": ("queries", "trials", "observations"),
    "of": ("diff", "drop", "relative", "relativeDrop", "ratio", "speedup"),
    "better": ("higher", "lower"),
}
Where = tuple[tuple[str, tuple[str, ...]], ...]


def as_where(where: Mapping[str, Any] | None) -> Where:
    def text(value: Any) -> str:
        return str(value).lower() if isinstance(value, bool) else getattr(value, "text", str(value))

    listed = {label: one if isinstance(one, list | tuple | set) else [one] for label, one in (where or {}).items()}
    return tuple((label, tuple(sorted(set(map(text, values))))) for label, values in sorted(listed.items()))


@frozen(cache_hash=True)
class Reading:
    where: Where = ()
    missing: str | None = None
    complement: bool = False
    summary: str = "mean"
    percentile: str = "linear"
    over: str = "queries"
    method: str = "normal"
    level: float = 0.95
    cluster: str | None = None
    of: str = "diff"
    resamples: int = 10_000
    better: str | None = None
    same_judgments: bool = True
    average: str | None = None
    reduce: str = "mean"

    def __attrs_post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in allowed:
                raise ClaimcheckError(f"'{value}' is no choice for '{name}'; {suggest(str(value), allowed)}")
        if not re.fullmatch(r"mean|median|sum|min|max|p(100|[0-9]{1,2}(\.[0-9]{1,9})?)", self.summary):
            raise ClaimcheckError(f"'{self.summary}' is no summary; use mean, median, sum, min, max or such as p95")
        if not 0.5 <= self.level <= 1 - 1e-9:
            raise ClaimcheckError(f"the level {self.level} must be from 0.5 to under 1; write 95% as 0.95")
        if not limits.MIN_RESAMPLES <= self.resamples <= limits.RESAMPLES:
            raise ClaimcheckError(f"give from {limits.MIN_RESAMPLES:,} to {limits.RESAMPLES:,} resamples")
        if not re.fullmatch(r"mean|max|min|pass@[1-9][0-9]{0,3}", self.reduce):
            raise ClaimcheckError(f"'{self.reduce}' is no way to reduce trials; use mean, max, min or such as pass@3")
        if self.reduce != "mean" and self.over != "queries":
            raise ClaimcheckError("'reduce' makes one score of a query's trials, and 'over' keeps them apart; drop one")
        if self.average and self.summary != "mean":
            raise ClaimcheckError(f"'average' is a mean of means, and has no {self.summary}; drop it, or 'summary'")
        if self.method in _PLAIN_METHODS and (self.cluster or self.average):
            what, other = "clusters" if self.cluster else "groups", "t" if self.method == "wilson" else "permutation"
            raise ClaimcheckError(f"{_PLAIN_METHODS[self.method]} knows no {what}; use the method '{other}'")

    @property
    def gives_only_p(self) -> bool:
        return self.method in ("permutation", "mcnemar", "wilcoxon")

    def departures(self, **usual: object) -> list[str]:
        """What is set away from the default, or from a command's `usual`: a reader must see it beside the result."""
        words = [f"{label}={'|'.join(values)}" for label, values in self.where]
        for option in fields(Reading)[1:]:
            value = getattr(self, option.name)
            if value not in (option.default, usual.get(option.name, option.default)):
                special = {"summary": value, "complement": "complement", "same_judgments": "other judgments allowed"}
                words.append(special.get(option.name, f"{option.name}={value}"))
        return words


@frozen
class MetricInfo:
    better: str | None = None
    unit: str | None = None
