"""Where stages keep their measurements, and how those become Markdown."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

REPORTS = Path("data/reports")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def score(metrics: dict[str, Any], split: str = "test") -> str:
    """The mean, with the standard deviation if there were several runs."""
    spread = f" ± {metrics[f'{split}_std']:.3f}" if len(metrics["runs"]) > 1 else ""
    return f"{metrics[split]:.3f}{spread}"


def budget(metrics: dict[str, Any]) -> str:
    runs = metrics["runs"]
    seeds, folds = (sorted({run[key] for run in runs}) for key in ("seed", "fold"))
    parts = [
        f"{len(folds)} splits" if len(folds) > 1 else "",
        f"seeds {seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else f"seed {seeds[0]}",
        f"{max(run['epochs'] for run in runs)} epochs",
        f"{metrics['parameters']:,} parameters",
    ]
    return ", ".join(filter(None, parts))


def load(path: str) -> Any:
    return json.loads(Path("data", path).read_bytes())


def store(path: str, value: object) -> None:
    target = Path("data", path)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def write(name: str, *paragraphs: str) -> None:
    REPORTS.mkdir(parents=True, exist_ok=True)
    (REPORTS / name).write_text("\n\n".join(paragraphs) + "\n", encoding="utf-8")
