"""Decoders: modules from ``(batch, time, inputs)`` to ``(batch, width)``.

To add one, write its file and name it in `BUILT_IN`. Its constructor receives ``width`` and
``samples``, and whichever of ``inputs``, ``times``, ``bound`` and the `SHAPING` settings it declares.
"""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from torch import nn

from glaudio.errors import GLAudioError, listing, suggestion
from glaudio.settings import ModelSettings, flag

BUILT_IN = {
    "mlp": "mlp:MLP",
    "window": "window:Window",
    "rnn": "rnn:RNN",
    "lstm": "gated:LSTM",
    "gru": "gated:GRU",
    "cornn": "cornn:CoRNN",
    "oscillator": "oscillator:Oscillator",
    "transformer": "transformer:Transformer",
    "ssm": "ssm:SSM",
}
SHAPING = ("depth", "activation", "direction", "dt", "dropout")


def is_users_own(name: str) -> bool:
    return ":" in name


@contextmanager
def working_directory_on_path() -> Iterator[None]:
    """A script, unlike ``python`` alone, does not look for modules there."""
    if "" in sys.path:
        yield
        return
    sys.path.append("")
    try:
        yield
    finally:
        sys.path.remove("")


def find(name: str) -> type[nn.Module]:
    """The class behind a built-in name, or behind ``my_module:MyClass``."""
    if not is_users_own(name):
        if name not in BUILT_IN:
            raise GLAudioError(
                f"Unknown decoder {name!r}. {suggestion(name, ['auto', *BUILT_IN, 'trees', 'gp', 'blend'])}"
            )
        module, _, attribute = BUILT_IN[name].partition(":")
        return getattr(import_module(f"{__name__}.{module}"), attribute)
    module, _, attribute = name.partition(":")
    try:
        with working_directory_on_path():
            found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise GLAudioError(
            f"Cannot load the decoder {name} ({error}). Keep its module in this folder or on PYTHONPATH."
        ) from None
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise GLAudioError(f"{name} is not a torch.nn.Module class. Name one that is.")
    return found


def declared(name: str) -> dict[str, Any]:
    """The `SHAPING` settings that a built-in decoder takes, with its defaults."""
    parameters = inspect.signature(find(name)).parameters
    return {key: parameters[key].default for key in SHAPING if key in parameters}


def _options(settings: ModelSettings) -> dict[str, Any]:
    """``--decoder-options``. For a built-in decoder, each is checked against its parameter's annotation."""
    options = dict(settings.decoder_options)
    if is_users_own(settings.decoder):
        return options
    parameters = inspect.signature(find(settings.decoder)).parameters
    known = [name for name in parameters if name not in (*SHAPING, "width", "samples", "inputs", "times", "bound")]
    for name, value in options.items():
        if name not in known:
            raise GLAudioError(
                f"The decoder {settings.decoder} has no option {name!r}. It has: {listing(known) or 'none'}."
            )
        try:
            options[name] = TypeAdapter(parameters[name].annotation).validate_python(value)
        except ValidationError as error:
            raise GLAudioError(f"The decoder option {name} cannot be {value!r}. {error.errors()[0]['msg']}.") from None
    return options


def fixed_windows(settings: ModelSettings, times: np.ndarray) -> np.ndarray | None:
    """``(windows, samples)``, if the decoder reads weighted sums over time in place of the samples."""
    if is_users_own(settings.decoder) or not hasattr(cls := find(settings.decoder), "fixed_windows"):
        return None
    return np.asarray(cls.fixed_windows(times, **_options(settings)))


def build(settings: ModelSettings, samples: int, inputs: int, times: np.ndarray, bound: float) -> nn.Module:
    name, cls = settings.decoder, find(settings.decoder)
    signature = inspect.signature(cls)
    shaping = {key: value for key in SHAPING if (value := getattr(settings, key)) is not None}
    used_elsewhere = (
        {"dropout", "activation"} if settings.head_depth or settings.embedding == "nonlinear" else {"dropout"}
    )
    if unused := sorted(shaping.keys() - signature.parameters.keys() - used_elsewhere):
        raise GLAudioError(f"The decoder {name} has no {unused[0]}. Leave out {flag(unused[0])}.")
    offered = shaping if is_users_own(name) else shaping | {"inputs": inputs, "times": times, "bound": bound}
    arguments = {key: value for key, value in offered.items() if key in signature.parameters}
    arguments |= _options(settings) | {"width": settings.width, "samples": samples}
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise GLAudioError(
            f"Cannot build {name}(width=, samples=, **options): {error}. Check --decoder-options."
        ) from None
    if not is_users_own(name):
        return cls(**arguments)
    entry = nn.Linear(inputs, settings.width or inputs) if inputs != settings.width else None
    with working_directory_on_path():  # Its constructor may import its neighbours.
        return cls(**arguments) if entry is None else nn.Sequential(entry, cls(**arguments))
