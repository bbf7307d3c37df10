"""An MLP, and torch_geometric's GCN and GAT, on our graph files' splits, with their papers' settings.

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

SEEDS = range(5)
PATIENCE = 100


class SparseProduct(torch.autograd.Function):
    """``x @ weight`` for sparse features. On a CPU, SciPy does this several times as fast as torch."""

    @staticmethod
    def forward(ctx: Any, x: sp.csr_array, weight: Tensor) -> Tensor:
        ctx.x = x
        return torch.from_numpy(x @ weight.detach().numpy())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(ctx.x.T @ gradient.numpy())


class TwoLayers(nn.Module):
    """With dropout before each. The first layer's matrix is taken out of it, to multiply the features sparsely."""

    def __init__(self, first: Any, second: nn.Module, activation: Callable[[Tensor], Tensor], dropout: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(first.lin.weight.detach().T.contiguous())
        first.lin = nn.Identity()
        self.first, self.second, self.activation, self.dropout = first, second, activation, dropout

    def forward(self, x: sp.csr_array, edges: Tensor) -> Tensor:
        if self.training:
            kept = (torch.rand(x.nnz) >= self.dropout).numpy()
            x = sp.csr_array((x.data * kept / (1 - self.dropout), x.indices, x.indptr), x.shape)
        hidden = self.activation(self.first(SparseProduct.apply(x, self.weight), edges))
        return self.second(functional.dropout(hidden, self.dropout, self.training), edges)


class Pointwise(nn.Module):
    """A layer that ignores the edges."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.lin, self.bias = nn.Linear(inputs, outputs, bias=False), nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        return self.lin(x) + self.bias


class Residual(nn.Module):
    """A deep GCN with skip connections and normalisation, which is what lets one train at depth."""

    def __init__(self, channels: int, classes: int, depth: int, width: int = 32) -> None:
        super().__init__()
        self.entry, self.exit = nn.Linear(channels, width), nn.Linear(width, classes)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(depth))
        self.layers = nn.ModuleList(GCNConv(width, width, cached=True) for _ in range(depth))

    def forward(self, features: sp.csr_array, edges: Tensor) -> Tensor:
        x = self.entry(torch.from_numpy(features.toarray()))
        for norm, layer in zip(self.norms, self.layers, strict=True):
            x = x + layer(norm(x), edges).relu()
        return self.exit(x)


def mlp(channels: int, classes: int) -> nn.Module:
    return TwoLayers(Pointwise(channels, 64), Pointwise(64, classes), functional.relu, 0.5)


def gcn(channels: int, classes: int) -> nn.Module:
    return TwoLayers(GCNConv(channels, 16, cached=True), GCNConv(16, classes, cached=True), functional.relu, 0.5)


def gat(channels: int, classes: int) -> nn.Module:
    return TwoLayers(GATConv(channels, 8, heads=8, dropout=0.6), GATConv(64, classes, dropout=0.6), functional.elu, 0.6)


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
    x, edges = features.astype(np.float32), to_undirected(torch.from_numpy(graph.edges.T))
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
