"""Files as people save them, and writes that leave each one whole."""

import io
import logging
import os
import stat
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, cast

from claimcheck import limits
from claimcheck.errors import Absent, ClaimcheckError

# Files as people save them, to bytes and text.

PathLike = str | os.PathLike[str]

# What it would print of bytes that it cannot decode is said in an error instead.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def unreadable(name: str, error: Exception) -> ClaimcheckError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return Absent(f"{name}: no such file; check the name and the folder")
    if isinstance(error, IsADirectoryError):
        return ClaimcheckError(f"{name}: this is a folder; name a file in it")
    if isinstance(error, OSError) and error.strerror:
        return ClaimcheckError(f"{name}: cannot be read ({error.strerror}); check the path and its permissions")
    return ClaimcheckError(f"{name}: cannot be read ({error}); if it is damaged or cut off, get it again")


def read_limited(stream: IO[bytes], name: str, limit: int) -> bytes:
    held = io.BytesIO()
    while chunk := stream.read(8 * limits.MIB):
        if held.write(chunk) and held.tell() > limit:
            raise limits.too_large(name, limit)
    return held.getvalue()


def read_bytes(path: PathLike, name: str | None = None, limit: int = limits.FILE_BYTES) -> bytes:
    name = name or os.fspath(path)
    try:
        with Path(path).open("rb") as stream:
            if (size := os.fstat(stream.fileno()).st_size) > limit:
                raise limits.too_large(name, limit)
            # A pipe states no size, and is read in pieces up to the limit.
            return stream.read(size) if size and stream.seekable() else read_limited(stream, name, limit)
    except (OSError, ValueError) as error:
        raise unreadable(name, error) from None


def input_name(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def read_input(path: PathLike) -> bytes:
    """The bytes, as stored, of a file that the user named; `-` is standard input."""
    if os.fspath(path) == "-":
        return read_limited(sys.stdin.buffer, input_name(path), limits.FILE_BYTES)
    return read_bytes(path)


@contextmanager
def unzipped(stream: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """The content of a seekable stream, gzipped or not."""
    import gzip

    try:
        packed = stream.read(2) == b"\x1f\x8b"
        stream.seek(0)
        yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if packed else stream
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(name, error) from None


def unpack(data: bytes, name: str) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    with unzipped(io.BytesIO(data), name) as stream:
        return read_limited(stream, f"{name}, unpacked", limits.UNPACKED_BYTES)


def decode_exactly(data: bytes, name: str) -> tuple[str, str]:
    """Text and encoding, such that `text.encode(encoding)` is `data` again: a byte-order mark stays in the text."""
    from bs4.dammit import UnicodeDammit

    found = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    # Past those two it asks whatever detector is installed, and a result must not depend on that.
    encoding = found.detector.sniffed_encoding or ("cp1252" if found.original_encoding == "cp1252" else "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ClaimcheckError(
            f"{name}:{line}: this is not a text file, or it mixes encodings; retype that line, and save it as UTF-8"
        ) from None
    if text.startswith("version https://git-lfs"):
        raise ClaimcheckError(
            f"{name}: this is a Git LFS pointer, not the file; clone the repository and run 'git lfs pull'"
        )
    if "\0" in text:
        raise ClaimcheckError(f"{name}: this is not a text file, or its encoding is unknown; save it as UTF-8")
    return text, encoding


def decode(data: bytes, name: str) -> str:
    return decode_exactly(data, name)[0].lstrip("\ufeff")


def read_text(path: PathLike) -> str:
    name = input_name(path)
    return decode(unpack(read_input(path), name), name)


def is_url(where: str) -> bool:
    scheme, found, _ = where.partition("://")
    return bool(found) and len(scheme) > 1 and scheme.isalnum()


# Writes that leave every file the old one or the new one, whole.

_PATIENCE_SECONDS = 120


def _unwritable(path: Path, error: OSError) -> ClaimcheckError:
    return ClaimcheckError(
        f"{path}: cannot be written ({error.strerror}); check the path, its permissions and the free space"
    )


def write_files(files: Mapping[Path, bytes]) -> None:
    """Replace each file atomically. All are staged first, so that a full disk changes none of them."""
    staged: list[tuple[Path, Path]] = []
    path = Path()
    try:
        for path, data in files.items():
            target = Path(os.path.realpath(path))
            if target.exists() and not target.is_file():
                raise ClaimcheckError(f"{path}: this is not a regular file; name a file to write")
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".claimcheck-{os.urandom(6).hex()}.tmp")
            staged.append((draft, target))
            with draft.open("xb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
        for draft, path in staged:
            draft.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        for draft, _ in staged:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Let one process at a time read, change and write a folder's files."""
    from filelock import SoftFileLock, Timeout

    # This kind leaves no file behind, and takes over from a holder that has died on the same machine.
    lock = SoftFileLock(folder / ".claimcheck.lock", timeout=_PATIENCE_SECONDS)
    try:
        held: AbstractContextManager[object] = lock.acquire()
    except Timeout:
        raise ClaimcheckError(
            f"{lock.lock_file}: another claimcheck is writing here; try again, or if none is, delete this file"
        ) from None
    except OSError:  # then nothing can be written there either, which a write says, if there is one
        held = nullcontext()
    with held:
        yield
