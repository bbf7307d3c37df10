import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glaudio
from glaudio import GLAudioError
from glaudio.graph.schema import Schema
from glaudio.training.tasks import Task
from glaudio.training.watch import Watch
from glaudio.workflow import judging
from glaudio.workflow.audition import Audition
from glaudio.workflow.bench import Bench

QUICK = {"epochs": 2, "width": 8}
NUMBERS = Task(Schema(task="regression", targets=("y",)))


def weights(run):
    return Path(run, "weights.safetensors").read_bytes()


@pytest.mark.parametrize("minutes", [5, 1e-4])
def test_the_three_stages_make_the_same_model_from_the_recipe_even_if_time_ran_out(cli, examples, minutes, monkeypatch):
    monkeypatch.setattr("glaudio.workflow.audition.LEAST_SECONDS", 0)
    tables = "--edges", examples / "follows.csv", "--nodes", examples / "accounts.csv"
    output = cli(f"fit --target left -o run --epochs 2 --width 8 --minutes {minutes}", *tables)
    cli("prepare --recipe run/recipe.yaml -o g.h5")
    cli("encode g.h5 --recipe run/recipe.yaml -o s.h5")
    cli("train s.h5 --recipe run/recipe.yaml -o again")
    assert weights("run") == weights("again")
    assert sorted(os.listdir()) == ["again", "g.h5", "run", "s.h5"]
    metrics = json.loads(Path("run/metrics.json").read_text())
    report = metrics["report"]
    assert (metrics["metric"], report["baseline"]["test"]) == ("roc_auc", 0.5)
    assert f"{metrics['test']:.4f}" in output
    if minutes > 1:
        assert "no better than" not in output
        assert metrics["test"] > report["without_graph"]["test"] + 0.1
        assert next(iter(report["columns"])) == "labels nearby"
    else:
        assert len(report["tried"]) == 1
        assert "There was no time for 2 more." in output
        assert "max_steps: 1" in Path("run/recipe.yaml").read_text()


def test_a_slow_start_leaves_the_first_learner_some_steps():
    assert Watch(deadline=0).is_late()
    assert not Watch(deadline=0, grace=1e6).is_late()


def test_a_model_that_has_learned_nothing_gets_a_warning(node_graph, caplog):
    swapped = np.where(node_graph.splits.T == 2, (node_graph.targets + 1) % 4, node_graph.targets)
    glaudio.fit(replace(node_graph, targets=swapped), "run", decoder="gp", play_labels=False, steps=4)
    assert "no better than the trivial baseline" in caplog.text


def test_it_reads_no_test_label_and_goes_on_after_an_interruption(node_graph):
    noise = np.random.default_rng(0).integers(4, size=node_graph.targets.shape)
    blind = replace(node_graph, targets=np.where(node_graph.splits.T == 3, noise, node_graph.targets))
    options, rows, later = {"decoder": "mlp", **QUICK}, [], []
    glaudio.fit(blind, "unbroken", on_epoch=rows.append, **options)
    assert {"encoding", "candidate", "epoch", "val", "train_loss"} <= rows[0].keys()

    def interrupt(row):
        if row.get("encoding", rows[0]["encoding"]) != rows[0]["encoding"]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        glaudio.fit(node_graph, "run", on_epoch=interrupt, **options)
    assert not Path("run").exists()
    glaudio.fit(node_graph, "run", on_epoch=later.append, **options)
    assert rows[0]["encoding"] not in {row.get("encoding") for row in later}
    assert weights("run") == weights("unbroken")
    assert sorted(os.listdir()) == ["run", "unbroken"]


def test_each_fold_plays_its_own_labels_and_tests_other_items(node_graph, monkeypatch):
    played, signals = set(), Bench.signals

    def noting(bench, graph, settings):
        played.add(settings.fold)
        return signals(bench, graph, settings)

    monkeypatch.setattr(Bench, "signals", noting)
    metrics = glaudio.fit(node_graph, "run", folds=2, decoder="trees", epochs=5, play_labels=True, metric="f1").metrics
    assert ([run["fold"] for run in metrics["runs"]], played, metrics["metric"]) == ([0, 1], {0, 1}, "f1")
    assert metrics["test"] == pytest.approx(np.mean([run["test"] for run in metrics["runs"]]))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "--target"),
        ("--target lfet", "Did you mean 'left'"),
        ("--target left --metric mae", "cannot score a binary task"),
        ("--target left --fold 3", "no fold 3"),
        ("--target left --decoder gur", "Did you mean 'gru'"),
        ("--target left --minutes 0", "--minutes cannot be"),
    ],
)
def test_a_mistake_is_named_and_no_run_is_made(cli, examples, flags, words):
    tables = "--edges", examples / "follows.csv", "--nodes", examples / "accounts.csv"
    assert words in cli.refusal(f"fit -o run {flags}", *tables)
    assert not Path("run").exists()


@pytest.mark.parametrize(("module", "line"), [("rdkit", "fit -o run"), ("dvc", "init project")])
def test_a_missing_extra_is_named_before_any_work(cli, monkeypatch, module, line):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install {module}" in cli.refusal(f"{line} --molecules absent.csv --target y")
    assert os.listdir() == []


@pytest.mark.parametrize("minutes", [5, 1e-4])
def test_an_ensemble_never_ends_with_a_gaussian_process_alone(examples, minutes, monkeypatch):
    monkeypatch.setattr(judging, "shares_of", lambda task, predictions, *_: np.eye(len(predictions))[0])
    monkeypatch.setattr(Audition, "_best", lambda self, candidates: min(candidates, key=lambda each: len(each.tried)))
    frame, options = pd.read_csv(examples / "assay.csv")[::8], {"descriptors": False, "bonds": False, **QUICK}
    model = glaudio.fit(molecules=frame, target="potency", output="run", ensemble=2, minutes=minutes, **options)
    assert model.predict(molecules=["c1cc(F)ccc1O"])["potency_spread"][0] > 0


def test_a_split_of_one_class_gets_a_warning_that_names_a_flag(caplog):
    frame = pd.DataFrame({"smiles": ["C" * n for n in range(1, 13)], "y": [0, 1] * 4 + [1] * 4})
    frame["split"] = ["train"] * 8 + ["val", "val", "test", "test"]
    model = glaudio.fit(molecules=frame, target="y", output="run", descriptors=False, **QUICK)
    assert "only one class" in caplog.text
    assert "--folds 5" in caplog.text
    assert (model.metrics["test"], len(model.predict(molecules=["CC"]))) == (None, 1)
    with pytest.raises(GLAudioError, match="is yours"):
        glaudio.fit(molecules=frame, output="run", recipe="run/recipe.yaml")


@pytest.mark.parametrize(("items", "low", "high"), [(4, 0.5, 0.7), (4000, 0.85, 0.95)])
def test_few_items_move_a_blend_little_and_many_move_it_to_the_best_mix(items, low, high):
    """With independent errors of deviations 1 and 3, the best mix gives the first nine tenths."""
    truth, first, second = np.random.default_rng(1).standard_normal((3, items, 1))
    assert low < judging.shares_of(NUMBERS, [truth + first, truth + 3 * second], truth, [1, 1])[0] < high


def test_a_challenger_must_win_clearly():
    truth, first, second = np.random.default_rng(0).standard_normal((3, 200, 1))
    second *= 0.99 * np.abs(first).mean() / np.abs(second).mean()
    assert not judging.beats(NUMBERS, truth + second, truth + first, truth)
    assert judging.beats(NUMBERS, truth + 0.7 * second, truth + first, truth)


def test_inner_turns_never_touch_a_test_item():
    splits = judging.inner_splits(np.arange(50), np.arange(50, 60), 70, seed=0)
    assert ((splits == 2).sum(axis=1).tolist(), (splits == 2).sum(axis=0).max(), splits[:, 60:].any()) == (
        [10] * 3,
        1,
        0,
    )
