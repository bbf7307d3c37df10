"""One fold's training labels, played so that no node hears its own.

The nodes are dealt into parts, and each hears a wave of every part's labels but its own part's. So training nodes hear
just what test nodes do. The deal depends on a node's position alone, and never on a label or a split.
"""

from typing import Self

import numpy as np

from glaudio.encoding.voices.base import Voice
from glaudio.errors import GLAudioError
from glaudio.graph.graph import Graph
from glaudio.graph.labels import Labels
from glaudio.settings import SignalSettings
from glaudio.store.scaling import Scaling
from glaudio.waves.solvers.base import Footprint

PARTS = 8
"""A node misses one label in this many, and the voice costs this many waves."""


class LabelVoice(Voice):
    name = "labels"
    versions = PARTS

    def __init__(self, labels: Labels, fold: int) -> None:
        if labels.schema.level != "node" or labels.schema.task == "none":
            what = "has no targets" if labels.schema.task == "none" else "has a target for each whole graph"
            raise GLAudioError(f"--play-labels spreads the nodes' labels, and this graph {what}. Leave it out.")
        values, flags = labels.schema.label_channels
        self.channels, self._values = (*values, *flags), len(values)
        self._is_multiclass = labels.schema.task == "multiclass"
        self._targets = labels.playable(fold)
        self._parts = _dealt(labels.nodes)
        self.footprint = Footprint(self._targets.nbytes + self._parts.nbytes, 0)

    @classmethod
    def of(cls, graph: Graph, settings: SignalSettings, like: Scaling | None) -> Self | None:
        return cls(graph, settings.fold or 0) if settings.play_labels else None

    def listeners(self, nodes: slice, version: int) -> np.ndarray:
        return self._parts[nodes] == version

    def block(self, nodes: slice, channels: slice, version: int = 0) -> np.ndarray:
        targets = np.where(self.listeners(nodes, version)[:, None], np.nan, self._targets[nodes])
        if not self._is_multiclass:
            return np.hstack([np.nan_to_num(targets), ~np.isnan(targets)])[:, channels]
        wanted = np.arange(channels.start, channels.stop)
        return np.where(wanted < self._values, targets == wanted, ~np.isnan(targets))


def _dealt(nodes: int) -> np.ndarray:
    """Each position's part, by SplitMix64's hash, which no library's release can change."""
    mixed = (np.arange(nodes, dtype=np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed >> np.uint64(32)) % np.uint64(PARTS)).astype(np.uint8)
