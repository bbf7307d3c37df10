"""Numbers as people write them: with a decimal point or comma, and perhaps with groups of thousands."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", ".")
SIGN = "[+\\-\N{MINUS SIGN}]?"
GAPS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
DOUBTFUL = rf"^{SIGN}[1-9]\d{{0,2}}[.,]\d{{3}}$"
"""Such as 1,234: a little over one, or over a thousand."""
DECORATED = rf"^[('$€£¥]*\s?{SIGN}[$€£¥]?\s?[\d.,]*\d[\d.,]*\s?[%$€£¥)\-]*$"
"""Such as 5%, $3 or (4)."""
WITH_UNIT = rf"^{SIGN}\d+[.,]\d+\s?[A-Za-zµμ°][A-Za-z/]{{0,7}}$"
"""Such as 1.5 nM."""
CENSORED = rf"^([<>]=?|[≤≥~≈])\s?{SIGN}[\d.,]*\d[\d.,]*([eE][+-]?\d+)?$"
"""Such as >10000."""
ADDRESS = r"^\d{1,3}(\.\d{1,3}){3}$"


def _pattern(mark: str) -> str:
    group = "." if mark == "," else ","
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group}{GAPS}]\d{{3}})+)"
    return rf"^{SIGN}({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"


NUMBER = f"{_pattern('.')}|{_pattern(',')}"


def is_number(cell: str) -> bool:
    return bool(re.match(NUMBER, cell, re.ASCII))


def is_qualified(cell: str) -> bool:
    """Whether it is a number with a sign such as > or % on it."""
    return len(cell) < 50 and bool(re.match(f"{CENSORED}|{DECORATED}", cell))


def matches(column: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(column, pattern).to_numpy()


def looks_numeric(column: pa.ChunkedArray) -> np.ndarray:
    return matches(column, NUMBER)


def is_missing(column: pa.ChunkedArray) -> np.ndarray:
    return pc.is_in(pc.utf8_lower(column), pa.array(MISSING)).to_numpy()


def are_measurements(column: pa.ChunkedArray) -> bool:
    """Whether every cell is a number or missing. Network addresses only look like numbers."""
    return bool((looks_numeric(column) | is_missing(column)).all() and not matches(column, ADDRESS).all())


def evident_mark(column: pa.ChunkedArray) -> str | None:
    """The decimal mark, if some cell is a number under only one of the two."""
    marked = column.filter(pc.match_substring_regex(column, "[.,]"))
    if not len(marked):
        return None
    point, comma = (matches(marked, _pattern(mark)) for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    return None if not points + commas else "." if points >= commas else ","


def doubtful(column: pa.ChunkedArray) -> np.ndarray:
    return np.flatnonzero(matches(column, DOUBTFUL))


def parse(column: pa.ChunkedArray, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where there is none, and a mask of the cells that are neither numbers nor `MISSING`."""
    valid = matches(column, _pattern(mark))
    cleaned = column.filter(valid)
    if mark == "," or pc.any(pc.match_substring_regex(cleaned, r"[^\d.eE+-]")).as_py():
        cleaned = pc.replace_substring_regex(cleaned, f"[{'.' if mark == ',' else ','}{GAPS}]", "")
        cleaned = pc.replace_substring(pc.replace_substring(cleaned, ",", "."), "\N{MINUS SIGN}", "-")
    values = np.full(len(column), np.nan)
    values[valid] = cleaned.cast(pa.float64()).to_numpy()
    other = ~valid
    if other.any():
        other[~valid] = ~is_missing(column.filter(~valid))
    return values, other
