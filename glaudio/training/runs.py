"""Writing a run folder, and rebuilding the model in one."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
import xxhash

from glaudio.errors import GLAudioError
from glaudio.graph.hdf5 import blaming
from glaudio.models import decoders
from glaudio.models.model import Model
from glaudio.store.run import HELD_OUT, HISTORY, METRICS, RECORD, WEIGHTS, Run, read_weights
from glaudio.training.experiment import Experiment, Trial
from glaudio.training.tasks import Task


def save_run(
    folder: Path,
    work: Path,
    experiment: Experiment,
    trial: Trial,
    metrics: dict[str, Any],
    history: list[dict[str, Any]],
) -> None:
    """Write the files under ``work``, then move them to ``folder``. A user's own files there are kept."""
    signals, model, draft = experiment.signals, trial.predictor.model, work / "run"
    draft.mkdir(parents=True, exist_ok=True)
    # Cloning unties the weights that a user's decoder may share, which safetensors would refuse.
    weights = safetensors.torch.save(
        {name: value.cpu().contiguous().clone() for name, value in model.state_dict().items()}
    )
    run = Run(signals.spec, model.settings, trial.training, signals.fingerprint, xxhash.xxh3_64_hexdigest(weights))
    items = np.union1d(signals.split("val", trial.fold), signals.split("test", trial.fold))
    held_out = {"items": items, "predictions": experiment.predictions(trial, items)}
    (draft / WEIGHTS).write_bytes(weights)
    (draft / HELD_OUT).write_bytes(safetensors.numpy.save(held_out))
    (draft / METRICS).write_text(json.dumps(metrics, indent=2) + "\n", encoding="utf-8")
    (draft / RECORD).write_text(run.to_json(), encoding="utf-8")
    with (draft / HISTORY).open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(history[0]))
        writer.writeheader()
        writer.writerows(history)
    if not folder.exists():
        draft.replace(folder)
        return
    for name in (HISTORY, METRICS, HELD_OUT, WEIGHTS, RECORD):
        (draft / name).replace(folder / name)


def load_model(folder: Path, run: Run, decoder: str | None) -> Model:
    """The run's model. A user's decoder is imported only from ``decoder``, never from what the run names."""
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
    with blaming(folder / WEIGHTS):
        weights = safetensors.torch.load(stored)

    def build() -> Model:
        return Model(settings, run.spec.times, len(run.spec.channels), run.spec.bound, Task(run.spec.schema).outputs)

    mismatch = GLAudioError(
        f"The weights in {folder} do not fit the model that its {RECORD} describes. Train it again."
    )
    with torch.random.fork_rng([]):
        if not decoders.is_users_own(settings.decoder):
            # Sizes from a damaged record could be huge, so they are first tried without memory.
            with blaming(folder / RECORD), torch.device("meta"):
                shapes = {name: value.shape for name, value in build().state_dict().items()}
            if shapes != {name: value.shape for name, value in weights.items()}:
                raise mismatch
        model = build()
    try:
        model.load_state_dict(weights)
    except RuntimeError:
        raise mismatch from None
    return model
