"""The cut by node, on workers at 127.0.0.1 that each have less memory than the operator and a block of state."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster

import glaudio
from benchmarks.large import AMPLE, encoded, prepared
from glaudio.encoding.job import Job
from glaudio.settings import SignalSettings
from pipeline.reporting import table

NODES, WORKER_BYTES = 3_000_000, 600 * 10**6
BUDGET, STEPS = "1GB", 4


def _facts(dask_worker: Any) -> tuple[int, int, int]:
    """The process, the bytes that it has sent to other workers, and its peak."""
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return os.getpid(), dask_worker.transfer_outgoing_bytes_total, 1024 * int(peak.split()[1])


@contextmanager
def _cluster(scratch: Path, workers: int) -> Iterator[Client]:
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(scratch.resolve())}
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, memory_limit=WORKER_BYTES, silence_logs=50, **options
        ) as own,
        Client(own) as client,
    ):
        yield client


def report(scratch: Path) -> list[str]:
    prepared(scratch, NODES, BUDGET)
    alone, wanted = encoded(scratch, "--memory", AMPLE, "--steps", STEPS)
    job = Job(glaudio.Graph.open(scratch / "graph.h5"), SignalSettings.of({"steps": STEPS}), None, 10**11)
    steps, state = job.solver.products * len(job.plan.tiles), 4 * NODES * job.plan.grid.chunk[2]
    rows, seconds = [["one process", f"{alone.seconds:.0f}", "1.0", "", f"{alone.peak / 1e9:.2f}"]], 0.0
    for workers, is_shared, kills in ((2, True, False), (4, False, False), (4, True, False), (4, True, True)):
        with _cluster(scratch, workers) as client:
            if kills:
                victim, *_ = next(iter(client.run(_facts).values()))
                threading.Timer(seconds / 2, os.kill, (victim, signal.SIGKILL)).start()
            flags = "--scheduler", client.scheduler.address, "--memory", BUDGET, *["--shared-disk"] * is_shared
            (seconds, _), found = encoded(scratch, "--steps", STEPS, *flags)
            processes, sent, peaks = zip(*client.run(_facts).values(), strict=True)
        if found != wanted or (kills and victim in processes):
            raise AssertionError(f"{workers} workers gave other bytes, or none was killed")
        name = f"{workers} workers" + ", `--shared-disk`" * is_shared + ", one killed midway" * kills
        moved = "" if kills else f"{sum(sent) / steps / 1e6:.0f}"
        shown = ", ".join(f"{peak / 1e9:.2f}" for peak in peaks)
        rows.append([name, f"{seconds:.0f}", f"{seconds / alone.seconds:.1f}", moved, shown])
        print(rows[-1], flush=True)
    operator = job.solver.binding_bytes(glaudio.Graph.open(scratch / "graph.h5")).kept
    return [
        str(__doc__),
        f"The graph is that of [the large benchmark](speed-large.md), with {NODES:,} nodes. "
        f"The wave has {STEPS} steps, which take {job.solver.products} products. The operator takes "
        f"{operator / 1e6:.0f} MB and a block of state {state / 1e6:.0f} MB. A worker has one thread and may take "
        f"{WORKER_BYTES / 1e6:.0f} MB, Python included. Every way gives the same bytes. All the processes share "
        f"{len(os.sched_getaffinity(0))} of the cores, so the times show the overhead, and no gain.",
        table(["way", "seconds", "times as long", "MB between workers, a product", "each one's peak GB"], rows),
    ]
