"""Cora's paper signal, to a file."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.sparse as sp

import glaudio
from benchmarks.measure import Measurement, Work, measure, prepared, ratios
from glaudio.graph.laplacian import laplacian

H = 0.1
WAVE = {"method": "leapfrog", "laplacian": "normalized", "step_size": H, "scale": "none", "structure": "none"}


def plain(path: Path, output: Path, steps: int) -> Work:
    """The float32 SciPy recurrence into one array, then h5py."""
    graph = glaudio.Graph.load(path)

    def work() -> np.ndarray:
        operator = laplacian(graph, "normalized").astype(np.float32)
        x = graph.features.toarray() if isinstance(graph.features, sp.csr_array) else graph.features.copy()
        signal, velocity = np.empty((len(x), steps + 1, x.shape[1]), np.float32), np.zeros_like(x)
        signal[:, 0] = x
        for step in range(steps):
            velocity -= H * (operator @ x)
            x += H * velocity
            signal[:, step + 1] = x
        with h5py.File(output, "w") as file:
            file["signal"] = signal
        return signal[:4].copy()

    return work


def ours(path: Path, output: Path, steps: int, layout: str) -> Work:
    """From the graph file, as the command does."""
    encode = glaudio.encode
    options: dict[str, Any] = WAVE | {"steps": steps, "layout": layout}
    return lambda: encode(path, output, **options)


def bare_write(output: Path, size: int) -> Work:
    """One megabyte, over and over, from one thread."""
    block = np.random.default_rng(0).bytes(1 << 20)

    def work() -> None:
        with output.open("wb") as stream:
            for _ in range(size >> 20):
                stream.write(block)

    return work


def agreement(output: Path, baseline: Measurement) -> float:
    with glaudio.open(output) as signals:
        return float(np.abs(signals[:4] - baseline.result).max() / np.abs(baseline.result).max())


def report(scratch: Path) -> list[str]:
    path, output = prepared("cora", scratch), scratch / "out.h5"
    baseline = measure(plain, path, output, 200, output=output)
    found, notes = {"plain SciPy recurrence, then h5py": baseline}, []
    for layout in ("samples", "compact"):
        found[f"**GLAudio, {layout}**"] = encoded = measure(ours, path, output, 200, layout, repeats=8, output=output)
        size, error = output.stat().st_size, agreement(output, baseline)
        found[f"bare write of {size / 1e9:.2f} GB"] = bare = measure(bare_write, output, size, repeats=8, output=output)
        notes.append(
            f"`{layout}` takes {encoded.seconds / bare.seconds:.2f} times its bare write, "
            f"and is within {error:.0e} of the recurrence."
        )
    title = "Cora, leapfrog, normalized, 200 steps of 0.1, 1,433 channels. No way waits for the disk to sync."
    return [title, ratios(found), " ".join(notes)]
