"""An edge list with text identifiers and a node table, to a graph file. pandas only parses the edges."""

from pathlib import Path

import numpy as np
import pandas as pd

import glaudio
from benchmarks.measure import Work, measure, ratios

REPEATS = 2


def ours(folder: Path) -> Work:
    prepare, edges, nodes = glaudio.prepare, folder / "edges.csv", folder / "nodes.csv"
    return lambda: len(prepare(None, folder / "graph.h5", edges=edges, nodes=nodes, target="label").edges)


def parse_only(folder: Path) -> Work:
    return lambda: len(pd.read_csv(folder / "edges.csv", dtype=str, keep_default_na=False))


def report(scratch: Path) -> list[str]:
    paragraphs, random = [str(__doc__)], np.random.default_rng(0)
    for nodes in (100_000, 1_000_000):
        names = pd.Series([f"n{i}" for i in range(nodes)])
        columns = {"id": names, "x": random.random(nodes).round(4), "label": random.integers(5, size=nodes)}
        pd.DataFrame(columns).to_csv(scratch / "nodes.csv", index=False)
        ends = {end: names.array.take(random.integers(nodes, size=10 * nodes)) for end in ("source", "target")}
        pd.DataFrame(ends).to_csv(scratch / "edges.csv", index=False)
        found = {
            "`pandas.read_csv`": measure(parse_only, scratch, repeats=1),
            "**GLAudio**": measure(ours, scratch, repeats=1),
        }
        paragraphs += [f"{10 * nodes:,} edges:", ratios(found)]
    return paragraphs
