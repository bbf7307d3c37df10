"""A pre-norm Transformer encoder (Vaswani et al. 2017) over the samples, read at sample 0."""

import math

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from glaudio.models.layers import ACTIVATIONS, kept_values

LARGEST_BATCH = 65_535
"""CUDA's fused attention refuses more."""


class Transformer(nn.Module):
    def __init__(
        self,
        width: int,
        samples: int,
        inputs: int,
        depth: int = 1,
        activation: str = "gelu",
        dropout: float = 0.0,
        heads: PositiveInt = 4,
    ) -> None:
        """If ``heads`` does not divide ``width``, their greatest common divisor is used."""
        super().__init__()
        self.entry = nn.Identity() if inputs == width else nn.Linear(inputs, width)
        self.positions = nn.Parameter(0.5 * torch.randn(samples, width))
        self.layers = nn.Sequential()
        for _ in range(depth):
            self.layers.append(
                nn.TransformerEncoderLayer(
                    width,
                    math.gcd(heads, width),
                    dim_feedforward=2 * width,
                    dropout=dropout,
                    activation=ACTIVATIONS[activation](),
                    batch_first=True,
                    norm_first=True,
                )
            )
        self.norm = nn.LayerNorm(width)

    def kept_values(self, samples: int, width: int) -> int:
        """Attention adds a value for each pair of samples."""
        return kept_values(samples, width + samples)

    def forward(self, x: Tensor) -> Tensor:
        parts = (self.entry(x) + self.positions).split(LARGEST_BATCH)
        return self.norm(torch.cat([self.layers(part)[:, 0] for part in parts]))
