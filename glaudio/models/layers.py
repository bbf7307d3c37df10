"""Small parts that several models share."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from glaudio.arithmetic import ceil_div

LEAK = 0.01
ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "leaky_relu": partial(nn.LeakyReLU, LEAK),
    "gelu": nn.GELU,
    "tanh": nn.Tanh,
}


def kept_values(samples: int, width: int) -> int:
    """About how many values a layer keeps of each node for the backward pass. A decoder may define its own."""
    return 16 * samples * width


class ChannelDropout(nn.Module):
    """Dropout on ``(batch, time, channels)`` whose mask is constant over time.

    A mask that changed from sample to sample would be noise in every frequency. This one silences
    a channel's whole wave, and so commutes with any linear map over time.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        batch, _, channels = x.shape
        # Four 16-bit draws from each 64-bit one: on wide inputs the generator is the bottleneck.
        bits = torch.empty(batch, 1, ceil_div(channels, 4), dtype=torch.int64, device=x.device).random_(-(2**63), None)
        kept = bits.view(torch.int16)[..., :channels] >= min(round(self.rate * 2**16) - 2**15, 2**15 - 1)
        return x * kept.to(x.dtype).div_(1 - self.rate)


class Gate(nn.Module):
    """A learned gain on each channel.

    An L2 penalty on both a gain and the weights that follow it acts as a group lasso on their
    product, so the model comes to listen to few channels.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(channels))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gain


class Residual(nn.Module):
    """``x + W2 act(W1 norm(x))``"""

    def __init__(self, width: int, activation: str, dropout: float) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, width),
            ACTIVATIONS[activation](),
            nn.Dropout(dropout),
            nn.Linear(width, width),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)
