"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from itertools import chain, islice
from operator import itemgetter

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, count
from claimcheck.importers.source import Source, Table, id_column, plain_name

UNNAMED_INDEX = "index"
_HEAD = 100_000
# The garbage collector skips tuples of text, which halves the time of a long file.
Cells = tuple[str, ...]
Record = tuple[int, Cells]


def recognises(source: Source) -> bool:
    return True


def read(source: Source) -> Table:
    text, name = source.text, source.name
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip("\x1a\n") + "\n"
    if text.lstrip().startswith("<") and re.match(r"(?i)\s*<(!doctype|html|\?xml|table)", text):
        raise ClaimcheckError(
            f"{name}: this is a web page or XML, not a table; download the raw file, or save it as CSV"
        )
    if declared := re.match(r'(?i)"?sep=(.)"?\1*\n', text):
        delimiter, text = declared[1], "\n" + text[declared.end() :]
    else:
        delimiter = _delimiter(text[:_HEAD])
    csv.field_size_limit(limits.FILE_BYTES)
    table = _plain_table(text, delimiter, name) or _table(text, delimiter, name)
    table.semicolons = delimiter == ";"
    return table


def _delimiter(head: str) -> str:
    def regularity(delimiter: str) -> tuple[bool, int]:
        try:
            rows = list(islice(csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=True), 200))
        except csv.Error:
            return False, 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        has_id = any(len(row) > 1 and id_column(row) for row in rows[:30])
        return has_id, max(widths.values(), default=0)

    best = max("\t;|,", key=regularity)
    if (
        best == ","
        and len(lines := head.split("\n", 2)) > 1
        and "," not in lines[0]
        and re.fullmatch(r"\d+,\d+", lines[1])
    ):
        return ";"  # one column, with decimal commas
    return best if regularity(best)[1] else " " if regularity(" ")[0] else ","


def _records(text: str, delimiter: str, name: str) -> list[Record]:
    # Many programs write TSV with no quoting, where a query may start with a quotation mark and never close it.
    if delimiter == "\t" and '"' in text:
        rows = list(csv.reader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE))
        if len({len(row) for row in rows if len(row) > 1 or '"' in "".join(row)}) == 1 and max(map(len, rows)) > 1:
            cells = (tuple(map(_unquoted, row)) for row in rows)
            return [(line, row) for line, row in enumerate(cells, 1) if "".join(row).strip()]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line, records = 1, []
    try:
        for row in reader:
            if "".join(row).strip():
                records.append((line, tuple(row)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ClaimcheckError(
            f"{name}:{line}: a quotation mark is out of place ({error}); close it, or double it inside a quoted cell"
        ) from None
    return records


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', cell) else cell


def _plain_table(text: str, delimiter: str, name: str) -> Table | None:
    """A long file as programs write it, with no quotes, padding or remarks, is split at once in a fifth of the time."""
    head = text[: text.rfind("\n", 0, _HEAD) + 1]
    if (
        len(text) < 2 * _HEAD
        or head.count("\n") < 200
        or any(one in text for one in ('"', "#", "\ufeff", "\n ", f"{delimiter} "))
    ):
        return None
    start = _table(head, delimiter, name)
    step, cells = len(start.columns) + 1, text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter)
    size = text.count("\n")
    if start.notes or start.lines[0] != 2 or len(cells) != size * step + 1 or cells[step - 1 :: step] != ["\n"] * size:
        return None
    columns = [cells[step + at : -1 : step] for at in range(step - 1)]
    if not all(map(str.strip, columns[0])) or cells[0] in columns[0] or not all(cells[-step - 1 : -1]):
        return None
    table = Table(name, dict(zip(start.columns, columns, strict=True)), lambda at: f"{name}:{at + 2}")
    table.lines = range(2, size + 1)
    return table


def _table(text: str, delimiter: str, name: str) -> Table:
    records = _records(text, delimiter, name)
    if not records:
        raise ClaimcheckError(f"{name}: the file is empty; it should hold a header and a line for each query")
    fullest = max(_filled(row) for _, row in records[:200])
    first = _header_at([row for _, row in records[:30]], fullest)
    header_line, header = records[first]
    if any(re.fullmatch(r"\s*-?0[.,]\d+\s*", cell) for cell in header) and not id_column(header):
        remedy = "use 'claimcheck score'" if "Q0" in text[:200] else "add a first line that names the columns"
        raise ClaimcheckError(f"{name}:{header_line}: there is no header; {remedy}")
    kept = _data_among(records[first + 1 :], header, fullest > 1)
    rows = [row if len(row) == len(header) else _fitted(row, header, f"{name}:{at}", delimiter) for at, row in kept]
    columns = [(title, list(map(itemgetter(at), rows))) for at, title in enumerate(header)]
    used = [(title, cells) for title, cells in columns if title.strip() or "".join(cells).strip()]
    names, lines = _names([title for title, _ in used], name, header_line), [line for line, _ in kept]
    table = Table(name, dict(zip(names, map(itemgetter(1), used), strict=True)), lambda at: f"{name}:{lines[at]}")
    table.lines = lines
    if skipped := len(records) - 1 - len(kept):
        table.notes.append(f"{name}: passed over {count(skipped, 'line')} of titles, remarks or repeated headers")
    return table


def _header_at(rows: list[Cells], fullest: int) -> int:
    """The first line with an id column, or else the first that is about as full as any. Titles may come before it."""
    plausible = [at for at, row in enumerate(rows) if _filled(row) >= min(2, fullest)]
    with_id = (at for at in plausible if id_column(rows[at]) and 2 * _filled(rows[at]) >= fullest)
    # A line of scores may name "id" too, which is Indonesian.
    with_id = (
        at for at in with_id if not at or not any(re.fullmatch(r"\s*-?\d+[.,]\d+%?\s*", one) for one in rows[at])
    )
    return next(chain(with_id, (at for at in plausible if _filled(rows[at]) >= fullest - 1)), 0)


def _data_among(body: list[Record], header: Cells, has_columns: bool) -> list[Record]:
    """The lines that are no remark, no repeat of the header and no sentence under the table."""
    words = [plain_name(cell) for cell in header]

    def is_data(row: Cells) -> bool:
        is_marked = has_columns and "#" in row[0] and re.match(r"\s*#(\s|$)", row[0])
        if is_marked and (_filled(row) == 1 or len(row) != len(header)):
            return False
        return row[0].lstrip("\ufeff") != header[0] or [plain_name(cell.lstrip("\ufeff")) for cell in row] != words

    kept = [one for one in body if is_data(one[1])]
    if has_columns and kept and " " not in kept[0][1][0].strip():
        while _filled(kept[-1][1]) == 1 and " " in kept[-1][1][0].strip():
            kept.pop()
    return kept


def _fitted(row: Cells, header: Cells, place: str, delimiter: str) -> Cells:
    """A line that has only empty cells too many or too few, at the header's width."""
    if "".join([*row[len(header) :], *header[len(row) :]]).strip():
        raise ClaimcheckError(
            f"{place}: has {count(len(row), 'cell')}, but the header has {len(header)}; "
            f"give every line all its cells, and put quotes around a cell that holds '{delimiter}'"
        )
    return (row + ("",) * len(header))[: len(header)]


def _names(header: list[str], file: str, line: int) -> list[str]:
    names = [" ".join(cell.split()) for cell in header]
    for at, name in enumerate(names):
        if not name or re.fullmatch(r"Unnamed: \d+", name):
            names[at] = UNNAMED_INDEX if at == 0 and UNNAMED_INDEX not in names else f"column {at + 1}"
    for name, times in Counter(names).items():
        if times > 1:
            raise ClaimcheckError(f"{file}:{line}: the column '{name}' appears twice; rename or remove one")
    return names
