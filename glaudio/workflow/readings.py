"""The ways in which `fit` reads a user's data: the likeliest first, and a few to try against it."""

import logging
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from glaudio.errors import GLAudioError
from glaudio.graph.graph import Graph
from glaudio.settings import DataSettings
from glaudio.sources.named import has_bonds
from glaudio.sources.prepare import prepare, source_of
from glaudio.workflow.bench import Bench
from glaudio.workflow.quiet import quietly

log = logging.getLogger(__name__)

DESCRIBING_COST = 7
"""RDKit's descriptors take about this many times as long as the rest of reading a molecule."""
DESCRIPTOR_BYTES = 80_000
"""For each molecule, while it is prepared and learned from."""


class Reading(NamedTuple):
    data: dict[str, Any]
    """The settings that `prepare` makes it from."""
    graph: Graph
    seconds: float = 0.0


class Reader:
    def __init__(self, given: dict[str, Any], bench: Bench) -> None:
        """What the user has ``given`` stays as it is."""
        self._given, self._clock, self._memory, self._bench = given, bench.clock, bench.machine.memory, bench
        self._source, self._numbers = source_of(DataSettings.of(given)), count()

    def first(self) -> Reading:
        usual: dict[str, dict[str, Any]] = {
            "molecules": {"guess_columns": True, "skip_invalid": True, "bonds": True},
            "edges": {"guess_columns": True, "edge_feature": "all"},
            "dataset": {"bonds": True} if has_bonds(self._given.get("dataset", "")) else {},
        }
        reading = self._read(usual[self._source] | self._given)
        schema = reading.graph.schema
        if self._source == "molecules" and "descriptors" not in self._given:
            is_quick = DESCRIBING_COST * reading.seconds < self._clock.left * 2 / 3
            if is_quick and DESCRIPTOR_BYTES * reading.graph.graphs < self._memory:
                log.info("Adding RDKit's descriptors and Morgan counts. --no-descriptors leaves them out.")
                return self.varied(reading, {"descriptors": True}) or reading
            log.info("RDKit's descriptors are left out, for want of --minutes or --memory.")
        has_kinds_of_edge = any(column.kind == "category" for column in schema.edge_columns)
        if self._source == "edges" and has_kinds_of_edge and "directed" not in self._given:
            return self.varied(reading, {"directed": True}) or reading
        return reading

    def variations(self, reading: Reading) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each one's name and changes."""
        schema, found = reading.graph.schema, dict[str, dict[str, Any]]()
        if self._source == "edges":
            if schema.edge_columns:
                found["without the edges' columns"] = {"edge_feature": (), "directed": False}
            found["without directions" if schema.directed else "with directions"] = {"directed": not schema.directed}
        elif schema.edge_columns:
            found["without bonds"] = {"bonds": False}
        return ((name, changes) for name, changes in found.items() if not changes.keys() & self._given.keys())

    def varied(self, reading: Reading, changes: dict[str, Any]) -> Reading | None:
        """``None`` if the data cannot be read so. Its warnings have been given already."""
        try:
            with quietly(logging.ERROR):
                return self._read(reading.data | changes)
        except GLAudioError:
            return None

    def _read(self, data: dict[str, Any]) -> Reading:
        start = self._clock.spent
        if self._source == "edges" and "memory" in self._bench.machine.model_fields_set:
            path = self._bench.folder / f"graph{next(self._numbers)}.h5"
            prepare(output=path, memory=self._memory, **data)
            graph = Graph.open(path, self._memory)
        else:
            graph = prepare(**data)
        return Reading(data, graph, self._clock.spent - start)
