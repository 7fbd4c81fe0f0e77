"""The parts of a post, whatever it was written in."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, cached_property

from attrs import define, field, frozen

from claimcheck.core.grammar import Printed
from claimcheck.errors import shorten

BOLD, CODE, STRUCK, DATE, ITALIC, QUOTED = 1, 2, 4, 8, 16, 32
# A reference or a citation, which shows nothing, stood after this character or before it.
REFERENCE_AFTER, REFERENCE_BEFORE = 64, 128
_SENTENCE_END = re.compile(
    r"[.!?](?<!\bvs.)(?<!\be\.g.)(?<!\bi\.e.)(?<!\bal.)(?<!\bca.)(?<!pprox.)(?<!\bFig.)(?<!\bp\.p.)[\"')”’]*\s|[。！？]"
)


@frozen
class Heading:
    level: int
    text: str


@frozen(eq=False)
class Container:
    """A quotation, a list or one of its items. `number` is where a list starts, or an item's own."""

    tag: str
    number: int | None = None


@frozen(eq=False)
class Block:
    """A paragraph, heading, list item or table cell. Each character has its offset in the source, and its style."""

    tag: str
    text: str
    offsets: Sequence[int]
    styles: bytes
    headings: tuple[Heading, ...]
    # The rule that sets the whole block aside. No quote or table is looked for in such a block.
    aside: str | None = None
    # What it stands in, outermost first.
    within: tuple[Container, ...] = ()
    # What is struck out, and so no part of `text`, with the place in `text` that it comes before.
    struck: tuple[tuple[int, str], ...] = ()

    def sentences(self) -> list[tuple[int, int]]:
        ends = [match.end() for match in _SENTENCE_END.finditer(self.text)]
        return [(start, end) for start, end in zip([0, *ends], [*ends, len(self.text)], strict=True) if start < end]

    def words_around(self, start: int, end: int, reach: int) -> str:
        """The sentence that a stretch is in, cut to about `reach` characters on either side."""
        ends = [one.end() for one in _SENTENCE_END.finditer(self.text, max(0, start - 2 * reach), end + 2 * reach)]
        first = max((one for one in ends if one <= start and one < end), default=0)
        last = min((one for one in ends if one >= end), default=len(self.text))
        before, after = self.text[first:start], self.text[end:last]
        before = before if len(before) <= reach else "…" + before[-reach:].split(" ", 1)[-1]
        after = after if len(after) <= reach else after[:reach].rsplit(" ", 1)[0] + "…"
        return " ".join((before + self.text[start:end] + after).split())


@frozen(eq=False)
class PostTable:
    """A grid in which a cell that spans several places stands in each of them."""

    grid: Sequence[Sequence[Block]]
    header_rows: int
    caption: Block | None = None


@frozen(eq=False)
class Number:
    printed: Printed
    block: Block
    line: int
    # The rule by which it is no result. A slot that stands on it checks it all the same.
    aside: str | None
    # The file that `line` is in: the post's own, or one that it includes.
    file: str = ""
    # Where its digits start in that line, from 1.
    column: int = 0

    @property
    def offset(self) -> int:
        return self.block.offsets[self.printed.digits_at]

    @property
    def sentence(self) -> tuple[int, int]:
        """Where its sentence starts and ends in its block."""
        return next(span for span in self.block.sentences() if self.printed.start < span[1])

    @property
    def quoted(self) -> str:
        return f'"{self.block.words_around(self.printed.start, self.printed.end, 70)}"'

    @property
    def is_bold(self) -> bool:
        return bool(self.block.styles[self.printed.digits_at] & BOLD)


@frozen(eq=False, slots=False)
class File:
    """One file of a post. Offsets run on through all of a post's files, and this one's begin at `start`."""

    name: str
    source: str
    encoding: str
    start: int = 0

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.source)

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset - self.start)

    def column_at(self, offset: int) -> int:
        """A byte-order mark is no column."""
        start = self._line_starts[self.line_at(offset) - 1]
        return offset - self.start - start + 1 - self.source.startswith("\ufeff", start)


@frozen
class Omission:
    """A part of the source that was not read as the post. If a reader sees it, its numbers have gone unchecked."""

    offset: int
    text: str
    reason: str
    is_seen: bool


@define(eq=False, slots=False)
class Post:
    files: list[File]
    blocks: list[Block]
    tables: list[PostTable]
    omissions: list[Omission] = field(factory=list)
    numbers: dict[Block, list[Number]] = field(factory=dict)

    @property
    def name(self) -> str:
        return self.files[0].name

    @property
    def encoding(self) -> str:
        return self.files[0].encoding

    @cached_property
    def source(self) -> str:
        """The text that offsets point into."""
        return "".join(file.source for file in self.files)

    @cached_property
    def text(self) -> str:
        """What a reader sees, a block to a line."""
        return "\n".join(block.text for block in self.blocks)

    def file_at(self, offset: int) -> File:
        return self.files[bisect_right(self.files, offset, key=lambda file: file.start) - 1]

    def note_on(self, left: Omission) -> str:
        file = self.file_at(left.offset)
        return f"{file.name}:{file.line_at(left.offset)}: '{shorten(left.text)}' is not checked, since {left.reason}"

    def place_of(self, block: Block, at: int = 0) -> tuple[str, int]:
        """The file and the line of a block's character."""
        offset = block.offsets[min(at, len(block.offsets) - 1)]
        file = self.file_at(offset)
        return file.name, file.line_at(offset)

    def line_of(self, block: Block, at: int = 0) -> int:
        return self.place_of(block, at)[1]

    def every_number(self) -> list[Number]:
        return [number for numbers in self.numbers.values() for number in numbers]


def styled_runs(styles: bytes | bytearray, wanted: int) -> list[re.Match[bytes]]:
    """The stretches that have any of the wanted styles."""
    return list(_run_pattern(wanted).finditer(styles))


@cache
def _run_pattern(wanted: int) -> re.Pattern[bytes]:
    return re.compile(b"[" + re.escape(bytes(style for style in range(256) if style & wanted)) + b"]+")


def line_starts(source: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", source))]
