"""Warnings for options that look as if they checked something, and change nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from claimcheck.claims.model import Claim, ClaimsFile
from claimcheck.core.ranks import RANK
from claimcheck.errors import listing

_INTERVAL = {"se", "margin", "low", "high"}
_TESTED = {*_INTERVAL, "p", "verdict"}
# Each option that only some claims use, with what it needs.
_NEEDS = {
    "method": "an interval, p or a verdict",
    "cluster": "an interval, p or a verdict",
    "level": "an interval, a verdict or the key 'level'",
    "resamples": "the method bootstrap or permutation",
    "of": "an interval",
    "percentile": "a median or a percentile as its summary",
    "sameJudgments": "two runs, or a rank",
    "percentMeansPoints": "a difference",
    "row": "a metric, and a run that names no row of its own",
    "among": "the key 'rank'",
    "unit": "a query or a formula",
    "statistic": "a cell with one number and no key of its own",
    "is": "a query that reads $row or $column",
}


def uses_of(entry: Mapping[str, Any], claim: Claim) -> dict[str, bool]:
    """For each of those options that a claim or a cell is given, and for each of its terms, whether it is used."""
    terms = [one for one in claim.terms.values() if one.selection]
    keys = {*claim.keys, *(one.statistic for one in terms), *(["verdict"] if claim.verdict else [])}
    is_tested, parts = bool(keys & {*_TESTED, "level"}) or claim.family is not None, claim.selections
    used = {
        "method": is_tested,
        "cluster": is_tested or any(one.reading.average for one in parts),
        "level": is_tested,
        "resamples": is_tested and any(one.reading.method in ("bootstrap", "permutation") for one in parts),
        "of": bool(keys & _INTERVAL),
        "percentile": any(re.match("median|p", one.reading.summary) for one in parts),
        "sameJudgments": RANK in keys or any(one.a for one in parts),
        "percentMeansPoints": bool(keys & {"diff", "drop"} or claim.formula or claim.query),
        "row": any(one.metric and not all(":" in name for name in one.references) for one in parts),
        "among": RANK in keys,
        "unit": bool(claim.formula or claim.query),
        "statistic": entry.get("statistic") in keys,
        "is": bool(claim.bindings),
    }
    uses = {name: is_used for name, is_used in used.items() if name in entry}
    return uses | {f"terms.{name}": name in claim.terms for name in entry.get("terms", ())}


def idle_options(claims: ClaimsFile) -> Iterator[str]:
    """In a table, an option is idle only if no cell uses it."""
    entries: dict[int, list[Claim]] = defaultdict(list)
    for claim in claims.good:
        entries[claim.index].append(claim)
    for own in entries.values():
        place, used = (
            f"{claims.name}: claim '{own[0].id}'",
            {name for one in own for name in one.uses if one.uses[name]},
        )
        for name in dict.fromkeys(name for one in own for name in one.uses if name not in used):
            why = f"it needs {_NEEDS[name]}" if name in _NEEDS else "no formula names it"
            yield f"{place}: '{name}' changes nothing, since {why}; remove it, or claim what it is for"
        if (cell := own[0].cell) and any(one.published for one in own):
            claimed = {label for one in own if one.cell for label in (one.cell.row, one.cell.column)}
            if left := [label for label in (*cell.table.rows, *cell.table.columns) if label not in claimed]:
                yield f"{place}: nothing is checked of {listing(map(repr, left))}; add its cells under 'published'"
