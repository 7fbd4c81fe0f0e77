"""A claims file's entries brought up to date with one post. No published value is ever changed."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from itertools import count, product

from attrs import evolve

from claimcheck.claims.accounting import take_account
from claimcheck.claims.claim import Claim, ClaimsFile, NotCovered, TableClaim
from claimcheck.claims.editing import Editable
from claimcheck.claims.locating import Locator, lines_of
from claimcheck.claims.project import Project
from claimcheck.claims.quoting import Assertion, Entry, outlasts_a_run
from claimcheck.claims.tabling import cell_fields, label_of, place_of, shared_fields, uncovered_place
from claimcheck.errors import ClaimcheckError, listing, shorten
from claimcheck.guess.draft.following import (
    Followed,
    Follower,
    has_its_number,
    is_gone,
    is_read_in_full,
    likeness,
    requoted,
    reworded,
)
from claimcheck.guess.draft.proposals import DROPPED, FOLLOWED, KEPT, Amendment, parts_of
from claimcheck.guess.match.binder import bind_to_runs
from claimcheck.io.jsontext import apply_edits, set_member, value_spans
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Number
from claimcheck.posts.quotes import parse_quote
from claimcheck.posts.tables import Cell, Grid, Line, captioned
from claimcheck.runs.catalog import is_path, split_reference


def updated(file: Editable, name: str) -> tuple[Editable, list[Amendment]]:
    existing, changes = file.examined(name), list[Amendment]()
    is_lost = any(own.absences for own in existing.located.values())
    if not (is_lost or existing.account.unlisted or existing.account.warnings):
        return file, changes
    bound, opened = bind_to_runs(file.project, name), file.project.opened(name)
    parts = parts_of(bound)
    # A claim may seem to be left only while the claims that have its numbers are lost, so those go first.
    for key, step in (("claims", _moved), ("claims", _moved), ("claims", _resized), ("notCovered", _reasons)):
        entries, replaced = file.entries(key), {}
        changes = [one for one in changes if one.kind != KEPT or step is not _moved]
        for index, new, own in step(Follower(opened, bound, parts, existing), entries):
            changes += own
            if new != [entries[index]]:
                replaced[index] = _in_one_post(entries, index, new, name)
        file = file.replacing(key, replaced)
        existing = file.examined(name) if replaced else existing
    return file, changes


Step = Iterator[tuple[int, list[Entry], list[Amendment]]]


def _in_one_post(entries: Sequence[Entry], index: int, new: list[Entry], name: str) -> list[Entry]:
    """An entry that serves several posts stays as it is for the others."""
    old, ids = entries[index], {one.get("id") for one in entries if isinstance(one, dict)}
    others = [one for one in old["post"] if one.removeprefix("./") != name] if isinstance(old.get("post"), list) else []
    if not others:
        return new
    free = ({"id": own} for at in count(2) if (own := f"{old['id']}-{at}") not in ids) if "id" in old else iter(())
    return [old | {"post": others}, *(one | {"post": name} | next(free, {}) for one in new)]


def _tables(claims: Sequence[Claim], entries: Sequence[Entry]) -> dict[int, list[Claim]]:
    """The cells of each table that is written out as `draft` writes one."""
    tables = defaultdict(list)
    for claim in (one for one in claims if one.cell):
        tables[claim.index].append(claim)

    def is_written_out(entry: Entry, cells: list[Claim]) -> bool:
        lines = [entry["table"].get("rows"), entry["table"]["columns"]]
        has_fields = all(isinstance(own, dict) and all(isinstance(one, dict) for one in own.values()) for own in lines)
        return "published" in entry and has_fields and not any(one.query for one in cells)

    return {index: cells for index, cells in tables.items() if is_written_out(entries[index], cells)}


def _moved(follower: Follower, entries: Sequence[Entry]) -> Step:
    found, located = {one.claim: one for one in follower.sentences()}, follower.existing.located
    for claim in (one for one in follower.lost if not one.cell):
        entries_now, kind, detail = _moved_quote(follower, claim, entries[claim.index], found.get(claim))
        yield claim.index, entries_now, [Amendment(kind, claim.id, detail)]
    absent = [
        one
        for one in follower.lost
        if one.cell and all(post != follower.opened.post.name for post, *_ in located[one].cells)
    ]
    written_out = _tables(absent, entries)
    for index, claim in {one.index: one for one in absent}.items():
        table, details = (
            _relabelled(follower, entries[index], written_out[index]) if index in written_out else (None, [])
        )
        if table:
            yield index, [table], [Amendment(FOLLOWED, claim.id, "; ".join(details))]
        elif _is_table_gone(follower, [one for one in absent if one.index == index]):
            yield index, [], [Amendment(DROPPED, claim.id, "its table is gone")]
        else:
            yield (
                index,
                [entries[index]],
                [Amendment(KEPT, claim.id, "its table has changed; correct the claim's labels")],
            )


def _moved_quote(
    follower: Follower, claim: Claim, entry: Entry, found: Followed | None
) -> tuple[list[Entry], str, str]:
    opened, text = follower.opened, f'"{shorten(claim.quote or claim.section or "", 100)}"'
    if found and found.place:
        new, gone = requoted(entry, found)
        detail = "now at {}:{}".format(*opened.post.place_of(found.block, found.start))
        return [new], FOLLOWED, detail + (f", which no longer gives its {listing(gone)}" if gone else "")
    if claim in follower.holding and (place := reworded(claim, opened, follower.existing)):
        return [entry | place], FOLLOWED, f'now "{place["quote"]}"'
    if is_gone(claim, opened, follower.existing):
        return [], DROPPED, f"{text} is gone"
    why = "may now say something else" if claim in follower.holding else "has changed, and the claim does not hold"
    why = why if is_read_in_full(opened) else "may be in a part of the post that was not read"
    return [entry], KEPT, f"{text} {why}; correct the claim, or delete it and draft again"


def _resized(follower: Follower, entries: Sequence[Entry]) -> Step:
    taken: set[Number] = set()
    for index, claims in _tables(list(follower.existing.located), entries).items():
        entry, details = _extended(follower, entries[index], claims, taken)
        if details:
            is_left = any(entry["published"].values())
            yield (
                index,
                [entry] * is_left,
                [Amendment(FOLLOWED if is_left else DROPPED, claims[0].id, "; ".join(details))],
            )


def _reasons(follower: Follower, entries: Sequence[Entry]) -> Step:
    opened, existing = follower.opened, follower.existing
    if not is_read_in_full(opened):
        return
    free = [one for one in opened.post.every_number() if existing.account.is_open(one) and one not in follower.read]
    for index, old in enumerate(existing.project.claims.not_covered):
        alone = ClaimsFile(
            "", not_covered=(evolve(old, post=(opened.post.name,)),), decimal=existing.project.claims.decimal
        )
        if opened.post.name not in old.post or take_account(existing.project.with_claims(alone), (), {}).reasons:
            continue
        numbers, what = _excused(old, free), shorten(old.quote or old.row or old.column or old.section or "")
        free = [one for one in free if one not in numbers]
        kept = {key: value for key, value in entries[index].items() if key not in ("quote", "section", "row", "column")}
        new = [kept | place for one in numbers if (place := uncovered_place(opened, one))]
        detail = f"its reason now covers {listing(one.printed.text for one in numbers)}" if new else "it is gone"
        yield index, new, [Amendment(FOLLOWED if new else DROPPED, f"'{what}' under notCovered", detail)]


def _excused(old: NotCovered, free: Sequence[Number]) -> list[Number]:
    """The numbers of the likeliest sentence that a quote had; or those under a heading that has most of its words."""
    if not old.quote:
        is_section = old.section and not (old.row or old.column)
        return [
            one
            for one in (free if is_section else ())
            if any(likeness(old.section or "", own.text) >= 0.5 for own in one.block.headings[-1:])
        ]
    digits, homes = set(re.findall(r"\d+(?:[.,]\d+)*", old.quote)), defaultdict(list)
    for one in (one for one in free if one.printed.digits in digits or "{}" in old.quote):
        start, end = next(span for span in one.block.sentences() if one.printed.start < span[1])
        homes[one.block.text[start:end]].append(one)
    best = max(homes, key=lambda text: likeness(old.quote or "", text), default="")
    most = len(digits) + old.quote.count("{}")
    return (
        homes[best] if likeness(old.quote, best) >= 0.3 + 0.3 * ("{}" in old.quote) and len(homes[best]) <= most else []
    )


# The runs that claims name and that now have another name.

_SIDES = ("run", "a", "b")


def renamed_runs(project: Project) -> dict[str, str]:
    """A run is known by its pin, or else as the one unclaimed run that the words of its claims name.

    Its numbers have no say: a run that happens to give them would make a false sentence pass.
    """
    catalog, used = project.catalog, project.used_runs()
    lost = [name for name in used if name not in catalog.names() and not is_path(name) and not name.startswith("@")]
    free = {run.name: run.sha256 for run in catalog.readable() if run.name not in used} if lost else {}
    found = {old: new for old in lost for new in free if free[new] == project.claims.pins.get(old, "").lower()}
    shared = set.intersection(*map(_words, free)) if len(free) > 1 else set()
    for old in (name for name in lost if name not in found):
        texts = list(_texts_about(project, old))
        named = [
            new
            for new in free
            if new not in found.values()
            and texts
            and all(_is_named(_words(new) - shared, _words(old), one) for one in texts)
        ]
        found |= {old: named[0]} if len(named) == 1 else {}
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _is_named(new: set[str], old: set[str], text: set[str]) -> bool:
    """By the words that named the old run; or, where the text no longer has those, by all its own."""
    return old & text <= new if old & text else bool(new) and new <= text


def _texts_about(project: Project, run: str) -> Iterator[set[str]]:
    """The words of each claim on the run; for one whose quote is gone, those of its post."""
    locator = Locator()
    for claim in project.claims.good:
        if claim.post and any(split_reference(one)[0] == run for one in claim.references):
            posts = [opened for name in claim.post if isinstance(opened := project.post(name), OpenPost)]
            own = [claim.quote or "", claim.section or "", *((claim.cell.row, claim.cell.column) if claim.cell else ())]
            with suppress(ClaimcheckError):
                is_lost = locator.locate(claim, posts).absences
                text = _words(" ".join([block.text for one in posts for block in one.post.blocks] if is_lost else own))
                # A sentence such as "on 200 queries" names no run, and so speaks for none.
                yield from [text] if is_lost or text & _words(run) else []


def _renamed(reference: str, names: Mapping[str, str]) -> str:
    name = split_reference(reference)[0]
    return names.get(name, name) + reference[len(name) :]


def with_names(text: str, names: Mapping[str, str], pins: Mapping[str, str]) -> str:
    """A claims file's text with these runs renamed wherever it names them. A pin keeps its SHA-256."""
    edits = []
    for path, (start, end) in value_spans(text).items():
        is_run = (
            len(path) > 2 and (path[-1] in _SIDES or path[-2] == "among") and {"published", "where"}.isdisjoint(path)
        )
        if is_run and isinstance(old := json.loads(text[start:end]), str) and _renamed(old, names) != old:
            edits.append((start, end, json.dumps(_renamed(old, names), ensure_ascii=False)))
    text = apply_edits(text, edits)
    return set_member(text, "runs", {names.get(k, k): pins[k] for k in pins}) if pins.keys() & names else text


# A table's claim after an edit: its labels, its heading and its caption; and its new rows and columns.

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


def _is_table_gone(follower: Follower, claims: Sequence[Claim]) -> bool:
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


def _relabelled(follower: Follower, entry: Entry, claims: Sequence[Claim]) -> tuple[Entry | None, list[str]]:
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


def _extended(follower: Follower, entry: Entry, claims: Sequence[Claim], taken: set[Number]) -> tuple[Entry, list[str]]:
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
