"""Pictures of a signal file or a run."""

import csv
import logging
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from glaudio.errors import GLAudioError
from glaudio.graph.hdf5 import as_damage_to
from glaudio.outputs import AnyPath
from glaudio.store.reader import Signals
from glaudio.store.run import HISTORY, read_file, read_metrics, read_run
from glaudio.views.canvas import canvas, literal, save
from glaudio.views.selection import channel_index, chosen_channels
from glaudio.views.spread import spread
from glaudio.waves.theory import dirichlet_energy

log = logging.getLogger(__name__)

CHANNELS_SHOWN = 4
ENERGY_BYTES = 1 << 29


def plot(kind: str, file: AnyPath, output: AnyPath, node: str | None = None, channel: Sequence[str] = ()) -> None:
    if kind == "training":
        figure = training(file)
    else:
        with Signals(file) as signals:
            index = 0 if node is None else signals.index_of(node)
            if kind == "energy":
                figure = energy(signals, channel)
            else:
                figure = {"waveform": waveform, "spectrum": spectrum, "spread": spread}[kind](signals, index, channel)
    save(figure, output)
    log.info("Wrote %s.", output)


def waveform(signals: Signals, node: int, channels: Sequence[str]) -> Figure:
    figure, (ax,) = canvas()
    heard = signals[node]
    for index in chosen_channels(signals, channels, heard, CHANNELS_SHOWN):
        ax.plot(
            signals.times, heard[:, index], ".-" if len(heard) < 50 else "-", label=literal(signals.channels[index])
        )
    ax.set(title=f"What node {literal(signals.node_ids[node])} hears", xlabel="time", ylabel="displacement")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def spectrum(signals: Signals, node: int, channels: Sequence[str]) -> Figure:
    """A cosine transform under half a Hann window, scaled so that a lone mode peaks at its amplitude."""
    figure, (ax,) = canvas()
    heard, times = signals[node], signals.times
    window = np.cos(np.pi / 2 * times / (times[-1] + times[1])) ** 2
    window[0] /= 2
    frequencies = np.linspace(0, min(np.pi / times[1], 1.15 * signals.spec.bound**0.5), 600)
    waves = np.cos(np.outer(frequencies, times))
    transform = waves * window / (waves**2 @ window)[:, None]
    for index in chosen_channels(signals, channels, heard, CHANNELS_SHOWN):
        ax.plot(frequencies, np.abs(transform @ heard[:, index]), label=literal(signals.channels[index]))
    title = f"The spectrum at node {literal(signals.node_ids[node])}"
    ax.set(title=title, xlabel=r"angular frequency, $\sqrt{\lambda}$", ylabel="amplitude")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def energy(signals: Signals, channels: Sequence[str]) -> Figure:
    """Summed over the named channels or over all propagated ones, a few at a time."""
    settings, (nodes, samples, _), width = signals.spec.settings, signals.shape, signals.grid.chunk[2]
    propagated = np.flatnonzero([voice.played for voice in signals.voices for _ in range(voice.channels)])
    chosen = np.unique([channel_index(signals, name) for name in channels] or propagated)
    graph, total, step = signals.graph(), np.zeros(samples), max(1, ENERGY_BYTES // (4 * nodes * samples))
    for column in np.unique(chosen // width):
        within = chosen[chosen // width == column] % width
        for group in np.split(within, range(step, len(within), step)):
            signal = np.empty((nodes, samples, len(group)), np.float32)
            for part in np.split(np.arange(nodes), range(4096, nodes, 4096)):
                stored = signals.stored(part, range(column, column + 1))[:, :, group]
                signal[part] = stored if signals.basis is None else signals.basis @ stored
            total += dirichlet_energy(graph, signal, laplacian=settings.laplacian, shift=settings.shift)
    figure, (ax,) = canvas()
    ax.plot(signals.times, total, ".-" if samples < 50 else "-")
    ax.set(title="Dirichlet energy", xlabel="time", ylabel=r"$\langle X, LX \rangle$", ylim=(0, None))
    return figure


def training(run: AnyPath) -> Figure:
    read_run(run)
    metric, history = read_metrics(run)["metric"], read_file(run, HISTORY)
    with as_damage_to(Path(run, HISTORY)):
        table = csv.DictReader(history.decode().splitlines())
        rows = [{name: float(value) for name, value in row.items()} for row in table]
        trials = [list(trial) for _, trial in groupby(rows, lambda row: (row["fold"], row["seed"]))]
        if not trials:
            raise GLAudioError("it has no epochs")
    figure, (losses, scores) = canvas(1, 2)
    curves = (
        (losses, "train_loss", "training", "C0"),
        (losses, "val_loss", "validation", "C1"),
        (scores, "val", None, "C1"),
    )
    for number, trial in enumerate(trials):
        for ax, name, label, colour in curves:
            style = {"label": label} if number == 0 else {"alpha": 0.25, "linewidth": 0.8}
            marker = "." if len(trial) < 30 else ""
            ax.plot([row["epoch"] for row in trial], [row[name] for row in trial], colour, marker=marker, **style)
    losses.set(xlabel="epoch", ylabel="loss")
    losses.legend(frameon=False)
    scores.set(xlabel="epoch", ylabel=f"validation {literal(metric)}")
    return figure
