"""Timing a piece of work in a process of its own, so that its peak memory is its own too."""

import multiprocessing
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import glaudio
from pipeline.reporting import table

Work = Callable[[], Any]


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


def measure(setup: Callable[..., Work], *arguments: Any, repeats: int = 3, output: Path | None = None) -> Measurement:
    """The best of ``repeats`` calls of ``setup(*arguments)``'s result. ``output`` is deleted before each."""
    return Measurement(*isolated(__name__, "_timed", setup, arguments, repeats, output))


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


def prepared(name: str, scratch: Path) -> Path:
    glaudio.prepare(name, scratch / f"{name}.h5")
    return scratch / f"{name}.h5"
