"""A name in a post, and the parts and stems by which two names are compared."""

import re
from typing import Any
from unicodedata import normalize

from attrs import frozen

SYSTEM, ROW, METRIC, GROUP, SUMMARY = "run", "row", "metric", "group", "summary"
WORD = re.compile(r"[A-Za-z0-9À-ÖØ-öø-ɏ]+|[Ͱ-ԯ]+|[^\W_]")
# Parts of a run's name that say nothing of which run it is.
GENERIC = set(
    "search model run test result results eval retrieval system only with the final full data query score scores all "  # noqa: SIM905
    "and for top dev set per new single multi open".split()
)


@frozen
class Mention:
    """A name in a text. With no `options` it names something that the runs lack. Values must confirm an unsure one."""

    kind: str
    options: tuple[Any, ...]
    sure: bool = True
    start: int = 0
    end: int = 0
    text: str = ""


def name_parts(name: str) -> list[str]:
    return [word.casefold() for word in WORD.findall(name)]


def word_stems(name: str) -> list[str]:
    parts = name_parts(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name))
    return [re.sub(r"(?<=\w{4})(?:ness|ing|ed|es|al|s|e|y)$", "", part) for part in parts]


def compact(name: str) -> str:
    joined = "".join(name_parts(name))
    return joined if joined.isascii() else re.sub("[\u0300-\u036f]", "", normalize("NFD", joined))
