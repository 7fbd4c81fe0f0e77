"""Tags and text, in order, to blocks and tables. Markdown, HTML and LaTeX all arrive here."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from html import unescape

from attrs import define, evolve, field

from claimcheck import limits
from claimcheck.core.markup import SCRIPTS, WIDE, left_over_edits, maths_edits, script_edits
from claimcheck.errors import ClaimcheckError
from claimcheck.posts.elements import BLOCKS, CELLS, HEADINGS, OUTSIDE, VOID, Element, child_of, is_icon
from claimcheck.posts.post import (
    BOLD,
    CODE,
    REFERENCE_AFTER,
    REFERENCE_BEFORE,
    STRUCK,
    Block,
    Heading,
    Omission,
    PostTable,
    styled_runs,
)

# A table's cells as they arrive, row by row, to its grid.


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


# Tags and text, in order, to blocks and tables. Markdown, HTML and LaTeX all arrive here.

# A lone space may group thousands, so every other gap is kept apart from it.
_GAP = re.compile(r"^[\s\u200b\ufeff]+|[\s\u200b\u2060\u00ad\ufeff]{2,}|[^\S \n]|[\u200b\u2060\u00ad\ufeff]|\s\Z")
_BOLD_MATHS = re.compile(r"\\(?:mathbf|textbf|boldsymbol|bm)\{[^{}]*\}|\\bf\b[^{}$]*")


_RESULT = re.compile(r"(?<![\w.])\d*[.,]\d+(?!\.?\d)|\d\s?(?:[%×]|x\b|ms\b|pp\b|points\b)")


@define
class _BlockText:
    text: str
    offsets: list[int]
    styles: bytearray

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> "_BlockText":
        pieces, offsets, styles, done = [], [], bytearray(), 0
        for start, end, new in edits:
            pieces += [self.text[done:start], new]
            at = min(start, len(self.text) - 1)
            offsets += self.offsets[done:start] + [self.offsets[at]] * len(new)
            styles += self.styles[done:start] + self.styles[at : at + 1] * len(new)
            done = end
        if not pieces:
            return self
        return _BlockText(
            "".join(pieces) + self.text[done:], offsets + self.offsets[done:], styles + self.styles[done:]
        )

    def tidied(self, has_maths: bool) -> "_BlockText":
        for bold in _BOLD_MATHS.finditer(self.text):
            self.styles[slice(*bold.span())] = bytes([BOLD]) * len(bold[0])
        plain = self.edited(edit for edit in maths_edits(self.text) if has_maths and not self.styles[edit[0]] & CODE)
        if not plain.text.isascii():
            plain = plain.edited(script_edits(plain.text))
            plain = plain.edited(left_over_edits(plain.text))
        return plain.edited((*gap.span(), _narrowed(gap)) for gap in _GAP.finditer(plain.text))

    def without(
        self, spans: list[tuple[int, int]], has_maths: bool
    ) -> tuple["_BlockText", tuple[tuple[int, str], ...]]:
        """The tidied text without these spans, and each of them with its place in that."""
        if not spans:
            return self.tidied(has_maths), ()
        # Counted in this text, since a macro's offsets in the source need not rise.
        counted = _BlockText(self.text, list(range(len(self.text))), self.styles)
        rest = counted.edited((*span, " ") for span in spans).tidied(has_maths)
        gone = tuple((bisect_right(rest.offsets, start), self.text[start:end]) for start, end in spans)
        return _BlockText(rest.text, [self.offsets[at] for at in rest.offsets], rest.styles), gone


def _narrowed(gap: re.Match[str]) -> str:
    spaces = [character for character in gap[0] if character.isspace()]
    if not spaces or gap.start() == 0 or gap.end() == len(gap.string):
        return ""
    return "\n" if {"\n", "\r"} & set(spaces) else "\t" if len(spaces) > 1 or spaces == ["\t"] else " "


class Builder:
    def __init__(self, name: str, whole_page: bool = False) -> None:
        self.omissions: list[Omission] = []
        # Whether `$…$` in the text is still to be read.
        self.has_maths = True
        self._name, self._whole_page = name, whole_page
        self._stack, self._open = [Element("")], Counter[str]()
        self._pieces: list[str] = []
        self._offsets: list[int] = []
        self._styles = bytearray()
        self._headings: tuple[Heading, ...] = ()
        self._grids: list[GridBuilder] = []
        self._cell_count, self._span_end, self._starts_with_reference = 0, -1, False
        self._blocks: list[tuple[Block, str]] = []
        self._apart: list[Block] = []
        self._tables: list[PostTable] = []
        # The captions that have no table yet, and for each open figure how many tables and captions came before it.
        self._captions: list[Block] = []
        self._figures: list[tuple[int, int]] = []

    @property
    def cells(self) -> GridBuilder:
        """The table that is being built."""
        return self._grids[-1]

    def text(self, text: str, offsets: Sequence[int]) -> None:
        element = self._stack[-1]
        if element.apart and not element.unseen:
            self.apart(text, offsets, element.apart)
        elif text and not element.unseen:
            if re.match(r"\d*\.\d", text) and re.search(r"\d\.\d+\Z", self._last_piece()[-40:]):
                self.gap()  # 95.0 and 1.5 with only markup between them
            self._pieces.append(text if text.isascii() else text.translate(WIDE))
            self._offsets += offsets
            self._styles += bytes([element.style]) * len(text)
            if self._starts_with_reference and text.strip():
                self._styles[-len(text.lstrip())] |= REFERENCE_BEFORE
                self._starts_with_reference = False

    def apart(self, text: str, offsets: Sequence[int], rule: str = "image") -> None:
        """Text that is set aside and leaves the paragraph around it whole, as that of a drawing does."""
        if re.search(r"\d", text):
            self._apart.append(Block("img", text, offsets, bytes(len(text)), self._headings, rule))

    def _last_piece(self) -> str:
        return self._pieces[-1] if self._pieces else ""

    def _ends_in_digit(self) -> bool:
        return self._last_piece()[-1:].isdigit()

    def _mark(self, text: str) -> None:
        """Characters that stand for markup, and so have no place of their own in the source."""
        if self._offsets:
            self.text(text, self._offsets[-1:] * len(text))

    def gap(self) -> None:
        self._mark("\n")

    def set_aside(self, text: str, start: int, rule: str) -> None:
        self.open("div", aside=rule)
        self.text(text, range(start, start + len(text)))
        self.close("div")

    def open(self, tag: str, attributes: Mapping[str, str] | None = None, aside: str | None = None) -> None:
        self._close_implied(tag)
        element = child_of(self._stack[-1], tag, attributes or {}, self._whole_page, self._ends_in_digit())
        element = evolve(element, aside=aside or element.aside, in_cell=element.in_cell and bool(self._grids))
        # Two spans side by side are two things on the page, and their digits are not one number.
        is_next = tag == "mn" or (tag == "span" and self._span_end == len(self._offsets))
        is_beside = is_next and self._ends_in_digit()
        if tag in ("br", "img") or (is_beside and not element.script) or (tag in BLOCKS and self._stack[-1].in_cell):
            self.gap()
        elif tag in BLOCKS or tag in ("table", "tr") or tag in CELLS:
            self._flush()
        if tag in VOID:
            return
        if tag == "table":
            self._grids.append(GridBuilder())
        elif tag == "figure":
            self._figures.append((len(self._tables), len(self._captions)))
        elif self._grids and (tag == "tr" or (tag in CELLS and self.cells.row < 0)):
            self.cells.next_row()
        if element.script:
            self._mark(SCRIPTS[element.script][0])
        self._stack.append(element)
        self._open[tag] += 1

    def reference(self) -> None:
        spaces = len("".join(self._pieces[-3:])) - len("".join(self._pieces[-3:]).rstrip())
        if spaces < len(self._styles):
            self._styles[-1 - spaces] |= REFERENCE_AFTER
        else:
            self._starts_with_reference = True

    def end_styles(self, tags: Sequence[str]) -> None:
        """Ends bold or code for the rest of the innermost element, as a switch of LaTeX does."""
        ended = sum({"b": BOLD, "code": CODE}[tag] for tag in tags)
        self._stack[-1] = evolve(self._stack[-1], style=self._stack[-1].style & ~ended)

    def icon(self, description: str, offset: int) -> None:
        """An arrow that is drawn, and not typed, may be a number's sign."""
        if is_icon(description):
            self.text("⟨icon⟩", [offset] * 6)

    def _close_implied(self, tag: str) -> None:
        """HTML lets a cell, row, item or paragraph end where the next begins."""
        ended = {"td": CELLS, "th": CELLS, "tr": {"tr", *CELLS}, "tbody": {"thead", "tr"}, "li": {"li"}}.get(tag)
        ended = ended or ({"p"} if tag in BLOCKS or tag == "table" else set())
        closing = None
        for element in self._stack[: -limits.NESTING : -1] if ended else ():
            if element.tag in ended:
                closing = element.tag
            elif element.tag in ("table", "ul", "ol") or (ended == {"p"} and element.tag in BLOCKS | CELLS):
                break
        if closing:
            self.close(closing)

    def close(self, tag: str) -> None:
        self._span_end = len(self._offsets) if tag == "span" else -1
        while self._open[tag]:
            element = self._stack[-1]
            if element.script:
                self._mark(SCRIPTS[element.script][1])
            if element.tag in CELLS and self._grids:
                cell = self._flush() or Block(element.tag, "", [], b"", self._headings)
                is_data = element.tag == "td" and not self._open["thead"]
                self._count_cells(self.cells.place(cell, element.span, is_data))
            elif element.tag in BLOCKS and element.in_cell:
                self.gap()
            elif element.tag in BLOCKS or element.tag in ("table", "tr"):
                block = self._flush()
                if element.tag == "caption" and self._grids:
                    self.cells.caption = block
                elif element.tag == "caption" and block:
                    self._captions.append(block)
            if element.tag == "table" and (cells := self._grids.pop()).size:
                self._count_cells(cells.size)
                self._tables += cells.tables(Block("td", "", [], b"", self._headings))
            elif element.tag == "figure":
                self._give_captions(*self._figures.pop())
            self._open[self._stack.pop().tag] -= 1
            if element.tag == tag:
                return

    def _give_captions(self, first_table: int, first_caption: int) -> None:
        """A float's captions go to its tables in order, whether above or below them. A single one goes to all."""
        bare = [at for at in range(first_table, len(self._tables)) if not self._tables[at].caption]
        if (captions := self._captions[first_caption:]) and bare:
            for index, at in enumerate(bare):
                self._tables[at] = evolve(self._tables[at], caption=captions[min(index, len(captions) - 1)])
            del self._captions[first_caption:]

    def _flush(self) -> Block | None:
        """The block that ends here. Where all of a cell is struck out, it is one without text."""
        if not self._pieces:
            return None
        element, whole = self._stack[-1], _BlockText("".join(self._pieces), self._offsets, self._styles)
        self._pieces, self._offsets, self._styles = [], [], bytearray()
        spans = [match.span() for match in styled_runs(whole.styles, STRUCK)]
        text, struck = whole.without(spans, self.has_maths)
        for start, end in spans:
            # A block that is all struck out has no other to show it, so its first part does.
            shown = struck if start == spans[0][0] and not (text.text or element.aside or element.in_cell) else ()
            gone = Block("del", whole.text[start:end], whole.offsets[start:end], bytes(end - start), self._headings)
            self._blocks.append((evolve(gone, aside="struck out", within=element.within, struck=shown), element.region))
        if not text.text:
            return Block(element.tag, "", [], b"", self._headings, struck=struck) if element.tag in CELLS else None
        if (level := HEADINGS.get(element.block)) and not element.aside:
            self._headings = (*(one for one in self._headings if one.level < level), Heading(level, text.text))
        styles = bytes(text.styles)
        block = Block(
            element.block, text.text, text.offsets, styles, self._headings, element.aside, element.within, struck
        )
        self._blocks.append((block, element.region))
        return block

    def _count_cells(self, more: int) -> None:
        self._cell_count += more
        if self._cell_count > 2 * limits.TABLE_CELLS:  # each is counted when it is placed, and again in its grid
            raise ClaimcheckError(f"{self._name}: its tables have more than {limits.TABLE_CELLS:,} cells; split it")

    def finish(self) -> tuple[list[Block], list[PostTable]]:
        while len(self._stack) > 1:
            self.close(self._stack[-1].tag)
        self._flush()
        kept = self._article_regions()
        framing = {block for block, region in self._blocks if region not in kept and block.tag != "h1"}
        # A result is read wherever the page's author put it: in a banner, a side note or a table after the article.
        results = {one for one, region in self._blocks if region != "teaser" and _RESULT.search(one.text)}
        for table in self._tables:
            if results & (cells := {cell for row in (*table.grid, [table.caption]) for cell in row if cell}):
                results |= cells
        outside = framing - results
        blocks = [evolve(one, aside=one.aside or OUTSIDE) if one in outside else one for one, _ in self._blocks]
        tables = [one for one in self._tables if not any(c.aside or c in outside for row in one.grid for c in row)]
        return blocks + self._apart, tables

    def _article_regions(self) -> set[str]:
        """Where the post is. `<article>` also marks teasers and comments, so it counts only if it holds the bulk."""
        sizes = Counter[str]()
        for block, region in self._blocks:
            sizes[region] += 0 if block.aside else len(block.text)
        if not self._whole_page or 3 * (sizes["article"] + sizes["main"]) < sizes[""] + sizes["teaser"]:
            return {"", "main", "article", "teaser"}
        return {"main", "article"} if sizes["main"] + sizes["article"] else {""}


# HTML to tags and text.
#
# Not `html.parser`: before Python 3.13.4 it takes quadratic time on unclosed markup, and posts come from strangers.

TAG = r"""<(/?)([A-Za-z][-\w:.]*)((?=[\s/>])[^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*){0,100}|\s[^<>]*)>"""
_MARKUP = re.compile(rf"{TAG}|<!--|<[!?][^<>]*>|&#?\w{{1,32}};?")
_ATTRIBUTE = re.compile(r"""([-\w:]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']*)))?""")
_RAW = ("script", "style", "textarea")


def feed_html(builder: Builder, html: str, offsets: Sequence[int], ignored: Container[str] = ()) -> None:
    """`offsets` holds each character's place in the source file. The `ignored` tags are only being talked about."""
    done = 0
    unclosed: set[str] = set()

    def past(closing: str, start: int) -> int:
        # What is never closed stays text: a number that is hidden by mistake would go unchecked.
        found = None if closing in unclosed else re.compile(closing, re.IGNORECASE).search(html, start)
        if not found:
            unclosed.add(closing)
        return found.end() if found else start

    while markup := _MARKUP.search(html, done):
        start = markup.start()
        builder.text(html[done:start], offsets[done:start])
        done, tag = markup.end(), (markup[2] or "").lower()
        if markup[0].startswith("&"):
            text = unescape(markup[0]) if len(markup[0]) < 34 and not re.match(r"&#\w{9}", markup[0]) else markup[0]
            builder.text(text, offsets[start:done] if text == markup[0] else [offsets[start]] * len(text))
        elif markup[0] == "<!--":
            done = past("-->", done)
        elif tag in ignored:
            builder.gap()
        elif markup[1]:
            builder.close(tag)
        elif tag in _RAW:
            done = past(rf"</{tag}\s{{0,9}}>", done)
        elif tag:
            _open(builder, tag, markup, offsets)
    builder.text(html[done:], offsets[done:])


def _open(builder: Builder, tag: str, markup: re.Match[str], offsets: Sequence[int]) -> None:
    attributes = {one[1].lower(): one for one in _ATTRIBUTE.finditer(markup.string, *markup.span(3))}
    builder.open(tag, {name: one[2] or one[3] or one[4] or "" for name, one in attributes.items()})
    if tag in ("img", "i", "span"):
        builder.icon(markup[3], offsets[markup.start()])
    if tag == "img" and (alt := attributes.get("alt")) and alt[2]:
        builder.apart(alt[2], offsets[slice(*alt.span(2))])
    if markup[3].endswith("/") and tag not in ("td", "th", "tr", "table"):
        builder.close(tag)
