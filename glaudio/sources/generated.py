"""Data sets that are made on the spot, and on which the graph matters."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from glaudio.graph.graph import Graph
from glaudio.graph.splits import random_split


def communities(nodes: int = 1500, classes: int = 4, channels: int = 12, seed: int = 0) -> Graph:
    """A contextual block model: a node's own features hint at its class, and its neighbours' settle it."""
    random = np.random.default_rng(seed)
    labels = np.arange(nodes) % classes
    sources = random.integers(nodes, size=5 * nodes)
    peers = (sources + classes * random.integers(1, nodes // classes, size=len(sources))) % nodes
    targets = np.where(random.random(len(sources)) < 0.7, peers, random.integers(nodes, size=len(sources)))
    adjacency = sp.coo_array((np.ones(len(sources), bool), (sources, targets)), (nodes, nodes)).tocsr()
    features = random.standard_normal((nodes, channels)) + np.eye(classes, channels)[labels]
    return Graph.from_scipy(sp.triu(adjacency + adjacency.T, 1), features, labels)


def long_range(distance: int = 10, rings: int = 500, classes: int = 5, noise: float = 0.02, seed: int = 0) -> Graph:
    """Ring transfer (Bodnar et al. 2021): one node must name the class that the opposite node holds.

    Every feature carries a little noise, so a message that fades on its way is lost.
    """
    random, size = np.random.default_rng(seed), 2 * distance
    listeners, labels = size * np.arange(rings), random.integers(classes, size=rings)
    ring = sp.eye_array(size, k=1) + sp.eye_array(size, k=1 - size)
    features = noise * random.standard_normal((rings * size, classes))
    features[listeners + distance, labels] += 1
    targets = np.full((rings * size, 1), np.nan)
    targets[listeners, 0] = labels
    splits = random_split(targets, "node", stratify=True, seed=seed)
    return Graph.from_scipy(sp.block_diag([ring] * rings), features, targets, splits, task="multiclass")


GENERATED: dict[str, Callable[[], Graph]] = {"demo": communities, "long-range": long_range}
