"""A table's claim after an edit: its labels, its heading and its caption; and its new rows and columns."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import product

from claimcheck.claims.assertions import Assertion, Entry
from claimcheck.claims.locating import lines_of
from claimcheck.claims.model import Claim, TableClaim
from claimcheck.claims.quoting import outlasts_a_run
from claimcheck.claims.rewording import has_its_number, is_read_in_full
from claimcheck.claims.tabling import cell_fields, label_of, place_of, shared_fields
from claimcheck.guess.draft.following import Follower
from claimcheck.posts.model import Number
from claimcheck.posts.quotes import parse_quote
from claimcheck.posts.tables import Cell, Grid, Line, captioned

ROWS, COLUMNS = "rows", "columns"
_MEASURES = {"metric", "measurement"}
# For each of the claim's axes, its labels with their lines.
Lines = dict[str, dict[str, Line]]


def _labels(claim: Claim) -> dict[str, str]:
    assert claim.cell
    return {ROWS: claim.cell.row, COLUMNS: claim.cell.column}


def _axes(entry: Entry) -> tuple[str, str]:
    """The outer and the inner axis of `published`."""
    return (ROWS, COLUMNS) if entry["published"].keys() <= entry["table"][ROWS].keys() else (COLUMNS, ROWS)


def _pairs(follower: Follower, claims: Sequence[Claim], cells: Sequence[Cell]) -> list[tuple[Claim, str, Number]]:
    """Each published number with the one of these cells that is likeliest to be it, if any is."""
    numbers = [one for cell in cells for one in follower.opened.post.numbers.get(cell.block, ())]
    numbers = [one for one in numbers if one not in follower.existing.account.checked]
    found = (
        (claim, key, max(numbers, key=lambda one: follower.weight(claim, key, one)))
        for claim in (claims if numbers else ())
        for key in claim.published
    )
    return [one for one in found if follower.weight(*one)]


def _lines(follower: Follower, claims: Sequence[Claim], grid: Grid, axis: str, is_row: bool) -> dict[str, Line]:
    """Each label's line: that which has the label, or else one that has its numbers and names nothing else."""
    own: dict[str, list[Claim]] = {}
    for claim in claims:
        own.setdefault(_labels(claim)[axis], []).append(claim)
    found = {label: lines[0] for label in own if (lines := lines_of(grid, label, is_row))}
    options = []
    for label, line in product([one for one in own if one not in found], grid.rows if is_row else grid.columns):
        pairs = _pairs(follower, own[label], list(grid.across(line)))
        is_enough = 2 * len(pairs) >= max(1, min(len(own[label]), len(grid.columns if is_row else grid.rows)))
        if is_enough and label_of(grid, line) and follower.is_renamed(label, " ".join(line.texts), own[label]):
            options.append((sum(follower.weight(*one) for one in pairs), label, line))
    for _, label, line in sorted(options, key=lambda one: -one[0]):
        found |= {} if label in found or line in found.values() else {label: line}
    return found


def _homes(follower: Follower, claims: Sequence[Claim]) -> Iterator[tuple[int, Grid, Lines]]:
    section, caption = claims[0].section, claims[0].cell and claims[0].cell.table.caption
    checked = {number.block for number in follower.existing.account.checked}
    for grid, is_row in product(follower.opened.grids, (True, False)):
        lines = {axis: _lines(follower, claims, grid, axis, is_row == (axis == ROWS)) for axis in (ROWS, COLUMNS)}
        cells = {
            claim: grid.cell(*(lines[axis][label] for axis, label in _labels(claim).items()))
            for claim in claims
            if all(label in lines[axis] for axis, label in _labels(claim).items())
        }
        if not grid.first_cell or all(cell.block in checked for cell in cells.values()):
            continue
        pairs = [one for claim, cell in cells.items() for one in _pairs(follower, [claim], [cell])]
        old, new = [], []
        if not follower.opened.finder.is_under(grid.first_cell, section):
            old, new = [section or ""], [one.text for one in grid.first_cell.headings[-1:]]
        if caption and not captioned([grid], caption):
            old, new = [*old, caption], [*new, *(one.text for one in grid.captions)]
        is_there = 2 * len(pairs) >= len(cells) or (not old and 2 * len(cells) > len(claims))
        if (
            is_there
            and follower.still_names(" ".join(old), " ".join(new), claims)
            and follower.holding.issuperset(cells)
        ):
            yield len(pairs) + len(cells), grid, lines


def _are_lines_gone(follower: Follower, claims: Sequence[Claim], grid: Grid, lines: Lines) -> bool:
    """Whether each label that has no line was deleted with it: no unclaimed line stands in its place."""
    checked = {number.block for number in follower.existing.account.checked}
    excused = {number.block for number in follower.existing.account.reasons}
    for axis, other in ((ROWS, COLUMNS), (COLUMNS, ROWS)):
        if all(_labels(claim)[axis] in lines[axis] for claim in claims) or not lines[other]:
            continue
        crossing = list(lines[other].values())
        strangers = [
            one for one in (grid.columns if crossing[0].is_row else grid.rows) if one not in lines[axis].values()
        ]
        cells = (grid.cell(line, one).block for line in strangers for one in crossing)
        if any(follower.opened.post.numbers.get(cell) and cell not in checked | excused for cell in cells):
            return False
        if any(claim.verdict and _labels(claim)[axis] not in lines[axis] for claim in claims) and strangers:
            return False
    return is_read_in_full(follower.opened)


def is_table_gone(follower: Follower, claims: Sequence[Claim]) -> bool:
    """Whether all the post was read, and no table with numbers that nothing accounts for has a label of these."""
    opened, account = follower.opened, follower.existing.account
    labels = {label for claim in claims for label in _labels(claim).values()}
    for grid in opened.grids:
        numbers = (
            one for row in grid.rows for cell in grid.across(row) for one in opened.post.numbers.get(cell.block, ())
        )
        if any(map(account.is_open, numbers)) and any(
            grid.lines(one, True) or grid.lines(one, False) for one in labels
        ):
            return False
    return is_read_in_full(opened) and not has_its_number(claims, opened, follower.existing)


def relabelled(follower: Follower, entry: Entry, claims: Sequence[Claim]) -> tuple[Entry | None, list[str]]:
    """The entry of a table that is no longer found, and what has changed. None if the table is gone."""
    if not (home := max(_homes(follower, claims), key=lambda one: one[0], default=None)):
        return None, []
    _, grid, lines = home
    if not _are_lines_gone(follower, claims, grid, lines):
        return None, []
    entry, changes, (outer, inner) = deepcopy(entry), [], _axes(entry)
    names: dict[str, dict[str, str]] = {ROWS: {}, COLUMNS: {}}
    for axis, label in ((one, label) for one in names for label in entry["table"][one]):
        if line := lines[axis].get(label):
            names[axis][label] = label if lines_of(grid, label, line.is_row) else label_of(grid, line) or label
        if (name := names[axis].get(label)) != label:
            changes.append(f"'{label}' is now '{name}'" if name else f"'{label}' is gone from the table")
    for axis, own in names.items():
        entry["table"][axis] = {name: entry["table"][axis][label] for label, name in own.items()}
    entry["published"] = {
        names[outer][first]: {names[inner][second]: text for second, text in own.items() if second in names[inner]}
        for first, own in entry["published"].items()
        if first in names[outer]
    }
    table = TableClaim(tuple(names[ROWS].values()), tuple(names[COLUMNS].values()))
    old = entry.get("section"), entry["table"].get("caption")
    titles = [title for part in follower.parts if part.grid is grid for one in part.assertions for title in one.titles]
    if old[0] and outlasts_a_run(follower.opened, old[0]):
        titles.insert(0, old[0])
    if not (place := place_of(follower.opened, grid, table, titles, old)):
        return None, []
    for own, key, before, after in zip((entry, entry["table"]), ("section", "caption"), old, place, strict=True):
        if before != after:
            own.update({key: after}) if after else own.pop(key)
            changes.append(f"its {key} is now '{after}'" if after else f"its {key} '{before}' is gone")
    return entry, changes


def _beyond(wanted: Entry, given: Entry) -> Entry | None:
    """What a cell needs besides the fields of one of its lines; None if those contradict it."""
    if "run" in given and "run" not in wanted:
        wanted = {"run" if key == "b" else key: value for key, value in wanted.items()}
    decisive = ("run", "a", "b", "metric", "measurement", "statistic", "formula")
    if any(key in given and given[key] != wanted.get(key) for key in decisive):
        return None
    return {key: value for key, value in wanted.items() if key not in given}


def _printed(follower: Follower, fields: Entry, cell: Cell, taken: set[Number]) -> Entry | str | None:
    """What `published` holds for a cell that nothing has yet."""
    numbers = [one for one in follower.opened.post.numbers.get(cell.block, ()) if not one.aside]
    keys = dict.fromkeys(numbers if len(numbers) == 1 else (), "")
    if "quote" in fields:
        matches = follower.opened.finder.find_in(parse_quote(fields["quote"]), cell.block)
        keys = {one.number: one.slot for match in matches[:1] for one in match.filled if one.slot}
    if not keys or not taken.isdisjoint(keys) or not all(map(follower.existing.account.is_open, keys)):
        return None
    taken |= keys.keys()
    texts = {
        key: own.numbers[one][1] if (own := follower.read.get(one)) else one.printed.text for one, key in keys.items()
    }
    return texts.get("", texts)


def extended(follower: Follower, entry: Entry, claims: Sequence[Claim], taken: set[Number]) -> tuple[Entry, list[str]]:
    """The entry of a table that is found, with its new lines, and without the cells that no longer hold its numbers."""
    located, (outer, inner) = follower.existing.located, _axes(entry)
    found = [(claim, grid, cell) for claim in claims for _, grid, cell in located[claim].cells]
    if len({grid for _, grid, _ in found}) != 1:
        return entry, []
    entry, changes, grid = deepcopy(entry), [], found[0][1]
    emptied = (
        claim for claim, _, cell in found if located[claim].absences and re.fullmatch(r"(?i)\W*|n/?a", cell.block.text)
    )
    for labels in map(_labels, emptied):
        del entry["published"][labels[outer]][labels[inner]]
        changes.append(f"the cell '{labels[ROWS]}', '{labels[COLUMNS]}' no longer holds what was claimed")
    is_row = found[0][2].row in lines_of(grid, _labels(found[0][0])[ROWS], True)
    read: dict[object, Assertion] = {one.block: one for one in follower.read.values() if one.cell}
    for axis, other in ((ROWS, COLUMNS), (COLUMNS, ROWS)):
        own, across = entry["table"][axis], entry["table"][other]
        sideways = is_row == (axis == ROWS)
        known = {line for label in own for line in lines_of(grid, label, sideways)}
        crossing = {label: lines_of(grid, label, not sideways)[0] for label in across}
        for line in (one for one in (grid.rows if sideways else grid.columns) if one not in known):
            cells = {label: grid.cell(line, one) for label, one in crossing.items()}
            said = {label: read[cell.block] for label, cell in cells.items() if cell.block in read}
            rests = [_beyond(cell_fields(follower.opened, one), across[label]) for label, one in said.items()]
            fitting = [one for one in rests if one is not None]
            if not (name := label_of(grid, line)) or not fitting or 2 * len(fitting) < len(rests):
                continue
            fields = shared_fields(fitting)
            if any(one.keys() - fields.keys() - entry.keys() for one in fitting) or not fields:
                continue
            # What the author set for the whole table holds for a new system too.
            given = entry.keys() | (_MEASURES if _MEASURES & entry.keys() else set())
            fields = {k: v for k, v in fields.items() if k not in given or ("run" not in fields and entry.get(k) != v)}
            for label, cell in cells.items():
                if text := _printed(follower, entry | across[label] | fields, cell, taken):
                    own[name] = fields | ({"confirmed": False} if any(one.is_wrong for one in said.values()) else {})
                    first, second = (name, label) if axis == outer else (label, name)
                    entry["published"].setdefault(first, {})[second] = text
            changes += [f"'{name}' is new in the table"] if name in own else []
    return entry, changes
