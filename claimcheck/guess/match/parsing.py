"""A sentence as names, numbers and known words, as far as it is understood."""

import re
from typing import NamedTuple

from attrs import frozen

from claimcheck.guess.match.sentences import Sentence
from claimcheck.guess.match.vocabulary import Vocabulary
from claimcheck.guess.match.wording import KNOWN, any_of, each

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
        # "Over A and B", but not "over A, and B has".
        is_listed = found and found[-1].is_baseline and masked[found[-1].end : one.start()] in (" and ", ", ")
        is_listed = is_listed and not _VERB.match(masked, one.end())
        is_owner = found and _CHANGED.search(before) and re.match(r"['’]s\b", masked[one.end() :])
        is_baseline = bool(_AGAINST.search(before) or is_listed or is_owner)
        found.append(Mention(*one.span(), text[one.start() : one.end()], is_baseline))
    return found
