"""What `audit` was given, opened as posts and read as tables. A file that cannot be read is named, and skipped."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from claimcheck import limits
from claimcheck.errors import ClaimcheckError
from claimcheck.guess.facts.finding import find_files, find_posts
from claimcheck.importers.formats import Nesting, ReadOptions, expand_wildcards, format_of, read_tables, source_of
from claimcheck.importers.source import FilesRead, Found, Progress, Source, Table, Understood, id_column, read_frame
from claimcheck.io.folders import CLAIMS_FILE, DiskFolder
from claimcheck.io.repositories import (
    Repository,
    is_repository,
    open_repository,
    without_secrets,
)
from claimcheck.posts.loading import OpenPost, parse_post

if TYPE_CHECKING:
    from claimcheck.runs.run import Run

Sources = Iterator["Table | Run"]
_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ipynb")
# These suffixes hold results only in the layouts of trec_eval, rankings and judgments.
_MOSTLY_OTHER = re.compile(r"(?i)\.(?:txt|out|res|run)(?:\.gz)?$")
_RANKING = re.compile(rb"\s*\S+[ \t]+[Qq]0[ \t]+\S+[ \t]+\d+[ \t]+\S+")
_JUDGMENTS = re.compile(r"(?i)qrel|judg(?:e)?ments")
_MOST_JUDGMENTS = 5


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
    opened = OpenPost(parse_post(read(name), name, ".", read))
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
    files = files or find_files([str(repository.root)], text, files_read)
    for one in _read_files(files, options, text, files_read, progress):
        yield evolve(one, file=repository.relative(one.file))


def _named(data: Any, options: ReadOptions, text: str, files_read: FilesRead, progress: Progress) -> Sources:
    if data is None:
        return iter(())
    items = [data] if isinstance(data, str | os.PathLike) else data if hasattr(data, "columns") else list(data)
    if not hasattr(items, "columns") and all(isinstance(item, str | os.PathLike) for item in items):
        files = find_files([os.fspath(one) for one in expand_wildcards(items)], text, files_read)
        return _read_files(files, options, text, files_read, progress)
    table = read_frame(items)
    files_read.read.append(Understood(table.file, "records", len(table), (), {}))
    return iter([table])


def _read_files(
    files: Sequence[Found], options: ReadOptions, post_text: str, files_read: FilesRead, progress: Progress
) -> Sources:
    judgments = _judgments_among(files)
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
            files_read.has_searched |= not file.is_named
        for one in found:
            files_read.notes += one.notes if file.is_named and isinstance(one, Table) else []
            yield one


def _read(file: Found, options: ReadOptions, judgments: list[str], post_text: str) -> tuple[str, Sequence[Table | Run]]:
    source = source_of(file.path, options, unpacked=None if file.is_named else limits.FOUND_FILE_BYTES)
    if (kind := _kind_of(file, source, judgments)) in ("", "judgments"):
        return kind, []
    if kind == "ranking":
        from claimcheck.retrieval.scorer import scored_ranking

        return kind, [scored_ranking(file.path, _nearest_judgments(Path(file.path), judgments), post_text)]
    if source.is_run:
        from claimcheck.runs.file import parse_run

        return "run", [parse_run(source.data, Path(file.path).stem, file.path)]
    return read_tables(source, Nesting.SPLIT, kind)


def _judgments_among(files: Sequence[Found]) -> list[str]:
    return [one.path for one in files if _JUDGMENTS.search("/".join(Path(one.path).parts[-2:]))]


def _nearest_judgments(ranking: Path, judgments: Sequence[str]) -> list[str]:
    beside = [str(one) for one in sorted(ranking.parent.glob("*qrel*")) if one.is_file() and not one.is_symlink()]
    steps = {one: len(Path(os.path.relpath(one, ranking.parent)).parts) for one in (*judgments, *beside)}
    return sorted(steps, key=steps.__getitem__)[:_MOST_JUDGMENTS]


def _kind_of(file: Found, source: Source, judgments: Sequence[str]) -> str:
    """A format's name, "ranking" or "judgments"; or nothing, for a file that holds no results."""
    if _RANKING.match(source.data) or (judgments and file.path not in judgments and _is_ranking(source)):
        return "ranking"
    if file.path in judgments and (not source.is_json or "qrel" in file.path.lower()):
        return "judgments"
    kind = format_of(source)
    return "" if kind == "csv" and not file.is_named and _MOSTLY_OTHER.search(file.path) else kind


def _is_ranking(source: Source) -> bool:
    """Whether a file that does not say so in its lines looks like a ranking: MS MARCO's, or BEIR's."""
    if source.is_parquet or source.data.startswith(b"PK"):
        return False
    if not source.is_json:
        return bool(re.match(r"(\S+)\t\S+\t1\r?\n\1\t\S+\t2\r?\n", source.text))
    maps = list(source.document.values())[:2] if source.top_keys else []
    is_scores = all(isinstance(one, dict) and all(isinstance(x, int | float) for x in one.values()) for one in maps)
    return len(maps) == 2 and is_scores and maps[0].keys() != maps[1].keys()
