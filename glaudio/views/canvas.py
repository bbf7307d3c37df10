"""Matplotlib figures in one style, without pyplot's global state or a display."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glaudio.errors import GLAudioError
from glaudio.outputs import AnyPath, Kind, exported

FORMATS = ("png", "svg", "pdf")
PICTURE = Kind.starting("a picture", rb"\x89PNG|%PDF-|(<\?xml.*?)?<svg")
LONGEST_LABEL = 32


def canvas(rows: int = 1, columns: int = 1, panel: tuple[float, float] | None = None) -> tuple[Figure, list[Axes]]:
    width, height = panel or ((6.4, 3.6) if columns == 1 else (4.0, 3.3))
    figure = Figure(figsize=(width * columns, height * rows), dpi=120, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def literal(text: object) -> str:
    """A user's text as a label: shortened, and never read as mathematics or as a hidden legend entry."""
    label = str(text)
    label = label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"
    return (" " if label.startswith("_") else "") + label.replace("$", r"\$")


def save(figure: Figure, output: AnyPath) -> None:
    kind = Path(output).suffix[1:].lower()
    if kind not in FORMATS:
        raise GLAudioError(f"Cannot tell the kind of picture from {output}. End its name in .png, .svg or .pdf.")
    with exported(output, PICTURE) as partial:
        figure.savefig(partial, format=kind)
