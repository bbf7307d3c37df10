"""A run's ``run.json``: what is needed to rebuild its model and to prepare new data for it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash
from pydantic import TypeAdapter

from glaudio.errors import GLAudioError
from glaudio.graph.hdf5 import blaming
from glaudio.graph.schema import Schema
from glaudio.outputs import AnyPath
from glaudio.settings import TABLE_LEARNERS, ModelSettings, SignalSettings, TrainingSettings
from glaudio.store.reader import Signals
from glaudio.store.scaling import Scaling
from glaudio.store.spec import SignalSpec, stored_settings

FORMAT, VERSION = "glaudio-run", 2
RECORD, WEIGHTS, HISTORY, METRICS = "run.json", "weights.safetensors", "history.csv", "metrics.json"
HELD_OUT, RECIPE = "held_out.safetensors", "recipe.yaml"


@dataclass(frozen=True)
class Run:
    spec: SignalSpec
    model: ModelSettings
    training: TrainingSettings
    fingerprint: str
    weights_checksum: str
    outline: str | None = None
    """See `Signals.outline`."""
    is_relabelled: bool = False
    """Whether its targets and splits came from ``--labels-from``, and so are not those in its signal file."""

    @property
    def version(self) -> int:
        """The oldest format version that holds it."""
        is_new = self.model.windows or self.model.decoder in (*TABLE_LEARNERS, "blend") or self.training.ensemble > 1
        return 2 if is_new or self.is_relabelled else self.spec.version

    @property
    def fold(self) -> int:
        """The one that its weights were trained on."""
        return 0 if self.training.fold == "all" else self.training.fold

    def to_json(self) -> str:
        sections = {"signal": self.spec.settings, "model": self.model, "training": self.training}
        record = {
            "format": FORMAT,
            "version": self.version,
            "settings": {name: section.model_dump() for name, section in sections.items()},
            "fingerprint": self.fingerprint,
            "weights_checksum": self.weights_checksum,
            "outline": self.outline,
            "relabelled": self.is_relabelled,
            "bound": self.spec.bound,
            "schema": self.spec.schema.model_dump(),
            "channels": self.spec.channels,
            "times": self.spec.times.tolist(),
            "scaling": asdict(self.spec.scaling),
        }
        return json.dumps(record, indent=2) + "\n"


def _record(folder: AnyPath) -> dict[str, Any] | None:
    path = Path(folder, RECORD)
    if not path.is_file():
        return None
    with blaming(path):
        record = json.loads(path.read_bytes())
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None


def refuse_to_replace_other(folder: AnyPath) -> None:
    """Only a run or an empty folder may be replaced."""
    path = Path(folder)
    if path.exists() and (not path.is_dir() or (any(path.iterdir()) and _record(path) is None)):
        raise GLAudioError(f"{folder} exists and is not a run, so it is left alone. Choose another output.")


def read_run(folder: AnyPath) -> Run:
    record = _record(folder)
    if record is None:
        raise GLAudioError(f"{folder} is not a run: a folder with GLAudio's {RECORD}. Make one with `glaudio train`.")
    version = record.get("version")
    if version not in range(1, VERSION + 1):
        raise GLAudioError(
            f"{folder} has format version {version}, and this release reads up to version {VERSION}. Upgrade GLAudio."
        )
    with blaming(Path(folder, RECORD)):
        settings = record["settings"]
        spec = SignalSpec(
            settings=stored_settings(SignalSettings, settings["signal"]),
            schema=Schema.model_validate(record["schema"]),
            channels=TypeAdapter(tuple[str, ...]).validate_python(record["channels"]),
            scaling=TypeAdapter(Scaling).validate_python(record["scaling"]),
            bound=float(record["bound"]),
        )
        model = stored_settings(ModelSettings, settings["model"])
        training = stored_settings(TrainingSettings, settings["training"])
        hashes = record["fingerprint"], record["weights_checksum"], record.get("outline")
        return Run(spec, model, training, *hashes, bool(record.get("relabelled")))


def read_weights(folder: AnyPath, run: Run) -> bytes:
    path = Path(folder, WEIGHTS)
    with blaming(path):
        stored = path.read_bytes()
        if xxhash.xxh3_64_hexdigest(stored) != run.weights_checksum:
            raise ValueError(f"it is not the file that {RECORD} describes")
    return stored


def read_metrics(folder: AnyPath) -> dict[str, Any]:
    path = Path(folder, METRICS)
    with blaming(path):
        metrics = json.loads(path.read_bytes())
        return {name: metrics[name] for name in ("metric", "val", "test", "parameters")} | metrics


def read_held_out(folder: AnyPath) -> dict[str, np.ndarray]:
    """``items`` and their ``predictions``. Newer runs also have the ``splits``, and any labels that were ``played``."""
    path = Path(folder, HELD_OUT)
    with blaming(path):
        stored = safetensors.numpy.load(path.read_bytes())
        return {name: stored[name] for name in ("items", "predictions")} | stored


def spec_of(like: AnyPath | SignalSpec) -> SignalSpec:
    """The choices behind a run or a signal file."""
    if isinstance(like, SignalSpec):
        return like
    if Path(like).is_dir():
        return read_run(like).spec
    with Signals(like) as signals:
        return signals.spec
