"""The hybrid model's local branch: a small residual GCN (Kipf and Welling 2017)."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


class Adjacency(NamedTuple):
    """A symmetric matrix in CSR form."""

    starts: Tensor
    columns: Tensor
    weights: Tensor

    def times(self, x: Tensor) -> Tensor:
        """A weighted bag of rows is a CSR product. Unlike a sparse tensor, it needs no sorting or checking."""
        rows = x.to(self.weights.dtype)  # Autocast leaves this operation alone, so the types must agree.
        return nn.functional.embedding_bag(
            self.columns, rows, self.starts, mode="sum", per_sample_weights=self.weights, include_last_offset=True
        )


class Spread(torch.autograd.Function):
    """``adjacency @ x``. The matrix is symmetric, so the gradient is the same product."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, adjacency: Adjacency) -> Tensor:
        ctx.adjacency = adjacency
        return adjacency.times(x.detach())

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, None]:
        return ctx.adjacency.times(d_output.contiguous()), None


class Neighbourhood(NamedTuple):
    """A batch's nodes, with every node that the GCN can reach from them."""

    features: Tensor
    adjacency: Adjacency
    """With the whole graph's normalisation."""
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
            x = x + (own(x) + mixed(Spread.apply(x, around.adjacency))).relu()
        return x.index_select(0, around.positions)
