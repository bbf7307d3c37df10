"""The training stage: from a signal file to a run."""

import logging
from typing import Any

import numpy as np

from glaudio.errors import GLAudioError
from glaudio.outputs import AnyPath, beside, claimed
from glaudio.settings import Machine, ModelSettings, Request, TrainingSettings
from glaudio.store.reader import Signals
from glaudio.store.run import refuse_to_replace_other
from glaudio.training.checkpoints import discard
from glaudio.training.data import require_played_fold
from glaudio.training.defaults import SAMPLE_ZERO, Candidate, candidates
from glaudio.training.devices import explaining_exhaustion
from glaudio.training.experiment import Experiment, Trial
from glaudio.training.runs import save_run

log = logging.getLogger(__name__)

LESS_MEMORY = "Lower --batch-size or --memory, or make the model smaller with --width."


def train(signals: AnyPath, output: AnyPath, *, recipe: AnyPath | None = None, **options: Any) -> dict[str, Any]:
    """Train on the signal file ``signals``, write the run folder ``output``, and return its metrics.

    ``options`` are the flags of ``glaudio train``, such as ``decoder="lstm", epochs=50``. With
    several folds or seeds, the run keeps the first one's weights and every one's scores.
    """
    request = Request(recipe, options, ModelSettings, TrainingSettings, Machine)
    model, training, machine = request[ModelSettings], request[TrainingSettings], request[Machine]
    refuse_to_replace_other(output)
    with Signals(signals) as source, claimed(output) as folder, explaining_exhaustion(LESS_MEMORY):
        work = beside(folder, "partial")
        experiment, training = Experiment(source, machine, work), with_played_fold(training, source)
        first, runs, history = None, [], []
        try:
            for fold in folds(source, training):
                choices = candidates(source, experiment.labelled("train", fold), model, training)
                winner, trial, scores = _choose(experiment, choices, fold)
                for seed in range(training.seed, training.seed + training.repeats):
                    if seed != training.seed:
                        trial = experiment.trial(winner.model, winner.training, fold, seed)
                    first = first or trial
                    runs.append(_report(experiment, trial, winner.name) | (scores if seed == training.seed else {}))
                    history += [{"fold": fold, "seed": seed} | row for row in trial.history.rows]
        except GLAudioError:
            discard(work)
            raise
        assert first is not None
        metrics = summary(experiment.task.metric, runs)
        save_run(folder, work, experiment, first, metrics, history)
        discard(work)
    spread = f" ± {metrics['test_std']:.4f} over {len(runs)} runs" if len(runs) > 1 and metrics["test"] else ""
    log.info(
        f"Wrote {output}: {metrics['metric']} val {_shown(metrics['val'])}, test {_shown(metrics['test'])}{spread}."
    )
    return metrics


def folds(signals: Signals, training: TrainingSettings) -> list[int]:
    chosen = list(range(len(signals.labels.splits))) if training.fold == "all" else [training.fold]
    for fold in chosen:
        require_played_fold(signals, fold)
    return chosen


def with_played_fold(training: TrainingSettings, signals: Signals) -> TrainingSettings:
    """Where no fold was asked for, the one whose labels were played."""
    is_open = signals.played_fold is not None and "fold" not in training.model_fields_set
    return training.but(fold=signals.played_fold) if is_open else training


def _choose(experiment: Experiment, options: list[Candidate], fold: int) -> tuple[Candidate, Trial, dict[str, Any]]:
    """The candidate that does best on validation with the first seed, its trial, and what the others scored."""
    if len(options) > 1 and not len(experiment.labelled("val", fold)):
        log.warning("There is no validation split to choose a decoder on, so mlp is used.")
        options = [option for option in options if option.name == "mlp"]
    trials = {
        option.name: experiment.trial(option.model, option.training, fold, option.training.seed) for option in options
    }
    winner = max(options, key=lambda option: trials[option.name].merit)
    if len(options) == 1:
        return winner, trials[winner.name], {}
    scores = {name: _number(trial.val) for name, trial in trials.items()}
    listed = ", ".join(f"{name} {_shown(score)}" for name, score in scores.items())
    log.info(f"Validation {experiment.task.metric}: {listed}. Chose {winner.name}.")
    alone = {"val": scores[SAMPLE_ZERO], "test": _test_score(experiment, trials[SAMPLE_ZERO])}
    return winner, trials[winner.name], {"candidates": scores, "sample_0": alone}


def _test_score(experiment: Experiment, trial: Trial) -> float | None:
    items = experiment.labelled("test", trial.lesson.fold)
    predictions = trial.learner.predictions(experiment, items)
    return _number(experiment.task.score(predictions, experiment.signals.targets[items]))


def _report(experiment: Experiment, trial: Trial, decoder: str) -> dict[str, Any]:
    val, test = _number(trial.val), _test_score(experiment, trial)
    epoch, epochs, lesson = trial.history.kept["epoch"], trial.history.rows[-1]["epoch"], trial.lesson
    log.info(
        f"Fold {lesson.fold}, seed {lesson.seed}, {decoder}: val {_shown(val)}, test {_shown(test)} "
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


def _number(score: float) -> float | None:
    """JSON has no NaN."""
    return None if np.isnan(score) else score


def _shown(score: float | None) -> str:
    return "undefined" if score is None else f"{score:.4f}"
