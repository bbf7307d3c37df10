"""One step of the recurrence, and 16 hops in memory, on 32 channels. Every way has float32 and every thread."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from benchmarks import graphs
from benchmarks.measure import THREADS, Work, lead, race, ratios
from glaudio import Graph
from glaudio.encoding.in_memory import signal_of
from glaudio.graph.laplacian import laplacian
from glaudio.settings import SignalSettings
from glaudio.waves.chebyshev import doubled
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import VectorKernel

if TYPE_CHECKING:
    from torch import Tensor

HOPS, CHECKED, AMPLE = 16, 1000, 16 * 10**9


def operands(path: Path) -> tuple[sp.csr_array, np.ndarray, np.ndarray]:
    """The default wave's matrix, a state, and the state before it, which each way overwrites with the next."""
    graph = Graph.load(path)
    return doubled(laplacian(graph), 0, 2, np.float32), graph.features, graph.features[::-1].copy()


def torch_csr(matrix: sp.csr_array) -> "Tensor":
    import torch

    starts, columns, values = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
    return torch.sparse_csr_tensor(starts, columns, values, size=matrix.shape, check_invariants=True)


def scipy_step(path: Path) -> Work:
    """Each thread has rows with an equal share of the entries, cut out in advance."""
    matrix, current, previous = operands(path)
    bounds = [*np.searchsorted(matrix.indptr, np.arange(THREADS) * matrix.nnz // THREADS), len(current)]
    shares, pool = [(matrix[a:b], previous[a:b]) for a, b in pairwise(bounds)], ThreadPoolExecutor(THREADS)

    def work() -> np.ndarray:
        list(pool.map(lambda share: np.subtract(share[0] @ current, share[1], out=share[1]), shares))
        return previous[:CHECKED]

    return work


def torch_step(path: Path) -> Work:
    import torch

    matrix, *states = operands(path)
    sparse, (current, previous) = torch_csr(matrix), map(torch.from_numpy, states)
    return lambda: torch.addmm(previous, sparse, current, beta=-1, out=previous)[:CHECKED].numpy()


def our_step(path: Path) -> Work:
    matrix, *states = operands(path)
    kernel, crew = VectorKernel(matrix), Crew(THREADS)
    current, previous = map(kernel.state, states)

    def work() -> np.ndarray:
        kernel.step(current, previous, crew)
        return previous[:CHECKED]

    return work


def sign(path: Path) -> Work:
    import torch
    from torch_geometric.data import Data
    from torch_geometric.transforms import SIGN
    from torch_geometric.utils import to_undirected

    graph = Graph.load(path)
    data = Data(torch.from_numpy(graph.features), to_undirected(torch.from_numpy(graph.edges.T)))

    def work() -> np.ndarray:
        hops = SIGN(HOPS)(data)
        return np.stack([hops[f"x{hop or ''}"][:CHECKED] for hop in range(HOPS + 1)], axis=1)

    return work


def our_hops(path: Path) -> Work:
    graph = Graph.load(path)
    settings = {"method": "hops", "steps": HOPS, "laplacian": "normalized", "scale": "none", "structure": "none"}
    return lambda: signal_of(graph, SignalSettings.of(settings), AMPLE)[:CHECKED].copy()


def report(scratch: Path) -> list[str]:
    paragraphs = [f"{__doc__} Hops include building the operator, and have no memory budget."]
    graphs.random_graph(1_000_000).save(scratch / "random.h5")
    for name, path in [*graphs.real_graphs(scratch), ("A million random nodes", scratch / "random.h5")]:
        # After an even number of repeats the state would be back where it began, whatever the product.
        steps = race({"SciPy": scipy_step, "`torch.sparse` CSR": torch_step, "**GLAudio**": our_step}, path, repeats=21)
        hops = race({"torch_geometric's `SIGN`": sign, "**GLAudio**": our_hops}, path, repeats=3)
        paragraphs += [f"{name}, one step, the best of 21:", ratios(steps, lead(steps))]
        paragraphs += [f"{name}, {HOPS} hops, the best of 3:", ratios(hops)]
    return paragraphs
