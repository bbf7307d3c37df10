"""The nodes that an edge list mentions, and their positions among the graph's nodes."""

import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError, ambiguity
from glaudio.graph.edges import canonical_edges
from glaudio.sources.weights import read_weights
from glaudio.tables import numerals
from glaudio.tables.table import Table, as_text

log = logging.getLogger(__name__)

WHOLE_FLOAT = r"^-?(\d{1,15}\.0+|\d\.\d+e\+(0\d|1[0-4]))$"
"""How pandas writes whole numbers in a column that had a gap, and how NumPy's ``savetxt`` writes any."""


class End(NamedTuple):
    column: str
    names: pa.Array
    """Its different identifiers."""
    codes: np.ndarray
    """Each row's index among those."""


class Mentions:
    """Each identifier is hashed once. All else is done on the different ones, which are far fewer."""

    pairs = np.zeros((0, 2), np.int64)
    """Each row's two positions among the nodes, once they are located."""

    def __init__(self, table: Table, ends: tuple[str, str]) -> None:
        self.table = table
        with ThreadPoolExecutor(2) as pool:
            self.ends = list(pool.map(self._end, ends))

    def _end(self, column: str) -> End:
        encoded = pc.dictionary_encode(self.table.columns[column], null_encoding="encode").combine_chunks()
        end = End(column, as_text(encoded.dictionary), encoded.indices.to_numpy())
        if (code := pc.index(end.names, "").as_py()) >= 0:
            raise self.table.empty_identifier(int(np.argmax(end.codes == code)), column)
        return end

    def names(self) -> pa.Array:
        """Every identifier, shortest first and then in order, which sorts whole numbers by value."""
        names = pc.unique(pa.concat_arrays([end.names for end in self.ends]))
        _warn_of_lookalikes(names)
        keys = pa.table({"length": pc.utf8_length(names), "name": names})
        return names.take(pc.sort_indices(keys, [("length", "ascending"), ("name", "ascending")]))

    def sample(self, count: int = 500) -> pa.Array:
        """Some identifiers from each end, in each spelling that they may have."""
        names = pc.unique(pa.concat_arrays([end.names[:count] for end in self.ends]))
        return pc.unique(as_integers(names))

    def reconcile(self, nodes: pa.ChunkedArray | None, are_exact: bool | None) -> pa.ChunkedArray | None:
        """Make ``2.0`` the node ``2``, where a whole column is written so and another is not. Returns ``nodes``."""
        columns = [end.names for end in self.ends] + ([] if nodes is None else [nodes])
        floats = [numerals.matches(pa.chunked_array(column), WHOLE_FLOAT) for column in map(_chunks, columns)]
        if are_exact or not any(found.any() for found in floats):
            return nodes
        respelled = [as_integers(column) for column in columns]
        if are_exact is None and not self._are_misspelled(columns, respelled, floats, has_node_table=nodes is not None):
            return nodes
        log.warning("Some identifiers are written as decimals. Read 2.0 as 2, and so on. --exact-ids keeps them apart.")
        self.ends = [end._replace(names=names) for end, names in zip(self.ends, respelled, strict=False)]
        return None if nodes is None else pa.chunked_array(_chunks(respelled[-1]))

    def _are_misspelled(
        self, columns: list[pa.Array], respelled: list[pa.Array], floats: list[np.ndarray], has_node_table: bool
    ) -> bool:
        before, after = (
            pc.unique(pa.chunked_array([c for a in group for c in _chunks(a)])) for group in (columns, respelled)
        )
        if len(before) == len(after) or (has_node_table and len(before) == len(columns[-1])):
            return False
        if has_node_table or all(found.all() or not found.any() for found in floats):
            return True
        plain = as_integers(before)
        clashes = pc.and_(pc.not_equal(plain, before), pc.is_in(plain, before))
        index = max(pc.index(clashes, True).as_py(), 0)
        raise ambiguity(
            f"The identifiers {before[index].as_py()!r} and {plain[index].as_py()!r} in {self.table.origin}",
            ["two nodes", "one"],
            "--exact-ids or --no-exact-ids",
        )

    def locate(self, nodes: pa.Array | pa.ChunkedArray, node_table: str) -> None:
        """Find every mention among the identifiers ``nodes``."""
        pairs = np.empty((2, len(self.table)), np.int64)
        for side, end in zip(pairs, self.ends, strict=True):
            side[:] = pc.index_in(end.names, nodes).fill_null(-1).to_numpy()[end.codes]
        self._require_known(self.table, pairs < 0, node_table)
        self.pairs = pairs.T

    def _require_known(self, rows: Table, is_unknown: np.ndarray, node_table: str) -> None:
        """``is_unknown`` is ``(2, rows)``."""
        if is_unknown.any():
            index = int(is_unknown.any(axis=0).argmax())
            column = self.ends[int(not is_unknown[0, index])].column
            raise GLAudioError(
                f"The node {rows.cell(column, index)!r} at {rows.place(index, column)} is not in "
                f"{node_table}. Add it there, or check --id-column. Case and accents must match exactly."
            )

    def reaches(self, node: int) -> bool:
        return bool((self.pairs == node).any())

    def edges(self, weight: str | None, repeated: str) -> tuple[np.ndarray, np.ndarray]:
        """The canonical edges, with the weights in the column ``weight``."""
        weights, nodes = (
            None if weight is None else read_weights(self.table, weight),
            int(self.pairs.max(initial=0)) + 1,
        )
        place = partial(self.table.place, name=weight or self.ends[0].column)
        return canonical_edges(self.pairs, weights, nodes, place, repeated)


def _warn_of_lookalikes(names: pa.Array) -> None:
    """Without a node table, nothing else would show that one node has been spelled in two ways."""
    folded = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(names, "NFKC")), ".")
    if folded.equals(names):
        return
    firsts = pc.index_in(folded, folded).to_numpy()
    (others,) = np.nonzero(firsts != np.arange(len(names)))
    if len(others):
        pair = " and ".join(ascii(names[int(index)].as_py()) for index in (firsts[others[0]], others[0]))
        log.warning(
            f"{len(others):,} nodes differ from another only in case or spelling, such as {pair}. They stay apart."
        )


def _chunks(values: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    return values.chunks if isinstance(values, pa.ChunkedArray) else [values]


def as_integers(names: pa.Array) -> pa.Array:
    """The identifiers, with whole numbers that were written as decimals written plainly."""
    is_float = pc.match_substring_regex(names, WHOLE_FLOAT)
    values = pc.if_else(is_float, names, "0").cast(pa.float64())
    return pc.if_else(pc.and_(is_float, pc.equal(pc.floor(values), values)), as_text(values), names)
