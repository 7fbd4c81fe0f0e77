"""A table's claim after an edit: its labels, its heading and its caption; and its new rows and columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import product

from claimcheck.claims.claim import Claim
from claimcheck.claims.locating import lines_of
from claimcheck.claims.quoting import Entry, outlasts_a_run
from claimcheck.claims.rewording import is_read_in_full
from claimcheck.claims.tabling import cell_fields, label_of, place_of, shared_fields
from claimcheck.guess.draft.following import Follower
from claimcheck.guess.facts.names import telling_words
from claimcheck.guess.match.vocabulary import pattern_of
from claimcheck.posts.post import Number
from claimcheck.posts.quotes import parse_quote
from claimcheck.posts.tables import Cell, Grid, Line, TableClaim, captioned

ROWS, COLUMNS = AXES = "rows", "columns"
_MEASURES = {"metric", "measurement"}
_DECISIVE = {"run", "a", "b", "statistic", "formula", *_MEASURES}
# For each of the claim's axes, its labels with their lines.
Lines = dict[str, dict[str, Line]]


def _labels(claim: Claim) -> dict[str, str]:
    return {ROWS: claim.cell.row, COLUMNS: claim.cell.column} if claim.cell else {}


def _nesting(entry: Entry) -> tuple[str, str]:
    """The outer and the inner axis of `published`."""
    return (ROWS, COLUMNS) if entry["published"].keys() <= entry["table"][ROWS].keys() else (COLUMNS, ROWS)


def _numbers(follower: Follower, cells: Iterable[Cell]) -> list[Number]:
    return [number for cell in cells for number in follower.opened.post.numbers.get(cell.block, ())]


def _weights(follower: Follower, claims: Iterable[Claim], cells: Iterable[Cell]) -> list[int]:
    """For each published number that one of these cells may be, how much speaks for that."""
    numbers = [number for number in _numbers(follower, cells) if number not in follower.account.checked]
    keys = ((claim, key) for claim in claims for key in claim.published if numbers)
    return list(filter(None, (max(follower.weight(*key, number) for number in numbers) for key in keys)))


def _is_same(follower: Follower, old: str, new: str, claims: Sequence[Claim]) -> bool:
    """A label or a title that named a figure may gain only words that change nothing."""
    is_more = new.count("+") > old.count("+") or follower.says_more(old, pattern_of("idle").sub(" ", new))
    return follower.still_names(old, new, claims) and not (follower.names(old) and is_more)


def _lines(follower: Follower, claims: Sequence[Claim], grid: Grid, axis: str, is_row: bool) -> dict[str, Line]:
    """Each label's line: that which has the label, or else one that has its numbers and says what the label said."""
    own, options = defaultdict[str, list[Claim]](list), []
    for claim in claims:
        own[_labels(claim)[axis]].append(claim)
    found = {label: lines[0] for label in own if (lines := lines_of(grid, label, is_row))}
    lost = [label for label in own if label not in found and follower.holding.issuperset(own[label])]
    for label, line in product(lost, grid.rows if is_row else grid.columns):
        weights, text = _weights(follower, own[label], grid.across(line)), " ".join(line.texts)
        is_enough = 2 * len(weights) >= max(1, min(len(own[label]), len(grid.columns if is_row else grid.rows)))
        is_named = is_enough and (follower.names(text) or telling_words(label) == telling_words(text))
        if is_named and label_of(grid, line) and _is_same(follower, label, text, own[label]):
            options.append((sum(weights), label, line))
    for _, label, line in sorted(options, key=lambda option: -option[0]):
        found |= {} if label in found or line in found.values() else {label: line}
    return found


def _homes(follower: Follower, claims: Sequence[Claim]) -> Iterator[tuple[int, Grid, Lines]]:
    section, caption = claims[0].section, claims[0].cell and claims[0].cell.table.caption
    checked = {number.block for number in follower.account.checked}
    for grid, is_row in product(follower.opened.grids, (True, False)):
        lines = {axis: _lines(follower, claims, grid, axis, is_row == (axis == ROWS)) for axis in AXES}
        found = ((claim, [lines[axis].get(label) for axis, label in _labels(claim).items()]) for claim in claims)
        cells = {claim: grid.cell(row, column) for claim, (row, column) in found if row and column}
        if not grid.first_cell or all(cell.block in checked for cell in cells.values()):
            continue
        kept, old, new = sum(len(_weights(follower, [claim], [cell])) for claim, cell in cells.items()), [], []
        if not follower.opened.finder.is_under(grid.first_cell, section):
            old, new = [section or ""], [heading.text for heading in grid.first_cell.headings[-1:]]
        if caption and not captioned([grid], caption):
            old, new = [*old, caption], [*new, *(block.text for block in grid.captions)]
        is_there = 2 * kept >= len(cells) or (not old and 2 * len(cells) > len(claims))
        if is_there and follower.holding >= cells.keys() and _is_same(follower, " ".join(old), " ".join(new), claims):
            yield kept + len(cells), grid, lines


def _are_lines_gone(follower: Follower, claims: Sequence[Claim], grid: Grid, lines: Lines) -> bool:
    """Whether each label that has no line was deleted with it: no unclaimed line stands in its place."""
    accounted = {number.block for number in (*follower.account.checked, *follower.account.reasons)}
    for axis, other in (AXES, AXES[::-1]):
        lost = [claim for claim in claims if _labels(claim)[axis] not in lines[axis]]
        crossing = list(lines[other].values())
        strangers = {*(grid.columns if crossing[0].is_row else grid.rows)} - {*lines[axis].values()} if lost else set()
        numbers = _numbers(follower, (grid.cell(*pair) for pair in product(strangers, crossing)))
        if any(number.block not in accounted for number in numbers) or (strangers and any(one.verdict for one in lost)):
            return False
    return is_read_in_full(follower.opened)


def relabelled(follower: Follower, entry: Entry, claims: Sequence[Claim]) -> tuple[Entry, list[str]] | None:
    """The entry of a table that is no longer found, and what has changed."""
    home = max(_homes(follower, claims), key=lambda home: home[0], default=None)
    if not home or not _are_lines_gone(follower, claims, *home[1:]):
        return None
    (_, grid, lines), entry, changes, (outer, inner) = home, deepcopy(entry), [], _nesting(entry)
    names: dict[str, dict[str, str]] = {ROWS: {}, COLUMNS: {}}
    for axis, own in names.items():
        for label in entry["table"][axis]:
            if line := lines[axis].get(label):
                own[label] = label if lines_of(grid, label, line.is_row) else label_of(grid, line) or label
            if own.get(label) != label:
                changes.append(f"'{label}' is now '{own[label]}'" if line else f"'{label}' is gone from the table")
        entry["table"][axis] = {name: entry["table"][axis][label] for label, name in own.items()}
    entry["published"] = {
        names[outer][first]: {names[inner][second]: text for second, text in own.items() if second in names[inner]}
        for first, own in entry["published"].items()
        if first in names[outer]
    }
    old = entry.get("section"), entry["table"].get("caption")
    table = TableClaim(tuple(entry["table"][ROWS]), tuple(entry["table"][COLUMNS]))
    titles = [old[0]] if old[0] and outlasts_a_run(follower.opened, old[0]) else []
    titles += (one for own, said in follower.parts if own and own.grid is grid for cell in said for one in cell.titles)
    if not (place := place_of(follower.opened, grid, table, titles, old)):
        return None
    for fields, key, before, after in zip((entry, entry["table"]), ("section", "caption"), old, place, strict=True):
        if before != after:
            fields.update({key: after}) if after else fields.pop(key)
            changes.append(f"its {key} is now '{after}'" if after else f"its {key} '{before}' is gone")
    return entry, changes


def _beyond(wanted: Entry, given: Entry) -> Entry | None:
    """What a cell needs besides the fields of one of its lines; None if those contradict it."""
    if "run" in given and "run" not in wanted:
        wanted = {"run" if key == "b" else key: value for key, value in wanted.items()}
    if any(given[key] != wanted.get(key) for key in given.keys() & _DECISIVE):
        return None
    return {key: value for key, value in wanted.items() if key not in given}


def _printed(follower: Follower, fields: Entry, cell: Cell, taken: set[Number]) -> Entry | str | None:
    """What `published` holds for a cell that nothing has yet."""
    numbers = [number for number in _numbers(follower, [cell]) if not number.aside]
    keys = dict.fromkeys(numbers if len(numbers) == 1 else (), "")
    if "quote" in fields:
        matches = follower.opened.finder.find_in(parse_quote(fields["quote"]), cell.block)
        keys = {filled.number: filled.slot for match in matches[:1] for filled in match.filled if filled.slot}
    if not keys or not taken.isdisjoint(keys) or not all(map(follower.account.is_open, keys)):
        return None
    taken |= keys.keys()
    read = follower.read
    texts = {key: read[one].numbers[one][1] if one in read else one.printed.text for one, key in keys.items()}
    return texts.get("", texts)


def extended(follower: Follower, entry: Entry, claims: Sequence[Claim], taken: set[Number]) -> tuple[Entry, list[str]]:
    """The entry of a table that is found, with its new lines, and without the cells that no longer hold its numbers."""
    located, (outer, inner) = follower.existing.located, _nesting(entry)
    found = [(claim, grid, cell) for claim in claims for _, grid, cell in located[claim].cells]
    if len({grid for _, grid, _ in found}) != 1:
        return entry, []
    entry, changes, grid = deepcopy(entry), [], found[0][1]
    for claim, _, cell in found:
        if located[claim].absences and re.fullmatch(r"(?i)\W*|n/?a", cell.block.text) and (labels := _labels(claim)):
            del entry["published"][labels[outer]][labels[inner]]
            changes.append(f"the cell '{labels[ROWS]}', '{labels[COLUMNS]}' no longer holds what was claimed")
    is_row = found[0][2].row in lines_of(grid, _labels(found[0][0])[ROWS], True)
    read = {assertion.block: assertion for assertion in follower.read.values() if assertion.cell}
    for axis, other in (AXES, AXES[::-1]):
        own, across, sideways = entry["table"][axis], entry["table"][other], is_row == (axis == ROWS)
        known = {line for label in own for line in lines_of(grid, label, sideways)}
        crossing = {label: lines_of(grid, label, not sideways)[0] for label in across}
        for line in (line for line in (grid.rows if sideways else grid.columns) if line not in known):
            cells = {label: grid.cell(line, crossing[label]) for label in crossing}
            said = {label: read[cell.block] for label, cell in cells.items() if cell.block in read}
            rests = [_beyond(cell_fields(follower.opened, said[label]), across[label]) for label in said]
            if not (name := label_of(grid, line)) or (fields := _line_fields(entry, rests)) is None:
                continue
            for label, cell in cells.items():
                if text := _printed(follower, entry | across[label] | fields, cell, taken):
                    own[name] = fields | ({"confirmed": False} if any(one.is_wrong for one in said.values()) else {})
                    first, second = (name, label) if axis == outer else (label, name)
                    entry["published"].setdefault(first, {})[second] = text
            changes += [f"'{name}' is new in the table"] if name in own else []
    return entry, changes


def _line_fields(entry: Entry, rests: Sequence[Entry | None]) -> Entry | None:
    """What most cells of a new line need alike. What the author set for the whole table holds for a new system too."""
    fitting = [rest for rest in rests if rest is not None]
    fields = shared_fields(fitting) if fitting and 2 * len(fitting) >= len(rests) else {}
    if not fields or any(rest.keys() - fields.keys() - entry.keys() for rest in fitting):
        return None
    given = entry.keys() | (_MEASURES if _MEASURES & entry.keys() else set())
    return {k: v for k, v in fields.items() if k not in given or ("run" not in fields and entry.get(k) != v)}
