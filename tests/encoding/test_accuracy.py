import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from glaudio import Graph
from glaudio.encoding import plan
from glaudio.waves import kernel
from tests.oracles import LAPLACIANS, SHAPES, adjacency, dense_laplacian, error, expected, noise

METHODS = ("chebyshev", "spectral", "leapfrog", "verlet", "hops")
CASES = [(method, kind) for method in METHODS for kind in LAPLACIANS if (method, kind) != ("hops", "combinatorial")]


@pytest.fixture(params=["scipy", "compiled"])
def either_kernel(request, monkeypatch):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", 0 if request.param == "compiled" else np.inf)


@pytest.mark.parametrize("tolerance", [1e-1, 1e-2, 1e-3, 1e-4, 1e-5])
@pytest.mark.parametrize("steps", [16, 120])
def test_the_tolerance_bounds_the_error_and_is_not_far_above_it(heard, tolerance, steps):
    """With every impulse as a channel, a sample is the filter's matrix, and its norm is the worst case."""
    operator, impulses = dense_laplacian(SHAPES["cycle"], "normalized"), np.eye(30)
    graph = Graph.from_scipy(SHAPES["cycle"], impulses)
    signal, times = heard(graph, laplacian="normalized", tolerance=tolerance, steps=steps)
    reached = np.linalg.norm(signal - expected("chebyshev", operator, impulses, times), 2, axis=(0, 2)).max()
    assert tolerance / 30 < reached < tolerance


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("layout", "steps"), [("samples", 16), ("compact", 16), ("samples", 150)])
def test_the_compiled_kernel_serves_every_solver(heard, monkeypatch, method, layout, steps):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", 0)
    x, weights, modes = noise(40, 5), SHAPES["six decades"], 3 if method == "spectral" else None
    signal, times = heard(Graph.from_scipy(weights, x), method=method, layout=layout, steps=steps, modes=modes)
    assert error(signal, expected(method, dense_laplacian(weights), x, times)) < 1e-5


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("method", "kind"), CASES)
def test_every_method_and_layout_matches_a_dense_reference(heard, shape, method, kind):
    x = noise(SHAPES[shape].shape[0])
    graph = Graph.from_scipy(SHAPES[shape], x)
    for layout, steps, shift in (("samples", 16, False), ("compact", 16, method != "hops"), ("samples", 150, False)):
        signal, times = heard(graph, method=method, laplacian=kind, layout=layout, steps=steps, shift=shift)
        assert error(signal, expected(method, dense_laplacian(SHAPES[shape], kind, shift), x, times)) < 1e-4


@pytest.mark.parametrize("layout", ["samples", "compact"])
@pytest.mark.parametrize(("method", "n"), [("chebyshev", 20_000), ("spectral", 4200)])
def test_a_big_star_follows_its_closed_form(heard, either_kernel, method, n, layout):
    """L has the eigenvalues 0, 1 and n. A hub's long sum is where float32 would fail."""
    x = 1 + np.abs(noise(n, 1)).astype(float)
    star = sp.coo_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    signal, times = heard(Graph.from_scipy(star, x), method=method, laplacian="combinatorial", layout=layout)
    top = np.append(n - 1, -np.ones(n - 1))[:, None]
    fast = top * np.vdot(top, x) / np.vdot(top, top)
    wanted = x.mean() + (x - x.mean() - fast) * np.cos(times) + fast * np.cos(np.sqrt(n) * times)
    assert error(signal[:, :, 0], wanted) < 1e-4


def test_a_cycles_fourier_mode_is_a_pure_tone(heard):
    x = np.cos(2 * np.pi * 4 * np.arange(30) / 30)
    signal, times = heard(Graph.from_scipy(SHAPES["cycle"], x), laplacian="combinatorial", steps=40, step_size=2.5)
    assert error(signal[:, :, 0], np.outer(x, np.cos(2 * np.sin(np.pi * 4 / 30) * times))) < 1e-5


@pytest.mark.parametrize("layout", ["samples", "compact"])
def test_a_step_that_only_the_true_eigenvalue_allows_runs(heard, layout):
    x, weights = noise(25), SHAPES["complete"]
    signal, times = heard(Graph.from_scipy(weights, x), method="leapfrog", step_size=1.9, steps=60, layout=layout)
    assert error(signal, expected("leapfrog", dense_laplacian(weights), x, times)) < 1e-4


@given(st.integers(1, 30), st.floats(0, 0.5), st.sampled_from(CASES), st.randoms(use_true_random=False))
def test_relabelling_only_permutes_the_signal(heard, nodes, density, case, random):
    weights, x = adjacency(nx.gnp_random_graph(nodes, density, seed=nodes)), noise(nodes)
    order, options = random.sample(range(nodes), nodes), {"method": case[0], "laplacian": case[1], "structure": "echo"}
    signal, _ = heard(Graph.from_scipy(weights, x), **options)
    assert error(heard(Graph.from_scipy(weights[order][:, order], x[order]), **options)[0], signal[order]) < 1e-5


@pytest.mark.parametrize("layout", ["samples", "compact"])
@pytest.mark.parametrize("method", METHODS)
def test_a_collection_cut_into_tiles_has_the_right_signal_and_echo(heard, monkeypatch, method, layout):
    monkeypatch.setattr(plan, "TILE_BYTES", 200_000)
    sizes = [3 + n % 8 for n in range(45)]
    weights = sp.block_diag([adjacency(nx.gnp_random_graph(size, 0.5, seed=size)) for size in sizes])
    x, operator = noise(sum(sizes), 70), dense_laplacian(weights)
    graph = Graph.from_scipy(weights, x, offsets=np.cumsum([0, *sizes]))
    signal, times = heard(graph, method=method, layout=layout, structure="echo", steps=8)
    assert error(signal[:, :, :70], expected(method, operator, x, times)) < 1e-4
    assert error(signal[:, :, -1], expected(method, operator, np.eye(len(x)), times).diagonal(0, 0, 2).T) < 1e-4
