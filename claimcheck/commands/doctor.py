"""`doctor`: what in the runs and claims may mislead, although the numbers match."""

from __future__ import annotations

from typing import TYPE_CHECKING

from claimcheck.checkup.diagnoses import Checkup, diagnose
from claimcheck.checkup.inspection import Inspection
from claimcheck.claims.claim import ClaimsFile
from claimcheck.claims.project import ProjectOptions, open_project, project_in
from claimcheck.claims.verification import examine, require_claims
from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import PathLike, is_url
from claimcheck.io.folders import Folder
from claimcheck.io.repositories import open_folder

if TYPE_CHECKING:
    from typing_extensions import Unpack


def doctor(where: PathLike = ".", **options: Unpack[ProjectOptions]) -> Checkup:
    """Report what a careful reader would object to. It changes nothing, and an unreadable file is one more finding.

    Example:
        [check.code for check in claimcheck.doctor().checks if check.severity == "warn"]
    """
    try:
        project = require_claims(open_project(where, options))
        return diagnose(Inspection(project, examine(project)))
    except ClaimcheckError as error:
        problem = error.problems[0]
    try:
        folder = Folder() if is_url(str(where)) else open_folder(where, options.get("root"))[0]
        project = project_in(folder, ClaimsFile(""), {"runs": options.get("runs")})
    except ClaimcheckError:
        project = project_in(Folder(), ClaimsFile(""), {})
    return diagnose(Inspection(project, None, problem))
