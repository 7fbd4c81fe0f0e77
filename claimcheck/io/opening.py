"""From what a user names to the kind of folder that it is."""

import os
from functools import partial
from pathlib import Path

from claimcheck.io.folders import CLAIMS_FILE, DiskFolder, Folder, exists, is_audit_page
from claimcheck.io.reading import PathLike, is_url, read_bytes


def open_folder(where: PathLike, root: PathLike | None = None) -> tuple[Folder, str]:
    """The folder, and the claims file's name in it, given a folder, a claims file, an audit page, a zip or a URL."""
    if is_url(os.fspath(where)):
        from claimcheck.io.repositories import github_folder, is_on_github
        from claimcheck.io.web import WebFolder, open_url

        folder, name = open_url(os.fspath(where))
        if isinstance(folder, WebFolder) and is_on_github(address := folder.shown("").rstrip("/")):
            folder.download = partial(github_folder, address)
        return folder, name
    path = Path(where)
    if path.suffix.lower() == ".zip" and not path.is_dir():
        from claimcheck.io.archives import ZipFolder

        return ZipFolder(read_bytes(path), path.as_posix()), CLAIMS_FILE
    if exists(path) and path.is_dir():
        return DiskFolder(path, root), CLAIMS_FILE
    is_page = path.suffix.lower() in (".html", ".htm") and is_audit_page(read_bytes(path).decode("latin-1"))
    return DiskFolder(path.parent, root), CLAIMS_FILE if is_page else path.name
