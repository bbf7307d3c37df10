"""A comparison as tables, for the terminal or for one self-contained HTML page."""

import base64
import io
from typing import Any, NamedTuple

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from glaudio.errors import printable
from glaudio.outputs import AnyPath, Kind, exported

SHOWN = 10
MEANINGS = {
    "val": "The score on the validation items, on which the settings and the epoch were chosen.",
    "test": "The score on the test items, which played no part in any choice. For mae and rmse, lower is better.",
    "parameters": "How many values the model has learned.",
    "items compared": "The items that both runs held out. If they are few, the runs had different splits.",
    "agreement": "The share of those items for which both runs choose the same class.",
    "mean difference": "How far apart their predictions are, on average: in probability, or in the target's units.",
    "relative error": "The norm of the difference over the reference's. Near 1e-6, they are equal in float32.",
    "max error": "The largest difference in any one value.",
    "max value": "The reference's largest value, to hold the max error against.",
    "time offset": "The shift in time that brings the reference closest to the other. Leapfrog leads by h/2.",
    "explained by offset": "The share of the error's norm that this shift removes. Near 1, the error is only a delay.",
    "samples compared": "How many times the two signals have in common. Only those are compared.",
    "error": "The norm of the difference at one time, in one channel or at one node.",
}
"""For the HTML page, which is read by people who have not seen the manual."""


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    @property
    def terms(self) -> list[str]:
        return [*self.header, *(row[0] for row in self.rows)]


def _cell(value: object) -> str:
    return "undefined" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _table(title: str, header: list[str], rows: list[list[Any]]) -> Table:
    return Table(title, header, [list(map(_cell, row)) for row in rows])


def _loudest_errors(result: dict[str, Any]) -> list[dict[str, Any]]:
    return sorted(result["by_channel"], key=lambda entry: -entry["error"])[:SHOWN]


def tables(result: dict[str, Any]) -> list[Table]:
    names = [result["a"], result["b"]]
    differences = [[name, *values] for name, values in result["settings"].items()]
    settings = [_table("Settings that differ", ["setting", *names], differences)] if differences else []
    if result["kind"] == "runs":
        scores = [[name, *result[name]] for name in ("val", "test", "parameters")]
        shared = [[name.replace("_", " "), result[name]] for name in ("items_compared", "agreement", "mean_difference")]
        return [
            _table(f"Scores ({result['metric']})", ["", *names], scores),
            _table("Held-out predictions", ["measure", "value"], [row for row in shared if row[1] is not None]),
            *settings,
        ]
    keys = ("relative_error", "max_error", "max_value", "time_offset", "explained_by_offset", "samples_compared")
    times = result["over_time"]
    spaced = [times[i] for i in np.unique(np.linspace(0, len(times) - 1, SHOWN - 1).round().astype(int))]
    details = {"Over time": spaced, "Worst channels": _loudest_errors(result), "Worst nodes": result["worst_nodes"]}
    return [
        _table("Overall", ["measure", "value"], [[key.replace("_", " "), result[key]] for key in keys]),
        *settings,
        *(
            _table(title, [key.replace("_", " ") for key in rows[0]], [list(row.values()) for row in rows])
            for title, rows in details.items()
        ),
    ]


def print_tables(content: list[Table]) -> None:
    console = Console()
    for table in content:
        shown = RichTable(title=table.title, title_justify="left", box=box.SIMPLE_HEAD)
        for name in table.header:
            shown.add_column(Text(printable(name)), overflow="fold")
        for row in table.rows:
            shown.add_row(*(Text(printable(cell)) for cell in row))
        console.print(shown)


def write_html(result: dict[str, Any], output: AnyPath) -> None:
    from jinja2 import Environment, PackageLoader

    template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("report.html")
    picture = base64.b64encode(_picture(result)).decode()
    content = tables(result)
    meanings = {term: meaning for term, meaning in MEANINGS.items() if any(term in table.terms for table in content)}
    with exported(output, Kind.starting("an HTML page", rb"(?i)\s*<(!doctype )?html")) as partial:
        page = template.render(result=result, tables=content, picture=picture, meanings=meanings)
        partial.write_text(page, encoding="utf-8")


def _picture(result: dict[str, Any]) -> bytes:
    from glaudio.views.canvas import canvas, literal

    figure, axes = canvas(1, 1 if result["kind"] == "runs" else 3)
    if result["kind"] == "runs":
        for shift, name in ((-0.2, "a"), (0.2, "b")):
            scores = [result[split][name == "b"] or 0 for split in ("val", "test")]
            axes[0].bar(np.arange(2) + shift, scores, 0.38, label=literal(result[name]))
        axes[0].set(xticks=[0, 1], xticklabels=["validation", "test"], ylabel=literal(result["metric"]))
        figure.legend(loc="outside upper center")
    else:
        times = result["over_time"]
        axes[0].plot([entry["time"] for entry in times], [entry["relative_error"] for entry in times], ".-")
        axes[0].set(title="Over time", xlabel="time", ylabel="relative error")
        for ax, key, entries in (
            (axes[1], "channel", _loudest_errors(result)),
            (axes[2], "node", result["worst_nodes"]),
        ):
            ax.barh(range(len(entries)), [entry["error"] for entry in entries])
            ax.set_yticks(range(len(entries)), [literal(entry[key]) for entry in entries])
            ax.set(title=f"Worst {key}s", xlabel="norm of the error")
            ax.invert_yaxis()
    image = io.BytesIO()
    figure.savefig(image, format="png", metadata={"Software": None})
    return image.getvalue()
