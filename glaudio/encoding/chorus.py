"""The voices side by side: the wave's initial displacement ``x``, made dense one block at a time."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from glaudio.encoding.statistics import normal_scores
from glaudio.encoding.voices import VOICES, Voice
from glaudio.errors import GLAudioError
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Scaling

LARGEST_INPUT = 1e30
"""Larger values could overflow float32 when many of them meet at one node."""


class Chorus:
    def __init__(self, graph: Graph, settings: SignalSettings, scaling: Scaling | None) -> None:
        """The graph's voices under the given statistics, or else under their own."""
        self.voices = [voice for kind in VOICES if (voice := kind.of(graph, settings, scaling))]
        self.channels = tuple(chain.from_iterable(voice.channels for voice in self.voices))
        self.scaling = scaling or Scaling.joined([voice.statistics(settings.scale) for voice in self.voices])

    @property
    def is_played(self) -> bool:
        """Whether the wave alone makes every channel."""
        return all(voice.is_played for voice in self.voices)

    def other_versions(self, channels: slice) -> Iterator[tuple[Voice, slice, int]]:
        """The further waves that these channels need: each one's voice, channels and version."""
        for voice, _, place in self.within(channels):
            for version in range(1, voice.versions):
                yield voice, slice(channels.start + place.start, channels.start + place.stop), version

    def within(self, channels: slice) -> Iterator[tuple[Voice, slice, slice]]:
        """The voices among these channels: each with the channels as it counts them, and as the range does."""
        first = 0
        for voice in self.voices:
            start, stop = max(channels.start, first), min(channels.stop, first + len(voice.channels))
            if start < stop:
                yield voice, slice(start - first, stop - first), slice(start - channels.start, stop - channels.start)
            first += len(voice.channels)

    def block(self, nodes: slice, channels: slice, version: int = 0) -> np.ndarray:
        """``x[nodes, channels]`` in float64."""
        x = np.empty((nodes.stop - nodes.start, channels.stop - channels.start))
        for voice, own, place in self.within(channels):
            x[:, place] = voice.block(nodes, own, version)
        for index, knots in enumerate(self.scaling.quantiles[channels]):
            if knots:
                x[:, index] = normal_scores(x[:, index], knots)
        if self.scaling.mean:
            x -= self.scaling.mean[channels]
            x /= self.scaling.deviation[channels]
        if max(x.max(), -x.min()) > LARGEST_INPUT:
            raise GLAudioError(f"A feature exceeds {LARGEST_INPUT:g}, too much for float32. Use --scale standard.")
        return x
