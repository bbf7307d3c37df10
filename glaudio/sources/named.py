"""Public benchmarks, read by torch_geometric's classes.

Some of those classes delete ``raw/`` before they download, and all write beside it. They are
therefore only ever given a temporary copy, and the user's folder only ever gains files.
"""

import logging
import shutil
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import scipy.sparse as sp

from glaudio.errors import GLAudioError, suggestion
from glaudio.graph.features import dense, one_hot
from glaudio.graph.graph import Graph
from glaudio.graph.schema import Column
from glaudio.graph.splits import CODES
from glaudio.outputs import staged
from glaudio.sources.downloads import downloading, guarded
from glaudio.sources.generated import GENERATED

log = logging.getLogger(__name__)

OGB_ATOM = (
    "element", "chirality", "degree", "charge", "hydrogens", "radicals", "hybridisation", "aromatic", "ring"
)  # fmt: skip


@dataclass(frozen=True)
class Benchmark:
    folder: str
    """Its files belong in ``<data dir>/<folder>/raw``."""
    files: tuple[str, ...]
    loader: str
    """The class in ``torch_geometric.datasets``."""
    read: Callable[[Any, Path, str, bool], Graph]
    """Given that class, the data directory, the folder's name, and whether to use the bonds."""


def _one_graph(cls: Any, root: Path, name: str, bonds: bool) -> Graph:
    return Graph.from_pyg(cls(str(root), name)[0])


def _collection(cls: Any, root: Path, name: str, bonds: bool) -> Graph:
    """torch_geometric counts the graphs by their edges, and so would lose the last ones if those have none."""
    graphs = cls(str(root), name, use_node_attr=True)
    count = len(graphs.slices["x"]) - 1 if "x" in graphs.slices else len(graphs._data._num_nodes)
    for key in graphs.slices.keys() & {"edge_index", "edge_attr"}:
        starts = graphs.slices[key]
        graphs.slices[key] = starts[np.minimum(np.arange(count + 1), len(starts) - 1)]
    graphs._data_list = None
    if bonds and "edge_attr" not in graphs.slices:
        raise GLAudioError(f"--bonds does not apply to {name}, whose edges have no labels. Leave it out.")
    return Graph.from_pyg(graphs, edge_features=bonds)


def _zinc(cls: Any, root: Path, name: str, bonds: bool) -> Graph:
    return _molecules(partial(cls, str(root / name), subset=True), ("atom",), "regression", bonds)


def _peptides(cls: Any, root: Path, name: str, bonds: bool) -> Graph:
    return _molecules(partial(cls, str(root), name), OGB_ATOM, "multilabel" if "func" in name else "regression", bonds)


def _molecules(part: Callable[..., Any], attributes: tuple[str, ...], task: str, bonds: bool) -> Graph:
    """The three official splits as one graph, with the atoms' integer attributes one-hot."""
    parts = {code: list(part(split=split)) for split, code in CODES.items()}
    splits = [code for code, graphs in parts.items() for _ in graphs]
    graph = Graph.from_pyg(
        [data for graphs in parts.values() for data in graphs], splits=splits, task=task, edge_features=bonds
    )
    columns, blocks = [], []
    for name, values in zip(attributes, dense(graph.features[:, : len(attributes)]).T, strict=True):
        found, codes = np.unique(values.astype(int), return_inverse=True)
        columns.append(Column(name=name, kind="category", categories=tuple(map(str, found))))
        blocks.append(one_hot(codes, len(found)))
    schema = graph.schema.model_copy(update={"columns": tuple(columns)})
    return replace(
        graph,
        schema=schema,
        features=sp.hstack([*blocks, sp.csr_array(graph.features[:, len(attributes) :])], format="csr"),
    )


def _planetoid(name: str) -> Benchmark:
    parts = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
    return Benchmark(name, tuple(f"ind.{name.lower()}.{part}" for part in parts), "Planetoid", _one_graph)


def _webkb(name: str) -> Benchmark:
    splits = (f"{name}_split_0.6_0.2_{fold}.npz" for fold in range(10))
    return Benchmark(name, ("out1_node_feature_label.txt", "out1_graph_edges.txt", *splits), "WebKB", _one_graph)


def _tu(name: str) -> Benchmark:
    files = tuple(f"{name}_{part}.txt" for part in ("A", "graph_indicator"))
    return Benchmark(name, files, "TUDataset", _collection)


def _key(name: str) -> str:
    return name.strip().lower().replace("_", "-")


BENCHMARKS = {
    _key(benchmark.folder): benchmark
    for benchmark in (
        *map(_planetoid, ("Cora", "CiteSeer", "PubMed")),
        *map(_webkb, ("texas", "wisconsin", "cornell")),
        *(
            Benchmark(name, (f"{name}.npz",), "HeterophilousGraphDataset", _one_graph)
            for name in ("roman_empire", "amazon_ratings", "minesweeper", "tolokers", "questions")
        ),
        Benchmark("ZINC", tuple(f"{split}.{kind}" for kind in ("pickle", "index") for split in CODES), "ZINC", _zinc),
        *(
            Benchmark(name, tuple(f"{split}.pt" for split in CODES), "LRGBDataset", _peptides)
            for name in ("peptides-func", "peptides-struct")
        ),
        *map(_tu, ("MUTAG", "PROTEINS", "ENZYMES", "NCI1", "DD", "IMDB-BINARY", "REDDIT-BINARY", "COLLAB")),
    )
}


def named(name: str, data_dir: Path, bonds: bool = False) -> Graph:
    """A generated set, a benchmark, or ``tu:NAME`` for any set of the TU collection."""
    key = _key(name)
    if bonds and (key in GENERATED or (key in BENCHMARKS and BENCHMARKS[key].read is _one_graph)):
        raise GLAudioError(f"--bonds does not apply to {name}, which is not a set of molecules. Leave it out.")
    if key in GENERATED:
        return GENERATED[key]()
    tu_name = name.strip()[3:]
    if key.startswith("tu:") and tu_name.replace("-", "").replace("_", "").isalnum():
        return _load(_tu(tu_name), data_dir, bonds)
    if key in BENCHMARKS:
        return _load(BENCHMARKS[key], data_dir, bonds)
    if Path(name).is_file():
        raise GLAudioError(f"{name} is a file, not a named data set. Pass it as --edges or --molecules.")
    raise GLAudioError(f"Unknown data set {name!r}. {suggestion(name, [*GENERATED, *BENCHMARKS])}")


def has_bonds(name: str) -> bool:
    """Whether a named data set is sure to have labels on its edges."""
    return _key(name) in BENCHMARKS and BENCHMARKS[_key(name)].read in (_zinc, _peptides)


def _load(benchmark: Benchmark, data_dir: Path, bonds: bool) -> Graph:
    from torch_geometric import datasets

    raw = data_dir.expanduser() / benchmark.folder / "raw"
    missing = [name for name in benchmark.files if not (raw / name).is_file()]
    with TemporaryDirectory() as root:
        copy = Path(root, benchmark.folder, "raw")
        if missing:
            log.info("Downloading %s to %s.", benchmark.folder, raw)
        else:
            copy.mkdir(parents=True)
            for path in filter(Path.is_file, raw.iterdir()):
                shutil.copyfile(path, copy / path.name)
        cls = guarded(getattr(datasets, benchmark.loader))
        try:
            with downloading(), redirect_stderr(StringIO()):  # Its progress would speak of the temporary folder.
                graph = benchmark.read(cls, Path(root), benchmark.folder, bonds)
        except GLAudioError:
            raise
        except Exception as error:  # urllib, aiohttp, pickle, zipfile and torch each have errors of their own.
            if not missing:
                raise GLAudioError(f"Cannot read the files in {raw} ({error!r:.200}). Replace them.") from None
            raise GLAudioError(
                f"Cannot download {benchmark.folder} ({type(error).__name__}). "
                f"Put {', '.join(missing)} in {raw}, or pass --data-dir."
            ) from None
        if missing:
            raw.mkdir(parents=True, exist_ok=True)
            for path in filter(Path.is_file, copy.iterdir()):
                if not (raw / path.name).exists():
                    with staged(raw / path.name) as arriving:
                        shutil.copyfile(path, arriving)
    return graph
