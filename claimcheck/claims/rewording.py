"""Where a quote stands after its sentence was reworded, and whether a claim is gone, told without the data.

A query does not say what its words mean, so only a rewording that cannot change their meaning is followed.
"""

from collections.abc import Iterator, Sequence

from claimcheck.claims.claim import Claim
from claimcheck.claims.quoting import Entry, find_quote
from claimcheck.claims.verification import Examination
from claimcheck.core.check import OK, check
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Block, Number
from claimcheck.posts.quotes import Placeholder, parse_quote, word_spans

_PLAIN_WORDS = """
    a an the its our of at with is are was were has have had now gets get got reaches reach reached achieves achieve
    achieved attains attain attained scores scored yields yield yielded gives give gave , : ( ) - .
"""
_PLAIN = frozenset(_PLAIN_WORDS.split())
Token = tuple[str | Number, int, int]


def _telling(claim: Claim) -> list[str | Placeholder]:
    return [part for part in parse_quote(claim.quote or "", bool(claim.query)).parts if part not in _PLAIN]


def _sentences(opened: OpenPost) -> Iterator[tuple[tuple[int, int], Block, list[Token]]]:
    """Each sentence with its block, and with its numbers and the words that are not plain."""
    for block, numbers in opened.post.numbers.items():
        results: list[Token] = [(one, one.printed.start, one.printed.end) for one in numbers if not one.aside]
        inside = {at for _, start, end in results for at in range(start, end)}
        words: list[Token] = [one for one in word_spans(block.text) if one[0] not in _PLAIN and one[1] not in inside]
        tokens = sorted(results + words, key=lambda token: token[1])
        for start, end in () if block.aside else block.sentences():
            yield (start, end), block, [one for one in tokens if start <= one[1] < end]


def _orders(parts: list[str | Placeholder]) -> list[list[str | Placeholder]]:
    """A lone number may move among its words: "{value} accuracy" is "an accuracy of {value}"."""
    slots, words = (
        [one for one in parts if isinstance(one, Placeholder)],
        [one for one in parts if isinstance(one, str)],
    )
    if len(slots) != 1:
        return [parts]
    at = parts.index(slots[0])
    return [[*words[:to], slots[0], *words[to:]] for to in (at, at - 1, at + 1) if 0 <= to <= len(words)]


def _keys(parts: Sequence[str | Placeholder], tokens: Sequence[Token]) -> dict[Number, str] | None:
    keys: dict[Number, str] = {}
    for part, (token, *_) in zip(parts, tokens, strict=True):
        if isinstance(part, Placeholder) and isinstance(token, Number):
            keys |= {token: part.name} if part.name else {}
        elif part != token:
            return None
    return keys


def reworded(claim: Claim, opened: OpenPost, examination: Examination) -> Entry | None:
    """The new `quote`, and maybe `section`, if one sentence has the quote's telling words in their order."""
    parts, found = _telling(claim), []
    for sentence, block, tokens in _sentences(opened) if any(isinstance(one, str) for one in parts) else ():
        for order in _orders(parts):
            for at in range(len(tokens) - len(order) + 1):
                own = tokens[at : at + len(order)]
                keys = _keys(order, own)
                if keys is not None and all(map(examination.account.is_open, keys)):
                    found.append((block, keys, (own[0][1], own[-1][2]), sentence))
    found = [one for one in found if opened.finder.is_under(one[0], claim.section)]
    return find_quote(opened, *found[0], claim.section, bool(claim.query)) if len(found) == 1 else None


def is_read_in_full(opened: OpenPost) -> bool:
    return not any(one.is_seen for one in opened.post.omissions)


def _has_its_number(claims: Sequence[Claim], opened: OpenPost, examination: Examination) -> bool:
    """Whether a number that nothing accounts for is one that these claims published, or one of their figures."""
    free = [one.printed for one in opened.post.every_number() if examination.account.is_open(one)]
    own = set(claims)
    findings = [one for one in examination.findings if one.claim in own]
    sizes = {abs(one.published.number.value) for one in findings if one.published and not one.published.number.bound}
    figures = [one.quantity for one in findings if one.quantity]
    return any(abs(one.value) in sizes or any(check(one, figure).status == OK for figure in figures) for one in free)


def is_gone(claims: Sequence[Claim], opened: OpenPost, examination: Examination) -> bool:
    """Whether all the post was read, and neither the numbers nor the words of a quote or a table are left."""
    if not is_read_in_full(opened) or _has_its_number(claims, opened, examination):
        return False
    if labels := {label for one in claims if one.cell for label in (one.cell.row, one.cell.column)}:
        grids = (one for one in opened.grids if any(one.lines(own, True) or one.lines(own, False) for own in labels))
        blocks = (cell.block for grid in grids for row in grid.rows for cell in grid.across(row))
        return not any(
            examination.account.is_open(one) for block in blocks for one in opened.post.numbers.get(block, ())
        )
    return not any(_has_its_words(claim, opened, examination) for claim in claims)


def _has_its_words(claim: Claim, opened: OpenPost, examination: Examination) -> bool:
    words = {one for one in _telling(claim) if isinstance(one, str)}
    for _, block, tokens in _sentences(opened):
        numbers = [one for one, *_ in tokens if isinstance(one, Number)]
        shared = words.intersection(one for one, *_ in tokens if isinstance(one, str))
        if block.tag in ("td", "th") and claim.keys:
            continue
        if shared and any(map(examination.account.is_open, numbers)):
            return True
        # What it says in words may stand beside numbers that other claims have.
        is_in_words = claim.verdict or not claim.keys or claim.rivals
        if 2 * len(shared) >= len(words) > 0 if is_in_words else 2 * len(shared) > len(words) and not numbers:
            return True
    return False
