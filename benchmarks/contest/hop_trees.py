"""LightGBM on each node's features and on their means one and two hops away, stopped on validation."""

import time
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np

from benchmarks.contest.cases import Case
from benchmarks.contest.inputs import node_inputs, row_means
from benchmarks.contest.ledger import MINUTES, test_score
from glaudio.arithmetic import slices
from glaudio.graph.splits import members
from glaudio.training.learners.trees import TREES_AT_ONCE
from glaudio.training.tasks import Task


def hop_trees(case: Case, seed: int, scratch: Path) -> float:
    deadline = time.monotonic() + 60 * MINUTES
    graph, features, adjacency = node_inputs(case)
    near = row_means(adjacency) @ features
    table, task = np.hstack([features, near, row_means(adjacency) @ near]), Task(graph.schema)
    train, val, test = (members(graph.splits, name, 0) for name in ("train", "val", "test"))
    (centre,), (scale,) = task.centre_and_scale(graph.targets[train])
    labels = (graph.targets[:, 0] - centre) / scale
    objectives: dict[str, dict[str, Any]] = {
        "binary": {"objective": "binary"},
        "multiclass": {"objective": "multiclass", "num_class": task.outputs},
        "regression": {"objective": "huber", "alpha": 0.5, "metric": "l1"},
    }
    is_costly = len(train) * task.outputs > 1e6  # Smaller steps would not get far in the time.
    parameters = objectives[graph.schema.task] | {
        "learning_rate": 0.15 if is_costly else 0.05,
        "feature_fraction": min(1.0, 4 / table.shape[1] ** 0.5),
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "lambda_l2": 1,
        "max_bin": 63,
        "seed": seed,
        "force_col_wise": True,
        "verbosity": -1,
    }

    def in_time(state: Any) -> None:
        if time.monotonic() > deadline:
            raise lightgbm.callback.EarlyStopException(state.iteration, state.evaluation_result_list)

    booster = lightgbm.train(
        parameters,
        lightgbm.Dataset(table[train], labels[train]),
        2000,
        valid_sets=[lightgbm.Dataset(table[val], labels[val])],
        callbacks=[lightgbm.early_stopping(50, verbose=False), in_time],
    )
    rounds, step = booster.best_iteration or booster.current_iteration(), max(1, TREES_AT_ONCE // task.outputs)
    sums = sum(
        np.asarray(booster.predict(table[test], some.start, some.stop - some.start, raw_score=True))
        for some in slices(rounds, step)
    )
    predicted = np.reshape(sums, (len(test), -1)) * scale + centre  # Logits rank and decide as probabilities do.
    return test_score(graph, np.hstack([-predicted, predicted]) if graph.schema.task == "binary" else predicted)
