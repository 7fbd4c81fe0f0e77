"""Which documents are relevant to which query: TREC, MS MARCO and BEIR files."""

import csv
import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from claimcheck.errors import ClaimcheckError, count, shorten, suggest
from claimcheck.io.files import PathLike, input_name, read_text
from claimcheck.io.jsontext import json_lines, parse_json

_HEADERS = (
    ("qid", "queryid", "topicid", "topic", "query"),
    ("docno", "docid", "corpusid", "documentid", "pid", "document", "doc"),
    ("label", "relevance", "rel", "grade", "score"),
)
_JSON_FIELDS = (("query-id", "query_id"), ("corpus-id", "doc_id"), ("score", "relevance"))
# A judgment's place, query, document and grade as typed.
Entry = tuple[str, str, str, Any]


@frozen
class Judged:
    """One query's judgments."""

    grades: Mapping[str, float]
    noise: frozenset[str]

    @classmethod
    def of(cls, grades: Mapping[str, float]) -> "Judged":
        """Without a list of noise, it is what was judged not relevant."""
        return cls(grades, frozenset(doc for doc, grade in grades.items() if grade <= 0))


def judgments_sha256(judgments: Mapping[str, Judged]) -> str:
    """The same for the same judgments, whatever their file's format or order."""
    plain = [
        [query, sorted((doc, float(grade)) for doc, grade in one.grades.items()), sorted(one.noise)]
        for query, one in sorted(judgments.items())
    ]
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()


def finite_number(value: Any, place: str, what: str) -> float:
    try:
        number = math.nan if "_" in str(value) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ClaimcheckError(f"{place}: the {what} '{shorten(str(value), 30)}' is not a finite number; correct it")
    return number


def nested_maps(document: Any, name: str, what: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(document, Mapping):
        raise ClaimcheckError(f"{name}: expected {{query: {{document: {what}}}}}; correct it")
    for query, members in document.items():
        if not isinstance(members, Mapping | list | tuple):
            raise ClaimcheckError(f"{name}: {query}: expected {{document: {what}}}, or a list of documents; correct it")
        yield str(query), members


def _from_maps(document: Any, name: str) -> Iterator[Entry]:
    for query, members in nested_maps(document, name, "grade"):
        for doc, grade in (
            members.items() if isinstance(members, Mapping) else dict.fromkeys(map(str, members), 1).items()
        ):
            yield f"{name}: {query}.{doc}", query, str(doc), grade


def _from_text(text: str, name: str) -> Iterator[Entry]:
    if re.match(r'\s*\{[^\n]*"query[-_]id"', text):
        return _from_records(text, name)
    return _from_maps(parse_json(text, name), name) if text.lstrip().startswith("{") else _from_lines(text, name)


def _from_records(text: str, name: str) -> Iterator[Entry]:
    for line, record in json_lines(text, name):
        known = record if isinstance(record, dict) else {}
        query, doc, grade = (known.get(beir, known.get(other)) for beir, other in _JSON_FIELDS)
        if None in (query, doc, grade):
            raise ClaimcheckError(f"{name}:{line}: expected query-id, corpus-id and score; add what is missing")
        yield f"{name}:{line}", str(query), str(doc), grade


def _cells(content: str, width: int) -> list[str]:
    """No cells for a blank line or a comment."""
    fields = content.lstrip("\ufeff").split()
    if not fields or fields[0].startswith("#"):
        return []
    if '"' in content and (quoted := _quoted_cells(content.lstrip("\ufeff").strip())):
        return quoted
    if len(fields) == 1 or (content.strip().count("\t") == 2 and width == 3):
        return [one.strip() for one in re.split(r"[\t,;]", content.strip())]
    return fields


def _from_lines(text: str, name: str) -> Iterator[Entry]:
    width, places = 0, (0, -2, -1)
    for line, content in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not (fields := _cells(content, width)):
            continue
        if not width and (named := _named_places(fields)):
            # A pandas index has no name, and is lost from a header that tabs separate.
            width, places = len(fields) + content.startswith("\t"), named
            continue
        if not width and len(fields) in (3, 4) and fields[-1].isalpha() and fields[-1].lower() not in ("nan", "none"):
            width = len(fields)  # BEIR's header
            continue
        width = width or len(fields)
        if (width not in (3, 4) and places[0] == 0) or len(fields) != width:
            remedy = "this looks like a ranking: give the judgments first" if len(fields) >= 6 else "correct it"
            raise ClaimcheckError(
                f"{name}:{line}: expected 'query 0 document grade' or 'query document grade'; {remedy}"
            )
        if not (fields[places[0]] and fields[places[1]]):
            raise ClaimcheckError(f"{name}:{line}: the query or the document is empty; fill it in, or remove the line")
        yield f"{name}:{line}", fields[places[0]], fields[places[1]], fields[places[2]]


def _quoted_cells(line: str) -> list[str] | None:
    """The cells of a line that has quotation marks around some; None if its marks are only part of an id."""
    outside = re.sub(r'"[^"]*"', "", line)
    delimiter = next((mark for mark in "\t;," if outside.count(mark) >= 2), " ")
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    return [cell.strip() for cell in cells] if len(cells) > 2 else None


def _named_places(header: list[str]) -> tuple[int, int, int] | None:
    """Where a header puts the query, the document and the grade, counted from its end."""
    plain = [re.sub(r"[\W_]", "", one.lower()) for one in header]
    query, doc, grade = (
        next((plain.index(one) - len(plain) for one in names if one in plain), 0) for names in _HEADERS
    )
    return (query, doc, grade) if query and doc and grade and "rank" not in plain else None


def read_judgments(source: PathLike | Mapping[Any, Any], notes: list[str]) -> dict[str, Judged]:
    name = "the judgments" if isinstance(source, Mapping) else input_name(source)
    text = "" if isinstance(source, Mapping) else read_text(source)

    def entries() -> Iterator[Entry]:
        return _from_maps(source, name) if isinstance(source, Mapping) else _from_text(text, name)

    grades: dict[str, dict[str, float]] = {}
    repeats = 0
    for place, query, doc, typed in entries():
        grade, known = finite_number(typed, place, "grade"), grades.setdefault(query, {})
        repeats += doc in known
        if known.setdefault(doc, grade) != grade:
            first = next(entry[0] for entry in entries() if entry[1:3] == (query, doc))
            raise ClaimcheckError(
                f"{place}: query {query} gives '{doc}' the grade {grade:g}, but {known[doc]:g} at {first}; keep one"
            )
    if not grades:
        raise ClaimcheckError(f"{name}: holds no judgments; it should have lines of 'query 0 document grade'")
    if repeats:
        notes.append(f"{name}: {count(repeats, 'judgment')} repeated with the same grade, and counted once")
    return {query: Judged.of(docs) for query, docs in grades.items()}


# The documents that exist: ids on lines, or JSON Lines with fields.

ID_FIELDS = ("id", "_id", "doc_id", "docid")
Flags = Mapping[str, str | Sequence[str]]


@frozen
class Documents:
    ids: frozenset[str]
    flagged: frozenset[str]


def id_of(record: Any) -> str | None:
    value = next((record[key] for key in ID_FIELDS if key in record), None) if isinstance(record, Mapping) else record
    return str(value) if isinstance(value, str | int) and not isinstance(value, bool) and value != "" else None


def read_records(path: PathLike) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each document's id and fields."""
    name, text = input_name(path), read_text(path)
    if not text.lstrip().startswith(("{", "[")):
        yield from ((line.strip(), {}) for line in text.splitlines() if line.strip())
        return
    is_list = text.lstrip().startswith("[")
    for number, record in enumerate(parse_json(text, name)) if is_list else json_lines(text, name):
        if (found := id_of(record)) is None:
            raise ClaimcheckError(
                f"{name}:{f' [{number}]' if is_list else number}: the document has no id; add 'id' or '_id'"
            )
        yield found, record if isinstance(record, dict) else {}


def read_documents(path: PathLike | None, flags: Flags, notes: list[str]) -> Documents | None:
    if path is None:
        if flags:
            raise ClaimcheckError("--flag marks documents by their fields; give those with --docs FILE, as JSON Lines")
        return None
    wanted = {key: {values} if isinstance(values, str) else set(values) for key, values in flags.items()}
    ids, flagged, fields = set(), set(), dict[str, None]()
    for doc, record in read_records(path):
        ids.add(doc)
        fields |= dict.fromkeys(record)
        for key, values in wanted.items():
            held = record.get(key)
            if any(
                (str(one).lower() if isinstance(one, bool) else str(one)) in values
                for one in (held if isinstance(held, list) else [held])
            ):
                flagged.add(doc)
    if not ids:
        raise ClaimcheckError(f"{path}: holds no documents; give one id a line, or JSON Lines")
    # A misspelt flag would give a contamination of 0, which reads as success.
    for key in wanted.keys() - fields.keys():
        raise ClaimcheckError(f"{path}: no document has the field '{key}' for --flag; {suggest(key, fields)}")
    if flags and not flagged:
        notes.append(f"{path}: no document carries the flag, so contamination can only be 0; check its spelling")
    return Documents(frozenset(ids), frozenset(flagged))


def resolve(
    judgments: Mapping[str, Judged], documents: Documents | None, min_grade: float
) -> tuple[dict[str, Judged], dict[str, tuple[str, ...]], list[str]]:
    """The judgments of documents that exist; by query, the ids that do not; and the queries left with none."""
    if documents is None:
        return dict(judgments), {}, []
    kept, unresolved, dropped = {}, {}, []
    for query, judged in judgments.items():
        if gone := sorted((judged.grades.keys() | judged.noise) - documents.ids):
            unresolved[query] = tuple(gone)
        grades = {doc: grade for doc, grade in judged.grades.items() if doc in documents.ids}
        had, has = (any(grade >= min_grade for grade in one.values()) for one in (judged.grades, grades))
        if had and not has:
            dropped.append(query)
        else:
            kept[query] = evolve(judged, grades=grades, noise=judged.noise & documents.ids)
    if judgments and not kept:
        example = next(iter(unresolved.values()))[0]
        raise ClaimcheckError(
            f"no judged document is in --docs: '{example}' is not like '{min(documents.ids)}'; use the same ids in both"
        )
    return kept, unresolved, dropped
