"""What an encoding holds in memory, and so how much of it can be in progress at once."""

from dataclasses import dataclass
from typing import Self

from glaudio.encoding.chorus import Chorus
from glaudio.encoding.plan import Plan, tile_allowance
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


def require_room_for_graph(stored: int, nodes: int, edges: int, memory: int) -> None:
    """Refuse a budget that cannot hold the graph and build its operator. The figure named has room for a tile too."""
    loading = stored + BUILDING_BYTES * (2 * edges + nodes)
    if loading > memory:
        require_memory(loading + tile_allowance(nodes, edges) + 2 * CHUNK_BYTES, memory, "This graph")


@dataclass(frozen=True)
class Room:
    """The memory that is left for tiles, and what they take."""

    free: int
    tile_bytes: int

    @classmethod
    def of(cls, graph: Graph, chorus: Chorus, solver: Solver, plan: Plan, operator_bytes: int, memory: int) -> Self:
        """Refuses a ``memory`` without room for one tile. ``operator_bytes`` is 0 if the operator is let go."""
        binding, nodes = solver.binding_bytes(graph), plan.most_nodes
        held = graph_bytes(graph) + operator_bytes + sum(voice.footprint.kept for voice in chorus.voices)
        tile = nodes * solver.node_bytes(plan.grid.chunk[2]) + 2 * plan.grid.chunk_bytes
        passing = max(voice.footprint.passing for voice in chorus.voices)
        if plan.cuts_nodes:  # Each tile cuts out its own operator, and binds the solver to it.
            building = BUILDING_BYTES * (2 * len(graph.edges) + graph.nodes)
            tile += (building + binding.kept) * nodes // graph.nodes + max(passing, binding.passing)
        else:
            held += binding.kept
            tile += passing
        require_memory(held + max(tile, binding.passing), memory, "This encoding")
        return cls(memory - held, tile)

    @property
    def tiles(self) -> int:
        """How many can be in progress at once."""
        return self.free // self.tile_bytes
