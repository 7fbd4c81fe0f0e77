"""What `audit` was given, as posts and as tables of results."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from attrs import evolve

from claimcheck.claims.model import ClaimsFile
from claimcheck.claims.project import Project, with_its_decimal
from claimcheck.errors import ClaimcheckError
from claimcheck.guess.facts.files import FilesRead, Found, find_files, read_files
from claimcheck.guess.facts.publications import find_posts
from claimcheck.guess.match.binder import text_of
from claimcheck.importers.importing import ReadOptions, Understood, expand_wildcards
from claimcheck.importers.table import Progress, Table
from claimcheck.io.folders import CLAIMS_FILE, DiskFolder
from claimcheck.io.repositories import Repository, is_repository, open_repository, without_secrets
from claimcheck.posts.opened import OpenPost
from claimcheck.runs.catalog import Catalog
from claimcheck.runs.model import Run

Sources = Iterator[Table | Run]
_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ipynb")


@contextmanager
def gathered(
    where: str, data: Any, options: ReadOptions, files_read: FilesRead, progress: Progress
) -> Iterator[tuple[list[OpenPost], Sources]]:
    """The sources are read on demand, within the context. After it, paths in a repository start from its top."""
    if not is_repository(where):
        post = _opened(DiskFolder(".", Path(os.path.realpath(where)).parent), Path(where).as_posix())
        _note_claims(Path(where).parent, files_read)
        yield [post], _named(data, options, text_of(post), files_read, progress)
        return
    with open_repository(where) as repository:
        try:
            posts = _posts_in(repository, without_secrets(where), files_read)
            text = "\n".join(map(text_of, posts))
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
    return with_its_decimal(Project(ClaimsFile("the guess"), folder, Catalog.holding({}), {}), name).opened(name)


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
        posts = find_posts(part, open_post, files_read)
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


def _found(
    repository: Repository, options: ReadOptions, text: str, files_read: FilesRead, progress: Progress
) -> Sources:
    part = repository.root / repository.part
    files = find_files([str(part)], text, files_read) if part.is_dir() and part != repository.root else []
    for one in read_files(
        files or find_files([str(repository.root)], text, files_read), options, text, files_read, progress
    ):
        yield evolve(one, file=repository.relative(one.file))


def _named(data: Any, options: ReadOptions, text: str, files_read: FilesRead, progress: Progress) -> Sources:
    if data is None:
        return iter(())
    items = [data] if isinstance(data, str | os.PathLike) else data if hasattr(data, "columns") else list(data)
    if not hasattr(items, "columns") and all(isinstance(item, str | os.PathLike) for item in items):
        return read_files(
            find_files([os.fspath(one) for one in expand_wildcards(items)], text, files_read),
            options,
            text,
            files_read,
            progress,
        )
    from claimcheck.importers.frames import read_frame

    table = read_frame(items)
    files_read.read.append(Understood(table.file, "records", len(table), (), {}))
    return iter([table])
