"""What a cell's labels say against its value, or settle without it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from claimcheck.core.check import FAIL, OK
from claimcheck.guess.facts.aggregates import MOST_AXES
from claimcheck.guess.facts.facts import LABEL, METRIC, SUMMARY
from claimcheck.guess.facts.records import ORIGINS
from claimcheck.guess.facts.words import KNOWN_METRICS, SUMMARY_CUES, telling_words, words_of
from claimcheck.guess.match.decision import DOUBTFUL, Verdict, disputed, judged
from claimcheck.guess.match.features import SCOPES
from claimcheck.guess.match.grids import SlotTable
from claimcheck.guess.match.lookup import Lookup, Named, fact_named
from claimcheck.guess.match.odds import FactIndex
from claimcheck.guess.match.slots import Figure, Slot, figure_of
from claimcheck.guess.match.vocabulary import Vocabulary
from claimcheck.posts.tables import NUMBERED

# Cells that their labels settle, whatever their values. A table from an older run is found so.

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


# Names veto values: a number that fits one figure, under a label that names another, is not ok.

_MOST_COMPARED, _PREFERRED, _SAID = 60, 1.0, 0.9
_OTHER_METRIC = "its label names another metric"


def vetoed(index: FactIndex, verdict: Verdict) -> Verdict:
    if verdict.status != OK or not verdict.figure:
        return verdict
    slot, figure = verdict.slot, verdict.figure
    labels = slot.labels[:2]
    if (fact := figure.fact) is None:
        if figure.facts and all(_clash(index, labels, one) == _OTHER_METRIC for one in figure.facts):
            return Verdict(slot, DOUBTFUL, candidates=(figure,), reason=f"a figure matches, but {_OTHER_METRIC}")
        return verdict
    if _is_luck(index, slot, fact):
        return Verdict(
            slot,
            DOUBTFUL,
            candidates=(figure,),
            reason="a figure matches, as many would by luck, and no label names it",
        )
    clash = _clash(index, labels, fact)
    named = _named_instead(index, labels, fact, bool(clash))
    if fitting := [one for one in named if one.fits(slot)]:
        return Verdict(slot, OK, fitting[0], share=verdict.share)
    theirs = index.facts.coordinates_of(named[0].facts[0]).tolist() if named else []
    is_clear = any(_is_explained_only_by(index, label, theirs, fact) for label in labels)
    is_clear = is_clear and len(index.names.unexplained(" ".join(labels), theirs)) < 3
    is_sure = is_clear and bool(slot.printed.value) and not telling_words(slot.labels[2])
    if named and (clash or len(named) == 1) and judged(slot, named[:1], is_sure).status == FAIL:
        return Verdict(slot, FAIL, named[0], rival=figure)
    if named or clash or _names_a_rival(index, slot, fact):
        reason = f"a figure matches, but {clash or 'its words name another'}"
        return disputed(slot, [figure, *named[:1]], reason)
    return verdict


def _names_a_rival(index: FactIndex, slot: Slot, fact: int) -> bool:
    """Whether a label has all the name of another system or group, whatever else it says, and none of this one's."""
    facts, names = index.facts, index.names
    cover = names.weigh(tuple(one for one in slot.scope if one[1] == SCOPES.label))[1]
    own = (facts.coordinates[at] for at in facts.coordinates_of(fact).tolist() if at and not cover[at])
    return any(
        _are_words(facts.coordinates[rival].value)
        for one in own
        if one.role == LABEL
        for label in slot.labels[:2]
        for rival in names.named(label).get(one.dimension, ())
    )


def _is_explained_only_by(index: FactIndex, label: str, coordinates: list[int], fitting: int) -> bool:
    """A label overrules a value only if all its words are the other figure's."""
    own = index.facts.coordinates_of(fitting).tolist()
    return not index.names.unexplained(label, coordinates) and bool(index.names.unexplained(label, own))


def _is_luck(index: FactIndex, slot: Slot, fact: int) -> bool:
    """One item's score, or a number of one digit, needs a label that says it."""
    sheet, own = index.facts.sheet(fact), index.facts.coordinates_of(fact)
    if sheet.is_stated and sheet.records.has_items and slot.luck > 0.02:
        return bool(index.names.unexplained(slot.labels[0], own.tolist()))
    if slot.printed.digits == "0" and not slot.printed.unit and index.facts.value[fact]:
        return True
    is_digit = slot.printed.is_whole and not slot.printed.unit and abs(slot.printed.value) < 10
    named = float(index.names.weigh(slot.scope[:3])[1][own[MOST_AXES:]].max())
    return is_digit and not slot.labels[2] and named < 0.3


def _measure_words(index: FactIndex, fact: int) -> set[str]:
    facts = index.facts
    return {word for at in facts.coordinates_of(fact)[MOST_AXES:] for word in index.names.words(facts.coordinates[at])}


def _clash(index: FactIndex, labels: tuple[str, ...], fact: int) -> str | None:
    """Where the labels say one known summary, metric or cut-off, and the fact is of another."""
    said = {word for label in labels for word in words_of(label)}
    metrics = {word for label in labels for word in words_of(re.sub(r"(?<=\w) ?\(\w+ [^)]*\)", "", label))}
    own = _measure_words(index, fact)
    every = index.words_of(fact)
    summaries = [{word for word in words if SUMMARY_CUES.fullmatch(word)} for words in (said, own)]
    if (
        len(summaries[0]) == 1
        and summaries[1]
        and not summaries[0] & (every | ({"min"} if "minim" not in " ".join(labels).lower() else set()))
        and (summaries[1] <= {"sd", "se"}) == (summaries[0] <= {"sd", "se"})
    ):
        return f"it is the {min(summaries[1])}, and its label says {min(summaries[0])}"
    kins = [{KNOWN_METRICS[word] for word in words if word in KNOWN_METRICS} for words in (metrics, own, every)]
    if kins[0] and kins[1] and not kins[0] & kins[2]:
        return _OTHER_METRIC
    left_out = {
        word for label in labels for one in re.findall(r"\bno (\S+)", " ".join(words_of(label))) for word in [one]
    }
    systems = [one for at in index.facts.coordinates_of(fact)[:MOST_AXES] for one in index.facts.coordinates[at].texts]
    if left_out and "no" not in every and any(telling_words(one) == left_out for one in systems):
        return "its label leaves out what the figure is about"
    cuts = {cut for label in labels for cut in re.findall(r"@\s?(\d+)", label)}
    if cuts and kins[1] and any(word.isdigit() for word in own) and not cuts & every:
        return "its label names another cut-off"
    return None


def _named_instead(index: FactIndex, labels: tuple[str, ...], fact: int, clashes: bool) -> list[Figure]:
    """The facts that differ from this one in one coordinate, where a label says theirs and not this one's."""
    facts, names = index.facts, index.names
    own = facts.coordinates_of(fact).tolist()
    loose = [label for label in labels if names.unexplained(label, own)]
    if not loose:
        return []
    sheet = facts.sheet(fact)
    cover = names.weigh(tuple((label, 1.0) for label in labels))[1]
    found = []
    for dimension, at in enumerate(own):
        role = facts.coordinates[at].role
        is_pooled = not at and len(ORIGINS) <= dimension < len(sheet.axes) and not sheet.is_stated
        is_pooled = is_pooled and not {"true", "1", "1.0"} & {one.lower() for one in sheet.axes[dimension].label.values}
        if not is_pooled and (not facts.has_rivals[at] or not at or (cover[at] > 0.9 and not clashes)):
            continue
        for other in facts.alike(fact, [dimension]).tolist():
            theirs = facts.coordinates_of(other).tolist()
            rival = facts.coordinates[theirs[dimension]]
            if other == fact or cover[theirs[dimension]] < (0.4 if clashes else 0.8):
                continue
            if clashes and role in (METRIC, SUMMARY):
                is_named = not _clash(index, labels, other) and cover[theirs[dimension]] > cover[at]
            elif is_pooled:
                is_named = any(names.unexplained(one, theirs) < names.unexplained(one, own) for one in loose)
            else:
                is_named = role != SUMMARY and any(_is_exactly(label, rival.texts) for label in loose)
            found += [(-cover[theirs[dimension]], facts.summary_cost[facts.measure[other]], other)] if is_named else []
    return [figure_of(facts, other) for *_, other in sorted(found)]


def _is_exactly(label: str, texts: tuple[str, ...]) -> bool:
    return any(telling_words(label) == telling_words(text) for text in texts)


def mislabelled(index: FactIndex, table: SlotTable, verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    """Cells whose values are right, under a label that names those of another cell of their line."""
    facts, found = index.facts, {}
    for is_row in (False, True):
        for line in table.lines(is_row).values():
            own = {
                slot: one
                for slot in line.values()
                if (one := verdicts[slot].figure) and one.fact is not None and verdicts[slot].status == OK
            }
            if (
                not 1 < len(own) <= _MOST_COMPARED
                or len({facts.sheet_of_measure[facts.measure[one.facts[0]]] for one in own.values()}) > 1
            ):
                continue
            slots, coordinates = list(own), facts.coordinates_of(np.array([one.fact for one in own.values()]))
            gains = np.array(
                [index.names.weigh(((slot.labels[is_row], 1.0),))[0][coordinates].sum(axis=1) for slot in slots]
            )
            labels = [slot.labels[is_row] for slot in line.values()]
            prefers = gains > np.diag(gains)[:, None] + _PREFERRED
            for at, other in zip(*np.nonzero(prefers), strict=True):
                # The other cell must lay no better claim to its own figure, and be mislabelled itself.
                is_best = (
                    gains[at, other] == gains[at].max()
                    and gains[at, other] > gains[other, other]
                    and prefers[other].any()
                )
                differing = coordinates[at][coordinates[at] != coordinates[other]]
                is_own = (index.names.weigh(((slots[at].labels[is_row], 1.0),))[1][differing] > 0.9).all()
                if is_best and (prefers[other, at] or not is_own) and not own[slots[other]].fits(slots[at]):
                    label = slots[at].labels[is_row]
                    # Only a label that picks one cell of its line, and that says little but the other's name, is sure.
                    is_name = labels.count(label) == 1 and _are_words(label)
                    is_sure = is_name and len(index.names.unexplained(label, coordinates[other])) < 3
                    found[slots[at]] = _swapped(slots[at], own[slots[other]], own[slots[at]], is_sure)
    return found


def copied(index: FactIndex, table: SlotTable, verdicts: Mapping[Slot, Verdict]) -> dict[Slot, Verdict]:
    """A cell that has the figure of another in its line. Where several under one label do, two metrics are equal."""
    found = {}
    for is_row in (False, True):
        copies = [slot for line in table.lines(is_row).values() for slot in _copies(index, line, is_row, verdicts)]
        labels = Counter(slot.labels[is_row] for slot in copies)
        for slot in (one for one in copies if labels[one.labels[is_row]] == 1):
            found[slot] = disputed(slot, [verdicts[slot].figure], "a figure matches, but it is another cell's")
    return found


def _copies(
    index: FactIndex, line: Mapping[int, Slot], is_row: bool, verdicts: Mapping[Slot, Verdict]
) -> Iterator[Slot]:
    """Of the cells that have one figure, those whose label does not name it where another's does."""
    holders: dict[int, list[Slot]] = defaultdict(list)
    for slot in (one for one in line.values() if one.is_telling and verdicts[one].status == OK):
        if (figure := verdicts[slot].figure) and figure.fact is not None:
            holders[figure.fact].append(slot)
    for fact, slots in (one for one in holders.items() if len(one[1]) > 1):
        own = index.facts.coordinates_of(fact)
        named = {slot: index.names.weigh(((slot.labels[is_row], 1.0),))[1][own].max() for slot in slots}
        yield from (slot for slot in slots if named[slot] < _SAID <= max(named.values()))


def _swapped(slot: Slot, named: Figure, fitting: Figure, is_sure: bool) -> Verdict:
    reason = "its label and another's may be swapped"
    if is_sure:
        return Verdict(slot, FAIL, named, reason=reason, rival=fitting)
    return disputed(slot, [fitting, named], f"a figure matches, but {reason}")


def miscaptioned(index: FactIndex, verdict: Verdict) -> Verdict:
    """A cell of one group or split, in a table whose title is the name of another."""
    slot, facts, names = verdict.slot, index.facts, index.names
    if verdict.status != OK or not verdict.figure or (fact := verdict.figure.fact) is None:
        return verdict
    own, cover = facts.coordinates_of(fact).tolist(), names.weigh(slot.scope)[1]
    titles = [
        re.sub(NUMBERED, "", text)
        for text, weight in slot.scope
        if SCOPES.heading <= weight <= SCOPES.caption and len(text) < 60
    ]
    titles += [one.text for one in slot.number.block.headings[-2:]]
    for dimension in (
        at for at in range(MOST_AXES) if own[at] and not cover[own[at]] and facts.coordinates[own[at]].role == LABEL
    ):
        for other in facts.alike(fact, [dimension]).tolist():
            texts = facts.coordinates[facts.coordinates_of(other)[dimension]].texts
            is_title = any(
                telling_words(one) - {"n"} == telling_words(text) != set() for one in titles for text in texts
            )
            is_in_labels = cover[facts.coordinates_of(other)[dimension]] > 0.9
            if is_title and not is_in_labels and not (rival := figure_of(facts, other)).fits(slot):
                return Verdict(slot, FAIL, rival, reason="the table's title names another group", rival=verdict.figure)
    return verdict
