"""A table as a whole: each line is one template, and the lines that cross it say which member each cell is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from claimcheck.claims.results import RECOMPUTED, RECORDED
from claimcheck.core.check import FAIL, OK
from claimcheck.core.estimates import Codes, Floats
from claimcheck.guess.facts.aggregates import MOST_AXES
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.decision import DOUBTFUL, Contender, Verdict, decide
from claimcheck.guess.match.features import SCOPES, THRESHOLDS, WEIGHTS, Scope
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.labels import copied, miscaptioned, mislabelled, vetoed
from claimcheck.guess.match.odds import FactIndex, Odds
from claimcheck.guess.match.slots import Figure, Slot, figure_of

_MOST_CELLS_AT_ONCE, _ROUNDS = 40, 2


class Solution:
    """A table solved with its rows, its columns, or all its cells together as the templates."""

    def __init__(self, index: FactIndex, lines: Sequence[Sequence[Slot]], odds: Mapping[Slot, Odds]) -> None:
        self._index, self._odds, self.lines = index, odds, lines
        self._lines = [(line, _templates_of([odds[one] for one in line])) for line in lines]
        self._places = {slot: (templates, at) for line, templates in self._lines for at, slot in enumerate(line)}
        self.evidence = sum(max(0, templates[0].evidence) for _, templates in self._lines if templates)

    def guesses(self) -> dict[Slot, int]:
        """The fact that each cell is, if its value may choose, in the lines whose template is no luck."""
        return {
            slot: fact
            for line, templates in self._lines
            if templates and (best := templates[0]).evidence > 0
            for at, slot in enumerate(line)
            if (fact := best.member_for(at)) is not None and best.support[at] > 0
        }

    def _shares(self, slot: Slot) -> tuple[dict[int, float], float]:
        """Each fact's share for a slot, from the values of the others; and how much of that its line gives."""
        (templates, at), odds = self._places[slot], self._odds[slot]
        logits = np.array([0.0, *(one.evidence - one.support[at] for one in templates)])
        weights = np.exp(logits - np.logaddexp.reduce(logits))[1:]
        shares: dict[int, float] = defaultdict(float)
        for template, weight in zip(templates, weights, strict=True):
            own = weight * template.shares[at]
            for member in np.flatnonzero((own > 1e-3) | template.fits[at]).tolist():
                shares[int(template.members[member])] += own[member]
        from_line = sum(weight * one.shares[at].sum() for one, weight in zip(templates, weights, strict=True))
        named = np.union1d(odds.likeliest, odds.fitting)
        for fact, share in zip(named.tolist(), np.exp(odds.of(named)).tolist(), strict=True):
            shares[fact] += (1 - from_line) * share
        return shares, from_line

    def verdict(self, slot: Slot) -> Verdict:
        shares, from_line = self._shares(slot)
        facts, luck = self._index.facts, self._odds[slot].luck
        figures = [(figure_of(facts, fact), share) for fact, share in shares.items() if share > 1e-4]
        # A cell that no line holds has only its own digits to show that it is no luck.
        luck = luck if from_line > THRESHOLDS.doubtful else 5 * luck
        verdict = decide(slot, [Contender(one, share, one.fits(slot)) for one, share in figures], luck)
        if verdict.status == FAIL and verdict.figure:
            reason = (
                self._loose(slot, verdict.figure)
                if from_line >= THRESHOLDS.settled
                else "too few numbers in its row and its column were found in the files"
            )
            return Verdict(slot, DOUBTFUL, candidates=(verdict.figure,), reason=reason) if reason else verdict
        return self._by_items(verdict)

    def _loose(self, slot: Slot, figure: Figure) -> str | None:
        """Why a cell is not held from both sides: by its line's template, and across it by neighbours or a label."""
        (templates, at), odds, names = self._places[slot], self._odds[slot], self._index.names
        template = next((one for one in templates if figure.fact in one.members), None)
        if template is None or figure.fact is None:
            return "its row and its column suggest different figures"
        others = np.delete(template.support, at)
        if others[others > 0].sum() < THRESHOLDS.line_support:
            return "too few numbers in its row and its column were found in the files"
        own = self._index.facts.coordinates_of(figure.fact)
        varied = [own[one] for one in template.varied if own[one]]
        said = names.weigh(slot.scope[:2])[0]
        if said[self._index.facts.coordinates_of(template.members)].sum(axis=1).max() > said[own].sum() + 1:
            return "its labels and its neighbours suggest different figures"
        is_named = [not names.unexplained(label, own.tolist()) for label in slot.labels[:2]]
        line = next(line for line, held in self._lines if held is templates)
        across = [side for side in (0, 1) if len({one.labels[side] for one in line}) > 1]
        taught = names.weigh(tuple(one for one in odds.taught if one[1] > SCOPES.neighbour))[1]
        is_tied = bool(
            bool(varied)
            and bool((np.maximum(taught, odds.cover * (odds.cover > 0.9))[varied] > 0.7).all())
            and taught[varied].max() > 0.7
        )
        # Few unrelated numbers come within a fiftieth of the figure that their line expects.
        is_tied = is_tied or (figure.times_apart(slot) < 1.02 and slot.luck < 0.01)
        if not (is_tied or (across and all(is_named[side] for side in across) and (odds.cover[varied] > 0.4).all())):
            return "nothing else in its row was found in the files, and its labels name no one figure"
        if names.unexplained(slot.labels[2], own.tolist()) - {"n", "sum", "spread", "ci", "low", "high"}:
            return "the words in its cell may make it another figure"
        if figure.times_apart(slot) > 2 and not (all(is_named) and odds.cover[own[-2]] > 0.5):
            return "it is far from the figure that its neighbours suggest"
        return None

    def _by_items(self, verdict: Verdict) -> Verdict:
        """Items outrank a summary: where they give all the other cells of a line, they decide this one too."""
        slot, (templates, at), facts = verdict.slot, self._places[verdict.slot], self._index.facts
        stated = verdict.figure or next((one for one in verdict.candidates[:1] if one.fits(slot)), None)
        for template in templates if stated and stated.basis == RECORDED else ():
            member, others = int(template.shares[at].argmax()), np.delete(template.support, at)
            figure = figure_of(facts, int(template.members[member]))
            if (
                figure.basis != RECOMPUTED
                or template.shares[at, member] < THRESHOLDS.settled
                or not np.delete(template.fits.any(axis=1), at).all()
            ):
                continue
            if verdict.status == OK and figure.fits(slot):
                return evolve(verdict, figure=figure)
            if len(others) >= 3 and others.sum() > 10 and figure.is_near(slot) and not template.fits[at].any():
                return Verdict(slot, FAIL, figure, reason="a summary has it, but its own items do not", rival=stated)
        return verdict


def _lessons(index: FactIndex, table: SlotTable, guesses: Mapping[Slot, int]) -> dict[Slot, Scope]:
    """For each cell, the words of the facts that the others of its row and of its column turned out to be."""
    words = {slot: index.words_of(fact) for slot, fact in guesses.items()}
    lines = [
        {slot: list(line.values()) for line in table.lines(is_row).values() for slot in line.values()}
        for is_row in (False, True)
    ]
    in_cell: dict[tuple[int, int], list[Slot]] = defaultdict(list)
    for at, slot in table.slots.items():
        in_cell[at.row, at.column].append(slot)
    common = [
        {slot: _common([words[one] for one in line if one in words and one is not slot]) for slot, line in side.items()}
        for side in lines
    ]
    found = {}
    for at, slot in table.slots.items():
        weights = {word: SCOPES.neighbour for side in common for word in side[slot]}
        for side in (0, 1):
            # What a neighbour has, and the rest of its own line has not, is what their crossing line means.
            instructions = [
                words[one] - crossing
                for one in lines[side][slot][:12]
                if one in words and one is not slot and (crossing := common[1 - side][one])
            ]
            votes = Counter(word for own in instructions for word in own)
            weights |= {word: SCOPES.taught for word, times in votes.items() if 2 * times > len(instructions)}
        for one in in_cell[at.row, at.column]:
            weights = {word: SCOPES.cell for word in words.get(one, ()) if one is not slot} | weights
        found[slot] = tuple(sorted(weights.items()))
    return found


def _groups(index: FactIndex, table: SlotTable, guesses: Mapping[Slot, int]) -> dict[Slot, list[int]]:
    """The group that a cell shares with its row or its column. A count or a spread goes with even one neighbour."""
    lines: dict[object, Counter[int]] = defaultdict(Counter)
    homes = {slot: [("row", at.row), ("column", at.column), (at.row, at.column)] for at, slot in table.slots.items()}
    for slot, fact in guesses.items():
        for home in homes[slot]:
            lines[home][int(index.facts.group[fact])] += 1
    found = {}
    for slot, own in homes.items():
        mine = Counter([int(index.facts.group[guesses[slot]])] if slot in guesses else [])
        least = 1 if slot.cues & {"n", "sum", "sd", "se", "spread", "ci"} else 2
        others = [lines[home] - mine for home in own]
        found[slot] = sorted(
            {group for one in others for group, times in one.items() if times >= least and 2 * times > one.total()}
        )
    return found


def _common(words: Sequence[frozenset[str]]) -> frozenset[str]:
    """The words that nearly all have, since a line may draw on several files."""
    votes = Counter(word for own in words for word in own)
    return (
        frozenset(word for word, times in votes.items() if times >= max(2, 0.7 * len(words)))
        if len(words) > 1
        else frozenset()
    )


def solve(index: FactIndex, table: SlotTable) -> dict[Slot, Verdict]:
    verdicts = _by_value(index, table)
    verdicts |= mislabelled(index, table, verdicts)
    verdicts |= copied(index, table, verdicts)
    # A title speaks for the whole table, so it can veto only what no label tells apart.
    titled = {slot: miscaptioned(index, one) for slot, one in verdicts.items()}
    is_whole = all(titled[slot].status != OK for slot in verdicts)
    return {slot: vetoed(index, one) for slot, one in (titled if is_whole else verdicts).items()}


def _by_value(index: FactIndex, table: SlotTable) -> dict[Slot, Verdict]:
    ways: list[Sequence[Sequence[Slot]]] = [
        [list(line.values()) for line in table.lines(is_row).values()] for is_row in (False, True)
    ]
    odds = {slot: Odds(index, slot) for slot in table.slots.values()}
    if min(map(len, ways)) > 1 and len(odds) <= _MOST_CELLS_AT_ONCE:
        ways.append([list(odds)])
    guessed: dict[Slot, int] = {}
    for _ in range(_ROUNDS):
        solutions = []
        for lines in ways:
            solutions.append(solution := Solution(index, lines, odds))
            if len(solution.guesses()) == len(odds):
                verdicts = {slot: solution.verdict(slot) for slot in odds}
                if all(one.status == OK and one.share > THRESHOLDS.enough for one in verdicts.values()):
                    return verdicts
        solutions.sort(key=lambda one: -one.evidence)
        guesses = {slot: fact for one in solutions[::-1] for slot, fact in one.guesses().items()}
        if len(guesses) <= len(guessed):
            break
        guessed, groups, lessons = guesses, _groups(index, table, guesses), _lessons(index, table, guesses)
        odds = {slot: Odds(index, slot, lessons[slot], groups[slot]) for slot in odds}
        ways = [one.lines for one in solutions[:2]]
    return {slot: _among([one.verdict(slot) for one in solutions]) for slot in odds}


def _among(verdicts: Sequence[Verdict]) -> Verdict:
    """The best orientation decides. The others fill its gaps, and take back a FAIL that they can explain."""
    fine, wrong = (next((one for one in verdicts if one.status == status), None) for status in (OK, FAIL))
    if fine and wrong and not wrong.rival:
        if max(one.share for one in verdicts if one.status == OK) >= THRESHOLDS.enough:
            return fine
        figures = tuple(filter(None, (fine.figure, wrong.figure)))
        return Verdict(
            fine.slot, DOUBTFUL, candidates=figures, reason="its row and its column suggest different figures"
        )
    return wrong or fine or next((one for one in verdicts if one.status == DOUBTFUL), verdicts[0])


# A row or a column of a table as a whole: the templates that explain its values better than luck would.

_SEEDING_SLOTS, _TRIED, _KEPT, _MOST_MEMBERS = 4, 6, 4, 3000
Varied = tuple[int, ...]


@frozen(eq=False)
class Template:
    """Facts that differ only on the `varied` dimensions. The matrices have a row for each slot of the line."""

    members: Codes
    varied: Varied
    # Each member's share for each slot, without that slot's value; and whether it fits.
    shares: Floats
    fits: NDArray[np.bool_]
    # As logarithms: what each slot's value adds to the odds of this template, and those odds in all.
    support: Floats
    evidence: float

    def member_for(self, at: int) -> int | None:
        """The fact that a slot is, if its value is allowed to choose."""
        fitting = self.shares[at] * self.fits[at]
        return int(self.members[fitting.argmax()]) if fitting.any() else None


def _ways_to_vary(present: Sequence[int], facts: Facts, fact: int) -> Iterator[Varied]:
    yield from combinations(present, 1)
    yield from combinations(present, 2)
    axes, origins = [one for one in present if one < MOST_AXES], [one for one in present if one < 4]
    if len(axes) > 2:
        yield tuple(axes)
    if len(present) > 2 and len(origins) > 1:
        yield from ((*origins, one) for one in present if one not in origins)
    yield tuple(range(MOST_AXES, MOST_AXES + 4))


def _seeds(line: Sequence[Odds]) -> list[tuple[int, Varied]]:
    """Templates that have a fitting member for several slots, each as one of its facts and what it varies."""
    facts = line[0].index.facts
    support: dict[object, dict[float, float]] = defaultdict(dict)
    examples: dict[object, tuple[int, Varied]] = {}
    for odds in sorted(line, key=lambda one: one.luck)[:_SEEDING_SLOTS]:
        fitting = odds.fitting[:15]
        for fact, own, share in zip(
            fitting.tolist(), facts.coordinates_of(fitting).tolist(), odds.of(fitting).tolist(), strict=True
        ):
            worth = max(0.1, 1 - np.log(odds.luck) + 0.25 * share)
            present = [at for at, one in enumerate(own) if one and facts.has_rivals[one]]
            sheet = facts.sheet_of_measure[facts.measure[fact]]
            for varied in _ways_to_vary(present, facts, fact):
                fixed = own.copy()
                for at in varied:
                    fixed[at] = -1
                key = (sheet, *fixed)
                examples.setdefault(key, (fact, varied))
                support[key].setdefault(odds.slot.printed.value, worth - 0.4 * len(varied))
    ranked = sorted(support, key=lambda key: -sum(support[key].values()))
    return [examples[key] for key in ranked[:_TRIED]]


def _templates_of(line: Sequence[Odds]) -> list[Template]:
    """The best templates for a line, the likeliest first."""
    facts, found = line[0].index.facts, {}
    for fact, varied in _seeds(line) if len(line) > 1 else ():
        members = facts.alike(fact, varied)
        if 1 < len(members) <= _MOST_MEMBERS and members.tobytes() not in found:
            found[members.tobytes()] = _fitted(line, members, varied)
    return sorted(found.values(), key=lambda one: -one.evidence)[:_KEPT]


def _fitted(line: Sequence[Odds], members: Codes, varied: Varied) -> Template:
    index, facts = line[0].index, line[0].index.facts
    coordinates = facts.coordinates_of(members)[:, varied]
    is_whole = (coordinates[:, [at < MOST_AXES for at in varied]] == 0).any(axis=1)
    unusual = facts.summary_cost[facts.measure[members]]
    logits = np.array([odds.gain[coordinates].sum(axis=1) for odds in line]) - (unusual - unusual.min())
    logits += np.outer([WEIGHTS.overall * bool(odds.slot.cues & {"all", "sum", "mean"}) for odds in line], is_whole)
    logits += [np.minimum(0, index.unit_odds(odds.slot)[facts.measure[members]] + WEIGHTS.unit) for odds in line]
    for own, odds in zip(logits, line, strict=True):
        for group in odds.groups:
            own += WEIGHTS.same_group * (facts.group[members] == group)
    fits = np.array([index.fits(odds.slot, members) for odds in line])
    luck = np.array([[odds.luck] for odds in line])
    worth = np.where(fits, (1 - THRESHOLDS.wrong) / luck, THRESHOLDS.wrong)

    def shared(logits: Floats) -> tuple[Floats, Floats]:
        weights = np.exp(logits - WEIGHTS.no_member)
        shares = weights / (1 + weights.sum(axis=1, keepdims=True))
        return shares, (shares * worth).sum(axis=1) + 1 - shares.sum(axis=1)

    shares, ratios = shared(logits)
    taken = shares * worth * fits / ratios[:, None]
    shares, ratios = shared(logits - WEIGHTS.taken * np.minimum(1, taken.sum(axis=0) - taken) * ~fits)
    support, seen = np.log(ratios), set()
    for at in np.argsort(-support, kind="stable"):
        # A value that a line repeats is evidence once.
        support[at] = min(support[at], 0.3) if line[at].slot.printed.value in seen else support[at]
        seen.add(line[at].slot.printed.value)
    priors = sorted(float(np.logaddexp.reduce(odds.of(members))) for odds in line)
    prior = float(np.mean(priors[len(priors) // 2 :])) - WEIGHTS.varying * min(3, len(varied))
    return Template(members, varied, shares, fits, support, prior + float(support.sum()))
