"""Cutting counts into parts."""

from itertools import pairwise

import numpy as np


def ceil_div(count: int, divisor: int) -> int:
    return -(-count // divisor)


def even_size(count: int, most: int) -> int:
    """The size of parts that are as few as parts of ``most`` would be, and as equal as can be."""
    return ceil_div(count, ceil_div(count, most))


def slices(count: int, size: int) -> list[slice]:
    """``range(count)`` in parts of ``size``. The last may be shorter."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def bounded(totals: np.ndarray, most: int, multiple: int = 1) -> list[slice]:
    """Parts of some rows that each cost about ``most``. ``totals[i]`` is the cost of all the rows before row ``i``.

    Each part starts at a ``multiple``.
    """
    count = len(totals) - 1
    starts = np.searchsorted(totals, np.arange(0, totals[-1], most)) // multiple * multiple
    return [slice(*pair) for pair in pairwise(np.unique([0, *starts, count]).tolist())]
