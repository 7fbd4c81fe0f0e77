"""A post's prose as sentences of slots."""

import re
from collections.abc import Collection, Iterator, Sequence

from attrs import define, evolve, field

from claimcheck.core.grammar import Printed
from claimcheck.core.units import TIMES
from claimcheck.guess.match.features import SCOPES
from claimcheck.guess.match.grids import headings_scope, marks_of
from claimcheck.guess.match.names import Scope
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.wording import CLAUSE_END, each, says
from claimcheck.posts.model import Block, Number, Post

# How many characters on either side of a number are read.
_REACH = 300
_JOINS = re.compile(r"(?i)\s*(?:,|,?\s*and|vs\.?|versus|to)\s*")
# In "A, which builds on B, has 0.5" the number is not B's.
_ASIDE = re.compile(r",\s(?:which|who|whose|unlike|like|an?|the|our|\w+(?:ed|lt|ing))\s[^,]*,(?=\s(?!and\b)[a-z])")
_LEVEL = re.compile(r"(?i)[\s-]*(?:\w+[\s-]){0,2}(?:CIs?\b|confidence|interval|credible)")


@define(eq=False)
class Sentence:
    block: Block
    start: int
    end: int
    # The block's text with the digits of its results blanked, so that none of them is taken for a name.
    text: str
    around: Scope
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
    lead, labels = (
        "",
        " ".join(block.text for block in post.blocks if block.tag in ("td", "th") and block.text[:1].isalpha()),
    )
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
        around = (*headings_scope(block), (lead * (block.tag == "li"), SCOPES.heading))
        for start, end in spans:
            paragraph = (
                (text[max(0, start - _REACH) : start], SCOPES.paragraph),
                (text[end : end + _REACH], SCOPES.title),
            )
            sentence = Sentence(block, start, end, text, around + paragraph)
            _add_slots(sentence, [one for one in numbers if start <= one.printed.digits_at < end and not is_level(one)])
            yield sentence
        lead = lead if block.tag == "li" else text[-_REACH:]


def _blanked(text: str, numbers: Sequence[Number]) -> str:
    characters = list(text.replace("\n", " ") if numbers and numbers[0].block.tag != "pre" else text)
    for one in numbers:
        printed = one.printed
        if printed.unit or not printed.is_whole or len(printed.digits) > 2:
            characters[printed.digits_at : printed.digits_end] = "0" * (printed.digits_end - printed.digits_at)
    return "".join(characters)


def _listed(sentence: Sentence, numbers: Sequence[Printed]) -> dict[int, str]:
    """Numbers in a row take the names before them in turn: "A and B get 1 and 2", "A beats B, 1 to 2"."""
    text, found, first = sentence.text, dict[int, str](), 0
    for at in range(1, len(numbers) + 1):
        if at < len(numbers) and _JOINS.fullmatch(text, numbers[at - 1].end, numbers[at].start):
            continue
        run, first = range(first, at), at
        before = text[
            max(sentence.start, numbers[run[0]].start - _REACH, numbers[run[0] - 1].end if run[0] else 0) : numbers[
                run[0]
            ].start
        ]
        has_own_names = re.match(
            r"\s*(?:\(|for\s|with\s|on\s(?!\w+(?:@\d+)?\W*(?:respectively|$)))",
            text[numbers[run[-1]].end : sentence.end],
        )
        if len(run) < 2 or (has_own_names and "respectively" not in sentence.words and "from" not in before[-8:]):
            continue
        if moved := re.search(r"(?i)\bfrom\W*$", before):
            # The subject is where it went, and what that is compared with is where it came from.
            marker = next(iter(each("baseline", before[: moved.start()])[::-1]), None)
            items = [before[marker.end() : moved.start()], before[: marker.start()]] if marker else ["", before]
        elif "to" in text[numbers[run[0]].end : numbers[run[1]].start] and not says("ahead", before):
            continue
        else:
            cuts = sorted(
                one.span() for one in (*each("baseline", before), *re.finditer(r",|/|\band\b|\bvs\b", before))
            )
            edges = [0, *(edge for span in cuts for edge in span), len(before)]
            items = [
                before[start:end]
                for start, end in zip(edges[::2], edges[1::2], strict=True)
                if re.search(r"\w", before[start:end])
            ]
        if len(items) >= len(run):
            found |= dict(zip(run, items[-len(run) :], strict=True))
    return found


def _add_slots(sentence: Sentence, numbers: Sequence[Number]) -> None:
    text, printed = sentence.text, [one.printed for one in numbers]
    cuts = [one.span() for one in CLAUSE_END.finditer(text, sentence.start, sentence.end)]
    listed = _listed(sentence, printed)
    for at, number in enumerate(numbers):
        own = number.printed
        start = max((end for _, end in cuts if end <= own.start), default=sentence.start)
        end = min((start for start, _ in cuts if start >= own.digits_end - 1), default=sentence.end)
        # Two numbers in one clause divide its words between them.
        if at and printed[at - 1].end > start and "(" not in text[printed[at - 1].end : own.start]:
            start = printed[at - 1].end
        start, end = max(start, own.start - _REACH), max(own.end, min(end, own.end + _REACH))
        mark = marks_of(sentence.block.text, printed, at)
        clause = listed.get(at, f"{text[start : own.start]} {text[own.end : end]}")
        # "Over 200 queries" is across them.
        is_across = own.bound == ">" and own.is_whole and not own.unit
        slot = Slot(
            number,
            evolve(own, unit=own.unit or own.implied_unit, bound=None if is_across else own.bound),
            (),
            (clause, "", mark),
        )
        slot.scope = (
            (clause, SCOPES.label),
            (mark + " cost" * own.is_money, SCOPES.label),
            (_ASIDE.sub(" ", sentence.before(slot)), SCOPES.sentence),
            (sentence.after(slot), SCOPES.later),
            *sentence.around,
        )
        sentence.slots.append(slot)
        sentence.clauses[slot] = start, end
