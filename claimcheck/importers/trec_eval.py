"""`trec_eval -q` (measure, query, value) and `ir_measures -q` (query, measure, value)."""

import math
import re
from collections import defaultdict
from contextlib import suppress

from claimcheck.core.samples import MetricInfo
from claimcheck.core.units import is_ranking_measure, usual_direction
from claimcheck.errors import ClaimcheckError, count_queries
from claimcheck.importers.source import Source, Stated, Table
from claimcheck.importers.totals import no_mean, refuse, stand_ins

_NO_SCORES = r"runid|relstring(_\d+)?|num_\w+|Num[A-Z]\w*(\(.*)?"
_HIGHER = (
    r"(?i)(i?prec|rprec|r?ndcg|map|set_|set[pfra]|compat|relative_p|11pt|utility|bin?g|g$|rbp(?!_resid)|err|alpha"
    r"|[pr][@(]|rr|ap)"
)
_UNLISTED = ": if trec_eval -c left out unanswered queries, add -m num_q"


def _is_measure(word: str) -> bool:
    return bool(
        usual_direction(word)
        or is_ranking_measure(word)
        or re.fullmatch(_NO_SCORES, word)
        or re.fullmatch(r"[A-Za-z_]+(\(.*\))?@[\d.]+", word)
    )


def _fields(source: Source, most: int | None = None) -> list[tuple[int, list[str]]]:
    lines = enumerate(source.text[:most].splitlines(), 1)
    split = (
        (number, line.strip().split("\t") if line.strip().count("\t") == 2 else line.split()) for number, line in lines
    )
    return [
        (number, [one.strip().strip('"') for one in fields])
        for number, fields in split
        if fields and not fields[0].startswith("#")
    ]


def recognises(source: Source) -> bool:
    rows = [fields for _, fields in _fields(source, 5000)[:20]]
    if rows and all(len(row) == 2 and _is_measure(row[0]) and row[1][:1].isdigit() for row in rows):
        return True
    is_data = (
        bool(rows)
        and all(len(row) == 3 for row in rows[:5])
        and (rows[0][2][:1] in "-0123456789'" or rows[0][0] == "runid" or rows[0][2].lower() == "nan")
    )
    # Whatever the measures are called, both tools close with lines for the query "all".
    closes = re.search(r"(?m)^(?:all\t[^\t]+|[^\t]+\tall)\t *-?\d+\.\d{4}\s*\Z", source.text[-500:])
    return is_data and bool(closes or any(_is_measure(word) for row in rows for word in row[:2]))


def read(source: Source) -> Table:
    rows = _fields(source)
    for line, fields in rows:
        if len(fields) != 3:
            raise ClaimcheckError(
                f"{source.name}:{line}: expected a measure, a query and a value; run the tool with -q"
            )
    words = [{fields[at] for _, fields in rows[:2000] + rows[-1:]} for at in (0, 1)]
    known = [("all" not in one, sum(map(_is_measure, one))) for one in words]
    measure, query = (0, 1) if known[0] >= known[1] else (1, 0)
    no_scores = [
        name for name in dict.fromkeys(fields[measure] for _, fields in rows) if re.fullmatch(_NO_SCORES, name)
    ]
    scored = [(line, fields) for line, fields in rows if fields[measure] not in no_scores and fields[query] != "all"]
    if not scored:
        raise ClaimcheckError(f"{source.name}: has only the means; run the tool with -q for a score for each query")
    columns = {
        name: [fields[at] for _, fields in scored]
        for name, at in (("query", query), ("measure", measure), ("value", 2))
    }
    table = Table(source.name, columns, lambda at: f"{source.name}:{scored[at][0]}", ids=["query"])
    names = list(dict.fromkeys(columns["measure"]))
    table.left_out = dict.fromkeys(no_scores, "not a score")
    table.infos = {
        name: MetricInfo("higher") for name in names if not usual_direction(name) and re.match(_HIGHER, name)
    }
    totals = {
        fields[measure]: fields[2]
        for _, fields in rows
        if fields[query] == "all" and re.fullmatch(r"-?\d{1,20}(\.\d{1,20})?", fields[2])
    }
    table.left_out |= {name: "no per-query scores" for name in totals if name not in (*names, *no_scores)}
    _reconcile(table, totals)
    return table


def _implied_count(scores: dict[str, list[float]], totals: dict[str, str]) -> int:
    """How many queries the means are over, where one number gives them all; else 0."""
    known = [(sum(own), len(own), totals[name]) for name, own in scores.items() if own and name in totals]

    def gives_all(size: int) -> bool:
        return all(
            abs(total / (size or listed) - float(text)) <= 1.001 * 10.0 ** -len(text.partition(".")[2])
            for total, listed, text in known
        )

    if gives_all(0):
        return 0
    total, listed, text = max(known, key=lambda one: abs(float(one[2])))
    size = round(min(total / float(text), 100 * listed)) if float(text) else 0
    return size if size > listed and gives_all(size) else 0


def _reconcile(table: Table, totals: dict[str, str]) -> None:
    """Before version 10, `trec_eval -c` counts an unanswered query as 0 and prints no line for it."""
    scores: dict[str, list[float]] = defaultdict(list)
    for name, cell in zip(table.columns["measure"], table.columns["value"], strict=True):
        with suppress(ValueError):  # reading the cells reports it, with its line
            scores[name] += [value] if math.isfinite(value := float(cell)) else []
    counted = int(float(totals["num_q"])) if "num_q" in totals else _implied_count(scores, totals)
    table.unlisted = stand_ins(table, counted, table.columns["query"])
    for name, values in scores.items():
        if name not in totals or not values:
            continue
        stated, decimals = float(totals[name]), len(totals[name].partition(".")[2])
        tolerance = 1.001 * 10.0**-decimals  # the mean and each of the scores were rounded
        table.stated.append(Stated(name, "mean", stated, tolerance=tolerance, decimals=decimals))
        if table.unlisted and abs(sum(values) / counted - stated) <= tolerance:
            table.zero_if_unlisted.append(name)
        elif not table.unlisted and abs(sum(values) / len(values) - stated) > tolerance:
            refuse(table, name, no_mean(sum(values) / len(values), stated) + _UNLISTED)
    if table.unlisted:
        # A file that was cut short gives none of its means that way.
        is_trimmed = any(one.metric not in table.zero_if_unlisted for one in table.stated) or not table.stated
        table.zero_if_unlisted = [] if is_trimmed else list(scores)
        table.notes.append(
            f"{table.file}: holds {counted - len(table.unlisted):,} of the {count_queries(counted)} that it counts"
            + ("; " if "num_q" in totals else ", going by its means, since it has no num_q line; ")
            + ("the others have no score" if is_trimmed else "the others score 0, as in its own means")
        )
