"""A node table's header, and the column that identifies its rows."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, ambiguity
from glaudio.graph.schema import Schema
from glaudio.settings import DataSettings
from glaudio.sources.mentions import Mentions, as_integers
from glaudio.tables import numerals
from glaudio.tables.header import Evidence, counts_up, has_text_over_numbers
from glaudio.tables.table import UNNAMED, Table, plain

IDENTIFIERS = ("id", "node", "nodeid", "nodes", "identifier")
ROW_NUMBERS = ("", "unnamed0", "index", "idx", "level0", "row", "rowid", "rownumber", "no", "nr", "x")
"""What a first column may be called that only counts the rows."""
TOTALS = ("total", "totals", "grandtotal", "sum")


class NodeEvidence(Evidence):
    item = "a node"

    def __init__(self, table: Table, edges: Table, settings: DataSettings, like: Schema | None) -> None:
        super().__init__(table)
        self.edges = edges
        expected = [
            *settings.target,
            settings.id_column,
            settings.graph_column,
            *(column.name for column in (like.columns if like else ())),
        ]
        self.wanted = {name.casefold() for name in expected if name and not name.isdigit()}

    def knows(self, names: list[str]) -> bool:
        return any(name.casefold() in self.wanted for name in names) or plain(names[0]) in IDENTIFIERS[:3]

    def is_data(self, index: int) -> bool:
        """Whether its first cell is a node of the edge list, below a header there, and has no row further down."""
        table, first = self.table, self.table.row(index)[0]
        if not first or table.holds(table.names[0], first, index + 1):
            return False
        start = 0 if self.edges.has_header or numerals.is_number(first) else 1
        return any(self.edges.holds(name, first, start) for name in self.edges.names[:4])

    def first_is_header(self) -> bool | None:
        table, row = self.table, self.table.row(0)
        if row[0] in UNNAMED or plain(row[0]) in (*IDENTIFIERS, "name") or has_text_over_numbers(table, table.names):
            return True
        if len(row) > 2 and counts_up(row) and not self._is_linked(row[0]):
            return True
        if self._is_linked(row[0]):
            return None if len(row) > 2 and counts_up(row) and table.holds(table.names[0], row[0], 1) else False
        if (
            len(row) > 2
            and all(map(str.isdecimal, row[1:]))
            and counts_up([str(int(c) - int(row[1])) for c in row[1:]])
        ):
            return None  # As in `user,0,1,2` or `user,2019,2020`.
        recurs = any(table.holds(name, cell, 1) for name, cell in zip(table.names, row, strict=True))
        return not (recurs or any(map(numerals.is_number, row)))

    def _is_linked(self, cell: str) -> bool:
        return any(self.edges.holds(name, cell) for name in self.edges.names[:4])


def possible_identifiers(table: Table) -> list[str]:
    """The columns in which the first rows mostly differ."""
    first_rows = {name: table.columns[name][:100] for name in table.names[:50]}
    return [
        name
        for name, cells in first_rows.items()
        if 2 * len(pc.unique(cells)) >= len(cells) or plain(name) in IDENTIFIERS
    ]


def identified(table: Table, mentioned: pa.Array, settings: DataSettings, like: Schema | None) -> tuple[Table, str]:
    """The table without a column that only counts its rows, and the name of its identifier column.

    ``mentioned`` is a sample of the edges' ends.
    """
    if settings.id_column is not None:
        name = table.require(settings.id_column, "identifier")
    elif like and like.id_column and (remembered := table.find(like.id_column)):
        name = remembered
    elif found := _matching(table.without(*table.found(settings.graph_column)), mentioned, settings):
        name = found
    elif table.is_indexed and _share_in(pa.chunked_array([np.arange(len(table))]).cast(pa.string()), mentioned) > 0.5:
        return replace(table, columns={"": pa.chunked_array([np.arange(len(table))])} | table.columns), ""
    else:  # The reading that the error about unknown nodes will speak of.
        names = table.without(*table.found(settings.graph_column)).names or table.names
        name = next((name for name in names if plain(name) in IDENTIFIERS), names[0])
    return table.without(*{table.names[0]} & set(UNNAMED) - {name}), name


def _matching(table: Table, mentioned: pa.Array, settings: DataSettings) -> str | None:
    """The column that has the edges' ends. A few mistakes do not count against one, so that they can be named."""
    if not table.columns:
        return None
    first, targets = table.names[0], {table.find(name) for name in settings.target}

    def fits(name: str) -> bool:
        cells = table.text(name)
        may_repeat = settings.graph_column is not None and (name == first or plain(name) in IDENTIFIERS)
        return _share_in(cells, mentioned) > 0.5 and (
            may_repeat or pc.count_distinct(cells).as_py() >= 0.8 * len(cells)
        )

    if named := [name for name in table.names if plain(name) in IDENTIFIERS and fits(name)]:
        fitting = named[:1] if named[0] == first else named
    elif plain(first) not in ROW_NUMBERS and fits(first):
        return first
    else:
        measured = targets | {entry for entries in table.vectors.values() for entry in entries}
        fitting = [name for name in table.names if name not in measured and fits(name)]
    if table.is_indexed and not named and fitting and fitting[0] != first:
        return _against_index(table, fitting[0], mentioned)
    for rival in fitting[1:]:
        if not table.text(rival).equals(table.text(fitting[0])):
            readings = [f"the column {name!r} ({table.cell(name, 0)[:20]}, ...)" for name in (fitting[0], rival)]
            raise ambiguity(f"The identifiers in {table.origin}", readings, "--id-column")
    return fitting[0] if fitting else None


def _against_index(table: Table, name: str, mentioned: pa.Array) -> str:
    counts = pa.chunked_array([np.arange(len(table))]).cast(pa.string())
    if _share_in(counts, mentioned) == 1 and not counts.equals(table.text(name)):
        raise GLAudioError(
            f"The identifiers in {table.origin} could be its index, or the column {name!r}. "
            "Pass --id-column, after `reset_index()` if it is the index."
        )
    return name


def _share_in(cells: pa.ChunkedArray, mentioned: pa.Array) -> float:
    """The share of the mentioned nodes that a column has."""
    if not len(mentioned):
        return 1.0
    plainly = as_integers(cells) if len(cells) and "." in cells[0].as_py() else cells
    return len(pc.unique(plainly.filter(pc.is_in(plainly, mentioned)))) / len(mentioned)


def require_no_totals(table: Table, id_column: str, mentions: Mentions) -> None:
    last = len(table) - 1
    if plain(table.cell(id_column, last)) in TOTALS and not mentions.reaches(last):
        raise GLAudioError(f"The node at {table.place(last, id_column)} looks like a row of totals. Remove it.")
