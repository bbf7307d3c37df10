"""A weighted mean of an MLP's predictions and the trees', on the same windows. They err in different places."""

import logging
from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch import Tensor

from glaudio.arithmetic import slices
from glaudio.settings import ModelSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data
from glaudio.training.learners.base import History, Learner, Lesson, MisfitError
from glaudio.training.learners.network import Network
from glaudio.training.learners.trees import Trees, under

log = logging.getLogger(__name__)

SHARES = (0.5, 0.25, 0.75)
"""The trees' possible shares. They are few, since a small validation split would mislead a finer choice."""
ITEMS_AT_ONCE = 1 << 16


def network_of(settings: ModelSettings) -> ModelSettings:
    """The options are the trees'. All other settings are the network's, and the two share the windows."""
    return settings.but(decoder="mlp", decoder_options={})


class Blend(Learner):
    def __init__(self, network: Network, trees: Trees, share: float) -> None:
        self.network, self.trees, self.share = network, trees, share

    @classmethod
    def fit(cls, data: Data, lesson: Lesson) -> tuple[Self, History]:
        trees, _ = Trees.fit(data, lesson)
        network, history = Network.fit(data, lesson._replace(model=network_of(lesson.model)))
        _, val, targets = data.visible(lesson.fold)
        of_network, of_trees = network.predictions(data, val), trees.predictions(data, val)

        def score(share: float) -> float:
            return data.task.score((1 - share) * of_network + share * of_trees, targets[val])

        share = max(SHARES, key=lambda share: np.nan_to_num(data.task.sign * score(share)))
        log.info(f"Validation: the network {score(0):.4f}, the trees {score(1):.4f}. The trees' share is {share:g}.")
        return cls(network, trees, share), history._replace(kept=history.kept | {"val": score(share)})

    def predict(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for part in slices(len(items), ITEMS_AT_ONCE):
            of_network, of_trees = (learner.predictions(data, items[part]) for learner in (self.network, self.trees))
            yield items[part], (1 - self.share) * of_network + self.share * of_trees

    def save(self) -> dict[str, Tensor]:
        parts = {"network": self.network.save(), "trees": self.trees.save()}
        weights = {f"{part}.{name}": value for part, own in parts.items() for name, value in own.items()}
        return weights | {"share": torch.tensor(self.share)}

    @classmethod
    def load(cls, weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Self:
        if "share" not in weights:
            raise MisfitError
        network = Network.load(under("network", weights), network_of(settings), spec)
        return cls(network, Trees.load(under("trees", weights), settings, spec), weights["share"].item())

    @property
    def size(self) -> int:
        return self.network.size + self.trees.size
