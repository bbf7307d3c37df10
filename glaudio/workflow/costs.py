"""Rough seconds for work that cannot be stopped midway, so that `fit` starts none that it cannot afford.

The rates are those of one modest core.
"""

import torch

from glaudio.graph.graph import Graph
from glaudio.settings import ModelSettings, SignalSettings
from glaudio.store.reader import Signals
from glaudio.training.learners.table import Tabulator

SPARSE_RATE, DENSE_RATE, BINNING_RATE = 1e9, 3e10, 3e7
"""Multiplications, and cells of a table, in a second."""
PREDICTING = 0.1
"""What an item costs trees to predict, as a share of what it cost to learn from."""
FILE_RATE = 3e8
"""Bytes in a second, written or read and checked."""


def signal_bytes(graph: Graph, settings: SignalSettings) -> int:
    rows = min(settings.steps + 1, _products(settings)) if settings.layout == "compact" else settings.steps + 1
    return 4 * graph.nodes * rows * sum(_channels(graph, settings))


def encoding_seconds(graph: Graph, settings: SignalSettings) -> float:
    features, labels = _channels(graph, settings)
    multiplications = (2 * len(graph.edges) + 8 * graph.nodes) * (features + 8 * labels) * _products(settings)
    return multiplications / (SPARSE_RATE * _speedup()) + signal_bytes(graph, settings) / FILE_RATE


def least_seconds(signals: Signals, model: ModelSettings, train: int) -> float:
    """For a learner to give any model at all."""
    reading = signals.grid.nbytes / FILE_RATE
    if model.decoder == "gp":
        return reading + 2 * train**2 * (Tabulator(model, signals.spec).width + train) / (DENSE_RATE * _speedup())
    if model.decoder == "trees":  # A few dozen rounds, since fewer are of no use.
        outputs = max(len(signals.schema.targets), *map(len, signals.schema.classes), 0)
        return reading + train * Tabulator(model, signals.spec).width * (1 + outputs / 4) / (BINNING_RATE * _speedup())
    return reading


def _speedup() -> float:
    return torch.get_num_threads() ** 0.7


def _products(settings: SignalSettings) -> int:
    return round(0.7 * settings.steps * (settings.step_size or 0.7)) + 8


def _channels(graph: Graph, settings: SignalSettings) -> tuple[int, int]:
    schema = graph.schema
    features = (settings.channels or schema.own_width) + len(schema.edge_channels) + 1
    return features, sum(map(len, schema.label_channels)) if settings.play_labels else 0
