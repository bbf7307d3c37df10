"""Targets and splits: everything about a graph that training needs besides the signal."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glaudio.errors import GLAudioError, suggestion
from glaudio.graph.schema import Schema

MOST_CLASSES = 10_000
TASKS = ("auto", "classification", "multiclass", "binary", "multilabel", "regression")


@dataclass(frozen=True, eq=False)
class Labels:
    """``targets`` is ``(items, targets)``, ``splits`` is ``(folds, items)``, ``offsets`` is ``(graphs + 1,)``."""

    schema: Schema
    offsets: np.ndarray
    targets: np.ndarray
    splits: np.ndarray

    def __post_init__(self) -> None:
        offsets = self.offsets
        if offsets.ndim != 1 or len(offsets) < 2 or offsets[0] != 0 or (offsets[1:] <= offsets[:-1]).any():
            raise GLAudioError("Every graph needs at least one node: the offsets must start at 0 and increase.")
        expected = (self.items, len(self.schema.targets))
        if self.targets.shape != expected:
            raise GLAudioError(
                f"The targets have shape {self.targets.shape}, not {expected}. Give one row a {self.schema.level}."
            )
        if self.splits.ndim != 2 or self.splits.shape[1] != self.items or not len(self.splits):
            raise GLAudioError(
                f"The splits have shape {self.splits.shape}, not (folds, {self.items}). "
                f"Give one value a {self.schema.level}."
            )
        if self.splits.min() < 0 or self.splits.max() > 3:
            raise GLAudioError("A split code is out of range: only 0 to 3 exist.")
        if np.isinf(self.targets).any():
            raise GLAudioError("A target is infinite. Use NaN for a missing one.")
        for column, classes in zip(self.targets.T, self.schema.classes, strict=False):
            if ((column < 0) | (column >= len(classes)) | (column % 1 > 0)).any():
                raise GLAudioError(f"A class index is out of range for {len(classes)} classes.")

    @property
    def nodes(self) -> int:
        return int(self.offsets[-1])

    @property
    def graphs(self) -> int:
        return len(self.offsets) - 1

    @property
    def items(self) -> int:
        """How many things the task predicts: nodes or graphs."""
        return self.nodes if self.schema.level == "node" else self.graphs

    def spans(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first node and the node count of each item."""
        if self.schema.level == "node":
            return items, np.ones(len(items), np.int64)
        return self.offsets[items], self.offsets[items + 1] - self.offsets[items]


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The concatenation of ``arange(start, start + count)`` over both arrays."""
    ends = np.cumsum(counts)
    return np.repeat(starts - ends + counts, counts) + np.arange(counts.sum())


def class_task(classes: dict[str, tuple[str, ...]], requested: str) -> dict[str, Any]:
    """The schema fields for targets with these class names."""
    for name, found in classes.items():
        if not 2 <= len(found) <= MOST_CLASSES:
            raise GLAudioError(
                f"The target {name!r} has {len(found):,} different values, and classes need 2 to {MOST_CLASSES:,}. "
                "Check the target, or pass --task regression."
            )
        if len(found) > 2 and (len(classes) > 1 or requested in ("binary", "multilabel")):
            raise GLAudioError(
                f"The target {name!r} has {len(found)} classes, but binary and multi-label targets have two. "
                "Predict it alone, or pass --task regression."
            )
    if len(classes) > 1 or requested == "multilabel":
        task = "multilabel"
    else:
        task = "binary" if len(found) == 2 and requested != "multiclass" else "multiclass"
    return {"task": task, "targets": tuple(classes), "classes": tuple(classes.values())}


def array_targets(values: ArrayLike, task: str) -> tuple[np.ndarray, dict[str, Any]]:
    """Targets ``(items, targets)`` and their schema fields, from an array.

    Text and a single integer column are classes, where a negative integer is missing. Columns of
    0 and 1 are labels. Anything else is regression.
    """
    if task not in TASKS:
        raise GLAudioError(f"Unknown task {task!r}. {suggestion(task, TASKS)}")
    array = np.asarray(values)
    if array.ndim not in (1, 2):
        raise GLAudioError(f"The targets have shape {array.shape}. Give (items,) or (items, targets).")
    array = array[:, None] if array.ndim == 1 else array
    names = ["y"] if array.shape[1] == 1 else [f"y{i}" for i in range(array.shape[1])]
    missing = np.equal(array, np.array(None)) | (array != array)
    is_text = array.dtype.kind in "OUT" and any(isinstance(value, str) for value in array.flat)
    if is_text and task == "regression":
        raise GLAudioError("The targets are text, so they cannot be regressed. Give numbers, or another task.")

    targets = np.full(array.shape, np.nan)
    if is_text:
        classes = {}
        for i, (name, known) in enumerate(zip(names, ~(missing | (array == "")).T, strict=True)):
            found, targets[known, i] = np.unique(array[known, i].astype(str), return_inverse=True)
            classes[name] = tuple(found.tolist())
        return targets, class_task(classes, task)

    targets[~missing] = array[~missing]
    is_integer = np.array(array[~missing][:1].tolist()).dtype.kind in "biu" and len(names) == 1
    if task == "regression" or (task == "auto" and not (is_integer or np.isin(targets[~missing], (0, 1)).all())):
        return targets, {"task": "regression", "targets": tuple(names)}
    targets[targets < 0] = np.nan
    counts = np.nanmax(targets, axis=0, initial=1) + 1
    if (targets % 1 > 0).any() or counts.max() > MOST_CLASSES:
        raise GLAudioError(
            f"Classes are whole numbers below {MOST_CLASSES:,}. Renumber them, or pass task='regression'."
        )
    numbered = {name: tuple(map(str, range(int(count)))) for name, count in zip(names, counts, strict=True)}
    return targets, class_task(numbered, task)
