"""A step for a strip of rows, by a process that can hold only one block of the state at a time.

The blocks come in the order of their columns, and each row's running sums are carried from one to the next. So every
addition is the kernel's, in the kernel's order, and the result has the same bytes.
"""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from glaudio.graph.labels import ranges
from glaudio.waves.kernel import Kernel, VectorKernel, step_rows
from glaudio.waves.vectors import RUN


class Arithmetic(NamedTuple):
    """What a kernel's rounding depends on."""

    nodes: int
    sum_type: np.dtype
    is_compiled: bool

    @classmethod
    def of(cls, kernel: Kernel) -> Self:
        return cls(kernel.matrix.shape[0], np.dtype(kernel.sum_type), isinstance(kernel, VectorKernel))


def strip_of(kernel: Kernel, rows: slice) -> list[np.ndarray]:
    """The CSR arrays of a matrix with a row for each run of entries that is summed alone, and each row's first run."""
    strip = kernel.matrix[rows]
    if not isinstance(kernel, VectorKernel):
        return [strip.data, strip.indices, strip.indptr, np.arange(len(strip.indptr))]
    runs = (np.diff(strip.indptr) + RUN - 1) // RUN
    starts = np.repeat(strip.indptr[:-1], runs) + RUN * ranges(np.zeros_like(runs), runs)
    firsts = np.append(0, np.cumsum(runs)).astype(strip.indptr.dtype)
    return [strip.data, strip.indices, np.append(starts, strip.nnz).astype(strip.indptr.dtype), firsts]


def added(
    how: Arithmetic, strip: list[np.ndarray], sums: np.ndarray | None, block: np.ndarray, first: int
) -> np.ndarray:
    """The runs' sums, once the ``block`` of the state that starts at the node ``first`` has been added to them."""
    runs = len(strip[2]) - 1
    piece = sp.csr_array(tuple(strip[:3]), (runs, how.nodes))[:, first : first + len(block)]
    sums = np.zeros((runs, block.shape[1]), how.sum_type) if sums is None else sums.copy()
    if how.is_compiled:
        step_rows(piece, slice(0, runs), np.ascontiguousarray(block), sums, only_adds=True)
        return sums
    # SciPy starts each row from zero, so its first entry is made the sum so far.
    return sp.hstack([sp.eye_array(runs, dtype=piece.dtype, format="csr"), piece], "csr") @ np.vstack([sums, block])


def stepped(how: Arithmetic, strip: list[np.ndarray], sums: np.ndarray, previous: np.ndarray | None) -> np.ndarray:
    """The strip's next state, from the sums over all blocks."""
    dtype, firsts = strip[0].dtype, strip[3]
    if how.is_compiled:
        each_row = sp.csr_array((np.ones(len(sums)), np.arange(len(sums)), firsts), (len(firsts) - 1, len(sums)))
        sums = (each_row @ sums.astype(np.float64)).astype(dtype)
    return (sums if previous is None else sums - previous).astype(dtype, copy=False)
