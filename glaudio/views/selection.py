"""The node and channels that a plot or a sound is about."""

from collections.abc import Sequence

import numpy as np

from glaudio.errors import GLAudioError, suggestion
from glaudio.store.reader import Signals


def channel_index(signals: Signals, name: str) -> int:
    if name in signals.spec.channels:
        return signals.spec.channels.index(name)
    if name.isdecimal() and int(name) < signals.shape[2]:
        return int(name)
    raise GLAudioError(f"{signals.path} has no channel {name!r}. {suggestion(name, signals.channels)}")


def chosen_channels(signals: Signals, names: Sequence[str], heard: np.ndarray, count: int) -> list[int]:
    """The named channels, or else the ``count`` that vary most in ``heard``, which is ``(samples, channels)``."""
    if names:
        return [channel_index(signals, name) for name in names]
    return np.argsort(-heard.astype(np.float64).std(axis=0), kind="stable")[:count].tolist()
