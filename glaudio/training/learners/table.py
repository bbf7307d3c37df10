"""Signals as a table with a row for each item, for learners that read no sequence."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from glaudio.models.frontend import Frontend
from glaudio.models.windows import spanning_windows
from glaudio.settings import ModelSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data
from glaudio.training.feed import Feed
from glaudio.training.learners.base import Learner, MisfitError, under, within
from glaudio.training.tasks import Task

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
        self.heard_shape = len(POOLS) if is_pooled else 1, self.frontend.samples, len(spec.channels)
        """How the first columns, which come from the signal, are laid out."""
        self.heard = self.heard_shape[0] * self._values
        self.width = self.heard + (1 + len(spec.schema.extra_channels) if is_pooled else 0)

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


class TableLearner(Learner):
    """A learner that reads a `Tabulator`'s rows."""

    def __init__(self, tabulator: Tabulator, task: Task, centre: np.ndarray, scale: np.ndarray) -> None:
        """``centre`` and ``scale`` standardise the targets."""
        self.tabulator, self.task, self.centre, self.scale = tabulator, task, centre, scale

    @abstractmethod
    def outputs(self, table: np.ndarray) -> Tensor:
        """As a network's: logits, or standardised values."""

    def activated(self, outputs: Tensor) -> np.ndarray:
        return self.task.activate(outputs).numpy() * self.scale + self.centre

    def predict(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for chosen, rows in self.tabulator.rows(data, items, data.memory):
            yield chosen, self.activated(self.outputs(rows))

    def embed(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for chosen, rows in self.tabulator.rows(data, items, data.memory):
            yield chosen, np.nan_to_num(rows)

    def review(self, outputs: list[Tensor], targets: list[np.ndarray]) -> dict[str, float]:
        """Part of a row of history, from training and validation items. Without the latter, both losses are one."""
        losses = [
            self.task.loss(own, torch.from_numpy((wanted - self.centre) / self.scale)).item() / len(own)
            for own, wanted in zip(outputs, targets, strict=True)
            if len(own)
        ]
        score = self.task.score(self.activated(outputs[1]), targets[1])
        return {"train_loss": losses[0], "val_loss": losses[-1], "val": score}

    def save(self) -> dict[str, Tensor]:
        arrays = {"centre": torch.from_numpy(self.centre), "scale": torch.from_numpy(self.scale)}
        return within("frontend", self.tabulator.frontend.state_dict()) | arrays

    @staticmethod
    def stored_parts(
        weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec
    ) -> tuple[Tabulator, Task, np.ndarray, np.ndarray]:
        """What `save` wrote, as the constructor takes it."""
        tabulator = Tabulator(settings, spec)
        try:
            tabulator.frontend.load_state_dict(under("frontend", weights))
            return tabulator, Task(spec.schema), weights["centre"].numpy(), weights["scale"].numpy()
        except (KeyError, RuntimeError):
            raise MisfitError from None


def _pooled(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    starts, counts = np.cumsum(sizes) - sizes, sizes[:, None].astype(np.float32)
    total, energy = np.add.reduceat(values, starts), np.add.reduceat(np.square(values), starts)
    extremes = np.maximum.reduceat(values, starts), np.minimum.reduceat(values, starts)
    return np.hstack([total, total / counts, *extremes, energy, counts])
