"""A bound post as entries of a claims file, in the order of the post."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from attrs import frozen

from claimcheck.claims.quoting import Assertion, Entry, prose_entry
from claimcheck.claims.results import ERROR, FAIL, Check
from claimcheck.claims.tabling import table_entries
from claimcheck.core.rows import Record, Result
from claimcheck.core.units import usual_direction
from claimcheck.guess.draft.assertions import assertions_of
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.leads import may_mean_best
from claimcheck.guess.match.sentences import is_level
from claimcheck.guess.match.vocabulary import says
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Block
from claimcheck.posts.tables import Cell, Grid, Line, label_unit

_RANK = re.compile(r"(?i)rank|place|position|#")
_VERDICT_CELLS = {"better": "better", "worse": "worse"} | dict.fromkeys(("no", "ns", "❌", "✗"), "inconclusive")


@frozen(eq=False)
class Drafted:
    entry: Entry
    assertions: list[Assertion]


@frozen(eq=False)
class Part:
    """A sentence or a table, with all that it asserts."""

    grid: Grid | None
    assertions: list[Assertion]
    ranks_by_bold: bool = False


def parts_of(bound: BoundPost) -> list[Part]:
    parts = []
    for home, found in assertions_of(bound):
        grid = home.grid if isinstance(home, SlotTable) else None
        if grid and found:
            parts += [Part(None, list(_levels(bound, grid, found)))]
            found = [*found, *_ranks(bound, grid, found), *_verdicts(bound, grid, found)]
        parts.append(Part(grid, found, isinstance(home, SlotTable) and may_mean_best(bound, home)))
    return sorted(
        (one for one in parts if one.assertions),
        key=lambda one: one.assertions[0].block.offsets[0] + one.assertions[0].start,
    )


def entries_of(
    opened: OpenPost, bound: BoundPost, parts: Sequence[Part], is_wanted: Callable[[Assertion], bool]
) -> list[Drafted]:
    found, seen = [], set()
    for part in parts:
        wanted = list(filter(is_wanted, part.assertions))
        if part.grid:
            ranked = _with_a_direction(bound, wanted) if part.ranks_by_bold else set()
            found += [Drafted(entry, members) for entry, members in table_entries(opened, part.grid, wanted, ranked)]
            continue
        for one in wanted:
            # One claim checks every repeat of its sentence, so its quote need not be looked for again.
            repeat = (one.block.text[one.start : one.end], one.block.headings, repr(one.subject), repr(one.published))
            if repeat not in seen and (entry := prose_entry(opened, one)) and repr(entry) not in seen:
                seen |= {repeat, repr(entry)}
                found.append(Drafted(entry, [one]))
    return found


def _levels(bound: BoundPost, grid: Grid, found: Sequence[Assertion]) -> Iterator[Assertion]:
    """The 95% in the label of a row or a column of intervals."""
    labels = {
        label: one
        for one in found[::-1]
        if one.cell and one.keys & {"low", "high", "margin"}
        for label in (*one.cell.column.labels, *one.cell.row.labels)
    }
    for label, one in labels.items():
        for number in filter(is_level, bound.post.numbers.get(label, ())):
            whole = (0, len(label.text))
            yield Assertion(
                dict(one.subject), label, {number: ("level", number.printed.text)}, end=whole[1], sentence=whole
            )


def _ranks(bound: BoundPost, grid: Grid, found: Sequence[Assertion]) -> Iterator[Assertion]:
    """A Rank column, by the first column of scores whose runs all differ."""
    head = grid.table.grid[grid.table.header_rows - 1]
    at = next((at for at, cell in enumerate(head) if _RANK.fullmatch(cell.text.strip())), None)
    for column in grid.columns if at is not None else ():
        scores = [
            one
            for one in found
            if one.cell and one.cell.column is column and one.keys >= {"value"} and "run" in one.subject
        ]
        runs = [one.subject["run"] for one in scores]
        if len(set(runs)) == len(grid.rows) and column.index != at:
            line = next((one for one in grid.columns if one.index == at), None) or Line((head[0],), 0, False)
            for one in scores:
                assert one.cell and at is not None
                block = grid.table.grid[one.cell.row.index][at]
                for number in bound.post.numbers.get(block, [])[:1]:
                    cell = Cell(block, one.cell.row, line)
                    yield Assertion(
                        one.subject | {"among": runs},
                        block,
                        {number: ("rank", number.printed.text)},
                        cell=cell,
                        is_wrong=None,
                    )
            return


def _verdicts(bound: BoundPost, grid: Grid, found: Sequence[Assertion]) -> Iterator[Assertion]:
    """Cells such as "n.s." or "better", and "yes" under "Significant?", in a row that makes one comparison."""
    for row in grid.rows:
        own = [one for one in found if one.cell and one.cell.row is row and "a" in one.subject]
        subjects = [one.subject for one in sorted(own, key=lambda one: "p" not in one.keys)]
        if len({(one["a"], one["b"], one.get("metric")) for one in subjects}) != 1:
            continue
        for cell in grid.across(row):
            text, header = cell.block.text.strip().casefold(), " ".join(cell.column.texts)
            is_asked = bool(says("significant", header) or re.search(r"(?i)\bsig\b|verdict", header))
            verdict = (
                "inconclusive"
                if says("noise", text) or text == "not significant"
                else _VERDICT_CELLS.get(text)
                if is_asked
                else None
            )
            if text == "significant" or (text in ("yes", "✅", "✓") and is_asked and "verdict" not in header.lower()):
                verdict = _direction(bound, own)
            is_corrected = re.search(r"(?i)holm|bonferroni|correct|adjust", header) and "family" not in subjects[0]
            alpha = re.search(r"[<=]\s*(0?\.\d+)", header)
            if (
                verdict
                and not is_corrected
                and (is_asked or re.match(r"(?i)result|$", header))
                and not (text in "❌✗" and "verdict" in header.lower())
            ):
                yield Assertion(
                    subjects[0] | ({"level": 1 - float(alpha[1])} if alpha and float(alpha[1]) != 0.05 else {}),
                    cell.block,
                    {},
                    verdict=verdict,
                    cell=cell,
                    is_wrong=None,
                )


def unclaimed_verdicts(grid: Grid, claimed: Collection[Block]) -> list[Block]:
    """The first cell of a table that speaks of significance, and that no claim has."""
    cells = (cell for row in grid.rows for cell in grid.across(row) if cell.block not in claimed)
    asked = (
        cell.block
        for cell in cells
        if any(says(kind, " ".join([cell.block.text, *cell.column.texts])) for kind in ("significant", "noise"))
    )
    return [block for block in asked if re.search(r"[^\W\d]", block.text)][:1]


def _direction(bound: BoundPost, row: Sequence[Assertion]) -> str | None:
    """Whether the change that a row prints is for the better."""
    figures = (one.figure for slot, one in bound.verdicts.items() if any(slot.number in own.numbers for own in row))
    for figure in figures:
        if figure and len(figure.operands) == 2 and figure.facts:
            a, b = figure.operands
            return {1: "better", -1: "worse"}.get(
                bound.index.facts.better(figure.facts[-1]) * (1 if b.value > a.value else -1)
            )
    return None


def _with_a_direction(bound: BoundPost, cells: Sequence[Assertion]) -> set[Assertion]:
    """The cells among which one can be the best."""
    scored = [(one, one.cell) for one in cells if one.numbers and one.cell and "rank" not in one.keys]
    figures = {slot.number: one.figure for slot, one in bound.verdicts.items() if one.figure and one.figure.facts}
    ranked = set()
    for one, cell in (pair for pair in scored if "formula" not in pair[0].subject):
        labels = (label_unit(text)[0] for text in (*cell.column.texts, *cell.row.texts))
        if any(number in figures and bound.index.facts.better(figures[number].facts[-1]) for number in one.numbers):
            ranked.add(one)
        elif one.keys == {"value"} and (better := next(filter(None, map(usual_direction, labels)), None)):
            # The label knows a direction that the run does not, as "Accuracy" does of accuracy_mean.
            one.subject = one.subject | {"better": better}
            ranked.add(one)
    return ranked


def named(entry: Entry, assertions: Sequence[Assertion], post: str, taken: set[str]) -> Entry:
    """The entry with its post, and with an id that says what it is about."""
    first = assertions[0]
    if "table" in entry:
        about = "table " + (re.sub(r"(?i)^table\W*", "", first.block.headings[-1].text) if first.block.headings else "")
    else:
        own = " ".join(str(entry[key]) for key in ("run", "b", "a", "metric", "measurement") if key in entry)
        about = {"n": "queries", "level": "level"}.get(" ".join(first.keys), own)
    stem = "-".join(re.findall(r"[^\W_]+", about.casefold()))[:48].strip("-") or "claim"
    name = next(one for at in range(1, len(taken) + 2) if (one := stem if at == 1 else f"{stem}-{at}") not in taken)
    taken.add(name)
    return {"id": name, "post": post} | entry


# What `draft` gives back.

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
