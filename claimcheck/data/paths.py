"""The shape of nested JSON in a few lines: what repeats is said once."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from claimcheck.errors import count, listing, shorten

_MOST_NODES, _MOST_MEMBERS = 2000, 40


def paths_in(nodes: Sequence[Any], path: str = "$", has_columns: bool = False) -> Iterator[tuple[str, str]]:
    """Each path with what it holds, for values that all stand at `path`. Plain members may be columns already."""
    nodes = nodes[:: -(-len(nodes) // _MOST_NODES) or 1]
    plain = [node for node in nodes if not isinstance(node, dict | list) and node is not None]
    if plain and not has_columns:
        yield path, listing(map(_example, dict.fromkeys(plain)), 3)
    if arrays := [node for node in nodes if isinstance(node, list)]:
        least, most = min(map(len, arrays)), max(map(len, arrays))
        size = (f"{least:,} to " if least < most else "") + count(most, "element")
        inner = list(paths_in([item for array in arrays for item in array], f"{path}[]"))
        own = inner.pop(0)[1] if inner and inner[0][0] == f"{path}[]" else None
        yield f"{path}[]", f"{size}: {own}" if own else size
        yield from inner
    if objects := [node for node in nodes if isinstance(node, dict)]:
        yield from _members(objects, path, has_columns)


def _members(objects: Sequence[dict[str, Any]], path: str, has_columns: bool) -> Iterator[tuple[str, str]]:
    members: dict[str, list[Any]] = defaultdict(list)
    for key, value in (member for node in objects for member in node.items() if member[1] is not None):
        members[key].append(value)
    plain = {key: own[0] for key, own in members.items() if all(map(_is_plain, own))}
    nested = {key: own for key, own in members.items() if key not in plain}
    if plain and not has_columns:
        yield path, _listed(plain)
    if alike := _alike({key: _outline(own[0]) for key, own in nested.items()}):
        yield f"{path}.*", f"{count(len(alike), 'key')}: {listing(alike, 12)}"
        yield from paths_in([value for key in alike for value in nested.pop(key)], f"{path}.*")
    for key, own in nested.items():
        yield from paths_in(own, f"{path}.{key if re.fullmatch(r'[A-Za-z0-9_@-]+', key) else _example(key, 200)}")


def _is_plain(value: Any) -> bool:
    """A pair of numbers, such as an interval, is shown as it is."""
    is_pair = isinstance(value, list) and len(value) == 2 and all(isinstance(one, int | float) for one in value)
    return is_pair or not isinstance(value, dict | list)


def _outline(node: Any, depth: int = 2) -> set[tuple[str, ...]]:
    """The keys of a value, and the keys under those. Ids that differ only by their digits are one key."""
    if isinstance(node, list):
        return {("[]", *rest) for rest in _outline(node[0], depth)} if node else set()
    if not isinstance(node, dict) or not depth:
        return {()}
    return {(_stem(key), *rest) for key, one in islice(node.items(), 50) for rest in _outline(one, depth - 1)}


def _alike(outlines: Mapping[str, set[tuple[str, ...]]]) -> list[str]:
    """The most members that share over half of their outline with one of the first few."""
    groups = (
        [key for key, own in outlines.items() if 2 * len(own & model) > len(own | model)]
        for model in islice(outlines.values(), 20)
    )
    largest = max(groups, key=len, default=[])
    return largest if len(largest) >= min(3, max(2, len(outlines))) else []


def _stem(key: str) -> str:
    return re.sub(r"\d+", "0", key)


def _listed(members: Mapping[str, Any]) -> str:
    """Of many, one for all that differ only by their digits, such as ndcg_at_1 and ndcg_at_10."""
    shown = (
        list(members)
        if len(members) <= _MOST_MEMBERS
        else list({_stem(key): key for key in reversed(list(members))}.values())[::-1]
    )
    shown = shown[:_MOST_MEMBERS]
    more = f", and {len(members) - len(shown):,} more such" if len(shown) < len(members) else ""
    return ", ".join(f"{shorten(key)}={_example(members[key])}" for key in shown) + more


def _example(value: Any, width: int = 30) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_example, value))}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    return json.dumps(shorten(value, width) if isinstance(value, str) else value, ensure_ascii=False)
