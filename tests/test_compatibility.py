"""What released versions promised. Names may be added, and nothing here may be removed or regenerated."""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import glaudio
from glaudio.cli import main
from glaudio.models.decoders import BUILT_IN
from tests.oracles import dense_laplacian, error, exact

V1 = Path(__file__).parent / "fixtures" / "v1"
V2 = V1.with_name("v2")
SURFACES = [json.loads((folder / "surface.json").read_text()) for folder in (V1, V2)]


@pytest.mark.parametrize("surface", SURFACES)
def test_public_callables_keep_their_arguments_in_order(surface):
    for name, promised in surface["python"].items():
        arguments = inspect.signature(attrgetter(name)(glaudio)).parameters
        assert [argument for argument in arguments if argument in promised] == promised, name


def test_the_public_names_are_exactly_those_pinned():
    pinned = {name.split(".")[0] for surface in SURFACES for name in surface["python"]}
    assert set(glaudio.__all__) == pinned | {"GLAudioError"}
    assert set(SURFACES[0]["decoders"]) <= set(BUILT_IN)


@pytest.mark.parametrize("surface", SURFACES)
def test_commands_keep_their_flags(surface):
    for command, promised in surface["flags"].items():
        flags = {flag for option in main.commands[command].params for flag in (*option.opts, *option.secondary_opts)}
        assert set(promised) <= flags, command


@pytest.mark.parametrize("layout", ["samples", "compact"])
def test_version_1_files_open_whole(cli, layout):
    graph = glaudio.Graph.load(V1 / "graph.h5")
    weights = np.zeros((10, 10))
    weights[*graph.edges.T] = graph.weights
    with glaudio.open(V1 / f"{layout}.h5") as signals:
        assert signals.node_ids.tolist() == [f"p{i}" for i in range(1, 11)]
        assert signals.channels == ["pages", "venue=conference", "venue=journal", "venue=workshop", "log_degree"]
        assert signals.fingerprint == graph.fingerprint
        np.testing.assert_array_equal(signals.targets[:, 0], [1, 1, 1, 1, np.nan, 0, 0, 0, 0, 0])
        assert error(signals[:], exact(dense_laplacian(weights + weights.T), signals[:, 0], signals.times)) < 1e-5
        assert error(glaudio.open(glaudio.encode(graph, "s.h5", like=V1 / "run"))[:], signals[:]) < 1e-5
    assert "verified" in cli("info --verify", V1 / f"{layout}.h5")


@pytest.mark.parametrize("layout", ["samples", "compact"])
def test_a_version_1_run_predicts_what_it_did(layout):
    found = pd.read_csv(glaudio.predict(V1 / "run", V1 / f"{layout}.h5", "p.csv"))
    pd.testing.assert_frame_equal(found, pd.read_csv(V1 / "predictions.csv"), atol=1e-4)


def test_a_version_2_graph_file_opens_whole(cli):
    path = V2 / "graph.h5"
    graph = glaudio.Graph.load(path)
    assert graph.features.tolist() == [[1_800_000_000 + i, i / 2] for i in range(4)]
    assert (graph.node_ids.tolist(), graph.edges.tolist()) == (list("abcd"), [[0, 1], [1, 2], [2, 3]])
    assert "verified" in cli("info --verify", path)


@pytest.mark.parametrize(("first", "version"), [(0, 1), (1_800_000_000, 2)])
def test_a_file_has_the_oldest_version_that_holds_it(first, version):
    glaudio.Graph.from_scipy(np.eye(3, k=1), first + np.arange(3)).save("g.h5")
    with h5py.File("g.h5") as graph, h5py.File(glaudio.encode("g.h5", "s.h5")) as signals:
        assert (graph.attrs["version"], signals.attrs["version"]) == (version, 1)


@pytest.mark.parametrize(("run", "signals"), [("blend", "labels.h5"), ("network", "molecules.h5")])
def test_a_version_2_run_predicts_what_it_did(cli, run, signals):
    found = pd.read_csv(glaudio.predict(V2 / run, V2 / signals, "p.csv"))
    pd.testing.assert_frame_equal(found, pd.read_csv(V2 / f"{run}.csv"), atol=1e-4)
    assert "verified" in cli("info --verify", V2 / signals)


def test_a_version_2_run_repeats_its_signal():
    with glaudio.open(V2 / "labels.h5") as stored:
        assert [voice.name for voice in stored.voices] == ["features", "structure", "labels"]
        assert error(glaudio.open(glaudio.encode(V2 / "papers.h5", "s.h5", like=V2 / "blend"))[:], stored[:]) < 1e-5


def test_the_transform_prints_as_it_did_so_that_processed_data_sets_stay_valid():
    assert repr(glaudio.WaveTransform(steps=4)) == (
        "WaveTransform('signal', method='chebyshev' steps=4 step_size=None laplacian='renormalized' shift=False "
        "scale='none' structure='none' modes=None remainder='chebyshev' tolerance=1e-06 layout='samples')"
    )
