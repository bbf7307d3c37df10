"""Tables whose columns come with names and types: Parquet and Arrow files, DataFrames, and Python's values.

Numbers stay numbers, a column of equal vectors becomes a column for each entry, and the rest is text.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError
from glaudio.outputs import FULL_DISK
from glaudio.spill import MEMORY, Space
from glaudio.tables.spooling import joined, spooled
from glaudio.tables.table import Table, as_text, is_numeric, require_distinct
from glaudio.tables.text import nul_character
from glaudio.tables.vectors import with_vector


def from_file(path: Path, origin: str, is_parquet: bool, space: Space = MEMORY) -> Table:
    tables, done = [], 0
    try:
        for stored, total in _batches(path, is_parquet, space):
            table = _from_batch(stored, origin, done, total)
            columns = {name: spooled(column, space) for name, column in table.columns.items()}
            tables.append(replace(table, columns=columns, rows=space.kept(table.rows)))
            done += len(stored)
    except GLAudioError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        if getattr(error, "errno", None) in FULL_DISK:
            raise
        raise GLAudioError(f"Cannot read {origin} as {'Parquet' if is_parquet else 'Arrow'}: {error}") from None
    return joined(tables, space)


def _batches(path: Path, is_parquet: bool, space: Space) -> Iterator[tuple[pa.Table, int]]:
    """Some rows at a time if there is a budget, each with the count of all."""
    from pyarrow import feather, parquet

    if not is_parquet:
        stored = feather.read_table(path)
        yield stored, len(stored)
        return
    with parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
        total = file.metadata.num_rows
        if space is MEMORY or not total:
            yield file.read(), total
            return
        values = sum(file.metadata.row_group(0).column(i).num_values for i in range(file.metadata.num_columns))
        for batch in file.iter_batches(max(1, 2 * space.block * file.metadata.row_group(0).num_rows // max(values, 1))):
            yield pa.Table.from_batches([batch]).replace_schema_metadata(file.schema_arrow.metadata), total


def _from_batch(stored: pa.Table, origin: str, done: int, total: int) -> Table:
    """``done`` of the file's ``total`` rows come before these."""
    indexes = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    require_distinct(stored.column_names, origin)
    columns, is_indexed = [], False
    for index in indexes:
        if isinstance(index, str) and index in stored.column_names:
            columns.append(("" if index == "__index_level_0__" else index, stored[index]))
        elif isinstance(index, dict):  # pandas stores only the bounds of a range.
            numbers = range(index["start"], index["stop"], index["step"])
            is_indexed = index["name"] is None and numbers == range(total)
            if not is_indexed and len(numbers) == total and index["name"] not in stored.column_names:
                columns.append((index["name"] or "", pa.array(numbers[done : done + len(stored)])))
    columns += [(name, stored[name]) for name in stored.column_names if name not in indexes]
    return replace(from_columns(columns, origin, done + 1), is_indexed=is_indexed)


def from_frame(frame: Any, origin: str) -> Table:
    """A pandas DataFrame, with its index as the first columns unless that only counts the rows."""
    index = frame.index
    is_indexed = index.names == [None] and index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
    levels = [] if is_indexed else [(name, index.get_level_values(i)) for i, name in enumerate(index.names)]
    columns = [
        ("" if name is None and i == 0 else f"level_{i}" if name is None else str(name), arrow_column(values))
        for i, (name, values) in enumerate(levels)
        if name is None or name not in frame.columns
    ]
    columns += [(str(name), arrow_column(values)) for name, values in frame.items()]
    spelled = [(name, pc.if_else(c, "True", "False") if c.type == pa.bool_() else c) for name, c in columns]
    return replace(from_columns(spelled, origin), is_indexed=bool(is_indexed))


def from_records(records: Sequence[dict[Any, Any]], origin: str, **first: Sequence[Any]) -> Table:
    """A row for each dictionary, after the ``first`` columns."""
    keys = dict.fromkeys(key for record in records for key in record)
    columns = [(name, arrow_column(values)) for name, values in first.items()]
    for key in keys:
        name = f"{key} (attribute)" if str(key) in first else str(key)
        columns.append((name, arrow_column([record.get(key) for record in records])))
    return from_columns(columns, origin)


def arrow_column(values: Any) -> pa.Array | pa.ChunkedArray:
    """Any sequence as Arrow's. Values of mixed or foreign types become the text that a CSV file would have."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        plain = [_plain(value) for value in values]
    try:
        return pa.array(plain, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return pa.array([None if value is None else str(value) for value in plain], pa.string())


def _plain(value: Any) -> Any:
    """Python's own form of a NumPy value or a tensor, and ``None`` for what pandas calls missing."""
    import pandas as pd

    if hasattr(value, "tolist"):
        value = value.tolist()
        return np.ravel(value).tolist() if isinstance(value, list) else value
    return None if value is pd.NA or value is pd.NaT or (isinstance(value, Real) and value != value) else value


def from_columns(columns: Iterable[tuple[str, pa.Array | pa.ChunkedArray]], origin: str, first_row: int = 1) -> Table:
    named = [
        (name, column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column]))
        for name, column in columns
    ]
    require_distinct([name for name, _ in named], origin)
    table = Table(origin, dict(named), np.arange(len(named[0][1]) if named else 0) + first_row)
    vectors = {name: values for name, column in named if (values := _as_vectors(column)) is not None}
    table = replace(
        table, columns={name: c if name in vectors else _simple(c, name, origin, first_row) for name, c in named}
    )
    for name, values in vectors.items():
        table = with_vector(table, name, values)
    return table


def _as_vectors(column: pa.ChunkedArray) -> np.ndarray | None:
    """``(rows, entries)``, if every cell is a list of as many numbers."""
    is_list = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
    if not (is_list or pa.types.is_fixed_size_list(column.type)) or column.null_count or not len(column):
        return None
    entries, lengths = pc.list_flatten(column), pc.list_value_length(column).to_numpy()
    if not (is_numeric(entries.type) or entries.type == pa.bool_()) or (lengths != lengths[0]).any() or not lengths[0]:
        return None
    return entries.cast(pa.float64(), safe=False).to_numpy().reshape(len(column), -1)


def _simple(column: pa.ChunkedArray, name: str, origin: str, first_row: int) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if is_numeric(column.type):
        return column.cast(pa.float32()) if column.type == pa.float16() else column
    try:
        text = as_text(column)
    except pa.ArrowException:
        text = pa.chunked_array([["" if value is None else str(value) for value in column.to_pylist()]], pa.string())
    if (index := pc.index(pc.match_substring(text, "\0"), True).as_py()) >= 0 or "\0" in name:
        raise nul_character(index + first_row, origin)
    return text
