"""Weighted means of learners' predictions: of several kinds in a blend, and of several seeds in an ensemble."""

import logging
from collections.abc import Iterator
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from glaudio.arithmetic import slices
from glaudio.settings import ModelSettings, TrainingSettings
from glaudio.store.spec import SignalSpec
from glaudio.training import learners
from glaudio.training.data import Data
from glaudio.training.learners.base import History, Learner, Lesson, MisfitError, under, within
from glaudio.training.members import Member, members_of, network_of

log = logging.getLogger(__name__)

SHARES = (0.5, 0.25, 0.75)
"""The trees' possible shares beside an MLP. A small validation split would mislead a finer choice."""
VALUES_AT_ONCE = 1 << 20
SEED_STRIDE = 1_000_003
"""Between an ensemble's seeds, so that they are not those of another of the ``--repeats``."""


class Mixture(Learner):
    def __init__(self, parts: dict[str, Learner], shares: list[float]) -> None:
        """The parts' names are those that their weights are stored under."""
        self.parts, self.shares = parts, [share / sum(shares) for share in shares]

    def voters(self) -> list[tuple[float, Learner]]:
        shared = zip(self.shares, self.parts.values(), strict=True)
        return [(share * inner, voter) for share, part in shared for inner, voter in part.voters()]

    def predict(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return ((chosen, mean) for chosen, mean, _ in votes(self, data, items))

    @property
    def _leader(self) -> Learner:
        """The network with the largest share or, without one, the learner."""
        return max(self.voters(), key=lambda pair: (pair[1].module is not None, pair[0]))[1]

    def embed(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return self._leader.embed(data, items)

    @property
    def module(self) -> nn.Module | None:
        return self._leader.module

    def save(self) -> dict[str, Tensor]:
        return {key: value for name, part in self.parts.items() for key, value in within(name, part.save()).items()}

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts.values())

    def _rescored(self, history: History, data: Data, fold: int) -> History:
        """One part's history, with the whole's score."""
        _, val, targets = data.visible(fold)
        return history._replace(kept=history.kept | {"val": data.task.score(self.predictions(data, val), targets[val])})


def votes(learner: Learner, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The items, some at a time, with the weighted mean and standard deviation of the voters' predictions."""
    shares, voters = zip(*learner.voters(), strict=True)
    for part in slices(len(items), max(1, min(VALUES_AT_ONCE, data.memory // 64) // (len(voters) * data.task.outputs))):
        each = np.stack([voter.predictions(data, items[part]) for voter in voters])
        mean = np.tensordot(shares, each, 1)
        yield items[part], mean, np.sqrt(np.tensordot(shares, np.square(each - mean), 1))


class Ensemble(Mixture):
    """One kind of learner under several seeds. Its history is the first one's."""

    @classmethod
    def fit(cls, data: Data, lesson: Lesson) -> tuple[Self, History]:
        single, count = lesson._replace(training=lesson.training.but(ensemble=1)), lesson.training.ensemble
        taught = [learners.taught(data, single._replace(seed=lesson.seed + i * SEED_STRIDE)) for i in range(count)]
        ensemble = cls({f"seed{i}": learner for i, (learner, _) in enumerate(taught)}, [1] * count)
        return ensemble, ensemble._rescored(taught[0][1], data, lesson.fold)

    @classmethod
    def load(cls, weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Self:
        names = [f"seed{i}" for i in range(len({name.partition(".")[0] for name in weights}))]
        return cls({name: learners.restored(under(name, weights), settings, spec) for name in names}, [1] * len(names))


class Blend(Mixture):
    """The members that a recipe lists, or else an MLP and trees. Its history is the first one's."""

    @classmethod
    def fit(cls, data: Data, lesson: Lesson) -> tuple[Self, History]:
        members = _members(lesson.model, lesson.training)
        taught = {
            name: learners.taught(data, lesson._replace(model=member.model, training=member.training))
            for name, member in members.items()
        }
        blend = cls({name: learner for name, (learner, _) in taught.items()}, [each.share for each in members.values()])
        if not lesson.model.members:
            blend._choose_share(data, lesson.fold)
        return blend, blend._rescored(next(iter(taught.values()))[1], data, lesson.fold)

    def _choose_share(self, data: Data, fold: int) -> None:
        _, val, targets = data.visible(fold)
        of_network, of_trees = (part.predictions(data, val) for part in self.parts.values())

        def score(share: float) -> float:
            return data.task.score((1 - share) * of_network + share * of_trees, targets[val])

        share = max(SHARES, key=lambda share: np.nan_to_num(data.task.sign * score(share)))
        log.info(f"Validation: the network {score(0):.4f}, the trees {score(1):.4f}. The trees' share is {share:g}.")
        self.shares = [1 - share, share]

    def save(self) -> dict[str, Tensor]:
        return super().save() | ({"share": torch.tensor(self.shares[1])} if "trees" in self.parts else {})

    @classmethod
    def load(cls, weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Self:
        members = _members(settings, TrainingSettings())
        parts = {name: learners.restored(under(name, weights), member.model, spec) for name, member in members.items()}
        if settings.members:
            return cls(parts, [member.share for member in members.values()])
        if "share" not in weights:
            raise MisfitError
        return cls(parts, [1 - weights["share"].item(), weights["share"].item()])


def _members(model: ModelSettings, training: TrainingSettings) -> dict[str, Member]:
    if model.members:
        return {f"member{i}": member for i, member in enumerate(members_of(model, training))}
    trees = Member(model.but(decoder="trees"), training.but(max_steps=None))
    return {"network": Member(network_of(model), training), "trees": trees}
