"""What `fit` and `evaluate` have found, as lines for people."""

from typing import Any

from glaudio.errors import counted
from glaudio.training.metrics import shown

MOST_COLUMNS = 6


def report_lines(metrics: dict[str, Any], has_extras: bool) -> list[str]:
    report, runs = metrics["report"], metrics["runs"]
    shares = ", ".join(f"{name} {share:.0%}" for name, share in report["shares"].items())
    rows = {"this model": runs[0]}
    if alone := report["without_graph"]:
        how = alone["learner"] + (", cut short" if alone.get("cut_short") else "")
        rows[f"without the {'wave' if has_extras else 'graph'} ({how})"] = alone
    rows["trivial baseline"] = report["baseline"]
    if len(runs) > 1:
        rows = {f"the mean of {len(runs)} runs": metrics} | rows
    cells = [[metrics["metric"], "validation", "test"]]
    cells += [[name, shown(row["val"]), shown(row["test"])] for name, row in rows.items()]
    lines = [f"Chose {report['encoding']}, read by {shares}.", *aligned(cells)]
    reaches = ", ".join(f"{shown(each['val'])} from {counted(each['steps'], 'step')}" for each in report["reach"])
    lines.append(f"Reach, on validation ({report['learner']}): {reaches}.")
    losses = [f"{name} {loss:.4f}" for name, loss in report["columns"].items() if (loss or 0) > 0][:MOST_COLUMNS]
    if report["columns"]:
        untried = f" There was no time for {report['untried_columns']} more." if report["untried_columns"] else ""
        lines.append(f"Columns, by what shuffling each costs: {', '.join(losses) or 'none costs anything'}.{untried}")
    return lines


def score_lines(scores: dict[str, Any]) -> list[str]:
    lines = [f"{scores['metric']} {shown(scores['score'])} on {scores['items']:,} items"]
    lines += _table("target", scores["targets"])
    targets = scores["targets"].items()
    classes = {f"{target}:{name}": row for target, own in targets for name, row in own.get("classes", {}).items()}
    return lines + (_table("class", classes) if classes else [])


def _table(title: str, rows: dict[str, dict[str, Any]]) -> list[str]:
    names = [name for name in next(iter(rows.values())) if name not in ("items", "classes")]
    cells = [[label, f"{row['items']:,}", *(shown(row[name]) for name in names)] for label, row in rows.items()]
    return ["", *aligned([[title, "items", *names], *cells])]


def aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
