"""The words of a sentence that say what kind of figure a number is, or that put it in doubt. English, for now.

A word that is missing here costs coverage: what no name or cue settles is doubtful.
"""

import re

WORDING = {
    "negation": r"not|never|cannot|\w+n['’]t|neither|nor|no longer|untrue|false that|fails? to|instead of|rather than"
    r"|hardly|scarcely|myth|far from|short of|nowhere|(?:has|have|had) no"
    r"|no(?= gain| improvement| drop| loss| change)|would|might|(?:twice|half|double)(?=\W*$)",
    "unreal": r"if|would|could|should|might|will|expect\w*|target|goal|aim|hope|suppose|e\.g|for example|et al"
    r"|previous\w*|prior|earlier|original\w*|report(?:s|ed)|literature|published|threshold|cut-?off",
    "other": r"ablation|subset|split|seed \d+|same \d+|without|dev|validation|held-?out|paper|estimated?",
    "rise": r"lift\w*|rais\w+|ris(?:e|es|ing)|rose|increas\w*|add(?:s|ed|ing)?|higher|more|larger|above|up|gr[eo]ws?",
    "fall": r"reduc\w*|drop\w*|cut(?:s|ting)?|lower\w*|decreas\w*|fall\w*|fell|fewer|less|smaller|below|down|sav\w+",
    "good": r"improv\w*|gain\w*|boost\w*|better|faster|as fast|cheaper|speed-?up|buys?",
    "bad": r"worse\w*|slower|degrad\w*|regress\w*|los[est]\w*|hurts?",
    "change": r"by|delta|δ|gap|differen\w+|chang\w+|mov\w+|margin|advantage|relative",
    "absolute": r"absolute\w*",
    "relative": r"relative\w*(?! to)",
    "baseline": r"over|vs|versus|than|against|from|compared (?:to|with)|relative to|above|below|behind|ahead of"
    r"|beaten by|outperformed by|(?:su|in)[pf]erior to|edg\w+ out|beat\w*|(?:out|under)perform\w*|trail\w*"
    r"|(?:of|\w+(?:s|ed))(?=\s[\w-]+['’]s)",
    "ahead": r"beat\w*|outperform\w*|surpass\w*|better than|ahead of|wins|won|leads|tops"
    r"|dominat\w+|superior|edg\w+ out",
    "behind": r"trail\w*|underperform\w*|worse than|behind|lags|loses to|inferior",
    "best": r"best|winner|strongest|top(?= system| model)|(?<=s )first",
    "worst": r"worst|weakest|(?<=s )last",
    "highest": r"highest|largest|higher than (?:any|all)|slowest",
    "lowest": r"lowest|smallest|lower than (?:any|all)|fastest|cheapest",
    "wins": r"wins?|won|better|helps?|improves?",
    "losses": r"los(?:es|s|ses|t)|worse|hurts?",
    "ties": r"tie[sd]?|unchanged",
    "significant": r"significan(?:t|tly|ce)",
    "noise": r"n\.s\.|insignificant|non-?significant|inconclusive|within (?:the )?noise",
    "excluding": r"without|excluding|except|apart from|other than|removing|minus",
    "idiom": r"average|total|practice|comparison|contrast|particular|fact|short|example|instance|end|reference|context"
    r"|this|these|that|our|its|all|each|every|both|same|whole|table|figure|case|general|summary|addition|test|set",
    "multiple": r"(more than |over )?(doubl|tripl|halv)(?:es|(?<=\w \w{5})ed|(?<=\w \w{4})ed)",
    "place": r"on|in|for|with|without|using|under|across",
}
_PATTERNS = {kind: re.compile(rf"(?i)(?<![\w-])(?:{words})(?![\w-])") for kind, words in WORDING.items()}
# Where one number's words end and the next one's begin.
CLAUSE_END = re.compile(
    r"(?i)[;，；、·|]|,(?!\d)|\s[-–—]+\s|—|(?<=\d)\W{0,3}[)）]|→|->|\b(?:and|but|while|whereas|vs|versus|against|than|to(?=\s\W?\d))\b"
)


def says(kind: str, text: str) -> re.Match[str] | None:
    return _PATTERNS[kind].search(text)


def each(kind: str, text: str) -> list[re.Match[str]]:
    return list(_PATTERNS[kind].finditer(text))
