"""What a node hears, made audible."""

import logging
from collections.abc import Sequence

import numpy as np
from scipy.io import wavfile

from glaudio.outputs import AnyPath, Kind, exported
from glaudio.store.reader import Signals
from glaudio.views.selection import chosen_channels

log = logging.getLogger(__name__)

RATE = 44_100
PEAK = 0.8
FADE_SECONDS = 0.02
OVERSAMPLING = 64


def listen(
    signals: AnyPath,
    output: AnyPath,
    node: str,
    channel: Sequence[str] = (),
    seconds: float = 2.0,
    pitch: float = 880.0,
) -> None:
    with Signals(signals) as source:
        heard = source[source.index_of(node)]
        channels = chosen_channels(source, channel, heard, 1)
        # The highest mode makes sqrt(bound) / (2 pi) turns in a unit of the wave's time.
        samples_per_second = 2 * np.pi * pitch / source.spec.bound**0.5 / source.times[1]
        sound = tone(heard[:, channels].sum(axis=1, dtype=np.float64), samples_per_second, seconds)
        names = ", ".join(source.channels[index] for index in channels)
    if not sound.any():
        log.warning("Node %r hears nothing audible in %s, so the file is silent.", node, names)
    with exported(output, Kind.starting("a WAV file", rb"RIFF....WAVE")) as partial:
        wavfile.write(partial, RATE, np.round(sound * 32767).astype(np.int16))
    log.info("Wrote %s: node %r, channel %s.", output, node, names)


def tone(heard: np.ndarray, samples_per_second: float, seconds: float) -> np.ndarray:
    """Sound at `RATE` that plays ``heard`` forward and backward in a loop.

    A recording lasts only a few turns. Mirrored, it repeats without a jump, and Fourier
    interpolation fills in between its samples. The constant part is removed, and both ends fade.
    """
    loop = np.concatenate([heard, heard[-2:0:-1]])
    spectrum = np.fft.rfft(loop)
    hertz = np.fft.rfftfreq(len(loop)) * samples_per_second
    spectrum[(hertz == 0) | (hertz > 0.4 * RATE)] = 0
    table = np.fft.irfft(spectrum, OVERSAMPLING * len(loop)) * OVERSAMPLING
    time = np.arange(round(seconds * RATE)) / RATE
    if np.abs(table).max() <= 1e-5 * np.abs(heard).max():
        return np.zeros_like(time)
    sound = np.interp(time * samples_per_second * OVERSAMPLING, np.arange(len(table)), table, period=len(table))
    edge = np.minimum(np.minimum(time, time[::-1]) / FADE_SECONDS, 1)
    sound *= np.sin(np.pi / 2 * edge) ** 2 * np.exp(-2 * time / seconds)
    return PEAK * sound / np.abs(sound).max()
