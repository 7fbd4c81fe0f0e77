"""A table's claim that has no `published`, to a claim for each cell that its post fills."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from claimcheck.claims.locating import Absence, find_tables, lines_of
from claimcheck.claims.model import BadClaim, Claim, OpenTable
from claimcheck.claims.parsing import cell_claim, table_claim
from claimcheck.core.ranks import RANK, in_digits
from claimcheck.errors import listing
from claimcheck.posts.opened import OpenPost
from claimcheck.posts.tables import Cell, Grid, Line


def cell_claims(table: OpenTable, post: str, opened: OpenPost | None) -> Iterator[Claim | BadClaim]:
    entry: dict[str, Any] = {**table.entry, "post": post}

    def bad(problem: str, line: int | None = None) -> BadClaim:
        return BadClaim(entry["id"], table.index, (post,), (f"claim '{entry['id']}': {problem}",), line)

    if opened is None:
        yield bad(f"its numbers are those of {post}, which was not read; give a copy with --post")
        return
    found = find_tables(opened, table_claim(entry), entry.get("section"))
    if "rows" not in entry["table"] and not isinstance(found, Absence):
        found = [one for one in found if not one[1]] or found
        if found[1:]:
            lines = [opened.post.line_of(grid.first_cell) for grid, _ in found if grid.first_cell]
            problem = f"the tables at lines {listing(lines)} of {post} all have its columns"
            yield bad(f"{problem}; choose one by 'section', 'caption' or 'rows'", lines[0])
            return
        entry["table"] = entry["table"] | {"rows": _every_row(*found[0])}
    whole, rows, columns = table_claim(entry), entry["table"].get("rows", {"": {}}), entry["table"]["columns"]
    claims = [
        claim
        for row in rows
        for column in columns
        for claim in [cell_claim(entry, table.index, whole, row, column, rows[row], None)]
        if isinstance(found, Absence) or _is_filled(opened, found, row, column, claim)
    ]
    yield from claims or [bad("its table has no number in these rows and columns; correct them, or remove the claim")]


def _every_row(grid: Grid, is_turned: bool) -> Mapping[str, Any]:
    lines = {short_label(grid, line): line for line in (grid.columns if is_turned else grid.rows) if line.labels}
    return {label: {"is": label} if label in line.texts else {} for label, line in lines.items()}


def short_label(grid: Grid, line: Line) -> str:
    """The first label of its own that finds the line alone; or else all of them, counted if they repeat: `C#2`."""
    own = [one in grid.table.grid[line.index] if line.is_row else True for one in line.labels]
    texts = [text for text, is_own in zip(line.texts, own, strict=True) if is_own]
    # A label that is a number, such as a rank, may change with the next run.
    texts = [text for text in texts if not re.fullmatch(r"#?\d+\.?|\W*", text)] or texts
    names = [*(texts if line.is_row else texts[::-1]), " / ".join(line.texts)]
    alone = (name for name in names if lines_of(grid, name, line.is_row) == [line])
    alike = lines_of(grid, names[-1], line.is_row)
    return next(alone, f"{names[-1]}#{alike.index(line) + 1}" if line in alike else names[-1])


def _is_filled(
    opened: OpenPost, found: list[tuple[Grid, bool]], row: str, column: str, claim: Claim | BadClaim
) -> bool:
    """A dash or "n/a" claims nothing. For a verdict or a statement, any word does."""

    def holds_something(cell: Cell) -> bool:
        if isinstance(claim, Claim) and not claim.keys:
            return bool(cell.block.text.strip("-–— "))
        if isinstance(claim, Claim) and claim.keys == (RANK,) and in_digits(cell.block.text).isdecimal():
            return True
        numbers = opened.post.numbers.get(cell.block, ())
        return any(not one.aside or one.printed.text == cell.block.text for one in numbers)

    return any(
        holds_something(grid.cell(first, second))
        for grid, is_turned in found
        for first in lines_of(grid, row, not is_turned)
        for second in lines_of(grid, column, is_turned)
    )
