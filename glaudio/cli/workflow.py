"""The commands that go from a user's files to a model, and from a model to answers."""

import json
from typing import Any

import click

import glaudio
from glaudio.cli.options import as_json, flags, output, recipe
from glaudio.cli.process import ready_for_models
from glaudio.errors import printable
from glaudio.settings import FOR_READING, RECIPE_SECTIONS, Cluster, DataSettings, Effort, Machine

NOT_FOR_READING = tuple(name for name in DataSettings.model_fields if name not in FOR_READING)


@click.command()
@click.argument("graph", metavar="[DATASET]", required=False)
@output("The run folder to write.")
@recipe
@flags(Effort, *RECIPE_SECTIONS.values(), Machine, Cluster, without=("dataset",))
def fit(**arguments: Any) -> None:
    """Find a good model for --molecules, for --edges and --nodes, or for a named DATASET or graph file.

    It tries a few encodings and learners on validation data. The flags that you give stay fixed.
    """
    ready_for_models()
    glaudio.fit(**arguments)


def _on_new_data(command: Any) -> Any:
    """The arguments that `predict` and `evaluate` share."""
    for decorate in (
        flags(DataSettings, Machine, without=NOT_FOR_READING),
        click.option("--decoder", metavar="MODULE:CLASS", help="Your own decoder, if the run was trained with one."),
        click.option("--fold", type=click.IntRange(min=0), help="The fold that --split refers to. Default: the run's."),
        click.option("--split", default="all", metavar="train|val|test|all", help="The items to score. Default: all."),
        click.argument("signals", required=False),
        click.argument("run"),
    ):
        command = decorate(command)
    return command


@click.command()
@output("The CSV file to write.")
@click.option("--embeddings", metavar="FILE.npy", help="Also write a vector for each row.")
@_on_new_data
def predict(**arguments: Any) -> None:
    """Predict with a trained RUN: for --molecules, for --edges and --nodes, or for a SIGNALS or graph file."""
    ready_for_models()
    glaudio.predict(**arguments)


@click.command()
@as_json
@_on_new_data
def evaluate(as_json: bool, **arguments: Any) -> None:
    """Score a trained RUN on labelled data, for each target and each class. It takes what `predict` does."""
    from glaudio.workflow.wording import score_lines

    ready_for_models()
    scores = glaudio.evaluate(**arguments)
    click.echo(json.dumps(scores, indent=2) if as_json else "\n".join(map(printable, score_lines(scores))))


@click.command()
@click.argument("folder")
@click.argument("dataset", required=False)
@recipe
@flags(*RECIPE_SECTIONS.values(), without=("dataset",))
def init(**arguments: Any) -> None:
    """Write a DVC project in FOLDER, for --molecules, for --edges and --nodes, or for a named DATASET."""
    glaudio.init(**arguments)
