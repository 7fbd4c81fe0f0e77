"""Text to the words by which names are compared, and the one table of words that mean something to the binder."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

# Each cue, with the other words that stand for it. A text's words are reduced to these before they are compared.
CUES = {
    "mean": "avg average averaged means amean mittelwert moyenne media promedio 平均",
    "median": "p50 med mediana mediane 中位",
    "sum": "total totals summed",
    "sd": "std stdev stddev deviation sigma σ",
    "spread": "±",
    "no": "without wo",
    "se": "stderr sem",
    "min": "minimum lowest",
    "max": "maximum highest peak worst",
    "low": "lo lower lb",
    "high": "hi upper ub",
    "ci": "interval",
    "n": "count num number support samples examples items questions queries instances cases #",
    "all": "overall aggregate combined pooled full",
    "accuracy": "acc correct correctness acuracia exactitude genauigkeit 准确",
    "precision": "prec",
    "recall": "rec",
    "hit": "hits hitrate",
    "mrr": "rr reciprocal recip",
    "latency": "lat fast slow faster slower fastest slowest",
    "time": "duration elapsed runtime",
    "cost": "usd price $ cheaper cheapest",
    "token": "tok toks",
    "error": "err",
    "resolved": "solved resolve",
    "pass": "passed passing passes",
    "delta": "δ diff difference gap change",
    "percent": "% pct percentage",
    "pvalue": "pval",
    "1k": "1000",
}
_CUE_OF = {word: cue for cue, words in CUES.items() for word in words.split()}
# Words that authors and harnesses use for one another's metric. They count for less than the word itself.
KIN = {
    word: words.split()
    for words in ("recall hit", "accuracy pass resolved success exact match em", "latency time")
    for word in words.split()
}
KIN["spread"] = ["sd", "se", "ci"]
_METRIC_LETTERS = {"r": "recall", "p": "precision", "h": "hit", "s": "success"}

# Words that name nothing by themselves.
_FILLERS = (
    "a an and as at by de for from in is it of on or per the to vs versus was we with json jsonl csv tsv txt gz result "
    "eval evaluation output metric score value rate data run log summary report bench benchmark percent final "
    "ms s sec second kb mb gb"
)
FILLER = frozenset(_FILLERS.split())
# A label with one of these says which summary it is, and rules out the others.
SUMMARY_CUES = re.compile(r"mean|median|min|max|sd|se|p\d\d(?:\.\d+)?")
# Metrics with one meaning: no values make one of them another. Kin share a number.
_METRICS = (
    "recall hit success,precision,f1,accuracy,ndcg,mrr,map,auc,bleu,rouge,wer,cer,perplexity,faithfulness,"
    "latency time,cost"
)
KNOWN_METRICS = {word: kin for kin, words in enumerate(_METRICS.split(",")) for word in words.split()}

_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
# Phrases that stand for one word. Chinese and Japanese have no spaces, so each two characters are a word.
_PHRASE = re.compile(
    r"\b(?:(?P<letter>[rphs]) ?(?:@|at (?=\d))|(?P<pvalue>p[- ]val(?:ue)?s?\b)|(?P<percentile>\d\d)th percentile"
    r"|(?P<se>(?:standard|std\.?) err(?:or)?s?\b)|w/o\b)"
    r"|(?:^|\s)[−–-]\s(?=[a-z]{3})(?<!\w\s[–-]\s)|(?P<unspaced>[\u3040-\u9fff]{3,})"
)
_WORD = re.compile(
    r"\b(?:f1|p(?:25|50|75|90|95|99(?:\.9+)?)|1k)(?![0-9a-z])|[0-9]+(?:\.[0-9]+)?|[\u3040-\u9fff]+|[^\W\d_\u3040-\u9fff]+|[%$#±]"
)


def _as_word(phrase: re.Match[str]) -> str:
    match phrase.lastgroup:
        case "letter":
            return f"{_METRIC_LETTERS[phrase['letter']]} "
        case "percentile":
            return f"p{phrase['percentile']}"
        case "unspaced":
            return " ".join(map("".join, pairwise(phrase[0])))
    return phrase.lastgroup or " no "


@lru_cache(maxsize=1 << 16)
def _standard(word: str) -> str:
    if word[0].isdigit():
        return _CUE_OF.get(word) or (word.rstrip("0").rstrip(".") if "." in word else word.lstrip("0") or "0")
    singular = word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
    return _CUE_OF.get(word) or _CUE_OF.get(singular) or singular


@lru_cache(maxsize=1 << 16)
def words_of(text: str) -> tuple[str, ...]:
    """`AvgLatencyMs`, `avg_latency_ms` and "Average latency (ms)" give the same words."""
    text = _HUMP.sub(" ", text).replace("_", " ")
    if not text.isascii():
        text = "".join(one for one in unicodedata.normalize("NFKD", text) if not unicodedata.combining(one))
    return tuple(map(_standard, _WORD.findall(_PHRASE.sub(_as_word, text.casefold()))))


@lru_cache(maxsize=1 << 14)
def telling_words(text: str) -> frozenset[str]:
    return frozenset(words_of(text)) - FILLER
