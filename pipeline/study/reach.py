"""Over-smoothing: Dirichlet energy on Cora. Over-squashing: accuracy on ring transfer, where chance is 0.2.

Accuracies are means over two seeds. The wave is read by `mlp` with its defaults. The GCN has
residual connections, one layer for each hop of the distance, and 200 epochs.
"""

from functools import partial

import numpy as np
from scipy.sparse.linalg import expm_multiply

from glaudio import Graph, theory
from glaudio.graph.laplacian import laplacian
from glaudio.sources.generated import long_range
from glaudio.views.canvas import canvas, save
from glaudio.waves.recurrence import verlet
from pipeline.baselines import Residual, accuracy
from pipeline.reporting import REPORTS, score, table, write
from pipeline.trials import encoded

DISTANCES = (2, 4, 8, 12)
TIMES = np.linspace(0, 30, 301)


def energies() -> dict[str, np.ndarray]:
    graph = Graph.load("data/graphs/best/cora.h5")
    operator, features = laplacian(graph), np.asarray(graph.features, np.float64)
    x = features[:, np.argsort(-features.sum(axis=0))[:16]]
    wave = np.stack([state for state, _ in zip(verlet(operator, x, TIMES[1]), TIMES, strict=False)], axis=1)
    heat = expm_multiply(-operator, x, start=0, stop=TIMES[-1], num=len(TIMES)).transpose(1, 0, 2)
    return {name: theory.dirichlet_energy(graph, signal) for name, signal in (("wave", wave), ("heat", heat))}


def main() -> None:
    results: dict[str, list[dict]] = {"wave": [], "hops": [], "GCN": []}
    for distance in DISTANCES:
        graph = long_range(distance, rings=300)
        # On a ring the renormalized wave covers a hop in about 1.7 units of time.
        for name, method in (("wave", "chebyshev"), ("hops", "hops")):
            with encoded(
                graph, method=method, steps=2 * distance, step_size=1.25, scale="none", structure="none"
            ) as train:
                results[name].append(train(decoder="mlp", repeats=2))
        build = partial(Residual, depth=distance)
        results["GCN"].append(accuracy(graph, build, 0.005, range(2), decay=0, normalise=False))

    figure, (left, right) = canvas(1, 2)
    kept = {name: energy / energy[0] for name, energy in energies().items()}
    for name, energy in kept.items():
        left.semilogy(TIMES, energy, label=name, color="C0" if name == "wave" else "C3")
    left.set(xlabel="time", ylabel="Dirichlet energy, relative to the start", title="Cora")
    for name, points in results.items():
        right.plot(DISTANCES, [point["test"] for point in points], ".-", label=name)
    right.set(xlabel="distance", ylabel="test accuracy", title="Ring transfer", ylim=(0, 1.03))
    left.legend(frameon=False)
    right.legend(frameon=False)
    save(figure, REPORTS / "reach.png")
    write(
        "reach.md",
        str(__doc__).strip(),
        f"At t = {TIMES[-1]:g} the wave keeps {kept['wave'][-1]:.2f} of its energy, and heat {kept['heat'][-1]:.1e}.",
        table(["distance", *map(str, DISTANCES)], [[name, *map(score, points)] for name, points in results.items()]),
    )


if __name__ == "__main__":
    main()
