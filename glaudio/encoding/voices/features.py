"""The graph's own features, with those that were folded in from its edges."""

from dataclasses import replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import slices
from glaudio.encoding import statistics
from glaudio.encoding.voices.base import Voice
from glaudio.graph.features import BLOCK, Features, dense, nbytes, nonzeros
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Projection, Scaling
from glaudio.waves.solvers.base import Footprint


class FeatureVoice(Voice):
    name = "features"

    def __init__(self, graph: Graph, settings: SignalSettings, like: Scaling | None) -> None:
        self.channels, self._features = tuple(graph.schema.channels), graph.features
        self._row_scale = _inverse_lengths(graph.features) if settings.scale == "rows" else None
        self._projection = like.projection if like else None
        if settings.channels:
            self._projection = self._projection or self._fit_projection(graph, settings.channels, settings.scale)
            self._project(self._projection)

    @classmethod
    def of(cls, graph: Graph, settings: SignalSettings, like: Scaling | None) -> Self | None:
        return cls(graph, settings, like) if graph.schema.width or settings.channels else None

    def _fit_projection(self, graph: Graph, count: int, scale: str) -> Projection:
        """Separate columns of numbers differ in their units, so those are first brought to one size."""
        sources, gains = statistics.wide_channels(graph.schema, count), np.ones(graph.schema.width)
        sample = statistics.some_rows(self._features)
        (numbers,) = np.nonzero([c.kind in ("number", "date") for c in graph.schema.columns for _ in range(c.width)])
        if scale in ("standard", "quantile") and len(numbers := np.intersect1d(numbers, sources)):
            spread = statistics.standardising(sample[:, numbers])
            gains[numbers] = 1 / np.hypot(spread.mean, spread.deviation)
        if self._row_scale is not None:
            sample = sp.diags_array(statistics.some_rows(self._row_scale)) @ sample
        return statistics.leading_vectors(sample, sources, count, gains[sources])

    def _project(self, projection: Projection) -> None:
        """Replace the wide channels with their components, which come first."""
        nodes, sources, weights = self._features.shape[0], list(projection.sources), projection.weights
        kept = np.setdiff1d(np.arange(len(self.channels)), sources)
        narrow = np.empty((nodes, weights.shape[1] + len(kept)), self._features.dtype)
        for part in slices(nodes, max(1, BLOCK * nodes // max(self._features.size, 1))):
            rows = self._features[part]
            narrow[part] = np.hstack([rows[:, sources] @ weights, dense(rows[:, kept])])
        self.channels = (*(f"component{i}" for i in range(weights.shape[1])), *(self.channels[i] for i in kept))
        self._features, self.footprint = narrow, Footprint(nbytes(narrow), 0)

    def block(self, nodes: slice, channels: slice, version: int = 0) -> np.ndarray:
        values = dense(self._features[nodes, channels])
        return values if self._row_scale is None else values * self._row_scale[nodes, None]

    def statistics(self, scale: str) -> Scaling:
        return replace(statistics.scaling(self._features, scale), projection=self._projection)


def _inverse_lengths(features: Features) -> np.ndarray:
    nodes, channels = features.shape
    squares = np.zeros(nodes)
    for positions, values in nonzeros(features):
        np.add.at(squares, positions // channels, values.astype(np.float64) ** 2)
    return np.where(squares > 0, squares, 1) ** -0.5
