"""What every voice is."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
import scipy.sparse as sp

from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Scaling
from glaudio.waves.solvers.base import Footprint, Solver


class Voice(ABC):
    """Most voices are played: the wave spreads their `block`. One that is not is silent there, and gives `heard`."""

    name: ClassVar[str]
    is_played: ClassVar[bool] = True
    versions: ClassVar[int] = 1
    """How many inputs it has. Each is spread on its own, and is heard by its `listeners` alone."""
    channels: tuple[str, ...]
    footprint = Footprint(0, 0)
    """The memory that it holds besides the graph, and that `heard` takes."""

    @classmethod
    @abstractmethod
    def of(cls, graph: Graph, settings: SignalSettings, like: Scaling | None) -> Self | None:
        """The voice, if these settings ask for it. ``like`` is what another signal has learned of its input."""

    @abstractmethod
    def block(self, nodes: slice, channels: slice, version: int = 0) -> np.ndarray:
        """Part of the input, before it is standardised. ``channels`` count from the voice's first."""

    def listeners(self, nodes: slice, version: int) -> np.ndarray:
        """A mask of the nodes that hear this version."""
        return np.ones(nodes.stop - nodes.start, bool)

    def statistics(self, scale: str) -> Scaling:
        """What ``--scale`` does to it. By default, nothing."""
        count = len(self.channels) if scale in ("standard", "quantile") else 0
        return Scaling((0.0,) * count, (1.0,) * count, ((),) * count if scale == "quantile" else ())

    def heard(self, operator: sp.csr_array, solver: Solver) -> np.ndarray:
        """``(nodes, rows, channels)`` on the operator's nodes, for a voice that is not played."""
        raise NotImplementedError(f"the wave computes what is heard of the {self.name}")
