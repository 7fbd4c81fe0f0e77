"""Where in a post a claim's numbers stand."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from attrs import define, evolve, field, frozen

from claimcheck.core.figures import KEYS
from claimcheck.core.formulas import RANK, in_digits
from claimcheck.core.meaning import Setting
from claimcheck.core.units import PERCENT, POINTS
from claimcheck.errors import ClaimcheckError, listing, shorten, suggest
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Number
from claimcheck.posts.quotes import Match, Quote, parse_quote, words
from claimcheck.posts.tables import Cell, Grid, Line, TableClaim, captioned

if TYPE_CHECKING:
    from claimcheck.claims.claim import CellPlace, Claim

_SPREADS = ("se", "sd", "margin", "low", "high")
_NEGATION = (
    r"(?i)(?:\b(?:not(?!\s+only)|no|never|neither|nor|hardly|nicht|kein\w*)|n['’]t)(?:\s+(?:\w+ly|an?|be|been|is|"
    r"very|quite|much|longer|yet|even|true|clear|evidence|sign|show|find|say|think|that)){0,3}\s*$"
)


@frozen
class Sighting:
    # The file that the number stands in: the post, or one that it includes.
    post: str
    number: Number
    header_unit: str | None = None
    prefix_quoted: bool = False
    estimate_unit: str | None = None

    @property
    def setting(self) -> Setting:
        text, printed = self.number.block.text, self.number.printed
        before, after = text[max(0, printed.start - 30) : printed.start], text[printed.end : printed.end + 20]
        return Setting(before, after, self.header_unit, self.prefix_quoted, self.estimate_unit)


@frozen
class Absence:
    """Why a claim is not found in a post where it should be."""

    post: str
    line: int | None
    detail: str
    hint: str | None = None


@define
class Located:
    sightings: dict[str, list[Sighting]] = field(factory=dict)
    matches: list[tuple[str, int, Match]] = field(factory=list)
    cells: list[tuple[str, Grid, Cell]] = field(factory=list)
    absences: list[Absence] = field(factory=list)
    negations: list[Absence] = field(factory=list)
    # Why it could not be looked for.
    error: ClaimcheckError | None = None


def locate_claims(claims: Iterable[Claim], post_named: Callable[[str], object]) -> dict[Claim, Located]:
    locator, located = Locator(), {}
    for claim in claims:
        try:
            _refuse_unknown_keys(claim)
            posts = [opened for name in claim.post if isinstance(opened := post_named(name), OpenPost)]
            located[claim] = locator.locate(claim, posts)
        except ClaimcheckError as error:
            located[claim] = Located(error=error)
    return located


def _refuse_unknown_keys(claim: Claim) -> None:
    slots = parse_quote(claim.quote, bool(claim.query)).slots if claim.quote is not None else []
    for key in (key for key in claim.keys if key not in KEYS and not claim.query):
        what = f"the quote has an unknown slot {{{key}}}" if key in slots else f"'{key}' is no key of 'published'"
        raise ClaimcheckError(f"{what}; {suggest(key, KEYS)}")
    if claim.cell and slots and (absent := [key for key in claim.keys if key not in slots]):
        raise ClaimcheckError(f"the cell's quote has no slot {{{absent[0]}}}; add it")


class Locator:
    def __init__(self) -> None:
        self._tables: dict[tuple[OpenPost, TableClaim, str | None], list[tuple[Grid, bool]] | Absence] = {}

    def locate(self, claim: Claim, posts: list[OpenPost]) -> Located:
        located, quote = Located(), None if claim.quote is None else parse_quote(claim.quote, bool(claim.query))
        for opened in posts:
            if claim.section is not None and not opened.finder.section(claim.section):
                located.absences.append(Absence(opened.post.name, None, opened.finder.no_section(claim.section)))
            elif claim.cell:
                self._in_tables(claim, claim.cell, quote, opened, located)
            elif quote:
                _in_prose(claim, quote, opened, located)
        return located

    def _in_tables(
        self, claim: Claim, place: CellPlace, quote: Quote | None, opened: OpenPost, located: Located
    ) -> None:
        key = (opened, place.table, claim.section)
        if key not in self._tables:
            self._tables[key] = find_tables(*key)
        found = self._tables[key]
        if isinstance(found, Absence):
            located.absences.append(found)
            return
        for grid, transposed in found:
            if claim.query or not (claim.published or claim.verdict):
                _refuse_ambiguous(grid, place, transposed)
            for row in lines_of(grid, place.row, not transposed):
                for column in lines_of(grid, place.column, transposed):
                    cell = grid.cell(row, column)
                    located.cells.append((opened.post.name, grid, cell))
                    _in_cell(claim, quote, opened, cell, located)


def _refuse_ambiguous(grid: Grid, place: CellPlace, transposed: bool) -> None:
    for label, is_row in ((place.row, not transposed), (place.column, transposed)):
        if (lines := lines_of(grid, label, is_row))[1:]:
            whole = " / ".join(lines[1].texts)
            second = whole if len(lines_of(grid, whole, is_row)) == 1 else f"{label}#2"
            kind = "rows" if is_row else "columns"
            raise ClaimcheckError(
                f"{len(lines)} {kind} are labelled '{label}'; name one, as '{second}' names the second"
            )


def lines_of(grid: Grid, label: str, is_row: bool) -> list[Line]:
    """The first column holds labels, and is no line of the grid. It can be claimed where it is such as a Rank."""
    found, table = grid.lines(label, is_row), grid.table
    if found or is_row or not table.header_rows:
        return found
    header = table.grid[table.header_rows - 1][0]
    is_named = header.text == label or (words(label) and words(header.text) == words(label))
    return [Line((header,), 0, False)] if is_named else []


def _absent(grid: Grid, table: TableClaim, turned: bool) -> list[str]:
    return [
        label
        for label in grid.absent(table.rows, table.columns, turned)
        if not lines_of(grid, label, (label in table.rows) != turned)
    ]


def find_tables(opened: OpenPost, table: TableClaim, section: str | None) -> list[tuple[Grid, bool]] | Absence:
    """Every table that has all the labels, each with whether its rows are the claim's columns."""
    grids = [grid for grid in opened.grids if grid.first_cell and opened.finder.is_under(grid.first_cell, section)]
    if table.caption is not None and grids:
        captions = [one.text for grid in grids for one in grid.captions]
        if not (grids := captioned(grids, table.caption)):
            detail = f"no table has the caption '{shorten(table.caption)}'"
            return Absence(opened.post.name, None, detail, suggest(table.caption, map(shorten, captions)))
    tried = [(_absent(grid, table, turned), grid, turned) for grid in grids for turned in (False, True)]
    found: dict[Grid, bool] = {}
    for absent, grid, turned in tried:
        if not absent:
            found.setdefault(grid, turned)
    if found:
        return list(found.items())
    if not tried:
        return Absence(
            opened.post.name,
            None,
            "the table is gone: there is none" + (f" under '{section}'" if section else " outside code"),
        )
    absent, grid, _ = min(tried, key=lambda one: len(one[0]))
    labels = [text for line in [*grid.rows, *grid.columns] for text in line.texts]
    file, line = opened.post.place_of(grid.first_cell) if grid.first_cell else (opened.post.name, None)
    detail = f"no table has all the claim's labels: the nearest lacks {listing(map(repr, absent))}"
    return Absence(file, line, detail, f"for '{absent[0]}', {suggest(absent[0], labels)}")


def _add(located: Located, opened: OpenPost, match: Match, unit: str | None = None) -> None:
    located.matches.append((*opened.post.place_of(match.block, match.start), match))
    estimate_unit = None
    for filled in match.filled:
        if filled.slot:
            # In "75.0 (+13.0)" under "Recall (%)" the header describes the score, and its change is in points.
            beside_score = unit == PERCENT and filled.slot in ("diff", "drop") and filled is not match.filled[0]
            number = filled.number
            sighting = Sighting(number.file, number, POINTS if beside_score else unit, filled.prefix_quoted)
            if filled.slot in _SPREADS:
                sighting = evolve(sighting, estimate_unit=estimate_unit)
            elif filled.slot not in ("level", "n", "p"):
                estimate_unit = number.printed.unit
            located.sightings.setdefault(filled.slot, []).append(sighting)


def _in_prose(claim: Claim, quote: Quote, opened: OpenPost, located: Located) -> None:
    matches = opened.finder.find(quote, claim.section)
    if not matches:
        name, line, sentence = opened.finder.nearest(quote) or (opened.post.name, None, "")
        stop = opened.finder.stop(quote, claim.section)
        detail = f'the quote is not in the post: "{shorten(claim.quote or "", 100)}"; {stop}'
        nearest = f'the nearest sentence is "{shorten(sentence, 240)}"' if line else None
        located.absences.append(Absence(name, line, detail, nearest))
    for match in matches:
        _add(located, opened, match)
        if (claim.verdict or claim.rivals or claim.is_statement) and (
            negation := re.search(_NEGATION, match.block.text[max(0, match.start - 60) : match.start])
        ):
            detail = f'the post says "{" ".join(negation[0].split())}" just before the quote'
            located.negations.append(
                Absence(
                    *located.matches[-1][:2],
                    detail,
                    f"a {'statement' if claim.query else 'verdict'}'s quote is its whole clause",
                )
            )


def _in_cell(claim: Claim, quote: Quote | None, opened: OpenPost, cell: Cell, located: Located) -> None:
    post, block = opened.post, cell.block
    numbers = post.numbers.get(block, [])
    numbers = [number for number in numbers if not number.aside] or numbers
    if claim.is_in_words:
        # Its words are the whole cell, so that an added "not" is noticed.
        if block.text and words(block.text) == words(claim.quote or ""):
            _add(located, opened, Match(block, 0, len(block.text), ()))
            return
        matches = []
    elif quote is None and claim.keys == (RANK,) and in_digits(block.text) != block.text.strip("# ").casefold():
        matches = opened.finder.find_in(parse_quote("{rank}"), block)
    elif quote is None and len(numbers) == 1:
        sighting = Sighting(numbers[0].file, numbers[0], cell.unit)
        located.sightings.setdefault(claim.keys[0], []).append(sighting)
        return
    else:
        matches = opened.finder.find_in(quote, block) if quote else []
    for match in matches:
        _add(located, opened, match, cell.unit)
    if not matches:
        places = (post.place_of(one) for one in (block, *cell.row.labels[::-1]) if one.text)
        file, line = next(places, (post.name, None))
        expected = f'"{claim.quote}"' if quote else "one number"
        hint = 'give its row or column a "quote", such as "{value} ± {se}"' if len(numbers) > 1 and not quote else None
        located.absences.append(Absence(file, line, f'the cell holds "{shorten(block.text)}", not {expected}', hint))


def short_label(grid: Grid, line: Line) -> str:
    """The first label of its own that finds the line alone; or else all of them, counted if they repeat: `C#2`."""
    own = [one in grid.table.grid[line.index] if line.is_row else True for one in line.labels]
    texts = [text for text, is_own in zip(line.texts, own, strict=True) if is_own]
    # A label that is a number, such as a rank, may change with the next run.
    texts = [text for text in texts if not re.fullmatch(r"#?\d+\.?|\W*", text)] or texts
    names = [*(texts if line.is_row else texts[::-1]), " / ".join(line.texts)]
    alone = (name for name in names if lines_of(grid, name, line.is_row) == [line])
    alike = lines_of(grid, names[-1], line.is_row)
    return next(alone, f"{names[-1]}#{alike.index(line) + 1}" if line in alike else names[-1])
