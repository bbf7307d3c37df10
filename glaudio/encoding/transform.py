"""The wave as a torch_geometric transform, for signals that fit in memory."""

from typing import Any

import torch
from torch_geometric.data import Data
from torch_geometric.transforms import BaseTransform

from glaudio.encoding.in_memory import signal_of
from glaudio.graph.graph import Graph
from glaudio.recipes import Request
from glaudio.settings import Budget, SignalSettings

OPTIONAL = ("channels", "play_labels", "fold")
"""Settings that the transform's text has only when they are used."""


class WaveTransform(BaseTransform):
    """Attach each node's signal as ``data.signal``, of shape ``(nodes, samples, channels)``.

    ``options`` are the wave's flags of ``glaudio encode``. ``scale`` and ``structure`` default to
    ``"none"``, since a transform sees one graph at a time and all must get the same channels.
    """

    def __init__(self, attr_name: str = "signal", **options: Any) -> None:
        request = Request(None, {"scale": "none", "structure": "none"} | options, SignalSettings, Budget)
        self.attr_name = attr_name
        self.settings = request[SignalSettings]
        self.memory = request[Budget].memory

    def forward(self, data: Data) -> Data:
        parts = {name: data[name] for name in ("x", "edge_index", "edge_weight", "weight") if name in data}
        signal = signal_of(Graph.from_pyg(Data(num_nodes=data.num_nodes, **parts)), self.settings, self.memory)
        data[self.attr_name] = torch.from_numpy(signal).to(next((part.device for part in parts.values()), "cpu"))
        return data

    def __repr__(self) -> str:
        """torch_geometric compares this text to notice that a data set's ``pre_transform`` has changed."""
        shown = (f"{name}={value!r}" for name, value in self.settings if value or name not in OPTIONAL)
        return f"WaveTransform({self.attr_name!r}, {' '.join(shown)})"
