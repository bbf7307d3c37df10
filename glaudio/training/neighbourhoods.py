"""The subgraphs that the hybrid model's GCN branch reads. No other model looks at the edges."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
import torch

from glaudio.graph.laplacian import laplacian
from glaudio.graph.walks import return_probabilities
from glaudio.models.gcn import Adjacency, Neighbourhood
from glaudio.settings import ModelSettings
from glaudio.store.reader import Signals
from glaudio.training.devices import upload
from glaudio.training.feed import UNNOTICED, stored_pieces

KEPT_COPIES = 6
"""Of each layer's output, in a training step."""
WALK_GAIN = 4.0
"""Return probabilities are small. This brings them near the size of a one-hot feature."""


class Neighbourhoods:
    def __init__(self, signals: Signals, settings: ModelSettings, require: Callable[[float, str], None]) -> None:
        nodes, _, channels = signals.shape
        entries, width = nodes + 2 * signals.edge_count, channels + settings.walk_steps
        self.nbytes = 4 * nodes * width + 12 * entries
        building = 3 * self.nbytes
        if signals.schema.level == "node":  # Near a hub, a few hops from one batch reach every node.
            self.nbytes += 4 * nodes * (width + KEPT_COPIES * settings.gcn_width * settings.gcn_layers) + 64 * entries
        require(max(building, 1.25 * self.nbytes - UNNOTICED), "The GCN branch, which holds the whole graph,")
        graph = signals.graph()
        self._hops = settings.gcn_layers if signals.schema.level == "node" else 0
        self._adjacency = (sp.eye_array(nodes) - laplacian(graph, "renormalized")).tocsr().astype(np.float32)
        first = torch.eye(1, signals.shape[1])[0] if signals.basis is None else torch.tensor(signals.basis[0])
        inputs = torch.cat([first @ stored for stored in stored_pieces(signals, np.arange(nodes))])
        walks = WALK_GAIN * torch.from_numpy(return_probabilities(graph, settings.walk_steps))
        self._features = torch.cat([inputs, walks], dim=1)

    def around(self, nodes: np.ndarray, device: torch.device) -> Neighbourhood:
        reached = np.sort(nodes)
        for _ in range(self._hops):
            reached = np.union1d(reached, self._adjacency[reached].indices)
        rows = self._adjacency[reached].tocoo()
        columns = np.searchsorted(reached, rows.col).clip(max=len(reached) - 1)
        inside = reached[columns] == rows.col
        starts = np.searchsorted(rows.row[inside], np.arange(len(reached) + 1))
        arrays = starts, columns[inside], rows.data[inside], np.searchsorted(reached, nodes)
        *adjacency, positions = (upload(torch.from_numpy(array), device) for array in arrays)
        return Neighbourhood(upload(self._features[reached], device), Adjacency(*adjacency), positions)
