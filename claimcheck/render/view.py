"""What an audit page says, as plain data. It knows posts, but no claims file and no run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attrs import frozen

from claimcheck.claims.results import (
    CONSISTENT,
    ERROR,
    FAIL,
    NOT_COVERED,
    OK,
    QUERIED,
    RECOMPUTED,
    RECORDED,
    UNLISTED,
    Candidate,
    Check,
    Lead,
    Place,
    Problem,
)
from claimcheck.errors import count
from claimcheck.posts.post import Block, Number, Post
from claimcheck.render.checks import place_of
from claimcheck.render.plots import Contrast

DOUBTFUL, NO_DATA, UNREAD = "doubtful", "noData", "unread"
BASES = (RECOMPUTED, QUERIED, RECORDED, CONSISTENT)
HELD_AGAINST = "Held against"
LIMIT = "This checks the statistics, not the search or the evaluation that produced the scores."


class Look(NamedTuple):
    css: str
    shape: str
    word: str
    meaning: str


# A number that is ok is shown by its basis, and any other by its status. The page lists them in this order.
LOOKS = {
    FAIL: Look("fail", "✕", "FAIL", "does not agree with what it was checked against"),
    ERROR: Look("error", "!", "error", "was to be checked, and could not be"),
    RECOMPUTED: Look("ok", "✓", "recomputed", "matches a figure computed again from per-query scores"),
    QUERIED: Look("ok queried", "✓", "queried", "matches a query on the project's files, which is shown with it"),
    RECORDED: Look("ok recorded", "=", "recorded", "matches a saved figure, with no scores to compute it from"),
    CONSISTENT: Look(
        "ok consistent", "↔", "only consistent", "follows from other printed numbers; no data confirms it"
    ),
    DOUBTFUL: Look("doubtful", "?", "doubtful", "not checked: it is unclear which figure of the files is meant"),
    UNLISTED: Look("unlisted", "?", "unlisted", "not checked, and the author gives no reason"),
    NOT_COVERED: Look("uncovered", "○", "not covered", "not checked, and the author says why"),
    NO_DATA: Look("no-data", "○", "no data", "not checked: nothing in the files is about it"),
    UNREAD: Look("unread", "?", "unread", "a post whose text was not read"),
}


def plain_basis(basis: str) -> str:
    return RECOMPUTED if basis == "approximate" else basis


@frozen
class Conclusion:
    """A conclusion in words, which is marked where it ends in its block."""

    block: Block
    end: int
    # As its mark reads, such as "verdict: better".
    text: str


@frozen
class Fact:
    """A line of a panel."""

    label: str
    text: str
    is_command: bool = False


@frozen(eq=False)
class Mark:
    at: Number | Conclusion
    status: str
    # What it was held against. A number that is ok needs one.
    basis: str | None = None
    message: str = ""
    hints: Sequence[str] = ()
    panel: Sequence[Fact] = ()
    candidates: Sequence[Candidate] = ()
    # The words of its link. Without any, the link is made from the number and its sentence, or its row and column.
    name: Sequence[str] = ()
    # The titles of the recomputations whose scores it rests on.
    rests_on: Sequence[str] = ()

    @property
    def kind(self) -> str:
        return plain_basis(self.basis or CONSISTENT) if self.status == OK else self.status

    @property
    def text(self) -> str:
        return self.at.printed.text if isinstance(self.at, Number) else self.at.text


@frozen
class MarkedProblem(Problem):
    """With the marks that it makes wrong. Each of those is listed with its own message."""

    marks: Sequence[Mark] = ()
    hints: Sequence[str] = ()
    status: str = FAIL

    def notes(self) -> list[tuple[Mark, str]]:
        """The marks that need a line of their own, each with what the summary and the details do not say of it."""
        said = " ".join([self.summary, *self.evidence]).lower()

        def note(mark: Mark) -> str:
            against = [f"held against {one.text}" for one in mark.panel if one.label == HELD_AGAINST]
            parts = [mark.message, *against] if mark.status == FAIL else []
            return ", ".join(one for one in parts if one.lower().removeprefix("held against ") not in said)

        return [(mark, own) for mark in self.marks if (own := note(mark)) or self.marks[1:]]

    @property
    def place(self) -> str:
        return place_of(self)


@frozen
class Recomputation:
    """Scores for the browser: one column, or two that pair. It must find `expected`: n, mean, a, b, low and high."""

    title: str
    columns: Sequence[int]
    expected: Mapping[str, float]


@frozen
class Carried:
    """The scores in the page, what is to be recomputed from them, and what is not, each with its reason."""

    columns: Sequence[Sequence[float]]
    recomputations: Sequence[Recomputation]
    left_out: Sequence[str]
    # Whether some scores are left out for want of room.
    is_cut: bool = False


@frozen
class Caution:
    text: str
    details: Sequence[str] = ()


@frozen
class ListedFile:
    """A run or a result file."""

    name: str
    note: str = ""
    sha256: str | None = None
    facts: Sequence[Fact] = ()


@frozen
class Page:
    posts: Sequence[Post]
    marks: Sequence[Mark]
    # By the keys of LOOKS: a basis for what is ok, and else a status. A zero is shown too.
    counts: Mapping[str, int]
    problems: Sequence[MarkedProblem] = ()
    # False where the command does not exit 0.
    ok: bool = True
    # Whether claimcheck guessed what each number is about, and no author said so.
    is_guessed: bool = False
    leads: Sequence[tuple[Lead, Mark | None]] = ()
    contrasts: Sequence[Contrast] = ()
    carried: Carried | None = None
    not_checked: Sequence[str] = ()
    set_aside: Sequence[Place] = ()
    cautions: Sequence[Caution] = ()
    sources: Sequence[ListedFile] = ()
    checks: Sequence[Check] = ()
    # The doubtful numbers that are worth a look, and why no lead was tested.
    near_misses: Sequence[Mark] = ()
    no_leads: str | None = None
    # Files that were not read, and files that were read and that no number was held against.
    unread_files: int = 0
    unused_files: int = 0

    @property
    def looks(self) -> Mapping[str, Look]:
        meaning = "not checked: nothing in the files that were read is about it"
        return LOOKS | ({NO_DATA: LOOKS[NO_DATA]._replace(meaning=meaning)} if self.unread_files else {})

    @property
    def warnings(self) -> list[str]:
        """What a reader must know before the counts."""
        found = [f"At {one.post}:{one.line}, {one.warning}." for one, _ in self.leads if one.warning]
        unread = f"{count(self.unread_files, 'file')} went unread, and may be about numbers that were not checked."
        return [*found[:3], *([unread] if self.unread_files else [])]

    def total(self, *kinds: str) -> int:
        return sum(self.counts.get(kind, 0) for kind in kinds)

    @property
    def outcome(self) -> tuple[str, str]:
        """The kind whose colour the page takes, and its headline."""
        if failed := self.total(FAIL):
            return FAIL, f"{count(failed, 'check')} failed"
        if not self.total(*BASES, ERROR):
            return UNLISTED, "No number could be checked"
        if not self.ok or self.total(ERROR):
            return UNLISTED, "Not everything could be checked"
        if any(one.warning for one, _ in self.leads):
            return UNLISTED, "The checked numbers match, but one in bold is significantly worse"
        if not self.total(RECOMPUTED, QUERIED, RECORDED):
            return CONSISTENT, "The checked numbers agree with each other, but no data confirms them"
        if self.total(UNLISTED, UNREAD, DOUBTFUL, NO_DATA):
            return UNLISTED, "The checked numbers match, but not all were checked"
        if self.total(RECORDED, CONSISTENT):
            some = "not all were" if self.total(RECOMPUTED, QUERIED) else "none was"
            return RECORDED, f"Every checked number matches, but {some} recomputed"
        return RECOMPUTED, "Every checked number matches"
