"""A claims file to the model. A claim that is malformed is kept as a `BadClaim`, so that it stops no other."""

import hashlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any

from attrs import evolve, fields_dict

from claimcheck import limits
from claimcheck.claims.claim import BadClaim, CellPlace, Claim, ClaimsFile, NotCovered, OpenTable, Published, Term
from claimcheck.core.formulas import RANK, parse_formula
from claimcheck.core.samples import Reading, as_where
from claimcheck.errors import ClaimcheckError, listing, suggest
from claimcheck.io.files import is_url
from claimcheck.io.jsontext import Steps, TypedFloat, json_path, parse_json
from claimcheck.io.schemas import check_format, check_schema, converter, field_name, schema_problems
from claimcheck.posts.quotes import parse_quote
from claimcheck.posts.tables import TableClaim

# The fields that choose scores, which a formula's terms take from their claim.
_RUNS, _ABOUT = ("run", "a", "b"), ("metric", "measurement")
_NOT_COPIED = ("published", "formula", "terms")
_OF_QUERIES = (
    "$schema",
    "id",
    "post",
    "section",
    "quote",
    "note",
    "published",
    "confirmed",
    "percentMeansPoints",
    "query",
    "unit",
    "better",
)
_PLACES = {"quote", "section", "row", "column"}


def parse_claims(text: str, name: str) -> ClaimsFile:
    return evolve(claims_from(parse_json(text, name, floats=TypedFloat), name), text=text)


def claims_from(document: Any, name: str) -> ClaimsFile:
    check_format(document, name)
    if isinstance(document, dict) and {"posts", "data"} & document.keys():
        document = {"claims": []} | document
    # Each claim and each table is held against the schema by itself.
    apart = {"claims": list, "data": dict} if isinstance(document, dict) else {}
    emptied = {key: kind() for key, kind in apart.items() if isinstance(document.get(key), kind)}
    check_schema(document | emptied if emptied else document, "claims", name)
    if len(document["claims"]) > limits.CLAIMS:
        raise ClaimcheckError(f"{name}: has more than {limits.CLAIMS:,} claims; split it")
    listed, deciding = _posts({"post": document.get("posts")}), document.get("decidingRows")
    only = {"post": listed[0]} if len(listed) == 1 else {}
    parsed = list(_parsed(document["claims"], only))
    excused = (only | one if one.keys() & _PLACES else one for one in document.get("notCovered", ()))
    return ClaimsFile(
        name=name,
        claims=tuple(one for one in parsed if not isinstance(one, OpenTable)),
        not_covered=tuple(converter.structure(entry | {"post": _posts(entry)}, NotCovered) for entry in excused),
        pins=document.get("runs", {}),
        strict=document.get("strict", False),
        decimal=document.get("decimal", "."),
        deciding_rows=None if deciding is None else tuple(deciding),
        listed_posts=listed,
        names=document.get("names", {}),
        data=_data(document["data"]) if document.get("data") else (),
        open_tables=tuple(one for one in parsed if isinstance(one, OpenTable)),
    )


def _data(tables: dict[str, Any]) -> tuple[Any, ...]:
    from claimcheck.data.entries import parse_entries

    return parse_entries(tables)


def _parsed(entries: list[Any], only_post: dict[str, str]) -> Iterator[Claim | BadClaim | OpenTable]:
    seen: dict[str, int] = {}
    taken = {one["id"] for one in entries if isinstance(one, dict) and isinstance(one.get("id"), str)}
    for index, entry in enumerate(entries):
        given = entry if isinstance(entry, dict) else {}
        if given.keys() & {"quote", "table"} and "published" not in given:
            given = only_post | given
        problems = schema_problems(entry, "claims", "claim", ("claims", index))
        if not problems and "id" not in given:
            given = {"id": _free_id(given, taken)} | given
        claim_id = given["id"] if isinstance(given.get("id"), str) else f"claims[{index}]"
        if seen.setdefault(claim_id, index) != index:
            problems.append(f"claims[{index}]: claims[{seen[claim_id]}] has the id '{claim_id}' too; rename one")
        if problems:
            yield BadClaim(claim_id, index, _posts(given), tuple(problems[:5]))
        elif "table" in given:
            yield from _table(given, index)
        else:
            yield _plain_claim(given, index)


def _free_id(entry: dict[str, Any], taken: set[str]) -> str:
    """From where the claim stands, so that it outlasts new numbers, a corrected query and a move within the file."""
    table = entry.get("table", {})
    labels = [*table.get("columns", ()), *table.get("rows", ())]
    place = [entry.get("section"), entry.get("quote"), labels, table.get("caption")]
    if not any(place):
        place = [sorted((key, one) for key, one in entry.items() if key not in ("published", "confirmed", "note"))]
    words = re.findall(r"[^\W_]+", re.sub(r"\{\w*\}", " ", " ".join(labels) or entry.get("quote", "")).lower())
    stem = "-".join([*(["table"] if table else []), *words][:3] or ["claim"])[:40]
    stem += "-" + hashlib.sha256(ascii(place).encode()).hexdigest()[:4]
    taken.add(free := next(one for at in count(1) if (one := f"{stem}-{at}" if at > 1 else stem) not in taken))
    return free


def _posts(entry: dict[str, Any]) -> tuple[str, ...]:
    post = entry.get("post")
    names = [name for name in (post if isinstance(post, list) else [post]) if isinstance(name, str) and name]
    return tuple(dict.fromkeys(name if is_url(name) else posixpath.normpath(name.replace("\\", "/")) for name in names))


def _published(value: Any, path: Steps) -> Published:
    return Published(str(getattr(value, "text", value)), path, not isinstance(value, str))


def _plain_claim(entry: dict[str, Any], index: int) -> Claim | BadClaim:
    path: Steps = ("claims", index)
    published = {key: _published(value, (*path, "published", key)) for key, value in entry.get("published", {}).items()}
    return _claim(entry, index, published, None, path)


def _claim(
    entry: dict[str, Any], index: int, published: dict[str, Published], cell: CellPlace | None, path: Steps
) -> Claim | BadClaim:
    try:
        keys = _keys(entry, published, is_cell=cell is not None)
        if "query" in entry:
            claim = _query_claim(entry, keys, is_cell=cell is not None)
            claim = evolve(claim, index=index, published=published, cell=cell, keys=keys)
            return evolve(claim, uses=_uses_of(entry, claim))
        entry = _with_sides(entry, keys) if cell else entry
        if "unit" in entry and "formula" not in entry and not cell:
            raise ClaimcheckError(
                "'unit' goes with a query or a formula; remove it, and give the run's metric its unit"
            )
        for key in (key for key in _units(entry) if key not in ("", "value") and not cell):
            raise ClaimcheckError(f"'unit' names '{key}', and a formula gives only 'value'; correct it")
        _check_complete(entry, bool(keys))
        claim = _selection(entry, path)
        is_ranked = RANK in keys
        if is_ranked and not {"run", "among"} <= entry.keys():
            raise ClaimcheckError("a rank needs one 'run', and 'among' with the runs that it is ranked in; add them")
        if "among" in entry and not is_ranked and not cell:
            raise ClaimcheckError(f"'among' goes with the key '{RANK}'; add that under 'published'")
        rivals = tuple(_selection(entry | {"run": run}, path) for run in entry["among"]) if is_ranked else ()
    except ClaimcheckError as error:
        return BadClaim(entry["id"], index, _posts(entry), (f"{json_path(path)}: {error}",))
    claim = evolve(claim, index=index, published=published, cell=cell, rivals=rivals, keys=keys)
    return evolve(claim, uses=_uses_of(entry, claim))


def _keys(entry: dict[str, Any], published: dict[str, Published], is_cell: bool) -> tuple[str, ...]:
    if "quote" in entry:
        slots = parse_quote(entry["quote"], "query" in entry).slots
    else:
        slots = [entry.get("statistic", "value")] if is_cell and not published and "verdict" not in entry else []
    return tuple(dict.fromkeys([*filter(None, slots), *published]))


def _query_claim(entry: dict[str, Any], keys: tuple[str, ...], is_cell: bool) -> Claim:
    """A cell takes fields from its table and its lines that are meant for other cells."""
    for key in (key for key in entry if key not in _OF_QUERIES and not is_cell):
        raise ClaimcheckError(f"'{key}' is for runs, and does not go with 'query'; remove one")
    if "better" in entry and not is_cell:
        raise ClaimcheckError("'better' is for a table's bold cells, and does nothing here; remove it")
    _check_placed(entry)
    for key in (key for key in _units(entry) if key and key not in keys and not is_cell):
        raise ClaimcheckError(f"'unit' names '{key}', which is no slot of the quote; {suggest(key, keys)}")
    query = entry["query"] if isinstance(entry["query"], str) else "\n".join(entry["query"])
    claim = _selection({key: entry[key] for key in _OF_QUERIES if key in entry and key != "query"}, ())
    return evolve(claim, query=query, units=_units(entry))


def _check_placed(entry: dict[str, Any]) -> None:
    if "post" not in entry and entry.keys() & {"quote", "section"}:
        alone = "" if "published" in entry else ", or list that post alone under 'posts'"
        raise ClaimcheckError(f"say which 'post' the quote is from{alone}")


def _selection(entry: dict[str, Any], path: Steps) -> Claim:
    """A claim without its numbers."""
    given = {key: value for key, value in entry.items() if key not in _NOT_COPIED} | {"post": _posts(entry)}
    claim = converter.structure(given | {"reading": given | {"where": as_where(entry.get("where"))}}, Claim)
    if "formula" not in entry:
        return claim
    formula, known, terms = parse_formula(entry["formula"]), entry.get("terms", {}), {}
    for name in sorted(formula.uses, key=formula.text.find):
        if name not in known:
            remedy = suggest(name, known) if known else "say what it is under 'terms'"
            raise ClaimcheckError(f"the formula names '{name}', which is no term; {remedy}")
        try:
            terms[name] = _term(entry, known[name], (*path, "terms", name))
        except ClaimcheckError as error:
            raise ClaimcheckError(f"the term '{name}': {error}") from None
    return evolve(claim, formula=formula, terms=terms, units=_units(entry))


def _units(entry: dict[str, Any]) -> dict[str, str]:
    unit = entry.get("unit", {})
    return unit if isinstance(unit, dict) else {"": unit}


def _term(entry: dict[str, Any], own: dict[str, Any], path: Steps) -> Term:
    """A term takes from its claim what it does not say itself: the runs, the metric, and how scores are read."""
    if "printed" in own:
        if extra := own.keys() - {"printed", "note"}:
            raise ClaimcheckError(f"a printed number has no data; drop '{min(extra)}', or 'printed'")
        return Term(printed=_published(own["printed"], (*path, "printed")))
    taken = ["id", "row", *(() if own.keys() & _ABOUT else _ABOUT)]
    taken += () if "run" in own or {"a", "b"} <= own.keys() else _RUNS
    if "measurement" not in own:  # `better` is said of the formula's result
        taken += [key for key in entry if field_name(key) in fields_dict(Reading) and key != "better"]
    merged = {key: entry[key] for key in taken if key in entry} | own
    merged["where"] = entry.get("where", {}) | own.get("where", {})
    statistic = own.get("statistic", "value" if "run" in merged and not own.keys() & {"a", "b"} else "diff")
    if statistic == RANK:
        raise ClaimcheckError("a rank cannot be a term; claim it by itself")
    merged = _with_sides(merged, [statistic])
    _check_complete(merged, True)
    return Term(_selection(merged, path), statistic)


def _check_complete(entry: dict[str, Any], has_numbers: bool) -> None:
    runs = [key for key in _RUNS if key in entry]
    verdict, is_formula = entry.get("verdict"), "formula" in entry
    for broken, problem in (
        (is_formula and (verdict or "family" in entry), "a formula has no interval, and so no verdict; remove it"),
        ("terms" in entry and not is_formula and "table" not in entry, "'terms' go with a 'formula'; add that"),
        (
            not is_formula and runs not in (["run"], ["a", "b"]),
            "give either 'run', or both 'a' and 'b'" + ", or a 'query'" * (not runs),
        ),
        (len(entry.keys() & _ABOUT) not in ((0, 1) if is_formula else (1,)), "give either 'metric' or 'measurement'"),
        (
            not has_numbers and not verdict,
            "there is nothing to check; add 'published' or 'verdict', or a slot to the quote",
        ),
        (verdict and runs == ["run"], "a verdict compares two runs; give 'a' and 'b' in place of 'run'"),
        (verdict and "measurement" in entry, "a measurement has no interval, and so no verdict; remove it"),
        (verdict == "equivalent" and "within" not in entry, "'equivalent' needs a margin; add 'within'"),
        (verdict != "equivalent" and "within" in entry, "'within' goes with the verdict 'equivalent'; add that"),
        ("family" in entry and runs == ["run"], "a family is made of comparisons; give 'a' and 'b'"),
    ):
        if broken:
            raise ClaimcheckError(problem)
    _check_placed(entry)


def _table(entry: dict[str, Any], index: int) -> Iterator[Claim | BadClaim | OpenTable]:
    lines = {axis: _lines(entry["table"][axis]) for axis in ("rows", "columns") if axis in entry["table"]}
    entry = entry | {"table": entry["table"] | lines}
    if "published" in entry:
        yield from _published_cells(entry, index)
    elif posts := _posts(entry):
        yield OpenTable(entry, index, posts)
    else:
        problem = "say which 'post' has the table, or list that post alone under 'posts'"
        yield BadClaim(entry["id"], index, (), (f"claims[{index}]: {problem}",))


def _lines(given: list[str] | dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Rows or columns in their longest form: each label with its fields."""
    if isinstance(given, list):
        return {label: {} for label in given}
    return {label: own if isinstance(own, dict) else {"is": own} for label, own in given.items()}


def table_claim(entry: dict[str, Any]) -> TableClaim:
    table = entry["table"]
    return TableClaim(tuple(table.get("rows", ())), tuple(table["columns"]), table.get("bold"), table.get("caption"))


def _published_cells(entry: dict[str, Any], index: int) -> Iterator[Claim | BadClaim]:
    numbers, columns = entry["published"], entry["table"]["columns"]
    rows = entry["table"].get("rows") or _lines(list(numbers))
    table = evolve(table_claim(entry), rows=tuple(rows))
    turned = not numbers.keys() <= rows.keys() and numbers.keys() <= columns.keys()
    outer, inner = (columns, rows) if turned else (rows, columns)

    def bad(path: Steps, problem: str) -> BadClaim:
        return BadClaim(entry["id"], index, _posts(entry), (f"{json_path(path)}: {problem}",))

    if not any(numbers.values()):
        yield bad(("claims", index), "there is nothing to check; give the cells' numbers under 'published'")
    for first, line in numbers.items():
        for second, value in line.items():
            path: Steps = ("claims", index, "published", first, second)
            if first not in outer or second not in inner:
                label, known = (first, outer) if first not in outer else (second, inner)
                yield bad(path, f"the table claim has no label '{label}'; {suggest(label, known)}")
            else:
                row, column = (second, first) if turned else (first, second)
                yield cell_claim(entry, index, table, row, column, rows[row], (value, path))


def cell_claim(
    entry: dict[str, Any],
    index: int,
    table: TableClaim,
    row: str,
    column: str,
    row_fields: dict[str, Any],
    typed: tuple[Any, Steps] | None,
) -> Claim | BadClaim:
    """`typed` is what `published` has for the cell, and where."""
    lines = {"row": (row, row_fields), "column": (column, entry["table"]["columns"][column])}
    merged, published = _merged(entry, *(own for _, own in lines.values())), {}
    value, path = typed or (None, ("claims", index, "table"))
    if isinstance(value, dict) and "verdict" in value:
        merged |= value
    elif isinstance(value, dict):
        merged |= {"quote": str(value["quote"])} if "quote" in value else {}
        published = {key: _published(one, (*path, key)) for key, one in value.items() if key != "quote"}
    elif value is not None:
        published = {merged.get("statistic", "value"): _published(value, path)}
    if len(published) > 1 and "quote" not in merged:
        problem = 'a cell with several numbers needs a "quote" on its row or column, such as "{value} ± {se}"'
        return BadClaim(entry["id"], index, _posts(entry), (f"{json_path(path)}: {problem}",))
    values = {axis: _bound(own.get("is", re.sub(r"(?<=\S)#\d+$", "", label))) for axis, (label, own) in lines.items()}
    cell = CellPlace(table, row, column, _contest(table, lines, merged), values)
    return _claim(merged, index, published, cell, path)


def _bound(value: Any) -> Any:
    """As SQLite takes it."""
    return value if isinstance(value, str) or (isinstance(value, int) and abs(value) < 2**63) else float(str(value))


def _contest(
    table: TableClaim, lines: dict[str, tuple[str, dict[str, Any]]], merged: dict[str, Any]
) -> tuple[object, ...] | None:
    """What the cells share among which one is the best."""
    if table.bold in ("best in row", "best in column"):
        return (lines[table.bold.rpartition(" ")[2]][0],)
    named = [label for label, own in lines.values() if own.keys() & {*_ABOUT, "formula", "query"}]
    if "query" in merged:
        is_one_line = len(table.rows) == 1 or len(table.columns) == 1
        return (*named,) if len(named) == 1 or (is_one_line and not named) else None
    # A line that names a system competes with the lines beside it, whatever else it says.
    of_systems = [axis for axis, (label, own) in lines.items() if label in named and own.keys() & {"run", "b"}]
    named = [label for axis, (label, _) in lines.items() if axis not in of_systems] if of_systems else named
    shared = (merged.get(key) for key in (*_ABOUT, "formula", "summary", "average", "reduce"))
    return (*named, *shared, as_where(merged["where"]))


def _merged(*layers: dict[str, Any]) -> dict[str, Any]:
    """A cell's fields: the claim's, the row's and the column's. A later metric or query replaces an earlier."""
    merged: dict[str, Any] = {}
    for layer in layers:
        replaced = [*_ABOUT] if layer.keys() & _ABOUT else []
        replaced += ["query"] if layer.keys() & {*_ABOUT, "formula"} else []
        joined = {key: merged.get(key, {}) | layer.get(key, {}) for key in ("where", "terms")}
        merged = {key: value for key, value in merged.items() if key not in replaced} | layer | joined
    return merged


def _with_sides(merged: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Where a row gives `run` and a column gives the other side, the run takes the side that is free."""
    sides = [side for side in ("a", "b") if side in merged]
    if "run" not in merged or not sides or ("formula" in merged and RANK not in keys):
        return merged
    if {"value", "sum", RANK}.intersection(keys):
        return {key: value for key, value in merged.items() if key not in sides}
    free = {side: merged["run"] for side in ("a", "b") if side not in sides}
    return {key: value for key, value in merged.items() if key != "run"} | free


# Warnings for options that look as if they checked something, and change nothing.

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


def _uses_of(entry: Mapping[str, Any], claim: Claim) -> dict[str, bool]:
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
