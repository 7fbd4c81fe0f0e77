"""What the library's functions share: one name in place of a list, and results with a short `repr` and rows."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from types import MappingProxyType
from typing import Any

from attrs import fields, has

from claimcheck.errors import shorten

Record = dict[str, Any]
_REPR_WIDTH = 200


def read_only(members: Mapping[str, Any]) -> Mapping[str, Any]:
    return MappingProxyType(dict(members))


def public_fields(result: Any) -> dict[str, Any]:
    return {one.name: getattr(result, one.name) for one in fields(type(result)) if not one.name.startswith("_")}


def as_record(item: Any, **leading: Any) -> Record:
    """The fields of a result's part that fit a table's cell, after those that say whose it is."""
    own = public_fields(item).items()
    return leading | {name: value for name, value in own if value is None or isinstance(value, str | int | float)}


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, str):
        return repr(shorten(value, 30))
    if isinstance(value, Sized):
        return f"[{len(value):,}]"
    return f"{type(value).__name__}(…)" if has(type(value)) else repr(value)


class Result:
    """A base for `@frozen(repr=False)` classes. One that has rows overrides `records`."""

    __slots__ = ()

    def records(self) -> list[Record]:
        """The rows as flat dicts with the same keys, for `pandas.DataFrame` or `polars.DataFrame`."""
        return [as_record(self)]

    def _gist(self) -> Iterable[str]:
        """What `repr` shows: by default each field that is set, and of a collection only its size."""
        return (
            f"{name}={_brief(value)}"
            for name, value in public_fields(self).items()
            if value is not None and not (isinstance(value, Sized) and not len(value))
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({shorten(', '.join(self._gist()), _REPR_WIDTH)})"


def as_list(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)
