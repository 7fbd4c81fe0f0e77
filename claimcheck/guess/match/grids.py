"""A post's tables as lines of slots, also those that are printed inside code blocks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from attrs import define, evolve, field, frozen

from claimcheck.core.grammar import Printed
from claimcheck.core.units import PERCENT, POINTS
from claimcheck.guess.facts.words import words_of
from claimcheck.guess.match.features import SCOPES, Scope
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.vocabulary import says
from claimcheck.posts.plain import cells_of, is_rule
from claimcheck.posts.post import Block, Number, Post
from claimcheck.posts.tables import Cell, Grid, label_unit

# A longer cell is a sentence.
_CELL_LENGTH = 60


@frozen
class Position:
    row: int
    column: int
    # Which of its cell's numbers it is.
    part: int


@define(eq=False)
class SlotTable:
    """A table's numbers. A slot's `labels` are its row's, its column's, and the words and marks of its own cell."""

    line: int
    slots: dict[Position, Slot] = field(factory=dict)
    grid: Grid | None = None
    cells: dict[Slot, Cell] = field(factory=dict)

    def lines(self, is_row: bool) -> dict[tuple[int, int], dict[int, Slot]]:
        """Each row or column, once for each part of its cells, with its slots by where they cross it."""
        found: dict[tuple[int, int], dict[int, Slot]] = defaultdict(dict)
        for at, slot in self.slots.items():
            along, across = (at.row, at.column) if is_row else (at.column, at.row)
            found[along, at.part][across] = slot
        return found


def headings_scope(block: Block) -> Scope:
    weights = [SCOPES.heading, *[SCOPES.title] * len(block.headings)]
    return tuple(zip((one.text for one in block.headings[::-1]), weights, strict=False))


def without_results(block: Block, post: Post, start: int = 0, end: int | None = None) -> str:
    """A stretch of a block's text with its results blanked, so that 0.5 in a sentence names no threshold."""
    text = block.text
    for one in post.numbers.get(block, ()):
        if not one.aside and not one.printed.is_whole:
            text = (
                text[: one.printed.digits_at]
                + " " * len(one.printed.digits)
                + text[one.printed.digits_at + len(one.printed.digits) :]
            )
    return text[start:end]


def marks_of(text: str, numbers: Sequence[Printed], at: int) -> str:
    """The cue that a number's place among others gives it: after ±, at an end of an interval, or in "41/80"."""
    before = text[numbers[at - 1].end if at else 0 : numbers[at].start]
    after = text[numbers[at].end : numbers[at + 1].start] if at + 1 < len(numbers) else "end"
    is_pair = sum("/" in text[one.end : other.start] for one, other in pairwise(numbers[max(0, at - 2) : at + 3])) < 2
    if re.search(r"(?:±|\+/?-)\s*$", before):
        return "spread"
    if is_pair and re.fullmatch(r"\s*(?:/|of|out of)\s*", after) and numbers[at].is_whole and numbers[at + 1].is_whole:
        return "sum n"
    if (
        at
        and is_pair
        and re.fullmatch(r"\s*(?:/|of|out of)\s*", before)
        and numbers[at].is_whole
        and numbers[at - 1].is_whole
    ):
        return "n"
    for first, cue in ((at, "ci low"), (at - 1, "ci high")):
        if 0 <= first < len(numbers) - 1 and numbers[first].value <= numbers[first + 1].value:
            opening = text[numbers[first - 1].end if first else 0 : numbers[first].start]
            between = text[numbers[first].end : numbers[first + 1].start].strip()
            is_bracketed = re.search(r"(?:[(\[]|CI:?)\s*$", opening) and between in (",", ";", "to", "-", "–", "—")
            closing = text[numbers[first + 1].end :][:3]
            if is_bracketed and (re.match(r"\s*[)\]]", closing) or not opening.rstrip().endswith(("(", "["))):
                return cue
            if between in ("-", "–") or (between == "to" and re.search(r"(?i)rang\w+ from\s*$", opening)):
                return f"{cue} {'min' if first == at else 'max'}"
    return "pvalue" if re.search(r"(?i)\bp\s*=?\s*$", before) else ""


def _slots(numbers: Sequence[Number], span: tuple[int, int], names: tuple[str, str], around: Scope) -> Iterator[Slot]:
    start, end = span
    text, printed = numbers[0].block.text, [one.printed for one in numbers]
    shifted = [evolve(one, start=one.start - start, end=one.end - start) for one in printed]
    listed = [re.split(r"\s*/\s*", name) for name in names]
    for at, number in enumerate(numbers):
        is_listed = any(len(parts) == len(numbers) > 1 for parts in listed) and "/" in text[start:end]
        mark = "" if is_listed else marks_of(text[start:end], shifted, at)
        # "3 (75%)": a count beside its share.
        is_count = (
            len(numbers) == 2
            and number.printed.is_whole
            and not number.printed.unit
            and printed[1 - at].unit == PERCENT
        )
        mark = mark or ("n" if is_count else "")
        words = text[printed[at - 1].end if at else start : printed[at].start] + " "
        words += text[printed[at].end : printed[at + 1].start if at + 1 < len(numbers) else end]
        # "0.62 / 0.54" under "Recall / MRR".
        own = [
            parts[at] if len(parts) == len(numbers) > 1 and "/" in words else name
            for name, parts in zip(names, listed, strict=True)
        ]
        labels = (*own, f"{mark} {words.replace('±', '')}".strip())
        shared = tuple((name, SCOPES.setting) for name in names)
        yield Slot(number, number.printed, (*((one, SCOPES.label) for one in labels), *shared, *around), labels, True)


def _in_unit(slot: Slot, unit: str | None, is_alone: bool) -> Slot:
    printed = slot.printed
    # A row's unit is not that of its count, its wins or its p-value.
    column = slot.labels[1]
    is_counted = words_of(column) == ("n",) or any(says(kind, column) for kind in ("wins", "losses", "ties"))
    is_count = printed.is_whole and (is_counted or (not is_alone and "n" in slot.cues))
    if not (printed.unit or is_count or "pvalue" in slot.cues or re.match(r"p(?: \(|$)", column)):
        unit = printed.implied_unit or unit
        slot.printed = evolve(
            printed, unit=POINTS if unit == PERCENT and printed.sign == "+" and not is_alone else unit
        )
    return slot


def table_of(grid: Grid, post: Post, note: Block | None) -> SlotTable | None:
    if not grid.first_cell:
        return None
    table = SlotTable(post.line_of(grid.first_cell), grid=grid)
    around = headings_scope(grid.first_cell) + tuple((one.text, SCOPES.corner) for one in grid.corner)
    captions = [one for one in (grid.table.caption, grid.lead, note) if one and one.tag != "pre"]
    around += tuple((without_results(one, post)[-300:], SCOPES.caption) for one in captions)
    seen: set[Block] = set()
    baseline = next(
        filter(None, (re.search(r"(?i)\bbaseline(?::| is|,)?\s+([\w.+-]*\w)", one.text) for one in captions)), None
    )
    for row in grid.rows:
        settings: Scope = ()
        for cell in grid.across(row):
            block = cell.block
            numbers = [one for one in post.numbers.get(block, ()) if not one.aside]
            if block in row.labels or block in seen or len(block.text) > _CELL_LENGTH:
                continue
            seen.add(block)
            names = " ".join(row.texts), " ".join(cell.column.texts)
            for part, slot in enumerate(
                _slots(numbers, (0, len(block.text)), names, around + settings) if numbers else ()
            ):
                table.slots[Position(row.index, cell.column.index, part)] = _in_unit(slot, cell.unit, len(numbers) == 1)
                table.cells[slot] = cell
                if baseline and "baseline" in names[1].lower():
                    # Such a column is about the system that the caption names, whichever one its row does.
                    slot.scope = (
                        *((text, min(weight, SCOPES.setting)) for text, weight in slot.scope),
                        (baseline[1], SCOPES.label),
                    )
            # The cells before a row's results may be its settings, such as k or a model's size.
            if cell.column.index <= 3 and (not numbers or re.fullmatch(r"\d+|0\.\d", block.text)):
                settings += ((block.text, SCOPES.setting),)
    return table if table.slots else None


def printed_tables(block: Block, post: Post) -> Iterator[SlotTable]:
    """The tables in a code block: lines in a row that each have a name and then numbers."""
    lines = [one for one in re.finditer(r"[^\r\n]+", block.text) if not is_rule(one[0])]
    numbers = [one for one in post.numbers.get(block, ()) if _stands_alone(one)]
    by_line = {line: list(own) for line, own in groupby(numbers, lambda one: one.line)}
    rows = [_printed_row(line, by_line.get(post.line_of(block, line.start()), [])) for line in lines]
    at = 0
    for width, same in groupby(rows, lambda row: len(row[1])):
        run = list(same)
        if width and (len(run) > 1 or at):
            header = cells_of(block.text, *lines[at - 1].span()) if at and not rows[at - 1][1] else []
            yield _printed_table(block, post, run, header)
        at += len(run)


def _stands_alone(number: Number) -> bool:
    text, printed = number.block.text, number.printed
    before, after = text[printed.start - 1 : printed.start], text[printed.end : printed.end + 2]
    return not (printed.is_word or re.match(r"[\w@.=#-]", before) or re.match(r"\w|[.:-]\w", after))


_Row = tuple[str, list[tuple[tuple[int, int], list[Number]]]]


def _printed_row(line: re.Match[str], numbers: list[Number]) -> _Row:
    """A line's name, and its cells with their numbers; no cells unless it ends in numbers, as no line of code does."""
    text, end, cells = line.string, line.end(), list[tuple[tuple[int, int], list[Number]]]()
    for number in reversed(numbers):
        gap = text[number.printed.end : end]
        is_joined = bool(cells) and bool(re.fullmatch(r" ?[(\[±/,] ?|\s*(?:±|\+/-)\s*", gap))
        if not re.fullmatch(r"[\s|│┃║*)\]✓✗—-]*", gap) and not is_joined:
            break
        if not re.search(r"\w", text[line.start() : number.printed.start]) and cells:
            break
        stop, own = (cells[0][0][1], cells.pop(0)[1]) if is_joined else (number.printed.end, [])
        cells.insert(0, ((number.printed.start, stop), [number, *own]))
        end = number.printed.start
    name = text[line.start() : end]
    is_code = re.search(r"[=\"]|--\w|^\s*[$#>]", name) or not re.search(r"\w", name)
    return name.strip(" \t|│┃║:(["), [] if is_code or not re.search(r"\s\s|[\t|│┃║:]", line[0].strip()) else cells


def _printed_table(block: Block, post: Post, rows: list[_Row], header: list[re.Match[str]]) -> SlotTable:
    width, names = len(rows[0][1]), [one[0] for one in header]
    if len(names) < width:
        names = " ".join(names).split()
    title = " ".join(names) if len(names) < width or (width == 1 and len(names) == 1) else ""
    names = [""] * width if title or not names else names[-width:]
    table = SlotTable(rows[0][1][0][1][0].line)
    for row, (name, cells) in enumerate(rows):
        for column, (span, numbers) in enumerate(cells):
            around = (*headings_scope(block), (title, SCOPES.caption))
            unit = label_unit(names[column])[1] or label_unit(name)[1]
            for part, slot in enumerate(_slots(numbers, span, (name, names[column]), around)):
                table.slots[Position(row, column, part)] = _in_unit(slot, unit, len(numbers) == 1)
    return table


def tables_of(post: Post, grids: Sequence[Grid]) -> list[SlotTable]:
    order = {block: at for at, block in enumerate(post.blocks)}
    leads = {grid.lead for grid in grids}
    tables = []
    for grid in grids:
        last = max((order.get(cell, -1) for row in grid.table.grid for cell in row), default=-1)
        after = post.blocks[last + 1] if last + 1 < len(post.blocks) else None
        is_note = after and after.tag == "p" and after not in leads and re.match(r"(?i)\W|notes?\b|all\b", after.text)
        tables.append(table_of(grid, post, after if is_note else None))
    tables += [table for block in post.blocks if block.tag == "pre" for table in printed_tables(block, post)]
    return sorted(filter(None, tables), key=lambda table: table.line)
