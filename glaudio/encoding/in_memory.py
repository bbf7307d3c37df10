"""A whole signal as one array, for those that fit in memory."""

import numpy as np

from glaudio.encoding.blas import one_blas_thread
from glaudio.encoding.executors.threads import Threads
from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile
from glaudio.encoding.terms import Terms
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.waves.crew import Crew


def signal_of(graph: Graph, settings: SignalSettings, memory: int) -> np.ndarray:
    """``(nodes, samples, channels)``. ``memory`` bounds the work, not the result."""
    with one_blas_thread():
        job = Job(graph, settings.but(layout="samples"), None, memory)
        plan, signal = job.plan, np.empty(job.plan.grid.shape, np.float32)

        def deliver(tile: Tile, terms: Terms, crew: Crew) -> None:
            terms.expand(slice(None), signal[plan.nodes(tile), :, plan.grid.channels(tile.column)])

        Threads(None).run(job, plan.tiles, deliver)
    return signal
