"""What a file states of its own scores, such as a mean, and whether its lines bear that out."""

import hashlib
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, count
from claimcheck.importers.cells import texts
from claimcheck.importers.source import Stated, Table

# Lines such as Mean and SD are no queries. They are what a file states of itself.

_MEANS = ("all", "mean", "amean", "average", "avg", "overall")
_CENTRES = {"mean", "average", "avg", "median"}
_TOTAL = re.compile(
    r"(?:(?:macro|micro|weighted|grand|overall|arithmetic|geometric|harmonic|column)[ _-]?)?"
    r"(?:all|[agh]?mean|geomean|means|averages?|avg|overall|totals?|sum|summary|median|variance|"
    r"std|st\.?d?\.?[ _-]?(?:dev|err)(?:iation|or|[._]?[sp])?|standard[ _-](?:deviation|error)|"
    r"mittelwert|durchschnitt|gesamt|summe|standardabweichung|moyenne|[ée]cart[ -]type|promedio)"
    r"(?: ?(?:±|\+/-) ?\w+| (?:score|value)s?| (?:of|over|across) (?:all(?: \w+)?|\d+ [a-z]+))?"
)
# These could be the names of queries too, as languages or tasks are. They count beside a total, or among numbered ids.
_STATISTIC = re.compile(
    r"s\.?[de]|s\.?e\.?m|var|min(?:imum)?|max(?:imum)?|count|n|range|iqr|mode|[σμµø∑]|p\d\d|\d\d(?:\.\d)? ?%|"
    r"(?:\d\d ?% ?)?ci[ _-]?(?:\d\d ?%?)?[ _-]?(?:low(?:er)?|high|upper)?|\d\dth percentile"
)
_COMMON = {spelled for word in (*_MEANS, "total") for spelled in (word, word.title(), word.upper())}
_MOST_CLOSING = 200


def _word(cell: str) -> str:
    """A label without its emphasis, its remark in brackets and its punctuation."""
    return re.sub(r" ?\(.*\)", "", cell.casefold()).strip(" *_:.#=") or cell


def is_total(name: str) -> bool:
    """Among systems, "mean" and "all" may be a way of pooling or a setting, so only the plainest words count."""
    return _word(name) in ("average", "avg", "total", "totals", "overall") or name.strip("* ") in ("Mean", "Median")


def _stem(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _follows_numbered(cells: Sequence[str], at: int) -> bool:
    return all(re.search(r"\d", cell) for cell in cells[max(0, at - 20) : at])


def _closing(cells: Sequence[str]) -> range:
    """The lines at the end that hold statistics."""
    last, start = len(cells), len(cells)
    stems = {_stem(cell) for cell in cells[:3]}
    # Among the ids p1, p2 and so on, p95 is one more.
    while start > max(1, last - _MOST_CLOSING) and (
        _TOTAL.fullmatch(word := _word(cells[start - 1]))
        or (_STATISTIC.fullmatch(word) and not ("0" in _stem(word) and _stem(cells[start - 1]) in stems))
    ):
        start -= 1
    # After numbered ids and their mean comes no query, whatever the line is called.
    for at in range(max(1, start - 12), start):
        if (
            _word(cells[at]) in _CENTRES
            and _follows_numbered(cells, at)
            and _stem(cells[at - 1]) not in map(_stem, cells[at:])
        ):
            return range(at, last)
    if _follows_numbered(cells, start):
        return range(start, last)
    words = [_word(cell) for cell in cells[start:]]
    first = next((at for at, word in enumerate(words) if _TOTAL.fullmatch(word)), len(words))
    if _CENTRES.isdisjoint(words):  # "sum", "min" and "max" may be three tasks
        first = max((at + 1 for at, word in enumerate(words) if not _TOTAL.fullmatch(word)), default=0)
    # pandas' describe() and agg() write these before the mean.
    while 0 < first < len(words) and words[first - 1] in ("count", "min", "max") and "std" in words:
        first -= 1
    return range(start + first, last)


def _among_queries(cells: Sequence[str], end: int, is_long: bool) -> set[int]:
    """Totals further up: "all" in trec_eval's long form, and those of each block among ids that are numbered."""
    if _COMMON.isdisjoint(cells[:end]):
        return set()
    found = {
        cell
        for cell in set(cells[:end])
        if not cell[-1:].isdigit() and (_TOTAL.fullmatch(_word(cell)) or _STATISTIC.fullmatch(_word(cell)))
    }
    stems = {_stem(cell) for cell in set(cells[:end]) - found}
    if len(stems) != 1 or "0" not in stems.pop():
        found = {"all", "amean"} if is_long else set()
    return {at for at in range(end) if cells[at] in found}


def _total_lines(table: Table, id_columns: Sequence[str], is_long: bool) -> tuple[list[str], set[int]]:
    """The column that names the totals, and their lines."""
    if len(id_columns) == 1:
        cells = texts(table.columns[id_columns[0]])
        closing = _closing(cells)
        return cells, {*closing, *_among_queries(cells, closing.start, is_long)}
    # With no id, or one of several parts, a word that repeats is a group's name: a task may be called "summary".
    for name in id_columns or list(table.columns)[:1]:
        cells = [cell if isinstance(cell, str) else "" for cell in table.columns[name]]
        closing = _closing(cells)
        has_total = any(_TOTAL.fullmatch(_word(cells[at])) for at in closing)
        if has_total and all(cells.count(cells[at]) == 1 for at in closing):
            return cells, set(closing)
    return [], set()


def drop_totals(table: Table, id_columns: Sequence[str], long: tuple[str, str] | None, is_one_system: bool) -> None:
    cells, totals = _total_lines(table, id_columns, long is not None)
    if not totals:
        return
    for at in sorted(totals):
        if is_one_system and cells[at].casefold() in _MEANS:
            pairs = [(name, one[at]) for name, one in table.columns.items()]
            for name, cell in [(table.columns[long[0]][at], table.columns[long[1]][at])] if long else pairs:
                if typed := re.fullmatch(r"-?\d{1,20}(?:[.,](\d+))?", str(cell).strip()):
                    value, decimals = float(typed[0].replace(",", ".")), len(typed[1] or "")
                    tolerance = max(1e-9, 10.0**-decimals)
                    table.stated.append(Stated(name, "mean", value, tolerance=tolerance, decimals=decimals))
    table.notes.append(
        f"{table.place(min(totals))}: '{cells[min(totals)]}' is a total and no query; "
        f"left out {count(len(totals), 'such line')}"
    )
    table.keep([at for at in range(len(table)) if at not in totals])


# A harness's own figure is either reproduced from its lines, or its metric is refused.
#
# A note at import would not do: `verify` never sees it, and would fail a true number or pass a false one.


def is_score(cell: Any) -> TypeGuard[float]:
    return isinstance(cell, int | float) and cell == cell


def plain_mean(cells: Iterable[Any]) -> float:
    """The mean of those that are numbers; NaN if none is."""
    scores = [cell for cell in cells if is_score(cell)]
    return sum(scores) / len(scores) if scores else math.nan


def agrees(found: float, stated: float, tolerance: float = 1e-6) -> bool:
    return abs(found - stated) <= tolerance * max(1, abs(stated))


def refuse(table: Table, metric: str, why: str) -> None:
    """`why` completes "The metric is …"."""
    table.refused[metric] = why
    if table.metrics is not None:
        table.metrics = [name for name in table.metrics if name != metric]


def no_mean(found: float, stated: float, source: str = "the file") -> str:
    return f"no mean of its lines, which give {found:.6g} where {source} states {stated:.6g}"


def count_unlisted(table: Table, counted: float, listed: int) -> int:
    if counted > limits.QUERIES:
        raise ClaimcheckError(f"{table.file}: counts more than {limits.QUERIES:,} queries; check the file")
    return max(0, int(counted) - listed)


def stand_ins(table: Table, counted: float, listed: Iterable[object]) -> list[str]:
    """Ids for queries that a file counts but does not name. They pair only among files that list the same queries."""
    known = sorted(set(map(str, listed)))
    if not (lacking := count_unlisted(table, counted, len(known))):
        return []
    table.conditions["unlisted"] = lacking
    mark = hashlib.sha256(ascii(known).encode()).hexdigest()[:16]
    return [f"unlisted-{mark}-{at}" for at in range(lacking)]
