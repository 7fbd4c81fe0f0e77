"""What is known of units and of the usual metrics, across their spellings."""

import re
from collections.abc import Iterable
from functools import lru_cache

# Units of time and size, and what each is worth.

PERCENT, POINTS, TIMES = "%", "points", "times"

_SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "days": 86400.0}
_BYTES = {"B": 1.0, "kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12}
_BYTES |= {"KiB": 2.0**10, "MiB": 2.0**20, "GiB": 2.0**30, "TiB": 2.0**40}
_SHARES = {None: 1.0, PERCENT: 0.01}

_WORDS = {
    POINTS: "percentage points|percentage point|percentage-points|percentage-point|percent points|pct "
    "points|absolute points|points de pourcentage|"
    "puntos porcentuales|pontos percentuais|punti percentuali|Prozentpunkten|Prozentpunkte|Punkten|Punkte|puntos|"
    "% points|%-points|%pts|%pt|%p|points|point|p.p.|ppts|ppt|pts|pt|pp",
    PERCENT: "%|％|percent|per cent|pct|Prozent|por ciento|pour cent",
    TIMES: "×|x|X|times|fold",
    "ns": "ns|nsec|nanoseconds",
    "µs": "µs|μs|us|usec|µsec|μsec|microseconds",
    "ms": "ms|msec|msecs|millis|milliseconds|millisecond|Millisekunden",
    "s": "s|sec|secs|seconds|second|Sekunden",
    "min": "min|mins|minutes|minute",
    "h": "h|hr|hrs|hours|hour",
    "days": "days|day",
    "B": "B|bytes|byte",
    "kB": "kB|KB|kilobytes",
    "MB": "MB|megabytes",
    "GB": "GB|gigabytes",
}
SPELLINGS = {unit: unit for unit in _BYTES} | {
    spelling: unit
    for unit, words in _WORDS.items()
    for word in words.split("|")
    for spelling in (word, word.title() if len(word) > 2 and word.islower() else word)
}


def standard_unit(unit: str | None) -> str | None:
    return SPELLINGS.get(unit, unit) if unit else None


def is_time(unit: str | None) -> bool:
    return unit in _SECONDS


def is_physical(unit: str | None) -> bool:
    return unit in _SECONDS or unit in _BYTES


def conversion(source: str | None, target: str | None) -> float | None:
    """What a value in `source` is multiplied by to be in `target`; None if they measure different things."""
    if source == target:
        return 1.0
    for table in (_SECONDS, _BYTES):
        if source in table and target in table:
            return table[source] / table[target]
    if source in _SHARES and target in _SHARES:
        return _SHARES[source] / _SHARES[target]
    return None


# Metric names across their spellings, and what is known of the usual metrics.

_ALIASES = {
    "ndcg": "ndcgcut",
    "precision": "p prec",
    "recall": "r",
    "mrr": "rr reciprank reciprocalrank meanreciprocalrank",
    "map": "ap mapcut averageprecision meanaverageprecision",
    "success": "hit hits hitrate successrate",
    "rprecision": "rprec",
    "accuracy": "acc",
    "exactmatch": "em",
    "perplexity": "ppl",
}
_STANDARD = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
_ANY_CASE = {spelling.lower(): unit for spelling, unit in SPELLINGS.items()}
_CUT_AT_K = {"ndcg", "precision", "recall", "mrr", "map", "success", "noise", "contamination", "pass", "accuracy"}
_HIGHER = (_CUT_AT_K - {"noise", "contamination"}) | {
    *("rprecision", "bpref", "infap", "exactmatch", "accnorm", "f1", "f1score", "auc", "bleu", "chrf", "rouge1"),
    *("rouge2", "rougel", "correct", "resolved", "passed", "passrate", "faithfulness", "answerrelevancy"),
    *("contextprecision", "contextrecall", "factualcorrectness", "answercorrectness"),
}
_LOWER = {"noise", "contamination", "latency", "loss", "perplexity", "wer", "cer", "cost", "errorrate", "mae", "mse"}
# What trec_eval and ir_measures compute beside those, with any options and cutoff.
_RANKING = (
    r"(?i)(?:(?:gm_|inf|x?inf|bin|set_?|relative_|set_?rel(?:ative_)?)?(?:m?ap|bpref|r?ndcg(?:_rel|_p|_cut)?)|"
    r"set_?(?:[pfr]|recall|rel(?:ative_)?p)|relative_p|r-?prec(?:_mult)?|iprec(?:_at_recall)?|11pt_avg|bing|"
    r"n{0,2}rbp(?:_resid)?|n?err_ia|alpha_n?dcg|(?:ap|p)_ia|strecall|compat|sdcg|ins[tq]|bpm|nerr\d+|m?rr|recip_rank|"
    r"(?:err|judged|unj|p|r|precision|recall|success)(?=[@(]|_\d))(?:\(.*\))?(?:[@_][\d.,_]+)?"
)


def _split_unit(name: str) -> tuple[str, str | None]:
    """`latency_ms` and `Latency (ms)` say their unit."""
    stated = re.fullmatch(r"(.+?)(?:[_ ]([^\W_]+)|\s*[(\[]\s*([^\W_]+|%)\s*[)\]])", name.strip())
    spelling = stated and (stated[2] or stated[3])
    # As a suffix, `min`, `B`, `h` and `us` mean other things more often.
    is_timed = spelling == "us" and re.search(r"(?i)latency|time|duration|elapsed", name)
    if stated and spelling and (is_timed or spelling not in ("min", "B", "h", "us", "second")):
        unit = SPELLINGS.get(spelling) or _ANY_CASE.get(spelling.lower())
        if unit == PERCENT or (is_physical(unit) and (unit != "B" or len(spelling) > 1)):
            return stated[1], unit
    return name, None


@lru_cache(maxsize=4096)
def metric_key(name: str) -> str:
    """One text for all spellings of a metric: `ndcg@10` for `ndcg10`, `nDCG@10` and `ndcg_cut_10`."""
    folded = name.strip().casefold()
    cut = re.fullmatch(r"([a-z_ -]+?)(?:[_ ]?at[_ ]?|\s?[@_. -]\s?)?([0-9]{1,9})", folded)
    base = re.sub(r"[\s_-]", "", cut[1] if cut else folded)
    # A lone letter is a metric only with a separator: `p95` is a percentile and `r2` is R².
    lone = len(base) == 1 and not (cut and re.search(r"[@_.]", folded))
    base = base if lone else _STANDARD.get(base, base)
    if cut and base in _CUT_AT_K:
        return f"{base}@{int(cut[2])}"
    return re.sub(r"[\s_-]", "", folded) if cut else base


def _metric_stem(name: str) -> str:
    """The key without a stated unit: `latency` for `latency_ms`."""
    return metric_key(_split_unit(name)[0])


def find_metric(wanted: str, names: Iterable[str]) -> str | None:
    known = list(names)
    if wanted in known:
        return wanted
    for key in (metric_key, _metric_stem):
        if found := [name for name in known if key(name) == metric_key(wanted)]:
            return found[0] if len(found) == 1 else None
    return None


def unit_in_name(name: str) -> str | None:
    return _split_unit(name)[1]


def usual_direction(name: str) -> str | None:
    # lm-evaluation-harness appends a filter after a comma, and Ragas its options in brackets.
    base = _metric_stem(re.sub(r",.*|\(\w+=.*|(?i:[_ ]\(?(?:usd|eur)\)?)$", "", name)).partition("@")[0]
    if base in _LOWER or (base in ("time", "duration", "elapsed") and is_time(unit_in_name(name))):
        return "lower"
    return "higher" if base in _HIGHER else None


def is_ranking_measure(name: str) -> bool:
    """Whether the metric follows from a ranking and its judgments alone."""
    return bool(re.fullmatch(_RANKING, name))


def is_rate(name: str) -> bool:
    """Whether the metric is known to lie between 0 and 1."""
    return _metric_stem(name).partition("@")[0] in _CUT_AT_K | {"rprecision", "exactmatch", "f1", "resolved"}


def may_be_multiple(name: str, is_fraction: bool) -> bool:
    """Whether a score may be a ratio or a number of times: by its name, or since it is no known metric and no share."""
    is_named = re.search(
        r"(?i)(?<![a-z])(?:ratio|speed_?up|slowdown|factor|multipl\w+|relative|rtfx?|x)(?![a-z])", name
    )
    return bool(is_named) or not (is_fraction or usual_direction(name))
