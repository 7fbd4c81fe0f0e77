"""A table's assertions as entries of a claims file: what rows share goes on the rows, and the rest on the columns."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, count, product
from typing import TYPE_CHECKING

from attrs import asdict, evolve, frozen

from claimcheck.claims.claim import Claim
from claimcheck.claims.locating import Absence, find_tables, lines_of, short_label
from claimcheck.claims.quoting import Assertion, Entry, find_quote, outlasts_a_run, quote_of_one, template
from claimcheck.claims.results import Place, Unlisted
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Block, Number
from claimcheck.posts.tables import NUMBERED, Cell, Grid, Line, TableClaim

if TYPE_CHECKING:
    from claimcheck.claims.verification import Examination

# A `section` and a `caption`.
Whereabouts = tuple[str | None, str | None]


@frozen(eq=False)
class ClaimedCell:
    row: str
    column: str
    fields: Entry
    published: object
    # Whether bold means best among such cells.
    is_ranked: bool


def label_of(grid: Grid, line: Line) -> str | None:
    """All of a line's labels, so that a change to any is noticed; or else one that finds it alone."""
    # A label that is a number, such as a rank, may change with the next run.
    texts = [text for text in line.texts if not re.fullmatch(r"\d+\.?", text)] or line.texts
    names = [" / ".join(texts), *texts, " / ".join(line.texts)]
    return next(
        (name for name in names if name and [one.index for one in lines_of(grid, name, line.is_row)] == [line.index]),
        None,
    )


def cell_fields(opened: OpenPost, one: Assertion) -> Entry:
    numbers = opened.post.numbers.get(one.block, [])
    if len(results := [number for number in numbers if not number.aside]) > 1:
        return one.subject | {
            "quote": template(one.block, numbers, one.slots, results[0].printed.start, len(one.block.text))
        }
    key = min(one.keys, default="value")
    return one.subject | ({"statistic": key} if key != "value" else {})


def _cell_published(one: Assertion, has_quote: bool) -> Entry | str:
    if one.verdict:
        return {"verdict": one.verdict, "quote": " ".join(one.block.text.split())}
    return one.published if has_quote else next(iter(one.published.values()))


def shared_fields(entries: Sequence[Entry]) -> Entry:
    return {key: value for key, value in entries[0].items() if all(one.get(key) == value for one in entries)}


def _without(entry: Entry, given: Entry) -> Entry:
    return {key: value for key, value in entry.items() if key not in given and not (key == "b" and "run" in given)}


def _row_fields(entries: Sequence[Entry]) -> Entry:
    subjects = {one.get("run", one.get("b")) for one in entries}
    has_run = len(subjects) == 1 and any("run" in one for one in entries)
    return ({"run": subjects.pop()} if has_run else {}) | shared_fields(entries)


def _rows_of(cells: Iterable[ClaimedCell]) -> dict[str, Entry]:
    by_row: dict[str, list[Entry]] = defaultdict(list)
    for one in cells:
        by_row[one.row].append(one.fields)
    rows = {row: _row_fields(entries) for row, entries in by_row.items()}
    # What all rows share is left to the columns, where it is told apart from what only some cells have.
    common = shared_fields(list(rows.values())) if len(rows) > 1 else {}
    return {row: _without(own, common) for row, own in rows.items()}


def arranged(rows: dict[str, Entry], cells: Iterable[ClaimedCell]) -> Iterator[tuple[Entry, list[ClaimedCell]]]:
    """One entry for the table; more where cells of one column differ in a way that their rows do not give."""
    layers: list[tuple[bool, Entry, list[ClaimedCell]]] = []
    for one in cells:
        rest = _without(one.fields, rows[one.row])
        fitting = (layer for layer in layers if layer[0] == one.is_ranked and layer[1].get(one.column, rest) == rest)
        if (layer := next(fitting, None)) is None:
            layers.append(layer := (one.is_ranked, {}, []))
        layer[1][one.column] = rest
        layer[2].append(one)
    for _, columns, members in layers:
        yield _entry({one.row: rows[one.row] for one in members}, columns, members), members


def _entry(rows: Entry, columns: Entry, members: Sequence[ClaimedCell]) -> Entry:
    published: dict[str, Entry] = defaultdict(dict)
    for one in members:
        published[one.row][one.column] = one.published
    shared = {
        key: value
        for key, value in shared_fields(list(columns.values())).items()
        if key != "metric" or len(columns) > 1
    }
    own = {name: {key: value for key, value in fields.items() if key not in shared} for name, fields in columns.items()}
    bold = {"bold": "best"} if members[0].is_ranked else {}
    return shared | {"table": {"rows": rows, "columns": own} | bold, "published": dict(published)}


def placed_at(entry: Entry, section: str | None, caption: str | None) -> Entry:
    table = ({"caption": caption} if caption else {}) | entry["table"]
    return ({"section": section} if section else {}) | entry | {"table": table}


def table_entries(
    opened: OpenPost, grid: Grid, cells: Sequence[Assertion], bold: Collection[Assertion] = ()
) -> Iterator[tuple[Entry, list[Assertion]]]:
    """The entries that find this table in its post. Among the cells of `bold`, bold means best."""
    named = {
        ClaimedCell(row, column, own, _cell_published(one, "quote" in own), one in bold): one
        for one in cells
        if one.cell and (row := label_of(grid, one.cell.row)) and (column := label_of(grid, one.cell.column))
        for own in [cell_fields(opened, one)]
    }
    for entry, members in arranged(_rows_of(named), named):
        labels = TableClaim(tuple(entry["table"]["rows"]), tuple(entry["table"]["columns"]))
        if place := place_of(opened, grid, labels, [title for one in members for title in named[one].titles]):
            yield placed_at(entry, *place), [named[one] for one in members]


def place_of(
    opened: OpenPost, grid: Grid, table: TableClaim, titles: Sequence[str], *first: Whereabouts
) -> Whereabouts | None:
    """The `section` and `caption` that find this table alone: those that gave it its meaning, or as few as will do."""
    headings = [heading.text for heading in (grid.first_cell.headings[::-1] if grid.first_cell else ())]
    captions = list(_captions(opened, grid))
    needed = [title for title in titles if title in headings and outlasts_a_run(opened, title)]
    quoted = [
        one for one in captions if any(title not in headings and one in " ".join(title.split()) for title in titles)
    ]
    for caption, section in chain(
        (one[::-1] for one in first), product([*quoted, None, *captions], [*needed, None, *headings])
    ):
        found = find_tables(opened, evolve(table, caption=caption), section)
        if not isinstance(found, Absence) and [one for one, _ in found] == [grid]:
            return section, caption
    return None


def _captions(opened: OpenPost, grid: Grid) -> Iterator[str]:
    """Stretches that outlast a new run, which changes the numbers; then the table's own number, which may change."""
    for block in grid.captions:
        numbering = re.match(NUMBERED, block.text)
        cuts = [
            (one.printed.start, one.printed.end) for one in opened.post.numbers[block] if one.aside in (None, "date")
        ]
        edges = [numbering.end() if numbering else 0, *chain(*cuts), len(block.text)]
        stretches = (block.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        sentences = [" ".join(one.split()).strip(" .,:;(") for text in stretches for one in text.split(". ")]
        yield from [one for one in sentences[::-1] if re.search(r"[^\W\d]{2}", one)][:5]
        yield from [numbering[0].strip()] if numbering else []


def cells_of(opened: OpenPost) -> dict[object, tuple[Grid, Cell]]:
    """Each cell's block with its place."""
    return {cell.block: (grid, cell) for grid in opened.grids for row in grid.rows for cell in grid.across(row)}


def uncovered_place(opened: OpenPost, number: Number) -> Entry | None:
    """The fields of a `notCovered` entry for this number alone: its cell's labels where they will do, or a quote."""
    grid, cell = cells_of(opened).get(number.block, (None, None))
    if grid and cell and sum(not one.aside for one in opened.post.numbers[cell.block]) == 1:
        row, column = label_of(grid, cell.row), label_of(grid, cell.column)
        if row and column and (place := place_of(opened, grid, TableClaim((row,), (column,)), ())) and not place[1]:
            return ({"section": place[0]} if place[0] else {}) | {"row": row, "column": column}
    return quote_of_one(opened, number)


# Each unlisted number with what a claim on it needs: its sentence and a quote, or its table's labels.

# Finding a quote takes many searches where a post repeats itself. A longer list is worked off in parts.
_MOST_QUOTES, _MOST_TRIES = 2000, 2_000_000
_SENTENCE_REACH = 300


def work_list(examination: "Examination") -> tuple[Place, ...]:
    project, found = examination.project, dict[object, dict[str, object]]()
    for opened in (one for name in project.claims.posts if isinstance(one := project.post(name), OpenPost)):
        numbers = filter(examination.account.is_open, opened.post.every_number())
        found |= {(one.file, one.line, one.column): fields for one, fields in _described(opened, numbers)}
    return tuple(
        Unlisted(**asdict(one), **found.get((one.post, one.line, one.column), {}))  # type: ignore[arg-type]
        for one in examination.result.unlisted
    )


def _described(opened: OpenPost, numbers: Iterable[Number]) -> Iterator[tuple[Number, dict[str, object]]]:
    cells, most_tries, quoted = cells_of(opened), opened.finder.tries + _MOST_TRIES, count()
    sentences, label = cache(Block.sentences), cache(short_label)
    for number in numbers:
        block, printed = number.block, number.printed
        span = sentences(block)[bisect_right(sentences(block), (printed.start, len(block.text))) - 1]
        fields = _in_its_sentence(number, span)
        grid, cell = cells.get(block, (None, None))
        if grid and cell and cell.row.labels and cell.column.labels:
            fields["cell"] = {"row": label(grid, cell.row), "column": label(grid, cell.column)}
            fields["section"] = next((one.text for one in block.headings[-1:]), None)
        elif next(quoted) < _MOST_QUOTES and opened.finder.tries < most_tries:
            # "Over 200 queries" is no bound under this slot.
            keys = {number: "n" if re.match(r"(?i)over [\d,]+$", printed.text) else "value"}
            fields |= find_quote(opened, block, keys, (printed.start, printed.end), span, most_tries=most_tries) or {}
        yield number, fields


def _in_its_sentence(number: Number, span: tuple[int, int]) -> dict[str, object]:
    text, at = number.block.text, number.printed.start
    start, end = max(span[0], at - _SENTENCE_REACH), min(span[1], at + _SENTENCE_REACH)
    return {"sentence": " ".join(text[start:end].split()), "offset": len(" ".join(f"{text[start:at]}.".split())) - 1}


def written_out(claims: Sequence[Claim], entries: Sequence[Entry]) -> dict[int, list[Claim]]:
    """The cells of each table that is written out as `draft` writes one."""
    tables, others = defaultdict(list), {claim.index for claim in claims if claim.query}
    for claim in (claim for claim in claims if claim.cell and "published" in entries[claim.index]):
        lines = (entries[claim.index]["table"].get(axis) for axis in ("rows", "columns"))
        have_fields = (isinstance(own, dict) and all(isinstance(one, dict) for one in own.values()) for own in lines)
        if claim.index in tables or all(have_fields):
            tables[claim.index].append(claim)
    return {index: cells for index, cells in tables.items() if index not in others}
