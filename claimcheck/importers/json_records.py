"""Home-made JSON and JSON Lines as tables, in each of the three ways that `formats.Nesting` has."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from claimcheck.core.units import usual_direction
from claimcheck.errors import ClaimcheckError, listing, shorten, suggest
from claimcheck.importers.delimited import UNNAMED_INDEX
from claimcheck.importers.roles import is_bookkeeping
from claimcheck.importers.source import Source, Table, columns_of, fields_of, flatten, id_column, table_of
from claimcheck.io.jsontext import json_lines

# The records at one path.
#
# A path leads to the records: `key` steps into a member, `key[]` into each item of a list, and `{name}` into each
# member of an object, whose key becomes the field `name`.

_STEP = r"\[\]|\{[^{}]+\}|[^.\[\]{}]+"
# What one query retrieved or generated has ids and scores too.
_INSIDE_A_QUERY = (
    r"(?i)\[\].*[._](?:retrieved|ranked|docs|documents|contexts|hits|passages|chunks|sources|top_?k|logprobs)(?![a-z])"
)
_NO_TRIALS = "\0"
Parent = tuple[str, dict[str, Any]]


def recognises(source: Source) -> bool:
    return source.is_json


def _refuse_run(source: Source) -> None:
    if source.is_run:
        raise ClaimcheckError(f"{source.name}: this is a run already; copy it into the runs folder")


def read(source: Source) -> Table:
    document, name = source.document, source.name
    _refuse_run(source)
    if source.record_path is None and (columns := _as_columns(document)):
        return Table(name, columns, lambda at: f"{name}: item {at}")
    path = source.record_path or _find_path(document, name)
    steps = re.findall(_STEP, path)
    if isinstance(document, list) and steps[:1] != ["[]"]:
        steps.insert(0, "[]")
    table = _table_at(source, steps)
    # pandas' orient="index" has row numbers for keys, and the ids inside.
    is_indexed = path == "{id}" and _is_row_numbers(document) and id_column(set(table.columns) - {"id"})
    if "{id}" in steps:
        table.ids = [is_indexed or "id"]
    lists = _query_lists(document) if "{" not in path and isinstance(document, dict) else {}
    if others := [one for one in lists if not path.startswith(one) and not one.startswith(path)]:
        table.notes.append(f"{name}: did not read {listing(others)}; any query that is only there is in no mean")
    if source.record_path is None and path != "[]":
        table.notes.append(f"{name}: read the records at --path '{path}'")
    return table


def _table_at(source: Source, steps: list[str]) -> Table:
    document, name = source.document, source.name
    records, places, inherited = [], [], {}
    for parents, leaf, place in _walk(document, steps, [], "", name):
        record = flatten(leaf) if isinstance(leaf, dict) else {"value" if "{metric}" in steps else "score": leaf}
        for owner, fields in reversed(parents):
            for key, value in fields.items():
                key = f"{owner}.{key}" if key in record else key
                record[key], inherited[key] = value, "it belongs to a parent of the records"
        records.append(record)
        top = re.match(r"\[(\d+)\](.*)", place)
        places.append(
            f"{name}:{source.lines[int(top[1])][0]}{top[2]}" if top and source.lines else f"{name}: {place.lstrip('.')}"
        )
    # A query with no trials stays, with no score, as the first trial.
    numbering = next(
        ({key: one[key] for key in one if is_bookkeeping(key)} for one in records if _NO_TRIALS not in one), {}
    )
    records = [numbering | one if one.pop(_NO_TRIALS, False) else one for one in records]
    return table_of(name, records, places, left_out=inherited)


def _walk(
    node: Any, steps: list[str], parents: list[Parent], place: str, file: str
) -> Iterator[tuple[list[Parent], Any, str]]:
    if not steps:
        if isinstance(node, list):
            yield from _walk(node, ["[]"], parents, place, file)
        else:
            yield parents, node, place
        return
    step, rest = steps[0], steps[1:]
    owner = next(iter(re.findall(r"\.([^.\[\]]+)(?:\[\d+\])*$", place)), "top")
    has_its_shape = isinstance(node, list if step == "[]" else dict)
    if not has_its_shape:
        expected = "a list" if step == "[]" else "an object"
        raise ClaimcheckError(f"{file}: {place.lstrip('.') or 'top level'}: expected {expected}; check --path")
    if step == "[]":
        for index, (item, position) in enumerate(_items(node, owner, parents, is_last=not rest)):
            yield from _walk(item, rest, parents + position, f"{place}[{index}]", file)
    elif step.startswith("{"):
        for key, item in node.items():
            yield from _walk(item, rest, [*parents, (owner, {step[1:-1]: key})], f"{place}.{shorten(key)}", file)
    elif step not in node:
        raise ClaimcheckError(
            f"{file}: {place.lstrip('.') or 'top level'}: no '{step}' for --path; {suggest(step, node)}"
        )
    else:
        others = flatten({key: value for key, value in node.items() if key != step})
        fields = {key: value for key, value in others.items() if not isinstance(value, list)}
        yield from _walk(node[step], rest, [*parents, (owner, fields)], f"{place}.{step}", file)


def _items(items: list[Any], owner: str, parents: list[Parent], is_last: bool) -> Iterator[tuple[Any, list[Parent]]]:
    is_of_a_query = is_last and any(id_column(fields) for _, fields in parents)
    owner = "trial" if is_of_a_query and owner in parents[-1][1].values() else owner
    for index, item in enumerate(items or ([{_NO_TRIALS: True}] if is_of_a_query else [])):
        # A list of trials often does not number them: its position is offered under the list's name.
        is_numbered = isinstance(item, dict) and is_last and any(map(is_bookkeeping, item))
        is_offered = (not is_last or (is_of_a_query and not is_numbered)) and owner != "top"
        yield item, [(owner, {owner: index + 1})] if is_offered else []


def _as_columns(document: Any) -> dict[str, list[Any]] | None:
    """`{column: [values]}`; or, as pandas writes them, `{column: {index: value}}` and `{columns, index, data}`."""
    values = list(document.values()) if isinstance(document, dict) else []
    is_split = values and all(isinstance(document.get(key), list) for key in ("columns", "data"))
    if is_split and all(isinstance(one, list) for one in document["data"]):
        index = (
            {UNNAMED_INDEX: document["index"]} if len(document.get("index", ())) == len(document["data"]) > 0 else {}
        )
        cells = map(list, zip(*document["data"], strict=True))
        return index | dict(zip(map(str, document["columns"]), cells, strict=True))
    if values and all(isinstance(one, list) and len(one) == len(values[0]) for one in values):
        return None if any(isinstance(cell, dict) for one in values for cell in one[:1]) else dict(document)
    if not values or not all(isinstance(one, dict) and one.keys() == values[0].keys() for one in values):
        return None
    if id_column(document) or (_is_row_numbers(values[0]) and any(isinstance(one["0"], str) for one in values)):
        return {name: [cells[index] for index in values[0]] for name, cells in document.items()}
    return None


def _is_row_numbers(keys: Collection[str]) -> bool:
    return bool(keys) and set(keys) == set(map(str, range(len(keys))))


def _query_lists(document: Any) -> dict[str, dict[str, Any]]:
    """The lists that may have a record for each query, with their first record."""
    return {path: first for path, first in _record_lists(document, "") if not re.search(_INSIDE_A_QUERY, path)}


def _record_lists(node: Any, path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(node, list) and node and isinstance(node[0], dict):
        yield f"{path}[]", node[0]
        yield from _record_lists(node[0], f"{path}[]")
    elif isinstance(node, dict):
        for key, member in list(node.items())[:200]:
            yield from _record_lists(member, f"{path}.{key}".lstrip("."))


def _find_path(document: Any, file: str) -> str:
    lists = _query_lists(document)
    if path := _attempts_path(lists):
        return path
    scored = [
        path for path, first in lists.items() if any(isinstance(one, int | float) for one in flatten(first).values())
    ]
    named = [path for path in scored if id_column(lists[path])]
    if "[]" in named or (isinstance(document, list) and not named and scored in ([], ["[]"])):
        return "[]"
    if len(named or scored or lists) == 1:
        return next(iter(named or scored or lists))
    if lists:
        return _systems_path(list(lists), named, len(document), file)
    if not isinstance(document, dict) or not document:
        raise ClaimcheckError(f"{file}: holds no records; it should hold a list of objects, or an object by query")
    return _map_path(document, file)


def _attempts_path(lists: dict[str, dict[str, Any]]) -> str | None:
    """EvalPlus has a list of attempts under each task's id."""
    under_ids = {
        found[1]
        if (found := re.fullmatch(r"(.*\.|)([^.]+)\[\]", path)) and first.get(id_column(first) or "") == found[2]
        else None
        for path, first in lists.items()
    }
    if len(under_ids) == 1 and (prefix := under_ids.pop()) is not None:
        return f"{prefix}{{id}}"
    return None


def _systems_path(lists: list[str], named: list[str], members: int, file: str) -> str:
    """Several lists are read together only if each member of the document has one alike: they are systems."""
    if len({path.partition(".")[2] or path[-2:] for path in named}) == 1 and len(named) == members:
        return "{system}" + (
            "[]" if named[0].count("[]") == 1 and "." not in named[0] else "." + named[0].partition(".")[2]
        )
    every = ", or '{group}[]' for all of them" if all(re.fullmatch(r"[^.]+\[\]", path) for path in lists) else ""
    raise ClaimcheckError(f"{file}: records are at several places; choose one with --path: {listing(lists)}{every}")


def _map_path(document: dict[str, Any], file: str) -> str:
    maps = {key: value for key, value in document.items() if isinstance(value, dict)}
    if not maps:
        if any(map(usual_direction, document)):
            raise ClaimcheckError(
                f"{file}: holds only totals; import the file that has a score for each query, or use --from summary"
            )
        return "{id}"
    if len(maps) < len(document):
        raise ClaimcheckError(
            f"{file}: it is not clear where the scores are; give --path, "
            f"such as '{max(maps, key=lambda key: len(maps[key]))}.{{id}}'"
        )
    inner = {key for one in maps.values() for key in one}
    deep = all(isinstance(value, dict) for one in maps.values() for value in one.values())
    by_metric = "{system}.{id}" if deep else "{metric}.{id}"
    outer_named, inner_named = (any(usual_direction(key) for key in list(keys)[:500]) for keys in (maps, inner))
    if outer_named != inner_named:
        return "{id}" if inner_named else by_metric
    outer_numbered, inner_numbered = (all(re.search(r"\d", key) for key in keys) for keys in (maps, inner))
    if outer_numbered != inner_numbered and (len(maps) >= len(inner)) == outer_numbered:
        return "{id}" if outer_numbered else by_metric
    if max(len(maps), len(inner)) >= 5 * min(len(maps), len(inner)):
        return "{id}" if len(maps) > len(inner) else by_metric
    raise ClaimcheckError(
        f"{file}: either level of keys may be the queries; give --path '{{id}}' if the outer ones are, "
        f"else --path '{by_metric}'"
    )


# JSON of any shape to tables: one for each kind of record, wherever in the document it stands.
#
# A list of objects is records, and so is an object whose members are alike; its keys become a column. Any other object
# is flattened into the record around it. A record inherits the names of its parents, and none of their numbers.

KEY = "key"
NAME_LENGTH = 80
# Past this many, records are items, and what is nested in one is its own business.
_FEW_RECORDS = 40
_MANY_MEMBERS = 30
_MOST_TRIALS = 64
_MOST_FIELDS = 2000

Record = dict[str, Any]


def read_split(source: Source) -> list[Table]:
    """Each table's condition `place` is the keys that lead to it."""
    document, file = source.document, source.name
    _refuse_run(source)
    if (columns := _as_columns(document)) and len(next(iter(columns.values()))) > 2:
        return [Table(file, columns, lambda at: f"{file}: item {at}")]
    walk = _Walk()
    walk.add("", document if isinstance(document, list) else [document], {}, among_items=False)
    return [table for (place, _), records in walk.found.items() if len(table := _table(file, place, records))]


def _table(file: str, place: str, records: list[Record]) -> Table:
    columns = columns_of(records, fields_of(records)[:_MOST_FIELDS])
    return Table(file, columns, lambda at: f"{file}: {place}[{at}]", conditions={"place": place})


class _Walk:
    def __init__(self) -> None:
        self.found: dict[tuple[str, int], list[Record]] = defaultdict(list)

    def add(self, place: str, nodes: list[Any], names: Record, among_items: bool) -> None:
        among_items = among_items or len(nodes) > _FEW_RECORDS
        for node in nodes:
            if isinstance(node, list):
                self.add(place, node, names, among_items)
            else:
                self._add_record(place, node if isinstance(node, dict) else {"value": node}, names, among_items)

    def _add_record(self, place: str, node: Record, names: Record, among_items: bool) -> None:
        record: Record = {}
        nested = list(_flattened(node, "", record, among_items))
        inherited = {(f"parent {key}" if key in record else key): value for key, value in names.items()}
        if record:
            self.found[place, sum(map(_is_key, names))].append(inherited | record)
        if not nested:
            return
        own = inherited | {key: value for key, value in record.items() if _names_its_children(key, value)}
        key_column = next(name for at in range(1, 99) if (name := f"{KEY} {at}") not in own)
        for path, children in nested:
            inner = ".".join(filter(None, [place, path]))
            if isinstance(children, list):
                self.add(inner, children, own, among_items)
                continue
            for key, child in children.items():
                many = among_items or len(children) > _FEW_RECORDS
                self.add(inner, [child], own | {key_column: key}, many)


def _is_key(name: str) -> bool:
    return name.startswith(f"{KEY} ")


def _names_its_children(key: str, value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= NAME_LENGTH
    return bool(re.search(r"(?i)(?:^|[_.])(?:id|seed|trial|run|fold|epoch|step|k)$", key))


def _flattened(node: Record, prefix: str, record: Record, among_items: bool) -> Iterator[tuple[str, Any]]:
    """Puts the node's own fields into `record`, and yields the lists and maps of records that are nested in it."""
    alike = {} if among_items else _alike_members(node)
    if alike:
        yield prefix.rstrip("."), alike
    columns: dict[int, Record] = defaultdict(dict)
    for key, value in node.items():
        name = prefix + key
        if key in alike:
            continue
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}.", record, among_items)
        elif not isinstance(value, list):
            record[name] = value
        elif not value or (among_items and (len(value) > _MOST_TRIALS or re.search(_INSIDE_A_QUERY, f"[].{name}"))):
            continue
        elif isinstance(value[0], dict):
            yield name, value
        elif _is_interval(value):
            record[f"{name}.low"], record[f"{name}.high"] = value
        elif isinstance(value[0], int | float) or (isinstance(value[0], str) and not among_items):
            columns[len(value)][key] = value
            if isinstance(value[0], str):
                record[f"{name}.count"] = len(value)
    for lists in columns.values():
        rows = [dict(zip(lists, cells, strict=True)) for cells in zip(*lists.values(), strict=True)]
        yield f"{prefix}[]", rows


def _is_interval(values: list[Any]) -> bool:
    return len(values) == 2 and all(isinstance(one, float) for one in values) and values[0] <= values[1]


def _alike_members(node: Record) -> Record:
    """The members that are records of one kind, such as one for each system or for each query."""
    maps = {key: value for key, value in node.items() if isinstance(value, dict) and value}
    if len(maps) >= 2:
        first = next(iter(maps.values())).keys()
        alike = {key: one for key, one in maps.items() if 2 * len(one.keys() & first) > len(one.keys() | first)}
        return alike if len(alike) >= max(2, len(maps) / 2) else {}
    is_by_id = len(node) >= _MANY_MEMBERS and len({re.sub(r"[^\W_]+", "", key) for key in node}) <= 3
    has_one_type = len({isinstance(value, str) for value in node.values()}) == 1
    return node if has_one_type and (is_by_id or len(node) > 10 * _MANY_MEMBERS) else {}


# JSON as it is nested: a row for each element at the top.

# An object that is keyed by ids has thousands of fields. Those past this many are only in the table's `records`.
_MOST_KEPT_FIELDS = 500


def read_kept(source: Source) -> Table:
    name, lines = source.name, source.lines
    if lines is None and source.is_lines:
        with suppress(ClaimcheckError):  # as one JSON value it may be whole, or else gives the better message
            lines = list(json_lines(source.text, name))
    if lines is None:
        records, numbers = source.document if isinstance(source.document, list) else [source.document], []
    else:
        records, numbers = [record for _, record in lines], [line for line, _ in lines]
    objects = [record if isinstance(record, dict) else {"value": record} for record in records]
    columns = columns_of(objects, fields_of(objects)[:_MOST_KEPT_FIELDS])
    return Table(
        name,
        columns,
        lambda at: f"{name}:{numbers[at]}" if numbers else f"{name}: [{at}]",
        lines=numbers,
        records=records,
    )
