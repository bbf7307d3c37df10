"""The true wave from eigenpairs, ``U cos(t sqrt(Lambda)) U^T x``, with a series for what those miss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from glaudio.graph.components import component_sizes
from glaudio.graph.graph import Graph
from glaudio.settings import SignalSettings
from glaudio.waves import modes
from glaudio.waves.cache import remembered
from glaudio.waves.crew import Crew
from glaudio.waves.kernel import Kernel
from glaudio.waves.methods.exact import Exact
from glaudio.waves.solvers.base import Footprint, Operator, Propagator, Solver, with_channels
from glaudio.waves.solvers.series import FoldedSeries

FLOAT64_BYTES = 8


class Spectral(Solver):
    """The terms are those of the series, so that the two parts can be added."""

    def __init__(self, operator: Operator, settings: SignalSettings, step_size: float, bound: float) -> None:
        wave = Exact(settings.steps, step_size, bound)
        super().__init__(wave, wave.compact_basis(settings))
        self.count, self.drops_remainder = settings.modes, settings.remainder == "drop"
        self.series = FoldedSeries(wave, self.basis, wave.series(settings.tolerance))
        self.mix, self.products = self.series.mix, 0 if self.drops_remainder else self.series.products

    def bind(self, operator: sp.csr_array, kernel: type[Kernel], memory: int) -> "Projection":
        whole_within = memory if self.drops_remainder else None
        found = list(modes.decompose(operator, self.wave.bound, self.count, whole_within, remembered))
        has_every_mode = sum(np.count_nonzero(batch.vectors.any(axis=1)) for batch in found) == operator.shape[0]
        remainder = None if self.drops_remainder or has_every_mode else self.series.bind(operator, kernel, memory)
        return Projection(self, found, remainder)

    def gains(self, eigenvalues: np.ndarray) -> np.ndarray:
        """``(terms, *eigenvalues.shape)``: how much of each mode is in each term."""
        response, functions = self.wave.response(eigenvalues), self.series.time_functions
        return response if functions is None else np.tensordot(functions, response, axes=1)

    def binding_bytes(self, graph: Graph) -> Footprint:
        sizes, counts = np.unique(component_sizes(graph), return_counts=True)
        wanted = [self.count or (size if modes.is_dense(size, None) else modes.DEFAULT_MODES) for size in sizes]
        eigenvectors = FLOAT64_BYTES * int(np.sum(counts * sizes * np.minimum(wanted, sizes)))
        finding_them = max(modes.working_bytes(size, self.count) for size in sizes.tolist())
        return Footprint(eigenvectors + self.series.binding_bytes(graph).kept, finding_them)

    def node_bytes(self, channels: int) -> int:
        missed, amplitudes, product = (channels * FLOAT64_BYTES,) * 3
        return self.series.node_bytes(channels) + missed + amplitudes + product


@dataclass(frozen=True)
class Projection:
    solver: Spectral
    modes: list[modes.Modes]
    remainder: Propagator | None

    def __call__(self, x: np.ndarray, terms: Sequence[np.ndarray], crew: Crew) -> None:
        for block, channels in with_channels(terms):  # One at a time, since BLAS rounds by the shape of a product.
            self._fill(block, np.ascontiguousarray(x[:, channels]), crew)

    def _fill(self, terms: np.ndarray, x: np.ndarray, crew: Crew) -> None:
        if self.remainder:
            self.remainder(self.missed(x), [terms], crew)
        else:
            terms[...] = 0
        for batch in self.modes:
            amplitudes = batch.amplitudes(x)
            for term, gain in zip(terms, self.solver.gains(batch.values), strict=True):
                term[batch.nodes] += batch.vectors @ (gain[..., None] * amplitudes)

    def missed(self, x: np.ndarray) -> np.ndarray:
        """The part of ``x`` outside the span of the modes."""
        rest = x.copy()
        for batch in self.modes:
            rest[batch.nodes] -= batch.vectors @ batch.amplitudes(x)
        return rest
