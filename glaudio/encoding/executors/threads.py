"""Running a job on this machine."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from dask.system import CPU_COUNT
from dask.threaded import get

from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile, neighbours
from glaudio.encoding.terms import Terms
from glaudio.errors import counted
from glaudio.waves.crew import Crew


class Threads:
    """Narrow tiles share a pass over the operator, and dask runs as many passes at once as the memory allows.

    A crew shares out each pass's rows, so a single one still uses every thread.
    """

    def __init__(self, workers: int | None) -> None:
        self.workers = workers or CPU_COUNT

    def cut(self, job: Job) -> str:
        passes = len(neighbours(job.plan.tiles, job.room.together))
        return f"computed in {counted(passes, 'pass', 'passes')} on {counted(self.workers, 'thread')}"

    def run(self, job: Job, tiles: list[Tile], deliver: Callable[[Tile, Terms, Crew], None]) -> None:
        def compute(group: list[Tile]) -> None:  # It is delivered before its thread takes another.
            for tile, terms in zip(group, job.listen(group, crew), strict=True):
                deliver(tile, terms, crew)

        groups = neighbours(tiles, job.room.together)
        tasks = {("tiles", i): (partial(compute, group),) for i, group in enumerate(groups)}
        at_once = min(self.workers, job.room.passes(max(map(len, groups), default=1)))
        with ThreadPoolExecutor(at_once) as pool, Crew(self.workers) as crew:
            get(tasks, list(tasks), pool=pool)
