"""What `draft` gives back."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from claimcheck.claims.results import ERROR, FAIL, Check
from claimcheck.core.results import Record, Result

FOLLOWED, DROPPED, KEPT = "followed", "dropped", "kept"


@frozen
class Amendment:
    kind: str
    # A claim's id, a run's old name, or the text that a reason was given for.
    about: str
    detail: str


@frozen
class Proposal:
    """An entry for the claims file, why its numbers were read so, and whether they hold."""

    claim: Mapping[str, Any]
    evidence: tuple[str, ...]
    checks: tuple[Check, ...]


@frozen
class Requote:
    claim: str
    post: str
    line: int
    old: str
    quote: str
    section: str | None


@frozen
class Choice:
    """A candidate in words. `value` is what the runs give, in the number's unit."""

    id: str
    about: str
    value: float
    fits: bool


@frozen
class Unplaced:
    post: str
    line: int
    text: str
    reason: str
    # Entries that may fit, the likeliest first. One is written only if `only` has its id.
    candidates: tuple[Mapping[str, Any], ...]
    column: int | None = None
    # Either "doubtful" or "no data".
    status: str | None = None
    id: str | None = None
    sentence: str | None = None
    # In a table, its row's and its column's labels.
    cell: Mapping[str, str] | None = None
    # One for each candidate.
    choices: tuple[Choice, ...] = ()
    # Where in `sentence` it starts, from 0.
    offset: int | None = None
    # The headings that it stands under.
    section: str | None = None


@frozen(repr=False)
class Draft(Result):
    file: str
    post: str
    proposals: tuple[Proposal, ...]
    unplaced: tuple[Unplaced, ...]
    requotes: tuple[Requote, ...]
    # How many numbers the claims file checks or lists already.
    known: int
    notes: tuple[str, ...]
    written: bool = False
    # With `update`: what became of each entry, the claims file's patch, and what still does not pass.
    changes: tuple[Amendment, ...] = ()
    diff: str = ""
    remaining: tuple[Check, ...] = ()

    @property
    def exit_code(self) -> int:
        checks = [*self.remaining, *(check for one in self.proposals for check in one.checks)]
        return (
            1 if any(one.status == FAIL for one in checks) else 2 * any(one.status == ERROR for one in self.remaining)
        )

    def records(self) -> list[Record]:
        """A row for each check of each proposal."""
        return [check.record() for one in self.proposals for check in one.checks]
