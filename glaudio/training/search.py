"""A search over model and training settings, on validation data only."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import optuna
import xxhash

from glaudio.errors import DivergenceError, GLAudioError
from glaudio.models import decoders
from glaudio.outputs import AnyPath, Kind, destination, exported
from glaudio.recipes import Request, read_recipe, write_recipe
from glaudio.settings import WIDE, Machine, ModelSettings, Section, TrainingSettings
from glaudio.store.reader import Signals
from glaudio.store.run import RECIPE, has_own_recipe
from glaudio.training.defaults import candidates, completed
from glaudio.training.devices import explaining_exhaustion
from glaudio.training.experiment import Experiment
from glaudio.training.journal import Journal
from glaudio.training.learners import LEARNERS
from glaudio.training.train import LESS_MEMORY, folds, with_played_fold

log = logging.getLogger(__name__)

RANDOM_TRIALS = 8
"""After this many, the sampler learns from the scores so far."""


def search(
    signals: AnyPath, output: AnyPath, trials: int, recipe: AnyPath | None, options: dict[str, Any]
) -> dict[str, Any]:
    request = Request(recipe, options, ModelSettings, TrainingSettings, Machine)
    model, training = request[ModelSettings], request[TrainingSettings]
    if model.decoder == "gp" or model.members:
        raise GLAudioError("There is nothing to tune in gp, or in a blend of given members. Name another --decoder.")
    fixed = request.given(ModelSettings).keys() | request.given(TrainingSettings).keys()
    kind = Kind("a recipe", _is_recipe)
    with (
        Signals(signals) as source,
        exported(output, kind, [recipe]) as partial,
        explaining_exhaustion(LESS_MEMORY),
        _quiet(),
    ):
        training = with_played_fold(training, source)
        experiment, chosen_folds = Experiment(source, request[Machine], metric=training.metric), folds(source, training)
        splits = [experiment.labelled(split, fold) for fold in chosen_folds for split in ("train", "val")]
        if not all(map(len, splits)):
            raise GLAudioError("Tuning needs labelled training and validation items. Prepare a split that has both.")
        facts = model, training, sorted(fixed), source.spec, source.fingerprint
        identity = xxhash.xxh3_64(repr(facts).encode() + source.checksums.tobytes())
        for items in splits:
            identity.update(items.tobytes() + source.targets[items].tobytes())
        journal = Journal(Path(f"{destination(output)}.trials"), identity.hexdigest(), experiment.task.sign)
        study = journal.study
        defaults = candidates(source, splits[0], model, training)
        if done := len(study.trials):
            log.info("Resuming after %d trials.", done)
        for number in range(done, trials):
            trial = _next_trial(study, training.seed + number)
            if number < len(defaults):
                settings = defaults[number].model, defaults[number].training
            elif model.decoder in LEARNERS:
                options = _draw_trees(trial) | model.decoder_options
                settings = completed(source, splits[0], model.but(decoder_options=options), training)
            else:
                drawn = [_draw(trial, source, model), _draw_training(trial, source, len(splits[0]))]
                free = [{name: value for name, value in part.items() if name not in fixed} for part in drawn]
                free[0]["decoder"] = drawn[0]["decoder"]
                settings = completed(source, splits[0], model.but(**free[0]), training.but(**free[1]))
            trial.set_user_attr("recipe", {"model": _plain(settings[0]), "training": _plain(settings[1])})
            score = _score(experiment, *settings, chosen_folds)
            journal.add(study.tell(trial, score, state=optuna.trial.TrialState.PRUNED if score is None else None))
            shown = "no score" if score is None else f"validation {experiment.task.metric} {score:.4f}"
            log.info(f"Trial {number + 1} of {trials}, {settings[0].decoder}: {shown}.")
        if not any(trial.value is not None for trial in study.trials):
            raise GLAudioError("No trial had a validation score. Check the validation split, or lower --learning-rate.")
        best = (
            (read_recipe(Path(recipe)) if recipe else {})
            | {"signal": _plain(source.spec.settings)}
            | study.best_trial.user_attrs["recipe"]
        )
        found = f"Validation {experiment.task.metric} {study.best_value:.4f}, the best of {len(study.trials)} trials."
        write_recipe(partial, best, found)
    log.info(f"Wrote {output}: validation {experiment.task.metric} {study.best_value:.4f}.")
    return best


def _is_recipe(path: Path) -> bool:
    """One that has anything in it, and is not a run's."""
    with suppress(GLAudioError):
        return bool(read_recipe(path)) and not (path.name == RECIPE and has_own_recipe(path.parent))
    return False


@contextmanager
def _quiet() -> Iterator[None]:
    """Optuna would log every trial a second time."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def _next_trial(study: optuna.Study, seed: int) -> optuna.Trial:
    """Seeding the sampler anew for each trial makes a resumed search draw what an unbroken one would."""
    study.sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=RANDOM_TRIALS)
    return study.ask()


def _draw(trial: optuna.Trial, signals: Signals, model: ModelSettings) -> dict[str, Any]:
    """Shorter signals are slices of the stored one, and so are coarser ones if the wave is exact."""
    is_wide, decoder = signals.shape[2] > WIDE, model.decoder
    if decoder == "auto":
        decoder = trial.suggest_categorical("decoder", ["mlp", "window"]) if signals.schema.level == "node" else "mlp"
    stride, steps = model.stride, signals.shape[1] - 1
    if signals.spec.settings.method in ("chebyshev", "spectral") and stride == 1 and model.samples is None:
        stride = trial.suggest_int("stride", 1, max(min(2, steps), steps // 8))
    drawn = {
        "decoder": decoder,
        "stride": stride,
        "samples": 1 + max(1, round(trial.suggest_float("duration", 0.1, 1, log=True) * (steps // stride))),
        "width": 2 ** trial.suggest_int("log2_width", 5, 7),
        "dropout": trial.suggest_float("dropout", 0, 0.7 if is_wide else 0.3),
        "input_dropout": trial.suggest_float("input_dropout", 0, 0.7) if is_wide else 0,
        "normalize": trial.suggest_categorical("normalize", ["none", "standard", "whiten"]),
    }
    if not decoders.is_users_own(decoder):
        drawn["depth"] = trial.suggest_int("depth", 0, 1 if is_wide else 3) or int(decoder not in ("mlp", "window"))
    return drawn


def _draw_trees(trial: optuna.Trial) -> dict[str, Any]:
    return {
        "leaves": trial.suggest_int("leaves", 4, 127, log=True),
        "leaf_size": trial.suggest_int("leaf_size", 2, 100, log=True),
        "columns": trial.suggest_float("columns", 0.03, 1, log=True),
        "penalty": trial.suggest_float("penalty", 0.01, 30, log=True),
    }


def _draw_training(trial: optuna.Trial, signals: Signals, labelled: int) -> dict[str, Any]:
    limits = (1e-5, 1e-2) if signals.shape[2] > WIDE else (1e-3, 0.3)
    drawn = {
        "learning_rate": trial.suggest_float("learning_rate", 1e-3, 3e-2, log=True),
        "weight_decay": trial.suggest_float("weight_decay", *limits, log=True),
    }
    if signals.schema.has_one_class and 5 * labelled < signals.labels.items:
        drawn["consistency"] = trial.suggest_float("consistency", 0, 1.5, step=0.5)
    return drawn


def _score(experiment: Experiment, model: ModelSettings, training: TrainingSettings, over: list[int]) -> float | None:
    seeds = range(training.seed, training.seed + training.repeats)
    try:
        score = float(np.mean([experiment.trial(model, training, fold, seed).val for fold in over for seed in seeds]))
    except DivergenceError:
        return None
    return None if np.isnan(score) else score


def _plain(settings: Section) -> dict[str, Any]:
    return settings.model_dump(mode="json", exclude_none=True, exclude={"members"})
