"""Training's throughput and peak memory, and how long it waits for data."""

import gc
from pathlib import Path
from time import perf_counter

import numpy as np
import psutil
import torch

import glaudio
from glaudio.settings import Machine, ModelSettings, TrainingSettings
from glaudio.sources.generated import communities
from glaudio.store.reader import Signals
from glaudio.training.defaults import completed
from glaudio.training.experiment import Experiment
from glaudio.training.feed import Feed
from glaudio.training.learners.base import Lesson
from glaudio.training.learners.network import Network
from glaudio.training.loop import Loop

STEP_BYTES = 1 << 30


class Workload:
    def __init__(self, scratch: Path, device: torch.device, nodes: int) -> None:
        self.device, self.batch_size = device, min(1024, nodes // 5)
        self.path = glaudio.encode(communities(nodes, channels=31), scratch / "speed.h5")

    def __str__(self) -> str:
        with Signals(self.path) as signals:
            nodes, samples, channels = signals.shape
        counted = "what torch allocated" if self.device.type == "cuda" else "that of the whole process"
        return (
            f"a graph of {nodes:,} nodes, {samples} samples and {channels} channels, "
            f"in batches of {self.batch_size:,}. The peak is {counted}"
        )

    def measure(self, decoder: str, is_resident: bool) -> list[str]:
        gc.collect()
        if self.device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(self.device)
        with Signals(self.path) as signals:
            loop = self._loop(signals, decoder, is_resident)
            self._epoch(loop, watches=False)  # It loads a resident split, and warms the libraries up.
            seconds, _, _ = self._epoch(loop, watches=False)
            watched, waited, peak = self._epoch(loop, watches=True)
        kind = "resident" if is_resident else "streamed"
        return [kind, f"{len(loop.train) / seconds:,.0f}", f"{peak / 1e9:.2f}", f"{waited / watched:.0%}"]

    def _loop(self, signals: Signals, decoder: str, is_resident: bool) -> Loop:
        """To stream, it is given room for half of its training split."""
        train = signals.split("train")
        asked = ModelSettings.of({"decoder": decoder}), TrainingSettings.of({"batch_size": self.batch_size})
        model, training = completed(signals, train, *asked)
        loop = Network.loop(
            Experiment(signals, Machine.of({"device": str(self.device)})), Lesson(model, training, 0, 0)
        )
        if not is_resident:
            split_bytes = 4 * len(train) * loop.model.frontend.rows * signals.shape[2]
            loop.train = Feed(signals, train, loop.model, split_bytes // 2, STEP_BYTES)
        if loop.train.is_resident != is_resident:
            raise AssertionError("the training split does not fit the device's free memory")
        return loop

    def _epoch(self, loop: Loop, watches: bool) -> tuple[float, float, int]:
        """Its seconds. If it ``watches``, which stalls a GPU at each step: also those spent waiting, and its peak."""
        waited, peak, synchronize = 0.0, 0, torch.get_device_module(self.device).synchronize
        start = asked = perf_counter()
        for step, piece in enumerate(loop.train.pieces(self.batch_size, np.random.default_rng(0))):
            waited += perf_counter() - asked
            loop.learn(piece, step)
            if watches:
                synchronize(self.device)
                peak = max(peak, self._memory())
            asked = perf_counter()
        synchronize(self.device)
        return perf_counter() - start, waited, peak

    def _memory(self) -> int:
        if self.device.type == "cuda":
            return torch.cuda.max_memory_allocated(self.device)
        return int(psutil.Process().memory_info().rss)
