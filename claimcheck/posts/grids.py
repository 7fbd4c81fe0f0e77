"""A table's cells as they arrive, row by row, to its grid."""

import re
from collections.abc import Sequence

from attrs import define, field

from claimcheck.posts.model import Block, PostTable


@define
class GridBuilder:
    caption: Block | None = None
    row: int = -1
    # LaTeX gives a cell's span from inside it, types the places under it as empty cells, and ends the head with a rule.
    is_latex: bool = False
    span: tuple[int, int] = (1, 1)
    ruled_rows: list[int] = field(factory=list)
    _column: int = 0
    _cells: dict[tuple[int, int], Block] = field(factory=dict)
    _data_rows: set[int] = field(factory=set)

    def next_row(self) -> None:
        self.row, self._column = self.row + 1, 0

    def place(self, cell: Block, span: tuple[int, int], is_data: bool) -> int:
        """Puts the cell in the next place, and says how many it takes. A negative span of rows runs upwards."""
        rows, columns = self.span if self.is_latex else span
        while not self.is_latex and (self.row, self._column) in self._cells:
            self._column += 1
        for row in range(self.row, self.row + rows, 1 if rows > 0 else -1):
            for column in range(self._column, self._column + columns):
                taken = self._cells.get((row, column))
                if not taken or (self.is_latex and cell.text and (row == self.row or not taken.text)):
                    self._cells[row, column] = cell
        if cell.text and (is_data or self.is_latex):
            self._data_rows.add(self.row)
        self._column, self.span = self._column + columns, (1, 1)
        return abs(rows) * columns

    @property
    def _width(self) -> int:
        return max((column + 1 for _, column in self._cells), default=0)

    @property
    def size(self) -> int:
        return self._width * (self.row + 1)

    def tables(self, empty: Block) -> list[PostTable]:
        """The table, unless it has no rows."""
        width, kept = self._width, sorted(self._data_rows) if self.is_latex else range(self.row + 1)
        rows = [[self._cells.get((row, column), empty) for column in range(width)] for row in kept]
        if not self.is_latex:
            return [PostTable(rows, max(1, min(self._data_rows, default=1)), self.caption)]
        used = [column for column in range(width) if any(row[column].text for row in rows)]  # the others are spacers
        rows = [[row[column] for column in used] for row in rows]
        above_rules = (sum(row < rule for row in kept) for rule in self.ruled_rows)
        return [PostTable(rows, _head_size(rows, next(filter(None, above_rules), 1)), self.caption)] if rows else []


def _head_size(rows: Sequence[Sequence[Block]], above_rule: int) -> int:
    """The rows above the first rule that hold no results, and those that a cell of the head reaches or divides into."""
    size = 1
    while size < len(rows) - 1:
        above, row = rows[size - 1], rows[size]
        has_results = any(re.match(r"\W{0,2}\d+(?:[.,]\d|\s?%)", cell.text) for cell in row[1:] if cell not in above)
        is_divided = any(
            above[at].text and above[at] is above[at - 1] and row[at] is not row[at - 1] for at in range(2, len(row))
        )
        is_reached = any(cell.text and cell is over for cell, over in zip(row, above, strict=True))
        is_above_rule = size < above_rule <= min(4, len(rows) - 1)
        has_own_label = row[0].text and row[0] is not above[0] and any(cell.text[:1].isdigit() for cell in row[1:])
        if not (is_reached or (is_divided and (is_above_rule or not has_own_label))) and (
            has_results or has_own_label or not is_above_rule
        ):
            break
        size += 1
    return size
