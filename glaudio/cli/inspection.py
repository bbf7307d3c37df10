"""The commands that look at files."""

import json
from typing import Any

import click

import glaudio
from glaudio.cli.options import as_json, flags, output
from glaudio.errors import printable
from glaudio.settings import Budget

channel = click.option("--channel", multiple=True, help="A channel's name or position. Default: the loudest.")


@click.command()
@click.argument("a")
@click.argument("b")
@as_json
@click.option("-o", "--output", "--html", metavar="PATH", help="Also write a self-contained HTML report.")
@flags(Budget)
def compare(as_json: bool, **arguments: Any) -> None:
    """Compare the signal file A with the reference B, or compare two runs."""
    from glaudio.views.report import print_tables, tables

    result = glaudio.compare(**arguments)
    if as_json:
        click.echo(json.dumps(result, indent=2))
    else:
        print_tables(tables(result))


@click.command()
@click.argument("file")
@click.option("--verify", is_flag=True, help="Read the whole file, and check its checksums.")
@as_json
def info(file: str, verify: bool, as_json: bool) -> None:
    """Describe a graph FILE, a signal file or a run."""
    from glaudio.views.info import describe

    facts = describe(file, verify)
    width = max(map(len, facts))
    lines = (printable(f"{name:{width}}  {value}") for name, value in facts.items())
    click.echo(json.dumps(facts, indent=2) if as_json else "\n".join(lines))


@click.command()
@click.argument("kind", metavar="KIND", type=click.Choice(["waveform", "spectrum", "spread", "energy", "training"]))
@click.argument("file")
@output("The picture to write: .png, .svg or .pdf.")
@click.option("--node", metavar="ID", help="The node to show, or whose component to draw. Default: the first.")
@channel
def plot(**arguments: Any) -> None:
    """Draw a picture.

    \b
    KIND is one of:
      waveform  what a node of a signal FILE hears
      spectrum  the frequencies in that
      spread    the wave crossing a small graph
      energy    the Dirichlet energy over time
      training  the curves of a run
    """
    from glaudio.views.plots import plot

    plot(**arguments)


@click.command()
@click.argument("signals")
@output("The WAV file to write.")
@click.option("--node", metavar="ID", required=True, help="The node's identifier.")
@channel
@click.option("--seconds", type=click.FloatRange(0.1, 600), default=2.0, help="The sound's length. Default: 2.")
@click.option(
    "--pitch", type=click.FloatRange(50, 8000), default=880.0, help="Hertz of the highest mode. Default: 880."
)
def listen(**arguments: Any) -> None:
    """Turn what a node of a SIGNALS file hears into sound."""
    from glaudio.views.sound import listen

    listen(**arguments)
