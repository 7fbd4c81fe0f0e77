"""Finding a quote in a post: word by word, whatever its line breaks, emphasis or typography."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import unescape

from attrs import evolve, frozen

from claimcheck import limits
from claimcheck.core.formulas import ORDINALS, RANK, in_digits
from claimcheck.core.grammar import Printed
from claimcheck.core.markup import MARKS, WIDE, as_seen
from claimcheck.errors import ClaimcheckError, suggest
from claimcheck.posts.post import Block, Number, Post

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[0-9]+|(?:[^\W\d_{MARKS}{_IDEOGRAPHS}][\u0300-\u036f]*)+|--+(?!\d)|\.\.\.|[^\s_`\\{MARKS}]")
_TYPOGRAPHY = (
    dict.fromkeys('‘’‚“”„«»"', "'") | dict.fromkeys(["–", "—", "−", "‑", "‒", "--", "---"], "-") | {"...": "…"}
)
_ORDINAL = re.compile(rf"(?i)(?<![\w.-])(?:{'|'.join(ORDINALS)}|[0-9]{{1,6}}(?:st|nd|rd|th))\b")
_BREAK = "\n"
_WIDEST_NUMBER = 40  # in words, with its hedge and unit


@frozen
class Placeholder:
    name: str


@frozen
class Quote:
    parts: tuple[str | Placeholder, ...]

    @property
    def slots(self) -> list[str]:
        return [part.name for part in self.parts if isinstance(part, Placeholder)]


@frozen
class Filled:
    slot: str
    number: Number
    # Whether the quote spells out a word such as "above" between this number and the last: "13 points above 0.62".
    prefix_quoted: bool


@frozen
class Match:
    block: Block
    start: int
    end: int
    filled: tuple[Filled, ...]


def _fold(word: str) -> str:
    if word.isascii():
        return _TYPOGRAPHY.get(word) or word.lower()
    from unicodedata import normalize

    return _TYPOGRAPHY.get(word) or normalize("NFC", word).casefold()


@lru_cache(maxsize=65536)
def words(text: str) -> tuple[str, ...]:
    """Text as it is compared. It may have been pasted from the post's source, with its markup."""
    text = text.translate(WIDE)
    if re.search(r"[$<&\]\\]", text):
        text = as_seen(text)
        text = re.sub(r"\[([^][]*)\]\([^()\s]*\)", r"\1", text)
        text = unescape(re.sub(r"</?(?:b|i|em|strong|code|span|u|mark)>|\[\^\w+\]", "", text))
    return tuple(map(_fold, _WORD.findall(text)))


def word_spans(text: str) -> list[tuple[str, int, int]]:
    """The words of a post's text as they are compared, each with where it starts and ends."""
    return [(_fold(word[0]), *word.span()) for word in _WORD.finditer(text)]


def parse_quote(text: str, of_query: bool = False) -> Quote:
    """The slots of a query's claim are named after its columns, and so may hold digits."""
    if len(text) > limits.QUOTE_CHARACTERS:
        raise ClaimcheckError(f"a quote may have {limits.QUOTE_CHARACTERS:,} characters; split the claim")
    return _parsed(text, of_query)


@lru_cache(maxsize=16384)
def _parsed(text: str, of_query: bool) -> Quote:
    name = r"(?:[A-Za-z]*|(?<![A-Za-z^_]\{)[A-Za-z_]\w*)" if of_query else "[A-Za-z]*"
    parts: list[str | Placeholder] = []
    for piece in re.finditer(rf"\{{({name})\}}|((?:\{{\{{|\}}\}}|(?!\{{{name}\}}).)+)", text, re.DOTALL):
        parts += words(piece[2].replace("{{", "{").replace("}}", "}")) if piece[2] else [Placeholder(piece[1])]
    if not parts:
        raise ClaimcheckError("the quote has no words; copy them from the post")
    return Quote(tuple(parts))


class Finder:
    """A post as one list of words, indexed so that a quote is tried only near its rarest word."""

    def __init__(self, post: Post) -> None:
        self.post = post
        # How many words of quotes may have been compared: a measure of work that is the same on any machine.
        self.tries = 0
        self._words: list[str] = []
        self._spans: list[tuple[int, int]] = []
        self._blocks = [block for block in post.blocks if not block.aside]
        self._firsts: dict[Block, int] = {}
        # For each word at which a number can start: the number, its first word, and where it can end, latest first.
        self._numbers: dict[int, tuple[Number, int, range]] = {}
        self._ordinals: dict[int, tuple[Number, int, range]] = {}
        for block in self._blocks:
            self._add(block)
        self._starts = list(self._firsts.values())
        self._places: dict[str, list[int]] = defaultdict(list)
        for position, word in enumerate(self._words):
            self._places[word].append(position)
        self._sections: dict[tuple[str, ...], list[range]] = defaultdict(list)
        self._index_sections()
        self._sentences: dict[Block, list[tuple[int, int]]] = {}

    def _add(self, block: Block) -> None:
        first = self._firsts[block] = len(self._words)
        found = list(_WORD.finditer(block.text))
        starts = [word.start() for word in found]
        self._words += [*(_fold(word[0]) for word in found), _BREAK]
        self._spans += [*(word.span() for word in found), (len(block.text), len(block.text))]
        for number in self.post.numbers[block]:
            printed = number.printed
            edges = (printed.start, printed.digits_at, printed.digits_end, printed.end)
            start, digits, digits_end, end = (first + bisect_left(starts, edge) for edge in edges)
            for position in range(start, digits + 1) if digits < digits_end else ():
                self._numbers[position] = number, start, range(end, digits_end - 1, -1)

    def _index_sections(self) -> None:
        for block, end in zip(self._blocks, [*self._starts[1:], len(self._words)], strict=False):
            for name in {key for heading in block.headings for key in _heading_keys(heading.text)}:
                ranges, start = self._sections[name], self._firsts[block]
                if ranges and ranges[-1].stop == start:
                    start = ranges.pop().start
                ranges.append(range(start, end))

    def section(self, name: str | None) -> Sequence[range]:
        return [range(len(self._words))] if name is None else self._sections.get(words(name), [])

    def no_section(self, name: str) -> str:
        headings = (block.text for block in self._blocks if re.fullmatch(r"h\d", block.tag))
        return f"{self.post.name} has no heading '{name}'; {suggest(name, headings)}"

    def is_under(self, block: Block, section: str | None) -> bool:
        return section is None or any(words(section) in _heading_keys(heading.text) for heading in block.headings)

    def blocks_under(self, section: str) -> Iterator[Block]:
        for stretch in self.section(section):
            yield from self._blocks[bisect_left(self._starts, stretch.start) : bisect_left(self._starts, stretch.stop)]

    def find(self, quote: Quote, section: str | None = None) -> list[Match]:
        return [match for stretch in self.section(section) for match in self._find(quote, stretch)]

    def find_in(self, quote: Quote, block: Block) -> list[Match]:
        first = self._firsts.get(block)
        return [] if first is None else self._find(quote, range(first, self._words.index(_BREAK, first)))

    def _candidates(self, quote: Quote, stretch: range) -> Sequence[int]:
        literal = [
            (len(self._places.get(part, ())), at, part) for at, part in enumerate(quote.parts) if isinstance(part, str)
        ]
        if not literal or len(stretch) < _WIDEST_NUMBER:
            return stretch
        _, index, rarest = min(literal)
        places = self._places.get(rarest, [])
        reach = index + _WIDEST_NUMBER * sum(isinstance(part, Placeholder) for part in quote.parts[:index])
        starts: list[int] = []
        for place in places[bisect_left(places, stretch.start) : bisect_left(places, stretch.stop)]:
            starts += range(max(place - reach, starts[-1] + 1 if starts else stretch.start), place - index + 1)
        return starts

    def _find(self, quote: Quote, stretch: range) -> list[Match]:
        matches: dict[object, Match] = {}
        starts = self._candidates(quote, stretch)
        self.tries += len(starts) * len(quote.parts)
        for start in starts:
            if match := self._match(quote.parts, start):
                # A leading slot matches from a number's hedge, from its sign and from its digits: that is one match.
                matches.setdefault((match.block, match.end), match)
        return list(matches.values())

    def _match(self, parts: tuple[str | Placeholder, ...], start: int, whole_words: bool = True) -> Match | None:
        position, filled = start, list[Filled]()
        for index, part in enumerate(parts):
            if isinstance(part, str):
                if self._words[position] != part:
                    return None
                position += 1
                continue
            if not (found := self._number_at(position, part)):
                return None
            number, first, ends = found
            follows = filled and number.block.text[filled[-1].number.printed.end : number.printed.start].strip() in (
                "",
                ",",
            )
            filled.append(Filled(part.name, number, bool(follows) and position > first))
            # The unit belongs to the number even where the quote spells it out, as in "{diff} points".
            position = next((end for end in ends if self._continues(parts[index + 1 : index + 3], end)), ends[0])
        block = self._blocks[bisect_right(self._starts, start) - 1]
        match = Match(block, self._spans[start][0], self._spans[position - 1][1], tuple(filled))
        return match if not whole_words or _has_whole_words(match, parts) else None

    def _number_at(self, position: int, slot: Placeholder) -> tuple[Number, int, range] | None:
        """A rank may be an ordinal, "second" or "2nd", which is no number anywhere else."""
        word = self._words[position]
        if slot.name != RANK or not (word in ORDINALS or word.isdecimal()):
            return self._numbers.get(position)
        block, start = self._blocks[bisect_right(self._starts, position) - 1], self._spans[position][0]
        if position not in self._ordinals and (said := _ORDINAL.match(block.text, start)):
            printed = Printed(said[0], float(in_digits(said[0])), 1, digits=said[0], start=start, sign_at=start)
            printed = evolve(printed, digits_at=start, digits_end=said.end(), end=said.end())
            file = self.post.file_at(offset := block.offsets[start])
            number = Number(printed, block, file.line_at(offset), "name", file.name, file.column_at(offset))
            end = position + 1 + word.isdecimal()
            self._ordinals[position] = number, position, range(end, end - 1, -1)
        return self._ordinals.get(position) or self._numbers.get(position)

    def _continues(self, parts: tuple[str | Placeholder, ...], position: int) -> bool:
        for offset, part in enumerate(parts):
            if isinstance(part, Placeholder):
                return bool(self._number_at(position + offset, part))
            if self._words[position + offset] != part:
                return False
        return True

    def stop(self, quote: Quote, section: str | None = None) -> str:
        """For a quote that is not found: how far it matches, and how the quote and the post go on from there."""

        def first(size: int) -> Match | None:
            start = Quote(quote.parts[:size])
            starts = (at for stretch in self.section(section) for at in self._candidates(start, stretch))
            return next(filter(None, (self._match(start.parts, at, whole_words=False) for at in starts)), None)

        size = bisect_left(range(1, len(quote.parts) + 1), True, key=lambda size: not first(size))
        part = quote.parts[min(size, len(quote.parts) - 1)]
        wanted = f'"{part}"' if isinstance(part, str) else "a number"
        if not size or not (match := first(size)):
            return f"the match stops at its first word, {wanted}"
        text = match.block.text
        before, after = text[max(match.start, match.end - 40) : match.end], text[match.end : match.end + 60].split()[:3]
        goes_on = f'has "{" ".join(after)}"' if after else "ends its paragraph"
        if size == len(quote.parts):
            return "it starts or ends inside a word or a number; quote the whole of that"
        return f'the match stops after "{" ".join(before.split())}": the quote has {wanted}, and the post {goes_on}'

    def nearest(self, quote: Quote) -> tuple[str, int, str] | None:
        """The file, line and text of the sentence that shares most of the quote's words, rare ones counting more."""
        votes: dict[tuple[Block, int], float] = defaultdict(float)
        known = (self._places.get(part) for part in dict.fromkeys(quote.parts) if isinstance(part, str))
        for places in sorted(filter(None, known), key=len)[:12]:
            for sentence in Counter(map(self._sentence_at, places[:50])):
                votes[sentence] += 1 + 1 / len(places)
        if not votes:
            return None
        block, index = max(votes, key=votes.__getitem__)
        start, end = self._sentences[block][index]
        return *self.post.place_of(block, start), " ".join(block.text[start : min(end, start + 400)].split())

    def _sentence_at(self, position: int) -> tuple[Block, int]:
        block = self._blocks[bisect_right(self._starts, position) - 1]
        if block not in self._sentences:
            self._sentences[block] = block.sentences()
        return block, bisect_right(self._sentences[block], (self._spans[position][0], len(block.text))) - 1


def _heading_keys(text: str) -> set[tuple[str, ...]]:
    """A heading goes by its whole text, by that without its number, icon or anchor, and by its part before a colon."""
    bare = re.sub(r"^(?:[\d.]+\)?|[^\w\s]+)\s+|\s*(?:[#¶🔗]|\{#[-\w]+\})$", "", text)
    return {words(text), words(bare), words(re.split(r":|\s\(", bare)[0])}


def _has_whole_words(match: Match, parts: tuple[str | Placeholder, ...]) -> bool:
    """That "significant" is not found in "non-significant", nor "40 MB" in "1.40 MB", nor "BM" in "BM25"."""
    text = match.block.text
    before, after = text[max(0, match.start - 2) : match.start + 1], text[match.end - 1 : match.end + 2]
    cut_start = isinstance(parts[0], str) and _runs_on(before[::-1])
    return not (cut_start or (isinstance(parts[-1], str) and _runs_on(after)))


def _runs_on(edge: str) -> bool:
    """Whether the word or number that a text's first character belongs to goes on."""
    kinds = "".join(
        "0" if one.isdecimal() else "a" if one.isalpha() and one < "\u3040" and one not in MARKS else one
        for one in edge
    )
    return bool(re.match(r"[a0][-‑]?[a0]|0[.,]0", kinds))
