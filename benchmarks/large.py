"""Graphs larger than memory: generated, with communities and hubs, ten edges a node and 16 channels."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import xxhash

from benchmarks.measure import isolated
from pipeline.reporting import table

AMPLE = "20GB"


class Cost(NamedTuple):
    seconds: float
    peak: int
    """Resident bytes, with Python, its libraries and mapped pages."""


def command(*words: object) -> Cost:
    """Its peak is never below that of the calling process, so call it from a small one."""
    start, process = time.perf_counter(), subprocess.Popen([sys.executable, "-m", "glaudio", *map(str, words)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"glaudio {words[0]} failed")
    return Cost(time.perf_counter() - start, 1024 * usage.ru_maxrss)


def checksum(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as stream:
        while block := stream.read(1 << 24):
            digest.update(block)
    return digest.hexdigest()


def prepared(scratch: Path, nodes: int, memory: str) -> Cost:
    """It leaves ``graph.h5``."""
    tables = isolated("benchmarks.generated", "write_tables", scratch / "tables", nodes)
    inputs = "--edges", tables["edges"], "--nodes", tables["nodes"], "--target", "y"
    cost = command("prepare", *inputs, "--memory", memory, "-o", scratch / "graph.h5")
    shutil.rmtree(scratch / "tables")
    return cost


def encoded(scratch: Path, *flags: object) -> tuple[Cost, str]:
    """Its cost and its checksum. Only one signal is kept, and no earlier write is left to slow it."""
    (scratch / "signals.h5").unlink(missing_ok=True)
    os.sync()
    cost = command("encode", scratch / "graph.h5", "-o", scratch / "signals.h5", *flags)
    return cost, checksum(scratch / "signals.h5")


def _costs(scratch: Path, nodes: int, memory: str, learns: bool) -> dict[str, Cost]:
    signals, run, costs = scratch / "signals.h5", scratch / "run", {"prepare": prepared(scratch, nodes, memory)}
    costs[f"encode, with {AMPLE}"], wanted = encoded(scratch, "--memory", AMPLE)
    costs["encode"], found = encoded(scratch, "--memory", memory)
    if found != wanted:
        raise AssertionError(f"the signal's bytes depend on the memory, at {nodes:,} nodes")
    if learns:
        costs["train"] = command("train", signals, "-o", run, "--decoder", "mlp", "--epochs", 1, "--memory", memory)
        costs["predict"] = command("predict", run, signals, "-o", scratch / f"{nodes}.csv", "--memory", memory)
    return costs


def report(scratch: Path) -> list[str]:
    paragraphs = [str(__doc__)]
    for nodes, memory, learns in ((10_000_000, "3GB", True), (1_000_000, "3GB", True), (3_000_000, "1GB", False)):
        costs = _costs(scratch, nodes, memory, learns)
        graph, signals = ((scratch / name).stat().st_size / 1e9 for name in ("graph.h5", "signals.h5"))
        rows = [[name, f"{s:.0f}", f"{1e8 * s / nodes:.0f}", f"{peak / 1e9:.2f}"] for name, (s, peak) in costs.items()]
        paragraphs += [
            f"**{nodes:,} nodes, from Parquet, with `--memory {memory}`.** The graph file has {graph:.1f} GB and the "
            f"signal {signals:.1f} GB. Within the budget `encode` gives the same bytes as with {AMPLE}, in "
            f"{costs['encode'].seconds / costs[f'encode, with {AMPLE}'].seconds:.2f} times the time.",
            table(["command", "seconds", "nanoseconds an edge", "peak GB"], rows),
        ]
        print(*paragraphs[-2:], sep="\n\n", flush=True)
    return [*paragraphs, "`train` is one epoch of `mlp`. Each command ran once, and its time includes starting Python."]
