"""Solvers that march through a sequence of states, and either keep each state or fold it into the terms."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.sparse as sp

from glaudio.arithmetic import slices
from glaudio.spill import MEMORY, Space
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel
from glaudio.waves.solvers.base import Solver, with_channels

FOLD = 8
"""States that are folded into the terms by one matrix product."""
PANEL = 4096
"""Values of each state in one such product: few enough to stay in cache."""
FINE = 1e-9
"""The tolerance of a basis that only carries a signal to the writer: below float32's rounding."""


class Marching(Solver):
    weights: np.ndarray | None = None
    """``(terms, states)``, or ``None`` if the terms are the first states themselves."""

    @abstractmethod
    def matrix(self, rows: sp.csr_array, first: int) -> sp.csr_array:
        """The matrix of the recurrence in the solver's precision, from the operator's rows from ``first`` on."""

    @abstractmethod
    def states(self, kernel: Kernel, x: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        """The sequence, without end. A state holds until the next one is asked for."""

    def use_time_functions(self) -> np.ndarray | None:
        """Let the terms be coefficients of few time functions, and return those as ``(terms, samples)``.

        They are the compact layout's basis, or else a finer one if that halves the terms.
        Without either, the terms stay the samples.
        """
        if self.basis is not None:
            return self.basis.T
        fine = self.wave.basis(FINE)
        if 2 * fine.shape[1] > len(fine):
            return None
        self.mix = fine.astype(np.float32)
        return fine.T

    def bind(self, operator: sp.csr_array, kernel: type[Kernel], memory: int) -> "March":
        return March(self, kernel(self.matrix(operator, 0)))

    def matrices(self, strips: Iterable[sp.csr_array]) -> Iterator[sp.csr_array]:
        """`matrix` for each of the operator's strips."""
        first = 0
        for strip in strips:
            yield self.matrix(strip, first)
            first += strip.shape[0]

    @property
    def state_count(self) -> int:
        return self.terms if self.weights is None else self.weights.shape[1]

    def node_bytes(self, channels: int) -> int:
        totals_and_held = 0 if self.weights is None else (self.terms + FOLD) * np.dtype(np.float64).itemsize
        return super().node_bytes(channels) + channels * totals_and_held


@dataclass(frozen=True)
class March:
    solver: Marching
    kernel: Kernel

    def __call__(self, x: np.ndarray, terms: Sequence[np.ndarray], crew: Crew) -> None:
        states = self.solver.states(self.kernel, x, crew)
        collect(states, self.solver.weights, terms, crew, self.kernel.parts, self.kernel.storage.terms)


def collect(
    states: Iterator[np.ndarray],
    weights: np.ndarray | None,
    terms: Sequence[np.ndarray],
    crew: Crew,
    parts: Sequence[slice],
    space: Space = MEMORY,
) -> None:
    """Fill the terms from the states. Some of the nodes get the values that all would, if they start at a `PANEL`."""

    def keep(blocks: Sequence[np.ndarray]) -> None:
        for index in range(len(blocks[0])):
            crew.each(partial(_copy, next(states), [block[index] for block in blocks]), parts)

    if weights is None:
        keep(terms)
        return
    totals = [space.zeros(block.shape, np.float64) for block in terms]
    held = [space.empty((FOLD, *block.shape[1:]), np.float64) for block in terms]
    for some in slices(weights.shape[1], FOLD):
        latest = [block[: some.stop - some.start] for block in held]
        keep(latest)
        for total, block in zip(totals, latest, strict=True):
            crew.each(partial(_fold, total, weights[:, some], block), slices(total[0].size, PANEL))
    for block, total in zip(terms, totals, strict=True):
        block[...] = total


def _copy(state: np.ndarray, blocks: Sequence[np.ndarray], nodes: slice) -> None:
    for block, channels in with_channels(blocks):
        block[nodes] = state[nodes, channels]


def _fold(total: np.ndarray, weights: np.ndarray, states: np.ndarray, panel: slice) -> None:
    total.reshape(len(total), -1)[:, panel] += weights @ states.reshape(len(states), -1)[:, panel]
