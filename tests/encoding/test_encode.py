import os
import re
import shutil
import tracemalloc
from dataclasses import astuple
from pathlib import Path

import h5py
import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

import glaudio
from glaudio import GLAudioError, Graph
from glaudio.encoding import plan
from glaudio.encoding.budget import Room
from glaudio.encoding.job import Job
from glaudio.waves import kernel
from tests.oracles import SHAPES, adjacency, dense_laplacian, error, expected, noise

WIDE = Graph.from_scipy(SHAPES["star"], noise(301, 200))


@pytest.mark.parametrize("options", [{}, {"layout": "compact", "method": "leapfrog"}, {"method": "spectral"}])
def test_workers_and_memory_leave_the_bytes_alone(options):
    one = glaudio.encode(WIDE, "one.h5", workers=1, memory="50MB", **options)
    assert one.read_bytes() == glaudio.encode(WIDE, "two.h5", workers=2, **options).read_bytes()


@pytest.mark.parametrize(
    "options", [{}, {"steps": 90, "layout": "compact"}, {"method": "hops"}, {"method": "spectral", "modes": 2}]
)
def test_narrow_tiles_give_the_same_bytes_alone_and_in_one_pass(monkeypatch, options):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", 0)
    monkeypatch.setattr(kernel, "PART_COST", 500)
    monkeypatch.setattr(plan, "TILE_BYTES", 100_000)
    graph, passes, listen = Graph.from_scipy(SHAPES["star"], noise(301, 12)), [], Job.listen
    monkeypatch.setattr(Job, "listen", lambda job, tiles, crew: passes.append(len(tiles)) or listen(job, tiles, crew))
    together = glaudio.encode(graph, "together.h5", workers=2, **options)
    (tiles,) = passes
    monkeypatch.setattr(Room, "together", 1)
    assert glaudio.encode(graph, "alone.h5", workers=1, **options).read_bytes() == together.read_bytes()
    assert passes[1:] == [1] * tiles != [1]


def test_the_file_lists_its_voices_and_an_older_one_gets_the_same():
    with glaudio.open(glaudio.encode(Graph.from_scipy(SHAPES["path"], noise(70)), "s.h5", structure="echo")) as signals:
        voices = signals.voices
    assert [astuple(voice) for voice in voices] == [("features", 3, True), ("structure", 6, True), ("echo", 1, False)]
    with h5py.File("s.h5", "r+") as file:
        del file["voices"]
    assert glaudio.open("s.h5").voices == voices


def test_scaling_and_structure_make_sample_0(heard):
    x = noise(70) * [1, 100, 0] + [0, 5, 0]
    graph = Graph.from_scipy(SHAPES["path"], x)
    rows, standard = heard(graph, scale="rows", structure="degree")[0][:, 0], heard(graph, scale="standard")[0][:, 0]
    np.testing.assert_allclose(rows[:, :3], x / np.linalg.norm(x, axis=1, keepdims=True), atol=1e-6)
    np.testing.assert_allclose(rows[:, 3], np.log([2, *[3] * 68, 2]), atol=1e-6)
    np.testing.assert_allclose(standard, (x - x.mean(0)) / (x.std(0) + np.array([0, 0, 1])), atol=1e-5)


def test_auto_follows_the_features_and_the_graph(collection):
    words = sp.random_array((70, 300), density=0.05, random_state=0)
    graphs = (
        Graph.from_scipy(SHAPES["path"], words),
        Graph.from_scipy(SHAPES["path"], noise(70)),
        collection(lambda s: s[:, 0]),
    )
    choices = [glaudio.open(glaudio.encode(graph, "s.h5")).spec.settings for graph in graphs]
    assert [choice.structure for choice in choices] == ["none", "degree", "echo"]
    assert [choice.scale for choice in choices[:2]] == ["rows", "standard"]


def test_like_repeats_the_statistics_and_the_wave():
    x, both = noise(100) + np.arange(100)[:, None], sp.block_diag([SHAPES["path"], SHAPES["cycle"]])
    whole = glaudio.encode(Graph.from_scipy(both, x), "whole.h5", laplacian="combinatorial", steps=5)
    part = Graph.from_scipy(SHAPES["cycle"], x[70:])
    assert error(glaudio.open(glaudio.encode(part, "part.h5", like=whole))[:], glaudio.open(whole)[70:]) < 1e-5
    with pytest.raises(GLAudioError, match="--like repeats --steps 5"):
        glaudio.encode(part, "part.h5", like=whole, steps=6)


def test_the_echo_of_a_large_component_is_refused_with_the_alternative():
    with pytest.raises(GLAudioError, match=r"4,096 nodes.*--structure degree"):
        glaudio.encode(Graph.from_scipy(sp.eye_array(5000, k=1)), "s.h5", structure="echo")


def test_the_budget_that_a_refusal_names_is_enough_and_is_kept():
    graph = Graph.from_scipy(adjacency(nx.cycle_graph(3000)), noise(3000, 200))
    with pytest.raises(GLAudioError, match="--memory") as refusal:
        glaudio.encode(graph, "s.h5", steps=60, step_size=0.2, memory="1MB")
    needed = float(re.search(r"--memory ([\d.]+)MB", str(refusal.value))[1]) * 1e6
    tracemalloc.start()
    glaudio.encode(graph, "s.h5", steps=60, step_size=0.2, memory=int(needed))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < needed < Path("s.h5").stat().st_size / 3


@pytest.mark.parametrize(
    "options",
    [
        {"play_labels": True, "steps": 70, "layout": "compact", "laplacian": "random-walk"},
        {"channels": 60, "scale": "quantile"},
    ],
)
def test_labels_and_projections_keep_to_the_least_budget_that_is_accepted(options):
    graph, memory = Graph.from_scipy(adjacency(nx.cycle_graph(2000)), noise(2000, 100), np.arange(2000) % 30), 1e6
    glaudio.encode(Graph.from_scipy(SHAPES["path"], noise(70, 100), np.arange(70) % 2), "warm.h5", **options)
    while not Path("s.h5").exists():
        tracemalloc.start()
        try:
            glaudio.encode(graph, "s.h5", memory=int(memory), **options)
        except GLAudioError as refusal:
            memory = float(re.search(r"--memory ([\d.]+)MB", str(refusal))[1]) * 1e6
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert memory / 5 < peak < memory


def test_an_output_larger_than_the_disk_is_refused_and_the_earlier_one_stays(monkeypatch):
    earlier = glaudio.encode(WIDE, "s.h5", steps=2).read_bytes()
    usage = shutil.disk_usage(".")._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(GLAudioError, match=r"needs 4\.\dMB.*1MB of space"):
        glaudio.encode(WIDE, "s.h5")
    assert (os.listdir(), Path("s.h5").read_bytes()) == (["s.h5"], earlier)


@pytest.mark.parametrize("method", ["chebyshev", "hops"])
def test_the_transform_attaches_the_signal(method):
    x, edges = noise(70, 100), torch.tensor(np.stack(SHAPES["path"].nonzero())).long()
    data = glaudio.WaveTransform(steps=4, step_size=0.5, method=method)(Data(torch.tensor(x), edges))
    assert error(data.signal.numpy(), expected(method, dense_laplacian(SHAPES["path"]), x, 0.5 * np.arange(5))) < 1e-5
