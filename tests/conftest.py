import os
import runpy
from contextlib import chdir
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # The tests run side by side, and their matrices are small.

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from click.testing import CliRunner
from hypothesis import settings

import glaudio
from glaudio.cli import main
from glaudio.sources.generated import communities
from tests.oracles import BARE, adjacency

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GLAUDIO_CACHE", str(tmp_path_factory.mktemp("cache")))


class Shell:
    """Runs the command line in this process. A string is split at spaces; other arguments stay whole."""

    def _invoke(self, line, *more):
        return CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)

    def __call__(self, *arguments):
        result = self._invoke(*arguments)
        assert result.exit_code == 0, result.output
        return result.output

    def refusal(self, *arguments):
        result = self._invoke(*arguments)
        assert result.exit_code != 0
        assert 1 <= len(result.stderr.strip().splitlines()) <= 2
        return result.stderr


@pytest.fixture
def cli():
    return Shell()


@pytest.fixture(scope="session")
def heard(tmp_path_factory):
    """Encodes a graph without scaling or structure, and returns its signal and times."""
    path = tmp_path_factory.mktemp("heard") / "signals.h5"

    def encode(graph, **options):
        with glaudio.open(glaudio.encode(graph, path, **BARE | options)) as signals:
            return signals[:], signals.times

    return encode


@pytest.fixture(scope="session")
def node_graph():
    return communities(nodes=400, channels=6)


@pytest.fixture(scope="session")
def node_signals(node_graph, tmp_path_factory):
    return glaudio.encode(node_graph, tmp_path_factory.mktemp("nodes") / "signals.h5", steps=6)


@pytest.fixture(scope="session")
def node_run(node_signals):
    glaudio.train(node_signals, node_signals.with_name("run"), decoder="mlp", epochs=8)
    return node_signals.with_name("run")


@pytest.fixture(scope="session")
def collection():
    """Paths and cycles of many sizes. The targets are whether a graph is a cycle, and its size."""
    shapes = [(n % 2, 4 + n % 9) for n in range(120)]
    blocks = [adjacency((nx.cycle_graph if ring else nx.path_graph)(size)) for ring, size in shapes]
    offsets = np.cumsum([0, *(size for _, size in shapes)])

    def build(targets, **options):
        values = targets(np.array(shapes))
        return glaudio.Graph.from_scipy(sp.block_diag(blocks), None, values, offsets=offsets, **options)

    return build


@pytest.fixture(scope="session")
def graph_signals(collection, tmp_path_factory):
    graph = collection(lambda shapes: 1000.0 + 10 * shapes[:, 1])
    return glaudio.encode(graph, tmp_path_factory.mktemp("graphs") / "signals.h5", steps=6)


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """The folder of the tutorials' tables."""
    folder = tmp_path_factory.mktemp("examples")
    with chdir(folder):
        runpy.run_path(str(Path(__file__).parents[1] / "examples" / "make_data.py"))
    return folder
