"""Which files of a folder are likeliest to hold a post's results."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from attrs import define, field

from claimcheck import limits
from claimcheck.errors import count, listing
from claimcheck.guess.facts.names import telling_words
from claimcheck.guess.facts.records import PATH, Records
from claimcheck.importers.source import Understood
from claimcheck.io.repositories import files_under

_RESULTS = re.compile(r"(?i)\.(?:csv|tsv|parquet|jsonl?|ndjson|eval|trec|run|res|qrels?|txt|out)(?:\.gz)?$|^qrels")
_CONFIGURATION = re.compile(
    r"(?i)(?:.*[-._]lock|package|composer|[tj]sconfig.*|(?:.*[-._])?(?:config|settings|schema)|tokenizer.*|vocab.*"
    r"|special_tokens_map|claims|requirements.*)\.\w+"
)
_RESULT_WORDS = re.compile(r"(?i)result|eval|score|metric|bench|summar|report|output|pred|run|log|experiment")
_FEW_NAMESAKES = 20


class Found(NamedTuple):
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

    def leave_out(self, files: Sequence[str], note: str) -> None:
        self.past_limits.update(files)
        self.notes += [note] if files else []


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
