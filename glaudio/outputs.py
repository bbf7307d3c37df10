"""Outputs: what they may replace, and how they appear under their name only when they are whole."""

import errno
import logging
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from filelock import FileLock, Timeout

from glaudio.errors import FullDiskError, GLAudioError, size

log = logging.getLogger(__name__)

AnyPath = str | os.PathLike[str]
FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.EINVAL, errno.ENODEV)
"""How a file system says that it has no locks, or cannot reserve space."""
RUN_FILES = ("run.json", "weights.safetensors", "history.csv", "metrics.json", "held_out.safetensors")


class Kind(NamedTuple):
    """A kind of output. It replaces only a file of its own kind, or an empty one."""

    name: str
    fits: Callable[[Path], bool]

    @classmethod
    def starting(cls, name: str, pattern: bytes) -> "Kind":
        return cls(name, lambda path: bool(re.match(pattern, first_bytes(path), re.DOTALL)))


def first_bytes(path: Path, count: int = 4096) -> bytes:
    with path.open("rb") as stream:
        return stream.read(count)


def resolved(path: AnyPath) -> Path:
    """The file that a path means, with ``~``, ``..`` and symbolic links followed."""
    return Path(os.path.realpath(Path(path).expanduser()))


def destination(output: AnyPath) -> Path:
    """Where an output goes. A link to a read-only file, as into DVC's cache, is replaced and not followed."""
    link, target = Path(output).expanduser(), resolved(output)
    is_cached = link.is_symlink() and target.is_file() and not target.stat().st_mode & stat.S_IWUSR
    return resolved(link.parent) / link.name if is_cached else target


def is_among(path: Path, inputs: Iterable[object]) -> bool:
    """Whether a file is one of the inputs that are paths, or is in one that is a folder."""
    given = (resolved(each) for each in inputs if isinstance(each, str | os.PathLike))
    return any(each in (path, path.parent) for each in given)


def files_among(*inputs: object) -> list[Path]:
    """Without the folders: a run is read, but one may keep other outputs in it."""
    paths = (resolved(each) for each in inputs if isinstance(each, str | os.PathLike))
    return [path for path in paths if path.is_file()]


def require_replaceable(output: AnyPath, kind: Kind, inputs: Iterable[object] = ()) -> None:
    """The one guard for every file that a command writes."""
    path, fault = resolved(output), None
    if path.name in RUN_FILES and (path.parent / RUN_FILES[0]).exists():
        fault = "belongs to a run"
    elif not os.path.lexists(path) and not Path(output).exists():
        return
    elif not path.is_file():
        fault = "is not a regular file"
    elif is_among(path, inputs):
        fault = "is one of the inputs"
    elif path.stat().st_size and not kind.fits(path):
        fault = f"exists and is not {kind.name}"
    if fault:
        raise GLAudioError(f"{output} {fault}, so it is left alone. Choose another output.")


def beside(output: Path, suffix: str) -> Path:
    """A hidden neighbour of ``output``: on the same file system, so that a rename is atomic."""
    return output.with_name(f".{output.name}.{suffix}")


@contextmanager
def claimed(output: AnyPath) -> Iterator[Path]:
    """Be the only process that writes ``output``. Yields its `destination`."""
    path = destination(output)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(beside(path, "lock"), output):
            yield path
    except OSError as error:
        if error.errno not in FULL_DISK:
            raise
        raise FullDiskError(
            f"The disk ran out of space while writing {output}. Free some space, or write to another disk."
        ) from None


@contextmanager
def _locked(path: Path, output: AnyPath) -> Iterator[None]:
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise GLAudioError(f"Another process is writing {output}. Wait for it, or choose another output.") from None
    except (NotImplementedError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in UNSUPPORTED:
            raise
        log.debug("The file system has no locks, so nothing stops a second command from writing %s.", output)
    try:
        yield
    finally:
        try:
            path.unlink(missing_ok=True)  # While it is held, so that no one locks a file that is about to go.
        except PermissionError:  # Windows removes only a file that no one has open.
            lock.release()
            with suppress(OSError):
                path.unlink()
        finally:
            lock.release()


@contextmanager
def staged(output: AnyPath) -> Iterator[Path]:
    """Yield a path to write to, which replaces ``output`` if the block succeeds."""
    with claimed(output) as path:
        partial = beside(path, "partial")
        try:
            partial.unlink(missing_ok=True)
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def exported(output: AnyPath, kind: Kind, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """Like `staged`, once it is clear that nothing would be lost."""
    require_replaceable(output, kind, inputs)
    with staged(output) as partial:
        yield partial


@contextmanager
def scratch(output: AnyPath | None, suffix: str) -> Iterator[Path]:
    """An empty folder beside ``output``, or else a temporary one. What a killed process left there is removed."""
    with ExitStack() as stack:
        if output is None:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="glaudio-")))
        else:
            folder = stack.enter_context(claimed(beside(destination(output), suffix)))
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


@contextmanager
def resumable(output: Path) -> Iterator[Path]:
    """A folder for the work on a claimed output. It goes when the block succeeds, and otherwise keeps what is in it."""
    folder = beside(output, "partial")
    folder.mkdir(exist_ok=True)
    try:
        yield folder
        shutil.rmtree(folder, ignore_errors=True)
    finally:
        with suppress(OSError):
            folder.rmdir()


def require_space(output: Path, needed: int, remedy: str = "") -> None:
    free = shutil.disk_usage(output.parent).free
    if needed > free:
        raise GLAudioError(
            f"The output needs {size(needed)} but the disk has {size(free)} of space free. "
            f"Free some, or write to another disk. {remedy}".rstrip()
        )
