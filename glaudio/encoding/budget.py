"""What an encoding holds in memory, and so how much of it can be in progress at once."""

from dataclasses import dataclass
from typing import Self

from glaudio.encoding.chorus import Chorus
from glaudio.encoding.plan import WIDEST, Plan, tile_allowance
from glaudio.encoding.statistics import MOST_ROWS, SPARE_VECTORS
from glaudio.errors import require_memory
from glaudio.graph.features import nbytes
from glaudio.graph.file import stored_size
from glaudio.graph.graph import Graph
from glaudio.store.grid import CHUNK_BYTES
from glaudio.waves.solvers.base import Solver

BUILDING_BYTES = 40
"""Peak memory for building the operator, per non-zero entry."""


def graph_bytes(graph: Graph) -> int:
    return stored_size(graph, graph.topology) + nbytes(graph.features)


def projecting_bytes(graph: Graph, channels: int | None) -> int:
    """For ``--channels``: copies of the features, the singular vectors on both sides, and the result."""
    if not channels:
        return 0
    vectors = 4 * (min(graph.nodes, MOST_ROWS) + graph.schema.width) * (channels + SPARE_VECTORS) * 8
    return 3 * nbytes(graph.features) + vectors + 8 * graph.nodes * channels


def building_bytes(nodes: int, edges: int) -> int:
    return BUILDING_BYTES * (2 * edges + nodes)


def require_room_for_graph(stored: int, nodes: int, edges: int, memory: int) -> None:
    """Refuse a budget that cannot hold the graph and build its operator. The figure named has room for a tile too."""
    loading = stored + building_bytes(nodes, edges)
    if loading > memory:
        require_memory(loading + tile_allowance(nodes, edges) + 2 * CHUNK_BYTES, memory, "This graph")


@dataclass(frozen=True)
class Room:
    """The memory that is left for tiles, and what they take."""

    free: int
    for_binding: int
    """What is free while the whole graph is still held."""
    costs: list[int]
    """The bytes for computing one tile, two neighbouring ones together, and so on up to `WIDEST` channels."""

    @classmethod
    def of(cls, graph: Graph, chorus: Chorus, solver: Solver, plan: Plan, operator_bytes: int, memory: int) -> Self:
        """Refuses a ``memory`` without room for one tile. ``operator_bytes`` is 0 if the operator is let go."""
        binding, nodes, grid = solver.binding_bytes(graph), plan.most_nodes, plan.grid
        held = nbytes(graph.features) + operator_bytes + sum(voice.footprint.kept for voice in chorus.voices)
        passing = max(voice.footprint.passing for voice in chorus.voices)
        if plan.cuts_nodes:  # Each tile cuts out its own operator, and binds the solver to it.
            own_operator = (building_bytes(graph.nodes, len(graph.edges)) + binding.kept) * nodes // graph.nodes
            overhead = own_operator + max(passing, binding.passing)
        else:
            held += binding.kept
            overhead = passing
        widths = [grid.channels(column).stop for column in range(grid.blocks[1])]
        # A voice with several versions is spread again for each, into terms of its own.
        copies = 2 if any(voice.versions > 1 for voice in chorus.voices) else 1
        costs = [
            copies * nodes * solver.node_bytes(width) + 2 * grid.chunk_bytes + overhead
            for width in widths
            if width <= WIDEST
        ]
        topology = stored_size(graph, graph.topology)  # It is let go once the solver is bound.
        require_memory(held + max(costs[0], topology + binding.passing), memory, "This encoding")
        return cls(memory - held, memory - held - topology, costs)

    @property
    def together(self) -> int:
        """The most neighbouring tiles that one pass over the operator can serve."""
        return sum(cost <= self.free for cost in self.costs)

    def passes(self, together: int) -> int:
        """How many passes of this many tiles can be in progress at once."""
        return self.free // self.costs[together - 1]
