"""Runs to a sample: selected by label, paired by id, and with every query that is left out counted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from claimcheck.core.estimates import Codes, Floats, group_means, homes_of, pass_at, rounding_slack
from claimcheck.core.rounding import INSIDE
from claimcheck.core.samples import Reading, Sample, Where
from claimcheck.core.units import PERCENT, conversion, find_metric, standard_unit, usual_direction
from claimcheck.errors import ClaimcheckError, count_queries, suggest
from claimcheck.runs.run import Ids, System, Texts, mean_of_scored, spread, unite

Chosen = NDArray[np.bool_]


def other_scoring(a: System, b: System) -> str | None:
    """The condition, if any, that shows two rows were scored against different judgments."""
    first, second = a.conditions, b.conditions
    keys = (key for key in ("judgments", "minGrade") if key in first and key in second)
    return next((key for key in keys if str(first[key]) != str(second[key])), None)


def check_ids_pair(a: System, b: System) -> None:
    first, second, both = a.run.ids, b.run.ids, f"'{a.name}' and '{b.name}'"
    if first.key != second.key:
        keys = " and ".join(key or "none" for key in (first.key, second.key))
        raise ClaimcheckError(f"{both} do not pair: their ids were made with different keys ({keys}); use one key")
    if first.length != second.length:
        raise ClaimcheckError(f"{both} do not pair: their ids differ in length; use one --id-length")
    if first.by_position != second.by_position:
        raise ClaimcheckError(f"{both} do not pair: only one has ids by position; import both the same way")


class Queries:
    """All queries of one or two systems, and their columns lined up with those."""

    def __init__(self, systems: Sequence[System]) -> None:
        self._systems = systems
        self.ids = systems[0].run.queries
        self._positions: Sequence[NDArray[np.intp] | None] = [None]
        if len(systems) == 2:
            a, b = systems
            check_ids_pair(a, b)
            self.ids, *self._positions = unite(a.run.queries, b.run.queries)
            if len(self.ids) == len(a.run.queries) + len(b.run.queries):
                raise ClaimcheckError(
                    f"'{a.name}' and '{b.name}' share no query; make both from the same ids ('007' is not '7')"
                )

    def lined_up(self, side: int, column: NDArray[Any]) -> NDArray[Any]:
        return spread(column, self._positions[side], len(self.ids))

    def label(self, name: str) -> Texts:
        having = [(side, one.run.labels[name]) for side, one in enumerate(self._systems) if name in one.run.labels]
        if not having:
            known = [label for system in self._systems for label in system.run.labels]
            remedy = suggest(name, known) if known else "add it with 'claimcheck import --label'"
            raise ClaimcheckError(f"run '{self._systems[-1].name}' has no label '{name}'; {remedy}")
        first, second = self.lined_up(*having[0]), self.lined_up(*having[-1])
        if first is second:
            return first
        has_first, has_second = (np.not_equal(values, np.array(None)) for values in (first, second))
        if differing := int((has_first & has_second & (first != second)).sum()):
            names = "' and '".join(system.name for system in self._systems)
            raise ClaimcheckError(
                f"'{names}' give {count_queries(differing)} another '{name}'; import it again for both"
            )
        return np.where(has_first, first, second)

    def select(self, where: Where) -> NDArray[np.bool_]:
        chosen = np.ones(len(self.ids), dtype=bool)
        for name, wanted in where:
            values, any_of = self.label(name), np.zeros_like(chosen)
            for value in wanted:
                if not (found := values == value).any():
                    known = sorted(set(values.tolist()) - {None})
                    raise ClaimcheckError(f"no query has {name}={value}; {suggest(value, known)}")
                any_of |= found
            chosen &= any_of
        if not chosen.any():
            raise ClaimcheckError("no query fits all of 'where' at once; loosen it")
        return chosen


def _direction(systems: Sequence[System], metric: str, reading: Reading) -> str | None:
    declared = {one.run.metrics[name].better for one in systems if (name := find_metric(metric, one.run.metrics))}
    stated = (declared | {reading.better}) - {None}
    if len(stated) > 1:
        raise ClaimcheckError(f"'{metric}' is declared both higher- and lower-is-better; make runs and claim agree")
    return stated.pop() if stated else systems[0].run.info(systems[0].metric(metric)).better


def _in_one_unit(columns: list[Floats], units: Sequence[str | None], what: str) -> str | None:
    factor = conversion(units[-1], units[0])
    if factor is None or (None in units and factor != 1 and np.nanmax(columns[units.index(None)], initial=0) > 1):
        found = " and ".join(unit or "no unit" for unit in units)
        raise ClaimcheckError(f"the runs hold '{what}' in {found}; give both a unit, with --unit {what}=UNIT")
    if factor != 1:
        columns[-1] = columns[-1] * factor
    return units[0]


def _raw_scores(system: System, metric: str, reading: Reading) -> Floats:
    trials = system.run.rows[system.row].trials
    if reading.over == "queries" and reading.reduce == "mean":
        scores = system.scores[metric]
        if reading.missing == "zero" and metric in trials:
            has_gap = np.isnan(trials[metric]).any(axis=0) & ~np.isnan(scores)
            return np.where(has_gap, np.nan_to_num(trials[metric]).mean(axis=0), scores)
        return scores
    if metric not in trials:
        option = "over" if reading.reduce == "mean" else "reduce"
        raise ClaimcheckError(
            f"run '{system.name}' has no trials of '{metric}'; drop '{option}', or import with --trial"
        )
    return (
        trials[metric]
        if reading.reduce == "mean"
        else _reduced(trials[metric], f"'{metric}' in '{system.name}'", reading)
    )


def _reduced(trials: Floats, what: str, reading: Reading) -> Floats:
    """One score for each query. A query with no trial has none, and under pass@K neither has one with under K."""
    if reading.missing == "zero":
        trials = np.where(np.isnan(trials).all(axis=0), np.nan, np.nan_to_num(trials))
    if reading.reduce in ("max", "min"):
        return np.asarray((np.fmax if reading.reduce == "max" else np.fmin).reduce(trials, axis=0))
    k, known = int(reading.reduce.partition("@")[2]), ~np.isnan(trials)
    if not np.isin(trials[known], (0, 1)).all():
        raise ClaimcheckError(f"{reading.reduce} needs trials of 0 or 1, unlike {what}; use 'max' for the best trial")
    if k > (most := int(known.sum(axis=0).max())):
        raise ClaimcheckError(f"{reading.reduce} needs {k} trials of a query, and {what} has {most}; use a smaller K")
    return pass_at(known.sum(axis=0, dtype=np.float64), np.nansum(trials, axis=0), k)


def _check_comparable(systems: Sequence[System], queries: Queries, reading: Reading) -> None:
    both = "' and '".join(one.name for one in systems)
    if len(systems) == 2 and reading.same_judgments and (condition := other_scoring(*systems)):
        raise ClaimcheckError(
            f"'{both}' were scored against different judgments (see '{condition}'); "
            'score both alike, or say "sameJudgments": false'
        )
    # A query that one file does not name and the other does would be counted twice.
    if reading.missing == "zero" and any(
        "unlisted" in one.conditions and len(one.run.queries) < len(queries.ids) for one in systems
    ):
        raise ClaimcheckError(
            f"'{both}' count queries that a file does not name, and those cannot be paired; "
            'import whole files, or say "missing": "skip"'
        )


def _lacking(
    systems: Sequence[System], columns: list[Floats], chosen: Chosen, metric: str, reading: Reading
) -> tuple[Chosen, int]:
    """The selected scores that either side lacks, if the reading says what to do about them; and how many there are."""
    gaps = [np.isnan(column) & chosen for column in columns]
    lacking = gaps[0] | gaps[-1]
    selected, lacked = int(chosen.sum()) * (columns[0].size // len(chosen)), int(lacking.sum())
    if lacked == selected and (reading.missing != "zero" or any(gap.sum() == selected for gap in gaps)):
        both = " in both runs" if len(systems) == 2 else ""
        raise ClaimcheckError(f"none of the selected queries has a score for '{metric}'{both}; check 'where'")
    if lacked and reading.missing is None:
        each = ", ".join(f"{int(gap.sum()):,} lack one in '{one.name}'" for one, gap in zip(systems, gaps, strict=True))
        score = f"enough trials of {reading.reduce}" if "@" in reading.reduce else "a score"
        raise ClaimcheckError(
            f"only {selected - lacked:,} of {selected:,} queries have {score} for '{metric}' ({each}); "
            'add a "where", or say "missing": "skip" or "zero"'
        )
    return lacking, selected


def _trial_counts(systems: Sequence[System], names: list[str], queries: Queries, counted: Chosen) -> tuple[int, int]:
    """The trials of the counted queries and those with no score, if a query has a score for only some of its own."""
    gaps = [
        np.isnan(queries.lined_up(side, trials))[:, counted]
        for side, one in enumerate(systems)
        if (trials := one.run.rows[one.row].trials.get(names[side])) is not None
    ]
    if not any((one.any(axis=0) & ~one.all(axis=0)).any() for one in gaps):
        return 0, 0
    return sum(one.size for one in gaps), sum(int(one.sum()) for one in gaps)


def _slack(system: System, metric: str, taken: Floats, sample: Sample, reading: Reading) -> float:
    unit, summary, groups = sample.unit, reading.summary, sample.groups
    if not (rounded := system.run.rows[system.row].rounded.get(metric)):
        return 0.0
    factor, half = conversion(system.run.info(metric).unit, unit) or 1, rounded.half_step
    if groups is not None:
        parts = np.split(taken[np.argsort(groups, kind="stable")], np.cumsum(np.bincount(groups))[:-1])
        return float(np.mean([rounding_slack(part, half * factor, summary) for part in parts]))
    slack, scores = rounding_slack(taken, half * factor, summary), system.scores[metric]
    if summary == reading.reduce == "mean" and rounded.mean is not None and len(taken) == (~np.isnan(scores)).sum():
        # The source's own mean shows how far the errors did add up.
        beyond = abs((mean_of_scored(scores) or 0) - rounded.mean) - half
        slack = max(slack, min(beyond, half) * factor)
    return slack


def take_sample(systems: Sequence[System], metric: str, reading: Reading) -> Sample:
    names = [system.metric(metric) for system in systems]
    queries, better = Queries(systems), _direction(systems, metric, reading)
    _check_comparable(systems, queries, reading)
    chosen = queries.select(reading.where)
    columns = [queries.lined_up(side, _raw_scores(one, names[side], reading)) for side, one in enumerate(systems)]
    if columns[0].shape != columns[-1].shape:
        raise ClaimcheckError('the runs have different numbers of trials, which do not pair; drop "over"')
    unit = _in_one_unit(columns, [one.run.info(name).unit for one, name in zip(systems, names, strict=True)], metric)
    if reading.missing == "zero" and better == "lower":
        raise ClaimcheckError(
            f'"missing": "zero" would reward a missing \'{metric}\', where lower is better; use "skip"'
        )
    lacking, selected = _lacking(systems, columns, chosen, metric, reading)
    counted = chosen & (~lacking | (reading.missing == "zero"))
    if reading.missing == "zero":
        columns = [np.nan_to_num(column) for column in columns]
    if reading.complement:
        columns, better = _complement(columns, unit, metric), {"higher": "lower", "lower": "higher"}.get(better or "")
    taken, ids, clusters = _counted(columns, counted, queries, reading)
    sample = Sample(names[0], taken, clusters, selected, int(lacking.sum()), float(counted.mean()), unit, better)
    if reading.average:
        sample = _averaged(sample, columns, _groups(queries, chosen, counted, reading.average), counted, reading)
    trials, lacking_trials = _trial_counts(systems, names, queries, counted) if counted.ndim == 1 else (0, 0)
    slacks = tuple(_slack(one, names[side], sample.columns[side], sample, reading) for side, one in enumerate(systems))
    ids = None if reading.cluster and reading.cluster == reading.average else ids
    return evolve(sample, ids=ids, trials=trials, lacking_trials=lacking_trials, slacks=slacks)


def _counted(
    columns: list[Floats], counted: Chosen, queries: Queries, reading: Reading
) -> tuple[tuple[Floats, ...], Ids | None, Codes | None]:
    """The scores that count, their ids where each is one query's, and their clusters."""
    if reading.over == "trials":
        if reading.cluster:
            raise ClaimcheckError("trials have no clusters; drop 'cluster' or 'over'")
        sizes = counted.sum(axis=1)
        means = tuple(np.where(counted, column, 0).sum(axis=1)[sizes > 0] / sizes[sizes > 0] for column in columns)
        return means, None, None
    clusters = _clusters(queries.label(reading.cluster), counted, reading.cluster) if reading.cluster else None
    if counted.all():
        return tuple(column.ravel() for column in columns), queries.ids if counted.ndim == 1 else None, clusters
    return tuple(column[counted] for column in columns), queries.ids[counted] if counted.ndim == 1 else None, clusters


def _groups(queries: Queries, chosen: Chosen, counted: Chosen, name: str) -> Codes:
    """The group of each counted score. No group may drop out of the average, or out of one trial of it."""
    label = queries.label(name)
    wanted = set(label[chosen].tolist())
    for line in np.atleast_2d(counted):
        if line.any() and (absent := wanted - set(label[line].tolist()) - {None}):
            raise ClaimcheckError(
                f"the group {name}={min(absent)} has no score, and would drop out of the average; "
                'leave it out with "where", or say "missing": "zero"'
            )
    return _clusters(label, counted, name, "average over")


def _averaged(sample: Sample, columns: list[Floats], groups: Codes, counted: Chosen, reading: Reading) -> Sample:
    """The sample for a mean of group means."""
    if reading.over == "trials":
        trials = np.nonzero(counted)[0]
        each = [trials == one for one in np.unique(trials)]
        means = (
            [group_means(scores[at], groups[at]).mean() for at in each] for scores in (c[counted] for c in columns)
        )
        return evolve(sample, columns=tuple(map(np.array, means)))
    if reading.cluster == reading.average:  # the groups themselves are the sample
        return evolve(sample, columns=tuple(group_means(one, groups) for one in sample.columns), clusters=None)
    if sample.clusters is not None and (homes_of(groups, sample.clusters)[sample.clusters] != groups).any():
        raise ClaimcheckError(
            f"a cluster of '{reading.cluster}' lies in several groups of '{reading.average}'; drop 'cluster'"
        )
    return evolve(sample, groups=groups)


def _complement(columns: list[Floats], unit: str | None, metric: str) -> list[Floats]:
    whole = 100 if unit == PERCENT else 1
    if unit not in (None, PERCENT) or any(((column < 0) | (column > whole * (1 + 1e-9))).any() for column in columns):
        raise ClaimcheckError(
            f"'{metric}' does not lie between 0 and {whole}, so it has no complement; drop 'complement'"
        )
    return [whole - column for column in columns]


def _clusters(label: Texts, counted: NDArray[np.bool_], name: str, use: str = "cluster by") -> Codes:
    values = np.broadcast_to(label, counted.shape)[counted].tolist()
    if None in values:
        raise ClaimcheckError(f"{count_queries(values.count(None))} have no '{name}' to {use}; label them all")
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(value, len(codes)) for value in values], dtype=np.intp)


def take_measurement(systems: Sequence[System], name: str, reading: Reading) -> Sample:
    """A recorded figure as a sample: its value, or its repeats where a summary of them is asked for."""
    found, units = [], []
    for system in systems:
        if (spelled := find_metric(name, system.run.measurements)) is None:
            raise ClaimcheckError(
                f"run '{system.run.name}' has no measurement '{name}'; {suggest(name, system.run.measurements)}"
            )
        found.append(system.run.measurements[spelled])
        units.append(standard_unit(found[-1].unit) or system.run.info(spelled).unit)
    if reading != Reading(summary=reading.summary, percentile=reading.percentile, better=reading.better):
        raise ClaimcheckError(f"the measurement '{name}' has no per-query data; drop {', '.join(reading.departures())}")
    if reading.summary != "mean" and not all(one.repeats for one in found):
        raise ClaimcheckError(f"the measurement '{name}' has no repeats to summarise; drop 'summary'")
    columns = [np.array([one.value] if reading.summary == "mean" else one.repeats) for one in found]
    unit = _in_one_unit(columns, units, name)
    slacks = tuple(
        0.0 if one.decimals is None else INSIDE * 0.5 * 10.0**-one.decimals * (conversion(own, unit) or 1)
        for one, own in zip(found, units, strict=True)
    )
    better = reading.better or systems[0].run.info(name).better or usual_direction(name.rpartition(".")[2])
    return Sample(name, tuple(columns), unit=unit, better=better, recorded=True, slacks=slacks)
