"""What an unplaced number may be, for its author to choose from: the binder's candidates, and what fits by value."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, permutations
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from claimcheck.claims.accounting import Account
from claimcheck.claims.quoting import Assertion, Entry
from claimcheck.core.units import PERCENT, POINTS, TIMES, is_physical
from claimcheck.guess.draft.assertions import assertion_of
from claimcheck.guess.facts.names import FILLER
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.figures import OPERATIONS, Figure, combined, statistic
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.vocabulary import says
from claimcheck.posts.post import Number

_MOST_MEANS, _MOST_PAIRS, _MOST_FITTING, _NEIGHBOURS = 2000, 300, 60, 6
# For each key, the kinds of wording that speak for it.
_CUES = {"diff": "change rise good", "drop": "fall bad", "relative": "relative rise good", "relativeDrop": "fall"}
_CUES |= {key: key for key in ("wins", "losses", "ties")}
_BY_UNIT: dict[str | None, list[str]] = {PERCENT: ["relative", "relativeDrop", "ratio"], TIMES: ["ratio"]}
_SCALES = {1: "", 1000: r"(?i)\b(?:1,?000|1k|thousand)\b", 10**6: r"(?i)\b(?:1m|million)\b"}
_MIRRORED = {"diff": "drop", "drop": "diff", "wins": "losses", "losses": "wins", "ties": "ties", "p": "p"}
_RARE = {"where", "summary", "percentile", "average", "formula", "sd", "se", "sum"}


class Option(NamedTuple):
    assertion: Assertion
    # In the number's unit.
    value: float
    fits: bool

    @property
    def about(self) -> str:
        return _in_words(self.assertion.subject, min(self.assertion.keys))

    @property
    def identity(self) -> object:
        """The same for one figure seen from either side, or by conventions that agree."""
        subject, key = dict[str, Any](self.assertion.subject, percentile=None), min(self.assertion.keys)
        if subject.get("a", "") > subject.get("b", "") and key in _MIRRORED:
            subject["a"], subject["b"], key = subject["b"], subject["a"], _MIRRORED[key]
        return repr(sorted(subject.items())), key, f"{self.value:.9g}"


def _in_words(subject: Entry, key: str) -> str:
    if "formula" in subject:
        said = {name: f"({_in_words(own, own.get('statistic', 'value'))})" for name, own in subject["terms"].items()}
        return re.sub(r"\w+", lambda word: said.get(word[0], word[0]), subject["formula"])
    own = {name: value for name, value in subject.items() if name not in ("where", "statistic")}
    runs = " → ".join(own.pop(side) for side in ("run", "a", "b") if side in own)
    what = f"{key} " * (key != "value") + (own.pop("metric", "") or own.pop("measurement", ""))
    return ", ".join([f"{what} of {runs}", *(f"{k}={v}" for k, v in (own | subject.get("where", {})).items())])


class Fitter:
    def __init__(self, bound: BoundPost, accounts: Sequence[Account]) -> None:
        self._bound, self._index, self._of_pairs = bound, bound.index, cache(self._paired)
        found = ((number, own[0].claim) for account in accounts for number, own in account.checked.items())
        self._claimed = {number: claim for number, claim in found if claim}

    @cached_property
    def _pairs(self) -> list[tuple[Figure, Figure]]:
        """Means that differ in their run alone; those that the post prints come first."""
        facts, alike = self._index.facts, dict[object, list[Figure]]()
        used = [fact for verdict in self._bound.verdicts.values() if verdict.figure for fact in verdict.figure.facts]
        means = np.flatnonzero(np.array([own.asked[1:] == ("mean", "") for _, own in facts.measures])[facts.measure_of])
        for fact in dict.fromkeys([*used, *map(facts.fact, means[:_MOST_MEANS].tolist())]):
            alike.setdefault(fact.names[2:], []).append(Figure.of(fact))
        return list(islice((pair for own in alike.values() for pair in permutations(own[:8], 2)), _MOST_PAIRS))

    def _paired(self, key: str) -> list[Figure]:
        return [figure for pair in self._pairs if (figure := (combined if key in OPERATIONS else statistic)(key, pair))]

    def _by_value(self, slot: Slot) -> Iterator[tuple[Figure, int]]:
        """Each figure that fits, and what it is multiplied by, as a cost for each 1,000 queries is."""
        printed, text = slot.printed, slot.number.block.text
        for scale, words in _SCALES.items() if printed.unit != POINTS else ():
            scaled = evolve(slot, printed=evolve(printed, value=printed.value / scale, step=printed.step / scale))
            if re.search(words, "" if printed.unit else text[printed.end :][:40]):
                rows = self._index.fitting(scaled)[:_MOST_FITTING].tolist()
                yield from ((Figure.of(self._index.facts.fact(row)), scale) for row in rows)
        keys = ["diff", "drop", *_BY_UNIT.get(printed.unit, ()), *["wins", "losses", "ties"] * slot.is_count]
        if re.search(r"(?i)\[|\bCIs?\b|interval", " ".join([text[: printed.start][-40:], *slot.labels])):
            keys += ["low", "high"]
        for key in ["p"] if slot.cues & {"p", "pvalue"} and abs(printed.value) < 1 else [] if printed.bound else keys:
            yield from islice(((one, 1) for one in self._of_pairs(key) if one.fits(slot)), _MOST_FITTING)

    def options(self, number: Number) -> list[Option]:
        """The likeliest first: by whether it fits, by the words around it, and by what the numbers near it are."""
        if not (verdict := self._bound.by_number.get(number)) or number.printed.problem:
            return []
        others = sorted(self._claimed, key=lambda one: (one.block is not number.block, abs(one.offset - number.offset)))
        near = [self._claimed[other] for other in others[:_NEIGHBOURS]]
        slot, own = verdict.slot, [(figure, 1) for figure in (verdict.figure, *verdict.candidates) if figure]
        claimed = (f"{one.references} {one.about} {one.reading.where}" for claim in near for one in claim.selections)
        odds, ranked = self._index.names.odds((*slot.scope, (" ".join(claimed), 0.4))), []
        for figure, scale in [*own, *self._by_value(slot)]:
            if option := _option(slot, figure, scale):
                (key,), subject = option.assertion.keys, option.assertion.subject
                named = sum(odds[name.number] for fact in figure.facts for name in fact.names) / len(figure.facts)
                is_cued = key in ("low", "high") or bool(key in _CUES and says(_CUES[key], " ".join(slot.labels)))
                # A rarer figure, or a unit that nothing near it names, is there by luck.
                rare = len({*subject, key} & _RARE) + 2 * (figure.factor_for(slot) == 100 and not slot.printed.unit)
                rare += 5 * (slot.printed.is_money and "cost" not in figure.facts[0].words)
                ranked.append((rare - 4 * option.fits - 2 * is_cued - ((figure, scale) in own) - named / 2, option))
        distinct: dict[object, Option] = {}
        for _, option in sorted(ranked, key=lambda pair: pair[0]):
            distinct.setdefault(option.identity, option)
        return list(distinct.values())


def _option(slot: Slot, figure: Figure, scale: int) -> Option | None:
    number, factor, unit = slot.number, 1 if scale > 1 else figure.factor_for(slot), slot.printed.unit
    is_in_unit = is_physical(figure.unit) if is_physical(unit) else unit or factor in (1, 100)
    if not (factor and is_in_unit and (found := assertion_of(slot, figure))):
        return None
    (key,) = found.keys
    if scale > 1:
        term = found.subject | ({"statistic": key} if key != "value" else {})
        found.subject = {"formula": f"{scale} * t", "terms": {"t": term}}
        found.numbers = {number: ("value", number.printed.text)}
    # Any word of the sentence may be what the author chose the figure by.
    found.sentence = number.sentence
    found.start, found.end = found.sentence[0], len(number.block.text[: found.sentence[1]].rstrip(" \n.!?,;:"))
    # A total that is printed whole is a count, and so exact.
    is_near_count = key == "sum" and slot.printed.is_whole and figure.value != round(figure.value)
    figure = evolve(figure, value=figure.value * scale, slack=0)
    return Option(found, figure.value * factor, figure.fits(slot) and not is_near_count)


def names_taught(bound: BoundPost, chosen: Assertion) -> Iterator[tuple[str, Entry]]:
    """What a label that names nothing must mean, now that its author has said what one of its cells is."""
    if (cell := chosen.cell) and {"run", "metric"} <= chosen.subject.keys() and "where" not in chosen.subject:
        matched, labels = bound.index.names.matched, [" ".join(line.texts) for line in (cell.row, cell.column)]
        said = matched(" ".join(labels)).keys() - FILLER
        unknown = [label for label in labels if re.search(r"[^\W\d]", label) and said.isdisjoint(matched(label))]
        unsaid = [key for key in ("run", "metric") if said.isdisjoint(matched(chosen.subject[key]))]
        if len(unknown) == len(unsaid) == 1:
            yield unknown[0], {unsaid[0]: chosen.subject[unsaid[0]]}
