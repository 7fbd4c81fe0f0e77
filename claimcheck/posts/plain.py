"""Plain text to paragraphs, list items, headings and aligned tables."""

import re
from collections.abc import Container, Iterator
from itertools import groupby, takewhile

from claimcheck.posts.building import Builder

_RULE = re.compile(r"[-=~+|:_*─-╿ \t]*")
_CELL = re.compile(r"[^\s|│┃║]+(?: [^\s|│┃║]+)*")
_LINE, _CODE = re.compile(r"[^\r\n]+"), re.compile(r'[="]|--\w|^[$#>]')
# A word, a date or a time of day.
_NO_SCORE = re.compile(r"[^\W\d]{4}|\d[.:-]\d+[.:-]")
Row = list[re.Match[str]]
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)])\s+")


def _rows(source: str, start: int, end: int) -> list[Row]:
    """The cells of each line, which bars or several spaces part. A line that is only drawn has none."""
    lines = (line for line in _LINE.finditer(source, start, end) if not _RULE.fullmatch(line[0]))
    return [list(_CELL.finditer(source, *line.span())) for line in lines]


def printed_tables(source: str, numbers: Container[int]) -> Iterator[tuple[list[str], list[Row], int]]:
    """The tables in a program's output: the words above each, its rows, and how many numbers each row ends in.

    `numbers` has the places at which one starts.
    """

    def scores(cells: Row) -> int:
        are_scores = (cell.start() in numbers and not _NO_SCORE.search(cell[0]) for cell in cells[:0:-1])
        return sum(takewhile(bool, are_scores)) if cells and not _CODE.search(cells[0][0]) else 0

    above: list[str] = []
    for width, same in groupby(_rows(source, 0, len(source)), scores):
        rows = list(same)
        if width and (len(rows) > 1 or above):
            yield above if len(above) > width else " ".join(above).split(), rows, width
        above = [] if width else [cell[0] for cell in rows[-1]]


def feed_plain(builder: Builder, source: str) -> None:
    lines: list[re.Match[str]] = []
    for line in re.finditer(r"([^\r\n]*)(?:\r\n?|\n|\Z)", source):
        if line[1].strip():
            lines.append(line)
        elif lines:
            _feed_paragraph(builder, lines)
            lines = []


def _element(builder: Builder, tag: str, text: str, start: int) -> None:
    builder.open(tag)
    if bold := re.fullmatch(r"\*\*(.+)\*\*", text):
        builder.open("b")
        text, start = bold[1], start + 2
    builder.text(text, range(start, start + len(text)))
    builder.close(tag)


def _feed_paragraph(builder: Builder, lines: list[re.Match[str]]) -> None:
    source = lines[0].string
    rows = _rows(source, lines[0].start(), lines[-1].end())
    if lines[0][1].rstrip().endswith(":") and len(rows) > 2 and _is_table(rows[1:]):
        _element(builder, "p", lines[0][1], lines[0].start())
        rows = rows[1:]
    if _is_table(rows):
        builder.open("table")
        for index, cells in enumerate(rows):
            builder.open("tr")
            if len(cells) < len(rows[1]):
                _element(builder, "th", "", 0)
            for cell in cells:
                _element(builder, "td" if index else "th", cell[0], cell.start())
        builder.close("table")
        return
    if len(lines) > 1 and re.fullmatch(r"={3,}\s*|-{3,}\s*", lines[1][1]):
        _element(builder, "h1" if lines[1][1][0] == "=" else "h2", lines[0][1], lines[0].start())
        lines = lines[2:]
    builder.open("p")
    indents: list[int] = []
    for index, line in enumerate(lines):
        # "200. Then" may be a sentence's end that wrapped, so a numbered item needs a list to be in.
        item = _ITEM.match(line[1])
        starts_item = bool(item) and (bool(indents) or not index or lines[index - 1][1].rstrip().endswith(":"))
        start = line.start()
        if item and starts_item:
            builder.set_aside(item[0], start, "list marker")
            _open_item(builder, item[0], indents)
            start += item.end()
        builder.text(source[start : line.end()], range(start, line.end()))
    builder.close("p")
    for _ in indents:
        builder.close("ul")


def _open_item(builder: Builder, marker: str, indents: list[int]) -> None:
    """`indents` has the depth of each list that is open. An item with a number shows it, in whichever list."""
    indent = len(marker) - len(marker.lstrip())
    while indents and indent < indents[-1]:
        builder.close("ul")
        indents.pop()
    if not indents or indent > indents[-1]:
        builder.open("ul")
        indents.append(indent)
    builder.open("li", {"value": marker.strip().rstrip(".)")})


def _is_table(rows: list[Row]) -> bool:
    if len(rows) < 2 or len(rows[1]) < 2 or len(rows[1]) - len(rows[0]) not in (0, 1):
        return False
    return all(len(row) == len(rows[1]) and re.fullmatch(r"\W{0,2}\d.{0,25}|[-–—]|n/a", row[-1][0]) for row in rows[1:])
