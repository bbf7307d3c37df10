"""The library leaves its process as it found it."""

import csv
import sys
from pathlib import Path
from types import SimpleNamespace

import optuna
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import glaudio
from glaudio.encoding.blas import one_blas_thread
from glaudio.training import heap

DECODER = """
import torch

class First(torch.nn.Module):
    def __init__(self, width, samples):
        import neighbour
        super().__init__()

    def forward(self, x):
        return x[:, 0]
"""


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture
def allocator_changes(monkeypatch):
    changes = []
    monkeypatch.setattr(heap, "LIBC", SimpleNamespace(mallopt=lambda *change: changes.append(change), malloc_trim=id))
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    return changes


def test_the_stages_change_no_setting_of_the_process(allocator_changes):
    def state():
        return list(sys.path), csv.field_size_limit(), optuna.logging.get_verbosity(), blas_threads()

    Path("first.py").write_text(DECODER)
    Path("neighbour.py").touch()
    data = Path(__file__).parents[1] / "examples" / "data"
    with threadpool_limits(2, "blas"):
        before = state()
        graph = glaudio.prepare(edges=data / "edges.csv", nodes=data / "nodes.csv", target="topic")
        glaudio.train(glaudio.encode(graph, "s.h5"), "run", decoder="first:First", epochs=1)
        glaudio.tune("s.h5", "r.yaml", trials=1, epochs=1)
        assert (state(), allocator_changes) == (before, [])


def test_the_command_tunes_the_allocator(allocator_changes, cli, node_signals):
    cli("train -o run --decoder mlp --epochs 1", node_signals)
    assert allocator_changes


def test_overlapping_encodings_hold_blas_at_one_thread_until_the_last_ends():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}
