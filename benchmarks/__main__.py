"""python -m benchmarks [NAME ...]: print each benchmark's table, and keep it in data/reports."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import hardware, isolated
from pipeline.reporting import write

NAMES = ("kernel", "files", "exact", "modes", "training", "scale", "tables", "large", "cluster", "serving")


if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        with TemporaryDirectory(dir="data") as scratch:
            paragraphs = [*isolated(f"benchmarks.{name}", "report", Path(scratch)), hardware()]
        write(f"speed-{name}.md", *paragraphs)
        print(*paragraphs, sep="\n\n", end="\n\n", flush=True)
