"""Doctor's findings as text for the author, and in a reader's words for the page."""

from collections import Counter
from collections.abc import Iterable

from claimcheck.checkup.diagnoses import SKIP, WARN, Checkup, Diagnosis
from claimcheck.claims.results import FAIL, OK
from claimcheck.render.text import Remark, Text
from claimcheck.render.view import Caution

# Doctor's findings as text.


def checkup_text(text: Text, result: Checkup, verbose: bool) -> None:
    shown = [one for one in result.checks if verbose or one.severity in (WARN, FAIL)]
    # Findings in a row that have one remedy give it once, after the last.
    text.remarks(
        Remark(
            ["FAIL" if one.severity == FAIL else one.severity, one.code, one.detail],
            [f"→ {one.remedy}"] if one.remedy and not (following and following.remedy == one.remedy) else [],
        )
        for one, following in zip(shown, [*shown[1:], None], strict=False)
    )
    counts = Counter(one.severity for one in result.checks)
    text.gap()
    text.add(f"{counts[OK]} ok, {counts[WARN]} warn, {counts[FAIL]} FAIL, {counts[SKIP]} skipped")


# Doctor's findings in a reader's words. Doctor itself speaks to the author.

PLAIN_WORDS = {
    "claims.readable": "The file that says what to check could not be read.",
    "runs.readable": "Some saved scores could not be read, so nothing that rests on them is checked.",
    "runs.means": "A saved average does not follow from the scores beside it. The file may have been edited.",
    "runs.pinned": "The author has not locked every file of scores as it is now, so one may differ from what was used.",
    "runs.unused": "There are saved results that no checked number uses. More may have been tried than is reported.",
    "runs.conditions": "Some results do not say when, on what data, with which model or where they were made.",
    "pair.conditions": "Two systems that are compared were not measured in the same way, which may explain their gap.",
    "pair.queries": "Two systems that are compared may not have answered the same queries.",
    "scores.missing": "Some queries have no score. An average without them can look better than the system is.",
    "scores.range": "Some scores lie outside what their measure allows, so their scale may be wrong.",
    "metric.direction": "For some measures, the files do not say whether higher or lower is better.",
    "fixture.unresolved": "Some documents that were judged relevant were gone when the search ran.",
    "corpus.small": "The search ran over few documents. The results may not hold for a large collection.",
    "sample.small": "Some numbers rest on few queries, and are less certain than their intervals suggest.",
    "verdict.fragile": "A conclusion is borderline: another reasonable test, or one query fewer, would change it.",
    "verdict.multiple": "Many comparisons are made with no allowance for their number, so one may look real by luck.",
    "interval.wide": "For some numbers, the uncertainty is larger than the number itself.",
    "claim.row": "Some numbers come from a variant of the main experiment. Take them as leads, not as conclusions.",
    "claim.coarse": "Some numbers are printed with so few digits that quite different results would match them too.",
    "ids.guessable": "The queries' ids are easy to guess from the saved files. It changes no number, and matters only "
    "if the ids are private.",
    "privacy.text": "The saved files hold text that may be private, such as an address. It changes no number.",
    "post.unread": "A post was not read, so it may print other numbers than those checked here.",
    "post.unlisted": "The post has numbers that nothing checks, and the author does not say why.",
}


def cautions_of(diagnoses: Iterable[Diagnosis]) -> list[Caution]:
    """One for each kind of finding. That a claim does not hold is said under what is wrong."""
    details: dict[str, list[str]] = {}
    for one in diagnoses:
        if one.severity in (WARN, FAIL) and one.code != "claims.hold":
            details.setdefault(one.code, []).append(one.detail)
    return [Caution(PLAIN_WORDS[code], own) for code, own in details.items()]
