"""The methods that step through time, as they are defined. Each yields ``X_0, X_1, ...`` without end."""

from collections.abc import Iterator
from decimal import ROUND_DOWN, Context

import numpy as np
import scipy.sparse as sp

from glaudio.errors import GLAudioError
from glaudio.waves.eigensolver import largest_eigenvalue


def leapfrog(operator: sp.csr_array, x: np.ndarray, h: float, first_kick: float = 1.0) -> Iterator[np.ndarray]:
    """The paper's scheme (II): ``V -= h L X``, then ``X += h V``, from ``V = 0``.

    The first kick is a whole one, so the signal leads the true wave by ``h / 2`` and is first-order
    accurate. It conserves ``|V_{i+1}|^2 + <X_i, L X_{i+1}>``, and is stable while ``h^2 lambda_max < 4``.
    """
    yield x
    velocity = -first_kick * h * (operator @ x)
    while True:
        x = x + h * velocity
        yield x
        velocity -= h * (operator @ x)


def verlet(operator: sp.csr_array, x: np.ndarray, h: float) -> Iterator[np.ndarray]:
    """Leapfrog with half a first kick, which makes it second-order accurate."""
    return leapfrog(operator, x, h, first_kick=0.5)


def hops(operator: sp.csr_array, x: np.ndarray, h: float) -> Iterator[np.ndarray]:
    """``(I - L)^i x``: SIGN's features. There is no time, so ``h`` has no effect."""
    while True:
        yield x
        x = x - operator @ x


RECURRENCES = {"leapfrog": leapfrog, "verlet": verlet, "hops": hops}


def stable_bound(operator: sp.csr_array, h: float) -> float:
    """The true ``lambda_max``, if leapfrog is stable at the step ``h``."""
    largest = largest_eigenvalue(operator)
    if h * h * largest >= 4:
        limit = Context(prec=4, rounding=ROUND_DOWN).create_decimal_from_float(2 / np.sqrt(largest))
        raise GLAudioError(
            f"A step size of {h:g} is unstable on this graph: the largest stable step is {limit:f}. "
            "Lower --step-size, or use --method chebyshev, which is exact at any step."
        )
    return largest or 1 / (h * h)
