"""A whole model: frontend, embedding, decoder, optional GCN branch, pooling and head."""

import numpy as np
import torch
from torch import Tensor, nn

from glaudio.errors import GLAudioError
from glaudio.models import decoders
from glaudio.models.embedding import embedding
from glaudio.models.extras import Extras
from glaudio.models.frontend import Frontend
from glaudio.models.gcn import GCN, Neighbourhood
from glaudio.models.layers import ACTIVATIONS, ChannelDropout, Gate, kept_values
from glaudio.models.windows import spanning_windows
from glaudio.settings import ModelSettings

OUTPUT_BYTES = 32
"""For each class: logits, probabilities, and their copies in float64."""


class Model(nn.Module):
    """``settings`` must have its defaults filled in."""

    typical_size: Tensor
    target_mean: Tensor
    target_scale: Tensor

    def __init__(
        self,
        settings: ModelSettings,
        times: np.ndarray,
        channels: int,
        bound: float,
        outputs: int,
        labels: tuple[int, int] = (0, 0),
        extras: int = 0,
    ) -> None:
        """``labels`` is as for `Frontend`, and ``extras`` counts the values of a whole graph."""
        super().__init__()
        assert settings.width and settings.embedding and settings.normalize
        self.settings, self.width = settings, settings.width
        chosen = settings.chosen_samples(len(times))
        times = times[chosen]
        windows = (
            spanning_windows(times, settings.windows) if settings.windows else decoders.fixed_windows(settings, times)
        )
        self.frontend = Frontend(chosen, windows, channels, settings.normalize, labels)
        samples, activation = self.frontend.samples, settings.activation or "gelu"
        inputs = channels if settings.embedding == "none" else settings.embedding_width or self.width
        self.input_dropout = ChannelDropout(settings.input_dropout or 0)
        self.gate = Gate(channels) if settings.gate else nn.Identity()
        self.embedding = embedding(settings.embedding, samples, channels, inputs, activation)
        self.dropout = ChannelDropout(0 if settings.embedding == "none" else settings.dropout or 0)
        self.gcn = None
        if settings.gcn_layers:
            self.gcn = GCN(channels + settings.walk_steps, settings.gcn_width, settings.gcn_layers)
            inputs += settings.gcn_width
        self.decoder = decoders.build(settings, samples, inputs, times, bound)
        self.extras = Extras(extras, self.width, settings.dropout or 0) if extras else None
        self.head = nn.Sequential()
        for _ in range(settings.head_depth or 0):
            self.head.extend([nn.Linear(self.width, self.width), ACTIVATIONS[activation]()])
        self.head.append(nn.Linear(self.width, outputs))
        self.register_buffer("typical_size", torch.ones(()))
        self.register_buffer("target_mean", torch.zeros(outputs, dtype=torch.float64))
        self.register_buffer("target_scale", torch.ones(outputs, dtype=torch.float64))

    def attach(self, basis: np.ndarray | None) -> None:
        """Get ready to read a file. Call this before moving the model to its device."""
        self.frontend.attach(basis, can_defer=self.settings.embedding == "linear")

    def forward(
        self,
        signal: Tensor,
        sizes: Tensor | None = None,
        around: Neighbourhood | None = None,
        extras: Tensor | None = None,
    ) -> Tensor:
        """Logits, or standardised targets, from the frontend's output.

        For a graph task, ``sizes`` gives the node count of each graph in the batch.
        """
        return self.head[-1](self.embed(signal, sizes, around, extras)).float()

    def embed(
        self,
        signal: Tensor,
        sizes: Tensor | None = None,
        around: Neighbourhood | None = None,
        extras: Tensor | None = None,
    ) -> Tensor:
        """``(items, width)``: what the last linear layer reads."""
        x = self.frontend.expand(self.dropout(self.embedding(self.gate(self.input_dropout(signal)))))
        if self.gcn is not None:
            x = torch.cat([x, self.gcn(around)[:, None].expand(-1, x.shape[1], -1)], dim=2)
        heard = self.decoder(x)
        if not isinstance(heard, Tensor) or heard.shape != (len(x), self.width):
            found = tuple(heard.shape) if isinstance(heard, Tensor) else type(heard).__name__
            raise GLAudioError(f"The decoder returned {found}. It must return (batch, width) = {(len(x), self.width)}.")
        if sizes is not None:
            graph = torch.repeat_interleave(sizes, output_size=len(heard))
            total = torch.zeros(len(sizes), self.width, device=heard.device).index_add(0, graph, heard.float())
            heard = total / (self.typical_size if self.settings.pooling == "sum" else sizes[:, None])
        if self.extras is not None:
            heard = heard + self.extras(extras)
        for layer in list(self.head)[:-1]:
            heard = layer(heard)
        return heard

    @property
    def device(self) -> torch.device:
        return self.typical_size.device

    def step_bytes(self, channels: int) -> int:
        """About what a training step holds for each node."""
        samples, layers = (
            self.frontend.samples,
            (self.settings.depth or 1) * (2 if self.settings.direction == "both" else 1),
        )
        kept = getattr(self.decoder, "kept_values", kept_values)(samples, self.width)
        own = 3 * self.frontend.rows * channels + 2 * samples * self.width + layers * kept
        if self.gcn is not None:
            own += 6 * self.settings.gcn_width * (samples + self.settings.gcn_layers)
        return 4 * own + OUTPUT_BYTES * len(self.target_mean)

    @property
    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())
