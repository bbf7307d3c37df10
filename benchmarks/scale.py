"""Larger than the memory budget: the default wave on uniformly random graphs with 32 channels, --memory 2GB."""

from pathlib import Path

import numpy as np

import glaudio
from benchmarks import graphs
from benchmarks.files import ours, series
from benchmarks.measure import Work, measure, race, ratios
from glaudio.training.heap import keep_freed_pages


def training(signals: Path, run: Path, memory: str) -> Work:
    keep_freed_pages()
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
        graphs.random_graph(nodes).save(path)
        ways = {"SciPy's Chebyshev series, then h5py": series, "**GLAudio**": ours}
        found = race(ways, path, output, {}, repeats=repeats, output=output)
        seconds.append(np.array([way.seconds for way in found.values()]))
        size = output.stat().st_size / 1e9
        paragraphs += [f"{nodes:,} nodes, a file of {size:.1f} GB, in float32, the best of {repeats}:", ratios(found)]
    growth = seconds[1] / seconds[0]
    reads = {name: measure(reading, output, name == "shuffled", repeats=2) for name in ("in order", "shuffled")}
    budgets = {"held in memory, `--memory 16GB`": "16GB", "streamed, `--memory 1GB`": "1GB"}
    trained = {name: measure(training, output, scratch / "run", memory, repeats=1) for name, memory in budgets.items()}
    return [
        *paragraphs,
        f"Ten times the size takes SciPy {growth[0]:.1f} times as long, and GLAudio {growth[1]:.1f} times.",
        "Reading the large file, from the page cache:",
        ratios(reads),
        "One epoch of `mlp` on it, with validation and test. "
        "Its nodes are sorted by label, and the allocator is tuned:",
        ratios(trained, ("test accuracy", lambda m: f"{m.result:.3f}")),
    ]
