"""A rectangle of text, from a delimited file or a sheet, before anything is known of its header."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.spill import MEMORY, Space
from glaudio.tables.spooling import spooled
from glaudio.tables.table import Margin, Table


class Cells(NamedTuple):
    columns: list[pa.ChunkedArray]
    rows: np.ndarray
    """Each row's number in the file."""

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], numbers: Sequence[int]) -> "Cells":
        """From rows of one length."""
        return cls([pa.chunked_array([column], pa.string()) for column in zip(*rows, strict=True)], np.array(numbers))

    @classmethod
    def joined(cls, blocks: Sequence["Cells"], width: int, space: Space = MEMORY) -> "Cells":
        chunks = [[chunk for block in blocks for chunk in block.columns[i].chunks] for i in range(width)]
        rows = space.joined([np.zeros(0, np.int64), *(block.rows for block in blocks)])
        return cls([pa.chunked_array(column, pa.string()) for column in chunks], rows)

    def moved_to(self, space: Space) -> "Cells":
        return Cells([spooled(column, space) for column in self.columns], space.kept(self.rows))

    def row(self, index: int) -> list[str]:
        return [column[int(index)].as_py() for column in self.columns]

    def take(self, indices: np.ndarray) -> "Cells":
        return Cells([column.take(indices) for column in self.columns], self.rows[indices])

    def after(self, start: int) -> "Cells":
        return Cells([column[start:] for column in self.columns], self.rows[start:])

    def without_empty_rows(self) -> "Cells":
        is_filled = np.zeros(len(self.rows), bool)
        for column in self.columns:
            is_filled |= pc.binary_length(column).to_numpy() > 0
            if is_filled.all():
                return self
        return self.take(np.flatnonzero(is_filled))


def is_title(row: Sequence[str]) -> bool:
    """Whether a row above the table is one cell that a spreadsheet has padded."""
    return len(row) > 1 and not any(row[1:])


def table_of(cells: Cells, origin: str, margin: Margin, keeps_empty: bool = False) -> Table:
    """The cells under numbers for names. Columns with nothing in them, not even a name, are dropped."""
    kept = [i for i, column in enumerate(cells.columns) if keeps_empty or any(map(_has_text, column.chunks))]
    if margin.names:
        margin = replace(margin, names=tuple(margin.names[i] for i in kept))
    columns = {str(number): cells.columns[i] for number, i in enumerate(kept, start=1)}
    return Table(origin, columns, cells.rows, has_header=False, margin=margin)


def _has_text(cells: pa.Array) -> bool:
    return bool(pc.max(pc.binary_length(cells)).as_py())
