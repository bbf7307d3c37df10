"""Splits: which items train, validate and test."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from glaudio.errors import GLAudioError, suggestion

UNUSED, TRAIN, VAL, TEST = range(4)
CODES = {"train": TRAIN, "val": VAL, "test": TEST}
SPELLINGS = CODES | {
    "training": TRAIN,
    "valid": VAL,
    "validation": VAL,
    "dev": VAL,
    "testing": TEST,
    "": UNUSED,
    "unused": UNUSED,
    "none": UNUSED,
    "unlabelled": UNUSED,
    "unlabeled": UNUSED,
}
SPLIT_NAMES = tuple(name for name, code in SPELLINGS.items() if code)
PATTERNS = {
    "node": (TRAIN, VAL, TRAIN, TEST, TRAIN),
    "graph": (TRAIN, TRAIN, VAL, TRAIN, TEST, TRAIN, TRAIN, TRAIN, TRAIN, TRAIN),
}
VALIDATE_EVERY = 8


def as_splits(values: ArrayLike) -> np.ndarray:
    """``(folds, items)`` codes, from codes or from names such as ``"train"``."""
    array = np.atleast_2d(np.asarray(values))
    if array.dtype.kind in "OUT":
        names, index = np.unique(np.strings.lower(np.strings.strip(array.astype(str))), return_inverse=True)
        array = np.array([_code(name) for name in names.tolist()])[index]
    if not np.isin(array, range(4)).all():
        raise GLAudioError("A split must be 0 (unused), 1 (train), 2 (validation) or 3 (test).")
    return array.astype(np.int8)


def _code(name: str) -> int:
    if name in ("nan", "<na>"):
        return UNUSED
    if name not in SPELLINGS:
        raise GLAudioError(f"Unknown split {name!r}. {suggestion(name, CODES)}")
    return SPELLINGS[name]


def from_masks(masks: dict[str, np.ndarray], locate: Callable[[int], str] = "item {}".format) -> np.ndarray:
    """``(folds, items)`` codes from each split's mask, of shape ``(items,)`` or ``(items, folds)``."""
    try:
        stacked = np.stack(np.broadcast_arrays(*(np.atleast_2d(mask.T).astype(bool) for mask in masks.values())))
    except ValueError:
        raise GLAudioError("The train, validation and test masks differ in shape. Give them one shape.") from None
    if (overlaps := (stacked.sum(axis=0) > 1).any(axis=0)).any():
        raise GLAudioError(
            f"The train, validation and test masks overlap at {locate(int(overlaps.argmax()))}. "
            "Put each item in one at most."
        )
    return np.tensordot([SPELLINGS[name] for name in masks], stacked, axes=1).astype(np.int8)


def labelled(targets: np.ndarray) -> np.ndarray:
    """The indices of the items that have any label."""
    return np.flatnonzero(~np.isnan(targets).all(axis=1))


def random_split(
    targets: np.ndarray, level: str, stratify: bool, seed: int = 0, folds: int | None = None
) -> np.ndarray:
    """``(folds, items)`` codes for the labelled items. A single split is 60/20/20 for nodes and 80/10/10 for graphs.

    The items are lined up class by class and dealt out in a repeating pattern, so that even tiny
    classes add up to the right shares. Every class has an item that trains.
    """
    splits = np.zeros((folds or 1, len(targets)), np.int8)
    items = np.random.default_rng(seed).permutation(labelled(targets))
    strata = targets[items, 0] if stratify else np.zeros(len(items))
    order = np.argsort(strata, kind="stable")
    if folds:
        turns, parts = np.divmod(np.arange(len(items)), folds)
        codes = cross_validation(parts, turns, folds)
    else:
        codes = np.resize(PATTERNS[level], (1, len(items)))
    _, starts, counts = np.unique(strata[order], return_index=True, return_counts=True)
    codes[:, starts[counts == 1]] = TRAIN
    splits[:, items[order]] = codes
    return splits


def cross_validation(parts: np.ndarray, turns: np.ndarray, folds: int) -> np.ndarray:
    """Fold ``k`` tests part ``k``. Of the other items, those whose turn it is validate: one in `VALIDATE_EVERY`."""
    if len(np.unique(parts)) < folds:
        raise GLAudioError(f"There are too few labelled items, or groups of them, for {folds} folds. Lower --folds.")
    fold = np.arange(folds)[:, None]
    return np.where(parts == fold, TEST, np.where((turns + fold) % VALIDATE_EVERY == 1, VAL, TRAIN))


def time_split(targets: np.ndarray, level: str, times: np.ndarray, folds: int | None = None) -> np.ndarray:
    """The earliest items train and the latest are tested, in a random split's shares. Equal times stay together.

    Each further fold moves back in time by one test period, and leaves the later items unused.
    """
    items, count = labelled(targets), folds or 1
    share = min(PATTERNS[level].count(TEST) / len(PATTERNS[level]), 1 / (2 * count + 2))
    _, moments, sizes = np.unique(times[items], return_inverse=True, return_counts=True)
    from_end = np.cumsum(sizes[::-1])[::-1]  # How many items are from each moment or later.
    bounds = [len(sizes)]  # Where each period starts, from the last back. Each has a moment of its own.
    for period in range(1, count + 2):
        bounds.append(min(bounds[-1] - 1, int(np.abs(from_end - period * share * len(items)).argmin())))
    if bounds[-1] < 1:
        raise GLAudioError(
            f"The --time-column has too few different times ({len(sizes):,}), or most items share the first. "
            "Name a finer one, or pass --split random."
        )
    splits = np.zeros((count, len(targets)), np.int8)
    for fold in range(count):
        end, test, val = bounds[fold : fold + 3]
        splits[fold, items] = np.select([moments >= end, moments >= test, moments >= val], [UNUSED, TEST, VAL], TRAIN)
    return splits


def members(splits: np.ndarray, split: str, fold: int) -> np.ndarray:
    """The sorted indices of the items in ``split``: train, val, test or all."""
    if not 0 <= fold < len(splits):
        raise GLAudioError(f"There is no fold {fold}: the file has {len(splits)}, numbered from 0.")
    if split == "all":
        return np.arange(splits.shape[1])
    if not SPELLINGS.get(split):
        raise GLAudioError(f"Unknown split {split!r}. {suggestion(split, [*CODES, 'all'])}")
    return np.flatnonzero(splits[fold] == SPELLINGS[split])
