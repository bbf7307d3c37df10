"""Three ways to compute a wave, behind one interface.

A solver turns an input ``x`` of shape ``(nodes, channels)`` into a few float32 *terms* of shape
``(terms, nodes, channels)``. Node ``v`` hears ``mix @ terms[:, v]``, where ``mix`` is known in
advance. The terms are usually much smaller than the signal, so they are what is held in memory and
sent between machines, and the signal exists one chunk at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from glaudio.waves import chebyshev
from glaudio.waves.modes import Modes
from glaudio.waves.recurrence import RECURRENCES
from glaudio.waves.wave import Wave

FOLD = 8
"""States that are folded into the terms by one matrix product."""


class Solver(Protocol):
    def __call__(self, x: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Series:
    """The terms are the Chebyshev polynomials ``T_k x`` themselves."""

    matrix: sp.csr_array
    count: int

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return chebyshev.stacked_polynomials(self.matrix, x, self.count).astype(np.float32, copy=False)


@dataclass(frozen=True)
class FoldedSeries:
    """The terms are ``weights @ (T_k x)``: for series with more polynomials than the signal has rows."""

    matrix: sp.csr_array
    weights: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return fold(chebyshev.polynomials(self.matrix, x), self.weights, x.shape).astype(np.float32)


@dataclass(frozen=True)
class Recurrence:
    """The terms are the literal recurrence's samples, or ``weights @`` them."""

    operator: sp.csr_array
    wave: Wave
    weights: np.ndarray | None

    def __call__(self, x: np.ndarray) -> np.ndarray:
        states = RECURRENCES[self.wave.method](self.operator, x, self.wave.step_size)
        if self.weights is not None:
            return fold(states, self.weights, x.shape).astype(np.float32)
        return _stack(states, self.wave.steps + 1, x.shape, np.float32)


@dataclass(frozen=True)
class Spectral:
    """The terms are ``weights @ r(L) x``, from eigenpairs. ``remainder`` carries what those miss."""

    modes: list[Modes]
    wave: Wave
    weights: np.ndarray
    remainder: FoldedSeries | None

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if self.remainder:
            terms = self.remainder(self.missed(x))
        else:
            terms = np.zeros((len(self.weights), *x.shape), np.float32)
        for modes in self.modes:
            amplitudes = modes.amplitudes(x)
            gains = np.tensordot(self.weights, self.wave.response(modes.values), axes=1)
            for term, gain in zip(terms, gains, strict=True):
                term[modes.nodes] += modes.vectors @ (gain[..., None] * amplitudes)
        return terms

    def missed(self, x: np.ndarray) -> np.ndarray:
        """The part of ``x`` outside the span of the modes."""
        rest = x.copy()
        for modes in self.modes:
            rest[modes.nodes] -= modes.vectors @ modes.amplitudes(x)
        return rest


def fold(states: Iterable[np.ndarray], weights: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """``weights @ states`` in float64, holding only a few of the states at a time."""
    total = np.zeros((len(weights), int(np.prod(shape))))
    states = iter(states)
    for start in range(0, weights.shape[1], FOLD):
        part = weights[:, start : start + FOLD]
        held = _stack(states, part.shape[1], shape, np.float64).reshape(part.shape[1], -1)
        for first in range(0, held.shape[1], 4096):
            total[:, first : first + 4096] += part @ held[:, first : first + 4096]
    return total.reshape(len(weights), *shape)


def _stack(states: Iterator[np.ndarray], count: int, shape: tuple[int, ...], dtype: type) -> np.ndarray:
    stacked: np.ndarray = np.empty((count, *shape), dtype)
    for row, state in zip(stacked, islice(states, count), strict=True):
        row[...] = state
    return stacked
