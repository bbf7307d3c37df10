"""The course of a `fit`: reading the data, an audition for each fold, and the run that comes of it."""

import csv
import logging
from pathlib import Path
from typing import Any

from glaudio.errors import GLAudioError
from glaudio.graph.graph import Graph
from glaudio.graph.splits import members
from glaudio.graph.weak_splits import warn_of_weak_splits
from glaudio.recipes import write_recipe
from glaudio.settings import DataSettings
from glaudio.sources.prepare import with_random_folds
from glaudio.store.run import HISTORY, RECIPE, read_run
from glaudio.training.runs import load_learner, write_scores
from glaudio.training.tasks import Task
from glaudio.training.train import draft_run, summary
from glaudio.training.watch import Watch
from glaudio.workflow.audition import Audition, Candidate, Wishes, settings_of
from glaudio.workflow.bench import Bench
from glaudio.workflow.findings import findings
from glaudio.workflow.quiet import quietly
from glaudio.workflow.readings import Reader, Reading

log = logging.getLogger(__name__)

SEARCHING = 0.8
"""The share of the time, once the data is read, that is not kept back for writing the run and its report."""


def draft_fit(bench: Bench, graph: Graph | None, data: dict[str, Any], wishes: Wishes) -> Path:
    """The folder of a finished run. Each fold has a search of its own, since another's has seen its test labels."""
    reader = None if graph else Reader(data, bench)
    reading = reader.first() if reader else _as_given(graph, data)
    folds = _folds(reading.graph, wishes)
    runs, history, report = [], list[dict[str, Any]](), dict[str, Any]()
    for done, fold in enumerate(folds):
        if len(folds) > 1:
            log.info(f"Fold {fold}:")
        seconds = bench.clock.left / (len(folds) - done)
        end, draft = bench.clock.spent + seconds, bench.folder / f"fold{fold}"
        audition = Audition(bench, wishes, fold, SEARCHING * seconds / (wishes.run.ensemble * wishes.run.repeats))
        winner = audition.winner(reading, reader)
        blend = audition.blend(winner)
        model, training = settings_of(blend, wishes.run.but(fold=fold))
        with quietly():
            runs += draft_run(draft, winner.experiment, model, training, Watch(bench.on_epoch))["runs"]
        with (draft / HISTORY).open(newline="", encoding="utf-8") as stream:
            history += csv.DictReader(stream)
        if not done:
            _write_recipe(draft / RECIPE, winner, model.changes(), training.changes())
            learner = load_learner(draft, read_run(draft), model.decoder)
            report = {
                "encoding": winner.name,
                "shares": {tried.name: tried.member.share for tried in blend},
                **findings(bench, winner.experiment, blend[0], learner, 0.85 * (end - bench.clock.spent)),
                "tried": audition.record,
            }
    first = bench.folder / f"fold{folds[0]}"
    write_scores(first, summary(winner.experiment.task.metric, runs) | {"report": report}, history)
    return first


def _as_given(graph: Graph | None, data: dict[str, Any]) -> Reading:
    assert graph is not None
    settings = DataSettings.of(data)
    settings.forbid(
        [name for name, _ in settings if name not in ("folds", "split_seed")], "to a graph that is prepared"
    )
    if settings.folds:
        graph = with_random_folds(graph, settings.folds, settings.split_seed)
    warn_of_weak_splits(graph, settings.new_split)
    return Reading({}, graph)


def _folds(graph: Graph, wishes: Wishes) -> list[int]:
    """Those to fit, once it is clear that they can be."""
    if graph.schema.task == "none":
        raise GLAudioError("There is nothing to predict. Name a column with --target.")
    task = Task(graph.schema, wishes.run.metric)
    if wishes.run.balance:
        task.balancing(graph.targets[:1])
    folds = list(range(len(graph.splits))) if wishes.run.fold == "all" else [wishes.run.fold]
    members(graph.splits, "train", folds[0])
    return folds


def _write_recipe(path: Path, winner: Candidate, model: dict[str, Any], training: dict[str, Any]) -> None:
    data = DataSettings.of(winner.reading.data).changes()
    files = {name: value for name, value in data.items() if not hasattr(value, "shape")}
    comment = "What `glaudio fit` chose. Pass it as --recipe to `prepare`, `encode` and `train` to make the same model."
    if not data or len(files) < len(data):
        comment += "\nThe data did not come from tables on disk, so pass it too."
    write_recipe(
        path, {"data": files, "signal": winner.signal.changes(), "model": model, "training": training}, comment
    )
