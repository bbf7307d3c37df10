"""Making played labels easy to read."""

import numpy as np
import torch
from torch import Tensor, nn

DOUBT = 0.01
"""Hearing this much of "has a label" counts for as much as the prior does."""


class PlayedLabels(nn.Module):
    """The last channels are ``values`` of labels, and then ``flags`` that say how much of a label was heard.

    Each value becomes its excess over what the training mean would give. Under windows, which are averages, it
    is then divided by its flag: the mean label nearby, however many labels there are.
    """

    prior: Tensor

    def __init__(self, values: int, flags: int, averages: bool) -> None:
        super().__init__()
        self.values, self.flags, self.averages = values, flags, averages
        self.register_buffer("prior", torch.zeros(values))

    def fit(self, targets: np.ndarray) -> None:
        """From the training items' ``(items, targets)``."""
        if self.values > self.flags:  # One class of several.
            targets = np.bincount(targets[:, 0].astype(int), minlength=self.values)[None] / len(targets)
        self.prior.copy_(torch.from_numpy(np.ma.masked_invalid(targets).mean(0).filled(0)))

    def forward(self, x: Tensor) -> Tensor:
        others, values, flags = x.split([x.shape[2] - self.values - self.flags, self.values, self.flags], dim=2)
        excess = values - self.prior * flags
        return torch.cat([others, excess / (flags.clamp(min=0) + DOUBT) if self.averages else excess, flags], dim=2)
