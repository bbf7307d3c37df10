"""Error against step size and against time spent: Cora's 64 commonest words, to t = 8, on one thread.

The recurrences are the literal ones, in float64. The Chebyshev series is the encoder's, in float32.
"""

from collections.abc import Callable
from functools import partial
from itertools import islice
from timeit import repeat

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from glaudio import Graph
from glaudio.graph.laplacian import laplacian
from glaudio.settings import SignalSettings
from glaudio.views.canvas import canvas, save
from glaudio.waves import modes
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel
from glaudio.waves.methods import solver_for
from glaudio.waves.methods.exact import Exact
from glaudio.waves.recurrence import RECURRENCES
from pipeline.reporting import REPORTS, table, write

DURATION, COMPARED = 8.0, 8
"""Every method is judged at the same nine times: 0, 1, ..., 8."""
STEPS = (8, 16, 32, 64, 128, 256, 512, 1024)
TOLERANCES = (1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8)


def literal(operator: sp.csr_array, x: np.ndarray, method: str, steps: int) -> np.ndarray:
    states = RECURRENCES[method](operator, x, DURATION / steps)
    return np.stack(list(islice(states, 0, steps + 1, steps // COMPARED)))


def chebyshev(operator: sp.csr_array, x: np.ndarray, steps: int, tolerance: float = 1e-6) -> np.ndarray:
    settings = SignalSettings.of({"steps": steps, "step_size": DURATION / steps, "tolerance": tolerance})
    solver = solver_for(lambda: operator, settings, 2)
    terms = np.empty((solver.terms, *x.shape), np.float32)
    with Crew(1) as crew:
        solver.bind(operator, Kernel, 0)(x, [terms], crew)
    assert solver.mix is not None
    return np.tensordot(solver.mix[:: steps // COMPARED], terms, axes=1)


def spectral(operator: sp.csr_array, x: np.ndarray) -> np.ndarray:
    """Without the encoder's cache, which would hide the decomposition's time."""
    wave, samples = Exact(COMPARED, DURATION / COMPARED, 2), np.empty((COMPARED + 1, *x.shape), np.float32)
    for batch in modes.decompose(operator, 2):
        samples[:, batch.nodes] = batch.vectors @ (wave.response(batch.values)[..., None] * batch.amplitudes(x))
    return samples


def main() -> None:
    graph = Graph.load("data/graphs/best/cora.h5")
    operator, features = laplacian(graph), np.asarray(graph.features, np.float64)
    x = np.ascontiguousarray(features[:, np.argsort(-features.sum(axis=0))[:64]])
    values, vectors = np.linalg.eigh(operator.toarray())
    gains = np.cos(np.outer(np.linspace(0, DURATION, COMPARED + 1), np.sqrt(values.clip(0))))
    exact = vectors @ (gains[:, :, None] * (vectors.T @ x))

    def measure(compute: Callable[[], np.ndarray], repeats: int = 3) -> tuple[float, float]:
        error = float(np.linalg.norm(compute() - exact) / np.linalg.norm(exact))
        return min(repeat(compute, number=1, repeat=repeats)), error

    with threadpool_limits(1):
        by_step = {
            name: [measure(partial(literal, operator, x, name, n)) for n in STEPS] for name in ("leapfrog", "verlet")
        }
        by_step["chebyshev"] = [measure(partial(chebyshev, operator, x, n)) for n in STEPS]
        by_step["spectral"] = [measure(partial(spectral, operator, x), 1)] * len(STEPS)  # It takes no steps.
        by_tolerance = [measure(partial(chebyshev, operator, x, COMPARED, tolerance)) for tolerance in TOLERANCES]

    figure, (left, right) = canvas(1, 2)
    sizes, rows = DURATION / np.array(STEPS), []
    for name, points in by_step.items():
        errors = [error for _, error in points]
        left.loglog(sizes, errors, ".-", label=name)
        right.loglog(*np.transpose(by_tolerance if name == "chebyshev" else points), ".-")
        order = f"{np.polyfit(np.log(sizes[2:]), np.log(errors[2:]), 1)[0]:.2f}" if name in RECURRENCES else "exact"
        rows.append([name, order, *(f"{points[i][1]:.1e} in {1000 * points[i][0]:.0f} ms" for i in (1, -1))])
    left.set(xlabel="step size", ylabel="relative error")
    right.set(xlabel="seconds")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    save(figure, REPORTS / "convergence.png")
    header = ["method", "fitted order", f"error at step {sizes[1]:g}", f"error at step {sizes[-1]:.2g}"]
    write("convergence.md", str(__doc__).strip(), table(header, rows))


if __name__ == "__main__":
    main()
