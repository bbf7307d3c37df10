"""A table's targets and split, alike for nodes and for molecules."""

import logging

import numpy as np
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, listing
from glaudio.graph import targets
from glaudio.graph.schema import Schema
from glaudio.graph.splits import SPELLINGS, SPLIT_NAMES, TRAIN, from_masks, random_split
from glaudio.settings import DataSettings
from glaudio.tables.numerals import MISSING
from glaudio.tables.table import Table, plain

log = logging.getLogger(__name__)

TRUE = ("true", "t", "yes", "y", "1", "1.0")
FALSE = ("false", "f", "no", "n", "0", "0.0", *MISSING)


def read_targets(table: Table, settings: DataSettings, like: Schema | None) -> targets.Targets:
    if like is None:
        if not settings.target:
            settings.forbid(["task"], "without a --target")
        names = table.require_all(settings.target, "target")
        return targets.read_targets(
            table, names, settings.task, {table.find(name) or "" for name in settings.categorical}
        )
    known = {name.casefold() for name in (*like.targets, *table.vectors)}
    if others := [name for name in settings.target if name.casefold() not in known]:
        raise GLAudioError(f"--like repeats the targets {listing(like.targets)}, so --target cannot be {others[0]!r}.")
    return targets.repeated_targets(table, like)


def split_columns(table: Table) -> list[str]:
    """The column ``split``, and any masks: they are never features."""
    return [*filter(None, [table.find("split")]), *_masks(table).values()]


def _masks(table: Table) -> dict[str, str]:
    """The column of each split, such as ``train_mask``. ``train`` or ``is_train`` counts only beside another."""
    found, is_certain = {}, False
    for name in table.names:
        split = plain(name).removeprefix("is").removesuffix("mask")
        if split in SPLIT_NAMES and set(pc.unique(pc.utf8_lower(table.text(name))).to_pylist()) <= {*TRUE, *FALSE}:
            found[split] = name
            is_certain |= plain(name).endswith("mask")
    codes = {SPELLINGS[split] for split in found}
    return found if is_certain or (TRAIN in codes and len(codes) > 1) else {}


def read_split(table: Table, settings: DataSettings, values: np.ndarray, schema: Schema) -> np.ndarray:
    """``(1, rows)`` codes: the table's own, unless it has none or a new split was asked for."""
    name, masks = table.find("split"), _masks(table)
    if settings.split or not (name or masks):
        log.info(f"Made a random split with seed {settings.split_seed}.")
        return random_split(values, schema.level, schema.has_one_class, settings.split_seed)
    settings.forbid(["split_seed"], f"to the split in {table.origin}, without --split random")
    if name is None:
        log.info(f"Took the split from the masks {listing(list(map(repr, masks.values())))}.")
        cells = {split: np.isin(pc.utf8_lower(table.text(mask)).to_numpy(), TRUE) for split, mask in masks.items()}
        return from_masks(cells, lambda index: f"row {table.rows[index]} of {table.origin}")
    words = pc.utf8_trim_whitespace(pc.utf8_lower(table.text(name)))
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


def announce_roles(table: Table, roles: dict[str, list[str]]) -> None:
    """Say which column played which part. Those without one were left out."""
    used = {name for names in roles.values() for name in names}
    parts = roles | {"left out": [name for name in table.names if name not in used]}
    said = (f"{role} {listing(list(map(repr, names)), 8)}" for role, names in parts.items() if names)
    log.info(f"Columns of {table.origin}: {'; '.join(said)}.")
