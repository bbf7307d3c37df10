"""Scoring a signal file with a trained run."""

import csv
import logging
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from glaudio.errors import GLAudioError, listing
from glaudio.outputs import AnyPath, exported
from glaudio.settings import Machine, Request, flag
from glaudio.store.reader import Signals
from glaudio.store.run import read_run
from glaudio.store.spec import SignalSpec
from glaudio.training.data import Data, require_played_fold
from glaudio.training.devices import explaining_exhaustion
from glaudio.training.runs import load_learner
from glaudio.training.tasks import Task

log = logging.getLogger(__name__)

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
REMEDY = "Pass --like RUN to `glaudio prepare` and `glaudio encode`."


def predict(
    run: AnyPath,
    signals: AnyPath,
    output: AnyPath,
    *,
    split: str = "all",
    fold: int | None = None,
    decoder: str | None = None,
    **options: Any,
) -> Path:
    """Write the run's predictions for the signal file ``signals`` to the CSV file ``output``.

    ``split`` is train, val, test or all, in ``fold``, which defaults to the run's own. ``decoder``
    repeats ``my_module:MyClass`` for a run that was trained with it. ``options`` are ``memory`` and ``device``.
    """
    machine, record = Request(None, options, Machine)[Machine], read_run(run)
    task = Task(record.spec.schema)
    with Signals(signals) as source, exported(output) as partial, explaining_exhaustion("Lower --memory."):
        _require_match(record.spec, source.spec)
        if fold is None:
            own = record.training.fold if source.played_fold is None else source.played_fold
            fold = own if isinstance(own, int) and own < len(source.labels.splits) else 0
        require_played_fold(source, fold)
        items = source.split(split.strip().lower(), fold)
        if not len(items):
            raise GLAudioError(f"The {split} split of {signals} is empty. Pass --split all.")
        learner = load_learner(Path(run), record, decoder)
        data = Data(source, task, machine, "Predicting from this file")
        names = source.node_ids if source.schema.level == "node" else source.graph_ids
        with partial.open("w", newline="", encoding="utf-8") as stream:
            writer = csv.writer(stream)
            writer.writerow(as_text(_header(task, source.schema.id_column or "id")))
            for chosen, predictions in learner.predict(data, items):
                columns = _columns(task, predictions)
                writer.writerows(zip(as_text(names[chosen].tolist()), *columns, strict=True))
    log.info(f"Wrote {len(items):,} predictions to {output}.")
    return Path(output)


def as_text(cells: Iterable[str]) -> list[str]:
    """Cells that a spreadsheet will not run: a formula gets a leading apostrophe, and a signed number does not."""
    return ["'" + cell if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell for cell in cells]


def _header(task: Task, identifier: str) -> list[str]:
    schema = task.schema
    classes = zip(schema.targets, schema.classes, strict=False)
    return [identifier, *schema.targets, *(f"{target}:{name}" for target, names in classes for name in names)]


def _columns(task: Task, predictions: np.ndarray) -> list[list[Any]]:
    if task.schema.task == "regression":
        return predictions.T.tolist()
    decided = zip(task.schema.classes, task.decisions(predictions).T, strict=True)
    if task.schema.task == "multilabel":
        chances = np.stack([1 - predictions, predictions], axis=2).reshape(len(predictions), -1)
    else:
        chances = predictions
    labels = [np.array(as_text(names), object)[indices].tolist() for names, indices in decided]
    return labels + [[f"{chance:.8g}" for chance in column] for column in chances.T.tolist()]


def _require_match(trained: SignalSpec, given: SignalSpec) -> None:
    if given.channels != trained.channels:
        differing = sorted(set(given.channels) ^ set(trained.channels))
        detail = listing(differing, 3) if differing else "their order"
        raise GLAudioError(
            f"The signal's {len(given.channels)} channels differ from the run's {len(trained.channels)} "
            f"in {detail}. {REMEDY}"
        )
    if given.schema.extra_channels != trained.schema.extra_channels:
        raise GLAudioError(f"The signal's whole-graph values are not those that the run was trained on. {REMEDY}")
    if given.scaling.projection != trained.scaling.projection:
        raise GLAudioError(f"The signal's components are other singular vectors than the run's. {REMEDY}")
    if len(given.times) != len(trained.times) or not np.allclose(given.times, trained.times, rtol=1e-6, atol=0):
        grids = [f"{spec.settings.steps} steps of {spec.settings.step_size:.6g}" for spec in (given, trained)]
        raise GLAudioError(f"The signal's times are {grids[0]}, and the run's are {grids[1]}. {REMEDY}")
    methods = given.settings.method, trained.settings.method
    for name in ("laplacian", "shift", "scale", *(["method"] if "hops" in methods else [])):
        ours, theirs = getattr(given.settings, name), getattr(trained.settings, name)
        if ours != theirs:
            raise GLAudioError(f"The signal has {flag(name)} {ours}, and the run was trained on {theirs}. {REMEDY}")
    if given.schema.level != trained.schema.level:
        raise GLAudioError(
            f"The run scores {trained.schema.level}s, but the signal's items are {given.schema.level}s. {REMEDY}"
        )
    if methods[0] != methods[1]:
        log.warning("The signal was computed by %s, and the run was trained on %s.", *methods)
    if given.scaling != trained.scaling:
        log.warning("The signal was standardised with other statistics than the run's. %s", REMEDY)
