"""JSON text, read strictly and changed in place."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from claimcheck import limits
from claimcheck.errors import ClaimcheckError, shorten

# JSON without the standard parser's leniency: no repeated key, no NaN, no endless nesting.

_TOKEN = r'"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|[{}]|-?Infinity|NaN'


class TypedFloat(float):
    """A JSON number that remembers how it was typed, since `0.750` claims more than `0.75`."""

    text: str

    def __new__(cls, text: str) -> "TypedFloat":
        number = super().__new__(cls, text)
        number.text = text
        return number


class _Refused(Exception):
    pass


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _Refused
    return members


def _refuse(_: str) -> float:
    raise _Refused


def parse_json(
    text: str, name: str, *, allow_nan: bool = False, floats: Callable[[str], float] | None = None, line: int = 1
) -> Any:
    """Parse `text`, which starts on `line` of the file `name`."""
    too_deep = ClaimcheckError(f"{name}: nested more than {limits.NESTING} levels deep; flatten it")
    try:
        document = json.loads(
            text, object_pairs_hook=_unique, parse_constant=None if allow_nan else _refuse, parse_float=floats
        )
    except json.JSONDecodeError as error:
        raise ClaimcheckError(f"{name}:{error.lineno + line - 1}:{error.colno}: {_explain(error)}") from None
    except _Refused:
        offset, problem = next(_refusals(text, allow_nan))
        row, column = text.count("\n", 0, offset) + line, offset - text.rfind("\n", 0, offset)
        raise ClaimcheckError(f"{name}:{row}:{column}: {problem}") from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise ClaimcheckError(f"{name}: holds a number with thousands of digits; shorten it") from None
    if text.count("[") + text.count("{") > limits.NESTING and _is_too_deep(document):
        raise too_deep
    return document


def _is_too_deep(document: Any) -> bool:
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(limits.NESTING):
        inside = (node.values() if isinstance(node, dict) else node for node in level)
        branching = (members for members in inside if not {dict, list}.isdisjoint(map(type, members)))
        level = [member for members in branching for member in members if isinstance(member, dict | list)]
        if not level:
            return False
    return True


def _explain(error: json.JSONDecodeError) -> str:
    text, at = error.doc, error.pos
    if not text.strip():
        return "the file is empty; it should hold JSON"
    if text.lstrip().startswith("<"):
        return "this is a web page, not JSON; if it is a login page, download the file yourself and name the copy"
    if at >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
        return "not valid JSON: it ends too early; close what is open, or get the whole file"
    if "trailing comma" in error.msg or (text[at] in "]}" and text[:at].rstrip().endswith(",")):
        return "not valid JSON: a comma before a closing bracket; remove the comma"
    if text[at] in "/#":
        return "not valid JSON: comments are not allowed; remove it, or move it to a 'note'"
    if text[at] in "'“”‘’":
        return f'not valid JSON: {text[at]} is not a JSON quotation mark; use "'
    return (
        f"not valid JSON ({error.msg.lower().removesuffix(' at')}); correct it at '{shorten(text[at : at + 99], 20)}'"
    )


def _refusals(text: str, allow_nan: bool) -> Iterator[tuple[int, str]]:
    """The parser's hooks are not told where they are, so the place is found by a second look."""
    keys: list[set[str]] = []
    for token in re.finditer(_TOKEN, text):
        if token[0] == "{":
            keys.append(set())
        elif token[0] == "}":
            keys.pop()
        elif token[1]:
            key = json.loads(text[token.start() : token.start(1)])
            if key in keys[-1]:
                yield token.start(), f"the key '{shorten(key)}' appears twice in one object; keep one"
            keys[-1].add(key)
        elif not token[0].startswith('"') and not allow_nan:
            yield token.start(), f"{token[0]} is not a number; write null where there is no score"


def json_lines(text: str, name: str) -> Iterator[tuple[int, Any]]:
    # Not splitlines(): a JSON string may hold U+2028.
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
        if line.strip():
            yield number, parse_json(line.lstrip("\ufeff"), name, allow_nan=True, line=number)


def json_path(steps: Iterable[str | int]) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in steps)
    return path.removeprefix(".") or "top level"


def _to_json_text(value: Any, indent: int = 0, width: int = 120) -> str:
    """JSON for people to read and edit: what fits on a line stays on one, and typed digits are kept."""
    flat = _flat(value)
    if not isinstance(value, dict | list) or (indent and indent + len(flat) <= width - 20):
        return flat
    pad = " " * (indent + 2)
    if isinstance(value, list):
        lines, ends = [pad + _to_json_text(member, indent + 2) for member in value], "[]"
    else:
        lines, ends = [f"{pad}{_flat(key)}: {_to_json_text(one, indent + 2)}" for key, one in value.items()], "{}"
    return f"{ends[0]}\n" + ",\n".join(lines) + f"\n{' ' * indent}{ends[1]}" if lines else ends


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flat(key)}: {_flat(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flat, value)) + "]"
    if isinstance(value, TypedFloat):
        return value.text
    # Half a surrogate pair has no UTF-8; the escape that replaces it is also JSON's.
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode("utf-8", "backslashreplace").decode()


# Change one value in a JSON text and leave every other byte, since people format their claims files themselves.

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
    return _to_json_text(value, indent).replace("\n", _line_end(text))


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
    return _append(text, spans[(outer,)], [f"{_to_json_text(key)}: {spelled}"], 4)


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
