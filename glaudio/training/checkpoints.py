"""Private state that lets an interrupted run go on. No later release has to read it."""

import shutil
import time
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import xxhash

from glaudio import __version__

INTERVAL = 2.0
"""Least seconds between two saves. Large models wait longer, so that saving takes under 5% of the time."""


class Checkpoint:
    """One trial's state, in a file named for everything that decides it. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None, identity: object) -> None:
        name = xxhash.xxh3_64_hexdigest(repr((__version__, identity)).encode())
        self._path = folder and folder / f"{name}.pt"
        self._due = 0.0

    def load(self) -> dict[str, Any] | None:
        try:
            return torch.load(self._path, map_location="cpu", weights_only=True) if self._path else None
        except (OSError, RuntimeError, EOFError, UnpicklingError):
            return None

    @property
    def is_due(self) -> bool:
        return self._path is not None and time.monotonic() >= self._due

    def save(self, state: dict[str, Any]) -> None:
        if self._path is None:
            return
        start, draft = time.monotonic(), self._path.with_suffix(".draft")
        self._path.parent.mkdir(exist_ok=True)
        with draft.open("wb") as stream:
            torch.save(state, stream)
        draft.replace(self._path)
        self._due = time.monotonic() + max(INTERVAL, 20 * (time.monotonic() - start))


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
