"""An undirected, weighted graph with features, targets and splits; or many, as one block-diagonal graph."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import h5py
import numpy as np
import xxhash
from numpy.typing import ArrayLike

from glaudio.errors import GLAudioError
from glaudio.graph import entries, file, hdf5
from glaudio.graph.edges import canonical_edges, check_canonical
from glaudio.graph.features import Features, check_features, nbytes, nonzeros
from glaudio.graph.folding import with_folded_edges
from glaudio.graph.labels import Labels
from glaudio.graph.schema import Schema
from glaudio.graph.splits import as_splits, random_split
from glaudio.outputs import AnyPath, require_space, staged
from glaudio.settings import DataSettings
from glaudio.spill import pages_within

if TYPE_CHECKING:  # The readers of other libraries' objects need Arrow, which encoding and training do without.
    from glaudio.graph.foreign import Parts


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
    extras: np.ndarray | None = None
    """``(graphs, values)`` in float64 that belong to whole graphs. NaN is unknown."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_canonical(self.edges, self.weights, self.offsets)
        check_features(self.features, self.nodes, self.schema.width)
        count = len(self.schema.extra_channels)
        if (None if self.extras is None else self.extras.shape) != ((self.graphs, count) if count else None):
            raise GLAudioError(
                f"The whole-graph values do not have the shape {(self.graphs, count)}. Give one row a graph."
            )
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
        repeated: str = "refuse",
    ) -> Self:
        """From a square weight matrix, of which one triangle is enough, and ``(nodes, channels)`` features.

        ``targets`` has a row per node, or per graph if ``offsets`` says where each graph starts.
        ``splits`` holds names or codes, as ``(items,)`` or ``(folds, items)``; the default is random.
        ``repeated`` merges the two triangles' weights where they differ: by their sum, mean or max.
        """
        from glaudio.graph.foreign import scipy_parts

        parts = scipy_parts(adjacency)._replace(features=features, targets=targets, splits=splits)
        return cls._from_parts(parts._replace(node_ids=node_ids, offsets=offsets), task=task, repeated=repeated)

    @classmethod
    def from_pyg(
        cls,
        data: Any,
        *,
        splits: ArrayLike | None = None,
        task: str = "auto",
        repeated: str = "refuse",
        edge_features: bool = False,
        directed: bool = False,
    ) -> Self:
        """From a torch_geometric ``Data``, or a data set or list of them.

        Reads ``x``, ``edge_index``, ``edge_weight`` or ``weight``, ``y`` and the masks of one or many folds.
        With ``edge_features`` it folds ``edge_attr`` into the nodes' channels: integers as categories, and floats as
        numbers. ``directed`` keeps incoming and outgoing edges apart there.
        """
        from glaudio.graph.foreign import pyg_parts

        parts = pyg_parts(data, edge_features)
        parts = parts if splits is None else parts._replace(splits=splits)
        return cls._from_parts(parts, task=task, repeated=repeated, directed=directed)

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
        repeated: str = "refuse",
        categorical: str | Sequence[str] = (),
        fill_missing: str | None = None,
        text: str | Sequence[str] = (),
        date: str | Sequence[str] = (),
        edge_features: str | Sequence[str] = (),
        directed: bool = False,
    ) -> Self:
        """From a NetworkX graph. The arguments name its attributes; ``features`` may also be an array or a DataFrame.

        ``edge_features`` names the edges' attributes. The keywords from ``task`` on are otherwise ``prepare``'s flags.
        """
        from glaudio.graph.foreign import networkx_parts

        if directed and not graph.is_directed():
            raise GLAudioError("directed=True does not apply to an undirected graph. Leave it out.")
        parts = networkx_parts(graph, features, target, split, weight, edge_features)
        kinds = {"categorical": categorical, "text": text, "date": date}
        return cls._from_parts(
            parts, task=task, repeated=repeated, fill_missing=fill_missing, directed=directed, **kinds
        )

    @classmethod
    def _from_parts(cls, parts: "Parts", **options: Any) -> Self:
        from glaudio.graph import arrays

        settings, nodes = DataSettings.of(options), parts.nodes
        starts = np.asarray([0, nodes] if parts.offsets is None else parts.offsets, dtype=np.int64)
        if not starts.size or starts.flat[-1] != nodes:
            raise GLAudioError(f"The offsets must end with the number of nodes, {nodes}.")
        names = identifiers(nodes, parts.node_ids)
        if parts.node_ids is not None and len(set(names.tolist())) < len(names):
            raise GLAudioError("Two nodes have the same identifier as text. Give each its own.")
        features, targets, splits = parts.features, parts.targets, parts.splits
        if parts.node_ids is not None:
            features = arrays.in_order_of(names, features, "features")
            if parts.offsets is None:
                targets, splits = (
                    arrays.in_order_of(names, targets, "targets"),
                    arrays.in_order_of(names, splits, "splits"),
                )
        columns, matrix = arrays.read_features(features, nodes, settings)
        values, fields = arrays.read_targets(targets, nodes if parts.offsets is None else len(starts) - 1, settings)
        per_graph = parts.offsets is not None and len(values) == len(starts) - 1
        edges, weights = canonical_edges(parts.pairs, parts.weights, nodes, repeated=settings.repeated)
        carried, pairs = arrays.read_edge_values(parts.carried, len(parts.pairs), settings), parts.pairs.reshape(-1, 2)
        matrix = with_folded_edges(
            matrix, pairs.astype(np.int64), carried, settings.directed, settings.repeated != "refuse"
        )
        fields |= {"columns": columns, "edge_columns": carried.columns, "directed": settings.directed}
        schema = Schema(level="graph" if per_graph else "node", **fields)
        if splits is None:
            codes = random_split(values, schema.level, schema.has_one_class)
        else:
            codes = as_splits(arrays.untracked(splits))
        return cls(schema, starts, values, codes, edges, weights, matrix, names, identifiers(len(starts) - 1))

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        with hdf5.open_file(path, hdf5.GRAPH) as source, hdf5.as_damage_to(path):
            return cls._read(source, is_mapped=False)

    @classmethod
    def open(cls, path: AnyPath, memory: int = 1 << 30) -> Self:
        """Like `load`, but only the labels are held. The rest is read from the file as it is used."""
        source = hdf5.open_file(path, hdf5.GRAPH)  # It is closed when the identifiers are let go.
        with ExitStack() as on_error, hdf5.as_damage_to(path), pages_within(memory):
            on_error.push(source)
            graph = cls._read(source, is_mapped=True)
            on_error.pop_all()
        return graph

    @classmethod
    def _read(cls, source: h5py.File, is_mapped: bool) -> Self:
        labels = file.read_labels(source)
        features = file.read_features(source, labels.nodes, labels.schema.width, is_mapped)
        graph = cls(**vars(labels), **file.read_topology(source, labels, is_mapped)._asdict(), features=features)
        if entries.CHECKSUMS not in source.attrs:
            if source.attrs["fingerprint"] != graph.fingerprint:
                raise ValueError("its identifiers, edges or features do not match its fingerprint")
        elif is_mapped and not entries.unchecked(source, checks=False):  # Then it is the graph that was hashed.
            vars(graph)["fingerprint"] = str(source.attrs["fingerprint"])
        return graph

    def save(self, path: AnyPath) -> None:
        hdf5.refuse_to_replace_other(path, hdf5.GRAPH)
        with staged(path) as partial:
            require_space(partial, file.stored_size(self, self.topology) + nbytes(self.features))
            with hdf5.new_file(partial) as target:
                version = 2 if self.features.dtype == np.float64 else self.schema.version
                attributes = {"format": hdf5.GRAPH, "version": version, "fingerprint": self.fingerprint}
                entries.write_attributes(target, attributes)
                file.write_graph(target, self, self.topology)
                file.write_features(target, self.features)

    @property
    def topology(self) -> file.Topology:
        return file.Topology(self.node_ids, self.graph_ids, self.edges, self.weights, self.extras)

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
        for array in (self.offsets, self.edges, self.weights, *([] if self.extras is None else [self.extras])):
            for _, part in entries.parts(array):
                digest.update(np.ascontiguousarray(part).ravel().data)
        return digest.hexdigest()


def identifiers(count: int, given: Any = None) -> np.ndarray:
    """Identifiers as text: the ``given`` ones, or the numbers from 0."""
    if given is None:
        return np.arange(count).astype(entries.TEXT)
    names = [str(name) for name in (given.tolist() if hasattr(given, "tolist") else given)]
    if "\0" in "".join(names):
        raise GLAudioError("An identifier has a NUL character, which a graph file cannot hold. Remove it.")
    return np.array(names, dtype=entries.TEXT)
