"""Whether an edge list has a header, and the names that it is known by."""

import re
from collections.abc import Callable

import pyarrow.compute as pc

from glaudio.settings import DataSettings
from glaudio.tables import numerals
from glaudio.tables.header import Evidence, counts_up, has_text_over_numbers
from glaudio.tables.table import UNNAMED, Table, plain

END_WORDS = (
    ("source", "target"), ("src", "dst"), ("src", "dest"), ("src", "tgt"), ("src", "trg"), ("from", "to"),
    ("source", "destination"), ("origin", "destination"), ("start", "end"), ("head", "tail"), ("sender", "receiver"),
    ("node1", "node2"), ("nodea", "nodeb"), ("id1", "id2"), ("citing", "cited"),
)  # fmt: skip
SUFFIXES = ("", "id", "node", "nodeid")
WEIGHTS = ("weight", "weights", "edgeweight", "w", "strength")


def familiar_ends(names: list[str]) -> list[tuple[str, str]]:
    """For each familiar pair of words, the columns that are named by it, with the likeliest first."""
    found, pairs = {plain(name): name for name in names}, []
    for a, b in END_WORDS:
        spelled = [(found[a + end], found[b + end]) for end in SUFFIXES if a + end in found and b + end in found]
        pairs += spelled[:1]
    return pairs


class EdgeEvidence(Evidence):
    item = "an edge"

    def __init__(self, table: Table, settings: DataSettings, is_node: Callable[[str], bool] | None) -> None:
        """``is_node`` asks the node table, if there is one."""
        super().__init__(table)
        self.is_node = is_node
        ends = [name for name in (settings.from_column, settings.to_column) if name]
        self.wanted = {name.casefold() for name in ends if not name.isdigit()}
        self.ends = [name for name in ends if name in table.columns] or table.names[:2]

    def knows(self, names: list[str]) -> bool:
        return bool(familiar_ends(names) or (self.wanted and self.wanted <= {name.casefold() for name in names}))

    def is_data(self, index: int) -> bool:
        """A header may share one name with a node, as ``source`` does in a flow network, but hardly two."""
        row = self.table.row(index)
        for pair in familiar_ends(row)[:1]:
            columns = [self.table.names[row.index(name)] for name in pair]
            is_measured = any(numerals.is_number(cell) and not cell.isdigit() for cell in row)
            recurring = [self._recurs(cell, columns, index) for cell in pair]
            return is_measured or (any(recurring) if index else all(recurring))
        cells = [self.table.cell(name, index) for name in self.ends]
        return all(cells) and any(self._recurs(cell, self.ends, index) for cell in cells)

    def _recurs(self, cell: str, columns: list[str], index: int) -> bool:
        """Whether a cell of this row is a node by the evidence of the node table or of the other rows."""
        if self.is_node:
            return self.is_node(cell)
        places = (pc.index(self.table.columns[name], cell).as_py() for name in columns)
        return any(0 <= place < index for place in places) or any(self.table.holds(n, cell, index + 1) for n in columns)

    def first_is_header(self) -> bool | None:
        table, row = self.table, self.table.row(0)
        if row[0] in UNNAMED or len(row) < 2:
            return row[0] in UNNAMED
        if has_text_over_numbers(table, [name for name in table.names if name not in self.ends]):
            return True
        if counts_up(row) and self._differs_in_kind():
            return None
        if self.is_data(0):
            return False
        if all(has_text_over_numbers(table, [name]) for name in self.ends):
            return True
        if any(map(numerals.is_number, row)) or (len(table) == 1 and not self.is_node):
            return False
        return True if self.is_node else None

    def _differs_in_kind(self) -> bool:
        """Whether a first row of whole numbers stands over a column of several rows that has none."""
        below = [self.table.text(name)[1:1000] for name in self.table.names]
        if not any(len(column) > 2 and not numerals.matches(column, r"^\d+$").any() for column in below):
            return False
        return self.table.separator != " " or not re.search(r"\d", self.table.cell(self.ends[0], 1))
