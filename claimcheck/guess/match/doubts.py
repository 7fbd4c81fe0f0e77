"""The last word on every FAIL, of a cell or a sentence: what shows that its figure may not be the one meant."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from claimcheck.core.check import FAIL, OK
from claimcheck.guess.facts.axes import MOST_AXES
from claimcheck.guess.facts.facts import Facts
from claimcheck.guess.facts.records import is_repeat
from claimcheck.guess.facts.words import KNOWN_METRICS, words_of
from claimcheck.guess.match.decision import DOUBTFUL, Verdict
from claimcheck.guess.match.features import SCOPES
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.odds import FactIndex, Odds
from claimcheck.guess.match.slots import Slot

# How many times its figure a number may be, where the files hold other experiments that it could be about.
_FAR = 1.5
_RATES = {"speedup", "ratio", "throughput", "rtf", "rtfx", "wer", "cer"}
Doubts = Iterator[tuple[Slot, str]]


def doubted(index: FactIndex, tables: Sequence[SlotTable], verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    """The FAILs against a fact that are taken back. A table's cells stand or fall together."""
    wrong = {
        slot: one.figure.fact
        for slot, one in verdicts.items()
        if one.status == FAIL and one.figure and one.figure.fact is not None and not one.figure.source
    }
    # Where names show which other figure a number is, as in a swap, that is evidence enough.
    plain = {slot: fact for slot, fact in wrong.items() if not verdicts[slot].rival}
    groups = [{slot: plain[slot] for slot in table.slots.values() if slot in plain} for table in tables]
    groups += [{slot: fact} for slot, fact in plain.items() if not slot.in_table]
    reasons = dict(_of_each(index, plain, verdicts))
    reasons |= (one for group in groups for one in _of_group(index, group, verdicts))
    reasons |= (one for table in tables for one in _of_table(index.facts, table, wrong, verdicts))
    return {
        slot: Verdict(slot, DOUBTFUL, candidates=tuple(filter(None, [verdicts[slot].figure])), reason=reason)
        for slot, reason in reasons.items()
    }


def _of_each(index: FactIndex, wrong: Mapping[Slot, int], verdicts: Mapping[Slot, Verdict]) -> Doubts:
    values: dict[int, set[float]] = defaultdict(set)
    for slot, fact in wrong.items():
        values[fact].add(slot.printed.value)
    confirmed = {one.figure.fact for one in verdicts.values() if one.status == OK and one.figure}
    for slot, fact in wrong.items():
        is_taken = slot.in_table and fact in confirmed and _unexplained(index, " ".join(slot.labels), fact)
        if len(values[fact]) > 1 or is_taken:
            yield slot, "its figure may be another number's"
        elif slot.in_table and _names_another_metric(index, slot, fact):
            yield slot, "its label names another metric"
        elif reason := _is_seldom_meant(index, slot, fact):
            yield slot, reason


def _of_group(index: FactIndex, wrong: Mapping[Slot, int], verdicts: Mapping[Slot, Verdict]) -> Doubts:
    matched = [slot for slot, fact in wrong.items() if _has_a_match(index, slot, fact)]
    for slot in wrong if 3 * len(matched) > len(wrong) else matched:
        yield slot, "its words may mean another figure, which matches"
    far = [slot for slot in wrong if (figure := verdicts[slot].figure) and figure.times_apart(slot) > _FAR]
    for slot in far if index.has_many_experiments and len(wrong) - len(far) < 3 else ():
        yield slot, "it is far from the figure, and the files hold other experiments"


def _of_table(facts: Facts, table: SlotTable, wrong: Mapping[Slot, int], verdicts: Mapping[Slot, Verdict]) -> Doubts:
    """A cell must be of a piece with the others of its table."""
    known = {slot: one for slot in table.slots.values() if (one := verdicts[slot].figure)}
    sources = Counter(own for one in known.values() for own in {id(facts.sheet(fact).records) for fact in one.facts})
    for line in (one.values() for is_row in (False, True) for one in table.lines(is_row).values()):
        beside = [fact for slot in line if slot in known and (fact := known[slot].fact) is not None]
        for slot in wrong.keys() & line:
            if len(line) > 2 and 2 * len(known.keys() & line) < len(line):
                yield slot, "most of its row or its column was not found in the files"
            elif sources[id(facts.sheet(wrong[slot]).records)] == 1 < max(sources.values()):
                yield slot, "no other cell of its table is from that file"
            elif not slot.cues & {"all", "sum", "mean"} and any(_pools(facts, wrong[slot], one) for one in beside):
                yield slot, "its figure takes together the groups that the cells beside it tell apart"


def _pools(facts: Facts, fact: int, other: int) -> bool:
    own, theirs = facts.group_coordinates[facts.group[[fact, other]]]
    return facts.sheet(fact) is facts.sheet(other) and bool(((own == 0) & (theirs > 0)).any())


def _unexplained(index: FactIndex, text: str, fact: int) -> set[str]:
    return index.names.unexplained(text, index.facts.coordinates_of(fact).tolist())


def _has_a_match(index: FactIndex, slot: Slot, fact: int) -> bool:
    """Whether a fact gives the number that has the same names, or the same metric in another table of the files."""
    odds, said = Odds(index, slot), " ".join(text for text, weight in slot.scope if weight >= SCOPES.heading)
    facts, left = index.facts, _unexplained(index, said, fact)
    # The more digits fit, the less likely a fact may be before its fit is luck.
    least = odds.of(fact) - max(1.5, math.log(0.1 / odds.luck))
    metric = words_of(facts.coordinates[facts.coordinates_of(fact)[-2]].value)
    for other in odds.fitting[:5].tolist():
        is_elsewhere = facts.sheet(other).records is not facts.sheet(fact).records
        if odds.of(other) > least and _unexplained(index, said, other) <= left:
            return True
        if is_elsewhere and slot.luck < 0.005 and index.words_of(other).issuperset(metric):
            return True
    return False


def _names_another_metric(index: FactIndex, slot: Slot, fact: int) -> bool:
    said, own = (
        {KNOWN_METRICS[word] for word in words if word in KNOWN_METRICS}
        for words in (_unexplained(index, " ".join(slot.labels[:2]), fact), index.words_of(fact))
    )
    return bool(said) and not said & own


def _is_seldom_meant(index: FactIndex, slot: Slot, fact: int) -> str | None:
    facts, sheet = index.facts, index.facts.sheet(fact)
    groups = [at for at in facts.coordinates_of(fact)[:MOST_AXES].tolist() if at]
    asked, cover = facts.measures[facts.measure[fact]].asked, index.names.weigh(slot.scope)[1]
    if not sheet.is_stated and any(facts.coordinates[at].axis in sheet.records.scores for at in groups):
        return "its figure is of items that are picked by their scores"
    if any(is_repeat(facts.coordinates[at].axis) and facts.has_rivals[at] and cover[at] < 0.9 for at in groups):
        return "its figure is of one seed, which no word names"
    if asked.summary == "mean" and not sheet.records.is_saved and _RATES.intersection(words_of(asked.metric)):
        return "a rate may be the ratio of two totals, and not the mean of the items' own"
    return None
