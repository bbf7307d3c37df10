"""Deciding from held-out predictions, in ways that a few items cannot sway far."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from glaudio.graph.splits import TRAIN, UNUSED, VAL
from glaudio.training.tasks import Task

ENOUGH = 250
"""With fewer validation items, parts of the training items take turns at validating too."""
MOST_TURNS = 3
MOST_JUDGED = 20_000
PRIOR_WEIGHT = 15.0
"""It lets a share move about a quarter from its prior, before the items have to insist."""
LEAST_SHARE = 0.05
RESAMPLES, CONFIDENCE = 60, 0.75


def inner_splits(train: np.ndarray, val: np.ndarray, items: int, seed: int) -> np.ndarray:
    """``(turns, items)`` codes. Each turn validates on another fifth of ``train``, and trains on all the rest."""
    parts = np.array_split(np.random.default_rng(seed).permutation(train), 5)
    needed = int(np.ceil((ENOUGH - len(val)) / len(parts[-1]))) if len(parts[-1]) else 0
    splits = np.full((np.clip(needed, 0, MOST_TURNS), items), UNUSED, np.int8)
    for codes, part in zip(splits, parts, strict=False):
        codes[train], codes[val], codes[part] = TRAIN, TRAIN, VAL
    return splits


def shares_of(task: Task, predictions: Sequence[np.ndarray], targets: np.ndarray, trust: Sequence[float]) -> np.ndarray:
    """The weights of the mean with the least squared error, drawn towards the ``trust`` that each had before."""
    prior, ideal = np.divide(trust, sum(trust)), task.ideal(targets)
    known = ~np.isnan(ideal)
    if len(prior) == 1 or not known.any():
        return prior
    scale = task.centre_and_scale(targets)[1]
    errors = np.column_stack([((own - ideal) / scale)[known] for own in predictions])
    noise = np.sqrt(np.mean(np.square(errors @ prior)) * (task.outputs if task.schema.has_one_class else 1)) or 1
    pull, insistence = np.sqrt(PRIOR_WEIGHT), 100 * np.sqrt(len(errors))  # The last row makes the shares sum to 1.
    matrix = np.vstack([errors / noise, pull * np.eye(len(prior)), np.full((1, len(prior)), insistence)])
    shares, _ = nnls(matrix, np.concatenate([np.zeros(len(errors)), pull * prior, [insistence]]))
    shares[shares < LEAST_SHARE] = 0
    return shares / shares.sum()


def beats(task: Task, challenger: np.ndarray, holder: np.ndarray, targets: np.ndarray) -> bool:
    """Whether the challenger scores better in most resamplings of the same items."""
    draws = np.random.default_rng(0).integers(max(len(targets), 1), size=(RESAMPLES, len(targets)))
    leads = [task.score(challenger[rows], targets[rows]) - task.score(holder[rows], targets[rows]) for rows in draws]
    return bool(np.mean(task.sign * np.array(leads) > 0) >= CONFIDENCE)
