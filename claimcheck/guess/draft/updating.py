"""A claims file's entries brought up to date with one post. No published value is ever changed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from attrs import evolve

from claimcheck.claims.accounting import take_account
from claimcheck.claims.assertions import Entry
from claimcheck.claims.editing import Editable
from claimcheck.claims.model import Claim, ClaimsFile, NotCovered
from claimcheck.claims.rewording import is_gone, is_read_in_full, reworded
from claimcheck.claims.tabling import uncovered_place
from claimcheck.errors import listing, shorten
from claimcheck.guess.draft.drafts import DROPPED, FOLLOWED, KEPT, Amendment
from claimcheck.guess.draft.following import Followed, Follower, likeness, requoted
from claimcheck.guess.draft.proposals import parts_of
from claimcheck.guess.draft.retabling import extended, is_table_gone, relabelled
from claimcheck.guess.match.binder import bind_to_runs
from claimcheck.posts.model import Number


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
            relabelled(follower, entries[index], written_out[index]) if index in written_out else (None, [])
        )
        if table:
            yield index, [table], [Amendment(FOLLOWED, claim.id, "; ".join(details))]
        elif is_table_gone(follower, [one for one in absent if one.index == index]):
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
        entry, details = extended(follower, entries[index], claims, taken)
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
