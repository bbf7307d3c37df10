"""Running a job on a dask.distributed cluster. Workers compute; only this process touches the disk."""

import logging
from contextlib import suppress
from itertools import islice
from typing import Self
from uuid import uuid4

from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, Worker, WorkerPlugin, as_completed, get_worker
from distributed.client import FutureCancelledError

from glaudio.encoding.blas import one_blas_thread
from glaudio.encoding.executors import Deliver
from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile
from glaudio.encoding.terms import Terms
from glaudio.errors import GLAudioError
from glaudio.waves.crew import Crew

log = logging.getLogger(__name__)

CONNECT_SECONDS = 5


class Resident(WorkerPlugin):
    """Keeps the job on every worker, including those that join or restart while it runs."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def setup(self, worker: Worker) -> None:
        self.crew = Crew(worker.state.nthreads)

    def teardown(self, worker: Worker) -> None:
        self.crew.dismiss()


def _listen(name: str, tile: Tile) -> Terms:
    resident = get_worker().plugins[name]
    with one_blas_thread():
        return resident.job.listen([tile], resident.crew)[0]


class Distributed:
    """A connection to a scheduler. ``workers`` caps the tiles in flight."""

    def __init__(self, address: str, workers: int | None) -> None:
        self.workers = workers
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GLAudioError(
                f"Cannot reach a dask scheduler at {address} ({error}). Check the address, or start `dask scheduler`."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def run(self, job: Job, tiles: list[Tile], deliver: Deliver) -> None:
        client, name = self.client, f"glaudio-{uuid4().hex}"
        if not client.nthreads():
            log.info("Waiting for a worker to join the scheduler.")
        try:
            client.register_plugin(Resident(job), name=name)
            with Crew(CPU_COUNT) as crew:
                self._stream(name, tiles, deliver, crew)
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(name)

    def _stream(self, name: str, tiles: list[Tile], deliver: Deliver, crew: Crew) -> None:
        """A tile is submitted only when another has been delivered, so results cannot pile up."""
        client, waiting = self.client, iter(tiles)
        running: dict[Future, Tile] = {}
        finished = as_completed(loop=client.loop)
        while True:
            window = self.workers or sum(client.nthreads().values()) + 1
            for tile in islice(waiting, max(0, window - len(running))):
                future = client.submit(_listen, name, tile, pure=False)
                running[future] = tile
                finished.add(future)
            if not running:
                return
            future = next(finished)
            deliver(running.pop(future), _result(future), crew)
            future.release()


def _result(future: Future) -> Terms:
    try:
        return future.result()
    except KilledWorker:
        raise GLAudioError("One block killed several workers in turn. Give the workers more memory.") from None
    except FutureCancelledError:
        raise GLAudioError("The connection to the dask scheduler was lost. Start it again, and rerun.") from None
