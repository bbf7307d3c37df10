"""The exact wave and plain hops on 128 channels, from a graph in memory to an array in memory."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import expm_multiply

import glaudio
from benchmarks.measure import Measurement, Work, measure, prepared, ratios
from glaudio.encoding.in_memory import signal_of
from glaudio.graph.laplacian import laplacian, upper_triangle
from glaudio.graph.schema import Column
from glaudio.settings import SignalSettings
from glaudio.waves.methods.exact import Exact

CHANNELS, CHECKED = 128, 50


def narrowed(path: Path) -> glaudio.Graph:
    graph = glaudio.Graph.load(path)
    schema = graph.schema.model_copy(update={"columns": (Column(name="x", kind="vector", size=CHANNELS),)})
    return replace(graph, schema=schema, features=np.ascontiguousarray(graph.features[:, :CHANNELS]))


def ours(path: Path, steps: int, h: float, method: str = "chebyshev") -> Work:
    graph = narrowed(path)
    settings = {"method": method, "steps": steps, "step_size": h, "scale": "none", "structure": "none"}
    return lambda: signal_of(graph, SignalSettings.of(settings | {"laplacian": "normalized"}), 2 * 10**9)[
        :CHECKED
    ].copy()


def filter_bank(path: Path, steps: int, h: float) -> Work:
    """PyGSP's Chebyshev filter bank, at the same order as ours, and told the bound so that it need not estimate it."""
    import pygsp

    graph, order = narrowed(path), Exact(steps, h, 2).series(1e-6).shape[1] - 1
    upper = upper_triangle(graph, graph.weights)
    kernels = [partial(lambda t, values: np.cos(t * np.sqrt(values)), step * h) for step in range(steps + 1)]

    def work() -> np.ndarray:
        peer = pygsp.graphs.Graph(sp.csr_matrix(upper + upper.T), lap_type="normalized")
        peer.estimate_lmax(method="bounds")
        signal = pygsp.filters.Filter(peer, kernels).filter(graph.features[:, :, None], order=order)
        return signal[:CHECKED].transpose(0, 2, 1).copy()

    return work


def exponential(path: Path, steps: int, h: float) -> Work:
    graph = narrowed(path)

    def work() -> np.ndarray:
        system = sp.block_array(
            [[None, sp.eye_array(graph.nodes)], [-laplacian(graph, "normalized"), None]], format="csr"
        )
        start = np.vstack([graph.features, np.zeros(graph.features.shape)])
        states = expm_multiply(system, start, start=0, stop=steps * h, num=steps + 1, traceA=0)
        return states[:, :CHECKED].transpose(1, 0, 2).copy()

    return work


def sign(path: Path, steps: int) -> Work:
    import torch
    from torch_geometric.data import Data
    from torch_geometric.transforms import SIGN
    from torch_geometric.utils import to_undirected

    graph = narrowed(path)
    data = Data(torch.from_numpy(graph.features), to_undirected(torch.from_numpy(graph.edges.T)))

    def work() -> np.ndarray:
        hops = SIGN(steps)(data)
        return np.stack([hops["x" + str(step or "")][:CHECKED] for step in range(steps + 1)], axis=1)

    return work


def compared(title: str, own: Measurement, peers: dict[str, Measurement]) -> list[str]:
    def distance(other: Measurement) -> str:
        return f"{np.abs(other.result - own.result).max() / np.abs(own.result).max():.0e}" if other is not own else ""

    lead = ("GLAudio's lead", lambda other: f"{other.seconds / own.seconds:.1f}" if other is not own else "")
    return [title, ratios(peers | {"**GLAudio**": own}, lead, ("distance from ours", distance))]


def report(scratch: Path) -> list[str]:
    paragraphs = [str(__doc__)]
    for name in ("cora", "pubmed"):
        path, repeats = prepared(name, scratch), 3 if name == "cora" else 1
        bank = {"PyGSP filter bank": measure(filter_bank, path, 200, 0.1, repeats=repeats)}
        paragraphs += compared(f"{name}, 200 steps of 0.1:", measure(ours, path, 200, 0.1), bank)
        peers = {
            "PyGSP filter bank": measure(filter_bank, path, 16, 0.7),
            "`expm_multiply`": measure(exponential, path, 16, 0.7, repeats=repeats),
        }
        paragraphs += compared(f"{name}, 16 steps of 0.7:", measure(ours, path, 16, 0.7, repeats=5), peers)
        hops = {"torch_geometric's `SIGN`": measure(sign, path, 16, repeats=5)}
        paragraphs += compared(f"{name}, 16 hops:", measure(ours, path, 16, 1, "hops", repeats=5), hops)
    return paragraphs
