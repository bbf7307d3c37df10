"""The time offset that best explains one signal's distance from another: ``a(t) = b(t + offset)``.

The fit needs only sums of products over time, and a count sketch keeps those: every node's and
channel's series is added, with a random sign, to one of a few thousand. With fewer series than that
the fit is exact, and with more it errs by about a per cent.
"""

import numpy as np
import scipy.sparse as sp
from scipy.interpolate import make_interp_spline
from scipy.optimize import minimize_scalar

BUCKETS = 4096


class OffsetFit:
    def __init__(self, times: np.ndarray, reference_times: np.ndarray, series: int, memory: int) -> None:
        buckets = max(1, min(series, BUCKETS, memory // (64 * len(reference_times)), 2**20 // len(reference_times)))
        self._times, self._reference_times = times, reference_times
        self._error, self._reference = np.zeros((buckets, len(times))), np.zeros((buckets, len(reference_times)))
        self._random, self._seen = np.random.default_rng(0), 0

    def add(self, error: np.ndarray, reference: np.ndarray) -> None:
        """Both are ``(nodes, samples, channels)``: ``a - b`` at the common times, and ``b`` at all of its own."""
        count, buckets = error.shape[0] * error.shape[2], len(self._error)
        signs, columns = np.where(self._random.random(count) < 0.5, -1.0, 1.0), np.arange(count)
        used, rows = np.unique((self._seen + columns) % buckets, return_inverse=True)
        sketch = sp.csr_array((signs, (rows, columns)))
        self._error[used] += sketch @ error.transpose(0, 2, 1).reshape(count, -1)
        self._reference[used] += sketch @ reference.transpose(0, 2, 1).reshape(count, -1)
        self._seen += count

    def best(self) -> tuple[float, float]:
        """The offset, within one common step either way, and the share of the error's norm that it removes."""
        before = np.linalg.norm(self._error)
        if not before:
            return 0.0, 0.0
        reference = make_interp_spline(
            self._reference_times, self._reference.T, k=min(5, len(self._reference_times) - 1)
        )
        a, step = self._error.T + reference(self._times), self._times[1]
        found = minimize_scalar(
            lambda offset: np.linalg.norm(a - reference(self._times + offset)),
            bounds=(-step, step),
            options={"xatol": 1e-5 * step},
        )
        return (float(found.x), float(1 - found.fun / before)) if found.fun < before else (0.0, 0.0)
