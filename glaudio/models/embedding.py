"""From ``(batch, time, channels)`` to ``(batch, time, width)``.

Propagation is linear, so the ``linear`` embedding, which has no bias, gives the same result here
as it would before the wave. The others can only follow it.
"""

import torch
from torch import Tensor, nn

from glaudio.models.layers import ACTIVATIONS


class Separate(nn.Module):
    """A matrix for each sample."""

    def __init__(self, samples: int, channels: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(samples, channels, width).uniform_(-1, 1) / channels**0.5)
        self.bias = nn.Parameter(torch.zeros(samples, width))

    def forward(self, x: Tensor) -> Tensor:
        return (x.transpose(0, 1) @ self.weight).transpose(0, 1) + self.bias


def embedding(kind: str, samples: int, channels: int, width: int, activation: str) -> nn.Module:
    if kind == "none":
        return nn.Identity()
    if kind == "linear":
        return nn.Linear(channels, width, bias=False)
    if kind == "separate":
        return Separate(samples, channels, width)
    return nn.Sequential(nn.Linear(channels, width), ACTIVATIONS[activation](), nn.Linear(width, width))
