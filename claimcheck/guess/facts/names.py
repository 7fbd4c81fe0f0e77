"""Text to the words by which names are compared, and how well a text says each name of the data."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, filterfalse, pairwise
from operator import itemgetter

import numpy as np
from attrs import frozen

from claimcheck.core.estimates import Floats

# Each cue, with the other words that stand for it. A text's words are reduced to these before they are compared.
_CUES = """
    mean: avg average averaged means amean mittelwert moyenne media promedio 平均; median: p50 med mediana mediane 中位;
    sum: total totals summed; sd: std stdev stddev deviation sigma σ; se: stderr sem; spread: ±; ci: interval;
    min: minimum lowest; max: maximum highest peak worst; low: lo lower lb; high: hi upper ub; pvalue: pval;
    n: count num number support samples examples items questions queries instances cases #; 1k: 1000;
    all: overall aggregate combined pooled full; no: without wo; delta: δ diff difference gap change;
    accuracy: acc correct correctness acuracia exactitude genauigkeit 准确; precision: prec; recall: rec;
    hit: hits hitrate; mrr: rr reciprocal recip; resolved: solved resolve; pass: passed passing passes; error: err;
    latency: lat fast slow faster slower fastest slowest; time: duration elapsed runtime; token: tok toks;
    cost: usd price $ cheaper cheapest; percent: % pct percentage; train: training; val: validation
"""
_CUE_OF = {word: cue for cue, words in re.findall(r"(\w+): ([^;]+)", _CUES) for word in words.split()}
# Words that authors and harnesses use for one another's metric. They count for less than the word itself.
_ALIKE = ("recall hit", "hit success", "accuracy pass resolved success exact match em", "latency time")
_KIN = {word: " ".join(own for own in _ALIKE if word in own.split()).split() for word in " ".join(_ALIKE).split()}
_KIN["spread"] = ["sd", "se", "ci"]
_METRIC_LETTERS = {"r": "recall", "p": "precision", "h": "hit", "s": "success"}

# Words that name nothing by themselves.
_FILLERS = "a an and as at by de for from in is it of on or per the to vs versus was we with"
_OF_FILES = "json jsonl csv tsv txt gz result eval evaluation output metric score value rate data run log summary"
FILLER = frozenset(f"{_FILLERS} {_OF_FILES} report bench benchmark final percent ms s sec second kb mb gb".split())
# A label with one of these says which summary it is, and rules out the others.
SUMMARY_CUES = re.compile(r"mean|median|min|max|sd|se|p\d\d(?:\.\d+)?")
# Metrics with one meaning: no values make one of them another. Kin share a number.
_METRICS = "recall|hit|success latency|time precision f1 accuracy ndcg mrr map auc bleu rouge wer cer perplexity"
_METRICS += " faithfulness cost"
_KNOWN_METRICS = {word: kin for kin, own in enumerate(_METRICS.split()) for word in own.split("|")}

_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
# Phrases that stand for one word. Chinese and Japanese have no spaces, so each two characters are a word.
_PHRASE = re.compile(
    r"\b(?:(?P<letter>[rphs]) ?(?:@|at (?=\d))|(?P<pvalue>p[- ]val(?:ue)?s?\b)|(?P<percentile>\d\d)th percentile"
    r"|(?P<se>(?:standard|std\.?) err(?:or)?s?\b)|w/o\b|(?P<n>\d+)(?=[- ](?:seeds|runs|trials|repeats|folds?)\b)"
    r"|(?P<wer>(?=word error))|(?P<cer>(?=character error))|(?P<throughput>(?:/ ?|per )sec(?:ond)?\b))"
    r"|(?:^|\s)[−–-]\s(?=[a-z]{3})(?<!\w\s[–-]\s)|(?P<unspaced>[\u3040-\u9fff]{3,})"
)
_WORD = re.compile(
    r"\b(?:f1|p(?:25|50|75|90|95|99(?:\.9+)?)|1k)(?![0-9a-z])|[0-9]+(?:\.[0-9]+)?"
    r"|[\u3040-\u9fff]+|[^\W\d_\u3040-\u9fff]+|[%$#±]"
)


def _as_word(phrase: re.Match[str]) -> str:
    match phrase.lastgroup:
        case "letter":
            return f"{_METRIC_LETTERS[phrase['letter']]} "
        case "percentile":
            return f"p{phrase['percentile']}"
        case "unspaced":
            return " ".join(map("".join, pairwise(phrase[0])))
    return f" {phrase.lastgroup or 'no'} "


@lru_cache(maxsize=1 << 16)
def _standard(word: str) -> str:
    if word[0].isdigit():
        return _CUE_OF.get(word) or (word.rstrip("0").rstrip(".") if "." in word else word.lstrip("0") or "0")
    singular = word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
    return _CUE_OF.get(word) or _CUE_OF.get(singular) or singular


@lru_cache(maxsize=1 << 16)
def words_of(text: str) -> tuple[str, ...]:
    """`AvgLatencyMs`, `avg_latency_ms` and "Average latency (ms)" give the same words."""
    text = re.sub(r"(?<=[A-Za-z])(?:/|[ _]per[ _])s\b", "/sec", _HUMP.sub(" ", text)).replace("_", " ")
    if not text.isascii():
        text = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text)))
    return tuple(map(_standard, _WORD.findall(_PHRASE.sub(_as_word, text.casefold()))))


@lru_cache(maxsize=1 << 14)
def telling_words(text: str) -> frozenset[str]:
    return frozenset(words_of(text)) - FILLER


def summaries_in(words: Iterable[str]) -> set[str]:
    """Not "min", which may be minutes."""
    return set(filter(SUMMARY_CUES.fullmatch, words)) - {"min"}


def metrics_in(words: Iterable[str]) -> set[int]:
    return {_KNOWN_METRICS[word] for word in words if word in _KNOWN_METRICS}


@frozen(eq=False, slots=False)
class Name:
    """One value on one dimension, such as a system or a metric. Its rivals are the other values there."""

    number: int
    dimension: tuple[object, int]
    value: str
    texts: tuple[str, ...]
    # How much less likely than its rivals it is, as a logarithm.
    cost: float = 0.0

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for text in self.texts for word in words_of(text))


Words = frozenset[str]
# Texts near a number, each with how much it counts there, from 1 in the number's own labels or clause.
Scope = tuple[tuple[str, float], ...]
# The share of a name that names it, and that counts as saying something of it.
_NAMED, SAID = 0.72, 0.3
# The worth of a word that is cut short, of its kin, and of one that all rivals have.
_CUT_SHORT, _AKIN, _COMMON = 0.8, 0.7, 0.15
# As logarithms of odds: what each word and a whole name add against its rivals, and what a name adds against luck.
_PER_WORD, _WHOLE, _AGAINST_LUCK = 2.5, 3.0, 2.5
_MOST_WORDS, _MOST_RIVALS = 3, 150


def words_in(names: Iterable[Name]) -> Words:
    return frozenset(word for name in names for word in name.words)


class Names:
    def __init__(self, names: Sequence[Name], aliases: Mapping[str, str]) -> None:
        """`aliases` are the author's own names, each with the words of the files that it stands for."""
        self._all, self._aliases = names, {_spaced(alias): words_of(meaning) for alias, meaning in aliases.items()}
        rivals = Counter(name.dimension for name in names if name.value)
        uses = Counter((name.dimension, word) for name in names for word in name.words)
        texts = [(name, words_of(text)) for name in names for text in name.texts]
        # For each word: the texts that have it, its share of each, and its rarity there.
        self._entries: dict[str, list[tuple[int, float, float]]] = defaultdict(list)
        self._joined: dict[str, set[str]] = defaultdict(set)
        for at, (name, words) in enumerate(texts):
            rarities = {word: _rarity(word, uses[name.dimension, word], rivals[name.dimension]) for word in words}
            whole = sum(rarities.values())
            for word, rarity in rarities.items():
                self._entries[word].append((at, rarity / whole, rarity))
            for joined, run in _runs(words).items():
                self._joined[joined].update(run)
        self._vocabulary, self._known = sorted(self._entries), frozenset({*self._entries, *self._joined})
        self._owners, self._costs = np.array([name.number for name, _ in texts]), np.array([one.cost for one in names])
        numbers: dict[object, int] = {}
        self._dimensions = np.array([numbers.setdefault(name.dimension, len(numbers)) for name in names], np.intp)
        self.matched, self.named, self.unexplained = cache(self._matched), cache(self._named), cache(self._unexplained)
        self._entries_of = cache(lambda word: np.array(self._entries[word]).T)
        self._loosely, self._weigh = cache(self._like), lru_cache(maxsize=256)(self._weighed)

    def _matched(self, text: str) -> dict[str, float]:
        """The names' words that a text has, with their worth: as they are, run together or apart, or loosely."""
        words = words_of(text)
        found = dict(sorted(chain(*map(self._loosely, words)), key=itemgetter(1)))
        meant = (word for alias, meaning in self._aliases.items() if alias in _spaced(text) for word in meaning)
        for word in filter(self._known.__contains__, (*words, *_runs(words), *meant)):
            found |= dict.fromkeys([*self._joined.get(word, ()), *[word] * (word in self._entries)], 1.0)
        return found

    def _like(self, word: str) -> list[tuple[str, float]]:
        found = dict.fromkeys(_KIN.get(word, ()), _AKIN)
        if len(word) >= 4 and word.isalpha() and word not in FILLER:
            at = bisect_left(self._vocabulary, stem := re.sub(r"(?<=\w{5})(?:ing|e[dr]|ion)$", "", word))
            longer = (other for other in self._vocabulary[at : at + 5] if other.startswith(stem))
            found |= dict.fromkeys([*longer, *(word[:size] for size in range(4, len(word)))], _CUT_SHORT)
        return [pair for pair in found.items() if pair[0] in self._entries]

    def _weighed(self, scope: Scope) -> tuple[Floats, Floats]:
        """For each name: how many telling words of it the scope has, and what share of it they are."""
        found = ((word, weight * worth) for text, weight in scope for word, worth in self.matched(text).items())
        said, cover = np.zeros(len(self._all)), np.zeros(len(self._all))
        if worths := dict(sorted(found)):
            entries = np.concatenate(list(map(self._entries_of, worths)), axis=1)
            sizes, places = [len(self._entries[word]) for word in worths], entries[0].astype(np.intp)
            shares, rarities = entries[1:] * np.repeat(list(worths.values()), sizes)
            np.maximum.at(said, self._owners[places], np.minimum(np.bincount(places, rarities)[places], _MOST_WORDS))
            np.maximum.at(cover, self._owners[places], np.bincount(places, shares)[places])
        return said, cover

    def cover(self, *texts: str) -> Floats:
        """For each name, the share of it that these texts have."""
        return self._weigh(tuple((text, 1.0) for text in texts))[1]

    def odds(self, scope: Scope) -> Floats:
        """For each name, as a logarithm: its share among its rivals, and what its words add against luck."""
        said, cover = self._weigh(scope)
        odds = _PER_WORD * said + _WHOLE * cover - self._costs
        shares = odds - np.log(np.bincount(self._dimensions, np.exp(odds)))[self._dimensions]
        return np.asarray(shares + _AGAINST_LUCK * cover * np.minimum(said, 1))

    def _named(self, text: str) -> dict[tuple[object, int], list[Name]]:
        """For each dimension, the names that the text has in full, unless as a part of a longer one."""
        cover, found = self.cover(text), defaultdict[tuple[object, int], list[Name]](list)
        covered = (self._all[int(at)] for at in np.flatnonzero(cover > _NAMED))
        said = {name: name.words & self.matched(text).keys() for name in covered}
        for name, words in said.items():
            # 64 alone does not name "passing 64".
            if re.search(r"[^\d.]", "".join(words)) or not any(word[1:] for word in name.words - words - FILLER):
                found[name.dimension].append(name)

        def is_part(name: Name, other: Name) -> bool:
            return said[name] < said[other] or (said[name] == said[other] and cover[name.number] < cover[other.number])

        for rivals in found.values():
            rivals[:] = [name for name in rivals if not any(is_part(name, other) for other in rivals[:_MOST_RIVALS])]
        return dict(found)

    def _unexplained(self, text: str, known: Words) -> Words:
        """The words of a text that are not among these, not even loosely. A number is a mean unless it says more."""
        return frozenset(word for word in self.unknown(text, known) - {"mean"} if known.isdisjoint(self.matched(word)))

    def unknown(self, text: str, known: Words | None = None) -> set[str]:
        """The words of a text that no name has as they stand."""
        words, known = words_of(text), self._known if known is None else known
        explained = {word for joined, run in _runs(words).items() if joined in known for word in run}
        for alias, meaning in self._aliases.items():
            explained.update(alias.split() if alias in _spaced(text) and known.issuperset(meaning) else ())
        return {word for word in words if word not in known} - explained - FILLER


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "


@lru_cache(maxsize=1 << 12)
def _runs(words: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """Each two or three words in a row, by what they are when a name has run them together."""
    runs = (*pairwise(words), *zip(words, words[1:], words[2:], strict=False))
    numbers = {word for word in words if word[0].isdigit()}
    return {"".join(run): run for run in runs if numbers.isdisjoint(run)}


def _rarity(word: str, uses: int, rivals: int) -> float:
    """1 for a word that only one name of a dimension has, and little for one that all have."""
    rarity = 0.7 if rivals == 1 else 1 - (1 - _COMMON) * math.log(uses) / math.log(rivals)
    # A lone letter, or "on" against "off", may be all that tells two names apart. A unit is mostly left out.
    short = 0.35 if word in ("s", "ms") else 0.5
    return rarity * ((short if len(word) <= 2 and rivals > 1 else 0.1) if word in FILLER else 1)
