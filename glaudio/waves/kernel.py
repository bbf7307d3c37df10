"""One step of the three-term recurrence, ``X_(k+1) = M X_k - X_(k-1)``: nearly all of an encoding's arithmetic.

Each channel of each row is summed on its own, in the order of the row's entries. So the result does not depend on
the threads, or on which channels are computed together.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import bounded, ceil_div, slices
from glaudio.spill import MEMORY, Space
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


class Storage(NamedTuple):
    """Where a tile's arrays lie. It changes no value."""

    terms: Space = MEMORY
    channels: int | None = None
    """If the states do not fit either, they lie with the terms, and a step holds this many channels of one."""


IN_MEMORY = Storage()


class Kernel:
    """The step by SciPy's product. A state is ``(nodes, channels)``, in the matrix's precision."""

    def __init__(self, matrix: sp.csr_array, storage: Storage = IN_MEMORY) -> None:
        self.matrix, self.storage = matrix, storage
        self.parts = [slice(0, matrix.shape[0])]
        """The rows that a thread takes at a time."""
        self.sum_type = np.float64 if np.diff(matrix.indptr).max() > LONG_ROW else matrix.dtype

    def zeros(self, channels: int) -> np.ndarray:
        return np.zeros((self.matrix.shape[0], channels), self.matrix.dtype)

    def state(self, x: np.ndarray) -> np.ndarray:
        state = self.zeros(x.shape[1])
        state[:, : x.shape[1]] = x
        return state

    def step(self, current: np.ndarray, previous: np.ndarray, crew: Crew) -> None:
        """Overwrite ``previous`` with the state that follows ``current``."""
        np.subtract(self.matrix @ current.astype(self.sum_type, copy=False), previous, out=previous)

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

    def __init__(self, matrix: sp.csr_array, storage: Storage = IN_MEMORY) -> None:
        self.matrix, self.storage, self.sum_type = matrix, storage, matrix.dtype
        self.parts = bounded(matrix.indptr + ROW_COST * np.arange(matrix.shape[0] + 1), PART_COST)

    def zeros(self, channels: int) -> np.ndarray:
        if self.storage.channels:
            return self.storage.terms.zeros((self.matrix.shape[0], channels), self.matrix.dtype)
        return _aligned_zeros(self.matrix.shape[0], channels, self.matrix.dtype)

    def step(self, current: np.ndarray, previous: np.ndarray, crew: Crew) -> None:
        if not self.storage.channels:
            crew.each(lambda rows: step_rows(self.matrix, rows, current, previous[rows]), self.parts)
            return
        held = _aligned_zeros(len(current), min(self.storage.channels, current.shape[1]), current.dtype)

        def fetch(channels: slice, rows: slice) -> None:
            held[rows, : channels.stop - channels.start] = current[rows, channels]

        def step_some(channels: slice, rows: slice) -> None:
            own = np.zeros((rows.stop - rows.start, held.shape[1]), held.dtype)
            own[:, : channels.stop - channels.start] = previous[rows, channels]
            step_rows(self.matrix, rows, held, own)
            previous[rows, channels] = own[:, : channels.stop - channels.start]

        for channels in slices(current.shape[1], self.storage.channels):
            crew.each(partial(fetch, channels), self.parts)
            crew.each(partial(step_some, channels), self.parts)


def step_rows(matrix: sp.csr_array, rows: slice, current: np.ndarray, own: np.ndarray, only_adds: bool = False) -> None:
    """``own = matrix[rows] @ current - own`` or, if it ``only_adds``, ``own += matrix[rows] @ current``."""
    from glaudio.waves.vectors import compiled_step

    lanes, starts = current.shape[1], matrix.indptr[rows.start :]
    arrays = starts, matrix.indices, matrix.data, current, own
    # The compiled code trusts its addresses.
    assert (len(current), own.shape) == (matrix.shape[1], (rows.stop - rows.start, lanes))
    assert current.dtype == own.dtype == matrix.dtype and starts.dtype == matrix.indices.dtype
    assert all(array.flags.c_contiguous for array in arrays) and own.flags.writeable
    compiled = compiled_step(lanes, matrix.dtype, starts.dtype, only_adds)
    compiled(*(array.ctypes.data for array in arrays), len(own), len(matrix.data) - 1)


def _aligned_zeros(nodes: int, channels: int, dtype: np.dtype) -> np.ndarray:
    size = nodes * padded(channels * dtype.itemsize)
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(nodes, -1)


def padded(row_bytes: int) -> int:
    """A size at which a row of the state lies in as few cache lines as it can: a power of two, or whole lines."""
    if row_bytes <= CACHE_LINE:
        return 1 << (row_bytes - 1).bit_length()
    return CACHE_LINE * ceil_div(row_bytes, CACHE_LINE)


def kernel_for(nodes: int, entries: int, channels: int, products: int) -> type[Kernel]:
    """The choice rests on the size of the job alone, so that the same job always gives the same bytes."""
    multiplications = (entries + ROW_COST * nodes) * channels * products
    return VectorKernel if multiplications >= WORTH_COMPILING else Kernel
