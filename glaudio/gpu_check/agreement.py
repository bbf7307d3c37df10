"""A decoder's outputs and gradients on a device, against the CPU's in float64."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from glaudio.models import decoders
from glaudio.models.decoders.transformer import LARGEST_BATCH
from glaudio.settings import ModelSettings

SAMPLES, WIDTH = 17, 32
ALLOWED = 1e-2
"""cuDNN multiplies in TF32 by default, which keeps three digits."""


def check(name: str, device: torch.device) -> list[str]:
    torch.manual_seed(0)
    settings = ModelSettings.of({"decoder": name, "width": WIDTH})
    decoder = decoders.build(settings, SAMPLES, WIDTH, 0.7 * np.arange(SAMPLES), 2.0)
    # Attention on a GPU has a limit on its batch, which is worth the time to pass.
    batch = LARGEST_BATCH + 100 if name == "transformer" and device.type == "cuda" else 200
    x, weights = torch.randn(batch, SAMPLES, WIDTH), torch.randn(batch, WIDTH)
    wanted = _results(deepcopy(decoder).double(), x.double(), weights.double())
    found = _results(decoder.to(device), x.to(device), weights.to(device))
    distances = [float((got - want).norm() / want.norm()) for got, want in zip(found, wanted, strict=True)]
    cells = [f"{distance:.0e}" for distance in distances]
    if not all(distance < ALLOWED for distance in distances):
        raise AssertionError(f"the outputs are {cells[0]} away, and the gradients {cells[1]}")
    return cells


def _results(decoder: nn.Module, x: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    outputs = decoder(x.requires_grad_())
    gradients = torch.autograd.grad((outputs * weights).sum(), [x, *decoder.parameters()])
    return outputs.detach().cpu(), torch.cat([gradient.flatten() for gradient in gradients]).cpu()
