"""The share of the input's norm that `--remainder drop` loses, against the modes kept in each component."""

from pathlib import Path
from tempfile import TemporaryDirectory

import glaudio
from glaudio.views.canvas import canvas, save
from pipeline.reporting import REPORTS, table, write

MODES = (2, 8, 32, 128, 512, 2048)
MOST = {"cora": 2048, "wisconsin": 512, "minesweeper": 128, "zinc": 32}


def lost(name: str, modes: int) -> float:
    with TemporaryDirectory(dir="data") as folder:
        graph, path = f"data/graphs/best/{name}.h5", Path(folder, "signals.h5")
        glaudio.encode(graph, path, method="spectral", modes=modes, remainder="drop", steps=1, structure="none")
        with glaudio.open(path) as signals:
            assert signals.lost is not None
            return signals.lost


def main() -> None:
    losses = {name: {modes: lost(name, modes) for modes in MODES if modes <= most} for name, most in MOST.items()}
    figure, (ax,) = canvas()
    for name, curve in losses.items():
        ax.semilogx(list(curve), list(curve.values()), ".-", label=name)
    ax.set(xlabel="modes kept in each component", ylabel="share of the input lost", ylim=(0, 1.02))
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    save(figure, REPORTS / "modes.png")
    rows = [
        [name, *(f"{curve[modes]:.1%}" if modes in curve else "" for modes in MODES)] for name, curve in losses.items()
    ]
    write("modes.md", str(__doc__), table(["modes", *map(str, MODES)], rows))


if __name__ == "__main__":
    main()
