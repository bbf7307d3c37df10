"""A residual MLP over all samples at once, with a learned weight on each."""

import torch
from torch import Tensor, nn

from glaudio.models.layers import ACTIVATIONS, Residual, kept_values


class MLP(nn.Module):
    def __init__(
        self,
        width: int,
        samples: int,
        inputs: int,
        depth: int = 2,
        activation: str = "gelu",
        dropout: float = 0.0,
        unit: bool = False,
        agility: float = 1.0,
    ) -> None:
        """``unit`` scales each sample to one length first, as FSGNN (Maurya et al. 2022) does each hop.

        The weights over samples learn ``agility`` times as fast as the rest.
        """
        super().__init__()
        self.unit, self.agility = unit, agility
        self.attention = nn.Parameter(torch.zeros(samples))
        self.entry = nn.Linear(samples * inputs, width)
        self.blocks = nn.Sequential(*(Residual(width, activation, dropout) for _ in range(depth)))
        self.activation = ACTIVATIONS[activation]()

    def kept_values(self, samples: int, width: int) -> int:
        return kept_values(1, width)

    def forward(self, x: Tensor) -> Tensor:
        _, samples, inputs = x.shape
        if self.unit:
            x = self.activation(nn.functional.normalize(x, dim=2))
        # Weighting the matrix is the same as weighting the samples, and much less work.
        weights = samples * (self.agility * self.attention).softmax(0)
        matrix = self.entry.weight * weights.repeat_interleave(inputs)
        return self.activation(self.blocks(nn.functional.linear(x.flatten(1), matrix, self.entry.bias)))
