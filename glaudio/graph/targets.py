"""From a table's columns to targets."""

import logging
from collections.abc import Collection
from typing import Any

import numpy as np

from glaudio.errors import GLAudioError, counted, listing
from glaudio.graph.columns import category_codes, numeric, spellings
from glaudio.graph.schema import Schema
from glaudio.tables.numerals import MISSING
from glaudio.tables.table import Table

log = logging.getLogger(__name__)

MOST_CLASSES = 10_000
MOST_INTEGER_CLASSES = 20

Targets = tuple[np.ndarray, dict[str, Any]]
"""``(rows, targets)`` values, and the schema's fields that describe them."""


def read_targets(table: Table, names: list[str], task: str, exact: Collection[str] = ()) -> Targets:
    """The columns that are ``exact`` are classes as they are spelled, even if they are numbers."""
    if not names:
        return np.zeros((len(table), 0)), {}
    remedy = "Correct it, or empty the cell if it is unknown. If it is a class, pass --categorical for its column."
    numbers = {
        name: None if name in exact else numeric(table, name, remedy, required=task == "regression") for name in names
    }
    found = {name: np.unique(values[~np.isnan(values)]) for name, values in numbers.items() if values is not None}
    if empty := [name for name, values in found.items() if not len(values)]:
        raise GLAudioError(f"The target {empty[0]!r} is empty in every row of {table.origin}. Label some rows.")
    most = MOST_INTEGER_CLASSES if len(names) == 1 else 2
    is_continuous = any(len(values) > most or (values % 1).any() for values in found.values())
    if len(found) == len(names) and (task == "regression" or (task == "auto" and is_continuous)):
        return np.array(list(numbers.values())).T.copy(), {"task": "regression", "targets": tuple(names)}

    classes, columns = {}, []
    for name, values in numbers.items():
        if values is None:
            classes[name] = spellings(table, name, exact=name in exact)
            if doubtful := [value for value in classes[name] if value.casefold() in MISSING]:
                log.warning(
                    f"Read {listing(doubtful)} in {name!r} as a class. Empty those cells if they are unlabelled."
                )
        else:
            is_flag = len(names) > 1 and np.isin(found[name], (0, 1)).all()
            classes[name] = ("0", "1") if is_flag else tuple(map(_numeral, found[name]))
        columns.append(_indices(table, name, classes[name], values))
    return np.column_stack(columns), class_task(classes, task)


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


def _numeral(value: float) -> str:
    return np.format_float_positional(value + 0.0, trim="-")


def _indices(table: Table, name: str, classes: tuple[str, ...], values: np.ndarray | None) -> np.ndarray:
    """Class indices, from numbers if the column has them, so that 1.0 is the class 1."""
    if values is None:
        codes = category_codes(table.text(name), classes, name)
    else:
        found, inverse = np.unique(values, return_inverse=True)
        index = {label: i for i, label in enumerate(classes)}
        codes = np.array([index.get(_numeral(value), -1) for value in found])[inverse]
        if len(unseen := values[(codes < 0) & ~np.isnan(values)]):
            some = listing([_numeral(value) for value in np.unique(unseen)], 3)
            log.warning(f"{name!r} has unseen classes ({some}) in {counted(len(unseen), 'row')}, left unlabelled.")
    return np.where(codes < 0, np.nan, codes)


def repeated_targets(table: Table, like: Schema) -> Targets:
    """The model's targets, where the table happens to have them."""
    targets = np.full((len(table), len(like.targets)), np.nan)
    for i, target in enumerate(like.targets):
        if (name := table.find(target)) is None:
            continue
        if like.task == "regression":
            targets[:, i] = numeric(table, name, "Correct it, or empty the cell.", required=True)
        else:
            values, other = table.numbers(name)
            targets[:, i] = _indices(table, name, like.classes[i], None if other.any() else values)
    return targets, {"task": like.task, "targets": like.targets, "classes": like.classes}
