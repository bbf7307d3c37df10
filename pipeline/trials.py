"""Encode and train in a scratch folder, for experiments that keep only the scores."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import glaudio


class Trainer(Protocol):
    def __call__(self, **options: Any) -> dict[str, Any]: ...


@contextmanager
def encoded(graph: glaudio.Graph | str, recipe: str | None = None, **signal: Any) -> Iterator[Trainer]:
    """Yields a function that trains on the graph's signal. ``best/cora`` names a file in ``data/graphs``."""
    with TemporaryDirectory(dir="data") as folder:
        source = graph if isinstance(graph, glaudio.Graph) else f"data/graphs/{graph}.h5"
        path, runs = glaudio.encode(source, Path(folder, "signals.h5"), recipe=recipe, **signal), count()
        yield lambda **options: glaudio.train(path, Path(folder, f"run{next(runs)}"), recipe=recipe, **options)
