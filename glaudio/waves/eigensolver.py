"""Eigenpairs at the ends of a large operator's spectrum.

Lanczos methods follow a single vector, so they see one copy of a repeated eigenvalue and silently
miss the others. `lowest_modes` instead filters a whole random block (Zhou and Saad 2007), which
meets every direction of every eigenspace that fits in it.
"""

import logging
from itertools import islice

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.linalg import eigsh, splu

from glaudio.errors import GLAudioError
from glaudio.waves import chebyshev

log = logging.getLogger(__name__)

SAME_EIGENVALUE = 1e-9
"""Eigenvalues closer than this, relative to the bound, share an eigenspace."""
ROUNDS = 200
SLOW_RATE = 0.01
"""A filter that gains fewer e-folds than this a product would need thousands of products."""
AMPLIFICATION = 25.0
"""The e-folds that one round may put between columns before QR loses the weakest."""
PANEL = 32
"""Columns filtered at once, few enough to stay in cache."""


class BlockTooLargeError(GLAudioError):
    """The wanted eigenspaces have more dimensions than the solver may hold."""


def largest_eigenvalue(operator: sp.csr_array) -> float:
    """``lambda_max``, erring on the high side."""
    nodes = operator.shape[0]
    if nodes <= 256 or not operator.nnz:
        return float(np.linalg.eigvalsh(operator[:256, :256].toarray())[-1]) * (1 + 1e-12)
    start = np.random.default_rng(0).standard_normal(nodes)
    (value,), vector = eigsh(operator, k=1, which="LA", v0=start, tol=1e-5, ncv=40, maxiter=100 * nodes)
    return float(value + np.linalg.norm(operator @ vector - value * vector)) * (1 + 1e-12)


def residual_limit(bound: float) -> float:
    """How small ``|L u - lambda u|`` must be: 1e-8 or less, unless rounding forbids it."""
    return max(min(1e-10 * bound, 1e-8), 1e-13 * bound)


def residuals(operator: sp.csr_array, values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(operator @ vectors - vectors * values, axis=0)


def whole_eigenspaces(values: np.ndarray, count: int, bound: float) -> np.ndarray:
    """Which of the sorted ``values`` are the lowest ``count``, or share an eigenspace with one of them."""
    space = np.cumsum(np.diff(values, prepend=values[..., :1]) > SAME_EIGENVALUE * bound, axis=-1)
    return np.asarray(space <= space[..., :count][..., -1:])


def first_block(count: int) -> int:
    """Columns to start from. The spare ones set the gap on which convergence depends."""
    return count + max(16, count // 3)


def lowest_modes(
    operator: sp.csr_array, count: int, bound: float, most_columns: int, rounds: int = ROUNDS
) -> tuple[np.ndarray, np.ndarray]:
    """The ``count`` lowest eigenvalues and ``(nodes, k)`` eigenvectors, rounded up to whole eigenspaces."""
    nodes = operator.shape[0]
    random = np.random.default_rng(0)
    block = random.standard_normal((nodes, min(first_block(count), nodes)))
    limit = residual_limit(bound)
    inverse = None
    for finished in range(rounds):
        values, block = _rayleigh_ritz(operator, block)
        wanted = int(whole_eigenspaces(values, count, bound).sum())
        # The next pair must have settled too, or it could still sink into the last eigenspace.
        errors = residuals(operator, values[: wanted + 1], block[:, : wanted + 1])
        closed = wanted == nodes or (wanted < len(values) and errors[-1] < 0.01 * (values[wanted] - values[wanted - 1]))
        if closed and errors[:wanted].max() < limit:
            return values[:wanted], np.ascontiguousarray(block[:, :wanted])

        edge, cut = values[wanted - 1], min(values[-1], 0.95 * bound)
        rate = _rate(min(edge, cut), cut, bound)
        crowded = wanted > len(values) - 4 or (rate < 4 * SLOW_RATE and cut - edge < 0.01 * cut)
        if finished >= 2 and crowded:
            columns = min(2 * len(values), nodes, most_columns)
            if columns <= len(values):
                raise BlockTooLargeError(
                    f"Mode {count} lies among more than {most_columns:,} equal or nearly equal eigenvalues "
                    f"(near {edge:.6g}). Lower --modes, or raise --memory."
                )
            block = np.hstack([block, random.standard_normal((nodes, columns - len(values)))])
        elif finished >= 2 and rate < SLOW_RATE and inverse is None:
            inverse = _factorised(operator, 1e-12 * bound + 1e-3 * edge)
        if inverse is not None:
            block = inverse.solve(inverse.solve(block))
        else:
            needed = (np.log(max(errors.max(), limit) / limit) + 3) / max(rate, 1e-6) if finished >= 2 else np.inf
            degree = min(needed, AMPLIFICATION / _rate(0, cut, bound), 500)
            block = _filtered(operator, block, cut, bound, max(int(degree), 2))
    raise GLAudioError(
        f"The eigensolver did not converge: after {rounds} rounds a residual is {errors.max():.1e}. "
        "Lower --modes, use a normalized --laplacian, or use --method chebyshev."
    )


def _rayleigh_ritz(operator: sp.csr_array, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best approximate eigenpairs in the span of ``block``."""
    basis, _ = scipy.linalg.qr(block, mode="economic", check_finite=False)
    values, rotation = np.linalg.eigh(basis.T @ (operator @ basis))
    return values, basis @ rotation


def _rate(value: float, cut: float, bound: float) -> float:
    """The e-folds by which one more degree of the filter lifts ``value`` over ``[cut, bound]``."""
    return float(np.arccosh(1 + 2 * max(cut - value, 1e-15 * bound) / (bound - cut)))


def _filtered(operator: sp.csr_array, block: np.ndarray, cut: float, bound: float, degree: int) -> np.ndarray:
    """``block`` under the polynomial that is at most 1 on ``[cut, bound]`` and grows fastest below it."""
    matrix = chebyshev.doubled(operator, cut, bound)
    for start in range(0, block.shape[1], PANEL):
        panel = block[:, start : start + PANEL]
        panel[:] = next(islice(chebyshev.polynomials(matrix, panel.copy()), degree, None))
    return block


def _factorised(operator: sp.csr_array, shift: float) -> scipy.sparse.linalg.SuperLU:
    """``L + shift I``, factored. Polynomials are slow on paths and meshes, which factor with little fill."""
    shifted = (operator + shift * sp.eye_array(operator.shape[0])).tocsc()
    return splu(shifted, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
