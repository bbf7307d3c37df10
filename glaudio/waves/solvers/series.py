"""Any wave as a Chebyshev series in the operator."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from glaudio.waves import chebyshev
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel
from glaudio.waves.solvers.marching import Marching
from glaudio.waves.wave import Wave


class Polynomials(Marching):
    def matrix(self, rows: sp.csr_array, first: int) -> sp.csr_array:
        return chebyshev.doubled(rows, 0, self.wave.bound, self.dtype, first)

    def states(self, kernel: Kernel, x: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        return kernel.polynomials(x, crew)


class Series(Polynomials):
    """The terms are the polynomials ``T_k x`` themselves."""

    def __init__(self, wave: Wave, basis: np.ndarray | None, series: np.ndarray, dtype: type[np.floating]) -> None:
        """``series`` is ``(samples, polynomials)``."""
        super().__init__(wave, basis)
        self.mix = self.stored(series).astype(np.float32)
        self.products, self.dtype = series.shape[1] - 1, dtype


class FoldedSeries(Polynomials):
    """The terms are sums of the polynomials: for series with more of those than the signal has rows."""

    weights: np.ndarray

    def __init__(self, wave: Wave, basis: np.ndarray | None, series: np.ndarray) -> None:
        super().__init__(wave, basis)
        self.time_functions = self.use_time_functions()
        self.weights = series if self.time_functions is None else self.time_functions @ series
        self.products = series.shape[1] - 1


def series_solver(wave: Wave, basis: np.ndarray | None, tolerance: float) -> Polynomials:
    series = wave.series(tolerance)
    samples, polynomials = series.shape
    rows = samples if basis is None else basis.shape[1]
    if polynomials > max(rows, chebyshev.FLOAT32_TERMS):
        return FoldedSeries(wave, basis, series)
    return Series(wave, basis, series, chebyshev.safe_dtype(polynomials, tolerance))
