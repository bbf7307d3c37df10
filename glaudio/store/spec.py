"""Everything that gives a signal's numbers their meaning, apart from the graph. ``--like`` repeats it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import h5py
import numpy as np
from pydantic import PositiveInt, TypeAdapter

from glaudio.graph.entries import TEXT, read_array, read_text, write
from glaudio.graph.schema import Schema
from glaudio.settings import Section, SignalSettings
from glaudio.store.scaling import Scaling, read_scaling, write_scaling

S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class VoiceEntry:
    """A named group of consecutive channels."""

    name: str
    channels: PositiveInt
    played: bool
    """Whether the channels are a wave that was spread from their sample 0."""


VOICE_LIST = TypeAdapter(list[VoiceEntry])


@dataclass(frozen=True)
class SignalSpec:
    settings: SignalSettings
    """With nothing left to ``auto``."""
    schema: Schema
    channels: tuple[str, ...]
    scaling: Scaling
    bound: float
    """An upper bound on the operator's eigenvalues."""

    def __post_init__(self) -> None:
        if self.settings.step_size is None or "auto" in (self.settings.scale, self.settings.structure):
            raise ValueError("the signal's settings are incomplete")
        scale, count, scaling = self.settings.scale, len(self.channels), self.scaling
        counts = len(scaling.mean), len(scaling.deviation), len(scaling.quantiles)
        if counts != {"standard": (count, count, 0), "quantile": (count, count, count)}.get(scale, (0, 0, 0)):
            raise ValueError("the scaling statistics do not match the channels")
        if (scaling.projection.weights.shape[1] if scaling.projection else None) != self.settings.channels:
            raise ValueError("the projection does not match the settings")
        if not 0 < self.bound < np.inf or not self.channels:
            raise ValueError("the bound or the channels are missing")

    @property
    def version(self) -> int:
        """The oldest format version that holds it."""
        settings = self.settings
        is_new = settings.play_labels or settings.channels or settings.scale == "quantile"
        return 2 if is_new or settings.laplacian == "random-walk" else self.schema.version

    @property
    def attributes(self) -> dict[str, Any]:
        """What a file holds of it, besides `write_spec`'s arrays."""
        return self.settings.model_dump(exclude_none=True) | {"bound": self.bound, "version": self.version}

    @property
    def label_counts(self) -> tuple[int, int]:
        """How many of the last channels are played labels' values, and how many after those are their flags."""
        values, flags = self.schema.label_channels if self.settings.play_labels else ([], [])
        return len(values), len(flags)

    @property
    def times(self) -> np.ndarray:
        return (self.settings.step_size or 0) * np.arange(self.settings.steps + 1)


def stored_settings(section: type[S], values: Any) -> S:
    """Settings from a file, without the entries that this release does not know."""
    found = {name: values[name] for name in section.model_fields if name in values}
    return section.of({name: value.item() if isinstance(value, np.generic) else value for name, value in found.items()})


def write_spec(file: h5py.File, spec: SignalSpec) -> None:
    write(file, "times", spec.times)
    write(file, "channels", np.array(spec.channels, TEXT))
    write_scaling(file, spec.scaling)


def read_spec(file: h5py.File, schema: Schema) -> SignalSpec:
    spec = SignalSpec(
        settings=stored_settings(SignalSettings, file.attrs),
        schema=schema,
        channels=tuple(read_text(file, "channels", None).tolist()),
        scaling=read_scaling(file),
        bound=float(file.attrs["bound"]),
    )
    if not np.allclose(read_array(file, "times", np.float64, len(spec.times)), spec.times):
        raise ValueError("/times does not match the steps and the step size")
    return spec


def write_voices(file: h5py.File, voices: Sequence[VoiceEntry]) -> None:
    write(file, "voices", VOICE_LIST.dump_json(list(voices)).decode())


def read_voices(file: h5py.File, spec: SignalSpec) -> list[VoiceEntry]:
    """The file's voices, in the channels' order. Files from before they were listed had only these three."""
    if "voices" in file:
        voices = VOICE_LIST.validate_json(read_text(file, "voices").item())
    else:
        features, echo = spec.schema.width, int(spec.settings.structure == "echo")
        counts = {"features": features, "structure": len(spec.channels) - features - echo, "echo": echo}
        voices = [VoiceEntry(name, count, name != "echo") for name, count in counts.items() if count > 0]
    if sum(voice.channels for voice in voices) != len(spec.channels):
        raise ValueError("the voices do not match the channels")
    return voices
