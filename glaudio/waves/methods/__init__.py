"""The methods that ``--method`` names. Each has a file, with its response and the choice of its solver.

To add one, write its file, and name it in `METHODS` and in `glaudio.settings.Method`.
"""

from collections.abc import Callable
from functools import partial

from glaudio.settings import SignalSettings
from glaudio.waves.methods import exact, hops, leapfrog, spectral
from glaudio.waves.solvers.base import Operator, Solver

METHODS: dict[str, Callable[[Operator, SignalSettings, float, float], Solver]] = {
    "chebyshev": exact.solver,
    "spectral": spectral.Spectral,
    "leapfrog": partial(leapfrog.solver, leapfrog.Leapfrog),
    "verlet": partial(leapfrog.solver, leapfrog.Verlet),
    "hops": hops.solver,
}
"""Each takes the operator, the settings, the step size and a bound on the eigenvalues."""


def solver_for(operator: Operator, settings: SignalSettings, bound: float) -> Solver:
    """The cheapest way to compute the wave that ``settings`` describe."""
    return METHODS[settings.method](operator, settings, settings.step_size or bound**-0.5, bound)
