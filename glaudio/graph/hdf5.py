"""Opening and making our HDF5 files."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError

from glaudio.errors import GLAudioError
from glaudio.graph.entries import UnreadableError, check_attributes
from glaudio.outputs import AnyPath, Kind, require_replaceable, resolved

GRAPH, SIGNALS = "glaudio-graph", "glaudio-signals"
VERSIONS = {GRAPH: 2, SIGNALS: 2}
"""The newest that this release reads. A file is given the oldest version that holds it."""
KINDS = {GRAPH: ("graph file", "glaudio prepare"), SIGNALS: ("signal file", "glaudio encode")}


def opened(path: AnyPath) -> h5py.File:
    """For reading. Where the file system has no locks, HDF5 goes on without them."""
    try:
        return h5py.File(resolved(path))
    except BlockingIOError:
        raise GLAudioError(f"{path} is locked by a program that has it open for writing. Close it there.") from None
    except PermissionError:
        raise GLAudioError(f"There is no permission to read {path}.") from None
    except OSError as error:
        if "unable to lock file" not in str(error).lower():
            raise
        return h5py.File(resolved(path), locking=False)


def format_of(path: AnyPath) -> str | None:
    """`GRAPH` or `SIGNALS`, or ``None`` for anything else."""
    if not resolved(path).is_file() or not h5py.is_hdf5(resolved(path)):
        return None
    try:
        with opened(path) as file:
            name = file.attrs.get("format")
    except (OSError, KeyError, RuntimeError, TypeError, UnicodeError) as error:
        raise GLAudioError(
            f"{path} is truncated or damaged ({error}). Copy it again, or delete and rebuild it."
        ) from None
    return name if isinstance(name, str) and name in KINDS else None


def open_file(path: AnyPath, expected: str) -> h5py.File:
    kind, maker = KINDS[expected]
    if not resolved(path).exists():
        raise GLAudioError(f"{path} does not exist. Check the name, or make the {kind} with `{maker}`.")
    found = format_of(path)
    if found != expected:
        actual = f"a {KINDS[found][0]}, not a" if found else "not a GLAudio"
        raise GLAudioError(f"{path} is {actual} {kind}. Make one with `{maker}`.")
    file = opened(path)
    version, newest = file.attrs.get("version"), VERSIONS[expected]
    if not isinstance(version, np.integer) or not 1 <= version <= newest:
        file.close()
        raise GLAudioError(
            f"{path} has format version {version}, and this release reads up to version {newest}. Upgrade GLAudio."
        )
    with ExitStack() as on_error, as_damage_to(path):
        on_error.push(file)
        check_attributes(file)
        on_error.pop_all()
    return file


class _Deferring(io.FileIO):
    """Holds back a failed write's error. Told of a full disk while it flushes, HDF5 can crash the process."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = error
            return 0


@contextmanager
def new_file(path: Path) -> Iterator[h5py.File]:
    with _Deferring(path, "w+") as stream:
        try:
            with h5py.File(stream, "w", alignment_threshold=1 << 16, alignment_interval=64) as file:  # For mapping.
                yield file
        finally:
            if stream.failure:
                raise stream.failure


def refuse_to_replace_other(path: AnyPath, kind: str, *inputs: object) -> None:
    require_replaceable(path, Kind(f"a {KINDS[kind][0]}", lambda found: format_of(found) == kind), inputs)


@contextmanager
def as_damage_to(path: AnyPath) -> Iterator[None]:
    """Report whatever goes wrong in this block as damage to the file at ``path``."""
    try:
        yield
    except UnreadableError as error:
        raise GLAudioError(f"{path} cannot be read as it is stored: {error}.") from None
    except (OSError, KeyError, TypeError, ValueError, AttributeError, RuntimeError, SafetensorError) as error:
        cause = str(error)
        if isinstance(error, ValidationError):
            problem = error.errors()[0]
            cause = f"{'.'.join(map(str, (error.title, *problem['loc'])))}: {problem['msg']}"
        raise GLAudioError(f"{path} is damaged: {cause.rstrip('.')}. Copy it again or rebuild it.") from None
