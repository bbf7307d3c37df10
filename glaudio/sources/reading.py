"""A graph beside the table that it was read from, so that predictions can go back into that table's rows."""

from typing import NamedTuple

import numpy as np

from glaudio.graph.graph import Graph
from glaudio.tables.table import Table


class Reading(NamedTuple):
    graph: Graph | None
    """``None`` if no row could be read."""
    table: Table
    """It has a row for each node, graph or molecule, in the user's order."""
    items: np.ndarray
    """Each row's place among the graph's items, or -1."""
    has_split: bool
    """Whether the graph's split is the user's, and not one that was made up for want of it."""
    reasons: list[str] | None = None
    """For molecules: why each row is no item, or nothing."""

    @property
    def whole_graph(self) -> Graph:
        assert self.graph is not None
        return self.graph
