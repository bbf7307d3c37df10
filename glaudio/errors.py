"""The error raised for a user's mistake, and the phrases that its messages share."""

import math
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib.util import find_spec

import numpy as np

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
MOST_EXPANSION, ALWAYS_ALLOWED = 200, 250 * 10**6
"""Compressed data may unpack to so many times its file's size, or to so many bytes if that is more."""


class GLAudioError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class FullDiskError(GLAudioError):
    """A write failed for want of space."""


class DivergenceError(GLAudioError):
    """Training reached a loss that is not a number."""


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a file's contents cannot steer a terminal."""
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def ambiguity(subject: str, readings: Sequence[str], flags: str) -> GLAudioError:
    """The refusal for input that can be read in several ways."""
    return GLAudioError(f"{subject} could be {', or '.join(readings)}. Pass {flags} to say which.")


def listing(values: Sequence[object] | np.ndarray, most: int = 5) -> str:
    """The first few values, and a count of the rest."""
    shown = ", ".join(printable(str(value)) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to ``name``, or else lists them."""
    spellings = {option.casefold(): option for option in known}
    wanted = name.casefold()
    near = get_close_matches(wanted, spellings, n=1) or [key for key in spellings if wanted in key]
    if near:
        return f"Did you mean {spellings[near[0]]!r}?"
    return f"Choose from {listing(list(spellings.values()), 20)}."


def size(count: float) -> str:
    """A byte count as ``--memory`` reads it, rounded up."""
    unit, name = next(pair for pair in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (0, "B")) if count >= pair[0])
    return f"{math.ceil(10 * count / (unit or 1)) / 10:g}{name}"


def require_memory(needed: float, budget: float, job: str) -> None:
    if needed > budget:
        raise GLAudioError(
            f"{job} needs more than the memory budget of {size(budget)}. Pass --memory {size(needed)} or more."
        )


def require_extra(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise GLAudioError(
            f'This needs {module}. Install it with: pip install {module}  (or, in a checkout: pip install ".[{extra}]")'
        )
