"""Folding what the edges carry into channels of their nodes, which the wave then spreads like any feature."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from glaudio.graph.features import Features, as_features, dense, side_by_side
from glaudio.graph.schema import Column


class EdgeValues(NamedTuple):
    columns: Sequence[Column]
    values: Features
    """A row for each edge as it was listed."""


def with_folded_edges(
    features: Features, pairs: np.ndarray, carried: EdgeValues, directed: bool, counts_repeats: bool = False
) -> Features:
    """The nodes' features, followed by the channels that `Schema.edge_channels` names.

    Self loops are left out. So are rows that repeat an edge and its values, unless it ``counts_repeats``.
    """
    if not (carried.columns or directed):
        return features
    nodes = features.shape[0]
    rows = np.flatnonzero(pairs[:, 0] != pairs[:, 1])
    if not counts_repeats:
        ends = pairs[rows] if directed else np.sort(pairs[rows], axis=1)
        rows = rows[_first_of_equals(ends[:, 0] * nodes + ends[:, 1], carried.values[rows])]
    ones = np.ones(len(rows))
    leaving, arriving = (sp.csr_array((ones, (pairs[rows, end], rows)), (nodes, len(pairs))) for end in (0, 1))
    (averaged,) = np.nonzero([not column.is_counted for column in carried.columns for _ in range(column.width)])
    blocks = [features]
    for incidence in (arriving, leaving) if directed else (arriving + leaving,):
        counts, sums = incidence.sum(axis=1)[:, None], incidence @ carried.values
        means = dense(sums[:, averaged]) / np.maximum(counts, 1)
        blocks += [as_features(block, nodes) for block in ([counts] * directed + [sums, means])]
    return side_by_side(blocks, nodes)


def _first_of_equals(keys: np.ndarray, values: Features) -> np.ndarray:
    """The sorted indices of the rows that no earlier row equals, in both its key and its values."""
    marks = sp.csr_array(values) @ np.random.default_rng(0).uniform(1, 2, values.shape[1])  # Equal only by rare chance.
    order = np.lexsort((marks, keys))
    is_first = np.ones(len(order), bool)
    is_first[1:] = (np.diff(keys[order]) != 0) | (np.diff(marks[order]) != 0)
    return np.sort(order[is_first])
