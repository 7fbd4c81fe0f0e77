"""Cells that their labels settle, whatever their values. A table from an older run is found so."""

from collections.abc import Mapping

from claimcheck.core.check import FAIL, OK
from claimcheck.guess.facts.words import telling_words
from claimcheck.guess.match.decision import Verdict, judged
from claimcheck.guess.match.features import SCOPES
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.lookup import Lookup, Named, fact_named
from claimcheck.guess.match.odds import FactIndex
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.vocabulary import Vocabulary

# A longer caption is prose, and may name what its table is not about.
_TITLE = 80


def labelled_cells(vocabulary: Vocabulary, table: SlotTable, verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    index, slots = vocabulary.index, list(table.slots.values())
    fine = {slot: own for slot in slots if verdicts[slot].status == OK and (own := verdicts[slot].figure)}
    taught = _taught(index, {slot: one.fact for slot, one in fine.items() if one.fact is not None})
    left = (slot for slot in slots if verdicts[slot].status not in (OK, FAIL))
    found = {slot: one for slot in left if (one := _by_name(index, slot, taught))}
    # A figure that another cell has rightly is not this one's too.
    printed = {one.figure.fact for one in verdicts.values() if one.status == OK and one.figure}
    wrong = {slot: one.figure for slot, one in found.items() if one.status == FAIL and one.figure}
    doubted = {slot for slot, one in wrong.items() if one.fact in printed}
    around = [text for text, weight in slots[0].scope if weight in (SCOPES.caption, SCOPES.heading)]
    is_held = sum(bool(one.facts) for one in fine.values()) > 1
    # With no value to show that the table is about these files, it takes nearly all its labels, and like sizes.
    near = sum(one.times_apart(slot) < 2 for slot, one in wrong.items()) + len(found) - len(wrong)
    if not is_held and (near < 0.7 * (len(slots) - len(fine)) or vocabulary.is_elsewhere(around)):
        doubted |= wrong.keys()
    return {slot: one for slot, one in found.items() if slot not in doubted}


def _taught(index: FactIndex, facts: Mapping[Slot, int]) -> dict[str, str]:
    """For each label with two confirmed cells, the words that all their facts have and the table's others lack."""
    words, found = {slot: index.words_of(fact) for slot, fact in facts.items()}, {}
    for label in {label for slot in words for label in slot.labels[:2]}:
        own, others = (
            [one for slot, one in words.items() if (label in slot.labels[:2]) is side] for side in (True, False)
        )
        if len(own) > 1 and others and (telling := frozenset.intersection(*own) - frozenset.intersection(*others)):
            found[label] = " ".join(sorted(telling))
    return found


def _by_name(index: FactIndex, slot: Slot, taught: Mapping[str, str]) -> Verdict | None:
    """The labels must say all of one figure and nothing else. One that other cells explain says what they are."""
    if not any(map(telling_words, slot.labels[:2])) or telling_words(slot.labels[2]):
        return None
    lessons = {word for label in slot.labels[:2] for word in taught.get(label, "").split()}
    named = _named(index, slot, {})
    if not named or not lessons <= index.words_of(named.figures[0].facts[0]) or not _are_words(slot.labels[0]):
        # What a label was taught is a guess from values, which accuses no number of few digits or of another size.
        named = _named(index, slot, taught) if lessons else None
        is_sure = named and named.is_sure and slot.is_telling and named.figures[0].times_apart(slot) < 2
        named = named and Named(named.figures, bool(is_sure))
    if not named or not slot.factors(named.figures[0].unit):
        return None
    verdict = judged(slot, *named)
    return verdict if verdict.status in (OK, FAIL) else None


def _are_words(label: str) -> bool:
    return not label or any(map(str.isalpha, label))


def _named(index: FactIndex, slot: Slot, taught: Mapping[str, str]) -> Named | None:
    own = " ".join(label for label in slot.labels[:2] if label not in taught)
    labels = " ".join(taught.get(label, label) for label in slot.labels[:2])
    around = [text for text, weight in sorted(slot.scope[5:], key=lambda one: -one[1]) if len(text) < _TITLE]
    return fact_named(index, Lookup([labels, *around], own, own, slot.printed.unit))
