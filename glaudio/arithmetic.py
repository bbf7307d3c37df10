"""Cutting counts into parts."""


def ceil_div(count: int, divisor: int) -> int:
    return -(-count // divisor)


def even_size(count: int, most: int) -> int:
    """The size of parts that are as few as parts of ``most`` would be, and as equal as can be."""
    return ceil_div(count, ceil_div(count, most))


def slices(count: int, size: int) -> list[slice]:
    """``range(count)`` in parts of ``size``. The last may be shorter."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
