"""A post's bytes to its blocks, tables and numbers."""

import re
from collections.abc import Callable
from functools import cache, cached_property

from attrs import evolve

from claimcheck import limits
from claimcheck.core.grammar import find_numbers
from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import decode_exactly
from claimcheck.posts.building import Builder, feed_html
from claimcheck.posts.post import CODE, DATE, Block, File, Number, Post, styled_runs
from claimcheck.posts.quotes import Finder
from claimcheck.posts.tables import Grid, leads_of

NUMBER_WORD = "number word"


def parse_post(data: bytes, name: str, decimal: str = ".", read: Callable[[str], bytes] | None = None) -> Post:
    """`read` gives the bytes of a file that the post includes, by a path or an address that starts as `name` does."""
    if len(data) > limits.POST_BYTES:
        raise limits.too_large(name, limits.POST_BYTES)
    if data.startswith((b"%PDF", b"PK\x03\x04", b"{\\rtf")):
        raise ClaimcheckError(f"{name}: a post is read as Markdown, HTML, LaTeX or plain text; save it as one of those")
    source, encoding = decode_exactly(data, name)
    suffix = re.split(r"[?#]", name)[0].rpartition(".")[2].lower()
    if suffix == "ipynb":
        remedy = f"convert it with 'jupyter nbconvert --to markdown {name}', and name the result"
        raise ClaimcheckError(f"{name}: a notebook is not read as a post; {remedy}")
    # Building so many cells takes a minute, and counting their marks no time.
    if source.count("|") - source.count("\n") + len(re.findall(r"(?i)<t[dh][\s>]", source)) > limits.TABLE_CELLS:
        raise ClaimcheckError(f"{name}: its tables have more than {limits.TABLE_CELLS:,} cells; split it")
    is_page = suffix in ("html", "htm", "xhtml") or bool(re.match(r"(?i)[\s\ufeff]*<(!doctype|html|\?xml)", source))
    builder = Builder(name, whole_page=is_page)
    files = [File(name, source, encoding)]
    if is_page:
        feed_html(builder, source, range(len(source)))
    elif suffix in ("tex", "ltx", "latex"):
        from claimcheck.posts.latex import feed_latex

        files = feed_latex(builder, files[0], read)
    elif suffix in ("txt", "text", "rst"):
        from claimcheck.posts.plain import feed_plain

        feed_plain(builder, source)
    else:
        from claimcheck.posts.markdown import feed_markdown

        feed_markdown(builder, source, name)
    post = Post(files, *builder.finish(), builder.omissions)
    post.numbers = {block: _numbers(post, block, decimal) for block in post.blocks}
    return post


def _numbers(post: Post, block: Block, decimal: str) -> list[Number]:
    # A cell that is one decimal needs no rule, and most cells are.
    needs_rules = re.search(r"[0-9]", block.text) and not (
        block.tag in ("td", "th") and re.fullmatch(r"[-+−]?\d+\.\d+%?", block.text)
    )
    spans = _aside_spans(block) if needs_rules else []
    rules: list[str | None] = [None] * len(block.text)
    for start, end, rule in reversed(spans):
        rules[start:end] = [rule] * (end - start)
    numbers = []
    for printed in find_numbers(block.text, decimal, frozenset(end for _, end, _ in spans)):
        found = None if printed.unit and rules[printed.digits_at] in UNITLESS else rules[printed.digits_at]
        aside = NUMBER_WORD if printed.is_word else block.aside or found
        file = post.file_at(offset := block.offsets[printed.digits_at])
        numbers.append(Number(printed, block, file.line_at(offset), aside, file.name, file.column_at(offset)))
    return numbers


# A post that is ready to be searched.


class OpenPost:
    def __init__(self, post: Post) -> None:
        self.post, self.grids = post, [Grid(table, post, lead) for table, lead in leads_of(post).items()]

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.post)

    @property
    def has_decimal_commas(self) -> bool:
        """Whether its fractions leave no doubt that it uses them."""
        digits = [one.printed.digits for one in self.post.every_number() if not one.aside]
        marks = [found[1] or found[2] for one in digits if (found := re.fullmatch(r"0([.,])\d+|\d+([.,])\d\d?", one))]
        return marks.count(",") > 4 * marks.count(".")

    def with_decimal(self, decimal: str) -> "OpenPost":
        """Only the numbers are read again, since the markup takes most of the time."""
        post = evolve(self.post)
        post.numbers = {block: _numbers(post, block, decimal) for block in post.blocks}
        return OpenPost(post)


# Digits that are no results. Each rule is narrow, since what it sets aside goes unchecked.

_MONTH = (
    r"(?:Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[yi]|Jun[ei]?|Jul[yi]?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?)\b"
)
_YEAR, _DAY = r"(?:19|20)\d\d", r"[0-3]?\d(?:st|nd|rd|th)?"
# Where a whole number ends: no more digits, no decimals and no unit of a result.
_END = r"(?![\d%×]|[.,]\d|\s?(?:%|ms\b|pp\b|points\b(?!\s(?:to|out))|quer|questions\b|of\s\d))"
_SOFTWARE = (
    "Python|Node|Node.js|Java|Go|Rust|Ruby|Ubuntu|Debian|Windows|macOS|iOS|Android|CUDA|PyTorch|TensorFlow|NumPy|SciPy|"
    "Postgres|PostgreSQL|MySQL|SQLite|Redis|Lucene|Elasticsearch|OpenSearch|Apache|BY|BY-SA"
)
_MODELS = "Claude|Sonnet|Opus|Haiku|Gemini|Gemma|Llama|Qwen|Grok|GPT|Phi|Ryzen"
_SETTINGS = "k|k1|K|seed|temperature|temp|T|top_k|top_p|top-k|top-p|alpha|α|lambda|λ|lr|dim|ef|nprobe|batch_size|depth"

RULES = {
    "address": r"(?:https?://|www\.|doi:|arXiv:\s?)[^\s)\]]+|(?<![\w.+-])[\w.+-]+@[A-Za-z][\w-]*\.[A-Za-z][\w.]*"
    r"|(?<![\w./~-])[A-Za-z./~][\w./~-]*\.(?:md|py|jsonl?|csv|tsv|txt|html|ya?ml|png|svg|pdf|com|org|io)\b[\w/.-]*",
    "date": rf"\b(?:{_YEAR}[-/][01]?\d[-/][0-3]?\d(?:[T ]\d\d:\d\d[\d:.]*Z?)?|[0-3]?\d([./])[0-3]?\d\1{_YEAR}\b"
    rf"|{_DAY}\.?\s{_MONTH}(?:,?\s{_YEAR})?|{_MONTH}\.?\s(?:{_DAY}{_END}(?:,?\s{_YEAR})?|{_YEAR}){_END}"
    rf"|[0-2]?\d:[0-5]\d(?::[0-5]\d)?\b|(?:[Ii]n|[Ss]ince|[Uu]ntil|early|late|Copyright|\b(?![QRT]PS|ELO|RSS)[A-Z]{{2,}}|al\.,?)\s{_YEAR}{_END})"
    rf"|©\s?{_YEAR}|(?<=[a-z.]\s\(){_YEAR}(?=\))|(?<=[a-z],\s){_YEAR}(?=[);])",
    "version": rf"(?<![\w.])(?:\d{{1,3}}\.\d{{1,2}}\.\d+(?:\.\d+)*|(?:(?:[Vv]ersion|[Rr]elease)\s[1-9]\d*|"
    rf"(?:{_SOFTWARE})\s[12]?\d|(?:{_MODELS})\s[1-9])"
    rf"(?<!\s0)(?:\.\d+)*{_END}|(?:[Vv]ersion|[Rr]elease)\s0\.\d+{_END})",
    "reference": r"\b(?:Tables?|Tabelle|Tabla|Figures?|Fig\.|Sections?|Sec\.|Appendix|Chapter|Eq\.|Equation|Step|Part"
    r"|Phase|Experiment|PR|[Ii]ssue|[Pp]age|table|figure|section)"
    rf"\s[1-9]\d?(?:\.\d\d?)?(?:(?:[-–]|\sand\s)[1-9]\d?)?{_END}|[§#]\s?\d+(?:\.\d+)*"
    # A citation, unless it stands where an interval would.
    r"|(?<!CI\s)(?<!CI:\s)(?<!\d\s)(?<!%\s)(?<!interval\s)(?<!points\s)"
    r"(?:(?<!\bof\s)(?<!\bis\s)(?<!\bwas\s)(?<!\d\s\()|(?!\[\d+,\s?\d+\]))"
    r"\[\d{1,3}(?:(?:,\s?|[-–])\d{1,3}){0,9}\](?!\s?(?:%|pp|points|ms))",
    "setting": rf"(?<![\w-])(?:(?:{_SETTINGS})\s?=\s?\d+(?:\.\d+)?(?:e-?\d+)?|(?:[Tt]op|[Ss]eed)\s\d+{_END}"
    r"|\d+(?:-\d+)?-(?:shot|hop|core|bit|dim|dimensional|gram|layer|way)s?\b|(?:width|height)=\"?\d+(?=[^{}]{0,40}\})|:(?:[-+]1|100):)",
    "dimensions": rf"(?<![\w.,])\d+(?:[x×]\d+)+{_END}(?![A-Za-z])",
    "name": r"(?<![A-Za-z0-9_])(?:(?=[0-9]*[a-df])(?=[a-f]*[0-9])[0-9a-f]{7,64}\b"
    r"|[A-Za-z][A-Za-z_]*\s?@\s?\d+(?:(?:/|,\s?@|\sand\s@)\d+(?![.,]?\d)|,\s\d+\sand\s\d+(?![.,]?\d))*(?!\.\d)"
    r"|(?!(?:sub|under|over|to|vs|x|ms|s|pp)-?\.?\d)[A-Za-z][A-Za-z0-9_]*(?:[-‑](?!0\.\d\d|[\d.]+%)[A-Za-z0-9_]+|(?<=\d)\.\d\w*)*"
    r"|(?<![.,])\d+(?:st|nd|rd|th|D|o)\b|\d+(?:\.\d)?B\b)",
}
# Dates, versions and section numbers have no unit: "in 2000 ms" and "Rust 3.2 s" are results.
UNITLESS = ("date", "version", "list marker")
_HEADING_NUMBER = re.compile(
    r"[12]?\d(?<!^0)(?:(?:\.\d\d?)+\.?|[.)])(?=\s[A-Z]|\s*$)|[1-9](?=\s[A-Z])|\[?\d+\.\d+\.\d+\]?"
)


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {rule: re.compile(pattern) for rule, pattern in RULES.items()}


def _aside_spans(block: Block) -> list[tuple[int, int, str]]:
    """The stretches of a block whose digits are set aside, each with its rule."""
    text = block.text
    spans = [(*run.span(), "code" if run[0][0] & CODE else "date") for run in _styled(block)]
    if block.tag[0] == "h" and (numbering := _HEADING_NUMBER.match(text)):
        spans.append((*numbering.span(), "list marker"))
    if numbering := re.match(
        r"\(\d\d?\)(?=\s\D)|[1-9]\d?\.(?=\s[A-Z])" if block.tag == "p" else r"\(\d\d?\)(?=\s\D)", text
    ):
        spans.append((*numbering.span(), "list marker"))
    if block.tag == "th" and (scale := re.search(r"\([01]\s?(?:[-–]|to)\s?(?:[1-7]|100?)\)", text)):
        spans.append((*scale.span(), "setting"))
    for rule, pattern in _patterns().items():
        spans += [(*found.span(), rule) for found in pattern.finditer(text) if not found[0].isalpha()]
    return spans


def _styled(block: Block) -> list[re.Match[bytes]]:
    # A result in backticks is still a result: only code with more than a number in it is set aside.
    runs = styled_runs(block.styles, CODE | DATE)
    one = r"(?:[-+−~]?[\d.,]+\s?(?:%|pp|points|[mµ]?s|[x×]|[kMG]i?B)|[-+−]?0?\.\d+)"
    lone = rf"(?:[\d.]+\s?(?:±|→|->)\s?)?{one}"
    return [run for run in runs if block.tag == "pre" or not re.fullmatch(lone, block.text[slice(*run.span())])]
