"""Node features: an array, or a CSR array that stays sparse. They are float32, unless that would blur a channel."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import slices
from glaudio.errors import GLAudioError
from glaudio.spill import MEMORY, Space

Features: TypeAlias = np.ndarray | sp.csr_array
BLOCK = 1 << 18
"""Values handled at once, so that a pass over the features needs no second copy of them."""
BLUR = 1e-3
"""float32 may move a value by this share of its channel's deviation."""
LARGEST = float(np.finfo(np.float32).max)


def as_features(values: Any, nodes: int, space: Space = MEMORY) -> Features:
    """A copy of an array of numbers, in the precision that it needs."""
    if values is None:
        return np.zeros((nodes, 0), np.float32)
    if np.iscomplexobj(values):
        raise GLAudioError("The features are complex. Give the real and imaginary parts as two channels.")
    try:
        matrix = sp.csr_array(values) if sp.issparse(values) else np.asarray(values)
        if matrix.dtype.kind not in "biuf":
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise GLAudioError(f"The features are not an array of numbers ({error}). Give (nodes, channels).") from None
    matrix = matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or matrix.shape[0] != nodes:
        raise GLAudioError(f"The features have shape {matrix.shape} for {nodes} nodes. Give one row a node.")
    dtype = np.float64 if blurs_in_float32(matrix) else np.float32
    with np.errstate(over="ignore"):  # `check_features` names the value that overflowed.
        if isinstance(matrix, np.ndarray):
            copy = space.empty(matrix.shape, dtype)
            copy[...] = matrix
            return copy
        matrix = sp.csr_array(matrix, dtype=dtype, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def blurs_in_float32(matrix: Features) -> bool:
    """Whether some channel, such as times in seconds, varies so little for its size that rounding would show."""
    if np.can_cast(matrix.dtype, np.float32) or not min(matrix.shape):
        return False
    if not isinstance(matrix, np.ndarray):  # A channel with a zero in it varies by as much as its size.
        full = np.flatnonzero(np.bincount(matrix.indices, minlength=matrix.shape[1]) >= matrix.shape[0])
        return blurs_in_float32(matrix[:, full].toarray())
    with np.errstate(all="ignore"):
        low, high = matrix.min(axis=0).astype(np.float64), matrix.max(axis=0).astype(np.float64)
        size = np.maximum(np.abs(low), np.abs(high))
        for channel in np.flatnonzero((high > low) & (high - low < size / 2) & (size <= LARGEST)):
            values = matrix[:, channel].astype(np.float64)
            if np.abs(values.astype(np.float32) - values).max() > BLUR * values.std():
                return True
    return False


def kept_in(space: Space, block: Features) -> Features:
    if space is MEMORY or isinstance(block, np.ndarray):
        return space.kept(block)
    return space.stacked([sp.csr_array(block)], block.shape, block.nnz)


def side_by_side(blocks: Sequence[Features], nodes: int, space: Space = MEMORY) -> Features:
    """The blocks as one matrix, which is sparse if it is mostly zero."""
    if not blocks:
        return np.zeros((nodes, 0), np.float32)
    filled = sum(int(np.count_nonzero(block)) if isinstance(block, np.ndarray) else block.nnz for block in blocks)
    shape = nodes, sum(block.shape[1] for block in blocks)
    if space is MEMORY:
        return _sparsely(blocks) if 2 * filled < nodes * shape[1] else np.hstack([dense(block) for block in blocks])
    parts = slices(nodes, max(1, 8 * space.block * nodes // max(filled, nodes)))
    if 2 * filled < nodes * shape[1]:
        return space.stacked((_sparsely([block[rows] for block in blocks]) for rows in parts), shape, filled)
    matrix = space.empty(shape, np.result_type(*(block.dtype for block in blocks)))
    for rows in parts:
        matrix[rows] = np.hstack([dense(block[rows]) for block in blocks])
    return matrix


def _sparsely(blocks: Sequence[Features]) -> sp.csr_array:
    return sp.hstack([sp.csc_array(block) for block in blocks], format="csc").tocsr()


def dense(matrix: Features) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def nonzeros(features: Features) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Flat positions and values of the non-zero entries, some rows at a time, alike for both storages."""
    nodes, channels = features.shape
    rows = max(1, BLOCK * nodes // max(features.size, 1))
    for start in range(0, nodes, rows):
        block = features[start : start + rows]
        if isinstance(block, np.ndarray):
            positions = np.flatnonzero(block)
            values = block.ravel()[positions]
        else:
            entries = block.tocoo()
            positions, values = entries.row.astype(np.int64) * channels + entries.col, entries.data
        yield positions + start * channels, values


def check_features(features: Features, nodes: int, channels: int) -> None:
    if features.shape != (nodes, channels):
        raise GLAudioError(f"The features have shape {features.shape}, not {(nodes, channels)}. Give one row a node.")
    stored = features if isinstance(features, np.ndarray) else features.data
    if max(stored.max(initial=0), -stored.min(initial=0)) <= LARGEST:  # A NaN is both the largest and the least.
        return
    for positions, values in nonzeros(features):
        if not (usable := np.abs(values) <= LARGEST).all():
            node, channel = divmod(positions[usable.argmin()], channels)
            raise GLAudioError(
                f"Feature {channel} of node {node} is NaN, infinite or too large for float32. Fill or remove it."
            )


def nbytes(matrix: Features) -> int:
    if isinstance(matrix, np.ndarray):
        return matrix.nbytes
    return int(matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes)


def one_hot(codes: np.ndarray, count: int) -> sp.csr_array:
    """``(len(codes), count)`` indicators. A negative code is a row of zeros."""
    known = codes >= 0
    index = np.int32 if len(codes) < 2**31 else np.int64
    starts = np.concatenate([[0], np.cumsum(known)]).astype(index)
    return sp.csr_array((np.ones(starts[-1], np.float32), codes[known].astype(index), starts), (len(codes), count))
