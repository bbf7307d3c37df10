"""Connected components."""

from bisect import bisect_left

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from glaudio.arithmetic import bounded
from glaudio.graph.edges import EDGE_BLOCK
from glaudio.graph.graph import Graph


def components(matrix: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The nodes, listed component by component, and each component's size."""
    _, component = connected_components(matrix, directed=False)
    return np.argsort(component, kind="stable"), np.bincount(component)


def component_sizes(graph: Graph) -> np.ndarray:
    """Those of a collection are found a few graphs at a time."""
    sizes = []
    for graphs in bounded(graph.offsets, EDGE_BLOCK):
        first, stop = graph.offsets[[graphs.start, graphs.stop]].tolist()
        edges = graph.edges[bisect_left(graph.edges[:, 0], first) : bisect_left(graph.edges[:, 0], stop)] - first
        sizes.append(components(sp.csr_array((np.ones(len(edges), bool), edges.T), (stop - first, stop - first)))[1])
    return np.concatenate(sizes)
