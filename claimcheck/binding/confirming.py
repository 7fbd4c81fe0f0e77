"""Whether a post's own words bear out a claim that has never passed, so that `fix` may write its figure."""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

import numpy as np
from attrs import evolve

from claimcheck.binding.axes import MOST_AXES
from claimcheck.binding.binder import Bound, bind_to_runs
from claimcheck.binding.describing import describe
from claimcheck.binding.doubts import subject_of
from claimcheck.binding.facts import Facts
from claimcheck.binding.figures import OPERATIONS, Figure, combined, figure_of
from claimcheck.binding.names import Names
from claimcheck.binding.odds import Library
from claimcheck.binding.slots import Slot
from claimcheck.binding.wording import each
from claimcheck.binding.words import words_of
from claimcheck.claims.checking import Finding
from claimcheck.claims.project import Project
from claimcheck.claims.results import Cause
from claimcheck.core.check import FAIL, OK
from claimcheck.core.estimates import Floats
from claimcheck.posts.model import Number
from claimcheck.posts.opened import OpenPost

_OTHER_READINGS = (Cause.SWAPPED, Cause.OTHER_STATISTIC, Cause.OTHER_READING, Cause.OTHER_SCORES)
_COMPARING = ("rise", "fall", "good", "bad", "change", "absolute", "relative", "baseline", "ahead", "behind")
# Words that only state a figure. A sentence's results are blanked to 0.
_PLAIN = frozenset(words_of("has have gets reaches achieves yields gives are our its while but points pp ci 95 0"))


class Confirmer:
    def __init__(self, project: Project) -> None:
        # Claims teach the binder what labels mean, and a guess must not vouch for itself.
        claims = project.claims
        trusted = project.with_claims(evolve(claims, claims=tuple(one for one in claims.good if one.confirmed)))
        self._bound = cache(lambda post: bind_to_runs(trusted, post))
        self._project = project

    def doubt(self, finding: Finding) -> str | None:
        """Why the claim of a FAIL may be what is wrong, and not the number."""
        assert finding.claim
        if finding.claim.query:
            return "its query may be what is wrong"
        if not finding.sightings or not finding.quantity:
            return "no post was read that says what it is about"
        for sighting, judgement in finding.sightings:
            if judgement and judgement.status == FAIL:
                if other := next((one for one in finding.hints if one.cause in _OTHER_READINGS), None):
                    return other.text
                bound = self._bound(next(one for one in finding.claim.post if self._has(one, sighting.number)))
                if doubt := _doubt(bound, sighting.number, finding.quantity.value * (judgement.factor or 1)):
                    return doubt
        return None

    def _has(self, post: str, number: Number) -> bool:
        return isinstance(opened := self._project.post(post), OpenPost) and number.block in opened.post.numbers


def _doubt(bound: Bound, number: Number, claimed: float) -> str | None:
    library, facts, verdict = bound.library, bound.library.facts, bound.by_number.get(number)
    if verdict and verdict.status == OK and verdict.figure:
        return f"{number.printed.text} is right as {describe(facts, verdict.figure)}"
    if not verdict or not (figure := verdict.figure) or not _is_claimed(figure, verdict.slot, claimed):
        return "its words do not settle that the claim's figure is meant"
    slot, sentence = verdict.slot, bound.sentence_of.get(verdict.slot)
    words = sentence.words if sentence else " | ".join(slot.labels[:2])
    cover = library.names.weigh(((words, 1.0),))[1]
    if not figure.facts or not all(library.is_named(fact, cover) for fact in figure.facts):
        return f"its own {'sentence does' if sentence else 'labels do'} not name its run and metric"
    fitting = (figure_of(facts, fact) for fact in library.fitting(slot).tolist() if library.is_named(fact, cover))
    if other := next(chain(fitting, (one for one in _rivals(facts, figure) if one.fits(slot))), None):
        return f"{number.printed.text} is right as {describe(facts, other)}"
    beside = (bound.verdicts[one].figure for one in (sentence.slots if sentence else [slot]))
    meant = [fact for one in beside if one for fact in one.facts]
    return _named_rival(library, figure, cover, meant) or _unknown_word(bound, words, meant)


def _unknown_word(bound: Bound, words: str, meant: list[int]) -> str | None:
    """Any word that is not understood may make it another figure: "tuned", "last year", "on the first hundred"."""
    library = bound.library
    for kind in _COMPARING:
        for found in each(kind, words):
            words = words[: found.start()] + " " * len(found[0]) + words[found.end() :]
    coordinates = [at for fact in meant for at in library.facts.coordinates_of(fact).tolist()]
    unknown = library.names.unexplained(words, coordinates) - _PLAIN - subject_of(bound.post, library, bound.sentences)
    word = next(
        (one for one in re.findall(r"\w+", words) if unknown.intersection(words_of(one))), min(unknown, default=None)
    )
    return word and f"'{word}' may make it another figure"


def _named_rival(library: Library, figure: Figure, cover: Floats, meant: list[int]) -> str | None:
    """A name that another number of the sentence answers to is no rival for this one."""
    facts = library.facts
    taken = {word for fact in meant for word in _names(facts, fact)}
    for fact in figure.facts:
        for rival in (*_alike(facts, fact), *facts.alike(fact, range(MOST_AXES)).tolist()):
            if library.is_named(rival, cover) and not _names(facts, rival) <= taken:
                return f"its words may also mean {describe(facts, figure_of(facts, rival))}"
    return None


def _names(facts: Facts, fact: int) -> set[str]:
    own = (facts.coordinates[at] for at in facts.coordinates_of(fact)[:-1].tolist() if facts.needs_name[at])
    return {word for one in own for word in Names.words(one)}


def _is_claimed(figure: Figure, slot: Slot, claimed: float) -> bool:
    """Sizes are compared, since a fall may be printed with or without its sign."""
    return any(math.isclose(abs(figure.value * one), abs(claimed), rel_tol=1e-6) for one in slot.factors(figure.unit))


def _alike(facts: Facts, fact: int) -> list[int]:
    """The facts that differ from one in its run, its metric or its group, but not in how scores are summed up."""
    coordinates = np.flatnonzero(facts.coordinates_of(fact)[:-1]).tolist()
    return [one for at in coordinates for one in facts.alike(fact, [at]).tolist() if one != fact]


def _rivals(facts: Facts, figure: Figure) -> Iterator[Figure]:
    """The same figure with one of its facts replaced."""
    if figure.fact is not None:
        yield from (figure_of(facts, one) for one in _alike(facts, figure.fact))
    for at, operand in enumerate(figure.operands) if figure.operation in OPERATIONS else ():
        for other in _rivals(facts, operand):
            operands = (*figure.operands[:at], other, *figure.operands[at + 1 :])
            if found := combined(str(figure.operation), operands):
                yield found
