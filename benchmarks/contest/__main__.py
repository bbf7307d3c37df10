"""python -m benchmarks.contest [ENTRANT ...]: make the runs that are missing, and write data/reports/contest.md.

It takes about three hours. Each run has the cores that this process has, so start it under `taskset` to choose them.
"""

import logging
import sys
from functools import partial

from benchmarks.contest import ours
from benchmarks.contest.cases import CASES, FAMILIAR, MOLECULES, TABLES, Case
from benchmarks.contest.chemprop import chemprop
from benchmarks.contest.forest import forest
from benchmarks.contest.graphsage import graphsage
from benchmarks.contest.hop_trees import hop_trees
from benchmarks.contest.ledger import SEEDS, Entrant, enter
from benchmarks.contest.report import write_report

DESCRIBED = [*MOLECULES, CASES["delaney"]]
ENTRANTS: dict[str, tuple[Entrant, list[Case], tuple[int, ...]]] = {
    "fit": (ours.fit, list(CASES.values()), SEEDS),
    "fit-bare": (partial(ours.fit, descriptors=False), DESCRIBED, SEEDS[:1]),
    "stages": (ours.stages, FAMILIAR, SEEDS),
    "chemprop": (chemprop, MOLECULES, SEEDS),
    "forest": (forest, MOLECULES, SEEDS),
    "hop_trees": (hop_trees, TABLES, SEEDS),
    "graphsage": (graphsage, TABLES, SEEDS),
}

if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("benchmarks").setLevel(logging.INFO)
    for name in sys.argv[1:] or ENTRANTS:
        entrant, cases, seeds = ENTRANTS[name]
        for case in cases:
            enter(name, entrant, case, seeds)
    write_report()
