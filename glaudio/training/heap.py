"""Keeping glibc's allocator fast and within the memory budget. Elsewhere this does nothing.

By default each step's activations go back to the system and are faulted in again, which can take
half of a CPU step. Kept without limit, batches of varying size fragment the heap into gigabytes.
So a process may `keep_freed_pages`, and a `Heap` releases them whenever they outgrow an allowance.
"""

import ctypes
import platform

import psutil

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_pages() -> None:
    """This lasts for the rest of the process, so the command line calls it and the library does not."""
    if LIBC:
        LIBC.mallopt(M_TRIM_THRESHOLD, 1 << 28)
        if not LIBC.mallopt(M_MMAP_THRESHOLD, 1 << 27):
            LIBC.mallopt(M_MMAP_THRESHOLD, 1 << 25)  # The most that older releases allow.


class Heap:
    def __init__(self, allowance: int) -> None:
        self._allowance, self._process = allowance, psutil.Process()
        self._floor = self._process.memory_info().rss

    def tidy(self) -> None:
        """Call this between steps."""
        if LIBC and self._process.memory_info().rss > self._floor + self._allowance:
            LIBC.malloc_trim(0)
            self._floor = self._process.memory_info().rss
