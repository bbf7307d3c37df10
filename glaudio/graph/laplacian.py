"""The operators that carry the wave. ``W`` is the weight matrix and ``D`` its degree matrix."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import bounded, slices
from glaudio.graph.edges import EDGE_BLOCK
from glaudio.graph.graph import Graph
from glaudio.graph.labels import ranges
from glaudio.spill import MEMORY, Space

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


def _sums_by_end(graph: Graph, end: int, weighted: bool) -> np.ndarray:
    """For each node, the weight or the number of the edges that have it as their lower (0) or higher (1) end."""
    sums = np.zeros(graph.nodes, np.float64 if weighted else np.int64)
    for part in slices(len(graph.edges), EDGE_BLOCK):
        np.add.at(sums, graph.edges[part, end], graph.weights[part] if weighted else 1)
    return sums


def degrees(graph: Graph, weighted: bool = True) -> np.ndarray:
    total = _sums_by_end(graph, 0, weighted)
    total += _sums_by_end(graph, 1, weighted)
    return total


def node_weights(graph: Graph, kind: str) -> np.ndarray | None:
    """``(nodes, 1)`` values ``s``, if the signal is ``r(L) (s x) / s``.

    ``random-walk`` is ``I - (D + I)^-1 (W + I)``, which is not symmetric. It is the renormalized operator
    between such a scaling and its inverse. A constant then stays constant, and a hub hears an average.
    """
    return np.sqrt(degrees(graph) + 1)[:, None] if kind == "random-walk" else None


def upper_triangle(graph: Graph, values: np.ndarray) -> sp.csr_array:
    """The matrix with one value per edge above its diagonal."""
    return _strip(slice(0, graph.nodes), graph.edges[:, 0], graph.edges[:, 1], values, graph.nodes)


def _strip(rows: slice, own: np.ndarray, other: np.ndarray, values: np.ndarray, nodes: int) -> sp.csr_array:
    """Some rows of a matrix, from their entries. Within a row those must come in the order of their columns."""
    index = np.int32 if 2 * len(values) + nodes < 2**31 else np.int64
    places = (own - rows.start).astype(index), other.astype(index)
    return sp.csr_array((values, places), (rows.stop - rows.start, nodes))


def laplacian(graph: Graph, kind: str = "renormalized", shift: bool = False, space: Space = MEMORY) -> sp.csr_array:
    """The ``(nodes, nodes)`` operator in float64. ``shift`` adds the identity."""
    return space.stacked(strips(graph, kind, shift, space), (graph.nodes, graph.nodes), entry_count(graph))


def entry_count(graph: Graph) -> int:
    """The most that its operator has."""
    return 2 * len(graph.edges) + graph.nodes


def strips(graph: Graph, kind: str, shift: bool, space: Space) -> Iterator[sp.csr_array]:
    """The operator's rows, about ``space.block`` entries at a time. The values do not depend on the cut."""
    diagonal, scale = LAPLACIANS[kind](degrees(graph))
    diagonal += shift
    above, below = (np.append(0, np.cumsum(_sums_by_end(graph, end, weighted=False))) for end in (0, 1))
    cut = bounded(above + below + np.arange(graph.nodes + 1), space.block)
    firsts = np.array([rows.start for rows in cut])
    mirrored, mirrored_weights = _by_higher_end(graph, firsts, below[firsts], space)
    for rows in cut:
        halves = []
        for edges, weights, starts, end in (
            (graph.edges, graph.weights, above, 0),
            (mirrored, mirrored_weights, below, 1),
        ):
            part = slice(starts[rows.start], starts[rows.stop])
            ends = edges[part].T
            values = -weights[part] * scale[ends[0]] * scale[ends[1]]
            halves.append(_strip(rows, ends[end], ends[1 - end], values, graph.nodes))
        yield halves[0] + diagonal_strip(diagonal[rows], rows.start, graph.nodes) + halves[1]


def diagonal_strip(values: np.ndarray, first: int, nodes: int) -> sp.csr_array:
    """Some rows of a diagonal matrix, from the row ``first`` on."""
    places = np.arange(len(values) + 1, dtype=np.int32 if nodes < 2**31 else np.int64)
    return sp.csr_array((values, places[:-1] + first, places), (len(values), nodes))


def _by_higher_end(graph: Graph, firsts: np.ndarray, starts: np.ndarray, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """The edges and weights in groups, by the strip that their higher end is in. Each group keeps their order.

    The strips begin at the rows ``firsts``, and their groups at ``starts``.
    """
    if len(firsts) == 1:
        return graph.edges, graph.weights
    edges = space.empty(graph.edges.shape, np.int32 if graph.nodes < 2**31 else np.int64)
    weights, filled = space.empty(graph.weights.shape, np.float64), starts.copy()
    strip_of = np.repeat(
        np.arange(len(firsts), dtype=np.min_scalar_type(len(firsts))), np.diff(firsts, append=graph.nodes)
    )
    for part in slices(len(edges), space.block):
        groups = strip_of[graph.edges[part, 1]]
        order, counts = np.argsort(groups, kind="stable"), np.bincount(groups, minlength=len(firsts))
        places = ranges(filled, counts)
        for end in (0, 1):
            edges[places, end] = graph.edges[part, end][order]
        weights[places] = graph.weights[part][order]
        filled += counts
    return edges, weights


def eigenvalue_bound(graph: Graph, kind: str = "renormalized", shift: bool = False) -> float:
    """A cheap, positive, true upper bound on the operator's eigenvalues.

    For ``D - W`` it is the largest sum of an edge's two degrees (Anderson and Morley 1985).
    """
    if kind != "combinatorial":
        return 2.0 + shift
    degree = degrees(graph)
    sums = (degree[graph.edges[part]].sum(axis=1).max() for part in slices(len(graph.edges), EDGE_BLOCK))
    return float(max(sums, default=0) + shift) or 1.0
