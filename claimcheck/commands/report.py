"""`report`: the audit as one self-contained page, as Markdown, or as its forest plot."""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen

from claimcheck import limits
from claimcheck.claims.project import Project, ProjectOptions, open_project
from claimcheck.claims.results import Verification
from claimcheck.claims.verification import examine, require_claims
from claimcheck.core.rows import Record, Result
from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import PathLike, is_url, write_files
from claimcheck.io.folders import DiskFolder
from claimcheck.render.evidence import contrasts_of
from claimcheck.render.pages import page_html, page_markdown
from claimcheck.render.plots import forest_plot
from claimcheck.render.verified import page_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


@frozen(repr=False)
class Report(Result):
    path: str
    verification: Verification
    notes: tuple[str, ...]

    def records(self) -> list[Record]:
        """Those of the verification."""
        return self.verification.records()


def report(
    where: PathLike = ".", *, output: PathLike, strict: bool = False, **options: Unpack[ProjectOptions]
) -> Report:
    """Verify, and write the result as `.html`, `.md` or `.svg`. The same input gives the same bytes.

    Example:
        claimcheck.report(output="audit.html").verification.ok
    """
    path, notes = Path(output), list[str]()
    if path.suffix.lower() not in (".html", ".htm", ".md", ".svg"):
        raise ClaimcheckError(f"{path}: the ending says what to write; use .html, .md or .svg")
    project = require_claims(open_project(where, options))
    _refuse_a_post(project, path)
    examination = examine(project, strict)
    if path.suffix.lower() == ".svg":
        if not (contrasts := contrasts_of(project)):
            raise ClaimcheckError(
                f"{project.claims.name}: no claim compares two runs, so there is nothing to plot; write .html"
            )
        text = forest_plot(contrasts, standalone=True)
    else:
        page, is_summary = page_of(examination), path.suffix.lower() == ".md"
        text = (page_markdown if is_summary else page_html)(page, partial(_without_folder, project))
        if not is_summary and page.carried and page.carried.is_cut:
            notes.append(f"some scores are not in the page, which holds {limits.EMBEDDED_SCORES:,}; it says which")
    write_files({path: text.encode("utf-8", "backslashreplace")})
    return Report(path.as_posix(), examination.result, tuple(notes))


def _refuse_a_post(project: Project, path: Path) -> None:
    folder = project.folder
    posts = (
        [folder.path / name for name in project.claims.posts if not is_url(name)]
        if isinstance(folder, DiskFolder)
        else []
    )
    posts += map(Path, project.copies.values())
    if any(os.path.realpath(post) == os.path.realpath(path) for post in posts if "\0" not in str(post)):
        raise ClaimcheckError(f"{path}: this is a post that the claims check; write the report to another file")


def _without_folder(project: Project, text: str) -> str:
    """A report is published, and the folders that it was made from are no part of it."""
    own = project.folder.shown("x")[:-1]
    if not isinstance(project.folder, DiskFolder):
        own = own.rpartition(".zip/")[0].rpartition("/")[0] + "/"
    for prefix in (own, project.catalog.place.rpartition("/")[0] + "/"):
        if prefix.strip("/") and not is_url(prefix):
            # A relative folder is removed only before a run or a claims file: a post may use the same word.
            before = "" if Path(prefix).is_absolute() else r"(?=runs\b|[^/\s]+\.(?:json|zip)\b)"
            text = re.sub(rf"(?<![\w./-]){re.escape(prefix)}{before}", "", text)
    return text
