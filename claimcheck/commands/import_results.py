"""`import`: other tools' result files, saved as runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from claimcheck.errors import ClaimcheckError
from claimcheck.importers.formats import ReadOptions
from claimcheck.importers.importing import IMPLIED, Imported, ImportOptions, read_batches
from claimcheck.importers.source import Progress
from claimcheck.io.files import PathLike
from claimcheck.runs.saving import save_batches

if TYPE_CHECKING:
    from typing_extensions import Unpack


def import_results(
    data: PathLike | Iterable[PathLike] | Iterable[Mapping[str, Any]] | Any = None,
    name: str | None = None,
    *,
    track: bool = False,
    claims: PathLike | None = None,
    progress: Progress | None = None,
    **options: Unpack[ImportOptions],
) -> Imported:
    """Save result files, a pandas or polars DataFrame, or an iterable of mappings, as `runs/NAME.json`.

    `track` also writes the files into the claims file, so that `verify` FAILs when they change. With no data and no
    name, every run that the claims file tracks is saved afresh.

    Example:
        claimcheck.import_results("per_query.csv", "study", split="arm", labels=["type"])
    """
    if (data is None) != (name is None) or (track and data is None):
        raise ClaimcheckError("give result files and --name; or neither, to save the tracked runs afresh")
    if name is None or track:
        from claimcheck.claims.editing import save_tracked, start_tracking

        return start_tracking(data, name, claims or ".", options) if name else save_tracked(claims or ".", options)
    if claims is not None:
        raise ClaimcheckError("--claims says where to track the files; add --track, or leave it out")
    saving: Any = {key: value for key, value in options.items() if key not in (*ReadOptions.__annotations__, *IMPLIED)}
    files, batches, notes = read_batches(data, name, options, progress)
    return Imported(files, save_batches(batches, saving), notes)
