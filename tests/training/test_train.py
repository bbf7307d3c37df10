import csv
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import glaudio
from glaudio import GLAudioError
from glaudio.models.decoders import BUILT_IN
from glaudio.sources.generated import communities
from glaudio.training import checkpoints
from glaudio.training.consistency import consistency_loss
from glaudio.training.loop import Loop


def weights(run):
    return Path(run, "weights.safetensors").read_bytes()


def history(run, name):
    return [float(row[name]) for row in csv.DictReader(Path(run, "history.csv").read_text().splitlines())]


@pytest.fixture(scope="module")
def larger_signals(tmp_path_factory):
    """Enough test nodes that a score is not mostly noise."""
    path = tmp_path_factory.mktemp("larger") / "signals.h5"
    return glaudio.encode(communities(nodes=1200, channels=6), path, steps=10)


def test_features_alone_learn_little(larger_signals):
    assert glaudio.train(larger_signals, "alone", decoder="mlp", samples=1, epochs=15)["test"] < 0.65


@pytest.mark.parametrize("decoder", BUILT_IN)
def test_every_decoder_learns_what_features_alone_cannot(larger_signals, decoder):
    assert glaudio.train(larger_signals, "run", decoder=decoder, epochs=15)["test"] > 0.88


def test_auto_chooses_on_validation_and_reports_sample_0(node_signals, cli):
    output = cli("train -o run --epochs 10", node_signals)
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert f"Chose {metrics['decoder']}" in output
    assert metrics["val"] == max(metrics["candidates"].values())
    assert metrics["sample_0"]["test"] < 0.7 < metrics["test"]


def with_gaps(values):
    values = values.astype(float)
    values[::7, -1] = np.nan
    return values


@pytest.mark.parametrize(
    ("targets", "task", "metric"),
    [
        (lambda s: s[:, 0], "auto", "roc_auc"),
        (lambda s: s[:, 0] * (1 + (s[:, 1] > 7)), "auto", "accuracy"),
        (lambda s: with_gaps(np.column_stack([s[:, 0], s[:, 1] > 7])), "auto", "average_precision"),
        (lambda s: with_gaps(1e9 + s), "regression", "mae"),
    ],
)
def test_every_graph_task_is_learned_in_the_users_units(collection, targets, task, metric):
    signals = glaudio.encode(collection(targets, task=task), "s.h5")
    metrics = glaudio.train(signals, "run", decoder="mlp", epochs=25, width=32)
    assert metrics["metric"] == metric
    assert metrics["test"] < 0.3 if metric == "mae" else metrics["test"] > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"embedding": "nonlinear", "decoder": "gru"},
        {"embedding": "separate", "decoder": "mlp", "bfloat16": True},
        {"gcn_layers": 1, "decoder": "rnn", "bfloat16": True, "width": 16},
        {"gcn_layers": 2, "decoder": "mlp", "samples": 1, "walk_steps": 4},
    ],
)
def test_the_other_parts_of_a_model_learn(node_signals, options):
    assert glaudio.train(node_signals, "run", epochs=15, **options)["test"] > 0.8


def test_the_seed_decides_the_result_and_repeats_count_up_from_it(node_signals):
    state = torch.get_rng_state()
    many = glaudio.train(node_signals, "many", decoder="mlp", epochs=2, seed=3, repeats=2)
    each = [glaudio.train(node_signals, f"run{seed}", decoder="mlp", epochs=2, seed=seed)["test"] for seed in (3, 4)]
    assert weights("many") == weights("run3") != weights("run4")
    assert (many["test"], many["test_std"]) == pytest.approx((np.mean(each), np.std(each)))
    assert torch.equal(state, torch.get_rng_state())


def test_all_folds_are_run(node_graph):
    splits = np.stack([np.roll(node_graph.splits[0], shift) for shift in range(3)])
    signals = glaudio.encode(replace(node_graph, splits=splits), "s.h5")
    metrics = glaudio.train(signals, "run", decoder="mlp", epochs=1, fold="all")
    assert [run["fold"] for run in metrics["runs"]] == [0, 1, 2]
    with pytest.raises(GLAudioError, match="no fold 3"):
        glaudio.train(signals, "run", fold=3)


def test_shuffling_the_test_labels_changes_no_weight_and_no_choice(node_graph):
    targets, tested = node_graph.targets.copy(), node_graph.splits[0] == 3
    targets[tested] = np.random.default_rng(0).permutation(targets[tested])
    first, second = (
        glaudio.train(glaudio.encode(graph, "s.h5"), name, epochs=5, consistency=1)
        for name, graph in (("true", node_graph), ("shuffled", replace(node_graph, targets=targets)))
    )
    assert weights("true") == weights("shuffled")
    assert first["candidates"] == second["candidates"]
    assert first["test"] > second["test"] + 0.3


@pytest.mark.parametrize(
    "options", [{"schedule": "plateau", "plateau_patience": 0}, {"consistency": 1, "consistency_batch_size": 70}]
)
def test_an_interrupted_run_ends_where_an_unbroken_one_does(node_signals, monkeypatch, options):
    options, epochs, review = {"decoder": "mlp", "epochs": 6, "repeats": 2} | options, [], Loop._review
    glaudio.train(node_signals, "unbroken", **options)

    def interrupting(loop, epoch, loss):
        epochs.append(epoch)
        if len(epochs) in (4, 10):
            raise KeyboardInterrupt
        review(loop, epoch, loss)

    monkeypatch.setattr(Loop, "_review", interrupting)
    monkeypatch.setattr(checkpoints.Checkpoint, "is_due", True)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            glaudio.train(node_signals, "resumed", **options)
        assert not Path("resumed").exists()
    glaudio.train(node_signals, "resumed", **options)
    assert epochs == [1, 2, 3, 4, 4, 5, 6, 1, 2, 3, 3, 4, 5, 6]
    assert (weights("resumed"), history("resumed", "val_loss")) == (
        weights("unbroken"),
        history("unbroken", "val_loss"),
    )
    assert sorted(os.listdir()) == ["resumed", "unbroken"]


def test_plateau_early_stopping_and_the_kept_epoch(node_signals):
    options = {"decoder": "mlp", "epochs": 200, "schedule": "plateau", "plateau_patience": 1, "patience": 6}
    (best,), (last,) = (glaudio.train(node_signals, keep, keep=keep, **options)["runs"] for keep in ("best", "last"))
    assert best["epoch"] + 6 == best["epochs"] == last["epoch"] < 200
    assert (best["val"], last["val"]) == (max(history("best", "val")), history("last", "val")[-1])
    rates = history("best", "learning_rate")
    assert rates[0] / 2 in rates


def test_a_loss_that_turns_nan_stops_with_advice_and_spares_the_earlier_run(node_signals, node_run, cli):
    shutil.copytree(node_run, "run")
    assert "--learning-rate" in cli.refusal("train -o run --decoder oscillator --dt 1e12 --epochs 2", node_signals)
    assert (os.listdir(), weights("run")) == (["run"], weights(node_run))


def test_a_run_replaces_only_a_run_and_keeps_the_users_files(node_signals, node_run):
    Path("thesis").mkdir()
    Path("thesis/notes.txt").write_text("mine")
    with pytest.raises(GLAudioError, match="left alone"):
        glaudio.train(node_signals, "thesis")
    shutil.copytree(node_run, "thesis", dirs_exist_ok=True)
    glaudio.train(node_signals, "thesis", decoder="gru", epochs=1)
    assert weights("thesis") != weights(node_run)
    assert Path("thesis/notes.txt").read_text() == "mine"


def test_the_consistency_loss_is_the_distance_to_the_sharpened_mean():
    first, second = torch.tensor([[0.9, 0.1]]).log(), torch.tensor([[0.7, 0.3]]).log()
    target = 0.8**2 / (0.8**2 + 0.2**2)
    assert consistency_loss(first, second, 0.5).item() == pytest.approx((0.9 - target) ** 2 + (0.7 - target) ** 2)


COMPLEX = """
import torch

class Spinning(torch.nn.Module):
    def __init__(self, width, samples):
        super().__init__()
        self.phases = torch.nn.Parameter(torch.randn(samples, width, dtype=torch.complex64) / samples)

    def forward(self, x):
        return (x * self.phases).sum(1).real
"""


def test_a_decoder_with_complex_parameters_trains_and_predicts(node_signals):
    Path("spinning.py").write_text(COMPLEX)
    assert glaudio.train(node_signals, "run", decoder="spinning:Spinning", epochs=15)["test"] > 0.8
    assert glaudio.predict("run", node_signals, "p.csv", decoder="spinning:Spinning").read_text().count("\n") == 401
