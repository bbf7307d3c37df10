"""The training stage: from a signal file to a run."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from glaudio.graph.graph import Graph
from glaudio.outputs import AnyPath, claimed, files_among, resumable
from glaudio.recipes import Request, keywords
from glaudio.settings import Fold, Machine, Metric, ModelSettings, TrainingSettings
from glaudio.store.reader import Signals
from glaudio.store.run import RECIPE, refuse_to_replace_other
from glaudio.training.data import require_played_fold
from glaudio.training.defaults import SAMPLE_ZERO, Candidate, candidates, spoken
from glaudio.training.devices import explaining_exhaustion
from glaudio.training.experiment import Experiment, Trial
from glaudio.training.metrics import number, shown
from glaudio.training.relabelling import with_labels_from
from glaudio.training.runs import publish, write_run
from glaudio.training.watch import OnEpoch, Watch

log = logging.getLogger(__name__)

LESS_MEMORY = "Lower --batch-size or --memory, or make the model smaller with --width."


def train(
    signals: AnyPath,
    output: AnyPath,
    *,
    recipe: AnyPath | None = None,
    labels_from: Graph | AnyPath | None = None,
    on_epoch: OnEpoch | None = None,
    decoder: str | None = None,
    width: int | None = None,
    depth: int | None = None,
    dropout: float | None = None,
    windows: int | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    weight_decay: float | None = None,
    metric: Metric | None = None,
    balance: bool | None = None,
    ensemble: int | None = None,
    seed: int | None = None,
    repeats: int | None = None,
    fold: Fold | None = None,
    memory: int | str | None = None,
    device: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Train on the signal file ``signals``, write the run folder ``output``, and return its metrics.

    The keywords and ``options`` are the flags of ``glaudio train``. With several folds or seeds, the run keeps the
    first one's weights and every one's scores. ``labels_from`` is a graph of the same items, whose targets and splits
    replace the signal's. ``on_epoch`` is called with each row of the history, as a dictionary.
    """
    options = keywords(locals(), ModelSettings, TrainingSettings, Machine)
    request = Request(recipe, options, ModelSettings, TrainingSettings, Machine)
    model, training, machine = request[ModelSettings], request[TrainingSettings], request[Machine]
    refuse_to_replace_other(output, signals, recipe, labels_from)
    with Signals(signals) as source, claimed(output) as folder, resumable(folder) as work:
        heard = source if labels_from is None else with_labels_from(source, labels_from)
        with explaining_exhaustion(LESS_MEMORY):
            experiment = Experiment(heard, machine, work, training.metric)
            metrics = draft_run(work / "run", experiment, model, with_played_fold(training, heard), Watch(on_epoch))
        publish(work / "run", folder, keeps_recipe=folder / RECIPE in files_among(recipe))
    log.info(f"Wrote {output}: {scores_of(metrics)}.")
    return metrics


def draft_run(
    draft: Path, experiment: Experiment, model: ModelSettings, training: TrainingSettings, watch: Watch
) -> dict[str, Any]:
    """Train every fold and seed, write the run's files to ``draft``, and return its metrics."""
    first: tuple[Trial, tuple[np.ndarray, np.ndarray]] | None = None
    runs, history = [], []
    for fold in folds(experiment.signals, training):
        choices = candidates(experiment.signals, experiment.labelled("train", fold), model, training)
        winner, trial, scores = _choose(experiment, choices, fold, watch)
        for seed in range(training.seed, training.seed + training.repeats):
            if seed != training.seed:
                trial = experiment.trial(winner.model, winner.training, fold, seed, watch)
            first = first or (trial, experiment.held_out(trial))
            test = experiment.test_score(trial, first[1] if trial is first[0] else None)
            runs.append(
                _report(experiment, trial, winner.name, number(test)) | (scores if seed == training.seed else {})
            )
            history += [{"fold": fold, "seed": seed} | row for row in trial.history.rows]
    assert first is not None
    metrics = summary(experiment.task.metric, runs)
    write_run(draft, experiment, *first, metrics, history)
    return metrics


def scores_of(metrics: dict[str, Any]) -> str:
    count = len(metrics["runs"])
    spread = f" ± {metrics['test_std']:.4f} over {count} runs" if count > 1 and metrics["test"] else ""
    return f"{metrics['metric']} val {shown(metrics['val'])}, test {shown(metrics['test'])}{spread}"


def folds(signals: Signals, training: TrainingSettings) -> list[int]:
    chosen = list(range(len(signals.labels.splits))) if training.fold == "all" else [training.fold]
    for fold in chosen:
        require_played_fold(signals, fold)
    return chosen


def with_played_fold(training: TrainingSettings, signals: Signals) -> TrainingSettings:
    """Where no fold was asked for, the one whose labels were played."""
    is_open = signals.played_fold is not None and "fold" not in training.model_fields_set
    return training.but(fold=signals.played_fold) if is_open else training


def _choose(
    experiment: Experiment, options: list[Candidate], fold: int, watch: Watch
) -> tuple[Candidate, Trial, dict[str, Any]]:
    """The candidate that does best on validation with the first seed, its trial, and what the others scored."""
    if len(options) > 1 and not len(experiment.labelled("val", fold)):
        log.warning("There is no validation split to choose a decoder on, so mlp is used.")
        options = [option for option in options if option.name == "mlp"]
    trials = {
        option.name: experiment.trial(
            option.model, option.training, fold, option.training.seed, watch.about(candidate=option.name)
        )
        for option in options
    }
    winner = max(options, key=lambda option: trials[option.name].merit)
    if len(options) == 1:
        return winner, trials[winner.name], {}
    scores = {name: number(trial.val) for name, trial in trials.items()}
    listed = ", ".join(f"{spoken(name)} {shown(score)}" for name, score in scores.items())
    log.info(f"Validation {experiment.task.metric}: {listed}. Chose {spoken(winner.name)}.")
    alone = {"val": scores[SAMPLE_ZERO], "test": number(experiment.test_score(trials[SAMPLE_ZERO]))}
    return winner, trials[winner.name], {"candidates": scores, "sample_0": alone}


def _report(experiment: Experiment, trial: Trial, decoder: str, test: float | None) -> dict[str, Any]:
    val = number(trial.val)
    epoch, epochs, lesson = trial.history.kept["epoch"], trial.history.rows[-1]["epoch"], trial.lesson
    log.info(
        f"Fold {lesson.fold}, seed {lesson.seed}, {spoken(decoder)}: val {shown(val)}, test {shown(test)} "
        f"at epoch {epoch} of {epochs} ({trial.seconds:.1f} s on {experiment.device})."
    )
    identity = {"fold": lesson.fold, "seed": lesson.seed, "decoder": decoder, "parameters": trial.learner.size}
    return identity | {"val": val, "test": test, "epoch": epoch, "epochs": epochs}


def summary(metric: str, runs: list[dict[str, Any]]) -> dict[str, Any]:
    """A run's metrics, from those of its folds and seeds."""
    means: dict[str, Any] = {"metric": metric}
    for split in ("val", "test"):
        scores = [run[split] for run in runs if run[split] is not None]
        means[split] = float(np.mean(scores)) if scores else None
        means[f"{split}_std"] = float(np.std(scores)) if scores else None
    shared = {name: runs[0][name] for name in ("parameters", "decoder", "candidates", "sample_0") if name in runs[0]}
    return means | shared | {"runs": runs}
