"""The parts of SciPy's, torch_geometric's and NetworkX's graphs, without importing the last two."""

import logging
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from glaudio.errors import GLAudioError
from glaudio.graph.arrays import categories_of, table_of, untracked
from glaudio.graph.columns import numeric
from glaudio.graph.features import dense
from glaudio.graph.splits import SPLIT_NAMES, from_masks
from glaudio.tables.table import Table

log = logging.getLogger(__name__)


class Parts(NamedTuple):
    """What a graph is made from, before it is checked."""

    nodes: int
    pairs: np.ndarray
    weights: Any = None
    features: Any = None
    targets: Any = None
    splits: Any = None
    node_ids: Any = None
    offsets: Any = None
    carried: Table | None = None
    """What each of the ``pairs`` carries."""


def scipy_parts(adjacency: Any) -> Parts:
    adjacency = untracked(adjacency)
    shape = np.shape(adjacency)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise GLAudioError(f"The adjacency matrix has shape {shape}. Give a square one.")
    if hasattr(adjacency, "columns") and set(adjacency.columns) == set(adjacency.index):
        adjacency = adjacency[adjacency.index]
    try:
        entries = sp.csr_array(adjacency).tocoo()
    except (TypeError, ValueError) as error:
        raise GLAudioError(f"The adjacency matrix is not an array of numbers ({error}). Convert it to one.") from None
    stored = entries.data != 0
    return Parts(shape[0], np.stack([entries.row[stored], entries.col[stored]], axis=1), entries.data[stored])


def pyg_parts(data: Any, edge_features: bool) -> Parts:
    if hasattr(data, "node_types"):
        raise GLAudioError("Heterogeneous graphs are not supported. Call data.to_homogeneous() first.")
    if hasattr(data, "to_data_list"):
        data = data.to_data_list()
    graphs = [data] if hasattr(data, "node_stores") else list(data)
    if not graphs or not all(hasattr(graph, "node_stores") for graph in graphs):
        raise GLAudioError("Expected a torch_geometric Data, or a data set or list of them.")
    if "adj_t" in graphs[0] and graphs[0].edge_index is None:
        raise GLAudioError("The edges are in 'adj_t'. Load the data without ToSparseTensor.")
    if graphs[0].edge_attr is not None and not edge_features:
        log.info("Edge features are not used.")

    offsets = np.cumsum([0, *(graph.num_nodes or 0 for graph in graphs)])
    pairs = [np.zeros((0, 2), np.int64)]
    for graph, start in zip(graphs, offsets, strict=False):
        if graph.edge_index is not None:
            if graph.edge_index.ndim != 2 or len(graph.edge_index) != 2:
                raise GLAudioError(f"edge_index has shape {tuple(graph.edge_index.shape)}. Give (2, edges).")
            pairs.append(untracked(graph.edge_index).T + start)
    targets = _joined(graphs, "y")
    if targets is not None and len(targets) not in (offsets[-1], len(graphs)) and not len(targets) % len(graphs):
        targets = targets.reshape(len(graphs), -1) if len(graphs) > 1 else targets
    return Parts(
        nodes=int(offsets[-1]),
        pairs=np.concatenate(pairs),
        weights=_pyg_weights(graphs),
        features=_joined(graphs, "x"),
        targets=targets,
        splits=_pyg_splits(graphs, are_items=targets is not None and len(targets) == len(graphs) > 1),
        offsets=offsets if len(graphs) > 1 else None,
        carried=_pyg_edge_table(graphs) if edge_features else None,
    )


def _pyg_edge_table(graphs: list[Any]) -> Table:
    values = _joined([graph for graph in graphs if graph.edge_index is not None and graph.num_edges], "edge_attr")
    if values is None:
        raise GLAudioError("The edges have no 'edge_attr' to use as features.")
    columns = dense(values).reshape(values.shape[0], -1).T
    names = ["edge_attr"] if len(columns) == 1 else [f"edge_attr{i}" for i in range(len(columns))]
    cells = [categories_of(c) if c.dtype.kind in "iu" else pa.array(c.astype(np.float64)) for c in columns]
    named = {name: pa.chunked_array([column]) for name, column in zip(names, cells, strict=True)}
    return Table("edge_attr", named, np.arange(values.shape[0]) + 1)


def _joined(graphs: list[Any], name: str) -> Any:
    """The attribute ``name`` of every graph, end to end, or ``None`` if none has it."""
    return _end_to_end([untracked(getattr(graph, name, None)) for graph in graphs], name)


def _end_to_end(parts: list[Any], name: str) -> Any:
    if all(part is None for part in parts):
        return None
    if any(part is None for part in parts):
        raise GLAudioError(f"Only some of the graphs have {name!r}. Give it to all or none.")
    try:
        if any(sp.issparse(part) for part in parts):
            return sp.vstack([sp.csr_array(part) for part in parts])
        return np.concatenate([np.atleast_1d(part) for part in parts])
    except ValueError:
        raise GLAudioError(f"The graphs' {name!r} differ in shape. Give them the same columns.") from None


def _pyg_weights(graphs: list[Any]) -> Any:
    """``edge_weight``, or else a ``weight`` that belongs to the edges, as ``from_networkx`` leaves it."""
    linked = [graph for graph in graphs if graph.edge_index is not None and graph.num_edges]
    weights = _joined(linked, "edge_weight")
    if weights is None and all("weight" in graph for graph in linked):
        counts = [len(np.atleast_1d(untracked(graph.weight))) for graph in linked]
        if linked and counts == [graph.num_edges for graph in linked]:
            if counts == [graph.num_nodes for graph in linked]:
                raise GLAudioError(
                    "'weight' could belong to the edges or to the nodes, which are as many. "
                    "Rename it: to 'edge_weight' if it is the edges'."
                )
            weights = _joined(linked, "weight")
    return weights if weights is None or weights.dtype.kind in "biufc" else _weights(weights.ravel())


def _pyg_splits(graphs: list[Any], are_items: bool) -> np.ndarray | None:
    """From masks such as ``train_mask`` and ``valid_mask``, each of which may also be a list of indices."""
    masks = {}
    for split in SPLIT_NAMES:
        for name in (f"{split}_mask", f"{split}_idx", f"{split}_index"):
            if split not in masks and any(name in graph for graph in graphs):
                parts = [_as_mask(getattr(g, name, None), 1 if are_items else g.num_nodes, name) for g in graphs]
                masks[split] = _end_to_end(parts, name)
    return from_masks(masks) if masks else None


def _as_mask(given: Any, items: int, name: str) -> np.ndarray | None:
    if given is None:
        return None
    values = np.atleast_1d(untracked(given))
    if values.dtype == bool or (len(values) == items and np.isin(values, (0, 1)).all()):
        return values.astype(bool)
    if values.ndim != 1 or not np.isin(values, np.arange(items)).all():
        raise GLAudioError(f"{name!r} is neither a mask over {items} items nor a list of their indices. Make it one.")
    return np.isin(np.arange(items), values)


def networkx_parts(
    graph: Any, features: Any, target: str | None, split: str | None, weight: str | None, carried: Any
) -> Parts:
    index = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    names = [features] if isinstance(features, str) else features
    if isinstance(names, list | tuple) and names and isinstance(names[0], str):
        features = table_of({name: _attribute(graph, name) for name in names}, "the nodes' attributes")
    weights = None
    if any(weight in values for _, _, values in edges):
        weights = _weights([values.get(weight, 1) for _, _, values in edges])  # 1 is NetworkX's own default.
    elif edges and weight not in (None, "weight"):
        raise GLAudioError(f"No edge has the attribute {weight!r}. Check its name, or pass weight=None.")
    return Parts(
        nodes=len(index),
        pairs=np.array([(index[u], index[v]) for u, v, _ in edges]),
        weights=weights,
        features=features,
        targets=None if target is None else _attribute(graph, target),
        splits=None if split is None else _attribute(graph, split, ""),
        node_ids=list(index),
        carried=_edge_attributes([values for _, _, values in edges], carried, weight),
    )


def _edge_attributes(edges: list[dict[Any, Any]], wanted: Any, weight: str | None) -> Table | None:
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    present = list(dict.fromkeys(name for values in edges for name in values)) if names else []
    if names == ["all"] and "all" not in present:
        names = [name for name in present if name != weight] or names
    if missing := [name for name in names if name not in present]:
        raise GLAudioError(f"No edge has the attribute {missing[0]!r}. Check its name.")
    columns = {str(name): [untracked(values.get(name)) for values in edges] for name in names}
    return table_of(columns, "the edges' attributes") if names else None


def _attribute(graph: Any, name: str, default: Any = None) -> list[Any]:
    if all(value is None for _, value in graph.nodes(data=name)):
        raise GLAudioError(f"No node has the attribute {name!r}. Check its name.")
    return [untracked(value) for _, value in graph.nodes(data=name, default=default)]


def _weights(values: Any) -> np.ndarray | None:
    table = table_of({"weight": values}, "the edges")
    if table.vectors and len(table.columns) > 1:
        raise GLAudioError(f"Each edge's weight is {len(table.columns)} numbers. Give one.")
    return numeric(table, table.names[0], "Give each edge a number.", required=True)
