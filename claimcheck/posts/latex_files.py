"""Commands that pull a file into a paper. One that is not followed counts as unlisted."""

import posixpath
import re
from contextlib import suppress

from claimcheck.errors import ClaimcheckError
from claimcheck.io.reading import is_url
from claimcheck.posts import latex_commands as known
from claimcheck.posts.latex_macros import DEFINITIONS, Macros
from claimcheck.posts.latex_options import seen_in
from claimcheck.posts.latex_tokens import Stream, Token, spelled, tokens_of
from claimcheck.posts.model import File, Omission

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
# A statement of a style file: a definition, or another command with its arguments.
_STATEMENT = re.compile(
    r"(?m)(?:^[ \t]*|(?<=[}\]]))(?:\\(?:(?:re)?newcommand|providecommand|[egx]?def)\*?\s*\{?\\(?P<name>[A-Za-z]+)\}?"
    rf"(?:\[[^\]]*\]|#\d)*\s*(?P<body>{_GROUP})|\\(?P<command>[A-Za-z]+)(?:\[[^\]]*\])?(?P<arguments>(?:{_GROUP})+))"
)
_LOADS = ("input", "RequirePackage", "usepackage", "LoadClass")


class Files:
    def __init__(self, stream: Stream, macros: Macros, omissions: list[Omission]) -> None:
        self._stream, self._macros, self._omissions = stream, macros, omissions
        self._styles: set[str] = set()

    def read(self, name: str, at: int, in_preamble: bool, is_drawn: bool) -> bool:
        """Whether the command was taken from the stream."""
        stream = self._stream
        if name in _LOADS[1:]:
            stream.optional()
            for package in self._path().split(",")[::-1]:
                self.read_style(package.strip() + (".cls" if name == "LoadClass" else ".sty"))
        elif re.fullmatch(known.REREADING, name) or (name == "catcode" and stream.skip("`%")):
            reason = "it changes how the source is read; do without it, or quote it under notCovered"
            self._omissions.append(Omission(at, f"\\{name}", reason, True))
        elif name in known.INPUTS:
            stream.optional() if name == "includestandalone" else None
            self._include(name, at, self._path(), None, in_preamble)
        elif re.fullmatch(known.IMPORTS, name):
            stream.skip(r"\*")
            folder = posixpath.join(stream.folder if name.startswith("sub") else "", self._path())
            self._include(name, at, self._path(), folder, in_preamble)
        else:
            self._note_if_reading(name, at, is_drawn)
            return False
        return True

    def list(self, name: str, at: int) -> None:
        path = self._path()
        try:
            file = self._stream.load(path)
            self._stream.push([Token(file.source, file.start, "pre")])
        except ClaimcheckError as error:
            self._omissions.append(Omission(at, f"\\{name}{{{path}}}", f"it was not read: {error}", True))

    def _path(self) -> str:
        stream = self._stream
        if stream.skip(r" *(?=\{)"):
            return spelled(self._macros.expanded(stream.argument())).strip('"')
        stream.skip(" *")
        tokens = []
        while stream.ahead and not stream.ahead[-1].kind and stream.ahead[-1].text not in (" ", "\\par", "}"):
            tokens.append(stream.ahead.pop())
        return spelled(self._macros.expanded(tokens)).removesuffix("\\relax")

    def _include(self, name: str, at: int, path: str, folder: str | None, in_preamble: bool) -> None:
        stream = self._stream
        found, missing = (stream.argument(), stream.argument()) if name == "InputIfFileExists" else ([], [])
        try:
            file = stream.load(path if re.search(r"\.[A-Za-z]{2,7}$", path) else f"{path}.tex", folder)
        except ClaimcheckError as error:
            stream.push(missing)
            if not (in_preamble and re.fullmatch(known.SUPPLIED, path)):
                self._omissions.append(Omission(at, f"\\{name}{{{path}}}", f"it was not read: {error}", True))
            return
        if name.startswith("subfile"):
            folder = posixpath.dirname(posixpath.join(stream.folder, path))
        stream.enter(file, stream.folder if folder is None else folder)
        stream.push(found)

    def _note_if_reading(self, name: str, at: int, is_drawn: bool) -> None:
        words = spelled(self._stream.ahead[:-400:-1])
        if not (found := re.match(r"\*?(?:\[(?:[^\]{}]|\{[^{}]*\})*\])?(?:\{[^{}]*\})*", words)) or is_drawn:
            return
        is_named = re.fullmatch(known.MAY_READ, name) and re.search(r"\{[^\s{}]+\}|^\\", words[: found.end() + 1])
        if is_named or (re.search(r"\{[^\s{}]+\.tex\}", found[0]) and name != "IfFileExists"):
            text = f"\\{name}" + next(iter(re.findall(r"\{[^\s{}]+\}", found[0])[::-1]), "")
            reason = "it may print what a file holds; use \\input, or quote it under notCovered"
            self._omissions.append(Omission(at, text, reason, True))

    def read_style(self, path: str) -> None:
        """Of a style or class file beside the paper, only what may print a number is read."""
        stream = self._stream
        if is_url(stream.files[0].name) or path in self._styles:
            return
        self._styles.add(path)
        with suppress(ClaimcheckError):
            file = stream.load(path)
            source = re.sub(r"(?<!\\)%.*", lambda comment: " " * len(comment[0]), file.source)
            # Whether an option sets a flag is not known, as in the argument of a command that is not.
            flags = dict.fromkeys(re.findall(r"\\[A-Za-z]+(?:true|false)\b", source))
            texts = ("\\DeclareOption", "{", *(one for one in flags if one in self._macros.known), "}")
            stream.push([Token(text, 0) for text in texts])
            for one in (kept := list(filter(_may_print_a_number, _STATEMENT.finditer(source))))[::-1]:
                stream.push(list(tokens_of(File("", one[0], "", file.start + one.start()))))
            if not kept:
                stream.files.remove(file)


def _may_print_a_number(statement: re.Match[str]) -> bool:
    name, text = statement["name"] or statement["command"], statement["body"] or statement["arguments"]
    if re.search(r"\\[A-Za-z]*@", text) or re.fullmatch(known.SETTINGS, name) or known.is_known(name):
        return False
    has_result = any(seen_in([Token(one, 0) for one in text], only_results=not statement["body"]))
    if not statement["body"]:
        is_nested = statement[0][:1].isspace()
        return name in _LOADS or (has_result and not is_nested and not DEFINITIONS.fullmatch(name))
    commands = re.findall(r"\\([A-Za-z]+)", text)
    is_alias = bool(re.fullmatch(r"[^A-Za-z]*", re.sub(r"\\[A-Za-z]+", "", text))) and len(commands) < 4
    return has_result or is_alias or bool({"input", "include", "csname"} & set(commands))
