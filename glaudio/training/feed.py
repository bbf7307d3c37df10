"""Batches of signals for a learner, within a memory budget.

Items are loaded a *pool* at a time. If they all fit, there is one pool and it is kept. Otherwise
each epoch shuffles the file's chunks into pools, shuffles the items within each, and loads the next
pool while this one trains.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from glaudio.arithmetic import even_size
from glaudio.errors import require_memory
from glaudio.graph.labels import ranges
from glaudio.models.frontend import Frontend
from glaudio.store.reader import Signals
from glaudio.training.devices import SideStream, upload
from glaudio.training.heap import Heap

READ_BYTES = 1 << 22
UNNOTICED = 1 << 23
"""A step may pass its share by this much, which is nothing beside what torch itself takes."""
LARGEST_POOL = 1 << 28
LARGEST_PIECE = 1 << 28
"""A CPU gains nothing from larger steps."""


class Consumer(Protocol):
    """What a feed needs to know of whatever it feeds."""

    frontend: Frontend

    @property
    def device(self) -> torch.device: ...

    def step_bytes(self, channels: int) -> int:
        """What it holds for each node of a piece."""


@dataclass(frozen=True)
class Piece:
    """A batch, or as much of one as fits in memory."""

    items: np.ndarray
    nodes: np.ndarray
    signal: Tensor
    sizes: Tensor | None
    """For a graph task, each graph's node count."""
    batch_size: int
    ends_batch: bool


def stored_pieces(signals: Signals, nodes: np.ndarray) -> Iterator[Tensor]:
    """The stored rows of sorted ``nodes``, a few megabytes at a time, cut between chunks."""
    height, rows, _ = signals.grid.chunk
    step = max(1, READ_BYTES // (4 * rows * signals.shape[2]))
    starts = np.searchsorted(nodes // height, nodes[::step] // height)
    for part in np.split(nodes, np.unique(starts)[1:]):
        yield torch.from_numpy(signals.stored(part))


def cuts(counts: np.ndarray, limit: int) -> np.ndarray:
    """Where to split a sequence so that each part's counts sum to about ``limit`` at most."""
    return np.flatnonzero(np.diff((np.cumsum(counts) - 1) // limit)) + 1


class Feed:
    def __init__(self, signals: Signals, items: np.ndarray, consumer: Consumer, room: int, working: int) -> None:
        """``items`` are sorted. ``room`` is the device's memory for their signals, and ``working`` for one step."""
        self.signals, self.items, self.frontend = signals, items, consumer.frontend
        self.device = consumer.device
        self._node_shape = self.frontend.rows, signals.shape[2]
        node_bytes = 4 * self._node_shape[0] * self._node_shape[1]
        step_room = min(LARGEST_PIECE, working) if self.device.type == "cpu" else working
        self._piece_nodes = max(1, step_room // consumer.step_bytes(signals.shape[2]))
        self._pool_nodes = max(1, min(LARGEST_POOL, room // 2) // node_bytes)
        self._counts = signals.labels.spans(items)[1]
        self.is_resident = node_bytes * int(self._counts.sum()) <= room
        self._kept: Tensor | None = None
        self._side_stream = SideStream(self.device)
        self._heap = Heap(min(2 * LARGEST_PIECE, working))

    def __len__(self) -> int:
        return len(self.items)

    def pieces(self, batch_size: int | None = None, random: np.random.Generator | None = None) -> Iterator[Piece]:
        """Every item once: in file order, or shuffled by ``random``."""
        batch_size, done = batch_size or max(len(self), 1), 0
        for items, pool in self._pools(random):
            starts, counts = self.signals.labels.spans(items)
            places = np.cumsum(counts) - counts
            order = np.arange(len(items)) if random is None else random.permutation(len(items))
            batch_ends = np.arange(batch_size - done % batch_size, len(items), batch_size)
            for batch in np.split(order, batch_ends):
                size = min(batch_size, len(self) - done + done % batch_size)
                for part in np.split(batch, cuts(counts[batch], self._piece_nodes)):
                    done += len(part)
                    if random is None:
                        signal = pool[places[part[0]] : places[part[-1]] + counts[part[-1]]]
                    else:
                        signal = pool.index_select(0, self._on_device(ranges(places[part], counts[part])))
                    sizes = self._on_device(counts[part]) if self.signals.schema.level == "graph" else None
                    ends_batch = done % batch_size == 0 or done == len(self)
                    yield Piece(items[part], ranges(starts[part], counts[part]), signal, sizes, size, ends_batch)
                    self._heap.tidy()

    def _on_device(self, indices: np.ndarray) -> Tensor:
        return upload(torch.from_numpy(indices), self.device)

    def _pools(self, random: np.random.Generator | None) -> Iterator[tuple[np.ndarray, Tensor]]:
        if not len(self):
            return
        if self.is_resident:
            if self._kept is None:
                self._kept = self._load(self.items)
            yield self.items, self._kept
            return
        shares = self._shares(random)
        # Two buffers take turns, so that a pool's pages are not handed back and faulted in again.
        most = max(int(self.signals.labels.spans(items)[1].sum()) for items in shares)
        buffers = [torch.empty(most, *self._node_shape, device=self.device) for _ in shares[:2]]
        with ThreadPoolExecutor(1) as loader:
            coming = loader.submit(self._load, shares[0], buffers[0])
            for turn, items in enumerate(shares, start=1):
                pool = coming.result()
                if turn < len(shares):
                    coming = loader.submit(self._load, shares[turn], buffers[turn % 2])
                yield items, pool

    def _shares(self, random: np.random.Generator | None) -> list[np.ndarray]:
        """The items of each pool. Items that start in one chunk stay together, so that it is read once."""
        order = np.arange(len(self))
        if random is not None:
            blocks = self.signals.labels.spans(self.items)[0] // self.signals.grid.chunk[0]
            order = np.argsort(random.permutation(blocks[-1] + 1)[blocks], kind="stable")
        total = int(self._counts.sum())
        even = even_size(total, self._pool_nodes)
        return [self.items[np.sort(part)] for part in np.split(order, cuts(self._counts[order], even))]

    def _load(self, items: np.ndarray, buffer: Tensor | None = None) -> Tensor:
        nodes, done = ranges(*self.signals.labels.spans(items)), 0
        pool = torch.empty(len(nodes), *self._node_shape, device=self.device) if buffer is None else buffer
        with self._side_stream.loading(), torch.autocast(self.device.type, enabled=False):
            for stored in stored_pieces(self.signals, nodes):
                pool[done : done + len(stored)] = self.frontend(upload(stored, self.device))
                done += len(stored)
        return pool[:done]


def data_budget(signals: Signals, outputs: int, memory: int, job: str) -> int:
    """What is left of ``memory`` for signals, beside the labels, the predictions and the reader's buffers."""
    labels = signals.labels
    block = signals.grid.chunk_bytes * signals.grid.blocks[1]
    largest = int(np.diff(labels.offsets).max()) if labels.schema.level == "graph" else 1
    held = 3 * labels.targets.nbytes + labels.splits.nbytes + (64 + 12 * outputs) * labels.items + 2 * block
    held += 3 * 8 * labels.graphs * len(labels.schema.extra_channels)
    require_memory(held + 16 * largest * signals.shape[1] * signals.shape[2], memory, job)
    return memory - held
