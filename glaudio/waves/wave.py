"""What each method computes. Sample ``i`` of any of them is a filter: ``X_i = r_i(L) x``."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glaudio.errors import GLAudioError
from glaudio.waves import chebyshev

LARGEST_TABLE = 50_000_000
"""Most values in the table of responses: samples times Chebyshev nodes."""


@dataclass(frozen=True)
class Wave:
    """A method and its time grid, for operators whose eigenvalues lie in ``[0, bound]``."""

    method: str
    steps: int
    step_size: float
    bound: float

    @property
    def times(self) -> np.ndarray:
        return self.step_size * np.arange(self.steps + 1)

    @property
    def is_exact(self) -> bool:
        return self.method in ("chebyshev", "spectral")

    def response(self, eigenvalues: np.ndarray) -> np.ndarray:
        """``r_i(lambda)``, of shape ``(steps + 1, *eigenvalues.shape)``.

        With ``cos(theta) = 1 - h^2 lambda / 2``:

        - exact: ``cos(i h sqrt(lambda))``
        - leapfrog: ``cos((i + 1/2) theta) / cos(theta / 2)``
        - verlet: ``cos(i theta)``
        - hops: ``(1 - lambda)^i``
        """
        i = np.arange(self.steps + 1).reshape(-1, *(1,) * eigenvalues.ndim)
        if self.method == "hops":
            return np.power(1 - eigenvalues, i)
        turn = self.step_size * np.sqrt(np.maximum(eigenvalues, 0))
        if self.is_exact:
            return np.cos(i * turn)
        theta = 2 * np.arcsin(turn / 2)
        return np.cos(i * theta) if self.method == "verlet" else np.cos((i + 0.5) * theta) / np.cos(theta / 2)

    @cached_property
    def _table(self) -> np.ndarray:
        """The response at enough Chebyshev nodes to determine it to rounding error."""
        # The exact wave's series has the Bessel coefficients J_2k(phase), which vanish fast past
        # 2k = phase. The other responses are polynomials of degree `steps`, and turn at most pi/2
        # times as fast.
        phase = self.steps * self.step_size * np.sqrt(self.bound)
        count = phase / 2 + 6 * np.cbrt(phase) + 16
        if not self.is_exact:
            count = self.steps + 1 if self.method == "hops" else min(self.steps + 1, 2 * count)
        if count * (self.steps + 1) > LARGEST_TABLE or count > 200_000:
            raise GLAudioError(
                f"The wave turns through {phase:.3g} radians, which is too long to compute. "
                "Lower --steps or --step-size, or use a normalized --laplacian."
            )
        return self.response(chebyshev.nodes(int(count), self.bound))

    def series(self, tolerance: float) -> np.ndarray:
        """``(steps + 1, terms)`` Chebyshev coefficients that give every ``r_i`` to ``tolerance``."""
        return chebyshev.series(self._table, tolerance)

    def basis(self, tolerance: float) -> np.ndarray:
        """``(steps + 1, rank)`` orthonormal time functions that hold any signal of this wave.

        They are the leading left singular vectors of the response. The rank grows with the
        duration, not with the number of steps.
        """
        vectors, values, _ = np.linalg.svd(self._table, full_matrices=False)
        return np.ascontiguousarray(vectors[:, values > tolerance * values[0]])
