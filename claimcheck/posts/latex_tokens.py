"""A paper as one stream of tokens, with its included files in their places.

Tokens, and not pylatexenc's tree: a macro or an included file may hold half a table.
"""

import itertools
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream
from pylatexenc.macrospec import LatexContextDb

from claimcheck import limits
from claimcheck.errors import Absent, ClaimcheckError
from claimcheck.io.files import decode_exactly, is_url
from claimcheck.posts.post import File

END_OF_FILE = "end of file"
_MAX_FILES, _MAX_EXPANDED, _MOST_OPTIONS = 500, 1_000_000, 5_000
# What TeX does not read as TeX.
_VERBATIM = re.compile(
    r"\\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}"
    r"(?P<options>\[(?:[^\]{}]|\{(?:[^{}]|\{[^{}]*\})*\}){0,999}\])?(?:\{[A-Za-z][\w.]*\})?"
    r"(?P<pre>(?s:.)*?)(?:\\end\{(?P=name)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<fence>[^\w\s{\[])(?P<code>.*?)(?P=fence)|\\(?:url|path)\{(?P<url>[^{}]*)\}"
    r"|\\href\{[^{}]*\}"
)
# After \makeatletter, a command's name may hold an @.
_INNER = re.compile(r"(\\[A-Za-z]*@[A-Za-z@]*) *")
_WORDS = re.compile(r"(?: ?[^\W_]+)+")


class Token(NamedTuple):
    """One character or `\\command`. Other kinds: "pre" and "code" hold verbatim text, "open" and "close" a tag,
    "built-in" a command that no macro replaces, "end of scope" an environment's name, and "end of file" the
    folder that paths start from after it."""

    text: str
    at: int
    kind: str = ""


def spelled(tokens: Sequence[Token] | None) -> str:
    return "".join(token.text for token in tokens or () if token.kind != END_OF_FILE).strip()


def tokens_of(file: File) -> Iterator[Token]:
    source = re.sub(r"\r(?!\n)", "\n", file.source).replace("\r", " ").replace("\ufeff", " ") + "\n"
    walker, position = LatexWalker(source, latex_context=LatexContextDb(), tolerant_parsing=True), 0
    state, has_at = walker.make_parsing_state(), False
    while True:
        if words := _WORDS.match(source, position):  # most of a paper, and the walker takes a letter at a time
            yield from map(Token, words[0], itertools.count(file.start + position))
            position = words.end()
        try:
            token = walker.get_token(position, environments=False, parsing_state=state)
        except LatexWalkerEndOfStream:
            return
        at, end = file.start + token.pos, token.pos + token.len
        text = source[token.pos : end].rstrip()
        if token.pre_space:
            yield Token("\\par" if token.pre_space.count("\n") > 1 else " ", file.start + position)
        if token.tok == "macro" and (raw := _VERBATIM.match(source, token.pos)):
            end, part = raw.end(), raw.lastgroup
            if raw["options"]:
                yield Token("\\lstoptions", at, "built-in")
                yield from list(tokens_of(File("", raw["options"], "", file.start + raw.start("options"))))[:-1]
            if part and not (raw["name"] or "").startswith(("comment", "file")):
                yield Token(raw[part], file.start + raw.start(part), "pre" if part == "pre" else "code")
        elif token.tok == "macro" and has_at and (inner := _INNER.match(source, token.pos)):
            end = inner.end()
            yield Token(inner[1], at)
        elif token.tok == "macro":
            has_at = token.arg == "makeatletter" or (has_at and token.arg != "makeatother")
            yield Token(f"\\{token.arg}", at)
        elif token.tok != "comment":
            yield from [Token(text, at)] if text[:1] == "\\" else (Token(one, at + i) for i, one in enumerate(text))
        # A blank line is a token of its own, or stands in the spaces that end a command or a comment.
        if (token.tok == "char" and not text) or (getattr(token, "post_space", "") or "").count("\n") > 1:
            yield Token("\\par", at)
        position = end


class Stream:
    def __init__(self, main: File, read: Callable[[str], bytes] | None) -> None:
        self.files, self._read, self._expanded = [main], read, 0
        # What is still to be read, the next token last; and where the paths of an imported file start.
        self.ahead, self.folder = list(tokens_of(main))[::-1], ""

    def __iter__(self) -> Iterator[Token]:
        while self.ahead:
            yield self.ahead.pop()

    def push(self, tokens: Sequence[Token]) -> None:
        self.ahead += reversed(tokens)

    def upcoming(self, count: int = 60) -> str:
        """The next tokens, one character for each: a command other than `\\%` is its backslash."""
        ahead = self.ahead[: -count - 1 : -1]
        return "".join(
            "\0" if one.kind not in ("", "built-in") else one.text[-1 if one.text == "\\%" else 0] for one in ahead
        )

    def skip(self, pattern: str) -> bool:
        found = re.match(pattern, self.upcoming())
        self.drop(found.end() if found else 0)
        return bool(found)

    def until(self, closer: str) -> list[Token]:
        """The tokens before the next `closer` outside braces, which is dropped. Nothing is taken if it never comes."""
        depth = 0
        for count, token in enumerate(reversed(self.ahead), 1):
            if token.text == closer and depth <= 0:
                taken = self.ahead[:-count:-1]
                del self.ahead[-count:]
                return taken
            depth += (token.text == "{") - (token.text == "}")
        self.spend(len(self.ahead) // 10, self.files[0].name)
        return []

    def argument(self) -> list[Token]:
        if self.skip(r" *\{"):
            return self.until("}")
        self.skip(" *")
        return [self.ahead.pop()] if self.ahead and self.ahead[-1].text != "}" else []

    def optional(self, brackets: str = "[]") -> list[Token] | None:
        return self.until(brackets[1]) if self.skip(rf" *\{brackets[0]}") else None

    def spend(self, tokens: int, what: str) -> None:
        self._expanded += tokens + 10
        if self._expanded > _MAX_EXPANDED:
            raise ClaimcheckError(f"{what}: its macros never end, or its braces never close; check that it compiles")

    def group(self, opener: str) -> list[Token] | None:
        """What the braces or brackets that come next hold, which stay in the stream."""
        if self.upcoming(1) != opener:
            return None
        depth, closer = 0, "]" if opener == "[" else "}"
        for count, token in enumerate(itertools.islice(reversed(self.ahead), 1, _MOST_OPTIONS)):
            if token.text == closer and not depth:
                return self.ahead[-2 : -count - 2 : -1]
            depth += (token.text == "{") - (token.text == "}")
        return None

    def drop(self, count: int) -> None:
        del self.ahead[len(self.ahead) - count :]

    def drop_until(self, text: str) -> None:
        for at in range(len(self.ahead))[::-1]:
            if self.ahead[at].kind == END_OF_FILE:
                return
            if text.startswith(self.ahead[at].text) and spelled(self.ahead[at::-1][: len(text)]).startswith(text):
                del self.ahead[at + 1 :]
                return

    def end_file(self, after: int | None = None) -> None:
        """Drops the rest of the file that is being read; given a place in it, from the end of that line."""
        start = next((at for at in range(len(self.ahead))[::-1] if self.ahead[at].kind == END_OF_FILE), -1) + 1
        file = next(one for one in self.files[::-1] if one.start <= (after or 0))
        end = -1 if after is None else file.start + f"{file.source}\n".index("\n", after - file.start)
        self.ahead[start:] = (one for one in self.ahead[start:] if (after or 0) <= one.at < end)

    def load(self, path: str, folder: str | None = None) -> File:
        """As in TeX, a path starts from the main file's folder, or from the one that its own file was imported from."""
        if not self._read or is_url(path):
            raise ClaimcheckError(f"{path}: cannot be reached from here; check a copy of the paper's folder")
        main = self.files[0].name
        for start in dict.fromkeys([self.folder, ""] if folder is None else [folder]):
            name = posixpath.join(posixpath.dirname(main.replace("\\", "/")), start, path)
            try:
                return self._loaded(name if is_url(main) else posixpath.normpath(name), self._read)
            except Absent as error:
                absent = error
        raise absent

    def _loaded(self, name: str, read: Callable[[str], bytes]) -> File:
        if file := next((one for one in self.files if one.name == name), None):
            self.spend(len(file.source) + 1000, name)
            return file
        start = self.files[-1].start + len(self.files[-1].source)
        if len(self.files) >= _MAX_FILES or start > limits.POST_BYTES:
            raise limits.too_large(self.files[0].name, limits.POST_BYTES)
        self.files.append(File(name, *decode_exactly(read(name), name), start))
        return self.files[-1]

    def enter(self, file: File, folder: str) -> None:
        self.push([*tokens_of(file), Token(self.folder, file.start, END_OF_FILE)])
        self.folder = folder


# What a reader may see of options, and of text in a preamble. Digits are seen unless they are known to be layout.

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
