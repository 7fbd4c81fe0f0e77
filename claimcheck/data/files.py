"""The files of a `data` entry: found inside the project, in one order on every machine, and read within a limit."""

import posixpath
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from claimcheck import limits
from claimcheck.errors import Absent, ClaimcheckError
from claimcheck.importers.formats import Stored, companions_of, without_companions
from claimcheck.io.folders import Folder, glob, is_pattern


class DataFiles:
    def __init__(self, folder: Folder, own_files: Callable[[], Collection[str]]) -> None:
        """`own_files` gives the claims file and the posts: a number that is read from those would confirm itself."""
        self._folder, self._own_files = folder, own_files
        self._sizes: dict[str, int] = {}

    def read(self, patterns: Sequence[str], for_import: bool) -> list[Stored]:
        """Raises `Absent` if there is none of them, as where the data are private."""
        own, paths, absent = set[str](), dict[str, str](), list[Absent]()
        for name in self._own_files():
            with suppress(ClaimcheckError):  # a post on the web, or outside the folder
                own.add(self._folder.real(name))
        for pattern in patterns:
            try:
                for path in self._matches(posixpath.normpath(pattern.replace("\\", "/")), own):
                    paths.setdefault(self._folder.real(path), path)
            except Absent as error:
                absent.append(error)
        files = []
        for path in without_companions(list(paths.values())) if for_import else paths.values():
            try:
                files.append(Stored(path, self._bytes(path), self._beside(path, own) if for_import else {}))
            except Absent as error:
                absent.append(error)
        if absent:
            raise (ClaimcheckError if files else Absent)(*absent[0].problems)
        return files

    def _matches(self, pattern: str, own: Collection[str]) -> list[str]:
        if _is_hidden(pattern) or (not is_pattern(pattern) and self._refusal(pattern, own)):
            raise ClaimcheckError(f"{pattern}: {self._refusal(pattern, own)}")
        if not is_pattern(pattern):
            return [pattern]
        if found := [path for path in glob(self._folder, pattern) if not self._refusal(path, own)]:
            return found
        raise Absent(f"{self._folder.shown(pattern)}: no file fits this; check the pattern and the folder")

    def _refusal(self, path: str, own: Collection[str]) -> str | None:
        if _is_hidden(path) or _is_hidden(real := self._folder.real(path)):
            return "a hidden file is never read as data; copy it to a name that does not start with a dot"
        return "the claims file and its posts are no data; name a result file" if real in own else None

    def _bytes(self, path: str) -> bytes:
        others = sum(self._sizes.values()) - self._sizes.get(path, 0)
        data = self._folder.read(path, limits.DATA_BYTES)
        if others + len(data) > limits.DATA_BYTES:
            raise limits.too_large(f"{path}, with the other data", limits.DATA_BYTES, "name fewer or smaller files")
        self._sizes[path] = len(data)
        return data

    def _beside(self, path: str, own: Collection[str]) -> dict[str, bytes]:
        folder, name = posixpath.split(path)
        if not (pattern := companions_of(name)):
            return {}
        found = (one for one in glob(self._folder, posixpath.join(folder, pattern)) if not self._refusal(one, own))
        return {posixpath.basename(one): self._bytes(one) for one in found}


def _is_hidden(path: str) -> bool:
    return any(part.startswith(".") and part not in (".", "..") for part in path.split("/"))
