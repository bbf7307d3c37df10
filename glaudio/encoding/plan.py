"""An encoding, cut into independent tiles.

A tile is one block of channels. In a large collection of graphs it is also limited to a range of
nodes. The cut depends on the input and the settings alone, never on workers or memory, which is
why those cannot change a file's bytes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from glaudio.encoding.inputs import STRUCTURE, Inputs, with_choices
from glaudio.encoding.route import Route
from glaudio.errors import require_memory
from glaudio.graph.components import component_sizes
from glaudio.graph.features import nbytes
from glaudio.graph.file import stored_size
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import eigenvalue_bound, laplacian
from glaudio.settings import SignalSettings
from glaudio.store.grid import CHUNK_BYTES, STORED, Grid
from glaudio.store.spec import Scaling, SignalSpec
from glaudio.waves import modes
from glaudio.waves.solvers import Solver, Spectral

WIDEST = 64
TILE_BYTES = 1 << 25
BYTES_PER_ENTRY = 40
"""Peak memory for building the operator, per non-zero entry."""


@dataclass(frozen=True)
class Tile:
    blocks: range
    """The node blocks."""
    column: int
    """The channel block."""


@dataclass(frozen=True)
class Heard:
    """What a worker returns for a tile."""

    terms: np.ndarray
    """``(terms, nodes, channels)``"""
    echo: np.ndarray | None
    """``(nodes, rows)``, for the tile with the last channel."""


@dataclass(frozen=True)
class Plan:
    """All that a worker needs. It is sent to each once."""

    spec: SignalSpec
    grid: Grid
    route: Route
    inputs: Inputs
    tiles: list[Tile]
    offsets: np.ndarray
    operator: sp.csr_array | None
    """Kept if tiles build solvers of their own, or need the echo."""
    solver: Solver | None
    """Shared by the tiles if each spans all nodes."""
    memory: int
    held_bytes: int
    tile_bytes: int

    @classmethod
    def of(cls, graph: Graph, settings: SignalSettings, scaling: Scaling | None, memory: int) -> "Plan":
        graph_bytes = stored_size(graph, graph.topology) + nbytes(graph.features)
        require_room_for_graph(graph_bytes, graph.nodes, len(graph.edges), memory)
        settings = with_choices(graph, settings)
        inputs = Inputs.of(graph, settings, scaling)
        operator = laplacian(graph, settings.laplacian, settings.shift)
        route = Route.of(operator, settings, eigenvalue_bound(graph, settings.laplacian, settings.shift))
        channels = (*graph.schema.channels, *STRUCTURE[settings.structure])
        spec = SignalSpec(route.settings, graph.schema, channels, inputs.scaling, route.wave.bound)

        grid, tiles, span = _cut(graph, route, len(channels))
        is_whole = len(tiles) == grid.blocks[1]
        has_echo = settings.structure == "echo"
        kept, working = _eigen_bytes(graph, settings, span)
        held = graph_bytes + inputs.structure.nbytes + (1 + has_echo) * nbytes(operator) + kept * is_whole
        tile = (
            span * grid.chunk[2] * route.bytes_per_value + 2 * grid.chunk_bytes + working * (has_echo or not is_whole)
        )
        tile += 0 if is_whole else kept + BYTES_PER_ENTRY * operator.nnz * span // graph.nodes
        require_memory(held + max(tile, working), memory, "This encoding")
        solver = route.solver(operator, memory - held) if is_whole else None
        shared = operator if has_echo or not is_whole else None
        return cls(spec, grid, route, inputs, tiles, graph.offsets, shared, solver, memory, held, tile)

    def _surroundings(self, tile: Tile) -> tuple[slice, slice]:
        """The nodes of the whole graphs that the tile touches, and where its own lie among them."""
        start, stop = self.grid.nodes(tile.blocks[0]).start, self.grid.nodes(tile.blocks[-1]).stop
        first = int(self.offsets[np.searchsorted(self.offsets, start, side="right") - 1])
        last = int(self.offsets[np.searchsorted(self.offsets, stop)])
        return slice(first, last), slice(start - first, stop - first)

    def _operator(self, nodes: slice) -> sp.csr_array:
        assert self.operator is not None
        return self.operator[nodes, nodes]

    def _solver(self, nodes: slice) -> Solver:
        return self.solver or self.route.solver(self._operator(nodes), self.memory - self.held_bytes)

    def listen(self, tile: Tile) -> Heard:
        nodes, own = self._surroundings(tile)
        x = self.inputs.block(nodes, self.grid.channels(tile.column)).astype(self.route.dtype, copy=False)
        terms = self._solver(nodes)(x)
        has_echo = self.spec.settings.structure == "echo" and tile.column == self.grid.blocks[1] - 1
        return Heard(terms[:, own], self.route.echo(self._operator(nodes))[own] if has_echo else None)

    def expand(self, heard: Heard, nodes: slice, out: np.ndarray) -> None:
        """Put the stored rows of some of a tile's nodes in ``out``, of shape ``(nodes, rows, channels)``."""
        terms = heard.terms[:, nodes].transpose(1, 0, 2)
        if self.route.mix is None:
            out[...] = terms
        else:
            np.matmul(self.route.mix, terms, out=out)
        if heard.echo is not None:
            out[:, :, -1] = heard.echo[nodes]

    def chunks(self, heard: Heard) -> Iterator[np.ndarray]:
        """The tile's zero-padded chunks, one after the other in the same buffer."""
        chunk, (_, nodes, channels) = np.zeros(self.grid.chunk, STORED), heard.terms.shape
        for start in range(0, nodes, len(chunk)):
            chunk[nodes - start :] = 0
            self.expand(heard, slice(start, start + len(chunk)), chunk[: nodes - start, :, :channels])
            yield chunk

    def lost(self) -> float:
        """``|x - U U^T x| / |x|``: the share of the input that lies outside the modes."""
        missed = total = 0.0
        for tile in self.tiles:
            nodes, own = self._surroundings(tile)
            solver, x = self._solver(nodes), self.inputs.block(nodes, self.grid.channels(tile.column))
            assert isinstance(solver, Spectral)
            missed += float(np.square(solver.missed(x)[own]).sum())
            total += float(np.square(x[own]).sum())
        return float(np.sqrt(missed / total)) if total else 0.0


def require_room_for_graph(graph_bytes: int, nodes: int, edges: int, memory: int) -> None:
    """Refuse a budget that cannot hold the graph and build its operator. The figure named has room for a tile too."""
    loading = graph_bytes + BYTES_PER_ENTRY * (2 * edges + nodes)
    if loading > memory:
        require_memory(loading + _allowance(nodes, edges) + 2 * CHUNK_BYTES, memory, "This graph")


def _allowance(nodes: int, edges: int) -> int:
    """What a tile may hold. It grows with the graph, so that a large one still moves several channels a product."""
    return max(TILE_BYTES, 72 * (nodes + edges))


def _cut(graph: Graph, route: Route, channels: int) -> tuple[Grid, list[Tile], int]:
    """The chunk grid, the tiles, and the most nodes that a tile propagates on."""
    largest = int(np.diff(graph.offsets).max())
    least = min(graph.nodes, 8 * largest)  # A tile recomputes the graphs that straddle its two ends.
    allowance = _allowance(least, len(graph.edges) * least // graph.nodes)
    width = min(WIDEST, channels)
    while width > 1 and least * width * route.bytes_per_value > allowance:
        width = -(-width // 2)
    width = -(-channels // -(-channels // width))  # Even blocks leave the least padding.
    grid = Grid.of((graph.nodes, route.rows, channels), width)
    blocks, columns = grid.blocks
    step = -(-max(least, allowance // (width * route.bytes_per_value)) // grid.chunk[0])
    tiles = [Tile(range(i, min(i + step, blocks)), j) for i in range(0, blocks, step) for j in range(columns)]
    return grid, tiles, min(graph.nodes, step * grid.chunk[0] + 2 * largest)


def _eigen_bytes(graph: Graph, settings: SignalSettings, span: int) -> tuple[int, int]:
    """The memory that the eigenvectors of ``span`` nodes keep, and the most that finding any takes."""
    if settings.method != "spectral" and settings.structure != "echo":
        return 0, 0
    sizes, counts = np.unique(component_sizes(graph), return_counts=True)
    working = modes.working_bytes(int(sizes[-1]), None) if settings.structure == "echo" else 0
    if settings.method != "spectral":
        return 0, working
    wanted = [settings.modes or (size if modes.is_dense(size, None) else modes.DEFAULT_MODES) for size in sizes]
    kept = 8 * int(np.sum(counts * sizes * np.minimum(wanted, sizes))) * span // graph.nodes
    return kept, max(working, *(modes.working_bytes(size, settings.modes) for size in sizes.tolist()))
