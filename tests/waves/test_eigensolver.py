import logging
import os
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import glaudio
from glaudio import GLAudioError, Graph
from glaudio.waves.eigensolver import lowest_modes
from glaudio.waves.modes import decompose
from tests.oracles import BARE, SHAPES, adjacency, dense_laplacian, error, exact, noise

LARGE = {
    "tree": adjacency(nx.balanced_tree(3, 6)),
    "hypercube": adjacency(nx.hypercube_graph(11)),
    "scale-free": adjacency(nx.barabasi_albert_graph(1200, 2, seed=0)),
    "path": adjacency(nx.path_graph(1500)),
}
DROP = {"method": "spectral", "modes": 10, "remainder": "drop"}


@pytest.mark.parametrize("name", LARGE)
def test_the_band_limited_signal_keeps_whole_eigenspaces_in_any_node_order(heard, name):
    weights = LARGE[name]
    x, order = noise(weights.shape[0]), np.random.default_rng(0).permutation(weights.shape[0])
    signal, times = heard(Graph.from_scipy(weights, x), **DROP)
    assert error(signal, exact(dense_laplacian(weights), x, times, modes=10)) < 1e-4
    assert error(heard(Graph.from_scipy(weights[order][:, order], x[order]), **DROP)[0], signal[order]) < 1e-4


def test_the_remainder_makes_any_number_of_modes_exact(heard):
    x = noise(1093)
    signal, times = heard(Graph.from_scipy(LARGE["tree"], x), method="spectral", modes=3)
    assert error(signal, exact(dense_laplacian(LARGE["tree"]), x, times)) < 1e-5


def test_every_component_has_its_zero_mode():
    operator = sp.csr_array(dense_laplacian(sp.block_diag([SHAPES["components"], LARGE["scale-free"]])))
    values = np.concatenate([batch.values.ravel() for batch in decompose(operator, 2, count=1)])
    assert len(values) == 41
    assert np.abs(values).max() < 1e-9


def test_it_says_when_it_has_not_converged():
    with pytest.raises(GLAudioError, match="did not converge"):
        lowest_modes(sp.csr_array(dense_laplacian(LARGE["scale-free"])), 10, 2, most_columns=100, rounds=1)


def test_the_loss_is_stored():
    x = noise(70)
    with glaudio.open(glaudio.encode(Graph.from_scipy(SHAPES["path"], x), "s.h5", **BARE, **DROP)) as signals:
        kept = exact(dense_laplacian(SHAPES["path"]), x, [0], modes=10)[:, 0]
        assert signals.lost == pytest.approx(np.linalg.norm(x - kept) / np.linalg.norm(x))


def test_eigenpairs_are_reused_when_only_the_times_change_and_a_damaged_cache_is_not(caplog):
    caplog.set_level(logging.INFO)
    graph = Graph.from_scipy(LARGE["scale-free"], noise(1200))
    first = glaudio.encode(graph, "a.h5", **DROP).read_bytes()
    glaudio.encode(graph, "b.h5", steps=5, **DROP)
    assert caplog.text.count("Reused 10 eigenpairs") == 1
    assert glaudio.encode(graph, "c.h5", **DROP).read_bytes() == first
    (entry,) = Path(os.environ["GLAUDIO_CACHE"]).iterdir()
    entry.write_bytes(entry.read_bytes()[:5000])
    assert glaudio.encode(graph, "d.h5", **DROP).read_bytes() == first
