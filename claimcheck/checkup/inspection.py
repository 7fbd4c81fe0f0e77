"""What doctor's checks look at, and what they return."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from claimcheck.claims.claim import Claim
from claimcheck.claims.project import Project
from claimcheck.claims.verification import Examination
from claimcheck.core.figures import Figures
from claimcheck.errors import ClaimcheckError
from claimcheck.runs.run import Run, System


class Weakness(NamedTuple):
    detail: str
    remedy: str


class Inspection:
    def __init__(self, project: Project, examination: Examination | None, unreadable: str | None = None) -> None:
        self.project, self.examination, self.unreadable = project, examination, unreadable

    @cached_property
    def run_names(self) -> list[str]:
        with suppress(ClaimcheckError):
            named = [name for name in self.project.used_runs() if not name.startswith("@")]
            return list(dict.fromkeys([*self.project.catalog.names(), *named]))
        return []

    @cached_property
    def runs(self) -> list[Run]:
        return self._opened(self.run_names)

    @cached_property
    def used_runs(self) -> list[Run]:
        return self._opened(self.project.used_runs())

    def saved(self, runs: list[Run]) -> list[Run]:
        """Those that have a file. The others are made from files that a reader has in full."""
        return [run for run in runs if run.file.lower().endswith(".json")]

    def _opened(self, names: list[str]) -> list[Run]:
        runs = []
        for name in names:
            with suppress(ClaimcheckError):
                runs.append(self.project.catalog.run(name))
        return list(dict.fromkeys(runs))

    @cached_property
    def claims(self) -> list[tuple[Claim, list[System]]]:
        """The claims, terms and rivals whose runs can be read, each with its rows."""
        found = []
        for claim in (one for whole in self.project.claims.good for one in whole.selections):
            with suppress(ClaimcheckError):
                found.append((claim, self.project.systems(claim)))
        return found

    @cached_property
    def pairs(self) -> list[tuple[System, System]]:
        return list(
            dict.fromkeys(
                (systems[0], systems[1])
                for _, systems in self.claims
                if len(systems) == 2 and all(one.scores for one in systems)
            )
        )

    def figures(self) -> Iterator[tuple[Claim, Figures]]:
        for claim, _ in self.claims:
            with suppress(ClaimcheckError):
                if not (figures := self.project.figures(claim)).sample.recorded:
                    yield claim, figures
