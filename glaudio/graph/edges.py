"""Edge lists, from any spelling to the canonical one: each edge once, lower index first, sorted."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glaudio.errors import GLAudioError

log = logging.getLogger(__name__)

EDGE_BLOCK = 1 << 17
WEIGHT_AGREEMENT = 1e-6
"""Two weights of one edge count as equal within this relative distance: float32's rounding."""


def canonical_edges(
    pairs: ArrayLike,
    weights: ArrayLike | None,
    nodes: int,
    locate: Callable[[int], str] | None = None,
    repeated: str = "refuse",
) -> tuple[np.ndarray, np.ndarray]:
    """Edges ``(edges, 2)`` and weights ``(edges,)``, without direction, repeats, loops or zero weights.

    ``locate`` names the place of an input row in error messages. ``repeated`` merges an edge's weights.
    """
    ends = np.asarray(pairs, dtype=np.int64).reshape(-1, 2)
    place = locate or (lambda row: f"edge ({ends[row, 0]}, {ends[row, 1]})")
    low, high = np.minimum(*ends.T), np.maximum(*ends.T)
    outside = (low < 0) | (high >= nodes)
    if outside.any():
        row = int(outside.argmax())
        raise GLAudioError(f"There are {nodes} nodes, so {place(row)} is out of range. Number nodes from 0.")
    given = None if weights is None else checked_weights(weights, len(ends), place)

    is_link = low != high
    keys = (low * nodes + high)[is_link]
    if given is None:
        keys.sort()
        rows, values = None, np.ones(len(keys))
    else:
        order = np.argsort(keys, kind="stable")
        keys, rows = keys[order], np.flatnonzero(is_link)[order]
        values = given[rows]
    placed = None if rows is None else lambda index: place(int(rows[index]))
    edges, merged, distinct = merge_sorted(keys, values, nodes, repeated, placed)
    announce_edges(len(ends), len(keys), distinct, repeated)
    return edges, merged


def merge_sorted(
    keys: np.ndarray, values: np.ndarray, nodes: int, repeated: str, place: Callable[[int], str] | None
) -> tuple[np.ndarray, np.ndarray, int]:
    """From rows in the order of ``low * nodes + high``: edges, weights, and the count of edges with those of weight 0.

    ``place`` is ``None`` if the rows have no weights that could disagree.
    """
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    if repeated == "refuse" and place:
        _require_agreement(values, is_first, place)
    values = _merged(values, np.flatnonzero(is_first), repeated)
    kept = values > 0
    return np.stack(np.divmod(keys[is_first][kept], max(nodes, 1)), axis=1), values[kept], len(values)


def announce_edges(rows: int, links: int, distinct: int, repeated: str) -> None:
    if rows > links:
        log.info("Dropped %d self loops.", rows - links)
    if links > distinct:
        how = "" if repeated == "refuse" else f", by their {repeated}"
        log.info("Merged %d edges listed twice or in both directions%s; direction is not used.", links - distinct, how)
    elif links:
        log.info("Each edge is listed once; direction is not used.")


def checked_weights(weights: ArrayLike, count: int, place: Callable[[int], str]) -> np.ndarray:
    if np.iscomplexobj(weights):
        raise GLAudioError("The weights are complex. Give real ones, such as their absolute values.")
    values = np.asarray(weights, dtype=np.float64)
    if values.shape not in ((count,), (count, 1)):
        raise GLAudioError(f"There are {count} edges but weights of shape {values.shape}. Give one weight an edge.")
    values = values.ravel()
    unusable = ~np.isfinite(values) | (values < 0)
    if unusable.any():
        row = int(unusable.argmax())
        fault = "negative" if values[row] < 0 else "NaN or infinite"
        raise GLAudioError(
            f"The weight {values[row]:g} at {place(row)} is {fault}. Make every weight finite and 0 or more."
        )
    return values


def _require_agreement(values: np.ndarray, is_first: np.ndarray, place: Callable[[int], str]) -> None:
    differs = ~is_first & (np.abs(np.diff(values, prepend=0)) > WEIGHT_AGREEMENT * values)
    if differs.any():
        i = int(differs.argmax())
        raise GLAudioError(
            f"One edge has two different weights: {values[i - 1]:g} at {place(i - 1)} and {values[i]:g} at "
            f"{place(i)}. The graph is undirected, so merge them with --repeated sum, mean or max."
        )


def _merged(values: np.ndarray, starts: np.ndarray, how: str) -> np.ndarray:
    if how == "refuse" or len(starts) == len(values):
        return values[starts]
    if how == "max":
        return np.maximum.reduceat(values, starts)
    totals = np.add.reduceat(values, starts)
    return totals if how == "sum" else totals / np.diff(starts, append=len(values))


def check_canonical(edges: Any, weights: Any, offsets: np.ndarray) -> None:
    """Refuse edges that are not canonical, or that join two graphs. They may be in a file."""
    if edges.shape != (len(weights), 2) or weights.ndim != 1:
        raise GLAudioError(f"Edges of shape {edges.shape} do not match weights of shape {weights.shape}.")
    for start in range(0, len(edges), EDGE_BLOCK):
        part = slice(start, start + EDGE_BLOCK + 1)
        _check_some(edges[part].astype(np.int64, copy=False), weights[part], offsets)


def _check_some(edges: np.ndarray, weights: np.ndarray, offsets: np.ndarray) -> None:
    low, high = edges.T
    if low.min() < 0 or high.max() >= offsets[-1]:
        raise GLAudioError(f"An edge's node index is out of range for {offsets[-1]} nodes.")
    keys = low * offsets[-1] + high
    if (low >= high).any() or (keys[1:] <= keys[:-1]).any():
        raise GLAudioError("The edges are not listed once each, lower index first, in sorted order.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise GLAudioError("An edge's weight is negative, NaN or infinite.")
    if len(offsets) > 2 and (high >= offsets[np.searchsorted(offsets, low, side="right")]).any():
        raise GLAudioError("An edge joins two different graphs. Check the offsets.")
