"""Eigendecomposition: of one large graph in part, and of many small ones in full."""

from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import eigsh

import glaudio
from benchmarks.measure import Work, measure, prepared, ratios
from glaudio.encoding.blas import one_blas_thread
from glaudio.graph.laplacian import laplacian
from glaudio.waves.modes import decompose


def lowest(path: Path, count: int) -> Work:
    operator = laplacian(glaudio.Graph.load(path), "normalized")

    def work() -> np.ndarray:
        with one_blas_thread():  # As in the encoder.
            return np.concatenate([batch.values.ravel() for batch in decompose(operator, 2, count, 2 * 10**9)])

    return work


def lanczos(path: Path, count: int) -> Work:
    operator = laplacian(glaudio.Graph.load(path), "normalized").tocsc()
    start = np.random.default_rng(0).standard_normal(operator.shape[0])
    return lambda: np.sort(eigsh(operator, count, sigma=-0.01, v0=start)[0])


def molecules(path: Path, output: Path) -> Work:
    encode = glaudio.encode
    return lambda: encode(path, output, method="spectral", steps=20, step_size=1, scale="none", structure="none")


def loop_over_eigh(path: Path, output: Path) -> Work:
    graph = glaudio.Graph.load(path)

    def work() -> np.ndarray:
        operator, x = laplacian(graph), sp.csr_array(graph.features).toarray()
        signal = np.empty((graph.nodes, 21, x.shape[1]), np.float32)
        for start, stop in pairwise(graph.offsets):
            values, vectors = np.linalg.eigh(operator[start:stop, start:stop].toarray())
            gains = np.cos(np.outer(np.arange(21), np.sqrt(values.clip(0))))
            signal[start:stop] = (vectors @ (gains[:, :, None] * (vectors.T @ x[start:stop]))).transpose(1, 0, 2)
        with h5py.File(output, "w") as file:
            file["signal"] = signal
        return signal[:100].copy()

    return work


def report(scratch: Path) -> list[str]:
    pubmed, cora, zinc, output = *(prepared(name, scratch) for name in ("pubmed", "cora", "zinc")), scratch / "out.h5"
    large = {
        "`eigsh`, shift-invert": measure(lanczos, pubmed, 256, repeats=1),
        "**GLAudio**": measure(lowest, pubmed, 256, repeats=1),
    }
    gap = np.abs(np.subtract(*(found.result[:256] for found in large.values()))).max()
    zeros = [np.sum(np.abs(find(cora, 100)()) < 1e-9) for find in (lowest, lanczos)]
    loop = measure(loop_over_eigh, zinc, output, output=output)
    small = {"a loop over `eigh`, then h5py": loop, "**GLAudio**": measure(molecules, zinc, output, output=output)}
    with glaudio.open(output) as signals:
        error = np.abs(signals[:100] - loop.result).max()
    return [
        "PubMed's 256 lowest modes, normalized:",
        ratios(large),
        f"The eigenvalues agree to {gap:.0e}. Asked for 100 modes of Cora, which has 78 components, "
        f"GLAudio finds {zeros[0]} zeros and `eigsh` {zeros[1]}.",
        "Exact signals of ZINC's 12,000 molecules by `spectral`, 20 steps of 1.0, to a file:",
        ratios(small),
        f"The signals agree to {error:.0e}.",
    ]
