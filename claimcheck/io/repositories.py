"""What a reader has been pointed to, as a folder on disk: a folder, a zip, or a link to a repository or a page."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import product
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from attrs import frozen

from claimcheck.errors import Absent, ClaimcheckError
from claimcheck.io.files import PathLike, is_url, read_bytes
from claimcheck.io.folders import CLAIMS_FILE, DiskFolder, Folder, exists, is_audit_page

GITHUB = "https://github.com"
_ON_GITHUB = re.compile(
    r"https?://(?:www\.)?github\.com/([^/]+/[^/]+?)(?:\.git)?(?:/(?:blob|tree|raw)/(.+?))?/?"
    r"|https?://raw\.githubusercontent\.com/([^/]+/[^/]+)/(.+)"
)
_BRANCH_PARTS = 4
_FOREIGN_FOLDERS = {"node_modules", "vendor", "vendored", "third_party", "site-packages", "venv", "__pycache__"}


@frozen
class Repository:
    root: Path
    # The file or folder in it that was pointed to.
    part: str = "."
    # Why some files of a zip are not in `root`.
    skipped: tuple[str, ...] = ()
    # What a zip may lack of its repository.
    caveats: tuple[str, ...] = ()

    def relative(self, text: str) -> str:
        """A path or a message, without the place where the repository happens to lie."""
        return text.replace(os.path.join(self.root, ""), "").replace(self.root.as_posix().rstrip("/") + "/", "")  # noqa: PTH118


def is_repository(where: str) -> bool:
    return is_url(where) or where.lower().endswith(".zip") or os.path.isdir(where)  # noqa: PTH112


def without_secrets(where: str) -> str:
    """A login or a query may hold a token, which no message shows."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", where) if is_url(where) else where


@contextmanager
def open_repository(where: str) -> Iterator[Repository]:
    """What is not a folder already is copied to a scratch folder, which lasts as long as the context."""
    if not is_url(where) and Path(where).is_dir():
        yield Repository(Path(where).resolve())
        return
    from tempfile import TemporaryDirectory

    from claimcheck.io.folders import Archive

    name = without_secrets(where)
    data, part = _download(where) if is_url(where) else (read_bytes(where), ".")
    with TemporaryDirectory(prefix="claimcheck-") as folder:
        scratch = Path(folder).resolve()
        if data.startswith(b"PK") or name.lower().endswith(".zip"):
            archive = Archive(data, name)
            root, skipped = archive.unpack(scratch)
            top = root.relative_to(scratch).as_posix()
            if (member := posixpath.normpath(f"{top}/{part}")) in archive.members:
                part = posixpath.relpath(archive.followed(member), top)
            if part.split("/")[0] in ("", "..") or not os.path.lexists(root / part):
                raise ClaimcheckError(f"{name}: the repository has no '{part}'; check the address")
            yield Repository(root, part, skipped, tuple(archive.caveats()))
        else:
            page = re.sub(r"[^\w.-]", "-", unquote(urlsplit(name).path).rpartition("/")[2])[-80:].strip(".")
            (scratch / (page or "index.html")).write_bytes(data)
            yield Repository(scratch, page or "index.html")


def _is_on_github(url: str) -> bool:
    return bool(_ON_GITHUB.fullmatch(url))


def _github_folder(url: str) -> Folder:
    """The folder that a link into a repository points to."""
    from claimcheck.io.folders import ZipFolder

    data, part = _download(url)
    return ZipFolder(data, url, part)


def _download(url: str) -> tuple[bytes, str]:
    """What an address holds. For one on GitHub, the whole repository as a zip, and the path that it points to."""
    from claimcheck.io.web import fetch, fetch_typed, origin_of

    name = without_secrets(url)
    origin = origin_of(name)
    if not (link := _ON_GITHUB.fullmatch(name)) or name.lower().endswith(".zip"):
        if re.match(r"https?://(?:www\.)?github\.com/(?!.*\.zip$)", name):
            raise ClaimcheckError(f"{name}: give the address of a repository, or of a folder or a file in one")
        return fetch(name, origin, query=f"?{query}" if (query := urlsplit(url).query) else ""), "."
    # A tag and a branch may have one name, so a link that says which it means keeps that.
    *_, kind, rest = re.split(r"^(refs/(?:heads|tags)/|)", unquote(link[2] or link[4] or "HEAD"), maxsplit=1)
    steps = rest.split("/")
    # A branch's name may hold slashes, so only the server knows where the path starts.
    kinds = [kind, ""] if kind == "refs/heads/" else [kind]
    for kind, at in product(kinds, range(1, min(len(steps), _BRANCH_PARTS) + 1)):
        with suppress(Absent):
            data = fetch_typed(f"{GITHUB}/{link[1] or link[3]}/archive/{kind}{quote('/'.join(steps[:at]))}.zip")
            return data, posixpath.normpath("/".join(steps[at:]).replace("\\", "/"))
    raise Absent(f"{name}: not found; check the address and that it is public, or clone it and name the folder")


# From what a user names to the kind of folder that it is.


def open_folder(where: PathLike, root: PathLike | None = None) -> tuple[Folder, str]:
    """The folder, and the claims file's name in it, given a folder, a claims file, an audit page, a zip or a URL."""
    if is_url(os.fspath(where)):
        from claimcheck.io.web import WebFolder, open_url

        folder, name = open_url(os.fspath(where))
        if isinstance(folder, WebFolder) and _is_on_github(address := folder.shown("").rstrip("/")):
            folder.download = partial(_github_folder, address)
        return folder, name
    path = Path(where)
    if path.suffix.lower() == ".zip" and not path.is_dir():
        from claimcheck.io.folders import ZipFolder

        return ZipFolder(read_bytes(path), path.as_posix()), CLAIMS_FILE
    if exists(path) and path.is_dir():
        return DiskFolder(path, root), CLAIMS_FILE
    is_page = path.suffix.lower() in (".html", ".htm") and is_audit_page(read_bytes(path).decode("latin-1"))
    return DiskFolder(path.parent, root), CLAIMS_FILE if is_page else path.name


def files_under(folder: Path, wanted: re.Pattern[str]) -> Iterator[Path]:
    """A stranger's files. Links are not followed, since they may lead out of the folder."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(one for one in folders if not one.startswith(".") and one not in _FOREIGN_FOLDERS)
        paths = (Path(parent, name) for name in sorted(names) if wanted.search(name) and not name.startswith("."))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def linked_readmes(folder: Path, notes: list[str]) -> Iterator[Path]:
    """What a README that is a symbolic link points to, if that is a file in the folder."""
    for link in sorted(path for path in folder.iterdir() if path.stem.lower() == "readme" and path.is_symlink()):
        if (target := Path(os.path.realpath(link))).is_relative_to(folder) and target.is_file():
            yield target
        else:
            notes.append(f"{link.name} is a link to no file in the folder, and was not read; name the post")
