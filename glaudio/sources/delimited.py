"""Cells from delimited text, as people save it: any common separator, titles, comments and empty rows."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glaudio.errors import GLAudioError

SEPARATORS = "\t;|,"
"""In order of preference. A comma is last, since it may be a decimal mark."""
SPACES = " "
SAMPLE_LINES = 200
BATCH_CELLS = 1 << 17
LONGEST_CELL = 1 << 24
COMMENT = ("#", "%")

Row = list[str]


class Cells(NamedTuple):
    columns: list[pa.ChunkedArray]
    rows: np.ndarray
    """Each row's number in the file."""
    comment: Row | None
    """The comment just before the rows, if it has the width of a header."""
    titles: dict[int, Row]
    """The filled cells of the rows that were passed over as a title, by their numbers."""


def read_cells(path: Path, encoding: str) -> Cells:
    limit = csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    try:
        with io.TextIOWrapper(
            pa.input_stream(path), "utf-8-sig" if encoding == "utf-8" else encoding, newline=""
        ) as text:
            sample = list(islice(text, SAMPLE_LINES))
            if any("\0" in line for line in sample):
                raise UnicodeError
            separator, width = _layout(sample)
            return _columns(path, _rows(chain(sample, text), separator), separator, width)
    except UnicodeError:
        raise GLAudioError(
            f"{path} is not {encoding} text. Save it as UTF-8 CSV, or name its --encoding, such as cp1252 or utf-16."
        ) from None
    except LookupError:
        raise GLAudioError(f"Unknown --encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
    except (csv.Error, OSError) as error:
        raise GLAudioError(f"Cannot read {path} as a table: {error}. Check that it is whole.") from None
    finally:
        csv.field_size_limit(limit)


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _layout(sample: list[str]) -> tuple[str, int]:
    """The separator that cuts the most lines into one number of cells, and that number."""
    lines = [line for line in sample if line.strip() and not line.lower().lstrip('"').startswith("sep=")]
    lines = [line for line in lines if not line.startswith(COMMENT)] or lines
    widths = {mark: [len(row) for row in _rows(lines, mark)] for mark in SEPARATORS + SPACES}

    def commonest(mark: str) -> tuple[int, int]:
        """A count of lines, and their width. Of two equally common widths the later wins, since titles come first."""
        counts = Counter(width for width in reversed(widths[mark]) if width > 1)
        return counts.most_common(1)[0][::-1] if counts else (0, 1)

    def is_regular(mark: str) -> bool:
        width = commonest(mark)[1]
        return width > 1 and set(widths[mark][widths[mark].index(width) :]) == {width}

    best = max(SEPARATORS, key=lambda mark: commonest(mark)[0])
    is_common = 2 * sum(width > 1 for width in widths[best]) >= len(widths[best])
    if is_common and (best != "\t" or is_regular(best) or not is_regular(SPACES)):
        return best, commonest(best)[1]
    if 2 * commonest(SPACES)[0] > len(lines):
        return SPACES, commonest(SPACES)[1]
    return best if commonest(best)[0] else ",", commonest(best)[1] if is_regular(best) else 1


def _columns(path: Path, rows: Iterator[Row], separator: str, width: int) -> Cells:
    first, comment, titles = 1, None, {}
    for row in rows:
        filled = [cell for cell in row if cell.strip()]
        if filled and _is_comment(row, width, separator, leading=True):
            names = [row[0].lstrip("#% "), *row[1:]]
            names = names[1:] if separator == SPACES and not names[0] else names
            comment = [name.strip() for name in names] if len(names) == width else None
        elif filled and _is_title(row, filled, width):
            titles[first] = filled
        elif filled:
            rows = chain([row], rows)
            break
        first += 1

    batches, numbers = [], [np.zeros(0, np.int64)]
    while batch := list(islice(rows, max(64, BATCH_CELLS // width))):
        lines = np.arange(first, first + len(batch))
        first += len(batch)
        if set(map(len, batch)) != {width} or any(row[0].startswith(COMMENT) for row in batch):
            batch = [
                _regular(path, line, row, width, separator) for line, row in zip(lines.tolist(), batch, strict=True)
            ]
        cells = pc.utf8_trim_whitespace(pa.array(list(chain.from_iterable(batch)), pa.string()))
        (kept,) = np.nonzero(pc.binary_length(cells).to_numpy().reshape(-1, width).any(axis=1))
        by_column = cells.take((kept * width + np.arange(width)[:, None]).ravel())
        batches.append([by_column.slice(column * len(kept), len(kept)) for column in range(width)])
        numbers.append(lines[kept])
    columns = [pa.chunked_array([batch[i] for batch in batches], pa.string()) for i in range(width)]
    return Cells(columns, np.concatenate(numbers), comment, titles)


def _is_comment(row: Row, width: int, separator: str, leading: bool = False) -> bool:
    """``#tag,#other`` is data. A comment has another width, or a space after its mark."""
    if not row[0].startswith(COMMENT):
        return False
    is_spaced = row[0].lstrip("#%")[:1] in ("", " ") and (row[0] != "#" or separator == SPACES)
    return len(row) != width or (is_spaced and (leading or separator in "\t "))


def _is_title(row: Row, filled: Row, width: int) -> bool:
    """Whether a row above the table has another width, or is one cell that a spreadsheet has padded."""
    if len(row) < width or "".join(row[width:]).strip() or row[0].lower().startswith("sep="):
        return True
    return width > 1 and filled == row[:1]


def _regular(path: Path, line: int, row: Row, width: int, separator: str) -> Row:
    """The row with ``width`` cells. Comments become empty rows."""
    if not "".join(row).strip() or _is_comment(row, width, separator):
        return [""] * width
    if len(row) < width or "".join(row[width:]).strip():
        shown = separator.join(row)
        raise GLAudioError(
            f"Row {line} of {path} has {len(row)} cells where the others have {width}: {shown[:60]!r}. "
            "Complete or remove it, and quote any cell that holds the separator."
        )
    return row[:width]
