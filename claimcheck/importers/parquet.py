"""Parquet, through pyarrow."""

from collections.abc import Mapping
from typing import Any

from claimcheck import limits
from claimcheck.errors import ClaimcheckError
from claimcheck.importers.delimited import UNNAMED_INDEX
from claimcheck.importers.source import Source, Table, flatten
from claimcheck.io.files import unreadable


def recognises(source: Source) -> bool:
    return source.is_parquet


def read_kept(source: Source) -> Table:
    """The columns as the file has them, with a dict for each nested value."""
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise ClaimcheckError(
            f"{source.name}: a Parquet file needs claimcheck's extra 'parquet'; to get it, run: pip install pyarrow"
        ) from None
    try:
        file = ParquetFile(pyarrow.BufferReader(source.data))
        # A column of one value packs to nothing, so the file's size says little.
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = sum(max(group.total_byte_size, 8 * group.num_rows * group.num_columns) for group in groups)
        if size > limits.UNPACKED_BYTES:
            raise limits.too_large(f"{source.name}, unpacked", limits.UNPACKED_BYTES)
        table = file.read(use_threads=False)
        names = [UNNAMED_INDEX if name == "__index_level_0__" else name for name in table.column_names]
        if len(set(names)) < len(names):
            raise ClaimcheckError(f"{source.name}: a column appears twice; rename or remove one")
        columns = dict(zip(names, (column.to_pylist() for column in table.columns), strict=True))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise unreadable(source.name, error) from None
    return Table(source.name, columns, lambda at: f"{source.name}: row {at + 1}")


def read(source: Source) -> Table:
    table = read_kept(source)
    table.columns = flatten({name: _by_field(cells) for name, cells in table.columns.items()})
    return table


def _by_field(cells: list[Any]) -> list[Any] | dict[str, Any]:
    """A column of records as a record of columns."""
    first = next((cell for cell in cells if cell is not None), None)
    if not isinstance(first, Mapping):
        return cells
    return {name: _by_field([cell and cell[name] for cell in cells]) for name in first}
