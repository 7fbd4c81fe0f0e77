"""The formats that `import` reads, in the order in which they are tried.

Each module has `recognises(source)` and `read(source)`, and is loaded only when its turn comes.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple


class Format(NamedTuple):
    module: str
    description: str


# No format of per-query scores, but the other way to read a CSV or JSON file: see summaries.py.
SUMMARY = "summary"
FORMATS = {
    "parquet": Format("parquet", "Parquet, with the extra of that name"),
    "inspect": Format("inspect_logs", "Inspect logs, .eval or .json"),
    "promptfoo": Format("promptfoo", "promptfoo results"),
    "swe-bench": Format("swe_bench", "SWE-bench reports"),
    "lm-eval": Format("lm_eval", "lm-evaluation-harness samples"),
    "json": Format("json_records", "JSON and JSON Lines: records or nested maps"),
    "trec_eval": Format("trec_eval", "the output of trec_eval -q and ir_measures -q"),
    "csv": Format("delimited", "CSV and TSV: wide, long, or a matrix of systems"),
}


class Stored(NamedTuple):
    """A file's bytes, and by name those of the files beside it that belong to it."""

    name: str
    data: bytes
    beside: Mapping[str, bytes]


def companions_of(name: str) -> str | None:
    """The pattern of the results file that lm-evaluation-harness writes beside a file of samples."""
    found = re.fullmatch(r"samples_.+(_\d{4}-\d\d-\d\dT[\d:.-]*\d)\.jsonl?(?:\.gz)?", name)
    return f"*{found[1]}.json" if found else None


def without_companions(paths: Sequence[str]) -> list[str]:
    """`folder/*` also catches that results file, which is read with the samples."""
    names = [re.split(r"[/\\]", path)[-1] for path in paths]
    patterns = set(filter(None, map(companions_of, names)))
    return [
        path
        for path, name in zip(paths, names, strict=True)
        if companions_of(name) or not any(fnmatchcase(name, pattern) for pattern in patterns)
    ]
