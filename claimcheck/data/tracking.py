"""Runs that follow their files: made afresh from a `data` entry, and held against the saved ones of their names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import evolve

from claimcheck.data.entries import DataEntry
from claimcheck.errors import Absent, ClaimcheckError, count, listing, suggest
from claimcheck.io.folders import Folder
from claimcheck.runs.catalog import Catalog, is_path
from claimcheck.runs.file import format_run, run_sha256
from claimcheck.runs.run import Run, fingerprint, read_key
from claimcheck.runs.saving import Batch, SaveOptions, build_run

if TYPE_CHECKING:
    from claimcheck.importers.importing import Read


def save_options(entry: DataEntry) -> Any:
    return {key: value for key, value in (entry.importing or {}).items() if key in SaveOptions.__annotations__}


class Tracked:
    """An entry that has `import`."""

    def __init__(self, entry: DataEntry, read: Callable[[], Read], saved: Catalog) -> None:
        self.entry, self._read, self._saved = entry, read, saved
        self._runs: dict[str, tuple[Run, str | None]] = {}

    @cached_property
    def _outcome(self) -> Read | ClaimcheckError:
        try:
            return self._read()
        except ClaimcheckError as error:
            return error

    def read(self) -> Read:
        if isinstance(self._outcome, ClaimcheckError):
            raise self._outcome
        return self._outcome

    @property
    def absence(self) -> Absent | None:
        return self._outcome if isinstance(self._outcome, Absent) else None

    def batches(self) -> dict[str, Batch]:
        """By the names of their runs. Where the files are absent there are none."""
        return {} if self.absence else {batch.name: batch for batch in self.read().batches}

    def may_make(self, name: str) -> bool:
        """Told without reading its files. A summary file may name several systems unasked."""
        return name == self.entry.name or name.startswith(f"{self.entry.name}-")

    def saved(self, name: str) -> Run | None:
        try:
            return self._saved.run(name) if name in self._saved.names() else None
        except Absent:  # a folder on the web cannot be listed
            return None

    def run(self, name: str) -> tuple[Run, str | None]:
        """The run as the files give it, and how the saved one differs. One that does not is itself the run."""
        if name not in self._runs:
            saved, key, options = self.saved(name), read_key(None), save_options(self.entry)
            if saved:
                key = key if fingerprint(key) == saved.ids.key else None
                options |= {"id_length": saved.ids.length}
            fresh = build_run(self.batches()[name], options, key)
            difference = difference_between(saved, fresh) if saved else None
            if not saved or difference:
                saved = evolve(fresh, sha256=run_sha256(format_run(fresh)), file=f"the table '{self.entry.name}'")
            elif saved.ids != fresh.ids:  # the same scores may now belong to other queries
                saved = evolve(saved, queries=fresh.queries, rows=fresh.rows, labels=fresh.labels, ids=fresh.ids)
            self._runs[name] = saved, difference
        return self._runs[name]

    def left_over(self) -> list[str]:
        """The saved runs that the files gave once, beside runs that they still give."""
        batches = self.batches()
        origins = [_origin(one) for one in map(self.saved, batches) if one and any(_origin(one))]
        others = (name for name in self._saved.names() if self.may_make(name) and name not in batches)
        return [name for name in others if (run := self.saved(name)) and _origin(run) in origins]

    def has_lost(self, name: str) -> bool:
        """Whether a saved run that the files do not give may have come from them. Others are only named alike."""
        is_untried = self.entry.name not in self.batches() and not any(map(self.saved, self.batches()))
        return is_untried or name in self.left_over()


def _origin(run: Run) -> tuple[Any, ...]:
    return run.conditions.get("source"), run.conditions.get("summary")


class TrackedCatalog(Catalog):
    """The saved runs, and in their place or beside them those that entries make."""

    def __init__(self, saved: Catalog, tracked: Sequence[Tracked]) -> None:
        super().__init__(Folder(), "")
        self.saved, self.tracked = saved, tracked

    @property
    def place(self) -> str:
        return self.saved.place

    def names(self) -> list[str]:
        names = set(self.saved.names())
        for entry in self.tracked:
            try:
                names |= entry.batches().keys()
            except ClaimcheckError:  # asking for the run says why
                names |= set() if any(map(entry.may_make, names)) else {entry.entry.name}
        return sorted(names)

    def _candidates(self, name: str) -> list[Tracked]:
        """The entries that may make a run, that with the longest name first."""
        return sorted((one for one in self.tracked if one.may_make(name)), key=lambda one: -len(one.entry.name))

    def maker(self, name: str) -> Tracked | None:
        """The entry whose files give the run, or would if they were here."""
        return next((one for one in self._candidates(name) if one.absence or name in one.batches()), None)

    def _find(self, name: str) -> Run:
        if name.startswith("@"):
            return super()._find(name)
        maker = None if is_path(name) else self.maker(name)
        if maker and not maker.absence:
            return maker.run(name)[0]
        if maker and maker.absence and not maker.saved(name):
            raise maker.absence
        if not is_path(name) and name not in self.saved.names():
            raise ClaimcheckError(f"no run '{name}' in {self.place} or under 'data'; {suggest(name, self.names())}")
        return self.saved.run(name)

    def stale(self, used: Sequence[str]) -> Iterator[tuple[str, str | ClaimcheckError]]:
        """Each saved run that its files no longer give, with what differs or with why that is not known."""
        for name in filter(self._candidates, self.saved.names()):
            try:
                maker, nearest = self.maker(name), self._candidates(name)[0]
                if not (saved := nearest.saved(name)):
                    continue
                if maker and not maker.absence and (difference := maker.run(name)[1]):
                    yield name, f"{saved.file} is not what the files of '{maker.entry.name}' now give: {difference}"
                elif not maker and (nearest.has_lost(name) if name in used else name in nearest.left_over()):
                    yield (
                        name,
                        f"the files of '{nearest.entry.name}' do not give {saved.file}; remove or rename it",
                    )
            except ClaimcheckError as error:
                yield name, error

    def warnings(self, used: Sequence[str]) -> Iterator[str]:
        """For runs that are used without their files."""
        unseen: dict[Tracked, list[str]] = {}
        for name in filter(self._candidates, used):
            with suppress(ClaimcheckError):
                maker, nearest = self.maker(name), self._candidates(name)[0]
                if maker and maker.absence and maker.saved(name):
                    unseen.setdefault(maker, []).append(name)
                elif not maker and nearest.saved(name) and not nearest.has_lost(name):
                    yield f"the files of '{nearest.entry.name}' do not give the run '{name}', so it is taken as saved"
        for maker, names in unseen.items():
            yield f"the files of '{maker.entry.name}' are not here, so the saved runs serve: {listing(names)}"


def difference_between(saved: Run, fresh: Run) -> str | None:
    """Runs whose ids were made with different keys are compared by their scores alone."""
    if len(saved.queries) != len(fresh.queries):
        return f"it has {count(len(saved.queries), 'query', 'queries')}, and they have {len(fresh.queries):,}"
    is_paired = saved.ids.key == fresh.ids.key
    if is_paired and saved.queries.tobytes() != fresh.queries.tobytes():
        return "they have other queries"
    before, now = _columns(saved), _columns(fresh)
    if alone := sorted(before.keys() ^ now.keys()):
        return f"only {'it has' if alone[0] in before else 'they have'} {alone[0]}"
    for name in sorted(now):
        first, second = (one[name] if is_paired else np.sort(one[name]) for one in (before, now))
        if first.shape != second.shape or not np.allclose(first, second, 1e-12, 0, equal_nan=True):
            return f"{name} has changed"
    for name in saved.labels.keys() | fresh.labels.keys():
        first, second = (one.labels.get(name, np.array([])).tolist() for one in (saved, fresh))
        if first != second if is_paired else _group_sizes(first) != _group_sizes(second):
            return f"the label '{name}' has changed"
    names = {*saved.metrics, *fresh.metrics}
    changed = sorted(name for name in names if saved.info(name) != fresh.info(name))
    return f"'{changed[0]}' has another unit or direction" if changed else None


def _columns(run: Run) -> dict[str, Any]:
    """All that a run holds of numbers, by what a message calls it."""
    columns = {f"the figure '{name}'": np.array([one.value]) for name, one in run.measurements.items()}
    for name, row in run.rows.items():
        where = f" in row '{name}'" if name != "core" else ""
        columns |= {f"'{metric}'{where}": row.trials.get(metric, scores) for metric, scores in row.scores.items()}
    return columns


def _group_sizes(values: list[str | None]) -> list[int]:
    return sorted(Counter(values).values())
