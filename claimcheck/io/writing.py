"""Writes that leave every file the old one or the new one, whole."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from claimcheck.errors import ClaimcheckError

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
        held = lock.acquire()
    except Timeout:
        raise ClaimcheckError(
            f"{lock.lock_file}: another claimcheck is writing here; try again, or if none is, delete this file"
        ) from None
    except OSError as error:
        raise _unwritable(folder, error) from None
    with held:
        yield
