"""A user's table: named columns whose cells can be traced back to their rows."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from glaudio.errors import GLAudioError, suggestion
from glaudio.settings import DataSettings
from glaudio.sources import numerals
from glaudio.sources.delimited import read_cells

log = logging.getLogger(__name__)

TITLE_ROWS = 10
"""How far down a header with known names is looked for."""


def plain(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold()))


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, pa.ChunkedArray]
    """Without a header, the names are the numbers from 1."""
    rows: np.ndarray
    """Each row's number in the file, as a spreadsheet shows it."""
    has_header: bool
    decimal: str | None
    comment: list[str] | None = None
    titles: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, settings: DataSettings) -> Self:
        """A Parquet or text file. A text file's header is still among the rows: see `headed`."""
        if not path.is_file():
            raise GLAudioError(f"{path} does not exist, or is not a file. Check the name.")
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise GLAudioError(f"{path} is a spreadsheet's own format. Save it as CSV.")
        if path.suffix.lower() in (".parquet", ".pq"):
            columns = _parquet_columns(path)
            rows = np.arange(len(next(iter(columns.values()), ()))) + 1
            table = cls(path, columns, rows, True, settings.decimal)
        else:
            cells, rows, comment, titles = read_cells(path, settings.encoding.lower())
            filled = [i for i, column in enumerate(cells) if pc.any(pc.not_equal(column, "")).as_py()]
            columns = {str(number): cells[i] for number, i in enumerate(filled, start=1)}
            table = cls(path, columns, rows, False, settings.decimal, comment and [comment[i] for i in filled], titles)
        if not len(table):
            raise GLAudioError(f"{path} has no rows. Check that it is the right file.")
        return table

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def row(self, index: int) -> list[str]:
        return [column[index].as_py() for column in self.columns.values()]

    def headed(self, given: bool | None, is_known: Callable[[list[str]], bool], guess: Callable[[Self], bool]) -> Self:
        """The table with its header, if any, turned into names.

        The header is an early row or comment whose names are known; rows above it are a title. Failing
        that, the first row is the header if that was ``given``, or if ``guess`` says so.
        """
        table = self if self.has_header or given is False else self._under_header(bool(given), is_known, guess)
        for row, cells in self.titles.items() if not table.has_header else ():
            if len(cells) > 1:
                raise GLAudioError(
                    f"Row {row} of {self.path} has {len(cells)} cells where the others have {len(self.columns)}, "
                    "and no header follows it. Complete or remove it, or start it with # if it is a title."
                )
            log.warning(f"Passed over row {row} of {self.path} ({cells[0][:40]!r}) as a title.")
        return table

    def _under_header(self, given: bool, is_known: Callable[[list[str]], bool], guess: Callable[[Self], bool]) -> Self:
        for index in range(min(TITLE_ROWS, len(self))):
            if is_known(self.row(index)):
                return self._named(self.row(index), index + 1)
        if self.comment and is_known(self.comment):
            return self._named(self.comment, 0)
        return self._named(self.row(0), 1) if given or guess(self) else self

    def _named(self, names: list[str], start: int) -> Self:
        for name, count in Counter(names).items():
            if count > 1:
                what = f"are named {name!r}" if name else "have no name"
                raise GLAudioError(f"{count} columns of {self.path} {what}. Give each its own name.")
        columns = {name: column[start:] for name, column in zip(names, self.columns.values(), strict=True)}
        table = replace(self, columns=columns, rows=self.rows[start:], has_header=True)
        echoes = np.ones(len(table), bool)
        for name in names[:3]:
            echoes &= pc.equal(columns[name], name).to_numpy()
        for index in np.flatnonzero(echoes)[:1].tolist():
            raise GLAudioError(f"Row {table.rows[index]} of {self.path} repeats the header. Remove it.")
        return table

    def has_text_over_numbers(self, names: Sequence[str]) -> bool:
        """Whether some column starts with a word and goes on with numbers, as it would under a header."""
        for name in names:
            numeric = numerals.looks_numeric(self.columns[name][:1000])
            if len(numeric) > 1 and not numeric[0] and self.cell(name, 0) and numeric[1:].mean() > 0.9:
                return self.cell(name, 0).casefold() not in numerals.MISSING
        return False

    def without_index(self) -> Self:
        """Without the unnamed first column of row numbers that pandas and R write."""
        name = self.names[0]
        if name not in ("", "Unnamed: 0") or len(self.columns) == 1:
            return self
        return replace(self, columns=dict(list(self.columns.items())[1:]))

    def find(self, wanted: str) -> str | None:
        """The column of this name, in any letter case."""
        if wanted in self.columns:
            return wanted
        matches = [name for name in self.columns if name.casefold() == wanted.strip().casefold()]
        return matches[0] if len(matches) == 1 else None

    def require(self, wanted: str, role: str) -> str:
        name = self.find(wanted)
        if name is None:
            hint = "" if self.has_header else " It has no header, so its columns are numbered from 1."
            raise GLAudioError(f"{self.path} has no {role} column {wanted!r}.{hint} {suggestion(wanted, self.names)}")
        return name

    def first_of(self, known: Collection[str]) -> str | None:
        return next((name for name in self.columns if plain(name) in known), None)

    def text(self, name: str) -> pa.ChunkedArray:
        return self.columns[name].cast(pa.string()).fill_null("")

    def cell(self, name: str, index: int) -> str:
        return str(self.columns[name][int(index)].cast(pa.string()).as_py() or "")

    def place(self, index: int, name: str) -> str:
        return f"row {self.rows[index]}, column {name!r} of {self.path}"

    def numbers(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """The column in float64, NaN where it is empty, and a mask of the cells that are not numbers."""
        column = self.columns[name]
        if column.type != pa.string():
            return column.cast(pa.float64(), safe=False).to_numpy().copy(), np.zeros(len(self), bool)
        mark = self.decimal or numerals.evident_mark(column)
        if mark is None and len(doubtful := numerals.doubtful(column)):
            mark = self._usual_mark
            if mark is None and "," in self.cell(name, doubtful[0]):
                raise GLAudioError(
                    f"{self.cell(name, doubtful[0])!r} at {self.place(doubtful[0], name)} could be a decimal or a "
                    "number of thousands. Pass --decimal , or --decimal ."
                )
        return numerals.parse(column, mark or ".")

    @cached_property
    def _usual_mark(self) -> str | None:
        texts = (column for column in self.columns.values() if column.type == pa.string())
        marks = set(map(numerals.evident_mark, texts)) - {None}
        return marks.pop() if len(marks) == 1 else None

    def identifiers(self, name: str) -> pa.ChunkedArray:
        """A column that must be filled, and different in every row."""
        names = self.filled(name)
        codes = pc.index_in(names, names).to_numpy()
        for index in np.flatnonzero(codes != np.arange(len(self)))[:1].tolist():
            raise GLAudioError(
                f"The identifier {self.cell(name, index)!r} at {self.place(index, name)} repeats row "
                f"{self.rows[codes[index]]}. Make it unique, or name another --id-column."
            )
        return names

    def filled(self, name: str) -> pa.ChunkedArray:
        names = self.text(name)
        if (index := pc.index(names, "").as_py()) >= 0:
            raise GLAudioError(f"The identifier at {self.place(index, name)} is empty. Fill it, or remove the row.")
        return names

    def take(self, indices: np.ndarray) -> Self:
        columns = {name: column.take(indices) for name, column in self.columns.items()}
        return replace(self, columns=columns, rows=self.rows[indices])


def _parquet_columns(path: Path) -> dict[str, pa.ChunkedArray]:
    """Numbers stay numbers, a column of vectors becomes a column for each entry, and the rest is text."""
    try:
        table = pq.ParquetFile(path).read()
    except (OSError, pa.ArrowException) as error:
        raise GLAudioError(f"Cannot read {path} as Parquet: {error}") from None
    index = [name for name in (table.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    columns = {}
    for name in dict.fromkeys(index + table.column_names):
        try:
            column, label = table[name], "" if name == "__index_level_0__" else name
            if pa.types.is_nested(column.type):
                for entry in range(pc.max(pc.list_value_length(column)).as_py()):
                    columns[f"{name}{entry}"] = pc.list_element(column, entry).cast(pa.float64())
            elif pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
                columns[label] = column
            else:
                columns[label] = column.cast(pa.string()).fill_null("")
        except (pa.ArrowException, KeyError, TypeError):
            raise GLAudioError(
                f"The column {name!r} of {path} is not one column of text, numbers or equal vectors. Remove it."
            ) from None
    return columns
