"""The commands that make files for the next one."""

from typing import Any

import click

import glaudio
from glaudio.cli.options import flags, like, output, recipe
from glaudio.cli.process import ready_for_models
from glaudio.settings import Cluster, DataSettings, Machine, ModelSettings, SignalSettings, TrainingSettings


@click.command()
@click.argument("dataset", required=False)
@output("The graph file to write.")
@recipe
@like
@click.option(
    "--memory", metavar="SIZE", help="A budget, such as 2GB, past which tables go through disk. Default: none."
)
@flags(DataSettings, without=("dataset",))
def prepare(**arguments: Any) -> None:
    """Make a graph file from a named DATASET, from --edges and --nodes, or from --molecules."""
    glaudio.prepare(**arguments)


@click.command()
@click.argument("graph")
@output("The signal file to write. A --dry-run needs none.", required=False)
@recipe
@like
@click.option("--dry-run", is_flag=True, help="Print the cut, the memory, the products and the file's size, and stop.")
@flags(SignalSettings, Cluster)
def encode(output: str | None, **arguments: Any) -> None:
    """Compute what every node of a GRAPH file hears."""
    if output is None and not arguments["dry_run"]:
        raise click.UsageError("Missing option '-o' / '--output'.")
    glaudio.encode(output=output or ".dry-run.h5", **arguments)


@click.command()
@click.argument("signals")
@output("The run folder to write.")
@recipe
@click.option("--labels-from", metavar="GRAPH", help="A graph file of the same items, with other targets or splits.")
@flags(ModelSettings, TrainingSettings, Machine)
def train(**arguments: Any) -> None:
    """Train a decoder on a SIGNALS file. Settings without a stated default are chosen from the data."""
    ready_for_models()
    glaudio.train(**arguments)


@click.command()
@click.argument("signals")
@output("The recipe to write.")
@recipe
@click.option("--trials", type=click.IntRange(min=1), default=30, help="Trials in all, with earlier ones. Default: 30.")
@flags(ModelSettings, TrainingSettings, Machine)
def tune(**arguments: Any) -> None:
    """Search for settings on the validation data of a SIGNALS file. Those that you give stay fixed."""
    ready_for_models()
    glaudio.tune(**arguments)
