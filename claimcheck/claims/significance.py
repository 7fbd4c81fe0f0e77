"""Warnings for sentences that speak of significance, and that no verdict checks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from claimcheck.claims.locating import Located
from claimcheck.claims.model import Claim, ClaimsFile
from claimcheck.errors import count, shorten
from claimcheck.posts.model import Block
from claimcheck.posts.opened import OpenPost
from claimcheck.posts.quotes import parse_quote

_SIGNIFICANT = re.compile(r"(?i)\b(?:in|non-?)?significant(?:ly)?\b(?!\s(?:digit|figure))")
_MOST_SENTENCES = 10


def unclaimed_significance(claims: ClaimsFile, opened: OpenPost, located: Mapping[Claim, Located]) -> Iterator[str]:
    said = [
        (block, start, end)
        for block in opened.post.blocks
        if not block.aside and block.tag not in ("pre", "th") and block.tag[0] != "h" and "ignificant" in block.text
        for start, end in block.sentences()
        if _SIGNIFICANT.search(block.text, start, end)
    ]
    spans = _settled_spans(claims, opened, located) if said else {}
    left = [one for one in said if not any(first < one[2] and one[1] < last for first, last in spans.get(one[0], ()))]
    for block, start, end in left[:_MOST_SENTENCES]:
        post, line = opened.post.place_of(block, start)
        yield (
            f'{post}:{line}: "{shorten(" ".join(block.text[start:end].split()), 80)}" speaks of significance, and no '
            "claim checks that; add a verdict or a statement, or quote its words under notCovered"
        )
    if more := left[_MOST_SENTENCES:]:
        yield f"{opened.post.name}: the same holds of {count(len(more), 'more sentence')}"


def _settled_spans(
    claims: ClaimsFile, opened: OpenPost, located: Mapping[Claim, Located]
) -> dict[Block, list[Sequence[int]]]:
    """Where a verdict, a statement or a bound that amounts to one is claimed, and the words that have a reason."""
    spans: dict[Block, list[Sequence[int]]] = defaultdict(list)
    for claim, own in located.items():
        bounds = (one.number.printed.bound for key in ("p", "low", "high") for one in own.sightings.get(key, ()))
        for *_, match in own.matches if claim.verdict or claim.is_statement or any(bounds) else ():
            spans[match.block].append((match.start, match.end))
    for entry in (one for one in claims.not_covered if opened.post.name in one.post and not (one.row or one.column)):
        if entry.quote:
            for match in opened.finder.find(parse_quote(entry.quote), entry.section):
                if _SIGNIFICANT.search(match.block.text, match.start, match.end):
                    spans[match.block].append((match.start, match.end))
        for block in opened.finder.blocks_under(entry.section) if entry.section and not entry.quote else ():
            spans[block].append((0, len(block.text)))
    return spans
