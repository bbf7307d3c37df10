"""An encoding that is ready to run: all that a worker needs to compute any tile."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import slices
from glaudio.encoding.budget import Room, graph_bytes, require_room_for_graph
from glaudio.encoding.choices import with_choices
from glaudio.encoding.chorus import Chorus
from glaudio.encoding.plan import Plan, Tile
from glaudio.encoding.terms import Terms
from glaudio.graph.features import nbytes
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import eigenvalue_bound, laplacian
from glaudio.settings import SignalSettings
from glaudio.store.spec import Scaling, SignalSpec, VoiceEntry
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import kernel_for
from glaudio.waves.methods import solver_for
from glaudio.waves.methods.spectral import Projection
from glaudio.waves.solvers.base import Propagator

INPUT_VALUES = 1 << 16
"""Values of the input that a thread scales at a time."""


class Job:
    def __init__(self, graph: Graph, settings: SignalSettings, scaling: Scaling | None, memory: int) -> None:
        require_room_for_graph(graph_bytes(graph), graph.nodes, len(graph.edges), memory)
        settings = with_choices(graph, settings)
        self.chorus = chorus = Chorus(graph, settings, scaling)
        operator = laplacian(graph, settings.laplacian, settings.shift)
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
        self._kernel = kernel_for(operator, len(chorus.channels), solver.products)

        keeps_operator = plan.cuts_nodes or not all(voice.is_played for voice in chorus.voices)
        self.room = Room.of(graph, chorus, solver, plan, nbytes(operator) if keeps_operator else 0, memory)
        self._operator = operator if keeps_operator else None
        self._shared = None if plan.cuts_nodes else solver.bind(operator, self._kernel, self.room.for_binding)

    def _cut(self, graph: Graph, memory: int) -> Plan:
        return Plan.of(graph, self.solver, len(self.chorus.channels))

    def _array_for_terms(self, nodes: slice, channels: slice) -> np.ndarray:
        return np.empty((self.solver.terms, nodes.stop - nodes.start, channels.stop - channels.start), np.float32)

    def listen(self, tiles: Sequence[Tile], crew: Crew) -> list[Terms]:
        """Compute some `neighbours` in one pass. Each gets the values that it would alone."""
        nodes, own = self.plan.surroundings(tiles[0]), self.plan.place(tiles[0])
        columns = [self.plan.grid.channels(tile.column) for tile in tiles]
        x = self._input(nodes, slice(columns[0].start, columns[-1].stop), crew)
        blocks = [self._array_for_terms(nodes, channels) for channels in columns]
        self._propagator(nodes)(x, blocks, crew)
        return [
            Terms(values[:, own], self.solver.mix, self._unplayed(nodes, own, channels))
            for values, channels in zip(blocks, columns, strict=True)
        ]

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
            projection, x = self._propagator(nodes), self.chorus.block(nodes, self.plan.grid.channels(tile.column))
            assert isinstance(projection, Projection)
            missed += float(np.square(projection.missed(x)[own]).sum())
            total += float(np.square(x[own]).sum())
        return float(np.sqrt(missed / total)) if total else 0.0

    def _input(self, nodes: slice, channels: slice, crew: Crew) -> np.ndarray:
        x = np.empty((nodes.stop - nodes.start, channels.stop - channels.start), self.solver.dtype)

        def fill(part: slice) -> None:
            x[part] = self.chorus.block(slice(nodes.start + part.start, nodes.start + part.stop), channels)

        crew.each(fill, slices(len(x), max(1, INPUT_VALUES // x.shape[1])))
        return x

    def _operator_on(self, nodes: slice) -> sp.csr_array:
        assert self._operator is not None
        return self._operator[nodes, nodes]

    def _propagator(self, nodes: slice) -> Propagator:
        return self._shared or self.solver.bind(self._operator_on(nodes), self._kernel, self.room.for_binding)
