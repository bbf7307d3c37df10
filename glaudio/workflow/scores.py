"""How good some predictions are: in all, for each target, and for each class."""

from dataclasses import replace
from typing import Any

import numpy as np

from glaudio.training.metrics import f1, number
from glaudio.training.tasks import Task


def scores_of(task: Task, predictions: np.ndarray, targets: np.ndarray) -> dict[str, Any]:
    schema, decisions = task.schema, task.decisions(predictions)
    by_metric = {name: replace(task, asked=name) for name in task.measures}
    overall = {name: number(own.score(predictions, targets)) for name, own in by_metric.items()}
    by_output = {name: own.output_scores(predictions, targets) for name, own in by_metric.items()}
    each: dict[str, dict[str, Any]] = {}
    for i, target in enumerate(schema.targets):
        known = ~np.isnan(targets[:, i])
        own = overall if schema.has_one_class else {name: number(scores[i]) for name, scores in by_output.items()}
        each[target] = {"items": int(known.sum()), **own}
        if schema.classes:
            truth, decided = targets[known, i], decisions[known, i]
            each[target]["classes"] = {
                name: _of_class(truth == index, decided == index) for index, name in enumerate(schema.classes[i])
            }
    return {"metric": task.metric, "score": overall[task.metric], "items": len(targets), **overall, "targets": each}


def _of_class(truth: np.ndarray, decided: np.ndarray) -> dict[str, Any]:
    hits = int((truth & decided).sum())
    return {
        "items": int(truth.sum()),
        "precision": hits / int(decided.sum()) if decided.any() else None,
        "recall": hits / int(truth.sum()) if truth.any() else None,
        "f1": number(f1(truth, decided, decided)),
    }
