import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glaudio
from glaudio import GLAudioError, Graph
from glaudio.models.decoders import BUILT_IN
from tests.oracles import SHAPES, noise
from tests.tampering import rewrite_record

OWN = """
from torch import nn

class Own(nn.Module):
    def __init__(self, width, samples, gain=1):
        super().__init__()
        self.linear, self.gain = nn.Linear(width * samples, width), gain

    def forward(self, x):
        return self.gain * self.linear(x.flatten(1)).relu()
"""


def test_predictions_give_the_runs_test_score(node_run, node_signals, node_graph):
    table = pd.read_csv(glaudio.predict(node_run, node_signals, "p.csv", split="test"))
    assert list(table) == ["id", "y", "y:0", "y:1", "y:2", "y:3"]
    np.testing.assert_allclose(table.iloc[:, 2:].sum(axis=1), 1, atol=1e-6)
    score = (table["y"] == node_graph.targets[table["id"], 0]).mean()
    assert score == pytest.approx(json.loads((node_run / "metrics.json").read_text())["test"])


@pytest.mark.parametrize(
    "options", [*({"decoder": name} for name in BUILT_IN), {"decoder": "gru", "gcn_layers": 2, "pooling": "mean"}]
)
def test_a_graphs_prediction_does_not_depend_on_its_batch(graph_signals, options):
    glaudio.train(graph_signals, "run", epochs=1, width=8, **options)
    whole = pd.read_csv(glaudio.predict("run", graph_signals, "all.csv"), index_col=0)
    part = pd.read_csv(glaudio.predict("run", graph_signals, "test.csv", split="test", memory="1MB"), index_col=0)
    np.testing.assert_allclose(part, whole.loc[part.index], atol=1e-3, rtol=0)
    assert whole["y"].std() > 1e-2


def test_a_nodes_hybrid_prediction_does_not_depend_on_its_batch(node_signals):
    glaudio.train(node_signals, "run", epochs=1, decoder="mlp", gcn_layers=2)
    whole = pd.read_csv(glaudio.predict("run", node_signals, "all.csv"), index_col=0)
    part = pd.read_csv(glaudio.predict("run", node_signals, "test.csv", split="test", memory="1MB"), index_col=0)
    np.testing.assert_allclose(part, whole.loc[part.index], atol=1e-5)


def test_formulas_stay_text_and_numbers_stay_numbers():
    names = ["=1+1", "@sum", "-x", "-5", "007", "a,b", *map(str, range(10, 34))]
    graph = Graph.from_scipy(SHAPES["cycle"], noise(30), ["=cmd", "+b"] * 15, node_ids=names)
    glaudio.train(glaudio.encode(graph, "s.h5"), "run", decoder="mlp", epochs=1)
    table = pd.read_csv(glaudio.predict("run", "s.h5", "p.csv"), dtype=str)
    assert table["id"][:6].tolist() == ["'=1+1", "'@sum", "'-x", "-5", "007", "a,b"]
    assert set(table["y"]) <= {"'=cmd", "'+b"}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"steps": 7}, "times"), ({"structure": "none"}, "log_degree"), ({"laplacian": "normalized"}, "--laplacian")],
)
def test_a_signal_of_another_kind_is_refused(node_run, node_graph, options, message):
    signals = glaudio.encode(node_graph, "s.h5", **{"steps": 6} | options)
    with pytest.raises(GLAudioError, match=f"{message}.*--like"):
        glaudio.predict(node_run, signals, "p.csv")
    assert not Path("p.csv").exists()


def test_a_users_decoder_is_imported_only_when_it_is_named_again(cli, node_signals, monkeypatch):
    Path("mine.py").write_text(OWN)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    cli("train -o run --decoder mine:Own --decoder-options gain=2 --epochs 10", node_signals)
    assert json.loads(Path("run/metrics.json").read_text())["test"] > 0.8
    del sys.modules["mine"]
    assert "--decoder mine:Own" in cli.refusal("predict run -o p.csv", node_signals)
    cli("info run")
    assert "mine" not in sys.modules
    cli("predict run -o p.csv --decoder mine:Own", node_signals)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "version 3"),
        ('"width": 64', '"width": 16384', "do not fit"),
        ('"weights_checksum": "', '"weights_checksum": "0', "weights.safetensors is damaged"),
        ('"channels"', '"tunnels"', "run.json is damaged"),
        ("}", "", "run.json is damaged"),
        ("glaudio-run", "other", "not a run"),
    ],
)
def test_a_damaged_or_foreign_run_is_refused(node_run, node_signals, old, new, message):
    rewrite_record(shutil.copytree(node_run, "run"), old, new)
    with pytest.raises(GLAudioError, match=message):
        glaudio.predict("run", node_signals, "p.csv")
