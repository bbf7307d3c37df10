"""The README's picture: a pulse on a triangular lattice."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import cdist

import glaudio
from glaudio.views.plots import plot
from pipeline.reporting import REPORTS

RADIUS = 8


def main() -> None:
    span = range(-RADIUS, RADIUS + 1)
    points = np.array([(a + b / 2, b * 3**0.5 / 2) for a in span for b in span if abs(a + b) <= RADIUS])
    pulse = np.exp(-np.square(points - (-2, 0)).sum(axis=1) / 2)
    graph = glaudio.Graph.from_scipy(np.isclose(cdist(points, points), 1), pulse)
    with TemporaryDirectory() as folder:
        signals = glaudio.encode(
            graph, Path(folder, "signals.h5"), steps=20, step_size=1, scale="none", structure="none"
        )
        plot("spread", signals, REPORTS / "spread.png")


if __name__ == "__main__":
    main()
