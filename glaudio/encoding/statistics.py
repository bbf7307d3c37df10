"""What is learned of the features before the wave: means, quantiles and singular vectors. None of it reads a label."""

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri

from glaudio.arithmetic import slices
from glaudio.errors import GLAudioError
from glaudio.graph.features import BLOCK, Features, dense
from glaudio.graph.schema import Schema
from glaudio.store.scaling import Projection, Scaling

KNOTS = 101
LEVELS = (np.arange(KNOTS) + 0.5) / KNOTS
MOST_ROWS = 200_000
"""Quantiles and singular vectors come from about this many evenly spaced nodes."""
SPARE_VECTORS = 10


def scaling(matrix: Features, scale: str) -> Scaling:
    """The statistics that ``--scale`` needs."""
    if scale == "quantile":
        return by_quantiles(matrix)
    return standardising(matrix) if scale == "standard" else Scaling()


def standardising(matrix: Features) -> Scaling:
    """Each column's mean and deviation. A constant column becomes 1 or -1, so that its wave is not lost."""
    nodes, channels = matrix.shape
    parts = slices(nodes, max(1, BLOCK // channels))
    mean = sum(dense(matrix[part]).sum(axis=0, dtype=np.float64) for part in parts) / np.float64(nodes)
    deviation = np.sqrt(sum(np.square(dense(matrix[part]) - mean).sum(axis=0) for part in parts) / nodes)
    varies = deviation > 1e-10 * np.abs(mean)
    deviation = np.where(varies, deviation, np.where(mean == 0, 1, np.abs(mean)))
    return Scaling(tuple(np.where(varies, mean, 0).tolist()), tuple(deviation.tolist()))


def by_quantiles(matrix: Features) -> Scaling:
    """Quantiles for each column that has over two values and is mostly not zero. The rest are standardised."""
    plain, sample = standardising(matrix), some_rows(matrix)
    (full,) = np.nonzero(2 * (sample != 0).sum(axis=0) > sample.shape[0])
    mean, deviation = list(plain.mean), list(plain.deviation)
    quantiles: list[tuple[float, ...]] = [()] * matrix.shape[1]
    for channel in full.tolist():
        values = dense(sample[:, [channel]])[:, 0].astype(np.float64)
        knots = np.quantile(values, LEVELS)
        if len(np.unique(knots)) > 2 and len(np.unique(values)) > 2:
            mean[channel], deviation[channel], quantiles[channel] = 0.0, 1.0, tuple(knots.tolist())
    return Scaling(tuple(mean), tuple(deviation), tuple(quantiles))


def normal_scores(values: np.ndarray, knots: tuple[float, ...]) -> np.ndarray:
    """Where the values would lie if their channel were standard normal. Equal values share their middle rank."""
    distinct, groups = np.unique(knots, return_inverse=True)
    return np.interp(values, distinct, ndtri(np.bincount(groups, LEVELS) / np.bincount(groups)))


def some_rows(matrix: Features) -> Features:
    return matrix[:: matrix.shape[0] // MOST_ROWS + 1]


def wide_channels(schema: Schema, count: int) -> np.ndarray:
    """Those of the columns that are each wider than ``count`` or, if none is, all of the nodes' own."""
    is_wide = np.repeat([column.width > count for column in schema.columns], [c.width for c in schema.columns])
    if schema.own_width <= count:
        raise GLAudioError(
            f"--channels {count} would not narrow the nodes' {schema.own_width:,} own channels. Lower it."
        )
    return np.flatnonzero(is_wide) if is_wide.any() else np.arange(schema.own_width)


def leading_vectors(matrix: Features, sources: np.ndarray, count: int, gains: np.ndarray) -> Projection:
    """The projection of the ``sources``, each times its gain, onto their leading right singular vectors."""
    from sklearn.utils.extmath import randomized_svd

    sample = matrix[:, sources]
    scaled = sample * gains if isinstance(sample, np.ndarray) else sample @ sp.diags_array(gains)
    *_, vectors = randomized_svd(scaled, count, n_oversamples=SPARE_VECTORS, n_iter=4, random_state=0)
    weights = np.zeros((len(sources), count))  # With fewer nodes than vectors, the rest are silent.
    weights[:, : len(vectors)] = (vectors * gains).T
    return Projection.of(sources, weights)
