import matplotlib.image
import numpy as np
import pytest
from scipy.io import wavfile

import glaudio
from glaudio import Graph
from glaudio.views import plots
from tests.oracles import BARE, SHAPES

FREQUENCY = 2 * np.sin(np.pi * 4 / 30)


@pytest.fixture
def tone():
    """One Fourier mode of a cycle, so every node hears one frequency."""
    graph = Graph.from_scipy(
        SHAPES["cycle"], np.cos(2 * np.pi * 4 * np.arange(30) / 30), node_ids=[f"$\\n{i}$" for i in range(30)]
    )
    return glaudio.encode(graph, "s.h5", laplacian="combinatorial", steps=200, step_size=0.25, layout="compact", **BARE)


@pytest.mark.parametrize("kind", ["waveform", "spectrum", "spread", "energy", "training"])
def test_each_plot_is_a_picture_in_colour(cli, tone, node_run, kind):
    cli(f"plot {kind} -o picture.png", node_run if kind == "training" else tone)
    assert np.ptp(matplotlib.image.imread("picture.png")[..., :3], axis=2).max() > 0.3


def test_the_spectrum_peaks_at_the_modes_frequency_and_the_energy_is_its_own(tone):
    signals = glaudio.open(tone)
    frequencies, amplitudes = plots.spectrum(signals, 0, ()).axes[0].lines[0].get_data()
    assert (frequencies[amplitudes.argmax()], amplitudes.max()) == pytest.approx((FREQUENCY, 1), abs=0.01)
    times, energy = plots.energy(signals, ()).axes[0].lines[0].get_data()
    np.testing.assert_allclose(energy, 15 * (FREQUENCY * np.cos(FREQUENCY * times)) ** 2, atol=1e-3)


def test_the_sound_has_the_right_pitch_and_no_clipping_or_clicks(cli, tone):
    cli("listen s.h5 -o node.wav --seconds 1 --node", "$\\n0$")
    rate, sound = wavfile.read("node.wav")
    sound = sound / 32768
    assert np.abs(np.fft.rfft(sound)).argmax() == pytest.approx(880 * FREQUENCY / 2, rel=0.03)
    assert (len(sound), sound[0], sound[-1]) == (rate, 0, 0)
    assert 0.5 < np.abs(sound).max() < 0.9
    assert np.abs(np.diff(sound)).max() < 2 * np.pi * 880 / rate
    assert "no node 'x'" in cli.refusal("listen s.h5 -o node.wav --node x")
