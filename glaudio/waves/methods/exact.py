"""The true wave, ``X(t) = cos(t sqrt(L)) x``, by a Chebyshev series."""

import numpy as np

from glaudio.settings import SignalSettings
from glaudio.waves.solvers.base import Operator, Solver
from glaudio.waves.solvers.series import series_solver
from glaudio.waves.wave import Wave


class Exact(Wave):
    """``r_i = cos(i h sqrt(lambda))``"""

    def sample(self, i: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
        return np.cos(i * self.turn(eigenvalues))

    def turn(self, eigenvalues: np.ndarray) -> np.ndarray:
        """The radians through which each mode turns in a step."""
        return self.step_size * np.sqrt(np.maximum(eigenvalues, 0))

    @property
    def resolution(self) -> float:
        """The series has the Bessel coefficients ``J_2k(phase)``, which vanish fast past ``2k = phase``."""
        return self.phase / 2 + 6 * float(np.cbrt(self.phase)) + 16


def solver(operator: Operator, settings: SignalSettings, step_size: float, bound: float) -> Solver:
    wave = Exact(settings.steps, step_size, bound)
    return series_solver(wave, wave.compact_basis(settings), settings.tolerance)
