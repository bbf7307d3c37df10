"""Whole runs on a device: they must learn, and their weights must predict alike there and on the CPU."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

import glaudio
from glaudio.models.decoders import BUILT_IN
from glaudio.models.model import Model
from glaudio.settings import ModelSettings
from glaudio.sources.generated import communities
from glaudio.training.feed import Feed

LEAST_SCORE = 0.75
"""Features alone reach an accuracy of about 0.55 on the nodes, and chance an area of 0.5 on the graphs."""
ALLOWED = 1e-2
"""Between two probabilities."""


def checks(scratch: Path, device: torch.device) -> list[tuple[str, Callable[[], list[str]]]]:
    nodes = glaudio.encode(communities(nodes=600, channels=6), scratch / "nodes.h5", steps=10)
    graphs = glaudio.encode(_rings_and_paths(), scratch / "graphs.h5", steps=6, layout="compact")
    cases: dict[str, tuple[Path, dict[str, Any]]] = {}
    for decoder in BUILT_IN if device.type == "cuda" else ["mlp"]:
        cases[decoder] = nodes, {"decoder": decoder}
        cases[f"{decoder}, in bfloat16, with a GCN"] = nodes, {"decoder": decoder, "bfloat16": True, "gcn_layers": 1}
    cases["window, with the consistency loss"] = nodes, {"decoder": "window", "consistency": 1}
    cases["lstm, on whole graphs"] = graphs, {"decoder": "lstm"}
    cases["rnn, trained on the CPU"] = nodes, {"decoder": "rnn", "device": "cpu"}
    trained = [(name, partial(_check, *case, scratch, device)) for name, case in cases.items()]
    return [*trained, ("a streamed split, against its file", partial(_check_streaming, nodes, device))]


def _check_streaming(path: Path, device: torch.device) -> list[str]:
    """Each batch is copied behind slow work, so a loader that did not wait would refill its pool too early."""
    with glaudio.open(path) as signals:
        settings = ModelSettings.of({"decoder": "mlp", "width": 8, "embedding": "none", "normalize": "none"})
        model = Model(settings, signals.times, signals.shape[2], signals.spec.bound, 1)
        model.attach(None)
        feed = Feed(signals, signals.split("all"), model.to(device), room=40_000, working=10**8)
        slow = torch.ones((4096 if device.type == "cuda" else 64,) * 2, device=device)
        copies = []
        for piece in feed.pieces(32):
            torch.mm(slow, slow)
            copies.append(piece.signal.clone())
        difference = np.abs(torch.cat(copies).cpu().numpy() - signals[:]).max()
    if feed.is_resident or difference:
        raise AssertionError(f"the batches differ from the file by {difference:.0e}, or were not streamed")
    return ["", f"{difference:.0e}"]


def _check(signals: Path, options: dict[str, Any], scratch: Path, device: torch.device) -> list[str]:
    run, table = scratch / "run", scratch / "predictions.csv"
    table.unlink(missing_ok=True)  # Another task's predictions would not be replaced.
    usual: dict[str, Any] = {"device": str(device), "epochs": 10, "width": 32}
    score = glaudio.train(signals, run, **usual | options)["test"]
    here, on_cpu = (
        np.loadtxt(glaudio.predict(run, signals, table, device=name), delimiter=",", skiprows=1)[:, 2:]
        for name in (str(device), "cpu")
    )
    difference = np.abs(here - on_cpu).max()
    if not (score > LEAST_SCORE and difference < ALLOWED):
        raise AssertionError(f"it scores {score:.3f}, and its predictions differ by {difference:.0e}")
    return [f"{score:.3f}", f"{difference:.0e}"]


def _rings_and_paths(count: int = 200) -> glaudio.Graph:
    is_ring, sizes = np.arange(count) % 2, 4 + np.arange(count) % 9
    blocks = [sp.eye_array(n, k=1) + ring * sp.eye_array(n, k=1 - n) for ring, n in zip(is_ring, sizes, strict=True)]
    return glaudio.Graph.from_scipy(sp.block_diag(blocks), None, is_ring, offsets=np.cumsum([0, *sizes]))
