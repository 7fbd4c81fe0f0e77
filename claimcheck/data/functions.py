"""The functions that a query may call. SQLite's "deterministic" flag is no guide: its date functions read the clock."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from claimcheck.data.columns import REAL, TEXT, Column
from claimcheck.errors import ClaimcheckError, shorten

_BUILT_IN = """
    abs char coalesce concat concat_ws format glob hex if ifnull iif instr length like lower ltrim max min nullif
    octet_length printf quote replace round rtrim sign substr substring trim typeof unicode unistr upper
    acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10 log2 mod pi pow power
    radians sin sinh sqrt tan tanh trunc
    avg count group_concat median percentile percentile_cont percentile_disc string_agg sum total
    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number
    -> ->> json json_array json_array_length json_error_position json_extract json_group_array json_group_object
    json_insert json_object json_patch json_pretty json_quote json_remove json_replace json_set json_type json_valid
"""


def _text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


@lru_cache(maxsize=32)
def _pattern(pattern: str) -> Any:
    """RE2 matches in linear time, whatever a stranger's pattern is."""
    import re2

    try:
        return re2.compile(pattern)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ClaimcheckError(
            f"the pattern '{shorten(pattern)}' cannot be read ({why}); use RE2's syntax, with no look-around"
        ) from None


def regexp(pattern: Any, text: Any) -> bool | None:
    return None if None in (pattern, text) else bool(_pattern(_text(pattern)).search(_text(text)))


def capture(text: Any, pattern: Any) -> str | int | float | None:
    """Group 1, or the whole match of a pattern that has no group; as a number where it is one."""
    found = None if None in (pattern, text) else _pattern(_text(pattern)).search(_text(text))
    part: str | None = found and found.group(min(1, found.re.groups))
    number = r"[-+−]?(?:(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
    if not (part and re.fullmatch(number, part, re.ASCII)):
        return part
    # Joined to text, a whole number must not become "1.0".
    return int(part) if part.isdigit() else float(part.replace(",", "").replace("−", "-"))


def words(text: Any) -> float | None:
    return None if text is None else float(len(_text(text).split()))


class Moments:
    """Sums of squares of pairs by Welford's method, in constant memory. A pair with a NULL is left out."""

    def __init__(self, result: Callable[["Moments"], float | None]) -> None:
        self._result, self.n = result, 0
        self._x = self._y = self.xx = self.yy = self.xy = 0.0

    def step(self, *values: Any) -> None:
        if None in values:
            return
        try:
            x, y = float(values[0]), float(values[-1])
        except ValueError:
            raise ClaimcheckError(f"'{shorten(_text(values[0]), 30)}' is no number; leave out such rows") from None
        self.n += 1
        dx, dy = x - self._x, y - self._y
        self._x, self._y = self._x + dx / self.n, self._y + dy / self.n
        self.xx += dx * (x - self._x)
        self.yy += dy * (y - self._y)
        self.xy += dx * (y - self._y)

    def final(self) -> float | None:
        return self._result(self)


# Each with the number of its arguments.
SCALARS: dict[str, tuple[int, Callable[..., Any]]] = {
    "regexp": (2, regexp),
    "capture": (2, capture),
    "words": (1, words),
}
AGGREGATES: dict[str, tuple[int, Callable[[Moments], float | None]]] = {
    "stdev": (1, lambda sums: math.sqrt(sums.xx / (sums.n - 1)) if sums.n > 1 else None),
    "pstdev": (1, lambda sums: math.sqrt(sums.xx / sums.n) if sums.n else None),
    "corr": (2, lambda sums: sums.xy / math.sqrt(sums.xx) / math.sqrt(sums.yy) if sums.xx and sums.yy else None),
}
ALLOWED = frozenset([*_BUILT_IN.split(), *SCALARS, *AGGREGATES])


# Where SQLite would give a number without a word of warning, and not the one that the query means.

_COMMENT = r"--[^\n]*|(?s:/\*.*?\*/)"
_TEXT = r"'(?:[^']|'')*'"


def in_real_numbers(query: str) -> str:
    """The query as it would be if whole numbers divided as others do."""
    return re.sub(rf'{_TEXT}|"[^"]*"|{_COMMENT}|/', lambda found: "* 1.0 /" if found[0] == "/" else found[0], query)


def misuses(query: str, columns: Sequence[Column]) -> Iterator[str]:
    """Uses of the columns that a query reads which cannot be meant, given their types."""
    # Of a text in the query, only whether it is a word matters.
    code = re.sub(rf"{_TEXT}|{_COMMENT}", lambda found: _blanked(found[0]), query)
    for column in (one for one in columns if not one.problem):
        name, spelled = column.name, re.escape(column.name)
        if any(one.name.lower() == name.lower() and one.type != column.type for one in columns):
            continue
        if re.search(rf"""(?i)(?:\bas\s+|[)']\s*|\bend\s+)"?{spelled}\b""", code):  # the name is given to another value
            continue
        own = rf'(?<![\w$])(?:\w+\.)?"?{spelled}"?(?![\w(])'

        def has(pattern: str, own: str = own) -> bool:
            return bool(re.search(pattern.replace("COLUMN", own), code, re.IGNORECASE))

        is_summed = has(r"\b(?:avg|sum|total)\s*\(\s*COLUMN\s*\)") or has(r"COLUMN\s*[*/+]|[\w)]\s*[*/+]\s*COLUMN")
        is_ordered = has(r"COLUMN\s*(?:[<>]=?|between\s)\s*[-.\d]") or (
            not column.has_words and has(r"\b(?:min|max)\s*\(\s*COLUMN\s*\)")
        )
        if column.has_words and is_summed:
            remedy = f"compare them, as {name} = 'yes', list them under \"null\", or write cast({name} as real)"
            yield f"'{name}' holds words, which SQLite takes for 0; {remedy}"
        elif column.type == TEXT and column.nulls < column.rows and is_ordered:
            yield f"'{name}' is text, in which 9 comes after 10; write cast({name} as real)"
        elif column.type == REAL and has(r"COLUMN\s*(?:==?|<>|!=|\bis(?:\s+not)?|\b(?:not\s+)?in\s*\()\s*'word'"):
            yield f"'{name}' holds numbers, and never equals a word; true is 1, and a blank is NULL"


def _blanked(found: str) -> str:
    return (
        " "
        if found[0] != "'"
        else "'0'"
        if re.fullmatch(r"'\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?\s*'|''", found)
        else "'word'"
    )
