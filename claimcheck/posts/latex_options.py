"""What a reader may see of options, and of text in a preamble. Digits are seen unless they are known to be layout."""

import re
from collections.abc import Iterator, Sequence

from claimcheck.posts.latex_tokens import Token, spelled

_SIZE = r"[-+]?(?:\d+\.?\d*|\.\d+) ?"
_UNIT = r"(?:pt|mm|cm|em|ex|in|mu|bp|sp|pc|px|fill?)\b"
_MEASURE = r"\\(?:[A-Za-z]*(?:width|height|skip|sep|size|indent|len(?:gth)?|unit|margin|depth|fill)|[dhw][pdt]|[pz]?@)"
LENGTH = rf"{_SIZE}(?:{_UNIT}|{_MEASURE})"
_LAYOUT = re.compile(rf"{LENGTH}|[A-Za-z]+(?:![\d.]+(?:![A-Za-z]+)?)+|#+\d")
_TEXT_KEY = re.compile(r"(?i)(?:sub)?(?:title|caption)|name|text|entry|description|first|long|(?:note|remark).*")
_LAYOUT_KEY = re.compile(
    r"(?i)width|height|depth|scale|angle|trim|viewport|margin|sep|skip|indent|size|font|col|row|cell|rule|line|arc|pad"
    r"|opacity|shift|style|left|right|top|bottom|inner|outer|label|ref|start|count|number|page|format|round|precision"
    r"|digits|align|pos|ratio|stretch|spac|compat|origin|span|level|frame|border|gobble|version|shadow|draw|fill|^\w$"
)
_KEY = re.compile(r"\s*([A-Za-z][\w /.*{}-]{0,40}?)\s*=")
_RESULT = re.compile(r"(?<![\w.])\d*\.\d+(?!\.?\d)|\d ?\\%|[A-Za-z]{2} \d+\b")


def is_length(tokens: Sequence[Token]) -> bool:
    return bool(re.fullmatch(rf"{LENGTH}|{_MEASURE}", spelled(tokens)))


def has_keys(tokens: Sequence[Token]) -> bool:
    """Whether it is a list of settings, as `[t, width=2cm]` is and `[for $k=5$]` is not."""
    return any(_KEY.match(spelled(item)) for item in _items(tokens))


def seen_in(tokens: Sequence[Token], only_results: bool = False) -> Iterator[list[Token]]:
    """The parts that have digits which are no layout. With `only_results`, a bare whole number is a setting."""
    for item in _items(tokens) if has_keys(tokens) else [list(tokens)]:
        key = _KEY.match(spelled(item))
        if key and _TEXT_KEY.fullmatch(key[1]):
            item = item[next(at for at, one in enumerate(item) if one.text == "=") + 1 :]
        elif key and _LAYOUT_KEY.search(key[1]) and not re.search(r"=.*[a-z] \d*\.\d", _LAYOUT.sub("", spelled(item))):
            continue
        if re.search(_RESULT if only_results else r"\d", spelled(rest := _without_layout(item))):
            yield rest


def groups_in(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Each stretch in braces or brackets, and each between those."""
    depth, found = 0, list[Token]()
    for token in tokens:
        depth -= token.text in ("}", "]") and depth > 0
        if token.text in ("{", "[", "}", "]") and not depth:
            yield found
            found = []
        else:
            found.append(token)
        depth += token.text in ("{", "[")
    yield found


def _items(tokens: Sequence[Token]) -> list[list[Token]]:
    depth, items = 0, [list[Token]()]
    for token in tokens:
        depth += (token.text == "{") - (token.text == "}")
        items.append([]) if token.text == "," and not depth else items[-1].append(token)
    return items


def _without_layout(tokens: Sequence[Token]) -> list[Token]:
    owners = [at for at, token in enumerate(tokens) for _ in token.text]
    spans = (found.span() for found in _LAYOUT.finditer("".join(token.text for token in tokens)))
    gone = {at for start, end in spans for at in owners[start:end]}
    return [token for at, token in enumerate(tokens) if at not in gone]
