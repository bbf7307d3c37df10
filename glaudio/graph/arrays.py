"""Features and targets that a program holds, as arrays or in pandas. All but plain numbers are read as a table is."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from glaudio.errors import GLAudioError, listing
from glaudio.graph import columns, targets
from glaudio.graph.features import Features, as_features
from glaudio.graph.folding import EdgeValues
from glaudio.graph.schema import Column
from glaudio.settings import DataSettings
from glaudio.tables import numerals
from glaudio.tables.table import Table, is_numeric
from glaudio.tables.typed import arrow_column, from_columns

log = logging.getLogger(__name__)

UNLABELLED = (-1, -100)
"""What torch_geometric and torch put for a missing class."""


def untracked(value: Any) -> Any:
    """A tensor as a NumPy array, or as a SciPy one if it is sparse. Anything else stays as it is."""
    if not hasattr(value, "detach"):
        return value
    tensor = value.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    if "sparse" not in str(tensor.layout):
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.csr_array((entries.values().numpy(), tuple(entries.indices().numpy())), shape=tuple(tensor.shape))


def in_order_of(names: np.ndarray, values: Any, role: str) -> Any:
    """A DataFrame or Series with its rows matched to the nodes' ``names``, by its index or else by a column.

    One whose index only counts its rows, and does not name the nodes, is taken in order.
    """
    if not hasattr(values, "iloc"):
        return values
    wanted = names.tolist()
    keys = [(None, values.index), *(values.items() if values.ndim == 2 else ())]
    is_counted = values.index.names == [None] and values.index.tolist() == list(range(len(values)))
    for column, labels in keys if is_counted else keys[:1]:
        if column is not None and labels.dtype.kind in "biuf":
            continue
        rows = {str(label): row for row, label in enumerate(labels)}
        if len(rows) == len(values) and all(name in rows for name in wanted):
            return (values if column is None else values.drop(columns=column)).iloc[[rows[name] for name in wanted]]
    if is_counted:
        return values
    missing = sorted(set(wanted) - set(map(str, values.index)))
    fault = f"lacks the nodes {listing(missing)}" if missing else "names a node twice"
    raise GLAudioError(f"The index of the {role} {fault}. Index them by node, or pass an array in the nodes' order.")


def table_of(values: dict[str, Any], origin: str) -> Table:
    """A program's columns. Truth values are numbers, and words are categories exactly as they are spelled."""
    arrays = {name: arrow_column(column) for name, column in values.items()}
    table = from_columns(
        ((name, a.cast(pa.int8()) if a.type == pa.bool_() else a) for name, a in arrays.items()), origin
    )
    listed = {}
    for name, column in table.columns.items():
        if not is_numeric(column.type) and _is_words(column):
            categories = pa.array(sorted(set(column.to_pylist()) - {""}), pa.string())
            codes = pc.index_in(column, categories).combine_chunks()
            listed[name] = pa.chunked_array([pa.DictionaryArray.from_arrays(codes, categories)])
    return replace(table, columns=table.columns | listed)


def _is_words(column: pa.ChunkedArray) -> bool:
    """Whether text has no numbers in it, or only whole ones beside real words, as chromosomes do."""
    numbers = numerals.looks_numeric(column)
    if not numbers.any():
        return bool(pc.any(pc.not_equal(column, "")).as_py())
    words = ~(numbers | numerals.is_missing(column) | numerals.matches(column, numerals.CENSORED))
    return bool(words.any() and numerals.matches(column, r"^\d+$")[numbers].all())


def categories_of(codes: np.ndarray) -> pa.DictionaryArray:
    """Whole numbers as categories, in the order of their values."""
    found, indices = np.unique(codes, return_inverse=True)
    return pa.DictionaryArray.from_arrays(indices.astype(np.int32), found.astype(str).tolist())


def _by_column(values: Any, role: str) -> list[Any]:
    if hasattr(values, "iloc"):
        return [values] if values.ndim == 1 else [column for _, column in values.items()]
    try:
        array = np.asarray(values)
        array = np.asarray(values, object) if array.dtype.kind == "U" else array  # NumPy makes text of a NaN.
    except (ValueError, RuntimeError):
        array = np.array([untracked(value) for value in values] + [None], object)[:-1]
    if array.ndim not in (1, 2):
        raise GLAudioError(f"The {role} have shape {array.shape}. Give (items,) or (items, {role}).")
    return [array] if array.ndim == 1 else list(array.T)


def read_features(values: Any, nodes: int, settings: DataSettings) -> tuple[tuple[Column, ...], Features]:
    if isinstance(values, Table):  # Named attributes, which are kept sparse.
        described, matrix = columns.read_features(values, values.names, settings)
        return described, sp.csr_array(matrix)
    values = untracked(values)
    if hasattr(values, "columns") and (
        settings.categorical or settings.fill_missing or settings.date or _has_text(values)
    ):
        table = table_of({str(name): column for name, column in values.items()}, "the features")
        described, matrix = columns.read_features(table, table.names, settings)
        return described, as_features(matrix, nodes)
    settings.forbid(["fill_missing"], "to an array of features")
    matrix = as_features(values, nodes)
    return (Column(name="x", kind="vector", size=matrix.shape[1]),) if matrix.shape[1] else (), matrix


def read_edge_values(table: Table | None, rows: int, settings: DataSettings) -> EdgeValues:
    if table is None:
        return EdgeValues((), np.zeros((rows, 0), np.float32))
    if len(table) != rows:
        raise GLAudioError(f"There are {rows} edges but {len(table)} rows of edge features. Give one row an edge.")
    return EdgeValues(*columns.read_features(table, table.names, settings))


def _has_text(frame: Any) -> bool:
    return any(dtype.kind not in "biuf" for dtype in frame.dtypes)


def read_targets(values: Any, items: int, settings: DataSettings) -> targets.Targets:
    """As in a table, except that arrays have types: floats are regressed, and a count from 0 is classes."""
    if values is None:
        return np.zeros((items, 0)), {}
    parts = _by_column(untracked(values), "targets")
    if not parts:
        return np.zeros((items, 0)), {}
    table = table_of({"y" if len(parts) == 1 else f"y{i}": part for i, part in enumerate(parts)}, "the targets")
    if not all(is_numeric(column.type) or table.is_empty(name) for name, column in table.columns.items()):
        return targets.read_targets(table, table.names, settings.task)
    numbers = np.column_stack([table.numbers(name)[0] for name in table.names])
    present = np.unique(numbers[~np.isnan(numbers)])
    is_integer = len(table.columns) == 1 and pa.types.is_integer(table.columns[table.names[0]].type)
    is_two_valued = set(present) <= {0, 1} or set(present) == {-1, 1}
    if settings.task == "regression" or (settings.task == "auto" and not (is_integer or is_two_valued)):
        return numbers, {"task": "regression", "targets": tuple(table.names)}
    return _classes(table, numbers, present, settings.task)


def _classes(table: Table, numbers: np.ndarray, present: np.ndarray, task: str) -> targets.Targets:
    labels = present
    if len(present) and present[0] in UNLABELLED and (present[1:] >= 0).all() and set(present) != {-1, 1}:
        labels = present[1:]
    counts_from_zero = np.array_equal(labels, np.arange(len(labels)))
    if task == "auto" and not counts_from_zero and len(labels) > targets.MOST_INTEGER_CLASSES:
        log.warning(f"The targets are {len(present):,} whole numbers, and are regressed. For classes, pass a task.")
        return numbers, {"task": "regression", "targets": tuple(table.names)}
    if (labels % 1).any():
        raise GLAudioError("Classes are whole numbers. Renumber them, or pass task='regression'.")
    numbers = np.where(np.isin(numbers, labels), numbers, np.nan)
    if set(labels) <= {0, 1}:  # Also where one of the two is absent.
        return numbers, targets.class_task(dict.fromkeys(table.names, ("0", "1")), task)
    known = {name: pa.chunked_array([column]) for name, column in zip(table.names, numbers.T, strict=True)}
    return targets.read_targets(
        replace(table, columns=known), table.names, "classification" if task == "auto" else task
    )
