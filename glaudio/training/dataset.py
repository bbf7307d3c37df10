"""A signal file as a torch data set, for models and loops of the user's own."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset, Sampler, default_collate

from glaudio.arithmetic import ceil_div
from glaudio.graph.labels import ranges
from glaudio.outputs import AnyPath
from glaudio.settings import Budget
from glaudio.store.reader import Signals
from glaudio.training.tasks import MISSING_CLASS


class SignalDataset(Dataset[tuple[Tensor, Tensor]]):
    """Pairs of signal and target, for any ``DataLoader``, with workers under fork or spawn.

    A node's signal is float32 ``(samples, channels)``. For a graph task it is ``(nodes, samples,
    channels)``, and the loader needs ``collate_fn=dataset.collate``. A target is an int64 class
    (-100 if missing), or else a float32 row (NaN if missing). Each process keeps up to ``memory``
    of the signals that it has read.
    """

    def __init__(self, path: AnyPath, split: str = "all", fold: int = 0, memory: int | str = "256MB") -> None:
        self.signals = Signals(path)
        self.items = self.signals.split(split, fold)
        """The index in the file of each node or graph."""
        targets = self.signals.targets[self.items]
        if self.signals.schema.has_one_class:
            self.targets = torch.from_numpy(np.nan_to_num(targets[:, 0], nan=MISSING_CLASS).astype(np.int64))
        else:
            self.targets = torch.from_numpy(targets.astype(np.float32))
        grid = self.signals.grid
        self._capacity = max(2, Budget.of({"memory": memory}).memory // (grid.chunk_bytes * grid.blocks[1]))
        self._blocks: OrderedDict[int, np.ndarray] = OrderedDict()

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        index, signals = int(index), self.signals
        blocks, places = np.divmod(ranges(*signals.labels.spans(self.items[[index]])), signals.grid.chunk[0])
        stored = np.concatenate(
            [self._block(block)[places[blocks == block]] for block in range(blocks[0], blocks[-1] + 1)]
        )
        signal = torch.from_numpy(stored if signals.basis is None else signals.basis @ stored)
        return signal if signals.schema.level == "graph" else signal[0], self.targets[index]

    def _block(self, block: int) -> np.ndarray:
        if block not in self._blocks:
            if len(self._blocks) >= self._capacity:
                self._blocks.popitem(last=False)
            nodes = self.signals.grid.nodes(block)
            self._blocks[block] = self.signals.stored(np.arange(nodes.start, nodes.stop))
        self._blocks.move_to_end(block)
        return self._blocks[block]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_blocks": OrderedDict()}

    def collate(self, batch: Sequence[tuple[Tensor, Tensor]]) -> tuple[Tensor, ...]:
        """``(signal, target)`` for nodes. For graphs ``(signal, graph, target)``: node ``i`` is in ``graph[i]``."""
        if self.signals.schema.level == "node":
            return tuple(default_collate(list(batch)))
        signals, targets = zip(*batch, strict=True)
        graph = torch.repeat_interleave(torch.tensor([len(signal) for signal in signals]))
        return torch.cat(signals), graph, torch.stack(targets)

    def sampler(self, seed: int = 0) -> "ChunkSampler":
        """A shuffle that reads each chunk once an epoch. On large files it is much faster than ``shuffle=True``."""
        blocks = self.signals.labels.spans(self.items)[0] // self.signals.grid.chunk[0]
        spill = 1 + ceil_div(self.signals.labels.nodes, self.signals.labels.items * self.signals.grid.chunk[0])
        return ChunkSampler(blocks, max(1, self._capacity // spill), seed)


class ChunkSampler(Sampler[int]):
    """Shuffles the chunks, then the items of ``buffer`` chunks at a time. Each epoch has a new order."""

    def __init__(self, blocks: np.ndarray, buffer: int, seed: int) -> None:
        self._chunk = np.unique(blocks, return_inverse=True)[1]
        self._buffer, self._seed, self._epoch = buffer, seed, 0

    def __len__(self) -> int:
        return len(self._chunk)

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch

    def __iter__(self) -> Iterator[int]:
        random = np.random.default_rng([self._seed, self._epoch])
        self._epoch += 1
        chunks = self._chunk.max(initial=0) + 1
        pool = (random.permutation(chunks) % ceil_div(chunks, self._buffer))[self._chunk]
        order = random.permutation(len(pool))
        yield from map(int, order[np.argsort(pool[order], kind="stable")])
