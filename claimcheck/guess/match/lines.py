"""A row or a column of a table as a whole: the templates that explain its values better than luck would."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from claimcheck.core.estimates import Codes, Floats
from claimcheck.guess.facts.axes import MOST_AXES
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.features import THRESHOLDS, WEIGHTS
from claimcheck.guess.match.odds import Odds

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


def templates_of(line: Sequence[Odds]) -> list[Template]:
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
