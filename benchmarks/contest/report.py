"""The ledger as a page. Every count and ratio in it is worked out from the runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.contest.cases import CASES, FAMILIAR, MOLECULES, TABLES, Case
from benchmarks.contest.ledger import results
from benchmarks.measure import hardware
from glaudio.training.tasks import Task
from pipeline.reporting import table, write

TITLES = {
    "fit": "**`fit`**",
    "fit-bare": "`fit --no-descriptors`",
    "stages": "the three stages' defaults",
    "chemprop": "Chemprop",
    "forest": "random forest",
    "hop_trees": "trees on two hops",
    "graphsage": "GraphSAGE",
    "recipe": "our tuned recipe",
}
RECIPES = Path("results/hearing.md")


def _mean(name: str, case: Case, field: str = "score") -> float:
    if name == "recipe":
        row = next(
            line for line in RECIPES.read_text(encoding="utf-8").splitlines() if line.startswith(f"| {case.name} ")
        )
        return float(row.split("**")[1].split()[0])
    return float(np.mean([getattr(result, field) for result in results(name, case)] or np.nan))


def _cell(name: str, case: Case) -> str:
    found = results(name, case)
    if not found:
        return ""
    scores = ", ".join(f"{result.score:.3f}" for result in found)
    return f"{_mean(name, case):.3f}{f' ({scores})' if len(found) > 1 else ''}; {_mean(name, case, 'seconds'):.0f} s"


def _section(cases: Sequence[Case], entrants: Sequence[str], peers: Sequence[str]) -> list[str]:
    tasks = [Task(case.graph().schema) for case in cases]
    pairs = list(zip(cases, tasks, strict=True))
    rows = [[case.name, task.metric, *(_cell(name, case) for name in entrants)] for case, task in pairs]
    verdicts = []
    for peer in peers:
        leads = [task.sign * (_mean("fit", case) / _mean(peer, case) - 1) for case, task in pairs]
        verdicts.append(
            f"- Against {TITLES[peer]}: better on {sum(lead > 0 for lead in leads)} of {len(leads)}, by "
            f"{min(leads):+.1%} at worst and {max(leads):+.1%} at best."
        )
    return [table(["data", "metric", *(TITLES[name] for name in entrants)], rows), "\n".join(verdicts)]


def write_report() -> None:
    ours, theirs = (sum(_mean(name, case, "seconds") for case in MOLECULES) for name in ("fit", "chemprop"))
    cores = {result.cores for name in TITLES for case in CASES.values() for result in results(name, case)}
    write(
        "contest.md",
        "# `fit` against its peers",
        "Made by `python -m benchmarks.contest`. [The method and its limits](../docs/fit.md#how-it-compares). Each "
        "cell is the mean test score, the scores of seeds 0 to 2 where a run takes under three minutes, and the mean "
        "time of a run. For `mae`, less is better.",
        "## Molecules",
        *_section(MOLECULES, ["fit", "chemprop", "forest", "fit-bare"], ["chemprop", "forest"]),
        f"In all, `fit` takes {ours:.0f} s and Chemprop {theirs:.0f} s: a ratio of {ours / theirs:.2f}.",
        "## Tables",
        *_section(TABLES, ["fit", "hop_trees", "graphsage"], ["hop_trees", "graphsage", "recipe"]),
        "The tuned recipes' scores are those of [hearing more](hearing.md).",
        "## Familiar data",
        *_section(FAMILIAR, ["fit", "stages", "fit-bare"], ["stages"]),
        f"Cores for each run: {', '.join(map(str, sorted(cores)))}. {hardware()}",
    )
