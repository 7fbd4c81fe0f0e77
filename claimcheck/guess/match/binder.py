"""A post and its facts to a verdict for each number."""

import math
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import islice

from attrs import evolve, frozen

from claimcheck import limits
from claimcheck.claims.explaining import last_digit_slip
from claimcheck.claims.results import FAIL, OK, RECORDED
from claimcheck.errors import count, listing
from claimcheck.guess.facts.facts import METRIC, Fact
from claimcheck.guess.match.cells import TableMeaning
from claimcheck.guess.match.derived import derive
from claimcheck.guess.match.figures import Figure
from claimcheck.guess.match.grids import HEADING, SlotTable, tables_of
from claimcheck.guess.match.lookup import FactIndex
from claimcheck.guess.match.prose import Prose
from claimcheck.guess.match.readings import Statement
from claimcheck.guess.match.repeats import PostCells
from claimcheck.guess.match.sentences import Sentence, sentences_of
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.verdicts import Verdict, doubtful
from claimcheck.guess.match.vocabulary import Vocabulary
from claimcheck.importers.source import Progress
from claimcheck.posts.loading import OpenPost
from claimcheck.posts.post import Number, Post

UNSUPPORTED = "it differs from its figure, which is a weak guess in a folder of many results"
NO_FAIL = "but a FAIL needs more evidence among so many results; audit this post with its own files, not their folder"
# Where the files hold other experiments, a number this many times its figure is surely about it, or may well not be.
_NEAR, _FAR = 1.01, 1.25
STALE_CELLS, _SMALL_TABLE = 3, 12
_RATES = {"speedup", "ratio", "throughput", "rtf", "rtfx", "wer", "cer"}
Changes = Iterator[tuple[Slot, Verdict]]


class Caution(IntEnum):
    NONE = 0  # the files were named, or are few
    SEARCHED = 1  # a search found them among other experiments
    CROWDED = 2  # and they are many
    LATER = 3  # the post is not the main one, so it may be a log or an illustration
    OLD = 4  # and the files are many, so it may well be of another run


@frozen(eq=False, slots=False)
class BoundPost:
    opened: OpenPost
    index: FactIndex
    tables: list[SlotTable]
    sentences: list[Sentence]
    verdicts: dict[Slot, Verdict]
    statements: dict[Sentence, list[Statement]]
    caution: Caution

    @property
    def post(self) -> Post:
        return self.opened.post

    @cached_property
    def by_number(self) -> dict[Number, Verdict]:
        return {slot.number: verdict for slot, verdict in self.verdicts.items()}

    def omissions(self) -> Iterator[str]:
        """What was not read, or not tried."""
        most = limits.GUESSED_NUMBERS
        yield from map(self.post.note_on, self.post.omissions)
        if spared := [verdict for verdict in self.verdicts.values() if verdict.reason == UNSUPPORTED]:
            lines = listing(dict.fromkeys(str(verdict.slot.number.line) for verdict in spared), 5)
            yield f"{self.post.name}: {count(len(spared), 'number')} may be wrong (line {lines}), {NO_FAIL}"
        for number in (list(table.slots.values())[most].number for table in self.tables if len(table.slots) > most):
            limit = f"only the first {most:,} numbers of a table are guessed, so those from here on are doubtful"
            yield f"{number.file}:{number.line}: {limit}; a table's claim checks any number of them"


def bind(opened: OpenPost, index: FactIndex, progress: Progress, reads_tables: bool, caution: Caution) -> BoundPost:
    tables, vocabulary = tables_of(opened.post, opened.grids), Vocabulary(index, opened.post)
    slots = [slot for table in tables for slot in table.slots.values()]
    verdicts = {slot: doubtful(slot, (), "its table is too large to be guessed in full") for slot in slots}
    most, printed = limits.GUESSED_NUMBERS, set[Fact | None]()
    heads = [evolve(table, slots=dict(islice(table.slots.items(), most))) for table in tables if reads_tables]
    for done, table in enumerate(heads):
        progress(done, len(tables))
        verdicts |= (found := TableMeaning(vocabulary, table).verdicts())
        printed |= (confirmed := {verdict.fact for verdict in found.values() if verdict.status == OK})
        # A table that nothing confirms is of another condition, if earlier tables have the figures that it names.
        verdicts |= _taken_back(index, list(found.values()), () if confirmed else printed)
        derive(table, verdicts)
    cells = PostCells(tables, verdicts)
    for slot, old in [(slot, verdicts[slot]) for table in heads[1:] for slot in table.slots.values()]:
        if not (old.is_settled or old.is_disputed) and (repeat := cells.repeated(slot)) and repeat.is_settled:
            verdicts[slot] = repeat
    vocabulary.learn(label for slot in slots for label in slot.labels)
    sentences = list(sentences_of(opened.post, vocabulary, {slot.number for slot in slots}))
    statements = Prose(vocabulary, cells, verdicts).bind(sentences)
    for verdict in [one for one in verdicts.values() if one.status == FAIL and not one.slot.in_table]:
        verdicts |= _taken_back(index, [verdict])
    for own in (*(table.slots.values() for table in heads), *(one.slots for one in sentences)) if caution else ():
        verdicts |= _unsupported(index, [verdicts[slot] for slot in own], caution)
    while in_doubt := dict(_on_disputed_numbers(verdicts)):
        verdicts |= in_doubt
    return BoundPost(opened, index, tables, sentences, verdicts, statements, caution)


def _unsupported(index: FactIndex, verdicts: Sequence[Verdict], caution: Caution) -> Changes:
    """The FAILs of a table or a sentence whose kinds are often false where a search chose the files."""
    wrong = [(one, one.slot, one.figure) for one in verdicts if one.status == FAIL and one.figure]
    differing = [one.fact for one, *_ in wrong if one.fact and not one.rival]
    is_stale, sheets = len(differing) >= STALE_CELLS, {fact.sheet for fact in differing}
    # Files that give few of a table's numbers, even in the wrong cells, are not known to be about it.
    confirmed = sum(one.status == OK and one.fact.sheet in sheets for one in verdicts if one.fact)
    misplaced = sum(any(own.fits(slot) for *_, own in wrong[:_SMALL_TABLE]) for _, slot, _ in wrong[:_SMALL_TABLE])
    is_apart = 2 * (confirmed + misplaced) < len(differing)
    suspects = differing[:STALE_CELLS] if is_apart and verdicts[0].slot.in_table else []
    runs = ((one, index.other_runs(one, one.names[METRIC].value)) for one in suspects)
    is_rerun = any(sheet in others for one, others in runs for sheet, _ in index.names.named(one.system))
    is_astray = is_rerun or (is_apart and is_stale and caution >= Caution.LATER)
    for verdict, slot, figure in wrong:
        is_slip = figure.fact and not verdict.rival and last_digit_slip(slot.printed, figure.value_for(slot))
        is_sure = _is_sure_alone(index, verdict, figure, is_crowded=caution == Caution.CROWDED and not misplaced)
        # A FAIL has a reason where it is a swap, a repeat of a wrong cell, or a summary that its items contradict.
        is_shown = not is_astray and (is_sure or verdict.reason or (figure.fact and is_stale))
        if (is_astray and is_stale) or not (is_slip or (is_shown and (caution < Caution.OLD or not figure.facts))):
            yield slot, doubtful(slot, [figure], UNSUPPORTED, is_disputed=True)


def _is_sure_alone(index: FactIndex, verdict: Verdict, figure: Figure, is_crowded: bool) -> bool:
    """By its names, or by being very near; but among many results, not if other runs have its metric too."""
    slot, fact, words = verdict.slot, figure.fact, " ".join(verdict.slot.labels)
    is_near = figure.basis == RECORDED and not verdict.rival and slot.is_telling and figure.times_apart(slot) < _NEAR
    is_meant = not slot.in_table or (fact and (is_near or not index.names.unexplained(words, fact.words)))
    return bool(is_meant) and not (is_crowded and figure.facts and index.other_runs(figure.facts[0], words))


def _on_disputed_numbers(verdicts: Mapping[Slot, Verdict]) -> Changes:
    """A repeat of a number that may be wrong, or a sum on it, may be wrong too."""
    for slot, figure in ((slot, verdict.figure) for slot, verdict in verdicts.items() if verdict.figure):
        for line in (source.number.line for source in figure.sources if verdicts[source].is_disputed):
            yield slot, doubtful(slot, [figure], f"it follows from line {line}, which is in doubt", is_disputed=True)


def _taken_back(index: FactIndex, verdicts: Sequence[Verdict], taken: Container[object] = ()) -> Changes:
    """The FAILs whose fact may not be the one meant. Those of a table stand or fall together."""
    # Where names show which other figure a number is, as in a swap, that is evidence enough.
    plain = [one for one in verdicts if one.status == FAIL and one.figure and not (one.rival or one.reason)]
    wrong = {one.slot: one.fact for one in plain if one.fact}
    uses = Counter(verdict.fact for verdict in verdicts)
    matched = {slot for slot, fact in wrong.items() if _has_a_match(index, slot, fact)}
    differing = {one.slot: one.candidates[0] for one in verdicts if one.is_disputed and one.candidates}
    differing |= {slot: Figure.of(fact) for slot, fact in wrong.items()}
    far = {slot for slot, figure in differing.items() if figure.times_apart(slot) > _FAR}
    for slot, fact in wrong.items():
        reason = None
        if uses[fact] > 1 or fact in taken:
            reason = "its figure may be another number's"
        elif slot in matched or 3 * len(matched) > len(wrong):
            reason = "its words may mean another figure, which matches"
        elif index.has_many_experiments and (near := len(wrong.keys() - far)) < 3 and (slot in far or len(far) > near):
            reason = "it or its table is far from the figures, and the files hold other experiments"
        elif fact.asked.summary == "mean" and not fact.records.is_saved and fact.names[METRIC].words & _RATES:
            reason = "a rate may be the ratio of two totals, and not the mean of the items' own"
        if reason:
            yield slot, doubtful(slot, [Figure.of(fact)], reason, is_disputed=True)


def _has_a_match(index: FactIndex, slot: Slot, fact: Fact) -> bool:
    """Whether a fact gives the number that its words name as well, or one of that metric in another kind of file."""
    rows, odds = index.fitting(slot), index.names.odds(slot.scope)
    said = " ".join(text for text, weight in slot.scope if weight >= HEADING)
    # The more digits fit, the less likely a fact may be before its fit is luck.
    least = sum(odds[name.number] for name in fact.names) - max(1.5, math.log(0.1 / slot.luck))
    for own, row in sorted(zip(odds[index.facts.table[rows]].sum(axis=1), rows.tolist(), strict=True))[-5:]:
        other = index.facts.fact(row)
        if own > least and index.names.unexplained(said, other.words) <= index.names.unexplained(said, fact.words):
            return True
        if other.records is not fact.records and slot.luck < 0.005 and other.words >= fact.names[METRIC].words:
            return True
    return False
