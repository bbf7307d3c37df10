"""The paper's Cora experiment, one seed: from a stored signal, and propagating in every forward pass."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import get_laplacian, to_undirected

import glaudio
from benchmarks.measure import Work, measure, prepared, ratios

RECIPE = "pipeline/recipes/paper/cora.yaml"
STEPS, H, DT, WIDTH, DROPOUT, EPOCHS = 200, 0.1, 0.02, 32, 0.2, 300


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


def online(path: Path) -> Work:
    graph, device = glaudio.Graph.load(path), "cuda" if torch.cuda.is_available() else "cpu"
    x, y = torch.from_numpy(graph.features).to(device), torch.from_numpy(graph.targets[:, 0]).long().to(device)
    operator = get_laplacian(to_undirected(torch.from_numpy(graph.edges.T)).to(device), normalization="sym")
    train, val, test = (torch.from_numpy(graph.splits[0] == code).to(device) for code in (1, 2, 3))

    def work() -> float:
        torch.manual_seed(0)
        model = Online(x.shape[1], len(graph.schema.classes[0])).to(device)
        optimizer = torch.optim.Adam(model.parameters(), 0.001, weight_decay=0.005)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=10, min_lr=1e-4)
        for _ in range(EPOCHS):
            optimizer.zero_grad()
            functional.cross_entropy(model.train()(x, *operator)[train], y[train]).backward()
            optimizer.step()
            with torch.no_grad():
                logits = model.eval()(x, *operator)
            plateau.step(functional.cross_entropy(logits[val], y[val]).item())
        return (logits[test].argmax(1) == y[test]).float().mean().item()

    return work


def stored(path: Path, scratch: Path) -> Work:
    encode, train = glaudio.encode, glaudio.train
    return lambda: train(encode(path, scratch / "s.h5", recipe=RECIPE), scratch / "run", recipe=RECIPE, repeats=1)[
        "test"
    ]


def report(scratch: Path) -> list[str]:
    path = prepared("cora", scratch)
    found = {
        "torch_geometric, online": measure(online, path, repeats=1),
        "**GLAudio**: encode, then train": measure(stored, path, scratch, repeats=2),
    }
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "the CPU"
    return [f"{__doc__} 300 epochs on {device}.", ratios(found, ("test accuracy", lambda m: f"{m.result:.3f}"))]
