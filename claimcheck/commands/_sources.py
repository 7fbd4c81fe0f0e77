"""What `audit` was given, opened as posts and read as tables. A file that cannot be read is named, and skipped."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, count, listing
from claimcheck.guess.facts.finding import FilesRead, Found, find_files
from claimcheck.importers.formats import Nesting, ReadOptions, expand_wildcards, format_of, read_tables, source_of
from claimcheck.importers.source import Progress, Source, Table, Understood, id_column, read_frame
from claimcheck.io.folders import CLAIMS_FILE, DiskFolder, is_audit_page
from claimcheck.io.repositories import (
    Repository,
    files_under,
    is_repository,
    linked_readmes,
    open_repository,
    without_secrets,
)
from claimcheck.posts.loading import OpenPost

if TYPE_CHECKING:
    from claimcheck.runs.run import Run

Sources = Iterator["Table | Run"]
_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ipynb")
# These suffixes hold results only in the layouts of trec_eval, rankings and judgments.
_MOSTLY_OTHER = re.compile(r"(?i)\.(?:txt|out|res|run)(?:\.gz)?$")
_RANKING = re.compile(rb"\s*\S+[ \t]+[Qq]0[ \t]+\S+[ \t]+\d+[ \t]+\S+")
_JUDGMENTS = re.compile(r"(?i)qrel|judg(?:e)?ments")
_MOST_POSTS, _MOST_OPENED, _OPENED_BYTES = 20, 200, 2_000_000
_POSTS = re.compile(r"(?i)\.(?:md|markdown|mdx|qmd|rmd|rst|tex|html?)$|^readme(?:\.txt)?$")
# These speak of earlier versions, of what is yet to be done, or of other people's work.
_NOT_RESULTS = re.compile(
    r"(?i)(?<![a-z])(?:change(?:log|s)|history|licen[cs]es?|contributing|todo|roadmap|plan(?:s|ning)?|templates?"
    r"|literature|related.work)(?![a-z])|(?:^|/)(?:agents|claude|gemini)\.md$"
)


@contextmanager
def gathered(
    where: str, data: Any, options: ReadOptions, files_read: FilesRead, progress: Progress
) -> Iterator[tuple[list[OpenPost], Sources]]:
    """The sources are read on demand, within the context. After it, paths in a repository start from its top."""
    if not is_repository(where):
        post = _opened(DiskFolder(".", Path(os.path.realpath(where)).parent), Path(where).as_posix())
        _note_claims(Path(where).parent, files_read)
        yield [post], _named(data, options, post.post.text, files_read, progress)
        return
    with open_repository(where) as repository:
        try:
            posts = _posts_in(repository, without_secrets(where), files_read)
            text = "\n".join(opened.post.text for opened in posts)
            if data is None:
                yield posts, _found(repository, options, text, files_read, progress)
            else:
                yield posts, _named(data, options, text, files_read, progress)
        except ClaimcheckError as error:
            raise ClaimcheckError(*map(repository.relative, error.problems)) from None
    files_read.read = [evolve(one, file=repository.relative(one.file)) for one in files_read.read]
    files_read.unreadable = [(file, repository.relative(problem)) for file, problem in files_read.unreadable]
    files_read.unreadable += [(Found("", False), problem) for problem in repository.skipped]
    files_read.notes = [*map(repository.relative, files_read.notes), *repository.caveats]


class _Clone(DiskFolder):
    def shown(self, path: str) -> str:
        return path


def _opened(folder: DiskFolder, name: str) -> OpenPost:
    read = partial(folder.read, limit=limits.POST_BYTES)
    opened = OpenPost(read(name), name, ".", read)
    return opened.with_decimal(",") if opened.has_decimal_commas else opened


def _note_claims(folder: Path, files_read: FilesRead) -> None:
    if os.path.isfile(claims := folder / CLAIMS_FILE):  # noqa: PTH113
        files_read.notes.append(
            f"there is a {claims.as_posix()}: 'claimcheck verify' is the stronger check, since it guesses nothing"
        )


def _posts_in(repository: Repository, name: str, files_read: FilesRead) -> list[OpenPost]:
    root, part = repository.root, repository.root / repository.part

    def open_post(path: Path) -> OpenPost:
        return _opened(_Clone(root), path.relative_to(root).as_posix())

    if part.is_dir():
        posts = _find_posts(part, open_post, files_read)
    elif part.suffix.lower() in _DATA:
        raise ClaimcheckError(f"{name}: this is not a post; give the address of one, or of the whole repository")
    else:
        posts = [open_post(part)]
    if not posts:
        raise ClaimcheckError(
            f"{name}: found no post that prints results; name the post, then its files: claimcheck audit POST FILE",
            *(f"not read: {problem}" for _, problem in files_read.unreadable[:5]),
        )
    for folder in dict.fromkeys([root, *(root / one for post in posts for one in Path(post.post.name).parents)]):
        _note_claims(folder, files_read)
    return posts


def _find_posts(folder: Path, open_post: Callable[[Path], OpenPost], files_read: FilesRead) -> list[OpenPost]:
    """The folder's README, then the others from the top down, and at each level the fullest first."""
    linked = list(linked_readmes(folder, files_read.notes))

    def rank(path: Path) -> tuple[bool, bool, int]:
        is_readme = (path.parent, path.stem.lower()) == (folder, "readme") or path in linked
        return _is_page(path), not is_readme, len(path.parts)

    paths = [
        path for path in files_under(folder, _POSTS) if not _NOT_RESULTS.search(path.relative_to(folder).as_posix())
    ]
    sources = {path.with_suffix("") for path in (*paths, *linked) if not _is_page(path)}
    paths = [path for path in dict.fromkeys(paths + linked) if not (_is_page(path) and path.with_suffix("") in sources)]
    paths.sort(key=rank)
    before = accumulate((path.stat().st_size for path in paths[: _MOST_OPENED - 1]), initial=0)
    opened, posts = sum(size <= _OPENED_BYTES for size in before), dict[Path, OpenPost]()
    for path in paths[:opened]:
        try:
            posts[path] = open_post(path)
        except ClaimcheckError as error:
            files_read.unreadable.append((Found(path.as_posix(), False), error.problems[0]))
    included = {file.name for opened in posts.values() for file in opened.post.files[1:]}
    sizes = {path: _results_in(own, path) for path, own in posts.items() if own.post.name not in included}
    found = sorted(filter(sizes.get, sizes), key=lambda path: (rank(path), -sizes[path]))
    if left := [path.relative_to(folder).as_posix() for path in (*found[_MOST_POSTS:], *paths[opened:])]:
        note = f"{count(len(left), 'post')} past the limit on a folder, and not audited: {listing(left, 5)}"
        files_read.notes.append(f"{note}; name a post to have it audited")
    return [posts[path] for path in found[:_MOST_POSTS]]


def _is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def _results_in(opened: OpenPost, path: Path) -> int:
    """How many numbers look like results: those with a fraction or a unit, or in a table. An audit's page has none."""
    numbers = () if _is_page(path) and is_audit_page(opened.post.source) else opened.post.every_number()
    results = (number for number in numbers if not number.aside)
    return sum(not one.printed.is_whole or bool(one.printed.unit) or one.block.tag == "td" for one in results)


def _found(
    repository: Repository, options: ReadOptions, text: str, files_read: FilesRead, progress: Progress
) -> Sources:
    part = repository.root / repository.part
    files = find_files([str(part)], text, files_read) if part.is_dir() and part != repository.root else []
    for one in _read_files(
        files or find_files([str(repository.root)], text, files_read), options, text, files_read, progress
    ):
        yield evolve(one, file=repository.relative(one.file))


def _named(data: Any, options: ReadOptions, text: str, files_read: FilesRead, progress: Progress) -> Sources:
    if data is None:
        return iter(())
    items = [data] if isinstance(data, str | os.PathLike) else data if hasattr(data, "columns") else list(data)
    if not hasattr(items, "columns") and all(isinstance(item, str | os.PathLike) for item in items):
        return _read_files(
            find_files([os.fspath(one) for one in expand_wildcards(items)], text, files_read),
            options,
            text,
            files_read,
            progress,
        )
    table = read_frame(items)
    files_read.read.append(Understood(table.file, "records", len(table), (), {}))
    return iter([table])


def _read_files(
    files: Sequence[Found],
    options: ReadOptions,
    post_text: str,
    files_read: FilesRead,
    progress: Callable[[int, int], None],
) -> Iterator[Table | Run]:
    judgments = [one.path for one in files if _JUDGMENTS.search("/".join(Path(one.path).parts[-2:]))]
    for done, file in enumerate(files):
        progress(done, len(files))
        try:
            kind, found = _read(file, options, judgments, post_text)
        except ClaimcheckError as error:
            files_read.unreadable.append((file, error.problems[0]))
            continue
        if kind:
            sizes = (len(one) if isinstance(one, Table) else len(one.queries) for one in found)
            ids = next((one.ids or [id_column(one.columns) or ""] for one in found if isinstance(one, Table)), [])
            files_read.read.append(Understood(file.path, kind, sum(sizes), tuple(filter(None, ids)), {}))
        for one in found:
            files_read.notes += one.notes if file.is_named and isinstance(one, Table) else []
            yield one


def _read(file: Found, options: ReadOptions, judgments: list[str], post_text: str) -> tuple[str, Sequence[Table | Run]]:
    source = source_of(file.path, options, unpacked=None if file.is_named else limits.FOUND_FILE_BYTES)
    if _RANKING.match(source.data) or (file.path not in judgments and _is_ranking(source, judgments)):
        from claimcheck.retrieval.scorer import scored_ranking

        return "ranking", scored_ranking(file.path, judgments, post_text)
    if file.path in judgments and (not source.is_json or "qrel" in file.path.lower()):
        return "judgments", []
    kind = format_of(source)
    if kind == "csv" and not file.is_named and _MOSTLY_OTHER.search(file.path):
        return "", []
    if source.is_run:
        from claimcheck.runs.file import parse_run

        return "run", [parse_run(source.data, Path(file.path).stem, file.path)]
    return read_tables(source, Nesting.SPLIT, kind)


def _is_ranking(source: Source, judgments: Sequence[str]) -> bool:
    """Whether a file that does not say so in its lines looks like a ranking: MS MARCO's, or BEIR's."""
    if not judgments or source.is_parquet or source.data.startswith(b"PK"):
        return False
    if not source.is_json:
        return bool(re.match(r"(\S+)\t\S+\t1\r?\n\1\t\S+\t2\r?\n", source.text))
    maps = list(source.document.values())[:2] if source.top_keys else []
    is_scores = all(isinstance(one, dict) and all(isinstance(x, int | float) for x in one.values()) for one in maps)
    return len(maps) == 2 and is_scores and maps[0].keys() != maps[1].keys()
