"""A column of cells to scores or to text."""

import numbers
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from claimcheck import limits
from claimcheck.core.estimates import Floats
from claimcheck.core.grammar import find_numbers
from claimcheck.core.units import PERCENT, conversion, is_physical
from claimcheck.errors import ClaimcheckError, shorten
from claimcheck.importers.source import Table

_MISSING = {"", "nan", "n/a", "na", "n.a.", "#n/a", "<na>", "null", "none", "-", "–", "—", "#nv"}
_BOOLEANS = dict.fromkeys(("true", "wahr", "vrai", "verdadero"), 1.0) | dict.fromkeys(
    ("false", "falsch", "faux", "falso"), 0.0
)
_EVIDENCE = {
    ",": (
        r"(?m)^\s*[-+−]?(?:0,\d+|\d+,(?:\d{1,2}|\d{4,})|\d{4,},\d+"
        r"|\d{1,3}(?:[. ]\d{3})+,\d+)(?:[eE][-+]?\d+)?\s?%?\s*$"
    ),
    ".": (
        r"(?m)^\s*[-+−]?(?:0?\.\d+|\d+\.(?:\d{1,2}|\d{4,})|\d{4,}\.\d+"
        r"|\d{1,3}(?:,\d{3})+\.\d+|\d{1,3}(?:,\d{3}){2,})\s?%?\s*$"
    ),
}
_TWO_WAYS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


@frozen
class Scores:
    values: Floats
    unit: str | None = None


class Stray(ClaimcheckError):
    """A column of numbers has `cells` that are none, the first at `place`."""

    place: str
    cells: list[str]
    is_ambiguous: bool


def _unwrapped(cell: str) -> str:
    """A cell without the padding and the marks that keep a spreadsheet from changing it."""
    cell = cell.strip().strip("\ufeff\u200b")
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def texts(cells: list[Any]) -> list[str]:
    """Cells as ids or labels; the empty text where there is none."""
    try:
        joined = "".join(cells)
    except TypeError:
        return ["" if cell is None or cell != cell else _text(cell) for cell in cells]
    is_clean = joined.isascii() and joined.isprintable() and " " not in joined and "=" not in joined
    return cells if is_clean else list(map(_unwrapped, cells))


def _text(cell: Any) -> str:
    return str(cell).lower() if isinstance(cell, bool | np.bool_) else _unwrapped(str(cell))


class CellReader:
    def __init__(self, table: Table, words: Mapping[str, float | None], decimal: str | None) -> None:
        self._table, self._decimal, self._texts = table, decimal, dict[str, str]()
        self._words = dict.fromkeys(_MISSING, np.nan) | _BOOLEANS
        self._words |= {
            word.strip().casefold(): np.nan if value is None else float(value) for word, value in words.items()
        }
        self._maps_numbers = any(re.search(r"\d", word) for word in words)

    def _joined(self, name: str) -> str:
        if name not in self._texts:
            cells = self._table.columns[name]
            try:
                self._texts[name] = "\n".join(cells)
            except TypeError:
                self._texts[name] = "\n".join(cell for cell in cells if isinstance(cell, str))
        return self._texts[name]

    @cached_property
    def _file_marks(self) -> set[str]:
        columns = [self._joined(name) for name in self._table.columns]
        if not any("," in column for column in columns):
            return {"."}
        return {mark for mark, pattern in _EVIDENCE.items() if any(re.search(pattern, column) for column in columns)}

    def _mark(self, joined: str) -> str | None:
        """The decimal mark that settles a cell such as 1,234: from its column, or else from the rest of the file."""
        if self._decimal or ("," not in joined and not self._table.semicolons) or self._file_marks == {"."}:
            return self._decimal or "."
        marks = {mark for mark, pattern in _EVIDENCE.items() if re.search(pattern, joined)} or self._file_marks
        if "," not in joined and not (self._table.semicolons and marks == {","}):
            return "."
        return next(iter(marks)) if len(marks) == 1 else "," if self._table.semicolons and not marks else None

    def scores(self, name: str, required: bool, rows: list[int] | None = None) -> Scores | str:
        """The column as scores, or the reason why it holds none. A column of mostly numbers must hold only numbers."""
        cells, joined = self._table.columns[name], self._joined(name)
        cells = cells if rows is None else [cells[at] for at in rows]
        if not required and _is_hashes(joined):
            return "text"
        mark = self._mark(joined)
        if mark == "." and "_" not in joined and not self._maps_numbers:
            with suppress(ValueError, TypeError, OverflowError):
                filled = cells if all(cells) else ["nan" if cell in ("", None) else cell for cell in cells]
                values = np.fromiter(map(float, filled), np.float64, len(cells))
                if not (np.abs(values) > limits.SCORE_SIZE).any():
                    return Scores(values)
        keys = [
            cell if cell is None or isinstance(cell, str | numbers.Number | np.generic) else "[…]" for cell in cells
        ]
        counts = Counter(keys)
        read = {cell: self._number(cell, mark) for cell in counts}
        known = {cell: value for cell, value in read.items() if not isinstance(value, str)}
        if len(known) == len(read):
            return self._in_one_unit(name, keys, known)
        numeric = sum(counts[cell] for cell, (value, _) in known.items() if value == value)
        if not required and numeric < sum(counts[cell] for cell in read if read[cell] == _NOT_A_NUMBER):
            return _reason(list(map(str, filter(None, counts))))
        at = next(at for at, cell in enumerate(keys) if cell not in known)
        place = self._table.place(at if rows is None else rows[at])
        stray = Stray(f"{place}: '{shorten(str(keys[at]), 30)}' in the column '{name}' {read[keys[at]]}")
        stray.place, stray.cells = place, [str(cell) for cell in keys if cell not in known]
        stray.is_ambiguous = read[keys[at]] == _AMBIGUOUS
        raise stray

    def may_be_score(self, cell: Any) -> bool:
        """Whether one cell reads as a score with either decimal mark."""
        return any(self._number(cell, mark) != _NOT_A_NUMBER for mark in ".,")

    def _in_one_unit(self, name: str, keys: list[Any], read: dict[Any, tuple[float, str | None]]) -> Scores:
        units = list(dict.fromkeys(unit for value, unit in read.values() if value == value and (value or unit)))
        unit = next(filter(is_physical, units), None)
        values = {}
        for cell, (value, own) in read.items():
            factor = conversion(own, unit) if value == value and value else 1
            if factor is None or (PERCENT in units and own is None and abs(value) > 1):
                place = self._table.place(keys.index(cell))
                raise ClaimcheckError(
                    f"{place}: '{cell}' lacks the unit of the other cells of '{name}'; give all the same"
                )
            # Through Decimal, 33.3% is 0.333 and not 0.33299999999999996.
            values[cell] = float(Decimal(repr(value)) / 100) if own == PERCENT else value * factor
        return Scores(np.fromiter(map(values.__getitem__, keys), np.float64, len(keys)), unit)

    def _number(self, cell: Any, mark: str | None) -> tuple[float, str | None] | str:
        """A cell's value and unit, or what is wrong with it."""
        if cell is None:
            return np.nan, None
        if not isinstance(cell, str):
            if not isinstance(cell, numbers.Real | Decimal | np.bool_):
                return _NOT_A_NUMBER
            if not self._maps_numbers:
                return _TOO_LARGE if limits.is_too_large(cell) else (float(cell), None)
        text = " ".join(_unwrapped(str(cell)).removeprefix("'").split())
        if text.casefold() in self._words:
            return self._words[text.casefold()], None
        if text.casefold().lstrip("+-") in ("inf", "infinity"):
            return _TOO_LARGE
        if mark == "." and re.fullmatch(
            r"[-+]?(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,2})?", text
        ):
            return _TOO_LARGE if abs(float(text)) > limits.SCORE_SIZE else (float(text), None)
        return _with_unit(text, mark)


def _with_unit(text: str, mark: str | None) -> tuple[float, str | None] | str:
    """As `_number`, for a cell that is more than plain digits."""
    text = re.sub(r"\s?[€$£]$", "", text)
    is_like = len(text) < 60 and re.match(r"(?!\d+[-:/_]\d)[-+−–$€£]{0,2}\s?[.,]?\d", text)  # not a date or a time
    found = find_numbers(text, mark or ".") if is_like else []
    if len(found) != 1 or (found[0].start, found[0].end) != (0, len(text)):
        return _NOT_A_NUMBER
    number = found[0]
    if number.bound or number.magnitude or not (number.unit in (None, PERCENT) or is_physical(number.unit)):
        return _NOT_A_NUMBER
    if mark is None and _TWO_WAYS.fullmatch(number.digits):
        return _AMBIGUOUS
    if (
        len(number.digits) > limits.DIGITS
        or abs(number.value) > limits.SCORE_SIZE
        or not number.step
        or (number.problem and "," not in text)
    ):
        return _TOO_LARGE
    return number.value, number.unit


_NOT_A_NUMBER = "is not a number; correct it, give it a score with --map WORD=1, or name the scores with --metric"
_AMBIGUOUS = "can be read two ways; say which is the decimal mark, with --decimal , or --decimal ."
_TOO_LARGE = "is too large for a score; correct it, or leave the cell blank"


def _is_hashes(joined: str) -> bool:
    """Whether the lines are hexadecimal ids, of which 4112e34 is one and no power of ten."""

    def are_hex(lines: list[str]) -> bool:
        cells = (_unwrapped(line).casefold() for line in lines)
        return all(cell in _MISSING or re.fullmatch(r"[0-9a-f]{6,64}(-dirty)?", cell) for cell in cells)

    if not are_hex(joined[:2000].split("\n")[:-1]) or not re.search(r"(?i)\d[a-f]|[a-f]\d", joined):
        return False
    return are_hex(joined.split("\n"))


def _reason(distinct: list[str]) -> str:
    if distinct == ["[…]"]:
        return "lists"
    is_outcome = {word.strip().casefold() for word in distinct} & {
        "yes",
        "pass",
        "passed",
        "resolved",
        "correct",
        "failed",
        "fail",
    }
    return "words; --map WORD=1 makes them scores" if is_outcome and len(distinct) < 8 else "text"
