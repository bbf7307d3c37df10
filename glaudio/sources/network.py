"""One graph, from a file of edges and an optional node table."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, listing
from glaudio.graph.edges import canonical_edges
from glaudio.graph.graph import Graph, identifiers
from glaudio.graph.hdf5 import TEXT
from glaudio.graph.schema import Schema
from glaudio.settings import DataSettings
from glaudio.sources import edge_list, node_table
from glaudio.sources.labelling import announce_roles, read_split, read_targets, split_columns
from glaudio.sources.links import IDENTIFIER, Links
from glaudio.sources.mentions import Mentions
from glaudio.sources.node_features import load_array, node_features
from glaudio.sources.weights import read_weights, weight_column
from glaudio.tables.formats import opened, read_table, require_effect
from glaudio.tables.header import headed
from glaudio.tables.table import Table
from glaudio.tables.typed import from_columns

log = logging.getLogger(__name__)


def from_tables(settings: DataSettings, like: Schema | None) -> Graph:
    if settings.split == "scaffold":
        raise GLAudioError("A scaffold split needs --molecules. Pass --split random.")
    links, given = _read(settings, like)
    array = None if settings.features is None else load_array(settings.features)
    mentions = Mentions(links.edges, links.ends)
    if given is not None:
        nodes, id_column = node_table.identified(given, mentions.sample(), settings, like)
    else:
        nodes, id_column = _own_nodes(links, mentions, array, settings, like), IDENTIFIER
    if not len(nodes):
        raise GLAudioError(f"{nodes.origin} lists no nodes. Check that it is the right file.")
    names = nodes.identifiers(id_column)
    if given is not None:
        names = mentions.reconcile(names, settings.exact_ids)
        nodes = replace(nodes, columns=nodes.columns | {id_column: names})
        _require_listed_nodes(links, nodes.identifiers(id_column), nodes.origin)
    edges, weights = _edges(links, mentions.pairs(names, nodes.origin), settings)
    if given is not None:
        node_table.require_no_totals(nodes, id_column, edges)

    ignored = nodes.require_all(settings.ignore, "--ignore")
    forced = nodes.require_all(settings.categorical, "--categorical")
    nodes = nodes.with_text([id_column, *ignored, *forced])
    targets, fields = read_targets(nodes, settings, like)
    target_names = [name for target in fields.get("targets", ()) if (name := nodes.find(target))]
    if id_column in target_names:
        raise GLAudioError(f"The target {id_column!r} is also the identifier. Name another --id-column.")
    splitting = [name for name in split_columns(nodes) if name not in target_names]
    if idle := [name for name in forced if name in (id_column, *splitting, *ignored) and name not in target_names]:
        raise GLAudioError(f"--categorical does not apply to {idle[0]!r}, which is no feature or target. Leave it out.")
    taken = {id_column, *target_names, *splitting, *ignored}
    free = [name for name in nodes.names if name not in taken]
    columns, features, used = node_features(nodes, id_column, free, array, settings, like)
    schema = Schema(source="tables", id_column=id_column if nodes.has_header else None, columns=columns, **fields)
    splits = read_split(nodes.without(*target_names), settings, targets, schema)
    if len(nodes.columns) > 1:
        split = [] if settings.split else splitting
        announce_roles(nodes, {"identifier": [id_column], "target": target_names, "split": split, "features": used})
    node_ids = names.to_numpy().astype(TEXT)
    return Graph(schema, np.array([0, len(names)]), targets, splits, edges, weights, features, node_ids, identifiers(1))


def _read(settings: DataSettings, like: Schema | None) -> tuple[Links, Table | None]:
    """The edges, and the node table under its header. Each is evidence about the other."""
    with ExitStack() as stack:
        sources = {
            role: stack.enter_context(opened(getattr(settings, role), role))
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

    @cache
    def is_node(cell: str) -> bool:
        is_row = table.is_indexed and cell.isdecimal() and len(cell) < 18 and int(cell) < len(table)
        return is_row or any(table.holds(name, cell) for name in node_table.possible_identifiers(table))

    return edges if isinstance(edges, Links) else edge_list.links_of(edges, settings, is_node), table


def _own_nodes(links: Links, mentions: Mentions, array: Any, settings: DataSettings, like: Schema | None) -> Table:
    """Without a node table: the nodes that the file lists, or else those that its edges mention."""
    settings.forbid(["id_column", "node_header"], "without --nodes")
    if links.nodes is None or len(links.nodes.columns) == 1:
        if settings.target or (like and len(like.columns) > (array is not None)):
            raise GLAudioError("Targets and features come from a node table. Pass it as --nodes.")
        settings.forbid(["ignore", "categorical", "fill_missing"], "without --nodes")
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


def _edges(links: Links, pairs: np.ndarray, settings: DataSettings) -> tuple[np.ndarray, np.ndarray]:
    table = links.edges
    others = [name for name in table.names if name not in links.ends]
    weight = weight_column(table, links.ends, settings)
    if weight is None and settings.repeated in ("mean", "max"):
        settings.forbid(["repeated"], f"to {table.origin} without a --weight-column, unless it is sum, which counts")
    announce_roles(table, {"ends": list(links.ends), "weight": [weight] if weight else []})
    if unused := [name for name in others if name != weight and not table.is_empty(name)]:
        log.warning(f"Edge features are not used: {listing(unused)}. --weight-column makes one the weight.")
    weights = None if weight is None else read_weights(table, weight)
    nodes = int(pairs.max(initial=0)) + 1
    return canonical_edges(
        pairs, weights, nodes, lambda row: table.place(row, weight or links.ends[0]), settings.repeated
    )
