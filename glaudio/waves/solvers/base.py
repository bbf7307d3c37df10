"""What every solver is.

A solver turns an input ``x`` of shape ``(nodes, channels)`` into a few float32 *terms* of shape
``(terms, nodes, channels)``. Node ``v`` hears ``mix @ terms[:, v]``, where ``mix`` is known in
advance. The terms are usually much smaller than the signal, so they are what is held in memory and
sent between machines, and the signal exists one chunk at a time.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import scipy.sparse as sp

from glaudio.graph.graph import Graph
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel, padded
from glaudio.waves.wave import Wave

INDEX_BYTES = 4

Operator = Callable[[], sp.csr_array]
"""Builds it. Few solvers need to see it in order to plan."""


class Propagator(Protocol):
    """A solver that has been bound to an operator."""

    def __call__(self, x: np.ndarray, terms: Sequence[np.ndarray], crew: Crew) -> None:
        """Fill ``terms``, which has an array for each of some consecutive blocks of ``x``'s channels."""


class Footprint(NamedTuple):
    kept: int
    """Bytes that stay in use."""
    passing: int
    """The most bytes that it takes to get there."""


class Solver(ABC):
    dtype: type[np.floating] = np.float64
    """The precision of the arithmetic."""
    mix: np.ndarray | None = None
    """``(rows, terms)`` in float32, or ``None`` if the terms are the file's rows."""
    products: int
    """How often the operator is applied."""

    def __init__(self, wave: Wave, basis: np.ndarray | None) -> None:
        """``basis`` is ``(samples, rank)`` in the compact layout."""
        self.wave, self.basis = wave, basis

    @property
    def rows(self) -> int:
        """The samples or coefficients that the file holds for each node and channel."""
        return self.wave.steps + 1 if self.basis is None else self.basis.shape[1]

    @property
    def terms(self) -> int:
        return self.rows if self.mix is None else self.mix.shape[1]

    def stored(self, samples: np.ndarray) -> np.ndarray:
        """Values over time, on the first axis, as the file's rows."""
        return samples if self.basis is None else np.tensordot(self.basis.T, samples, axes=1)

    @abstractmethod
    def bind(self, operator: sp.csr_array, kernel: type[Kernel], memory: int) -> Propagator:
        """Do what does not depend on ``x``, within ``memory``."""

    def binding_bytes(self, graph: Graph) -> Footprint:
        """The cost of `bind` on the whole graph's operator."""
        entries = 2 * len(graph.edges) + graph.nodes
        return Footprint(entries * (np.dtype(self.dtype).itemsize + INDEX_BYTES) + graph.nodes * INDEX_BYTES, 0)

    def node_bytes(self, channels: int) -> int:
        """The peak memory of propagating this many channels, for each node."""
        row = channels * np.dtype(self.dtype).itemsize
        x, states, terms = row, 2 * padded(row), self.terms * channels * np.dtype(np.float32).itemsize
        return x + states + terms


def with_channels(blocks: Sequence[np.ndarray]) -> Iterator[tuple[np.ndarray, slice]]:
    """Each of some consecutive blocks, and the channels that it holds on its last axis."""
    start = 0
    for block in blocks:
        yield block, slice(start, start + block.shape[-1])
        start += block.shape[-1]
