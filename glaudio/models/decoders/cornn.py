"""The coupled oscillatory RNN of Rusch and Mishra (2020).

    u += dt * (tanh(W z + W' u + V x + b) - gamma z - epsilon u)
    z += dt * u

The backward pass is written by hand, so that the weights' gradient is one product over all samples.
"""

from typing import Any

import torch
from torch import Tensor, nn

from glaudio.errors import GLAudioError
from glaudio.models.decoders.recurrent import Recurrent


class Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, drive: Tensor, coupling: Tensor, dt: float, gamma: float, epsilon: float) -> Tensor:
        """``coupling`` is ``[W, W']``, of shape ``(width, 2 * width)``."""
        force = drive.transpose(0, 1).clone(memory_format=torch.contiguous_format)
        samples, batch, width = force.shape
        state = force.new_zeros(samples + 1, batch, 2 * width)
        states, z, u = state.unbind(), state[..., :width].unbind(), state[..., width:].unbind()
        for t, pushed in enumerate(force.unbind()):
            pushed.addmm_(states[t], coupling.T).tanh_()
            torch.add(pushed, z[t], alpha=-gamma, out=u[t + 1]).mul_(dt).add_(u[t], alpha=1 - dt * epsilon)
            torch.add(z[t], u[t + 1], alpha=dt, out=z[t + 1])
        ctx.constants = dt, gamma, epsilon
        ctx.save_for_backward(force, state, coupling)
        return state[1:, :, :width].transpose(0, 1)

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        force, state, coupling = ctx.saved_tensors
        dt, gamma, epsilon = ctx.constants
        d_force = force.square().sub_(1).mul_(-dt)
        d_state = torch.zeros_like(state[0])
        d_z, d_u = d_state.chunk(2, dim=1)
        for d_pushed, d_given in zip(d_force.unbind()[::-1], d_output.unbind(1)[::-1], strict=True):
            d_pushed.mul_(d_u.add_(d_z.add_(d_given), alpha=dt))
            d_z.add_(d_u, alpha=-dt * gamma)
            d_u.mul_(1 - dt * epsilon)
            d_state.addmm_(d_pushed, coupling)
        return d_force.transpose(0, 1), d_force.flatten(0, 1).T @ state[:-1].flatten(0, 1), None, None, None


class CoRNNLayer(nn.Module):
    def __init__(self, inputs: int, width: int, dt: float, gamma: float, epsilon: float) -> None:
        super().__init__()
        self.constants = dt, gamma, epsilon
        self.drive = nn.Linear(inputs, width)
        self.coupling = nn.Parameter(torch.empty(width, 2 * width).uniform_(-1, 1) / (2 * width) ** 0.5)

    def forward(self, x: Tensor) -> Tensor:
        return Scan.apply(self.drive(x).to(self.coupling.dtype), self.coupling, *self.constants)


class CoRNN(Recurrent):
    def __init__(
        self,
        width: int,
        samples: int,
        inputs: int,
        depth: int = 1,
        direction: str = "backward",
        dt: float | None = None,
        gamma: float = 1.0,
        epsilon: float = 1.0,
    ) -> None:
        step = dt or min(0.7, 8 / samples)
        if step**2 * gamma + 2 * step * epsilon >= 4:
            raise GLAudioError("cornn is stable only while dt^2 gamma + 2 dt epsilon < 4. Lower --dt.")
        super().__init__(lambda _, size: CoRNNLayer(size, width, step, gamma, epsilon), inputs, width, depth, direction)
