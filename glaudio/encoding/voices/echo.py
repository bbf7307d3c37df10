"""What each node hears of its own impulse, ``r_i(L)[v, v]``. It tells of rings, which spread features cannot."""

from typing import Self

import numpy as np
import scipy.sparse as sp

from glaudio.encoding.voices.base import Voice
from glaudio.errors import GLAudioError
from glaudio.graph.components import component_sizes
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Scaling
from glaudio.waves import modes
from glaudio.waves.solvers.base import Footprint, Solver


class Echo(Voice):
    name = "echo"
    is_played = False
    channels = ("echo",)

    def __init__(self, graph: Graph) -> None:
        largest = int(component_sizes(graph).max())
        if largest > modes.DENSE:
            raise GLAudioError(
                f"The echo needs every mode, so it takes components of up to {modes.DENSE:,} nodes, and this graph "
                f"has one of {largest:,}. Use --structure degree."
            )
        self.footprint = Footprint(0, modes.working_bytes(largest, None))

    @classmethod
    def of(cls, graph: Graph, settings: SignalSettings, like: Scaling | None) -> Self | None:
        return cls(graph) if settings.structure == "echo" else None

    def block(self, nodes: slice, channels: slice, version: int = 0) -> np.ndarray:
        return np.zeros((nodes.stop - nodes.start, 1))

    def heard(self, operator: sp.csr_array, solver: Solver) -> np.ndarray:
        heard = np.empty((operator.shape[0], solver.rows, 1), np.float32)
        for batch in modes.decompose(operator, solver.wave.bound):
            heard[batch.nodes, :, 0] = batch.diagonal(lambda values: solver.stored(solver.wave.response(values)))
        return heard
