"""Cells bound by their names alone, where nothing fits. That is how a table from an older run looks."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from claimcheck.core.check import FAIL, OK
from claimcheck.guess.facts.words import telling_words
from claimcheck.guess.match.decision import Candidate, Verdict, decide
from claimcheck.guess.match.features import THRESHOLDS
from claimcheck.guess.match.figures import figure_of
from claimcheck.guess.match.grids import Board
from claimcheck.guess.match.odds import Library, Odds
from claimcheck.guess.match.slots import Slot
from claimcheck.guess.match.wording import says

_LEAST_CELLS = 3


def stale_cells(library: Library, board: Board, verdicts: dict[Slot, Verdict]) -> dict[Slot, Verdict]:
    slots = list(board.slots.values())
    confirmed = {fact for one in verdicts.values() if one.status == OK and one.figure for fact in one.figure.facts}
    taught = _taught(library, slots, verdicts)
    left = (slot for slot in slots if verdicts[slot].status not in (OK, FAIL))
    found = {slot: one for slot in left if (one := _by_name(library, slot, confirmed, taught))}
    for line in (list(one.values()) for is_row in (False, True) for one in board.lines(is_row).values()):
        # In a line that is mostly unknown, names that agree are as likely to be luck.
        if len(line) > 2 and sum(slot in found or verdicts[slot].status in (OK, FAIL) for slot in line) < len(line) / 2:
            found = {slot: one for slot, one in found.items() if slot not in line}
    files = [_files(library, verdicts[slot]) for slot in slots if verdicts[slot].status == OK]
    around = " ".join(text for text, _ in slots[0].scope[5:])
    if says("other", around):
        return {}
    # Runs are saved for the post. Any other file may be from another experiment.
    least = 1 if all(sheet.records.is_saved for sheet in library.facts.sheets) else _LEAST_CELLS
    if len(files) >= min(least, 2):
        return {slot: one for slot, one in found.items() if _files(library, one) in files}
    # With no value to show that the table is about these files, it takes nearly all its labels and like sizes.
    near = sum(one.figure.times_apart(slot) < 2 for slot, one in found.items() if one.figure)
    return found if near >= max(least, 0.7 * (len(slots) - len(files))) and not says("unreal", around) else {}


def _files(library: Library, verdict: Verdict) -> set[str]:
    facts = verdict.figure.facts if verdict.figure else []
    return {file for fact in facts for file in library.facts.sheet(fact).records.files.values}


def _taught(library: Library, slots: Sequence[Slot], verdicts: Mapping[Slot, Verdict]) -> dict[str, str]:
    """For each label with two confirmed cells, the words that all their facts have and the table's others lack."""
    words = {
        slot: library.words_of(one.fact)
        for slot in slots
        if verdicts[slot].status == OK and (one := verdicts[slot].figure) and one.fact is not None
    }
    found = {}
    for label in {label for slot in words for label in slot.labels[:2]}:
        own, others = (
            [one for slot, one in words.items() if (label in slot.labels[:2]) is side] for side in (True, False)
        )
        if len(own) > 1 and others and (telling := frozenset.intersection(*own) - frozenset.intersection(*others)):
            found[label] = " ".join(sorted(telling))
    return found


def _is_whole(library: Library, fact: int, odds: Odds) -> bool:
    facts = library.facts
    *own, summary = facts.coordinates_of(fact).tolist()
    is_plain = not facts.summary_cost[facts.measure[fact]] or odds.cover[summary] > 0.9
    return is_plain and all(odds.cover[at] > THRESHOLDS.doubtful for at in own if at and facts.needs_name[at])


def _by_name(library: Library, slot: Slot, confirmed: set[int], taught: Mapping[str, str]) -> Verdict | None:
    """A FAIL, if the labels say all of one figure and nothing else, and no other number of the post is that figure."""
    if not any(map(telling_words, slot.labels[:2])) or telling_words(slot.labels[2]):
        return None
    # A label that other cells have explained is the name of what they turned out to be.
    labels = [label for label in slot.labels[:2] if label not in taught]
    odds, facts = (
        Odds(library, slot, tuple((taught[one], 1.0) for one in slot.labels[:2] if one in taught)),
        library.facts,
    )
    named = [
        fact
        for fact in odds.likeliest.tolist()
        if _is_whole(library, fact, odds)
        and not any(library.names.unexplained(label, facts.coordinates_of(fact).tolist()) for label in labels)
    ]
    if not named or named[0] in confirmed:
        return None
    rivals = np.union1d(named, odds.fitting)
    shares = np.exp(odds.of(rivals) - np.logaddexp.reduce(odds.of(rivals)))
    figures = [figure_of(facts, fact) for fact in rivals.tolist()]
    verdict = decide(
        slot, [Candidate(one, share, one.fits(slot)) for one, share in zip(figures, shares, strict=True)], odds.luck
    )
    if verdict.status != FAIL or not (figure := verdict.figure) or figure.fact is None:
        return None
    if figure.times_apart(slot) > 2 and re.search(r"/|\bper\b", slot.labels[1].lower()):
        return None
    metric = facts.coordinates_of(figure.fact)[-2]
    is_labelled = odds.cover[metric] > 0.9 or "value" in library.words_of(figure.fact)
    return (
        verdict
        if is_labelled
        or figure.times_apart(slot) < 2
        or (figure.times_apart(slot) < 200 and facts.sheet(figure.fact).records.kept_apart)
        else None
    )
