"""An encoding that is ready to run: all that a worker needs to compute any tile."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import slices
from glaudio.encoding.budget import Room, building_bytes, graph_bytes, projecting_bytes, require_room_for_graph
from glaudio.encoding.choices import with_choices
from glaudio.encoding.chorus import Chorus
from glaudio.encoding.plan import Plan, Tile
from glaudio.encoding.terms import Terms
from glaudio.errors import require_memory
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import eigenvalue_bound, entry_count, laplacian, node_weights, strips
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Scaling
from glaudio.store.spec import SignalSpec, VoiceEntry
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import kernel_for
from glaudio.waves.methods import solver_for
from glaudio.waves.methods.spectral import Projection
from glaudio.waves.solvers.base import Propagator
from glaudio.waves.solvers.marching import March, Marching

WIDE_TILE_BYTES = 1 << 27
LANCZOS_BYTES = 400
"""For each node: the vectors that find the largest eigenvalue."""
INPUT_VALUES = 1 << 17
"""Values of the input that a thread scales at a time."""


class Job:
    """Making one only plans it. `bind` builds the operator. With a ``folder``, what does not fit goes to disk there."""

    def __init__(
        self, graph: Graph, settings: SignalSettings, scaling: Scaling | None, memory: int, folder: Path | None = None
    ) -> None:
        held, labels = graph_bytes(graph), graph.targets.nbytes + graph.splits.nbytes + graph.offsets.nbytes
        require_room_for_graph(held, labels, graph.nodes, len(graph.edges), memory, folder is not None)
        if settings.channels:
            require_memory(held + projecting_bytes(graph, settings.channels), memory, "--channels")
        settings = with_choices(graph, settings)
        self.chorus = chorus = Chorus(graph, settings, scaling)
        self.node_weights = node_weights(graph, settings.laplacian)
        kind, shift = settings.laplacian, settings.shift

        def operator() -> sp.csr_array:
            lanczos = held + building_bytes(graph.nodes, len(graph.edges)) + LANCZOS_BYTES * graph.nodes
            require_memory(lanczos, memory, f"Checking that --step-size {settings.step_size} is stable")
            return laplacian(graph, kind, shift)

        self.solver = solver = solver_for(operator, settings, eigenvalue_bound(graph, kind, shift))
        self.spec = SignalSpec(
            settings=settings.but(step_size=solver.wave.step_size),
            schema=graph.schema,
            channels=chorus.channels,
            scaling=chorus.scaling,
            bound=solver.wave.bound,
        )
        self.voices = [VoiceEntry(voice.name, len(voice.channels), voice.is_played) for voice in chorus.voices]
        self.plan, self.memory = self._cut(graph, memory), memory
        waves = sum(voice.versions * len(voice.channels) for voice in chorus.voices)
        self._kernel = kernel_for(graph.nodes, entry_count(graph), waves, solver.products)
        self.room = Room.of(graph, chorus, solver, self.plan, memory, folder)
        self._operator: sp.csr_array | None = None
        self.shared: Propagator | None = None
        """What serves every tile, unless each has graphs of its own."""

    def bind(self, graph: Graph) -> None:
        settings, solver, room = self.spec.settings, self.solver, self.room
        if self.is_one_march:  # The operator itself is then never whole.
            assert isinstance(solver, Marching)
            rows = solver.matrices(strips(graph, settings.laplacian, settings.shift, room.operator))
            matrix = room.operator.stacked(rows, (graph.nodes, graph.nodes), entry_count(graph))
            self.shared = March(solver, self._kernel(matrix, room.storage))
            return
        operator = laplacian(graph, settings.laplacian, settings.shift, room.operator)
        self._operator = operator if self.plan.cuts_nodes or not self.chorus.is_played else None
        self.shared = None if self.plan.cuts_nodes else solver.bind(operator, self._kernel, room.for_binding)

    @property
    def is_one_march(self) -> bool:
        """Whether it is only sparse products over all nodes, which can be cut by rows."""
        return isinstance(self.solver, Marching) and self.chorus.is_played and not self.plan.cuts_nodes

    def __sizeof__(self) -> int:
        """dask asks, to keep its workers within their memory."""
        return self.room.held

    def _cut(self, graph: Graph, memory: int) -> Plan:
        """Version 1 keeps its narrow tiles, and so the least memory that it has always needed."""
        spare = WIDE_TILE_BYTES if self.spec.version > 1 and graph.graphs == 1 else 0
        return Plan.of(graph, self.solver, len(self.chorus.channels), spare)

    def _array_for_terms(self, nodes: slice, channels: slice) -> np.ndarray:
        shape = self.solver.terms, nodes.stop - nodes.start, channels.stop - channels.start
        return self.room.storage.terms.empty(shape, np.float32)

    def listen(self, tiles: Sequence[Tile], crew: Crew) -> list[Terms]:
        """Compute some `neighbours` in one pass. Each gets the values that it would alone."""
        nodes, own = self.plan.surroundings(tiles[0]), self.plan.place(tiles[0])
        columns = [self.plan.grid.channels(tile.column) for tile in tiles]
        blocks, propagate = [self._array_for_terms(nodes, channels) for channels in columns], self._propagator(nodes)
        propagate(self._input(nodes, slice(columns[0].start, columns[-1].stop), crew), blocks, crew)
        self._play_other_versions(nodes, columns, blocks, propagate, crew)
        if self.node_weights is not None:
            for block in blocks:
                block /= self.node_weights[nodes].astype(np.float32)
        return [
            Terms(values[:, own], self.solver.mix, self._unplayed(nodes, own, channels))
            for values, channels in zip(blocks, columns, strict=True)
        ]

    def _play_other_versions(
        self, nodes: slice, columns: list[slice], blocks: list[np.ndarray], propagate: Propagator, crew: Crew
    ) -> None:
        """``blocks`` have version 0 of each voice. Give the nodes that listen to another version that one."""
        whole = slice(columns[0].start, columns[-1].stop)
        heard: list[np.ndarray] = []
        for voice, channels, version in self.chorus.other_versions(whole):
            own = [
                block[:, :, max(channels.start - column.start, 0) : channels.stop - column.start]
                for block, column in zip(blocks, columns, strict=True)
                if column.start < channels.stop and channels.start < column.stop
            ]
            if version == 1:
                heard = [self.room.storage.terms.empty(block.shape, np.float32) for block in own]
            propagate(self._input(nodes, channels, crew, version), heard, crew)
            for block, values in zip(own, heard, strict=True):
                np.copyto(block, values, where=voice.listeners(nodes, version)[:, None])

    def _unplayed(self, nodes: slice, own: slice, channels: slice) -> list[tuple[slice, np.ndarray]]:
        return [
            (place, voice.heard(self._operator_on(nodes), self.solver)[own, :, part])
            for voice, part, place in self.chorus.within(channels)
            if not voice.is_played
        ]

    def lost(self) -> float:
        """``|x - U U^T x| / |x|``: the share of the input that lies outside the spectral method's modes."""
        missed = total = 0.0
        for tile in self.plan.tiles:
            nodes, own = self.plan.surroundings(tile), self.plan.place(tile)
            projection, x = self._propagator(nodes), self._input(nodes, self.plan.grid.channels(tile.column), Crew(1))
            assert isinstance(projection, Projection)
            missed += float(np.square(projection.missed(x)[own]).sum())
            total += float(np.square(x[own]).sum())
        return float(np.sqrt(missed / total)) if total else 0.0

    def _input(self, nodes: slice, channels: slice, crew: Crew, version: int = 0) -> np.ndarray:
        x = self.room.storage.terms.empty((nodes.stop - nodes.start, channels.stop - channels.start), self.solver.dtype)

        def fill(part: slice) -> None:
            x[part] = self.input(slice(nodes.start + part.start, nodes.start + part.stop), channels, version)

        crew.each(fill, slices(len(x), max(1, INPUT_VALUES // x.shape[1])))
        return x

    def input(self, nodes: slice, channels: slice, version: int) -> np.ndarray:
        """What the wave starts from, in float64."""
        values = self.chorus.block(nodes, channels, version)
        return values if self.node_weights is None else values * self.node_weights[nodes]

    def _operator_on(self, nodes: slice) -> sp.csr_array:
        assert self._operator is not None
        return self._operator[nodes, nodes]

    def _propagator(self, nodes: slice) -> Propagator:
        return self.shared or self.solver.bind(self._operator_on(nodes), self._kernel, self.room.for_binding)
