"""Doctor's findings as text."""

from collections import Counter

from claimcheck.checkup.examining import SKIP, WARN, Checkup
from claimcheck.claims.results import FAIL, OK
from claimcheck.render.text import Text, aligned


def checkup_text(text: Text, result: Checkup, verbose: bool) -> None:
    shown = [one for one in result.checks if verbose or one.severity in (WARN, FAIL)]
    lines = aligned([["FAIL" if one.severity == FAIL else one.severity, one.code, one.detail] for one in shown])
    for one, following, line in zip(shown, [*shown[1:], None], lines, strict=False):
        text.add_status(line)
        if one.remedy and not (following and following.remedy == one.remedy):
            text.add(" " * line.index(one.code) + f"→ {one.remedy}")
    counts = Counter(one.severity for one in result.checks)
    text.gap()
    text.add(f"{counts[OK]} ok, {counts[WARN]} warn, {counts[FAIL]} FAIL, {counts[SKIP]} skipped")
