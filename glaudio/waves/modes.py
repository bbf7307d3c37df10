"""An operator's eigenpairs, one connected component at a time, and the filters that they give."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.sparse as sp

from glaudio.graph.components import components
from glaudio.waves import eigensolver

log = logging.getLogger(__name__)

SMALL = 1024
"""Components up to this size are decomposed densely, in batches, however few modes are wanted."""
DENSE = 4096
"""Components up to this size are decomposed in full when no number of modes is given."""
DEFAULT_MODES = 32
BATCH_VALUES = 1 << 20

Pairs = tuple[np.ndarray, np.ndarray]
Gain = Callable[[np.ndarray], np.ndarray]
Memo = Callable[[sp.csr_array, int, Callable[[], Pairs]], Pairs]
"""Given a component, a number of modes and a way to find them, returns them; perhaps from a cache."""


@dataclass(frozen=True)
class Modes:
    """The eigenpairs of a batch of components of one size. Modes that were left out are zero vectors."""

    nodes: np.ndarray
    """``(batch, size)``"""
    values: np.ndarray
    """``(batch, modes)``"""
    vectors: np.ndarray
    """``(batch, size, modes)``"""

    def amplitudes(self, x: np.ndarray) -> np.ndarray:
        """``U^T x``, of shape ``(batch, modes, channels)``."""
        return self.vectors.transpose(0, 2, 1) @ x[self.nodes]

    def diagonal(self, gain: Gain) -> np.ndarray:
        """``f(L)[v, v] = sum_j U[v, j]^2 f(lambda_j)``, of shape ``(batch, size, filters)``."""
        return self.vectors**2 @ gain(self.values).transpose(1, 2, 0)


def is_dense(size: int, count: int | None) -> bool:
    """Whether a component is decomposed by dense ``eigh``."""
    return size <= DENSE if count is None else size <= max(SMALL, 6 * count)


def working_bytes(size: int, count: int | None) -> int:
    """Peak memory for decomposing a component, unless a large eigenspace makes the block grow."""
    columns = size if is_dense(size, count) else eigensolver.first_block(count or DEFAULT_MODES)
    return 5 * 8 * size * columns


def decompose(
    operator: sp.csr_array,
    bound: float,
    count: int | None = None,
    whole_within: int | None = None,
    memo: Memo | None = None,
) -> Iterator[Modes]:
    """Each component's lowest ``count`` modes, rounded up to whole eigenspaces.

    Without ``count``: all modes of components up to `DENSE` nodes, and `DEFAULT_MODES` of larger ones.
    ``whole_within`` is the memory in which the modes must be found. Without it, a large
    component whose last eigenspace is huge yields no modes, for callers that have a remainder.
    """
    order, sizes = components(operator)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes).tolist():
        members = order[starts[sizes == size, None] + np.arange(size)]
        step = max(1, BATCH_VALUES // size**2)
        for first in range(0, len(members), step):
            nodes = members[first : first + step]
            blocks = operator[nodes.ravel()][:, nodes.ravel()]
            if size <= SMALL:
                yield Modes(nodes, *_dense(blocks, size, count, bound))
                continue
            solve = partial(_large, blocks, count, bound, whole_within)
            try:
                values, vectors = memo(blocks, count or 0, solve) if memo else solve()
            except eigensolver.BlockTooLargeError:
                if whole_within:
                    raise
                log.info("A component of %d nodes has a huge eigenspace, so Chebyshev carries all of it.", size)
            else:
                yield Modes(nodes, values[None], vectors[None])


def _dense(blocks: sp.csr_array, size: int, count: int | None, bound: float) -> Pairs:
    """Batched ``eigh`` of a block-diagonal matrix whose blocks have one size."""
    entries = blocks.tocoo()
    matrices = np.zeros((blocks.shape[0] // size, size, size))
    matrices[entries.row // size, entries.row % size, entries.col % size] = entries.data
    values, vectors = np.linalg.eigh(matrices)
    if count is None:
        return values, vectors
    kept = eigensolver.whole_eigenspaces(values, count, bound)
    most = kept.sum(axis=1).max()
    return values[:, :most], vectors[:, :, :most] * kept[:, None, :most]


def _large(component: sp.csr_array, count: int | None, bound: float, whole_within: int | None) -> Pairs:
    size = component.shape[0]
    if not is_dense(size, count):
        wanted = count or DEFAULT_MODES
        fits = (whole_within or 0) // (5 * 8 * size)
        most = min(fits, size // 3) if whole_within else 4 * eigensolver.first_block(wanted)
        try:
            return eigensolver.lowest_modes(component, wanted, bound, most)
        except eigensolver.BlockTooLargeError:
            if fits < size:
                raise
    values, vectors = _dense(component, size, count, bound)
    return values[0], vectors[0]
