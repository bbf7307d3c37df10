"""What the edges say of a node: its degree and, beside the echo, how many neighbours it has."""

from typing import Self

import numpy as np

from glaudio.encoding import statistics
from glaudio.encoding.voices.base import Voice
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import degrees
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Scaling
from glaudio.waves.solvers.base import Footprint

NEIGHBOURS = ("neighbours=1", "neighbours=2", "neighbours=3", "neighbours=4", "neighbours>4")


class Structure(Voice):
    name = "structure"

    def __init__(self, graph: Graph, counts_neighbours: bool) -> None:
        self.channels = ("log_degree", *(NEIGHBOURS if counts_neighbours else ()))
        self._values = np.empty((graph.nodes, len(self.channels)), np.float32)
        self._values[:, 0] = np.log1p(degrees(graph))
        if counts_neighbours:
            neighbours = np.minimum(degrees(graph, weighted=False), len(NEIGHBOURS))
            self._values[:, 1:] = neighbours[:, None] == 1 + np.arange(len(NEIGHBOURS))
        self.footprint = Footprint(self._values.nbytes, 0)

    @classmethod
    def of(cls, graph: Graph, settings: SignalSettings, like: Scaling | None) -> Self | None:
        return None if settings.structure == "none" else cls(graph, settings.structure == "echo")

    def block(self, nodes: slice, channels: slice, version: int = 0) -> np.ndarray:
        return self._values[nodes, channels]

    def statistics(self, scale: str) -> Scaling:
        return statistics.scaling(self._values, scale)
