"""Columns with a vector in each cell, such as ``0.1, 0.9`` or ``[0.1 0.9]``."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError
from glaudio.tables import numerals
from glaudio.tables.table import Table, is_numeric, require_distinct

_ENTRY = r"(?:[+-]?[\d.,]*\d[\d.]*(?:[eE][+-]?\d+)?|nan|\.\.\.)"
BRACKETS = r"^(?:array\(|tensor\()?[\[({]\s*|\s*[\])}]\)?$"
LIST = rf"^(?:(?:array\(|tensor\()?[\[({{]\s*)?{_ENTRY}(?:[\s,;|]+{_ENTRY})*(?:\s*[\])}}]\)?)?$"


def with_vector(table: Table, name: str, values: np.ndarray) -> Table:
    """The table with a column for each entry in place of ``name``."""
    entries = {f"{name}{i}": pa.chunked_array([entry]) for i, entry in enumerate(np.ascontiguousarray(values.T))}
    pairs = [pair for own in table.columns.items() for pair in (entries.items() if own[0] == name else [own])]
    require_distinct([own for own, _ in pairs], table.origin)
    return replace(table, columns=dict(pairs), vectors=table.vectors | {name: list(entries)})


def with_written_vectors(table: Table, names: Iterable[str]) -> Table:
    """The table, with those of these columns taken apart whose text is vectors."""
    for name in names:
        if not is_numeric(table.columns[name].type) and (values := _parsed(table, name)) is not None:
            table = with_vector(table, name, values)
    return table


def _parsed(table: Table, name: str) -> np.ndarray | None:
    column = table.text(name)
    (filled,) = np.nonzero(pc.binary_length(column).to_numpy())
    if not len(filled) or not re.search(r"[\s,;|\[]", table.cell(name, filled[0])):
        return None
    cells = column.take(filled)
    if not numerals.matches(cells, LIST).all() or numerals.looks_numeric(cells).any():
        return None
    bare = pc.replace_substring_regex(cells, BRACKETS, "")
    lists = pc.split_pattern_regex(bare, _between_entries(bare[0].as_py()))
    lengths, entries = pc.list_value_length(lists).to_numpy(), pc.list_flatten(lists)
    values, other = numerals.parse(entries, table.decimal or numerals.evident_mark(entries) or ".")
    is_odd = lengths != lengths[0]
    if is_odd.any() and not numerals.matches(cells, r"[.\[]").any():
        return None  # Lists of whole numbers, of any length, are codes.
    is_odd[np.repeat(np.arange(len(lengths)), lengths)[other]] = True
    if is_odd.any():
        index = filled[is_odd.argmax()]
        raise GLAudioError(
            f"{table.cell(name, index)[:40]!r} at {table.place(index, name)} is not a vector of {lengths[0]} numbers. "
            f"Write each one in full and at one length, or pass --categorical {name!r} or --ignore {name!r}."
        )
    vectors = np.full((len(table), lengths[0]), np.nan)
    vectors[filled] = values.reshape(len(filled), -1)
    return vectors


def _between_entries(cell: str) -> str:
    """The pattern. A comma separates only where nothing else does, since it may be a decimal mark."""
    if re.search("[;|]", cell):
        return r"\s*[;|]\s*"
    if re.search(r",\s", cell):
        return r"\s*,\s+"
    return r"\s+" if re.search(r"\s", cell) else ","
