"""Powers of the normalised adjacency matrix, ``X_i = (I - L)^i x``: SIGN's features."""

import numpy as np
import scipy.sparse as sp

from glaudio.settings import SignalSettings
from glaudio.waves.solvers.base import Solver
from glaudio.waves.solvers.series import series_solver
from glaudio.waves.wave import Wave


class Hops(Wave):
    """``r_i = (1 - lambda)^i``. There is no time, so the step size has no effect."""

    def sample(self, i: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
        return np.power(1 - eigenvalues, i)

    @property
    def resolution(self) -> float:
        return self.steps + 1


def solver(operator: sp.csr_array, settings: SignalSettings, step_size: float, bound: float) -> Solver:
    wave = Hops(settings.steps, step_size, bound)
    return series_solver(wave, wave.compact_basis(settings), operator, settings.tolerance)
