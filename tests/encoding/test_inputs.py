"""Quantiles, singular vectors, and the random-walk operator."""

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.stats

import glaudio
from glaudio import GLAudioError, Graph, theory
from tests.oracles import SHAPES, error, noise, stepped

WEIGHTS = SHAPES["six decades"].toarray()
WALK = np.eye(40) - (WEIGHTS + np.eye(40)) / (WEIGHTS.sum(axis=1, keepdims=True) + 1)
RANDOM_WALK = {"laplacian": "random-walk"}


@pytest.mark.parametrize("layout", ["samples", "compact"])
@pytest.mark.parametrize("method", ["chebyshev", "spectral", "leapfrog", "hops"])
def test_the_random_walk_wave_obeys_its_own_unsymmetric_equation(heard, method, layout):
    x = np.column_stack([noise(40, 2), np.ones(40)])
    signal, times = heard(Graph.from_scipy(WEIGHTS, x), method=method, layout=layout, **RANDOM_WALK)
    system = np.block([[np.zeros((40, 40)), np.eye(40)], [-WALK, np.zeros((40, 40))]])
    wanted = np.stack([scipy.linalg.expm(t * system)[:40, :40] @ x for t in times], axis=1)
    assert error(signal, stepped(method, WALK, x, 16, times[1]) if method in ("leapfrog", "hops") else wanted) < 1e-4
    np.testing.assert_allclose(signal[:, :, 2], 1, atol=1e-4)


def test_the_theory_holds_for_the_random_walk(heard):
    graph = Graph.from_scipy(WEIGHTS, np.eye(40))
    signal, times = heard(graph, **RANDOM_WALK)
    np.testing.assert_allclose(theory.sensitivity(graph, 3, 7, **RANDOM_WALK), signal[3, :, 7], atol=1e-4)
    values, loudness, directions = theory.receptive_field(graph, 3, **RANDOM_WALK)
    np.testing.assert_allclose(np.cos(np.outer(times, values**0.5)) * loudness @ directions.T, signal[3], atol=1e-4)
    x = noise(40, 1)
    energy = theory.dirichlet_energy(graph, np.stack([x, np.ones((40, 1))], axis=1), **RANDOM_WALK)
    np.testing.assert_allclose(energy, [(WEIGHTS * (x - x.T) ** 2).sum() / 2, 0], rtol=1e-5, atol=1e-8)
    constants = [Graph.from_scipy(weights, np.ones(40)) for weights in (WEIGHTS, np.eye(40, k=1))]
    assert theory.sound_the_same(*constants, **RANDOM_WALK)
    assert not theory.sound_the_same(*constants)


def test_quantiles_make_a_skewed_channel_normal_and_are_repeated(heard):
    x = np.column_stack([np.exp(4 * noise(2000, 1)), np.arange(2000) % 2])
    whole = glaudio.encode(Graph.from_scipy(sp.eye_array(2000, k=1), x), "s.h5", scale="quantile", structure="none")
    scaled = glaudio.open(whole)[:, 0]
    wanted = scipy.stats.norm.ppf((scipy.stats.rankdata(x[:, 0]) - 0.5) / 2000).clip(-2.58, 2.58)
    assert np.abs(scaled[:, 0] - wanted).mean() < 0.02
    np.testing.assert_allclose(scaled[:, 1], 2 * x[:, 1] - 1, atol=1e-6)
    part = glaudio.encode(Graph.from_scipy(sp.eye_array(9, k=1), x[:9]), "part.h5", like=whole)
    np.testing.assert_allclose(glaudio.open(part)[:, 0], scaled[:9], atol=1e-6)


@pytest.mark.parametrize("storage", [np.array, sp.csr_array])
def test_channels_are_the_leading_singular_vectors_and_a_run_repeats_them(storage):
    x = noise(70, 3) * [9, 5, 2] @ noise(3, 50, seed=1) + 0.01 * noise(70, 50)
    graph = Graph.from_scipy(SHAPES["path"], storage(x), np.arange(70) % 2)
    signals = glaudio.open(glaudio.encode(graph, "s.h5", channels=2, scale="none"))
    left, values, _ = np.linalg.svd(x, full_matrices=False)
    assert signals.channels == ["component0", "component1", "log_degree"]
    assert error(np.abs(signals[:, 0, :2]), np.abs(left[:, :2] * values[:2])) < 1e-4
    glaudio.train("s.h5", "run", decoder="mlp", epochs=1)
    new = Graph.from_scipy(SHAPES["cycle"], storage(x[:30]))
    assert error(glaudio.open(glaudio.encode(new, "new.h5", like="run"))[:, 0, :2], signals[:30, 0, :2]) < 1e-5
    with pytest.raises(GLAudioError, match="other singular vectors"):
        glaudio.predict("run", glaudio.encode(new, "own.h5", channels=2, scale="none"), "p.csv")
    with pytest.raises(GLAudioError, match="would not narrow"):
        glaudio.encode(graph, "s2.h5", channels=50)


def test_narrow_columns_pass_beside_a_wide_ones_components():
    nodes = pd.DataFrame({"age": np.arange(30.0), "v": list(noise(30, 9))})
    graph = glaudio.prepare(edges=pd.DataFrame({"from": [0], "to": [1]}), nodes=nodes.rename_axis("id"))
    signals = glaudio.open(glaudio.encode(graph, "s.h5", channels=2, scale="none", structure="none"))
    assert signals.channels == ["component0", "component1", "age"]
    np.testing.assert_allclose(signals[:, 0, 2], nodes["age"], atol=1e-4)
