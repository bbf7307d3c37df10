"""Predictions and embeddings on their way to files, some rows at a time."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from glaudio.outputs import Kind, first_bytes
from glaudio.workflow.answers import REASON, Answerer, apart_from

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|\.\d+)([eE][+-]?\d+)?")
ARRAY = Kind.starting("a NumPy array", rb"\x93NUMPY")
LONGEST_HEADER = 1 << 24


def as_text(cells: Iterable[str]) -> list[str]:
    """Cells that a spreadsheet will not run: a formula gets a leading apostrophe, and a signed number does not."""
    return ["'" + cell if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell for cell in cells]


def predictions_kind(answerer: Answerer, given: list[str] | None = None) -> Kind:
    """A table with the run's prediction columns.

    Those of a number have the name that the user's own column has. So once it is known which columns are ``given``,
    such a table must also have one that only `predict` writes, or be just what is about to be written.
    """
    schema = answerer.task.schema
    marks = {REASON, *as_text(f"{target}_{mark}" for target in schema.targets for mark in ("given", "spread"))}
    names = as_text(name for name in answerer.names if name not in marks)

    def fits(path: Path) -> bool:
        header: list[str] = []
        with suppress(csv.Error):
            header = next(csv.reader(StringIO(first_bytes(path, LONGEST_HEADER).decode(errors="replace"), newline="")))
        if given is None or schema.task != "regression" or marks & set(header):
            return set(names) <= set(header)
        return header in ([*as_text(given), *names], [*as_text([schema.id_column or "id"]), *names])

    return Kind("a table of this run's predictions", fits)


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
