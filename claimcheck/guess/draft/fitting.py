"""What an unplaced number may be, for its author to choose from: the binder's candidates, and what fits by value."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, permutations

import numpy as np
from attrs import evolve, frozen

from claimcheck.claims.accounting import Account
from claimcheck.claims.claim import Claim
from claimcheck.claims.quoting import Assertion, Entry
from claimcheck.core.estimates import Floats
from claimcheck.core.units import PERCENT, POINTS, TIMES, is_physical
from claimcheck.guess.draft.assertions import assertion_of
from claimcheck.guess.facts.saved import selection_of
from claimcheck.guess.facts.words import FILLER, words_of
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.companions import paired_figures
from claimcheck.guess.match.sentences import is_level
from claimcheck.guess.match.slots import Figure, Slot, combined, figure_of
from claimcheck.guess.match.vocabulary import says
from claimcheck.posts.post import Number

_MOST_MEANS, _MOST_PAIRS, _MOST_FITTING, _NEIGHBOURS = 2000, 300, 40, 6
# For each key, the kinds of wording that speak for it.
_CUES = {"diff": "change rise good", "drop": "fall bad", "relative": "relative rise good", "relativeDrop": "fall"}
_CUES |= {key: key for key in ("wins", "losses", "ties")}
_BY_UNIT: dict[str | None, list[str]] = {PERCENT: ["relative", "relativeDrop", "ratio"], TIMES: ["ratio"]}
_SCALES = {1000: r"(?i)\b(?:1,?000|1k|thousand)\b", 10**6: r"(?i)\b(?:1m|million)\b"}
_MIRRORED = {"diff": "drop", "drop": "diff", "wins": "losses", "losses": "wins", "ties": "ties", "p": "p"}
_RARE = {"where", "summary", "percentile", "method", "complement", "average", "formula", "statistic"}


@frozen(eq=False)
class Option:
    assertion: Assertion
    # In the number's unit.
    value: float
    fits: bool

    @property
    def about(self) -> str:
        return _in_words(self.assertion.subject, min(self.assertion.keys))


def _in_words(subject: Entry, key: str) -> str:
    if "formula" in subject:
        given = {key: value for key, value in subject.items() if key not in ("formula", "terms")}
        plain = {name: given | own for name, own in subject["terms"].items()}
        said = {name: f"({_in_words(own, own.pop('statistic', 'value'))})" for name, own in plain.items()}
        return re.sub(r"\w+", lambda word: said.get(word[0], word[0]), subject["formula"])
    own = subject | subject.get("where", {})
    runs = " → ".join(own[side] for side in ("run", "a", "b") if side in subject)
    rest = [f"{k}={v}" for k, v in own.items() if k not in ("run", "a", "b", "metric", "measurement", "where")]
    what = " ".join([*[key] * (key != "value"), own.get("metric") or own.get("measurement", "")])
    return ", ".join([f"{what.strip()} of {runs}", *rest])


def _terms(subject: Entry) -> set[object]:
    own = {subject.get(key) for key in ("run", "a", "b", "metric", "measurement")} - {None}
    inner = (one for term in subject.get("terms", {}).values() for one in _terms(term))
    return {*own, *subject.get("where", {}).values(), *inner}


def _claimed_terms(claim: Claim) -> set[object]:
    return {
        term
        for one in claim.selections
        for term in (*one.references, one.about, *(value for _, values in one.reading.where for value in values))
    }


class Fitter:
    def __init__(self, bound: BoundPost, accounts: Sequence[Account]) -> None:
        self._bound, self._facts = bound, bound.index.facts
        found = ((number, own[0].claim) for account in accounts for number, own in account.checked.items())
        self._claimed = [(number, claim) for number, claim in found if claim]
        self._paired: dict[str, tuple[list[Figure], Floats]] = {}

    @cached_property
    def _pairs(self) -> list[tuple[Figure, Figure]]:
        """Means that differ in their run alone; those that the post prints come first."""
        facts, alike = self._facts, dict[str, list[int]]()
        used = dict.fromkeys(fact for one in self._bound.verdicts.values() if one.figure for fact in one.figure.facts)
        means = [at for at, one in enumerate(facts.measures) if (one.asked.summary, one.asked.detail) == ("mean", "")]
        for fact in used | dict.fromkeys(np.flatnonzero(np.isin(facts.measure, means))[:_MOST_MEANS].tolist()):
            if (own := selection_of(facts, fact)) and own[1] == "value" and "formula" not in own[0]:
                alike.setdefault(repr(own[0] | {"run": None}), []).append(fact)
        pairs = (pair for own in alike.values() for pair in permutations(own[:8], 2))
        return [(figure_of(facts, a), figure_of(facts, b)) for a, b in islice(pairs, _MOST_PAIRS)]

    def _of_pairs(self, kind: str) -> tuple[list[Figure], Floats]:
        if kind not in self._paired:
            is_arithmetic = kind in ("diff", "drop", "relative", "relativeDrop", "ratio")
            found = (
                [combined(kind, pair)] if is_arithmetic else paired_figures(self._facts, *pair, kind)
                for pair in self._pairs
            )
            figures = [one for own in found for one in own if one]
            self._paired[kind] = figures, np.array([one.value for one in figures])
        return self._paired[kind]

    def _by_value(self, slot: Slot) -> Iterator[Figure]:
        printed, (low, high), near = slot.printed, slot.span, slot.number.block.text[slot.printed.end :][:40]
        scales = [scale for scale, words in _SCALES.items() if re.search(words, near) and not printed.unit]
        for unit, (values, facts) in (
            self._facts.by_value.items() if not printed.bound and printed.unit != POINTS else ()
        ):
            factors = slot.factors(unit) if is_physical(unit) or not is_physical(printed.unit) else ()
            for factor, scale in [*((one, 1) for one in factors), *((1, one) for one in scales if one not in factors)]:
                first, last = np.searchsorted(values * scale, [low / factor, high / factor + 1e-12])
                found = (figure_of(self._facts, fact) for fact in facts[first:last][:_MOST_FITTING].tolist())
                yield from (evolve(one, value=one.value * scale) for one in found)
        kinds = ["diff", "drop", *_BY_UNIT.get(printed.unit, ()), *["low", "high"] * _is_in_interval(slot)]
        kinds += ["wins", "losses", "ties"] if printed.is_whole and not printed.unit else []
        is_p = slot.cues & {"p", "pvalue"} and abs(printed.value) < 1
        for figures, values in map(self._of_pairs, ["pvalue"] if is_p else [] if printed.bound else kinds):
            fitting = np.flatnonzero(sum((low <= values * by) & (values * by <= high) for by in (1, 100)))
            yield from (figures[at] for at in fitting[:_MOST_FITTING] if evolve(figures[at], slack=0).fits(slot))

    def options(self, number: Number) -> list[Option]:
        """The likeliest first: by whether it fits, by the words around it, and by what the numbers near it are."""
        apart = sorted(
            self._claimed, key=lambda one: (one[0].block is not number.block, abs(one[0].offset - number.offset))
        )
        near = [claim for _, claim in apart[:_NEIGHBOURS]]
        if is_level(number):
            return _levels(number, near)
        if (verdict := self._bound.by_number.get(number)) is None or number.printed.problem:
            return []
        slot, ranked, neighbours = verdict.slot, [], list(map(_claimed_terms, near))
        own = [*filter(None, [verdict.figure]), *verdict.candidates]
        for figure in [*own, *self._by_value(slot)]:
            if option := self._option(slot, figure):
                terms = _terms(option.assertion.subject)
                alike = (0.85**at * len(terms & other) / len(terms | other) for at, other in enumerate(neighbours))
                ranked.append((self._score(slot, figure, option) + (figure in own) + 3 * max(alike, default=0), option))
        distinct: dict[object, Option] = {}
        for _, option in sorted(ranked, key=lambda one: -one[0]):
            distinct.setdefault(_figure_key(option), option)
        return list(distinct.values())

    def _option(self, slot: Slot, figure: Figure) -> Option | None:
        if not (one := assertion_of(self._facts, slot, figure)) or (factor := figure.factor_for(slot)) is None:
            return None
        number, (key,) = slot.number, one.keys
        is_fact = figure.fact is not None and figure.value
        scale = round(factor * (figure.value / self._facts.value[figure.facts[0]] if is_fact else 1))
        if not scale and not slot.printed.unit and factor < 0.01:
            return None
        if scale >= 1000 and not slot.printed.unit and "formula" not in one.subject:  # a cost for each 1,000 queries
            term = one.subject | ({"statistic": key} if key != "value" else {})
            one.subject = {"formula": f"{scale} * t", "terms": {"t": term}}
            one.numbers = {number: ("value", number.printed.text)}
        one.sentence = next(span for span in number.block.sentences() if number.printed.start < span[1])
        # Any word of the sentence may be what the author chose the figure by.
        one.start, one.end = one.sentence[0], len(re.sub(r"[\s.!?,;:]+$", "", number.block.text[: one.sentence[1]]))
        # A total that is printed whole is a count, and so exact.
        is_near_count = key == "sum" and slot.printed.is_whole and figure.value != round(figure.value)
        return Option(one, figure.value * factor, evolve(figure, slack=0).fits(slot) and not is_near_count)

    def _score(self, slot: Slot, figure: Figure, option: Option) -> float:
        one, cover = option.assertion, self._bound.index.names.weigh(slot.scope)[1]
        named = [cover[at] for fact in figure.facts for at in self._facts.coordinates_of(fact) if at]
        (key,), subjects = one.keys, [one.subject, *one.subject.get("terms", {}).values()]
        is_cued = any(says(kind, " ".join(slot.labels[:2])) for kind in _CUES.get(key, "").split())
        is_cued |= key in ("low", "high") and _is_in_interval(slot)
        # A group, a rarer figure or a unit that nothing near it names is there by luck.
        rare = sum(len(own.keys() & _RARE) for own in subjects) + (key in ("sd", "se", "sum", "margin"))
        rare += 2 * (figure.factor_for(slot) == 100 and not slot.printed.unit)
        rare += 5 * (slot.printed.is_money and "cost" not in words_of(" ".join(map(str, _terms(one.subject)))))
        return float(4 * option.fits + 2 * is_cued + 2 * sum(named) / max(1, len(figure.facts)) - rare)


def _is_in_interval(slot: Slot) -> bool:
    text = slot.number.block.text[max(0, slot.printed.start - 40) : slot.printed.start]
    return bool(re.search(r"(?i)\[|\bCIs?\b|interval", " ".join([text, *slot.labels[:2]])))


def _figure_key(option: Option) -> object:
    """The same for one figure seen from either side, or by conventions that agree."""
    subject, key = dict(option.assertion.subject), min(option.assertion.keys)
    if subject.get("a", "") > subject.get("b", "") and key in _MIRRORED:
        subject["a"], subject["b"], key = subject["b"], subject["a"], _MIRRORED[key]
    return repr(sorted((subject | {"percentile": None}).items())), key, f"{option.value:.9g}"


def names_taught(bound: BoundPost, one: Assertion) -> dict[str, Entry]:
    """What a label that names nothing must mean, now that its author has said what one of its cells is."""
    if not one.cell or "run" not in one.subject or "metric" not in one.subject:
        return {}
    matched, labels = bound.index.names.matched, [" ".join(line.texts) for line in (one.cell.row, one.cell.column)]
    said = {word for label in labels for word in matched(label)} - FILLER
    unknown = [label for label in labels if re.search(r"[^\W\d]", label) and not matched(label).keys() - FILLER]
    unsaid = [key for key in ("run", "metric") if said.isdisjoint(matched(one.subject[key]))]
    is_plain = len(unknown) == len(unsaid) == 1 and "where" not in one.subject
    return {unknown[0]: {unsaid[0]: one.subject[unsaid[0]]}} if is_plain else {}


def _levels(number: Number, near: Sequence[Claim]) -> list[Option]:
    """The 95% of an interval is the level of the claims beside it."""
    found = [
        one
        for one in near
        if not one.formula and one.metric and round(100 * one.reading.level, 6) == number.printed.value
    ]
    if not (claim := max(found, key=lambda one: bool(one.published.keys() & {"low", "high", "margin"}), default=None)):
        return []
    subject = {key: value for key in ("run", "a", "b", "row", "metric") if (value := getattr(claim, key))}
    subject |= {
        key: value
        for key, value in (("level", claim.reading.level), ("missing", claim.reading.missing))
        if value not in (0.95, None)
    }
    one = Assertion(
        subject, number.block, {number: ("level", number.printed.text)}, evidence=["the level of the intervals"]
    )
    one.start, one.end, one.sentence = number.printed.start, number.printed.end, (0, len(number.block.text))
    return [Option(one, number.printed.value, True)]
