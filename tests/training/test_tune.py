import json
import re
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import glaudio
from glaudio.training import search


def test_a_resumed_search_writes_the_same_recipe_and_it_trains_to_its_score(cli, node_signals):
    cli("tune -o unbroken.yaml --trials 6 --epochs 2 --width 16", node_signals)
    cli("tune -o resumed.yaml --trials 4 --epochs 2 --width 16", node_signals)
    output = cli("tune -o resumed.yaml --trials 6 --epochs 2 --width 16", node_signals)
    recipe = Path("resumed.yaml").read_text()
    assert output.count("Trial ") == 2
    assert recipe == Path("unbroken.yaml").read_text()
    assert "width: 16" in recipe
    assert f"accuracy {glaudio.train(node_signals, 'run', recipe='resumed.yaml')['val']:.4f}" in recipe


def test_the_search_never_reads_a_test_label(node_graph):
    blind = replace(node_graph, targets=np.where(node_graph.splits.T == 3, np.nan, node_graph.targets))
    recipes = [
        glaudio.tune(glaudio.encode(graph, "s.h5"), f"{name}.yaml", trials=5, epochs=1)
        for name, graph in (("seeing", node_graph), ("blind", blind))
    ]
    assert recipes[0] == recipes[1]


def test_it_replaces_nothing_but_a_recipe(node_signals):
    Path("notes.txt").write_text("mine")
    with pytest.raises(glaudio.GLAudioError, match="left alone"):
        glaudio.tune(node_signals, "notes.txt")


def test_past_its_random_phase_the_search_homes_in(node_signals, monkeypatch):
    """The score is made to peak at one learning rate, so that only a sampler that learns can crowd around it."""
    distances = []

    def score(experiment, model, training, folds):
        distances.append(abs(np.log(training.learning_rate / 0.02)))
        return -distances[-1]

    monkeypatch.setattr(search, "_score", score)
    recipe = glaudio.tune(node_signals, "r.yaml", trials=40, decoder="mlp")
    assert np.median(distances[20:]) < 0.5 * np.median(distances[: search.RANDOM_TRIALS])
    assert recipe["training"]["learning_rate"] == pytest.approx(0.02, rel=0.15)


def test_a_real_search_goes_on_past_its_random_phase_and_keeps_its_best_trial(cli, node_signals):
    output = cli(f"tune -o r.yaml --trials {search.RANDOM_TRIALS + 3} --epochs 1 --width 8", node_signals)
    *trials, kept = re.findall(r"validation accuracy (\d\.\d+)", output)
    assert (len(trials), max(trials)) == (search.RANDOM_TRIALS + 3, kept)


def test_an_interrupted_search_draws_what_an_unbroken_one_does_past_a_stale_lock(node_signals, monkeypatch):
    def score(experiment, model, training, folds):
        if next(turns) == 10:
            raise KeyboardInterrupt
        return -abs(np.log(training.learning_rate / 0.02))

    def drawn(name):
        return [json.loads(line)["params"] for line in Path(f"{name}.trials").read_text().splitlines()]

    turns = count()
    monkeypatch.setattr(search, "_score", score)
    Path("resumed.yaml.trials.lock").symlink_to("resumed.yaml.trials")
    with pytest.raises(KeyboardInterrupt):
        glaudio.tune(node_signals, "resumed.yaml", trials=14)
    for name in ("resumed.yaml", "unbroken.yaml"):
        glaudio.tune(node_signals, name, trials=14)
    assert drawn("resumed.yaml") == drawn("unbroken.yaml")


def test_a_study_of_another_task_is_not_resumed(cli, node_graph):
    for task in ("multiclass", "regression"):
        graph = glaudio.Graph.from_scipy(
            np.eye(400, k=1), node_graph.features, np.arange(400) % 4, node_graph.splits, task=task
        )
        assert "Resuming" not in cli("tune -o r.yaml --trials 1 --epochs 1", glaudio.encode(graph, "s.h5", steps=1))
