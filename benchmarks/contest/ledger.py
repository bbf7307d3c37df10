"""Each run's result, in a file of its own, so that a contest of some hours can stop and go on."""

import json
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks.contest.cases import Case
from glaudio.graph.graph import Graph
from glaudio.graph.splits import members
from glaudio.training.tasks import Task

log = logging.getLogger(__name__)

FOLDER = Path("data/reports/contest")
SEEDS = (0, 1, 2)
MINUTES = 5
"""What `fit` has by default, and so what a peer may use."""
QUICK_SECONDS = 180
"""A run that takes longer gets one seed."""

Entrant = Callable[[Case, int, Path], float]
"""From a case, a seed and a scratch folder to a test score. Its time includes reading the files."""


class Result(NamedTuple):
    seed: int
    score: float
    seconds: float
    cores: int


def test_score(graph: Graph, predictions: np.ndarray) -> float:
    """The task's default metric, from predictions for the test items."""
    return Task(graph.schema).score(predictions, graph.targets[members(graph.splits, "test", 0)])


def _path(name: str, case: Case, seed: int) -> Path:
    return FOLDER / f"{name}-{case.name}-{seed}.json"


def results(name: str, case: Case) -> list[Result]:
    paths = (_path(name, case, seed) for seed in SEEDS)
    return [Result(**json.loads(path.read_text())) for path in paths if path.exists()]


def enter(name: str, entrant: Entrant, case: Case, seeds: tuple[int, ...] = SEEDS) -> None:
    """Make the runs that are still missing."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        if any(result.seconds > QUICK_SECONDS for result in results(name, case)[:1]):
            return
        if _path(name, case, seed).exists():
            continue
        with TemporaryDirectory() as scratch:
            start = time.perf_counter()
            score = entrant(case, seed, Path(scratch))
            result: Any = Result(seed, score, time.perf_counter() - start, len(os.sched_getaffinity(0)))
        _path(name, case, seed).write_text(json.dumps(result._asdict()))
        log.info(f"{name} on {case.name}, seed {seed}: {result.seconds:.0f} s")
