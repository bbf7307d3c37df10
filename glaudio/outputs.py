"""Outputs that appear under their name only when they are whole."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import h5py
from filelock import FileLock, Timeout

from glaudio.errors import GLAudioError, size

AnyPath = str | PathLike[str]


def beside(output: Path, suffix: str) -> Path:
    """A hidden neighbour of ``output``: on the same file system, so that a rename is atomic."""
    return output.with_name(f".{output.name}.{suffix}")


@contextmanager
def claimed(output: AnyPath) -> Iterator[Path]:
    """Be the only process that writes ``output``. Yields its absolute path."""
    path = Path(output).expanduser().resolve()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(beside(path, "lock"), blocking=False):
            try:
                yield path
            finally:
                beside(path, "lock").unlink(missing_ok=True)
    except Timeout:
        raise GLAudioError(f"Another process is writing {output}. Wait for it, or choose another output.") from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise GLAudioError(
            f"The disk ran out of space while writing {output}. Free some space, or write to another disk."
        ) from None


@contextmanager
def staged(output: AnyPath) -> Iterator[Path]:
    """Yield a path to write to, which replaces ``output`` if the block succeeds."""
    with claimed(output) as path:
        partial = beside(path, "partial")
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def exported(output: AnyPath) -> Iterator[Path]:
    """Like `staged`, for tables, pictures and sound, which must not replace data."""
    if Path(output).is_dir() or h5py.is_hdf5(output):
        raise GLAudioError(f"{output} is a folder or an HDF5 file, so it is left alone. Choose another output.")
    with staged(output) as partial:
        yield partial


def require_space(output: Path, needed: int, remedy: str = "") -> None:
    free = shutil.disk_usage(output.parent).free
    if needed > free:
        raise GLAudioError(
            f"The output needs {size(needed)} but the disk has {size(free)} of space free. "
            f"Free some, or write to another disk. {remedy}".rstrip()
        )
