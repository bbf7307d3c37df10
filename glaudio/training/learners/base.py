"""What every learner is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from torch import Tensor, nn

from glaudio.errors import GLAudioError, suggestion
from glaudio.settings import ModelSettings, Section, TrainingSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.checkpoints import Checkpoint
from glaudio.training.data import Data
from glaudio.training.watch import Watch


class Lesson(NamedTuple):
    """Both settings have their defaults filled in."""

    model: ModelSettings
    training: TrainingSettings
    fold: int
    seed: int
    checkpoints: Path | None = None
    watch: Watch = Watch()

    def checkpoint(self, data: Data, stage: str) -> Checkpoint:
        """Where its state is kept. Whatever asks for the same learner on the same data finds it there."""
        training = self.training.but(seed=self.seed, fold=self.fold, repeats=1)
        return Checkpoint(self.checkpoints, (stage, data.identity(self.fold), self.model, training))


class History(NamedTuple):
    rows: list[dict[str, float]]
    """``epoch``, ``train_loss``, ``val_loss``, ``val`` and ``learning_rate``, as training went on."""
    kept: dict[str, float]
    """The row that the learner was left at."""
    cut_at: int | None = None
    """If the time ran out, the ``max_steps`` that gives the same learner."""


class Options(Section):
    """The ``--decoder-options`` of a learner that is no network."""

    @classmethod
    def asked(cls, settings: ModelSettings) -> Self:
        for name in settings.decoder_options:
            if name not in cls.model_fields:
                hint = suggestion(name, cls.model_fields)
                raise GLAudioError(f"The decoder {settings.decoder} has no option {name!r}. {hint}")
        try:
            return cls.of(settings.decoder_options)
        except GLAudioError as error:
            raise GLAudioError(f"The decoder option {str(error).removeprefix('--')}") from None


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
    def embed(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Like `predict`, with the float32 vectors that the predictions are made from."""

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

    @property
    def module(self) -> nn.Module | None:
        return None

    def voters(self) -> list[tuple[float, "Learner"]]:
        """The learners whose weighted mean it is."""
        return [(1.0, self)]

    def predictions(self, data: Data, items: np.ndarray) -> np.ndarray:
        return np.concatenate([np.zeros((0, data.task.outputs)), *(part for _, part in self.predict(data, items))])


def within(prefix: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": value for name, value in weights.items()}


def under(prefix: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The inverse of `within`."""
    return {name.removeprefix(f"{prefix}."): value for name, value in weights.items() if name.startswith(f"{prefix}.")}
