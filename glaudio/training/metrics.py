"""Scores of one target, or of one class against the rest. NaN is undefined.

Each takes the true values, the predicted values or probabilities, and the decisions made from those. They agree with
scikit-learn's, whose checks would take longer than a small epoch.
"""

from collections.abc import Callable

import numpy as np

Measure = Callable[[np.ndarray, np.ndarray, np.ndarray], float]


def accuracy(truth: np.ndarray, predicted: np.ndarray, decided: np.ndarray) -> float:
    return float(np.mean(truth == decided))


def f1(truth: np.ndarray, predicted: np.ndarray, decided: np.ndarray) -> float:
    named = truth.sum() + decided.sum()
    return float(2 * (truth * decided).sum() / named) if named else np.nan


def roc_auc(truth: np.ndarray, predicted: np.ndarray, decided: np.ndarray) -> float:
    """The chance that a positive item ranks above a negative one. A tie counts half."""
    positives, negatives = _ranked(truth, predicted)
    pairs = positives.sum() * negatives.sum()
    return float(negatives @ (np.cumsum(positives) - positives / 2) / pairs) if pairs else np.nan


def average_precision(truth: np.ndarray, predicted: np.ndarray, decided: np.ndarray) -> float:
    positives, negatives = _ranked(truth, predicted)
    precisions = np.cumsum(positives) / np.cumsum(positives + negatives)
    return float(positives @ precisions / positives.sum()) if positives.any() and negatives.any() else np.nan


def _ranked(truth: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many positive and how many negative items share each prediction, from the highest down."""
    ranks = np.unique(-predicted, return_inverse=True)[1]
    positives = np.bincount(ranks, truth)
    return positives, np.bincount(ranks) - positives


def mae(truth: np.ndarray, predicted: np.ndarray, decided: np.ndarray) -> float:
    return float(np.abs(predicted - truth).mean())


def rmse(truth: np.ndarray, predicted: np.ndarray, decided: np.ndarray) -> float:
    return float(np.sqrt(np.square(predicted - truth).mean()))


def r2(truth: np.ndarray, predicted: np.ndarray, decided: np.ndarray) -> float:
    return float(1 - np.square(predicted - truth).mean() / truth.var()) if np.ptp(truth) else np.nan


OF_CLASSES: dict[str, Measure] = {measure.__name__: measure for measure in (accuracy, f1, roc_auc, average_precision)}
OF_NUMBERS: dict[str, Measure] = {measure.__name__: measure for measure in (mae, rmse, r2)}
ERRORS = ("mae", "rmse")
"""Those of which less is better."""


def number(score: float) -> float | None:
    """JSON has no NaN."""
    return None if np.isnan(score) else float(score)


def shown(score: float | None) -> str:
    return "undefined" if score is None or np.isnan(score) else f"{score:.4f}"
