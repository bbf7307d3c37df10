import networkx as nx
import numpy as np
import pytest

from glaudio import Graph, theory
from tests.oracles import SHAPES, adjacency, dense_laplacian, expected, noise


def test_a_node_hears_one_direction_in_each_eigenspace(heard):
    weights, x = SHAPES["complete"], noise(25, 1)
    field = theory.receptive_field(Graph.from_scipy(weights), 3, laplacian="combinatorial")
    np.testing.assert_allclose(field.eigenvalues, [0, 25], atol=1e-10)
    np.testing.assert_allclose(field.loudness**2, [1 / 25, 24 / 25])
    inaudible = x - field.directions @ (field.directions.T @ x)
    signal, _ = heard(Graph.from_scipy(weights, inaudible), laplacian="combinatorial")
    assert np.abs(signal[3]).max() < 1e-5 < np.abs(signal[4]).max()


def test_the_middle_of_a_path_is_deaf_to_its_odd_modes():
    graph = Graph.from_scipy(adjacency(nx.path_graph(5)))
    assert [len(theory.receptive_field(graph, node).eigenvalues) for node in (0, 2)] == [5, 3]


def test_the_energy_of_one_mode_swings_and_does_not_decay(heard):
    graph = Graph.from_scipy(np.eye(2, k=1), [1, -1])
    signal, times = heard(graph, laplacian="combinatorial", steps=100)
    energy = theory.dirichlet_energy(graph, signal, laplacian="combinatorial")
    np.testing.assert_allclose(energy, 4 * np.cos(np.sqrt(2) * times) ** 2, atol=1e-4)


@pytest.mark.parametrize("method", ["chebyshev", "leapfrog", "hops"])
def test_sensitivity_is_the_response_to_an_impulse(method):
    found = theory.sensitivity(Graph.from_scipy(SHAPES["cycle"]), 2, 6, method=method, step_size=0.5)
    wanted = expected(method, dense_laplacian(SHAPES["cycle"]), np.eye(30)[:, [6]], 0.5 * np.arange(17))
    np.testing.assert_allclose(found, wanted[2, :, 0], atol=1e-10)


@pytest.mark.parametrize(("x", "same"), [([1, 0, -1, 1, 0, -1], True), ([1, 0, 0, 0, 0, 0], False)])
def test_theorem_2_1_on_a_hexagon_and_two_triangles(heard, x, same):
    shapes = nx.cycle_graph(6), nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3))
    a, b = (Graph.from_scipy(adjacency(shape), x) for shape in shapes)
    powers = [[np.linalg.matrix_power(dense_laplacian(adjacency(s)), n) @ x for n in range(12)] for s in shapes]
    assert np.allclose(*powers) == same
    assert np.allclose(heard(a)[0], heard(b)[0], atol=1e-5) == same
    assert theory.sound_the_same(a, b) == same
