"""A signal file, as learners get at it: labelled items, and feeds within the memory budget."""

import numpy as np
import xxhash

from glaudio.errors import GLAudioError, require_memory
from glaudio.graph.labels import ranges
from glaudio.models.frontend import Frontend
from glaudio.settings import Machine, ModelSettings
from glaudio.store.reader import Signals
from glaudio.training.devices import device_named, room_on
from glaudio.training.feed import Consumer, Feed, data_budget, stored_pieces
from glaudio.training.neighbourhoods import Neighbourhoods
from glaudio.training.tasks import Task

STATISTICS_VALUES = 1 << 25
"""About how many of the training signal's values give the frontend its statistics."""


class Data:
    def __init__(self, signals: Signals, task: Task, machine: Machine, job: str, holds_outputs: bool = True) -> None:
        """``job`` is what a message about too little memory calls the work. Training ``holds_outputs`` of a split."""
        self.signals, self.task, self.machine = signals, task, machine
        self.device = device_named(machine.device)
        self.memory = data_budget(signals, task.outputs * holds_outputs, machine.memory, job)
        self._neighbourhoods: dict[tuple[int, int], Neighbourhoods] = {}

    def labelled(self, split: str, fold: int) -> np.ndarray:
        items = self.signals.split(split, fold)
        return items[~np.isnan(self.signals.targets[items]).all(axis=1)]

    def visible(self, fold: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The training items, the validation items, and targets that are NaN for all others."""
        train, val = self.labelled("train", fold), self.labelled("val", fold)
        if not len(train):
            raise GLAudioError(f"Fold {fold} has no labelled training items. Check the split and the target.")
        targets = np.full_like(self.signals.targets, np.nan)
        targets[train], targets[val] = self.signals.targets[train], self.signals.targets[val]
        return train, val, targets

    def identity(self, fold: int) -> str:
        """A hash of all that a learner may see of this fold, and of where it runs."""
        signals = self.signals
        facts = signals.fingerprint, signals.spec, self.task.schema.task, self.memory, self.device
        digest = xxhash.xxh3_64(repr(facts).encode())
        for array in (signals.checksums, signals.muted_channels, *self.visible(fold)):
            digest.update(np.ascontiguousarray(array).ravel().data)
        return digest.hexdigest()

    def calibrate(self, frontend: Frontend, train: np.ndarray) -> None:
        """Give a frontend its statistics, from the training items."""
        signals = self.signals
        if frontend.labels:
            frontend.labels.fit(signals.targets[train])
        nodes, height = ranges(*signals.labels.spans(train)), signals.grid.chunk[0]
        _, rank = np.unique(nodes // height, return_inverse=True)
        every = len(nodes) * signals.grid.shape[1] * signals.shape[2] // STATISTICS_VALUES + 1
        frontend.fit(stored_pieces(signals, nodes[rank % every == 0]))

    def neighbourhoods(self, settings: ModelSettings) -> Neighbourhoods | None:
        key = settings.gcn_layers, settings.walk_steps
        if settings.gcn_layers and key not in self._neighbourhoods:
            self._neighbourhoods = {key: Neighbourhoods(self.signals, settings, self.require)}
        return self._neighbourhoods.get(key)

    def require(self, needed: float, job: str) -> None:
        """Refuse work that needs more than is left of the budget."""
        require_memory(self.machine.memory - self.memory + needed, self.machine.memory, job)

    def feeds(self, consumer: Consumer, *splits: np.ndarray, held: int = 0) -> list[Feed]:
        """A quarter of what is not ``held`` already is for a step. The splits share most of the rest, by size."""
        memory = room_on(consumer.device, self.machine, max(self.memory - held, self.memory // 8))
        sizes = np.array([self.signals.labels.spans(items)[1].sum() for items in splits])
        rooms = 0.6 * memory * sizes / max(sizes.sum(), 1)
        return [
            Feed(self.signals, items, consumer, int(room), memory // 4)
            for items, room in zip(splits, rooms, strict=True)
        ]


def require_played_fold(signals: Signals, fold: int) -> None:
    """Another fold's held-out nodes would be heard by their neighbours, labels and all."""
    if signals.played_fold not in (None, fold):
        raise GLAudioError(
            f"{signals.path} plays the training labels of fold {signals.played_fold}, so it cannot be used for fold "
            f"{fold}. Encode a signal for each fold, with --play-labels --fold {fold}."
        )
