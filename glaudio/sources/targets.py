"""From a table's columns to targets and splits."""

import logging
from typing import Any

import numpy as np
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, listing
from glaudio.graph.labels import class_task
from glaudio.graph.schema import Schema
from glaudio.graph.splits import SPELLINGS, random_split
from glaudio.settings import DataSettings
from glaudio.sources.columns import category_codes, numeric, spellings
from glaudio.sources.numerals import MISSING
from glaudio.sources.table import Table

log = logging.getLogger(__name__)

MOST_INTEGER_CLASSES = 20


def read_targets(table: Table, settings: DataSettings, like: Schema | None) -> tuple[np.ndarray, dict[str, Any]]:
    """``(rows, targets)`` values and their schema fields."""
    if like is not None:
        return _repeated(table, like), {"task": like.task, "targets": like.targets, "classes": like.classes}
    names = list(dict.fromkeys(table.require(name, "target") for name in settings.target))
    if not names:
        return np.zeros((len(table), 0)), {}
    exact = {table.find(name) for name in settings.categorical}
    remedy = "Correct it, or empty the cell if it is unknown. If it is a class, pass --categorical for its column."
    numbers = {
        name: None if name in exact else numeric(table, name, remedy, required=settings.task == "regression")
        for name in names
    }
    found = {name: np.unique(values[~np.isnan(values)]) for name, values in numbers.items() if values is not None}
    for name in (name for name, values in found.items() if not len(values)):
        raise GLAudioError(f"The target {name!r} is empty in every row of {table.path}. Label some rows.")
    most = MOST_INTEGER_CLASSES if len(names) == 1 else 2
    is_continuous = any(len(values) > most or (values % 1).any() for values in found.values())
    if len(found) == len(names) and (settings.task == "regression" or (settings.task == "auto" and is_continuous)):
        return np.array(list(numbers.values())).T.copy(), {
            "task": "regression",
            "targets": tuple(names),
        }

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
    return np.column_stack(columns), class_task(classes, settings.task)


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
    return np.where(codes < 0, np.nan, codes)


def _repeated(table: Table, like: Schema) -> np.ndarray:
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
    return targets


def read_split(table: Table, settings: DataSettings, targets: np.ndarray, schema: Schema) -> np.ndarray:
    """``(1, rows)`` codes: the table's ``split`` column, unless there is none or a new split was asked for."""
    name = table.find("split")
    if name is None or settings.split:
        log.info(f"Made a random split with seed {settings.split_seed}.")
        return random_split(targets, schema.level, schema.has_one_class, settings.split_seed)
    words = pc.utf8_lower(table.text(name))
    codes = np.zeros((1, len(table)), np.int8)
    for word in pc.unique(words).to_pylist():
        rows = pc.equal(words, word).to_numpy()
        if word not in SPELLINGS and word not in MISSING:
            raise GLAudioError(
                f"The split {word!r} at {table.place(int(rows.argmax()), name)} is not train, val or test. "
                "Correct it, or pass --split random."
            )
        codes[0, rows] = SPELLINGS.get(word, 0)
    log.info(f"Took the split from the column {name!r}.")
    return codes
