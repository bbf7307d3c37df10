"""What `fit` tries, in order: a few encodings, each with a few learners. No rule reads a label's value."""

from typing import Any, NamedTuple

import numpy as np

from glaudio.graph.labels import Labels
from glaudio.graph.splits import members
from glaudio.settings import WIDE

MOST_PLAYED = 100
"""Classes or targets. Each costs eight waves."""
MANY_LABELS = 5000
"""From this many on, a wide input does better narrowed than under a strong penalty."""


class Entry(NamedTuple):
    name: str
    settings: dict[str, Any]
    """Those of the model and of its training."""
    trust: float = 1.0
    """Its weight in a blend, before any validation item has spoken."""


class Encoding(NamedTuple):
    signal: dict[str, Any]
    entries: list[Entry]
    """The first that can be afforded stands for the encoding, when encodings are compared."""


def shortlist(labels: Labels, fold: int) -> list[Encoding]:
    schema, train = labels.schema, len(members(labels.splits, "train", fold))
    if schema.level == "graph":
        return _for_graphs(labels.nodes * train // labels.items, schema.source == "molecules")
    can_play = len(schema.label_channels[0]) <= MOST_PLAYED and 20 * train >= labels.items
    if schema.own_width > WIDE:
        return _for_wide_nodes(train, can_play, is_sparsely_labelled=schema.has_one_class and 5 * train < labels.items)
    return _for_narrow_nodes(train, can_play)


def _for_graphs(nodes: int, are_molecules: bool) -> list[Encoding]:
    """A few samples that lie far apart tell of small substructures, which windows would blur."""
    randomised = {"random_splits": True, "leaf_size": 5, "rate": 0.06, "rounds": 300, "patience": 0}
    entries = [
        Entry("Gaussian process", {"decoder": "gp", "windows": 0}, trust=4),
        Entry("randomised trees", {"decoder": "trees", "windows": 0, "decoder_options": randomised}, trust=4),
        Entry("mlp", {"decoder": "mlp", "epochs": 20 if nodes < 100_000 else 60}),
    ]
    wave = {"step_size": 1.5} | ({"scale": "none"} if are_molecules else {})
    return [
        Encoding(wave | {"steps": 6}, entries),
        Encoding(wave | {"steps": 14}, entries),
    ]


def _for_narrow_nodes(train: int, can_play: bool) -> list[Encoding]:
    """A long wave is read by windows, as surroundings at every scale. A short one is read sample by sample."""
    batches = {"batch_size": int(np.clip(2 ** round(np.log2(max(train, 1) / 32)), 128, 1024))}
    trees = Entry("trees", {"decoder": "trees", "decoder_options": {"patience": 30}})
    process = Entry("Gaussian process", {"decoder": "gp"})
    recurrent = {"decoder": "gru", "width": 32, "depth": 2, "normalize": "whiten", "weight_decay": 0.6}
    by_sample = [
        Entry("mlp", {"decoder": "mlp", "weight_decay": 2, "epochs": _epochs(train, 1e5)} | batches),
        Entry("gru", recurrent | {"epochs": _epochs(train, 1.5e5)} | batches),
        trees,
        Entry("whitened mlp", {"decoder": "mlp", "normalize": "whiten", "epochs": _epochs(train, 1e5)} | batches),
        Entry("window", {"decoder": "window"} | batches),
    ]
    by_window = [
        trees,
        Entry("mlp", {"decoder": "mlp", "windows": 10, "epochs": _epochs(train, 1.5e5)} | batches),
        process,
    ]
    long = {"laplacian": "random-walk", "steps": 96, "scale": "quantile", "layout": "compact"}
    short = {"steps": 8, "scale": "quantile"}
    if not can_play:
        return [Encoding(short, by_sample), Encoding(long, by_window)]
    return [
        Encoding(short | {"play_labels": True}, by_sample),
        Encoding(long | {"play_labels": True}, by_window),
        Encoding(short, by_sample),
    ]


def _for_wide_nodes(train: int, can_play: bool, is_sparsely_labelled: bool) -> list[Encoding]:
    window: dict[str, Any] = {"decoder": "window"}
    if is_sparsely_labelled:
        window |= {"decoder_options": {"spans": [0.15, 0.5], "jitter": 2}, "consistency": 2, "weight_decay": 0.001}
    near = {"decoder": "mlp", "samples": 2}
    whole = Encoding({"layout": "compact"}, [Entry("window", window), Entry("mlp", near)])
    network = {
        **{"decoder": "mlp", "windows": 4, "width": 256, "depth": 2, "embedding": "none", "normalize": "standard"},
        **{"dropout": 0.2, "input_dropout": 0.1, "gate": False, "optimizer": "adamw", "learning_rate": 0.005},
        **{
            "weight_decay": 0.1,
            "clip": 1,
            "batch_size": 512 if train > 20_000 else 128,
            "epochs": _epochs(train, 1e6, 30),
        },
    }
    narrowed = Encoding(
        {"channels": WIDE, "laplacian": "random-walk", "steps": 12, "layout": "compact", "play_labels": can_play},
        [Entry("mlp", network, trust=2), Entry("trees", {"decoder": "trees", "windows": 4})],
    )
    return [narrowed, whole] if train >= MANY_LABELS else [whole, narrowed]


def _epochs(train: int, visits: float, most: int = 100) -> int:
    return int(np.clip(round(visits / max(train, 1)), 8, most))
