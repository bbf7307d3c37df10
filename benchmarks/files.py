"""Cora's paper signal, to a file."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import glaudio
from benchmarks.measure import Work, lead, measure, on_threads, prepared, race, ratios, stored_nodes
from glaudio.arithmetic import slices
from glaudio.encoding.choices import with_choices
from glaudio.encoding.chorus import Chorus
from glaudio.graph.features import dense
from glaudio.graph.laplacian import laplacian
from glaudio.settings import Layout, SignalSettings
from glaudio.waves import chebyshev
from glaudio.waves.methods import solver_for

PAPER = {"method": "leapfrog", "laplacian": "normalized", "steps": 200, "step_size": 0.1}
BARE = {"scale": "none", "structure": "none"}
REPEATS, CHECKED = 2, 4


def _written(signal: np.ndarray, output: Path) -> np.ndarray:
    with h5py.File(output, "w") as file:
        file["signal"] = signal
    return signal[:CHECKED].copy()


def recurrence(path: Path, output: Path, options: dict[str, Any]) -> Work:
    """Leapfrog as it is defined, in float32, into one array."""

    def work() -> np.ndarray:
        graph, steps, h = glaudio.Graph.load(path), options["steps"], options["step_size"]
        operator = laplacian(graph, options["laplacian"]).astype(np.float32)
        signal = np.empty((graph.nodes, steps + 1, graph.schema.width), np.float32)

        def march(channels: slice) -> None:
            x = dense(graph.features[:, channels]).copy()
            signal[:, 0, channels], velocity = x, np.zeros_like(x)
            for step in range(steps):
                velocity -= h * (operator @ x)
                x += h * velocity
                signal[:, step + 1, channels] = x

        on_threads(march, graph.schema.width)
        return _written(signal, output)

    return work


def series(path: Path, output: Path, options: dict[str, Any]) -> Work:
    """Our own algorithm, input and coefficients, in plain SciPy and float32, into one array."""

    def work() -> np.ndarray:
        graph = glaudio.Graph.load(path)
        settings = with_choices(graph, SignalSettings.of(options))
        chorus, operator = Chorus(graph, settings, None), laplacian(graph, settings.laplacian)
        mix, matrix = solver_for(lambda: operator, settings, 2).mix, chebyshev.doubled(operator, 0, 2, np.float32)
        assert mix is not None
        signal = np.empty((graph.nodes, len(mix), len(chorus.channels)), np.float32)

        def expand(channels: slice) -> None:
            x = chorus.block(slice(0, graph.nodes), channels).astype(np.float32)
            terms = np.stack(list(islice(chebyshev.polynomials(matrix, x), mix.shape[1])))
            for nodes in slices(graph.nodes, 256):
                np.matmul(mix, terms[:, nodes].transpose(1, 0, 2), out=signal[nodes, :, channels])

        on_threads(expand, len(chorus.channels))
        return _written(signal, output)

    return work


def ours(path: Path, output: Path, options: dict[str, Any], layout: Layout = "samples") -> Work:
    encode = glaudio.encode
    return lambda: stored_nodes(encode(path, output, layout=layout, **options), CHECKED)


def bare_write(output: Path, size: int) -> Work:
    """One megabyte, over and over, from one thread."""
    block = np.random.default_rng(0).bytes(1 << 20)

    def work() -> None:
        with output.open("wb") as stream:
            for _ in range(size >> 20):
                stream.write(block)

    return work


def report(scratch: Path) -> list[str]:
    path, output = prepared("cora", scratch), scratch / "out.h5"
    ways: dict[str, Callable[..., Work]] = {
        "SciPy's recurrence, then h5py": recurrence,
        "SciPy's Chebyshev series, then h5py": series,
        "**GLAudio, compact**": partial(ours, layout="compact"),
        "**GLAudio, samples**": ours,
    }
    found = race(ways, path, output, PAPER | BARE, repeats=REPEATS, output=output)
    size = output.stat().st_size
    bare = {f"a bare write of {size / 1e9:.2f} GB": measure(bare_write, output, size, repeats=REPEATS, output=output)}
    return [
        "Cora, leapfrog, normalized, 200 steps of 0.1, 1,433 channels, from a graph file. Every way that computes has "
        "float32 and every thread, and none waits for the disk to sync. "
        f"The best of {REPEATS}. The lead is that of `samples`.",
        ratios(found | bare, lead(found)),
    ]
