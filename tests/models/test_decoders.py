"""Each decoder against its equations, written as plain loops. Values and gradients must both agree."""

from functools import partial

import numpy as np
import pytest
import torch
from torch.nn import functional

from glaudio import GLAudioError
from glaudio.models import decoders
from glaudio.models.decoders import oscillator
from glaudio.models.layers import ACTIVATIONS
from glaudio.settings import ModelSettings

TIMES = 0.5 * np.arange(7)


def built(name, **settings):
    torch.manual_seed(0)
    decoder = decoders.build(ModelSettings.of({"decoder": name, "width": 4} | settings), 7, 4, TIMES, 2.0).double()
    for parameter in decoder.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return decoder


def assert_same(decoder, plain):
    x = torch.randn(5, 7, 4, dtype=torch.float64, requires_grad=True)
    outputs, weights = (decoder(x), plain(x)), torch.randn(5, 4)
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad((y * weights).sum(), [x, *decoder.parameters()]) for y in outputs))


def unrolled(layers, step):
    """Runs `step(layer, x, z, u) -> z, u` over time and up the layers, from rest."""

    def plain(x):
        for layer in layers:
            z = u = torch.zeros(len(x), 4, dtype=x.dtype)
            states = []
            for sample in x.unbind(1):
                z, u = step(layer, sample, z, u)
                states.append(z)
            x = torch.stack(states, 1)
        return x[:, -1]

    return plain


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("compiled", [True, False])
def test_oscillator(monkeypatch, activation, compiled):
    if not compiled:
        monkeypatch.setattr(oscillator, "CompiledScan", oscillator.Scan)
    decoder = built("oscillator", depth=2, dt=0.3, activation=activation)

    def step(layer, x, z, u):
        act = getattr(functional, activation if layer is decoder.stacks[0][0] else "relu")
        u = u + 0.3 * act(layer.stiffness * z + x @ layer.drive.weight.T + layer.drive.bias)
        return z + 0.3 * u, u

    assert_same(decoder, unrolled(decoder.stacks[0], step))


def test_cornn():
    decoder = built("cornn", depth=2, dt=0.3, direction="forward", decoder_options={"gamma": 2, "epsilon": 0.5})

    def step(layer, x, z, u):
        w, w_u = layer.coupling.chunk(2, dim=1)
        u = u + 0.3 * (torch.tanh(z @ w.T + u @ w_u.T + layer.drive(x)) - 2 * z - 0.5 * u)
        return z + 0.3 * u, u

    assert_same(decoder, unrolled(decoder.stacks[0], step))
    with pytest.raises(GLAudioError, match="stable"):
        built("cornn", dt=1.3)


def rnn_step(layer, x, s, _, activation=torch.tanh):
    weights = layer.state_dict(keep_vars=True)  # Under the names that stored runs have.
    return activation(s @ weights["recurrent.weight"].T + x @ weights["input.weight"].T), None


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_rnn_is_the_same_fused_or_not(activation):
    decoder = built("rnn", direction="forward", activation=activation)
    assert_same(decoder, unrolled(decoder.stacks[0], partial(rnn_step, activation=ACTIVATIONS[activation]())))
    looped = built("rnn", direction="forward", activation="gelu")
    torch.testing.assert_close(decoder.state_dict(), looped.state_dict())
    decoder.load_state_dict(looped.state_dict())


def gates(cell, x, h):
    return x @ cell.weight_ih_l0.T + cell.bias_ih_l0, h @ cell.weight_hh_l0.T + cell.bias_hh_l0


def lstm_step(layer, x, h, c):
    i, f, g, o = sum(gates(layer.cell, x, h)).chunk(4, dim=1)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c


def gru_step(layer, x, h, _):
    (xr, xz, xn), (hr, hz, hn) = (part.chunk(3, dim=1) for part in gates(layer.cell, x, h))
    keep = (xz + hz).sigmoid()
    return keep * h + (1 - keep) * (xn + (xr + hr).sigmoid() * hn).tanh(), None


def ssm_step(layer, x, _, state):
    modes = layer.resonators
    state = torch.polar((-modes.log_decay.exp()).exp(), modes.frequency) * state.reshape(5, 4, -1) + x[..., None]
    return x + layer.mixer(x + (torch.view_as_complex(modes.readout) * state).real.sum(2)), state


@pytest.mark.parametrize(
    ("name", "step"), [("rnn", rnn_step), ("lstm", lstm_step), ("gru", gru_step), ("ssm", ssm_step)]
)
def test_recurrences_in_each_direction(name, step):
    backward, both = built(name, depth=2), built(name, direction="both")
    assert_same(backward, lambda x: unrolled(backward.stacks[0], step)(x.flip(1)))
    ahead, back = (unrolled(stack, step) for stack in both.stacks)
    assert_same(both, lambda x: both.join(torch.cat([ahead(x), back(x.flip(1))], dim=1)))


def test_transformer(monkeypatch):
    monkeypatch.setattr("glaudio.models.decoders.transformer.LARGEST_BATCH", 2)
    decoder = built("transformer", decoder_options={"heads": 1})
    (layer,) = decoder.layers

    def plain(x):
        x, attention = x + decoder.positions, layer.self_attn
        q, k, v = (layer.norm1(x) @ attention.in_proj_weight.T + attention.in_proj_bias).chunk(3, dim=2)
        x = x + attention.out_proj((q @ k.mT / 2).softmax(2) @ v)
        return decoder.norm(x + layer.linear2(functional.gelu(layer.linear1(layer.norm2(x)))))[:, 0]

    assert_same(decoder, plain)


@pytest.mark.parametrize("unit", [False, True])
def test_mlp(unit):
    decoder = built("mlp", depth=1, decoder_options={"unit": unit, "agility": 3})
    norm, first, _, _, second = decoder.blocks[0].branch

    def plain(x):
        x = functional.gelu(x / x.norm(dim=2, keepdim=True)) if unit else x
        hidden = decoder.entry((x * 7 * (3 * decoder.attention).softmax(0)[:, None]).flatten(1))
        return functional.gelu(hidden + second(functional.gelu(first(norm(hidden)))))

    assert_same(decoder, plain)


def test_a_windowed_wave_is_heat():
    times, eigenvalues = 0.5 * np.arange(41), np.linspace(0, 2, 9)
    windows = decoders.fixed_windows(
        ModelSettings.of({"decoder": "window", "decoder_options": {"spans": [0, 0.1]}}), times
    )
    heat = np.exp(-np.outer([0, 2.0**2 / 2], eigenvalues))
    np.testing.assert_allclose(windows @ np.cos(np.outer(times, np.sqrt(eigenvalues))), heat, atol=1e-9)
    decoder = built("window")
    assert_same(decoder, lambda x: (torch.einsum("ntw,tw->nw", x, decoder.mixture.softmax(0)) + decoder.bias).relu())


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("lstn", {}, "Did you mean 'lstm'"),
        ("mlp", {"dt": 0.1}, "Leave out --dt"),
        ("ssm", {"decoder_options": {"sates": 2}}, "sates"),
        ("ssm", {"decoder_options": {"states": "many"}}, "states"),
        ("absent_module:Decoder", {}, "Cannot load"),
    ],
)
def test_a_wrong_decoder_or_option_is_refused(name, settings, message):
    with pytest.raises(GLAudioError, match=message):
        built(name, **settings)
