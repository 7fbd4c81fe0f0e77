"""A post's prose as sentences of slots, and each sentence as names, numbers and known words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from attrs import define, evolve, field

from claimcheck.core.units import TIMES
from claimcheck.guess.match.grids import HEADING, headings_scope
from claimcheck.guess.match.slots import Slot, mark_of
from claimcheck.guess.match.vocabulary import KNOWN, MOVES, Vocabulary, any_of, pattern_of, says
from claimcheck.posts.post import Block, Number, Post

Span = tuple[int, int]
# What each character of a name and of a number becomes, so that a pattern can speak of them.
NAME, NUMBER = "§", "№"
# How many characters on either side of a number are read, and how many of a sentence.
_REACH, _LONGEST = 300, 600
# Where one number's words end and the next one's begin; and where a statement ends.
_JOINTS = r"and|but|while|whereas|vs|versus|against|than|to(?=\s\W?\d)"
_CLAUSE_END = re.compile(rf"(?i)[;，；、·|—→]|,(?!\d)|\s[-–—]+\s|(?<=\d)\W{{0,3}}[)）]|->|\b(?:{_JOINTS})\b")
_BREAK = re.compile(r";|—|\s[-–]\s|,\s(?:and|but|while|whereas|which|so)\b")
_TOKEN = re.compile(r"""["“”„«»≠?]|(?<!\w)['‘]|\w(?:[\w@+-]|[./](?=\w))*|['’]s\b""")
_LEVEL = re.compile(r"(?i)[\s-]*(?:\w+[\s-]){0,2}(?:CIs?\b|confidence|interval|credible)")


class Mention(NamedTuple):
    start: int
    end: int
    text: str
    # Whether it is what the subject is compared with.
    is_baseline: bool


@define(eq=False, slots=False)
class Sentence:
    vocabulary: Vocabulary
    block: Block
    start: int
    end: int
    # The block's text with the digits of its results blanked, so that none of them is taken for a name.
    text: str
    # What leads into its list, the levels of its intervals, and each other number with where its clause is.
    lead: "Sentence | None"
    levels: list[Number]
    slots: dict[Slot, Span] = field(factory=dict)

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]

    def before(self, slot: Slot) -> str:
        return self.text[max(self.start, slot.printed.start - _REACH) : slot.printed.start]

    def after(self, slot: Slot) -> str:
        return self.text[slot.printed.end : min(self.end, slot.printed.end + _REACH)]

    def is_ordered(self, first: Slot, second: Slot) -> bool:
        """Whether two numbers are "from X to Y" or "X → Y"."""
        is_from = re.search(r"(?i)(?:\bfrom(?:\s[^,;]{1,40}['’]s)?|从)\W*$", self.before(first))
        to = r"(?:\bto\b|\w*到|至)\W*" if is_from else r"(?:→|->)[^,;]{0,20}"
        return bool(re.fullmatch(r"[^,;]{0,30}?" + to, self.block.text[first.printed.end : second.printed.start]))

    @cached_property
    def masked(self) -> str:
        """The block's text up to the first word that is not known, with this sentence's names and numbers masked."""
        text, at = " " * self.start + self.block.text[self.start : min(self.end, self.start + _LONGEST)], self.start
        for printed in (number.printed for number in (*(slot.number for slot in self.slots), *self.levels)):
            text = text[: printed.start] + NUMBER * len(text[printed.start : printed.end]) + text[printed.end :]
        masked = text
        while token := _TOKEN.search(text, at):
            known = [found.end() for kind in KNOWN if (found := pattern_of(kind).match(text, token.start()))]
            at, is_known = max([token.end(), *known]), bool(known) or token[0] in ("'s", "’s")
            if at == token.end() and self.vocabulary.is_name(token[0], is_known):
                masked = masked[: token.start()] + NAME * len(token[0]) + masked[at:]
            elif not is_known and not self.vocabulary.is_theme(token[0]):
                return masked[: token.start()]
        return masked

    @property
    def is_understood(self) -> bool:
        return len(self.masked) >= self.end

    def statement_end(self, at: int) -> int | None:
        """Where the statement ends that a place is in; None unless all up to there is understood."""
        found = _BREAK.search(self.masked, at)
        return found.start() if found else self.end if self.is_understood else None

    @cached_property
    def mentions(self) -> list[Mention]:
        text, found = self.block.text, list[Mention]()
        for name in re.finditer(rf"{NAME}+(?:\s(?:with\s|\+\s)?{NAME}+)*", self.masked):
            before, after = text[max(0, name.start() - 30) : name.start()], self.masked[name.end() :].lstrip()
            is_against = re.search(rf"(?i){any_of('baseline')}\s(?:the\s|that of\s|our\s)*\Z", before)
            # "Over A and B" and "over A, B and C", but not "over A and B has"; and "A lifts B's score".
            between = text[found[-1].end : name.start()] if found and found[-1].is_baseline else ""
            is_listed = between == " and " or (between == ", " and re.match(rf"(?:,|and) {NAME}", after))
            is_listed = is_listed and (after.startswith("with") or not says(f"having {MOVES}", after.split(" ")[0]))
            is_owner = found and after.startswith(("'s", "’s")) and says(MOVES, "".join(before.split()[-1:]))
            found.append(Mention(*name.span(), text[slice(*name.span())], bool(is_against or is_listed or is_owner)))
        return found

    def within(self, start: int, end: int, baseline: bool = False) -> list[Mention]:
        return [one for one in self.mentions if start <= one.start < end and one.is_baseline == baseline]

    def names(self, start: int, end: int, baseline: bool = False) -> str:
        return " ".join(mention.text for mention in self.within(start, end, baseline))


def is_level(number: Number) -> bool:
    """Whether it is the 95% of "95% CI", which is chosen and not measured."""
    is_usual = number.printed.value in (80, 90, 95, 99) and number.printed.unit == "%"
    return is_usual and bool(_LEVEL.match(number.block.text, number.printed.end))


def _is_result(number: Number, labels: str) -> bool:
    printed, text = number.printed, number.block.text
    if number.aside:
        is_compared = re.match(r"\s(?:as|\w+er|more|less)\b", text[printed.end : printed.end + 12])
        return printed.is_word and printed.unit == TIMES and bool(is_compared)
    # It may be the version in a name that a table's label has too.
    name = re.search(r"\b[A-Z][\w.]*\s\Z", text[max(0, printed.start - 20) : printed.start])
    return not (name and not printed.unit and len(printed.digits) < 4 and name[0] + printed.digits in labels)


def sentences_of(post: Post, vocabulary: Vocabulary, taken: Collection[Number]) -> Iterator[Sentence]:
    """Every sentence that has words, in order. `taken` are the numbers of tables."""
    labels = " ".join(block.text for block in post.blocks if block.tag in ("td", "th") and block.text[:1].isalpha())
    last: Sentence | None = None
    for previous, block in zip([None, *post.blocks], post.blocks, strict=False):
        numbers = [one for one in post.numbers.get(block, ()) if one not in taken and _is_result(one, labels)]
        if block.aside or block.tag == "pre" or (block.tag in ("td", "th") and not numbers):
            continue
        # What leads into a list is said of each of its items.
        cue = r"[:\w]\s*$" if last and (last.block.tag, block.tag) == ("p", "li") else r":\s*$"
        lead = last if last and (block.tag == "li" or last.block is previous) and re.search(cue, last.words) else None
        characters = list(block.text.replace("\n", " "))
        for printed in (number.printed for number in numbers):
            if printed.unit or not printed.is_whole or len(printed.digits) > 2:
                characters[printed.digits_at : printed.digits_end] = "0" * (printed.digits_end - printed.digits_at)
        text = "".join(characters)
        for start, end in block.sentences():
            own = [number for number in numbers if start <= number.printed.digits_at < end]
            sentence = Sentence(vocabulary, block, start, end, text, lead, list(filter(is_level, own)))
            sentence.slots = dict(_slots(sentence, [number for number in own if number not in sentence.levels]))
            last = last if block.tag == "li" else sentence
            yield sentence


def _slots(sentence: Sentence, numbers: Sequence[Number]) -> Iterator[tuple[Slot, Span]]:
    text, printed = sentence.text, [number.printed for number in numbers]
    cuts = list(_CLAUSE_END.finditer(text, sentence.start, sentence.end)) if numbers else []
    starts, ends = [sentence.start, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), sentence.end]
    earlier = (sentence.lead.words if sentence.lead else "") + text[max(0, sentence.start - _REACH) : sentence.start]
    around = (sentence.words[:_LONGEST], 0.8), (earlier[-_LONGEST:], HEADING), *headings_scope(sentence.block)
    for at, own in enumerate(printed):
        start = max(starts[bisect_right(starts, own.start, lo=1) - 1], own.start - _REACH)
        end = max(own.end, min(ends[bisect_left(ends, own.digits_end - 1, hi=len(cuts))], own.end + _REACH))
        # Two numbers in one clause divide its words between them.
        if at and printed[at - 1].end > start and "(" not in text[printed[at - 1].end : own.start]:
            start = printed[at - 1].end
        # "Over 200 queries" is across them.
        is_across = own.text.lower().startswith("over ") and own.is_whole and not own.unit
        meant = evolve(own, unit=own.unit or own.implied_unit, bound=None if is_across else own.bound)
        clause, mark = f"{text[start : own.start]} {text[own.end : end]}", mark_of(sentence.block.text, printed, at)
        yield Slot(numbers[at], meant, (clause,), mark, around), (start, end)
