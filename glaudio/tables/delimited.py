"""Delimited text, as people save it. Arrow parses it, a block of lines at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from glaudio.errors import GLAudioError
from glaudio.spill import MEMORY, Space
from glaudio.tables.cells import Cells, is_title, table_of
from glaudio.tables.separator import COMMENT, QUOTED, SPACES, Layout, layout
from glaudio.tables.table import Margin, Table, Title
from glaudio.tables.text import next_block, nul_character, reading

LONGEST_CELL = 1 << 24
END = "\0"
"""Marks a row that is put after each block. If Arrow does not report that row, the block ended inside quotes."""


class Ragged(NamedTuple):
    """A row with another number of cells than the table has."""

    row: int
    cells: int
    text: str


def read_delimited(path: Path, origin: str, encoding: str, separator: str | None, space: Space = MEMORY) -> Table:
    with reading(path, origin, encoding) as stream:
        text = next_block(stream)
        if "\0" in text[:16]:  # As in UTF-16.
            raise UnicodeError
        reader = Reader(
            origin, layout(text[: 1 << 20] if text.count("\n", 0, 1 << 20) > 400 else text, origin, separator)
        )
        blocks = [reader.body(*parsed).moved_to(space) for parsed in reader.blocks(text, stream)]
    return replace(reader.table(Cells.joined(blocks, reader.width, space)), space=space)


class Reader:
    def __init__(self, origin: str, layout: Layout) -> None:
        self.origin, (self.separator, self.width) = origin, layout
        self.titles: list[Title] = []
        self.comments: list[str] = []
        self.has_begun = False
        """Whether the table's first row has been met. What is odd before it is a title, and after it a mistake."""

    def blocks(self, text: str, stream: TextIO) -> Iterator[tuple[Cells, list[Ragged]]]:
        first_row = 1
        while text:
            if "\0" in text:
                raise nul_character(first_row + len(re.findall(r"\r\n?|\n", text[: text.index("\0")])), self.origin)
            ending = "" if text.endswith(("\n", "\r")) else "\n"
            cells, ragged = self._parse(self._tidied(text) + ending + END + self.separator * self.width, first_row)
            last_row = first_row + len(cells.rows) + len(ragged) - 1
            more = next_block(stream)
            if ragged and ragged[-1].text.startswith(END):
                self._require_closed_quotes(text, first_row, last_row - first_row)
                yield cells, ragged[:-1]
                text, first_row = more, last_row
            elif more and len(text) < LONGEST_CELL:
                text += more
            else:
                raise self._open_quote(f"Row {last_row}")

    def _tidied(self, text: str) -> str:
        """Without the spaces that Arrow would take for cells, or that would hide an opening quote from it."""
        if self.separator != SPACES:
            padded_quote = rf'(?<![^{re.escape(self.separator)}\r\n]) *("[^"]*+(?:""[^"]*+)*+")'
            return re.sub(padded_quote, r"\1", text) if ' "' in text else text
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if '"' in text:
            text = re.sub(r'((?<!\S)"[^"\n]*(?:""[^"\n]*)*")|[ \t]+', lambda found: found[1] or " ", text)
        else:
            text = text.replace("\t", " ")
            while "  " in text:
                text = text.replace("  ", " ")
        return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")

    def _parse(self, text: str, first_row: int) -> tuple[Cells, list[Ragged]]:
        ragged, names, data = [], [str(number) for number in range(self.width)], text.encode()

        def set_aside(row: csv.InvalidRow) -> str:
            ragged.append(Ragged(first_row + row.number - 1, row.actual_columns, row.text))
            return "skip"

        parsed = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),  # Threads lose count.
            csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        columns = parsed.columns
        if not text.isascii() or any(character in text for character in ' \t"' if character != self.separator):
            columns = [pc.utf8_trim_whitespace(column) for column in columns]
        rows = np.delete(np.arange(len(parsed) + len(ragged)), [row.row - first_row for row in ragged]) + first_row
        return Cells(columns, rows), ragged

    def _require_closed_quotes(self, text: str, first_row: int, rows: int) -> None:
        """A stray quote is closed by the next one, wherever that is, and the rows between would vanish into a cell."""
        if '"' not in text or text.count("\n") <= rows:
            return
        for cell in QUOTED.finditer(text):
            if "\n" in cell[0] and text[cell.end() : cell.end() + 1] not in f"{self.separator} \r\n":
                raise self._open_quote(f"Line {first_row + text.count(chr(10), 0, cell.start())}")

    def _open_quote(self, place: str) -> GLAudioError:
        return GLAudioError(f"{place} of {self.origin} opens a quote that is not closed. Close it, or remove it.")

    def body(self, cells: Cells, ragged: list[Ragged]) -> Cells:
        """A block's rows of the table. Its titles and comments are noted, and its other ragged rows refused."""
        cells, ragged = self._with_trimmed_rows(
            cells, [row for row in ragged if row.text.strip(f' \t"{self.separator}')]
        )
        cells = cells.without_empty_rows()
        if not self.has_begun:
            cells, ragged = self._after_margin(cells, ragged)
        for row in ragged:
            if not row.text.lstrip().startswith(COMMENT):
                raise GLAudioError(
                    f"Row {row.row} of {self.origin} has {row.cells} cells where the others have {self.width}: "
                    f"{row.text[:60]!r}. Complete or remove it, and quote any cell that holds the separator."
                )
        if self.separator not in ("\t", SPACES):  # Among commas, a row of the table's width is data.
            return cells
        marked = pc.or_(*(pc.starts_with(cells.columns[0], mark) for mark in COMMENT)).to_numpy()
        comments = [index for index in np.flatnonzero(marked).tolist() if self._is_comment(cells.row(index)[0])]
        return cells.take(np.delete(np.arange(len(marked)), comments)) if comments else cells

    def _with_trimmed_rows(self, cells: Cells, ragged: list[Ragged]) -> tuple[Cells, list[Ragged]]:
        """Rows that only have spare separators at their end belong to the table."""
        trimmed, rest = {}, []
        for row in ragged:
            kept, *spare = row.text.rsplit(self.separator, max(row.cells - self.width, 0))
            if spare and not "".join(spare).strip(' \t"') and not row.text.startswith(COMMENT):
                trimmed[row.row] = kept
            else:
                rest.append(row)
        if not trimmed:
            return cells, rest
        more, still_ragged = self._parse("\n".join(trimmed.values()) + "\n", 0)
        if still_ragged or len(more.rows) != len(trimmed):
            return cells, ragged
        both = Cells.joined([cells, Cells(more.columns, np.array(list(trimmed)))], self.width)
        return both.take(np.argsort(both.rows)), rest

    def _after_margin(self, cells: Cells, ragged: list[Ragged]) -> tuple[Cells, list[Ragged]]:
        above, start = [], 0
        while start < len(cells.rows) and (self._is_comment((row := cells.row(start))[0]) or is_title(row)):
            text = self.separator.join(row) if self._is_comment(row[0]) else row[0]
            above.append(Ragged(cells.rows[start], 1, text))
            start += 1
        self.has_begun = start < len(cells.rows)
        above += [row for row in ragged if not self.has_begun or row.row < cells.rows[start]]
        for odd in sorted(above):
            if odd.text.lstrip().startswith(COMMENT):
                self.comments.append(odd.text.strip(" "))
            else:
                self.titles.append(Title(*odd))
        return cells.after(start), [row for row in ragged if self.has_begun and row.row > cells.rows[start]]

    def _is_comment(self, first_cell: str) -> bool:
        """For a row of the table's width. ``#tag`` is data, and so is ``#`` as a column's name."""
        is_spaced = first_cell.startswith(COMMENT) and first_cell.lstrip("#%")[:1] in ("", " ")
        return is_spaced and (first_cell != "#" or self.separator == SPACES)

    def _cells_of(self, text: str) -> list[str] | None:
        """The cells of one line, if it has the table's width."""
        cells, _ = self._parse(text + "\n", 0)
        return cells.row(0) if len(cells.rows) == 1 else None

    def table(self, cells: Cells) -> Table:
        if header := self._header_over_row_names(cells):
            self.titles.pop()
            return replace(table_of(cells, self.origin, Margin(), keeps_empty=True), separator=self.separator).named(
                header, 0
            )
        names = self._cells_of(self.comments[-1].lstrip("#% \t")) if self.comments else None
        margin = Margin(tuple(self.titles), tuple(self.comments), tuple(names) if names else None)
        return replace(table_of(cells, self.origin, margin), separator=self.separator)

    def _header_over_row_names(self, cells: Cells) -> list[str] | None:
        """R's ``write.table`` quotes its names, and gives none to the first column, whose values all differ."""
        if not self.titles or not len(cells.rows):
            return None
        row, count, text = self.titles[-1]
        is_quoted = not QUOTED.sub("", text).strip(self.separator)
        if not is_quoted or count != self.width - 1 or row + 1 != cells.rows[0] or count < 2:
            return None
        is_distinct = pc.count_distinct(cells.columns[0]).as_py() == len(cells.rows)
        return self._cells_of('""' + self.separator + text) if is_distinct else None
