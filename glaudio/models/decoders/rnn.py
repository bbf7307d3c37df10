"""The paper's equation (III): ``s_i = act(W s_{i-1} + U x_i)``. The model's head is its ``V``."""

import torch
from torch import Tensor, nn

from glaudio.models.decoders.recurrent import Recurrent
from glaudio.models.layers import ACTIVATIONS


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
        super().__init__(lambda _, size: RNNLayer(size, width, activation), inputs, width, depth, direction)
