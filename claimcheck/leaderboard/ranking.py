"""Systems to their standings: each one's figure and rank, and its paired tests against the best and the baseline."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import define, evolve, field, frozen

from claimcheck.core.estimates import holm
from claimcheck.core.figures import Figures
from claimcheck.core.formulas import rank_of
from claimcheck.core.samples import Reading
from claimcheck.core.units import conversion, find_metric, metric_key
from claimcheck.core.verdicts import fragility, range_warning, scored_trials, verdict_of
from claimcheck.errors import ClaimcheckError, count_queries, listing, suggest
from claimcheck.runs.run import System, stale_figures
from claimcheck.runs.sampling import Queries, other_scoring, take_measurement, take_sample

# What a leaderboard is asked, and what it holds.

BEST, BASELINE, UNDECIDING = "best", "baseline", "does not decide"


@frozen
class Standing:
    """One system on one metric in one group. `gap` is it less the best, `diff` it less the baseline. p is Holm's."""

    system: str
    group: str | None
    metric: str
    value: float
    rank: int | None = None
    n: int | None = None
    low: float | None = None
    high: float | None = None
    gap: float | None = None
    gap_low: float | None = None
    gap_high: float | None = None
    p_best: float | None = None
    vs_best: str | None = None
    diff: float | None = None
    diff_low: float | None = None
    diff_high: float | None = None
    p: float | None = None
    verdict: str | None = None
    missing: int = 0
    unit: str | None = None
    better: str | None = None
    basis: str = "recomputed"


@define
class Contest:
    """One metric in one group: the standings by system, the best first."""

    metric: str
    group: str | None
    is_recorded: bool
    standings: dict[str, Standing] = field(factory=dict)
    better: str | None = None
    # False where only some of the runs say which way is better, so that a claim must say it for the others.
    is_direction_shared: bool = True
    # Whether a query or a trial is left out anywhere, which a claim must then say.
    has_gaps: bool = False
    # The systems whose rank the rounding of the scores leaves open.
    open_ranks: frozenset[str] = frozenset()
    # For a recorded figure, the decimals that each system's file gave.
    decimals: dict[str, int] = field(factory=dict)

    @property
    def top(self) -> Standing:
        return next(iter(self.standings.values()))


@frozen
class Question:
    """What is ranked, and how."""

    systems: Mapping[str, System]
    metrics: Sequence[str]
    against: str | None
    by: str | None
    reading: Reading
    deciding_rows: tuple[str, ...] | None = None

    @property
    def settings(self) -> list[str]:
        return self.reading.departures(missing="skip", same_judgments=self.reading.same_judgments)

    @property
    def subject(self) -> str:
        """What makes it the same table again, whichever systems, digits and test it has."""
        reading = self.reading
        chosen = Reading(reading.where, summary=reading.summary, average=reading.average, reduce=reading.reduce)
        metrics = ", ".join(map(metric_key, self.metrics)) or "all metrics"
        parts = [metrics, self.by and f"by {self.by}", self.against and f"against {self.against}", *chosen.departures()]
        return " ".join(filter(None, parts))

    @property
    def own_reading(self) -> Reading:
        """For one system's interval, which a method that gives only p leaves to the default."""
        return evolve(self.reading, method="normal") if self.reading.gives_only_p else self.reading

    @property
    def test_reading(self) -> Reading:
        return evolve(self.reading, method="normal") if self.reading.method == "wilson" else self.reading

    @property
    def change_reading(self) -> Reading:
        return self.own_reading if self.reading.gives_only_p else self.test_reading


# Systems to their standings: each one's figure and rank, and its paired tests against the best and the baseline.


@frozen
class _Keys:
    """The fields of a standing that one kind of comparison fills, and the word for its reference."""

    change: tuple[str, str, str]
    p: str
    verdict: str
    itself: str


_OF_BEST = _Keys(("gap", "gap_low", "gap_high"), "p_best", "vs_best", BEST)
_OF_BASELINE = _Keys(("diff", "diff_low", "diff_high"), "p", "verdict", BASELINE)


@frozen(eq=False)
class _Test:
    contest: Contest
    system: str
    figures: Figures


class Standings:
    def __init__(self, question: Question) -> None:
        self.question, self.notes = question, list[str]()
        self.metrics = self._metrics()
        self.groups = self._groups()
        self.contests: list[Contest] = []
        for metric, is_recorded in self.metrics.items():
            self._rank(metric, is_recorded)
        if not self.contests:
            raise ClaimcheckError(*(self.notes[:3] or ["these runs have no scores to rank; see 'claimcheck show'"]))
        self.metrics = {one.metric: one.is_recorded for one in self.contests}
        self._note_the_runs()

    def in_group(self, group: str | None) -> list[Contest]:
        return [one for one in self.contests if one.group == group]

    def order(self, group: str | None) -> list[str]:
        """By the first metric; those that lack it follow, by the next."""
        return list(dict.fromkeys(name for one in self.in_group(group) for name in one.standings))

    def _metrics(self) -> dict[str, bool]:
        """Each metric as the runs spell it, with whether it is only recorded."""
        question, known = self.question, dict[str, bool]()
        systems = list(question.systems.values())
        for is_recorded in (False, True):
            for name in (name for one in systems for name in _figures_of(one, is_recorded)):
                known.setdefault(find_metric(name, known) or name, is_recorded)
        chosen = {}
        for wanted in question.metrics:
            if (found := find_metric(wanted, known)) is None:
                raise ClaimcheckError(f"none of these runs has the metric '{wanted}'; {suggest(wanted, known)}")
            if known[found] and (question.by or question.reading.where):
                raise ClaimcheckError(f"'{found}' is only recorded, and has no queries; leave out --by and --where")
            chosen[found] = known[found]
        if chosen:
            return chosen
        selects = question.by or question.reading.where
        names = [name for name in known if not (known[name] and (selects or name.endswith("±")))]
        if not names and selects:
            raise ClaimcheckError("these runs have only recorded figures, and no queries; leave out --by and --where")

        def is_poor_to_sort_by(name: str) -> tuple[bool, bool]:
            is_shared = all(find_metric(name, _figures_of(one, known[name])) for one in systems)
            return not is_shared, not any(one.run.info(name).better for one in systems)

        return {name: known[name] for name in sorted(names, key=is_poor_to_sort_by)}

    def _groups(self) -> list[str | None]:
        if not (by := self.question.by):
            return [None]
        found: set[str] = set()
        for name, system in self.question.systems.items():
            if system.scores:
                queries = Queries([system])
                values = queries.label(by)[queries.select(self.question.reading.where)].tolist()
                found |= set(values) - {None}
                if None in values:
                    self.notes.append(f"in no group: {count_queries(values.count(None))} of {name}, without '{by}'")
        if not found:
            raise ClaimcheckError(f"no selected query has a '{by}'; check --by")
        return [*sorted(found)]

    def reading_in(self, reading: Reading, contest: Contest) -> Reading:
        if contest.is_recorded:
            return Reading()
        if contest.group is None or (by := self.question.by) is None:
            return reading
        return evolve(reading, where=tuple(sorted((dict(reading.where) | {by: (contest.group,)}).items())))

    def _figures(self, contest: Contest, names: Sequence[str], reading: Reading) -> Figures:
        reading, take = self.reading_in(reading, contest), take_measurement if contest.is_recorded else take_sample
        reading = evolve(reading, better=contest.better)
        sample = take([self.question.systems[name] for name in names], contest.metric, reading)
        contest.has_gaps |= bool(sample.lacking or sample.lacking_trials)
        return Figures(sample, reading)

    def _rank(self, metric: str, is_recorded: bool) -> None:
        systems, against = self.question.systems, self.question.against
        having = [name for name, one in systems.items() if find_metric(metric, _figures_of(one, is_recorded))]
        if lacking := [name for name in systems if name not in having]:
            what = "figure" if is_recorded else "per-query scores"
            self.notes.append(f"no {what} for {metric}, and so not ranked by it: {listing(lacking)}")
        with_best, with_baseline = list[_Test](), list[_Test]()
        for group in self.groups:
            contest = Contest(metric, group, is_recorded)
            self._fill(contest, having)
            if contest.standings:
                self.contests.append(contest)
                with_best += self._compare(contest, contest.top.system, _OF_BEST)
                with_baseline += self._compare(contest, against, _OF_BASELINE) if against in contest.standings else []
        self._conclude(with_best, _OF_BEST)
        self._conclude(with_baseline, _OF_BASELINE)

    def _fill(self, contest: Contest, names: Sequence[str]) -> None:
        figures, failures = {}, []
        for name in names:
            try:
                figures[name] = self._figures(contest, [name], self.question.own_reading)
            except ClaimcheckError as error:
                failures.append(error)
                self.notes.append(f"{name} is not ranked by {self._title(contest)}: {error}")
        if not figures:
            if self.question.metrics and contest.group is None:
                raise failures[0]
            return
        contest.better = better = _direction(contest.metric, figures)
        contest.is_direction_shared = all(one.sample.better == better for one in figures.values())
        unit = next(iter(figures.values())).sample.unit
        found = [self._standing(contest, name, one, unit, better) for name, one in figures.items()]
        sign, noise = -1 if better == "lower" else 1, max(one.noise for one in figures.values())
        ranks = {one: 1 + sum(sign * (other.value - one.value) > 2 * noise for other in found) for one in found}
        for one in sorted(found, key=ranks.__getitem__):
            contest.standings[one.system] = evolve(one, rank=ranks[one] if better else None)
        contest.open_ranks = frozenset(_open_ranks(figures))
        if better is None:
            self.notes.append(
                f"it is not known which way is better for {contest.metric}, so it has no ranks and no best; "
                "import again with --higher or --lower"
            )
        if len({one.n for one in found}) > 1:
            self.notes.append(f"{self._title(contest)} is over different queries for each system; see n")

    def _standing(
        self, contest: Contest, name: str, figures: Figures, unit: str | None, better: str | None
    ) -> Standing:
        sample = figures.sample
        factor = conversion(sample.unit, unit)
        if factor is None or (factor != 1 and None in (sample.unit, unit)):
            raise ClaimcheckError(
                f"the runs hold '{contest.metric}' in {unit or 'no unit'} and {sample.unit or 'no unit'} ({name}); "
                f"give them one unit, with 'claimcheck import --unit {contest.metric}=UNIT'"
            )
        plain = Standing(name, contest.group, contest.metric, figures.centre * factor, unit=unit, better=better)
        if contest.is_recorded:
            recorded = self.question.systems[name].run.measurements
            decimals = recorded[find_metric(contest.metric, recorded) or ""].decimals
            contest.decimals |= {name: decimals} if decimals is not None and factor == 1 else {}
            return evolve(plain, basis="recorded")
        lacking = f"{count_queries(sample.lacking)} with no score" if sample.lacking else None
        remarks = (lacking, scored_trials(sample), range_warning(figures))
        self.notes += (f"{name}, {self._title(contest)}: {one}" for one in remarks if one)
        low, high = (_scaled(figures.get(key), factor) for key in ("low", "high"))
        return evolve(plain, n=figures.n, low=low, high=high, missing=sample.lacking)

    def _compare(self, contest: Contest, reference: str, keys: _Keys) -> list[_Test]:
        """Enters each system's change from the reference, and returns the tests that are yet to be corrected."""
        question, tests = self.question, []
        for name, own in contest.standings.items():
            if name == reference:
                word = keys.itself if own.better or keys is _OF_BASELINE else None
                contest.standings[name] = _with(own, {keys.verdict: word})
                continue
            try:
                change = tested = self._figures(contest, [reference, name], question.change_reading)
                if question.test_reading != question.change_reading:
                    tested = self._figures(contest, [reference, name], question.test_reading)
            except ClaimcheckError as error:
                self.notes.append(f"{name} is not compared with {reference} on {self._title(contest)}: {error}")
                continue
            factor = conversion(change.sample.unit, own.unit) or 1
            ends = [_scaled(change.get(key), factor) for key in ("diff", "low", "high")]
            entered: dict[str, object] = dict(zip(keys.change, ends, strict=True))
            if not contest.is_recorded and change.n != own.n:
                self.notes.append(
                    f"{name} and {reference} are paired on {count_queries(change.n)} for {self._title(contest)}"
                )
            if contest.is_recorded or not own.better:
                entered |= {keys.verdict: BEST} if keys is _OF_BEST and own.rank == 1 else {}
            elif not all(question.systems[one].decides(question.deciding_rows) for one in (reference, name)):
                entered[keys.verdict] = UNDECIDING
                self.notes.append("in a run that has a row named core, only that row may carry a verdict")
            elif tested.get("p") is not None:
                tests.append(_Test(contest, name, tested))
            elif question.reading.summary != "mean":
                self.notes.append(
                    f"the {question.reading.summary} has intervals and tests only with --method bootstrap"
                )
            contest.standings[name] = _with(own, entered)
        return tests

    def _conclude(self, family: list[_Test], keys: _Keys) -> None:
        for test, p in holm({one: one.figures.p for one in family}).items():
            verdict, standings = verdict_of(test.figures, p), test.contest.standings
            standings[test.system] = _with(standings[test.system], {keys.p: p, keys.verdict: verdict})
            if verdict in ("better", "worse") and (doubt := fragility(test.figures)):
                self.notes.append(f"{test.system} against the {keys.itself}, {self._title(test.contest)}: {doubt}")

    def _title(self, contest: Contest) -> str:
        return contest.metric + ("" if contest.group is None else f" for {self.question.by}={contest.group}")

    def _note_the_runs(self) -> None:
        first, *others = systems = list(self.question.systems.values())
        runs = dict.fromkeys(one.run for one in systems)
        self.notes += [f"{run.file}: {one.detail}" for run in runs for one in stale_figures(run)]
        if unlike := [one.name for one in others if other_scoring(first, one)]:
            self.notes.append(f"scored against other judgments than {first.name}: {listing(unlike)}")
        if others and first.run.ids.by_position:
            self.notes.append("ids are by position: the pairs are right only if the files had the queries in one order")


def _with(standing: Standing, changes: Mapping[str, object]) -> Standing:
    return evolve(standing, **changes)  # type: ignore[arg-type]


def _figures_of(system: System, is_recorded: bool) -> Mapping[str, object]:
    return system.run.measurements if is_recorded else system.scores


def _scaled(value: float | None, factor: float) -> float | None:
    return None if value is None else value * factor


def _open_ranks(figures: Mapping[str, Figures]) -> Iterator[str]:
    values = {name: one.quantity("value") for name, one in figures.items()}
    for name, own in values.items():
        try:
            rank_of(own, values, 1)
        except ClaimcheckError:
            yield name


def _direction(metric: str, figures: Mapping[str, Figures]) -> str | None:
    said = {one.sample.better: name for name, one in figures.items() if one.sample.better}
    if len(said) > 1:
        raise ClaimcheckError(
            f"higher '{metric}' is better in '{said['higher']}', and lower in '{said['lower']}'; "
            "import one again with --higher or --lower, and --force"
        )
    return next(iter(said), None)
