"""Trials on one signal file: a model, a fold and a seed each."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import xxhash

from glaudio.errors import GLAudioError
from glaudio.graph.labels import ranges
from glaudio.models.model import Model
from glaudio.settings import Machine, ModelSettings, TrainingSettings
from glaudio.store.reader import Signals
from glaudio.training.checkpoints import Checkpoint
from glaudio.training.devices import device_named, room_on
from glaudio.training.feed import Feed, data_budget, stored_pieces
from glaudio.training.loop import Loop, Progress
from glaudio.training.neighbourhoods import Neighbourhoods
from glaudio.training.predictor import Predictor
from glaudio.training.tasks import Task

STATISTICS_VALUES = 1 << 25
"""About how many of the training signal's values give the frontend its statistics."""


@dataclass(frozen=True)
class Trial:
    predictor: Predictor
    training: TrainingSettings
    fold: int
    seed: int
    progress: Progress
    seconds: float

    @property
    def val(self) -> float:
        return self.progress.history[self.progress.kept_epoch - 1]["val"]

    @property
    def merit(self) -> tuple[float, float]:
        """Larger is better: the validation score, with ties going to the lower loss."""
        loss = self.progress.history[self.progress.kept_epoch - 1]["val_loss"]
        return float(np.nan_to_num(self.predictor.task.sign * self.val)), -loss


class Experiment:
    def __init__(self, signals: Signals, machine: Machine, checkpoints: Path | None = None) -> None:
        self.signals, self.task = signals, Task(signals.schema)
        self.machine, self.device = machine, device_named(machine.device)
        self.memory = data_budget(signals, machine.memory, "Training on this file")
        self._checkpoints = checkpoints
        self._neighbourhoods: dict[tuple[int, int], Neighbourhoods] = {}

    def labelled(self, split: str, fold: int) -> np.ndarray:
        items = self.signals.split(split, fold)
        return items[~np.isnan(self.signals.targets[items]).all(axis=1)]

    def trial(self, settings: ModelSettings, training: TrainingSettings, fold: int, seed: int) -> Trial:
        start = time.perf_counter()
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.manual_seed(seed)
            loop = self.loop(settings, training, fold)
            arrays = self.signals.checksums, loop.targets, loop.train.items, loop.val.items
            data = xxhash.xxh3_64_hexdigest(b"".join(array.tobytes() for array in arrays))
            checkpoint = Checkpoint(self._checkpoints, (data, settings, training, seed, self.memory, self.device))
            progress = loop.run(seed, checkpoint)
        return Trial(loop.predictor, training, fold, seed, progress, time.perf_counter() - start)

    def loop(self, settings: ModelSettings, training: TrainingSettings, fold: int) -> Loop:
        """A new model on the device, with its data. Only training and validation labels go in."""
        signals, train, val = self.signals, self.labelled("train", fold), self.labelled("val", fold)
        if not len(train):
            raise GLAudioError(f"Fold {fold} has no labelled training items. Check the split and the target.")
        others = train[:0]
        if training.consistency:
            if not signals.schema.has_one_class:
                raise GLAudioError("The consistency loss needs one class for each item. Leave out --consistency.")
            others = np.setdiff1d(np.arange(signals.labels.items), train, assume_unique=True)
        visible = np.full_like(signals.targets, np.nan)
        visible[train], visible[val] = signals.targets[train], signals.targets[val]

        model = Model(settings, signals.times, signals.shape[2], signals.spec.bound, self.task.outputs)
        model.attach(signals.basis)
        self._calibrate(model, train)
        predictor = Predictor(model.to(self.device), self.task, self._local(settings), training.bfloat16)
        return Loop(predictor, training, visible, *self._feeds(predictor, train, val, others))

    def predictions(self, trial: Trial, items: np.ndarray) -> np.ndarray:
        (feed,) = self._feeds(trial.predictor, items)
        return trial.predictor.predictions(trial.predictor.outputs(feed))

    def _calibrate(self, model: Model, train: np.ndarray) -> None:
        """Set the model's fixed statistics from the training items."""
        starts, counts = self.signals.labels.spans(train)
        nodes, height = ranges(starts, counts), self.signals.grid.chunk[0]
        _, rank = np.unique(nodes // height, return_inverse=True)
        every = len(nodes) * self.signals.grid.shape[1] * self.signals.shape[2] // STATISTICS_VALUES + 1
        model.frontend.fit(stored_pieces(self.signals, nodes[rank % every == 0]))
        model.typical_size.fill_(counts.mean())
        if self.task.metric == "mae":
            targets = np.ma.masked_invalid(self.signals.targets[train])
            model.target_mean.copy_(torch.from_numpy(targets.mean(0).filled(0)))
            model.target_scale.copy_(torch.from_numpy(np.ma.masked_equal(targets.std(0), 0).filled(1)))

    def _local(self, settings: ModelSettings) -> Neighbourhoods | None:
        key = settings.gcn_layers, settings.walk_steps
        if settings.gcn_layers and key not in self._neighbourhoods:
            self._neighbourhoods = {key: Neighbourhoods(self.signals, settings, self.memory)}
        return self._neighbourhoods.get(key)

    def _feeds(self, predictor: Predictor, *splits: np.ndarray) -> list[Feed]:
        """A quarter of the memory is for a step. The splits share most of the rest, by their sizes."""
        on_host = self.memory - (predictor.neighbourhoods.nbytes if predictor.neighbourhoods else 0)
        memory = room_on(self.device, self.machine, on_host)
        sizes = np.array([self.signals.labels.spans(items)[1].sum() for items in splits])
        rooms = 0.6 * memory * sizes / max(sizes.sum(), 1)
        return [
            Feed(self.signals, items, predictor.model, int(room), memory // 4)
            for items, room in zip(splits, rooms, strict=True)
        ]
