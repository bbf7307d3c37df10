"""A run's ``run.json``: what is needed to rebuild its model and to prepare new data for it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash
from pydantic import TypeAdapter

from glaudio.errors import GLAudioError
from glaudio.graph.hdf5 import as_damage_to
from glaudio.graph.schema import Schema
from glaudio.outputs import RUN_FILES, AnyPath, files_among, resolved
from glaudio.settings import TABLE_LEARNERS, ModelSettings, SignalSettings, TrainingSettings
from glaudio.store.reader import Signals
from glaudio.store.scaling import Scaling
from glaudio.store.spec import SignalSpec, stored_settings

FORMAT, VERSION = "glaudio-run", 2
RECORD, WEIGHTS, HISTORY, METRICS, HELD_OUT = RUN_FILES
RECIPE = "recipe.yaml"
"""Only `fit` writes it. In another run, a file of this name is the user's."""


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
    path = resolved(folder) / RECORD
    if not path.is_file():
        return None
    with as_damage_to(Path(folder, RECORD)):
        record = json.loads(path.read_bytes())
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None


def _checksum(name: str, contents: bytes) -> str:
    """Git may change the line endings of text."""
    return xxhash.xxh3_64_hexdigest(contents if name.endswith(".safetensors") else contents.replace(b"\r\n", b"\n"))


def _entry_checksum(value: Any) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(value, sort_keys=True).encode())


def seal(draft: Path) -> None:
    """Add to a finished run's record the checksums of its own entries and of the other files."""
    record = {name: value for name, value in json.loads((draft / RECORD).read_bytes()).items() if name != "checksums"}
    files = [name for name in (HISTORY, METRICS, HELD_OUT, RECIPE) if (draft / name).exists()]
    record["checksums"] = {
        "entries": {name: _entry_checksum(value) for name, value in record.items()},
        "files": {name: _checksum(name, (draft / name).read_bytes()) for name in files},
    }
    (draft / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def file_checksums(folder: AnyPath) -> dict[str, str]:
    """Older runs have none, but for their weights'."""
    record = _record(folder) or {}
    with as_damage_to(Path(folder, RECORD)):
        return dict(record.get("checksums", {"files": {}})["files"])


def read_file(folder: AnyPath, name: str, checksum: str | None = None) -> bytes:
    checksum = checksum or file_checksums(folder).get(name)
    with as_damage_to(Path(folder, name)):
        contents = (resolved(folder) / name).read_bytes()
        if checksum not in (None, _checksum(name, contents)):
            raise ValueError(f"it fails the checksum in {RECORD}")
    return contents


def has_own_recipe(folder: Path) -> bool:
    """Whether the folder's recipe is the one that `fit` wrote, unchanged."""
    with suppress(GLAudioError):
        return RECIPE in file_checksums(folder) and bool(read_file(folder, RECIPE))
    return False


def refuse_to_replace_other(folder: AnyPath, *inputs: object) -> None:
    """Only a run or an empty folder may be replaced, and never one of the ``inputs`` in it."""
    path = resolved(folder)
    if path.exists() and (not path.is_dir() or (any(path.iterdir()) and _record(path) is None)):
        raise GLAudioError(f"{folder} exists and is not a run, so it is left alone. Choose another output.")
    if taken := [own.name for own in files_among(*inputs) if own.parent == path and own.name in RUN_FILES]:
        raise GLAudioError(f"The input {taken[0]} in {folder} would be replaced. Choose another output.")


def read_run(folder: AnyPath) -> Run:
    record = _record(folder)
    if record is None:
        raise GLAudioError(f"{folder} is not a run: a folder with GLAudio's {RECORD}. Make one with `glaudio train`.")
    version = record.get("version")
    if version not in range(1, VERSION + 1):
        raise GLAudioError(
            f"{folder} has format version {version}, and this release reads up to version {VERSION}. Upgrade GLAudio."
        )
    with as_damage_to(Path(folder, RECORD)):
        for name, checksum in record.get("checksums", {"entries": {}})["entries"].items():
            if _entry_checksum(record.get(name)) != checksum:
                raise ValueError(f"its entry {name!r} fails its checksum")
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
    return read_file(folder, WEIGHTS, run.weights_checksum)


def read_metrics(folder: AnyPath) -> dict[str, Any]:
    contents = read_file(folder, METRICS)
    with as_damage_to(Path(folder, METRICS)):
        metrics = json.loads(contents)
        return {name: metrics[name] for name in ("metric", "val", "test", "parameters")} | metrics


def read_held_out(folder: AnyPath) -> dict[str, np.ndarray]:
    """``items`` and their ``predictions``. Newer runs also have the ``splits``, and any labels that were ``played``."""
    contents = read_file(folder, HELD_OUT)
    with as_damage_to(Path(folder, HELD_OUT)):
        stored = safetensors.numpy.load(contents)
        return {name: stored[name] for name in ("items", "predictions")} | stored


def spec_of(like: AnyPath | SignalSpec) -> SignalSpec:
    """The choices behind a run or a signal file."""
    if isinstance(like, SignalSpec):
        return like
    if resolved(like).is_dir():
        return read_run(like).spec
    with Signals(like) as signals:
        return signals.spec
