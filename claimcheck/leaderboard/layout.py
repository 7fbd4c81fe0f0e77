"""A ranking as the rows and columns that a reader sees. Each cell keeps what it claims."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache

from attrs import field, frozen

from claimcheck.core.units import PERCENT, is_physical
from claimcheck.core.verdicts import INCONCLUSIVE
from claimcheck.leaderboard.ranking import Contest, Standing, Standings
from claimcheck.posts.escaping import escaped, in_latex, inert, markdown_table
from claimcheck.posts.loading import parse_post
from claimcheck.posts.quotes import words
from claimcheck.posts.tables import label_unit

NOTHING, NOT_TOLD_APART = "–", "not told apart"


class Name(str):
    """A piece of text that comes from the user's files."""

    __slots__ = ()


Words = tuple[str, ...]


class Role(Enum):
    RANK = auto()
    COUNT = auto()
    VALUE = auto()
    VS_BEST = auto()
    CHANGE = auto()
    VS_BASELINE = auto()


@frozen
class PrintedColumn:
    header: Words
    role: Role
    metric: str


@frozen
class PrintedCell:
    text: str = NOTHING
    # The numbers in it by their key, or else its verdict.
    numbers: Mapping[str, str] = field(factory=dict)
    verdict: str | None = None
    is_bold: bool = False


@frozen
class PrintedRow:
    group: str | None
    system: str
    cells: tuple[PrintedCell, ...]

    @property
    def names(self) -> list[str]:
        return [self.system] if self.group is None else [self.group, self.system]


@frozen
class Sheet:
    title: Words
    by: str | None
    columns: tuple[PrintedColumn, ...]
    lines: tuple[PrintedRow, ...]
    # The sentence that gives the level, with a slot for it, and the level. None without intervals.
    level: tuple[str, str] | None
    legend: str
    interval: str


def lay_out(ranking: Standings, digits: int | None, decimal: str = ".", name: str | None = None) -> Sheet:
    columns = tuple(_columns(ranking))
    interval = "[{low}; {high}]" if decimal == "," else "[{low}, {high}]"
    places = {metric: _places(ranking, metric) if digits is None else digits for metric in ranking.metrics}
    lines = []
    for group in ranking.groups:
        cells = {
            one.metric: _CellPrinter(one, places[one.metric], decimal, interval) for one in ranking.in_group(group)
        }
        for system in ranking.order(group):
            own = (
                cells[one.metric].cell(one.role, system) if one.metric in cells else PrintedCell() for one in columns
            )
            lines.append(PrintedRow(group, system, tuple(own)))
    every = [cell for line in lines for cell in line.cells]
    level = _level(ranking.question.reading.level, decimal) if any("low" in one.numbers for one in every) else None
    legend = ["Bold is best."] * any(one.is_bold for one in every)
    legend += ["Verdicts are of paired tests, with Holm's correction for each column."] * any(
        one.verdict for one in every
    )
    legend += ["Recorded figures have no interval."] * any(ranking.metrics.values())
    return Sheet(_title(ranking, name), ranking.question.by, columns, tuple(lines), level, " ".join(legend), interval)


def _level(level: float, decimal: str) -> tuple[str, str]:
    # Every occurrence of a quote is checked, so a table at another level must not share the usual one's.
    sentence = "Brackets hold {level} intervals." if level == 0.95 else "Brackets hold intervals at the {level} level."
    return sentence, f"{level * 100:.10g}%".replace(".", decimal)


def _joined(names: Sequence[str]) -> list[str]:
    return [piece for name in names for piece in (", ", Name(name))][1:]


def _title(ranking: Standings, name: str | None) -> Words:
    question = ranking.question
    settings = [*filter(None, [name]), *question.settings]
    return (
        "Systems by ",
        *_joined(list(ranking.metrics)),
        *([", for each ", Name(question.by)] if question.by else []),
        *([", against the baseline ", Name(question.against)] if question.against else []),
        *([" (", *_joined(settings), ")"] if settings else []),
        ".",
    )


def _columns(ranking: Standings) -> Iterator[PrintedColumn]:
    by_metric = {
        metric: [one for contest in ranking.contests if contest.metric == metric for one in contest.standings.values()]
        for metric in ranking.metrics
    }
    first = next(iter(by_metric))
    if _has_rivals(by_metric[first]):
        yield PrintedColumn(("Rank",), Role.RANK, first)
    counted = [metric for metric, is_recorded in ranking.metrics.items() if not is_recorded]
    is_one_count = len({frozenset((one.group, one.system, one.n) for one in by_metric[name]) for name in counted}) == 1
    if is_one_count:
        yield PrintedColumn(("n",), Role.COUNT, counted[0])
    for metric, standings in by_metric.items():
        unit, (bare, stated) = standings[0].unit, label_unit(metric)
        whose = (Name(metric), " ") if len(by_metric) > 1 else ()
        if metric in counted and not is_one_count:
            yield PrintedColumn((*whose, "n"), Role.COUNT, metric)
        has_ends = any(one.low is not None for one in standings)
        shown = _unit(None if stated == unit else unit)
        yield PrintedColumn((Name(metric), *shown, " [CI]" * has_ends), Role.VALUE, metric)
        if metric in counted and any(one.vs_best for one in standings if one.gap is not None):
            yield PrintedColumn((*whose, "vs best"), Role.VS_BEST, metric)
        if any(one.diff is not None for one in standings):
            # A difference of percentages is in points.
            shown, whose_change = _unit("points" if unit == PERCENT else unit), (Name(bare), " ") if whose else ()
            has_ends = any(one.diff_low is not None for one in standings)
            yield PrintedColumn((*whose_change, "change", *shown, " [CI]" * has_ends), Role.CHANGE, metric)
        if any(one.verdict for one in standings if one.diff is not None):
            yield PrintedColumn((*whose, "vs baseline"), Role.VS_BASELINE, metric)


def _has_rivals(standings: Sequence[Standing]) -> bool:
    return bool(standings[0].better) and len({one.group for one in standings}) < len(standings)


def _unit(unit: str | None) -> Words:
    return (" (", Name(unit), ")") if unit else ()


def _places(ranking: Standings, metric: str) -> int:
    """Three decimals for a score, about three digits for what is larger or smaller, a file's own for its figure."""
    contests = [one for one in ranking.contests if one.metric == metric]
    values = [one.value for contest in contests for one in contest.standings.values()]
    if contests[0].decimals:
        return max(0, *contests[0].decimals.values())
    if contests[0].is_recorded and all(one == int(one) for one in values):
        return 0
    size = max(map(abs, values)) or 1
    places = 0 if size >= 1000 else 1 if size >= 10 else 3 if size >= 0.05 else 2 - math.floor(math.log10(size))
    # One slow system must not make the fastest take no time.
    least = min((abs(one) for one in values if abs(one) > size * 1e-9), default=size)
    is_lost = not round(least, places) and (places < 3 or is_physical(contests[0].top.unit))
    return 1 - math.floor(math.log10(least)) if is_lost else places


@frozen
class _CellPrinter:
    contest: Contest
    places: int
    decimal: str
    interval: str

    def cell(self, role: Role, system: str) -> PrintedCell:
        if (one := self.contest.standings.get(system)) is None:
            return PrintedCell()
        every = self.contest.standings.values()
        if role is Role.RANK:
            return _whole("rank", one.rank if len(every) > 1 else None)
        if role is Role.COUNT:
            return _whole("n", one.n)
        if role is Role.VALUE:
            ends = (one.low, one.high) if all(other.low is not None for other in every) else (None, None)
            return self._figure("value", one, (one.value, *ends), one.rank == 1 and len(every) > 1)
        if role is Role.CHANGE:
            has_ends = all(other.diff_low is not None for other in every if other.diff is not None)
            return self._figure("diff", one, (one.diff, *((one.diff_low, one.diff_high) if has_ends else (None, None))))
        word, p = (one.vs_best, one.p_best) if role is Role.VS_BEST else (one.verdict, one.p)
        return PrintedCell(
            NOT_TOLD_APART if word == INCONCLUSIVE else word or NOTHING, verdict=None if p is None else word
        )

    def _figure(self, key: str, one: Standing, values: tuple[float | None, ...], is_bold: bool = False) -> PrintedCell:
        # A recorded figure has no more digits than its file gave.
        places = max(0, min(self.places, self.contest.decimals.get(one.system, self.places)))
        numbers = {
            name: self._spelled(value, places, "+" if key == "diff" else "")
            for name, value in zip((key, "low", "high"), values, strict=True)
            if value is not None
        }
        if key not in numbers:
            return PrintedCell()
        return PrintedCell(
            numbers[key] + (" " + self.interval.format(**numbers) if "low" in numbers else ""), numbers, None, is_bold
        )

    def _spelled(self, value: float, places: int, sign: str) -> str:
        text = f"{value:{sign}.{places}f}"
        if not places and float(text) != value and abs(float(text)) <= 1:  # a mean of 0 or 1 is read as exact
            return self._spelled(value, 1, sign)
        return (text if float(text) else text.lstrip("+-")).replace(".", self.decimal)


def _whole(key: str, value: int | None) -> PrintedCell:
    return PrintedCell() if value is None else PrintedCell(str(value), {key: str(value)})


# A sheet in Markdown or LaTeX, and what a reader of that will see.

# A float does not break across pages.
LONGEST_FLOAT = 40
_LIGATURES = str.maketrans({NOTHING: "--", "“": "``", "”": "''"})


def as_label(name: str) -> Sequence[str]:
    """In quotes if it is blank, or ends like a unit, as `yolo_s` does: that would be taken for its cells' unit."""
    return (Name(f"“{name}”" if label_unit(name)[1] or not words(name) else name),)


def is_number(role: Role) -> bool:
    return role not in (Role.VS_BEST, Role.VS_BASELINE)


def level_sentence(sheet: Sheet) -> str:
    return sheet.level[0].format(level=sheet.level[1]) if sheet.level else ""


@lru_cache(maxsize=4096)
def _read(markup: str, suffix: str) -> tuple[str, bool]:
    """The text that is seen of a cell, and whether a number in it would count as a result."""
    source = markup if suffix == "tex" else f"| {markup} |\n|---|\n"
    post = parse_post(source.encode(), f"cell.{suffix}")
    text = " ".join(" ".join(block.text for block in post.blocks).split())
    return text, any(not number.aside for number in post.every_number())


class Markup(ABC):
    suffix: str
    # What stands around a line that no reader sees.
    comment: tuple[str, str]

    @abstractmethod
    def escaped(self, text: str) -> str: ...
    @abstractmethod
    def as_code(self, text: str) -> str: ...
    @abstractmethod
    def own(self, text: str) -> str:
        """The table's own words and numbers."""

    @abstractmethod
    def bold(self, markup: str) -> str: ...
    @abstractmethod
    def frame(self, sheet: Sheet, rows: list[list[str]], right: list[bool]) -> list[str]: ...

    def words(self, pieces: Sequence[str]) -> str:
        return "".join(self._name(one) if isinstance(one, Name) else self.own(one) for one in pieces)

    def seen(self, pieces: Sequence[str]) -> str:
        return _read(self.words(pieces), self.suffix)[0]

    def _name(self, name: str) -> str:
        """As code if it has a number, such as `alpha 0.5`, which would else be taken for a result."""
        plain = self.escaped(name)
        return self.as_code(name) if re.search(r"\d", name) and _read(plain, self.suffix)[1] else plain

    def _cell(self, cell: PrintedCell) -> str:
        first, space, rest = cell.text.partition(" ")
        return self.bold(self.own(first)) + space + self.own(rest) if cell.is_bold else self.own(cell.text)

    def lines(self, sheet: Sheet) -> list[str]:
        labels = [*([as_label(sheet.by)] if sheet.by else []), ("System",)]
        rows = [[self.words(one) for one in (*labels, *(column.header for column in sheet.columns))]]
        for line in sheet.lines:
            rows.append([*(self.words(as_label(one)) for one in line.names), *map(self._cell, line.cells)])
        return self.frame(sheet, rows, [False] * len(labels) + [is_number(one.role) for one in sheet.columns])


class Markdown(Markup):
    suffix, comment = "md", ("<!-- ", " -->")

    def escaped(self, text: str) -> str:
        # Braces are a template's or a script's in most site generators.
        return self.as_code(text) if re.search(r"[{}]|\$.*\$", text) else escaped(text)

    def as_code(self, text: str) -> str:
        fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
        gap = " " * ("`" in text)
        return f"{fence}{gap}{inert(text)}{gap}{fence}".replace("|", "\\|")

    def own(self, text: str) -> str:
        return text

    def bold(self, markup: str) -> str:
        return f"**{markup}**"

    def frame(self, sheet: Sheet, rows: list[list[str]], right: list[bool]) -> list[str]:
        table = markdown_table(rows, [at for at, is_right in enumerate(right) if is_right])
        legend = f"{level_sentence(sheet)} {sheet.legend}".strip()
        return [self.words(sheet.title), "", *table, *(["", legend] if legend else [])]


class Mdx(Markdown):
    suffix, comment = "mdx", ("{/* ", " */}")

    def escaped(self, text: str) -> str:
        plain = super().escaped(text)
        return self.as_code(text) if "<!---->" in plain else plain


class Latex(Markup):
    suffix, comment = "tex", ("% ", "")

    def escaped(self, text: str) -> str:
        return in_latex(text).translate(_LIGATURES)

    def as_code(self, text: str) -> str:
        return f"\\texttt{{{self.escaped(text)}}}"

    def own(self, text: str) -> str:
        return re.sub(r"-(?=\d)", "$-$", text).replace("%", "\\%").translate(_LIGATURES)

    def bold(self, markup: str) -> str:
        return f"\\textbf{{{markup}}}"

    def frame(self, sheet: Sheet, rows: list[list[str]], right: list[bool]) -> list[str]:
        header, *body = (" & ".join(row) + " \\\\" for row in rows)
        sides = "".join("r" if one else "l" for one in right)
        parts = (self.words(sheet.title), self.own(level_sentence(sheet)), sheet.legend)
        caption = f"\\caption{{{' '.join(filter(None, parts))}}}"
        ruled = ["\\hline", header, "\\hline"]
        if len(body) > LONGEST_FLOAT:
            start = [f"\\begin{{longtable}}{{{sides}}}", f"{caption} \\\\"]
            return [*start, *ruled, "\\endhead", *body, "\\hline", "\\end{longtable}"]
        tabular = [f"\\begin{{tabular}}{{{sides}}}", *ruled, *body, "\\hline", "\\end{tabular}"]
        return ["\\begin{table}", "\\centering", caption, *tabular, "\\end{table}"]
