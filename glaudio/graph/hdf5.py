"""Opening our HDF5 files, and reading from them without trusting them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError

from glaudio.errors import GLAudioError
from glaudio.outputs import AnyPath

GRAPH, SIGNALS = "glaudio-graph", "glaudio-signals"
VERSIONS = {GRAPH: 2, SIGNALS: 2}
"""The newest that this release reads. A file is given the oldest version that holds it."""
KINDS = {GRAPH: ("graph file", "glaudio prepare"), SIGNALS: ("signal file", "glaudio encode")}
TEXT = np.dtypes.StringDType()


def format_of(path: AnyPath) -> str | None:
    """`GRAPH` or `SIGNALS`, or ``None`` for anything else."""
    if not Path(path).is_file() or not h5py.is_hdf5(path):
        return None
    try:
        with h5py.File(path) as file:
            name = file.attrs.get("format")
    except (OSError, KeyError) as error:
        raise GLAudioError(
            f"{path} is truncated or damaged ({error}). Copy it again, or delete and rebuild it."
        ) from None
    return name if isinstance(name, str) and name in KINDS else None


def open_file(path: AnyPath, expected: str) -> h5py.File:
    kind, maker = KINDS[expected]
    if not Path(path).exists():
        raise GLAudioError(f"{path} does not exist. Check the name, or make the {kind} with `{maker}`.")
    found = format_of(path)
    if found != expected:
        actual = f"a {KINDS[found][0]}, not a" if found else "not a GLAudio"
        raise GLAudioError(f"{path} is {actual} {kind}. Make one with `{maker}`.")
    file = h5py.File(path)
    version, newest = file.attrs.get("version"), VERSIONS[expected]
    if not isinstance(version, np.integer) or not 1 <= version <= newest:
        file.close()
        raise GLAudioError(
            f"{path} has format version {version}, and this release reads up to version {newest}. Upgrade GLAudio."
        )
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
            with h5py.File(stream, "w") as file:
                yield file
        finally:
            if stream.failure:
                raise stream.failure


def refuse_to_replace_other(path: AnyPath, kind: str) -> None:
    """Only a file of the same kind, or an empty one, may be replaced."""
    path = Path(path)
    if path.exists() and not (path.is_file() and path.stat().st_size == 0) and format_of(path) != kind:
        raise GLAudioError(f"{path} exists and is not a {KINDS[kind][0]}, so it is left alone. Choose another output.")


@contextmanager
def blaming(path: AnyPath) -> Iterator[None]:
    """Report whatever goes wrong in this block as damage to the file at ``path``."""
    try:
        yield
    except (OSError, KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
        cause = str(error)
        if isinstance(error, ValidationError):
            problem = error.errors()[0]
            cause = f"{'.'.join(map(str, (error.title, *problem['loc'])))}: {problem['msg']}"
        raise GLAudioError(f"{path} is damaged: {cause.rstrip('.')}. Copy it again or rebuild it.") from None


def dataset(file: h5py.File, name: str, kinds: str, shape: tuple[int | None, ...]) -> h5py.Dataset:
    """The data set ``name``, once its type and shape fit and the file really holds its values."""
    if not isinstance(file.get(name, getlink=True), h5py.HardLink) or not isinstance(file[name], h5py.Dataset):
        raise ValueError(f"/{name} is missing")
    found = file[name]
    fits = found.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, found.shape, strict=True))
    if not fits or found.dtype.kind not in kinds:
        wanted = tuple("any" if length is None else length for length in shape)
        raise ValueError(f"/{name} is {found.dtype} of shape {found.shape}, where the shape should be {wanted}")
    properties = found.id.get_create_plist()
    if properties.get_nfilters() or properties.get_external_count() or found.is_virtual:
        raise ValueError(f"/{name} is compressed or stored elsewhere")
    if found.nbytes > min(found.id.get_storage_size(), file.id.get_filesize()):
        raise ValueError(f"/{name} claims shape {found.shape}, which is more than the file holds")
    return found


def read_array(file: h5py.File, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
    kinds = "fiu" if np.dtype(dtype).kind == "f" else "iu"
    return np.asarray(dataset(file, name, kinds, shape).astype(dtype)[()])


def read_text(file: h5py.File, name: str, *shape: int | None) -> np.ndarray:
    return np.asarray(dataset(file, name, "OS", shape).astype(TEXT)[()], dtype=TEXT)
