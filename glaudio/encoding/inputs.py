"""From a graph's features to the wave's initial displacement ``x``: scaling and structure channels."""

from dataclasses import dataclass

import numpy as np

from glaudio.errors import GLAudioError
from glaudio.graph.components import component_sizes
from glaudio.graph.features import BLOCK, Features, nonzeros
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import degrees
from glaudio.settings import WIDE, SignalSettings
from glaudio.store.spec import Scaling
from glaudio.waves.modes import DENSE

AUTO_ECHO = 512
"""``auto`` adds the echo to collections of graphs whose components have at most this many nodes."""
NEIGHBOURS = ("neighbours=1", "neighbours=2", "neighbours=3", "neighbours=4", "neighbours>4")
STRUCTURE = {"none": (), "degree": ("log_degree",), "echo": ("log_degree", *NEIGHBOURS, "echo")}
LARGEST_INPUT = 1e30
"""Larger values could overflow float32 when many of them meet at one node."""


def with_choices(graph: Graph, settings: SignalSettings) -> SignalSettings:
    """``settings`` with ``auto`` decided from the features and the edges, never the labels."""
    scale, structure, channels = settings.scale, settings.structure, graph.schema.width
    if scale == "auto":
        found = [(len(values), bool((values == 1).all())) for _, values in nonzeros(graph.features)]
        is_sparse = 2 * sum(count for count, _ in found) < graph.nodes * channels
        is_indicator = channels > 0 and all(ones for _, ones in found)
        # A few measurements beside many one-hot categories are sparse too, but differ in their units.
        numbers = sum(column.width for column in graph.schema.columns if column.kind != "category")
        if is_sparse and (channels if is_indicator else numbers) > WIDE:
            scale = "rows"
        else:
            scale = "none" if is_indicator else "standard"
    largest = component_sizes(graph).max() if structure == "echo" or graph.graphs > 1 else np.inf
    if structure == "auto":
        structure = "echo" if largest <= AUTO_ECHO else "degree" if channels <= WIDE else "none"
    if structure == "echo" and largest > DENSE:
        raise GLAudioError(
            f"The echo needs every mode, so it takes components of up to {DENSE:,} nodes, and this graph has "
            f"one of {largest:,}. Use --structure degree."
        )
    if structure == "none" and not channels:
        raise GLAudioError("The graph has no features, so there is nothing to propagate. Use --structure degree.")
    return settings.but(scale=scale, structure=structure)


@dataclass(frozen=True)
class Inputs:
    """``x``, made dense one block at a time. The echo's channel is silent here: it is not propagated."""

    features: Features
    structure: np.ndarray
    row_scale: np.ndarray | None
    scaling: Scaling

    @classmethod
    def of(cls, graph: Graph, settings: SignalSettings, scaling: Scaling | None) -> "Inputs":
        """The graph's inputs under the given statistics, or else under its own."""
        features, structure = graph.features, _structure(graph, settings.structure)
        if scaling is None:
            scaling = _statistics(features, structure) if settings.scale == "standard" else Scaling()
        row_scale = _inverse_lengths(features) if settings.scale == "rows" else None
        return cls(features, structure, row_scale, scaling)

    def block(self, nodes: slice, channels: slice) -> np.ndarray:
        """``x[nodes, channels]`` in float64."""
        count = self.features.shape[1]
        own = self.features[nodes, min(channels.start, count) : min(channels.stop, count)]
        x = (own if isinstance(own, np.ndarray) else own.toarray()).astype(np.float64)
        if self.row_scale is not None:
            x *= self.row_scale[nodes, None]
        if channels.stop > count:
            x = np.hstack([x, self.structure[nodes, max(channels.start - count, 0) : channels.stop - count]])
        if self.scaling.mean:
            x -= self.scaling.mean[channels]
            x /= self.scaling.deviation[channels]
        if max(x.max(), -x.min()) > LARGEST_INPUT:
            raise GLAudioError(f"A feature exceeds {LARGEST_INPUT:g}, too much for float32. Use --scale standard.")
        return x


def _structure(graph: Graph, kind: str) -> np.ndarray:
    channels = np.zeros((graph.nodes, len(STRUCTURE[kind])), np.float32)
    if kind != "none":
        channels[:, 0] = np.log1p(degrees(graph))
    if kind == "echo":
        neighbours = np.minimum(np.bincount(graph.edges.ravel(), minlength=graph.nodes), len(NEIGHBOURS))
        channels[:, 1:-1] = neighbours[:, None] == 1 + np.arange(len(NEIGHBOURS))
    return channels


def _inverse_lengths(features: Features) -> np.ndarray:
    nodes, channels = features.shape
    squares = np.zeros(nodes)
    for positions, values in nonzeros(features):
        np.add.at(squares, positions // channels, values.astype(np.float64) ** 2)
    return np.where(squares > 0, squares, 1) ** -0.5


def _statistics(*matrices: Features) -> Scaling:
    """Each channel's mean and deviation. A constant channel becomes 1 or -1, so that its wave is not lost."""
    mean = np.concatenate([_moment(matrix, 1) for matrix in matrices])
    centres = np.split(mean, np.cumsum([matrix.shape[1] for matrix in matrices])[:-1])
    deviation = np.sqrt(np.concatenate([_moment(m, 2, c) for m, c in zip(matrices, centres, strict=True)]))
    varies = deviation > 1e-10 * np.abs(mean)
    deviation = np.where(varies, deviation, np.where(mean == 0, 1, np.abs(mean)))
    return Scaling(tuple(np.where(varies, mean, 0).tolist()), tuple(deviation.tolist()))


def _moment(matrix: Features, power: int, centre: np.ndarray | float = 0.0) -> np.ndarray:
    nodes, channels = matrix.shape
    total, step = np.zeros(channels), max(1, BLOCK // max(channels, 1))
    for start in range(0, nodes, step):
        part = matrix[start : start + step]
        dense = (part if isinstance(part, np.ndarray) else part.toarray()).astype(np.float64)
        total += ((dense - centre) ** power).sum(axis=0)
    return total / nodes
