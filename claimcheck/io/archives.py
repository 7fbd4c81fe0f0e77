"""Zip files, read within a limit on what they unpack to."""

import errno
import io
import lzma
import posixpath
import stat
import struct
import zipfile
import zlib
from functools import cached_property
from pathlib import Path

from claimcheck import limits
from claimcheck.errors import Absent, ClaimcheckError
from claimcheck.io.folders import CLAIMS_FILE, Folder, inside
from claimcheck.io.reading import read_limited, unreadable

_ZSTD = 93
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

    def read(self, member: str, limit: int = limits.FILE_BYTES) -> bytes:
        name, info = f"{self.name}/{member}", self.members.get(member)
        if info is None:
            raise Absent(f"{name}: no such file in the zip; check the name, or pack it again")
        if stat.S_ISLNK(info.external_attr >> 16):
            raise ClaimcheckError(f"{name}: this is a link; pack the file itself")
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
        """Write its regular files, and no link. Gives the folder that holds them all, and why any was left out."""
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
        tops = list(folder.iterdir())
        return tops[0] if len(tops) == 1 and tops[0].is_dir() else folder, tuple(skipped)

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
