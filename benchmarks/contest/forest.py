"""A random forest on Morgan counts and RDKit's descriptors: the baseline that chemists reach for first."""

from functools import cache
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks.contest.cases import Case
from benchmarks.contest.ledger import test_score
from glaudio.graph.graph import Graph
from glaudio.graph.splits import members

TREES = 500


@cache
def _described(case: Case) -> Graph:
    """So only the first seed's time includes the descriptors."""
    return case.graph(descriptors=True)


def forest(case: Case, seed: int, scratch: Path) -> float:
    """One forest for each target, with Breiman's shares of the columns: a third to regress, the root to classify."""
    graph = _described(case)
    assert graph.extras is not None
    values, train, test = np.nan_to_num(graph.extras), *(members(graph.splits, name, 0) for name in ("train", "test"))
    columns = []
    for target in graph.targets.T:
        known = train[~np.isnan(target[train])]
        if graph.schema.task == "regression":
            model = RandomForestRegressor(TREES, max_features=1 / 3, n_jobs=-1, random_state=seed)
            columns.append(model.fit(values[known], target[known]).predict(values[test]))
        else:
            model = RandomForestClassifier(TREES, n_jobs=-1, random_state=seed)
            chances = model.fit(values[known], target[known]).predict_proba(values[test])
            columns.append(chances if graph.schema.task == "binary" else chances[:, 1])
    return test_score(graph, np.column_stack(columns))
