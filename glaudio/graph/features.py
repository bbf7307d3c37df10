"""Node features: a float32 array, or a CSR array that stays sparse."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from glaudio.errors import GLAudioError

Features: TypeAlias = np.ndarray | sp.csr_array
BLOCK = 1 << 18
"""Values handled at once, so that a pass over the features needs no second copy of them."""


def as_features(values: Any, nodes: int) -> Features:
    if values is None:
        return np.zeros((nodes, 0), np.float32)
    if np.iscomplexobj(values):
        raise GLAudioError("The features are complex. Give the real and imaginary parts as two channels.")
    try:
        with np.errstate(over="ignore"):  # `check_features` names the value that overflowed.
            if not sp.issparse(values):
                dense = np.array(values, dtype=np.float32, order="C")
                return dense[:, None] if dense.ndim == 1 else dense
            matrix = sp.csr_array(values, dtype=np.float32, copy=True)
    except (TypeError, ValueError) as error:
        raise GLAudioError(f"The features are not an array of numbers ({error}). Give (nodes, channels).") from None
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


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
    if np.isfinite(features if isinstance(features, np.ndarray) else features.data).all():
        return
    for positions, values in nonzeros(features):
        for position in positions[~np.isfinite(values)]:
            node, channel = divmod(position, channels)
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
