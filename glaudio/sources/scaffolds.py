"""Splits that keep the molecules of one Bemis-Murcko scaffold together, so that new chemistry is tested."""

import logging
from collections import defaultdict

import numpy as np

from glaudio.graph.splits import TEST, TRAIN, VAL, cross_validation, labelled
from glaudio.settings import DataSettings

log = logging.getLogger(__name__)

SCAFFOLD_SPLITS = ("scaffold", "balanced-scaffold")


def scaffold_split(scaffolds: list[str], targets: np.ndarray, settings: DataSettings) -> np.ndarray:
    """``(folds, molecules)`` codes. A single split is 80/10/10.

    Under ``scaffold`` the commonest scaffolds train, so the rarest are tested. Under ``balanced-scaffold``, after
    Chemprop's, only those that would fill half of a held-out split go first, and the rest come in a random order.
    """
    by_scaffold, items = defaultdict(list), labelled(targets)
    for row in items.tolist():
        by_scaffold[scaffolds[row]].append(row)
    groups = sorted(by_scaffold.values(), key=len, reverse=True)
    if settings.split == "balanced-scaffold":
        large = sum(len(rows) > 0.05 * len(items) for rows in groups)
        order = np.random.default_rng(settings.split_seed).permutation(len(groups) - large)
        groups[large:] = [groups[large + i] for i in order]
    splits = np.zeros((settings.folds or 1, len(targets)), np.int8)
    codes = _in_folds(groups, settings.folds) if settings.folds else _filling_in_turn(groups, len(items))
    for rows, own in zip(groups, codes.T, strict=True):
        splits[:, rows] = own[:, None]
    log.info(f"Made a {settings.split} split from {len(groups):,} scaffolds.")
    return splits


def _filling_in_turn(groups: list[list[int]], count: int) -> np.ndarray:
    codes, room = np.zeros((1, len(groups)), np.int8), {TRAIN: 0.8 * count, VAL: 0.1 * count, TEST: np.inf}
    for rank, rows in enumerate(groups):
        codes[0, rank] = code = next(code for code in room if len(rows) <= room[code] or not rank)
        room[code] -= len(rows)
    return codes


def _in_folds(groups: list[list[int]], folds: int) -> np.ndarray:
    """Each group joins the part that is the smallest so far."""
    sizes, counts = np.zeros((2, folds), int)
    parts, turns = np.zeros((2, len(groups)), int)
    for rank, rows in enumerate(groups):
        part = sizes.argmin()
        parts[rank], turns[rank] = part, counts[part] + part
        sizes[part] += len(rows)
        counts[part] += 1
    return cross_validation(parts, turns, folds)
