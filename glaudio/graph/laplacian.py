"""The operators that carry the wave. ``W`` is the weight matrix and ``D`` its degree matrix."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse as sp

from glaudio.graph.graph import Graph

Terms = tuple[np.ndarray, np.ndarray]


def _combinatorial(degree: np.ndarray) -> Terms:
    """``D - W``"""
    return degree, np.ones_like(degree)


def _normalized(degree: np.ndarray) -> Terms:
    """``D^-1/2 (D - W) D^-1/2``. An isolated node's row is zero, so it holds its value."""
    linked = degree > 0
    return linked.astype(float), np.where(linked, degree, 1) ** -0.5


def _renormalized(degree: np.ndarray) -> Terms:
    """``I - (D + I)^-1/2 (W + I) (D + I)^-1/2``, as GCN uses."""
    return degree / (degree + 1), (degree + 1) ** -0.5


LAPLACIANS: dict[str, Callable[[np.ndarray], Terms]] = {
    "combinatorial": _combinatorial,
    "normalized": _normalized,
    "renormalized": _renormalized,
    "random-walk": _renormalized,
}
"""Each maps the degrees to ``(d, s)`` such that ``L = diag(d) - diag(s) W diag(s)``."""


def degrees(graph: Graph) -> np.ndarray:
    low, high = graph.edges.T
    total = np.bincount(low, graph.weights, graph.nodes) + np.bincount(high, graph.weights, graph.nodes)
    return total.astype(np.float64)


def node_weights(graph: Graph, kind: str) -> np.ndarray | None:
    """``(nodes, 1)`` values ``s``, if the signal is ``r(L) (s x) / s``.

    ``random-walk`` is ``I - (D + I)^-1 (W + I)``, which is not symmetric. It is the renormalized operator
    between such a scaling and its inverse. A constant then stays constant, and a hub hears an average.
    """
    return np.sqrt(degrees(graph) + 1)[:, None] if kind == "random-walk" else None


def upper_triangle(graph: Graph, values: np.ndarray) -> sp.csr_array:
    """The matrix with one value per edge above its diagonal. Sorted edges are CSR already."""
    return _from_sorted(graph.edges[:, 0], graph.edges[:, 1], values, graph.nodes)


def _lower_triangle(graph: Graph, values: np.ndarray) -> sp.csr_array:
    """The transpose of `upper_triangle`. A sort and a gather miss the cache far less than SciPy's scatter does."""
    low, high = graph.edges.T
    bits = len(values).bit_length()
    if bits + graph.nodes.bit_length() > 63:
        return upper_triangle(graph, values).T.tocsr()
    order = high << bits
    order |= np.arange(len(values))
    order.sort()
    rows = order >> bits
    order &= (1 << bits) - 1
    return _from_sorted(rows, low[order], values[order], graph.nodes)


def _from_sorted(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, nodes: int) -> sp.csr_array:
    index = np.int32 if 2 * len(values) + nodes < 2**31 else np.int64
    starts = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=nodes))])
    return sp.csr_array((values, columns.astype(index), starts.astype(index)), (nodes, nodes))


def laplacian(graph: Graph, kind: str = "renormalized", shift: bool = False) -> sp.csr_array:
    """The ``(nodes, nodes)`` operator in float64. ``shift`` adds the identity."""
    diagonal, scale = LAPLACIANS[kind](degrees(graph))
    values = -graph.weights * scale[graph.edges[:, 0]] * scale[graph.edges[:, 1]]
    with ThreadPoolExecutor(1) as beside:
        lower = beside.submit(_lower_triangle, graph, values)
        upper = upper_triangle(graph, values) + sp.diags_array(diagonal + shift, format="csr")
    del values  # Building the operator is an encoding's peak of memory.
    return upper + lower.result()


def eigenvalue_bound(graph: Graph, kind: str = "renormalized", shift: bool = False) -> float:
    """A cheap, positive, true upper bound on the operator's eigenvalues.

    For ``D - W`` it is the largest sum of an edge's two degrees (Anderson and Morley 1985).
    """
    if kind != "combinatorial":
        return 2.0 + shift
    degree = degrees(graph)
    return float((degree[graph.edges[:, 0]] + degree[graph.edges[:, 1]]).max(initial=0) + shift) or 1.0
