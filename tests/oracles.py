"""Awkward graphs, and what waves on them should be, computed without the library."""

import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

LAPLACIANS = ("combinatorial", "normalized", "renormalized")
BARE = {"scale": "none", "structure": "none"}


def adjacency(graph):
    return nx.to_scipy_sparse_array(graph, dtype=float)


def _six_decades():
    upper = sp.triu(adjacency(nx.gnm_random_graph(40, 120, seed=0))).tocoo()
    upper.data = 10 ** np.random.default_rng(0).uniform(-3, 3, upper.nnz)
    return (upper + upper.T).tocsr()


SHAPES = {
    "path": adjacency(nx.path_graph(70)),
    "cycle": adjacency(nx.cycle_graph(30)),
    "star": adjacency(nx.star_graph(300)),
    "complete": adjacency(nx.complete_graph(25)),
    "bipartite": adjacency(nx.complete_bipartite_graph(7, 19)),
    "six decades": _six_decades(),
    "components": adjacency(nx.disjoint_union_all([nx.path_graph(n % 7 + 1) for n in range(40)])),
    "no edges": sp.csr_array((9, 9)),
}


def noise(nodes, channels=3, seed=0):
    return np.random.default_rng(seed).standard_normal((nodes, channels)).astype(np.float32)


def dense_laplacian(weights, kind="renormalized", shift=False):
    weights, identity = sp.csr_array(weights).toarray(), np.eye(weights.shape[0])
    if kind == "renormalized":
        root = np.sqrt(weights.sum(axis=1) + 1)
        operator = identity - (weights + identity) / np.outer(root, root)
    else:
        operator = csgraph.laplacian(weights, normed=kind == "normalized")
    return operator + shift * identity


def exact(operator, x, times, modes=None):
    """(nodes, samples, channels). `modes` keeps that many, rounded up to whole eigenspaces."""
    values, vectors = np.linalg.eigh(operator)
    if modes:
        kept = values <= values[modes - 1] + 1e-8
        values, vectors = values[kept], vectors[:, kept]
    gains = np.cos(np.outer(times, np.sqrt(values.clip(0))))
    return (vectors @ (gains[:, :, None] * (vectors.T @ x))).transpose(1, 0, 2)


def stepped(method, operator, x, steps, h):
    """The two-step form of each recurrence, where the library uses positions and velocities."""
    states = [x.astype(float)]
    states.append(states[0] - {"leapfrog": h * h, "verlet": h * h / 2, "hops": 1}[method] * (operator @ states[0]))
    while len(states) <= steps:
        pull = operator @ states[-1]
        states.append(states[-1] - pull if method == "hops" else 2 * states[-1] - states[-2] - h * h * pull)
    return np.stack(states, axis=1)


def expected(method, operator, x, times):
    if method in ("chebyshev", "spectral"):
        return exact(operator, x, times)
    return stepped(method, operator, x, len(times) - 1, times[1])


def error(found, wanted):
    """The largest error over the largest value."""
    assert found.shape == wanted.shape
    return np.abs(found - wanted).max() / np.abs(wanted).max()
