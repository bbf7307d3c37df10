"""Splits whose scores would mean little."""

import logging

import numpy as np

from glaudio.errors import listing
from glaudio.graph.labels import Labels
from glaudio.graph.splits import CODES, labelled

log = logging.getLogger(__name__)

FEWEST = 20
NAMES = {"train": "training", "val": "validation", "test": "test"}


def warn_of_weak_splits(labels: Labels, kind: str | None) -> None:
    """``kind`` is the ``--split`` that made them, if one did. Each warning names a flag that would do better."""
    schema, known = labels.schema, labelled(labels.targets)
    if not len(known):
        return
    lopsided, small = {}, {}
    for codes in labels.splits:
        for split, code in CODES.items():
            targets = labels.targets[known[codes[known] == code]]
            if split != "train" and len(targets) < FEWEST and len(labels.splits) == 1:
                small[NAMES[split]] = len(targets)
            for name, column, _ in zip(schema.targets, targets.T, schema.classes, strict=False):
                if len(np.unique(column[~np.isnan(column)])) == 1:
                    lopsided[f"{name!r} in the {NAMES[split]} split"] = True
    if lopsided:
        better = {"scaffold": "--split balanced-scaffold", "balanced-scaffold": "another --split-seed, or --folds 5"}
        remedy = better.get(
            kind or "", "--folds 3" if kind == "random" else "--split random, which keeps the classes' shares"
        )
        log.warning(f"There is only one class of {listing(list(lopsided), 3)}, so scores will mislead. Try {remedy}.")
    if small:
        counts = " and ".join(f"{count} {name}" for name, count in small.items())
        log.warning(f"The split has only {counts} items, too few for a steady score. --folds 5 tests on every item.")
