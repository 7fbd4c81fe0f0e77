"""Which words of a post are names from its data."""

import re
from collections.abc import Iterable

from claimcheck.guess.facts.facts import SUMMARY
from claimcheck.guess.facts.words import SUMMARY_CUES, telling_words, words_of
from claimcheck.guess.match.names import Names
from claimcheck.guess.match.odds import FactIndex
from claimcheck.guess.match.wording import any_of, says
from claimcheck.posts.model import Post

# In a title: a name by its spelling or by its place, and a kind of item.
_TITLED = re.compile(
    r"\b[A-Za-z]+[A-Z\d][\w@-]*|(?i:\b(?:on|with|for|in) (?:the )?([\w-]+))"
    rf"|[\w-]+(?= (?i:{any_of('items')}))"
)
PLACE = re.compile(r"\b[Oo]n (?:the )?([A-Za-z]*[A-Z][\w.@-]*\w)")


class Vocabulary:
    def __init__(self, index: FactIndex, post: Post) -> None:
        self.index = index
        self._names = {word for one in index.facts.coordinates if one.role != SUMMARY for word in Names.words(one)}
        # What the whole post is about: the files' data set, or else a name in its title.
        corpora = [one for sheet in index.facts.sheets for one in sheet.records.corpus]
        titles = [block.text for block in post.blocks if block.tag == "h1"][:1]
        self._theme = {word for text in corpora or titles for word in words_of(text)}
        # Failing both, a post that speaks of one data set is presumably about that one.
        places = {name for block in post.blocks for name in PLACE.findall(block.text) if not self.is_name(name)}
        self.presumed = places.pop() if len(places) == 1 and not self._theme else None
        self._theme.update(words_of(self.presumed or ""))

    def learn(self, labels: Iterable[str]) -> None:
        self._names.update(word for label in labels for word in words_of(label))

    def is_name(self, word: str, is_known: bool = False) -> bool:
        """A word that is known anyhow, such as "faster" or "baseline", is a name only where the data has it."""
        words = telling_words(word) - {"n", "all", "mean"}
        if is_known:
            return bool(words) and words <= self._names and not re.search(f"(?i){any_of('having items change')}", word)
        return bool(words) and all(map(SUMMARY_CUES.fullmatch, words - self._names - self.index.names.known(word)))

    def is_theme(self, word: str) -> bool:
        return not word.islower() and bool(words := set(words_of(word))) and words <= self._theme

    def is_unknown(self, word: str) -> bool:
        return not (says("plain", word) or self.is_name(word) or self.is_theme(word))

    def is_elsewhere(self, titles: Iterable[str]) -> bool:
        """Whether headings or captions may put what is under them in another experiment."""
        return any(
            says("elsewhere", text) or any(self.is_unknown(one[1] or one[0]) for one in _TITLED.finditer(text))
            for text in titles
        )
