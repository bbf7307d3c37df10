"""A neural network around any decoder."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import psutil
import torch
from torch import Tensor

from glaudio.errors import GLAudioError, size
from glaudio.models import decoders
from glaudio.models.model import Model
from glaudio.settings import ModelSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data
from glaudio.training.feed import UNNOTICED, Feed
from glaudio.training.learners.base import History, Learner, Lesson, MisfitError
from glaudio.training.loop import Loop
from glaudio.training.predictor import Predictor
from glaudio.training.tasks import Task

WEIGHT_BYTES = 24
"""A weight, its gradient, Adam's two moments, and the copies that are kept and saved."""
WHITENING_BYTES = 64
"""For each entry of a covariance: it, its factor, their inverse and temporaries, in float64."""


def model_for(settings: ModelSettings, spec: SignalSpec) -> Model:
    outputs, extras = Task(spec.schema).outputs, len(spec.schema.extra_channels)
    return Model(settings, spec.times, len(spec.channels), spec.bound, outputs, spec.label_counts, extras)


class Network(Learner):
    def __init__(self, model: Model, bfloat16: bool = False) -> None:
        self.model, self.bfloat16 = model, bfloat16

    @classmethod
    def fit(cls, data: Data, lesson: Lesson) -> tuple[Self, History]:
        with torch.random.fork_rng([data.device] if data.device.type == "cuda" else []):
            torch.manual_seed(lesson.seed)
            loop = cls.loop(data, lesson)
            progress = loop.run(lesson.seed, lesson.checkpoint(data, "underway"), lesson.watch)
        history = History(progress.history, progress.history[progress.kept_epoch - 1], progress.cut_at)
        return cls(loop.model), history

    @classmethod
    def loop(cls, data: Data, lesson: Lesson) -> Loop:
        """A new model on the device, with its data."""
        signals, (train, val, targets) = data.signals, data.visible(lesson.fold)
        others = train[:0]
        if lesson.training.consistency:
            if not signals.schema.has_one_class:
                raise GLAudioError("The consistency loss needs one class for each item. Leave out --consistency.")
            others = np.setdiff1d(np.arange(signals.labels.items), train, assume_unique=True)
        _require_room(data, lesson.model)
        model = model_for(lesson.model, signals.spec)
        model.attach(signals.basis)
        _calibrate(model, data, train)
        predictor, feeds = cls(model, lesson.training.bfloat16)._joined(data, train, val, others, is_training=True)
        return Loop(predictor, lesson.training, targets, *feeds)

    def _joined(self, data: Data, *splits: np.ndarray, is_training: bool = False) -> tuple[Predictor, list[Feed]]:
        local = data.neighbourhoods(self.model.settings)
        if data.device.type == "cpu" and data.signals.schema.level == "graph":
            largest = max(int(data.signals.labels.spans(items)[1].max(initial=0)) for items in splits)
            step = largest * self.model.step_bytes(data.signals.shape[2]) / (1 if is_training else 2)
            data.require(step - UNNOTICED, f"A graph of {largest:,} nodes, which is read whole,")
        predictor = Predictor(self.model.to(data.device), data.task, local, data.signals.extras, self.bfloat16)
        return predictor, data.feeds(self.model, *splits, held=local.nbytes if local else 0)

    def predict(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        self.model.attach(data.signals.basis)
        predictor, (feed,) = self._joined(data, items)
        for chosen, outputs in predictor.stream(feed):
            yield chosen, predictor.predictions(outputs)

    def embed(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        self.model.attach(data.signals.basis)
        predictor, (feed,) = self._joined(data, items)
        for chosen, embeddings in predictor.stream(feed, embeds=True):
            yield chosen, embeddings.float().numpy()

    @property
    def module(self) -> Model:
        return self.model

    def save(self) -> dict[str, Tensor]:
        """Cloning unties the weights that a user's decoder may share, which safetensors would refuse."""
        return {name: value.cpu().contiguous().clone() for name, value in self.model.state_dict().items()}

    @classmethod
    def load(cls, weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Self:
        with torch.random.fork_rng([]):
            if not decoders.is_users_own(settings.decoder):
                # Sizes from a damaged record could be huge, so they are first tried without memory.
                with torch.device("meta"):
                    shapes = {name: value.shape for name, value in model_for(settings, spec).state_dict().items()}
                if shapes != {name: value.shape for name, value in weights.items()}:
                    raise MisfitError
            model = model_for(settings, spec)
        try:
            model.load_state_dict(weights)
        except RuntimeError:
            raise MisfitError from None
        return cls(model)

    @property
    def size(self) -> int:
        return self.model.size


def _require_room(data: Data, settings: ModelSettings) -> None:
    """Size the model up without building it. Its weights must fit the machine, and its statistics the budget."""
    if decoders.is_users_own(settings.decoder):
        return
    try:
        with torch.device("meta"), torch.random.fork_rng([]):
            model = model_for(settings, data.signals.spec)
    except (RuntimeError, TypeError, OverflowError):
        raise GLAudioError("The model's sizes are past what torch can hold. Lower them.") from None
    if (needed := WEIGHT_BYTES * model.size) > (free := psutil.virtual_memory().available):
        raise GLAudioError(
            f"The model has {model.size:,} weights, which take {size(needed)} to train, and this machine has "
            f"{size(free)} of memory free. Lower --width or --depth."
        )
    if settings.normalize == "whiten" and model.frontend.gain is not None:
        job = f"Whitening {model.frontend.samples:,} samples, unless --stride or --windows makes them fewer,"
        data.require(WHITENING_BYTES * model.frontend.gain.numel() - UNNOTICED, job)


def _calibrate(model: Model, data: Data, train: np.ndarray) -> None:
    """Set the model's fixed statistics from the training items."""
    signals = data.signals
    data.calibrate(model.frontend, train)
    model.typical_size.fill_(signals.labels.spans(train)[1].mean())
    if model.extras is not None and signals.extras is not None:
        model.extras.fit(torch.from_numpy(signals.extras[train]))
    centre, scale = data.task.centre_and_scale(signals.targets[train])
    model.target_mean.copy_(torch.from_numpy(centre))
    model.target_scale.copy_(torch.from_numpy(scale))
