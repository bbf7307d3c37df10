"""The stacked neural oscillator that made the paper's tables, where it is called CoRNN.

Each layer starts at rest. For each sample, with ``z_below`` the layer beneath or the input:

    u += dt * act(a * z + B z_below + b)
    z += dt * u

Units interact only through ``B``, so that product covers all samples at once, and what remains is
an element-wise scan with a hand-written backward pass. Rectifiers on the CPU run compiled.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from glaudio.models.decoders.recurrent import Recurrent
from glaudio.models.layers import ACTIVATIONS, LEAK

SLOPES = {"relu": 0.0, "leaky_relu": LEAK}


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    try:
        return numba.njit(cache=True, nogil=True)(function)
    except RuntimeError:  # Numba has found no folder that it may keep its cache in.
        return numba.njit(nogil=True)(function)


@_compiled
def _scan_forward(drive: np.ndarray, a: np.ndarray, dt: Any, slope: Any, z: np.ndarray) -> None:
    batch, samples, width = drive.shape
    for n in range(batch):
        position, velocity = np.zeros(width, drive.dtype), np.zeros(width, drive.dtype)
        for t in range(samples):
            for j in range(width):
                force = a[j] * position[j] + drive[n, t, j]
                velocity[j] += dt * (force if force > 0 else slope * force)
                position[j] += dt * velocity[j]
                z[n, t, j] = position[j]


@_compiled
def _scan_backward(
    drive: np.ndarray, a: np.ndarray, dt: Any, slope: Any, z: np.ndarray, d_z: np.ndarray, d_drive: np.ndarray
) -> np.ndarray:
    batch, samples, width = drive.shape
    d_a, rest = np.zeros(width, drive.dtype), np.zeros(width, drive.dtype)
    for n in range(batch):
        d_position, d_velocity = np.zeros(width, drive.dtype), np.zeros(width, drive.dtype)
        for t in range(samples - 1, -1, -1):
            before = z[n, t - 1] if t else rest
            for j in range(width):
                d_position[j] += d_z[n, t, j]
                d_velocity[j] += dt * d_position[j]
                d_force = dt * d_velocity[j]
                d_drive[n, t, j] = d_force if a[j] * before[j] + drive[n, t, j] > 0 else slope * d_force
            for j in range(width):
                d_a[j] += d_drive[n, t, j] * before[j]
                d_position[j] += d_drive[n, t, j] * a[j]
    return d_a


class CompiledScan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, drive: Tensor, a: Tensor, dt: float, activation: str) -> Tensor:
        drive, a = drive.detach().contiguous(), a.detach()
        z = torch.empty_like(drive)
        ctx.constants = np.array([dt, SLOPES[activation]], drive.numpy().dtype)
        _scan_forward(drive.numpy(), a.numpy(), *ctx.constants, z.numpy())
        ctx.save_for_backward(drive, a, z)
        return z

    @staticmethod
    def backward(ctx: Any, d_z: Tensor) -> tuple[Tensor | None, ...]:
        drive, a, z = (tensor.detach().numpy() for tensor in ctx.saved_tensors)
        d_drive = torch.empty_like(ctx.saved_tensors[0])
        d_a = _scan_backward(drive, a, *ctx.constants, z, d_z.contiguous().numpy(), d_drive.numpy())
        return d_drive, torch.from_numpy(d_a), None, None


class Scan(torch.autograd.Function):
    """The same scan in torch operations, for any device and activation."""

    @staticmethod
    def forward(ctx: Any, drive: Tensor, a: Tensor, dt: float, activation: str) -> Tensor:
        ctx.dt, ctx.activation = dt, ACTIVATIONS[activation]()
        force = drive.transpose(0, 1).clone(memory_format=torch.contiguous_format)
        z, u = force.new_zeros(len(force) + 1, *force.shape[1:]), torch.zeros_like(force[0])
        for t in range(len(force)):
            u.add_(ctx.activation(force[t].addcmul_(a, z[t])), alpha=dt)
            torch.add(z[t], u, alpha=dt, out=z[t + 1])
        ctx.save_for_backward(force, a, z)
        return z[1:].transpose(0, 1)

    @staticmethod
    def backward(ctx: Any, d_z: Tensor) -> tuple[Tensor | None, ...]:
        force, a, z = ctx.saved_tensors
        d_force = torch.func.grad(lambda force: ctx.activation(force).sum())(force) * ctx.dt
        d_position, d_velocity = torch.zeros_like(force[0]), torch.zeros_like(force[0])
        for t in reversed(range(len(force))):
            d_velocity.add_(d_position.add_(d_z[:, t]), alpha=ctx.dt)
            d_position.addcmul_(d_force[t].mul_(d_velocity), a)
        return d_force.transpose(0, 1), (d_force * z[:-1]).sum((0, 1)), None, None


class OscillatorLayer(nn.Module):
    def __init__(self, inputs: int, width: int, dt: float, activation: str) -> None:
        super().__init__()
        self.dt, self.activation = dt, activation
        self.drive = nn.Linear(inputs, width)
        self.stiffness = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor) -> Tensor:
        scan = CompiledScan if x.is_cpu and self.activation in SLOPES else Scan
        return scan.apply(self.drive(x).to(self.stiffness.dtype), self.stiffness, self.dt, self.activation)


class Oscillator(Recurrent):
    """``activation`` is the first layer's. As in the authors' code, upper layers use ReLU.

    It reads forward by default: the double sum already gives sample 0 the most weight.
    """

    def __init__(
        self,
        width: int,
        samples: int,
        inputs: int,
        depth: int = 2,
        activation: str = "leaky_relu",
        direction: str = "forward",
        dt: float | None = None,
    ) -> None:
        step = dt or 3 / samples

        def layer(level: int, size: int) -> nn.Module:
            return OscillatorLayer(size, width, step, "relu" if level else activation)

        super().__init__(layer, inputs, width, depth, direction)
