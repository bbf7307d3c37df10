"""The graph's entries in HDF5, which graph files and signal files share. See docs/formats.md."""

from typing import NamedTuple

import h5py
import numpy as np
import scipy.sparse as sp

from glaudio.graph.edges import check_canonical
from glaudio.graph.entries import check, dataset, read_array, read_text, write
from glaudio.graph.features import Features
from glaudio.graph.labels import Labels
from glaudio.graph.schema import Schema

IDENTIFIER_BYTES = 48
"""About what HDF5 takes for a short text of variable length."""


class Topology(NamedTuple):
    """What a signal file keeps of its graph, besides the labels."""

    node_ids: np.ndarray
    graph_ids: np.ndarray
    edges: np.ndarray
    weights: np.ndarray
    extras: np.ndarray | None
    """``(graphs, values)`` that belong to whole graphs."""


def write_graph(file: h5py.File, labels: Labels, topology: Topology) -> None:
    """Write every array but the features."""
    write(file, "schema", labels.schema.model_dump_json())
    arrays = topology._asdict() | {"offsets": labels.offsets, "targets": labels.targets, "splits": labels.splits}
    for name, array in arrays.items():
        if array is not None:
            write(file, f"graph/{name}", array)


def stored_size(labels: Labels, topology: Topology) -> int:
    """About how many bytes `write_graph` writes."""
    arrays = (topology.edges, topology.weights, labels.offsets, labels.targets, labels.splits, topology.extras)
    return sum(array.nbytes for array in arrays if array is not None) + IDENTIFIER_BYTES * (
        labels.nodes + labels.graphs
    )


def write_features(file: h5py.File, features: Features) -> None:
    if isinstance(features, np.ndarray):
        write(file, "features", features)
        return
    group = file.create_group("features")
    group.attrs["shape"] = features.shape
    for name in ("data", "indices", "indptr"):
        write(group, name, getattr(features, name))


def read_labels(file: h5py.File) -> Labels:
    labels = Labels(
        schema=Schema.model_validate_json(read_text(file, "schema").item()),
        offsets=read_array(file, "graph/offsets", np.int64, None),
        targets=read_array(file, "graph/targets", np.float64, None, None),
        splits=read_array(file, "graph/splits", np.int8, None, None),
    )
    dataset(file, "graph/node_ids", "OS", (labels.nodes,))
    dataset(file, "graph/graph_ids", "OS", (labels.graphs,))
    return labels


def read_sizes(file: h5py.File) -> tuple[int, int, int]:
    """The numbers of nodes and of edges, and the bytes that `read_labels` holds, without reading any of them."""
    nodes, edges = dataset(file, "graph/node_ids", "OS", (None,)), dataset(file, "graph/edges", "iu", (None, 2))
    return len(nodes), len(edges), sum(file[f"graph/{name}"].nbytes for name in ("offsets", "targets", "splits"))


def check_edges(file: h5py.File, offsets: np.ndarray) -> int:
    """Check the edges without holding them all, and count them."""
    edges = dataset(file, "graph/edges", "iu", (None, 2))
    weights = dataset(file, "graph/weights", "fiu", (len(edges),))
    check_canonical(edges, weights, offsets)
    check(edges)
    check(weights)
    return len(edges)


def read_extras(file: h5py.File, labels: Labels, is_mapped: bool = False) -> np.ndarray | None:
    count = len(labels.schema.extra_channels)
    return read_array(file, "graph/extras", np.float64, labels.graphs, count, is_mapped=is_mapped) if count else None


def read_topology(file: h5py.File, labels: Labels, is_mapped: bool = False) -> Topology:
    return Topology(
        node_ids=read_text(file, "graph/node_ids", None, is_mapped=is_mapped),
        graph_ids=read_text(file, "graph/graph_ids", None, is_mapped=is_mapped),
        edges=read_array(file, "graph/edges", np.int64, None, 2, is_mapped=is_mapped),
        weights=read_array(file, "graph/weights", np.float64, None, is_mapped=is_mapped),
        extras=read_extras(file, labels, is_mapped),
    )


def _precision(file: h5py.File) -> type[np.floating]:
    """From version 2 on, features may be float64."""
    stored = file["features/data"] if isinstance(file.get("features"), h5py.Group) else file["features"]
    return np.float64 if file.attrs["version"] > 1 and stored.dtype == np.float64 else np.float32


def read_features(file: h5py.File, nodes: int, channels: int, is_mapped: bool = False) -> Features:
    precision = _precision(file)
    if not isinstance(file.get("features"), h5py.Group):
        return read_array(file, "features", precision, nodes, channels, is_mapped=is_mapped)
    if tuple(file["features"].attrs["shape"]) != (nodes, channels):
        raise ValueError(f"/features does not have the shape {(nodes, channels)}")
    data = read_array(file, "features/data", precision, None, is_mapped=is_mapped)
    indices = read_array(file, "features/indices", None, len(data), is_mapped=is_mapped)
    indptr = read_array(file, "features/indptr", None, nodes + 1, is_mapped=is_mapped)
    features = sp.csr_array((data, indices, indptr), shape=(nodes, channels))
    features.check_format(full_check=True)
    return features
