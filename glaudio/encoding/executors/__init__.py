"""Executors run a job's tiles: on this machine's threads, or on a cluster."""

from typing import Protocol

from glaudio.encoding.delivery import Delivery
from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile


class Executor(Protocol):
    def cut(self, job: Job) -> str:
        """How it would share out the job, for people. It refuses one that it cannot run."""

    def run(self, job: Job, tiles: list[Tile], deliver: Delivery) -> None:
        """Compute and deliver each tile, in any order."""
