"""Words to the figure that they name, among the facts and the post's own cells. No value has a say."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from claimcheck.claims.results import RECOMPUTED
from claimcheck.core.units import conversion, is_physical
from claimcheck.guess.facts.axes import MOST_AXES
from claimcheck.guess.facts.facts import SUMMARY
from claimcheck.guess.facts.records import PLACE, REPEAT, is_system
from claimcheck.guess.facts.words import SUMMARY_CUES, words_of
from claimcheck.guess.match.figures import Figure, figure_of
from claimcheck.guess.match.odds import FactIndex


class Lookup(NamedTuple):
    # Names, the nearest first. Each dimension is filled by the first text that names it.
    texts: Sequence[str]
    # The names that must all be the figure's, and those that must be its own or a rival's.
    own: str
    said: str
    # A time or a size chooses among the metrics.
    unit: str | None = None


class Named(NamedTuple):
    """One figure, by each convention that may have given it, and whether a number that differs is wrong."""

    figures: list[Figure]
    is_sure: bool


def fact_named(index: FactIndex, question: Lookup) -> Named | None:
    """The one figure that the words name. Files that disagree on it name none."""
    facts, names, summary = index.facts, index.names, _summary(index, question.texts)
    named = [names.named(f"{text} {summary}") for text in question.texts]
    found = [
        (sum(len(names.unexplained(text, own)) for text in question.texts), facts.sheet(own_facts[0]), own_facts)
        for number in sorted({sheet for one in named for sheet, _ in one})
        if (own_facts := _in_sheet(index, number, named, summary, question))
        if _is_all_said(index, own := facts.coordinates_of(own_facts[0]).tolist(), number, question)
    ]
    least = min((left for left, *_ in found), default=0)
    best = sorted((one for one in found if one[0] == least), key=lambda one: one[1].basis != RECOMPUTED)
    figures = [[figure_of(facts, fact) for fact in own] for *_, own in best]
    if not figures or not all(figures[0][0].agrees_with(one[0]) for one in figures):
        return None
    return Named(figures[0], _is_sure(index, best[0][2][0], named, question))


def _summary(index: FactIndex, texts: Sequence[str]) -> str:
    """A summary goes with the metric that it stands beside, or with any if none does."""
    for text in texts:
        if said := [word for word in words_of(text) if SUMMARY_CUES.fullmatch(word)]:
            return said[-1]
        if any(at >= MOST_AXES for _, at in index.names.named(text)):
            break
    return "mean"


def _in_sheet(
    index: FactIndex, number: int, named: Sequence[dict[tuple[int, int], list[int]]], summary: str, question: Lookup
) -> list[int]:
    facts, sheet = index.facts, index.facts.sheets[number]
    if sheet.is_stated == sheet.records.has_items:
        return []
    groups, measures = (np.arange(*one[number : number + 2]) for one in (facts.group_starts, facts.measure_starts))
    if is_physical(question.unit) and any(fit := [bool(conversion(one, question.unit)) for one in facts.units]):
        measures = measures[np.array(fit)[facts.unit_of_measure[measures]]]
    for at in range(len(sheet.axes)):
        own, wanted = (
            facts.group_coordinates[groups, at],
            next((one[number, at] for one in named if (number, at) in one), []),
        )
        if len(wanted) > 1:
            return []
        groups = groups[own == wanted[0] if wanted else ~facts.needs_name[own]]
    measures = np.unique(facts.measure[facts.crossing(groups, measures)])
    for at in (2, 0, 1):
        own = facts.measure_coordinates[measures, at]
        said = (set(one.get((number, MOST_AXES + at), ())).intersection(own.tolist()) for one in named)
        if len(meant := next(filter(None, said), set())) > 1:
            return []
        measures = measures[own == min(meant) if meant else (own == 0) | (len(set(own.tolist())) == 1)]
    found = [fact for fact in facts.crossing(groups, measures).tolist() if _is_summary(index, fact, summary)]
    return sorted(found, key=lambda fact: facts.summary_cost[facts.measure[fact]])


def _is_summary(index: FactIndex, fact: int, summary: str) -> bool:
    own = index.facts.coordinates[index.facts.coordinates_of(fact)[-1]]
    if own.role == SUMMARY:
        return summary in index.names.words(own)
    stated = {word for word in index.words_of(fact) if SUMMARY_CUES.fullmatch(word)}
    return summary in stated or (summary == "mean" and not stated)


def _is_all_said(index: FactIndex, own: list[int], number: int, question: Lookup) -> bool:
    names, facts = index.names, index.facts
    rivals = [
        at
        for text in question.said.split("\n")
        for (sheet, _), found in names.named(text).items()
        for at in found
        if sheet == number
    ]
    is_pooled = any(axis.varies for axis in facts.sheets[number].axes) and not facts.needs_name[own[:MOST_AXES]].any()
    left = names.unexplained(question.own, own) | {
        word for word in names.unexplained(question.said, own + rivals) if not SUMMARY_CUES.fullmatch(word)
    }
    return not left - {"mean"} and not (is_pooled and _has_systems(index, number))


def _has_systems(index: FactIndex, number: int) -> bool:
    return any(axis.varies and is_system(axis.name) for axis in index.facts.sheets[number].axes)


def _is_sure(index: FactIndex, fact: int, named: Sequence[dict[tuple[int, int], list[int]]], question: Lookup) -> bool:
    """Its metric is said, and it takes no systems together. Runs are saved for the post, and pool nothing else."""
    facts, sheet = index.facts, index.facts.sheet(fact)
    own = facts.coordinates_of(fact).tolist()
    is_said = any(own[-2] in found for one in named for found in one.values()) or is_physical(question.unit)
    rows = facts.rows_of(fact)
    pooled = [axis for axis in sheet.axes if np.ptp(axis.label.codes[rows]) and axis.name != REPEAT]
    is_plain = all(not (is_system(axis.name) or axis.name == PLACE) for axis in pooled)
    is_only = len({one.asked.metric for one in facts.measures} - {""}) == 1
    return (is_said or is_only) and is_plain and (not pooled or facts.needs_name[own[:MOST_AXES]].any())


def rivals_of(index: FactIndex, figure: Figure) -> Iterator[Figure]:
    """The same figure of each other system."""
    facts = index.facts
    own = facts.coordinates_of(figure.fact)[:MOST_AXES].tolist() if figure.fact is not None else []
    varied = [at for at, one in enumerate(own) if facts.needs_name[one]]
    varied = [at for at in varied if is_system(facts.coordinates[own[at]].axis)] or varied
    for fact in facts.alike(figure.facts[0], varied).tolist() if len(varied) == 1 else ():
        if fact != figure.fact and facts.coordinates_of(fact)[varied[0]]:
            yield figure_of(facts, fact)
