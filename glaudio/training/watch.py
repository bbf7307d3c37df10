"""What looks on while a learner is fitted: a clock, and the user's callback."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

OnEpoch = Callable[[dict[str, Any]], object]

TIMED_STEPS = range(5, 30)
"""The first few are slower than the rest."""
OVERHEAD = 1.2
"""For validation, and for a machine's changes of pace."""


class TooSlowError(Exception):
    """Only ``epochs`` would end in time. A schedule that is planned for those beats a longer one that is cut off."""

    def __init__(self, epochs: int) -> None:
        self.epochs = epochs


@dataclass
class Watch:
    on_epoch: OnEpoch | None = None
    deadline: float = math.inf
    """By `time.monotonic`. Training stops there, and keeps the best that it has."""
    minds_pace: bool = False
    """Whether to raise `TooSlowError` once it is clear that the deadline will cut in."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What tells this learner's rows from another's."""
    grace: float = 0.0
    """The seconds that training has after its first step, which may have spent the rest on loading libraries."""
    _timed_from: float | None = None

    def about(self, **facts: Any) -> Self:
        return replace(self, facts=self.facts | facts)

    def report(self, row: dict[str, float]) -> None:
        if self.on_epoch:
            self.on_epoch(self.facts | row)

    def is_late(self) -> bool:
        """To be asked after each step."""
        now = time.monotonic()
        if self.grace:
            self.deadline, self.grace = max(self.deadline, now + self.grace), 0.0
        return now > self.deadline

    def check_pace(self, step: int, steps_per_epoch: int, epochs: int) -> None:
        if step == TIMED_STEPS.start and self.minds_pace:
            self._timed_from = time.monotonic()
        elif step == TIMED_STEPS.stop and self._timed_from is not None:
            now = time.monotonic()
            epoch_seconds = OVERHEAD * steps_per_epoch * (now - self._timed_from) / len(TIMED_STEPS)
            affordable = max(1, int((self.deadline - now) / epoch_seconds))
            if affordable < epochs:
                raise TooSlowError(affordable)
