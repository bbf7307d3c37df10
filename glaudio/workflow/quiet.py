"""Running a stage as one step of a larger job, without the stage's own commentary."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

STAGES = ("tables", "graph", "sources", "waves", "encoding", "training")


@contextmanager
def quietly(level: int = logging.WARNING) -> Iterator[None]:
    """Hold back the stages' messages below ``level``."""
    levels = {logger: logger.level for logger in (logging.getLogger(f"glaudio.{name}") for name in STAGES)}
    for logger in levels:
        logger.setLevel(max(level, logger.getEffectiveLevel()))
    try:
        yield
    finally:
        for logger, own in levels.items():
            logger.setLevel(own)
