"""The random-walk encoding that the hybrid model's GCN branch reads."""

import numpy as np
import scipy.sparse as sp

from glaudio.errors import GLAudioError
from glaudio.graph.components import components
from glaudio.graph.graph import Graph
from glaudio.graph.labels import ranges
from glaudio.graph.laplacian import laplacian

LARGEST_COMPONENT = 30_000
"""The work grows with the square of a component's size."""
IMPULSES = 32


def return_probabilities(graph: Graph, steps: int) -> np.ndarray:
    """``(nodes, steps)``: the chance that a random walk is back at its start after 1, 2, ... steps.

    An isolated node's walk stays where it is. Components cannot hear each other, so the
    ``j``-th nodes of all components share one impulse channel.
    """
    returns = np.zeros((graph.nodes, steps), np.float32)
    if not steps:
        return returns
    # Similar to the transition matrix D^-1 W, so the powers have the same diagonal.
    walk = (sp.eye_array(graph.nodes) - laplacian(graph, "normalized")).tocsr().astype(np.float32)
    order, sizes = components(walk)
    if sizes.max() > LARGEST_COMPONENT:
        raise GLAudioError(
            f"The random-walk encoding takes components of up to {LARGEST_COMPONENT:,} nodes, "
            f"and this graph has one of {sizes.max():,}. Pass --walk-steps 0."
        )
    rank, size = ranges(np.zeros_like(sizes), sizes), np.repeat(sizes, sizes)
    for first in range(0, sizes.max(), IMPULSES):
        nodes, channel = order[size > first], rank[size > first] - first
        (rows,) = np.nonzero((channel >= 0) & (channel < IMPULSES))
        part = walk[nodes][:, nodes]
        state = np.zeros((len(nodes), IMPULSES), np.float32)
        state[rows, channel[rows]] = 1
        for step in range(steps):
            state = part @ state
            returns[nodes[rows], step] = state[rows, channel[rows]]
    return returns
