"""How a signal is cut into chunks: a range of nodes, by all rows, by a block of channels."""

from dataclasses import dataclass

import numpy as np
import xxhash

from glaudio.arithmetic import ceil_div

STORED = np.dtype("<f4")
DATASETS = {"samples": "signal", "compact": "coefficients"}
MOST_NODES = 64
CHUNK_BYTES = 1 << 21


@dataclass(frozen=True)
class Grid:
    shape: tuple[int, int, int]
    """``(nodes, rows, channels)``, where a row is a sample or a coefficient."""
    chunk: tuple[int, int, int]

    @classmethod
    def of(cls, shape: tuple[int, int, int], width: int) -> "Grid":
        """Chunks ``width`` channels wide, large enough to write quickly and small enough to stay in cache."""
        nodes, rows, _ = shape
        height = MOST_NODES
        while height > 1 and height * rows * width * STORED.itemsize > CHUNK_BYTES:
            height //= 2
        return cls(shape, (min(height, nodes), rows, width))

    @property
    def blocks(self) -> tuple[int, int]:
        """The number of node blocks and of channel blocks."""
        return ceil_div(self.shape[0], self.chunk[0]), ceil_div(self.shape[2], self.chunk[2])

    @property
    def chunk_bytes(self) -> int:
        return self.chunk[0] * self.chunk[1] * self.chunk[2] * STORED.itemsize

    @property
    def nbytes(self) -> int:
        return self.blocks[0] * self.blocks[1] * self.chunk_bytes

    def nodes(self, block: int) -> slice:
        return slice(block * self.chunk[0], min((block + 1) * self.chunk[0], self.shape[0]))

    def channels(self, block: int) -> slice:
        return slice(block * self.chunk[2], min((block + 1) * self.chunk[2], self.shape[2]))


def checksum(chunk: np.ndarray) -> int:
    return xxhash.xxh3_64_intdigest(chunk.data)
