"""Ranking files, read a query at a time so that memory does not grow with the file.

TREC is `query Q0 document rank score tag`, where the rank is ignored; MS MARCO is `query document rank`; BEIR is
`{query: {document: score}}`. Ids stay UTF-8 bytes, whose order is the one that trec_eval breaks ties by.
"""

import io
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import groupby, islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np

from claimcheck import limits
from claimcheck.core.estimates import Floats
from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import (
    PathLike,
    decode,
    input_name,
    read_input,
    read_limited,
    unreadable,
    unzipped,
)
from claimcheck.io.jsontext import parse_json
from claimcheck.retrieval.judgments import finite_number, nested_maps
from claimcheck.runs.run import first_repeat

_CHUNK = 1 << 17  # small enough that a chunk's tokens stay in the processor's cache
_MOST_STRETCHES = 8  # in a chunk; where queries are shorter, finding each one's end costs more than it saves
_TREC_LINE = re.compile(
    rb"(?P<start>(?P<query>[^\s#\xef]\S*)[ \t]+\S+[ \t]+)(?:\S+[ \t]+){2}\S+(?P<end>[ \t]+\S+\r?\n)"
)
# R and spreadsheets put quotation marks around a field.
_QUOTED = re.compile(rb'(?<![^\s\xbf])"([^\s"]+)"(?!\S)')
Result = TypeVar("Result")


class Ranking(NamedTuple):
    docs: list[bytes]
    scores: Floats

    def ranks(self, wanted: Collection[bytes]) -> dict[bytes, int]:
        """The ranks of some documents: by score, then by id, both descending. A few are ranked by counting."""
        if len(wanted) > 12:
            order = sorted(zip(self.scores.tolist(), self.docs, strict=True), reverse=True)
            return {doc: rank for rank, (_, doc) in enumerate(order, 1) if doc in wanted}
        ranks = {}
        for doc in wanted:
            score = self.scores[self.docs.index(doc)]
            tied = np.flatnonzero(self.scores == score).tolist()
            ranks[doc] = 1 + int(np.count_nonzero(self.scores > score)) + sum(self.docs[at] > doc for at in tied)
        return ranks


Visit = Callable[[str, Ranking, set[bytes]], Result]


class _Interleaved(Exception):
    pass


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def visit_rankings(source: PathLike | Mapping[Any, Any], visit: Visit[Result]) -> dict[str, Result]:
    """What `visit` makes of each query's ranking, given also its documents as a set."""
    if isinstance(source, Mapping):
        return _visit_maps(source, "the ranking", visit)
    name = input_name(source)
    with _opened(source, name) as stream:
        head = stream.read(4096)
        # The usual file is UTF-8 with line feeds, and is streamed. Any other is decoded whole.
        if not re.match(rb"\xef\xbb\xbf|\s*\{|version ", head) and b"\0" not in head and b"\n" in head:
            with suppress(UnicodeDecodeError):
                return _Lines(stream, name).visit(visit)
        stream.seek(0)
        text = decode(read_limited(stream, name, limits.UNPACKED_BYTES), name)
    if text.lstrip().startswith("{"):
        return _visit_maps(parse_json(text, name), name, visit)
    return _Lines(io.BytesIO(re.sub(r"\r\n?", "\n", text).encode()), name).visit(visit)


@contextmanager
def _opened(path: PathLike, name: str) -> Iterator[IO[bytes]]:
    """A stream that can be read twice."""
    try:
        is_file = os.fspath(path) != "-" and Path(path).is_file()
        raw: IO[bytes] = Path(path).open("rb") if is_file else io.BytesIO(read_input(path))  # noqa: SIM115
    except OSError as error:
        raise unreadable(name, error) from None
    with raw, unzipped(raw, name) as stream:
        yield stream


def _visit_maps(document: Any, name: str, visit: Visit[Result]) -> dict[str, Result]:
    results = {}
    for query, members in nested_maps(document, name, "score"):
        docs = [as_bytes(str(doc)) for doc in members]
        if repeat := first_repeat(docs):
            first, second = repeat
            raise ClaimcheckError(
                f"{name}: {query}: '{list(members)[first]}' is at ranks {first + 1} and {second + 1}; keep one"
            )
        if isinstance(members, Mapping):
            scores = np.array(
                [finite_number(value, f"{name}: {query}.{doc}", "score") for doc, value in members.items()]
            )
        else:
            scores = -np.arange(len(docs), dtype=np.float64)
        results[query] = visit(query, Ranking(docs, scores), set(docs))
    return results


class _Lines:
    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        line, fields = next((found for start, chunk in self._chunks() for found in _fields(chunk, start)), (1, []))
        if not fields:
            raise ClaimcheckError(
                f"{name}: holds no results; it should have lines of 'query Q0 document rank score tag'"
            )
        self._header = line if all(re.fullmatch(rb"[A-Za-z_-]+", one) or one == b"Q0" for one in fields) else 0
        sample = self._first_query(len(fields))
        thirds = _floats([own[2] for own in sample]) if len(fields) in (3, 4) else None
        # ColBERT writes `query document rank score`. In judgments the second field is always the same.
        is_ranked = thirds is not None and len({own[1] for own in sample}) > 1 and (np.diff(thirds) == 1).all()
        if len(fields) < 3 or (len(fields) == 4 and not is_ranked):
            remedy = "if these are judgments, give them first" if len(fields) == 4 else "correct it"
            raise ClaimcheckError(
                f"{name}:{line}: expected 'query Q0 document rank score tag' or 'query document rank'; {remedy}"
            )
        # The longest stretch of one query so far, in bytes, which bounds the search for the next one's end.
        self._width, self._longest = len(fields), 16_384
        self._doc, self._score = (1, 2) if self._width <= 4 else (2, 4)
        self._is_rank = self._width <= 4 and not (self._header and b"score" in fields[2].lower())
        if self._width == 3 and not self._header and thirds is not None and len(thirds):
            self._is_rank = _are_ranks(thirds, f"{name}:{line}")

    def _first_query(self, width: int) -> list[list[bytes]]:
        lines = _fields(next(self._chunks())[1], 1)
        sample = list(islice((own for at, own in lines if at != self._header and len(own) == width), 100))
        return [own for own in sample if own[0] == sample[0][0]]

    def _chunks(self) -> Iterator[tuple[int, bytes]]:
        """Whole lines, with the number of the first."""
        self._stream.seek(0)
        line, size = 1, 0
        while chunk := self._stream.read(_CHUNK):
            chunk += self._stream.readline(limits.MIB)
            if not chunk.endswith(b"\n") and self._stream.read(1):
                raise ClaimcheckError(f"{self._name}:{line}: a line is longer than 1 MiB; check that this is a ranking")
            if (size := size + len(chunk)) > limits.RANKING_BYTES:
                raise limits.too_large(self._name, limits.RANKING_BYTES)
            chunk.decode()  # ids stay bytes, so they must be those of UTF-8
            if b'"' in chunk:
                chunk = _QUOTED.sub(rb"\1", chunk)
            yield line, chunk if chunk.endswith(b"\n") else chunk + b"\n"
            line += chunk.count(b"\n")

    def _columns(self, start: int, chunk: bytes) -> tuple[list[bytes], list[bytes], Floats]:
        # A mark at each line's end shows, after one split of the whole chunk, whether every line has all its fields.
        tokens, step = chunk.replace(b"\n", b" \0 ").split(), self._width + 1
        ends = tokens[self._width :: step]
        is_regular = len(tokens) == step * len(ends) and ends.count(b"\0") == len(ends) == chunk.count(b"\n")
        if (
            is_regular
            and b"\0" not in chunk
            and (b"#" not in chunk or not re.search(rb"(?m)^\s*#", chunk))
            and b"\xef\xbb\xbf" not in chunk
        ):
            scores = _floats(tokens[self._score :: step])
            if scores is not None and (not self._is_rank or (scores == np.floor(scores)).all()):
                return tokens[::step], tokens[self._doc :: step], scores
        rows = [(line, fields) for line, fields in _fields(chunk, start) if line != self._header]
        values = [self._checked_score(line, fields) for line, fields in rows]
        return [fields[0] for _, fields in rows], [fields[self._doc] for _, fields in rows], np.array(values)

    def _checked_score(self, line: int, fields: list[bytes]) -> float:
        place, is_rank = f"{self._name}:{line}", self._is_rank
        if len(fields) != self._width if self._width <= 4 else len(fields) < min(self._width, 6):
            raise ClaimcheckError(
                f"{place}: has {len(fields)} fields, but the first line has {self._width}; correct it"
            )
        value = finite_number(fields[self._score].decode(), place, "rank" if is_rank else "score")
        if is_rank and not value.is_integer():
            raise ClaimcheckError(
                f"{place}: the third field is a rank in this file, not {value}; "
                "write scores as 'query Q0 document rank score tag'"
            )
        return value

    def _uniform(self, chunk: bytes, at: int) -> tuple[int, bytes, list[bytes], Floats] | None:
        """A long stretch of TREC lines that all begin and end alike, and where it ends.

        With those parts replaced by a mark, half as many tokens are made and no query has to be compared.
        """
        first = _TREC_LINE.match(chunk, at) if self._width == 6 else None
        last = chunk.rfind(b"\n" + first["start"], at, at + self._longest * 9 // 8) if first else -1
        end = chunk.find(b"\n", last + 1) + 1
        if not first or last < 0 or not chunk.endswith(first["end"], at, end):
            return None
        self._longest = max(self._longest, end - at)
        whole, joint = chunk[first.end("start") : end - len(first["end"])], first["end"] + first["start"]
        middles = whole.replace(joint, b" \0 ")
        tokens, joints = middles.split(), (len(whole) - len(middles)) // (len(joint) - 3)
        if (
            b"\n" in middles
            or b"\0" in whole
            or len(tokens) != 4 * joints + 3
            or b"".join(tokens[3::4]) != bytes(joints)
        ):
            return None
        scores = _floats(tokens[2::4])
        return None if scores is None else (end, first["query"], tokens[::4], scores)

    def _stretches(self) -> Iterator[tuple[bytes, list[bytes], Floats]]:
        for start, chunk in self._chunks():
            at = 0
            for _ in range(_MOST_STRETCHES):
                if not (found := self._uniform(chunk, at)):
                    break
                at = found[0]
                yield found[1:]
            if at == len(chunk):
                continue
            queries, docs, scores = self._columns(start + chunk.count(b"\n", 0, at), chunk[at:])
            done = 0
            for query, same in groupby(queries):
                end = done + len(list(same))
                yield query, docs[done:end], -scores[done:end] if self._is_rank else scores[done:end]
                done = end

    def _in_order(self) -> Iterator[tuple[bytes, Ranking]]:
        seen = set()
        for query, group in groupby(self._stretches(), key=lambda stretch: stretch[0]):
            if query in seen:
                raise _Interleaved
            seen.add(query)
            _, docs, scores = zip(*group, strict=True)
            for more in docs[1:]:
                docs[0].extend(more)
            yield query, Ranking(docs[0], np.concatenate(scores))

    def _gathered(self) -> Iterator[tuple[bytes, Ranking]]:
        """For a file whose queries are interleaved: all of it is held, as compactly as bytes allow."""
        held: dict[bytes, tuple[bytearray, bytearray]] = {}
        for query, docs, scores in self._stretches():
            ids, values = held.get(query) or held.setdefault(query, (bytearray(), bytearray()))
            ids += b" ".join(docs) + b" "
            values += scores.tobytes()
        for query, (ids, values) in held.items():
            yield query, Ranking(bytes(ids).split(), np.frombuffer(values))

    def visit(self, visit: Visit[Result]) -> dict[str, Result]:
        try:
            return self._visit(self._in_order(), visit)
        except _Interleaved:
            return self._visit(self._gathered(), visit)

    def _visit(self, rankings: Iterator[tuple[bytes, Ranking]], visit: Visit[Result]) -> dict[str, Result]:
        results = {}
        for query, ranking in rankings:
            if len(present := set(ranking.docs)) < len(ranking.docs):
                raise self._repeat(query)
            results[query.decode()] = visit(query.decode(), ranking, present)
        return results

    def _repeat(self, query: bytes) -> ClaimcheckError:
        seen: dict[bytes, int] = {}
        lines = (found for start, chunk in self._chunks() for found in _fields(chunk, start) if found[1][0] == query)
        line, doc = next(
            (line, fields[self._doc]) for line, fields in lines if seen.setdefault(fields[self._doc], line) != line
        )
        return ClaimcheckError(
            f"{self._name}:{line}: query {query.decode()} returns '{doc.decode()}' twice, "
            f"on lines {seen[doc]} and {line}; keep one"
        )


def _are_ranks(thirds: Floats, place: str) -> bool:
    """Whether the third of three fields with no header is a rank, and not a score."""
    are_whole = bool((thirds == np.floor(thirds)).all())
    best_first = -thirds if are_whole else thirds
    is_backwards = best_first[0] < best_first[-1] and (np.diff(best_first) >= 0).all()
    if is_backwards and not are_whole:
        raise ClaimcheckError(
            f"{place}: the third field rises as distances do; write ranks, or if higher is better, "
            "add a first line 'query document score'"
        )
    if is_backwards and sorted(thirds) != list(range(1, len(thirds) + 1)):
        raise ClaimcheckError(
            f"{place}: the third field falls as scores do, but is whole as ranks are; "
            "say which with a first line 'query document score' or 'query document rank'"
        )
    return are_whole


def _floats(tokens: list[bytes]) -> Floats | None:
    try:
        scores = np.fromiter(map(float, tokens), np.float64, len(tokens))
    except ValueError:
        return None
    return scores if np.isfinite(scores).all() else None


def _fields(chunk: bytes, start: int) -> Iterator[tuple[int, list[bytes]]]:
    for line, content in enumerate(chunk.split(b"\n"), start):
        fields = content.removeprefix(b"\xef\xbb\xbf").split()
        if fields and not fields[0].startswith(b"#"):
            yield line, fields
