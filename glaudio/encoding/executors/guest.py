"""A connection to someone's dask cluster: what is checked before any work, and how data gets there.

The functions that look at its processes are nested, so that they travel whole to one that cannot import them.
"""

import logging
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from distributed import Client, Future

import glaudio
from glaudio.errors import GLAudioError, listing

log = logging.getLogger(__name__)

CONNECT_SECONDS = 5
MESSAGE_BYTES = 1 << 26
"""About the most that is sent at once. dask's own limits are at 2 and 4 GiB."""


def connected(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GLAudioError(
            f"Cannot reach a dask scheduler at {address} ({error}). Check the address, or start `dask scheduler`."
        ) from None


def require_same_release(client: Client) -> None:
    def release() -> str:
        import hashlib
        from pathlib import Path

        try:
            from glaudio import __file__ as home
            from glaudio import __version__ as version
        except ImportError:
            return "no GLAudio"
        sources = sorted(Path(home).parent.rglob("*.py"))
        digest = hashlib.sha256("".join(path.read_text(encoding="utf-8") for path in sources).encode())
        return f"GLAudio {version} (source {digest.hexdigest()[:8]})"

    found = {f"the worker {address}": own for address, own in client.run(release).items()}
    found["the scheduler"], ours = client.run_on_scheduler(release), release()
    if others := [f"{name} has {own}" for name, own in found.items() if own != ours]:
        raise GLAudioError(
            f"This is {ours}, but {listing(others, 3)}. Install version {glaudio.__version__} there too."
        )


def require_shared(client: Client, folder: Path) -> None:
    """Every worker must find a new file in ``folder``, and be able to write to it."""

    def can_write(name: str) -> bool:
        try:
            with open(name, "r+b"):  # noqa: PTH123
                return True
        except OSError:
            return False

    probe = folder / uuid4().hex
    probe.touch()
    if blind := [address for address, sees in client.run(can_write, str(probe)).items() if not sees]:
        raise GLAudioError(
            f"The worker {listing(blind, 3)} cannot see or write to {folder.parent}. "
            "Write to a folder that all share, or leave out --shared-disk."
        )


def workers_of(client: Client) -> dict[str, dict[str, Any]]:
    """Their facts by their addresses, once there is one."""
    if not client.nthreads():
        log.info("Waiting for a worker to join the scheduler.")
        client.wait_for_workers(1)

    def facts(dask_scheduler: Any) -> dict:
        known = dask_scheduler.workers.items()
        return {address: {"threads": own.nthreads, "memory": own.memory_limit} for address, own in known}

    return dict(client.run_on_scheduler(facts))


def placed(client: Client, array: np.ndarray, folder: Path | None, worker: str | None = None) -> Future:
    """The array on the cluster, for as long as this client holds the future.

    With a shared ``folder`` a worker reads it from there, and dask can have another do so if that one is lost.
    """
    workers = [worker] if worker in client.nthreads() else None
    if folder is None:
        return client.scatter(np.array(array), workers, hash=False, direct=False)
    path = folder / f"{uuid4().hex}.npy"
    np.save(path, array)
    return client.submit(np.load, str(path), workers=workers, allow_other_workers=bool(workers))
