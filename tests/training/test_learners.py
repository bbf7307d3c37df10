"""Trees and blends, beside the networks."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import glaudio
from glaudio import GLAudioError
from glaudio.models.played import DOUBT, PlayedLabels
from glaudio.models.windows import spanning_windows
from glaudio.training.learners.table import _pooled
from tests.tampering import rewrite_record

QUICK = {"trees": {"epochs": 40}, "blend": {"epochs": 8, "decoder_options": {"rounds": 40}}}


@pytest.mark.parametrize("decoder", QUICK)
def test_a_stored_run_predicts_what_it_scored_and_never_reads_a_test_label(node_graph, cli, decoder):
    blind = replace(node_graph, targets=np.where(node_graph.splits.T == 3, np.nan, node_graph.targets))
    for name, graph in (("blind", blind), ("run", node_graph)):
        metrics = glaudio.train(
            glaudio.encode(graph, "s.h5", layout="compact"), name, decoder=decoder, **QUICK[decoder]
        )
    assert Path("blind/weights.safetensors").read_bytes() == Path("run/weights.safetensors").read_bytes()
    table = pd.read_csv(glaudio.predict("run", "s.h5", "p.csv", split="test", memory="1MB"))
    assert (table["y"] == node_graph.targets[table["id"], 0]).mean() == pytest.approx(metrics["test"])
    assert metrics["test"] > 0.8
    assert json.loads(Path("run/run.json").read_text())["version"] == 2
    cli("plot training run -o curves.png")
    assert json.loads(cli("compare run blind --json"))["agreement"] == 1


def with_gaps(values):
    return np.where(np.arange(len(values))[:, None] % [7, 5], values, np.nan)


@pytest.mark.parametrize(
    ("targets", "task"),
    [
        (lambda s: s[:, 0], "auto"),
        (lambda s: with_gaps(np.column_stack([s[:, 0], s[:, 1] > 7])), "auto"),
        (lambda s: with_gaps(1e9 + s), "regression"),
    ],
)
def test_trees_learn_every_graph_task_in_the_users_units(collection, targets, task):
    metrics = glaudio.train(glaudio.encode(collection(targets, task=task), "s.h5"), "run", decoder="trees", epochs=200)
    assert metrics["test"] < 0.3 if task == "regression" else metrics["test"] > 0.95


@pytest.mark.parametrize("options", [{"decoder": "mlp", "epochs": 60}, {"decoder": "trees", "epochs": 300}])
def test_a_whole_graphs_value_reaches_the_prediction(collection, options):
    heat = np.random.default_rng(0).uniform(280, 320, (120, 1))
    graph = collection(lambda _: heat[:, 0])
    schema = graph.schema.model_copy(update={"descriptors": ("heat",)})
    signals = glaudio.encode(replace(graph, schema=schema, extras=heat), "s.h5", steps=2)
    assert glaudio.train(signals, "run", **options)["test"] < 3  # Without it, 10.


def test_trees_refuse_what_they_cannot_use_and_keep_to_the_budget(cli, node_signals):
    assert "--width does not apply to trees" in cli.refusal("train -o run --decoder trees --width 8", node_signals)
    assert "Did you mean 'leaves'" in cli.refusal(
        "train -o run --decoder trees --decoder-options leafs=3", node_signals
    )
    assert "Pass --memory" in cli.refusal("train -o run --decoder trees --memory 500kB", node_signals)
    Path("r.yaml").write_text("model: {decoder: gru, width: 8}\ntraining: {epochs: 1, repeats: 2}")
    assert "seed 1, trees" in cli("train -o run --recipe r.yaml --decoder trees --epochs 3", node_signals)
    cli("tune -o t.yaml --decoder trees --epochs 3 --trials 3", node_signals)
    cli("train -o run --recipe t.yaml", node_signals)


def test_a_run_whose_trees_do_not_fit_its_record_is_refused(node_signals):
    glaudio.train(node_signals, "run", decoder="trees", epochs=2)
    rewrite_record("run", '"windows": 10', '"windows": 3')
    with pytest.raises(GLAudioError, match="do not fit"):
        glaudio.predict("run", node_signals, "p.csv")


def test_windows_that_span_a_long_wave_are_heat_for_times_in_equal_ratios():
    times, eigenvalues = 0.7 * np.arange(97), np.linspace(0, 2, 200)
    heard = spanning_windows(times, 6) @ np.cos(np.outer(times, np.sqrt(eigenvalues)))
    deviations = np.append(0, np.geomspace(1.05, times[-1] / 3, 5))
    np.testing.assert_allclose(heard, np.exp(-np.outer(deviations**2 / 2, eigenvalues)), atol=4e-3)


def test_heard_labels_become_the_local_excess_over_the_training_mean():
    labels = PlayedLabels(1, 1, averages=True)
    labels.fit(np.array([[10.0], [30.0]]))
    heard = torch.tensor([[[7.0, 0.5 * 26, 0.5], [7, 0, 0]]])
    torch.testing.assert_close(labels(heard), torch.tensor([[[7, 3 / (0.5 + DOUBT), 0.5], [7, 0, 0]]]))


def test_pooling_gives_each_graphs_sum_mean_extremes_energy_and_size():
    assert _pooled(np.array([[1.0], [-3], [2]]), np.array([2, 1])).tolist() == [
        [-2, -1, 1, -3, 10, 2],
        [2, 2, 2, 2, 4, 1],
    ]
