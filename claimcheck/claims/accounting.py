"""Every number in a post is one of four things: checked, not covered, set aside or unlisted."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import define, field

from claimcheck.claims.checking import Finding
from claimcheck.claims.claim import Claim, ClaimsFile, NotCovered
from claimcheck.claims.locating import Located, lines_of
from claimcheck.claims.project import Project
from claimcheck.claims.results import Place, Uncovered
from claimcheck.errors import ClaimcheckError, count, shorten
from claimcheck.posts.loading import NUMBER_WORD, OpenPost
from claimcheck.posts.post import Block, Number, Omission, Post
from claimcheck.posts.quotes import parse_quote


@define
class Account:
    checked: dict[Number, list[Finding]] = field(factory=dict)
    reasons: dict[Number, str] = field(factory=dict)
    rules: dict[Number, str] = field(factory=dict)
    not_covered: list[Uncovered] = field(factory=list)
    set_aside: list[Place] = field(factory=list)
    unlisted: list[Place] = field(factory=list)
    warnings: list[str] = field(factory=list)

    def is_free(self, number: Number) -> bool:
        """Whether a new claim may take it. A number in words is set aside only until one does."""
        return self.is_open(number) or (number.printed.is_word and number not in self.checked)

    def is_open(self, number: Number) -> bool:
        return not (number.aside or number in self.checked or number in self.reasons or number in self.rules)


def take_account(project: Project, findings: Sequence[Finding], located: Mapping[Claim, Located]) -> Account:
    account = Account()
    for finding in findings:
        for sighting, _ in finding.sightings:
            account.checked.setdefault(sighting.number, []).append(finding)
    posts = {name: opened for name in project.claims.posts if isinstance(opened := project.post(name), OpenPost)}
    # A label that is one number, such as a chunk size, names its row. A number inside a label may be a result.
    labels = {
        label for one in located.values() for *_, cell in one.cells for label in cell.row.labels + cell.column.labels
    }
    for opened in posts.values():
        for block, numbers in opened.post.numbers.items():
            if block in labels and len(numbers) == 1 and numbers[0].printed.text == block.text:
                account.rules[numbers[0]] = "table label"
    excused: set[Omission] = set()
    for index, entry in enumerate(project.claims.not_covered):
        own = [posts[name] for name in entry.post if name in posts]
        if omitted := [one for opened in own for one in opened.post.omissions if one.text == entry.quote]:
            account.not_covered.append(Uncovered(f'"{entry.quote}"', entry.reason, own[0].post.name, ()))
            excused.update(omitted)
        else:
            _cover(account, entry, own, f"{project.claims.name}: notCovered[{index}]")
    for opened in dict.fromkeys(posts.values()):
        for number in opened.post.every_number():
            if account.is_open(number):
                account.unlisted.append(_place(number))
            elif number not in account.checked and number not in account.reasons and number.aside != NUMBER_WORD:
                account.set_aside.append(_place(number, number.aside or account.rules[number]))
        _note_omissions(account, opened.post, excused)
    return account


def _note_omissions(account: Account, post: Post, excused: set[Omission]) -> None:
    for omission in (one for one in post.omissions if one not in excused):
        file = post.file_at(omission.offset)
        place = Place(file.name, file.line_at(omission.offset), shorten(omission.text), omission.reason)
        if omission.is_seen:
            account.unlisted.append(place)
        account.warnings.append(post.note_on(omission))


def _place(number: Number, rule: str | None = None) -> Place:
    text, printed = number.block.text, number.printed
    if rule is None:
        return Place(number.file, number.line, printed.text, printed.problem, number.column)
    before, after = text[max(0, printed.digits_at - 30) : printed.digits_at], text[printed.digits_at : printed.end + 30]
    word = ("" if not before or before[-1].isspace() else before.split()[-1]) + after.split()[0]
    return Place(number.file, number.line, word, rule, number.column)


def _cover(account: Account, entry: NotCovered, posts: list[OpenPost], place: str) -> None:
    named = {"section": entry.section, "row": entry.row, "column": entry.column}
    what = f'"{entry.quote}"' if entry.quote else ", ".join(f"{kind} '{name}'" for kind, name in named.items() if name)
    places, has_results = [], False
    for opened in posts:
        try:
            numbers = list(_numbers_meant(entry, opened))
        except ClaimcheckError as error:
            raise ClaimcheckError(f"{place}: {error}") from None
        has_results |= not (entry.quote or entry.row or entry.column) and any(one in account.checked for one in numbers)
        for number in numbers:
            if account.is_open(number):
                account.reasons[number] = entry.reason
                places.append(_place(number))
    if places and has_results:
        remedy = "excuse its sentences, rows or columns instead"
        account.warnings.append(f"{place} ({shorten(what)}) holds results, and would hide a new one; {remedy}")
    # Words such as "the best" may be beyond the files too.
    is_of_words = (
        entry.quote
        and not re.search(r"\d|\{\w*\}", entry.quote)
        and any(opened.finder.find(parse_quote(entry.quote), entry.section) for opened in posts)
    )
    if posts and not places and not is_of_words:
        account.warnings.append(f"{place} ({shorten(what)}) covers no number; correct it, or remove it")
    else:
        account.not_covered.append(
            Uncovered(what, entry.reason, places[0].post if places else next(iter(entry.post), None), tuple(places))
        )


def _numbers_meant(entry: NotCovered, opened: OpenPost) -> Iterator[Number]:
    numbers = opened.post.numbers
    if entry.quote is not None:
        for match in opened.finder.find(parse_quote(entry.quote), entry.section):
            yield from (one for one in numbers[match.block] if match.start <= one.printed.digits_at < match.end)
    elif entry.row is not None or entry.column is not None:
        for block in _cells_meant(entry, opened):
            yield from numbers.get(block, []) if opened.finder.is_under(block, entry.section) else ()
    elif entry.section is not None:
        yield from (number for block in opened.finder.blocks_under(entry.section) for number in numbers[block])


def _cells_meant(entry: NotCovered, opened: OpenPost) -> Iterator[Block]:
    """A row's or a column's cells with its label, in either orientation; given both, the cell where they cross."""
    first, *second = (label for label in (entry.row, entry.column) if label is not None)
    for grid in opened.grids:
        for is_row in (True, False):
            for line in lines_of(grid, first, is_row):
                if second:
                    yield from (grid.cell(line, other).block for other in lines_of(grid, second[0], not is_row))
                else:
                    yield from (*line.labels, *(cell.block for cell in grid.across(line)))


# Warnings for sentences that speak of significance, and that no verdict checks.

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
