"""What every voice is."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import slices
from glaudio.graph.features import BLOCK, Features, dense
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.store.spec import Scaling
from glaudio.waves.solvers.base import Footprint, Solver


class Voice(ABC):
    """Most voices are played: the wave spreads their `block`. One that is not is silent there, and gives `heard`."""

    name: ClassVar[str]
    is_played: ClassVar[bool] = True
    channels: tuple[str, ...]
    footprint = Footprint(0, 0)
    """The memory that it holds besides the graph, and that `heard` takes."""

    @classmethod
    @abstractmethod
    def of(cls, graph: Graph, settings: SignalSettings) -> Self | None:
        """The voice, if these settings ask for it."""

    @abstractmethod
    def block(self, nodes: slice, channels: slice) -> np.ndarray:
        """Part of the input, before it is standardised. ``channels`` count from the voice's first."""

    def statistics(self) -> Scaling:
        """What ``--scale standard`` does to it. By default, nothing."""
        return Scaling((0.0,) * len(self.channels), (1.0,) * len(self.channels))

    def heard(self, operator: sp.csr_array, solver: Solver) -> np.ndarray:
        """``(nodes, rows, channels)`` on the operator's nodes, for a voice that is not played."""
        raise NotImplementedError(f"the wave computes what is heard of the {self.name}")


def standardising(matrix: Features) -> Scaling:
    """Each column's mean and deviation. A constant column becomes 1 or -1, so that its wave is not lost."""
    nodes, channels = matrix.shape
    parts = slices(nodes, max(1, BLOCK // channels))
    mean = sum(dense(matrix[part]).sum(axis=0, dtype=np.float64) for part in parts) / np.float64(nodes)
    deviation = np.sqrt(sum(np.square(dense(matrix[part]) - mean).sum(axis=0) for part in parts) / nodes)
    varies = deviation > 1e-10 * np.abs(mean)
    deviation = np.where(varies, deviation, np.where(mean == 0, 1, np.abs(mean)))
    return Scaling(tuple(np.where(varies, mean, 0).tolist()), tuple(deviation.tolist()))
