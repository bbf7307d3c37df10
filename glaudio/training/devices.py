"""Choosing a device, and moving data to it without stalling it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from glaudio.errors import GLAudioError
from glaudio.settings import Machine

OUT_OF_MEMORY = ("CUDA out of memory", "CUDA error: out of memory", "_STATUS_ALLOC_FAILED")
"""How torch's allocator, the driver, and cuBLAS or cuDNN say it."""


def device_named(name: str) -> torch.device:
    name = str(name).strip().lower()
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name.startswith("cuda"):
        _require_cuda()
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if (name + ":0" if name == "cuda" else name) not in present:
        raise GLAudioError(f"There is no device {name!r} here. Pass --device {' or '.join(present)}.")
    return torch.device(name)


def _require_cuda() -> None:
    if not torch.backends.cuda.is_built():
        raise GLAudioError(
            f"torch {torch.__version__} is a CPU build, without CUDA. Install a CUDA build, or pass --device cpu."
        )
    try:
        torch.cuda.init()
    except RuntimeError as error:  # torch's first sentence says whether the driver is old, or it or a GPU is missing.
        cause = str(error).splitlines()[0].split(". ")[0].rstrip(".")
        raise GLAudioError(
            f"torch cannot use CUDA {torch.version.cuda} here: {cause}. Check `nvidia-smi`, or pass --device cpu."
        ) from None


@contextmanager
def explaining_exhaustion(remedy: str) -> Iterator[None]:
    """Turn a GPU's running out of memory into a message."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and not any(words in str(error) for words in OUT_OF_MEMORY):
            raise
        raise GLAudioError(f"The GPU ran out of memory. {remedy}") from None


def room_on(device: torch.device, machine: Machine, host_room: int) -> int:
    """The bytes that all splits and a step share. On a GPU: what is free, within ``--memory`` if that is given."""
    if device.type != "cuda":
        return host_room
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    free = torch.cuda.mem_get_info(device)[0] + cached
    return min(free, host_room) if "memory" in machine.model_fields_set else free


def upload(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


class SideStream:
    """Where a loader queues its CUDA work, beside that of the thread that made this. Elsewhere it does nothing."""

    def __init__(self, device: torch.device) -> None:
        self._streams = (
            (torch.cuda.current_stream(device), torch.cuda.Stream(device)) if device.type == "cuda" else None
        )

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Start after what the main stream has queued, which may still use the memory that is about to be filled."""
        if self._streams is None:
            yield
            return
        main, side = self._streams
        side.wait_stream(main)
        with torch.cuda.stream(side):
            yield
        side.synchronize()
