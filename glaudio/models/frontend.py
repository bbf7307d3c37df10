"""The fixed part of a model: from a file's stored rows to what the embedding reads.

Nothing here is learned, so a split that is held in memory passes through it once.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from glaudio.models.played import PlayedLabels
from glaudio.settings import WIDE

RIDGE = 1e-3
"""Whitening leaves alone the directions that hold less than this share of a channel's variance."""
RAREST = 20.0
"""Normalised training values stay within about this size, however rare a channel is."""
LIMIT = 100.0
"""Where normalised values are cut. A channel that was faint in the statistics can be loud elsewhere."""


class Frontend(nn.Module):
    """Selects samples, applies the decoder's fixed ``windows`` over time, and normalises."""

    windows: Tensor | None
    centre: Tensor | None
    gain: Tensor | None
    before_embedding: Tensor | None
    after_embedding: Tensor | None
    """The matrix from stored rows to samples or windows is applied on one side of the embedding or the other."""

    def __init__(
        self, chosen: range, windows: np.ndarray | None, channels: int, normalize: str, labels: tuple[int, int] = (0, 0)
    ) -> None:
        """``labels`` counts the values and the flags of played labels, which are the last channels."""
        super().__init__()
        self.labels = PlayedLabels(*labels, averages=windows is not None) if any(labels) else None
        self.chosen = slice(chosen.start, chosen.stop, chosen.step)
        self.normalize = normalize
        self.samples = samples = len(chosen if windows is None else windows)
        # A wide input has too few examples of each channel, so its channels share their statistics.
        groups = channels if channels <= WIDE else 1
        gains = {"none": None, "standard": torch.ones(samples, groups)}
        self.register_buffer("windows", None if windows is None else torch.tensor(windows, dtype=torch.float32))
        self.register_buffer("centre", None if normalize == "none" else torch.zeros(samples, groups))
        self.register_buffer("gain", gains[normalize] if normalize in gains else torch.zeros(groups, samples, samples))
        self.register_buffer("before_embedding", None, persistent=False)
        self.register_buffer("after_embedding", None, persistent=False)

    def attach(self, basis: np.ndarray | None, can_defer: bool) -> None:
        """Get ready for a file with this compact ``basis``, or with samples.

        If the embedding is the same linear map at every sample, it may read the few coefficients,
        and `expand` follows it.
        """
        matrix = self.windows
        if basis is not None:
            rows = torch.tensor(basis[self.chosen])
            matrix = rows if matrix is None else matrix.cpu() @ rows
        can_defer = can_defer and not (self.labels and self.labels.averages)  # A ratio is not linear.
        defers = basis is not None and can_defer and self.normalize == "none" and self.samples > basis.shape[1]
        self.before_embedding, self.after_embedding = (None, matrix) if defers else (matrix, None)
        self.selects = basis is None

    @property
    def rows(self) -> int:
        """The length of `forward`'s output over time."""
        return self.samples if self.after_embedding is None else self.after_embedding.shape[1]

    def _project(self, stored: Tensor) -> Tensor:
        x = stored[:, self.chosen] if self.selects else stored
        x = x if self.before_embedding is None else self.before_embedding @ x
        return self.labels(x) if self.labels else x

    def fit(self, pieces: Iterable[Tensor]) -> None:
        """Take the normalisation's statistics from stored rows of the training nodes."""
        if self.centre is None or self.gain is None:
            return
        groups, count, origin = self.centre.shape[1], 0, None
        total = products = largest = torch.zeros((), dtype=torch.float64)
        for piece in pieces:
            x = self._project(piece).double().permute(2, 0, 1).reshape(groups, -1, self.samples)
            origin = x.mean(1, keepdim=True) if origin is None else origin
            x = x - origin
            count, total = count + x.shape[1], total + x.sum(1)
            products = products + (x.mT @ x if self.normalize == "whiten" else x.square().sum(1))
            largest = torch.maximum(largest, x.abs().amax((1, 2)))
        assert origin is not None
        offset = total / count
        self.centre.copy_((origin[:, 0] + offset).T)
        if self.normalize == "standard":
            variance = products / count - offset**2
        else:
            covariance = products / count - offset[:, :, None] * offset[:, None, :]
            variance = covariance.diagonal(dim1=1, dim2=2)
        # A channel that is constant but for rounding must not have that rounding amplified.
        level = torch.maximum(variance.amax(1), (1e-3 * self.centre.abs().amax(0)) ** 2)
        level = torch.where(level > 0, level, 1)
        rarity = ((largest / RAREST) ** 2 / level).clamp(min=1)
        if self.normalize == "standard":
            self.gain.copy_(((variance + RIDGE * level[:, None]) * rarity[:, None]).rsqrt().T)
            return
        # By Cholesky, sample i becomes what is new in it after samples 0 to i - 1.
        identity = torch.eye(self.samples, dtype=torch.float64)
        factor = torch.linalg.cholesky((covariance + RIDGE * level[:, None, None] * identity) * rarity[:, None, None])
        self.gain.copy_(torch.linalg.solve_triangular(factor, identity, upper=False))

    def forward(self, stored: Tensor) -> Tensor:
        x = self._project(stored)
        if self.centre is None or self.gain is None:
            return x
        x = x - self.centre
        if self.normalize == "standard":
            x *= self.gain
        else:
            x = self.gain[0] @ x if len(self.gain) == 1 else torch.einsum("cts,nsc->ntc", self.gain, x)
        return x.clamp_(-LIMIT, LIMIT)

    def expand(self, embedded: Tensor) -> Tensor:
        return embedded if self.after_embedding is None else self.after_embedding @ embedded
