"""An encoding that is ready to run: all that a worker needs to compute any tile."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import slices
from glaudio.encoding.budget import Room, graph_bytes, projecting_bytes, require_room_for_graph
from glaudio.encoding.choices import with_choices
from glaudio.encoding.chorus import Chorus
from glaudio.encoding.plan import Plan, Tile
from glaudio.encoding.terms import Terms
from glaudio.errors import require_memory
from glaudio.graph.features import nbytes
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import eigenvalue_bound, laplacian, node_weights
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Scaling
from glaudio.store.spec import SignalSpec, VoiceEntry
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import kernel_for
from glaudio.waves.methods import solver_for
from glaudio.waves.methods.spectral import Projection
from glaudio.waves.solvers.base import Propagator

WIDE_TILE_BYTES = 1 << 27
INPUT_VALUES = 1 << 17
"""Values of the input that a thread scales at a time."""


class Job:
    def __init__(self, graph: Graph, settings: SignalSettings, scaling: Scaling | None, memory: int) -> None:
        require_room_for_graph(graph_bytes(graph), graph.nodes, len(graph.edges), memory)
        require_memory(graph_bytes(graph) + projecting_bytes(graph, settings.channels), memory, "--channels")
        settings = with_choices(graph, settings)
        self.chorus = chorus = Chorus(graph, settings, scaling)
        operator = laplacian(graph, settings.laplacian, settings.shift)
        self._node_weights = node_weights(graph, settings.laplacian)
        self.solver = solver = solver_for(
            operator, settings, eigenvalue_bound(graph, settings.laplacian, settings.shift)
        )
        self.spec = SignalSpec(
            settings=settings.but(step_size=solver.wave.step_size),
            schema=graph.schema,
            channels=chorus.channels,
            scaling=chorus.scaling,
            bound=solver.wave.bound,
        )
        self.voices = [VoiceEntry(voice.name, len(voice.channels), voice.is_played) for voice in chorus.voices]
        self.plan = plan = self._cut(graph, memory)
        waves = sum(voice.versions * len(voice.channels) for voice in chorus.voices)
        self._kernel = kernel_for(operator, waves, solver.products)

        keeps_operator = plan.cuts_nodes or not all(voice.is_played for voice in chorus.voices)
        self.room = Room.of(graph, chorus, solver, plan, nbytes(operator) if keeps_operator else 0, memory)
        self._operator = operator if keeps_operator else None
        self._shared = None if plan.cuts_nodes else solver.bind(operator, self._kernel, self.room.for_binding)

    def _cut(self, graph: Graph, memory: int) -> Plan:
        """Version 1 keeps its narrow tiles, and so the least memory that it has always needed."""
        spare = WIDE_TILE_BYTES if self.spec.version > 1 and graph.graphs == 1 else 0
        return Plan.of(graph, self.solver, len(self.chorus.channels), spare)

    def _array_for_terms(self, nodes: slice, channels: slice) -> np.ndarray:
        return np.empty((self.solver.terms, nodes.stop - nodes.start, channels.stop - channels.start), np.float32)

    def listen(self, tiles: Sequence[Tile], crew: Crew) -> list[Terms]:
        """Compute some `neighbours` in one pass. Each gets the values that it would alone."""
        nodes, own = self.plan.surroundings(tiles[0]), self.plan.place(tiles[0])
        columns = [self.plan.grid.channels(tile.column) for tile in tiles]
        blocks, propagate = [self._array_for_terms(nodes, channels) for channels in columns], self._propagator(nodes)
        propagate(self._input(nodes, slice(columns[0].start, columns[-1].stop), crew), blocks, crew)
        self._play_other_versions(nodes, columns, blocks, propagate, crew)
        if self._node_weights is not None:
            for block in blocks:
                block /= self._node_weights[nodes].astype(np.float32)
        return [
            Terms(values[:, own], self.solver.mix, self._unplayed(nodes, own, channels))
            for values, channels in zip(blocks, columns, strict=True)
        ]

    def _play_other_versions(
        self, nodes: slice, columns: list[slice], blocks: list[np.ndarray], propagate: Propagator, crew: Crew
    ) -> None:
        """``blocks`` have version 0 of each voice. Give the nodes that listen to another version that one."""
        whole = slice(columns[0].start, columns[-1].stop)
        for voice, _, place in self.chorus.within(whole):
            channels = slice(whole.start + place.start, whole.start + place.stop)
            own = [
                block[:, :, max(channels.start - column.start, 0) : channels.stop - column.start]
                for block, column in zip(blocks, columns, strict=True)
                if column.start < channels.stop and channels.start < column.stop
            ]
            for version in range(1, voice.versions):
                heard, listeners = [np.empty(block.shape, np.float32) for block in own], voice.listeners(nodes, version)
                propagate(self._input(nodes, channels, crew, version), heard, crew)
                for block, values in zip(own, heard, strict=True):
                    block[:, listeners] = values[:, listeners]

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
        x = np.empty((nodes.stop - nodes.start, channels.stop - channels.start), self.solver.dtype)

        def fill(part: slice) -> None:
            some = slice(nodes.start + part.start, nodes.start + part.stop)
            values = self.chorus.block(some, channels, version)
            x[part] = values if self._node_weights is None else values * self._node_weights[some]

        crew.each(fill, slices(len(x), max(1, INPUT_VALUES // x.shape[1])))
        return x

    def _operator_on(self, nodes: slice) -> sp.csr_array:
        assert self._operator is not None
        return self._operator[nodes, nodes]

    def _propagator(self, nodes: slice) -> Propagator:
        return self._shared or self.solver.bind(self._operator_on(nodes), self._kernel, self.room.for_binding)
