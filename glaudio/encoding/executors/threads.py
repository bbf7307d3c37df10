"""Running a job on this machine."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from dask.system import CPU_COUNT
from dask.threaded import get

from glaudio.encoding.executors import Deliver
from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile
from glaudio.waves.crew import Crew


class Threads:
    """dask runs as many tiles at once as the memory allows, and a crew shares out each tile's rows."""

    def __init__(self, workers: int | None) -> None:
        self.workers = workers or CPU_COUNT

    def run(self, job: Job, tiles: list[Tile], deliver: Deliver) -> None:
        def task(tile: Tile) -> None:
            deliver(tile, job.listen(tile, crew), crew)  # A tile is delivered before its thread takes another.

        tasks = {("tile", i): (partial(task, tile),) for i, tile in enumerate(tiles)}
        with ThreadPoolExecutor(min(self.workers, job.room.tiles)) as pool, Crew(self.workers) as crew:
            get(tasks, list(tasks), pool=pool)
