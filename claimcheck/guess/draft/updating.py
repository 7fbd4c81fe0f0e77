"""A claims file's entries brought up to date with one post. No published value is ever changed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import evolve

from claimcheck.claims.accounting import take_account
from claimcheck.claims.claim import Claim, ClaimsFile, NotCovered
from claimcheck.claims.editing import Editable, in_one_post
from claimcheck.claims.locating import Locator
from claimcheck.claims.project import Project
from claimcheck.claims.quoting import Entry
from claimcheck.claims.results import DROPPED, FOLLOWED, KEPT, Amendment
from claimcheck.claims.rewording import is_gone, is_read_in_full, reworded
from claimcheck.claims.tabling import uncovered_place, written_out
from claimcheck.errors import ClaimcheckError, listing, shorten
from claimcheck.guess.draft.assertions import parts_of
from claimcheck.guess.draft.drafter import bind_to_runs
from claimcheck.guess.draft.following import Followed, Follower, likeness, requoted
from claimcheck.guess.draft.retabling import extended, relabelled
from claimcheck.guess.match.vocabulary import says
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Number
from claimcheck.runs.catalog import is_path, split_reference

# An entry's place in its list, what takes that place, and what is said of it.
Step = Iterator[tuple[int, list[Entry], Amendment]]
Outcome = tuple[list[Entry], str, str]


def updated(file: Editable, name: str) -> tuple[Editable, list[Amendment]]:
    existing, changes = file.examined(name), list[Amendment]()
    is_lost = any(located.absences for located in existing.located.values())
    if not (is_lost or existing.account.unlisted or existing.account.warnings):
        return file, changes
    parts = parts_of(bound := bind_to_runs(file.project, name))
    # A claim may seem to be left only while the claims that have its numbers are lost, so those go first.
    for key, step in (("claims", _moved), ("claims", _moved), ("claims", _resized), ("notCovered", _reasons)):
        entries, replaced = file.entries(key), dict[int, list[Entry]]()
        changes = [change for change in changes if change.kind != KEPT or step is not _moved]
        for index, new, change in step(Follower(bound, parts, existing), entries):
            changes.append(change)
            replaced |= {index: in_one_post(entries, index, new, name)} if new != [entries[index]] else {}
        file = file.replacing(key, replaced)
        existing = file.examined(name) if replaced else existing
    return file, changes


def _moved(follower: Follower, entries: Sequence[Entry]) -> Step:
    found, located = {followed.claim: followed for followed in follower.sentences()}, follower.existing.located
    for claim in (claim for claim in follower.lost if not claim.cell):
        new, kind, detail = _moved_quote(follower, claim, entries[claim.index], found.get(claim))
        yield claim.index, new, Amendment(kind, claim.id, detail)
    name = follower.opened.post.name
    absent = [claim for claim in follower.lost if claim.cell and all(post != name for post, *_ in located[claim].cells)]
    tables = written_out(absent, entries)
    for index, claim in {claim.index: claim for claim in absent}.items():
        if index in tables and (table := relabelled(follower, entries[index], tables[index])):
            yield index, [table[0]], Amendment(FOLLOWED, claim.id, "; ".join(table[1]))
        elif is_gone([other for other in absent if other.index == index], follower.opened, follower.existing):
            yield index, [], Amendment(DROPPED, claim.id, "its table is gone")
        else:
            why = "its table has changed; correct the claim's labels"
            yield index, [entries[index]], Amendment(KEPT, claim.id, why)


def _moved_quote(follower: Follower, claim: Claim, entry: Entry, found: Followed | None) -> Outcome:
    opened, text = follower.opened, f'"{shorten(claim.quote or claim.section or "", 100)}"'
    if found and found.place:
        (new, gone), (file, line) = requoted(entry, found), opened.post.place_of(found.block, found.start)
        lost = f", which no longer gives its {listing(gone)}" if gone else ""
        return [new], FOLLOWED, f"now at {file}:{line}{lost}"
    is_more = found and follower.says_more(claim.quote or "", found.block.text[found.start : found.end])
    if claim in follower.holding and not is_more and (place := reworded(claim, opened, follower.existing)):
        return [entry | place], FOLLOWED, f'now "{place["quote"]}"'
    if is_gone([claim], opened, follower.existing):
        return [], DROPPED, f"{text} is gone"
    why = "may now say something else" if claim in follower.holding else "has changed, and the claim does not hold"
    why = why if is_read_in_full(opened) else "may be in a part of the post that was not read"
    return [entry], KEPT, f"{text} {why}; correct the claim, or delete it and draft again"


def _resized(follower: Follower, entries: Sequence[Entry]) -> Step:
    taken: set[Number] = set()
    for index, claims in written_out(list(follower.existing.located), entries).items():
        entry, details = extended(follower, entries[index], claims, taken)
        if details:
            left = [entry] if any(entry["published"].values()) else []
            yield index, left, Amendment(FOLLOWED if left else DROPPED, claims[0].id, "; ".join(details))


def _reasons(follower: Follower, entries: Sequence[Entry]) -> Step:
    opened, project = follower.opened, follower.existing.project
    free = [one for one in opened.post.every_number() if follower.account.is_open(one) and one not in follower.read]
    for index, old in enumerate(project.claims.not_covered if is_read_in_full(opened) else ()):
        alone = ClaimsFile("", not_covered=(evolve(old, post=(opened.post.name,)),), decimal=project.claims.decimal)
        if opened.post.name not in old.post or take_account(project.with_claims(alone), (), {}).reasons:
            continue
        numbers, what = _excused(old, free), shorten(old.quote or old.row or old.column or old.section or "")
        free = [number for number in free if number not in numbers]
        kept = {key: value for key, value in entries[index].items() if key not in ("quote", "section", "row", "column")}
        new = [kept | place for number in numbers if (place := uncovered_place(opened, number))]
        detail = f"its reason now covers {listing(number.printed.text for number in numbers)}" if new else "it is gone"
        yield index, new, Amendment(FOLLOWED if new else DROPPED, f"'{what}' under notCovered", detail)


def _excused(old: NotCovered, free: Sequence[Number]) -> list[Number]:
    """The numbers of the likeliest sentence that a quote had; or those under a heading that has most of its words."""
    if not (quote := old.quote):
        section = "" if old.row or old.column else old.section or ""
        return [one for one in free if any(likeness(section, own.text) >= 0.5 for own in one.block.headings[-1:])]
    digits, homes = set(re.findall(r"\d+(?:[.,]\d+)*", quote)), defaultdict(list)
    for number in (number for number in free if number.printed.digits in digits or "{}" in quote):
        start, end = number.sentence
        homes[number.block.text[start:end]].append(number)
    best = max(homes, key=lambda text: likeness(quote, text), default="")
    is_like = likeness(quote, best) >= (0.6 if "{}" in quote else 0.3)
    return homes[best] if is_like and len(homes[best]) <= len(digits) + quote.count("{}") else []


def renamed_runs(project: Project) -> dict[str, str]:
    """A run is known by its pin, or else as the one unclaimed run that the words of its claims name.

    Its numbers have no say: a run that happens to give them would make a false sentence pass.
    """
    catalog, used = project.catalog, project.used_runs()
    lost = [name for name in used if name not in catalog.names() and not is_path(name) and not name.startswith("@")]
    free = {run.name: run.sha256 for run in catalog.readable() if run.name not in used} if lost else {}
    found = {old: new for old in lost for new in free if free[new] == project.claims.pins.get(old, "").lower()}
    shared = set.intersection(*map(_words, free)) if len(free) > 1 else set()
    for old, texts in ((old, list(_texts_about(project, old))) for old in lost if old not in found):
        others = (new for new in free if texts and new not in found.values())
        named = [new for new in others if all(_is_named(_words(new) - shared, _words(old), text) for text in texts)]
        found |= {old: named[0]} if len(named) == 1 else {}
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _is_named(new: set[str], old: set[str], text: set[str]) -> bool:
    """By the words that named the old run, with at most a version more; or, where those are gone, by all its own."""
    is_variant = any(not says("version", word) for word in new - old - text)
    return old & text <= new and not is_variant if old & text else bool(new) and new <= text


def _texts_about(project: Project, run: str) -> Iterator[set[str]]:
    """The words of each claim on the run; for one whose quote is gone, those of its post."""
    locator = Locator()
    for claim in project.claims.good:
        if claim.post and any(split_reference(reference)[0] == run for reference in claim.references):
            posts = [opened for name in claim.post if isinstance(opened := project.post(name), OpenPost)]
            own = [claim.quote or "", claim.section or "", *((claim.cell.row, claim.cell.column) if claim.cell else ())]
            with suppress(ClaimcheckError):
                is_lost = locator.locate(claim, posts).absences
                text = _words(" ".join([opened.post.text for opened in posts] if is_lost else own))
                # A sentence such as "on 200 queries" names no run, and so speaks for none.
                yield from [text] if is_lost or text & _words(run) else []
