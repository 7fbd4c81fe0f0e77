"""The runs that a command is pointed at, with those that the claims file beside them makes of its tables."""

import os
import re
from contextlib import suppress
from pathlib import Path

from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import PathLike, is_url
from claimcheck.io.folders import exists
from claimcheck.io.repositories import open_folder
from claimcheck.runs.catalog import RUNS_FOLDER, Catalog, open_catalog


def open_runs(runs: PathLike | None) -> Catalog:
    """A claims file that tracks nothing is not parsed, so that a fault in it stops no comparison."""
    where, text = "." if runs is None else os.fspath(runs), b""
    where = re.sub(rf"(^|[/\\]){RUNS_FOLDER}[/\\]?$", "", where) or "."
    with suppress(ClaimcheckError):
        if is_url(where) or exists(Path(where)):
            folder, name = open_folder(where)
            text = folder.read(name).replace(b"\0", b"")
    if b'"data"' not in text or b'"import"' not in text:
        return open_catalog(runs)
    from claimcheck.claims.project import open_project

    return open_project(where, {}).catalog
