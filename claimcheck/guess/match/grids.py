"""A post's tables as lines of slots, also those that are printed inside code blocks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import define, evolve, field

from claimcheck.core.units import PERCENT, POINTS
from claimcheck.guess.facts.names import Scope, words_of
from claimcheck.guess.match.slots import Slot, mark_of
from claimcheck.guess.match.vocabulary import says
from claimcheck.posts.plain import printed_tables
from claimcheck.posts.post import Block, Number, Post
from claimcheck.posts.tables import Cell, Grid, label_unit

# A longer cell is a sentence.
_CELL_LENGTH = 60
# How much a name counts in a cell before the results, in a caption, in the nearest heading, and further off.
_SETTING, _CAPTION, HEADING, _FAR_OFF = 0.7, 0.55, 0.45, 0.2


class Position(NamedTuple):
    row: int
    column: int
    # Which of its cell's numbers it is.
    part: int


@define(eq=False)
class SlotTable:
    line: int
    # Its captions and its headings, the nearest first.
    titles: list[str]
    grid: Grid | None = None
    slots: dict[Position, Slot] = field(factory=dict)
    cells: dict[Slot, Cell] = field(factory=dict)

    def lines(self, is_row: bool) -> dict[tuple[int, int], dict[int, Slot]]:
        """Each row or column, once for each part of its cells, with its slots by where they cross it."""
        found: dict[tuple[int, int], dict[int, Slot]] = defaultdict(dict)
        for at, slot in self.slots.items():
            along, across = (at.row, at.column) if is_row else (at.column, at.row)
            found[along, at.part][across] = slot
        return found


def tables_of(post: Post, grids: Sequence[Grid]) -> list[SlotTable]:
    tables = [_table_of(grid, grid.first_cell, post) for grid in grids if grid.first_cell]
    tables += [table for block in post.blocks if block.tag == "pre" for table in _printed_tables(block, post)]
    return sorted((table for table in tables if table.slots), key=lambda table: table.line)


def headings_scope(block: Block) -> Scope:
    return tuple((heading.text, _FAR_OFF if at else HEADING) for at, heading in enumerate(block.headings[::-1]))


def _table_of(grid: Grid, first: Block, post: Post) -> SlotTable:
    # A result in a caption names nothing, as 0.5 would name a threshold.
    blocks = (block for block in (grid.table.caption, grid.lead) if block and block.tag != "pre")
    captions = [re.sub(r"(?<![\w.@=-])\d+\.\d+", "", block.text[-300:]) for block in blocks]
    table = SlotTable(post.line_of(first), [*captions, *(heading.text for heading in first.headings[::-1][:2])], grid)
    around = (*((text, _CAPTION) for text in captions), *headings_scope(first))
    around += tuple((block.text, _FAR_OFF) for block in grid.corner)
    seen, baseline = set[Block](), re.search(r"(?i)\bbaseline(?::| is|,)?\s+([\w.+-]*\w)", " ".join(captions))
    for row in grid.rows:
        settings: Scope = ()
        for cell in grid.across(row):
            block, labels = cell.block, (" ".join(row.texts), " ".join(cell.column.texts))
            if block in row.labels or block in seen or len(block.text) > _CELL_LENGTH:
                continue
            seen.add(block)
            # As in the table that `diff` prints: such a column is about the system that the caption names.
            labels = (baseline[1], labels[1]) if baseline and "baseline" in labels[1].lower() else labels
            numbers = [number for number in post.numbers.get(block, ()) if not number.aside]
            for part, slot in enumerate(_slots(numbers, 0, len(block.text), labels, around + settings, cell.unit)):
                table.slots[Position(row.index, cell.column.index, part)], table.cells[slot] = slot, cell
            # The cells before a row's results may be its settings, such as k or a model's size.
            if cell.column.index <= 3 and (not numbers or re.fullmatch(r"\d+|0\.\d", block.text)):
                settings += ((block.text, _SETTING),)
    return table


def _slots(
    numbers: Sequence[Number], start: int, end: int, labels: tuple[str, str], around: Scope, unit: str | None
) -> Iterator[Slot]:
    """The numbers of a cell. In "0.62 / 0.54" under "Recall / MRR", each has its part of the label."""
    text = numbers[0].block.text[start:end] if numbers else ""
    shifted = [evolve(one.printed, start=one.printed.start - start, end=one.printed.end - start) for one in numbers]
    split = (re.split(r"(?<=\()(?=[^()]*/)", label) for label in labels)  # "Latency (p50 / p95)"
    lists = [["".join([*stem, part]) for part in re.split(r"\s*/\s*", rest)] for *stem, rest in split]
    is_listed = [len(parts) == len(numbers) > 1 and "/" in text for parts in lists]
    around += tuple((label, _SETTING) for label, listed in zip(labels, is_listed, strict=True) if listed)
    for at, printed in enumerate(shifted):
        own = tuple(lists[side][at] if is_listed[side] else labels[side] for side in (0, 1))
        mark = "" if any(is_listed) else mark_of(text, shifted, at)
        # In "Accuracy (± SD)", the SD is said only of the number that follows the ±.
        own = tuple(re.sub(r"±.*", "", label) if "±" in text and not mark else label for label in own)
        if len(numbers) == 2 and printed.is_whole and not printed.unit and shifted[1 - at].unit == PERCENT:
            mark = mark or "n"  # "3 (75%)"
        before, after = shifted[at - 1].end if at else 0, shifted[at + 1].start if at + 1 < len(numbers) else None
        mark = f"{mark} {text[before : printed.start]} {text[printed.end : after]}".replace("±", "").strip()
        slot = Slot(numbers[at], numbers[at].printed, own, mark, around, in_table=True)
        # A row's unit is not that of its count, its wins or its p-value.
        is_tally = says("wins losses ties", own[1]) or ("n" in slot.cues if numbers[1:] else words_of(own[1]) == ("n",))
        is_test, given = "pvalue" in slot.cues or re.match(r"p(?: \(|$)", own[1]), printed.implied_unit or unit
        if not (printed.unit or is_test or (printed.is_whole and is_tally)):
            is_gain = at and (given, printed.sign) == (PERCENT, "+")
            slot.printed = evolve(slot.printed, unit=POINTS if is_gain else given)
        yield slot


def _printed_tables(block: Block, post: Post) -> Iterator[SlotTable]:
    starting = {number.printed.start: number for number in post.numbers.get(block, ())}
    for above, rows, width in printed_tables(block.text, starting):
        header = above[-width:] if len(above) >= max(2, width) else [""] * width
        around = (*headings_scope(block), ("" if any(header) else " ".join(above), _CAPTION))
        table = SlotTable(post.line_of(block, rows[0][0].start()), [text for text, _ in around[:1]])
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells[-width:]):
                numbers = [starting[at] for at in range(*cell.span()) if at in starting]
                labels = " ".join(name[0] for name in cells[:-width]).rstrip(":"), header[column]
                unit = label_unit(labels[1])[1] or label_unit(labels[0])[1]
                for part, slot in enumerate(_slots(numbers, *cell.span(), labels, around, unit)):
                    table.slots[Position(row, column, part)] = slot
        yield table
