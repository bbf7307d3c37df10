"""The wave by steps in time: the paper's leapfrog, and Verlet.

Without its velocities, either is ``X_(i+1) = (2 I - h^2 L) X_i - X_(i-1)``. They differ in the first step.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from glaudio.graph.laplacian import diagonal_strip
from glaudio.settings import SignalSettings
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel
from glaudio.waves.methods.exact import Exact
from glaudio.waves.recurrence import stable_bound
from glaudio.waves.solvers.base import Operator, Solver
from glaudio.waves.solvers.marching import Marching
from glaudio.waves.solvers.series import series_solver


class Verlet(Exact):
    """``r_i = cos(i theta)``, where ``cos(theta) = 1 - h^2 lambda / 2``."""

    def turn(self, eigenvalues: np.ndarray) -> np.ndarray:
        return 2 * np.arcsin(super().turn(eigenvalues) / 2)

    @property
    def resolution(self) -> float:
        """It is a polynomial of degree ``steps``, and turns at most ``pi / 2`` times as fast as the true wave."""
        return min(self.steps + 1, 2 * super().resolution)

    def states(self, kernel: Kernel, x: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        return kernel.polynomials(x, crew)


class Leapfrog(Verlet):
    """``r_i = cos((i + 1/2) theta) / cos(theta / 2)``"""

    def sample(self, i: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
        theta = self.turn(eigenvalues)
        return np.cos((i + 0.5) * theta) / np.cos(theta / 2)

    def states(self, kernel: Kernel, x: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        return kernel.recurrence(kernel.state(x), kernel.state(x), crew)  # At rest, the state before is x too.


class Stepping(Marching):
    """Takes every step."""

    wave: Verlet

    def __init__(self, wave: Verlet, basis: np.ndarray | None) -> None:
        super().__init__(wave, basis)
        self.weights, self.products = self.use_time_functions(), wave.steps

    def matrix(self, rows: sp.csr_array, first: int) -> sp.csr_array:
        return diagonal_strip(np.full(rows.shape[0], 2.0), first, rows.shape[1]) - self.wave.step_size**2 * rows

    def states(self, kernel: Kernel, x: np.ndarray, crew: Crew) -> Iterator[np.ndarray]:
        return self.wave.states(kernel, x, crew)


def solver(
    scheme: type[Verlet], operator: Operator, settings: SignalSettings, step_size: float, bound: float
) -> Solver:
    """A series of the same response, where that takes fewer products than the steps do."""
    # The response blows up beyond 4 / h^2, so a series over a bound past that would be worthless.
    passes_limit = step_size**2 * bound >= 4
    wave = scheme(settings.steps, step_size, stable_bound(operator(), step_size) if passes_limit else bound)
    basis = wave.compact_basis(settings)
    series = series_solver(wave, basis, settings.tolerance)
    return Stepping(wave, basis) if passes_limit or series.products >= wave.steps else series
