"""Targets and splits: everything about a graph that training needs besides the signal."""

from dataclasses import dataclass

import numpy as np
import xxhash

from glaudio.errors import GLAudioError
from glaudio.graph.schema import Schema
from glaudio.graph.splits import members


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

    def under(self, splits: np.ndarray) -> "Labels":
        return Labels(self.schema, self.offsets, self.targets, splits)

    def playable(self, fold: int) -> np.ndarray:
        """The targets of the fold's training items, and NaN for all others."""
        train, targets = members(self.splits, "train", fold), np.full_like(self.targets, np.nan)
        targets[train] = self.targets[train]
        return targets

    def played_hash(self, fold: int) -> str:
        return xxhash.xxh3_64_hexdigest(np.nan_to_num(self.playable(fold), nan=np.inf).astype("<f8").tobytes())

    def spans(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first node and the node count of each item."""
        if self.schema.level == "node":
            return items, np.ones(len(items), np.int64)
        return self.offsets[items], self.offsets[items + 1] - self.offsets[items]


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The concatenation of ``arange(start, start + count)`` over both arrays."""
    ends = np.cumsum(counts)
    return np.repeat(starts - ends + counts, counts) + np.arange(counts.sum())
