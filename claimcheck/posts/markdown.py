"""Markdown to tags and text. markdown-it-py knows only a block's lines; the offsets within them are added here."""

import re
from collections.abc import Container, Sequence
from functools import cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin

from claimcheck import limits
from claimcheck.core.markup import MATHS
from claimcheck.errors import ClaimcheckError
from claimcheck.posts.building import Builder
from claimcheck.posts.elements import HIDING
from claimcheck.posts.generators import ATTRIBUTES, indents_text, without_generators
from claimcheck.posts.html import feed_html
from claimcheck.posts.model import Omission, line_starts

_TAG_OR_ENTITY = re.compile(
    rf"</?[A-Za-z][-A-Za-z0-9]*{ATTRIBUTES}|<!--(?:(?!<!--)(?s:.)){{0,5000}}?-->|&#?\w{{1,32}};"
)
# GitHub strikes out ~this~ too. Directly after a number it is Pandoc's subscript.
_TILDES = re.compile(
    r"(?<![^\s(*_])~([^\s~](?:[^~\n]{0,80}[^\s~(/–-])?)~(?![\w~]|\.\d)|(?<=[\d%])~(±?[\d.]+)~(?![\w~])"
)


def _literal(state: StateInline, start: int, silent: bool) -> bool:
    if not silent:
        token = state.push("literal", "", 0)
        token.content, token.meta = state.src[start : state.pos], {"at": start}
    return True


def _text(state: StateInline, silent: bool) -> bool:
    start = state.pos
    return rules_inline.text(state, True) and _literal(state, start, silent)


def _any_character(state: StateInline, silent: bool) -> bool:
    state.pos += 1
    return _literal(state, state.pos - 1, silent)


def _tag_or_entity(state: StateInline, silent: bool) -> bool:
    """In place of the library's two rules, which copy the rest of the paragraph at every `<` and `&`."""
    start = state.pos
    if state.src[start] not in "<&":
        return False
    if not (found := _TAG_OR_ENTITY.match(state.src, start, state.posMax)):
        return False
    state.pos = found.end()
    if not silent:
        token = state.push("html", "", 0)
        token.content, token.meta = found[0], {"at": start}
    return True


def _maths(state: StateInline, silent: bool) -> bool:
    """A formula stays whole, since its backslashes and underscores are not Markdown's.

    Not the dollarmath plugin, which cannot tell `0.75$\\pm$0.02` from "$5 and $10", and gives no positions.
    """
    found = MATHS.match(state.src, state.pos, state.posMax) if state.src[state.pos] in "$\\" else None
    if not found or not re.search(r"\\[^$]|[_^]|^\$`", found[0]):
        return False
    state.pos = found.end()
    return _literal(state, found.start(), silent)


def _single_tildes(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "~" or not (found := _TILDES.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        tag, state.pos = "s" if found[1] else "sub", found.end() - 1
        state.push(f"{tag}_open", tag, 1)
        _literal(state, found.start() + 1, silent)
        state.push(f"{tag}_close", tag, -1)
    state.pos = found.end()
    return True


@cache
def _parser(indented_code: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": limits.NESTING}).enable(["table", "strikethrough"])
    parser.disable(["entity", "text_join", "fragments_join", *([] if indented_code else ["code"])])
    parser.use(admon_plugin).use(deflist_plugin)
    # Nothing is opened, and an address that is refused would be taken for text.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    parser.inline.ruler.at("text", _text)
    parser.inline.ruler.at("html_inline", _tag_or_entity)
    parser.inline.ruler.before("escape", "maths", _maths)
    parser.inline.ruler.before("strikethrough", "single_tildes", _single_tildes)
    parser.inline.ruler.push("any_character", _any_character)
    return parser


def _never_closed(text: str) -> set[str]:
    """A tag that would hide what follows it, and is never closed, is a tag that the text talks about."""
    return HIDING - {tag.lower() for tag in re.findall(r"</(\w+)", text)}


class _SourceFinder:
    """Finds a block's content in the source, from which the parser has stripped markers and indentation."""

    def __init__(self, source: str) -> None:
        self._source, self._starts = source.replace("\0", "\ufffd"), [*line_starts(source), len(source)]
        self._cell_end = 0

    def lines(self, content: str, first: int) -> list[int]:
        offsets: list[int] = []
        for row, line in enumerate(content.split("\n"), first):
            start, end = (self._starts[min(at, len(self._starts) - 1)] for at in (row, row + 1))
            text = line.lstrip(" \t")
            at = max(start, self._source.rfind(text, start, end))
            offsets += [at] * (len(line) - len(text))
            offsets += range(at, at + len(text) + 1)
        return offsets

    def cell(self, content: str, row: int) -> Sequence[int]:
        start, typed = max(self._cell_end, self._starts[row]), content.replace("|", "\\|")
        at = max(start, self._source.find(typed, start, self._starts[row + 1]))
        self._cell_end = at + len(typed)
        return [at + index for index in range(len(typed) + 1) if typed[index : index + 2] != "\\|"]

    def surplus(self, row: int) -> tuple[str, int]:
        """What stands in a table's row after the cell that was found last."""
        start = max(self._cell_end, self._starts[row])
        return self._source[start : self._starts[row + 1]].rstrip(), start


def _note_surplus(builder: Builder, text: str, start: int) -> None:
    if re.search("[0-9]", text):
        builder.apart(text, range(start, start + len(text)), "surplus cell")
        reason = "its row has more cells than the header, so no reader sees it; write a | inside a cell as \\|"
        builder.omissions.append(Omission(start, text.strip("| \t"), reason, is_seen=False))


def feed_markdown(builder: Builder, source: str, name: str) -> None:
    parser = _parser(not indents_text(source, name))
    source = without_generators(builder, source)
    locator, row, in_cell, talked_about = _SourceFinder(source), 0, False, _never_closed(source)
    for token in parser.parse(source):
        row = token.map[0] if token.map else row
        if token.level >= limits.NESTING - 1:  # past which the parser drops text without a word
            raise ClaimcheckError(f"{name}:{row + 1}: nested more than {limits.NESTING} levels deep; flatten it")
        if token.type == "tr_close":
            _note_surplus(builder, *locator.surplus(row))
        if token.type == "inline":
            offsets = locator.cell(token.content, row) if in_cell else locator.lines(token.content, row)
            # Running text has no title or script, whatever tags it names.
            _feed_inline(builder, token, offsets, _never_closed(token.content) | {"title", "textarea"})
        elif token.type == "html_block":
            feed_html(builder, token.content, locator.lines(token.content, row)[:-1], talked_about)
        elif token.type == "fence" and token.info.strip() == "math":
            offsets = locator.lines(token.content, row + 1)
            builder.open("p")
            builder.text(f"$${token.content}$$", [*offsets[:1] * 2, *offsets, offsets[-1]])
            builder.close("p")
        elif token.type in ("fence", "code_block"):
            builder.open("pre")
            builder.text(token.content, locator.lines(token.content, row + (token.type == "fence"))[:-1])
            builder.close("pre")
        elif token.nesting > 0:
            builder.open(token.tag, {"start": str(token.attrs.get("start", ""))})
        elif token.nesting < 0:
            builder.close(token.tag)
        in_cell = token.type in ("th_open", "td_open")


def _feed_inline(builder: Builder, inline: Token, offsets: Sequence[int], ignored: Container[str]) -> None:
    cursor = 0
    for token in inline.children or ():
        if token.type in ("softbreak", "hardbreak", "image"):
            builder.gap()
            builder.icon(f"{token.content} {token.attrGet('src')}", offsets[cursor])
            if token.content and (alt := inline.content.find(token.content, cursor, cursor + 5000)) >= 0:
                builder.apart(token.content, offsets[alt : alt + len(token.content)])
        elif token.nesting > 0:
            builder.open(token.tag)
        elif token.nesting < 0:
            builder.close(token.tag)
        elif text := token.content:
            at = token.meta.get("at")
            if at is None:  # code, an escape or a lone delimiter: it follows what was read last
                opening = inline.content.find(token.markup if token.type == "code_inline" else "", cursor)
                at = max(cursor, opening, inline.content.find(text, max(cursor, opening), opening + len(text) + 2000))
            cursor = min(at + len(text), len(inline.content))
            places = [*offsets[at:cursor], *[offsets[cursor]] * (len(text) - max(0, cursor - at))]
            if token.type == "html":
                feed_html(builder, text, places, ignored)
            elif token.type == "code_inline":
                builder.open("code")
                builder.text(text, places)
                builder.close("code")
            else:
                builder.text(text, places)
