"""Edge lists, from any spelling to the canonical one: each edge once, lower index first, sorted."""

import logging
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from glaudio.errors import GLAudioError

log = logging.getLogger(__name__)

WEIGHT_AGREEMENT = 1e-6
"""Two weights of one edge count as equal within this relative distance: float32's rounding."""


def canonical_edges(
    pairs: ArrayLike,
    weights: ArrayLike | None,
    nodes: int,
    locate: Callable[[int], str] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Edges ``(edges, 2)`` and weights ``(edges,)``, without direction, repeats, loops or zero weights.

    ``locate`` names the place of an input row in error messages.
    """
    ends = np.asarray(pairs, dtype=np.int64).reshape(-1, 2)
    values = np.ones(len(ends)) if weights is None else np.asarray(weights, dtype=np.float64)
    place = locate or (lambda row: f"edge ({ends[row, 0]}, {ends[row, 1]})")
    if values.shape != (len(ends),):
        raise GLAudioError(f"There are {len(ends)} edges but weights of shape {values.shape}. Give one weight an edge.")
    for row in np.flatnonzero(((ends < 0) | (ends >= nodes)).any(axis=1))[:1].tolist():
        raise GLAudioError(f"There are {nodes} nodes, so {place(row)} is out of range. Number nodes from 0.")
    for row in np.flatnonzero(~np.isfinite(values) | (values < 0))[:1].tolist():
        fault = "negative" if values[row] < 0 else "NaN or infinite"
        raise GLAudioError(
            f"The weight {values[row]:g} at {place(row)} is {fault}. Make every weight finite and 0 or more."
        )

    rows = np.flatnonzero(ends[:, 0] != ends[:, 1])
    loops = len(ends) - len(rows)
    keys = (ends.min(axis=1) * nodes + ends.max(axis=1))[rows]
    order = np.argsort(keys, kind="stable")
    keys, rows = keys[order], rows[order]
    values = values[rows]
    repeated = np.diff(keys, prepend=-1) == 0
    differs = np.abs(np.diff(values, prepend=0)) > WEIGHT_AGREEMENT * values
    for i in np.flatnonzero(repeated & differs):
        raise GLAudioError(
            f"One edge has two different weights: {values[i - 1]:g} at {place(rows[i - 1])} and {values[i]:g} at "
            f"{place(rows[i])}. The graph is undirected, so give each pair of nodes one weight."
        )

    if loops:
        log.info("Dropped %d self loops.", loops)
    if repeated.any():
        log.info("Merged %d edges listed twice or in both directions; direction is not used.", repeated.sum())
    elif len(keys):
        log.info("Each edge is listed once; direction is not used.")
    kept = ~repeated & (values > 0)
    return np.stack(np.divmod(keys[kept], max(nodes, 1)), axis=1), values[kept]


def check_canonical(edges: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> None:
    """Refuse edges that are not canonical, or that join two graphs."""
    if edges.shape != (len(weights), 2) or weights.ndim != 1:
        raise GLAudioError(f"Edges of shape {edges.shape} do not match weights of shape {weights.shape}.")
    low, high = edges.T
    if len(edges) and (low.min() < 0 or high.max() >= offsets[-1]):
        raise GLAudioError(f"An edge's node index is out of range for {offsets[-1]} nodes.")
    keys = low * offsets[-1] + high
    if (low >= high).any() or (keys[1:] <= keys[:-1]).any():
        raise GLAudioError("The edges are not listed once each, lower index first, in sorted order.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise GLAudioError("An edge's weight is negative, NaN or infinite.")
    if len(offsets) > 2 and (high >= offsets[np.searchsorted(offsets, low, side="right")]).any():
        raise GLAudioError("An edge joins two different graphs. Check the offsets.")
