"""A `Page` as one self-contained HTML file, or as a summary in Markdown."""

import base64
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from attrs import define, field, frozen

from claimcheck import __version__, limits
from claimcheck.claims.results import ERROR, FAIL, QUERIED, RECOMPUTED
from claimcheck.errors import shorten
from claimcheck.posts.escaping import escaped
from claimcheck.posts.post import (
    BOLD,
    CODE,
    ITALIC,
    QUOTED,
    REFERENCE_AFTER,
    REFERENCE_BEFORE,
    Block,
    Container,
    Number,
    Post,
    PostTable,
    styled_runs,
)
from claimcheck.render.checks import SLIPS, in_order, outcome_of, place_of, query_lines, under_headings
from claimcheck.render.plots import differences_plot, forest_plot
from claimcheck.render.text import figure, inert, markdown_of
from claimcheck.render.view import BASES, LIMIT, LOOKS, Mark, MarkedProblem, Page, plain_basis

# Posts as a tree of plain elements, with each number marked. No markup of a post's own is carried over as written.

_STYLES = {BOLD: "strong", ITALIC: "em", CODE: "code"}
_CONTEXT, _REFERENCE = 45, "[ref]"


@frozen
class Piece:
    text: str
    tags: Sequence[str] = ()
    mark: Mark | None = None


@define
class Node:
    tag: str
    attributes: dict[str, object] = field(factory=dict)
    pieces: list[Piece] = field(factory=list)
    children: list["Node"] = field(factory=list)

    def marks(self) -> Iterator[Mark]:
        yield from (piece.mark for piece in self.pieces if piece.mark)
        for child in self.children:
            yield from child.marks()


@frozen
class Spot:
    """Where a mark is shown."""

    id: str
    file: str
    line: int
    # The words around it, or its row and column.
    context: str


def _slug(words: Sequence[str]) -> str:
    return "--".join(re.sub(r"\W+", "-", word.lower()).strip("-")[:60].rstrip("-") or "x" for word in words)


def _digest(*words: str) -> str:
    return hashlib.sha256(repr(words).encode("utf-8", "backslashreplace")).hexdigest()[:6]


class Ids:
    """Ids that depend on what a thing is, and not on what stands before it. A repeat of it is numbered."""

    def __init__(self, names: Sequence[Sequence[str]]) -> None:
        self._sharing = Counter(_slug(name) for name in set(map(tuple, names)))
        self._given = Counter[str]()

    def new(self, name: Sequence[str]) -> str:
        slug = _slug(name)
        slug += f"--{_digest(*name)}" if self._sharing[slug] > 1 else ""
        self._given[slug] += 1
        return slug if self._given[slug] == 1 else f"{slug}--{self._given[slug]}"


def _span(mark: Mark) -> tuple[int, int]:
    return (mark.at.printed.start, mark.at.printed.end) if isinstance(mark.at, Number) else (mark.at.end, mark.at.end)


def _reference(block: Block, at: int) -> tuple[int, int, Piece]:
    """A mark where a reference or a citation stood, in the gap that it left."""
    if block.styles[at] & REFERENCE_BEFORE:
        return at, at, Piece(f"{_REFERENCE} ", ["small"])
    has_gap = bool(re.match(r"\s[^\w\s]", block.text[at + 1 : at + 3]))
    space = "" if has_gap or block.text[at] in "([§" else " "
    return at + 1 + has_gap, at + 1 + has_gap, Piece(space + _REFERENCE, ["small"])


def _as_typed(post: Post, block: Block, at: int) -> str:
    """A character of a listing. Its gaps were narrowed when it was read, and its columns need them back."""
    if block.text[at].isspace() and 0 < at < len(block.text) - 1:
        gap = post.source[block.offsets[at - 1] + 1 : block.offsets[at + 1]]
        return gap.expandtabs(4) if gap.isspace() else block.text[at]
    return block.text[at]


class Marked:
    """`articles` has a tree for each post, and `spots` each mark that is shown in one, in their order."""

    def __init__(self, posts: Sequence[Post], marks: Sequence[Mark]) -> None:
        self._marks: dict[Block, list[Mark]] = defaultdict(list)
        for mark in marks:
            self._marks[mark.at.block].append(mark)
        self._ids, self._seen = Ids([mark.name for mark in marks]), set[Block]()
        self.spots: dict[Mark, Spot] = {}
        self.articles = [(post, self._article(post)) for post in posts]

    def _article(self, post: Post) -> Node:
        tables = {cell: table for table in post.tables for row in table.grid for cell in row}
        article, opened = Node("article"), dict[Container, Node]()
        for block in post.blocks:
            if block in self._seen or (block.aside and not (block.tag == "del" and block.struck)):
                continue
            parent = article
            for container in block.within:
                if container not in opened:
                    numbered = {"start" if container.tag == "ol" else "value": container.number}
                    opened[container] = Node(container.tag, dict(numbered))
                    parent.children.append(opened[container])
                parent = opened[container]
            parent.children.append(self._table(post, tables[block]) if block in tables else self._block(post, block))
        return article

    def _block(self, post: Post, block: Block) -> Node:
        pieces = [Piece(text, ["del"]) for _, text in block.struck] if block.aside else self._pieces(post, block)
        if re.fullmatch("h[1-6]", block.tag):
            return Node(f"h{min(6, int(block.tag[1]) + 2)}", {}, pieces)
        css = {"caption": "caption", "figcaption": "caption", "dt": "term", "dd": "definition"}.get(block.tag)
        return Node("pre" if block.tag == "pre" else "p", {"class": css}, pieces)

    def _table(self, post: Post, table: PostTable) -> Node:
        rows = []
        for index, row in enumerate(table.grid):
            line, column = Node("tr"), 0
            names = [row[0], *(one for one in row[1:2] if one.text[:1].isalpha())]
            for _, same in groupby(row, key=lambda cell: id(cell) if cell.text else object()):
                block, *more = same
                heads = [*names, *(above[column] for above in table.grid[: min(index, table.header_rows)])]
                labels = ", ".join(shorten(one.text, 40) for one in dict.fromkeys(heads) if one.text and one != block)
                pieces = [] if block in self._seen else self._pieces(post, block, labels)
                span = 1 + len(more) if more else None
                line.children.append(Node("th" if index < table.header_rows else "td", {"colspan": span}, pieces))
                self._seen.add(block)
                column += 1 + len(more)
            line.attributes["class"] = "has-wrong" if any(one.status in (FAIL, ERROR) for one in line.marks()) else None
            rows.append(line)
        return Node("table", children=rows)

    def _place(self, post: Post, mark: Mark, context: str) -> None:
        at = mark.at
        file, line = (at.file, at.line) if isinstance(at, Number) else post.place_of(at.block, at.end - 1)
        self.spots[mark] = Spot(self._ids.new(mark.name or (mark.text, _digest(context))), file, line, context)

    def _pieces(self, post: Post, block: Block, labels: str = "") -> list[Piece]:
        def tags(at: int) -> list[str]:
            return [tag for style, tag in _STYLES.items() if block.styles[at] & style and block.tag != "pre"]

        spans = [(at, at, Piece(text, ["del"])) for at, text in block.struck]
        for at, (was, now) in enumerate(pairwise([0, *(style & QUOTED for style in block.styles), 0])):
            spans += [(at, at, Piece("“" if now else "”"))] if was != now else []
        for found in styled_runs(block.styles, REFERENCE_AFTER | REFERENCE_BEFORE):
            spans += (_reference(block, at) for at in range(*found.span()))
        for mark in sorted(self._marks.get(block, ()), key=_span):
            start, end = _span(mark)
            self._place(post, mark, labels or block.words_around(start, end, _CONTEXT))
            own = (
                Piece(block.text[start:end], tags(end - 1), mark)
                if end > start
                else Piece(mark.text, ["verdict"], mark)
            )
            spans.append((start, end, own))
        pieces, done = list[Piece](), 0
        for start, end, piece in [*sorted(spans, key=lambda span: span[:2]), (len(block.text), 0, Piece(""))]:
            for style, run in groupby(range(done, start), key=tags):
                text = "".join(_as_typed(post, block, at) if block.tag == "pre" else block.text[at] for at in run)
                pieces.append(Piece(text, style))
            pieces.append(piece)
            done = max(done, start, end)
        return pieces[:-1]


# A `Page` as one self-contained HTML file.

_FILES = Path(__file__).parent / "page"
# How far a table's first number may be from the line at which the table starts.
_NEAR_LINES = 4


def page_html(page: Page, scrub: Callable[[str], str] = str) -> str:
    """`scrub` is applied to each text, to take out what must not be published, such as the names of folders."""
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    def as_text(value: Any) -> Any:
        if isinstance(value, str) and not isinstance(value, Markup):
            lines = scrub(value).replace("\r\n", "\n").replace("\t", " ").split("\n")
            return "\n".join(map(inert, lines))
        return value

    def nearest(problem: MarkedProblem) -> Mark | None:
        lines = range(problem.line, problem.line + _NEAR_LINES) if problem.line else ()
        near = (mark for mark, spot in marked.spots.items() if spot.file == problem.post and spot.line in lines)
        return next((mark for mark in problem.marks if mark in marked.spots), None) or next(near, None)

    marked = Marked(page.posts, page.marks)
    titles = (block.text for post in page.posts for block in post.blocks if block.tag == "h1" and not block.aside)
    names = [("figure", one.title) for one in page.carried.recomputations] if page.carried else []
    ids = Ids(names)
    script = "".join((_FILES / name).read_text("utf-8") for name in ("recompute.js", "panel.js"))
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"figure": figure, "outcome": outcome_of, "place": place_of, "basis": plain_basis}
    return environment.from_string((_FILES / "audit.html").read_text("utf-8")).render(
        page=page,
        title=next(titles, page.posts[0].name if page.posts else "the claims"),
        looks=page.looks,
        worst=[one.marks[0] for one in in_order(page.problems) if one.marks and one.status == FAIL],
        problems=list(under_headings(page.problems)),
        bases=BASES,
        limit=LIMIT,
        articles=marked.articles,
        spots=marked.spots,
        shown={kind: [mark for mark in marked.spots if mark.kind == kind] for kind in LOOKS},
        nearest=nearest,
        figure_ids={name[1]: ids.new(name) for name in names},
        forest=Markup(forest_plot(page.contrasts)),
        plots=[(one, Markup(differences_plot(one.differences))) for one in page.contrasts],
        most_scores=f"{limits.EMBEDDED_SCORES:,}",
        version=__version__,
        style=Markup((_FILES / "audit.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


# A `Page` as a summary in Markdown, for a README or a pull request.


def _place(mark: Mark) -> str:
    return f" at {mark.at.file}:{mark.at.line}" if isinstance(mark.at, Number) else ""


def _problem(one: MarkedProblem) -> str:
    lines = [*([f"In {one.context}"] if one.context else []), *one.evidence]
    lines += [
        f"{mark.text}{_place(mark)}{': ' * bool(note)}{note}" for mark, note in one.notes() if mark.status == FAIL
    ]
    lines += [f"Hint: {hint}" for hint in one.hints]
    start = f"{LOOKS[one.status].word}{f' at {one.place}' if one.place else ''}: {one.summary}"
    return " ".join([start, *(line if line.endswith('."') else f"{line.rstrip('.')}." for line in lines)])


def _not_recomputed(page: Page) -> Iterable[str]:
    places: dict[tuple[str, str], list[Mark]] = {}
    for mark in page.marks:
        if mark.kind not in (RECOMPUTED, QUERIED, FAIL, ERROR):
            places.setdefault((mark.kind, mark.message), []).append(mark)
    for (kind, message), own in places.items():
        lines = (", ".join(mark.text for mark in same) + place for place, same in groupby(own, key=_place))
        yield f"{LOOKS[kind].word.capitalize()} ({LOOKS[kind].meaning}): {'; '.join(lines)}. {message}".strip()


def _queries(page: Page) -> Iterable[str]:
    lines = (
        "; ".join(
            filter(
                None,
                [
                    f"{one.claim}",
                    *query_lines(one),
                    *(own for own in one.settings if " NULL " in own),
                    *map(" ".join, map(str.split, one.derivations)),
                    one.note,
                ],
            )
        )
        for one in page.checks
        if one.query
    )
    return dict.fromkeys(lines)


def page_markdown(page: Page, scrub: Callable[[str], str] = str) -> str:
    def section(title: str, lines: list[str]) -> list[str]:
        return ["", f"#### {title}", "", *lines] if lines else []

    def items(texts: Iterable[str]) -> list[str]:
        return [f"- {escaped(scrub(text))}" for text in texts]

    counts = ", ".join(f"{page.counts[kind]:,} {look.word}" for kind, look in LOOKS.items() if kind in page.counts)
    rows = [[one.title, f"{one.n:,}", one.interval, one.verdict] for one in page.contrasts]
    runs = [[one.name, one.note, one.sha256 or ""] for one in page.sources]
    return "\n".join(
        [
            f"### claimcheck: {page.outcome[1].lower()}",
            "",
            f"{counts}. {LIMIT}",
            *section("What is wrong", items(_problem(one) for one in page.problems if not one.slip)),
            *section(SLIPS, items(_problem(one) for one in page.problems if one.slip)),
            *section(
                "Comparisons",
                markdown_of(["comparison", "n", "difference and interval", "verdict"], rows, (1, 2)) if rows else [],
            ),
            *section("Not recomputed", items([*_not_recomputed(page), *page.not_checked])),
            *section("Queries", items(_queries(page))),
            *section("Warnings", items(f"{one.text} ({'; '.join(one.details)})" for one in page.cautions)),
            *section("Runs", markdown_of(["run", "holds", "SHA-256"], runs) if runs else []),
            "",
        ]
    )
