"""MLP, GCN and GAT from torch_geometric, on our graph files' splits, with their papers' settings.

python -m pipeline.baselines cora
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv, GCNConv
from torch_geometric.utils import to_undirected

from glaudio import Graph
from pipeline.reporting import store

SEEDS = range(10)
PATIENCE = 100


class Stack(nn.Module):
    """Layers with dropout before each. Sparse features stay sparse, which makes the first layer cheap."""

    def __init__(self, layers: list[nn.Module], activation: Callable[[Tensor], Tensor], dropout: float) -> None:
        super().__init__()
        self.layers, self.activation, self.dropout = nn.ModuleList(layers), activation, dropout

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        values = functional.dropout(x.values(), self.dropout, self.training)
        x = torch.sparse_coo_tensor(x.indices(), values, x.shape, is_coalesced=True, check_invariants=False)
        for level, layer in enumerate(self.layers):
            if level:
                x = functional.dropout(self.activation(x), self.dropout, self.training)
            x = layer(x) if isinstance(layer, nn.Linear) else layer(x, edges)
        return x


class Residual(nn.Module):
    """A deep GCN with skip connections and normalisation, which is what lets one train at depth."""

    def __init__(self, channels: int, classes: int, depth: int, width: int = 32) -> None:
        super().__init__()
        self.entry, self.exit = nn.Linear(channels, width), nn.Linear(width, classes)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(depth))
        self.layers = nn.ModuleList(GCNConv(width, width, cached=True) for _ in range(depth))

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        x = self.entry(x.to_dense())
        for norm, layer in zip(self.norms, self.layers, strict=True):
            x = x + layer(norm(x), edges).relu()
        return self.exit(x)


def mlp(channels: int, classes: int) -> nn.Module:
    return Stack([nn.Linear(channels, 64), nn.Linear(64, classes)], functional.relu, 0.5)


def gcn(channels: int, classes: int) -> nn.Module:
    return Stack([GCNConv(channels, 16, cached=True), GCNConv(16, classes, cached=True)], functional.relu, 0.5)


def gat(channels: int, classes: int) -> nn.Module:
    return Stack([GATConv(channels, 8, heads=8, dropout=0.6), GATConv(64, classes, dropout=0.6)], functional.elu, 0.6)


MODELS = {"MLP": (mlp, 0.01), "GCN": (gcn, 0.01), "GAT": (gat, 0.005)}


def accuracy(
    graph: Graph,
    build: Callable[[int, int], nn.Module],
    rate: float,
    seeds: range = SEEDS,
    epochs: int = 200,
    decay: float = 5e-4,
    normalise: bool = True,
) -> dict[str, Any]:
    """Full-batch Adam on fold 0. The epoch with the best validation accuracy is the one tested."""
    features = sp.csr_array(graph.features)
    if normalise:
        features = sp.diags_array(1 / np.maximum(features.sum(axis=1), 1e-12)) @ features
    entries = features.tocoo()
    x = torch.sparse_coo_tensor(
        torch.tensor(np.stack(entries.coords)), entries.data, entries.shape, check_invariants=True
    )
    x, edges = x.coalesce().float(), to_undirected(torch.from_numpy(graph.edges.T))
    y = torch.from_numpy(np.nan_to_num(graph.targets[:, 0])).long()
    train, val, test = (torch.from_numpy(graph.splits[0] == code) for code in (1, 2, 3))
    runs = []
    for seed in seeds:
        torch.manual_seed(seed)
        model = build(x.shape[1], len(graph.schema.classes[0]))
        optimizer = torch.optim.Adam(model.parameters(), rate, weight_decay=decay)
        best, best_epoch, kept = -1.0, 0, y
        for epoch in range(epochs):
            optimizer.zero_grad()
            functional.cross_entropy(model.train()(x, edges)[train], y[train]).backward()
            optimizer.step()
            with torch.no_grad():
                predicted = model.eval()(x, edges).argmax(1)
            if (score := (predicted[val] == y[val]).float().mean().item()) > best:
                best, best_epoch, kept = score, epoch, predicted
            if epoch - best_epoch >= PATIENCE:
                break
        runs.append({"seed": seed, "val": best, "test": (kept[test] == y[test]).float().mean().item()})
    scores = [run["test"] for run in runs]
    return {"test": float(np.mean(scores)), "test_std": float(np.std(scores)), "runs": runs}


if __name__ == "__main__":
    graph = Graph.load(f"data/graphs/paper/{sys.argv[1]}.h5")
    store(f"scores/baselines/{sys.argv[1]}.json", {name: accuracy(graph, *model) for name, model in MODELS.items()})
