"""Gradient-boosted trees on windows of the wave, by LightGBM (Ke et al. 2017), whose models are plain text."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from glaudio.errors import GLAudioError, require_memory, suggestion
from glaudio.settings import ModelSettings, Section
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data
from glaudio.training.learners.base import History, Learner, Lesson, MisfitError
from glaudio.training.learners.table import Tabulator
from glaudio.training.tasks import Task

BINS = 63
UNWATCHED_ROUNDS = 300
"""The default where no validation split can stop them."""
STAGES = 10
"""How many rows of history a fit records."""


class TreeOptions(Section):
    """``--decoder-options``."""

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

    @classmethod
    def asked(cls, settings: ModelSettings) -> Self:
        for name in settings.decoder_options:
            if name not in cls.model_fields:
                raise GLAudioError(f"Trees have no option {name!r}. {suggestion(name, cls.model_fields)}")
        try:
            return cls.of(settings.decoder_options)
        except GLAudioError as error:
            raise GLAudioError(f"The decoder option {str(error).removeprefix('--')}") from None


class Trees(Learner):
    """One booster for a class, or one for each of several targets. Regression targets are standardised."""

    def __init__(
        self, tabulator: Tabulator, task: Task, boosters: list[Any], centre: np.ndarray, scale: np.ndarray
    ) -> None:
        self.tabulator, self.task, self.boosters, self.centre, self.scale = tabulator, task, boosters, centre, scale

    @classmethod
    def fit(cls, data: Data, lesson: Lesson) -> tuple[Self, History]:
        options, tabulator = TreeOptions.asked(lesson.model), Tabulator(lesson.model, data.signals.spec)
        train, val, targets = data.visible(lesson.fold)
        held = tabulator.width * (7 * (len(train) + len(val)) + 16 * (BINS + 1) * options.leaves)
        require_memory(data.machine.memory - data.memory + 1.25 * held, data.machine.memory, "Trees on this file")
        data.calibrate(tabulator.frontend, train)
        tables = [tabulator.table(data, items, data.memory - held) for items in (train, val)]
        centre, scale = data.task.centre_and_scale(targets[train])
        labels = [(targets[items] - centre) / scale for items in (train, val)]
        parameters = _parameters(options, data.task, tables[0].shape, lesson.seed)
        boosters = [_boosted(tables, [part[:, i] for part in labels], parameters, options) for i in range(len(centre))]
        trees = cls(tabulator, data.task, boosters, centre, scale)
        rows = trees._history(tables, labels, targets[val], options.rate)
        return trees, History(rows, rows[-1])

    def _outputs(self, table: np.ndarray, rounds: int | None = None) -> Tensor:
        """As a network's: logits, or standardised values."""
        if not len(table):
            return torch.zeros(0, self.task.outputs, dtype=torch.float64)
        raw = np.column_stack(
            [booster.predict(table, num_iteration=rounds, raw_score=True) for booster in self.boosters]
        )
        return torch.from_numpy(np.hstack([np.zeros_like(raw), raw]) if self.task.schema.task == "binary" else raw)

    def _predictions(self, outputs: Tensor) -> np.ndarray:
        return self.task.activate(outputs).numpy() * self.scale + self.centre

    def _history(
        self, tables: list[np.ndarray], labels: list[np.ndarray], val_targets: np.ndarray, rate: float
    ) -> list[dict[str, float]]:
        """An epoch is a round. Without a validation split, the two losses are both the training loss."""
        rows, last = [], max(booster.current_iteration() for booster in self.boosters)
        some = slice(None, None, len(tables[0]) // 2000 + 1)  # Enough to estimate the training loss.
        for rounds in np.unique(np.linspace(1, max(last, 1), STAGES).round().astype(int)).tolist():
            on_train, on_val = self._outputs(tables[0][some], rounds), self._outputs(tables[1], rounds)
            train_loss = val_loss = self.task.loss(on_train, torch.from_numpy(labels[0][some])).item() / len(on_train)
            if len(on_val):
                val_loss = self.task.loss(on_val, torch.from_numpy(labels[1])).item() / len(on_val)
            score = self.task.score(self._predictions(on_val), val_targets)
            rows.append(
                {"epoch": rounds, "train_loss": train_loss, "val_loss": val_loss, "val": score, "learning_rate": rate}
            )
        return rows

    def predict(self, data: Data, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for chosen, rows in self.tabulator.rows(data, items, data.memory):
            yield chosen, self._predictions(self._outputs(rows))

    def save(self) -> dict[str, Tensor]:
        texts = {
            f"booster.{i}": bytearray(booster.model_to_string().encode()) for i, booster in enumerate(self.boosters)
        }
        frontend = {f"frontend.{name}": value for name, value in self.tabulator.frontend.state_dict().items()}
        arrays = {"centre": torch.from_numpy(self.centre), "scale": torch.from_numpy(self.scale)}
        return {name: torch.frombuffer(text, dtype=torch.uint8) for name, text in texts.items()} | frontend | arrays

    @classmethod
    def load(cls, weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Self:
        import lightgbm

        tabulator, count = Tabulator(settings, spec), len(spec.schema.targets)
        try:
            tabulator.frontend.load_state_dict(under("frontend", weights))
            boosters = [
                lightgbm.Booster(model_str=weights[f"booster.{i}"].numpy().tobytes().decode()) for i in range(count)
            ]
            trees = cls(tabulator, Task(spec.schema), boosters, weights["centre"].numpy(), weights["scale"].numpy())
        except (KeyError, RuntimeError, UnicodeError, lightgbm.basic.LightGBMError):
            raise MisfitError from None
        if any(booster.num_feature() != tabulator.width for booster in boosters):
            raise MisfitError
        return trees

    @property
    def size(self) -> int:
        """The leaves."""
        lines = (line for booster in self.boosters for line in booster.model_to_string().splitlines())
        return sum(int(line.removeprefix("num_leaves=")) for line in lines if line.startswith("num_leaves="))


def under(prefix: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(f"{prefix}."): value for name, value in weights.items() if name.startswith(f"{prefix}.")}


def _parameters(options: TreeOptions, task: Task, shape: tuple[int, ...], seed: int) -> dict[str, Any]:
    items, width = shape
    objectives: dict[str, dict[str, Any]] = {
        "multiclass": {"objective": "multiclass", "num_class": task.outputs},
        "regression": {"objective": "huber", "alpha": 0.5, "metric": "l1"},
    }
    return objectives.get(task.schema.task, {"objective": "binary"}) | {
        "learning_rate": options.rate,
        "num_leaves": options.leaves,
        "min_data_in_leaf": options.leaf_size or int(np.clip(items // 50, 1, 20)),
        "feature_fraction": options.columns or min(1.0, 4 / width**0.5),
        "bagging_fraction": options.rows if options.rows * items >= 1 else 1,
        "bagging_freq": 1,
        "lambda_l2": options.penalty,
        "max_bin": BINS,
        "min_data_in_bin": 1,
        "seed": seed % 2**31,
        "num_threads": torch.get_num_threads(),
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }


def _boosted(
    tables: list[np.ndarray], labels: list[np.ndarray], parameters: dict[str, Any], options: TreeOptions
) -> Any:
    """A booster for one target, cut back to its best round on validation."""
    import lightgbm

    known = [~np.isnan(part) for part in labels]
    if not known[0].any():
        raise GLAudioError("A target has no label among the training items, so trees cannot learn it. Leave it out.")
    own = [
        (table if rows.all() else table[rows], y[rows]) for table, y, rows in zip(tables, labels, known, strict=True)
    ]
    train = lightgbm.Dataset(*own[0], params=parameters)
    stops = bool(known[1].any() and options.patience)
    booster = lightgbm.train(
        parameters,
        train,
        options.rounds if stops or "rounds" in options.model_fields_set else UNWATCHED_ROUNDS,
        valid_sets=[lightgbm.Dataset(*own[1], reference=train)] if stops else None,
        callbacks=[lightgbm.early_stopping(options.patience, verbose=False)] if stops else None,
    )
    return lightgbm.Booster(model_str=booster.model_to_string())
