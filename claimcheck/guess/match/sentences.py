"""A post's prose as sentences of slots."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from attrs import define, evolve, field, frozen

from claimcheck.core.grammar import Printed
from claimcheck.core.units import TIMES
from claimcheck.guess.match.features import SCOPES, Scope
from claimcheck.guess.match.grids import headings_scope, marks_of
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.vocabulary import CLAUSE_END, KNOWN, Vocabulary, any_of, each, says
from claimcheck.posts.post import Block, Number, Post

# How many characters on either side of a number are read.
_REACH = 300
_FROM = re.compile(r"(?i)(?:\bfrom(?:\s[^,;]{1,40}['’]s)?|从)\W*$")
_TO = r"[^,;]{0,30}?(?:\bto\b|\w*到|至)\W*"
_LEVEL = re.compile(r"(?i)[\s-]*(?:\w+[\s-]){0,2}(?:CIs?\b|confidence|interval|credible)")


@define(eq=False)
class Sentence:
    block: Block
    start: int
    end: int
    # The block's text with the digits of its results blanked, so that none of them is taken for a name.
    text: str
    around: Scope
    # What leads into its list.
    lead: "Sentence | None"
    # Its results, and the levels of its intervals.
    numbers: list[Printed] = field(factory=list)
    slots: list[Slot] = field(factory=list)
    # Where each slot's clause is.
    clauses: dict[Slot, tuple[int, int]] = field(factory=dict)

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]

    def before(self, slot: Slot) -> str:
        return self.text[max(self.start, slot.printed.start - _REACH) : slot.printed.start]

    def after(self, slot: Slot) -> str:
        return self.text[slot.printed.end : min(self.end, slot.printed.end + _REACH)]

    def denies(self, slot: Slot) -> bool:
        return bool(says("negation", re.split(r"(?i)[;:—(]|\b(?:but|yet|so)\b", self.before(slot))[-1]))

    def is_ordered(self, first: Slot, second: Slot) -> bool:
        """Whether two numbers are "from X to Y" or "X → Y"."""
        between = self.block.text[first.printed.end : second.printed.start]
        is_from = _FROM.search(self.before(first)) and re.fullmatch(_TO, between)
        return bool(is_from or re.fullmatch(r"[^,;]{0,30}?(?:→|->)[^,;]{0,20}", between))

    def beside(self, slot: Slot, words: int) -> tuple[str, str]:
        """The last words of its clause before a number, and the first after it."""
        start, end = self.clauses[slot]
        before, after = self.text[start : slot.printed.start].split(), self.text[slot.printed.end : end].split()
        return " ".join(before[-words:]), " ".join(after[:words])


def is_level(number: Number) -> bool:
    """Whether it is the 95% of "95% CI", which is chosen and not measured."""
    printed = number.printed
    return (
        printed.value in (80, 90, 95, 99) and printed.unit == "%" and bool(_LEVEL.match(number.block.text, printed.end))
    )


def _is_result(number: Number) -> bool:
    printed, block = number.printed, number.block
    if block.tag != "pre":
        return not number.aside or (
            printed.is_word
            and printed.unit == TIMES
            and bool(re.match(r"\s(?:as|\w+er|more|less|the)\b", block.text[printed.end :][:12]))
        )
    line = block.text[block.text.rfind("\n", 0, printed.start) + 1 : printed.end + 40].partition("\n")[0]
    stands_alone = not re.match(r"[\w@.#-]", block.text[printed.start - 1 : printed.start])
    return printed.unit in ("%", "points", "times") and stands_alone and not re.search(r"[=\"{]|--\w", line)


def _is_in_name(number: Number, labels: str) -> bool:
    """Whether it is the version in a name that a table's label has too."""
    printed = number.printed
    name = re.search(r"\b[A-Z][\w.]*\s\Z", number.block.text[max(0, printed.start - 20) : printed.start])
    return bool(
        name and not printed.unit and len(printed.digits) < 4 and f"{name[0].strip()} {printed.digits}" in labels
    )


def sentences_of(post: Post, taken: Collection[Number]) -> Iterator[Sentence]:
    """Every sentence that has words, in order. `taken` are the numbers of tables."""
    labels = " ".join(block.text for block in post.blocks if block.tag in ("td", "th") and block.text[:1].isalpha())
    last: Sentence | None = None
    previous: Block | None = None
    for block in post.blocks:
        if block.aside:
            continue
        numbers = [one for one in post.numbers.get(block, ()) if one not in taken and _is_result(one)]
        numbers = [one for one in numbers if not _is_in_name(one, labels)]
        if block.tag in ("td", "th", "pre") and not numbers:
            continue
        text = _blanked(block.text, numbers)
        spans = [one.span() for one in re.finditer(r".+", text)] if block.tag == "pre" else block.sentences()
        # What leads into a list is said of each of its items.
        lead = (
            last
            if last and (block.tag == "li" or last.block is previous) and last.words.rstrip().endswith(":")
            else None
        )
        around = (*headings_scope(block), (last.words[-_REACH:] if last and block.tag == "li" else "", SCOPES.heading))
        for start, end in spans:
            paragraph = (
                (text[max(0, start - _REACH) : start], SCOPES.paragraph),
                (text[end : end + _REACH], SCOPES.title),
            )
            sentence = Sentence(block, start, end, text, around + paragraph, lead)
            own = [one for one in numbers if start <= one.printed.digits_at < end]
            sentence.numbers = [one.printed for one in own]
            _add_slots(sentence, [one for one in own if not is_level(one)])
            last = last if block.tag == "li" else sentence
            yield sentence
        previous = block


def _blanked(text: str, numbers: Sequence[Number]) -> str:
    characters = list(text.replace("\n", " ") if numbers and numbers[0].block.tag != "pre" else text)
    for one in numbers:
        printed = one.printed
        if printed.unit or not printed.is_whole or len(printed.digits) > 2:
            characters[printed.digits_at : printed.digits_end] = "0" * (printed.digits_end - printed.digits_at)
    return "".join(characters)


def _add_slots(sentence: Sentence, numbers: Sequence[Number]) -> None:
    text, printed = sentence.text, [one.printed for one in numbers]
    cuts = list(CLAUSE_END.finditer(text, sentence.start, sentence.end))
    starts, ends = [sentence.start, *(one.end() for one in cuts)], [*(one.start() for one in cuts), sentence.end]
    for at, number in enumerate(numbers):
        own = number.printed
        start = starts[bisect_right(starts, own.start, lo=1) - 1]
        end = ends[bisect_left(ends, own.digits_end - 1, hi=len(cuts))]
        # Two numbers in one clause divide its words between them.
        if at and printed[at - 1].end > start and "(" not in text[printed[at - 1].end : own.start]:
            start = printed[at - 1].end
        start, end = max(start, own.start - _REACH), max(own.end, min(end, own.end + _REACH))
        mark = marks_of(sentence.block.text, printed, at)
        clause = f"{text[start : own.start]} {text[own.end : end]}"
        # "Over 200 queries" is across them.
        is_across = own.text.lower().startswith("over ") and own.is_whole and not own.unit
        slot = Slot(
            number,
            evolve(own, unit=own.unit or own.implied_unit, bound=None if is_across else own.bound),
            (),
            (clause, "", mark),
        )
        slot.scope = (
            (clause, SCOPES.label),
            (mark + " cost" * own.is_money, SCOPES.label),
            (sentence.before(slot), SCOPES.sentence),
            (sentence.after(slot), SCOPES.later),
            *sentence.around,
        )
        sentence.slots.append(slot)
        sentence.clauses[slot] = start, end


# A sentence as names, numbers and known words, as far as it is understood.

# What each character of a name and of a number becomes, so that a pattern can speak of them.
NAME, NUMBER = "§", "№"
_LONGEST = 600
_TOKEN = re.compile(r"""["“”„«»≠?]|(?<!\w)['‘]|\w(?:[\w@+-]|[./](?=\w))*|['’]s\b""")
_KNOWN = re.compile(rf"(?i)(?:{any_of(' '.join(KNOWN))}|['’]s\b)")
_PHRASE = re.compile(r"(?i)(?:compared|relative|ahead|out|comes in|stands|sits|edges|within|not|no|statistically|n)\b")
# In "A, which builds on B, has 0.5" the number is not B's.
_ASIDE = re.compile(rf",\s(?:which|who|whose)\s[^,{NUMBER}]*,(?=\s(?!and\b)[a-z])")
_BREAK = re.compile(r";|—|\s[-–]\s|,\s(?:and|but|while|whereas|which|so)\b")
_MENTION = re.compile(rf"{NAME}+(?:\s(?:with\s|\+\s)?{NAME}+)*")
_AGAINST = re.compile(rf"(?i){any_of('baseline')}\s(?:the\s|that of\s|our\s)*\Z")
_VERB = re.compile(rf"\s{any_of('having rise fall good bad')}(?<!with)")
_CHANGED = re.compile(rf"(?i)(?:{any_of('rise fall good bad')}|takes)\s(?:the\s)?\Z")


class Mention(NamedTuple):
    start: int
    end: int
    text: str
    # Whether it is what the subject is compared with.
    is_baseline: bool


@frozen(eq=False)
class Parse:
    sentence: Sentence
    # The block's text up to the first word that is not known, with its names and numbers masked.
    masked: str
    mentions: list[Mention]

    @property
    def is_whole(self) -> bool:
        return len(self.masked) >= self.sentence.end

    def clause_end(self, at: int) -> int | None:
        """Where the statement ends that a place is in; None unless all up to there is understood."""
        found = _BREAK.search(self.masked, at)
        return found.start() if found else self.sentence.end if self.is_whole else None

    def within(self, start: int, end: int, baseline: bool = False) -> list[Mention]:
        return [one for one in self.mentions if start <= one.start < end and one.is_baseline == baseline]

    def names(self, start: int, end: int, baseline: bool = False) -> str:
        return " ".join(one.text for one in self.within(start, end, baseline))


def parse(sentence: Sentence, vocabulary: Vocabulary) -> Parse:
    text = sentence.block.text
    masked = list(" " * sentence.start + text[sentence.start : min(sentence.end, sentence.start + _LONGEST)])
    for printed in sentence.numbers:
        if printed.end <= len(masked):
            masked[printed.start : printed.end] = NUMBER * (printed.end - printed.start)
    words, at = _ASIDE.sub(lambda aside: " " * len(aside[0]), "".join(masked)), sentence.start
    masked = list(words)
    while token := _TOKEN.search(words, at):
        known, at = _KNOWN.match(words, token.start()), token.end()
        if (phrase := _PHRASE.match(token[0])) and (known := _longest(words, token.start())):
            at = max(at, known.end())
        if not (phrase and known) and vocabulary.is_name(token[0], bool(known)):
            masked[token.start() : at] = NAME * len(token[0])
        elif not known and not vocabulary.is_theme(token[0]):
            del masked[token.start() :]
            break
    return Parse(sentence, "".join(masked), _mentions(text, "".join(masked)))


def _longest(words: str, at: int) -> re.Match[str] | None:
    found = (one for kind in KNOWN for one in each(kind, words) if one.start() == at)
    return max(found, key=lambda one: one.end(), default=None)


def _mentions(text: str, masked: str) -> list[Mention]:
    found: list[Mention] = []
    for one in _MENTION.finditer(masked):
        before = text[max(0, one.start() - 30) : one.start()]
        # "Over A and B" and "over A, B and C", but not "over A, and B has" or "against A, B moves".
        between = masked[found[-1].end : one.start()] if found and found[-1].is_baseline else ""
        is_listed = between == " and " or (between == ", " and re.match(rf"(?:,| and) {NAME}", masked[one.end() :]))
        is_listed = is_listed and not _VERB.match(masked, one.end())
        is_owner = found and _CHANGED.search(before) and re.match(r"['’]s\b", masked[one.end() :])
        is_baseline = bool(_AGAINST.search(before) or is_listed or is_owner)
        found.append(Mention(*one.span(), text[one.start() : one.end()], is_baseline))
    return found
