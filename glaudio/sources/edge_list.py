"""A user's edge list: which columns hold the two ends and the weight."""

import logging
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, listing
from glaudio.graph.edges import canonical_edges
from glaudio.settings import DataSettings
from glaudio.sources import numerals
from glaudio.sources.columns import numeric
from glaudio.sources.table import Table, plain

log = logging.getLogger(__name__)

_ENDS = (
    ("source", "target"), ("src", "dst"), ("src", "dest"), ("src", "tgt"), ("src", "trg"), ("from", "to"),
    ("source", "destination"), ("origin", "destination"), ("start", "end"), ("head", "tail"), ("sender", "receiver"),
    ("node1", "node2"), ("nodea", "nodeb"), ("id1", "id2"), ("citing", "cited"),
)  # fmt: skip
ENDS = [(a + suffix, b + suffix) for a, b in _ENDS for suffix in ("", "id", "node", "nodeid")]
WEIGHTS = ("weight", "weights", "edgeweight", "w", "strength")


def _named_ends(names: list[str]) -> tuple[str, str] | None:
    found = {plain(name): name for name in names}
    return next(((found[a], found[b]) for a, b in ENDS if a in found and b in found), None)


def with_header(table: Table, settings: DataSettings, nodes: pa.ChunkedArray | None) -> Table:
    def is_known(names: list[str]) -> bool:
        ends = _named_ends(names)
        return ends is not None and not (nodes and all(pc.index(nodes, end).as_py() >= 0 for end in ends))

    table = table.headed(settings.edge_header, is_known, partial(_has_header, nodes=nodes)).without_index()
    if len(table.columns) < 2:
        raise GLAudioError(f"{table.path} has one column. An edge list needs a source and a target in each row.")
    return table


def _has_header(table: Table, nodes: pa.ChunkedArray | None) -> bool:
    """For a first row of unknown names: whether it is a header or an edge."""
    ends = table.row(0)[:2]
    if not ends[0] or len(ends) < 2:
        return not ends[0]
    if table.has_text_over_numbers(table.names[2:]):
        return True
    known = [nodes] if nodes is not None else [table.columns[name][1:] for name in table.names[:2]]
    if any(pc.index(column, end).as_py() >= 0 for column in known for end in ends):
        return False
    if all(table.has_text_over_numbers([name]) for name in table.names[:2]):
        return True
    if any(numerals.looks_numeric(pa.chunked_array([table.row(0)]))) or (len(table) == 1 and nodes is None):
        return False
    if nodes is not None:
        return True
    raise GLAudioError(
        f"Row {table.rows[0]} of {table.path} ({listing(ends)}) could be a header or an edge. "
        "Pass --edge-header or --no-edge-header."
    )


def ends_of(table: Table) -> tuple[str, str]:
    return _named_ends(table.names) or (table.names[0], table.names[1])


def mentioned_nodes(table: Table) -> pa.Array:
    """Every identifier in the edge list, shortest first and then in order, which sorts whole numbers by value."""
    names = pc.unique(
        pa.chunked_array([chunk for end in ends_of(table) for chunk in table.filled(end).chunks], pa.string())
    )
    keys = pa.table({"length": pc.utf8_length(names), "name": names})
    return names.take(pc.sort_indices(keys, [("length", "ascending"), ("name", "ascending")]))


def read_edges(
    table: Table, settings: DataSettings, nodes: pa.Array | pa.ChunkedArray
) -> tuple[np.ndarray, np.ndarray]:
    """Canonical edges and weights, as positions among the identifiers ``nodes``."""
    ends = ends_of(table)
    pairs = np.empty((len(table), 2), np.int64)
    for side, name in enumerate(ends):
        pairs[:, side] = pc.index_in(table.filled(name), nodes).fill_null(-1).to_numpy()
    for index, side in np.argwhere(pairs < 0):
        raise GLAudioError(
            f"The node {table.cell(ends[side], index)!r} at {table.place(index, ends[side])} is not in the node table. "
            "Add it there, or check the table's --id-column. Case and accents must match exactly."
        )
    others = [name for name in table.names if name not in ends]
    weight, weights = _weight_column(table, settings, others), None
    if weight is not None:
        weights = numeric(table, weight, "Correct it, or pass --weight-column none.", required=True)
        assert weights is not None
        for index in np.flatnonzero(np.isnan(weights))[:1].tolist():
            raise GLAudioError(f"The weight at {table.place(index, weight)} is empty or NaN. Fill it in.")
        others.remove(weight)
    weighted = "unweighted" if weight is None else f"weighted by {weight!r}"
    log.info(f"Edges join the columns {ends[0]!r} and {ends[1]!r}, {weighted}.")
    if others:
        log.warning(f"Edge features are not used: {listing(others)}. --weight-column makes one the weight.")
    return canonical_edges(pairs, weights, len(nodes), lambda index: table.place(index, weight or ends[0]))


def _weight_column(table: Table, settings: DataSettings, others: list[str]) -> str | None:
    if settings.weight_column is not None:
        if settings.weight_column.lower() == "none":
            return None
        name = table.require(settings.weight_column, "weight")
        if name not in others:
            raise GLAudioError(f"The column {name!r} holds one end of each edge. Name another --weight-column.")
        return name
    if table.has_header:
        return table.first_of(WEIGHTS) if table.first_of(WEIGHTS) in others else None
    return others[0] if others and not table.numbers(others[0])[1].all() else None
