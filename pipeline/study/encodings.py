"""Test score from each encoding, on fold 0: mean and standard deviation over three seeds.

Each data set has one decoder for all encodings, with its defaults and the default 16 steps, but for:
Wisconsin 4 samples; minesweeper 10 epochs; ZINC 3 epochs, and degrees but no echo.
"""

from typing import Any

import numpy as np

from glaudio.views.canvas import canvas, save
from pipeline.reporting import REPORTS, score, table, write
from pipeline.trials import encoded

ENCODINGS: dict[str, dict[str, Any]] = {
    "hops": {"method": "hops"},
    "leapfrog": {"method": "leapfrog"},
    "verlet": {"method": "verlet"},
    "chebyshev": {"method": "chebyshev"},
    "spectral": {"method": "spectral"},
    "8 modes": {"method": "spectral", "modes": 8, "remainder": "drop"},
}
TRAINING: dict[str, dict[str, Any]] = {
    "cora": {"decoder": "window"},
    "wisconsin": {"decoder": "mlp", "samples": 4},
    "minesweeper": {"decoder": "mlp", "epochs": 10},
    "zinc": {"decoder": "mlp", "epochs": 3},
}


def scores(name: str) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    training = TRAINING[name] | {"repeats": 3}
    for label, signal in ENCODINGS.items():
        with encoded(f"best/{name}", structure="degree" if name == "zinc" else "auto", **signal) as train:
            if not found:
                found["sample 0"] = train(**training | {"samples": 1})
            found[label] = train(**training)
    return found


def main() -> None:
    results = {name: scores(name) for name in TRAINING}
    figure, axes = canvas(1, len(results), panel=(2.7, 3.0))
    for ax, (name, found) in zip(axes, results.items(), strict=True):
        for height, metrics in enumerate(found.values()):
            seeds = [run["test"] for run in metrics["runs"]]
            ax.plot(seeds, np.full(len(seeds), height), "o", color="C0", alpha=0.5)
            ax.plot(metrics["test"], height, "k|", markersize=14)
        ax.set(title=name, xlabel=f"test {metrics['metric']}")
        ax.set_yticks(range(len(found)), list(found) if ax is axes[0] else [""] * len(found))
        ax.invert_yaxis()
    save(figure, REPORTS / "encodings.png")
    header = ["encoding", *(f"{name} ({found['hops']['metric']})" for name, found in results.items())]
    rows = [[label, *(score(found[label]) for found in results.values())] for label in ["sample 0", *ENCODINGS]]
    write("encodings.md", str(__doc__).strip(), table(header, rows))


if __name__ == "__main__":
    main()
