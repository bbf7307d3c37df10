"""Each metric against a value worked out on paper."""

import numpy as np
import pytest

from glaudio.graph.schema import Schema
from glaudio.training.tasks import Task

NAN, TWO = np.nan, ("0", "1")


def score(task, predictions, targets, classes=()):
    targets = np.array(targets, float).reshape(len(targets), -1)
    schema = Schema(task=task, targets=tuple("ab"[: targets.shape[1]]), classes=classes)
    return Task(schema).score(np.array(predictions, float), targets)


def test_accuracy_counts_labelled_items_only():
    chances = [[0.6, 0.3, 0.1], [0.2, 0.3, 0.5], [0.1, 0.8, 0.1], [1, 0, 0]]
    assert score("multiclass", chances, [0, 1, 1, NAN], (("a", "b", "c"),)) == pytest.approx(2 / 3)


def test_roc_auc_is_the_share_of_pairs_in_order_and_a_tie_is_half():
    positive = np.array([0.1, 0.4, 0.4, 0.3, 0.8, 0.0])
    chances = np.column_stack([1 - positive, positive])
    assert score("binary", chances, [0, 0, 1, 1, 1, NAN], (TWO,)) == pytest.approx((1.5 + 1 + 2) / 6)
    assert np.isnan(score("binary", chances[:2], [0, 0], (TWO,)))


def test_average_precision_is_the_mean_over_labels():
    chances = [[0.9, 0.9], [0.8, 0.7], [0.7, 0.5], [0.1, 0.2]]
    targets = [[1, NAN], [0, 0], [1, 0], [0, 1]]
    assert score("multilabel", chances, targets, (TWO, TWO)) == pytest.approx(((1 + 2 / 3) / 2 + 1 / 3) / 2)


def test_mae_is_the_mean_over_known_values():
    assert score("regression", [[1, 10], [2, 20]], [[2, NAN], [0, 26]]) == pytest.approx((1 + 2 + 6) / 3)
