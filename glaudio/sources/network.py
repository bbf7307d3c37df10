"""Joining a file of edges with the tables of nodes and of graphs."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, listing, require_memory
from glaudio.graph.schema import Schema
from glaudio.settings import DataSettings
from glaudio.sources import collection, edge_list, node_table
from glaudio.sources.features import load_array
from glaudio.sources.links import IDENTIFIER, Links
from glaudio.sources.mentions import Mentions
from glaudio.spill import Space
from glaudio.tables.formats import opened, read_table, require_effect
from glaudio.tables.header import headed
from glaudio.tables.table import Table
from glaudio.tables.typed import from_columns

log = logging.getLogger(__name__)

NODE_BYTES, EDGE_BYTES = 240, 50
"""What a node takes while its identifier is hashed, and a cell of the edge list while that is sorted in memory."""


class Network:
    """Which nodes there are, in which graphs, and which of them each row of the edge list joins."""

    def __init__(self, settings: DataSettings, like: Schema | None, space: Space) -> None:
        links, given = _read(settings, like, space)
        self.array = None if settings.features is None else load_array(settings.features, space)
        mentions = _mentions(links, 0 if given is None else len(given), settings, like)
        if given is None:
            nodes, self.id_column = _own_nodes(links, mentions, self.array, settings, like), IDENTIFIER
        else:
            nodes, self.id_column = node_table.identified(given, mentions.sample(), settings, like)
        self.given = nodes if given is None else given
        """The node table as the user wrote it."""
        if not len(nodes):
            raise GLAudioError(f"{nodes.origin} lists no nodes. Check that it is the right file.")

        self.offsets, self.graph_names, self.graphs = np.array([0, len(nodes)]), pa.chunked_array([["0"]]), None
        if column := settings.graph_column:
            settings.forbid(["features"], "with --graph-column, which reorders the nodes")
            self.graphs = collection.graph_table(settings, column)
            nodes, self.offsets, self.graph_names = collection.by_graph(nodes, column, self.graphs)
            links, nodes = collection.with_graphs_in_names(links, nodes, self.id_column, column)
            mentions = Mentions(links.edges, links.ends)
        else:
            settings.forbid(["graphs"], "without --graph-column")
        if self.graphs is None:
            settings.forbid(["extra"], "without --graphs or --molecules")
            if like and like.level == "graph" and like.source == "tables":
                self.graphs = from_columns([(str(column), self.graph_names)], "the graphs (pass a table as --graphs)")

        self.names = nodes.identifiers(self.id_column)
        if given is not None and (names := mentions.reconcile(self.names, settings.exact_ids)) is not self.names:
            nodes = replace(nodes, columns=nodes.columns | {self.id_column: names})
            self.names = nodes.identifiers(self.id_column)
        self.links, self.nodes, self.mentions = links, replace(nodes, space=space), mentions
        mentions.locate(self.names, nodes.origin)
        if given is not None:
            _require_listed_nodes(links, self.names, nodes.origin)
            node_table.require_no_totals(nodes, self.id_column, mentions)
        if column:
            collection.require_within_graphs(links.edges, mentions.pairs, self.offsets)


def _mentions(links: Links, nodes: int, settings: DataSettings, like: Schema | None) -> Mentions:
    """In memory if the rows fit the budget. Only there can edges give channels, or belong to several graphs."""
    table, memory = links.edges, links.edges.space.memory
    is_guessed = settings.guess_columns and [name.casefold() for name in settings.edge_feature] == ["all"]
    wants_rows = bool(settings.graph_column or settings.directed or (like and like.edge_channels))
    wants_rows |= bool(settings.edge_feature) and not is_guessed
    columns = len(table.columns) if wants_rows or settings.edge_feature else 2
    needed = NODE_BYTES * nodes + EDGE_BYTES * len(table) * columns
    if wants_rows:
        require_memory(needed, memory, "With --edge-feature, --directed or --graph-column, the edge list is held, and")
    if needed <= memory:
        return Mentions(table, links.ends)
    from glaudio.sources.streamed import THREAD_BYTES, StreamedMentions

    require_memory(min(needed, NODE_BYTES * nodes + THREAD_BYTES) if nodes else THREAD_BYTES, memory, "This graph")
    mentions = StreamedMentions(table, links.ends)
    require_memory(NODE_BYTES * max(len(end.names) for end in mentions.ends) + THREAD_BYTES, memory, "This graph")
    return mentions


def _read(settings: DataSettings, like: Schema | None, space: Space) -> tuple[Links, Table | None]:
    """The edges, and the node table under its header. Each is evidence about the other."""
    with ExitStack() as stack:
        sources = {
            role: stack.enter_context(opened(getattr(settings, role), role, space))
            for role in ("edges", "nodes")
            if getattr(settings, role) is not None
        }
        edges = edge_list.read_edges(sources["edges"], settings)
        nodes = read_table(sources["nodes"], "nodes", settings) if "nodes" in sources else None
    edge_table = edges.edges if isinstance(edges, Links) else edges
    require_effect(settings, sources, [edge_table] if nodes is None else [edge_table, nodes])
    if nodes is None:
        return edges if isinstance(edges, Links) else edge_list.links_of(edges, settings, None), None
    if nodes.has_header:
        settings.forbid(["node_header"], f"to {nodes.origin}, whose columns have names")
    table = headed(node_table.NodeEvidence(nodes, edge_table, settings, like), settings.node_header)
    candidates = node_table.possible_identifiers(table)

    @cache
    def is_node(cell: str) -> bool:
        is_row = table.is_indexed and cell.isdecimal() and len(cell) < 18 and int(cell) < len(table)
        return is_row or any(table.holds(name, cell) for name in candidates)

    return edges if isinstance(edges, Links) else edge_list.links_of(edges, settings, is_node), table


def _own_nodes(links: Links, mentions: Mentions, array: Any, settings: DataSettings, like: Schema | None) -> Table:
    """Without a node table: the nodes that the file lists, or else those that its edges mention."""
    settings.forbid(["id_column", "node_header"], "without --nodes")
    if links.nodes is None or len(links.nodes.columns) == 1:
        if settings.target or (like and len(like.columns) > (array is not None)):
            raise GLAudioError("Targets and features come from a node table. Pass it as --nodes.")
        settings.forbid(["ignore", "graph_column"], "without --nodes")
        if not settings.edge_feature:
            settings.forbid(["categorical", "fill_missing"], "without --nodes or --edge-feature")
    if links.nodes is not None:
        return replace(links.nodes, decimal=settings.decimal)
    mentions.reconcile(None, settings.exact_ids)
    names = mentions.names()
    if array is not None and not hasattr(array, "iloc"):
        names = _rows_of(array, names)
    return from_columns([(IDENTIFIER, names)], links.edges.origin)


def _rows_of(array: Any, mentioned: pa.Array) -> pa.Array:
    """The nodes that an array's rows are, when only the edges can say."""
    rows = pa.array(np.arange(array.shape[0] if np.ndim(array) else 0)).cast(pa.string())
    if not pc.all(pc.is_in(mentioned, rows)).as_py():
        raise GLAudioError(
            f"The edges' nodes ({listing(mentioned[:6].to_pylist())}) are not the numbers of the {len(rows):,} rows of "
            "--features, from 0. Pass a --nodes table that lists them in the rows' order."
        )
    return rows


def _require_listed_nodes(links: Links, names: pa.ChunkedArray, origin: str) -> None:
    """A node table takes the place of a file's own list, so it must not lose a node of that."""
    if links.nodes is None:
        return
    own = links.nodes.text(IDENTIFIER)
    if len(lost := own.filter(pc.invert(pc.is_in(own, names)))):
        raise GLAudioError(
            f"{links.nodes.origin} has the nodes {listing(lost[:6].to_pylist())}, which are not in {origin}. "
            "Add them there, or check --id-column."
        )
    if len(links.nodes.columns) > 1:
        log.warning(f"--nodes takes the place of the nodes' own attributes: {listing(links.nodes.names[1:])}.")
