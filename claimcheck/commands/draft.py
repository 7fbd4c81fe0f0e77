"""`draft`: claims for a post's numbers, proposed by the binder and checked as `verify` will check them."""

import difflib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from claimcheck.claims.editing import Editable, editing
from claimcheck.claims.quoting import Entry
from claimcheck.claims.results import FOLLOWED, Amendment, Draft
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.guess.draft.drafter import Drafter
from claimcheck.guess.draft.updating import renamed_runs, updated
from claimcheck.io.files import PathLike, is_url, write_files
from claimcheck.io.jsontext import set_member


def draft(
    post: PathLike | None = None,
    *,
    write: bool = False,
    update: bool = False,
    only: Sequence[str] = (),
    reason: str | None = None,
    names: Mapping[str, str] | None = None,
    interactive: bool = False,
    claims: PathLike = ".",
    runs: PathLike | None = None,
    root: PathLike | None = None,
) -> Draft:
    """Propose claims for a post's numbers; with `write`, add them to the claims file, whose entries all stay.

    `update` first brings those entries up to date with the post, or with all posts. `only` writes the proposals and
    candidates with these ids, and lists the numbers with these ids as not covered, for `reason`. `names` are your
    words, each with the run or metric that it means. `interactive` leaves a number that would FAIL unplaced, for the
    caller to ask about.

    Example:
        for proposal in claimcheck.draft("post.md").proposals:
            print(proposal.claim, [check.status for check in proposal.checks])
    """
    for is_wrong, problem in (
        (post is None and not update, "name the post to draft, or give --update to bring all posts up to date"),
        (is_url(os.fspath(post or "")), f"{post}: a post is drafted from a file; save the page, and name the copy"),
        (only and update, "--only chooses among what a plain draft lists; run --update by itself first"),
        (
            reason is not None and not (only and reason.strip()),
            "--reason needs some words, and --only with numbers' ids",
        ),
    ):
        if is_wrong:
            raise ClaimcheckError(problem)
    write = write or bool(only)
    with editing(claims, {"runs": runs, "root": root}, writes=write, create=post is not None) as saved:
        file, changes, results = saved, list[Amendment](), list[Draft]()
        posts = [one for one in file.project.claims.posts if not is_url(one)]
        posts = posts if post is None else [Path(os.path.relpath(post, file.folder.path)).as_posix()]
        posts = list(dict.fromkeys(map(file.project.known_as, posts)))
        if not posts:
            raise ClaimcheckError(f"{file.project.claims.name}: names no post on disk; run 'claimcheck draft POST'")
        if file.is_new and file.project.opened(posts[0]).has_decimal_commas:
            file = file.revised(set_member(file.text, "decimal", ","))
        if update and (renamed := renamed_runs(file.project)):
            file = file.renaming(renamed)
            changes += (Amendment(FOLLOWED, f"run '{old}'", f"now '{new}'") for old, new in renamed.items())
        file = file.naming({words: _meaning(file, name) for words, name in (names or {}).items()})
        for name in posts:
            file, own = updated(file, name) if update else (file, [])
            drafter = Drafter(file, name, update, interactive)
            file, result = drafter.chosen([only] if isinstance(only, str) else only, reason) if only else drafter.all()
            changes, results = changes + own, [*results, result]
        if written := write and file.text != saved.text:
            write_files({file.path: file.encoded(file.text)})
    before, after, shown = saved.text.splitlines(), file.text.splitlines(), file.project.claims.name
    patch = difflib.unified_diff(before, after, f"a/{shown}", f"b/{shown}", n=1, lineterm="")
    listed = ("proposals", "unplaced", "requotes", "notes", "remaining")
    joined: dict[str, Any] = {key: tuple(one for own in results for one in getattr(own, key)) for key in listed}
    joined |= {"known": sum(one.known for one in results), "diff": "".join(f"{line}\n" for line in patch if update)}
    return evolve(results[0], written=written, changes=tuple(changes), **joined)


def _meaning(file: Editable, name: str) -> Entry:
    runs = file.project.catalog.readable()
    known = {metric: "metric" for run in runs for row in run.rows for metric in run.pick(row).scores}
    known |= {one: "run" for run in runs for one in (run.name, *(f"{run.name}:{row}" for row in run.rows))}
    if name not in known:
        raise ClaimcheckError(f"'{name}' is no run and no metric; {suggest(name, known)}")
    return {known[name]: name}
