"""Where computed tiles go: into the unfinished signal file."""

from dataclasses import dataclass
from typing import Any

from glaudio.arithmetic import slices
from glaudio.encoding.plan import Tile
from glaudio.encoding.terms import Terms
from glaudio.store.grid import Grid
from glaudio.store.writer import Writer
from glaudio.waves.crew import Crew

WRITE_BYTES = 1 << 24
"""What a thread expands and writes at a time."""


@dataclass(frozen=True)
class Delivery:
    writer: Writer
    grid: Grid
    bar: Any
    """It counts chunks."""

    def __call__(self, tile: Tile, terms: Terms, crew: Crew) -> None:
        def write(blocks: slice) -> None:
            self.writer.write(tile.blocks[blocks], tile.column, terms.chunks(self.grid, blocks))
            self.bar.update(blocks.stop - blocks.start)

        crew.each(write, slices(len(tile.blocks), max(1, WRITE_BYTES // self.grid.chunk_bytes)))

    def record(self, tile: Tile, checksums: list[int]) -> None:
        """For a tile whose chunks another process has written."""
        self.writer.record(tile.blocks, tile.column, checksums)
        self.bar.update(len(tile.blocks))
