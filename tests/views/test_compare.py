import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glaudio
from glaudio import GLAudioError, Graph
from tests.oracles import SHAPES, noise

NAMES = [f"<script>{i}$\\bad$[/b]" for i in range(301)]
GRAPH = Graph.from_scipy(SHAPES["star"], noise(301, 70), node_ids=NAMES)


@pytest.mark.parametrize("memory", ["2GB", "2MB"])
def test_compare_agrees_with_numpy_across_layouts_and_grids(cli, memory):
    a = glaudio.open(glaudio.encode(GRAPH, "a.h5", method="leapfrog", steps=20, step_size=0.2))[:, ::3].astype(float)
    b = glaudio.open(glaudio.encode(GRAPH, "b.h5", layout="compact", steps=16, step_size=0.3))[:, :13:2].astype(float)
    result, squares = json.loads(cli("compare a.h5 b.h5 --json --memory", memory)), (a - b) ** 2
    assert result["relative_error"] == pytest.approx(np.linalg.norm(a - b) / np.linalg.norm(b))
    assert result["max_error"] == pytest.approx(np.abs(a - b).max())
    assert [entry["time"] for entry in result["over_time"]] == pytest.approx(0.6 * np.arange(7))
    assert [entry["error"] for entry in result["over_time"]] == pytest.approx(squares.sum((0, 2)) ** 0.5)
    assert [entry["error"] for entry in result["by_channel"]] == pytest.approx(squares.sum((0, 1)) ** 0.5)
    assert [entry["node"] for entry in result["worst_nodes"]] == [
        NAMES[i] for i in np.argsort(-squares.sum((1, 2)))[:10]
    ]


def test_leapfrogs_error_is_mostly_its_lead_of_half_a_step():
    a, b = (glaudio.encode(GRAPH, f"{m}.h5", method=m, step_size=0.2, steps=30) for m in ("leapfrog", "chebyshev"))
    result = glaudio.compare(a, b)
    assert result["time_offset"] == pytest.approx(0.1, abs=0.01)
    assert result["explained_by_offset"] > 0.9
    assert glaudio.compare(b, b)["relative_error"] == 0


def test_it_stays_within_its_memory():
    path = glaudio.encode(GRAPH, "s.h5", steps=400, step_size=0.05)
    glaudio.compare(path, path)
    tracemalloc.start()
    glaudio.compare(path, path, memory="8MB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6 < path.stat().st_size / 4


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (Graph.from_scipy(SHAPES["path"], noise(70, 70)), {}, "301 nodes and 300 edges against 70"),
        (replace(GRAPH, weights=2 * GRAPH.weights), {}, "differ in weights"),
        (replace(GRAPH, features=-GRAPH.features), {}, "differ in features"),
        (GRAPH, {"structure": "none"}, "differ in log_degree"),
        (GRAPH, {"step_size": 0.3}, "coincide only at the start"),
    ],
)
def test_what_differs_is_said(other, options, message):
    with pytest.raises(GLAudioError, match=message):
        glaudio.compare(glaudio.encode(GRAPH, "a.h5"), glaudio.encode(other, "b.h5", **options))


def test_users_text_stays_text_in_the_report_and_the_terminal(cli):
    glaudio.encode(GRAPH, "a.h5", method="verlet")
    glaudio.encode(GRAPH, "b.h5")
    assert "$\\bad$[/b]" in cli("compare a.h5 b.h5 -o report.html")
    page = Path("report.html").read_text()
    assert "&lt;script&gt;" in page
    assert "data:image/png" in page
    assert "<script" not in page
    assert "://" not in page


def test_two_runs_are_compared_by_score_and_agreement(cli, node_run, node_signals, node_graph):
    metrics = glaudio.train(node_signals, "alone", decoder="mlp", samples=1, epochs=3)
    first, second = (pd.read_csv(glaudio.predict(run, node_signals, "p.csv"))["y"] for run in ("alone", node_run))
    result = glaudio.compare("alone", node_run, "report.html")
    assert result["agreement"] == pytest.approx((first == second)[node_graph.splits[0] > 1].mean())
    assert result["test"][0] == metrics["test"] < result["test"][1]
    assert "agreement" in cli("compare alone", node_run)
