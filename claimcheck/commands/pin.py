"""`pin`: record the SHA-256 of every run that a claim uses."""

from attrs import frozen

from claimcheck.claims.claim import BadClaim
from claimcheck.claims.editing import editing
from claimcheck.claims.verification import require_claims
from claimcheck.core.rows import Record, Result, as_record
from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import PathLike, write_files
from claimcheck.io.jsontext import set_member


@frozen
class Pin:
    run: str
    sha256: str
    previous: str | None


@frozen(repr=False)
class Pinned(Result):
    file: str
    pins: tuple[Pin, ...]
    removed: tuple[str, ...]

    def records(self) -> list[Record]:
        """A row for each pin."""
        return [as_record(one) for one in self.pins]


def pin(where: PathLike = ".", *, runs: PathLike | None = None, root: PathLike | None = None) -> Pinned:
    """Write the SHA-256 of every run that a claim uses into the claims file, so that a later change is a FAIL.

    Example:
        claimcheck.pin("claims.json")
    """
    with editing(where, {"runs": runs, "root": root}, writes=True) as file:
        project = require_claims(file.project)
        claims = project.claims
        if bad := [claim for claim in claims.claims if isinstance(claim, BadClaim)]:
            raise ClaimcheckError(*(f"{claims.name}: {problem}" for claim in bad[:10] for problem in claim.problems))
        used = {name: project.catalog.run(name) for name in project.used_runs()}
        pins = dict(sorted((run.name if name.startswith("@") else name, run.sha256) for name, run in used.items()))
        if pins != claims.pins:
            write_files({file.path: file.encoded(set_member(file.text, "runs", pins))})
    pinned = tuple(Pin(name, sha256, claims.pins.get(name)) for name, sha256 in pins.items())
    return Pinned(claims.name, pinned, tuple(name for name in claims.pins if name not in pins))
