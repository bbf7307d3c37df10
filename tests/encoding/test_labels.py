"""Played labels: what each node hears of them, and that nothing leaks."""

from dataclasses import replace

import h5py
import numpy as np
import pandas as pd
import pytest

import glaudio
from glaudio import GLAudioError, Graph
from glaudio.encoding import job, plan
from glaudio.encoding.budget import Room
from glaudio.encoding.voices.labels import PARTS, _dealt
from glaudio.sources.generated import communities
from tests.oracles import SHAPES, dense_laplacian, error, exact, noise

WEIGHTS = SHAPES["six decades"]
GAPS = np.where(np.arange(40)[:, None] % [5, 7], 1, np.nan)


@pytest.mark.parametrize("options", [{}, {"layout": "compact", "steps": 80}, {"method": "spectral"}])
@pytest.mark.parametrize(
    ("targets", "played"),
    [
        (np.arange(40) % 3, lambda y: np.hstack([y == np.arange(3), ~np.isnan(y)])),
        (np.arange(40) % 2, lambda y: np.hstack([y == 1, ~np.isnan(y)])),
        (GAPS * (noise(40, 2) > 0), lambda y: np.hstack([y == 1, ~np.isnan(y)])),
        (GAPS * noise(40, 2), lambda y: np.hstack([np.nan_to_num(y), ~np.isnan(y)])),
    ],
)
def test_a_node_hears_the_training_labels_of_every_other_part(heard, targets, played, options):
    graph = Graph.from_scipy(WEIGHTS, noise(40), targets)
    signal, times = heard(graph, play_labels=True, scale="standard", **options)
    known, parts = np.where(graph.splits.T == 1, graph.targets, np.nan), _dealt(40)
    for part in range(PARTS):
        wanted = exact(dense_laplacian(WEIGHTS), played(np.where(parts[:, None] == part, np.nan, known)) * 1.0, times)
        np.testing.assert_allclose(signal[parts == part, :, 3:], wanted[parts == part], atol=2e-5)
    assert error(signal[:, :, :3], heard(graph, scale="standard", **options)[0]) < 1e-6


def test_held_out_labels_leave_the_signal_alone(heard, node_graph):
    options = {"play_labels": True, "scale": "quantile", "channels": 3}
    changed = np.where(node_graph.splits.T == 1, node_graph.targets, (node_graph.targets + 1) % 4)
    changed[node_graph.splits[0] == 3] = np.nan
    np.testing.assert_array_equal(
        heard(node_graph, **options)[0], heard(replace(node_graph, targets=changed), **options)[0]
    )


def test_a_training_label_moves_only_the_other_parts(heard, node_graph):
    node, parts = int(np.argmax(node_graph.splits[0] == 1)), _dealt(400)
    changed = node_graph.targets.copy()
    changed[node] = (changed[node] + 1) % 4
    before, after = (heard(graph, play_labels=True)[0] for graph in (node_graph, replace(node_graph, targets=changed)))
    moved = np.abs(after - before).max(axis=(1, 2))
    neighbours = np.setdiff1d(node_graph.edges[(node_graph.edges == node).any(axis=1)], node)
    assert not moved[parts == parts[node]].any()
    assert moved[neighbours[parts[neighbours] != parts[node]]].min() > 0.02


@pytest.mark.parametrize("decoder", ["mlp", "trees"])
def test_labels_alone_teach_the_classes_and_random_ones_teach_nothing(decoder):
    graph = communities(nodes=1500, channels=1)
    blind = replace(graph, features=np.zeros_like(graph.features))
    random = replace(blind, targets=np.random.default_rng(0).permutation(graph.targets))
    true, chance = (
        glaudio.train(glaudio.encode(one, "s.h5", play_labels=True), "run", decoder=decoder, epochs=12)
        for one in (blind, random)
    )
    assert true["test"] > 0.85
    assert max(chance["val"], chance["test"]) < 0.33


def test_tiles_threads_and_passes_leave_the_bytes_alone(monkeypatch):
    monkeypatch.setattr(plan, "TILE_BYTES", 50_000)
    monkeypatch.setattr(job, "WIDE_TILE_BYTES", 0)
    graph, options = Graph.from_scipy(SHAPES["star"], noise(301, 2), np.arange(301) % 5), {"play_labels": True}
    together = glaudio.encode(graph, "together.h5", **options)
    assert glaudio.open(together).grid.blocks[1] > 2
    monkeypatch.setattr(Room, "together", 1)
    assert glaudio.encode(graph, "alone.h5", workers=1, **options).read_bytes() == together.read_bytes()


def test_only_the_fold_that_was_played_can_be_used(cli, node_graph, collection):
    replace(node_graph, splits=np.stack([node_graph.splits[0], np.roll(node_graph.splits[0], 1)])).save("g.h5")
    cli("encode g.h5 -o s.h5 --play-labels --fold 1")
    assert "Fold 1" in cli("train s.h5 -o run --decoder mlp --epochs 1")
    for line in ("train s.h5 -o r --fold 0", "train s.h5 -o r --fold all", "tune s.h5 -o r.yaml --fold 0"):
        assert "plays the training labels of fold 1" in cli.refusal(line)
    assert "fold 1" in cli.refusal("predict run s.h5 -o p.csv --split test --fold 0")
    with h5py.File("s.h5", "r+") as file:
        file["graph/splits"][1] = node_graph.splits[0]
        del file["graph/splits"].attrs["checksum"]
    assert "not those whose labels were played" in cli.refusal("train s.h5 -o r")
    with pytest.raises(GLAudioError, match="each whole graph"):
        glaudio.encode(collection(lambda shapes: shapes[:, 0]), "c.h5", play_labels=True)


def test_a_run_predicts_on_another_graph_with_or_without_known_labels():
    def tables(seed):
        graph = communities(nodes=600, channels=4, seed=seed)
        nodes = pd.DataFrame(graph.features).add_prefix("x").assign(y=graph.targets[:, 0])
        return pd.DataFrame(graph.edges, columns=["from", "to"]), nodes

    edges, nodes = tables(0)
    signals = glaudio.encode(glaudio.prepare(edges=edges, nodes=nodes, target="y"), "s.h5", play_labels=True)
    glaudio.train(signals, "run", decoder="mlp", windows=4, epochs=15)
    edges, nodes = tables(1)
    hidden, scores = nodes.index % 3 == 0, []
    for new in (nodes.assign(y=nodes["y"].mask(hidden)), nodes.drop(columns="y")):
        graph = glaudio.prepare(edges=edges, nodes=new, like="run")
        assert graph.splits[0].tolist() == (~hidden & ("y" in new)).tolist()
        found = pd.read_csv(glaudio.predict("run", glaudio.encode(graph, "new.h5", like="run"), "p.csv"))
        scores.append((found["y"] == nodes["y"])[hidden].mean())
    assert scores[0] > 0.9
    assert scores[0] >= scores[1] > 0.5
