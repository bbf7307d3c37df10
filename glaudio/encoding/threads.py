"""Running a plan on this machine."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from dask.threaded import get

from glaudio.encoding.plan import Heard, Plan, Tile

Deliver = Callable[[Tile, Heard], None]


def run_on_threads(plan: Plan, tiles: list[Tile], deliver: Deliver, workers: int) -> None:
    """Each thread delivers its own tile before it takes another, so at most ``workers`` exist at once.

    Sparse products, matrix products and writes all release the GIL.
    """

    def run(tile: Tile) -> None:
        deliver(tile, plan.listen(tile))

    tasks = {("tile", i): (partial(run, tile),) for i, tile in enumerate(tiles)}
    with ThreadPoolExecutor(workers) as pool:
        get(tasks, list(tasks), pool=pool)
