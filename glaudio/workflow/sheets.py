"""Predictions and embeddings on their way to files, some rows at a time."""

import csv
import re
from collections.abc import Iterable
from typing import BinaryIO, TextIO

import numpy as np

from glaudio.workflow.answers import apart_from

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cells: Iterable[str]) -> list[str]:
    """Cells that a spreadsheet will not run: a formula gets a leading apostrophe, and a signed number does not."""
    return ["'" + cell if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell for cell in cells]


class Sheet:
    def __init__(self, stream: TextIO, are_chances: bool) -> None:
        self._writer, self._spelled = csv.writer(stream), "{:.8g}".format if are_chances else repr
        self.rows = 0

    def add(self, given: dict[str, list[str]], predicted: dict[str, np.ndarray]) -> None:
        if not self.rows:
            self._writer.writerow(as_text([*apart_from(list(predicted), list(given)), *predicted]))
        columns = [*map(as_text, given.values()), *map(self._cells, predicted.values())]
        self._writer.writerows(zip(*columns, strict=True))
        self.rows += len(columns[0])

    def _cells(self, values: np.ndarray) -> list[str]:
        if values.dtype == object:
            return as_text(text or "" for text in values.tolist())
        return [self._spelled(value) if value == value else "" for value in values.tolist()]


class Vectors:
    """A ``.npy`` file that grows. NumPy's header leaves room for the count of rows to change."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._rows, self._width = stream, 0, 0

    def add(self, count: int, vectors: np.ndarray | None) -> None:
        """Without ``vectors`` the rows are NaN. Their width may be known only from later ones."""
        if vectors is not None and not self._width:
            self._width = vectors.shape[1]
            self.write_header()
            self._write(np.full((self._rows, self._width), np.nan))
        self._write(np.full((count, self._width), np.nan) if vectors is None else vectors)
        self._rows += count

    def _write(self, vectors: np.ndarray) -> None:
        self._stream.write(vectors.astype("<f4").tobytes())

    def write_header(self) -> None:
        self._stream.seek(0)
        header = {"descr": "<f4", "fortran_order": False, "shape": (self._rows, self._width)}
        np.lib.format.write_array_header_1_0(self._stream, header)
