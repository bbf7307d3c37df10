"""The hybrid model's local branch: a small residual GCN (Kipf and Welling 2017)."""

from typing import NamedTuple

from torch import Tensor, nn


class Neighbourhood(NamedTuple):
    """A batch's nodes, with every node that the GCN can reach from them."""

    features: Tensor
    adjacency: Tensor
    """Sparse, with the whole graph's normalisation."""
    positions: Tensor
    """Where the batch's own nodes are."""


class GCN(nn.Module):
    def __init__(self, inputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.entry = nn.Linear(inputs, width)
        self.own = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.mixed = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(layers))

    def forward(self, around: Neighbourhood) -> Tensor:
        x = self.entry(around.features)
        for own, mixed in zip(self.own, self.mixed, strict=True):
            x = x + (own(x) + mixed(around.adjacency @ x)).relu()
        return x[around.positions]
