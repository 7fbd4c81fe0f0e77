"""A sheet in Markdown or LaTeX, and what a reader of that will see."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

from claimcheck.leaderboard.layout import NOTHING, Name, PrintedCell, Role, Sheet
from claimcheck.posts.escaping import escaped, in_latex, inert, markdown_table
from claimcheck.posts.loading import parse_post
from claimcheck.posts.quotes import words
from claimcheck.posts.tables import label_unit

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
