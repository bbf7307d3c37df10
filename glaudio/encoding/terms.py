"""A computed tile, and how it becomes the file's rows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glaudio.store.grid import STORED, Grid


@dataclass(frozen=True)
class Terms:
    values: np.ndarray
    """``(terms, nodes, channels)``"""
    mix: np.ndarray | None
    """``(rows, terms)``, or ``None`` if the terms are the rows."""
    finished: list[tuple[slice, np.ndarray]]
    """The channels of voices that are not played, and their ``(nodes, rows, channels)``."""

    def __sizeof__(self) -> int:
        return self.values.nbytes

    def expand(self, nodes: slice, out: np.ndarray) -> None:
        """Put the rows of some of the tile's nodes in ``out``, of shape ``(nodes, rows, channels)``."""
        by_node = self.values[:, nodes].transpose(1, 0, 2)
        if self.mix is None:
            out[...] = by_node
        else:
            np.matmul(self.mix, by_node, out=out)
        for channels, rows in self.finished:
            out[:, :, channels] = rows[nodes]

    def chunks(self, grid: Grid, blocks: slice) -> Iterator[np.ndarray]:
        """Some of the tile's zero-padded chunks, counted from its first, one after the other in the same buffer."""
        chunk, (_, nodes, channels) = np.zeros(grid.chunk, STORED), self.values.shape
        height = len(chunk)
        for start in range(blocks.start * height, blocks.stop * height, height):
            chunk[nodes - start :] = 0
            self.expand(slice(start, start + height), chunk[: nodes - start, :, :channels])
            yield chunk
