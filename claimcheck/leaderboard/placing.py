"""Where a table goes in a post: between two comments that name it, so that it is found again."""

import re
from collections.abc import Iterator
from itertools import product
from urllib.parse import unquote

from attrs import frozen

from claimcheck.errors import ClaimcheckError
from claimcheck.leaderboard.markup import Latex, Markdown, Markup, Mdx
from claimcheck.posts.model import File, Post

_START, _END = "claimcheck table", "end of claimcheck table"
_MARKUPS: dict[str, type[Markup]] = {"mdx": Mdx} | dict.fromkeys(["tex", "ltx", "latex"], Latex)
_MARKUPS |= dict.fromkeys(["md", "markdown", "mkd", "qmd", "rmd"], Markdown)
_BACK_MATTER = (
    r"(?m)^[ \t]*\\(?:appendix\b|bibliography|printbibliography|begin ?\{thebibliography\})"
    r"|^[^%\n]*?(\\end ?\{document\})"
)


def markup_of(post: str) -> Markup:
    if (markup := _MARKUPS.get(post.rpartition(".")[2].lower())) is None:
        raise ClaimcheckError(f"{post}: a table can be put into Markdown (.md, .mdx) or LaTeX (.tex); name such a post")
    return markup()


@frozen
class Stretch:
    """The stretch of a file that the table takes, with its comments."""

    file: File
    start: int
    end: int
    is_renewal: bool = False


def _comments(post: Post, markup: Markup) -> Iterator[tuple[File, re.Match[str]]]:
    opening, closing = (re.escape(one.strip()) for one in markup.comment)
    pattern = rf"(?m)(?:^|(?<=\ufeff))[ \t]*{opening} *({_END}|{_START}(?:: [^\r\n]*?)?) *{closing}[ \t]*(?=\r?$)"
    code = [(one.offsets[0], one.offsets[-1]) for one in post.blocks if one.tag == "pre" and one.offsets]
    for file in post.files:
        for found in re.finditer(pattern, file.source):
            if not any(start <= file.start + found.start(1) <= end for start, end in code):
                yield file, found


def _opening(name: str, is_lossy: bool = False) -> str:
    """Nothing in a name may end the comment. Earlier releases put _ for each such character, and so mixed names up."""

    def escaped(found: re.Match[str]) -> str:
        return "_" if is_lossy else "".join(f"%{byte:02X}" for byte in found[0].encode(errors="replace"))

    return f"{_START}: " + re.sub(r"-(?=-)|[^\w@=,.:|+ -]", escaped, " ".join(name.split()))


def _refuse_parts(post: Post, openings: list[str], name: str) -> None:
    """The claims of a table have ids that go on from its name after a slash."""
    for is_lossy, other in product((False, True), openings):
        own, slash = _opening(name, is_lossy), " _ " if is_lossy else " %2F "
        if other.startswith(own + slash) or (other != _START and own.startswith(other + slash)):
            raise ClaimcheckError(
                f"{post.name}: the name '{name}' and that of the table '{unquote(other.partition(': ')[2])}' differ "
                "only after ' / ', which would mix their claims up; give one another name with --name"
            )


def find_spot(post: Post, markup: Markup, name: str, is_claimed: bool) -> Stretch:
    """The table of this name; or else a comment that asks for a table; or else the end of the text."""
    comments = list(_comments(post, markup))
    _refuse_parts(post, [found[1] for _, found in comments], name)
    opening = _opening(name, is_lossy=is_claimed and all(found[1] != _opening(name) for _, found in comments))
    own = [at for at, (_, found) in enumerate(comments) if found[1] == opening]
    if own:
        (file, start), following = comments[own[-1]], comments[own[-1] + 1 :]
        place = f"{file.name}:{file.line_at(file.start + start.start())}"
        if len(own) > 1:
            raise ClaimcheckError(f"{place}: the table '{name}' is in the post twice; remove one")
        if not following or following[0][0] is not file or following[0][1][1] != _END:
            raise ClaimcheckError(
                f"{place}: this table has lost its last line; put '{_END.join(markup.comment)}' back after it"
            )
        return Stretch(file, start.start(), following[0][1].end(), is_renewal=True)
    if asking := next(((file, found) for file, found in comments if found[1] == _START), None):
        return Stretch(asking[0], *asking[1].span())
    main = post.files[0]
    body = max(0, main.source.find("\\begin{document}"))
    back = re.compile(_BACK_MATTER).search(main.source, body) if isinstance(markup, Latex) else None
    at = max(back.start(), back.start(1)) if back else len(main.source)
    return Stretch(main, at, at)


def placed(spot: Stretch, markup: Markup, name: str, lines: list[str]) -> tuple[str, int]:
    """The file's text with the table in it, and the line where that starts."""
    source = spot.file.source
    newline = "\r\n" if "\r\n" in source else "\n"
    gap = [] if isinstance(markup, Latex) else [""]
    block = newline.join([_opening(name).join(markup.comment), *gap, *lines, *gap, _END.join(markup.comment)])
    before, after = source[: spot.start], source[spot.end :]
    if spot.start == spot.end:
        blank = before[len(before.rstrip()) :].count("\n") if before.strip("\ufeff \t\r\n") else 2
        before, after = before + newline * max(0, 2 - blank), newline * (2 if after else 1) + after
    return before + block + after, before.count("\n") + 1
