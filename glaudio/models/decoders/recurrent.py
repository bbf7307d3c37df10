"""What recurrent decoders share: the direction in which they read, and torch's fused cells."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from glaudio.errors import GLAudioError


class Recurrent(nn.Module):
    """Runs a stack of layers over time, and returns the top layer's last state.

    A node's own features are sample 0, the first thing that a forward reader forgets, so the
    decoders read backward by default. ``both`` runs two stacks and joins their results linearly.
    """

    def __init__(
        self, layer: Callable[[int, int], nn.Module], inputs: int, width: int, depth: int, direction: str
    ) -> None:
        """``layer(level, inputs)`` builds a module from ``(batch, time, inputs)`` to ``(batch, time, width)``."""
        super().__init__()
        if depth < 1:
            raise GLAudioError("A recurrent decoder needs at least one layer. Raise --depth.")
        self.reverses = {"forward": [False], "backward": [True], "both": [False, True]}[direction]
        self.stacks = nn.ModuleList(
            nn.Sequential(*(layer(level, width if level else inputs) for level in range(depth))) for _ in self.reverses
        )
        self.join = nn.Linear(2 * width, width) if direction == "both" else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        last = [stack(x.flip(1) if flip else x)[:, -1] for stack, flip in zip(self.stacks, self.reverses, strict=True)]
        return self.join(torch.cat(last, dim=1))


def run_cell(cell: nn.RNNBase, x: Tensor) -> Tensor:
    """The cell's states over time.

    On CUDA it runs in its weights' precision. Autocast may hand cuDNN float16 whatever type was
    asked for, and float16's gradients underflow without loss scaling.
    """
    with torch.autocast("cuda", enabled=False):
        return cell(x.to(next(cell.parameters()).dtype))[0]
