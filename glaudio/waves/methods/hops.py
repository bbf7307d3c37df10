"""Powers of the normalised adjacency matrix, ``X_i = (I - L)^i x``: SIGN's features."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from glaudio.settings import SignalSettings
from glaudio.waves.chebyshev import doubled, safe_dtype
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel
from glaudio.waves.solvers.base import Operator, Solver
from glaudio.waves.solvers.marching import Marching
from glaudio.waves.solvers.series import series_solver
from glaudio.waves.wave import Wave


class Hops(Wave):
    """``r_i = (1 - lambda)^i``. There is no time, so the step size has no effect."""

    def sample(self, i: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
        return np.power(1 - eigenvalues, i)

    @property
    def resolution(self) -> float:
        return self.steps + 1


class Hopping(Marching):
    """Takes every hop. The terms are the samples, so nothing has to be mixed."""

    def __init__(self, wave: Hops, tolerance: float) -> None:
        super().__init__(wave, None)
        self.products, self.dtype = wave.steps, safe_dtype(wave.steps + 1, tolerance)

    def matrix(self, rows: sp.csr_array, first: int) -> sp.csr_array:
        matrix = doubled(rows, 0, 2, self.dtype, first)  # 2 (L - I)
        matrix.data *= -0.5
        return matrix

    def states(self, kernel: Kernel, x: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        return kernel.powers(x, crew)


def solver(operator: Operator, settings: SignalSettings, step_size: float, bound: float) -> Solver:
    """Many hops are close to a polynomial of lower degree, and then a series takes fewer products."""
    wave = Hops(settings.steps, step_size, bound)
    series = series_solver(wave, wave.compact_basis(settings), settings.tolerance)
    return series if series.basis is not None or series.products < wave.steps else Hopping(wave, settings.tolerance)
