"""A signal that is held in memory, for whatever reads a signal file."""

from pathlib import Path
from typing import Self

import numpy as np

from glaudio.graph.graph import Graph
from glaudio.graph.labels import Labels, ranges
from glaudio.store.grid import Grid, checksum
from glaudio.store.reader import Signals
from glaudio.store.spec import SignalSpec


class HeldSignals(Signals):
    def __init__(
        self,
        spec: SignalSpec,
        labels: Labels,
        values: np.ndarray,
        basis: np.ndarray | None = None,
        extras: np.ndarray | None = None,
    ) -> None:
        """``values`` are as a file would store them. The hybrid model can read it only if ``labels`` is a `Graph`."""
        self.spec, self.labels, self.values, self.basis, self.extras = spec, labels, values, basis, extras
        self.path, self.played_fold = Path("the signal in memory"), None
        self.fingerprint = labels.fingerprint if isinstance(labels, Graph) else ""
        self.grid, self.checksums = Grid.of(values.shape, values.shape[2]), np.array([checksum(values)], np.uint64)
        self.edge_count, self._handle = len(labels.edges) if isinstance(labels, Graph) else 0, None

    @classmethod
    def of(cls, signals: Signals, items: np.ndarray) -> Self:
        """Some items of another signal, which are numbered anew."""
        labels, (starts, counts) = signals.labels, signals.labels.spans(items)
        is_pooled = labels.schema.level == "graph"
        offsets = np.concatenate([[0], np.cumsum(counts) if is_pooled else [len(items)]])
        own = Labels(labels.schema, offsets, labels.targets[items], labels.splits[:, items])
        extras = None if signals.extras is None else signals.extras[items]
        return cls(signals.spec, own, signals.stored(ranges(starts, counts)), signals.basis, extras)

    def stored(self, nodes: np.ndarray, columns: range | None = None) -> np.ndarray:
        return self.values[nodes]

    def item_ids(self, items: np.ndarray) -> np.ndarray:
        return (self.graph().node_ids if self.schema.level == "node" else self.graph().graph_ids)[:][items]

    def graph(self) -> Graph:
        assert isinstance(self.labels, Graph)
        return self.labels
