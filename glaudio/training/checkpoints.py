"""Private state that lets an interrupted run go on. No later release has to read it."""

import time
from io import BytesIO
from pathlib import Path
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
        """``None`` if there is none, or if it is damaged."""
        if self._path is None or not self._path.is_file():
            return None
        stored = self._path.read_bytes()
        if xxhash.xxh3_64_digest(stored[8:]) != stored[:8]:
            return None
        return dict(torch.load(BytesIO(stored[8:]), map_location="cpu", weights_only=True))

    @property
    def is_due(self) -> bool:
        return self._path is not None and time.monotonic() >= self._due

    def save(self, state: dict[str, Any]) -> None:
        if self._path is None:
            return
        start, draft, stored = time.monotonic(), self._path.with_suffix(".draft"), BytesIO()
        torch.save(state, stored)  # Given the file, torch would hide a full disk behind an error of its own.
        try:
            with draft.open("wb") as stream:
                stream.writelines([xxhash.xxh3_64_digest(stored.getbuffer()), stored.getbuffer()])
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
        self._due = time.monotonic() + max(INTERVAL, 20 * (time.monotonic() - start))
