"""The paper's theory, as functions of a `Graph`. Nodes are given by position.

``laplacian`` and ``shift`` choose the operator ``L``, as they do for ``encode``.
"""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import breadth_first_order

from glaudio.errors import GLAudioError
from glaudio.graph import laplacian as operators
from glaudio.graph.features import dense
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.waves import chebyshev
from glaudio.waves.eigensolver import SAME_EIGENVALUE
from glaudio.waves.methods.exact import Exact
from glaudio.waves.modes import DENSE
from glaudio.waves.recurrence import RECURRENCES

__all__ = ["ReceptiveField", "dirichlet_energy", "receptive_field", "sensitivity", "sound_the_same"]

SILENT = 1e-9


class ReceptiveField(NamedTuple):
    """Node ``v`` hears ``sum_k cos(t sqrt(eigenvalues[k])) * loudness[k] * (directions[:, k] @ x)``."""

    eigenvalues: np.ndarray
    loudness: np.ndarray
    directions: np.ndarray
    """``(nodes, k)`` unit vectors. Any change of ``x`` that is orthogonal to them is inaudible at ``v``.

    They are orthogonal to each other, except under ``random-walk``.
    """


def _operator(graph: Graph, laplacian: str, shift: bool) -> tuple[sp.csr_array, float]:
    settings = SignalSettings.of({"laplacian": laplacian, "shift": shift})
    arguments = graph, settings.laplacian, settings.shift
    return operators.laplacian(*arguments), operators.eigenvalue_bound(*arguments)


def _weights(graph: Graph, laplacian: str) -> np.ndarray:
    """``(nodes, 1)`` values ``s`` for which the signal is ``r(L) (s x) / s``. They are 1 but for ``random-walk``."""
    weights = operators.node_weights(graph, SignalSettings.of({"laplacian": laplacian}).laplacian)
    return np.ones((graph.nodes, 1)) if weights is None else weights


def _eigenspaces(operator: sp.csr_array, bound: float) -> list[tuple[float, np.ndarray]]:
    """Each distinct eigenvalue, with an orthonormal basis of its eigenspace."""
    if operator.shape[0] > DENSE:
        raise GLAudioError(f"This needs every mode, so it takes up to {DENSE:,} nodes, not {operator.shape[0]:,}.")
    values, vectors = np.linalg.eigh(operator.toarray())
    starts = np.flatnonzero(np.diff(values) > SAME_EIGENVALUE * bound) + 1
    spaces = zip(np.split(values, starts), np.split(vectors, starts, axis=1), strict=True)
    return [(max(float(copies.mean()), 0.0), basis) for copies, basis in spaces]


def _require_node(graph: Graph, node: int) -> None:
    if not 0 <= node < graph.nodes:
        raise GLAudioError(f"There is no node {node}: the graph has {graph.nodes}, numbered from 0.")


def receptive_field(graph: Graph, node: int, *, laplacian: str = "renormalized", shift: bool = False) -> ReceptiveField:
    """The part of the input that ``node`` can hear.

    The paper lists the eigenvectors that do not vanish at the node, which depends on the choice of
    basis once an eigenvalue repeats. All of an eigenspace sounds at one frequency, so the node hears
    just one direction in it: the projection of its own impulse. That needs no choice.
    """
    operator, bound = _operator(graph, laplacian, shift)
    _require_node(graph, node)
    members = breadth_first_order(operator, node, return_predecessors=False)  # Its component, itself first.
    spaces = _eigenspaces(operator[members][:, members], bound)
    heard = [(value, basis @ basis[0]) for value, basis in spaces if np.linalg.norm(basis[0]) > SILENT]
    directions = np.zeros((graph.nodes, len(heard)))
    directions[members] = np.column_stack([projection for _, projection in heard])
    weights = _weights(graph, laplacian)
    directions *= weights / weights[node]
    loudness = np.linalg.norm(directions, axis=0)
    return ReceptiveField(np.array([value for value, _ in heard]), loudness, directions / loudness)


def dirichlet_energy(
    graph: Graph, signal: np.ndarray, *, laplacian: str = "renormalized", shift: bool = False
) -> np.ndarray:
    """``<X_i, L X_i>`` for each sample of a ``(nodes, samples, channels)`` signal. Zero means smoothed out.

    Under ``random-walk`` the product weighs each node by its degree plus one, so that a constant has no energy.
    """
    signal = np.asarray(signal)
    if signal.ndim != 3 or len(signal) != graph.nodes:
        raise GLAudioError(f"The signal has shape {signal.shape}. Give ({graph.nodes}, samples, channels).")
    operator, _ = _operator(graph, laplacian, shift)
    weights = _weights(graph, laplacian)
    samples = (weights * sample for sample in signal.transpose(1, 0, 2))
    return np.array([np.vdot(sample, operator @ sample) for sample in samples])


def sensitivity(graph: Graph, node: int, source: int, **options: Any) -> np.ndarray:
    """``d X_i[node] / d x[source] = r_i(L)[node, source]`` for each sample, on a graph of any size.

    ``options`` are ``method``, ``steps``, ``step_size``, ``laplacian`` and ``shift``, as for ``encode``.
    """
    if unknown := sorted(options.keys() - {"method", "steps", "step_size", "laplacian", "shift"}):
        raise GLAudioError(f"Unknown setting {unknown[0]!r}. Give method, steps, step_size, laplacian or shift.")
    settings = SignalSettings.of(options)
    operator, bound = _operator(graph, settings.laplacian, settings.shift)
    wave = Exact(settings.steps, settings.step_size or bound**-0.5, bound)
    _require_node(graph, node)
    _require_node(graph, source)
    weights = _weights(graph, settings.laplacian)[:, 0]
    impulse = (np.arange(graph.nodes) == source) * weights[source] / weights[node]
    if settings.method in RECURRENCES:
        states = RECURRENCES[settings.method](operator, impulse, wave.step_size)
        return np.array([state[node] for state in islice(states, wave.steps + 1)])
    series = wave.series(1e-12)
    polynomials = chebyshev.polynomials(chebyshev.doubled(operator, 0, bound), impulse)
    return series @ [term[node] for term in islice(polynomials, series.shape[1])]


def sound_the_same(a: Graph, b: Graph, *, laplacian: str = "renormalized", shift: bool = False) -> bool:
    """Whether every node hears the same exact wave on both graphs, for all time.

    By Theorem 2.1 that is so exactly if ``L_a^n x_a = L_b^n x_b`` for all ``n``. Powers lose precision,
    so this tests the equivalent: that ``x``'s part in each eigenspace of ``L_a`` is in that of ``L_b``.
    """
    x, other = dense(a.features), dense(b.features)
    if not np.array_equal(x, other):
        return False
    (first, bound), (second, _) = _operator(a, laplacian, shift), _operator(b, laplacian, shift)
    limit = 1e-6 * bound * np.linalg.norm(x)
    own, others = _weights(a, laplacian), _weights(b, laplacian)
    for value, basis in _eigenspaces(first, bound):
        part = others / own * (basis @ (basis.T @ (own * x)))
        if np.linalg.norm((second @ part - value * part) / others) > limit:
            return False
    return True
