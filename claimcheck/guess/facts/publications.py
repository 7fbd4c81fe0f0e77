"""Finding the posts of a folder that print results."""

import os
import re
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from claimcheck.errors import ClaimcheckError, count, listing
from claimcheck.guess.facts.files import FilesRead, Found, walk
from claimcheck.io.folders import is_audit_page
from claimcheck.posts.opened import OpenPost

MOST_POSTS, _MOST_OPENED, _OPENED_BYTES = 20, 200, 2_000_000
_POSTS = re.compile(r"(?i)\.(?:md|markdown|mdx|qmd|rmd|rst|tex|html?)$|^readme(?:\.txt)?$")
# These speak of earlier versions, of what is yet to be done, or of other people's work.
_NOT_RESULTS = re.compile(
    r"(?i)(?<![a-z])(?:change(?:log|s)|history|licen[cs]es?|contributing|todo|roadmap|plan(?:s|ning)?|templates?"
    r"|literature|related.work)(?![a-z])|(?:^|/)(?:agents|claude|gemini)\.md$"
)


def _is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def _results_in(opened: OpenPost) -> int:
    """How many numbers look like results: those with a fraction or a unit, or in a table."""
    numbers = (one for one in opened.post.every_number() if not one.aside)
    return sum(not one.printed.is_whole or bool(one.printed.unit) or one.block.tag == "td" for one in numbers)


def _linked_readmes(folder: Path, files_read: FilesRead) -> list[Path]:
    """What a README that is a symbolic link points to, if that is a file in the folder."""
    found = []
    for link in sorted(one for one in folder.iterdir() if one.stem.lower() == "readme" and one.is_symlink()):
        if (target := Path(os.path.realpath(link))).is_relative_to(folder) and target.is_file():
            found.append(target)
        else:
            files_read.notes.append(f"{link.name} is a link to no file in the folder, and was not read; name the post")
    return found


def find_posts(folder: Path, open_post: Callable[[Path], OpenPost], files_read: FilesRead) -> list[OpenPost]:
    """The folder's README, then the others from the top down, and at each level the fullest first."""

    linked = _linked_readmes(folder, files_read)

    def rank(path: Path) -> tuple[bool, bool, int]:
        is_readme = (path.parent, path.stem.lower()) == (folder, "readme") or path in linked
        return _is_page(path), not is_readme, len(path.parts)

    paths = [one for one in walk(folder, _POSTS) if not _NOT_RESULTS.search(one.relative_to(folder).as_posix())]
    paths += [one for one in linked if one not in paths]
    sources = {path.with_suffix("") for path in paths if not _is_page(path)}
    paths = sorted((path for path in paths if not (_is_page(path) and path.with_suffix("") in sources)), key=rank)
    posts: dict[Path, OpenPost] = {}
    before = accumulate((path.stat().st_size for path in paths[: _MOST_OPENED - 1]), initial=0)
    opened = sum(size <= _OPENED_BYTES for size in before)
    for path in paths[:opened]:
        try:
            posts[path] = open_post(path)
        except ClaimcheckError as error:
            files_read.unreadable.append((Found(path.as_posix(), False), error.problems[0]))
    included = {file.name for one in posts.values() for file in one.post.files[1:]}
    sizes = {
        path: _results_in(one)
        for path, one in posts.items()
        if one.post.name not in included and not (_is_page(path) and is_audit_page(one.post.source))
    }
    found = sorted((path for path in sizes if sizes[path]), key=lambda path: (rank(path), -sizes[path]))
    if left := [path.relative_to(folder).as_posix() for path in (*found[MOST_POSTS:], *paths[opened:])]:
        files_read.notes.append(
            f"{count(len(left), 'post')} past the limit on a folder, and not audited: "
            f"{listing(left, 5)}; name a post to have it audited"
        )
    return [posts[path] for path in found[:MOST_POSTS]]
