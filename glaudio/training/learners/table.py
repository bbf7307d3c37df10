"""Signals as a table with a row for each item, for learners that read no sequence."""

from collections.abc import Iterator

import numpy as np
import torch

from glaudio.models.frontend import Frontend
from glaudio.models.windows import spanning_windows
from glaudio.settings import ModelSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data
from glaudio.training.feed import Feed

POOLS = ("sum", "mean", "maximum", "minimum", "energy")


class Tabulator:
    """A node's row is its windows. A graph's is the `POOLS` of its nodes' windows, its size, and its own values."""

    device = torch.device("cpu")

    def __init__(self, settings: ModelSettings, spec: SignalSpec) -> None:
        chosen = settings.chosen_samples(len(spec.times))
        windows = spanning_windows(spec.times[chosen], settings.windows) if settings.windows else None
        self.frontend = Frontend(chosen, windows, len(spec.channels), "none", spec.label_counts)
        self._values = self.frontend.samples * len(spec.channels)
        is_pooled = spec.schema.level == "graph"
        self.width = len(POOLS) * self._values + 1 + len(spec.schema.extra_channels) if is_pooled else self._values

    def step_bytes(self, channels: int) -> int:
        return 16 * self._values

    def rows(self, data: Data, items: np.ndarray, memory: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The items and their rows, some at a time. It is one pass, so a small part of ``memory`` is enough."""
        signals = data.signals
        self.frontend.attach(signals.basis, can_defer=False)
        for piece in Feed(signals, items, self, min(memory // 4, 1 << 26), min(memory // 8, 1 << 26)).pieces():
            values = piece.signal.flatten(1).numpy()
            if piece.sizes is not None:
                values = _pooled(values, piece.sizes.numpy())
                values = values if signals.extras is None else np.hstack([values, signals.extras[piece.items]])
            yield piece.items, values.astype(np.float32, copy=False)

    def table(self, data: Data, items: np.ndarray, memory: int) -> np.ndarray:
        table, done = np.empty((len(items), self.width), np.float32), 0
        for chosen, rows in self.rows(data, items, memory):
            table[done : done + len(chosen)] = rows
            done += len(chosen)
        return table


def _pooled(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    starts, counts = np.cumsum(sizes) - sizes, sizes[:, None].astype(np.float32)
    total, energy = np.add.reduceat(values, starts), np.add.reduceat(np.square(values), starts)
    extremes = np.maximum.reduceat(values, starts), np.minimum.reduceat(values, starts)
    return np.hstack([total, total / counts, *extremes, energy, counts])
