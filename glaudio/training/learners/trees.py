"""Gradient-boosted trees on windows of the wave, by LightGBM (Ke et al. 2017), whose models are plain text."""

import math
import sys
from typing import Any, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from glaudio.arithmetic import slices
from glaudio.errors import GLAudioError
from glaudio.settings import ModelSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data
from glaudio.training.learners.base import History, Lesson, MisfitError, Options
from glaudio.training.learners.table import TableLearner, Tabulator
from glaudio.training.tasks import Task

BINS = 63
UNWATCHED_ROUNDS = 300
"""The default where no validation split can stop them."""
STAGES = 10
"""How many rows of history a fit records."""
TREES_AT_ONCE = 400
"""LightGBM takes each row through every tree that it is given. More would not stay in cache, at five times the cost."""
FAINT = 1e-5
"""Below this share of a channel's largest value lies the wave's rounding error."""
SPARE_BITS = 11
"""So it does in this many of a float32's 23 binary places."""


class TreeOptions(Options):
    rounds: int = Field(2000, ge=1)
    rate: float = Field(0.05, gt=0, le=1)
    patience: int = Field(50, ge=0)
    leaves: int = Field(31, ge=2, le=4096)
    leaf_size: int | None = Field(None, ge=1)
    """The fewest items in a leaf. By default 20, or fewer where there are few."""
    columns: float | None = Field(None, gt=0, le=1)
    """The share of the columns that a tree may use. By default it falls as they grow."""
    rows: float = Field(0.8, gt=0, le=1)
    penalty: float = Field(1.0, ge=0)
    random_splits: bool = False
    """Try one random threshold in each column, as extremely randomised trees do. It helps where items are few."""


class Trees(TableLearner):
    """One booster for a class, or one for each of several targets. Regression targets are standardised."""

    boosters: list[Any]
    floors: np.ndarray | None
    """See `_round_off`."""

    @classmethod
    def fit(cls, data: Data, lesson: Lesson) -> tuple[Self, History]:
        options, tabulator = TreeOptions.asked(lesson.model), Tabulator(lesson.model, data.signals.spec)
        train, val, targets = data.visible(lesson.fold)
        held = tabulator.width * (7 * (len(train) + len(val)) + 16 * (BINS + 1) * options.leaves)
        data.require(1.25 * held, "Trees on this file")
        data.calibrate(tabulator.frontend, train)
        trees = cls(tabulator, data.task, *data.task.centre_and_scale(targets[train]))
        tables = [tabulator.table(data, items, data.memory - held) for items in (train, val)]
        trees.floors = _floors(tables[0], tabulator)
        for table in tables:
            _round_off(table, trees.floors)

        labels = [(targets[items] - trees.centre) / trees.scale for items in (train, val)]
        weights = [data.task.balancing(part) for part in labels] if lesson.training.balance else None
        parameters = _parameters(options, data.task, tables[0].shape, lesson.seed)
        growing = _started(tables, labels, weights, parameters, options)
        rounds, cut_at = 0, None
        while not all(each.is_done for each in growing) and rounds < (lesson.training.max_steps or math.inf):
            if rounds and lesson.watch.is_late():
                cut_at = rounds
                break
            for each in growing:
                each.grow()
            rounds += 1
        trees.boosters = [each.best() for each in growing]

        rows = trees._history(tables, [targets[train], targets[val]], options.rate)
        for row in rows:
            lesson.watch.report(row)
        return trees, History(rows, rows[-1], cut_at)

    def outputs(self, table: np.ndarray) -> Tensor:
        if self.floors is not None:
            _round_off(table := table.copy(), self.floors)
        return self._outputs_of(self._sums(table))

    def _sums(self, table: np.ndarray, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Of the leaves that the rows reach in these rounds."""
        sums = np.zeros((len(table), len(self.boosters), self.boosters[0].num_model_per_iteration()))
        for i, booster in enumerate(self.boosters if len(table) else ()):
            last, step = min(booster.current_iteration(), stop or sys.maxsize), max(1, TREES_AT_ONCE // sums.shape[2])
            for first in range(start, last, step):
                rounds = {"start_iteration": first, "num_iteration": min(step, last - first)}
                own = booster.predict(table, raw_score=True, num_threads=torch.get_num_threads(), **rounds)
                sums[:, i] += own.reshape(len(table), -1)
        return sums.reshape(len(table), sums.shape[1] * sums.shape[2])

    def _outputs_of(self, sums: np.ndarray) -> Tensor:
        return torch.from_numpy(np.hstack([np.zeros_like(sums), sums]) if self.task.schema.task == "binary" else sums)

    def _history(self, tables: list[np.ndarray], targets: list[np.ndarray], rate: float) -> list[dict[str, float]]:
        """An epoch is a round."""
        some = slice(None, None, len(tables[0]) // 2000 + 1)  # Enough to estimate the training loss.
        tables, targets = [tables[0][some], tables[1]], [targets[0][some], targets[1]]
        last = max(1, *(booster.current_iteration() for booster in self.boosters))
        rows, done, sums = [], 0, [np.zeros(1), np.zeros(1)]
        for rounds in np.unique(np.linspace(1, last, STAGES).round().astype(int)).tolist():
            sums = [total + self._sums(table, done, rounds) for total, table in zip(sums, tables, strict=True)]
            rows.append({"epoch": rounds, **self.review(list(map(self._outputs_of, sums)), targets)})
            rows[-1]["learning_rate"], done = rate, rounds
        return rows

    def save(self) -> dict[str, Tensor]:
        weights = super().save() | ({} if self.floors is None else {"floors": torch.from_numpy(self.floors)})
        for i, booster in enumerate(self.boosters):
            weights[f"booster.{i}"] = torch.frombuffer(bytearray(booster.model_to_string().encode()), dtype=torch.uint8)
        return weights

    @classmethod
    def load(cls, weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Self:
        import lightgbm

        trees = cls(*cls.stored_parts(weights, settings, spec))
        trees.floors = weights["floors"].numpy() if "floors" in weights else None
        try:
            texts = [weights[f"booster.{i}"].numpy().tobytes().decode() for i in range(len(spec.schema.targets))]
            trees.boosters = [lightgbm.Booster(model_str=text) for text in texts]
        except (KeyError, UnicodeError, lightgbm.basic.LightGBMError):
            raise MisfitError from None
        if any(booster.num_feature() != trees.tabulator.width for booster in trees.boosters):
            raise MisfitError
        return trees

    @property
    def size(self) -> int:
        """The leaves."""
        lines = (line for booster in self.boosters for line in booster.model_to_string().splitlines())
        return sum(int(line.removeprefix("num_leaves=")) for line in lines if line.startswith("num_leaves="))


def _floors(table: np.ndarray, tabulator: Tabulator) -> np.ndarray:
    """For each column that comes from the signal, the size below which a value is rounding error."""
    heard = table[:, : tabulator.heard]
    largest = np.maximum(heard.max(axis=0), -heard.min(axis=0)).reshape(tabulator.heard_shape)
    return (FAINT * np.broadcast_to(largest.max(axis=1, keepdims=True), largest.shape)).ravel()


def _round_off(table: np.ndarray, floors: np.ndarray) -> None:
    """Make values equal that differ only by rounding error, in place.

    A tree would otherwise split between them, and answer otherwise for a molecule that is encoded in another batch.
    """
    for part in slices(len(table), 4096):
        heard = table[part, : len(floors)]
        heard[np.abs(heard) < floors] = 0
        bits = heard.view(np.uint32)
        bits[:] = (bits + (1 << SPARE_BITS - 1)) >> SPARE_BITS << SPARE_BITS


def _parameters(options: TreeOptions, task: Task, shape: tuple[int, ...], seed: int) -> dict[str, Any]:
    items, width = shape
    objectives: dict[str, dict[str, Any]] = {
        "multiclass": {"objective": "multiclass", "num_class": task.outputs},
        "regression": {"objective": "l2"} if task.is_squared else {"objective": "huber", "alpha": 0.5, "metric": "l1"},
    }
    return objectives.get(task.schema.task, {"objective": "binary"}) | {
        "learning_rate": options.rate,
        "num_leaves": options.leaves,
        "min_data_in_leaf": options.leaf_size or int(np.clip(items // 50, 1, 20)),
        "feature_fraction": options.columns or min(1.0, 4 / width**0.5),
        "bagging_fraction": options.rows if options.rows * items >= 1 else 1,
        "bagging_freq": 1,
        "lambda_l2": options.penalty,
        "extra_trees": options.random_splits,
        "max_bin": BINS,
        "min_data_in_bin": 1,
        "seed": seed % 2**31,
        "num_threads": torch.get_num_threads(),
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }


class _Growing:
    """One target's booster. All grow a round at a time, so that one number says where the time ran out."""

    def __init__(self, booster: Any, options: TreeOptions, is_watched: bool) -> None:
        self._booster, self._patience = booster, options.patience if is_watched else 0
        self._most = options.rounds if is_watched or "rounds" in options.model_fields_set else UNWATCHED_ROUNDS
        self._rounds, self._best_round, self._best_loss = 0, 0, math.inf

    @property
    def is_done(self) -> bool:
        return self._rounds >= self._most or 0 < self._patience <= self._rounds - self._best_round

    def grow(self) -> None:
        if self.is_done:
            return
        self._booster.update()
        self._rounds += 1
        if not self._patience:
            self._best_round = self._rounds
        elif (loss := self._booster.eval_valid()[0][2]) < self._best_loss:
            self._best_round, self._best_loss = self._rounds, loss

    def best(self) -> Any:
        """It, cut back to its best round on validation."""
        return type(self._booster)(model_str=self._booster.model_to_string(num_iteration=self._best_round))


def _started(
    tables: list[np.ndarray],
    labels: list[np.ndarray],
    weights: list[np.ndarray] | None,
    parameters: dict[str, Any],
    options: TreeOptions,
) -> list[_Growing]:
    """A booster for each target. The training and validation tables are sorted into bins once, for all of them."""
    import lightgbm

    binned = [lightgbm.Dataset(tables[0], params=parameters).construct()]
    if len(tables[1]):
        binned.append(lightgbm.Dataset(tables[1], reference=binned[0], params=parameters).construct())

    def labelled(split: int, target: int) -> Any:
        values = labels[split][:, target]
        if not len(rows := np.flatnonzero(~np.isnan(values))):
            return None
        subset = binned[split].subset(rows.tolist(), parameters).construct().set_label(values[rows])
        return subset if weights is None else subset.set_weight(weights[split][rows, target])

    growing = []
    for target in range(labels[0].shape[1]):
        if (train := labelled(0, target)) is None:
            raise GLAudioError(
                "A target has no label among the training items, so trees cannot learn it. Leave it out."
            )
        booster, val = lightgbm.Booster(parameters, train), labelled(1, target) if options.patience else None
        if val is not None:
            val.reference = train  # LightGBM asks for this one, though both have the bins of the whole table.
            booster.add_valid(val, "val")
        growing.append(_Growing(booster, options, val is not None))
    return growing
