"""The cut by node, for an operator and a state that no one worker can hold.

Each worker keeps some strips of the operator's rows, and their part of every state. A step passes the state to them a
block at a time, since near hubs a strip touches nearly all of it. dask moves the blocks, and remakes what is lost.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
from distributed import Client, Future, as_completed

from glaudio.arithmetic import bounded, ceil_div
from glaudio.encoding.blas import one_blas_thread
from glaudio.encoding.executors.guest import placed
from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile
from glaudio.encoding.terms import Terms
from glaudio.waves import piecewise
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel
from glaudio.waves.solvers.marching import PANEL, March, collect

STRIP_BLOCKS = 2
"""A strip, with its part of every state, is as large as this many blocks."""
State = list[Future]
"""A part for each strip."""


class ByNode:
    """It has the sequences of a `Kernel`, so a solver's own rule makes its states."""

    def __init__(self, client: Client, job: Job, workers: list[str], block_bytes: int, folder: Path | None) -> None:
        assert isinstance(job.shared, March)
        self._client, self._job, self._workers, self._folder = client, job, workers, folder
        self._solver, kernel = job.shared.solver, job.shared.kernel
        self._how, (height, _, width) = piecewise.Arithmetic.of(kernel), job.plan.grid.chunk
        row_bytes = width * kernel.matrix.dtype.itemsize
        costs = 12 * kernel.matrix.indptr.astype(np.int64)
        costs += row_bytes * self._solver.state_count * np.arange(len(costs))
        most = min(STRIP_BLOCKS * block_bytes, ceil_div(int(costs[-1]), len(workers)))
        self._rows = bounded(costs, most, height if self._solver.weights is None else PANEL)
        self._blocks = bounded(row_bytes * np.array([0, *(rows.stop for rows in self._rows)]), block_bytes)
        """The strips that make up each block of the state."""
        self._strips = [
            [self._place(i, array) for array in piecewise.strip_of(kernel, rows)] for i, rows in enumerate(self._rows)
        ]

    def _home(self, strip: int) -> str:
        return self._workers[strip % len(self._workers)]

    def _place(self, strip: int, array: np.ndarray) -> Future:
        return placed(self._client, array, self._folder, self._home(strip))

    def _submit(self, strip: int, task: Callable[..., Any], *arguments: Any) -> Future:
        return self._client.submit(task, *arguments, workers=[self._home(strip)], allow_other_workers=True, pure=False)

    def tiles(self, tile: Tile) -> Iterator[tuple[Tile, Future]]:
        """The tile's strips, with their `Terms`."""
        job, channels = self._job, self._job.plan.grid.channels(tile.column)
        terms = self._terms(channels, 0)
        for voice, own, version in job.chorus.other_versions(channels):
            place = slice(own.start - channels.start, own.stop - channels.start)
            pairs = enumerate(zip(terms, self._terms(own, version), self._rows, strict=True))
            mixed = [
                self._submit(i, _overheard, a, b, place, voice.listeners(rows, version)) for i, (a, b, rows) in pairs
            ]
            terms = iter(_settled(mixed))
        height = job.plan.grid.chunk[0]
        for i, (values, rows) in enumerate(zip(terms, self._rows, strict=True)):
            weights = None if job.node_weights is None else job.node_weights[rows].astype(np.float32)
            strip = Tile(range(rows.start // height, ceil_div(rows.stop, height)), tile.column)
            yield strip, self._submit(i, _finished, values, weights, self._solver.mix)

    def _terms(self, channels: slice, version: int) -> Iterator[Future]:
        solver, job = self._solver, self._job
        x = [
            self._place(i, job.input(rows, channels, version).astype(solver.dtype)) for i, rows in enumerate(self._rows)
        ]
        sequence: Any = solver.states(cast(Kernel, self), cast(np.ndarray, x), Crew(1))
        states: list[State] = list(islice(sequence, solver.state_count))
        for i in range(len(self._rows)):
            yield self._submit(i, _collected, [state[i] for state in states], solver.weights)

    def _step(self, current: State, previous: State | None) -> State:
        sums: list[Any] = [None] * len(current)
        for strips in self._blocks:
            # A copy, so that dask drops it from every worker that fetched it once this round is over.
            block, first = self._submit(strips.start, np.concatenate, current[strips]), self._rows[strips.start].start
            sums = _settled(
                [
                    self._submit(i, piecewise.added, self._how, own, sums[i], block, first)
                    for i, own in enumerate(self._strips)
                ]
            )
        return [
            self._submit(i, piecewise.stepped, self._how, own, sums[i], previous and previous[i])
            for i, own in enumerate(self._strips)
        ]

    def state(self, x: State) -> State:
        return x

    def recurrence(self, current: State, previous: State, crew: Crew) -> Iterator[State]:
        while True:
            yield current
            current, previous = self._step(current, previous), current

    def polynomials(self, x: State, crew: Crew) -> Iterator[State]:
        yield x
        halved = [self._submit(i, np.divide, part, 2) for i, part in enumerate(self._step(x, None))]
        yield from self.recurrence(halved, x, crew)

    def powers(self, x: State, crew: Crew) -> Iterator[State]:
        while True:
            yield x
            x = self._step(x, None)


def _settled(futures: list[Future]) -> list[Future]:
    """The same futures, once all are done. It raises what any has."""
    for future in as_completed(futures, loop=futures[0].client.loop):
        if future.status != "finished":
            future.result()
    return futures


def _collected(states: list[np.ndarray], weights: np.ndarray | None) -> np.ndarray:
    terms = np.empty((len(states if weights is None else weights), *states[0].shape), np.float32)
    with one_blas_thread():
        collect(iter(states), weights, [terms], Crew(1), [slice(None)])
    return terms


def _overheard(terms: np.ndarray, other: np.ndarray, channels: slice, listeners: np.ndarray) -> np.ndarray:
    terms = terms.copy()
    terms[:, listeners, channels] = other[:, listeners]
    return terms


def _finished(terms: np.ndarray, node_weights: np.ndarray | None, mix: np.ndarray | None) -> Terms:
    return Terms(terms if node_weights is None else terms / node_weights, mix, [])
