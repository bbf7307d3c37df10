"""One graph, from an edge list and an optional node table."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError
from glaudio.graph.graph import Graph, identifiers
from glaudio.graph.schema import Schema
from glaudio.settings import DataSettings
from glaudio.sources import edge_list, numerals
from glaudio.sources.columns import read_features
from glaudio.sources.table import Table, plain
from glaudio.sources.targets import read_split, read_targets

IDENTIFIERS = ("id", "node", "nodeid", "nodes", "identifier", "name")
TOTALS = ("total", "totals", "grandtotal", "sum")


def from_tables(path: Path, settings: DataSettings, like: Schema | None) -> Graph:
    if settings.split == "scaffold":
        raise GLAudioError("A scaffold split needs --molecules. Pass --split random.")
    edges = Table.read(path, settings)
    if settings.nodes is None:
        if settings.target or (like and like.columns):
            raise GLAudioError("Targets and features come from a node table. Pass it as --nodes.")
        edges = edge_list.with_header(edges, settings, None)
        mentioned = pa.chunked_array([edge_list.mentioned_nodes(edges)])
        nodes, id_column = Table(path, {"id": mentioned}, np.arange(len(mentioned)), True, None), "id"
    else:
        nodes, id_column = _node_table(Table.read(settings.nodes, settings), edges, settings, like)
    names = nodes.identifiers(id_column)
    if not len(names):
        raise GLAudioError(f"{nodes.path} has a header and no rows. Check that it is the right file.")
    if settings.nodes is not None:
        edges = edge_list.with_header(edges, settings, names)

    targets, fields = read_targets(nodes, settings, like)
    if id_column in fields.get("targets", ()):
        raise GLAudioError(f"The target {id_column!r} is also the identifier. Name another --id-column.")
    ignored = (nodes.require(name, "--ignore") for name in settings.ignore)
    used = {id_column, nodes.find("split"), *fields.get("targets", ()), *ignored}
    free = [name for name in nodes.names if name not in used]
    columns, features = read_features(nodes, free, settings, like.columns if like else None)
    schema = Schema(source="tables", id_column=id_column if nodes.has_header else None, columns=columns, **fields)
    pairs, weights = edge_list.read_edges(edges, settings, names)
    last = len(names) - 1
    if settings.nodes and plain(nodes.cell(id_column, last)) in TOTALS and not (pairs == last).any():
        raise GLAudioError(f"The node at {nodes.place(last, id_column)} looks like a row of totals. Remove it.")
    splits = read_split(nodes, settings, targets, schema)
    node_ids = identifiers(len(names), names.to_numpy())
    return Graph(schema, np.array([0, len(names)]), targets, splits, pairs, weights, features, node_ids, identifiers(1))


def _node_table(table: Table, edges: Table, settings: DataSettings, like: Schema | None) -> tuple[Table, str]:
    """The table under its header, and the name of its identifier column."""
    expected = [
        *settings.target,
        settings.id_column,
        *([column.name for column in like.columns] if like else []),
    ]
    wanted = {name.casefold() for name in expected if name and not name.isdigit()}

    def is_known(names: list[str]) -> bool:
        return any(name.casefold() in wanted for name in names) or plain(names[0]) in IDENTIFIERS[:3]

    table = table.headed(settings.node_header, is_known, partial(_has_header, edges=edges))
    if settings.id_column is not None:
        name = table.require(settings.id_column, "identifier")
        return table if name == table.names[0] else table.without_index(), name
    remembered = table.find(like.id_column) if like and like.id_column else None
    if remembered or (len(table.names) > 1 and plain(table.names[1]) in IDENTIFIERS[:-1]):
        table = table.without_index()
    return table, remembered or table.names[0]


def _has_header(table: Table, edges: Table) -> bool:
    """For a first row of unknown names: whether it is a header or a node."""
    first = table.row(0)
    if not first[0] or plain(first[0]) in IDENTIFIERS or table.has_text_over_numbers(table.names):
        return True
    is_linked = any(pc.index(edges.text(name), first[0]).as_py() >= 0 for name in edges.names[:2])
    recurs = any(
        pc.index(table.columns[name][1:], cell).as_py() >= 0 for name, cell in zip(table.names, first, strict=True)
    )
    return not (is_linked or recurs or numerals.looks_numeric(pa.chunked_array([first])).any())
