"""The wave crossing a small graph, as a row of snapshots."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from scipy.sparse.csgraph import breadth_first_order, shortest_path
from sklearn.manifold import smacof

from glaudio.graph.laplacian import upper_triangle
from glaudio.store.reader import Signals
from glaudio.views.canvas import canvas, literal
from glaudio.views.selection import chosen_channels

MOST_NODES = 300
SNAPSHOTS = 6


def spread(signals: Signals, node: int, channels: Sequence[str]) -> Figure:
    """The node's component or, if that is large, the nodes nearest to it."""
    graph = signals.graph()
    edges = upper_triangle(graph, np.ones(len(graph.edges)))
    near = breadth_first_order(edges, node, directed=False, return_predecessors=False)[:MOST_NODES]
    index = chosen_channels(signals, channels, signals[node], 1)[0]
    samples = np.unique(np.linspace(0, len(signals.times) - 1, SNAPSHOTS).round().astype(int))
    values = np.stack([signals[member][samples, index] for member in near])
    links = edges[near][:, near].tocoo()
    places = positions(links)
    # The first sample is often one tall spike, which would wash out all the others.
    limit = float(np.abs(values[:, 1:]).max()) or 1.0
    figure, axes = canvas(1, len(samples), panel=(2.0, 2.6))
    for ax, sample, colours in zip(axes, samples, values.T, strict=True):
        ax.add_collection(LineCollection(list(places[np.column_stack(links.coords)]), colors="0.75", linewidths=0.6))
        size = np.clip(4500 / len(near), 10, 90)
        dots = ax.scatter(
            places[:, 0],
            places[:, 1],
            size,
            colours,
            cmap="RdBu_r",
            vmin=-limit,
            vmax=limit,
            ec="0.45",
            lw=0.3,
            zorder=3,
        )
        ax.set(title=f"t = {signals.times[sample]:.3g}", aspect="equal")
        ax.set_axis_off()
    figure.colorbar(dots, ax=axes, shrink=0.7, pad=0.01, label=literal(signals.channels[index]))
    return figure


def positions(links: sp.coo_array) -> np.ndarray:
    """``(nodes, 2)`` places whose distances follow the graph's: classical scaling, then stress majorisation."""
    count = links.shape[0]
    if count < 3:
        return np.eye(count, 2)
    distances = shortest_path(links.tocsr(), directed=False, unweighted=True)
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    start = vectors[:, :-3:-1] * np.sqrt(np.abs(values[:-3:-1])) + np.random.default_rng(0).normal(0, 0.01, (count, 2))
    return np.asarray(smacof(distances, init=start, n_init=1)[0])
