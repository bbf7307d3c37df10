"""Running a plan on this machine."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache, partial

from dask.system import CPU_COUNT
from dask.threaded import get
from threadpoolctl import ThreadpoolController

from glaudio.encoding.plan import Heard, Plan, Tile

Deliver = Callable[[Tile, Heard], None]

_libraries = cache(ThreadpoolController)  # Finding them takes longer than encoding a molecule.


def one_blas_thread() -> AbstractContextManager[object]:
    """How BLAS splits a sum depends on its threads, and would otherwise reach a file's bytes."""
    return _libraries().limit(limits=1, user_api="blas")


def run_on_threads(plan: Plan, tiles: list[Tile], deliver: Deliver, workers: int | None) -> None:
    """Each thread delivers its own tile before it takes another, so the threads bound the memory.

    Sparse products, matrix products and writes all release the GIL.
    """

    def run(tile: Tile) -> None:
        deliver(tile, plan.listen(tile))

    tasks = {("tile", i): (partial(run, tile),) for i, tile in enumerate(tiles)}
    with ThreadPoolExecutor(min(workers or CPU_COUNT, (plan.memory - plan.held_bytes) // plan.tile_bytes)) as pool:
        get(tasks, list(tasks), pool=pool)
