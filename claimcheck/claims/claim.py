"""A claims file in memory. A table claim becomes one `Claim` for each of its cells."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from claimcheck.core.formulas import Formula
from claimcheck.core.samples import Reading
from claimcheck.io.jsontext import Steps
from claimcheck.posts.tables import TableClaim

if TYPE_CHECKING:
    from claimcheck.data.entries import DataEntry


@frozen
class Published:
    text: str
    # Where it stands in the claims file, and whether it was typed as a JSON number, which has a decimal point.
    path: Steps
    is_json_number: bool = False


@frozen
class CellPlace:
    table: TableClaim
    row: str
    column: str
    # Cells with the same contest compete for bold.
    # None where a table's "best" leaves open which those are.
    contest: tuple[object, ...] | None
    # What $row and $column stand for.
    values: Mapping[str, Any] = field(factory=dict, eq=False)

    @property
    def name(self) -> str:
        return f"row '{self.row}', column '{self.column}'"


@frozen
class Term:
    """A figure in a formula: a key of what a claim of its own selects, or else a number as it is printed."""

    selection: "Claim | None" = None
    statistic: str = "value"
    printed: Published | None = None


@frozen(eq=False)
class Claim:
    id: str
    index: int = 0
    post: tuple[str, ...] = ()
    section: str | None = None
    quote: str | None = None
    run: str | None = None
    a: str | None = None
    b: str | None = None
    row: str | None = None
    metric: str | None = None
    measurement: str | None = None
    verdict: str | None = None
    within: float | None = None
    family: str | None = None
    percent_means_points: bool = False
    note: str | None = None
    reading: Reading = field(factory=Reading)
    published: Mapping[str, Published] = field(factory=dict)
    cell: CellPlace | None = None
    formula: Formula | None = None
    terms: Mapping[str, Term] = field(factory=dict)
    # For a rank: this claim again, for each run in `among`.
    rivals: tuple["Claim", ...] = ()
    # False where it FAILed when it was drafted, and nobody has accepted it.
    confirmed: bool = True
    query: str | None = None
    # The unit of a query's result: by slot, or under "" for all.
    units: Mapping[str, str] = field(factory=dict)
    # What its numbers are: the quote's slots, and then the other keys of `published`.
    keys: tuple[str, ...] = ()
    # The options that it was given and that not every claim has a use for, each with whether this one has.
    uses: Mapping[str, bool] = field(factory=dict)

    def unit_of(self, key: str) -> str | None:
        return self.units.get(key, self.units.get(""))

    @property
    def bindings(self) -> dict[str, Any]:
        """The values of $row and $column, as far as its query names them."""
        values = self.cell.values if self.cell else {}
        return {name: value for name, value in values.items() if f"${name}" in (self.query or "")}

    @property
    def is_in_words(self) -> bool:
        """Whether it is a cell that gives a verdict, or a published figure, in words such as "n.s." or "best"."""
        return not self.keys or (self.quote is not None and "{" not in self.quote)

    @property
    def is_statement(self) -> bool:
        return self.query is not None and not self.keys

    @property
    def selections(self) -> list["Claim"]:
        """Each choice of scores that it rests on: itself or its terms, and those of its rivals."""
        if self.query:
            return []
        own = [term.selection for term in self.terms.values() if term.selection] if self.formula else [self]
        return own + [one for rival in self.rivals for one in rival.selections]

    @property
    def references(self) -> list[str]:
        return [one for one in (self.run, self.a, self.b) if one is not None]

    @property
    def about(self) -> str:
        if self.query:
            return f"{self.cell.row} / {self.cell.column}" if self.cell else "query"
        return self.formula.text if self.formula else self.metric or self.measurement or ""


@frozen
class BadClaim:
    id: str
    index: int
    post: tuple[str, ...]
    problems: tuple[str, ...]
    line: int | None = None


@frozen(eq=False)
class OpenTable:
    """A table's claim with no `published`. Its post says which cells it has."""

    entry: Mapping[str, Any]
    index: int
    post: tuple[str, ...]


@frozen(eq=False)
class NotCovered:
    reason: str
    post: tuple[str, ...] = ()
    quote: str | None = None
    section: str | None = None
    row: str | None = None
    column: str | None = None


@frozen
class ClaimsFile:
    name: str
    claims: tuple[Claim | BadClaim, ...] = ()
    not_covered: tuple[NotCovered, ...] = ()
    pins: Mapping[str, str] = field(factory=dict)
    strict: bool = False
    decimal: str = "."
    deciding_rows: tuple[str, ...] | None = None
    # The posts that are accounted for even if no claim names them.
    listed_posts: tuple[str, ...] = ()
    # The author's words, each with the claim fields that it stands for, spelled as in the file.
    names: Mapping[str, Mapping[str, Any]] = field(factory=dict)
    data: tuple["DataEntry", ...] = ()
    # A project turns these into claims.
    open_tables: tuple[OpenTable, ...] = ()
    # The file as it was typed, for the line of an error.
    text: str = ""

    @property
    def good(self) -> list[Claim]:
        return [claim for claim in self.claims if isinstance(claim, Claim)]

    @property
    def references(self) -> list[str]:
        """Every run that a claim reads, as it is named there."""
        return [name for claim in self.good for one in (claim, *claim.selections) for name in one.references]

    @property
    def posts(self) -> list[str]:
        entries: list[Claim | BadClaim | OpenTable | NotCovered] = [*self.claims, *self.open_tables, *self.not_covered]
        return list(dict.fromkeys([*(post for entry in entries for post in entry.post), *self.listed_posts]))
