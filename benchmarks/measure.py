"""Timing a piece of work in a process of its own, so that its peak memory is its own too."""

import multiprocessing
import os
import platform
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

import glaudio
from glaudio.arithmetic import ceil_div, slices
from pipeline.reporting import table

Work = Callable[[], Any]
THREADS = CPU_COUNT
"""What GLAudio takes by default, and so what every peer is given."""


class Measurement(NamedTuple):
    seconds: float
    peak: int
    """Resident bytes, with Python and its libraries."""
    result: Any


def _call(module: str, function: str, *arguments: Any) -> Any:
    return getattr(import_module(module), function)(*arguments)


def isolated(module: str, function: str, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, module, function, *arguments).result()


def _timed(setup: Callable[..., Work], arguments: tuple[Any, ...], repeats: int, output: Path | None) -> Measurement:
    work, seconds = setup(*arguments), []
    for _ in range(repeats):
        if output:
            output.unlink(missing_ok=True)
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    # Unlike getrusage, this does not inherit the parent's peak.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return Measurement(min(seconds), 1024 * int(peak.split()[1]), result)


def measure(setup: Callable[..., Work], *arguments: Any, repeats: int, output: Path | None = None) -> Measurement:
    """The best of ``repeats`` calls of ``setup(*arguments)``'s result. ``output`` is deleted before each."""
    return Measurement(*isolated(__name__, "_timed", setup, arguments, repeats, output))


def race(
    ways: Mapping[str, Callable[..., Work]],
    *arguments: Any,
    repeats: int,
    within: float = 1e-4,
    output: Path | None = None,
) -> dict[str, Measurement]:
    """Measure each way on the same arguments, as often as the others. Their results must agree ``within`` this."""
    found = {name: measure(way, *arguments, repeats=repeats, output=output) for name, way in ways.items()}
    *others, last = found
    for name in others:
        gap = np.abs(found[name].result - found[last].result).max() / np.abs(found[last].result).max()
        if not gap <= within:
            raise AssertionError(f"{name} and {last} disagree by {gap:.1e} of the largest value")
    return found


def on_threads(work: Callable[[slice], Any], count: int) -> list[Any]:
    """``work`` on an equal share of ``range(count)`` for each thread: for peers that have no threads of their own."""
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, slices(count, ceil_div(count, THREADS))))


def stored_nodes(output: Path, count: int) -> np.ndarray:
    with glaudio.open(output) as signals:
        return signals[:count]


def ratios(measurements: Mapping[str, Measurement], *extra: tuple[str, Callable[[Measurement], str]]) -> str:
    """A table in which the first entry is the baseline."""
    baseline = next(iter(measurements.values())).seconds
    rows = [
        [
            name,
            f"{m.seconds:.3g}",
            f"{baseline / m.seconds:.1f}",
            f"{m.peak / 1e9:.2f}",
            *(show(m) for _, show in extra),
        ]
        for name, m in measurements.items()
    ]
    return table(["way", "seconds", "times as fast", "peak GB", *(title for title, _ in extra)], rows)


def lead(measurements: Mapping[str, Measurement]) -> tuple[str, Callable[[Measurement], str]]:
    """A column for `ratios`, in which the last entry is ours."""
    *_, own = measurements.values()
    return "GLAudio's lead", lambda other: "" if other is own else f"{other.seconds / own.seconds:.1f}"


def prepared(name: str, scratch: Path) -> Path:
    glaudio.prepare(name, scratch / f"{name}.h5")
    return scratch / f"{name}.h5"


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    processor = next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "torch", "torch-geometric", "pygsp"))
    return f"{processor}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB; {libraries}."
