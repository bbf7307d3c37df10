"""Which row of a table, if any, names its columns. What counts as evidence depends on the table's role."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, ambiguity, listing
from glaudio.tables import numerals
from glaudio.tables.table import Table, as_text

log = logging.getLogger(__name__)

TITLE_ROWS = 10
"""How far down a header with known names is looked for."""


class Evidence(ABC):
    item: ClassVar[str]
    """What a row of data is: an edge, a node or a molecule."""

    def __init__(self, table: Table) -> None:
        self.table = table

    @abstractmethod
    def knows(self, names: list[str]) -> bool:
        """Whether these are names that such a table would have."""

    @abstractmethod
    def is_data(self, index: int) -> bool:
        """Whether the row holds something that only data would."""

    @abstractmethod
    def first_is_header(self) -> bool | None:
        """For a first row of unknown names. ``None`` if it could be either."""

    def doubt(self, index: int) -> GLAudioError:
        table, flag = self.table, f"{self.item.split()[-1]}-header"
        row = f"Row {table.rows[index]} of {table.origin} ({listing(table.row(index), 3)[:80]})"
        return ambiguity(row, ["a header", self.item], f"--{flag} or --no-{flag}")


def headed(evidence: Evidence, given: bool | None) -> Table:
    """The table with its header, if it has one, turned into names. ``given`` is the user's word on that."""
    table = evidence.table
    if table.has_header:
        return table
    found = None if given is False else _header(evidence, bool(given))
    if found is None:
        _pass_over_titles(table)
        return table
    table = table.named(*found)
    _require_one_header(table)
    return table


def _header(evidence: Evidence, is_given: bool) -> tuple[Sequence[str], int] | None:
    """The names, and the first row under them."""
    table = evidence.table
    if evidence.knows(table.row(0)):
        if not is_given and evidence.is_data(0) and not has_text_over_numbers(table, table.names):
            raise evidence.doubt(0)
        return table.row(0), 1
    for index in range(1, min(TITLE_ROWS, len(table))):
        if evidence.knows(table.row(index)) and not evidence.is_data(index):
            if any(map(evidence.is_data, range(index))):
                raise GLAudioError(
                    f"Row {table.rows[index]} of {table.origin} looks like a header, but has data above it. Move it "
                    f"to the top or, if it is {evidence.item}, pass --no-{evidence.item.split()[-1]}-header."
                )
            if not is_given and not all(_could_be_title(table, above, index) for above in range(index)):
                raise evidence.doubt(index)
            log.info(f"Passed over what is above row {table.rows[index]} of {table.origin} as a title.")
            return table.row(index), index + 1
    if table.margin.names and evidence.knows(list(table.margin.names)):
        return table.margin.names, 0
    is_header = is_given or evidence.first_is_header()
    if is_header is None:
        raise evidence.doubt(0)
    return (table.row(0), 1) if is_header else None


def _could_be_title(table: Table, index: int, header: int) -> bool:
    """Whether a row is prose, has gaps, stands apart, or has a word where the table has numbers."""
    cells = table.row(index)
    if any(" " in cell or not cell for cell in cells) or table.rows[header] - table.rows[index] > header - index:
        return True
    below = table.row(min(header + 1, len(table) - 1))
    return any(numerals.is_number(own) and not numerals.is_number(cell) for cell, own in zip(cells, below, strict=True))


def has_text_over_numbers(table: Table, names: Sequence[str]) -> bool:
    """Whether some column starts with a word and goes on with numbers, as it would under a header."""
    for name in names:
        first, rest = table.cell(name, 0), as_text(table.columns[name][1:1000])
        if first.casefold() in numerals.MISSING or numerals.is_number(first) or numerals.is_qualified(first):
            continue
        filled = rest.filter(pc.not_equal(rest, ""))
        if len(filled) and numerals.looks_numeric(filled).mean() > 0.9:
            return True
    return False


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2 and so on: the names that pandas gives to columns that have none."""
    return list(cells) == [str(number) for number in range(len(cells))]


def _pass_over_titles(table: Table) -> None:
    for row, cells, text in table.margin.titles:
        if text.lower().startswith("sep="):
            continue
        if cells > 1:
            raise GLAudioError(
                f"Row {row} of {table.origin} has {cells} cells where the others have {len(table.columns)}, and no "
                "header follows it. Give it a cell for every column, remove it, or start it with # if it is a title."
            )
        log.warning(f"Passed over row {row} of {table.origin} ({text[:40]!r}) as a title.")


def _require_one_header(table: Table) -> None:
    for part in table.parts():
        echoes = np.ones(len(part), bool)
        for name in part.names[:3]:
            echoes &= pc.equal(part.columns[name], name).to_numpy()
        if echoes.any():
            raise GLAudioError(f"Row {part.rows[echoes.argmax()]} of {table.origin} repeats the header. Remove it.")
