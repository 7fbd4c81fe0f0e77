"""The runs that claims name and that now have another name."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from claimcheck.claims.locating import Locator
from claimcheck.claims.project import Project
from claimcheck.errors import ClaimcheckError
from claimcheck.io.jsonedit import apply_edits, set_member, value_spans
from claimcheck.posts.opened import OpenPost
from claimcheck.runs.catalog import is_path, split_reference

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
