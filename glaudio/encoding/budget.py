"""What an encoding holds in memory, and so what has to go to disk and how much can be in progress at once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from glaudio.encoding.chorus import Chorus
from glaudio.encoding.plan import WIDEST, Plan, tile_allowance
from glaudio.encoding.statistics import MOST_ROWS, SPARE_VECTORS
from glaudio.errors import require_memory
from glaudio.graph.features import nbytes
from glaudio.graph.file import IDENTIFIER_BYTES
from glaudio.graph.graph import Graph
from glaudio.graph.laplacian import entry_count
from glaudio.spill import MEMORY, Disk, Space, resident_bytes
from glaudio.store.grid import CHUNK_BYTES
from glaudio.waves.kernel import IN_MEMORY, Storage, padded
from glaudio.waves.solvers.base import Solver
from glaudio.waves.solvers.marching import Marching

BUILDING_BYTES = 40
"""Peak memory for building the operator, per non-zero entry. On disk it takes no more."""
NODE_BYTES = 96
"""What each node takes while all else is on disk: its degree, scale, places in the operator and a channel's state."""
BUFFER_BYTES = 2 * CHUNK_BYTES
USABLE = 0.8
"""With arrays on disk, the rest of the budget is for their mapped pages and for the blocks that are worked on."""


def graph_bytes(graph: Graph) -> int:
    """Of the parts that are not left in its file."""
    names = sum(IDENTIFIER_BYTES * len(own) for own in (graph.node_ids, graph.graph_ids) if isinstance(own, np.ndarray))
    return _label_bytes(graph) + names + resident_bytes(graph.edges, graph.weights, graph.extras, graph.features)


def _label_bytes(graph: Graph) -> int:
    return graph.offsets.nbytes + graph.targets.nbytes + graph.splits.nbytes


def projecting_bytes(graph: Graph, channels: int | None) -> int:
    """For ``--channels``: copies of some of the features, the singular vectors on both sides, and the result."""
    if not channels:
        return 0
    rows = min(graph.nodes, MOST_ROWS)
    vectors = 4 * (rows + graph.schema.width) * (channels + SPARE_VECTORS) * 8
    return 3 * nbytes(graph.features) * rows // graph.nodes + vectors + 8 * graph.nodes * channels


def building_bytes(nodes: int, edges: int) -> int:
    return BUILDING_BYTES * (2 * edges + nodes)


def least_bytes(held: int, labels: int, nodes: int) -> float:
    """The budget with which all that can be is on disk. Played labels are a second copy of the ``labels``."""
    return (held + labels + NODE_BYTES * nodes + BUFFER_BYTES) / USABLE


def require_room_for_graph(held: int, labels: int, nodes: int, edges: int, memory: int, can_spill: bool) -> None:
    """Refuse a budget that cannot build the operator. The figure named has room for a tile too."""
    if held + building_bytes(nodes, edges) > memory:
        in_memory = held + building_bytes(nodes, edges) + tile_allowance(nodes, edges) + BUFFER_BYTES
        require_memory(least_bytes(held, labels, nodes) if can_spill else in_memory, memory, "This graph")


@dataclass(frozen=True)
class Room:
    """The memory that is left for tiles, and what they take."""

    free: int
    for_binding: int
    """What is free while the whole graph is still held."""
    costs: list[int]
    """The bytes for computing one tile, two neighbouring ones together, and so on up to `WIDEST` channels."""
    held: int
    """What every tile needs beside it, were it all in memory."""
    operator: Space = MEMORY
    storage: Storage = IN_MEMORY
    spilled: int = 0
    """The most bytes that are on disk at once."""

    @classmethod
    def of(cls, graph: Graph, chorus: Chorus, solver: Solver, plan: Plan, memory: int, folder: Path | None) -> Self:
        """Refuses a ``memory`` that is too small even with a ``folder`` to spill to."""
        binding, nodes, grid = solver.binding_bytes(graph), plan.most_nodes, plan.grid
        building, is_played = building_bytes(graph.nodes, len(graph.edges)), chorus.is_played
        operator = 12 * entry_count(graph) + 4 * graph.nodes if plan.cuts_nodes or not is_played else 0
        voices = sum(voice.footprint.kept for voice in chorus.voices)
        overhead = max(voice.footprint.passing for voice in chorus.voices)
        if plan.cuts_nodes:  # Each tile cuts out its own operator, and binds the solver to it.
            overhead = (building + binding.kept) * nodes // graph.nodes + max(overhead, binding.passing)
        else:
            operator += binding.kept
        widths = [grid.channels(column).stop for column in range(grid.blocks[1])]
        # A voice with several versions is spread again for each, into terms of its own.
        copies = 2 if any(voice.versions > 1 for voice in chorus.voices) else 1
        tiles = [copies * nodes * solver.node_bytes(width) for width in widths if width <= WIDEST]
        costs = [tile + 2 * grid.chunk_bytes + overhead for tile in tiles]
        features, whole = resident_bytes(graph.features), nbytes(graph.features) + voices + operator
        held, topology = features + voices + operator, graph_bytes(graph) - features  # That is let go, once bound.
        needed = max(held + max(costs[0], topology + binding.passing), graph_bytes(graph) + building)
        if needed <= memory:
            return cls(memory - held, memory - held - topology, costs, whole)

        is_one_march = isinstance(solver, Marching) and is_played and not plan.cuts_nodes
        held = graph_bytes(graph) + voices
        least = max(least_bytes(graph_bytes(graph), _label_bytes(graph), graph.nodes), (held + 16 * nodes) / USABLE)
        if plan.cuts_nodes:
            least = max(least, (held + costs[0]) / USABLE)
        can_spill = folder is not None and (is_one_march or plan.cuts_nodes)
        require_memory(min(needed, least) if can_spill else needed, memory, "This encoding")
        assert folder is not None
        disk, free = Disk(folder, memory), int(USABLE * memory) - held - BUFFER_BYTES
        if plan.cuts_nodes:
            return cls(max(free, costs[0]), free, costs, whole, disk, spilled=building)
        item_bytes, for_states = np.dtype(solver.dtype).itemsize, (free - 16 * nodes) // nodes
        fitting = 1 << max(0, (for_states // item_bytes).bit_length() - 1)
        storage = Storage(disk, None if 2 * padded(widths[0] * item_bytes) <= for_states else fitting)
        return cls(costs[0], free, costs[:1], whole, disk, storage, binding.kept + max(tiles[0], 16 * len(graph.edges)))

    @property
    def together(self) -> int:
        """The most neighbouring tiles that one pass over the operator can serve."""
        return sum(cost <= self.free for cost in self.costs)

    def passes(self, together: int) -> int:
        """How many passes of this many tiles can be in progress at once."""
        return self.free // self.costs[together - 1]
