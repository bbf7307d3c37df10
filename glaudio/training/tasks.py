"""The loss, the predictions and the metric of each kind of target. NaN marks a missing one."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from glaudio.errors import GLAudioError
from glaudio.graph.schema import Schema
from glaudio.training.metrics import ERRORS, OF_CLASSES, OF_NUMBERS, Measure

MISSING_CLASS = -100
METRICS = {
    "multiclass": "accuracy",
    "binary": "roc_auc",
    "multilabel": "average_precision",
    "regression": "mae",
}


@dataclass(frozen=True)
class Task:
    schema: Schema
    asked: str | None = None
    """A metric in place of the task's usual one."""

    def __post_init__(self) -> None:
        if self.schema.task == "none":
            raise GLAudioError("The signal file has no targets to learn. Prepare the graph again with --target.")
        if self.metric not in self.measures:
            raise GLAudioError(
                f"--metric {self.metric} cannot score a {self.schema.task} task. Try {', '.join(self.measures)}."
            )

    @property
    def measures(self) -> dict[str, Measure]:
        """The metrics that apply."""
        return OF_NUMBERS if self.schema.task == "regression" else OF_CLASSES

    @property
    def metric(self) -> str:
        return self.asked or METRICS[self.schema.task]

    @property
    def sign(self) -> int:
        """1 if a higher score is better, else -1."""
        return -1 if self.metric in ERRORS else 1

    @property
    def is_squared(self) -> bool:
        """Whether the metric is best served by a mean, and not by a median."""
        return self.metric in ("rmse", "r2")

    @property
    def outputs(self) -> int:
        return len(self.schema.classes[0] if self.schema.has_one_class else self.schema.targets)

    def centre_and_scale(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What standardises each of these training targets. Classes stay as they are."""
        if self.schema.task != "regression":
            return np.zeros(targets.shape[1]), np.ones(targets.shape[1])
        known = np.ma.masked_invalid(targets)
        return known.mean(0).filled(0), np.ma.masked_equal(known.std(0), 0).filled(1)

    def balancing(self, targets: np.ndarray) -> np.ndarray:
        """A weight for each of these training targets, under which every class of a target counts the same."""
        if self.schema.task == "regression":
            raise GLAudioError("--balance weights classes, and the target is a number. Leave it out.")
        weights = np.ones_like(targets)
        for column, own in zip(targets.T, weights.T, strict=True):
            known = ~np.isnan(column)
            _, classes, counts = np.unique(column[known], return_inverse=True, return_counts=True)
            own[known] = known.sum() / (len(counts) * counts[classes])
        return weights

    def loss(self, outputs: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
        """The sum over items of the mean over targets: cross-entropy, or the absolute or squared error."""
        if self.schema.has_one_class:
            classes = targets[:, 0].nan_to_num(MISSING_CLASS).long()
            losses = functional.cross_entropy(outputs, classes, ignore_index=MISSING_CLASS, reduction="none")[:, None]
        elif self.schema.task == "regression":
            errors = (outputs - targets.nan_to_num()) * ~targets.isnan()
            losses = errors.square() if self.is_squared else errors.abs()
        else:
            losses = functional.binary_cross_entropy_with_logits(outputs, targets.nan_to_num(), reduction="none")
            losses = losses * ~targets.isnan()
        return (losses if weights is None else losses * weights).sum() / targets.shape[1]

    def activate(self, outputs: Tensor) -> Tensor:
        """Probabilities from logits. Regression outputs stay as they are."""
        if self.schema.task == "regression":
            return outputs
        return outputs.softmax(1) if self.schema.has_one_class else torch.sigmoid(outputs)

    def ideal(self, targets: np.ndarray) -> np.ndarray:
        """``(items, outputs)``: what a faultless model would predict."""
        if not self.schema.has_one_class:
            return targets
        return np.where(np.isnan(targets), np.nan, targets == np.arange(self.outputs))

    def score(self, predictions: np.ndarray, targets: np.ndarray) -> float:
        """The metric, or NaN where it is undefined, as for a ranking of one class.

        Errors and accuracy count every known target once. The other metrics are the mean over targets or over
        classes, and with two classes they are those of the second.
        """
        known = ~np.isnan(targets)
        if not known.any() or not np.isfinite(predictions).all():
            return np.nan
        decisions = self.decisions(predictions)
        if self.metric in (*ERRORS, "accuracy"):
            return self.measures[self.metric](targets[known], decisions[known], decisions[known])
        scores = self.output_scores(predictions, targets)[1 if self.schema.task == "binary" else 0 :]
        return float(np.nanmean(scores)) if not np.isnan(scores).all() else np.nan

    def output_scores(self, predictions: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The metric of each target, or of each class against the rest."""
        decisions, scores = self.decisions(predictions), np.full(self.outputs, np.nan)
        for i in range(self.outputs):
            if self.schema.has_one_class:
                known, truth, decided = ~np.isnan(targets[:, 0]), targets[:, 0] == i, decisions[:, 0] == i
            else:
                known, truth, decided = ~np.isnan(targets[:, i]), targets[:, i], decisions[:, i]
            if known.any():
                scores[i] = self.measures[self.metric](truth[known], predictions[known, i], decided[known])
        return scores

    def decisions(self, predictions: np.ndarray) -> np.ndarray:
        """``(items, targets)``: class indices, or the regressed values."""
        if self.schema.task == "regression":
            return predictions
        return predictions.argmax(1)[:, None] if self.schema.has_one_class else (predictions > 0.5).astype(int)
