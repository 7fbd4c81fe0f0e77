"""Commands that pull a file into a paper. One that is not followed counts as unlisted."""

import posixpath
import re
from contextlib import suppress

from claimcheck.errors import ClaimcheckError
from claimcheck.io.reading import is_url
from claimcheck.posts import latex_commands as known
from claimcheck.posts.latex_macros import Macros
from claimcheck.posts.latex_options import seen_in
from claimcheck.posts.latex_tokens import Stream, Token, spelled, tokens_of
from claimcheck.posts.model import File, Omission

_DEFINITION = re.compile(
    r"(?m)^[^%\n]*?(\\(?:(?:re)?newcommand|providecommand|[egx]?def)\*?\s*\{?\\([A-Za-z]+)\}?\s*"
    r"\{((?:[^{}]|\{[^{}]*\})*)\})"
)


class Files:
    def __init__(self, stream: Stream, macros: Macros, omissions: list[Omission]) -> None:
        self._stream, self._macros, self._omissions = stream, macros, omissions

    def read(self, name: str, at: int, in_preamble: bool, is_drawn: bool) -> bool:
        """Whether the command was taken from the stream."""
        stream = self._stream
        if name in ("usepackage", "RequirePackage"):
            stream.optional()
            for package in self._path().split(","):
                self._take_results(package.strip())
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

    def _take_results(self, package: str) -> None:
        """Of a style file beside the paper, only the macros that hold a number are read: the rest restyle the page."""
        stream, count = self._stream, len(self._stream.files)
        with suppress(ClaimcheckError):
            if is_url(stream.files[0].name) or not package:
                return
            file = stream.load(f"{package}.sty")
            found = [
                one
                for one in _DEFINITION.finditer(file.source)
                if "@" not in one[3] and not re.fullmatch(known.SETTINGS, one[2]) and not known.is_known(one[2])
                if any(seen_in([Token(character, 0) for character in one[3]]))
            ]
            for one in found[::-1]:
                stream.push(list(tokens_of(File("", one[1], "", file.start + one.start(1)))))
            del stream.files[count if not found else len(stream.files) :]
