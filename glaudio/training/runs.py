"""Writing a run folder, and rebuilding the model in one."""

import csv
import json
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import xxhash

from glaudio.errors import GLAudioError
from glaudio.graph.hdf5 import as_damage_to
from glaudio.models import decoders
from glaudio.store.run import (
    HELD_OUT,
    HISTORY,
    METRICS,
    RECIPE,
    RECORD,
    WEIGHTS,
    Run,
    has_own_recipe,
    read_weights,
    seal,
)
from glaudio.training.experiment import Experiment, Trial
from glaudio.training.learners import restored
from glaudio.training.learners.base import Learner, MisfitError


def write_run(
    draft: Path,
    experiment: Experiment,
    trial: Trial,
    predicted: tuple[np.ndarray, np.ndarray],
    metrics: dict[str, Any],
    history: list[dict[str, Any]],
) -> None:
    signals, lesson = experiment.signals, trial.lesson
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    weights = safetensors.torch.save(trial.learner.save())
    checksum, outline = xxhash.xxh3_64_hexdigest(weights), signals.outline()
    run = Run(
        signals.spec, lesson.model, lesson.training, signals.fingerprint, checksum, outline, signals.is_relabelled
    )
    held_out = {"items": predicted[0], "predictions": predicted[1], "splits": signals.labels.splits}
    if signals.played_fold is not None:
        held_out["played"] = signals.labels.playable(lesson.fold)
    (draft / WEIGHTS).write_bytes(weights)
    (draft / HELD_OUT).write_bytes(safetensors.numpy.save(held_out))
    (draft / RECORD).write_text(run.to_json(), encoding="utf-8")
    write_scores(draft, metrics, history)


def write_scores(draft: Path, metrics: dict[str, Any], history: list[dict[str, Any]]) -> None:
    (draft / METRICS).write_text(json.dumps(metrics, indent=2) + "\n", encoding="utf-8")
    with (draft / HISTORY).open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(history[0]))
        writer.writeheader()
        writer.writerows(history)


def publish(draft: Path, folder: Path, keeps_recipe: bool = False) -> None:
    """Move a finished run into place. A user's own files there are kept, and an earlier run comes back on failure."""
    seal(draft)
    if not folder.exists():
        draft.replace(folder)
        return
    names, earlier = [path.name for path in draft.iterdir()], draft.with_name("earlier")
    stale = [RECIPE] if RECIPE not in names and not keeps_recipe and has_own_recipe(folder) else []
    earlier.mkdir(exist_ok=True)
    with ExitStack() as undoing:
        for name in sorted([*names, *stale], key=lambda name: name == RECORD):
            if name == RECORD and (folder / name).exists():  # The folder is never without one, and so stays a run.
                (draft / name).replace(folder / name)
                break
            for source, target in ((folder / name, earlier / name), (draft / name, folder / name)):
                if os.path.lexists(source):
                    source.replace(target)
                    undoing.callback(target.replace, source)
        undoing.pop_all()


def load_learner(folder: Path, run: Run, decoder: str | None) -> Learner:
    """The run's learner. A user's decoder is imported only from ``decoder``, never from what the run names."""
    settings = run.model
    if decoders.is_users_own(settings.decoder):
        if decoder is None:
            raise GLAudioError(
                f"{folder} was trained with your own decoder, and opening a run never imports code. "
                f"If you trust it, pass --decoder {settings.decoder}"
            )
        settings = settings.but(decoder=decoder)
    elif decoder not in (None, settings.decoder):
        raise GLAudioError(f"{folder} was trained with the decoder {settings.decoder}. Leave out --decoder.")
    stored = read_weights(folder, run)
    with as_damage_to(folder / WEIGHTS):
        weights = safetensors.torch.load(stored)
    try:
        return restored(weights, settings, run.spec)
    except MisfitError:
        raise GLAudioError(
            f"The weights in {folder} do not fit the model that its {RECORD} describes. Train it again."
        ) from None
    except (AssertionError, TypeError, RuntimeError):
        if decoders.is_users_own(settings.decoder):
            raise
        raise GLAudioError(
            f"{folder / RECORD} is damaged: it describes no model. Copy it again or rebuild it."
        ) from None
