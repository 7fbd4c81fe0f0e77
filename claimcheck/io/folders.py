"""A stranger's folder, on disk, in a zip or on the web. Nothing outside it can be read."""

import os
import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import Path

from claimcheck import limits
from claimcheck.errors import Absent, ClaimcheckError
from claimcheck.io.reading import PathLike, read_bytes, unreadable

CLAIMS_FILE = "claims.json"


class Folder:
    """Files by their relative path, written with `/`. This base has none."""

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        raise unreadable(path, FileNotFoundError())

    def shown(self, path: str) -> str:
        """The path as a message names it."""
        return path

    def names(self, folder: str) -> list[str] | None:
        """The files directly in a subfolder, or None where a folder cannot be listed."""
        return None

    def listing(self, folder: str) -> dict[str, bool] | None:
        """The names in a subfolder, each with whether it is a folder itself. It may take a download."""
        return None

    def caveats(self) -> list[str]:
        """Why a listing may lack some files."""
        return []

    def real(self, path: str) -> str:
        """The one name of a file that has several."""
        return inside(path)


def is_pattern(path: str) -> bool:
    return "*" in path or "?" in path


def glob(folder: Folder, pattern: str) -> list[str]:
    """The files that fit, sorted. `**` is any number of folders. No wildcard fits a hidden name or a linked folder."""

    def children(parent: str, wanted: str, are_folders: bool) -> list[str]:
        if (listed := folder.listing(parent or ".")) is None:
            raise Absent(f"{folder.shown(pattern)}: a folder on the web cannot be listed; name each file, or use a zip")
        names = (name for name, is_folder in listed.items() if is_folder == are_folders and not name.startswith("."))
        return [posixpath.join(parent, name) for name in names if fnmatchcase(name, wanted.replace("[", "[[]"))]

    *steps, last = re.sub(r"(?<![^/])\*\*$", "**/*", pattern).split("/")
    parents = {""}
    for step in steps:
        if step == "**":
            deeper = parents
            while deeper := {one for parent in deeper for one in children(parent, "*", True)} - parents:
                parents = parents | deeper
        elif is_pattern(step):
            parents = {one for parent in parents for one in children(parent, step, True)}
        else:
            parents = {posixpath.join(parent, step or "/") for parent in parents}
    return sorted(one for parent in parents for one in children(parent, last, False))


def inside(path: str) -> str:
    """`path` in its plain form, if it stays inside a zip or a site's folder."""
    joined = posixpath.normpath(path.replace("\\", "/"))
    if joined.split("/")[0] in ("", "..") or re.match(r"[A-Za-z]+:", path):
        raise ClaimcheckError(f"{path}: lies outside the claims file's folder; its author must move it inside")
    return joined


class DiskFolder(Folder):
    def __init__(self, path: PathLike, root: PathLike | None = None) -> None:
        self.path = Path(path)
        self._roots = [Path(os.path.realpath(top)) for top in (path, root) if top is not None]

    def locate(self, path: str) -> Path:
        try:
            real = Path(os.path.realpath(self.path / path.replace("\\", "/")))
        except (OSError, ValueError):
            raise ClaimcheckError(f"{path}: this is not a usable file name; correct it") from None
        if not any(real.is_relative_to(root) for root in self._roots):
            raise ClaimcheckError(
                f"{path}: lies outside the claims file's folder; move it inside, or allow its folder with --root DIR"
            )
        return real

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        real = self.locate(path)
        if exists(real) and not real.is_file():  # opening a pipe or a device may never return
            raise ClaimcheckError(f"{self.shown(path)}: this is not a regular file; name a file")
        return read_bytes(real, self.shown(path), limit)

    def shown(self, path: str) -> str:
        return (self.path / path).as_posix()

    def names(self, folder: str) -> list[str]:
        return sorted(self.listing(folder))

    def listing(self, folder: str) -> dict[str, bool]:
        try:
            with os.scandir(self.locate(folder)) as entries:
                return {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        except OSError:
            return {}

    def real(self, path: str) -> str:
        return Path(os.path.relpath(self.locate(path), self._roots[0])).as_posix()


def exists(path: PathLike) -> bool:
    try:
        return Path(path).exists()
    except (OSError, ValueError):
        return False


def is_audit_page(html: str) -> bool:
    return "<footer>Made by claimcheck " in html
