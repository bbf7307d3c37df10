"""What was done to the input before the wave, in a form that can be stored and repeated."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import h5py
import numpy as np

from glaudio.graph.entries import read_array, write


@dataclass(frozen=True)
class Projection:
    """The ``sources`` among the features were replaced by their product with the `weights`."""

    sources: tuple[int, ...]
    encoded: str
    """The weights as little-endian float32 in C order, in base64."""

    @classmethod
    def of(cls, sources: np.ndarray, weights: np.ndarray) -> Self:
        return cls(tuple(sources.tolist()), base64.b64encode(weights.astype("<f4").tobytes()).decode())

    @property
    def weights(self) -> np.ndarray:
        """``(sources, components)``"""
        return np.frombuffer(base64.b64decode(self.encoded), "<f4").reshape(len(self.sources), -1)


@dataclass(frozen=True)
class Scaling:
    """Each input channel had ``mean`` subtracted and was divided by ``deviation``. Empty unless standardised."""

    mean: tuple[float, ...] = ()
    deviation: tuple[float, ...] = ()
    quantiles: tuple[tuple[float, ...], ...] = ()
    """Under ``--scale quantile``, each channel's. One that has any was first turned into normal scores."""
    projection: Projection | None = None

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """That of several groups of channels, side by side."""
        mean, deviation, quantiles = (
            tuple(chain.from_iterable(getattr(part, name) for part in parts))
            for name in ("mean", "deviation", "quantiles")
        )
        return cls(mean, deviation, quantiles, next((part.projection for part in parts if part.projection), None))


def write_scaling(file: h5py.File, scaling: Scaling) -> None:
    write(file, "scaling/mean", np.array(scaling.mean, np.float64))
    write(file, "scaling/deviation", np.array(scaling.deviation, np.float64))
    if scaling.quantiles:
        knots = max(map(len, scaling.quantiles))
        write(file, "scaling/quantiles", np.array([own or [np.nan] * knots for own in scaling.quantiles], np.float64))
    if scaling.projection:
        write(file, "scaling/sources", np.array(scaling.projection.sources, np.int64))
        write(file, "scaling/projection", scaling.projection.weights)


def read_scaling(file: h5py.File) -> Scaling:
    mean, deviation = (read_array(file, f"scaling/{name}", np.float64, None) for name in ("mean", "deviation"))
    quantiles, projection = [], None
    if "scaling/quantiles" in file:
        quantiles = [
            row[~np.isnan(row)].tolist() for row in read_array(file, "scaling/quantiles", np.float64, None, None)
        ]
    if "scaling/projection" in file:
        sources = read_array(file, "scaling/sources", np.int64, None)
        projection = Projection.of(sources, read_array(file, "scaling/projection", np.float32, len(sources), None))
    return Scaling(tuple(mean.tolist()), tuple(deviation.tolist()), tuple(map(tuple, quantiles)), projection)
