"""An edge list that is too long for the budget. DuckDB joins and sorts its rows on disk, by the usual rules."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.system import CPU_COUNT

from glaudio.arithmetic import slices
from glaudio.errors import GLAudioError, size
from glaudio.graph.edges import announce_edges, checked_weights, merge_sorted
from glaudio.outputs import require_space
from glaudio.sources.mentions import End, Mentions
from glaudio.sources.weights import read_weights
from glaudio.spill import Disk
from glaudio.tables.spooling import spooled
from glaudio.tables.table import Table, as_text

THREAD_BYTES = 64 * 10**6
"""The least that DuckDB is given, and what each of its threads wants."""
SORTING_BYTES = 64
"""On disk, for each row: DuckDB's runs, and the edges and weights that come of them."""
SORTED = """
    SELECT least(a.place, b.place)::BIGINT * {nodes} + greatest(a.place, b.place) AS key {carried}
    FROM links JOIN firsts a ON links.first = a.name JOIN seconds b ON links.second = b.name
    WHERE a.place != b.place ORDER BY ALL
"""


class StreamedMentions(Mentions):
    """It holds only the different identifiers, and has no `pairs`."""

    def __init__(self, table: Table, ends: tuple[str, str]) -> None:
        assert isinstance(table.space, Disk)
        self.table, self._disk, self._written = table, table.space, dict[str, pa.ChunkedArray]()
        require_space(self._disk.folder / "spill", SORTING_BYTES * len(table), "That counts the spill files.")
        self.ends = [self._end(column) for column in ends]

    @contextmanager
    def _query(self, text: str, **tables: pa.Table) -> Iterator[pa.RecordBatchReader]:
        pa.default_memory_pool().release_unused()
        limit = max(THREAD_BYTES, self._disk.memory // 3)
        with TemporaryDirectory(dir=self._disk.folder) as folder:
            config = {
                "memory_limit": f"{limit}B",
                "threads": min(CPU_COUNT, limit // THREAD_BYTES),
                "temp_directory": folder,
                "preserve_insertion_order": False,
                "disabled_optimizers": "join_order,build_side_probe_side",  # The nodes' side is always the one to hash.
                "autoinstall_known_extensions": False,
            }
            try:
                with duckdb.connect(config=config) as engine:
                    engine.execute("SET enable_progress_bar = false")
                    for name, table in tables.items():
                        engine.register(name, table)
                    yield engine.sql(text).to_arrow_reader(self._disk.block)
            except (duckdb.OutOfMemoryException, duckdb.IOException, OSError) as error:
                raise GLAudioError(
                    f"Sorting {self.table.origin} ran out of memory or of disk space ({str(error).splitlines()[0]}). "
                    f"Free some space, or pass --memory {size(6 * limit)}."
                ) from None

    def _end(self, column: str) -> End:
        cells = self.table.columns[column]
        with self._query("SELECT DISTINCT name FROM cells", cells=pa.table({"name": cells})) as found:
            parts = (spooled(pa.chunked_array([batch["name"].cast(cells.type)]), self._disk) for batch in found)
            self._written[column] = pa.chunked_array([part.chunk(0) for part in parts], cells.type)
        names = spooled(pa.chunked_array([as_text(self._written[column].combine_chunks())]), self._disk).chunk(0)
        if pc.index(names, "").as_py() >= 0:
            for part in self.table.parts():
                part.filled(column)
        return End(column, names, np.zeros(0, np.int32))

    def sample(self, count: int = 500) -> pa.Array:
        """The same as in memory, where the identifiers keep the order of their first rows."""
        return Mentions(self.table.head(), (self.ends[0].column, self.ends[1].column)).sample(count)

    def locate(self, nodes: pa.Array | pa.ChunkedArray, node_table: str) -> None:
        self._nodes, self._places = len(nodes), [pc.index_in(end.names, nodes) for end in self.ends]
        if not any(places.null_count for places in self._places):
            return
        pairs = zip(self.ends, self._places, strict=True)
        unknown = {end.column: self._written[end.column].filter(places.is_null()) for end, places in pairs}
        for part in self.table.parts():
            masks = [pc.is_in(part.columns[column], names).to_numpy() for column, names in unknown.items()]
            self._require_known(part, np.array(masks), node_table)

    def reaches(self, node: int) -> bool:
        return any(pc.index(places, node).as_py() >= 0 for places in self._places)

    def edges(self, weight: str | None, repeated: str) -> tuple[np.ndarray, np.ndarray]:
        table, (first, second) = self.table, (end.column for end in self.ends)
        links = {"first": table.columns[first], "second": table.columns[second]}
        given = None if weight is None else self._weights(weight)
        if given is not None:
            links |= {"row": pa.array(table.rows), "weight": pa.array(given)}
        sides = {
            side: pa.table({"name": self._written[column], "place": places})
            for side, column, places in zip(("firsts", "seconds"), (first, second), self._places, strict=True)
        }
        edges, weights = self._disk.empty((len(table), 2), np.int64), self._disk.empty([len(table)], np.float64)
        done = linking = distinct = 0
        query = SORTED.format(nodes=self._nodes, carried="" if given is None else ", links.row, links.weight")
        with self._query(query, links=pa.table(links), **sides) as found:
            for keys, *carried in _whole_edges(found):
                place = partial(self._place, carried[0], weight) if weight else None
                values = carried[1] if weight else np.ones(len(keys))
                some, merged, count = merge_sorted(keys, values, self._nodes, repeated, place)
                edges[done : done + len(some)], weights[done : done + len(some)] = some, merged
                done, linking, distinct = done + len(some), linking + len(keys), distinct + count
        announce_edges(len(table), linking, distinct, repeated)
        return edges[:done], weights[:done]

    def _place(self, rows: np.ndarray, column: str, index: int) -> str:
        return self.table.place(int(np.searchsorted(self.table.rows, rows[index])), column)

    def _weights(self, column: str) -> np.ndarray:
        table, weights = self.table.with_mark_of(column), self._disk.empty([len(self.table)], np.float64)
        for rows in slices(len(table), self._disk.block):
            part = table.part(rows)
            weights[rows] = checked_weights(read_weights(part, column), len(part), partial(part.place, name=column))
        return weights


def _whole_edges(batches: pa.RecordBatchReader) -> Iterator[list[np.ndarray]]:
    """The sorted columns, some rows at a time, cut so that the rows of one edge stay together."""
    rest = [np.zeros(0, field.type.to_pandas_dtype()) for field in batches.schema]
    for batch in batches:
        columns = [np.concatenate([before, own.to_numpy()]) for before, own in zip(rest, batch.columns, strict=True)]
        cut = np.searchsorted(columns[0], columns[0][-1]) if len(batch) else 0
        yield [column[:cut] for column in columns]
        rest = [column[cut:] for column in columns]
    yield rest
