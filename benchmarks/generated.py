"""A graph with communities and hubs, written as Parquet parts without ever being held."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from glaudio.arithmetic import slices

CHANNELS, CLASSES, COMMUNITIES = 16, 8, 1000
EDGES_PER_NODE = 10
WITHIN = 0.8
"""The share of the edges that stay in a community."""
PART_ROWS = 2_000_000


def write_tables(folder: Path, nodes: int) -> dict[str, Path]:
    """A node's community is its number modulo `COMMUNITIES`, so neighbours lie far apart. Low numbers are hubs."""
    random, tables = np.random.default_rng(0), {role: folder / role for role in ("edges", "nodes")}
    for path in tables.values():
        path.mkdir(parents=True)
    for number, part in enumerate(slices(EDGES_PER_NODE * nodes, PART_ROWS)):
        count = part.stop - part.start
        sources = random.integers(nodes, size=count)
        ranks = (nodes // COMMUNITIES * random.random(count) ** 3).astype(np.int64)
        communities = np.where(random.random(count) < WITHIN, sources, random.integers(nodes, size=count)) % COMMUNITIES
        edges = pa.table({"source": sources, "target": ranks * COMMUNITIES + communities})
        parquet.write_table(edges, tables["edges"] / f"part-{number}.parquet")
    for number, part in enumerate(slices(nodes, PART_ROWS)):
        ids = np.arange(part.start, part.stop)
        labels = ids % COMMUNITIES % CLASSES
        noise = random.standard_normal((CHANNELS, len(ids)), np.float32)
        features = {f"x{i}": values + np.float32(0.5) * (labels == i) for i, values in enumerate(noise)}
        parquet.write_table(pa.table({"id": ids, "y": labels} | features), tables["nodes"] / f"part-{number}.parquet")
    return tables
