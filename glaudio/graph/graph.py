"""An undirected, weighted graph with features, targets and splits; or many, as one block-diagonal graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import xxhash
from numpy.typing import ArrayLike

from glaudio.errors import GLAudioError
from glaudio.graph import file, hdf5
from glaudio.graph.edges import canonical_edges, check_canonical
from glaudio.graph.features import Features, as_features, check_features, nbytes, nonzeros
from glaudio.graph.foreign import networkx_arrays, pyg_arrays
from glaudio.graph.labels import Labels, array_targets
from glaudio.graph.schema import Column, Schema
from glaudio.graph.splits import as_splits, random_split
from glaudio.outputs import AnyPath, require_space, staged


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Labels):
    """A graph, ready to encode. Build one with the ``from_*`` methods or `load`.

    >>> ring = scipy.sparse.eye_array(5, k=1) + scipy.sparse.eye_array(5, k=-4)
    >>> Graph.from_scipy(ring, np.eye(5))
    Graph(nodes=5, edges=5, graphs=1, channels=5, task='none')
    """

    edges: np.ndarray
    weights: np.ndarray
    features: Features
    node_ids: np.ndarray
    graph_ids: np.ndarray

    def __post_init__(self) -> None:
        super().__post_init__()
        check_canonical(self.edges, self.weights, self.offsets)
        check_features(self.features, self.nodes, self.schema.width)
        if self.node_ids.shape != (self.nodes,) or self.graph_ids.shape != (self.graphs,):
            raise GLAudioError(
                f"There are {self.node_ids.size} node and {self.graph_ids.size} graph identifiers "
                f"for {self.nodes} nodes in {self.graphs} graphs. Give one each."
            )

    def __repr__(self) -> str:
        return (
            f"Graph(nodes={self.nodes}, edges={len(self.edges)}, graphs={self.graphs}, "
            f"channels={self.schema.width}, task={self.schema.task!r})"
        )

    @classmethod
    def from_scipy(
        cls,
        adjacency: Any,
        features: Any = None,
        targets: ArrayLike | None = None,
        splits: ArrayLike | None = None,
        *,
        task: str = "auto",
        node_ids: ArrayLike | None = None,
        offsets: ArrayLike | None = None,
    ) -> Self:
        """From a square weight matrix, of which one triangle is enough, and ``(nodes, channels)`` features.

        ``targets`` has a row per node, or per graph if ``offsets`` says where each graph starts.
        ``splits`` holds names or codes, as ``(items,)`` or ``(folds, items)``; the default is random.
        """
        shape = np.shape(adjacency)
        if len(shape) != 2 or shape[0] != shape[1]:
            raise GLAudioError(f"The adjacency matrix has shape {shape}. Give a square one.")
        entries = sp.csr_array(adjacency).tocoo()
        stored = entries.data != 0
        pairs = np.stack([entries.row[stored], entries.col[stored]], axis=1)
        return cls._from_arrays(
            shape[0], pairs, entries.data[stored], features, targets, splits, task, node_ids, offsets
        )

    @classmethod
    def from_pyg(cls, data: Any, *, splits: ArrayLike | None = None, task: str = "auto") -> Self:
        """From a torch_geometric ``Data``, or a data set or list of them.

        Reads ``x``, ``edge_index``, ``edge_weight``, ``y`` and the masks of one or many folds.
        """
        arrays = pyg_arrays(data)
        if splits is not None:
            arrays["splits"] = splits
        return cls._from_arrays(**arrays, task=task)

    @classmethod
    def from_networkx(
        cls,
        graph: Any,
        features: str | Sequence[str] | ArrayLike | None = None,
        target: str | None = None,
        *,
        split: str | None = None,
        weight: str | None = "weight",
        task: str = "auto",
    ) -> Self:
        """From a NetworkX graph. The arguments name its attributes; ``features`` may also be an array."""
        return cls._from_arrays(**networkx_arrays(graph, features, target, split, weight), task=task)

    @classmethod
    def _from_arrays(
        cls,
        nodes: int,
        pairs: np.ndarray,
        weights: np.ndarray | None,
        features: Any,
        targets: ArrayLike | None,
        splits: ArrayLike | None,
        task: str,
        node_ids: ArrayLike | None = None,
        offsets: ArrayLike | None = None,
        columns: tuple[Column, ...] = (),
    ) -> Self:
        starts = np.asarray([0, nodes] if offsets is None else offsets, dtype=np.int64)
        matrix = as_features(features, nodes)
        if matrix.ndim != 2 or matrix.shape[0] != nodes:
            raise GLAudioError(f"The features have shape {matrix.shape} for {nodes} nodes. Give one row a node.")
        if not starts.size or starts.flat[-1] != nodes:
            raise GLAudioError(f"The offsets must end with the number of nodes, {nodes}.")
        if not columns and matrix.shape[1]:
            columns = (Column(name="x", kind="vector", size=matrix.shape[1]),)
        fields: dict[str, Any] = {}
        if targets is None:
            values = np.zeros((nodes if offsets is None else len(starts) - 1, 0))
        else:
            values, fields = array_targets(targets, task)
        per_graph = offsets is not None and len(values) == len(starts) - 1
        schema = Schema(level="graph" if per_graph else "node", columns=columns, **fields)
        codes = random_split(values, schema.level, schema.has_one_class) if splits is None else as_splits(splits)
        names = identifiers(nodes, node_ids)
        if node_ids is not None and len(set(names.tolist())) < len(names):
            raise GLAudioError("Two nodes have the same identifier as text. Give each its own.")
        edges, weights = canonical_edges(pairs, weights, nodes)
        return cls(schema, starts, values, codes, edges, weights, matrix, names, identifiers(len(starts) - 1))

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        with hdf5.open_file(path, hdf5.GRAPH) as source, hdf5.blaming(path):
            labels = file.read_labels(source)
            features = file.read_features(source, labels.nodes, labels.schema.width)
            return cls(**vars(labels), **file.read_topology(source)._asdict(), features=features)

    def save(self, path: AnyPath) -> None:
        hdf5.refuse_to_replace_other(path, hdf5.GRAPH)
        with staged(path) as partial:
            require_space(partial, file.stored_size(self, self.topology) + nbytes(self.features))
            with hdf5.new_file(partial) as target:
                file.write_graph(target, hdf5.GRAPH, self, self.topology, self.fingerprint)
                file.write_features(target, self.features)

    @property
    def topology(self) -> file.Topology:
        return file.Topology(self.node_ids, self.graph_ids, self.edges, self.weights)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the identifiers, edges, weights and features, whether those are dense or sparse."""
        positions, values = xxhash.xxh3_128(), xxhash.xxh3_128()
        for where, found in nonzeros(self.features):
            positions.update(where.data)
            values.update(found.data)
        digest = xxhash.xxh3_128(f"{self.features.shape}{positions.hexdigest()}{values.hexdigest()}".encode())
        for names in (self.node_ids, self.graph_ids):
            for start in range(0, len(names), 1 << 16):
                digest.update("\0".join([*names[start : start + (1 << 16)].tolist(), ""]).encode())
        for array in (self.offsets, self.edges, self.weights):
            digest.update(np.ascontiguousarray(array).ravel().data)
        return digest.hexdigest()


def identifiers(count: int, given: Any = None) -> np.ndarray:
    """Identifiers as text: the ``given`` ones, or the numbers from 0."""
    if given is None:
        return np.arange(count).astype(hdf5.TEXT)
    names = given.tolist() if hasattr(given, "tolist") else given
    return np.array([str(name) for name in names], dtype=hdf5.TEXT)
