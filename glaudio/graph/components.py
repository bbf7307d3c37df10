"""Connected components."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import upper_triangle


def components(matrix: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The nodes, listed component by component, and each component's size."""
    _, component = connected_components(matrix, directed=False)
    return np.argsort(component, kind="stable"), np.bincount(component)


def component_sizes(graph: Graph) -> np.ndarray:
    return components(upper_triangle(graph, graph.weights))[1]
