"""A model joined to a signal file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from glaudio.models.model import Model
from glaudio.training.devices import upload
from glaudio.training.feed import Feed, Piece
from glaudio.training.neighbourhoods import Neighbourhoods
from glaudio.training.tasks import Task


@dataclass(frozen=True)
class Predictor:
    model: Model
    task: Task
    neighbourhoods: Neighbourhoods | None
    extras: np.ndarray | None
    bfloat16: bool = False

    def __call__(self, piece: Piece, embeds: bool = False) -> Tensor:
        device = piece.signal.device
        around = self.neighbourhoods.around(piece.nodes, device) if self.neighbourhoods else None
        extras = None if self.extras is None else upload(torch.from_numpy(self.extras[piece.items]), device)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16):
            return (self.model.embed if embeds else self.model)(piece.signal, piece.sizes, around, extras)

    def stream(self, feed: Feed, embeds: bool = False) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Items and the model's outputs or embeddings for them, in file order, without dropout."""
        self.model.eval()
        for piece in feed.pieces():
            with torch.no_grad():
                outputs = self(piece, embeds).cpu()
            yield piece.items, outputs

    def outputs(self, feed: Feed) -> Tensor:
        outputs, done = torch.empty(len(feed), self.task.outputs), 0
        for items, part in self.stream(feed):
            outputs[done : done + len(items)] = part
            done += len(items)
        return outputs

    def predictions(self, outputs: Tensor) -> np.ndarray:
        """Probabilities, or values in the user's units."""
        values = self.task.activate(outputs.double())
        return (values * self.model.target_scale.cpu() + self.model.target_mean.cpu()).numpy()

    def standardised(self, targets: np.ndarray) -> Tensor:
        """Targets on the scale of the model's outputs."""
        values = torch.from_numpy(targets)
        if self.task.schema.task == "regression":
            values = (values - self.model.target_mean.cpu()) / self.model.target_scale.cpu()
        return values.float()
