"""The paper's equation (III): ``s_i = act(W s_{i-1} + U x_i)``. The model's head is its ``V``."""

from typing import Any

import torch
from torch import Tensor, nn

from glaudio.models.decoders.recurrent import Recurrent, run_cell
from glaudio.models.layers import ACTIVATIONS

FUSED = ("tanh", "relu")
"""The activations for which torch runs all samples in one call."""
STORED_NAMES = {"cell.weight_ih_l0": "input.weight", "cell.weight_hh_l0": "recurrent.weight"}


class RNNLayer(nn.Module):
    def __init__(self, inputs: int, width: int, activation: str) -> None:
        super().__init__()
        self.input = nn.Linear(inputs, width, bias=False)
        self.recurrent = nn.Linear(width, width, bias=False)
        self.activation = ACTIVATIONS[activation]()
        nn.init.orthogonal_(self.recurrent.weight, gain=0.9)

    def forward(self, x: Tensor) -> Tensor:
        first, *drives = self.input(x).unbind(1)
        states = [self.activation(first)]
        for drive in drives:
            states.append(self.activation(self.recurrent(states[-1]) + drive))
        return torch.stack(states, dim=1)


class FusedLayer(nn.Module):
    """An `RNNLayer` on torch's kernel. It starts from the same weights, and stores them under the same names."""

    def __init__(self, inputs: int, width: int, activation: str) -> None:
        super().__init__()
        self.cell = nn.RNN(inputs, width, nonlinearity=activation, bias=False, batch_first=True, device="meta")
        self.register_state_dict_post_hook(_to_stored_names)
        self.register_load_state_dict_pre_hook(_from_stored_names)
        self.load_state_dict(RNNLayer(inputs, width, activation).state_dict(), assign=True)

    def forward(self, x: Tensor) -> Tensor:
        return run_cell(self.cell, x)


def _to_stored_names(_: nn.Module, state: dict[str, Tensor], prefix: str, *__: Any) -> None:
    for own, stored in STORED_NAMES.items():
        state[prefix + stored] = state.pop(prefix + own)


def _from_stored_names(_: nn.Module, state: dict[str, Tensor], prefix: str, *__: Any) -> None:
    for own, stored in STORED_NAMES.items():
        if prefix + stored in state:
            state[prefix + own] = state.pop(prefix + stored)


class RNN(Recurrent):
    def __init__(
        self,
        width: int,
        samples: int,
        inputs: int,
        depth: int = 1,
        activation: str = "tanh",
        direction: str = "backward",
    ) -> None:
        layer = FusedLayer if activation in FUSED else RNNLayer
        super().__init__(lambda _, size: layer(size, width, activation), inputs, width, depth, direction)
