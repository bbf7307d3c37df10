"""What every learner is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from torch import Tensor

from glaudio.settings import ModelSettings, TrainingSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data


class Lesson(NamedTuple):
    """Both settings have their defaults filled in."""

    model: ModelSettings
    training: TrainingSettings
    fold: int
    seed: int
    checkpoints: Path | None = None


class History(NamedTuple):
    rows: list[dict[str, float]]
    """``epoch``, ``train_loss``, ``val_loss``, ``val`` and ``learning_rate``, as training went on."""
    kept: dict[str, float]
    """The row that the learner was left at."""


class MisfitError(ValueError):
    """Stored weights are not those of the learner that a run describes."""


class Learner(ABC):
    @classmethod
    @abstractmethod
    def fit(cls, data: Data, lesson: Lesson) -> tuple[Self, History]:
        """Learn from `Data.visible`, and from no other label."""

    @abstractmethod
    def predict(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The sorted ``items``, some at a time, with their probabilities or their values in the user's units."""

    @abstractmethod
    def save(self) -> dict[str, Tensor]:
        """All that `load` needs. Nothing is pickled."""

    @classmethod
    @abstractmethod
    def load(cls, weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Self: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """How many values it has learned."""

    def predictions(self, data: Data, items: np.ndarray) -> np.ndarray:
        return np.concatenate([np.zeros((0, data.task.outputs)), *(part for _, part in self.predict(data, items))])
