"""Tables that are read some rows at a time: one that is larger than memory, or the files of a folder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from glaudio.errors import GLAudioError, listing
from glaudio.spill import MEMORY, Space
from glaudio.tables.table import Table, as_text, is_numeric


def spooled(column: pa.ChunkedArray, space: Space) -> pa.ChunkedArray:
    """A column of numbers or of text, with its buffers in ``space``."""

    def moved(chunk: pa.Array) -> pa.Array:
        kept = [
            None if own is None else pa.py_buffer(space.kept(np.frombuffer(own, np.uint8))) for own in chunk.buffers()
        ]
        return pa.Array.from_buffers(chunk.type, len(chunk), kept, chunk.null_count, chunk.offset)

    return column if space is MEMORY else pa.chunked_array(list(map(moved, column.chunks)), column.type)


def joined(tables: Sequence[Table], space: Space) -> Table:
    """The tables, one under the other. Their rows must have been numbered through."""
    first = tables[0]
    for other in tables:
        if set(other.names) != set(first.names):
            raise GLAudioError(
                f"Some rows of {other.origin} have the columns {listing(other.names)}, and the first of "
                f"{first.origin} have {listing(first.names)}. Give all the same ones."
            )
    columns = {name: _stacked([table.columns[name] for table in tables], space) for name in first.names}
    return replace(first, columns=columns, rows=space.joined([table.rows for table in tables]), space=space)


def _stacked(parts: list[pa.ChunkedArray], space: Space) -> pa.ChunkedArray:
    """Parts that differ in type become numbers of the wider kind, or else text."""
    kinds = {part.type for part in parts}
    if len(kinds) > 1 and all(map(is_numeric, kinds)):
        kind = pa.int64() if all(map(pa.types.is_integer, kinds)) else pa.float64()
        try:
            parts = [spooled(part.cast(kind), space) for part in parts]
        except pa.ArrowInvalid:  # Whole numbers that would be rounded.
            parts = [spooled(as_text(part), space) for part in parts]
    elif len(kinds) > 1:
        parts = [spooled(as_text(part), space) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)
