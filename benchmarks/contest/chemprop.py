"""Chemprop (Heid et al. 2024) with its defaults. ``CHEMPROP`` names its command, in an environment of its own."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.contest.cases import Case
from benchmarks.contest.ledger import test_score


def chemprop(case: Case, seed: int, scratch: Path) -> float:
    graph = case.graph()
    table, targets = case.molecules(graph), list(graph.schema.targets)
    table[table["split"] != "unused"].to_csv(scratch / "data.csv", index=False)
    task = "regression" if graph.schema.task == "regression" else "classification"
    command = [os.environ.get("CHEMPROP", "chemprop"), "train", "--data-path", "data.csv", "--output-dir", "out"]
    command += ["--smiles-columns", "smiles", "--splits-column", "split", "--task-type", task]
    command += ["--pytorch-seed", str(seed), "--data-seed", str(seed), "--target-columns", *targets]
    subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    predicted = pd.read_csv(scratch / "out/model_0/test_predictions.csv")[targets].to_numpy()
    return test_score(graph, np.hstack([1 - predicted, predicted]) if graph.schema.task == "binary" else predicted)
