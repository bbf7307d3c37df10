"""Eigenpairs of large components, kept on disk so that a change of times does not compute them again."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import scipy.sparse as sp
import xxhash
from platformdirs import user_cache_path

from glaudio import __version__
from glaudio.errors import GLAudioError
from glaudio.outputs import staged
from glaudio.waves.modes import Pairs

log = logging.getLogger(__name__)

CAPACITY = 2 * 10**9


def remembered(operator: sp.csr_array, count: int, solve: Callable[[], Pairs]) -> Pairs:
    """``solve()``, or what it returned before. A cache that is damaged or cannot be written is passed over."""
    folder = Path(os.environ.get("GLAUDIO_CACHE") or user_cache_path("glaudio"))
    key = xxhash.xxh3_128(f"{__version__} {count}".encode())
    for part in (operator.indptr, operator.indices, operator.data):
        key.update(part.data)
    path = folder / f"modes-{key.hexdigest()}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as saved:
        pairs = saved["values"], saved["vectors"]
        log.info("Reused %d eigenpairs from %s.", len(pairs[0]), folder)
        return pairs
    values, vectors = solve()
    if vectors.nbytes < CAPACITY:
        with suppress(OSError, GLAudioError):
            with staged(path) as partial, partial.open("wb") as stream:
                np.savez(stream, values=values, vectors=vectors)
            _evict(folder)
    return values, np.ascontiguousarray(vectors)


def _evict(folder: Path) -> None:
    """Delete the oldest entries beyond `CAPACITY`."""
    total = 0
    for path in sorted(folder.glob("modes-*.npz"), key=lambda path: -path.stat().st_mtime):
        total += path.stat().st_size
        if total > CAPACITY:
            path.unlink()
