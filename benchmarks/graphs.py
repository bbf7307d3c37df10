"""The large graphs that several benchmarks share, each with 32 channels of noise."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from glaudio import Graph

CHANNELS = 32
REAL = ("ego_twitter", "mdual_mesh")
FOLDER = Path("data/raw/structure")


def _graph(ends: np.ndarray, nodes: int) -> Graph:
    """The nodes are sorted by label, which is the worst order for streaming."""
    labels = np.arange(nodes) * 4 // nodes
    noise = np.random.default_rng(1).standard_normal((nodes, CHANNELS), np.float32)
    adjacency = sp.coo_array((np.ones(ends.shape[1], bool), ends), (nodes, nodes))
    return Graph.from_scipy(adjacency, noise + np.eye(4, CHANNELS, dtype=np.float32)[labels], labels)


def random_graph(nodes: int) -> Graph:
    """Ten edges a node, between uniformly random ends."""
    return _graph(np.random.default_rng(0).integers(nodes, size=(2, 10 * nodes)), nodes)


def real_graphs(scratch: Path) -> Iterator[tuple[str, Path]]:
    """The name and the graph file of each one that is in `FOLDER`. data/README.md says where they come from."""
    for name in REAL:
        if not (FOLDER / f"{name}.npz").exists():
            print(f"Leaving out {name}: there is no {FOLDER / name}.npz.")
            continue
        ends = np.load(FOLDER / f"{name}.npz")["edge_index"]
        _graph(ends, int(ends.max()) + 1).save(scratch / f"{name}.h5")
        yield name, scratch / f"{name}.h5"
