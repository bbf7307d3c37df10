from itertools import islice, pairwise

import numpy as np
import pygsp
import pytest
import scipy.linalg
import scipy.sparse as sp

from glaudio import GLAudioError, Graph
from glaudio.waves.recurrence import RECURRENCES, leapfrog, stable_bound
from tests.oracles import SHAPES, dense_laplacian, error, exact, noise

WEIGHTS = SHAPES["six decades"]
OPERATOR = dense_laplacian(WEIGHTS, "normalized")
X = noise(40).astype(float)


@pytest.mark.parametrize(("method", "order"), [("leapfrog", 1), ("verlet", 2)])
def test_order_of_convergence(method, order):
    steps, wanted = np.array([50, 100, 200, 400]), exact(OPERATOR, X, [4.0])[:, 0]
    errors = [error(next(islice(RECURRENCES[method](OPERATOR, X, 4 / n), n, None)), wanted) for n in steps]
    assert np.polyfit(np.log(4 / steps), np.log(errors), 1)[0] == pytest.approx(order, abs=0.05)


def test_leapfrog_conserves_its_energy():
    h = 0.9
    pairs = pairwise(islice(leapfrog(OPERATOR, X, h), 2000))
    energies = [np.sum(((after - now) / h) ** 2) + np.vdot(now, OPERATOR @ after) for now, after in pairs]
    np.testing.assert_allclose(energies, energies[0], rtol=1e-10)


def test_the_encoders_series_equals_the_literal_recurrence(heard):
    signal, _ = heard(Graph.from_scipy(WEIGHTS, X), method="leapfrog", laplacian="normalized", steps=200, step_size=0.1)
    assert error(signal, np.stack(list(islice(leapfrog(OPERATOR, X, 0.1), 201)), axis=1)) < 1e-5


def test_an_unstable_step_is_told_the_largest_stable_one():
    complete = sp.csr_array(dense_laplacian(SHAPES["complete"], "combinatorial"))  # lambda_max is 25.
    assert stable_bound(complete, 0.39) == pytest.approx(25)
    with pytest.raises(GLAudioError, match=r"largest stable step is 0\.3999"):
        stable_bound(complete, 0.41)


def test_verlet_is_pygsps_wave(heard):
    peer = pygsp.graphs.Graph(sp.csr_matrix(WEIGHTS), lap_type="normalized")
    peer.compute_fourier_basis()
    bank = pygsp.filters.Wave(peer, time=list(range(13)), speed=0.5 * np.sqrt(peer.lmax))
    signal, _ = heard(Graph.from_scipy(WEIGHTS, X), method="verlet", laplacian="normalized", steps=12, step_size=0.5)
    assert error(signal, bank.filter(X[:, :, None], method="exact").transpose(0, 2, 1)) < 1e-5


@pytest.mark.parametrize("method", ["chebyshev", "spectral"])
def test_the_exact_wave_solves_the_first_order_system(heard, method):
    system = np.block([[np.zeros((40, 40)), np.eye(40)], [-OPERATOR, np.zeros((40, 40))]])
    signal, times = heard(Graph.from_scipy(WEIGHTS, X), method=method, laplacian="normalized")
    assert error(signal, np.stack([scipy.linalg.expm(t * system)[:40, :40] @ X for t in times], axis=1)) < 1e-5
