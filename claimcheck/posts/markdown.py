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
from claimcheck.posts.building import Builder, feed_html
from claimcheck.posts.elements import HIDING
from claimcheck.posts.post import Omission, line_starts

# What site generators add to Markdown: front matter, components, shortcodes, Liquid tags and attribute lists.
#
# Each is read or set aside, and then blanked out, so that the parser sees plain Markdown with every offset as it was.

_NOTHING = "\u200b"
_FRONT_MATTER = r"(?s)\ufeff?(---|\+\+\+)[ \t]*[\r\n]+(?=[\w\"'-]+ ?[:=]|#)(.*?)[\r\n](?:\1|\.\.\.)[ \t]*(?=[\r\n]|\Z)"
_SHOWN = r"title|subtitle|description|summary|excerpt|abstract|caption|label|text|content|message|header|heading"
_VALUE = r"""(?:"[^"<]*"|'[^'<]*'|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,2000}\}){0,2000}\}){0,4000}\}|[^\s"'=<>`{}]+)"""
ATTRIBUTES = rf"(?:\s+[A-Za-z_:][-\w:.]*(?:\s*=\s*{_VALUE})?){{0,100}}\s*/?>"
_ATTRIBUTE = r"""(?:[.#][A-Za-z][-\w:.]*|[-\w]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s{}"']+))"""
# "{n=200}" alone is text.
_IS_LAYOUT = r"(?:(?<=[)\]]\{)|(?=\s*(?:[.#]|(?:width|height|style|class|id|align|target)=)))"
_SYNTAX = re.compile(
    # Code and maths come first, since nothing inside them is a generator's.
    r"(?P<literal>^[ \t>]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.)*?(?:^[ \t>]*(?P=fence)|\Z)|`[^`\n]{1,500}`)"
    r"|(?P<code>\{(?:%-?|\{[<%])\s*(?P<block>highlight|comment|mermaid)\b(?s:.){0,20000}?(?:end|/\s?)(?P=block)[^{}]*\}\}?"
    r"|\{::comment\}(?s:.){0,20000}?\{:/(?:comment)?\})"
    rf"|(?P<component></?[A-Z][a-z][\w.]*{ATTRIBUTES}|\{{/\*(?s:.){{0,5000}}?\*/\}}|\{{\{{[<%][^{{}}]*\}}\}}|\{{%[^{{}}]*%\}}"
    r"|\{\{-?\s*(?:site|page|post|include)\.[^{}]*\}\})"
    rf"|(?P<attributes>\{{:[^{{}}\n]*\}}"
    rf"|(?<![\w\\^}}])\{{{_IS_LAYOUT}\s*(?:{_ATTRIBUTE}\s*){{1,20}}\}}(?!\$)|(?<=\w) =\d*x\d*(?=\)))"
    r"""|(?P<module>^import (?:[\w{}*,\s]{1,200}? from )?['"][^'"\s]*['"];?(?=\s*$)"""
    r"|^export (?:(?:const|let|var) [\w{}, ]+=|(?:default )?function ?\w*\(|default (?:[({]|\w+;?\s*$))"
    r"[^\n]*(?:\n[ \t]*\S[^\n]*){0,200})"
    r"|(?P<footnote>^\[\^[^\]\s\[]{1,40}\]:)|(?P<mark>\[\^[^\]\s\[]{1,40}\])",
    re.MULTILINE,
)
# In MDX, which Docusaurus makes of any file, and under MkDocs' tabs, indented text is no code.
_INDENTS_TEXT = re.compile(
    r'(?m)^[ \t]*(?:===[+!]{0,2} ["\w]|:::|/// ?\w|<[A-Z][a-z]\w*[\s>]|<\w+ [^<>\n]*\bmarkdown\b|\{\{[<%]|sidebar_\w+:)'
)


def _indents_text(source: str, name: str) -> bool:
    return name.lower().endswith(".mdx") or bool(_INDENTS_TEXT.search(source))


def _blank(text: str, filler: str = " ") -> str:
    return re.sub(r"[^\r\n]", filler, text)


def _paragraph(builder: Builder, text: str, start: int) -> None:
    builder.open("p")
    builder.text(text, range(start, start + len(text)))
    builder.close("p")


def _read_front_matter(builder: Builder, front: re.Match[str]) -> None:
    for entry in re.finditer(r"(?m)^(\S[^:=\r\n]*[:=])?([^\r\n]*(?:[\r\n]+[ \t-][^\r\n]*)*)", front[2]):
        start = front.start(2) + entry.start(2)
        if re.fullmatch(r"(title|subtitle|description|summary|excerpt|abstract) ?[:=]", entry[1] or ""):
            _paragraph(builder, re.sub(r"^\s*[>|][-+]?(?=\s*\n)", lambda mark: _blank(mark[0]), entry[2]), start)
        else:
            builder.set_aside(entry[2], start, "front matter")


def _read_component(builder: Builder, found: re.Match[str]) -> None:
    """A caption, a title and the like are on the page. What else a component is given is not known to be."""
    rest = found[0]
    for shown in re.finditer(rf"""(?<![-\w])(?:{_SHOWN})\s?=\s?\{{?(["'`])(.*?)\1""", found[0], re.DOTALL):
        if re.search("[0-9]", shown[2]):
            _paragraph(builder, shown[2], found.start() + shown.start(2))
            rest = rest[: shown.start(2)] + _blank(shown[2]) + rest[shown.end(2) :]
    if re.search("[0-9]", rest):
        builder.set_aside(rest, found.start(), "component")


def _without_generators(builder: Builder, source: str) -> str:
    def replaced(found: re.Match[str]) -> str:
        if found["literal"]:
            return found[0]
        if found["footnote"]:  # its text becomes a list item, so that its indented paragraphs are not taken for code
            return "- ".ljust(len(found[0]), _NOTHING)
        if found["component"]:
            _read_component(builder, found)
        elif found["attributes"]:
            builder.apart(found[0], range(*found.span()), "component")
        elif found["code"] and found["block"] not in (None, "comment"):
            builder.set_aside(found[0], found.start(), "code")
        # Spaces before text would make it indented code.
        ends_line = source[found.end() : found.end() + 1] in "\r\n" or found[0].startswith(" ")
        return _blank(found[0], " " if ends_line else _NOTHING)

    if front := re.match(_FRONT_MATTER, source):
        _read_front_matter(builder, front)
        source = _blank(front[0]) + source[front.end() :]
    if source.startswith("\ufeff"):
        source = " " + source[1:]
    return _SYNTAX.sub(replaced, source)


# Markdown to tags and text. markdown-it-py knows only a block's lines; the offsets within them are added here.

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
    parser = _parser(not _indents_text(source, name))
    source = _without_generators(builder, source)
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
