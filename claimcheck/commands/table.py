"""`table`: the leaderboard of some runs, printed or put into a post with its claims."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from attrs import evolve, field, frozen

from claimcheck.claims.editing import editing
from claimcheck.claims.named_runs import open_runs
from claimcheck.core.rows import Record, Result, as_list, as_record
from claimcheck.core.samples import Reading, as_where
from claimcheck.errors import ClaimcheckError, count, listing
from claimcheck.importers.formats import expand_wildcards
from claimcheck.io.files import PathLike
from claimcheck.leaderboard.layout import Latex, Markdown, Sheet, lay_out
from claimcheck.leaderboard.ranking import Question, Standing, Standings
from claimcheck.leaderboard.writing import Written, write_into
from claimcheck.runs.catalog import Catalog, is_path, split_reference
from claimcheck.runs.run import System

_MOST_DIGITS = 12


@frozen(repr=False)
class Leaderboard(Result):
    """The result of `table`. `standings` are in the table's order: by group, then by system, then by metric."""

    metrics: tuple[str, ...]
    against: str | None
    by: str | None
    level: float
    settings: tuple[str, ...]
    standings: tuple[Standing, ...]
    written: Written | None
    notes: tuple[str, ...]
    _sheet: Sheet = field(eq=False, alias="sheet")

    @property
    def sheet(self) -> Sheet:
        return self._sheet

    def records(self) -> list[Record]:
        """A row for each standing."""
        return [as_record(one) for one in self.standings]

    def markdown(self) -> str:
        return "\n".join(Markdown().lines(self._sheet)) + "\n"

    def latex(self) -> str:
        return "\n".join(Latex().lines(self._sheet)) + "\n"

    def _gist(self) -> Iterable[str]:
        systems = list(dict.fromkeys(one.system for one in self.standings))
        return [f"{count(len(systems), 'system')} by {listing(self.metrics, 3)}: {listing(systems, 3)}"]


def table(
    *systems: PathLike | Sequence[PathLike],
    metrics: Sequence[str] = (),
    against: PathLike | None = None,
    by: str | None = None,
    digits: int | None = None,
    into: PathLike | None = None,
    name: str | None = None,
    claims: PathLike = "claims.json",
    row: str | None = None,
    where: Mapping[str, Any] | None = None,
    method: str = "normal",
    level: float = 0.95,
    cluster: str | None = None,
    summary: str = "mean",
    percentile: str = "linear",
    missing: str = "skip",
    over: str = "queries",
    resamples: int = 10_000,
    average: str | None = None,
    reduce: str = "mean",
    runs: PathLike | None = None,
    root: PathLike | None = None,
) -> Leaderboard:
    """Rank runs by their first metric, and say which cannot be told apart from the best (Holm).

    A system is a run, `NAME:ROW`, or a pattern with `*` or `?`; with none, all runs are ranked. `into` puts the table
    into a post and writes its claims, or renews both.

    Example:
        claimcheck.table("bm25*", "hybrid", metrics=["ndcg@10"], against="bm25", into="post.md").records()
    """
    if digits is not None and not 0 <= digits <= _MOST_DIGITS:
        raise ClaimcheckError(f"--digits {digits} is no number of decimals; give from 0 to {_MOST_DIGITS}")
    reading = Reading(
        as_where(where), missing, False, summary, percentile, over, method, level, cluster, "diff", resamples
    )
    reading = evolve(reading, average=average, reduce=reduce, same_judgments=False)
    given = [os.fspath(one) for some in systems for one in ([some] if isinstance(some, str | os.PathLike) else some)]
    opened = nullcontext() if into is None else editing(claims, {"runs": runs, "root": root}, True, create=True)
    with opened as file:
        catalog = file.project.catalog if file else open_runs(runs)
        baseline = None if against is None else catalog.system(os.fspath(against), row)
        named = _named([*_chosen(catalog, given or ["*"], row), *filter(None, [baseline])])
        baseline_name = next((label for label, one in named.items() if one == baseline), None)
        deciding = file.project.claims.deciding_rows if file else None
        ranking = Standings(Question(named, as_list(metrics), baseline_name, by, reading, deciding))
        notes = list(ranking.notes)
        written = write_into(file, into, ranking, digits, name, notes) if file and into is not None else None
    notes += [f"verify will need --runs {runs} too"] if written and runs is not None else []
    standings = [
        contest.standings[system]
        for group in ranking.groups
        for system in ranking.order(group)
        for contest in ranking.in_group(group)
        if system in contest.standings
    ]
    return Leaderboard(
        metrics=tuple(ranking.metrics),
        against=baseline_name,
        by=by,
        level=level,
        settings=tuple(ranking.question.settings),
        standings=tuple(standings),
        written=written,
        notes=tuple(dict.fromkeys(notes)),
        sheet=lay_out(ranking, digits, name=name),
    )


def _fitting(pattern: str, names: Iterable[str]) -> list[str]:
    wanted = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
    return [name for name in names if re.fullmatch(wanted, name, re.DOTALL)]


def _chosen(catalog: Catalog, references: Sequence[str], row: str | None) -> Iterator[System]:
    for reference in references:
        name, own_row = split_reference(reference)
        if is_path(name):
            names = [os.fspath(one) for one in expand_wildcards([name])]
        elif not re.search(r"[*?]", name):
            names = [name]
        elif not (names := _fitting(name, catalog.names())):
            remedy = f"it has {listing(catalog.names())}" if catalog.names() else "make one with 'claimcheck import'"
            raise ClaimcheckError(f"no run in {catalog.place} fits '{name}'; {remedy}")
        for run in map(catalog.run, names):
            wanted = own_row or row or run.default_row or "*"
            yield from map(run.pick, [wanted] if wanted in run.rows else _fitting(wanted, run.rows) or [wanted])


def _named(systems: Sequence[System]) -> dict[str, System]:
    """Each system once. Files of one name in several folders go by their paths."""
    distinct = list({(one.name, one.run.sha256): one for one in systems}.values())
    uses = Counter(one.name for one in distinct)
    return {
        one.name if uses[one.name] == 1 else one.run.file + one.name.removeprefix(one.run.name): one for one in distinct
    }
