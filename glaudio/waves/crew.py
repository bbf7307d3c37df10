"""Threads that share out the parts of one operation."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Self, TypeVar

Part = TypeVar("Part")


class Crew:
    """Several tiles may use one crew at once. Whichever is left at the end then gets all of its threads."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads, "glaudio-crew")

    def each(self, work: Callable[[Part], object], parts: Sequence[Part]) -> None:
        """Call ``work`` on every part, in any order. It should release the GIL."""
        waiting = iter(parts)

        def take_turns() -> None:
            for part in waiting:
                work(part)

        threads = min(self.threads, len(parts))
        if threads < 2:
            take_turns()
            return
        turns = []
        try:
            for _ in range(threads):
                turns.append(self._pool.submit(take_turns))
        finally:
            wait(turns)  # Also after a failure: no thread may go on using the caller's arrays.
        for turn in turns:
            turn.result()

    def dismiss(self) -> None:
        """Finish the operations that have begun. Those that follow fail, which ends an interrupted tile early."""
        self._pool.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dismiss()
