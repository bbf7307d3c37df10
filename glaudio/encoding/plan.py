"""The cut of a signal into tiles, which can be computed independently.

A tile is one block of channels. In a large collection of graphs it is also limited to a range of
nodes. The cut depends on the input and the settings alone, never on workers or memory, which is
why those cannot change a file's bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from glaudio.arithmetic import ceil_div, even_size, slices
from glaudio.graph.graph import Graph
from glaudio.store.grid import Grid
from glaudio.waves.solvers.base import Solver

WIDEST = 64
TILE_BYTES = 1 << 25
BYTES_PER_ELEMENT = 72
"""What a tile may hold for each node and edge, so that a large graph still moves several channels a product."""
GRAPHS_PER_TILE = 8
"""A tile recomputes the graphs that straddle its two ends, so it spans at least this many of the largest."""


@dataclass(frozen=True)
class Tile:
    blocks: range
    """The node blocks."""
    column: int
    """The channel block."""


@dataclass(frozen=True)
class Plan:
    grid: Grid
    tiles: list[Tile]
    offsets: np.ndarray
    """Where each graph's nodes start."""

    @classmethod
    def of(cls, graph: Graph, solver: Solver, channels: int, spare: int = 0) -> Self:
        """A tile may grow to ``spare`` bytes. For a file, that must not depend on the memory."""
        least = min(graph.nodes, GRAPHS_PER_TILE * int(np.diff(graph.offsets).max()))
        allowance = max(spare, tile_allowance(least, len(graph.edges) * least // graph.nodes))
        width = min(WIDEST, channels)
        while width > 1 and least * solver.node_bytes(width) > allowance:
            width = ceil_div(width, 2)
        width = even_size(channels, width)  # Even blocks leave the least padding.
        grid = Grid.of((graph.nodes, solver.rows, channels), width)
        blocks, columns = grid.blocks
        blocks_per_tile = ceil_div(max(least, allowance // solver.node_bytes(width)), grid.chunk[0])
        spans = [range(span.start, span.stop) for span in slices(blocks, blocks_per_tile)]
        return cls(grid, [Tile(span, column) for span in spans for column in range(columns)], graph.offsets)

    @property
    def cuts_nodes(self) -> bool:
        return len(self.tiles) > self.grid.blocks[1]

    @property
    def most_nodes(self) -> int:
        """The most nodes that a tile propagates on."""
        return max(nodes.stop - nodes.start for nodes in map(self.surroundings, self.tiles[:: self.grid.blocks[1]]))

    def nodes(self, tile: Tile) -> slice:
        return slice(self.grid.nodes(tile.blocks[0]).start, self.grid.nodes(tile.blocks[-1]).stop)

    def surroundings(self, tile: Tile) -> slice:
        """The nodes of the whole graphs that the tile touches."""
        nodes = self.nodes(tile)
        first = np.searchsorted(self.offsets, nodes.start, side="right") - 1
        return slice(int(self.offsets[first]), int(self.offsets[np.searchsorted(self.offsets, nodes.stop)]))

    def place(self, tile: Tile) -> slice:
        """Where the tile's own nodes lie among its surroundings."""
        nodes, start = self.nodes(tile), self.surroundings(tile).start
        return slice(nodes.start - start, nodes.stop - start)


def tile_allowance(nodes: int, edges: int) -> int:
    return max(TILE_BYTES, BYTES_PER_ELEMENT * (nodes + edges))


def neighbours(tiles: Sequence[Tile], most: int) -> list[list[Tile]]:
    """The tiles in even groups of up to ``most``, each with the same nodes and consecutive channels."""
    runs: list[list[Tile]] = []
    for tile in tiles:
        if runs and runs[-1][-1] == Tile(tile.blocks, tile.column - 1):
            runs[-1].append(tile)
        else:
            runs.append([tile])
    return [run[part] for run in runs for part in slices(len(run), even_size(len(run), most))]
