"""Reading an edge list with text identifiers and a node table. pandas only parses the edges, and builds no graph."""

from pathlib import Path

import numpy as np
import pandas as pd

import glaudio
from benchmarks.measure import Work, measure, ratios


def ours(folder: Path) -> Work:
    prepare = glaudio.prepare
    return lambda: prepare(edges=folder / "edges.csv", nodes=folder / "nodes.csv", target="label").nodes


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
