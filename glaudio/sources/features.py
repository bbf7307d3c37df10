"""Features from a user's tables: of nodes, with those of ``--features``, of edges, and of whole graphs."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from glaudio.errors import GLAudioError
from glaudio.graph.arrays import in_order_of, untracked
from glaudio.graph.columns import named_kinds, read_features
from glaudio.graph.features import Features, as_features, dense, side_by_side
from glaudio.graph.folding import EdgeValues
from glaudio.graph.schema import Column, Schema
from glaudio.outputs import first_bytes
from glaudio.settings import DataSettings, flag
from glaudio.sources.guesses import guessed
from glaudio.sources.matrices import load_sparse
from glaudio.spill import MEMORY, Space, watched
from glaudio.tables import formats
from glaudio.tables.table import Table
from glaudio.tables.vectors import with_written_vectors

log = logging.getLogger(__name__)

ARRAY = "features"
"""The name of the column that ``--features`` becomes."""


def load_array(source: Any, space: Space) -> Any:
    """``--features``: a NumPy or SciPy file, or what a program has passed."""
    if not isinstance(source, Path):
        return untracked(source)
    with formats.opened(source, "features") as file:
        if file.format is formats.NPZ:
            return load_sparse(file)
        if not first_bytes(file.contents).startswith(b"\x93NUMPY"):
            raise GLAudioError(f"--features takes a .npy or sparse .npz file. Pass a table like {source} as --nodes.")
        try:
            array = np.load(file.contents, mmap_mode="r")  # Mapping checks the shape against the size.
        except (ValueError, OSError, EOFError) as error:
            raise GLAudioError(f"Cannot read {source} as numbers ({error}). Write it with numpy.save.") from None
        watched(array.base)
        return np.array(array) if space is MEMORY else space.kept(array)


def column_features(
    table: Table, free: list[str], settings: DataSettings, like: Sequence[Column] | None, is_narrow: bool = False
) -> tuple[tuple[Column, ...], Features, list[str]]:
    """The descriptions, the channels, and the table's columns that they came from, of those that are ``free``.

    ``is_narrow`` keeps ``--guess-columns`` from columns that would make many channels.
    """
    if like is None:
        forced = named_kinds(table, settings)
        # An empty column is a channel only if it is to be filled.
        used = [name for name in free if settings.fill_missing or not table.is_empty(name)]
        table = with_written_vectors(table, [name for name in used if name not in forced])
        if settings.guess_columns:
            settings, left_out = guessed(
                table, [n for n in used if n in table.columns and n not in forced], settings, is_narrow
            )
            used = [name for name in used if name not in left_out]
        entries = [entry for name in used for entry in ([name] if name in table.columns else table.vectors[name])]
        return *read_features(table, entries, settings), used
    whole = {column.name.casefold() for column in like if column.kind not in ("number", "vector")}
    names = {name.casefold() for column in like for name in (column.name, *column.channels)}
    used = [name for name in free if name.casefold() in names or f"{name}0".casefold() in names]
    table = with_written_vectors(table, [name for name in used if name.casefold() not in whole])
    return *read_features(table, [], settings, like), used


def node_features(
    table: Table, id_column: str, free: list[str], array: Any, settings: DataSettings, like: Schema | None
) -> tuple[tuple[Column, ...], Features, list[str]]:
    """`column_features`, followed by the ``array``."""
    wanted = None if like is None else like.columns if array is None else like.columns[:-1]
    if wanted and wanted[-1].name == ARRAY and not (table.find(ARRAY) or table.find(f"{ARRAY}0")):
        raise GLAudioError("--like was made with --features. Pass the new nodes' array as --features too.")
    columns, features, used = column_features(table, free, settings, wanted)
    if array is None:
        return columns, features, used
    extra = _matched(array, table, id_column)
    column = Column(name=ARRAY, kind="vector", size=extra.shape[1])
    if like and (not like.columns or like.columns[-1].kind != "vector" or like.columns[-1].size != column.size):
        raise GLAudioError(f"--like was not made with {column.size:,} channels of --features. Pass the same kind.")
    return (
        (*columns, like.columns[-1] if like else column),
        side_by_side([features, extra], len(table), table.space),
        used,
    )


def _matched(array: Any, table: Table, id_column: str) -> Features:
    """Its rows are the table's, in order."""
    names = table.text(id_column)
    if hasattr(array, "iloc"):
        array = in_order_of(names.to_numpy(), array, "features")
    elif pc.all(pc.match_substring_regex(names, r"^\d{1,15}$")).as_py():
        numbers = names.cast("int64").to_numpy()
        if numbers.max() < len(numbers) and (numbers != np.arange(len(numbers))).any():
            log.warning(
                f"The rows of --features are matched to those of {table.origin} in order. If they are numbered by "
                "node instead, sort that table by its identifiers."
            )
    if np.ndim(array) not in (1, 2) or array.shape[0] != len(table):
        raise GLAudioError(f"--features has the shape {array.shape}, for {len(table):,} nodes. Give one row a node.")
    return as_features(array, len(table), table.space)


def edge_features(
    table: Table, others: list[str], weight: str | None, settings: DataSettings, like: Schema | None
) -> tuple[EdgeValues, list[str]]:
    """What ``--edge-feature`` names among the ``others``, and the columns that it came from."""
    if like:
        names = others
    elif [name.casefold() for name in settings.edge_feature] == ["all"] and not table.has("all"):
        names = [name for name in others if name != weight]
        if not names and not settings.guess_columns:
            settings.forbid(["edge_feature"], f"to {table.origin}, which has no other column")
    else:
        names = table.require_all(settings.edge_feature, "--edge-feature")
    if ends := [name for name in names if name not in others]:
        raise GLAudioError(f"The column {ends[0]!r} holds one end of each edge. Name another --edge-feature.")
    columns, values, used = column_features(table, names, settings, like.edge_columns if like else None, is_narrow=True)
    return EdgeValues(columns, values), used


def extra_features(
    table: Table, taken: Collection[str | None], settings: DataSettings, like: Schema | None
) -> tuple[tuple[Column, ...], np.ndarray, list[str]]:
    """`column_features` for ``--extra``, as a dense array. The columns that are ``taken`` have other parts."""
    names = table.names if like else table.require_all(settings.extra, "--extra")
    if not like and (clashes := [name for name in names if name in taken]):
        raise GLAudioError(f"The column {clashes[0]!r} already has another part. Name another --extra.")
    columns, values, used = column_features(table, names, settings, like.extras if like else None)
    return columns, dense(values).astype(np.float64), used


def require_kinds_used(settings: DataSettings, *parts: tuple[Table, Collection[str]]) -> None:
    """--categorical, --text and --date must each name a column that was read. ``parts`` has each table's."""
    for setting in ("categorical", "text", "date"):
        for wanted in getattr(settings, setting):
            holders = [(table, used) for table, used in parts if table.has(wanted)] or parts[:1]
            if not any(set(table.require_all([wanted], flag(setting))) & set(used) for table, used in holders):
                raise GLAudioError(f"{flag(setting)} does not apply to {wanted!r}, which is not read. Leave it out.")
