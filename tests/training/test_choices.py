"""Metrics, weights, new labels and splits, and the Gaussian process."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import metrics as theirs

import glaudio
from glaudio import GLAudioError
from glaudio.graph.splits import random_split
from glaudio.training import metrics
from glaudio.training.learners.gaussian_process import _solved


def test_the_metrics_are_scikit_learns():
    random = np.random.default_rng(0)
    truth, chances = random.integers(2, size=200).astype(float), random.integers(10, size=200) / 10
    decided = (chances > 0.5).astype(int)
    wanted = {
        "accuracy": theirs.accuracy_score(truth, decided),
        "f1": theirs.f1_score(truth, decided),
        "roc_auc": theirs.roc_auc_score(truth, chances),
        "average_precision": theirs.average_precision_score(truth, chances),
        "mae": theirs.mean_absolute_error(truth, chances),
        "rmse": theirs.root_mean_squared_error(truth, chances),
        "r2": theirs.r2_score(truth, chances),
    }
    found = {name: own(truth, chances, decided) for name, own in (metrics.OF_CLASSES | metrics.OF_NUMBERS).items()}
    assert found == pytest.approx(wanted)


@pytest.mark.parametrize(
    "options", [{"decoder": "mlp", "epochs": 10}, {"decoder": "trees", "epochs": 10}, {"decoder": "gp"}]
)
def test_balance_gives_a_rare_class_that_cannot_be_told_more_weight(node_graph, options):
    rare = np.random.default_rng(0).random(400) < 0.1
    signals = glaudio.encode(glaudio.Graph.from_scipy(np.eye(400, k=1), np.ones(400), rare), "s.h5", steps=1)
    for balance, wanted in ((False, 0.1), (True, 0.5)):
        glaudio.train(signals, "run", balance=balance, keep="last" if options["decoder"] == "mlp" else None, **options)
        assert glaudio.load("run").predict(signals).iloc[:, -1].median() == pytest.approx(wanted, abs=0.12)


def test_labels_from_trains_what_a_new_signal_would(cli, node_graph, node_signals):
    targets = (node_graph.targets + 1) % 4
    other = replace(node_graph, targets=targets, splits=random_split(targets, "node", True, seed=5))
    other.save("other.h5")
    cli("train -o a --labels-from other.h5 --decoder mlp --epochs 2", node_signals)
    wanted = glaudio.train(glaudio.encode(other, "s.h5", steps=6), "b", decoder="mlp", epochs=2)
    assert json.loads(cli("info a --json"))["test"] == wanted["test"]
    played = glaudio.encode(node_graph, "played.h5", steps=2, play_labels=True)
    with pytest.raises(GLAudioError, match="plays other training labels"):
        glaudio.train(played, "c", labels_from=other)


def test_runs_on_the_same_items_with_other_features_compare(examples):
    for name, bonds in (("plain", False), ("bonds", True)):
        graph = glaudio.prepare(molecules=examples / "assay.csv", target="all", bonds=bonds)
        glaudio.train(glaudio.encode(graph, "s.h5", steps=2), name, decoder="gp")
    result = glaudio.compare("plain", "bonds")
    assert (result["items_compared"], max(result["test"]) < 0.4) == (56, True)
    assert "chirality" in result["settings"]["features"][1]


def test_the_process_leaves_each_item_out_exactly_though_targets_have_gaps():
    random = np.random.default_rng(0)
    points, wanted = random.standard_normal((2, 9, 2))
    kernel, wanted[[1, 4], 1] = points @ points.T + np.eye(9), np.nan
    _, left_out = _solved(torch.from_numpy(np.linalg.inv(kernel)), torch.from_numpy(wanted))
    for item, target in np.argwhere(~np.isnan(wanted)):
        rest = [i for i in range(9) if i != item and not np.isnan(wanted[i, target])]
        direct = kernel[item, rest] @ np.linalg.solve(kernel[np.ix_(rest, rest)], wanted[rest, target])
        assert left_out[item, target].item() == pytest.approx(direct)


def test_a_split_by_time_never_trains_on_the_future():
    days = pd.date_range("2020-01-01", periods=60).strftime("%Y-%m-%d").to_numpy()[np.arange(60) * 7 % 60]
    frame = pd.DataFrame({"smiles": ["C" * n for n in range(1, 61)], "y": np.arange(60) / 7, "made": days})
    for codes in glaudio.prepare(molecules=frame, target="y", split="time", time_column="made", folds=2).splits:
        assert max(days[codes == 1]) < min(days[codes == 2]) <= max(days[codes == 2]) < min(days[codes == 3])


def test_a_balanced_scaffold_split_keeps_scaffolds_whole_sees_through_salts_and_follows_its_seed():
    rings = [f"C1{'C' * size}1" for size in range(2, 32)]
    frame = pd.DataFrame({"smiles": [own for ring in rings for own in (ring, f"N{ring}.Cl")], "y": np.arange(60) / 7})
    splits = [
        glaudio.prepare(molecules=frame, target="y", split="balanced-scaffold", split_seed=seed).splits
        for seed in (0, 1)
    ]
    assert (splits[0][0, ::2] == splits[0][0, 1::2]).all()
    assert (np.bincount(splits[0][0]).tolist(), (splits[0] != splits[1]).any()) == ([0, 48, 6, 6], True)
    folds = glaudio.prepare(molecules=frame, target="y", split="balanced-scaffold", folds=3).splits
    assert ((folds == 3).sum(axis=0) == 1).all()
