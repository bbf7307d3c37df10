"""Executors run a job's tiles: on this machine's threads, or on a cluster."""

from collections.abc import Callable
from typing import Protocol

from glaudio.encoding.job import Job
from glaudio.encoding.plan import Tile
from glaudio.encoding.terms import Terms
from glaudio.waves.crew import Crew

Deliver = Callable[[Tile, Terms, Crew], None]
"""Takes a computed tile, in the calling process, with threads to share the work among."""


class Executor(Protocol):
    def run(self, job: Job, tiles: list[Tile], deliver: Deliver) -> None:
        """Compute and deliver each tile once, in any order."""
