"""How a finding is told, for the terminal, Markdown and the page alike."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

from claimcheck.claims.results import Check

SLIPS = "Slips of the last digit, which rounding twice or cutting off explains"
# What each key of a claim is called. One that is not here is a score, and goes by its metric alone.
_QUANTITIES = {
    "n": "the number of queries",
    "share": "the share of queries",
    "sum": "the total",
    "sd": "the standard deviation",
    "se": "the standard error",
    "margin": "the interval's half-width",
    "low": "the interval's lower end",
    "high": "the interval's upper end",
    "level": "the interval's level",
    "p": "the p-value",
    "diff": "the difference",
    "drop": "the drop",
    "relative": "the relative change",
    "relativeDrop": "the relative drop",
    "ratio": "the ratio",
    "speedup": "the speed-up",
    "wins": "the number of wins",
    "losses": "the number of losses",
    "ties": "the number of ties",
    "rank": "the rank",
    "verdict": "the verdict",
    "bold": "the bold mark",
}


class Sized(Protocol):
    @property
    def slip(self) -> bool: ...

    @property
    def off_by(self) -> float | None: ...


T = TypeVar("T", bound=Sized)


def in_order(findings: Sequence[T]) -> list[T]:
    """The large errors first, and the slips last. What has no size, such as a false verdict, counts as large."""
    return sorted(findings, key=lambda one: (one.slip, -(1 if one.off_by is None else min(1, one.off_by))))


def under_headings(findings: Sequence[T]) -> Iterator[tuple[str | None, T]]:
    """Each finding in order, the first slip with their heading."""
    ordered = in_order(findings)
    first = next((one for one in ordered if one.slip), None)
    return ((SLIPS if one is first else None, one) for one in ordered)


def quantity_of(check: Check) -> str:
    """Which quantity a check is of, and whose."""
    key = check.statistic or ""
    if not check.runs or check.query:
        return str(check.metric)
    whose = check.runs[key == "b"] if key in ("a", "b") else " against ".join(reversed(check.runs))
    if key == "n":
        return f"{_QUANTITIES[key]} of {' and '.join(check.runs)}"
    return f"{_QUANTITIES[key]} of {whose} on {check.metric}" if key in _QUANTITIES else f"{check.metric} of {whose}"


def context_line(context: str | None) -> list[str]:
    return [f"in {context}"] if context else []
