"""Change one value in a JSON text and leave every other byte, since people format their claims files themselves."""

import json
import re
from collections.abc import Sequence
from typing import Any

from claimcheck.io.strictjson import to_json_text

Steps = tuple[str | int, ...]
Edit = tuple[int, int, str]


def apply_edits(text: str, edits: Sequence[Edit]) -> str:
    pieces, done = [], 0
    for start, end, replacement in sorted(set(edits)):
        pieces += [text[done:start], replacement]
        done = end
    return "".join(pieces) + text[done:]


def value_spans(text: str) -> dict[Steps, tuple[int, int]]:
    """Where each value of a valid JSON text starts and ends, by its path."""
    spans: dict[Steps, tuple[int, int]] = {}
    starts: list[int] = []
    path: list[Any] = []
    for token in re.finditer(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[][{},]|[^][{},\s\ufeff]+', text):
        if token[2]:
            path[-1] = json.loads(token[1])
        elif token[0] in ("[", "{"):
            starts.append(token.start())
            path.append(0 if token[0] == "[" else "")
        elif token[0] in ("]", "}"):
            path.pop()
            spans[tuple(path)] = (starts.pop(), token.end())
        elif token[0] != ",":
            spans[tuple(path)] = token.span()
        elif isinstance(path[-1], int):
            path[-1] += 1
    return spans


def removal(text: str, span: tuple[int, int]) -> Edit:
    """The edit that takes out an object's member, given its value's span. Its key has no quotation mark in it."""
    key = text.rindex('"', 0, text.rindex('"', 0, span[0]))
    before = len(text[:key].rstrip())
    if text[before - 1] == ",":
        return before - 1, span[1], ""
    following = re.compile(r"\s*,\s*").match(text, span[1])
    return key, following.end() if following else span[1], ""


def _spelled(value: Any, indent: int, text: str) -> str:
    return to_json_text(value, indent).replace("\n", _line_end(text))


def _line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _append(text: str, span: tuple[int, int], members: Sequence[str], indent: int) -> str:
    start, end = span
    inside = text[start + 1 : end - 1].rstrip()
    added = ",".join(_line_end(text) + " " * indent + member for member in members)
    closing = _line_end(text) + " " * (indent - 2)
    return apply_edits(text, [(start + 1 + len(inside), end - 1, ("," if inside else "") + added + closing)])


def set_member(text: str, key: str, value: Any) -> str:
    """Set a member of the top-level object."""
    spans, spelled = value_spans(text), _spelled(value, 2, text)
    if (key,) in spans:
        return apply_edits(text, [(*spans[(key,)], spelled)])
    return _append(text, spans[()], [f"{json.dumps(key)}: {spelled}"], 2)


def set_inner_member(text: str, outer: str, key: str, value: Any) -> str:
    """Set a member of an object that is a member of the top-level object."""
    spans, spelled = value_spans(text), _spelled(value, 4, text)
    if (outer,) not in spans:
        return set_member(text, outer, {key: value})
    if (outer, key) in spans:
        return apply_edits(text, [(*spans[outer, key], spelled)])
    return _append(text, spans[(outer,)], [f"{to_json_text(key)}: {spelled}"], 4)


def extend_member(text: str, key: str, values: Sequence[Any]) -> str:
    """Add values to a list that is a member of the top-level object."""
    span = value_spans(text).get((key,))
    if span is None:
        return set_member(text, key, list(values))
    return _append(text, span, [_spelled(value, 4, text) for value in values], 4)


def replace_items(text: str, key: str, indices: Sequence[int], values: Sequence[Any]) -> str:
    """In a list that is a member of the top-level object, put values where the first of some items was."""
    if not indices:
        return extend_member(text, key, values) if values else text
    spans = value_spans(text)
    (start, end), size = spans[(key,)], sum(len(path) == 2 and path[0] == key for path in spans)
    items = []
    for at in range(size):
        if at == indices[0]:
            items += [_spelled(value, 4, text) for value in values]
        elif at not in indices:
            items.append(text[slice(*spans[key, at])])
    lead, tail = text[start + 1 : spans[key, 0][0]], text[spans[key, size - 1][1] : end - 1]
    return apply_edits(text, [(start, end, f"[{lead}{f',{lead}'.join(items)}{tail}]" if items else "[]")])
