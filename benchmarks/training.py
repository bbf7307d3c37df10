"""The paper's Cora experiment, one seed: from a stored signal, and propagating in every forward pass."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import get_laplacian, to_undirected

import glaudio
from benchmarks.kernel import torch_csr
from benchmarks.measure import Work, lead, prepared, race, ratios
from glaudio.graph.laplacian import laplacian
from glaudio.models.decoders.oscillator import Oscillator
from glaudio.training.heap import keep_freed_pages

RECIPE = "pipeline/recipes/paper/cora.yaml"
STEPS, H, DT, WIDTH, DROPOUT, EPOCHS = 200, 0.1, 0.02, 32, 0.2, 300
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SEED_NOISE = 0.05
"""The ways draw different weights and masks, so their accuracies agree only this far."""


class Online(nn.Module):
    """The same model, written plainly. It embeds before it propagates, so its wave has 32 channels and not 1,433."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.embedding, self.head = nn.Linear(channels, WIDTH, bias=False), nn.Linear(WIDTH, classes)
        self.drives = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2))
        self.stiffness, self.propagate = nn.Parameter(torch.zeros(2, WIDTH)), SimpleConv()

    def forward(self, x: Tensor, edges: Tensor, weights: Tensor) -> Tensor:
        x = functional.dropout(self.embedding(functional.dropout(x, DROPOUT, self.training)), DROPOUT, self.training)
        velocity = torch.zeros_like(x)
        z, u = [velocity] * 2, [velocity] * 2
        for _ in range(STEPS):
            velocity = velocity - H * self.propagate(x, edges, weights)
            below = x = x + H * velocity
            for level, (drive, act) in enumerate(zip(self.drives, (functional.leaky_relu, torch.relu), strict=True)):
                u[level] = u[level] + DT * act(self.stiffness[level] * z[level] + drive(below))
                below = z[level] = z[level] + DT * u[level]
        return self.head(below)


class Propagation(torch.autograd.Function):
    """Leapfrog as ``X' = M X - X_before``: one CSR call a step, which keeps only the listening nodes' samples."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, matrix: Tensor, listeners: Tensor) -> Tensor:
        ctx.constants, before, heard = (matrix, listeners), x, []
        for _ in range(STEPS):
            before, x = x, torch.addmm(before, matrix, x, beta=-1)
            heard.append(x.index_select(0, listeners))
        return torch.stack(heard, 1)

    @staticmethod
    def backward(ctx: Any, d_heard: Tensor) -> tuple[Tensor, None, None]:
        """``M`` is symmetric, so the gradient obeys the same recurrence, backward in time."""
        matrix, listeners = ctx.constants
        later = now = d_heard.new_zeros(len(matrix), WIDTH)
        for d_sample in reversed(d_heard.unbind(1)):
            later, now = now, torch.addmm(later, matrix, now, beta=-1).index_add_(0, listeners, d_sample)
        return matrix @ now - now - later, None, None


class Lean(nn.Module):
    """Online too, but as fast as we can make it: sparse features, a CSR product, and GLAudio's own compiled decoder."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.embedding, self.head = nn.Linear(channels, WIDTH, bias=False), nn.Linear(WIDTH, classes)
        self.decoder = Oscillator(WIDTH, STEPS, WIDTH, dt=DT)

    def forward(self, words: tuple[Tensor, Tensor, Tensor], matrix: Tensor, listeners: Tensor) -> Tensor:
        columns, starts, values = words
        kept = functional.dropout(values, DROPOUT, self.training)
        x = functional.embedding_bag(columns, self.embedding.weight.T, starts, mode="sum", per_sample_weights=kept)
        heard = Propagation.apply(functional.dropout(x, DROPOUT, self.training), matrix, listeners)
        return self.head(self.decoder(heard))


def fitted(graph: glaudio.Graph, kind: type[nn.Module], logits: Callable[[nn.Module, Tensor], Tensor]) -> float:
    """The test accuracy after the paper's schedule. ``logits`` gives a model's outputs at some nodes."""
    torch.manual_seed(0)
    y = torch.from_numpy(graph.targets[:, 0]).long().to(DEVICE)
    train, val, test = (torch.from_numpy(np.flatnonzero(graph.splits[0] == code)).to(DEVICE) for code in (1, 2, 3))
    model = kind(graph.schema.width, len(graph.schema.classes[0])).to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters(), 0.001, weight_decay=0.005, fused=True)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=10, min_lr=1e-4)
    for _ in range(EPOCHS):
        optimizer.zero_grad()
        functional.cross_entropy(logits(model.train(), train), y[train]).backward()
        optimizer.step()
        with torch.no_grad():
            plateau.step(functional.cross_entropy(logits(model.eval(), val), y[val]).item())
    with torch.no_grad():
        return (logits(model, test).argmax(1) == y[test]).float().mean().item()


def online(path: Path, _: Path) -> Work:
    keep_freed_pages()
    graph = glaudio.Graph.load(path)
    x = torch.from_numpy(graph.features).to(DEVICE)
    operator = get_laplacian(to_undirected(torch.from_numpy(graph.edges.T)).to(DEVICE), normalization="sym")
    return lambda: fitted(graph, Online, lambda model, nodes: model(x, *operator)[nodes])


def lean(path: Path, _: Path) -> Work:
    keep_freed_pages()
    graph = glaudio.Graph.load(path)
    x = sp.csr_array(graph.features)
    words = tuple(torch.from_numpy(part).to(DEVICE) for part in (x.indices, x.indptr[:-1], x.data))
    step = 2 * sp.eye_array(graph.nodes, format="csr") - H * H * laplacian(graph, "normalized")
    matrix = torch_csr(step.astype(np.float32)).to(DEVICE)
    return lambda: fitted(graph, Lean, lambda model, nodes: model(words, matrix, nodes))


def stored(path: Path, scratch: Path) -> Work:
    keep_freed_pages()
    encode, train = glaudio.encode, glaudio.train

    def work() -> float:
        signals = encode(path, scratch / "signals.h5", recipe=RECIPE)
        return train(signals, scratch / "run", recipe=RECIPE, repeats=1)["test"]

    return work


def report(scratch: Path) -> list[str]:
    ways = {"torch_geometric, online": online, "lean, online": lean, "**GLAudio**: encode, then train": stored}
    found = race(ways, prepared("cora", scratch), scratch, repeats=1, within=SEED_NOISE)
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "the CPU"
    return [
        f"{__doc__} 300 epochs in float32 on {device}, once each. The lean way uses a CSR product, decodes only the "
        "nodes that it needs, and has GLAudio's compiled decoder. Every way tunes the allocator as the command does.",
        ratios(found, lead(found), ("test accuracy", lambda m: f"{m.result:.3f}")),
    ]
