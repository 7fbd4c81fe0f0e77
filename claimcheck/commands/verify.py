"""`verify`: every claim against its runs and its post."""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import evolve

from claimcheck.claims.project import ProjectOptions, open_project
from claimcheck.claims.results import (
    Verification,
)
from claimcheck.claims.verification import examine, require_claims
from claimcheck.io.files import PathLike

if TYPE_CHECKING:
    from typing_extensions import Unpack


def verify(where: PathLike = ".", *, strict: bool = False, **options: Unpack[ProjectOptions]) -> Verification:
    """Check every claim of a folder, claims file, zip or URL. Nothing is executed and nothing is written.

    Example:
        assert claimcheck.verify("claims.json", strict=True)
    """
    examination = examine(require_claims(open_project(where, options)), strict)
    if not examination.result.unlisted:
        return examination.result
    from claimcheck.claims.tabling import work_list

    return evolve(examination.result, unlisted=work_list(examination))
