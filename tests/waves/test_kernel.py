import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import example, given
from hypothesis import strategies as st

from glaudio.waves import kernel
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel, VectorKernel
from tests.oracles import noise


def awkward_matrix(nodes, hub_entries, dtype, index_type, seed):
    """A third of the rows are empty, and one is a hub."""
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 9, nodes) * (random.random(nodes) < 2 / 3)
    lengths[random.integers(nodes)] = hub_entries
    indptr = np.concatenate([[0], np.cumsum(lengths)]).astype(index_type)
    indices = random.integers(nodes, size=indptr[-1]).astype(index_type)
    return sp.csr_array((random.standard_normal(indptr[-1]).astype(dtype), indices, indptr), (nodes, nodes))


def stepped(kind, matrix, current, previous, threads=1):
    stepper = kind(matrix)
    following = stepper.state(previous)
    with Crew(threads) as crew:
        stepper.step(stepper.state(current), following, crew)
    return following[:, : current.shape[1]]


@given(
    nodes=st.integers(1, 300),
    channels=st.integers(1, 80),
    hub_entries=st.sampled_from([0, 127, 128, 129, 5000]),
    dtype=st.sampled_from([np.float32, np.float64]),
    index_type=st.sampled_from([np.int32, np.int64]),
)
@example(nodes=1, channels=1, hub_entries=0, dtype=np.float32, index_type=np.int32)
def test_the_compiled_step_agrees_with_scipy(nodes, channels, hub_entries, dtype, index_type):
    matrix = awkward_matrix(nodes, hub_entries, dtype, index_type, seed=nodes)
    current, previous = noise(nodes, channels), noise(nodes, channels, seed=1)
    wanted = matrix.astype(np.float64) @ current - previous
    rounding = 8 * np.finfo(dtype).eps * (abs(matrix.copy()) @ np.abs(current) + np.abs(previous)) + 1e-12
    for kind in (Kernel, VectorKernel):
        found = stepped(kind, matrix, current, previous)
        assert found.dtype == dtype
        assert (np.abs(found - wanted) <= rounding).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_threads_and_neighbouring_channels_leave_the_bytes_alone(monkeypatch, dtype):
    monkeypatch.setattr(kernel, "PART_COST", 200)
    matrix, current, previous = awkward_matrix(500, 3000, dtype, np.int32, 0), noise(500, 21), noise(500, 21, seed=1)
    assert len(VectorKernel(matrix).parts) > 20
    alone = stepped(VectorKernel, matrix, current, previous)
    assert alone.tobytes() == stepped(VectorKernel, matrix, current, previous, threads=2).tobytes()
    assert alone[:, 4:7].tobytes() == stepped(VectorKernel, matrix, current[:, 4:7], previous[:, 4:7]).tobytes()


@pytest.mark.parametrize("kind", [Kernel, VectorKernel])
def test_a_hub_of_a_million_keeps_float32s_precision(kind):
    """A running sum in float32 is a per cent out here."""
    count = 10**6
    hub = sp.csr_array((np.full(count, 0.1, np.float32), np.zeros(count, int), [0, count]), (1, 1))
    assert stepped(kind, hub, np.ones((1, 1)), np.zeros((1, 1))).item() == pytest.approx(1e5, rel=2e-6)


@pytest.mark.parametrize("kind", [Kernel, VectorKernel])
def test_the_sequences_are_chebyshev_polynomials_and_powers(kind):
    angles, crew = np.linspace(0, 3, 7)[:, None], Crew(1)
    stepper, ones = kind(sp.diags_array(2 * np.cos(angles[:, 0]), format="csr")), np.ones((7, 1))
    for k, state in enumerate(islice(stepper.polynomials(ones, crew), 6)):
        np.testing.assert_allclose(state, np.cos(k * angles), atol=1e-12)
    for k, state in enumerate(islice(stepper.powers(ones, crew), 6)):
        np.testing.assert_allclose(state, (2 * np.cos(angles)) ** k, atol=1e-12)


def test_a_small_job_never_loads_the_compiler():
    code = "import sys, glaudio; glaudio.encode(glaudio.prepare('demo'), 's.h5'); print('llvmlite' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
