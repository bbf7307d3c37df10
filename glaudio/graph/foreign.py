"""Arrays from torch_geometric and NetworkX objects, without importing either library."""

import logging
from typing import Any

import numpy as np
import scipy.sparse as sp

from glaudio.errors import GLAudioError
from glaudio.graph.features import one_hot
from glaudio.graph.schema import Column
from glaudio.graph.splits import CODES, from_masks

log = logging.getLogger(__name__)


def _array(tensor: Any) -> Any:
    """A tensor as a NumPy array, or as a SciPy one if it is sparse."""
    if not hasattr(tensor, "detach"):
        return tensor
    tensor = tensor.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    if "sparse" not in str(tensor.layout):
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.csr_array((entries.values().numpy(), tuple(entries.indices().numpy())), shape=tuple(tensor.shape))


def _joined(graphs: list[Any], name: str) -> Any:
    """The attribute ``name`` of every graph, end to end, or ``None`` if none has it."""
    parts = [_array(getattr(graph, name, None)) for graph in graphs]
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


def pyg_arrays(data: Any) -> dict[str, Any]:
    if hasattr(data, "node_types"):
        raise GLAudioError("Heterogeneous graphs are not supported. Call data.to_homogeneous() first.")
    if hasattr(data, "to_data_list"):
        data = data.to_data_list()
    graphs = [data] if hasattr(data, "node_stores") else list(data)
    if not graphs or not all(hasattr(graph, "node_stores") for graph in graphs):
        raise GLAudioError("Expected a torch_geometric Data, or a data set or list of them.")
    if "adj_t" in graphs[0] and graphs[0].edge_index is None:
        raise GLAudioError("The edges are in 'adj_t'. Load the data without ToSparseTensor.")
    if graphs[0].edge_attr is not None:
        log.info("Edge features are not used.")

    offsets = np.cumsum([0, *(graph.num_nodes or 0 for graph in graphs)])
    pairs = [np.zeros((0, 2), np.int64)]
    for graph, start in zip(graphs, offsets, strict=False):
        if graph.edge_index is not None:
            if graph.edge_index.ndim != 2 or len(graph.edge_index) != 2:
                raise GLAudioError(f"edge_index has shape {tuple(graph.edge_index.shape)}. Give (2, edges).")
            pairs.append(_array(graph.edge_index).T + start)
    targets = _joined(graphs, "y")
    if targets is not None and len(targets) not in (offsets[-1], len(graphs)) and not len(targets) % len(graphs):
        targets = targets.reshape(len(graphs), -1) if len(graphs) > 1 else targets
    masks = {name: mask for name in CODES if (mask := _joined(graphs, f"{name}_mask")) is not None}
    return {
        "nodes": int(offsets[-1]),
        "pairs": np.concatenate(pairs),
        "weights": _joined(graphs, "edge_weight"),
        "features": _joined(graphs, "x"),
        "targets": targets,
        "splits": from_masks(masks) if masks else None,
        "offsets": offsets if len(graphs) > 1 else None,
    }


def _attribute(graph: Any, name: str) -> tuple[Column, Any]:
    """One node attribute as a column and its ``(nodes, channels)`` values. Text is one-hot."""
    for node, value in graph.nodes(data=name):
        if value is None:
            raise GLAudioError(f"Node {node!r} has no attribute {name!r}. Give it to every node.")
    try:
        values = np.array([value for _, value in graph.nodes(data=name)])
    except ValueError:
        raise GLAudioError(f"The attribute {name!r} differs in length between nodes. Give it one length.") from None
    if values.dtype.kind == "U":
        categories, codes = np.unique(values, return_inverse=True)
        return Column(name=name, kind="category", categories=categories.tolist()), one_hot(codes, len(categories))
    if values.ndim == 1:
        return Column(name=name), values[:, None]
    return Column(name=name, kind="vector", size=values[0].size), values.reshape(len(values), -1)


def networkx_arrays(
    graph: Any, features: Any, target: str | None, split: str | None, weight: str | None
) -> dict[str, Any]:
    index = {node: i for i, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    columns: tuple[Column, ...] = ()
    names = [features] if isinstance(features, str) else features
    if isinstance(names, list | tuple) and names and isinstance(names[0], str):
        columns, blocks = zip(*(_attribute(graph, name) for name in names), strict=True)
        features = sp.hstack([sp.csr_array(block) for block in blocks])
    for name in (target, split):
        if name is not None and all(value is None for _, value in graph.nodes(data=name)):
            raise GLAudioError(f"No node has the attribute {name!r}. Check its name.")
    return {
        "nodes": len(index),
        "pairs": np.array([(index[u], index[v]) for u, v, _ in edges]),
        "weights": np.array([values.get(weight, 1) for _, _, values in edges]),
        "features": features,
        "targets": None if target is None else np.array([value for _, value in graph.nodes(data=target)], object),
        "splits": None if split is None else [value for _, value in graph.nodes(data=split, default="")],
        "node_ids": list(index),
        "columns": columns,
    }
