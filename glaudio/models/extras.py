"""Values of a whole graph, on their way to its pooled signal."""

import torch
from torch import Tensor, nn

LIMIT = 6.0
"""In deviations. Descriptors have very long tails."""


class Extras(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, count: int, width: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(count, dtype=torch.float64))
        self.register_buffer("spread", torch.ones(count, dtype=torch.float64))
        self.layers = nn.Sequential(nn.Dropout(dropout), nn.Linear(count, width))

    def fit(self, values: Tensor) -> None:
        """From the training graphs' values."""
        self.centre.copy_(values.nanmean(0).nan_to_num())
        spread = (values - self.centre).square().nanmean(0).sqrt()
        self.spread.copy_(torch.where(spread > 0, spread, torch.inf))  # What never varied is not listened to.

    def forward(self, values: Tensor) -> Tensor:
        """An unknown value counts as the mean."""
        return self.layers(((values - self.centre) / self.spread).nan_to_num().clamp(-LIMIT, LIMIT).float())
