"""GLAudio from the command line, so that its time includes starting Python."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import glaudio
from benchmarks.contest.cases import Case
from glaudio.settings import flag


def _glaudio(*words: object, **options: Any) -> None:
    flags = []
    for name, value in options.items():
        if isinstance(value, bool):
            flags.append(flag(name if value else f"no_{name}"))
        else:
            flags += [word for each in (value if isinstance(value, list) else [value]) for word in (flag(name), each)]
    subprocess.run([sys.executable, "-m", "glaudio", *map(str, (*words, *flags))], check=True)


def _inputs(case: Case) -> tuple[list[str], dict[str, Any]]:
    roles = dict(case.roles)
    return [roles.pop("dataset")] if "dataset" in roles else [], roles


def _fold(case: Case, seed: int) -> dict[str, int]:
    """Where a named data set has several splits, each seed takes another, since one test set may be tiny."""
    has_folds = "dataset" in case.roles and len(glaudio.prepare(case.roles["dataset"]).splits) > 1
    return {"fold": seed} if has_folds else {}


def _test_score(run: Path) -> float:
    return float(json.loads((run / "metrics.json").read_bytes())["test"])


def fit(case: Case, seed: int, scratch: Path, **options: Any) -> float:
    (words, roles), options = _inputs(case), options | ({"minutes": case.minutes} if case.minutes else {})
    _glaudio("fit", *words, output=scratch / "run", seed=seed, **roles | _fold(case, seed) | options)
    return _test_score(scratch / "run")


def stages(case: Case, seed: int, scratch: Path) -> float:
    """`prepare`, `encode` and `train`, with their defaults."""
    words, roles = _inputs(case)
    _glaudio("prepare", *words, output=scratch / "graph.h5", **roles)
    _glaudio("encode", scratch / "graph.h5", output=scratch / "signals.h5")
    _glaudio("train", scratch / "signals.h5", output=scratch / "run", seed=seed, **_fold(case, seed))
    return _test_score(scratch / "run")
