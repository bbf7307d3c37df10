"""Learned windows over time, starting from heat diffusion.

Each unit learns its own mixture of a few of `glaudio.models.windows`.
They are applied once, as the file is read, so training costs the same however long the signal is.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from glaudio.models.layers import ACTIVATIONS, Residual
from glaudio.models.windows import gaussian_windows

SPANS = (1 / 8, 1 / 4.5, 1 / 3)


class Window(nn.Module):
    def __init__(
        self,
        width: int,
        samples: int,
        inputs: int,
        depth: int = 0,
        activation: str = "relu",
        dropout: float = 0.0,
        spans: Sequence[float] = SPANS,
        jitter: float = 0.0,
    ) -> None:
        """``jitter`` is noise on the mixture's logits in training, so that each view of a node hears its own window."""
        super().__init__()
        self.jitter = jitter
        self.mixture = nn.Parameter(torch.zeros(samples, inputs))
        self.bias = nn.Parameter(torch.zeros(inputs))
        self.entry = nn.Identity() if inputs == width else nn.Linear(inputs, width)
        self.blocks = nn.Sequential(*(Residual(width, activation, dropout) for _ in range(depth)))
        self.activation = ACTIVATIONS[activation]()

    @staticmethod
    def fixed_windows(times: np.ndarray, spans: Sequence[float] = SPANS, **_: object) -> np.ndarray:
        """``(spans, samples)``. A span is a deviation as a share of the duration; 0 is sample 0."""
        return gaussian_windows(times, np.array(spans, ndmin=1) * times[-1])

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.mixture
        if self.training and self.jitter:
            logits = logits + self.jitter * torch.randn_like(x[..., :1])
        mixed = (x * logits.softmax(-2)).sum(1) + self.bias
        return self.activation(self.blocks(self.entry(mixed)))
