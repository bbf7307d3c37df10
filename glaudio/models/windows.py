"""Gaussian windows over time, which turn the wave into heat.

The mean of ``cos(t sqrt(L)) x`` under a window of deviation ``s`` is ``exp(-s^2 L / 2) x``. So a wave of duration ``T``
gives diffusion for times that grow as ``T^2``, at a cost that grows as ``T``.
"""

import numpy as np

NARROWEST = 1.5
"""In steps. A narrower window would fall between the samples."""
WIDEST = 1 / 3
"""As a share of the duration. A wider one would be cut off by the signal's end."""


def gaussian_windows(times: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """``(deviations, samples)``. A deviation of 0 is sample 0."""
    windows = np.exp(-0.5 * (times / np.maximum(deviations, 1e-100)[:, None]) ** 2)
    windows[:, 0] /= 2  # The wave is even in time, and sample 0 is shared with its mirror image.
    return windows / windows.sum(axis=1, keepdims=True)


def spanning_windows(times: np.ndarray, count: int) -> np.ndarray:
    """Sample 0, and windows in equal ratios from the narrowest to the widest. There are no more than samples."""
    count = min(count, len(times))
    if count == 1:
        return gaussian_windows(times, np.zeros(1))
    widest = WIDEST * times[-1]
    narrowest = min(NARROWEST * times[1], widest / 4)
    return gaussian_windows(times, np.append(0, np.geomspace(widest, narrowest, count - 1)[::-1]))
