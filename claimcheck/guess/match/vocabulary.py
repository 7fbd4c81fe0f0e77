"""The words that the guesser knows, and those of a post that are names from its data."""

import re
from collections.abc import Iterable
from functools import cache

from claimcheck.guess.facts.names import SUMMARY_CUES, telling_words, words_of
from claimcheck.guess.match.lookup import FactIndex
from claimcheck.posts.post import Post

# English, for now. A sentence is read only if each word is a name from the data or is of these kinds, so a missing word
# costs coverage and no more.
KNOWN = {
    "rise": r"lift(?:s|ed)?|rais(?:es?|ed)|rises?|rose|increas(?:es?|ed)|add(?:s|ed)|higher|more|larger|above|up"
    r"|gr[eo]ws?",
    "fall": r"reduc(?:es?|ed|tion)|drop(?:s|ped)?|cuts?|lower(?:s|ed)?|decreas(?:es?|ed)|falls?|fell|fewer|less|smaller"
    r"|below|down|sav(?:es?|ed|ing)",
    "good": r"improv(?:es?|ed|ement)|gain(?:s|ed)?|boost(?:s|ed)?|better|fast(?:er)?|cheaper|speed-?up|advantage",
    "bad": r"worse(?:ns)?|slower|degrad(?:es?|ed)|regress(?:es|ion)|los(?:es?|s|t)|hurts?",
    "change": r"delta|δ|gap|difference|chang(?:es?|ed)|mov(?:es?|ed)|(?<=by a )margin",
    "absolute": r"absolute",
    "relative": r"relative(?! to)",
    "baseline": r"over|vs\.?|versus|than|against|from|compared (?:to|with)|relative to|above|below|behind|ahead of"
    r"|unlike|(?:beaten|outperformed) by|(?:su|in)[pf]erior to|edges out|beats?|(?:out|under)perform(?:s|ed)?|trails?"
    r"|surpass(?:es|ed)|matches|(?<=fast )as|(?<=improve[sd] )(?:up)?on",
    "ahead": r"beats?|beaten|outperform(?:s|ed)?|surpass(?:es|ed)|ahead of|superior|edges out|wins|won",
    "behind": r"trails?|underperform(?:s|ed)?|behind|inferior",
    "best": r"best|strongest",
    "worst": r"worst|weakest",
    "highest": r"highest|largest|slowest",
    "lowest": r"lowest|smallest|fastest|cheapest",
    "wins": r"wins?|won|better",
    "losses": r"los(?:es|s|ses|t)|worse",
    "ties": r"tie[sd]?",
    "significant": r"(?:(?:not|no) )?(?:statistically )?significant(?:ly)?",
    "noise": r"n\.s\.|insignificant|non-?significant|inconclusive|within (?:the )?noise",
    "having": r"is|are|was|were|ha(?:s|ve|d)|reach(?:es|ed|ing)?|get(?:s|ting)?|got|scor(?:es?|ed|ing)|tak(?:es?|ing)"
    r"|took|achiev(?:es?|ed|ing)|obtain(?:s|ed)?|attain(?:s|ed)?|yield(?:s|ed)?|gives?|gave|averag(?:es|ed)|needs?"
    r"|(?:comes (?:in|out)|stands|sits|lands|ends up) at|comes to|deliver(?:s|ed)|show(?:s|ed)|record(?:s|ed)"
    r"|manage[sd]|produce[sd]|measure[sd]|posts|of|to|at|with",
    "items": r"(?<!est )(?:quer(?:y|ies)|(?:question|item|example|sample|task|problem|case|instance|pair|prompt)s?)",
    "plain": r"an?|as|the|our|we|it|its|this|that|which|and|but|while|whereas|on|in|for|by|under|using|across|per"
    r"|out of|only|just|also|still|again|here|now|today|overall|all|respectively|mean|average|system|model"
    r"|method|baseline|results?|value|rate|CI|confidence|interval|standard|p|n|approach|pipeline|retriever"
    r"|retrieval|search|experiments|however|(?<=we )(?:find|found|see)|(?<=reciprocal )rank",
}
# These say that numbers may be of another experiment, or are denied. They matter where words need not be understood.
WORDING = KNOWN | {
    "elsewhere": r"if|\w+ould|might|will|expect\w*|targets?|goals?|aims?|hope|suppose|e\.g|for example|et al|old"
    r"|previous\w*|prior|earlier|original\w*|report(?:s|ed)|literature|published|threshold|cut-?off|ablations?|subset"
    r"|split|(?:seed|same) \d+|without|exclud\w+|dev|training|[\w-]*validation|held-?out|papers?|estimated?|before",
    "negation": r"not|never|cannot|\w+n['’]t|neither|nor|no longer|untrue|false that|fails? to|instead of|rather than"
    r"|hardly|scarcely|myth|far from|short of|nowhere|(?:has|have|had) no|no(?= gain| improvement| drop| loss| change)",
    "whole": r"overall|all|average|macro",
    "someone": r"our|we|baseline|average(?= is)",
    # What a label, and the name of a run, may gain and still mean the same.
    "idle": r"plain|vanilla|ours|test",
    "version": r"new|final|rerun|.*\d.*",
    "two-sided": r"faster|(?:beaten|outperformed) by",
    "multiple": r"(?:doubl|tripl|halv)e[sd]",
}
# Kinds that go together: words of a change, of a rank, and of whether a difference is noise.
MOVES, EXTREMES, NOISE = "rise fall good bad change", "best worst highest lowest", "noise significant"
_WAYS = {"rise": 1, "fall": -1, "good": 2, "bad": -2, "ahead": 2, "behind": -2}


def any_of(kinds: str) -> str:
    """A pattern for a word of these kinds."""
    return rf"(?<![\w-])(?:{'|'.join(WORDING[kind] for kind in kinds.split())})(?![\w-])"


@cache
def pattern_of(kind: str) -> re.Pattern[str]:
    return re.compile(any_of(kind), re.IGNORECASE)


def says(kinds: str, text: str) -> re.Match[str] | None:
    return next(filter(None, (pattern_of(kind).search(text) for kind in kinds.split())), None)


def direction_of(text: str, better: int = 0) -> tuple[int, str]:
    """What a text's last word of direction says, and that word: 1 for up and −1 for down, given which is `better`."""
    found = [(one.start(), way, one[0]) for kind, way in _WAYS.items() for one in pattern_of(kind).finditer(text)]
    # In "drops more", it is the verb that gives the direction.
    at, way, word = max([one for one in found if one[2].lower() not in ("more", "less")] or found, default=(0, 0, ""))
    is_passive = re.match(r"\w+(?:ed|en) by\s[^\W\d]", text[at:]) and says("ahead behind", word)
    return (way // 2 * better if abs(way) == 2 else way) * (-1 if is_passive else 1), word


# In a title: a name by its spelling or by its place, and a kind of item.
_TITLED = rf"\b[A-Za-z]+[A-Z\d][\w@-]*|(?i:\b(?:on|with|for|in) (?:the )?([\w-]+)|[\w-]+(?= {any_of('items')}))"
PLACE = re.compile(r"\b[Oo]n (?:the )?([A-Za-z]*[A-Z][\w.@-]*\w)")


class Vocabulary:
    def __init__(self, index: FactIndex, post: Post) -> None:
        self.index, self._names = index, set(index.words)
        # What the whole post is about: the files' data set, or else a name in its title.
        corpora = [one for sheet in index.facts.rows for one in sheet.records.corpus]
        titles = [block.text for block in post.blocks if block.tag == "h1"][:1]
        titles *= not corpora or any(name.lower() in post.text.lower() for name in corpora)
        self._theme = {word for text in (*corpora, *titles) for word in words_of(text)}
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
            return bool(words) and words <= self._names and not says("having items change", word)
        return bool(words) and all(map(SUMMARY_CUES.fullmatch, self.index.names.unknown(word) & words - self._names))

    def is_theme(self, word: str) -> bool:
        return not word.islower() and bool(words := set(words_of(word))) and words <= self._theme

    def is_unknown(self, word: str) -> bool:
        return not (says("plain", word) or self.is_name(word) or self.is_theme(word))

    def is_elsewhere(self, titles: Iterable[str]) -> bool:
        """Whether headings or captions may put what is under them in another experiment."""
        names = re.finditer(_TITLED, text := "\n".join(titles))
        return bool(says("elsewhere", text)) or any(self.is_unknown(name[1] or name[0]) for name in names)
