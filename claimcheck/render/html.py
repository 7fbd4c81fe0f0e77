"""A `Page` as one self-contained HTML file."""

import base64
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from claimcheck import __version__, limits
from claimcheck.claims.results import FAIL
from claimcheck.render.checks import outcome_of, place_of
from claimcheck.render.findings import in_order, under_headings
from claimcheck.render.marked import Ids, Marked
from claimcheck.render.plots import differences_plot, forest_plot
from claimcheck.render.text import figure, inert
from claimcheck.render.view import BASES, LIMIT, LOOKS, Mark, MarkedProblem, Page, plain_basis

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
