"""The graph's own features."""

from typing import Self

import numpy as np

from glaudio.encoding.voices.base import Voice, standardising
from glaudio.graph.features import Features, dense, nonzeros
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.store.spec import Scaling


class FeatureVoice(Voice):
    name = "features"

    def __init__(self, graph: Graph, has_unit_rows: bool) -> None:
        self.channels, self._features = tuple(graph.schema.channels), graph.features
        self._row_scale = _inverse_lengths(graph.features) if has_unit_rows else None

    @classmethod
    def of(cls, graph: Graph, settings: SignalSettings) -> Self | None:
        return cls(graph, settings.scale == "rows") if graph.schema.width else None

    def block(self, nodes: slice, channels: slice) -> np.ndarray:
        values = dense(self._features[nodes, channels])
        return values if self._row_scale is None else values * self._row_scale[nodes, None]

    def statistics(self) -> Scaling:
        return standardising(self._features)


def _inverse_lengths(features: Features) -> np.ndarray:
    nodes, channels = features.shape
    squares = np.zeros(nodes)
    for positions, values in nonzeros(features):
        np.add.at(squares, positions // channels, values.astype(np.float64) ** 2)
    return np.where(squares > 0, squares, 1) ** -0.5
