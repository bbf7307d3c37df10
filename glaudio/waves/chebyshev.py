"""Functions of an operator as Chebyshev series: ``f(L) x = sum_k c_k T_k(2 L / bound - I) x``.

The series converges only on ``[0, bound]``, so ``bound`` must be a true bound on the eigenvalues.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike
from scipy.fft import dct

from glaudio.graph.laplacian import diagonal_strip

FLOAT32_TERMS = 32


def nodes(count: int, bound: float) -> np.ndarray:
    """The Chebyshev nodes of ``[0, bound]``, from high to low."""
    return bound * np.cos(np.pi * (np.arange(count) + 0.5) / (2 * count)) ** 2


def series(values: np.ndarray, tolerance: float) -> np.ndarray:
    """Coefficients ``(functions, terms)`` from ``values`` at `nodes`, cut where the rest sum to ``tolerance``."""
    coefficients = dct(values, axis=1) / values.shape[1]
    coefficients[:, 0] /= 2
    coefficients[np.abs(coefficients) < 1e-15] = 0  # Rounding noise: without it, sample 0 is exactly x.
    tail = np.cumsum(np.abs(coefficients[:, ::-1]), axis=1).max(axis=0)
    return coefficients[:, : max(1, np.count_nonzero(tail > tolerance))]


def safe_dtype(terms: int, tolerance: float) -> type[np.floating]:
    """float32 where its rounding, which builds up over the terms, is harmless."""
    return np.float32 if terms <= FLOAT32_TERMS and tolerance >= 1e-6 else np.float64


def doubled(
    operator: sp.csr_array, low: float, high: float, dtype: DTypeLike = np.float64, first: int = 0
) -> sp.csr_array:
    """The operator with ``[low, high]`` mapped onto ``[-2, 2]``: the matrix of the three-term recurrence.

    It may be only some of the rows, from ``first`` on.
    """
    scaled = (operator.data * (4 / (high - low))).astype(dtype, copy=False)
    centre = np.full(operator.shape[0], 2 * (high + low) / (high - low), dtype)
    matrix = sp.csr_array((scaled, operator.indices, operator.indptr), operator.shape)
    return matrix - diagonal_strip(centre, first, operator.shape[1])


def polynomials(matrix: sp.csr_array, x: np.ndarray) -> Iterator[np.ndarray]:
    """``T_0 x, T_1 x, ...`` for the `doubled` ``matrix``, at one sparse product each."""
    yield x
    previous, current = x, matrix @ x / 2
    while True:
        yield current
        following = matrix @ current
        following -= previous
        previous, current = current, following
