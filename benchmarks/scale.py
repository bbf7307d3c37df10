"""Larger than the memory budget: uniformly random graphs with 32 channels, 32 leapfrog steps of 0.1, --memory 2GB."""

from pathlib import Path

import numpy as np
import scipy.sparse as sp

import glaudio
from benchmarks.files import agreement, ours, plain
from benchmarks.measure import Work, measure, ratios


def random_graph(nodes: int, path: Path) -> None:
    """Ten edges a node. The nodes are sorted by label, which is the worst order for streaming."""
    random, labels = np.random.default_rng(0), np.arange(nodes) * 4 // nodes
    adjacency = sp.coo_array((np.ones(10 * nodes, bool), random.integers(nodes, size=(2, 10 * nodes))), (nodes, nodes))
    features = random.standard_normal((nodes, 32), np.float32) + np.eye(4, 32, dtype=np.float32)[labels]
    glaudio.Graph.from_scipy(adjacency, features, labels).save(path)


def training(signals: Path, run: Path, memory: str) -> Work:
    train = glaudio.train
    return lambda: train(signals, run, decoder="mlp", epochs=1, keep="last", memory=memory)["test"]


def reading(path: Path, shuffled: bool) -> Work:
    """One pass of the trainer's feed over every node, with no model behind it."""
    from glaudio.models.model import Model
    from glaudio.settings import ModelSettings
    from glaudio.training.feed import Feed

    signals = glaudio.open(path)
    settings = ModelSettings.of({"decoder": "mlp", "width": 8, "embedding": "none", "normalize": "none"})
    model = Model(settings, signals.times, signals.shape[2], 2, 1)
    model.attach(None)
    feed = Feed(signals, signals.split("all"), model, 10**9, 10**8)
    return lambda: sum(len(piece.items) for piece in feed.pieces(1024, np.random.default_rng(0) if shuffled else None))


def report(scratch: Path) -> list[str]:
    paragraphs, path, output, seconds = [str(__doc__)], scratch / "graph.h5", scratch / "out.h5", []
    for nodes, repeats in ((100_000, 3), (1_000_000, 1)):
        random_graph(nodes, path)
        baseline = measure(plain, path, output, 32, repeats=repeats, output=output)
        own = measure(ours, path, output, 32, "samples", repeats=repeats + 1, output=output)
        seconds.append(np.array([baseline.seconds, own.seconds]))
        paragraphs += [
            f"{nodes:,} nodes, a file of {output.stat().st_size / 1e9:.1f} GB, "
            f"within {agreement(output, baseline):.0e} of the recurrence:",
            ratios({"plain SciPy recurrence, then h5py": baseline, "**GLAudio**": own}),
        ]
    growth = seconds[1] / seconds[0]
    reads = {name: measure(reading, output, name == "shuffled") for name in ("in order", "shuffled")}
    budgets = {"held in memory, `--memory 16GB`": "16GB", "streamed, `--memory 2GB`": "2GB"}
    trained = {name: measure(training, output, scratch / "run", memory, repeats=1) for name, memory in budgets.items()}
    return [
        *paragraphs,
        f"Ten times the size takes the recurrence {growth[0]:.1f} times as long, and GLAudio {growth[1]:.1f} times.",
        "Reading the large file, from the page cache:",
        ratios(reads),
        "One epoch of `mlp` on it, with validation and test. Its nodes are sorted by label:",
        ratios(trained, ("test accuracy", lambda m: f"{m.result:.3f}")),
    ]
