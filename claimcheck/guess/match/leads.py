"""The leads that a post shows, in bold or as a stated gain, tested against the noise in their own items."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from claimcheck.claims.results import Lead
from claimcheck.core.check import OK
from claimcheck.core.figures import Figures
from claimcheck.core.formulas import CHANGES
from claimcheck.core.reading import Reading
from claimcheck.core.verdicts import verdict_of
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.match.binder import BoundPost
from claimcheck.guess.match.describing import about
from claimcheck.guess.match.figures import Figure
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.paired import sample_of
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.statements import BOLD, are_alike


class _Shown(NamedTuple):
    post: str
    line: int
    column: int
    words: str
    a: Figure
    b: Figure


def _at(slot: Slot, words: str, a: Figure, b: Figure) -> _Shown:
    return _Shown(slot.number.file, slot.number.line, slot.number.column, words, a, b)


def _shown(bound: BoundPost) -> Iterator[_Shown]:
    for slot, verdict in bound.verdicts.items():
        if verdict.status == OK and (one := verdict.figure) and len(one.operands) == 2 and one.operation in CHANGES:
            yield _at(slot, slot.printed.text, *one.operands)
    for said in bound.statements:
        if said.sentence and said.direction and said.kind != BOLD:
            offset = said.sentence.block.offsets[said.sentence.start]
            file = bound.post.file_at(offset)
            yield _Shown(file.name, file.line_at(offset), file.column_at(offset), said.words, said.a, said.b)
    for table in bound.tables:
        # Systems run down or across, and not both: two data sets may number their items alike.
        yield from max((list(_bold(bound, table, is_row)) for is_row in (False, True)), key=len)


def _bold(bound: BoundPost, table: SlotTable, is_row: bool) -> Iterator[_Shown]:
    """Each bold cell against the plain one that beats it most, or else against the nearest of its line."""
    facts = bound.index.facts
    for line in table.lines(is_row).values():
        known = {slot: one for slot in line.values() if (one := bound.verdicts[slot].figure) and one.fact is not None}
        plain = [one for slot, one in known.items() if not slot.number.is_bold]
        for slot, own in known.items():
            rivals = [one for one in plain if are_alike(facts, own, one)] if slot.number.is_bold else []
            better = facts.better(own.facts[0])
            if ahead := [one for one in rivals if better * (one.value - own.value) > 0]:
                yield _at(slot, "bold", max(ahead, key=lambda one: better * one.value), own)
            elif len({own.value > one.value for one in rivals if own.value != one.value}) == 1:
                yield _at(slot, "bold", min(rivals, key=lambda one: abs(one.value - own.value)), own)


def leads_of(bound: BoundPost) -> list[Lead]:
    facts, found = bound.index.facts, dict[frozenset[int], Lead]()
    # Within a line, a number comes before words that say the same.
    for post, line, column, shown, a, b in sorted(_shown(bound), key=lambda one: one[:2]):
        if a.fact is None or b.fact is None or frozenset((a.fact, b.fact)) in found or not are_alike(facts, a, b):
            continue
        if sample := sample_of(facts, a.fact, b.fact):
            figures = Figures(sample, Reading())
            found[frozenset((a.fact, b.fact))] = Lead(
                post, line, *_names(facts, a.fact, b.fact), about(facts, b.fact).metric, figures.centre,
                *figures.interval(), verdict_of(figures), figures.n, shown, column,
            )  # fmt: skip
    return list(found.values())


def _names(facts: Facts, a: int, b: int) -> tuple[str, str]:
    """What tells the two apart."""
    first, second = facts.coordinates_of(a).tolist(), facts.coordinates_of(b).tolist()
    one, other = (
        " ".join(facts.coordinates[at].value for at in own if at and at not in rest) or "all"
        for own, rest in ((first, second), (second, first))
    )
    return one, other


def why_no_leads(posts: Sequence[BoundPost]) -> str:
    if not any(sheet.records.has_items and sheet.records.ids for one in posts for sheet in one.index.facts.sheets):
        return "the files have no scores for each item under an id, which a test of two systems needs"
    if not any(next(_shown(one), None) for one in posts):
        return "no cell in bold, and no gain or comparison in words, was found in the files"
    return "the figures that the post compares are not means over the same items"
