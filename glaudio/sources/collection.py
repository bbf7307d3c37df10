"""Many graphs in one pair of tables, told apart by ``--graph-column``."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError
from glaudio.settings import DataSettings
from glaudio.sources.links import Links
from glaudio.tables.formats import opened, read_table
from glaudio.tables.header import Evidence, headed
from glaudio.tables.table import Table


class GraphEvidence(Evidence):
    """A table of graphs always has a header, since it must name the graph column."""

    item = "a graph"

    def __init__(self, table: Table, column: str) -> None:
        super().__init__(table)
        self.column = column.casefold()

    def knows(self, names: list[str]) -> bool:
        return self.column in map(str.casefold, names)

    def is_data(self, index: int) -> bool:
        return False

    def first_is_header(self) -> bool:
        return True


def graph_table(settings: DataSettings, column: str) -> Table | None:
    if settings.graphs is None:
        return None
    with opened(settings.graphs, "graphs") as source:
        return headed(GraphEvidence(read_table(source, "graphs", settings), column), True)


def with_graphs_in_names(links: Links, nodes: Table, id_column: str, column: str) -> tuple[Links, Table]:
    """Where the edges name their graph too, nodes need differ only within one. They become ``graph:node``."""
    if (on_edges := links.edges.find(column)) is None:
        return links, nodes
    edges = _prefixed(links.edges, on_edges, links.ends).without(on_edges)
    return links._replace(edges=edges), _prefixed(nodes, nodes.require(column, "--graph-column"), (id_column,))


def _prefixed(table: Table, graph_column: str, names: tuple[str, ...]) -> Table:
    graphs = table.filled(graph_column)
    joined = {name: pc.binary_join_element_wise(graphs, table.filled(name), ":") for name in names}
    return replace(table, columns=table.columns | joined)


def by_graph(nodes: Table, column: str, graphs: Table | None) -> tuple[Table, np.ndarray, pa.ChunkedArray]:
    """The nodes graph by graph, where each graph starts, and the graphs' names: as ``graphs`` lists them, or as met."""
    own = nodes.require(column, "--graph-column")
    cells = nodes.filled(own)
    listed = graphs.require(column, "--graph-column") if graphs else ""
    names = graphs.identifiers(listed) if graphs else pa.chunked_array([pc.unique(cells)])
    codes = pc.index_in(cells, names).fill_null(-1).to_numpy()
    if graphs and (codes < 0).any():
        index = int(codes.argmin())
        raise GLAudioError(
            f"The graph {nodes.cell(own, index)!r} at {nodes.place(index, own)} is not in {graphs.origin}. Add it."
        )
    sizes = np.bincount(codes, minlength=len(names))
    if graphs and not sizes.all():
        index = int(sizes.argmin())
        raise GLAudioError(
            f"The graph {graphs.cell(listed, index)!r} at {graphs.place(index, listed)} has no node in {nodes.origin}. "
            "Add its nodes, or remove it."
        )
    return nodes.take(np.argsort(codes, kind="stable")), np.concatenate([[0], np.cumsum(sizes)]), names


def require_within_graphs(edges: Table, pairs: np.ndarray, offsets: np.ndarray) -> None:
    graphs = np.searchsorted(offsets, pairs, side="right")
    if (crossing := graphs[:, 0] != graphs[:, 1]).any():
        raise GLAudioError(
            f"The edge in row {edges.rows[crossing.argmax()]} of {edges.origin} joins two graphs. "
            "Correct it, or leave out --graph-column."
        )
