"""Work that would pass the budget or the machine is refused at once, with a figure."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import torch

import glaudio
from glaudio import Graph
from tests.oracles import SHAPES, noise


def test_one_large_graph_among_small_ones(cli):
    offsets = np.append(0, np.cumsum([15_000, *[3] * 19]))
    graph = Graph.from_scipy(
        sp.csr_array((offsets[-1],) * 2), noise(offsets[-1]), np.arange(20) / 7, [1] * 20, offsets=offsets
    )
    glaudio.encode(graph, "s.h5", structure="none")
    assert "A graph of 15,000 nodes" in cli.refusal("train s.h5 -o run --decoder gru --memory 50MB")


def test_whitening_thousands_of_samples(cli):
    glaudio.encode(Graph.from_scipy(SHAPES["cycle"], noise(30), np.arange(30) % 2), "s.h5", steps=4000, step_size=0.002)
    line = "train s.h5 -o run --decoder mlp --normalize whiten --epochs 1"
    assert "Whitening 4,001 samples" in cli.refusal(line)
    cli(line + " --stride 100")


def test_the_hybrid_beside_a_hub(cli):
    star = sp.coo_array((np.ones(19_999), (np.zeros(19_999, int), np.arange(1, 20_000))), (20_000, 20_000))
    glaudio.encode(Graph.from_scipy(star, noise(20_000), np.arange(20_000) % 2), "s.h5", steps=1)
    assert "The GCN branch" in cli.refusal(
        "train s.h5 -o run --decoder mlp --gcn-layers 4 --walk-steps 0 --memory 30MB"
    )


def test_predictions_for_many_classes_go_a_few_rows_at_a_time():
    graph = Graph.from_scipy(sp.eye_array(500, k=1), noise(500), np.arange(500), [1] * 500)
    glaudio.train(glaudio.encode(graph, "s.h5", steps=1), "run", decoder="mlp", epochs=1, width=4)
    glaudio.predict("run", "s.h5", "p.csv", split="train")
    tracemalloc.start()
    glaudio.predict("run", "s.h5", "q.csv", memory="8MB")
    peak, _ = tracemalloc.get_traced_memory()[1], tracemalloc.stop()
    assert peak < 8e6  # All rows at once take 25 MB.


@pytest.mark.parametrize("flags", ["mlp --width 16384 --depth 256", "ssm --decoder-options states=1000000000000"])
def test_a_model_too_large_for_the_machine(cli, node_signals, flags):
    assert "weights, which take" in cli.refusal(f"train -o run --decoder {flags}", node_signals)


def test_a_failed_factorisation(cli, node_signals, monkeypatch):
    factorise = torch.linalg.cholesky
    monkeypatch.setattr(torch.linalg, "cholesky", lambda matrix: factorise(-matrix))
    assert "--normalize standard" in cli.refusal("train -o run --decoder mlp --normalize whiten", node_signals)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("[" * 100_000 + "]" * 100_000, "nested over 20"),
        ("[&a0 [x], " + ", ".join(f"&a{i + 1} [*a{i}]" for i in range(50)) + "]", "nested over 20"),
        ("[&a0 [x], " + ", ".join(f"&a{i + 1} [{f'*a{i},' * 9}]" for i in range(12)) + "]", "aliases written out"),
        ("&a [*a]", "aliases written out"),
    ],
    ids=["brackets", "chain", "laughs", "loop"],
)
def test_a_recipe_that_nests_or_expands(cli, node_signals, value, words):
    Path("r.yaml").write_text(f"model: {{decoder_options: {{x: {value}}}}}")
    assert words in cli.refusal("train -o run --recipe r.yaml", node_signals)
