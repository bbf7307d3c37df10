"""What a method computes. Sample ``i`` of any of them is a filter: ``X_i = r_i(L) x``."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glaudio.errors import GLAudioError
from glaudio.settings import SignalSettings
from glaudio.waves import chebyshev

LARGEST_TABLE = 50_000_000
"""Most values in the table of responses: samples times Chebyshev nodes."""
MOST_NODES = 200_000


@dataclass(frozen=True)
class Wave(ABC):
    """A response on a time grid, for operators whose eigenvalues lie in ``[0, bound]``."""

    steps: int
    step_size: float
    bound: float

    @abstractmethod
    def sample(self, i: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
        """``r_i(lambda)``, for arrays that broadcast."""

    @property
    @abstractmethod
    def resolution(self) -> float:
        """How many Chebyshev nodes determine the response to rounding error."""

    @property
    def phase(self) -> float:
        """The radians through which the highest mode of the true wave turns."""
        return self.steps * self.step_size * self.bound**0.5

    def response(self, eigenvalues: np.ndarray) -> np.ndarray:
        """Every ``r_i(lambda)``, of shape ``(steps + 1, *eigenvalues.shape)``."""
        return self.sample(np.arange(self.steps + 1).reshape(-1, *(1,) * eigenvalues.ndim), eigenvalues)

    @cached_property
    def _table(self) -> np.ndarray:
        if self.resolution * (self.steps + 1) > LARGEST_TABLE or self.resolution > MOST_NODES:
            raise GLAudioError(
                f"The wave turns through {self.phase:.3g} radians, which is too long to compute. "
                "Lower --steps or --step-size, or use a normalized --laplacian."
            )
        return self.response(chebyshev.nodes(int(self.resolution), self.bound))

    def compact_basis(self, settings: SignalSettings) -> np.ndarray | None:
        """The `basis` that the file is stored in, if it has one."""
        return self.basis(settings.tolerance) if settings.layout == "compact" else None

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
