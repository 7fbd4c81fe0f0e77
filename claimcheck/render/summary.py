"""A `Page` as a summary in Markdown, for a README or a pull request."""

from collections.abc import Callable, Iterable
from itertools import groupby

from claimcheck.claims.results import ERROR, FAIL, QUERIED, RECOMPUTED
from claimcheck.posts.escaping import escaped
from claimcheck.posts.model import Number
from claimcheck.render.checks import query_lines
from claimcheck.render.findings import SLIPS
from claimcheck.render.text import markdown_of
from claimcheck.render.view import LIMIT, LOOKS, Mark, MarkedProblem, Page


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
