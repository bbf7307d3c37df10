import numpy as np
import scipy.sparse as sp
import torch

from glaudio.models.frontend import Frontend
from glaudio.models.gcn import Adjacency, Spread
from glaudio.models.layers import ChannelDropout
from glaudio.models.model import Model
from glaudio.settings import ModelSettings
from tests.oracles import SHAPES, dense_laplacian


def test_embedding_coefficients_equals_embedding_samples():
    settings = ModelSettings.of({"decoder": "gru", "width": 8, "embedding": "linear", "normalize": "none", "stride": 2})
    model, coefficients = Model(settings, np.arange(20.0), 5, 2.0, 3), torch.randn(6, 4, 5)
    basis = torch.linalg.qr(torch.randn(20, 4)).Q
    model.attach(None)
    wanted = model(model.frontend(basis @ coefficients))
    model.attach(basis.numpy())
    assert model.frontend(coefficients).shape == (6, 4, 5)
    torch.testing.assert_close(model(model.frontend(coefficients)), wanted)


def test_whitening_decorrelates_each_channels_samples_and_spares_a_constant_one():
    x = torch.randn(4000, 3, 2, generator=torch.Generator().manual_seed(0)).cumsum(1) * torch.tensor([50.0, 0]) + 7
    frontend = Frontend(range(3), None, 2, "whiten")
    frontend.attach(None, can_defer=False)
    frontend.fit(x.split(999))
    torch.testing.assert_close(frontend(x)[:, :, 0].T.cov(), torch.eye(3), atol=0.02, rtol=0)
    assert frontend(x)[:, :, 1].abs().max() < 1e-3


def test_channel_dropout_silences_whole_waves_at_its_rate():
    torch.manual_seed(0)
    kept = ChannelDropout(0.3)(torch.ones(300, 4, 101))
    assert (kept == kept[:, :1]).all()
    assert abs((kept == 0).float().mean() - 0.3) < 0.01
    assert abs(kept.mean() - 1) < 0.02


def test_a_closed_gate_deafens_the_model_to_that_channel_alone():
    settings = ModelSettings.of({"decoder": "mlp", "width": 8, "embedding": "none", "normalize": "none", "gate": True})
    model, x = Model(settings, np.arange(3.0), 4, 2.0, 2).eval(), torch.randn(6, 3, 4, requires_grad=True)
    model.attach(None)
    model.gate.gain.data[2] = 0
    model(x).sum().backward()
    assert (x.grad.abs().sum((0, 1)) > 0).tolist() == [True, True, False, True]


def test_the_gcns_product_and_its_gradient_are_the_dense_ones():
    matrix = sp.csr_array(dense_laplacian(SHAPES["components"]))
    adjacency = Adjacency(*(torch.from_numpy(part) for part in (matrix.indptr, matrix.indices, matrix.data)))
    x, weights = torch.randn(2, matrix.shape[0], 3, dtype=torch.float64).unbind()
    outputs = Spread.apply(x.requires_grad_(), adjacency), torch.from_numpy(matrix.toarray()) @ x
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad((y * weights).sum(), x) for y in outputs))
