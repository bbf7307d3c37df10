"""Running a job on a dask.distributed cluster: cut by channel if a worker can hold it, and otherwise by node too.

All that the cluster holds is futures of this client, so the scheduler drops it when the client goes.
"""

import logging
import pickle
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import numpy as np
from dask.system import CPU_COUNT
from distributed import Future, KilledWorker, as_completed, get_worker
from distributed.comm import CommClosedError

from glaudio.arithmetic import slices
from glaudio.encoding.blas import one_blas_thread
from glaudio.encoding.delivery import Delivery
from glaudio.encoding.executors import guest
from glaudio.encoding.executors.by_node import ByNode
from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile
from glaudio.encoding.terms import Terms
from glaudio.errors import GLAudioError, require_memory, size
from glaudio.outputs import require_space, scratch
from glaudio.settings import Cluster
from glaudio.spill import MEMORY
from glaudio.store.writer import Slots
from glaudio.waves.crew import Crew

log = logging.getLogger(__name__)

ATTEMPTS = 4
"""How often the data is sent for one tile, if workers keep being lost with it."""
WORKER_BYTES, WORKER_SHARE = 200 * 10**6, 0.6
"""What a worker takes before it holds anything, and the share of its limit from which dask spills."""
LARGEST_RESULT = 1 << 30
"""A tile with more terms than this is not sent back whole."""


class Distributed(ExitStack):
    """A connection to a scheduler, whose workers have been checked. ``workers`` caps the tiles in flight."""

    def __init__(self, cluster: Cluster, output: Path) -> None:
        super().__init__()
        assert cluster.scheduler
        self._window = cluster.workers
        with ExitStack() as stack:
            self.client = stack.enter_context(guest.connected(cluster.scheduler))
            self._workers = guest.workers_of(self.client)
            guest.require_same_release(self.client)
            self._folder = stack.enter_context(scratch(output, "shared")) if cluster.shared_disk else None
            if self._folder:
                guest.require_shared(self.client, self._folder)
            self.push(stack.pop_all())

    def _is_cut_by_node(self, job: Job) -> bool:
        room, cost = job.room, job.room.costs[0]
        fits = all(
            not own["memory"] or 2 * room.held + own["threads"] * cost <= WORKER_SHARE * own["memory"] - WORKER_BYTES
            for own in self._workers.values()
        )
        if not job.is_one_march and room.operator is not MEMORY:
            require_memory(3 * room.held + room.spilled + cost, job.memory, "Sending a collection to a cluster")
        return job.is_one_march and (not fits or room.operator is not MEMORY or cost > LARGEST_RESULT)

    def _block_bytes(self, job: Job) -> int:
        limits = [own["memory"] // own["threads"] for own in self._workers.values() if own["memory"]]
        return min(guest.MESSAGE_BYTES, min([job.memory, *limits]) // 32)

    def cut(self, job: Job) -> str:
        where = f"{len(self._workers)} workers" + ", which write their own chunks" * bool(self._folder)
        if not self._is_cut_by_node(job):
            return f"by channel, among {where}"
        if self._folder:
            nodes, _, channels = job.plan.grid.shape
            require_space(self._folder, job.room.held + 8 * nodes * channels, "Without --shared-disk it needs less.")
        return f"by node, among {where}. They fetch {size(self._block_bytes(job))} of the state at a time"

    def run(self, job: Job, tiles: list[Tile], deliver: Delivery) -> None:
        waiting, failures = list(tiles), 0
        with Crew(CPU_COUNT) as crew:
            while waiting:
                count = len(waiting)
                try:
                    (self._by_node if self._is_cut_by_node(job) else self._by_channel)(job, waiting, deliver, crew)
                except KilledWorker:
                    raise GLAudioError("One block killed several workers in turn. Give them more memory.") from None
                except (CancelledError, KeyError, TimeoutError, ConnectionError, CommClosedError):
                    failures = 1 + failures * (len(waiting) == count)
                    if self.client.status != "running" or failures >= ATTEMPTS:
                        raise GLAudioError(
                            "The dask scheduler or its workers were lost. Start them again, and rerun to go on."
                        ) from None
                    log.info("A worker was lost with data that only it had. Sending that again.")
                    self._workers = guest.workers_of(self.client)

    def _by_channel(self, job: Job, waiting: list[Tile], deliver: Delivery, crew: Crew) -> None:
        client, whole = self.client, np.frombuffer(pickle.dumps(job, pickle.HIGHEST_PROTOCOL), np.uint8)
        pieces = [guest.placed(client, whole[part], None) for part in slices(len(whole), guest.MESSAGE_BYTES)]
        del whole
        resident = client.submit(_assembled, pieces, pure=False)
        computed = ((tile, client.submit(_listen, resident, tile, pure=False)) for tile in list(waiting))
        for tile in self._delivered(computed, deliver, crew):
            waiting.remove(tile)

    def _by_node(self, job: Job, waiting: list[Tile], deliver: Delivery, crew: Crew) -> None:
        strips = ByNode(self.client, job, sorted(self._workers), self._block_bytes(job), self._folder)
        while waiting:
            for _ in self._delivered(strips.tiles(waiting[0]), deliver, crew):
                pass
            waiting.pop(0)

    def _delivered(self, computed: Iterator[tuple[Tile, Future]], deliver: Delivery, crew: Crew) -> Iterator[Tile]:
        """A tile is submitted only when another has been delivered, so results cannot pile up."""
        client, running = self.client, dict[Future, Tile]()
        finished = as_completed(loop=client.loop)
        while True:
            window = self._window or sum(client.nthreads().values()) + 1
            for tile, terms in islice(computed, max(0, window - len(running))):
                slots = self._folder and deliver.writer.slots(tile.blocks, tile.column)
                future = client.submit(_written, terms, slots, pure=False) if slots else terms
                running[future] = tile
                finished.add(future)
            if not running:
                return
            future = next(finished)
            tile = running.pop(future)
            if self._folder:
                deliver.record(tile, future.result())
            else:
                deliver(tile, future.result(), crew)
            future.release()
            yield tile


def _assembled(pieces: list[np.ndarray]) -> Job:
    return pickle.loads(np.concatenate(pieces).data)


def _listen(job: Job, tile: Tile) -> Terms:
    with one_blas_thread(), Crew(get_worker().state.nthreads) as crew:
        return job.listen([tile], crew)[0]


def _written(terms: Terms, slots: Slots) -> list[int]:
    with one_blas_thread():
        return slots.fill(terms.chunks(slots.grid, slice(0, len(slots.places))))
