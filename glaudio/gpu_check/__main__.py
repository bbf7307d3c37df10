"""Run every check, print the report, and fail if a check did."""

import platform
import traceback
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import torch

from glaudio.errors import GLAudioError
from glaudio.gpu_check import agreement, runs, speed
from glaudio.models.decoders import BUILT_IN
from glaudio.training.devices import device_named


class Report:
    """Markdown, printed as it grows, so that a crash leaves what was found before it."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.failures = 0

    def say(self, *lines: str) -> None:
        self.lines += lines
        click.echo("\n".join(lines))

    def table(self, title: str, header: Sequence[str], checks: Iterable[tuple[str, Callable[[], list[str]]]]) -> None:
        """A row for each check, which returns its cells or raises."""
        self.say("", title, "", _row(header), _row(["---"] * len(header)))
        for name, check in checks:
            try:
                cells = check()
            except Exception as error:  # Whatever breaks on a new device is what this is run to find.
                traceback.print_exc()
                self.failures += 1
                cells = [f"**FAILED**: {type(error).__name__}: {' '.join(str(error).split())[:200]}"]
            self.say(_row([name, *cells]))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--device", "name", default="cuda", help="cuda, cuda:N, or cpu for a small trial. Default: cuda.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Also write the report here.")
def main(name: str, output: Path | None) -> None:
    """Check every decoder on a device against the CPU, and measure its speed."""
    try:
        device = device_named(name)
    except GLAudioError as error:
        raise click.ClickException(str(error)) from None
    on_gpu, report = device.type == "cuda", Report()
    hardware = torch.cuda.get_device_name(device) if on_gpu else f"The CPU ({platform.machine()}), at a small size"
    report.say(f"{hardware}; torch {torch.__version__}.")
    report.table(
        "Each decoder's distance from the CPU's result in float64, relative to its norm:",
        ["decoder", "outputs", "gradients"],
        [(decoder, partial(agreement.check, decoder, device)) for decoder in BUILT_IN],
    )
    with TemporaryDirectory() as scratch:
        report.table(
            "Whole runs, whose predictions are then made on the device and on the CPU:",
            ["run", "test score", "largest difference"],
            runs.checks(Path(scratch), device),
        )
        workload = speed.Workload(Path(scratch), device, nodes=200_000 if on_gpu else 500)
        report.table(
            f"Training on {workload}:",
            ["decoder", "signal", "nodes a second", "peak GB", "waiting for data"],
            [(decoder, partial(workload.measure, decoder, held)) for decoder in BUILT_IN for held in (True, False)],
        )
    report.say("", f"{report.failures} checks failed." if report.failures else "Every check passed.")
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text("\n".join(report.lines) + "\n", encoding="utf-8")
    raise SystemExit(1 if report.failures else 0)


if __name__ == "__main__":
    main()
