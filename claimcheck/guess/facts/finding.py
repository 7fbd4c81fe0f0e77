"""Which files of a folder are its posts, and which are likeliest to hold their results."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, islice
from pathlib import Path

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, count, listing
from claimcheck.guess.facts.names import telling_words
from claimcheck.guess.facts.records import PATH, Records
from claimcheck.importers.source import FilesRead, Found
from claimcheck.io.folders import is_audit_page
from claimcheck.io.repositories import files_under, linked_readmes
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Post

_RESULTS = re.compile(r"(?i)\.(?:csv|tsv|parquet|jsonl?|ndjson|eval|trec|run|res|qrels?|txt|out)(?:\.gz)?$|^qrels")
_CONFIGURATION = re.compile(
    r"(?i)(?:.*[-._]lock|package|composer|[tj]sconfig.*|(?:.*[-._])?(?:config|settings|schema)|tokenizer.*|vocab.*"
    r"|special_tokens_map|claims|requirements.*)\.\w+"
)
_RESULT_WORDS = re.compile(r"(?i)result|eval|score|metric|bench|summar|report|output|pred|run|log|experiment")
_POSTS = re.compile(r"(?i)\.(?:md|markdown|mdx|qmd|rmd|rst|tex|html?)$|^readme(?:\.txt)?$")
# These speak of earlier versions, of what is yet to be done, or of other people's work.
_NOT_RESULTS = re.compile(
    r"(?i)(?<![a-z])(?:change(?:log|s)|history|licen[cs]es?|contributing|todo|roadmap|plan(?:s|ning)?|templates?"
    r"|literature|related.work)(?![a-z])|(?:^|/)(?:agents|claude|gemini)\.md$"
)
_MOST_POSTS, _MOST_OPENED, _OPENED_BYTES, _FEW_NAMESAKES = 20, 200, 2_000_000, 20


def find_posts(folder: Path, open_post: Callable[[Path], OpenPost], files_read: FilesRead) -> list[OpenPost]:
    """The folder's README, then the others from the top down, and at each level the fullest first."""
    linked = list(linked_readmes(folder, files_read.notes))
    names = {path: path.relative_to(folder).as_posix() for path in (*files_under(folder, _POSTS), *linked)}

    def rank(path: Path) -> tuple[bool, bool, int]:
        is_readme = (path.parent, path.stem.lower()) == (folder, "readme") or path in linked
        return _is_page(path), not is_readme, len(path.parts)

    paths = sorted((path for path in names if path in linked or not _NOT_RESULTS.search(names[path])), key=rank)
    # A page beside a source of its name was made from it.
    sources = {path.with_suffix("") for path in paths if not _is_page(path)}
    paths = [path for path in paths if not _is_page(path) or path.with_suffix("") not in sources]
    before = accumulate((path.stat().st_size for path in paths[: _MOST_OPENED - 1]), initial=0)
    opened, posts = sum(size <= _OPENED_BYTES for size in before), dict[Path, OpenPost]()
    for path in paths[:opened]:
        try:
            posts[path] = open_post(path)
        except ClaimcheckError as error:
            files_read.unreadable.append((Found(path.as_posix(), False), error.problems[0]))
    included = {file.name for own in posts.values() for file in own.post.files[1:]}
    sizes = {path: _results_in(own.post, path) for path, own in posts.items() if own.post.name not in included}
    found = sorted(filter(sizes.get, sizes), key=lambda path: (rank(path), -sizes[path]))
    if left := [names[path] for path in (*found[_MOST_POSTS:], *paths[opened:])]:
        note = f"{count(len(left), 'post')} past the limit on a folder, and not audited: {listing(left, 5)}"
        files_read.notes.append(f"{note}; name a post to have it audited")
    return [posts[path] for path in found[:_MOST_POSTS]]


def _is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def _results_in(post: Post, path: Path) -> int:
    """How many numbers look like results: those with a fraction or a unit, or in a table. An audit's page has none."""
    numbers = () if _is_page(path) and is_audit_page(post.source) else post.every_number()
    results = (number for number in numbers if not number.aside)
    return sum(not one.printed.is_whole or bool(one.printed.unit) or one.block.tag == "td" for one in results)


def find_files(given: Sequence[str], post_text: str, files_read: FilesRead) -> list[Found]:
    """The files named, then those in the folders named: the likeliest first, up to the limit on a folder."""
    named, spoken = {name for name in given if not Path(name).is_dir()}, telling_words(post_text)
    inside = {os.path.realpath(path): path for name in given for path in files_under(Path(name), _RESULTS)}
    namesakes, seen = Counter(path.name for path in inside.values()), set(map(os.path.realpath, named))
    shallowest = min((len(path.parts) for path in inside.values()), default=0)

    def likelihood(path: Path) -> tuple[bool, bool, int, bool, int]:
        # A name that a file in each of many folders has picks none of them.
        is_named = "/".join(path.parts[-1 if namesakes[path.name] <= _FEW_NAMESAKES else -2 :]) in post_text
        is_result = bool(_RESULT_WORDS.search(str(path))) or len(path.parts) == shallowest
        return not is_named, not is_result, len(path.parts), not telling_words(path.stem) & spoken, path.stat().st_size

    kept, left, budget = list[str](), list[str](), limits.FOLDER_BYTES
    paths = (path for real, path in inside.items() if real not in seen and not _CONFIGURATION.fullmatch(path.name))
    for path in sorted(paths, key=likelihood):
        fits = (size := path.stat().st_size) <= min(budget, limits.FOUND_FILE_BYTES) and len(kept) < limits.FOLDER_FILES
        (kept if fits else left).append(path.as_posix())
        budget -= size if fits else 0
    note = f"{count(len(left), 'file')} past the limits on a folder, and not read: {listing(left)}"
    files_read.leave_out(left, f"{note}; name a file to have it read")
    return [Found(name, True) for name in sorted(named)] + [Found(name, False) for name in sorted(kept)]


def likeliest(tables: list[Records], post_text: str, files_read: FilesRead) -> list[Records]:
    """Each shape of table costs time for every number, so of very many only those with the post's words are kept."""
    spoken, shapes = telling_words(post_text), {records: records.fields for records in tables}

    def worth(records: Records) -> tuple[bool, float]:
        words = telling_words(" ".join([*islice(records.scores, 50), file := records.labels[PATH][0]]))
        return Path(file).name in post_text, len(words & spoken) / (len(words) + 3)

    kept = list(dict.fromkeys(shapes[records] for records in sorted(tables, key=worth, reverse=True)))
    unused = set(kept[limits.TABLE_SHAPES :])
    left = list(dict.fromkeys(records.labels[PATH][0] for records in tables if shapes[records] in unused))
    note = f"the files hold over {limits.TABLE_SHAPES} shapes of table, so some in {listing(left)} were not used"
    files_read.leave_out(left, f"{note}; name fewer files, or a smaller folder")
    return [records for records in tables if shapes[records] not in unused]
