"""Lines for a terminal. Whatever comes from a user's file passes through `inert`, and so stays text."""

import math
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import starmap
from typing import TYPE_CHECKING, NamedTuple

from claimcheck.posts.escaping import escaped, markdown_table
from claimcheck.posts.escaping import inert as inert

if TYPE_CHECKING:
    from claimcheck.runs.run import Measurement

_COLOURS = {"ok": 32, "FAIL": 31, "error": 31, "warn": 33, "unlisted": 33, "unplaced": 33, "unread": 33}
_WIDEST_COLUMN = 40


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(one) else 1 + (unicodedata.east_asian_width(one) in "WF") for one in text)


def aligned(rows: Sequence[Sequence[str]], right: Collection[int] = (), widest: float = _WIDEST_COLUMN) -> list[str]:
    """Rows with their cells in columns. A cell that is wider than `widest` does not widen the rest."""
    rows = [[inert(cell) for cell in row] for row in rows]
    widths = Counter[int]()
    for row in rows:
        # A last cell may run on, unless it is to end where the others do.
        for at, cell in enumerate(row if len(row) - 1 in right else row[:-1]):
            widths[at] = max(widths[at], _width(cell) if _width(cell) <= widest else 0)

    def padded(at: int, cell: str) -> str:
        space = " " * (widths[at] - _width(cell))
        return (space + cell if at in right else cell + space) + ("  " if widths[at] or cell else "")

    return ["".join(starmap(padded, enumerate(row))).rstrip() for row in rows]


class Remark(NamedTuple):
    """What is said of a number, a table or a file."""

    # A status such as ok or FAIL, then as a rule its place, and what was found.
    cells: Sequence[str]
    below: Sequence[str] = ()


class Text:
    """What a command prints: `lines` go to standard output and `notes` to standard error."""

    def __init__(self, colour: bool = False) -> None:
        self.lines: list[str] = []
        self.notes: list[str] = []
        self._colour = colour

    def add(self, *lines: str) -> None:
        self.lines += map(inert, lines)

    def add_verbatim(self, line: str) -> None:
        """A line of a patch, which needs its tabs and its carriage return."""
        body = line.removesuffix("\r")
        self.lines.append("\t".join(map(inert, body.split("\t"))) + line[len(body) :])

    def remarks(self, remarks: Iterable[Remark], indent: int = 0) -> None:
        """The one way in which a result is printed: in columns, its status coloured, and its evidence under it."""
        remarks = list(remarks)
        for ((status, *_), below), line in zip(remarks, aligned([one.cells for one in remarks]), strict=True):
            rest = line.removeprefix(status)
            is_coloured = self._colour and status in _COLOURS
            self.lines.append(f"\x1b[{_COLOURS[status]}m{status}\x1b[0m{rest}" if is_coloured else line)
            self.add(*(" " * (indent or len(line) - len(rest.lstrip())) + one for one in below))

    def gap(self) -> None:
        self.lines += [""] if self.lines and self.lines[-1] else []

    def note(self, notes: Iterable[str], kind: str = "note") -> None:
        self.notes += [line for note in dict.fromkeys(notes) if (line := inert(f"{kind}: {note}")) not in self.notes]

    def table(self, headers: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> None:
        spaced = [f"  {one}" if at in right else f"{one}  " for at, one in enumerate(headers)]
        cells = ([cell.strip(" ") for cell in row] for row in rows)
        self.lines += aligned([spaced, *cells], right, math.inf) if rows else []


def figure(value: float | None, signed: bool = False, like: float | None = None) -> str:
    """A number with four decimals, or fewer where it is large. `like` gives several numbers the same precision."""
    if value is None:
        return "–"
    size = abs(like or value)
    sign = "+" if signed else ""
    if size and not 1e-4 <= size < 1e12:
        return f"{value:{sign}.3e}"
    places = 4 if size < 10 else max(0, 3 - int(math.log10(size)))
    return f"{value + 0.0:{sign},.{places}f}"


def stated(one: "Measurement") -> str:
    """A recorded figure, to the digits that it was given to."""
    if one.decimals is not None:
        return f"{one.value:,.{max(0, one.decimals)}f}"
    return f"{one.value:,.0f}" if one.value == int(one.value) else figure(one.value)


def probability(p: float | None) -> str:
    return "–" if p is None else "<1e-300" if p < 1e-300 else f"{p:.1e}" if p < 0.001 else f"{p:.3f}"


def with_unit(metric: str, unit: str | None) -> str:
    return f"{metric} ({unit})" if unit and not metric.rstrip(")").endswith(unit) else metric


def percent(share: float) -> str:
    return f"{share * 100:.6g}%"


def markdown_of(headers: Sequence[str], rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> list[str]:
    """A table in which a user's text can become no link, tag or cell of its own."""
    return markdown_table((map(escaped, row) for row in [headers, *rows]), right)
