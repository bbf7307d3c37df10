"""A loss that needs no labels: two dropout views of a node should agree (GRAND, Feng et al. 2020)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from glaudio.arithmetic import ceil_div
from glaudio.training.feed import Feed, Piece


def consistency_loss(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """The sum over nodes of each view's squared distance to the views' sharpened mean. Both are logits."""
    views = torch.stack([first, second]).softmax(2)
    target = (views.detach().mean(0).log() / temperature).softmax(1)
    return (views - target).square().sum() / 2


class Unlabelled:
    """An endless supply of batches. Each pass has its own seed, so the supply can start at any step."""

    def __init__(self, feed: Feed, batch_size: int, seed: int, step: int) -> None:
        self._feed, self._batch_size, self._seed = feed, batch_size, seed
        self._pass, skipped = divmod(step, ceil_div(len(feed), batch_size))
        self._pieces = feed.pieces(batch_size, np.random.default_rng([seed, 1, self._pass]))
        for _ in range(skipped):
            self.each(lambda _: None)

    def each(self, use: Callable[[Piece], object]) -> None:
        """Call ``use`` on the pieces of the next batch."""
        while True:
            for piece in self._pieces:
                use(piece)
                if piece.ends_batch:
                    return
            self._pass += 1
            self._pieces = self._feed.pieces(self._batch_size, np.random.default_rng([self._seed, 1, self._pass]))
