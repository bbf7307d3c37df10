"""Arrays that lie in files, for work that is larger than its memory budget.

They are NumPy arrays over mapped files, so the same code computes the same bytes on them. Their pages are only a cache,
but count towards the process's size until the system wants them back. `pages_within` hands them back early.
"""

import math
import mmap
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event, Lock, Thread
from typing import Any, BinaryIO
from weakref import WeakSet

import numpy as np
import psutil
import scipy.sparse as sp
from numpy.typing import DTypeLike

from glaudio.arithmetic import ceil_div
from glaudio.outputs import UNSUPPORTED, require_space

ALIGNMENT = 64
LEAST_SEGMENT, MOST_SEGMENT = 1 << 20, 1 << 28
WATCH_SECONDS = 0.005

_mappings: WeakSet[mmap.mmap] = WeakSet()
_lock = Lock()


class Space:
    """Where large arrays are put. This one is memory."""

    block = 1 << 22
    """How many rows or entries to work on at a time."""
    memory = math.inf
    """The budget for all that is not here."""

    def empty(self, shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
        return np.empty(shape, dtype)

    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
        return np.zeros(shape, dtype)

    def kept(self, array: np.ndarray) -> np.ndarray:
        """The array, or a copy of it that is here."""
        return array

    def joined(self, arrays: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate(arrays, out=self.empty([sum(map(len, arrays))], arrays[0].dtype))

    def stacked(self, strips: Iterable[sp.csr_array], shape: tuple[int, int], most: int) -> sp.csr_array:
        """One matrix from its strips of rows, which have at ``most`` so many entries in all."""
        index, row, arrays = np.int32 if max(most, *shape) < 2**31 else np.int64, 0, None
        for strip in strips:
            if strip.shape == shape and self is MEMORY:
                return strip
            arrays = arrays or (
                self.empty([most], strip.dtype),
                self.empty([most], index),
                self.zeros([shape[0] + 1], index),
            )
            data, indices, starts = arrays
            first = int(starts[row])
            data[first : first + strip.nnz], indices[first : first + strip.nnz] = strip.data, strip.indices
            starts[row : row + strip.shape[0] + 1] = strip.indptr.astype(index) + first
            row += strip.shape[0]
        return sp.csr_array((data[: starts[-1]], indices[: starts[-1]], starts), shape)


MEMORY = Space()


class Disk(Space):
    """Files in ``folder`` that have no name, and so go with their arrays, however the process ends."""

    memory: int

    def __init__(self, folder: Path, memory: int) -> None:
        self.folder, self.memory, self.block = folder, memory, int(np.clip(memory // 2000, 1 << 12, Space.block))
        self._segment: mmap.mmap | None = None
        self._used, self._lock = 0, Lock()

    def zeros(self, shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
        size = ALIGNMENT * max(1, ceil_div(math.prod(shape) * np.dtype(dtype).itemsize, ALIGNMENT))
        if size > MOST_SEGMENT // 8:
            return np.ndarray(shape, dtype, self._new_file(size))
        with self._lock:  # Small arrays share a file, since a process may have only so many open.
            if self._segment is None or self._used + size > len(self._segment):
                grown = LEAST_SEGMENT if self._segment is None else min(2 * len(self._segment), MOST_SEGMENT)
                self._segment, self._used = self._new_file(max(size, grown)), 0
            self._used += size
            return np.ndarray(shape, dtype, self._segment, self._used - size)

    empty = zeros

    def kept(self, array: np.ndarray) -> np.ndarray:
        copy = self.empty(array.shape, array.dtype)
        copy[...] = array
        return copy

    def _new_file(self, size: int) -> mmap.mmap:
        require_space(self.folder / "spill", size, "A larger --memory needs less.")
        with TemporaryFile(dir=self.folder, prefix=".glaudio-") as file:
            if not reserve(file, size):  # A full disk would otherwise end the process, at a write to the mapping.
                for _ in range(ceil_div(size, LEAST_SEGMENT)):
                    file.write(bytes(LEAST_SEGMENT))
                file.flush()
            return watched(mmap.mmap(file.fileno(), size))


def reserve(file: BinaryIO, size: int) -> bool:
    """Set the disk aside for a file, and say whether its file system can."""
    if not hasattr(os, "posix_fallocate"):
        return False
    try:
        os.posix_fallocate(file.fileno(), 0, size)
    except OSError as error:
        if error.errno in UNSUPPORTED:
            return False
        raise
    return True


def mapped(path: Path) -> mmap.mmap:
    """A whole file, to read."""
    with path.open("rb") as file:
        return watched(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def watched(mapping: mmap.mmap) -> mmap.mmap:
    with _lock:
        _mappings.add(mapping)
    return mapping


def resident_bytes(*arrays: Any) -> int:
    """Of those that are in memory, dense or sparse."""
    total = 0
    for array in arrays:
        for part in (array.data, array.indices, array.indptr) if sp.issparse(array) else [array]:
            owner = part
            while isinstance(owner, np.ndarray):
                owner = owner.base
            total += part.nbytes if isinstance(part, np.ndarray) and not isinstance(owner, mmap.mmap) else 0
    return total


@contextmanager
def pages_within(memory: int) -> Iterator[None]:
    """Keep the mapped pages to a sixteenth of a budget. The system's cache still has those that are let go."""
    process, is_over = psutil.Process(), Event()

    def in_use() -> int:
        sizes = process.memory_info()
        return int(getattr(sizes, "shared", sizes.rss))

    def watch() -> None:
        floor = in_use()
        while not is_over.wait(WATCH_SECONDS):
            if _mappings and in_use() > floor + memory // 16:
                _let_go()
                floor = in_use()

    watcher = Thread(target=watch, name="glaudio-pages", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
        _let_go()


def _let_go() -> None:
    with _lock:
        for mapping in _mappings if hasattr(mmap, "MADV_DONTNEED") else ():
            mapping.madvise(mmap.MADV_DONTNEED)
