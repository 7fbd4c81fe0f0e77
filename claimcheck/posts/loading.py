"""A post's bytes to its blocks, tables and numbers."""

import re
from collections.abc import Callable

from claimcheck import limits
from claimcheck.core.grammar import find_numbers
from claimcheck.errors import ClaimcheckError
from claimcheck.io.reading import decode_exactly
from claimcheck.posts.asides import UNITLESS, aside_spans
from claimcheck.posts.building import Builder
from claimcheck.posts.html import feed_html
from claimcheck.posts.model import Block, File, Number, Post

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
    spans = aside_spans(block) if needs_rules else []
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
