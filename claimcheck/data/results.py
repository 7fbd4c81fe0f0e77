"""What comes back from the database."""

from typing import Any

from attrs import frozen

from claimcheck.errors import ClaimcheckError


class NotLoaded(ClaimcheckError):
    """A query names a table that the database does not hold, or not for it. `problems[0]` is the name."""


@frozen
class Evidence:
    """What a query or a table rests on, also through derived tables."""

    files: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    # For each column that was read and has NULLs: how many.
    nulls: tuple[str, ...] = ()
    # What the readers passed over.
    notes: tuple[str, ...] = ()
    # The query of each derived table, as `name = query`.
    derivations: tuple[str, ...] = ()
    # The units that the cells which were read are written in.
    units: tuple[str, ...] = ()


@frozen
class Answer:
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    evidence: Evidence
    # The rows if whole numbers divided with their remainder, where those are others.
    undivided: list[tuple[Any, ...]] | None = None


@frozen
class DescribedColumn:
    name: str
    type: str
    nulls: int
    example: Any
    # All its values, where they are few.
    values: tuple[Any, ...] = ()
    unit: str | None = None
    problem: str | None = None


@frozen
class JsonPath:
    """In a path, `[]` is each element of an array, and `*` each member of an object whose members are alike."""

    column: str
    path: str
    # For an object, its plain members with an example of each; for `*`, its keys; else an example.
    holds: str


@frozen
class DescribedTable:
    name: str
    rows: int = 0
    files: tuple[str, ...] = ()
    columns: tuple[DescribedColumn, ...] = ()
    paths: tuple[JsonPath, ...] = ()
    # Why it could not be loaded.
    problem: str | None = None
