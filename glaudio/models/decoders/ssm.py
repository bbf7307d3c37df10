"""A diagonal state-space decoder, after S4D (Gu et al. 2022) and the LRU (Orvieto et al. 2023).

Each channel drives a few damped resonators, ``s_t = lambda s_{t-1} + x_t``, and reads
``y_t = Re(c . s_t)``. Since ``|lambda| = exp(-exp(log_decay)) < 1``, it is stable by construction. The
recurrence is a causal convolution, which the FFT does without a loop over time.
"""

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from glaudio.models.decoders.recurrent import Recurrent
from glaudio.models.layers import ACTIVATIONS


class Resonators(nn.Module):
    def __init__(self, width: int, states: int, samples: int, band: float) -> None:
        """``band`` is the most that the signal turns in a sample. The frequencies start below it."""
        super().__init__()
        self.log_decay = nn.Parameter(torch.empty(width, states).uniform_(0.5, 8).div(samples).log())
        self.frequency = nn.Parameter(torch.rand(width, states) * band)
        self.readout = nn.Parameter(torch.randn(width, states, 2) / (states * samples) ** 0.5)

    def forward(self, x: Tensor) -> Tensor:
        samples = x.shape[1]
        exponent = torch.complex(-self.log_decay.exp(), self.frequency)
        powers = (exponent[..., None] * torch.arange(samples, device=x.device)).exp()
        kernel = (torch.view_as_complex(self.readout)[..., None] * powers).real.sum(1)
        spectrum = torch.fft.rfft(x.to(kernel.dtype).mT, 2 * samples) * torch.fft.rfft(kernel, 2 * samples)
        return torch.fft.irfft(spectrum, 2 * samples)[..., :samples].mT


class SSMLayer(nn.Module):
    def __init__(self, inputs: int, width: int, resonators: Resonators, activation: str, dropout: float) -> None:
        super().__init__()
        self.entry = nn.Identity() if inputs == width else nn.Linear(inputs, width)
        self.resonators = resonators
        self.mixer = nn.Sequential(ACTIVATIONS[activation](), nn.Dropout(dropout), nn.Linear(width, width))

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        return x + self.mixer(x + self.resonators(x))


class SSM(Recurrent):
    def __init__(
        self,
        width: int,
        samples: int,
        inputs: int,
        times: np.ndarray,
        bound: float,
        depth: int = 2,
        activation: str = "gelu",
        direction: str = "backward",
        dropout: float = 0.0,
        states: PositiveInt = 8,
    ) -> None:
        band = min(np.pi, np.diff(times).max(initial=0) * bound**0.5)

        def layer(_: int, size: int) -> nn.Module:
            return SSMLayer(size, width, Resonators(width, states, samples, band), activation, dropout)

        super().__init__(layer, inputs, width, depth, direction)
