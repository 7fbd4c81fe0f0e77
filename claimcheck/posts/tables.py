"""Finding a table's cells by their row and column labels, in either orientation."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from attrs import frozen

from claimcheck.core.units import PERCENT, SPELLINGS
from claimcheck.posts.post import Block, Post, PostTable
from claimcheck.posts.quotes import words

_STATED_UNIT = (
    r"\s*[(\[,]\s*(?:in\s)?([^()\[\],\s][^()\[\],]{0,20}?)\.?(?:\s?(?:/|per\s|;)[^()\[\]]*)?\s*[↑↓]?\s*(?:[)\],]|$)"
    r"|(?:\sin\s|(?:_|\s/\s|(?<=\bp\d\d)\s)(?=(?:[mµn]?s|secs?|seconds|[kMG]i?B)$))(\S+)$|\s*(%)$"
    r"|^((?:[Mm]illis|S|s)econds|[Mm]inutes)(?=\s?\(|\sper\s|\s?/|$)"
)
Key = tuple[str, ...]


@frozen(eq=False)
class TableClaim:
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    # "best", "best in row" or "best in column".
    bold: str | None = None
    caption: str | None = None


@frozen(eq=False)
class Line:
    """A row or a column: its label cells, outermost first, and its index in the grid."""

    labels: tuple[Block, ...]
    index: int
    is_row: bool

    @property
    def texts(self) -> list[str]:
        return [" ".join(label.text.split()) for label in self.labels]


@frozen(eq=False)
class Cell:
    block: Block
    row: Line
    column: Line
    corner: tuple[Block, ...] = ()

    @property
    def unit(self) -> str | None:
        own = (label_unit(text)[1] for text in [*self.column.texts[::-1], *self.row.texts])
        # The corner's unit is the cells', unless it heads labels that are numbers themselves.
        shared = (label_unit(one.text)[1] for one in self.corner if not re.match(r"\d", "".join(self.row.texts)))
        return next(filter(None, chain(own, shared)), None)


def label_unit(label: str) -> tuple[str, str | None]:
    """A label without its arrows and its unit, and that unit."""
    label = re.sub(r"\(?[↑↓⬆⬇]\ufe0f?\)?", "", label[:300]).strip()
    for found in re.finditer(_STATED_UNIT, label):
        spelling = next(filter(None, found.groups()))
        unit = PERCENT if re.fullmatch(r"[×x]\s?100", spelling) else SPELLINGS.get(spelling)
        if unit and spelling != "B":  # "System (B)"
            return label if found[4] else (label[: found.start()] + label[found.end() :]).strip(), unit
    return label, None


class Grid:
    """A table with its rows and columns named."""

    def __init__(self, table: PostTable, post: Post, lead: Block | None) -> None:
        self.table, self._post, self.lead = table, post, lead
        head, body = table.grid[: table.header_rows], table.grid[table.header_rows :]
        width = len(table.grid[0])
        label_columns = 1
        while label_columns < width - 1 and not any(self.holds_result(row[label_columns]) for row in body):
            label_columns += 1
        # Text may stand behind columns of small whole numbers, as lm-evaluation-harness puts "Metric" behind "n-shot".
        scores = next(
            (
                at
                for at in range(width)
                if any(re.search(r"\d[.,%]", row[at].text) and self.holds_result(row[at]) for row in body)
            ),
            0,
        )
        later = [at for at in range(label_columns, scores) if not any(self.holds_result(row[at]) for row in body)]
        self.columns = [Line(_distinct([row[at] for row in head]), at, False) for at in range(1, width)]
        self.corner = _distinct([cell for row in head for cell in row[:label_columns]])
        self.rows: list[Line] = []
        group: list[Block] = []
        above: list[Block] = []
        for index, row in enumerate(body, table.header_rows):
            if width > 2 and all(cell is row[0] or not cell.text for cell in row):
                group = [row[0]]
                continue
            # An empty leading cell continues the group of the row above.
            labels = [*row[:label_columns], *(row[at] for at in later if re.search(r"\w", row[at].text))]
            first = next((at for at, cell in enumerate(labels) if cell.text), 0)
            above = [*above[:first], *labels[first:]]
            self.rows.append(Line(_distinct(group + above), index, True))
        self._named = {True: _by_name(self.rows), False: _by_name(self.columns)}

    def holds_result(self, cell: Block) -> bool:
        numbers = self._post.numbers.get(cell, ())
        return any(number.printed.start <= 2 and not number.aside for number in numbers)

    def lines(self, label: str, is_row: bool) -> list[Line]:
        """Where no line has that very label, `C#2` is the second that is labelled C."""
        found, counted = self._labelled(label, is_row), re.fullmatch(r"(?s)(.+)#([1-9]\d{0,5})", label)
        return found if found or not counted else self._labelled(counted[1], is_row)[int(counted[2]) - 1 :][:1]

    def _labelled(self, label: str, is_row: bool) -> list[Line]:
        exact, loose = self._named[is_row]
        found = exact.get(words(label)) or loose.get(words(label)) or []
        # Marks are no words, but they are all that tells "BM25" from "BM25†".
        return [line for line in found if label in (*line.texts, " / ".join(line.texts))] or found

    def cell(self, first: Line, second: Line) -> Cell:
        row, column = (first, second) if first.is_row else (second, first)
        return Cell(self.table.grid[row.index][column.index], row, column, self.corner)

    def across(self, line: Line) -> Iterator[Cell]:
        return (self.cell(line, other) for other in (self.columns if line.is_row else self.rows))

    def absent(self, rows: Collection[str], columns: Collection[str], transposed: bool) -> list[str]:
        return [label for label in rows if not self.lines(label, not transposed)] + [
            label for label in columns if not self.lines(label, transposed)
        ]

    @property
    def captions(self) -> list[Block]:
        """What tells this table from another with the same labels."""
        return [one for one in (self.table.caption, self.lead, *self.corner) if one]

    @property
    def first_cell(self) -> Block | None:
        return next((cell for row in self.table.grid for cell in row if cell.text), None)


def captioned(grids: Sequence[Grid], caption: str) -> list[Grid]:
    """The tables that have this very caption; failing that, those with these words in one."""
    wanted = "\n".join(["", *words(caption), ""])
    own = {grid: ["\n".join(["", *words(one.text), ""]) for one in grid.captions] for grid in grids}
    return [grid for grid in grids if wanted in own[grid]] or [
        grid for grid in grids if any(wanted in one for one in own[grid])
    ]


def _distinct(cells: Sequence[Block]) -> tuple[Block, ...]:
    return tuple(cell for cell in dict.fromkeys(cells) if cell.text)


def _by_name(lines: list[Line]) -> tuple[dict[Key, list[Line]], dict[Key, list[Line]]]:
    """A line goes by all its labels joined with " / " or by any one; failing that, by those without their unit."""
    exact: dict[Key, list[Line]] = defaultdict(list)
    loose: dict[Key, list[Line]] = defaultdict(list)
    for line in lines:
        for index, texts in ((exact, line.texts), (loose, [label_unit(text)[0] for text in line.texts])):
            for key in {words(text) for text in [" / ".join(texts), *texts]}:
                index[key].append(line)
    return exact, loose


# The paragraph that goes with each table: its caption below it, or else whatever stands just above it.

NUMBERED = r"(?i)tab(?:le|elle|la|leau|\.)\s?\w{1,4}(?:\s?[:.]|\s[-–—|])\s*"


def _is_caption(block: Block | None) -> bool:
    return bool(block and (block.tag == "figcaption" or re.match(NUMBERED, block.text)))


def leads_of(post: Post) -> dict[PostTable, Block | None]:
    around = _neighbours(post)
    above, below = ({one[side] for one in around.values() if _is_caption(one[side])} for side in (0, 1))
    # A caption between two tables is on the side where the post puts its others.
    theirs = below if len(below - above) > len(above - below) else below - above
    return {
        table: after if after in theirs else None if before in theirs else before
        for table, (before, after) in around.items()
    }


def _neighbours(post: Post) -> dict[PostTable, tuple[Block | None, Block | None]]:
    blocks = [block for block in post.blocks if not block.aside] if post.tables else []
    places = {block: at for at, block in enumerate(blocks)}

    def paragraph(at: int) -> Block | None:
        return blocks[at] if 0 <= at < len(blocks) and blocks[at].tag not in ("td", "th", "caption") else None

    found = {}
    for table in post.tables:
        own = [places[one] for row in ([table.caption], *table.grid) for one in row if one in places]
        found[table] = (paragraph(min(own) - 1), paragraph(max(own) + 1)) if own else (None, None)
    return found
