"""A whole signal as one array, for those that fit in memory."""

import numpy as np

from glaudio.arithmetic import slices
from glaudio.encoding.blas import one_blas_thread
from glaudio.encoding.budget import building_bytes, graph_bytes
from glaudio.encoding.executors.threads import Threads
from glaudio.encoding.job import Job
from glaudio.encoding.plan import Plan, Tile
from glaudio.encoding.terms import Terms
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Scaling
from glaudio.waves.crew import Crew

EXPANSION_BYTES = 1 << 22
"""What a thread expands at a time."""


class InMemory(Job):
    """No file's layout depends on its cut, so its tiles are as wide as the memory allows."""

    def __init__(self, graph: Graph, settings: SignalSettings, scaling: Scaling | None, memory: int) -> None:
        super().__init__(graph, settings.but(layout="samples"), scaling, memory)
        self.bind(graph)
        self.signal = np.empty(self.plan.grid.shape, np.float32)

    def _cut(self, graph: Graph, memory: int) -> Plan:
        unused = memory - graph_bytes(graph) - building_bytes(graph.nodes, len(graph.edges))
        return Plan.of(graph, self.solver, len(self.chorus.channels), spare=unused // 2)

    def _array_for_terms(self, nodes: slice, channels: slice) -> np.ndarray:
        """Terms that are the samples already go straight to their place, unless tiles overlap."""
        if self.solver.mix is None and not self.plan.cuts_nodes:
            return self.signal[nodes, :, channels].transpose(1, 0, 2)
        return super()._array_for_terms(nodes, channels)

    def deliver(self, tile: Tile, terms: Terms, crew: Crew) -> None:
        out = self.signal[self.plan.nodes(tile), :, self.plan.grid.channels(tile.column)]
        parts = slices(len(out), max(1, EXPANSION_BYTES // out[0].nbytes))
        crew.each(lambda nodes: terms.expand(nodes, out[nodes]), parts)  # NumPy skips a copy onto itself.


def signal_of(graph: Graph, settings: SignalSettings, memory: int, scaling: Scaling | None = None) -> np.ndarray:
    """``(nodes, samples, channels)``. ``memory`` bounds the work, not the result."""
    with one_blas_thread():
        job = InMemory(graph, settings, scaling, memory)
        Threads(None).run(job, job.plan.tiles, job.deliver)
    return job.signal
