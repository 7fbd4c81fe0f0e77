"""A paper as one stream of tokens, with its own macros expanded and its `\\input` files in their places.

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
from claimcheck.errors import ClaimcheckError
from claimcheck.io.reading import decode_exactly, is_url
from claimcheck.posts.model import File

_MAX_FILES, _MAX_EXPANDED = 500, 1_000_000
# What TeX does not read as TeX.
_VERBATIM = re.compile(
    r"\\begin\{(?P<name>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}(?:\[[^\]]*\])?(?:\{[\w.]*\})?"
    r"(?P<pre>(?s:.)*?)(?:\\end\{(?P=name)\}|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<fence>[^\w\s{\[])(?P<code>.*?)(?P=fence)|\\(?:url|path)\{(?P<url>[^{}]*)\}"
    r"|\\href\{[^{}]*\}"
)
_WORDS = re.compile(r"(?: ?[^\W_]+)+")


class Token(NamedTuple):
    """One character or `\\command`. Other kinds: "pre" and "code" hold verbatim text, "open" and "close" a tag,
    and "built-in" a command that no macro replaces."""

    text: str
    at: int
    kind: str = ""


class Macro(NamedTuple):
    body: Sequence[Token]
    parameters: int = 0
    default: Sequence[Token] | None = None


def spelled(tokens: Sequence[Token] | None) -> str:
    return "".join(token.text for token in tokens or ()).strip()


def _tokens(file: File) -> Iterator[Token]:
    source = re.sub(r"\r(?!\n)", "\n", file.source).replace("\r", " ").replace("\ufeff", " ") + "\n"
    walker, position = LatexWalker(source, latex_context=LatexContextDb(), tolerant_parsing=True), 0
    state = walker.make_parsing_state()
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
            if part and not (raw["name"] or "").startswith(("comment", "file")):
                yield Token(raw[part], file.start + raw.start(part), "pre" if part == "pre" else "code")
        elif token.tok == "macro":
            yield Token(f"\\{token.arg}", at)
        elif token.tok != "comment":
            yield from [Token(text, at)] if text[:1] == "\\" else (Token(one, at + i) for i, one in enumerate(text))
        # A blank line is a token of its own, or stands in the spaces that end a command or a comment.
        if (token.tok == "char" and not text) or (getattr(token, "post_space", "") or "").count("\n") > 1:
            yield Token("\\par", at)
        position = end


class Stream:
    def __init__(self, main: File, read: Callable[[str], bytes] | None) -> None:
        self.files, self.macros, self._read = [main], dict[str, Macro](), read
        self._ahead, self._expanded = list(_tokens(main))[::-1], 0

    def __iter__(self) -> Iterator[Token]:
        while self._ahead:
            yield self._ahead.pop()

    def push(self, tokens: Sequence[Token]) -> None:
        self._ahead += reversed(tokens)

    def upcoming(self, count: int = 60) -> str:
        """The next tokens, one character for each: a command other than `\\%` is its backslash."""
        ahead = self._ahead[: -count - 1 : -1]
        return "".join("\0" if one.kind else one.text[-1 if one.text == "\\%" else 0] for one in ahead)

    def skip(self, pattern: str) -> bool:
        found = re.match(pattern, self.upcoming())
        del self._ahead[len(self._ahead) - (found.end() if found else 0) :]
        return bool(found)

    def until(self, closer: str) -> list[Token]:
        """The tokens before the next `closer` outside braces, which is dropped. Nothing is taken if it never comes."""
        depth = 0
        for count, token in enumerate(reversed(self._ahead), 1):
            if token.text == closer and depth <= 0:
                taken = self._ahead[:-count:-1]
                del self._ahead[-count:]
                return taken
            depth += (token.text == "{") - (token.text == "}")
        self._spend(len(self._ahead) // 10, self.files[0].name)
        return []

    def argument(self) -> list[Token]:
        if self.skip(r" *\{"):
            return self.until("}")
        self.skip(" *")
        return [self._ahead.pop()] if self._ahead and self._ahead[-1].text != "}" else []

    def optional(self, brackets: str = "[]") -> list[Token] | None:
        return self.until(brackets[1]) if self.skip(rf" *\{brackets[0]}") else None

    def _spend(self, tokens: int, what: str) -> None:
        self._expanded += tokens + 10
        if self._expanded > _MAX_EXPANDED:
            raise ClaimcheckError(f"{what}: its macros never end, or its braces never close; check that it compiles")

    def expand(self, name: str) -> None:
        macro, arguments = self.macros[name], list[Sequence[Token]]()
        if macro.default is not None:
            arguments.append(macro.default if (given := self.optional()) is None else given)
        arguments += [self.argument() for _ in range(macro.parameters - len(arguments))]
        body, result = iter(macro.body), list[Token]()
        for token in body:
            if token.text != "#":
                result.append(token)
            elif (index := next(body, token)).text in tuple("123456789"[: len(arguments)]):
                result += arguments[int(index.text) - 1]
            else:
                result.append(index)
        self._spend(len(result), f"{self.files[0].name}, at {name}")
        self.push(result)

    def define(self, command: str) -> None:
        self.skip(r"\*")
        name = spelled(self.argument())
        default: list[Token] | None = None
        if command == "let":
            self.skip(" *=?")
            other = self.argument()
            # It keeps the meaning that the other has now, whatever that is given later.
            fixed = [one._replace(kind="built-in") if one.text[0] == "\\" else one for one in other]
            self.macros[name] = self.macros.get(spelled(other), Macro(fixed))
            return
        if command.endswith("def"):
            parameters = spelled(self.until("{"))
            name, count = name + "@" * ("@" in parameters), parameters.count("#")
            self.push([Token("{", 0)])
        elif command.endswith("DocumentCommand"):
            kinds = re.sub(r"\{.*?\}|[^A-Za-z]", "", spelled(self.argument()))
            count, default = len(kinds), [] if kinds[:1] in ("o", "O") else None
        else:
            digit = spelled(self.optional())
            count, default = int(digit) if re.fullmatch("[0-9]", digit) else 0, self.optional()
        macro = Macro(self.argument(), count, default)
        if "@" in name or re.search(r"\\[a-z]*@[a-z]", spelled(macro.body)):  # LaTeX's insides, which restyle a page
            return
        if command.endswith("environment"):
            self.macros[f"begin {name}"], self.macros[f"end {name}"] = macro, Macro(self.argument())
        elif command != "providecommand" or name not in self.macros:
            self.macros[name] = macro

    def include(self, path: str) -> None:
        """As in TeX, a path starts from the main file's folder, whichever file it is written in."""
        main, path = self.files[0].name, path if re.search(r"\.[A-Za-z]{2,4}$", path) else f"{path}.tex"
        if not self._read or is_url(path):
            raise ClaimcheckError(f"{path}: cannot be reached from here; check a copy of the paper's folder")
        name = posixpath.join(posixpath.dirname(main.replace("\\", "/")), path)
        name = name if is_url(main) else posixpath.normpath(name)
        if not (file := next((one for one in self.files if one.name == name), None)):
            start = self.files[-1].start + len(self.files[-1].source)
            if len(self.files) >= _MAX_FILES or start > limits.POST_BYTES:
                raise limits.too_large(main, limits.POST_BYTES)
            file = File(name, *decode_exactly(self._read(name), name), start)
            self.files.append(file)
        else:
            self._spend(len(file.source) + 1000, name)
        self.push(list(_tokens(file)))
