"""One grammar for a number in a post and for a number under `published`."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import ROUND_HALF_EVEN, Context, Decimal

from attrs import evolve, frozen

from claimcheck import limits
from claimcheck.core.markup import LEVELLED, MARKS, RAISED, UNKNOWN, blank_markup
from claimcheck.core.units import POINTS, SPELLINGS, TIMES, is_physical
from claimcheck.errors import ClaimcheckError, shorten


@frozen
class Printed:
    """A number as it is printed. `value` and `step`, the worth of its last digit, are in the printed unit."""

    text: str
    value: float
    step: float
    unit: str | None = None
    bound: str | None = None
    hedged: bool = False
    # The unit of the next number, as in "9.1 to 16.9 points".
    implied_unit: str | None = None
    # Why it cannot be read, or can be read two ways.
    problem: str | None = None
    # Its parts, and where they stand in the text that was scanned. Here and in `text` they are spelled in the usual
    # way: `0.4⬇` is `↓0.4`, and `10^{-5}` is `1×10^-5`.
    sign: str = ""
    digits: str = ""
    exponent: str = ""
    decimal: str = "."
    magnitude: int = 0
    start: int = 0
    sign_at: int = 0
    digits_at: int = 0
    digits_end: int = 0
    end: int = 0

    @property
    def is_word(self) -> bool:
        return self.digits[:1].isalpha()

    @property
    def is_whole(self) -> bool:
        return self.step == 1 and not self.exponent

    @property
    def is_money(self) -> bool:
        return "$" in self.text or "€" in self.text or "£" in self.text


# Each arrow with its opposite.
ARROWS = {"↑": "↓", "▲": "▼", "↓": "↑", "▼": "▲"}
_UP, _DOWN = "↑▲⬆⇑⇧↗△▴🔺🔼📈⭡", "↓▼⬇⇓⇩↘▽▾🔻🔽📉⭣"
_ARROW = f"[{_UP}{_DOWN}]\ufe0f?"
_USUAL_ARROWS = str.maketrans(dict.fromkeys(_UP[2:], "↑") | dict.fromkeys(_DOWN[2:], "↓") | {"\ufe0f": ""})
_BOUNDS = {
    ">=": "at least|no less than|no fewer than|not less than|≥|⩾|≧|>=|mindestens",
    "<=": "at most|no more than|not more than|≤|⩽|≦|<=|höchstens",
    ">": "more than|greater than|just over|well over|over|above|>|＞|>>|≫|mehr als|más de|plus de",
    "<": "sub-|less than|fewer than|just under|well under|under|below|<|＜|<<|≪|weniger als|menos de|moins de",
    "~": "approximately|approx.|roughly|around|about|nearly|almost|circa|ca.|~|∼|～|≈|≃|etwa|rund|environ",
    "": "up to",
}
_PREFIXES = {word: bound for bound, words in _BOUNDS.items() for word in words.split("|")}
_MAGNITUDES = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9, "thousand": 3, "million": 6, "billion": 9}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_TENS = dict(
    zip(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], range(20, 99, 10), strict=True)
)
_POWER = r"10(?:[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+|(?:\^|\*\*)(?:[-+−–]?[0-9]+(?![.,]?[0-9])|\{[-+−–]?[0-9]+\}|\([-+−–]?[0-9]+\)))"


def _either(words: list[str]) -> str:
    return "|".join(re.escape(word).replace(r"\ ", r"\s") for word in sorted(words, key=len, reverse=True))


_CORE = re.compile(
    rf"(?<![0-9.])(?P<power>{_POWER})"
    r"|(?P<digits>(?<![0-9][,.])(?:"
    r"[1-9][0-9]{0,2}(?P<gap>[ '’])[0-9]{3}(?:(?P=gap)[0-9]{3}){0,9}(?:[.,][0-9]+)?(?![0-9])"
    r"|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,9}(?:\.[0-9]+)?(?![0-9]|,[0-9])"
    r"|[1-9][0-9]{0,2}(?:\.[0-9]{3}){1,9}(?:,[0-9]+)?(?![0-9]|\.[0-9])"
    r"|[0-9]+,[0-9]+(?![0-9]|[.,][0-9]))"
    r"|[0-9]+(?:\.[0-9]+)?|(?<![\w.)%])\.[0-9]+)"
    rf"(?P<exponent>[eE][-+−–]?[0-9]+(?![A-Za-z0-9])|\s?[×x·⋅*]\s?{_POWER})?"
    rf"|\b(?P<word>(?i:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(list(_WORDS)[1:10])}))?"
    rf"|(?:one|a)\shundred|twice|{'|'.join(_WORDS)}))\b"
)
_SUFFIX = re.compile(
    r"(?:(?P<magnitude>[kKMB]|bn|\s(?:thousand|million|billion))(?![A-Za-z0-9]))?(?P<plus>\+(?![\d/-]))?"
    rf"(?:[\s-]?(?P<unit>{_either(list(SPELLINGS))})(?:(?<=[%％])|(?![A-Za-z0-9à-ÿ]|-[A-Za-z]{{2}}(?<=\sx-..))))?"
    rf"(?P<late_plus>(?<=%)\+(?![\d/-]))?(?P<marks>[{MARKS}]*)"
    # An arrow between two numbers is the second one's, unless that has its own.
    rf"(?:\s?(?P<open>\()?(?P<arrow>{_ARROW})(?(open)\)|(?!\ufe0f|\s?[-+−$]?\.?[0-9](?![0-9.,%]*\s?{_ARROW}))))?"
    r"(?:\sor\s(?:(?P<or_more>more|higher|above|greater)|(?P<or_less>less|fewer|lower|below))\b(?!\sthan))?"
)
# A dash is a sign unless it follows a word or a number, where it is a hyphen or a range.
_SIGN = re.compile(
    r"(?:(?P<sign>(?<![A-Za-z0-9%×)\]])(?<!\+/)(?<![+-])[-–‐‑‒+－﹣➖]|(?<![0-9%])(?<!\+/)−\s?|(?:\A|(?<=[(=])|(?<==\s))[-–]\s"
    rf"|(?:\A|(?<=\())—|{_ARROW}\s?"
    # Not in "plus or minus 2", "0.75 minus 0.62" or "false negative 3%".
    r"|(?<![\d%]\s)(?<!\bor\s)(?<!plus.)\b[Mm]inus\s|(?:(?<=\b(?:by|of|is|to|at)\s)|(?<=\ba\s)|(?<=\bwas\s))negative\s)?"
    r"[$€£]?|(?P<times>(?<!\w)×))\Z"
)
_PREFIX = re.compile(rf"(?i)(?:(?<![a-z])(?=[a-z])|(?<![-=<>])(?![a-z]))({_either(list(_PREFIXES))})\s?\Z")
# Code shows its tags, and the end of <br/> is no bound.
_TAG = re.compile(r"</?[a-z]+\s?/?>\Z")
# Two whole numbers in square brackets are an interval, with or without a space: [21,41]. [1,982] is one number.
_PAIR = re.compile(r"\[[0-9]+,(?![0-9]{3}\])[0-9]+\]|\[[0-9]{1,2},100\]")
_NOT_POWER = re.compile(r"^\W*x?\s?10|[eE^*{}()]")
_RANGE = re.compile(r"[-–]")
_LIST = re.compile(r"\s?(?:to|and|vs\.?|versus|→|->|±|\+/-|[-–—,;/]|bis|auf|à|a)\s?")


def _read_digits(digits: str, decimal: str, has_unit: bool) -> tuple[Decimal, str, str | None]:
    """The value, the decimal mark in use, and any doubt about it."""
    marks, doubt = re.sub(r"[^.,]", "", digits), None
    whole, _, last = re.sub(r"[.,](?=\d*$)", "|", digits).rpartition("|")
    if len(set(marks)) == 2:
        decimal = marks[-1]
    elif len(marks) > 1:
        decimal = "." if marks[0] == "," else ","
    elif marks and marks != decimal and not (len(last) == 3 and re.fullmatch(r"[1-9]\d{0,2}", whole)):
        if marks == "," and whole != "0" and not has_unit:
            doubt = f'\'{digits}\' may be one number or two; for a decimal comma, put "decimal": "," in the claims file'
        decimal = marks
    return Decimal(re.sub(rf"[^0-9{decimal}]", "", digits).replace(",", ".")), decimal, doubt


def _word_value(word: str) -> int:
    known = _WORDS | _TENS | {"twice": 2}
    return 100 if "hundred" in word else sum(known[part] for part in re.split(r"[- ]", word))


def _amount(core: re.Match[str], magnitude: int, decimal: str, has_unit: bool) -> tuple[Decimal, str, str | None]:
    """The size of the number, the decimal mark in use, and any doubt about it."""
    exponent = core["exponent"] or core["power"] or ""
    power = _NOT_POWER.sub("", exponent).translate(LEVELLED).replace("−", "-").replace("–", "-")
    if len(core["digits"] or "") > limits.DIGITS or len(power) > 5 or abs(int(power or 0)) > limits.EXPONENT:
        problem = f"a number may have {limits.DIGITS} digits and an exponent up to {limits.EXPONENT}; shorten it"
        return Decimal(0), decimal, f"'{shorten(core[0], 20)}': {problem}"
    if core["word"]:
        amount, doubt = Decimal(_word_value(core["word"].casefold().replace("ı", "i").replace("i̇", "i"))), None
    else:
        amount, decimal, doubt = _read_digits(core["digits"] or "1", decimal, has_unit)
    amount = Decimal(f"{amount:f}e{int(power or 0) + magnitude}")
    if amount.adjusted() > 305:
        return Decimal(0), decimal, f"'{shorten(core[0], 20)}' is too large; correct it"
    return amount, decimal, doubt


def _sign(signed: re.Match[str], suffix: re.Match[str]) -> tuple[str, int, bool]:
    """The sign, where it stands, and whether an arrow after the number says the opposite."""
    before, after = ((one or "").translate(_USUAL_ARROWS) for one in (signed["sign"], suffix["arrow"]))
    if after and not before:
        return after, suffix.start("arrow"), False
    return before, signed.start(), bool(after) and _is_negative(before) != _is_negative(after)


def _is_negative(sign: str) -> bool:
    return sign.strip() not in ("", "+", "↑", "▲")


def _meaning(prefix: re.Match[str] | None, suffix: re.Match[str]) -> str:
    """A bound, "~" for a hedge, or nothing."""
    if suffix["or_less"]:
        return "<="
    if suffix["plus"] or suffix["late_plus"] or suffix["or_more"]:
        return ">="
    return _PREFIXES.get(" ".join(prefix[1].lower().split()), "") if prefix else ""


def _number_at(text: str, core: re.Match[str], floor: int, decimal: str) -> Printed:
    """The number whose digits `core` matched, with what belongs to it on either side but not before `floor`."""
    digits, at = core["digits"] or core["word"] or "1", core.start()
    suffix, signed = _SUFFIX.match(text, core.end()), _SIGN.search(text, max(floor, at - 10), at)
    assert suffix and signed  # both patterns match the empty text
    prefix = _PREFIX.search(text, max(floor, signed.start() - 15), signed.start())
    if prefix and _TAG.search(text, max(0, prefix.start() - 12), prefix.start() + 1):
        prefix = None
    meaning = _meaning(prefix, suffix)
    unit = SPELLINGS[" ".join(suffix["unit"].split())] if suffix["unit"] else None
    if digits.lower() == "twice" or signed["times"]:
        unit = TIMES
    sign, sign_at, has_two_signs = _sign(signed, suffix)
    sign = "" if core["word"] and sign == "-" else sign
    magnitude = _MAGNITUDES.get((suffix["magnitude"] or "").strip(), 0)
    amount, decimal, doubt = _amount(core, magnitude, decimal, unit is not None)
    known = prefix.start() if prefix else signed.start(), suffix.end()
    marked = _unknown_before(text, known[0]), _unknown_after(text, known[1])
    start, end = max(floor, marked[0]), marked[1]
    exponent = re.sub(r"[{}()]", "", f"×{core['power']}" if core["power"] else core["exponent"] or "")
    exponent = exponent.replace("**", "^").replace("–", "-")
    tail = re.sub(rf"\s?\(?{_ARROW}\)?", "", text[core.end() : end]) if sign_at > at else text[core.end() : end]
    shown = " ".join(f"{text[start:at]}{sign if sign_at > at else ''}{digits}{exponent}{tail}".split())
    # Raised digits after 0.75 are a footnote. After 2, or with a sign, they are an exponent.
    is_raised = re.match("[⁺⁻]." if unit or len(digits) > 1 else "[⁺⁻⁰¹²³⁴-⁹]", suffix["marks"])
    if marked != known or is_raised or has_two_signs:
        doubt = (
            f"'{shorten(text[slice(*marked)], 40)}' is in a form that is not read; write it as a decimal, in % or in "
            "points, with + or − as its only sign, and a space before any other word or mark"
        )
        doubt += "; or define the command in ⟨ ⟩ in the paper" * ("⟨\\" in text[slice(*marked)])
    return Printed(
        text=shown,
        value=-float(amount) if _is_negative(sign) else float(amount),
        step=float(f"1e{amount.as_tuple().exponent}"),
        unit=unit,
        bound=meaning if meaning not in ("", "~") else None,
        hedged=meaning == "~",
        problem=doubt,
        sign=sign,
        digits=digits,
        exponent=exponent,
        decimal=decimal,
        magnitude=magnitude,
        start=start,
        sign_at=sign_at,
        digits_at=at,
        digits_end=core.end(),
        end=end,
    )


def _scan(text: str, decimal: str, breaks: frozenset[int]) -> Iterator[Printed]:
    position = 0
    while core := _CORE.search(text, position):
        if core["gap"] and core.start("gap") in breaks:
            core = _CORE.match(text, core.start(), core.start("gap")) or core
        if decimal == "." and _PAIR.match(text, max(0, core.start() - 1)):
            core = _CORE.match(text, core.start(), text.index(",", core.start())) or core
        number = _number_at(text, core, position, decimal)
        position = number.end
        yield number


def find_numbers(text: str, decimal: str = ".", breaks: frozenset[int] = frozenset()) -> list[Printed]:
    """Every number in a text. `breaks` are offsets where a name ends, so that "recall@5 200" is not 5,200."""
    numbers = list(_scan(text, decimal, breaks))
    for index in range(len(numbers) - 2, -1, -1):
        first, second = numbers[index : index + 2]
        if first.unit is None and (unit := second.unit or second.implied_unit):
            if second.unit and _RANGE.fullmatch(text, first.end, second.start):
                numbers[index] = evolve(first, unit=unit)
            elif _LIST.fullmatch(text, first.end, second.start):
                numbers[index] = evolve(first, implied_unit=unit)
    return numbers


def parse_number(text: str, decimal: str = ".") -> Printed:
    """The one number that `text` is."""
    plain = blank_markup(text[: 10 * limits.DIGITS]).removeprefix("±").removeprefix("+/-").strip()
    numbers = find_numbers(plain, decimal)
    if numbers and numbers[0].problem:
        raise ClaimcheckError(numbers[0].problem)
    if len(numbers) != 1 or (numbers[0].start, numbers[0].end) != (0, len(plain)):
        raise ClaimcheckError(
            f"'{shorten(text)}' is not one number; write one such as 0.750, 62%, +13 points, 7.7 ms or >= 0"
        )
    return numbers[0]


# What touches a number and is not understood. Left unread, each of these would let it pass for a bare number.

# Symbols that say nothing about the value beside them.
_HARMLESS = re.compile(r"[-–‐‑—=+±×÷<>≤≥≈~∼|`→←↔⇒⟶➜➔➡∈∗⋆★☆⭐✓✔✅✗✘❌⚠🏆🥇🥈🥉©®™↑↓▲▼│-▟]")
# Symbols that may be a sign even from a space away, by their names in Unicode.
_POINTING = re.compile(r"UP|DOWN|NORTH|SOUTH|MINUS|\bRED\b|NOT |THAN|REPLACEMENT")
_ICON = rf"{UNKNOWN}|:[a-z_-]*(?:arrow|triangle|chart|minus|down)[a-z_-]*:|\\[A-Za-z]+"
# UTF-8 that was read as Windows-1252.
_GARBLED = r"(?:[ÂÃÎ][^\x00-\x7f]|[âï][^\x00-\x7f]{2}|ð[^\x00-\x7f]{3})"
_BEFORE = re.compile(
    # An icon; an exponent or subscript; a dash that may be a minus.
    rf"(?:(?:{_ICON}|{_GARBLED})\s?|\^[({{]?|₍|(?<![^\s(\[=:])(?:—|--+|[⁻₋˗⁃ー]|[-−–]\(|[↓▼]\s?\(|\([-−–]\)\s?))\Z"
)
_AFTER = re.compile(
    rf"\s?(?:{_ICON}|{_GARBLED}|[‰‱¼-¾⅐-⅞万萬亿億千割]|(?:bps?|basis[\s-]points?|ppm|per\s?mille)\b)"
    # An exponent that stands apart, or that lost its height when it was pasted: 10−5.
    r"|\s[⁻⁺]|(?<=10)(?<![\d.,]10)[-−–](?=[1-9](?![\d%]|[.,]\d))"
    r"|\s?\^(?![*†‡\[])|_\{|[¢′″]|[-−](?=\Z|[)\]])"
)
_GLUED_UNIT = re.compile(r"(?!(?:st|nd|rd|th)\b)[A-Za-zµà-öø-ÿͰ-ӿ]+")
_SYMBOL_BEFORE, _SYMBOL_AFTER = re.compile(r"([^\s\ufe0f])\ufe0f?(\s?)\Z"), re.compile(r"(\s?)(\S)\ufe0f?")
_SIGN_APART = re.compile(r"(?<![^\s(])(?:[-−–]|[↓▼]\s?)\Z")  # from its digits, by a hedge or a bound
_NUMBER = re.compile(r"\s?[-+−]?\.?\d")


def _is_unknown(symbol: str, is_touching: bool) -> bool:
    if unicodedata.category(symbol) not in ("So", "Sm", "Pd") or _HARMLESS.match(symbol):
        return False
    return is_touching or bool(_POINTING.search(unicodedata.name(symbol, "")))


def _unknown_before(text: str, start: int) -> int:
    """Where an unknown mark starts that stands before `start`; `start` itself if there is none."""
    if found := _BEFORE.search(text, max(0, start - 45), start):
        return found.start()
    if text[start] in "~≈<≤≥+" and (found := _SIGN_APART.search(text, max(0, start - 3), start)):
        return found.start()
    near = _SYMBOL_BEFORE.search(text, max(0, start - 3), start)
    return near.start() if near and _is_unknown(near[1], not near[2]) else start


def _unknown_after(text: str, end: int) -> int:
    """Where an unknown mark or unit ends that follows `end`; `end` itself if there is none."""
    found = _AFTER.match(text, end) or (_GLUED_UNIT.match(text, end) if text[end - 1].isdigit() else None)
    if not found and (near := _SYMBOL_AFTER.match(text, end)) and _is_unknown(near[2], not near[1]):
        found = near
    # A sign that stands apart from this number, and before another, is the other's.
    is_others = (
        found and found[0][0].isspace() and not re.search(r"[\w‰‱^⁻⁺]\Z", found[0]) and _NUMBER.match(text, found.end())
    )
    return found.end() if found and not is_others else end


# The reverse: a value in the spelling of a number.


def respell(number: Printed, value: float, places: int | None = None) -> tuple[str, str]:
    """The sign and digits of `value`, at the precision and in the spelling of `number`."""
    if places is None:
        places = len(number.digits.partition(number.decimal)[2])
    amount = Decimal(f"{abs(value):.14e}").scaleb(-number.magnitude)
    exponent = ""
    if number.exponent:
        power = Decimal(f"{amount:.{places}e}").adjusted() if amount else 0
        amount, exponent = amount.scaleb(-power), _respell_exponent(number.exponent, power)
    amount = amount.quantize(Decimal(1).scaleb(-places), ROUND_HALF_EVEN, Context(prec=800))
    whole, _, fraction = f"{amount:,f}".partition(".")
    group = re.search(rf"[^0-9{number.decimal}]", number.digits)
    whole = whole.replace(",", group[0] if group and not number.is_word else "")
    if whole == "0" and number.digits.startswith(number.decimal):
        whole = ""
    if (arrow := number.sign.strip()) in ARROWS:
        sign = number.sign.replace(arrow, ARROWS[arrow]) if amount and (value < 0) != (arrow in "↓▼") else number.sign
    elif value < 0 and amount:
        sign = number.sign if number.sign not in ("", "+") else "-"
    else:
        sign = "+" if number.sign == "+" else ""
    return sign, whole + (number.decimal + fraction if fraction else "") + exponent


def _respell_exponent(old: str, power: int) -> str:
    parts = re.fullmatch(r"([eE]|.*?10\^?)([-+−⁺⁻]?)(.+)", old, re.DOTALL)
    assert parts  # the grammar admits no other exponent
    sign = (parts[2] if parts[2] in ("-", "−") else "-") if power < 0 else ("+" if parts[2] in ("+", "⁺") else "")
    new = sign + str(abs(power)).zfill(len(parts[3]) if parts[3][0] == "0" else 1)
    return parts[1] + (new if parts[3].isascii() else new.translate(RAISED))


def reprint(number: Printed, value: float, places: int | None = None) -> str:
    """`value`, which is in the printed unit, as `number` would print it, without its hedge or bound."""
    tail = number.text.rpartition(" ".join((number.digits + number.exponent).split()))[2]
    tail = re.sub(r"\+| or \w+$", "", tail) or (number.unit or "").replace(POINTS, " points").replace(TIMES, "×")
    gap = " " if is_physical(number.unit) and tail == number.unit and number.unit not in number.text else ""
    return "".join(respell(number, value, places)) + gap + tail
