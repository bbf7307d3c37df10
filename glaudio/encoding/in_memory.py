"""A whole signal as one array, for those that fit in memory."""

import numpy as np

from glaudio.encoding.plan import Heard, Plan, Tile
from glaudio.encoding.threads import one_blas_thread, run_on_threads
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings


def signal_of(graph: Graph, settings: SignalSettings, memory: int) -> np.ndarray:
    """``(nodes, samples, channels)``. ``memory`` bounds the work, not the result."""
    with one_blas_thread():
        plan = Plan.of(graph, settings.but(layout="samples"), None, memory)
        signal, grid = np.empty(plan.grid.shape, np.float32), plan.grid

        def deliver(tile: Tile, heard: Heard) -> None:
            nodes = slice(grid.nodes(tile.blocks[0]).start, grid.nodes(tile.blocks[-1]).stop)
            plan.expand(heard, slice(None), signal[nodes, :, grid.channels(tile.column)])

        run_on_threads(plan, plan.tiles, deliver, None)
    return signal
