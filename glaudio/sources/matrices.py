"""Adjacency matrices: Matrix Market and SciPy files, and those written out as a table."""

import logging
import re
import zipfile
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.io
import scipy.sparse as sp

from glaudio.errors import GLAudioError
from glaudio.sources.edge_header import familiar_ends
from glaudio.sources.links import ENDS, IDENTIFIER, Links
from glaudio.tables import numerals
from glaudio.tables.formats import Input
from glaudio.tables.header import counts_up
from glaudio.tables.table import UNNAMED, Table, as_text
from glaudio.tables.typed import from_columns

log = logging.getLogger(__name__)

MOST_ISOLATED = 10**7
"""A matrix's shape costs its file nothing, so it may claim only this many more nodes than its entries can touch."""
SIDES = ("row:", "column:")
"""What the identifiers start with where the rows and the columns are different nodes."""
DAMAGE = (ValueError, TypeError, KeyError, OSError, OverflowError, RuntimeError, EOFError, zipfile.BadZipFile)


def read_matrix_market(source: Input) -> Links:
    """Its nodes are numbered from 1, as in the file."""
    try:
        rows, columns, entries, _, field, symmetry = scipy.io.mminfo(source.contents)
        if entries > 2 * source.contents.stat().st_size:
            raise ValueError(f"it claims {entries:,} entries")
        _require_plausible(source.origin, (rows, columns), entries)
        matrix = sp.coo_array(scipy.io.mmread(source.contents))
    except GLAudioError:
        raise
    except DAMAGE as error:
        raise GLAudioError(f"Cannot read {source.origin} as Matrix Market ({error}). Check that it is whole.") from None
    if symmetry != "general":  # SciPy has mirrored the file's one triangle.
        matrix = sp.tril(matrix, format="coo")
    with source.contents.open("rb") as stream:
        is_bipartite = bool(re.search(rb"(?m)^%\s*(bip\b|kind:.*bipartite)", stream.read(1 << 14)))
    links = _numbered(source.origin, matrix, 1, is_bipartite, is_weighted=field != "pattern")
    return links._replace(has_direction=symmetry == "general")


def read_npz(source: Input) -> Links:
    """Its nodes are numbered from 0."""
    matrix = load_sparse(source)
    _require_plausible(source.origin, matrix.shape, matrix.nnz)
    return _numbered(source.origin, sp.coo_array(matrix), 0, is_bipartite=False, is_weighted=matrix.dtype != bool)


def load_sparse(source: Input) -> sp.sparray:
    try:
        with source.contents.open("rb") as stream:
            matrix = sp.load_npz(stream)
        if matrix.ndim != 2:
            raise ValueError(f"its shape is {matrix.shape}")
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    except DAMAGE as error:
        raise GLAudioError(
            f"{source.origin} is not a sparse matrix ({error!s:.100}). Write it with scipy.sparse.save_npz."
        ) from None
    return matrix


def _require_plausible(origin: str, shape: tuple[int, int], entries: int) -> None:
    if not 0 < min(shape) <= max(shape) <= MOST_ISOLATED + 2 * entries:
        raise GLAudioError(
            f"{origin} claims the shape {shape} for {entries:,} entries. A graph needs a node, and may have at most "
            f"{MOST_ISOLATED:,} that no entry touches. Check its shape."
        )


def _numbered(origin: str, matrix: sp.coo_array, first: int, is_bipartite: bool, is_weighted: bool) -> Links:
    rows, columns = (pa.array(np.arange(first, first + count)).cast(pa.string()) for count in matrix.shape)
    if is_bipartite or len(rows) != len(columns):
        rows, columns = on_side(rows, 0), on_side(columns, 1)
        return _links(origin, matrix, pa.concat_arrays([rows, columns]), len(rows), is_weighted)
    return _links(origin, matrix, rows, 0, is_weighted)


def on_side(names: pa.Array | pa.ChunkedArray, side: int) -> pa.Array | pa.ChunkedArray:
    return pc.binary_join_element_wise(SIDES[side], as_text(names), "")


def _links(origin: str, matrix: sp.coo_array, names: pa.Array, first_column: int, is_weighted: bool) -> Links:
    if matrix.dtype.kind not in "biuf":
        raise GLAudioError(f"The entries of {origin} are not real numbers. Save their absolute values.")
    stored = matrix.data != 0
    columns = [(ENDS[0], names.take(matrix.row[stored])), (ENDS[1], names.take(first_column + matrix.col[stored]))]
    if is_weighted:
        columns.append(("weight", pa.array(matrix.data[stored].astype(np.float64))))
    if first_column:
        log.info(
            f"The rows and the columns of {origin} are different nodes: {names[0]}, {names[first_column]} and so on."
        )
    return Links(from_columns(columns, origin), ENDS, from_columns([(IDENTIFIER, names)], origin))


def as_matrix(table: Table) -> Links | None:
    """The graph, if the table is a square matrix, with or without the nodes' names beside and above it."""
    width = len(table.columns)
    if width < 3 or len(table) > width + 1 or len(table) < width - 1:
        return None
    top, start = (table.names, 0) if table.has_header else (table.row(0), 1)
    body = table.take(np.arange(start, len(table)))
    down = body.text(table.names[0]).to_pylist()
    if len(down) == width - 1 and sorted(down) == sorted(top[1:]) and len(set(down)) == len(down):
        is_labelled = top[0] in UNNAMED or not all(map(numerals.is_number, top))
        order = [table.names[1 + top[1:].index(name)] for name in down]
        return _square(body, order, down, needs_evidence=top[0] not in UNNAMED) if is_labelled else None
    if familiar_ends(top):
        return None
    if len(body) == width and len(set(top)) == width and (counts_up(top) or not any(map(numerals.is_number, top))):
        return _square(body, table.names, top, needs_evidence=True)
    if len(table) == width and not table.has_header:
        return _square(table, table.names, [str(number) for number in range(width)], needs_evidence=True)
    return None


def _square(table: Table, columns: list[str], names: Sequence[str], needs_evidence: bool) -> Links | None:
    """A few rows of an edge list may be square too, but not with zeros down the diagonal or with so many."""
    values, other = map(np.column_stack, zip(*map(table.numbers, columns), strict=True))
    values = np.nan_to_num(values, nan=0, posinf=np.inf, neginf=-np.inf)
    is_hollow, zeros = not values.diagonal().any(), (values == 0).mean()
    if len(values) == 3:  # The shape of three weighted edges.
        is_evident = is_hollow and ((values == values.T).all() or np.isin(values, (0, 1)).all())
    else:
        is_evident = is_hollow or zeros > 1 / 3 or len(values) > 10
    if other.any() or (needs_evidence and not is_evident):
        return None
    log.info(f"Read {table.origin} as an adjacency matrix. --from-column and --to-column read it as an edge list.")
    return _links(table.origin, sp.coo_array(values), pa.array(names, pa.string()), 0, is_weighted=True)


def refuse_other_matrix(table: Table) -> None:
    """For a table under its header: names down an unnamed first column, and nothing but numbers beside them."""
    first, *rest = table.names
    if first not in UNNAMED or len(rest) < 3 or familiar_ends(rest) or numerals.is_number(table.cell(first, 0)):
        return
    if all(not table.numbers(name)[1].any() for name in rest):
        raise GLAudioError(
            f"{table.origin} could be a matrix whose rows and columns have different names, or an edge list. "
            "Save a matrix as Matrix Market or list its entries. For an edge list, pass --from-column and --to-column."
        )
