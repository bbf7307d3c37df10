"""One step of the three-term recurrence, ``X_(k+1) = M X_k - X_(k-1)``: nearly all of an encoding's arithmetic.

Each channel of each row is summed on its own, in the order of the row's entries. So the result does not depend on
the threads, or on which channels are computed together.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from glaudio.waves.crew import Crew


class Kernel:
    """The step by SciPy's product. A state is ``(nodes, channels)``, in the matrix's precision."""

    def __init__(self, matrix: sp.csr_array) -> None:
        self.matrix = matrix
        self.parts = [slice(0, matrix.shape[0])]
        """The rows that a thread takes at a time."""

    def zeros(self, channels: int) -> np.ndarray:
        return np.zeros((self.matrix.shape[0], channels), self.matrix.dtype)

    def state(self, x: np.ndarray) -> np.ndarray:
        state = self.zeros(x.shape[1])
        state[:, : x.shape[1]] = x
        return state

    def step(self, current: np.ndarray, previous: np.ndarray, crew: Crew) -> None:
        """Overwrite ``previous`` with the state that follows ``current``."""
        np.subtract(self.matrix @ current, previous, out=previous)

    def recurrence(self, current: np.ndarray, previous: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        """``current`` and the states after it, without end. The two arrays take turns to hold them."""
        while True:
            yield current
            self.step(current, previous, crew)
            current, previous = previous, current

    def polynomials(self, x: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        """The Chebyshev polynomials ``T_k(matrix / 2) x``, from ``k = 0``."""
        first, second = self.state(x), self.zeros(x.shape[1])
        yield first
        self.step(first, second, crew)
        second /= 2
        yield from self.recurrence(second, first, crew)
