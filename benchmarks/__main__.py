"""python -m benchmarks [NAME ...]: print each benchmark's table, and keep it in data/reports."""

import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.measure import isolated
from pipeline.reporting import write

NAMES = ("kernel", "files", "exact", "modes", "training", "scale", "tables")


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    processor = next((line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine())
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "torch", "torch-geometric", "pygsp"))
    return f"{processor}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB; {libraries}."


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        with TemporaryDirectory(dir="data") as scratch:
            paragraphs = [*isolated(f"benchmarks.{name}", "report", Path(scratch)), hardware()]
        write(f"speed-{name}.md", *paragraphs)
        print(*paragraphs, sep="\n\n", end="\n\n", flush=True)
