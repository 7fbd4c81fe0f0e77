"""The paragraph that goes with each table: its caption below it, or else whatever stands just above it."""

import re

from claimcheck.posts.model import Block, Post, PostTable

NUMBERED = r"(?i)tab(?:le|elle|la|leau|\.)\s?\w{1,4}(?:\s?[:.]|\s[-–—|])\s*"


def is_caption(block: Block | None) -> bool:
    return bool(block and (block.tag == "figcaption" or re.match(NUMBERED, block.text)))


def leads_of(post: Post) -> dict[PostTable, Block | None]:
    around = _neighbours(post)
    above, below = ({one[side] for one in around.values() if is_caption(one[side])} for side in (0, 1))
    # A caption between two tables is on the side where the post puts its others.
    theirs = below if len(below - above) > len(above - below) else below - above
    return {
        table: after if after in theirs else None if before in theirs else before
        for table, (before, after) in around.items()
    }


def _neighbours(post: Post) -> dict[PostTable, tuple[Block | None, Block | None]]:
    blocks = [block for block in post.blocks if not block.aside] if post.tables else []
    places = {block: at for at, block in enumerate(blocks)}

    def paragraph(at: int) -> Block | None:
        return blocks[at] if 0 <= at < len(blocks) and blocks[at].tag not in ("td", "th", "caption") else None

    found = {}
    for table in post.tables:
        own = [places[one] for row in ([table.caption], *table.grid) for one in row if one in places]
        found[table] = (paragraph(min(own) - 1), paragraph(max(own) + 1)) if own else (None, None)
    return found
