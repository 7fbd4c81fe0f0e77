"""The author's own query ids, found again in a file that has them. A run keeps only their hashes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations

from claimcheck.errors import ClaimcheckError
from claimcheck.importers.cells import texts
from claimcheck.importers.importing import expand_wildcards, format_of, read_as, source_of
from claimcheck.importers.table import Source
from claimcheck.io.reading import PathLike
from claimcheck.runs.ids import KEY_VARIABLE, fingerprint, hash_ids, read_key
from claimcheck.runs.model import Run

# Ids that were joined from several columns are looked for among this many.
_JOINED_COLUMNS = 6


def original_ids(paths: Iterable[PathLike], run: Run, key_file: PathLike | None) -> dict[str, str]:
    """The original of each hash. A text is an id if its hash is one of the run's, so no column need be named."""
    key = read_key(key_file) if run.ids.key else None
    if fingerprint(key) != run.ids.key:
        raise ClaimcheckError(
            f"the ids of '{run.name}' were made with {'another' if key else 'a'} key; "
            f"give that with --key-file or ${KEY_VARIABLE}"
        )
    if run.ids.by_position:
        positions = [str(at) for at in range(len(run.queries) + 1)]
        return dict(zip(hash_ids(positions, key, run.ids.length).astype(str).tolist(), positions, strict=True))
    wanted, found = set(run.queries.astype(str).tolist()), dict[str, str]()
    for path in expand_wildcards(paths):
        source, own = source_of(path, {}), dict[str, str]()
        for candidates in _candidates(source):
            distinct = list(set(candidates))
            hashes = hash_ids(distinct, key, run.ids.length).astype(str).tolist()
            own |= {one: text for one, text in zip(hashes, distinct, strict=True) if one in wanted}
            if len(own) == len(wanted):
                break
        if not own:
            raise ClaimcheckError(
                f"{source.name}: has no query id of '{run.name}'; give the file that it was made from"
            )
        found |= own
    return found


def _candidates(source: Source) -> Iterator[Sequence[str]]:
    """Texts that may be ids, the likeliest first."""
    with suppress(ClaimcheckError):  # judgments, rankings and fixtures are no tables
        table = read_as(source, format_of(source, {}))
        columns = {name: texts(cells) for name, cells in table.columns.items()}
        yield from [list(map("/".join, zip(*(columns[name] for name in table.ids), strict=True)))] if table.ids else []
        yield from columns.values()
        keys = [one for one in columns.values() if not any(re.fullmatch(r"-?\d*\.\d+", text) for text in one[:100])]
        for size in (2, 3):
            for parts in permutations(keys[:_JOINED_COLUMNS], size):
                yield list(map("/".join, zip(*parts, strict=True)))
    if not source.data.startswith(b"PK") and not source.is_parquet:
        yield re.findall(r"(?m)^\S+", source.text)
        yield re.findall(r"""[^\s,"'{}\[\]]+""", source.text)
