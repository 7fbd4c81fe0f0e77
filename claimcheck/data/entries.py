"""The entries under `data` in a claims file."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from claimcheck.io.schemas import schema_problems
from claimcheck.io.strictjson import json_path

_SOURCES = ("files", "query", "runs")


@frozen
class DataEntry:
    """One table: of files, of a query on earlier tables, or of runs."""

    name: str
    files: tuple[str, ...] = ()
    format: str | None = None
    query: str | None = None
    runs: tuple[str, ...] = ()
    # Words that stand for no value, columns that stay text, and the decimal mark.
    null: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    decimal: str | None = None
    # The keywords of `import_results` that make runs of it.
    importing: Mapping[str, Any] | None = None
    # What is wrong with the entry. It stops only the claims that need it.
    problems: tuple[str, ...] = ()


def parse_entries(data: Mapping[str, Any]) -> tuple[DataEntry, ...]:
    spellings: dict[str, str] = {}
    return tuple(_entry(name, given, spellings.setdefault(name.lower(), name)) for name, given in data.items())


def _entry(name: str, given: Any, first_spelling: str) -> DataEntry:
    fields = given if isinstance(given, dict) else {"files": given}
    problems = schema_problems(given, "claims", "data", ("data", name))
    problems = problems or [f"{json_path(('data', name))}: {one}" for one in _conflicts(name, fields, first_spelling)]
    if problems:
        return DataEntry(name, importing={} if "import" in fields else None, problems=tuple(problems[:5]))

    def listed(key: str) -> tuple[str, ...]:
        value = fields.get(key, ())
        return (value,) if isinstance(value, str) else tuple(map(str, value))

    return DataEntry(
        name,
        files=listed("files"),
        format=fields.get("format"),
        query="\n".join(listed("query")) or None,
        runs=listed("runs"),
        null=listed("null"),
        text=listed("text"),
        decimal=fields.get("decimal", fields.get("import", {}).get("decimal")),
        importing=fields.get("import"),
    )


def _conflicts(name: str, fields: Mapping[str, Any], first_spelling: str) -> list[str]:
    is_reserved = not name or "\0" in name or name.lower().startswith(("sqlite_", "json_", "jsonb_", "pragma_"))
    rules = (
        (is_reserved, "SQLite does not allow this name; rename the table"),
        (first_spelling != name, f"SQL cannot tell this name from '{first_spelling}'; rename one"),
        (len(fields.keys() & _SOURCES) != 1, "give one of 'files', 'query' and 'runs'"),
        ("format" in fields and "files" not in fields, "'format' goes with 'files'; remove it"),
        ("import" in fields and "runs" in fields, "these are runs already; remove 'import', or put it on a query"),
        (
            "import" in fields and fields.get("format") == "text",
            "lines of text hold no scores; take them out with a query, and put 'import' on that",
        ),
    )
    return [problem for is_broken, problem in rules if is_broken]
