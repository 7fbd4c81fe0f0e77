"""JSON of any shape to tables: one for each kind of record, wherever in the document it stands.

A list of objects is records, and so is an object whose members are alike; its keys become a column. Any other object
is flattened into the record around it. A record inherits the names of its parents, and none of their numbers.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from claimcheck.importers.json_records import _INSIDE_A_QUERY, _as_columns
from claimcheck.importers.table import Table, columns_of, fields_of

KEY = "key"
NAME_LENGTH = 80
# Past this many, records are items, and what is nested in one is its own business.
_FEW_RECORDS = 40
_MANY_MEMBERS = 30
_MOST_TRIALS = 64
_MOST_FIELDS = 2000

Record = dict[str, Any]


def tables_in(document: Any, file: str) -> list[Table]:
    """Each table's condition `place` is the keys that lead to it."""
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
