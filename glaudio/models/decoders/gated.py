"""The LSTM (Hochreiter and Schmidhuber 1997) and the GRU (Cho et al. 2014), on torch's kernels."""

from typing import ClassVar

from torch import Tensor, nn

from glaudio.models.decoders.recurrent import Recurrent, run_cell

ROUNDING = 64


class GatedLayer(nn.Module):
    def __init__(self, cell: nn.RNNBase) -> None:
        super().__init__()
        self.cell = cell

    def forward(self, x: Tensor) -> Tensor:
        # Batches of graphs differ in their node counts, and oneDNN builds and keeps a kernel for each count.
        spare = -len(x) % ROUNDING if len(x) > ROUNDING and x.is_cpu else 0
        return run_cell(self.cell, nn.functional.pad(x, (0, 0, 0, 0, 0, spare)))[: len(x)]


class Gated(Recurrent):
    cell: ClassVar[type[nn.LSTM] | type[nn.GRU]]

    def __init__(self, width: int, samples: int, inputs: int, depth: int = 1, direction: str = "backward") -> None:
        super().__init__(
            lambda _, size: GatedLayer(self.cell(size, width, batch_first=True)),
            inputs,
            width,
            depth,
            direction,
        )


class LSTM(Gated):
    cell = nn.LSTM


class GRU(Gated):
    cell = nn.GRU
