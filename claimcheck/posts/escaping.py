"""A user's text, written so that it stays text in a terminal, in Markdown, in LaTeX and in a spreadsheet."""

import re
from collections.abc import Collection, Iterable

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = str.maketrans(
    {one: f"\\{one}" for one in "&%$#_{}"}
    # After \\ these would be read as its arguments.
    | {one: f"{{{one}}}" for one in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def inert(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def escaped(text: str) -> str:
    """For Markdown."""
    marked = re.sub(r"[\\`*\[\]<>|&~$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", r"\\\g<0>", inert(text))
    # GitHub links addresses and mentions even without brackets; an empty comment keeps it from seeing them.
    return re.sub(r":(?=//)|(?<=www)\.|@(?=[A-Za-z])", r"\g<0><!---->", marked)


def in_latex(text: str) -> str:
    return re.sub(r"([-',])(?=\1)", r"\1{}", inert(text).translate(_LATEX))


def in_spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + inert(text)


def markdown_table(rows: Iterable[Iterable[str]], right: Collection[int] = ()) -> list[str]:
    """The lines of a table whose first row is its header. Its cells must be escaped already."""
    header, *body = ([*row] for row in rows)
    rule = f"|{'|'.join('--:' if at in right else '---' for at in range(len(header)))}|"
    return [f"| {' | '.join(header)} |", rule, *(f"| {' | '.join(row)} |" for row in body)]
