"""One step of the three-term recurrence, ``X_(k+1) = M X_k - X_(k-1)``: nearly all of an encoding's arithmetic.

Each channel of each row is summed on its own, in the order of the row's entries. So the result does not depend on
the threads, or on which channels are computed together.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import ceil_div
from glaudio.waves.crew import Crew

CACHE_LINE = 64
PART_COST = 1 << 17
"""About how many entries a thread takes at a time."""
ROW_COST = 8
"""Starting and storing a row takes about as long as this many entries."""
LONG_ROW = 1000
"""Past this many entries, SciPy's running sum in float32 rounds too much."""
WORTH_COMPILING = 3 * 10**7
"""Multiplications. SciPy does fewer in well under the tenth of a second that the compiler takes, once a process."""


class Kernel:
    """The step by SciPy's product. A state is ``(nodes, channels)``, in the matrix's precision."""

    def __init__(self, matrix: sp.csr_array) -> None:
        self.matrix = matrix
        self.parts = [slice(0, matrix.shape[0])]
        """The rows that a thread takes at a time."""
        self._sum_type = np.float64 if np.diff(matrix.indptr).max() > LONG_ROW else matrix.dtype

    def zeros(self, channels: int) -> np.ndarray:
        return np.zeros((self.matrix.shape[0], channels), self.matrix.dtype)

    def state(self, x: np.ndarray) -> np.ndarray:
        state = self.zeros(x.shape[1])
        state[:, : x.shape[1]] = x
        return state

    def step(self, current: np.ndarray, previous: np.ndarray, crew: Crew) -> None:
        """Overwrite ``previous`` with the state that follows ``current``."""
        np.subtract(self.matrix @ current.astype(self._sum_type, copy=False), previous, out=previous)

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

    def powers(self, x: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        """``matrix^k x``, from ``k = 0``: the recurrence with nothing to subtract."""
        current, following = self.state(x), self.zeros(x.shape[1])
        while True:
            yield current
            self.step(current, following, crew)
            current, following = following, current
            crew.each(partial(_clear, following), self.parts)


def _clear(state: np.ndarray, rows: slice) -> None:
    state[rows] = 0


class VectorKernel(Kernel):
    """The step by `glaudio.waves.vectors`, with the rows shared out among threads.

    A state has `padded` channels, and the spare ones stay zero.
    """

    def __init__(self, matrix: sp.csr_array) -> None:
        self.matrix = matrix
        nodes = matrix.shape[0]
        costs = matrix.indptr + ROW_COST * np.arange(nodes + 1)
        bounds = np.unique([*np.searchsorted(costs, np.arange(0, costs[-1], PART_COST)), nodes])
        self.parts = [slice(start, stop) for start, stop in pairwise(bounds.tolist())]

    def zeros(self, channels: int) -> np.ndarray:
        nodes, dtype = self.matrix.shape[0], self.matrix.dtype
        size = nodes * padded(channels * dtype.itemsize)
        memory = np.zeros(size + CACHE_LINE, np.uint8)
        start = -memory.ctypes.data % CACHE_LINE
        return memory[start : start + size].view(dtype).reshape(nodes, -1)

    def step(self, current: np.ndarray, previous: np.ndarray, crew: Crew) -> None:
        from glaudio.waves.vectors import compiled_step

        matrix, lanes = self.matrix, current.shape[1]
        for state in (current, previous):  # The compiled code trusts its addresses.
            assert (state.shape, state.dtype) == ((matrix.shape[0], lanes), matrix.dtype)
        arrays = matrix.indptr, matrix.indices, matrix.data, current, previous
        assert all(array.flags.c_contiguous for array in arrays) and matrix.indptr.dtype == matrix.indices.dtype
        compiled = compiled_step(lanes, matrix.dtype, matrix.indices.dtype)

        addresses, last_entry = [array.ctypes.data for array in arrays], matrix.nnz - 1

        def step_rows(rows: slice) -> None:
            compiled(*addresses, rows.start, rows.stop, last_entry)

        crew.each(step_rows, self.parts)


def padded(row_bytes: int) -> int:
    """A size at which a row of the state lies in as few cache lines as it can: a power of two, or whole lines."""
    if row_bytes <= CACHE_LINE:
        return 1 << (row_bytes - 1).bit_length()
    return CACHE_LINE * ceil_div(row_bytes, CACHE_LINE)


def kernel_for(operator: sp.csr_array, channels: int, products: int) -> type[Kernel]:
    """The choice rests on the size of the job alone, so that the same job always gives the same bytes."""
    multiplications = (operator.nnz + ROW_COST * operator.shape[0]) * channels * products
    return VectorKernel if multiplications >= WORTH_COMPILING else Kernel
