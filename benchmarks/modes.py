"""Eigendecomposition: of one large graph in part, and of many small ones in full."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import eigsh

import glaudio
from benchmarks.measure import Work, on_threads, prepared, race, ratios, stored_nodes
from glaudio.encoding.blas import one_blas_thread
from glaudio.graph.laplacian import laplacian
from glaudio.waves.modes import decompose

CHECKED = 100


def lowest(path: Path, count: int) -> Work:
    operator = laplacian(glaudio.Graph.load(path), "normalized")

    def work() -> np.ndarray:
        with one_blas_thread():  # As in the encoder.
            found = [batch.values.ravel() for batch in decompose(operator, 2, count, 2 * 10**9)]
        return np.sort(np.concatenate(found))[:count]

    return work


def lanczos(path: Path, count: int) -> Work:
    operator = laplacian(glaudio.Graph.load(path), "normalized").tocsc()
    start = np.random.default_rng(0).standard_normal(operator.shape[0])
    return lambda: np.sort(eigsh(operator, count, sigma=-0.01, v0=start)[0])


def molecules(path: Path, output: Path) -> Work:
    encode = glaudio.encode
    options: dict[str, Any] = {"method": "spectral", "steps": 20, "step_size": 1, "scale": "none", "structure": "none"}
    return lambda: stored_nodes(encode(path, output, **options), CHECKED)


def loop_over_eigh(path: Path, output: Path, threaded: bool) -> Work:
    graph = glaudio.Graph.load(path)

    def work() -> np.ndarray:
        operator, x = laplacian(graph), sp.csr_array(graph.features).toarray()
        signal, spans = np.empty((graph.nodes, 21, x.shape[1]), np.float32), list(pairwise(graph.offsets))

        def decompose_each(share: slice) -> None:
            for start, stop in spans[share]:
                values, vectors = np.linalg.eigh(operator[start:stop, start:stop].toarray())
                gains = np.cos(np.outer(np.arange(21), np.sqrt(values.clip(0))))
                signal[start:stop] = (vectors @ (gains[:, :, None] * (vectors.T @ x[start:stop]))).transpose(1, 0, 2)

        if threaded:
            on_threads(decompose_each, len(spans))
        else:
            decompose_each(slice(None))
        with h5py.File(output, "w") as file:
            file["signal"] = signal
        return signal[:CHECKED].copy()

    return work


def report(scratch: Path) -> list[str]:
    pubmed, cora, zinc, output = *(prepared(name, scratch) for name in ("pubmed", "cora", "zinc")), scratch / "out.h5"
    large = race({"`eigsh`, shift-invert": lanczos, "**GLAudio**": lowest}, pubmed, 256, repeats=1, within=1e-9)
    zeros = [np.sum(np.abs(find(cora, 100)()) < 1e-9) for find in (lowest, lanczos)]
    ways: dict[str, Callable[..., Work]] = {
        "a loop over `eigh`, then h5py": partial(loop_over_eigh, threaded=False),
        "the same on every thread": partial(loop_over_eigh, threaded=True),
        "**GLAudio**": molecules,
    }
    return [
        "PubMed's 256 lowest modes, normalized, in float64, once. `eigsh` may use every thread, and GLAudio uses one:",
        ratios(large),
        f"Asked for 100 modes of Cora, which has 78 components, GLAudio finds {zeros[0]} zeros and `eigsh` {zeros[1]}.",
        "Exact signals of ZINC's 12,000 molecules by `spectral`, 20 steps of 1.0, to a file, the best of 2:",
        ratios(race(ways, zinc, output, repeats=2, output=output)),
    ]
