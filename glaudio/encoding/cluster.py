"""Running a plan on a dask.distributed cluster. Workers compute; only this process touches the disk."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from uuid import uuid4

from distributed import Client, Future, KilledWorker, WorkerPlugin, as_completed, get_worker
from distributed.client import FutureCancelledError
from threadpoolctl import threadpool_limits

from glaudio.encoding.plan import Heard, Plan, Tile
from glaudio.encoding.threads import Deliver
from glaudio.errors import GLAudioError

log = logging.getLogger(__name__)

CONNECT_SECONDS = 5


class Resident(WorkerPlugin):
    """Keeps the plan on every worker, including those that join or restart during the job."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    def setup(self, worker: object) -> None:
        self._limits = threadpool_limits(1)

    def teardown(self, worker: object) -> None:
        self._limits.restore_original_limits()


def _listen(name: str, tile: Tile) -> Heard:
    return get_worker().plugins[name].plan.listen(tile)


@contextmanager
def connected(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GLAudioError(
            f"Cannot reach a dask scheduler at {address} ({error}). Check the address, or start `dask scheduler`."
        ) from None
    with client:
        yield client


def run_on_cluster(client: Client, plan: Plan, tiles: list[Tile], deliver: Deliver, workers: int | None) -> None:
    """A tile is submitted only when another has been written, so results cannot pile up."""
    name, waiting = f"glaudio-{uuid4().hex}", iter(tiles)
    running: dict[Future, Tile] = {}
    finished = as_completed(loop=client.loop)
    if not client.nthreads():
        log.info("Waiting for a worker to join the scheduler.")
    try:
        client.register_plugin(Resident(plan), name=name)
        while True:
            window = workers or sum(client.nthreads().values()) + 1
            for tile in islice(waiting, max(0, window - len(running))):
                future = client.submit(_listen, name, tile, pure=False)
                running[future] = tile
                finished.add(future)
            if not running:
                return
            future = next(finished)
            deliver(running.pop(future), _result(future))
            future.release()
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):
                client.unregister_worker_plugin(name)


def _result(future: Future) -> Heard:
    try:
        return future.result()
    except KilledWorker:
        raise GLAudioError("One block killed several workers in turn. Give the workers more memory.") from None
    except FutureCancelledError:
        raise GLAudioError("The connection to the dask scheduler was lost. Start it again, and rerun.") from None
