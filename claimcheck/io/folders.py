"""A stranger's folder, on disk, in a zip or on the web. Nothing outside it can be read."""

import errno
import io
import lzma
import os
import posixpath
import re
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from claimcheck import limits
from claimcheck.errors import Absent, ClaimcheckError, listing
from claimcheck.io.files import PathLike, read_bytes, read_limited, unreadable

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


# Zip files, read within a limit on what they unpack to.

_ZSTD, _MOST_LINKS, _LINK_BYTES = 93, 8, 4096
_README = re.compile(r"(?i)(?:^|/)readme(?:\.\w+)?$")
_GIT_FILES = {
    ".gitmodules": [(r"(?m)^\s*path\s*=\s*(\S+)", "has no submodules")],
    ".gitattributes": [
        (r"(?m)^\s*([^#\s]\S*)\s(?:.*\s)?export-ignore\b", "leaves out what is marked export-ignore"),
        (r"(?m)^\s*([^#\s]\S*)\s.*\bfilter=lfs\b", "may hold only pointers to what is in Git LFS"),
    ],
}
_DAMAGE = (zipfile.BadZipFile, OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, struct.error)


class Archive:
    def __init__(self, data: bytes, name: str) -> None:
        self.name, self._data, self._unpacked = name, data, 0
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise unreadable(name, error) from None
        # Where a name repeats, the last one wins.
        self.members = {info.filename.replace("\\", "/"): info for info in self._zip.infolist() if info.filename}

    def _is_link(self, member: str) -> bool:
        return member in self.members and stat.S_ISLNK(self.members[member].external_attr >> 16)

    def followed(self, member: str) -> str:
        """The file that a member is a link to, if the zip holds that; or else the member itself."""
        target = member
        for _ in range(_MOST_LINKS):
            if not self._is_link(target):
                return target if target in self.members else member
            path = self._stored(target, _LINK_BYTES).decode(errors="replace")
            target = posixpath.normpath(posixpath.join(posixpath.dirname(target), path))
        return member

    def caveats(self) -> Iterator[str]:
        """What a zip that git made leaves out of its repository, where that may be a result."""
        for member in (one for one in self.members if posixpath.basename(one) in _GIT_FILES and not self._is_link(one)):
            with suppress(ClaimcheckError):
                text = self._stored(member, limits.MIB).decode(errors="replace")
                for pattern, what in _GIT_FILES[posixpath.basename(member)]:
                    if paths := re.findall(pattern, text):
                        yield f"{self.name}: results may be missing, as the zip {what} ({listing(paths, 4)}); clone it"

    def read(self, member: str, limit: int = limits.FILE_BYTES) -> bytes:
        if self._is_link(target := self.followed(member)):
            raise ClaimcheckError(f"{self.name}/{member}: this is a link to no file in the zip; pack the file itself")
        return self._stored(target, limit)

    def _stored(self, member: str, limit: int) -> bytes:
        name, info = f"{self.name}/{member}", self.members.get(member)
        if info is None:
            raise Absent(f"{name}: no such file in the zip; check the name, or pack it again")
        if info.file_size > limit:
            raise limits.too_large(name, limit)
        self._unpacked += info.file_size
        if self._unpacked > limits.UNPACKED_BYTES:
            raise limits.too_large(f"{self.name}, unpacked", limits.UNPACKED_BYTES)
        # zipfile unpacks bzip2 and LZMA without a bound, whatever size the member states.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTD):
            raise ClaimcheckError(f"{name}: packed with an unusual method; pack it again with deflate")
        try:
            if info.compress_type == _ZSTD:
                return self._read_zstd(info, name)
            with self._zip.open(info) as stream:
                return read_limited(stream, name, info.file_size)
        except _DAMAGE as error:
            raise unreadable(name, error) from None

    def unpack(self, folder: Path) -> tuple[Path, tuple[str, ...]]:
        """Write its regular files. Gives the folder that holds them all, and why any was left out."""
        files = {
            name: info
            for name, info in self.members.items()
            if not (name.endswith("/") or name.startswith("__MACOSX/") or stat.S_ISLNK(info.external_attr >> 16))
        }
        remedy = "unpack what is needed, and name that folder"
        if sum(info.file_size for info in files.values()) > limits.UNPACKED_BYTES:
            raise limits.too_large(f"{self.name}, unpacked", limits.UNPACKED_BYTES, remedy)
        if len(files) > limits.ZIP_FILES:
            raise ClaimcheckError(f"{self.name}: holds more than the limit of {limits.ZIP_FILES:,} files; {remedy}")
        skipped = []
        for name in files:
            target = folder / name
            if ".." in name.split("/") or not target.is_relative_to(folder) or name.count("/") > limits.NESTING:
                raise ClaimcheckError(f"{self.name}: '{name}' would lie outside the zip, or too deep; pack it again")
            data = self.read(name)
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as stream:
                    stream.write(data)
            except OSError as error:
                if error.errno == errno.ENOSPC:  # which would leave a file cut short
                    raise ClaimcheckError(f"{self.name}: there is no room to unpack it; free some space") from None
                skipped.append(f"{name}: cannot be unpacked ({error.strerror})")
        for name in (one for one in self.members if self._is_link(one) and _README.search(one)):
            skipped += self._link_readme(folder, name)
        tops = list(folder.iterdir())
        return tops[0] if len(tops) == 1 and tops[0].is_dir() else folder, tuple(skipped)

    def _link_readme(self, folder: Path, name: str) -> list[str]:
        """The one link that is made, after all files and only to one of them. Returns why it was not."""
        link, target = folder / name, self.followed(name)
        if ".." not in name.split("/") and link.is_relative_to(folder) and not self._is_link(target):
            with suppress(OSError):
                link.symlink_to(folder / target)
                return []
        return [
            f"{name.partition('/')[2] or name}: this is a link that cannot be followed; name the file that it points to"
        ]

    def _read_zstd(self, info: zipfile.ZipInfo, name: str) -> bytes:
        try:
            import zstandard
        except ImportError:
            raise ClaimcheckError(f"{self.name}: packed with zstd; to read it, run: pip install zstandard") from None
        start = info.header_offset + 30 + sum(struct.unpack_from("<HH", self._data, info.header_offset + 26))
        packed = io.BytesIO(self._data[start : start + info.compress_size])
        try:
            stream = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            data = read_limited(stream, name, info.file_size)
        except zstandard.ZstdError as error:
            raise unreadable(name, error) from None
        if zlib.crc32(data) != info.CRC:
            raise zipfile.BadZipFile("wrong checksum")
        return data


class ZipFolder(Folder):
    """A project in a zip: at its top, inside one folder, or else at the path `part` inside that."""

    def __init__(self, data: bytes, name: str, part: str | None = None) -> None:
        self._archive = Archive(data, name)
        members = self._archive.members
        if part is not None:
            self._base = posixpath.join(next(iter(members), "").partition("/")[0], part)
            return
        tops = [top for top, _, rest in (member.partition("/") for member in members) if rest == CLAIMS_FILE]
        if CLAIMS_FILE not in members and len(tops) != 1:
            raise ClaimcheckError(
                f"{name}: needs one {CLAIMS_FILE}, at its top or inside one folder, and has {len(tops)}; "
                "unpack it and name the claims file"
            )
        self._base = "" if CLAIMS_FILE in members else tops[0]

    def _member(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self._base, inside(path)))

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        return self._archive.read(self._member(path), limit)

    def caveats(self) -> list[str]:
        return list(self._archive.caveats())

    def shown(self, path: str) -> str:
        return posixpath.join(self._archive.name, self._base, path)

    def names(self, folder: str) -> list[str]:
        return sorted(self.listing(folder))

    def listing(self, folder: str) -> dict[str, bool]:
        return self._folders.get(self._member(folder), {})

    @cached_property
    def _folders(self) -> dict[str, dict[str, bool]]:
        folders: dict[str, dict[str, bool]] = {}
        for member in (one for one in self._archive.members if not one.startswith("__MACOSX/")):
            parts = member.split("/", limits.NESTING)
            for at, name in enumerate(parts):
                if name:
                    folders.setdefault("/".join(parts[:at]) or ".", {})[name] = at < len(parts) - 1
        return folders
