"""A fixture: queries, and the documents that answer them."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from attrs import frozen

from claimcheck import limits
from claimcheck.core.rows import Result
from claimcheck.errors import ClaimcheckError, listing, shorten
from claimcheck.io.files import PathLike, decode, input_name, read_input, unpack, write_files
from claimcheck.io.folders import exists
from claimcheck.io.jsontext import json_lines, parse_json
from claimcheck.retrieval.judgments import Judged, finite_number, id_of
from claimcheck.runs.file import run_sha256

_QUERY_FIELDS = ("task", "query", "text")
_FIELDS = ("id", "_id", *_QUERY_FIELDS, "relevant", "noise", "labels")
# Other fields may be private, and reach a run only when --label names them.
_LABEL_FIELDS = ("type", "kind", "category", "group", "difficulty")


@frozen
class Task:
    id: str
    query: str
    labels: Mapping[str, str]


@frozen
class Fixture:
    tasks: list[Task]
    judgments: dict[str, Judged]
    commit: str | None
    sha256: str


def read_fixture(path: PathLike, labels: Sequence[str], notes: list[str]) -> Fixture:
    name = input_name(path)
    data = unpack(read_input(path), name)
    entries, commit = _entries(decode(data, name), name)
    marks_noise = any(isinstance(entry, dict) and "noise" in entry for _, entry in entries)
    tasks, judgments, places, ignored = [], {}, dict[str, str](), dict[str, None]()
    for place, entry in entries:
        task = _task(entry, place, labels)
        if task.id in places:
            raise ClaimcheckError(
                f"{place}: the id '{shorten(task.id)}' repeats (first at {places[task.id]}); rename one"
            )
        places[task.id] = place
        tasks.append(task)
        ignored |= dict.fromkeys(key for key in entry if key not in (*_FIELDS, *task.labels))
        if "relevant" in entry or "noise" in entry:
            grades, noise = _grades(entry.get("relevant"), place), frozenset(_ids(entry.get("noise"), place, "noise"))
            if both := [doc for doc in noise if grades.get(doc, 0) > 0]:
                raise ClaimcheckError(f"{place}: '{min(both)}' is both relevant and noise; keep one")
            judgments[task.id] = Judged(dict.fromkeys(noise, 0.0) | grades, noise) if marks_noise else Judged.of(grades)
    for key in ignored:
        if near := difflib.get_close_matches(key.lower(), ("relevant", "noise", "labels"), 1, 0.7):
            place = next(place for place, entry in entries if key in entry)
            raise ClaimcheckError(f"{place}: unknown field '{key}'; did you mean '{near[0]}'?")
    for label in labels:
        if not any(label in task.labels for task in tasks):
            raise ClaimcheckError(f"{name}: no task has the field '{label}' for --label; check its spelling")
    if ignored:
        notes.append(f"{name}: not used: {listing(ignored)}; --label FIELD keeps one as a label")
    return Fixture(tasks, judgments, commit, run_sha256(data))


def _entries(text: str, name: str) -> tuple[list[tuple[str, Any]], str | None]:
    if re.match(r"\s*\{[^\r\n]*\}\s*[\r\n]\s*\{", text) or ".jsonl" in name.lower():
        return [(f"{name}:{line}", entry) for line, entry in json_lines(text, name)], None
    if re.match(r"\s*[^\s:#{\[-]\S*\t\S", text):
        return list(_tab_separated(text, name)), None
    document = parse_json(text, name) if re.match(r'\s*(\[\s*)?\{\s*"', text) else _parse_yaml(text, name)
    commit = None
    if isinstance(document, dict):
        for key in document.keys() - {"tasks", "queries", "commit", "note"}:
            raise ClaimcheckError(
                f"{name}: unknown field '{shorten(key)}'; a fixture is a list of tasks, or has 'tasks' and 'commit'"
            )
        commit, document = document.get("commit"), document.get("tasks", document.get("queries"))
    if not isinstance(document, list) or not document:
        raise ClaimcheckError(f"{name}: holds no tasks; it should be a list of {{id, task, relevant}}")
    if commit is not None and not re.fullmatch(r"[0-9a-fA-F]{7,64}", str(commit)):
        raise ClaimcheckError(
            f"{name}: commit: '{shorten(str(commit))}' is no commit; give at least 7 hex characters of one"
        )
    places = (
        f"{name}:{entry.line}" if hasattr(entry, "line") else f"{name}: [{at}]" for at, entry in enumerate(document)
    )
    return list(zip(places, document, strict=True)), commit and str(commit).lower()


def _tab_separated(text: str, name: str) -> Iterator[tuple[str, Any]]:
    for line, content in enumerate(re.split(r"\r\n?|\n", text), 1):
        query, _, words = content.partition("\t")
        if content.strip() and not (line == 1 and words.strip().lower() in _QUERY_FIELDS):
            yield f"{name}:{line}", {"id": query.strip(), "task": words.strip()}


def _task(entry: Any, place: str, labels: Sequence[str]) -> Task:
    if not isinstance(entry, dict) or (task_id := id_of(entry)) is None:
        raise ClaimcheckError(f"{place}: the task has no id; write {{id, task, relevant}}")
    query = next((entry[key] for key in _QUERY_FIELDS if key in entry), None)
    if not isinstance(query, str) or not query.strip():
        raise ClaimcheckError(f"{place}: task '{task_id}' has no text; add 'task' or 'query'")
    named = entry.get("labels") or {}
    named = (
        named | {key: entry[key] for key in (*_LABEL_FIELDS, *labels) if key in entry}
        if isinstance(named, dict)
        else None
    )
    if named is None or any(isinstance(value, dict | list) for value in named.values()):
        raise ClaimcheckError(
            f"{place}: labels are names with one value each; write such as labels: {{type: multi-hop}}"
        )
    return Task(
        task_id,
        query.strip(),
        {
            key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in named.items()
            if value is not None
        },
    )


def _ids(given: Any, place: str, what: str) -> list[str]:
    ids = [
        id_of(one) if not isinstance(one, dict) else None
        for one in (given if isinstance(given, list) else [] if given is None else [given])
    ]
    if None in ids:
        raise ClaimcheckError(f"{place}: '{what}' holds something that is no id; list document ids, as text")
    return list(map(str, ids))


def _grades(given: Any, place: str) -> dict[str, float]:
    if isinstance(given, dict):
        return {doc: finite_number(grade, place, "grade") for doc, grade in given.items()}
    return dict.fromkeys(_ids(given, place, "relevant"), 1.0)


# A fixture that was made, and its files.

SMALL_CORPUS = 500


@frozen(repr=False)
class MadeFixture(Result):
    files: tuple[str, ...]
    documents: int
    queries: int
    notes: tuple[str, ...]


def as_listed(tasks: Sequence[Mapping[str, Any]]) -> str:
    return "[\n" + ",\n".join(f"  {json.dumps(task)}" for task in tasks) + "\n]\n"


def write_fixture(texts: Mapping[Path, str], force: bool) -> tuple[str, ...]:
    for path, text in texts.items():
        if not force and exists(path) and (not path.is_file() or path.read_bytes() != text.encode()):
            raise ClaimcheckError(f"{path}: exists already; use --force to replace it, or another -o")
    write_files({path: text.encode() for path, text in texts.items()})
    return tuple(path.as_posix() for path in texts)


# YAML in which every scalar is text, so that the id `007` is not 7 and `no` is not false.


class PlacedMap(dict[str, Any]):
    line = 0


def _parse_yaml(text: str, name: str) -> Any:
    if len(text) > limits.YAML_BYTES:
        raise limits.too_large(name, limits.YAML_BYTES, "use JSON Lines")
    try:
        return _Composer(name).compose(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        if "nesting" in str(problem):  # libyaml scans ahead, and may reach its own limit first
            raise ClaimcheckError(f"{name}: nested more than {limits.NESTING} levels deep; flatten it") from None
        raise ClaimcheckError(
            f"{name}{f':{mark.line + 1}' if mark else ''}: not valid YAML ({problem}); indent with spaces, "
            "and quote text that holds ':' or '#'"
        ) from None


class _Composer:
    """Builds values from the parser's events, which lets it count what aliases expand to before anything is copied."""

    def __init__(self, name: str) -> None:
        self._name, self._nodes, self._aliased = name, 0, 0
        self._anchors: dict[str, tuple[Any, int]] = {}

    def compose(self, events: Any) -> Any:
        # Each open collection: the event that opened it, the node count then, and its members with their lines.
        stack: list[tuple[Any, int, list[tuple[Any, int]]]] = [(None, 0, [])]
        for event in events:
            line, before = event.start_mark.line + 1, self._nodes
            if isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > limits.NESTING:
                    raise ClaimcheckError(
                        f"{self._name}:{line}: nested more than {limits.NESTING} levels deep; flatten it"
                    )
                stack.append((event, before, []))
                continue
            if isinstance(event, yaml.AliasEvent):
                stack[-1][2].append((self._alias(str(event.anchor), line), line))
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                event, before, members = stack.pop()
                line = event.start_mark.line + 1
                value: Any = (
                    self._map(members, line)
                    if isinstance(event, yaml.MappingStartEvent)
                    else [one for one, _ in members]
                )
            elif isinstance(event, yaml.ScalarEvent):
                value = None if not event.style and event.value in ("", "~") else event.value
            else:
                continue
            self._nodes += 1
            if event.anchor:
                self._anchors[event.anchor] = value, self._nodes - before
            stack[-1][2].append((value, line))
        documents = [one for one, _ in stack[0][2] if one is not None]
        if len(documents) > 1:
            raise ClaimcheckError(f"{self._name}: holds several YAML documents; make them one list")
        return documents[0] if documents else None

    def _alias(self, anchor: str, line: int) -> Any:
        if anchor not in self._anchors:
            raise ClaimcheckError(
                f"{self._name}:{line}: the alias *{anchor} has no anchor before it; add one, or quote the text"
            )
        value, size = self._anchors[anchor]
        self._nodes, self._aliased = self._nodes + size, self._aliased + size
        if self._aliased > limits.YAML_ALIAS_NODES:
            raise ClaimcheckError(
                f"{self._name}:{line}: aliases expand to more than {limits.YAML_ALIAS_NODES:,} values; use fewer"
            )
        return value

    def _map(self, members: list[tuple[Any, int]], line: int) -> PlacedMap:
        own = PlacedMap()
        for (key, at), (value, _) in zip(members[::2], members[1::2], strict=True):
            if not isinstance(key, str) or key in own:
                problem = (
                    f"the key '{shorten(key)}' appears twice; keep one"
                    if isinstance(key, str)
                    else "a key is not text; quote it"
                )
                raise ClaimcheckError(f"{self._name}:{at}: {problem}")
            own[key] = value
        if isinstance(own.get("<<"), dict):
            own = PlacedMap(own.pop("<<") | own)
        own.line = line
        return own
