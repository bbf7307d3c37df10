"""Choosing the cheapest way to compute a wave, and building its solver."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import scipy.sparse as sp

from glaudio.encoding.cache import remembered
from glaudio.settings import SignalSettings
from glaudio.waves import chebyshev, modes, solvers
from glaudio.waves.recurrence import stable_bound
from glaudio.waves.wave import Wave

FINE = 1e-9
"""The tolerance of a basis that only carries a signal to the writer: below float32's rounding."""


@dataclass(frozen=True)
class Route:
    """How the terms of `glaudio.waves.solvers` are computed, and mixed into the stored rows."""

    settings: SignalSettings
    wave: Wave
    kind: Literal["series", "folded", "recurrence", "spectral"]
    basis: np.ndarray | None
    """``(samples, rank)`` in the compact layout."""
    series: np.ndarray
    """``(samples, polynomials)``"""
    dtype: type[np.floating]

    @classmethod
    def of(cls, operator: sp.csr_array, settings: SignalSettings, bound: float) -> "Route":
        h = settings.step_size or bound**-0.5
        wave = Wave(settings.method, settings.steps, h, bound)
        # The response blows up beyond 4 / h^2, so a series over the cheap bound would be worthless.
        is_stepped = settings.method in ("leapfrog", "verlet")
        literal = is_stepped and h * h * bound >= 4
        if literal:
            wave = Wave(settings.method, settings.steps, h, stable_bound(operator, h))
        basis = wave.basis(settings.tolerance) if settings.layout == "compact" else None
        series = wave.series(settings.tolerance)
        rows, count = (series if basis is None else basis.T).shape[0], series.shape[1]
        kind: Literal["series", "folded", "recurrence", "spectral"]
        if settings.method == "spectral":
            kind = "spectral"
        elif literal or (is_stepped and count > settings.steps):
            kind = "recurrence"
        else:
            kind = "series" if count <= max(rows, chebyshev.FLOAT32_TERMS) else "folded"
        dtype = chebyshev.safe_dtype(operator, count, settings.tolerance) if kind == "series" else np.float64
        return cls(settings.but(step_size=h), wave, kind, basis, series, dtype)

    @property
    def rows(self) -> int:
        return len(self.series) if self.basis is None else self.basis.shape[1]

    @cached_property
    def _carrier(self) -> np.ndarray | None:
        """``(samples, terms)``: the time functions that the terms stand for, unless they are the samples."""
        if self.basis is not None:
            return self.basis
        fine = self.wave.basis(FINE)
        return fine if 2 * fine.shape[1] <= len(fine) else None

    @cached_property
    def mix(self) -> np.ndarray | None:
        """``(rows, terms)`` in float32, or ``None`` if the terms are the rows."""
        if self.kind == "series":
            return self.stored(self.series).astype(np.float32)
        return None if self.basis is not None or self._carrier is None else self._carrier.astype(np.float32)

    @property
    def terms(self) -> int:
        return self.rows if self.mix is None else self.mix.shape[1]

    @property
    def bytes_per_value(self) -> int:
        """The solver's peak memory for each node and channel of its input."""
        if self.kind == "series":
            return 4 * (self.terms + 2) if self.dtype is np.float32 else 8 + 12 * self.terms
        if self.kind == "recurrence" and self._carrier is None:
            return 4 * self.terms + 48
        return 12 * self.terms + 8 * (2 * solvers.FOLD + 6)

    def stored(self, samples: np.ndarray) -> np.ndarray:
        """Values over time, on the first axis, as the file's rows."""
        return samples if self.basis is None else np.tensordot(self.basis.T, samples, axes=1)

    def solver(self, operator: sp.csr_array, memory: int) -> solvers.Solver:
        wave, settings = self.wave, self.settings
        if self.kind == "series":
            return solvers.Series(chebyshev.doubled(operator, 0, wave.bound, self.dtype), self.terms)
        weights = None if self._carrier is None else self._carrier.T
        if self.kind == "recurrence":
            return solvers.Recurrence(operator, wave, weights)
        series = self.series if weights is None else weights @ self.series
        folded = solvers.FoldedSeries(chebyshev.doubled(operator, 0, wave.bound), series)
        if self.kind == "folded":
            return folded
        drops = settings.remainder == "drop"
        found = list(modes.decompose(operator, wave.bound, settings.modes, memory if drops else None, remembered))
        is_whole = sum(np.count_nonzero(batch.vectors.any(axis=1)) for batch in found) == operator.shape[0]
        weights = np.eye(len(series)) if weights is None else weights
        return solvers.Spectral(found, wave, weights, None if drops or is_whole else folded)

    def echo(self, operator: sp.csr_array) -> np.ndarray:
        """``(nodes, rows)``"""
        return modes.echo(operator, self.wave.bound, lambda values: self.stored(self.wave.response(values)), self.rows)
