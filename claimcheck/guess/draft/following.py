"""Where a claim's sentence stands after an edit. Digits and words find it, and a change of meaning stops it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, pairwise

from attrs import evolve, frozen

from claimcheck.claims.checking import Finding
from claimcheck.claims.claim import Claim
from claimcheck.claims.quoting import Assertion, Entry, find_quote, prose_entry, template
from claimcheck.claims.verification import Examination
from claimcheck.core.check import ERROR, FAIL, OK, check
from claimcheck.core.formulas import RANK, in_digits
from claimcheck.core.grammar import Printed, parse_number
from claimcheck.errors import ClaimcheckError
from claimcheck.guess.draft.proposals import Part
from claimcheck.guess.facts.words import FILLER, KNOWN_METRICS, telling_words
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.vocabulary import each, says
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Block, Number
from claimcheck.posts.quotes import Placeholder, parse_quote, word_spans

_SLOT = re.compile(r"\{\w*\}")
_OPPOSITES = (("rise", "fall"), ("good", "bad"), ("ahead", "behind"), ("highest", "lowest"), ("significant", "noise"))
_WAYS: dict[str | None, int] = {"better": 1, "diff": 1, "worse": -1, "drop": -1}
_VERDICTS, _ORDERS = _OPPOSITES[-1], (*chain(*_OPPOSITES[:-1]), "best", "multiple")
_NO_NAMES = FILLER | {"mean", "n", "all"}


@frozen(eq=False)
class Followed:
    claim: Claim
    block: Block
    start: int
    end: int
    keys: Mapping[Number, str]
    # The new `section` and `quote`; None where the sentence now says something else.
    place: Entry | None = None


def likeness(old: str, new: str) -> float:
    """The share of a text's words that another has."""
    words = telling_words(_SLOT.sub(" ", old))
    return len(words & telling_words(new)) / max(2, len(words))


def _has_lost(kinds: Sequence[str], old: str, new: str) -> bool:
    return any(says(kind, old) for kind in kinds) and not any(says(kind, new) for kind in kinds)


def _speaks_of_noise(text: str) -> bool:
    return bool(says("significant", text) or says("noise", text))


def _is_turned(old: str, new: str) -> bool:
    sides = (pair for one in _OPPOSITES for pair in (one, one[::-1]))
    is_reversed = any(says(a, old) and says(b, new) and not (says(b, old) or says(a, new)) for a, b in sides)
    # "Not significant" may become "within the noise".
    denied = [bool(each("negation", text) or says("noise", text)) for text in (old, new)]
    if _speaks_of_noise(old) and _speaks_of_noise(new) and all(denied):
        return False
    return is_reversed or (denied[0] != denied[1] and (denied[1] or _speaks_of_noise(new)))


def _is_against(claim: Claim, read: Assertion) -> bool:
    """Whether the binder reads the claim's two runs with the other one ahead."""
    sides = read.subject.get("a"), read.subject.get("b")
    turn = {(claim.a, claim.b): 1, (claim.b, claim.a): -1}.get(sides, 0) if claim.a else 0
    verdicts = _WAYS.get(claim.verdict, 0) * _WAYS.get(read.verdict, 0)
    changes = (_WAYS.get(old, 0) * _WAYS.get(new, 0) for old in claim.published for new in read.implied)
    return any(turn * one < 0 for one in (verdicts, *changes))


class Follower:
    """What the claims say, beside what the binder reads in the post as it is now."""

    def __init__(self, opened: OpenPost, bound: BoundPost, parts: Sequence[Part], existing: Examination) -> None:
        self.opened, self.bound, self.parts, self.existing = opened, bound, parts, existing
        self.read = {number: one for part in parts for one in part.assertions for number in one.numbers}
        self._computed = {(one.claim, one.check.statistic): one.check.computed for one in existing.findings}
        self._printed: dict[tuple[Claim, str], Printed] = {}
        lost = [
            claim
            for claim, own in existing.located.items()
            if any(one.post == opened.post.name or len(claim.post) == 1 for one in own.absences)
        ]
        self.holding, self.lost = holding(existing), lost
        for claim, key in ((one, key) for one in self.lost for key in one.published):
            with suppress(ClaimcheckError):
                self._printed[claim, key] = parse_number(claim.published[key].text, existing.project.claims.decimal)

    def agrees(self, claim: Claim, key: str, number: Number) -> bool | None:
        """True if the binder takes a number for the claim's figure; False if for another, which makes it wrong."""
        verdict, computed = self.bound.by_number.get(number), self._computed.get((claim, key))
        if not (verdict and verdict.figure and verdict.status in (OK, FAIL) and isinstance(computed, int | float)):
            return None
        if any(math.isclose(verdict.figure.value * scale, computed) for scale in (1, 100, 0.01, 1e3, 1e6)):
            return True
        return False if verdict.status == FAIL else None

    def weight(self, claim: Claim, key: str, number: Number) -> int:
        """2 for the digits that were published, and 1 more if the binder agrees."""
        printed = self._printed.get((claim, key))
        is_same = printed is not None and abs(printed.value) == abs(number.printed.value)
        return 2 * is_same + bool(self.agrees(claim, key, number))

    def _names(self, text: str) -> set[str]:
        matched = self.bound.index.names.matched(_SLOT.sub(" ", text))
        return {word for word, strength in matched.items() if strength == 1} - _NO_NAMES

    def still_names(self, old: str, new: str, claims: Sequence[Claim]) -> bool:
        """Whether the new words have each name of the claims' own that the old had, and no other name."""
        selections = [one for claim in claims for one in claim.selections]
        own = " ".join(f"{one.references} {one.about} {one.reading.where} {one.reading.summary}" for one in selections)
        before, after, meant = self._names(old), self._names(new), self._names(own)
        metrics = {word for word in telling_words(new) - telling_words(f"{old} {own}") if word in KNOWN_METRICS}
        return before & meant <= after <= before | meant and not metrics

    def _sides(self, text: str, claim: Claim) -> list[str]:
        """The names of the claim's runs in the text's order. Where no number does, only that says which one leads."""
        runs = self._names(" ".join(claim.references))
        return [name for word in text.split() for name in sorted(self._names(word) & runs)]

    def is_renamed(self, old: str, new: str, claims: Sequence[Claim]) -> bool:
        """A label is followed only to one that says what it said."""
        is_named = bool(self._names(new)) or telling_words(old) == telling_words(new)
        return is_named and self.still_names(old, new, claims) and all(claim in self.holding for claim in claims)

    def sentences(self) -> list[Followed]:
        """For each lost quote, the likeliest place that no likelier one has taken."""
        # Only `published` says which numbers a claim had, and only runs what its words mean.
        lost = [one for one in self.lost if one.quote and not one.cell and one in self.holding and not one.query]
        lost = [one for one in lost if one.published or not one.keys]
        options = [one for claim in lost for one in self._options(claim)]
        found: dict[Claim, Followed] = {}
        taken: set[Number] = set()
        for _, one in sorted(options, key=lambda option: option[0], reverse=True):
            if one.claim not in found and taken.isdisjoint(one.keys):
                found[one.claim] = evolve(one, place=self._place(one))
                taken |= one.keys.keys() if found[one.claim].place else set()
        return [found[claim] for claim in lost if claim in found]

    def _options(self, claim: Claim) -> Iterator[tuple[tuple[int, float], Followed]]:
        slots, core = [one for one in parse_quote(claim.quote or "").slots if one], _split(claim.quote or "")[1]
        account = self.existing.account
        for block, numbers in self.opened.post.numbers.items():
            free = [
                one for one in numbers if account.is_open(one) or (one.printed.is_word and one not in account.checked)
            ]
            spans = block.sentences() if not block.aside and (free or not slots) else []
            for (start, middle), (_, end) in [*zip(spans, spans, strict=True), *pairwise(spans)]:
                keys = self._paired(claim, slots, [one for one in free if start <= one.printed.start < end])
                if middle < end and len({one.printed.start < middle for one in keys}) < 2:
                    continue
                weights, like = (
                    [self.weight(claim, key, one) for one, key in keys.items()],
                    likeness(core, block.text[start:end]),
                )
                is_telling = any(
                    w % 2 or (w and len(one.printed.digits) > 3) for one, w in zip(keys, weights, strict=True)
                )
                if is_telling or sum(weights) >= 4 or (like >= (0.3 if any(weights) else 0.6) and (keys or not slots)):
                    yield (sum(weights), like), Followed(claim, block, start, end, keys)

    def _paired(self, claim: Claim, slots: Sequence[str], numbers: Sequence[Number]) -> dict[Number, str]:
        """Keys by their digits; one whose digits have changed takes the nearest number that is printed like it."""
        options = []
        for key, number in ((key, number) for key in slots for number in numbers):
            old, new = self._printed.get((claim, key)), number.printed
            is_alike = not number.aside and (not old or new.unit == old.unit or (not new.unit and new.step == old.step))
            if (weight := self.weight(claim, key, number)) or (is_alike and not self._is_wanted(number)):
                options.append((-weight, abs(abs(old.value) - abs(new.value)) if old else 0, key, number))
        keys: dict[Number, str] = {}
        for *_, key, number in sorted(options, key=lambda one: one[:2]):
            keys |= {} if number in keys or key in keys.values() else {number: key}
        return keys

    def _is_wanted(self, number: Number) -> bool:
        return any(abs(one.value) == abs(number.printed.value) for one in self._printed.values())

    def _place(self, one: Followed) -> Entry | None:
        claim, block, numbers = one.claim, one.block, self.opened.post.numbers[one.block]
        context, core = _split(claim.quote or "")
        start = [at for at, _ in block.sentences() if at <= one.start][-1 - context :][0]
        old, new = claim.quote or "", template(block, numbers, one.keys, start, one.end)
        headings = [heading.text for heading in block.headings[::-1]]
        is_under = self.opened.finder.is_under(block, claim.section)
        if not is_under and (named := self._names(claim.section or "")):
            headings.sort(key=lambda text: -len(named & self._names(text)))
            old, new = f"{claim.section} {old}", f"{next(iter(headings), '')} {new}"
        opinions = {
            self.agrees(claim, key, number) for number, key in one.keys.items() if key != "n" or len(one.keys) == 1
        }
        end = one.start + len(block.text[one.start : one.end].rstrip(" \n.!?:;"))
        read = [self.read[number] for number in one.keys if number in self.read]
        if read and len(read) == len(one.keys) and (not claim.verdict or any(own.verdict for own in read)):
            end = min(end, max(own.end for own in read))
        said = block.text[one.start : end]
        if (
            _is_turned(core, said)
            or any(_is_against(claim, own) for own in read)
            or False in opinions
            or not self.still_names(old, new, [claim])
            or not (opinions == {True} or (self._names(new) and self._sides(old, claim) == self._sides(new, claim)))
        ):
            return None
        if not one.keys and _has_lost(_VERDICTS if claim.verdict else _ORDERS, core, said):
            return None
        titles = [claim.section] if claim.section and is_under else [text for own in read for text in own.titles]
        placed = Assertion({}, block, {number: (key, "") for number, key in one.keys.items()}, end=end)
        placed.start, placed.sentence = min([start, *(own.start for own in read)]), (one.start, one.end)
        placed.titles = titles or [text for text in headings if claim.section and self._names(text)]
        entry = prose_entry(self.opened, placed)
        return entry and {key: entry[key] for key in ("section", "quote") if key in entry}


def _split(quote: str) -> tuple[int, str]:
    """How many sentences a quote has for context, and the rest, which has its numbers."""
    sentences = re.split(r"(?<!\bvs)[.!?]\s+(?=[A-Z{])", quote)
    first = next((at for at, text in enumerate(sentences) if re.search(r"\{\w+\}", text)), len(sentences) - 1)
    return first, ". ".join(sentences[first:])


def requoted(entry: Entry, one: Followed) -> tuple[Entry, list[str]]:
    """The entry in its new place, and the keys that the sentence no longer has."""
    assert one.place
    old, quote = entry["quote"], one.place["quote"]
    slots = parse_quote(old).slots
    gone = [key for key in slots if key and key not in one.keys.values()]
    # What only words stood for goes with those words.
    gone += [
        key for key in entry.get("published", ()) if key not in slots and one.keys and _has_lost(_ORDERS, old, quote)
    ]
    gone += ["verdict"] if "verdict" in entry and _has_lost(_VERDICTS, old, quote) else []
    needs = {"verdict": "verdict", "within": "verdict", "among": "rank"}
    new = {key: value for key, value in entry.items() if needs.get(key) not in gone} | one.place
    if "published" in new:
        new["published"] = {key: text for key, text in new["published"].items() if key not in gone}
    return {key: value for key, value in new.items() if key != "section" or key in one.place}, gone


# Where a quote stands after its sentence was reworded, told by words alone.
#
# A query does not say what its words mean, so only a rewording that cannot change their meaning is followed.

_PLAIN_WORDS = """
    a an the its our of at with is are was were has have had now gets get got reaches reach reached achieves achieve
    achieved attains attain attained scores scored yields yield yielded gives give gave , : ( ) - .
"""
_PLAIN = frozenset(_PLAIN_WORDS.split())
Token = tuple[str | Number, int, int]


def _telling(claim: Claim) -> list[str | Placeholder]:
    return [part for part in parse_quote(claim.quote or "", bool(claim.query)).parts if part not in _PLAIN]


def _sentences(opened: OpenPost) -> Iterator[tuple[tuple[int, int], Block, list[Token]]]:
    """Each sentence with its block, and with its numbers and the words that are not plain."""
    for block, numbers in opened.post.numbers.items():
        results: list[Token] = [(one, one.printed.start, one.printed.end) for one in numbers if not one.aside]
        inside = {at for _, start, end in results for at in range(start, end)}
        words: list[Token] = [one for one in word_spans(block.text) if one[0] not in _PLAIN and one[1] not in inside]
        tokens = sorted(results + words, key=lambda token: token[1])
        for start, end in () if block.aside else block.sentences():
            yield (start, end), block, [one for one in tokens if start <= one[1] < end]


def _orders(parts: list[str | Placeholder]) -> list[list[str | Placeholder]]:
    """A lone number may move among its words: "{value} accuracy" is "an accuracy of {value}"."""
    slots, words = (
        [one for one in parts if isinstance(one, Placeholder)],
        [one for one in parts if isinstance(one, str)],
    )
    if len(slots) != 1:
        return [parts]
    at = parts.index(slots[0])
    return [[*words[:to], slots[0], *words[to:]] for to in (at, at - 1, at + 1) if 0 <= to <= len(words)]


def _keys(parts: Sequence[str | Placeholder], tokens: Sequence[Token]) -> dict[Number, str] | None:
    keys: dict[Number, str] = {}
    for part, (token, *_) in zip(parts, tokens, strict=True):
        if isinstance(part, Placeholder) and isinstance(token, Number):
            keys |= {token: part.name} if part.name else {}
        elif part != token:
            return None
    return keys


def reworded(claim: Claim, opened: OpenPost, examination: Examination) -> Entry | None:
    """The new `quote`, and maybe `section`, if one sentence has the quote's telling words in their order."""
    parts, found = _telling(claim), []
    for sentence, block, tokens in _sentences(opened) if any(isinstance(one, str) for one in parts) else ():
        for order in _orders(parts):
            for at in range(len(tokens) - len(order) + 1):
                own = tokens[at : at + len(order)]
                keys = _keys(order, own)
                if keys is not None and all(map(examination.account.is_open, keys)):
                    found.append((block, keys, (own[0][1], own[-1][2]), sentence))
    found = [one for one in found if opened.finder.is_under(one[0], claim.section)]
    return find_quote(opened, *found[0], claim.section, bool(claim.query)) if len(found) == 1 else None


def holding(examination: Examination) -> set[Claim]:
    """The claims whose `published` numbers, verdict or statement are true of the data, wherever their words are."""

    def holds(claim: Claim, finding: Finding) -> bool:
        if finding.published:
            return finding.published.status == OK
        if finding.check.statistic == "verdict":
            return finding.check.computed == claim.verdict
        if finding.check.statistic == RANK and RANK in claim.published:
            return in_digits(claim.published[RANK].text) == str(finding.check.computed)
        return finding.check.computed == 1 if claim.is_statement else finding.check.status != ERROR

    wrong = {one.claim for one in examination.findings if one.claim and not holds(one.claim, one)}
    return set(examination.located) - wrong


def is_read_in_full(opened: OpenPost) -> bool:
    return not any(one.is_seen for one in opened.post.omissions)


def has_its_number(claims: Sequence[Claim], opened: OpenPost, examination: Examination) -> bool:
    """Whether a number that nothing accounts for is one that these claims published, or one of their figures."""
    free = [one.printed for one in opened.post.every_number() if examination.account.is_open(one)]
    own = set(claims)
    findings = [one for one in examination.findings if one.claim in own]
    sizes = {abs(one.published.number.value) for one in findings if one.published and not one.published.number.bound}
    figures = [one.quantity for one in findings if one.quantity]
    return any(abs(one.value) in sizes or any(check(one, figure).status == OK for figure in figures) for one in free)


def is_gone(claim: Claim, opened: OpenPost, examination: Examination) -> bool:
    """Whether all its post was read, and neither its numbers nor its words are left."""
    if not is_read_in_full(opened) or has_its_number([claim], opened, examination):
        return False
    words = {one for one in _telling(claim) if isinstance(one, str)}
    for _, block, tokens in _sentences(opened):
        numbers = [one for one, *_ in tokens if isinstance(one, Number)]
        shared = words.intersection(one for one, *_ in tokens if isinstance(one, str))
        if block.tag in ("td", "th") and claim.keys:
            continue
        if shared and any(map(examination.account.is_open, numbers)):
            return False
        # What it says in words may stand beside numbers that other claims have.
        is_in_words = claim.verdict or not claim.keys or claim.rivals
        if 2 * len(shared) >= len(words) > 0 if is_in_words else 2 * len(shared) > len(words) and not numbers:
            return False
    return True
