"""GraphSAGE (Hamilton et al. 2017) with residual connections and layer norm, tuned on validation while time lasts."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from benchmarks.contest.cases import Case
from benchmarks.contest.inputs import node_inputs, row_means
from benchmarks.contest.ledger import MINUTES, test_score
from glaudio.graph.splits import members
from glaudio.training.tasks import Task

WHOLE_NODES = 50_000
"""A larger graph gets further in the time on batches of nodes, with a sample of their neighbours."""
BATCH, FAN_OUT = 1024, 8
PATIENCE = 10
"""Checks of the validation score without a better one. There is one for each epoch, or each five whole-graph steps."""


class Shape(NamedTuple):
    depth: int = 2
    width: int = 128
    dropout: float = 0.2
    rate: float = 0.005
    decay: float = 0.05


class Hop(NamedTuple):
    """One layer's means, and their transpose. The nodes that it writes come first among those that it reads."""

    means: Tensor
    transposed: Tensor

    @classmethod
    def of(cls, adjacency: sp.csr_array) -> "Hop":
        means = row_means(adjacency)
        return cls(*(torch.sparse_csr_tensor(m.indptr, m.indices, m.data, m.shape) for m in (means, means.T.tocsr())))


class Mean(torch.autograd.Function):
    """torch would transpose the matrix anew in each backward pass."""

    @staticmethod
    def forward(ctx: torch.autograd.function.FunctionCtx, x: Tensor, hop: Hop) -> Tensor:
        vars(ctx)["hop"] = hop
        return hop.means @ x

    @staticmethod
    def backward(ctx: torch.autograd.function.FunctionCtx, *gradients: Tensor) -> tuple[Tensor, None]:
        return vars(ctx)["hop"].transposed @ gradients[0], None


class Sage(nn.Module):
    def __init__(self, inputs: int, outputs: int, shape: Shape) -> None:
        super().__init__()
        width = shape.width
        self.entry, self.dropout = nn.Linear(inputs, width), nn.Dropout(shape.dropout)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(shape.depth))
        self.layers = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(shape.depth))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, outputs))

    def forward(self, x: Tensor, hops: list[Hop]) -> Tensor:
        x = self.entry(x).relu()
        for norm, layer, hop in zip(self.norms, self.layers, hops, strict=True):
            normed, count = norm(x), hop.means.shape[0]
            x = x[:count] + self.dropout(layer(torch.cat([normed[:count], Mean.apply(normed, hop)], dim=1)).relu())
        return self.head(x)


class Tuner:
    def __init__(self, case: Case, seed: int) -> None:
        self.deadline = time.monotonic() + 60 * MINUTES
        self.graph, features, self.adjacency = node_inputs(case)
        self.features, self.whole = torch.from_numpy(features), Hop.of(self.adjacency)
        self.task, self.random = Task(self.graph.schema), np.random.default_rng(seed)
        self.train, self.val, self.test = (members(self.graph.splits, name, 0) for name in ("train", "val", "test"))
        self.centre, self.scale = self.task.centre_and_scale(self.graph.targets[self.train])
        self.labels = torch.from_numpy((self.graph.targets - self.centre) / self.scale).float()
        self.best_merit, self.test_predictions = -np.inf, np.zeros(0)

    def shapes(self) -> Iterator[Shape]:
        """Two usual ones, and then random draws."""
        yield from (Shape(), Shape(depth=5, width=64))
        while True:
            depth, width = self.random.choice([1, 2, 3, 5, 8]), self.random.choice([32, 64, 128])
            rate, decay = 10 ** self.random.uniform(-2.7, -1.7), 10 ** self.random.uniform(-2, 0.3)
            yield Shape(int(depth), int(width), self.random.uniform(0, 0.5), rate, decay)

    def trial(self, shape: Shape) -> None:
        model = Sage(self.features.shape[1], self.task.outputs, shape)
        optimizer = torch.optim.AdamW(model.parameters(), shape.rate, weight_decay=shape.decay, fused=True)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "max", factor=0.5, patience=PATIENCE // 3)
        merits: list[float] = []
        while time.monotonic() < self.deadline and (not merits or len(merits) - np.argmax(merits) <= PATIENCE):
            model.train()
            for nodes, outputs in self._steps(model, shape.depth):
                optimizer.zero_grad()
                (self.task.loss(outputs, self.labels[nodes]) / len(nodes)).backward()
                optimizer.step()
            with torch.no_grad():
                outputs = model.eval()(self.features, [self.whole] * shape.depth)
            predictions = self.task.activate(outputs).numpy() * self.scale.mean() + self.centre.mean()
            merits.append(self.task.sign * self.task.score(predictions[self.val], self.graph.targets[self.val]))
            plateau.step(merits[-1])
            if merits[-1] > self.best_merit:
                self.best_merit, self.test_predictions = merits[-1], predictions[self.test]

    def _steps(self, model: Sage, depth: int) -> Iterator[tuple[np.ndarray, Tensor]]:
        if self.graph.nodes <= WHOLE_NODES:
            for _ in range(5):
                yield self.train, model(self.features, [self.whole] * depth)[self.train]
            return
        for batch in np.array_split(self.random.permutation(self.train), len(self.train) // BATCH):
            nodes, hops = batch, list[Hop]()
            for _ in range(depth):
                nodes, hop = self._sampled(nodes)
                hops.insert(0, hop)
            yield batch, model(self.features[nodes], hops)

    def _sampled(self, nodes: np.ndarray) -> tuple[np.ndarray, Hop]:
        """The nodes followed by some of their neighbours, and the means from all of those to the nodes."""
        rows = self.adjacency[nodes].tocoo()
        kept = self.random.random(rows.nnz) * np.bincount(rows.row)[rows.row] < FAN_OUT
        reached = np.concatenate([nodes, np.setdiff1d(rows.col[kept], nodes)])
        place = np.empty(self.graph.nodes, np.int64)
        place[reached] = np.arange(len(reached))
        entries = rows.data[kept], (rows.row[kept], place[rows.col[kept]])
        return reached, Hop.of(sp.csr_array(entries, (len(nodes), len(reached))))


def graphsage(case: Case, seed: int, scratch: Path) -> float:
    torch.manual_seed(seed)
    tuner = Tuner(case, seed)
    for shape in tuner.shapes():
        if time.monotonic() >= tuner.deadline:
            break
        tuner.trial(shape)
    return test_score(tuner.graph, tuner.test_predictions)
