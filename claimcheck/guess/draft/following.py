"""Where a claim's sentence stands after an edit. Digits and words find it, and a change of meaning stops it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from claimcheck.claims.claim import Claim
from claimcheck.claims.quoting import Assertion, Entry, prose_entry, template
from claimcheck.claims.verification import Examination
from claimcheck.core.check import FAIL
from claimcheck.guess.draft.assertions import Part
from claimcheck.guess.facts.names import FILLER, metrics_in, telling_words, words_of
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.vocabulary import KNOWN, NOISE, any_of, says
from claimcheck.posts.post import Block, Number
from claimcheck.posts.quotes import parse_quote

_SLOT = re.compile(r"\{\w*\}")
_OPPOSITES = (("rise", "fall"), ("good", "bad"), ("ahead", "behind"), ("highest", "lowest"), ("significant", "noise"))
_WAYS: dict[str | None, int] = {"better": 1, "diff": 1, "worse": -1, "drop": -1}
_ORDERS = "rise fall good bad ahead behind highest lowest best multiple"


class Followed(NamedTuple):
    claim: Claim
    block: Block
    start: int
    end: int
    keys: Mapping[Number, str]
    # The new `section` and `quote`; empty where the sentence now says something else.
    place: Entry


def likeness(old: str, new: str) -> float:
    """The share of a text's words that another has."""
    words = telling_words(_SLOT.sub(" ", old))
    return len(words & telling_words(new)) / max(2, len(words))


def _has_lost(kinds: str, old: str, new: str) -> bool:
    return bool(says(kinds, old)) and not says(kinds, new)


def _is_turned(old: str, new: str) -> bool:
    was_denied, is_denied = (bool(says("negation noise", text)) for text in (old, new))
    if was_denied and is_denied and says(NOISE, old) and says(NOISE, new):
        return False  # "not significant" may become "within the noise"
    sides = (pair for opposites in _OPPOSITES for pair in (opposites, opposites[::-1]))
    is_reversed = any(_has_lost(a, old, new) and _has_lost(b, new, old) for a, b in sides)
    return is_reversed or (was_denied != is_denied and (is_denied or bool(says(NOISE, new))))


def _is_against(claim: Claim, read: Assertion) -> bool:
    """Whether the binder reads the claim's two runs with the other one ahead."""
    turn = {(claim.a, claim.b): 1, (claim.b, claim.a): -1}.get((read.subject.get("a"), read.subject.get("b")), 0)
    pairs = [(claim.verdict, read.verdict), *product(claim.published, read.implied)]
    return bool(claim.a) and any(turn * _WAYS.get(old, 0) * _WAYS.get(new, 0) < 0 for old, new in pairs)


class Follower:
    """What the claims say, beside what the binder reads in the post as it is now."""

    def __init__(self, bound: BoundPost, parts: Sequence[Part], existing: Examination) -> None:
        self.opened, self.bound, self.parts, self.existing = bound.opened, bound, parts, existing
        self.account, self.holding = existing.account, existing.holding()
        self.read = {number: own for _, said in parts for own in said for number in own.numbers}
        self._computed = {(one.claim, one.check.statistic): one.check.computed for one in existing.findings}
        absent = ((claim, one.post) for claim, located in existing.located.items() for one in located.absences)
        here = (claim for claim, post in absent if post == bound.post.name or len(claim.post) == 1)
        self.lost = list(dict.fromkeys(here))
        findings = (one for one in existing.findings if one.claim and existing.located[one.claim].absences)
        self._printed = {(one.claim, one.check.statistic): one.published.number for one in findings if one.published}

    def _agrees(self, claim: Claim, key: str, number: Number) -> bool | None:
        """True if the binder takes a number for the claim's figure; False if for another, which makes it wrong."""
        verdict, computed = self.bound.by_number.get(number), self._computed.get((claim, key))
        if not (verdict and verdict.figure and isinstance(computed, int | float)):
            return None
        is_same = any(math.isclose(verdict.figure.value * scale, computed) for scale in (1, 100, 0.01, 1e3, 1e6))
        return True if is_same else False if verdict.status == FAIL else None

    def weight(self, claim: Claim, key: str, number: Number) -> int:
        """2 for the digits that were published, and 1 more if the binder agrees."""
        printed = self._printed.get((claim, key))
        is_same = printed is not None and abs(printed.value) == abs(number.printed.value)
        return 2 * is_same + bool(self._agrees(claim, key, number))

    def names(self, text: str) -> set[str]:
        matched = self.bound.index.names.matched(_SLOT.sub(" ", text))
        return {word for word, worth in matched.items() if worth == 1} - FILLER - {"mean", "n", "all"}

    def still_names(self, old: str, new: str, claims: Sequence[Claim]) -> bool:
        """Whether the new words have each name of the claims' own that the old had, and no other name."""
        selections = [selection for claim in claims for selection in claim.selections]
        own = " ".join(f"{one.references} {one.about} {one.reading.where} {one.reading.summary}" for one in selections)
        before, after, meant = self.names(old), self.names(new), self.names(own)
        is_other_metric = metrics_in(telling_words(new) - telling_words(f"{old} {own}"))
        return before & meant <= after <= before | meant and not is_other_metric

    def says_more(self, old: str, new: str) -> bool:
        """Whether a text has gained a name, or a word that is neither plain nor of a kind that it had."""
        kinds = (kind for kind in KNOWN if kind in f"plain having items {NOISE}".split() or says(kind, old))
        rest = self.bound.index.names.unknown(re.sub(rf"(?i){any_of(' '.join(kinds))}", " ", new)) - set(words_of(old))
        return any(word[1:].isalpha() for word in rest) or self.names(old) < self.names(new)

    def _sides(self, text: str, claim: Claim) -> list[str]:
        """The names of the claim's runs in the text's order. Where no number does, only that says which one leads."""
        runs = self.names(" ".join(claim.references))
        return [name for word in text.split() for name in sorted(self.names(word) & runs)]

    def sentences(self) -> list[Followed]:
        """For each lost quote, the likeliest place that no likelier one has taken."""
        # Only `published` says which numbers a claim had, and only runs what its words mean.
        lost = [one for one in self.lost if one.quote and not (one.cell or one.query) and one in self.holding]
        options = [option for claim in lost if claim.published or not claim.keys for option in self._options(claim)]
        found, taken = dict[Claim, Followed](), set[Number]()
        for _, option in sorted(options, key=lambda option: option[0], reverse=True):
            if option.claim not in found and taken.isdisjoint(option.keys):
                found[option.claim] = option._replace(place=self._place(option) or {})
                taken.update(option.keys if found[option.claim].place else ())
        return [found[claim] for claim in lost if claim in found]

    def _options(self, claim: Claim) -> Iterator[tuple[tuple[int, float], Followed]]:
        slots, core = list(filter(None, parse_quote(claim.quote or "").slots)), _split(claim.quote or "")[1]
        for block, numbers in self.opened.post.numbers.items():
            free = list(filter(self.account.is_free, numbers))
            spans = block.sentences() if not block.aside and (free or not slots) else []
            for (start, middle), (_, end) in [*zip(spans, spans, strict=True), *pairwise(spans)]:
                keys = self._paired(claim, slots, [number for number in free if start <= number.printed.start < end])
                if middle < end and len({number.printed.start < middle for number in keys}) < 2:
                    continue
                weights = {number: self.weight(claim, key, number) for number, key in keys.items()}
                is_telling = any(own in (1, 3) or (own and len(one.printed.digits) > 3) for one, own in weights.items())
                weight, like = sum(weights.values()), likeness(core, block.text[start:end])
                if is_telling or weight >= 4 or (like >= (0.3 if weight else 0.6) and (keys or not slots)):
                    yield (weight, like), Followed(claim, block, start, end, keys, {})

    def _paired(self, claim: Claim, slots: Sequence[str], numbers: Sequence[Number]) -> dict[Number, str]:
        """Keys by their digits; one whose digits have changed takes the nearest number that is printed like it."""
        options, keys, wanted = [], dict[Number, str](), {abs(printed.value) for printed in self._printed.values()}
        for key, number in product(slots, numbers):
            old, new = self._printed.get((claim, key)), number.printed
            is_alike = not number.aside and (not old or new.unit == old.unit or (not new.unit and new.step == old.step))
            if (weight := self.weight(claim, key, number)) or (is_alike and abs(new.value) not in wanted):
                options.append((-weight, abs(abs(old.value) - abs(new.value)) if old else 0, key, number))
        for *_, key, number in sorted(options, key=lambda option: option[:2]):
            keys |= {} if number in keys or key in keys.values() else {number: key}
        return keys

    def _place(self, option: Followed) -> Entry | None:
        (claim, block, first, last, keys, _), (context, core) = option, _split(option.claim.quote or "")
        start = [at for at, _ in block.sentences() if at <= first][-1 - context :][0]
        old, new = claim.quote or "", template(block, self.opened.post.numbers[block], keys, start, last)
        headings = [heading.text for heading in block.headings[::-1]]
        is_under = self.opened.finder.is_under(block, claim.section)
        if not is_under and (named := self.names(claim.section or "")):
            headings.sort(key=lambda text: -len(named & self.names(text)))
            old, new = f"{claim.section} {old}", f"{next(iter(headings), '')} {new}"
        opinions = {self._agrees(claim, key, number) for number, key in keys.items() if key != "n" or len(keys) == 1}
        end, read = len(block.text[:last].rstrip(" \n.!?:;")), [self.read[one] for one in keys if one in self.read]
        if read and len(read) == len(keys) and (not claim.verdict or any(own.verdict for own in read)):
            end = min(end, max(own.end for own in read))
        said, by_number = block.text[first:end], self.bound.by_number
        is_turned = _is_turned(core, said) or any(_is_against(claim, own) for own in read) or False in opinions
        # A number whose words were not read may still repeat a cell, and be said of something else.
        is_read = keys and all(own and own.figure and not own.figure.source for own in map(by_number.get, keys))
        is_agreed = opinions == {True} and (is_read or claim.a)
        is_like = self.names(new) and self._sides(old, claim) == self._sides(new, claim)
        is_same = is_agreed or (is_like and not self.says_more(old, block.text[first:last]))
        is_unsaid = _has_lost(NOISE if claim.verdict and not keys else _ORDERS, core, said)
        is_unsaid = is_unsaid and not is_read and {"a", "b"}.isdisjoint(keys.values())
        has_new_verdict = not claim.verdict and _has_lost(NOISE, said, core)
        if is_turned or is_unsaid or has_new_verdict or not is_same or not self.still_names(old, new, [claim]):
            return None
        titles = [claim.section] if claim.section and is_under else [text for own in read for text in own.titles]
        placed = Assertion({}, block, {number: (key, "") for number, key in keys.items()}, end=end)
        placed.start, placed.sentence = min([start, *(own.start for own in read)]), (first, last)
        placed.titles = titles or [text for text in headings if claim.section and self.names(text)]
        entry = prose_entry(self.opened, placed)
        return entry and {key: entry[key] for key in ("section", "quote") if key in entry}


def _split(quote: str) -> tuple[int, str]:
    """How many sentences a quote has for context, and the rest, which has its numbers."""
    sentences = re.split(r"(?<!\bvs)[.!?]\s+(?=[A-Z{])", quote)
    first = next((at for at, text in enumerate(sentences) if re.search(r"\{\w+\}", text)), len(sentences) - 1)
    return first, ". ".join(sentences[first:])


def requoted(entry: Entry, followed: Followed) -> tuple[Entry, list[str]]:
    """The entry in its new place, and the keys that the sentence no longer has."""
    old, quote, slots = entry["quote"], followed.place["quote"], parse_quote(entry["quote"]).slots
    gone = [key for key in slots if key and key not in followed.keys.values()]
    # What only words stood for goes with those words.
    if followed.keys and _has_lost(_ORDERS, old, quote):
        gone += [key for key in entry.get("published", ()) if key not in slots]
    gone += ["verdict"] if "verdict" in entry and _has_lost(NOISE, old, quote) else []
    needs = {"verdict": "verdict", "within": "verdict", "among": "rank"}
    new = {key: value for key, value in entry.items() if needs.get(key) not in gone} | followed.place
    if "published" in new:
        new["published"] = {key: text for key, text in new["published"].items() if key not in gone}
    return {key: value for key, value in new.items() if key != "section" or key in followed.place}, gone
