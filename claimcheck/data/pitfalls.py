"""Where SQLite would give a number without a word of warning, and not the one that the query means."""

import re
from collections.abc import Iterator, Sequence

from claimcheck.data.columns import REAL, TEXT, Column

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
