"""A model from `fit --ensemble 5` in use: how fast it answers, in what memory, and what its spread is worth."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import glaudio
from benchmarks.contest.cases import CASES
from benchmarks.large import command
from glaudio.store.run import read_held_out
from pipeline.reporting import table

ASSAYS = ("caco2", "chembl2034", "hlm")
STREAMED, BUDGET = 100_000, "200MB"


def _row(name: str, run: Path) -> list[str]:
    model = glaudio.fit(output=run, ensemble=5, minutes=2, **CASES[name].roles)
    frame, held_out = pd.read_csv(CASES[name].roles["molecules"]), read_held_out(run)
    found = model.predict(molecules=frame.iloc[held_out["items"]])
    gap = np.abs(found["y"] - held_out["predictions"][:, 0]).max() / frame["y"].std()
    test = found[found["split"] == "test"].sort_values("y_spread")
    errors = (test["y"] - test["y_given"]).abs().to_numpy()
    surest, *_, least_sure = map(np.mean, np.array_split(errors, 4))
    seconds = []
    for smiles in test["smiles"][:: len(test) // 50]:
        start = time.perf_counter()
        model.predict(molecules=[smiles])
        seconds.append(time.perf_counter() - start)
    ranking = spearmanr(test["y_spread"], errors).statistic
    voters = len(model.answerer.learner.voters())
    return [
        name,
        str(voters),
        f"{1e3 * np.median(seconds):.0f}",
        f"{gap:.0e}",
        f"{ranking:.2f}",
        f"{least_sure / surest:.1f}",
    ]


def report(scratch: Path) -> list[str]:
    rows = [_row(name, scratch / name) for name in ASSAYS]
    smiles, costs = pd.read_csv(CASES["delaney"].roles["molecules"])["smiles"], {}
    for count in (1, STREAMED):
        pd.DataFrame({"smiles": np.resize(smiles, count)}).to_csv(scratch / "new.csv", index=False)
        flags = "--molecules", scratch / "new.csv", "--memory", BUDGET, "-o", scratch / "predictions.csv"
        costs[count] = command("predict", scratch / "caco2", *flags)
    header = ["assay", "learners", "ms for one molecule", "largest gap", "Spearman", "error ratio"]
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
