"""The exact wave, from a graph in memory to an array in memory.

The peers share their channels among the threads. `expm_multiply` and GLAudio work in float32. PyGSP has only float64.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import expm_multiply

import glaudio
from benchmarks import graphs
from benchmarks.measure import Work, lead, on_threads, race, ratios
from glaudio.encoding.in_memory import signal_of
from glaudio.graph.laplacian import laplacian, upper_triangle
from glaudio.graph.schema import Column
from glaudio.settings import SignalSettings
from glaudio.waves.methods.exact import Exact

WORDS, CHECKED = 128, 50
DEFAULT_STEP = 2**-0.5


def narrowed(name: str, scratch: Path) -> Path:
    graph = glaudio.prepare(name)
    schema = graph.schema.model_copy(update={"columns": (Column(name="x", kind="vector", size=WORDS),)})
    replace(graph, schema=schema, features=np.ascontiguousarray(graph.features[:, :WORDS])).save(scratch / "narrow.h5")
    return scratch / "narrow.h5"


def ours(path: Path, steps: int, h: float) -> Work:
    graph = glaudio.Graph.load(path)
    settings = {"steps": steps, "step_size": h, "laplacian": "normalized", "scale": "none", "structure": "none"}
    return lambda: signal_of(graph, SignalSettings.of(settings), 2 * 10**9)[:CHECKED].copy()


def filter_bank(path: Path, steps: int, h: float) -> Work:
    """PyGSP's Chebyshev filter bank, at the same order as ours, and told the bound so that it need not estimate it."""
    import pygsp

    graph, order = glaudio.Graph.load(path), Exact(steps, h, 2).series(1e-6).shape[1] - 1
    upper = upper_triangle(graph, graph.weights)
    kernels = [partial(lambda t, values: np.cos(t * np.sqrt(values)), step * h) for step in range(steps + 1)]

    def work() -> np.ndarray:
        peer = pygsp.graphs.Graph(sp.csr_matrix(upper + upper.T), lap_type="normalized")
        peer.estimate_lmax(method="bounds")
        bank = pygsp.filters.Filter(peer, kernels)
        parts = on_threads(lambda some: bank.filter(graph.features[:, some, None], order=order), graph.schema.width)
        return np.hstack([part[:CHECKED] for part in parts]).transpose(0, 2, 1)

    return work


def exponential(path: Path, steps: int, h: float) -> Work:
    graph = glaudio.Graph.load(path)

    def work() -> np.ndarray:
        blocks = [[None, sp.eye_array(graph.nodes)], [-laplacian(graph, "normalized"), None]]
        system = sp.block_array(blocks, format="csr", dtype=np.float32)

        def solve(some: slice) -> np.ndarray:
            start = np.vstack([graph.features[:, some], np.zeros_like(graph.features[:, some])])
            return expm_multiply(system, start, start=0, stop=steps * h, num=steps + 1, traceA=0)

        return np.dstack([part[:, :CHECKED] for part in on_threads(solve, graph.schema.width)]).transpose(1, 0, 2)

    return work


def compared(title: str, peers: dict[str, Callable[..., Work]], *arguments: object, repeats: int) -> list[str]:
    found = race(peers | {"**GLAudio**": ours}, *arguments, repeats=repeats)
    return [f"{title}, the best of {repeats}:", ratios(found, lead(found))]


def report(scratch: Path) -> list[str]:
    paragraphs, cora = [str(__doc__).strip()], narrowed("cora", scratch)
    bank: dict[str, Callable[..., Work]] = {"PyGSP filter bank": filter_bank}
    both = bank | {"`expm_multiply`": exponential}
    paragraphs += compared(f"Cora's first {WORDS} words, the default wave", both, cora, 16, DEFAULT_STEP, repeats=3)
    paragraphs += compared("The same, 200 steps of 0.1", bank, cora, 200, 0.1, repeats=3)
    for name, path in graphs.real_graphs(scratch):
        paragraphs += compared(f"{name}, 32 channels, the default wave", bank, path, 16, DEFAULT_STEP, repeats=2)
    return paragraphs
