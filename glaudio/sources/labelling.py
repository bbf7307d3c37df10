"""A table's targets and split, alike for nodes and for molecules."""

import logging
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, listing
from glaudio.graph import targets
from glaudio.graph.dates import days_since_1970
from glaudio.graph.schema import Schema
from glaudio.graph.splits import SPELLINGS, SPLIT_NAMES, TRAIN, from_masks, random_split, time_split
from glaudio.settings import DataSettings
from glaudio.sources.guesses import names_rows
from glaudio.tables.numerals import MISSING
from glaudio.tables.table import Table, plain

log = logging.getLogger(__name__)

TRUE = ("true", "t", "yes", "y", "1", "1.0")
FALSE = ("false", "f", "no", "n", "0", "0.0", *MISSING)


def with_all_targets(table: Table, settings: DataSettings, taken: Collection[str | None]) -> DataSettings:
    """``--target all`` spelled out: the columns of numbers or of two values that have no other part."""
    if [name.casefold() for name in settings.target] != ["all"] or table.has("all"):
        return settings
    named = (*settings.extra, *settings.ignore, *settings.text, *settings.date, settings.time_column)
    taken = {*taken, *table.found(*named), *split_columns(table)}
    names = [name for name in table.names if name not in taken and _may_be_target(table, name)]
    if not names:
        raise GLAudioError(f"{table.origin} has no column of numbers or of two values for --target all. Name one.")
    return settings.but(target=names)


def _may_be_target(table: Table, name: str) -> bool:
    """A few words among numbers do not rule it out: they are refused later, by their row."""
    values, is_text = table.numbers(name)
    if table.is_empty(name) or names_rows(table, name):
        return False
    spellings = set(pc.unique(pc.utf8_lower(table.text(name))).to_pylist()) - set(MISSING)
    return len(spellings) == 2 or bool(np.count_nonzero(~np.isnan(values)) > is_text.sum())


def read_targets(table: Table, settings: DataSettings, like: Schema | None) -> targets.Targets:
    if like is None:
        if not settings.target:
            settings.forbid(["task"], "without a --target")
        names = table.require_all(settings.target, "target")
        return targets.read_targets(
            table, names, settings.task, {table.find(name) or "" for name in settings.categorical}
        )
    known = {name.casefold() for name in (*like.targets, *table.vectors, "all")}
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
    """``(folds, rows)`` codes: the table's own, unless it has none or a new split was asked for."""
    name, masks = table.find("split"), _masks(table)
    if settings.time_column:
        settings.forbid(["split_seed"], "to a split by time, which is not random")
        column = table.require(settings.time_column, "--time-column")
        splits = time_split(values, schema.level, _times(table, column, values), settings.folds)
        log.info(f"Made a split by {column!r}: the earliest items train, and the latest are tested.")
        return splits
    if settings.new_split or not (name or masks):
        made = f"{settings.folds} random folds" if settings.folds else "a random split"
        log.info(f"Made {made} with seed {settings.split_seed}.")
        return random_split(values, schema.level, schema.has_one_class, settings.split_seed, settings.folds)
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


def _times(table: Table, name: str, values: np.ndarray) -> np.ndarray:
    """Numbers as they are, and dates in days. Every labelled item needs one."""
    times, is_text = table.numbers(name)
    if is_text.any():
        times, _ = days_since_1970(table, name, None)
    if (undated := np.isnan(times) & ~np.isnan(values).all(axis=1)).any():
        raise GLAudioError(f"The time at {table.place(int(undated.argmax()), name)} is empty. Fill it.")
    return times


def announce_roles(table: Table, roles: dict[str, list[str]]) -> None:
    """Say which column played which part. Those without one were left out."""
    used = {name for names in roles.values() for name in names}
    parts = roles | {"left out": [name for name in table.names if name not in used]}
    said = (f"{role} {listing(list(map(repr, names)), 8)}" for role, names in parts.items() if names)
    log.info(f"Columns of {table.origin}: {'; '.join(said)}.")
