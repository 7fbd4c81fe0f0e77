"""A run in memory. Queries are sorted by id, every column lines up with them, and NaN is "no score"."""

import hashlib
import hmac
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from claimcheck.core.estimates import NOISE, Floats
from claimcheck.core.samples import MetricInfo
from claimcheck.core.units import find_metric, standard_unit, unit_in_name, usual_direction
from claimcheck.errors import ClaimcheckError, count_queries, listing, suggest
from claimcheck.io.files import PathLike, read_bytes

# Opaque query ids: the start of a SHA-256, or of an HMAC-SHA-256 under a secret key.

Ids = NDArray[np.bytes_]
ID_LENGTH = 12
KEY_VARIABLE = "CLAIMCHECK_KEY"


def first_repeat(items: Sequence[object]) -> tuple[int, int] | None:
    """The two places of the first item that comes again."""
    if len(set(items)) == len(items):
        return None
    seen: dict[object, int] = {}
    return next((seen[item], at) for at, item in enumerate(items) if seen.setdefault(item, at) != at)


def read_key(key_file: PathLike | None) -> bytes | None:
    """The secret from a file, or else from the environment. The same text gives the same key either way."""
    if key_file is None and KEY_VARIABLE not in os.environ:
        return None
    if key_file is None:
        key = os.environ[KEY_VARIABLE].encode("utf-8", "surrogateescape").strip()
    else:
        key = read_bytes(key_file).removeprefix(b"\xef\xbb\xbf").strip()
    if not key:
        # An unset secret in CI arrives as an empty variable. Going on would publish reversible ids.
        raise ClaimcheckError(
            f"{key_file or KEY_VARIABLE}: the key is empty; give a secret, or remove it for plain ids"
        )
    return key


def hash_ids(originals: Sequence[str], key: bytes | None = None, length: int = ID_LENGTH) -> Ids:
    sha256, width, starts = hashlib.sha256, (length + 1) // 2, bytearray()
    try:
        # In batches that stay in the processor's cache.
        for first in range(0, len(originals), 4096):
            texts = map(str.encode, originals[first : first + 4096])
            digests = (
                [hmac.digest(key, one, "sha256") for one in texts] if key else [sha256(one).digest() for one in texts]
            )
            starts += np.frombuffer(b"".join(digests), np.uint8).reshape(-1, 32)[:, :width].tobytes()
    except UnicodeEncodeError as error:
        raise ClaimcheckError(f"the id {error.object!a} is not valid Unicode; correct it") from None
    return np.frombuffer(starts.hex().encode(), f"S{2 * width}").astype(f"S{length}")


def fingerprint(key: bytes | None) -> str | None:
    """Tells two keys apart without revealing either."""
    return None if key is None else str(hash_ids(["claimcheck key fingerprint"], key)[0].decode())


def sort_order(ids: Ids) -> NDArray[np.intp]:
    """The order that sorts ids. Comparing their first eight characters as one integer is several times faster."""
    order = np.argsort(ids.astype("S8").view(">u8").astype(np.uint64))
    return order[np.argsort(ids[order], kind="stable")]


# A run in memory. Queries are sorted by id, every column lines up with them, and NaN is "no score".

CORE = "core"
Texts = NDArray[np.object_]


@frozen
class IdScheme:
    length: int = ID_LENGTH
    key: str | None = None
    by_position: bool = False


@frozen
class Measurement:
    """A recorded figure with no per-query data. Of `repeats`, `value` is the median."""

    value: float
    unit: str | None = None
    repeats: tuple[float, ...] = ()
    # The decimals that its source gave it to, if that rounded it.
    decimals: int | None = None


@frozen
class Rounded:
    """The decimals that a metric's scores were given to, and the mean that their source gave to as many."""

    decimals: int
    mean: float | None = None

    @property
    def half_step(self) -> float:
        return 0.5 * 10.0**-self.decimals


@frozen(eq=False)
class Row:
    scores: Mapping[str, Floats]
    means: Mapping[str, float | None] = field(factory=dict)
    # For each metric, an array with a line for each trial.
    trials: Mapping[str, Floats] = field(factory=dict)
    # Where this row differs from the run's conditions.
    conditions: Mapping[str, Any] = field(factory=dict)
    note: str | None = None
    rounded: Mapping[str, Rounded] = field(factory=dict)


@frozen(eq=False)
class Run:
    name: str
    queries: Ids
    rows: Mapping[str, Row]
    conditions: Mapping[str, Any] = field(factory=dict)
    metrics: Mapping[str, MetricInfo] = field(factory=dict)
    labels: Mapping[str, Texts] = field(factory=dict)
    ids: IdScheme = IdScheme()
    measurements: Mapping[str, Measurement] = field(factory=dict)
    sha256: str = ""
    file: str = ""

    @property
    def default_row(self) -> str | None:
        return CORE if CORE in self.rows else next(iter(self.rows)) if len(self.rows) == 1 else None

    def pick(self, row: str | None = None) -> "System":
        row = self.default_row if row is None else row
        if row is None:
            raise ClaimcheckError(
                f"run '{self.name}' has no row '{CORE}' but {listing(self.rows)}; name one, as {self.name}:ROW"
            )
        if row not in self.rows:
            raise ClaimcheckError(f"run '{self.name}' has no row '{row}'; {suggest(row, self.rows)}")
        return System(self, row)

    def info(self, metric: str) -> MetricInfo:
        """What the run declares of a metric, or else what its name says."""
        declared = self.metrics.get(find_metric(metric, self.metrics) or "", MetricInfo())
        return MetricInfo(
            declared.better or usual_direction(metric), standard_unit(declared.unit) or unit_in_name(metric)
        )


@frozen(cache_hash=True)
class System:
    """One row of one run: what a comparison has two of."""

    run: Run
    row: str

    @property
    def name(self) -> str:
        return self.run.name if self.row == self.run.default_row else f"{self.run.name}:{self.row}"

    @property
    def scores(self) -> Mapping[str, Floats]:
        return self.run.rows[self.row].scores

    @property
    def conditions(self) -> dict[str, Any]:
        return {**self.run.conditions, **self.run.rows[self.row].conditions}

    def metric(self, wanted: str) -> str:
        """This row's spelling of a metric."""
        found = find_metric(wanted, self.scores)
        if found is None and find_metric(wanted, self.run.measurements):
            raise ClaimcheckError(
                f"run '{self.name}' has '{wanted}' only as a recorded figure; claim it with 'measurement', not 'metric'"
            )
        if found is None:
            raise ClaimcheckError(f"run '{self.name}' has no metric '{wanted}'; {suggest(wanted, self.scores)}")
        return found

    def decides(self, deciding_rows: tuple[str, ...] | None = None) -> bool:
        """Only `core` decides, so that nobody tries ten variants and reports the one that won."""
        if deciding_rows is None:
            return self.row == CORE or CORE not in self.run.rows
        named = [row for row in self.run.rows if row in deciding_rows or f"{self.run.name}:{row}" in deciding_rows]
        return self.row in named if named else self.decides()


def mean_of_scored(column: Floats) -> float | None:
    scored = column[~np.isnan(column)]
    return float(scored.mean()) if len(scored) else None


def mean_of_trials(trials: Floats) -> Floats:
    counts = (~np.isnan(trials)).sum(axis=0)
    return np.where(counts > 0, np.nansum(trials, axis=0) / np.maximum(counts, 1), np.nan)


def spread(column: NDArray[Any], positions: NDArray[np.intp] | None, size: int) -> NDArray[Any]:
    """A column moved to `positions` among `size` queries, with no value elsewhere. None leaves it in place."""
    if positions is None:
        return column
    wide = np.full((*column.shape[:-1], size), None if column.dtype == object else np.nan, column.dtype)
    wide[..., positions] = column
    return wide


def unite(first: Ids, second: Ids) -> tuple[Ids, NDArray[np.intp] | None, NDArray[np.intp] | None]:
    """All ids of two sorted lists, and each list's positions among them (None where the lists are equal)."""
    if first.tobytes() == second.tobytes():
        return first, None, None
    both = np.sort(np.concatenate([first, second]), kind="stable")
    every = both[np.concatenate([[True], both[1:] != both[:-1]])]
    return every, np.searchsorted(every, first), np.searchsorted(every, second)


# Figures that a run stores beside its scores. No result uses them; one that is off shows an edit.

_FOUR_DECIMALS = 0.5e-4


@frozen
class StaleFigure:
    stored: float | None
    computed: float | None
    detail: str


def stale_figures(run: Run) -> list[StaleFigure]:
    found = []
    for name, row in run.rows.items():
        for metric, stored in row.means.items():
            column = row.scores.get(find_metric(metric, row.scores) or "")
            computed = None if column is None else mean_of_scored(column)
            if stored is None or computed is None:
                differs = stored != computed
            else:
                differs = abs(stored - computed) > _FOUR_DECIMALS + NOISE * max(1, abs(computed))
            if differs:
                shown = ["none" if mean is None else f"{mean:.4f}" for mean in (stored, computed)]
                detail = f"row '{name}' stores the mean {shown[0]} for {metric}, but its scores give {shown[1]}"
                found.append(StaleFigure(stored, computed, detail))
        for metric, trials in row.trials.items():
            agree = np.isclose(mean_of_trials(trials), row.scores[metric], NOISE, _FOUR_DECIMALS, equal_nan=True)
            if not agree.all():
                queries = count_queries(int((~agree).sum()))
                found.append(
                    StaleFigure(None, None, f"row '{name}': {metric} is not the mean of its trials for {queries}")
                )
    return found
