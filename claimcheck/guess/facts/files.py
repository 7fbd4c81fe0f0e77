"""Finding result files, and reading each as tables. A file that cannot be read is named, and stops no other."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from attrs import define, field, frozen

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, count, listing
from claimcheck.guess.facts.records import Records
from claimcheck.guess.facts.words import telling_words
from claimcheck.importers.importing import ReadOptions, Understood, format_of, read_as, source_of
from claimcheck.importers.shapes import tables_in
from claimcheck.importers.table import Table, id_column
from claimcheck.runs.model import Run
from claimcheck.runs.parsing import parse_run

_RESULTS = re.compile(r"(?i)\.(?:csv|tsv|parquet|jsonl?|ndjson|eval|trec|run|res|qrels?|txt|out)(?:\.gz)?$|^qrels")
# These suffixes hold results only in the layouts of trec_eval, rankings and judgments.
_MOSTLY_OTHER = re.compile(r"(?i)\.(?:txt|out|res|run)(?:\.gz)?$")
_FOREIGN_FOLDERS = {"node_modules", "vendor", "vendored", "third_party", "site-packages", "venv", "__pycache__"}
_CONFIGURATION = re.compile(
    r"(?i)(?:.*[-._]lock|package|composer|[tj]sconfig.*|(?:.*[-._])?(?:config|settings|schema)|tokenizer.*|vocab.*"
    r"|special_tokens_map|claims|requirements.*)\.\w+"
)
_RESULT_WORDS = re.compile(r"(?i)result|eval|score|metric|bench|summar|report|output|pred|run|log|experiment")
_RANKING = re.compile(rb"\s*\S+[ \t]+[Qq]0[ \t]+\S+[ \t]+\d+[ \t]+\S+")
_FEW_NAMESAKES = 20
_JUDGMENTS = re.compile(r"(?i)qrel|judg(?:e)?ments")


@frozen
class Found:
    path: str
    # Whether the user named it, or only a folder that holds it.
    is_named: bool


@define
class FilesRead:
    """What was made of the files."""

    read: list[Understood] = field(factory=list)
    unreadable: list[tuple[Found, str]] = field(factory=list)
    notes: list[str] = field(factory=list)
    # The files that were left out for a limit, wholly or in part.
    past_limits: set[str] = field(factory=set)


def find_files(given: Sequence[str], post_text: str, files_read: FilesRead) -> list[Found]:
    """The files named, then those in the folders named: the likeliest first, up to the limit on a folder."""
    named = [one for one in given if not Path(one).is_dir()]
    seen = {os.path.realpath(one) for one in named}
    spoken = telling_words(post_text)

    inside = {os.path.realpath(path): path for one in given if Path(one).is_dir() for path in walk(Path(one), _RESULTS)}
    namesakes = Counter(path.name for path in inside.values())

    def likelihood(path: Path) -> tuple[bool, bool, int, bool, int]:
        # A name that a file in each of many folders has picks none of them.
        is_named = "/".join(path.parts[-1 if namesakes[path.name] <= _FEW_NAMESAKES else -2 :]) in post_text
        is_result = bool(_RESULT_WORDS.search(str(path))) or len(path.parts) == shallowest
        is_spoken = bool(telling_words(path.stem) & spoken)
        return not is_named, not is_result, len(path.parts), not is_spoken, path.stat().st_size

    shallowest = min((len(path.parts) for path in inside.values()), default=0)
    kept, left, budget = list[str](), list[str](), limits.FOLDER_BYTES
    for path in sorted((path for real, path in inside.items() if real not in seen), key=likelihood):
        if _CONFIGURATION.fullmatch(path.name):
            continue
        if (size := path.stat().st_size) > min(budget, limits.FOUND_FILE_BYTES) or len(kept) >= limits.FOLDER_FILES:
            left.append(path.as_posix())
        else:
            kept.append(path.as_posix())
            budget -= size
    files_read.past_limits.update(left)
    if left:
        files_read.notes.append(
            f"{count(len(left), 'file')} past the limits on a folder, and not read: {listing(left)}; "
            "name a file to have it read"
        )
    return [Found(one, True) for one in sorted(set(named))] + [Found(one, False) for one in sorted(kept)]


def likeliest(records: list[Records], post_text: str, files_read: FilesRead) -> list[Records]:
    """Each shape of table costs time for every number, so of very many only those with the post's words are kept."""
    spoken, worth = telling_words(post_text), dict[frozenset[str], tuple[bool, float]]()
    for one in records:
        shape, file = frozenset(one.fields), one.files.values[-1]
        words = {word for name in (*islice(one.scores, 50), file) for word in telling_words(name)}
        own = Path(file).name in post_text, len(words & spoken) / (len(words) + 3)
        worth[shape] = max(own, worth.get(shape, own))
    kept = set(sorted(worth, key=worth.__getitem__, reverse=True)[: limits.TABLE_SHAPES])
    if left := dict.fromkeys(one.files.values[-1] for one in records if frozenset(one.fields) not in kept):
        files_read.past_limits.update(left)
        files_read.notes.append(
            f"the files hold over {limits.TABLE_SHAPES} shapes of table, so some in {listing(left)} were not used; "
            "name fewer files, or a smaller folder"
        )
    return [one for one in records if frozenset(one.fields) in kept]


def walk(folder: Path, wanted: re.Pattern[str]) -> Iterator[Path]:
    """A stranger's files. Links are not followed, since they may lead out of the folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(one for one in folders if not one.startswith(".") and one not in _FOREIGN_FOLDERS)
        paths = (Path(parent, name) for name in sorted(names) if wanted.search(name) and not name.startswith("."))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def read_files(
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
    from claimcheck.guess.facts.rankings import is_ranking, scored_ranking

    source = source_of(file.path, options, unpacked=None if file.is_named else limits.FOUND_FILE_BYTES)
    if _RANKING.match(source.data) or (file.path not in judgments and is_ranking(source, judgments)):
        return "ranking", scored_ranking(file.path, judgments, post_text)
    if file.path in judgments and (not source.is_json or "qrel" in file.path.lower()):
        return "judgments", []
    kind = format_of(source, options)
    if kind == "csv" and not file.is_named and _MOSTLY_OTHER.search(file.path):
        return "", []
    if {"format", "queries", "rows"} <= source.top_keys:
        return "run", [parse_run(source.data, Path(file.path).stem, file.path)]
    if not source.is_json or options.get("path") or options.get("format") not in (None, "json"):
        return kind, [read_as(source, kind)]
    if kind != "json":
        # A harness's file that holds only its means is a summary like any other.
        with suppress(ClaimcheckError):
            stated = tables_in(source.document, source.name) if kind == "swe-bench" else []
            return kind, [read_as(source, kind), *stated]
    return "json", tables_in(source.document, source.name)
