"""A model from `fit` in use: how fast it answers, in what memory, and what its spread is worth."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import glaudio
from benchmarks.contest.cases import CASES
from benchmarks.measure import isolated
from glaudio.store.run import read_held_out
from pipeline.reporting import table

MODELS = (("hlm", 1), ("caco2", 5), ("chembl2034", 5), ("hlm", 5))
"""Each an assay, and its ``--ensemble``."""
STREAMED, BUDGET = 100_000, "200MB"


def _spread_cells(test: pd.DataFrame) -> list[str]:
    if "y_spread" not in test:
        return ["", ""]
    test = test.sort_values("y_spread")
    errors = (test["y"] - test["y_given"]).abs().to_numpy()
    surest, *_, least_sure = map(np.mean, np.array_split(errors, 4))
    return [f"{spearmanr(test['y_spread'], errors).statistic:.2f}", f"{least_sure / surest:.1f}"]


def _row(name: str, ensemble: int, run: Path) -> list[str]:
    model = glaudio.fit(output=run, ensemble=ensemble, minutes=2, **CASES[name].roles)
    frame, held_out = pd.read_csv(CASES[name].roles["molecules"]), read_held_out(run)
    found = model.predict(molecules=frame.iloc[held_out["items"]])
    gap = np.abs(found["y"] - held_out["predictions"][:, 0]).max() / frame["y"].std()
    test, seconds = found[found["split"] == "test"], []
    for smiles in test["smiles"][:: len(test) // 50]:
        start = time.perf_counter()
        model.predict(molecules=[smiles])
        seconds.append(time.perf_counter() - start)
    learners = len(model.answerer.learner.voters())
    return [name, str(ensemble), str(learners), f"{1e3 * np.median(seconds):.0f}", f"{gap:.0e}", *_spread_cells(test)]


def report(scratch: Path) -> list[str]:
    rows = [_row(name, ensemble, scratch / f"run{i}") for i, (name, ensemble) in enumerate(MODELS)]
    smiles, costs = pd.read_csv(CASES["delaney"].roles["molecules"])["smiles"], {}
    for count in (1, STREAMED):
        pd.DataFrame({"smiles": np.resize(smiles, count)}).to_csv(scratch / "new.csv", index=False)
        flags = "--molecules", scratch / "new.csv", "--memory", BUDGET, "-o", scratch / "predictions.csv"
        costs[count] = isolated("benchmarks.large", "command", "predict", scratch / "run0", *flags)
    header = ["assay", "`--ensemble`", "learners", "ms for one molecule", "largest gap", "Spearman", "error ratio"]
    return [
        str(__doc__),
        table(header, rows),
        "Each was fitted with seed 0 and `--minutes 2`. The time is the median of about 50 calls of `Model.predict`, "
        "RDKit's descriptors included. The gap is between the predictions from SMILES and the run's held-out ones, in "
        "deviations of the target. Spearman's correlation is between the spread and the absolute error on the test "
        "molecules. The ratio is of the mean errors of the quarters with the largest and the smallest spread.",
        f"`predict --memory {BUDGET}` takes {costs[STREAMED].seconds:.0f} s for {STREAMED:,} molecules, Delaney's "
        f"over and over, with the first model. Its peak is {costs[STREAMED].peak / 1e6:.0f} MB, against "
        f"{costs[1].peak / 1e6:.0f} MB for one.",
    ]
