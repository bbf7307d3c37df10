"""A user's table: named columns whose cells can be traced back to their rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.arithmetic import slices
from glaudio.errors import GLAudioError, ambiguity, suggestion
from glaudio.spill import MEMORY, Space
from glaudio.tables import numerals

UNNAMED = ("", "Unnamed: 0")
"""What pandas and R call a column of row labels."""
EVIDENCE_BYTES = 120
"""For each row, to tell what its columns are."""


def plain(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


class Title(NamedTuple):
    row: int
    cells: int
    text: str


@dataclass(frozen=True)
class Margin:
    """What stood above a table's rows."""

    titles: tuple[Title, ...] = ()
    comments: tuple[str, ...] = ()
    names: tuple[str, ...] | None = None
    """The cells of the last comment, if there is one for each column."""


@dataclass(frozen=True)
class Table:
    origin: str
    """The file, or what else it came from, as messages name it."""
    columns: dict[str, pa.ChunkedArray]
    """Text or numbers. Without a header, the names are the numbers from 1."""
    rows: np.ndarray
    """Each row's number in the file, as a spreadsheet shows it."""
    has_header: bool = True
    margin: Margin = Margin()
    decimal: str | None = None
    separator: str | None = None
    vectors: dict[str, list[str]] = field(default_factory=dict)
    """The columns that held a vector in each cell, and those that now hold the entries."""
    textual: frozenset[str] = frozenset()
    """Columns that are known not to be measurements, however they look."""
    is_indexed: bool = False
    """Whether pandas numbers its rows from 0, which may then identify them."""
    space: Space = MEMORY
    """Where its columns lie, and where what is made from them goes."""
    files: tuple[tuple[int, str], ...] = ()
    """For a folder: how many rows come before each file, and its name."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def row(self, index: int) -> list[str]:
        return [self.cell(name, index) for name in self.columns]

    def named(self, names: Sequence[str], start: int) -> Self:
        """The rows from ``start`` on, under these names."""
        require_distinct(names, self.origin)
        columns = {name: column[start:] for name, column in zip(names, self.columns.values(), strict=True)}
        return replace(self, columns=columns, rows=self.rows[start:], has_header=True)

    def without(self, *names: str) -> Self:
        return replace(self, columns={name: column for name, column in self.columns.items() if name not in names})

    def with_text(self, names: Iterable[str | None]) -> Self:
        """The same table, in which these columns are no evidence about decimal marks."""
        return replace(self, textual=self.textual | set(filter(None, names)))

    def take(self, indices: np.ndarray) -> Self:
        columns = {name: column.take(indices) for name, column in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[indices])

    def part(self, rows: slice) -> Self:
        if rows.indices(len(self)) == (0, len(self), 1):
            return self
        return replace(
            self, columns={name: column[rows] for name, column in self.columns.items()}, rows=self.rows[rows]
        )

    def parts(self) -> Iterator[Self]:
        """Some rows at a time, for work on a table that may be larger than memory."""
        return map(self.part, slices(len(self), self.space.block))

    def head(self) -> Self:
        """As many of its first rows as the budget can weigh as evidence."""
        return (
            self
            if len(self) * EVIDENCE_BYTES <= self.space.memory
            else self.part(slice(int(self.space.memory / EVIDENCE_BYTES)))
        )

    def find(self, wanted: str) -> str | None:
        """The column of this name, in any letter case."""
        return _find(wanted, self.columns)

    def found(self, *wanted: str | None) -> list[str]:
        """Those of these columns that it has."""
        return [name for each in wanted if each is not None and (name := self.find(each)) is not None]

    def has(self, wanted: str) -> bool:
        """Whether it has a column or a vector of this name."""
        return _find(wanted, self.columns) is not None or _find(wanted, self.vectors) is not None

    def require(self, wanted: str, role: str) -> str:
        name = self.find(wanted)
        if name is None:
            hint = "" if self.has_header else " It has no header, so its columns are numbered from 1."
            raise GLAudioError(f"{self.origin} has no {role} column {wanted!r}.{hint} {suggestion(wanted, self.names)}")
        return name

    def require_all(self, wanted: Iterable[str], role: str) -> list[str]:
        """Each of these columns once. A vector's name stands for all of its entries."""
        names = []
        for name in wanted:
            vector = _find(name, self.vectors)
            names += self.vectors[vector] if vector else [self.require(name, role)]
        return list(dict.fromkeys(names))

    def text(self, name: str) -> pa.ChunkedArray:
        return as_text(self.columns[name])

    def cell(self, name: str, index: int) -> str:
        return str(as_text(self.columns[name].slice(int(index), 1))[0].as_py())

    def holds(self, name: str, cell: str, start: int = 0) -> bool:
        """Whether the column has this text, from the row ``start`` on."""
        return any(pc.index(cells, cell).as_py() >= 0 for cells in self._texts(name, start))

    def is_empty(self, name: str) -> bool:
        return not any(pc.any(pc.not_equal(cells, "")).as_py() for cells in self._texts(name))

    def _texts(self, name: str, start: int = 0) -> Iterator[pa.ChunkedArray]:
        column = self.columns[name][start:]
        return (as_text(column[part]) for part in slices(len(column), min(self.space.block, 1 << 16)))

    def place(self, index: int, name: str) -> str:
        row = self.rows[index]
        before, origin = max((file for file in self.files if file[0] < row), default=(0, self.origin))
        return f"row {row - before}, column {name!r} of {origin}"

    def numbers(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The column in float64, NaN where it is empty, and a mask of the cells that are not numbers."""
        if is_numeric(self.columns[name].type):
            return self.columns[name].cast(pa.float64(), safe=False).to_numpy().copy(), np.zeros(len(self), bool)
        column = pc.utf8_trim_whitespace(self.text(name))
        mark = self.decimal or numerals.evident_mark(column)
        if mark is None and len(doubtful := numerals.doubtful(column)):
            mark, cell = self._usual_mark, self.cell(name, doubtful[0])
            if mark is None and "," in cell:
                raise ambiguity(
                    f"{cell!r} at {self.place(doubtful[0], name)}",
                    [cell.replace(",", "."), cell.replace(",", "")],
                    "--decimal , or --decimal .",
                )
        return numerals.parse(column, mark or ".")

    def with_mark_of(self, name: str) -> Self:
        """The same table, any part of which reads this column's numbers as the whole does."""
        if self.decimal or is_numeric(self.columns[name].type):
            return self
        return replace(self, decimal=self._shown_mark(name) or self._usual_mark)

    def _shown_mark(self, name: str) -> str | None:
        marks = (numerals.evident_mark(pc.utf8_trim_whitespace(cells)) for cells in self._texts(name))
        return next(filter(None, marks), None)

    @cached_property
    def _usual_mark(self) -> str | None:
        """The decimal mark of the columns that hold nothing but numbers, if they agree."""
        names = (name for name, column in self.columns.items() if self._may_be_evidence(name, column))
        measured = (name for name in names if all(map(numerals.are_measurements, self._texts(name))))
        marks = set(map(self._shown_mark, measured)) - {None}
        return marks.pop() if len(marks) == 1 else None

    def _may_be_evidence(self, name: str, column: pa.ChunkedArray) -> bool:
        return name not in self.textual and not is_numeric(column.type)

    def filled(self, name: str) -> pa.ChunkedArray:
        """A column of identifiers, which may repeat but not be empty."""
        names = self.text(name)
        if (index := pc.index(names, "").as_py()) >= 0:
            raise self.empty_identifier(index, name)
        return names

    def identifiers(self, name: str) -> pa.ChunkedArray:
        """A column that must be filled, and different in every row."""
        names = self.filled(name)
        firsts = pc.index_in(names, names).to_numpy()
        repeats = firsts != np.arange(len(self))
        if repeats.any():
            index = int(repeats.argmax())
            raise GLAudioError(
                f"The identifier {self.cell(name, index)!r} at {self.place(index, name)} repeats row "
                f"{self.rows[firsts[index]]}. Make it unique, or name another --id-column."
            )
        return names

    def empty_identifier(self, index: int, name: str) -> GLAudioError:
        return GLAudioError(f"The identifier at {self.place(index, name)} is empty. Fill it, or remove the row.")


def is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def as_text(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Cells as text, with nothing where one is missing. A whole number has neither a point nor an exponent."""
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
        is_whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        whole = pc.if_else(is_whole, values, 0).cast(pa.int64(), safe=False).cast(pa.string())
        values = pc.if_else(is_whole, whole, values.cast(pa.string()))
    values = values.cast(pa.string())
    return values.fill_null("") if values.null_count else values


def require_distinct(names: Sequence[str], origin: str) -> None:
    name, count = Counter(names).most_common(1)[0] if names else ("", 0)
    if count > 1:
        what = f"are named {name!r}" if name else "have no name"
        raise GLAudioError(f"{count} columns of {origin} {what}. Give each its own name.")


def _find(wanted: str, names: Collection[str]) -> str | None:
    if wanted in names:
        return wanted
    matches = [name for name in names if name.casefold() == wanted.strip().casefold()]
    return matches[0] if len(matches) == 1 else None
