"""What a tag and its attributes mean for the text inside it: whether a reader sees it, and as what."""

import re
from collections.abc import Mapping

from attrs import frozen

from claimcheck import limits
from claimcheck.posts.post import BOLD, CODE, DATE, ITALIC, QUOTED, STRUCK, Container

OUTSIDE = "outside the article"
HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {*HEADINGS, "p", "div", "li", "ul", "ol", "dl", "dt", "dd", "pre", "blockquote", "figure", "figcaption"}
BLOCKS |= {"section", "article", "main", "header", "footer", "aside", "nav", "details", "summary", "body", "hr"}
BLOCKS |= {"caption", "form", "address", "center", "title"}
CELLS = {"td", "th"}
VOID = {"br", "hr", "img", "input", "meta", "link", "source", "wbr", "col", "area", "base", "embed", "track"}
_UNSEEN = {"script", "style", "title", "template", "noscript", "textarea", "annotation"}
_APART = {"svg": "image", "button": "control", "select": "control"}
_STYLES = {"b": BOLD, "strong": BOLD, "code": CODE, "pre": CODE, "kbd": CODE, "samp": CODE, "time": DATE}
_STYLES |= {"s": STRUCK, "del": STRUCK, "strike": STRUCK}
# The tags that keep the text inside them from being checked.
HIDING = {*_UNSEEN, *_APART, *_STYLES, "nav", "sup"} - {"b", "strong"}
_STYLES_IN_SIGHT = {"em": ITALIC, "i": ITALIC, "q": QUOTED}
_BY_OTHERS = re.compile(r"comments(?:-area)?|comment-?list|post-comments|disqus_thread|related-posts")
_SMALL = re.compile(r"font-size|vertical-align:sub|\b(?:small|sub|std|sd|se|err(?:or)?|ci|text-(?:xs|sm))\b")


@frozen
class Element:
    tag: str
    block: str = "p"
    style: int = 0
    unseen: bool = False
    # The rule that sets its text aside, without and with the block around it.
    apart: str | None = None
    aside: str | None = None
    # "sub" or "sup" where it starts lowered or raised text, and whether it is inside such text.
    script: str | None = None
    in_script: bool = False
    region: str = ""
    in_cell: bool = False
    span: tuple[int, int] = (1, 1)
    within: tuple[Container, ...] = ()


def is_icon(description: str) -> bool:
    """Whether an image's name or an element's class says that it shows a direction."""
    pointing = r"(?i)(?:arrow|caret|triangle|trend\w*)[-_ ]?(?:up|down)|\b(?:down|minus)\b"
    return bool(re.search(pointing, description[:300]))


def child_of(parent: Element, tag: str, attributes: Mapping[str, str], whole_page: bool, after_digit: bool) -> Element:
    css = attributes.get("style", "").replace(" ", "").lower()
    names, role = f"{attributes.get('id', '')} {attributes.get('class', '')}".lower(), attributes.get("role")
    hidden = ("hidden" in attributes or "display:none" in css) and not _is_shown_later(names, role)
    aside = _aside(tag, names, role, whole_page)
    if hidden and tag in BLOCKS | {"table"}:
        aside, hidden = "hidden", False
    script = None if parent.in_script else _script(tag, f"{names} {css} {attributes.get('href')} {role}", after_digit)
    spans = (attributes.get(name, "") for name in ("rowspan", "colspan"))
    rows, columns = (max(1, int(span)) if re.fullmatch(r"[0-9]{1,3}", span) else 1 for span in spans)
    is_block = tag in BLOCKS | CELLS and not (tag in ("p", "div") and parent.block != "p")
    return Element(
        tag=tag,
        block=tag if is_block else parent.block,
        style=parent.style | _style(tag, css, names),
        unseen=parent.unseen or hidden or tag in _UNSEEN or "katex-mathml" in names.split(),
        apart=parent.apart or (None if tag == "button" and parent.in_cell else _APART.get(tag)),
        # A page's header often holds the post's title.
        aside=None if tag == "h1" and parent.aside == "navigation" else aside or parent.aside,
        script=script,
        in_script=parent.in_script or bool(script),
        region=_region(parent.region, tag, names, role, whole_page),
        in_cell=tag != "table" and (parent.in_cell or tag in CELLS),
        span=(rows, columns),
        within=_within(parent, tag, attributes),
    )


def _style(tag: str, css: str, names: str) -> int:
    style = _STYLES.get(tag) or _STYLES_IN_SIGHT.get(tag, 0)
    style |= STRUCK if "line-through" in css else 0
    if re.search("font-weight:(?:bold|[6-9]00)", css) or {"font-bold", "font-semibold"} & set(names.split()):
        style |= BOLD
    return style


def _is_shown_later(names: str, role: str | None) -> bool:
    """A tab opens at a click. React streams a page's content in, and then shows it."""
    return role == "tabpanel" or "tab" in names or bool(re.match(r"s:\w+ ", names))


def _within(parent: Element, tag: str, attributes: Mapping[str, str]) -> tuple[Container, ...]:
    if tag not in ("blockquote", "ul", "ol", "li") or parent.in_cell or len(parent.within) >= limits.NESTING:
        return parent.within
    number = attributes.get("start" if tag == "ol" else "value", "")
    return (*parent.within, Container(tag, int(number) if re.fullmatch("[0-9]{1,9}", number) else None))


def _script(tag: str, description: str, after_digit: bool) -> str | None:
    is_raised = tag == "sup" or (tag == "span" and re.search("msupsub|vertical-align:super", description))
    if is_raised or (after_digit and tag == "a" and re.search("footnote|#fn|noteref", description)):
        return "sup"
    is_small = tag in ("sub", "small") or (tag in ("span", "font") and _SMALL.search(description))
    return "sub" if is_small and (after_digit or tag == "sub") else None


def _aside(tag: str, names: str, role: str | None, whole_page: bool) -> str | None:
    if tag == "nav" or role == "navigation":
        return "navigation"
    by_others = tag in ("div", "section", "aside", "ol", "ul") and any(map(_BY_OTHERS.fullmatch, names.split()))
    return OUTSIDE if whole_page and by_others else None


def _region(around: str, tag: str, names: str, role: str | None, whole_page: bool) -> str:
    if tag == "article":
        is_teaser = around != "article" and re.search(r"(?:post|gh|related|blog)[-_]card|teaser", names)
        return "teaser" if is_teaser else "article"
    if around in ("", "frame") and (tag == "main" or role == "main"):
        return "main"
    is_title = tag == "header" and re.search("title|post|article|entry", names)
    return "frame" if whole_page and not around and tag in ("header", "footer", "aside") and not is_title else around
