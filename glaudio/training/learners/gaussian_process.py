"""A Gaussian process on the rows that trees read. On a few thousand items it is often the best single learner.

The kernel is Matern's, of order 3/2, in a distance that mixes those of a few groups of columns. The mix, the length
and the noise are those with the least leave-one-out error on the training items, which has a closed form. Classes
are regressed as 0 or 1, and a logistic curve then makes probabilities. The cost grows with the cube of the items.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from glaudio.arithmetic import slices
from glaudio.errors import GLAudioError
from glaudio.settings import ModelSettings
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data
from glaudio.training.learners.base import History, Lesson, MisfitError, Options
from glaudio.training.learners.table import TableLearner, Tabulator

MOST_ITEMS = 20_000
LENGTHS = (2.0, 1.0, 4.0)
"""In units of the usual distance between two items. The mixes are tried at the first."""
NOISES = np.geomspace(1e-3, 3, 12)
"""As shares of the kernel's variance."""
ROWS_AT_ONCE = 256
FARTHEST = 20.0
"""In deviations."""


class ProcessOptions(Options):
    tuning_items: int = Field(1200, ge=2)
    """How many of the training items choose the kernel."""


class Group(NamedTuple):
    columns: Tensor
    is_counts: bool = False
    """Counts of substructures are compared by Tanimoto's distance, and all else by Euclid's."""


def needed_bytes(items: int, width: int) -> int:
    """Two float64 matrices over the items, and a few float32 copies of their rows."""
    return 18 * items**2 + 20 * items * width


class GaussianProcess(TableLearner):
    groups: list[Group]
    middle: Tensor
    deviation: Tensor
    """Of each column, over the training items."""
    known: list[Tensor]
    """The training items' `_points`. They are rounded to half precision, which is how they are stored."""
    gains: Tensor
    """What each group's squared distance is multiplied by."""
    coefficients: Tensor
    """``(items, outputs)``"""
    slopes: Tensor
    offsets: Tensor

    @classmethod
    def fit(cls, data: Data, lesson: Lesson) -> tuple[Self, History]:
        options, tabulator = ProcessOptions.asked(lesson.model), Tabulator(lesson.model, data.signals.spec)
        task, (train, val, targets) = data.task, data.visible(lesson.fold)
        if len(train) > MOST_ITEMS:
            raise GLAudioError(
                f"gp takes up to {MOST_ITEMS:,} training items, not {len(train):,}. Use --decoder trees."
            )
        held = needed_bytes(len(train), tabulator.width)
        data.require(1.1 * held, "gp on this file")
        data.calibrate(tabulator.frontend, train)
        process = cls(tabulator, task, *task.centre_and_scale(targets[train]))
        process._remember(tabulator.table(data, train, data.memory - held), data.signals.spec)

        wanted = torch.from_numpy(task.ideal((targets[train] - process.centre) / process.scale))
        means = wanted.nanmean(0).nan_to_num()
        some = np.random.default_rng(0).permutation(len(train))[: options.tuning_items]
        noise = process._tune(some, (wanted - means)[some])
        process.coefficients, left_out = _solved(process._inverse(noise), wanted - means)
        process.slopes, process.offsets = torch.ones_like(means), means
        if task.schema.task != "regression":
            weights = task.balancing(targets[train]) if lesson.training.balance else np.ones_like(targets[train])
            process._calibrate(left_out, torch.from_numpy(targets[train]), torch.from_numpy(weights))

        on_val = [process.outputs(rows) for _, rows in tabulator.rows(data, val, data.memory - held)]
        outputs = [left_out * process.slopes + process.offsets, torch.cat([left_out[:0], *on_val])]
        row = {"epoch": 1, **process.review(outputs, [targets[train], targets[val]]), "learning_rate": 0}
        lesson.watch.report(row)
        return process, History([row], row)

    def _remember(self, table: np.ndarray, spec: SignalSpec) -> None:
        rows, self.groups = torch.from_numpy(table), _groups(self.tabulator, spec)
        self.middle, self.deviation = torch.zeros(2, table.shape[1], dtype=torch.float64)
        for part in slices(table.shape[1], ROWS_AT_ONCE):
            columns = rows[:, part].double()
            self.middle[part] = columns.nanmean(0).nan_to_num()
            self.deviation[part] = (columns - self.middle[part]).square().nanmean(0).sqrt().nan_to_num()
        # What varies only by rounding is not listened to. In the signal, a channel's other samples show its size.
        size = self.middle.abs() + self.deviation
        heard = size[: self.tabulator.heard].view(self.tabulator.heard_shape)
        heard[:] = heard.amax(1, keepdim=True)
        self.deviation[self.deviation <= 1e-4 * size] = torch.inf
        parts = [self._points(table[part]) for part in slices(len(table), ROWS_AT_ONCE)]
        self._keep([torch.cat(own).half() for own in zip(*parts, strict=True)])

    def _keep(self, known: list[Tensor]) -> None:
        self.known = [points.float() for points in known]
        self._norms = [points.square().sum(1) for points in self.known]

    def _points(self, table: np.ndarray) -> list[Tensor]:
        """Each group's columns, with their long tails drawn in. An unknown value counts as the mean."""
        rows = torch.from_numpy(table)
        scores = ((rows - self.middle) / self.deviation).nan_to_num().clamp(-FARTHEST, FARTHEST).float().asinh()
        return [
            rows[:, group.columns].log1p() if group.is_counts else scores[:, group.columns] for group in self.groups
        ]

    def _distances(self, points: list[Tensor], among: np.ndarray | slice = slice(None)) -> Iterator[Tensor]:
        """Each group's squared distances from the points to some of the training items."""
        for group, own, known, norms in zip(self.groups, points, self.known, self._norms, strict=True):
            products = own @ known[among].T
            squares = (own.square().sum(1)[:, None] + norms[among] - 2 * products).clamp_(min=0)
            yield squares / (squares + products).clamp(min=1e-6) if group.is_counts else squares

    def _kernel(self, points: list[Tensor]) -> Tensor:
        return _matern(list(self._distances(points)), self.gains)

    def _tune(self, some: np.ndarray, wanted: Tensor) -> float:
        """Set the gains, and return the noise."""
        distances = list(self._distances([points[some] for points in self.known], some))
        usual = torch.stack([squares.mean() for squares in distances]).clamp(min=1e-6)
        tried: dict[tuple[tuple[float, ...], float], tuple[float, float]] = {}

        def gains(mix: tuple[float, ...], length: float) -> Tensor:
            return torch.tensor(mix) / (sum(mix) * usual * length**2)

        def error(choice: tuple[tuple[float, ...], float]) -> float:
            if choice not in tried:
                tried[choice] = _least_error(_matern(distances, gains(*choice)), wanted)
            return tried[choice][0]

        count = len(distances)
        mixes = [(1.0,) * count]
        if count > 1:
            mixes += [
                tuple(weight if i == j else 1.0 for j in range(count)) for i in range(count) for weight in (4, 0.2)
            ]
        mix, _ = min(((mix, LENGTHS[0]) for mix in mixes), key=error)
        best = min(((mix, length) for length in LENGTHS), key=error)
        self.gains = gains(*best)
        return tried[best][1]

    def _inverse(self, noise: float) -> Tensor:
        count = len(self.known[0])
        matrix = torch.empty(count, count, dtype=torch.float64)
        for part in slices(count, ROWS_AT_ONCE):
            matrix[part] = self._kernel([points[part] for points in self.known])
        matrix.diagonal().add_(noise)
        matrix = torch.linalg.cholesky(matrix)
        return torch.cholesky_inverse(matrix)

    def _calibrate(self, left_out: Tensor, targets: Tensor, weights: Tensor) -> None:
        """Fit the logistic curves. Classes that exclude each other share a slope, and a weak prior keeps it finite."""
        log_slopes = torch.ones(1 if self.task.schema.has_one_class else len(self.slopes), dtype=torch.float64)
        offsets = torch.zeros_like(self.offsets)
        optimizer = torch.optim.LBFGS(
            [log_slopes.requires_grad_(), offsets.requires_grad_()], max_iter=60, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            optimizer.zero_grad()
            misfit = targets.shape[1] * self.task.loss(left_out * log_slopes.exp() + offsets, targets, weights)
            total = misfit + (log_slopes - 1.5).square().sum() + 0.05 * offsets.square().sum()
            total.backward()
            return total

        optimizer.step(loss)
        self.slopes, self.offsets = self.slopes * log_slopes.detach().exp(), offsets.detach()

    def outputs(self, table: np.ndarray) -> Tensor:
        parts = [
            self._kernel(self._points(table[part])) @ self.coefficients for part in slices(len(table), ROWS_AT_ONCE)
        ]
        return torch.cat(parts) * self.slopes + self.offsets

    _STORED = ("middle", "deviation", "gains", "coefficients", "slopes", "offsets")

    def save(self) -> dict[str, Tensor]:
        known = {f"known.{i}": points.half() for i, points in enumerate(self.known)}
        return super().save() | known | {name: getattr(self, name).contiguous().clone() for name in self._STORED}

    @classmethod
    def load(cls, weights: dict[str, Tensor], settings: ModelSettings, spec: SignalSpec) -> Self:
        process = cls(*cls.stored_parts(weights, settings, spec))
        process.groups = _groups(process.tabulator, spec)
        try:
            process._keep([weights[f"known.{i}"] for i in range(len(process.groups))])
            vars(process).update({name: weights[name] for name in cls._STORED})
        except KeyError:
            raise MisfitError from None
        if [points.shape[1] for points in process.known] != [len(group.columns) for group in process.groups]:
            raise MisfitError
        return process

    @property
    def size(self) -> int:
        return self.coefficients.numel()


def _groups(tabulator: Tabulator, spec: SignalSpec) -> list[Group]:
    """The features' wave, the labels' wave, a graph's own values, and its Morgan counts."""
    schema, columns = spec.schema, torch.arange(tabulator.width)
    heard = columns[: tabulator.heard].view(tabulator.heard_shape)
    features = len(spec.channels) - sum(spec.label_counts)
    counts = sum(name.startswith("morgan") for name in schema.descriptors)
    whole = columns[tabulator.heard :] if schema.extra_channels else columns[:0]
    groups = [
        Group(heard[..., :features].flatten()),
        Group(heard[..., features:].flatten()),
        Group(whole[: len(whole) - counts]),
        Group(whole[len(whole) - counts :], is_counts=True),
    ]
    return [group for group in groups if len(group.columns)]


def _matern(distances: list[Tensor], gains: Tensor) -> Tensor:
    scaled = (3 * torch.einsum("g,gij->ij", gains, torch.stack(distances))).double().sqrt_()
    return (1 + scaled) * (-scaled).exp()


def _least_error(kernel: Tensor, wanted: Tensor) -> tuple[float, float]:
    """The least leave-one-out error under any of the `NOISES`, and that noise. An unknown target counts as the mean."""
    values, vectors = torch.linalg.eigh(kernel.float())
    rotated, squares, errors = vectors.T @ wanted.nan_to_num().float(), vectors.square(), []
    for noise in NOISES.tolist():
        inverses = 1 / (values.clamp(min=0) + noise)
        misses = vectors @ (inverses[:, None] * rotated) / (squares @ inverses)[:, None]
        errors.append((misses[~wanted.isnan()].square().sum().item(), noise))
    return min(errors)


def _solved(inverse: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """The coefficients, and each item's prediction by all of the others.

    Where a target has gaps, the inverse over its known items is a Schur complement of the inverse over all.
    """
    filled = wanted.nan_to_num()
    coefficients, diagonals = inverse @ filled, inverse.diagonal()[:, None].repeat(1, wanted.shape[1])
    for output, gaps in enumerate(wanted.isnan().T):
        if gaps.any():
            factor = torch.linalg.cholesky(inverse[gaps][:, gaps])
            crossing = torch.linalg.solve_triangular(factor, inverse[gaps], upper=False)
            coefficients[:, output] -= crossing.T @ (crossing @ filled[:, output])
            diagonals[:, output] -= crossing.square_().sum(0)
            coefficients[gaps, output], diagonals[gaps, output] = 0, 1
    return coefficients, filled - coefficients / diagonals
