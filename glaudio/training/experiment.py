"""Trials on one signal file: a learner, a fold and a seed each."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glaudio.settings import Machine, ModelSettings, TrainingSettings
from glaudio.store.reader import Signals
from glaudio.training.data import Data
from glaudio.training.learners import taught
from glaudio.training.learners.base import History, Learner, Lesson
from glaudio.training.tasks import Task
from glaudio.training.watch import Watch


@dataclass(frozen=True)
class Trial:
    learner: Learner
    history: History
    lesson: Lesson
    merit: tuple[float, float]
    """Larger is better: the validation score, with ties going to the lower loss."""
    seconds: float

    @property
    def val(self) -> float:
        return self.history.kept["val"]


class Experiment(Data):
    def __init__(
        self, signals: Signals, machine: Machine, checkpoints: Path | None = None, metric: str | None = None
    ) -> None:
        super().__init__(signals, Task(signals.schema, metric), machine, "Training on this file")
        self.checkpoints = checkpoints

    def trial(
        self, settings: ModelSettings, training: TrainingSettings, fold: int, seed: int, watch: Watch | None = None
    ) -> Trial:
        start, lesson = time.perf_counter(), Lesson(settings, training, fold, seed, self.checkpoints, watch or Watch())
        learner, history = taught(self, lesson)
        merit = float(np.nan_to_num(self.task.sign * history.kept["val"])), -history.kept["val_loss"]
        return Trial(learner, history, lesson, merit, time.perf_counter() - start)

    def held_out(self, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        """The validation and test items, and their predictions."""
        items = np.union1d(*(self.signals.split(split, trial.lesson.fold) for split in ("val", "test")))
        return items, trial.learner.predictions(self, items)

    def test_score(self, trial: Trial, held_out: tuple[np.ndarray, np.ndarray] | None = None) -> float:
        """``held_out`` saves predicting again."""
        items = self.labelled("test", trial.lesson.fold)
        if held_out is None:
            return self.task.score(trial.learner.predictions(self, items), self.signals.targets[items])
        return self.task.score(held_out[1][np.searchsorted(held_out[0], items)], self.signals.targets[items])
