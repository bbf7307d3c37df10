"""The loss, the predictions and the metric of each kind of target. NaN marks a missing one."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from glaudio.errors import GLAudioError
from glaudio.graph.schema import Schema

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

    def __post_init__(self) -> None:
        if self.schema.task == "none":
            raise GLAudioError("The signal file has no targets to learn. Prepare the graph again with --target.")

    @property
    def metric(self) -> str:
        return METRICS[self.schema.task]

    @property
    def sign(self) -> int:
        """1 if a higher score is better, else -1."""
        return -1 if self.metric == "mae" else 1

    @property
    def outputs(self) -> int:
        return len(self.schema.classes[0] if self.schema.has_one_class else self.schema.targets)

    def centre_and_scale(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What standardises each of these training targets. Classes stay as they are."""
        if self.schema.task != "regression":
            return np.zeros(targets.shape[1]), np.ones(targets.shape[1])
        known = np.ma.masked_invalid(targets)
        return known.mean(0).filled(0), np.ma.masked_equal(known.std(0), 0).filled(1)

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The sum over items of the mean over targets: cross-entropy, or the absolute error."""
        if self.schema.has_one_class:
            classes = targets[:, 0].nan_to_num(MISSING_CLASS).long()
            return functional.cross_entropy(outputs, classes, ignore_index=MISSING_CLASS, reduction="sum")
        known, filled = ~targets.isnan(), targets.nan_to_num()
        if self.schema.task == "regression":
            losses = (outputs - filled).abs()
        else:
            losses = functional.binary_cross_entropy_with_logits(outputs, filled, reduction="none")
        return (losses * known).sum() / targets.shape[1]

    def activate(self, outputs: Tensor) -> Tensor:
        """Probabilities from logits. Regression outputs stay as they are."""
        if self.schema.task == "regression":
            return outputs
        return outputs.softmax(1) if self.schema.has_one_class else torch.sigmoid(outputs)

    def score(self, predictions: np.ndarray, targets: np.ndarray) -> float:
        """The metric, or NaN where it is undefined, as for a ranking of one class."""
        known = ~np.isnan(targets)
        if not known.any() or not np.isfinite(predictions).all():
            return np.nan
        if self.metric == "mae":
            return float(np.abs(predictions - targets)[known].mean())
        if self.metric == "accuracy":
            return float((predictions.argmax(1) == targets[:, 0])[known[:, 0]].mean())
        from sklearn.metrics import average_precision_score, roc_auc_score

        measure = roc_auc_score if self.metric == "roc_auc" else average_precision_score
        columns = zip(targets.T, predictions.T[-targets.shape[1] :], known.T, strict=True)
        scores = [measure(y[rows], p[rows]) for y, p, rows in columns if len(np.unique(y[rows])) == 2]
        return float(np.mean(scores)) if scores else np.nan

    def decisions(self, predictions: np.ndarray) -> np.ndarray:
        """``(items, targets)``: class indices, or the regressed values."""
        if self.schema.task == "regression":
            return predictions
        return predictions.argmax(1)[:, None] if self.schema.has_one_class else (predictions > 0.5).astype(int)
